"""A band of teeth must not take in a flange past their ends, or a second row that is staggered."""

from collections.abc import Iterator
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.allowances import Ring, Triangle
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import across, areas_of, crosses, unit
from vrworkbench.geometry.tuning import GIVE, PROBE_PLAY, SKIN
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Vector, vector

_END = 0.3  # of the band's depth, and at most of its length
_LEAST = 0.002  # of the band's section
_ASTRAY = 0.1  # of the faces' area
_PARALLEL = 0.999
_LEAST_CORNERS = 12
_SIDES, _BRIDGED = 72, np.radians(15)

Flanged = tuple[Ring, tuple[Triangle, ...]]

_KNOWN: WeakKeyDictionary[Mesh, dict[tuple[Ring, tuple[float, float]], Flanged]] = WeakKeyDictionary()
_RACKS: WeakKeyDictionary[Mesh, dict[tuple[Ring, Vector], tuple[Triangle, ...]]] = WeakKeyDictionary()


def within_flanges(mesh: Mesh, band: Ring, partner: Ring) -> Flanged:
    """Cut short at any faces that the partner's teeth would slide into; and those faces, as a liner.

    `partner` is the other's band, in this mesh's frame.
    """
    known, working = _KNOWN.setdefault(mesh, {}), _working_heights(band, partner)
    if (band, working) not in known:
        corners, facing = _faces_in(mesh, band, band.axis)
        ends, liner = list(band.heights), list[Triangle]()
        heights, areas = (corners.mean(axis=1) - band.origin) @ band.axis, areas_of(corners)
        reach = _END * min(np.ptp(band.radii), np.ptp(working))
        least = _LEAST * np.pi * (band.radii[1] ** 2 - band.radii[0] ** 2)
        for end, outward in enumerate((-1, 1)):
            flange = (outward * facing < -0.999) & (outward * (heights - working[end]) > -reach)
            if areas[flange].sum() > least and not _over_teeth(mesh, corners[flange], band, sum(working) / 2):
                nearest = float((outward * heights[flange]).min())
                ends[end] = outward * (nearest + PROBE_PLAY)
                flange &= outward * heights < nearest + reach
                liner += _ring_over(corners[flange], band, outward * (nearest + GIVE + SKIN / 2))
        known[band, working] = Ring(band.origin, band.axis, band.radii, (ends[0], ends[1])), tuple(liner)
    return known[band, working]


def _working_heights(band: Ring, partner: Ring) -> tuple[float, float]:
    """Those of the band at which the partner has teeth too."""
    if abs(cosine := np.dot(band.axis, partner.axis)) < _PARALLEL:
        return band.heights
    start = np.subtract(partner.origin, band.origin) @ band.axis
    low, high = np.sort(np.clip(start + cosine * np.array(partner.heights), *band.heights)).round(7)
    return (float(low), float(high)) if low < high else band.heights


def _over_teeth(mesh: Mesh, faces: Floats, band: Ring, height: float) -> bool:
    """Whether they only take up again, past a groove, the straight teeth that are at this height."""
    surface, points, areas = contact_surface(mesh), faces.mean(axis=1), areas_of(faces)
    if not surface.solid:
        return False
    points += np.outer(height - (points - band.origin) @ band.axis, band.axis)
    return bool(areas @ (surface.heights(surface.tree.inward(points))[0] > SKIN) < _ASTRAY * areas.sum())


def rack_flanges(mesh: Mesh, band: Ring, along_teeth: Vector) -> tuple[Triangle, ...]:
    """The same for a rack, whose band is a cylinder about its length."""
    known = _RACKS.setdefault(mesh, {})
    if (band, along_teeth) not in known:
        known[band, along_teeth] = _strips(mesh, band, along_teeth)
    return known[band, along_teeth]


def _strips(mesh: Mesh, band: Ring, along_teeth: Vector) -> tuple[Triangle, ...]:
    import shapely  # only here, since a scene opens sooner without it

    corners, facing = _faces_in(mesh, band, along_teeth)
    heights, liner = (corners.mean(axis=1) - band.origin) @ along_teeth, list[Triangle]()
    for outward in (-1, 1):
        points = corners[(outward * facing < -0.999) & (outward * heights > 0)].reshape(-1, 3)
        if len(points) > _LEAST_CORNERS and np.ptp(points @ along_teeth) < PROBE_PLAY:
            plane, inset = across(np.array(along_teeth)), outward * (GIVE + SKIN / 2) * np.array(along_teeth)
            outline = shapely.convex_hull(shapely.multipoints((points - points[0]) @ plane.T)).buffer(
                -PROBE_PLAY
            )
            rim = list(map(vector, points[0] + inset + shapely.get_coordinates(outline)[:-1] @ plane))
            liner += [(rim[0], one, other) for one, other in pairwise(rim[1:])]
    return tuple(liner)


def _faces_in(mesh: Mesh, band: Ring, way: Vector) -> tuple[Floats, Floats]:
    """Their corners, and how far each looks that way."""
    corners = mesh.vertices[mesh.faces]
    corners = corners[band.holds(corners.mean(axis=1))]
    return corners, unit(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) @ way


def _ring_over(faces: Floats, band: Ring, height: float) -> Iterator[Triangle]:
    """A flange goes on over the teeth between which it shows, for the other's teeth may be in those."""
    plane = across(np.array(band.axis))
    flat = (faces.reshape(-1, 3) - band.origin) @ plane.T @ (1, 1j)
    centre, spokes = (
        band.origin + height * np.array(band.axis),
        np.exp(1j * np.linspace(0, 2 * np.pi, _SIDES + 1)),
    )
    for one, other in pairwise(spokes):
        radii = np.abs(flat[np.abs(np.angle(flat / one)) < _BRIDGED]).clip(*band.radii)
        if len(radii):
            low, high = radii.min() / np.cos(np.pi / _SIDES) + PROBE_PLAY, radii.max() - PROBE_PLAY
            places = (low * one, low * other, high * other, high * one)
            a, b, c, d = (vector(centre + (each.real, each.imag) @ plane) for each in places)
            yield from ((a, b, c), (a, c, d))
