"""The surfaces of the overlay glyphs."""

import numpy as np

from vrworkbench.render.frame import Glyph
from vrworkbench.render.surfaces import Surface, joined, surface
from vrworkbench.spatial.pose import Floats

_COIL_TURNS = 7


def glyph_surfaces() -> list[Surface]:
    """In the order of `Glyph`."""
    latitudes = np.linspace(-np.pi / 2, np.pi / 2, 9)
    ball = _lathe([(0, 0, np.cos(angle), np.sin(angle)) for angle in latitudes], 14)
    rod = _lathe([(0, 0, 0, -1), (0, 0, 1, 0), (0, 1, 1, 0), (0, 1, 0, 1)], 12)
    cone = joined([_lathe([(0, 0, 1, -1), (1, 1, 1, -1)], 16), _lathe([(1, 1, 0, 1), (0, 1, 0, 1)], 16)])
    surfaces = {Glyph.BALL: ball, Glyph.ROD: rod, Glyph.COIL: _coil(), Glyph.CONE: cone}
    drum: list[list[tuple[float, float, float, float]]] = [
        [(1, 0, 1, 0), (1, 1, 1, 0)],
        [(1, 1, 0, 1), (0, 1, 0, 1)],
    ]
    surfaces |= {Glyph.FACET: _facet(), Glyph.BLOCK: _block()}
    surfaces[Glyph.DRUM] = joined([_lathe(profile, 28) for profile in drum])
    return [surfaces[glyph] for glyph in Glyph]


def _lathe(profile: list[tuple[float, float, float, float]], sides: int) -> Surface:
    """Turn rows of radius, height, outward normal and upward normal about z."""
    radius, height, outward, upward = np.array(profile, dtype=float).T[:, :, None, None]
    angles = np.arange(sides) * 2 * np.pi / sides
    around, up = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1), np.array([0.0, 0.0, 1.0])
    return _tube(radius * around + height * up, outward * around + upward * up)


def _facet() -> Surface:
    """A front and a back, which its thickness moves apart."""
    x, y, z = np.eye(3)
    return surface(np.array([0 * x, x, y, 0 * x, y, x]), np.repeat([z, -z], 3, axis=0), np.arange(6))


def _block() -> Surface:
    faces, corners = [], np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])
    for normal in (*np.eye(3), *-np.eye(3)):
        first = np.roll(np.abs(normal), 1)
        points = (normal + corners @ np.array([first, np.cross(normal, first)]) + (0, 0, 1)) / 2
        faces.append((points, np.tile(normal, (6, 1))))
    positions, normals = (np.concatenate(each) for each in zip(*faces, strict=True))
    return surface(positions, normals, np.arange(36))


def _coil() -> Surface:
    along = np.linspace(0, 1, _COIL_TURNS * 12 + 1)
    angles = along * 2 * np.pi * _COIL_TURNS
    outward, up = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1), np.array([0.0, 0.0, 1.0])
    # The wire winds in to the axis at both ends, where it is fastened.
    radius = np.minimum(np.minimum(along, 1 - along) * _COIL_TURNS * 1.5, 1)
    centre = outward * radius[:, None] + along[:, None] * up
    ring = (np.arange(5) * 2 * np.pi / 5)[None, :, None]
    normals = outward[:, None] * np.cos(ring) - up * np.sin(ring)
    return _tube(np.broadcast_to(centre[:, None], normals.shape), normals)


def _tube(positions: Floats, normals: Floats) -> Surface:
    """Join rings, given as (rings, sides, 3), that run anticlockwise about the way that they advance."""
    rings, sides = positions.shape[:2]
    here = np.arange((rings - 1) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    faces = np.stack([here, beside, beside + sides, here, beside + sides, here + sides], axis=2)
    normals = normals / np.linalg.norm(normals, axis=2, keepdims=True)
    return surface(positions.reshape(-1, 3), normals.reshape(-1, 3), faces)
