"""What stands proud of a row of teeth, such as a filled gap or a stop pin. No coupling stands in for that."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.allowances import Ring, Triangle, triangles
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import crosses
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Z

# Shares of the row by which a face is moved to find its like. Unrelated, so that two flaws seldom match.
_SHIFTS = (0.47, 0.29, 0.81, 0.13, 0.64)
_LIKE = 2  # a face with this many likes belongs to the pattern
_PROUD = 0.05  # of a pitch: more than facets differ by
_MOST_ODD = 0.3  # of the teeth's area. With more, the count of teeth is what is wrong

_PHASES, _POINTS = 41, 2000

_KNOWN: WeakKeyDictionary[Mesh, dict[object, tuple[Triangle, ...]]] = WeakKeyDictionary()


def odd_faces(
    mesh: Mesh, band: Ring, frame: Pose, pitch: float, span: tuple[float, float], straight: bool = False
) -> tuple[Triangle, ...]:
    """Of teeth in `band` that are a `pitch` apart within a `span`.

    Those are angles about the frame's z from its x, or for `straight` teeth heights along it.
    """
    known = _KNOWN.setdefault(mesh, {})
    if (key := (band, frame, pitch, span, straight)) not in known:
        known[key] = triangles(_odd(mesh, band, frame, pitch, span, straight))
    return known[key]


def in_phase(
    faces: tuple[Triangle, ...], mesh: Mesh, frame: Pose, pitch: float, straight: bool, others: Floats
) -> tuple[Triangle, ...]:
    """Moved along their row to where they would be if its teeth cleared these points of the other's."""
    surface, points = contact_surface(mesh), frame.inverse().apply_all(others[:: len(others) // _POINTS + 1])

    def depth(shift: float) -> float:
        there = frame.apply_all(_moved(points, np.full(len(points), -shift), straight))
        return -float(np.minimum(surface.heights(surface.tree.inward(there))[0], 0.0).sum())

    # In order of size, so that teeth which are clear as drawn stay as they are.
    shift = min(sorted(pitch * np.linspace(-0.5, 0.5, _PHASES), key=abs), key=depth)
    corners = frame.inverse().apply_all(np.reshape(faces, (-1, 3)))
    return triangles(frame.apply_all(_moved(corners, np.full(len(corners), shift), straight)))


def _odd(
    mesh: Mesh, band: Ring, frame: Pose, pitch: float, span: tuple[float, float], straight: bool
) -> Floats:
    surface, count = contact_surface(mesh), math.floor((span[1] - span[0]) / pitch + 1e-6)
    corners: Floats = mesh.vertices[mesh.faces]
    corners = corners[band.holds(corners.mean(axis=1))]
    if count < len(_SHIFTS) or not surface.solid:
        return corners[:0]
    points = frame.inverse().apply_all(corners.mean(axis=1))
    places = points[:, 2] if straight else np.arctan2(points[:, 1], points[:, 0])
    teeth = np.floor((places - span[0]) / pitch)
    tolerance = _PROUD * pitch * (1 if straight else band.radii[1])
    rows, likes = np.arange(len(points)), np.zeros(len(points), int)
    for share in _SHIFTS:
        shifts = pitch * ((teeth[rows] + round(share * count)) % count - teeth[rows])
        moved = _moved(points[rows], shifts, straight)
        likes[rows] += surface.heights(surface.tree.inward(frame.apply_all(moved)))[0] < tolerance
        rows = rows[likes[rows] < _LIKE]
    areas = np.linalg.norm(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    return corners[rows if areas[rows].sum() < _MOST_ODD * areas.sum() else rows[:0]]


def _moved(points: Floats, shifts: Floats, straight: bool) -> Floats:
    if straight:
        return points + np.outer(shifts, Z)
    plane = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * shifts)
    return np.column_stack((plane.real, plane.imag, points[:, 2]))
