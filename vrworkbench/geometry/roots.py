"""The roots of teeth, as a surface that the other's tips meet even where they stand within a tooth.

The band of a bevel gear or of a worm's wheel also takes in much of its body, which they enter in no phase.
"""

import math
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.allowances import Ring, Triangle, revolved, triangles
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.teeth import ToothedRing
from vrworkbench.geometry.tuning import PROBE_PLAY

_SUNK = 0.14  # modules: past that by which a tip may be in a root, and the liner's own facets
_DEPTH = 2.25  # of a standard tooth, in modules
_MOST_FACES = 3000
_SIDES = (24, 96)
_ODD_TURNS = (0.3, 1.7, 2.9, 4.4, 5.6)

_KNOWN: WeakKeyDictionary[Mesh, dict[tuple[Ring, float], tuple[Triangle, ...]]] = WeakKeyDictionary()


def root_liner(mesh: Mesh, band: Ring, module: float) -> tuple[Triangle, ...]:
    """A surface of revolution just under all that the band has of the mesh."""
    known = _KNOWN.setdefault(mesh, {})
    if (band, module) not in known:
        known[band, module] = _liner(mesh, band, _SUNK * module) if contact_surface(mesh).solid else ()
    return known[band, module]


def root_cylinder(mesh: Mesh, band: Ring, ring: ToothedRing) -> tuple[Triangle, ...]:
    """The same for external teeth that are as deep all along. `band` holds them, in the mesh's frame."""
    sunk, half = _SUNK * np.ptp(ring.radii) / _DEPTH, np.ptp(ring.heights) / 2 - PROBE_PLAY
    radius, surface = ring.radii[0] - sunk, contact_surface(mesh)
    sides = _sides(band, sunk)
    corners = np.reshape(list(revolved(band, [(radius, -half), (radius, half)], sides)), (-1, 3, 3))
    # A sector, or a gear with a slit, has material only in part of it.
    inside = surface.heights(surface.tree.inward(corners.mean(axis=1)))[0] < 0
    return triangles(corners[inside])


def _sides(band: Ring, sunk: float) -> int:
    return int(np.clip(math.pi / math.acos(max(1 - sunk / 4 / band.radii[1], 0)), *_SIDES))


def _liner(mesh: Mesh, band: Ring, sunk: float) -> tuple[Triangle, ...]:
    surface, sides, liner = contact_surface(mesh), _sides(band, sunk), list[Triangle]()
    for ends in _outline(mesh, band, sunk):
        radius, height = np.mean(ends, axis=0)
        tried = surface.tree.inward(band.circle(radius, height, np.array(_ODD_TURNS)))
        liner += revolved(band, ends, sides) if (surface.heights(tried)[0] < 0).all() else ()
    return tuple(liner)


def _outline(mesh: Mesh, band: Ring, sunk: float) -> list[tuple[tuple[float, float], ...]]:
    """Segments, by radius and height, that lie so far off all that the faces sweep as they turn."""
    import shapely  # only here, since a scene opens sooner without it

    corners = (mesh.vertices - band.origin)[mesh.faces]
    points = np.concatenate((corners, (corners + corners[:, [1, 2, 0]]) / 2), axis=1)
    heights = points @ band.axis
    flat = np.stack((np.linalg.norm(np.cross(points, band.axis), axis=2), heights), axis=2)
    low, high = np.array([band.radii, band.heights]).T
    flat = flat[((flat.max(axis=1) > low - sunk) & (flat.min(axis=1) < high + sunk)).all(axis=1)]
    # All the teeth are alike, and so are most facets of a small one.
    grain = sunk / 8
    while (
        len(rows := np.unique(np.sort((flat / grain).round() @ (1, 1j)), axis=0, return_index=True)[1])
        > _MOST_FACES
    ):
        grain *= 2
    hulls = shapely.convex_hull(shapely.multipoints(flat[rows]))
    swept = shapely.union_all(shapely.buffer(hulls, sunk, quad_segs=2)).simplify(sunk / 4)
    lines = shapely.get_parts(shapely.clip_by_rect(swept.boundary, *low, *high)) if len(rows) else ()
    return [ends for line in lines for ends in pairwise(line.coords)]
