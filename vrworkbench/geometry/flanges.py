"""A band of teeth has a margin past their ends, which must not take in a flange there."""

from collections.abc import Iterator
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.allowances import Ring, Triangle
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import across, areas_of, crosses, unit
from vrworkbench.geometry.tuning import GIVE, PROBE_PLAY, SKIN
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Vector, vector

_END = 0.3  # of the band's depth, and at most of its length
_LEAST = 0.002  # of the band's section
_LEAST_CORNERS = 12
_SIDES, _BRIDGED = 72, np.radians(15)

Flanged = tuple[Ring, tuple[Triangle, ...]]

_KNOWN: WeakKeyDictionary[Mesh, dict[Ring, Flanged]] = WeakKeyDictionary()
_RACKS: WeakKeyDictionary[Mesh, dict[tuple[Ring, Vector], tuple[Triangle, ...]]] = WeakKeyDictionary()


def within_flanges(mesh: Mesh, band: Ring) -> Flanged:
    """Cut short at any faces near one of its ends that look along the teeth; and those faces, as a liner."""
    known = _KNOWN.setdefault(mesh, {})
    if band not in known:
        corners, facing = _faces_in(mesh, band, band.axis)
        ends, liner = list(band.heights), list[Triangle]()
        heights, areas = (corners.mean(axis=1) - band.origin) @ band.axis, areas_of(corners)
        reach = _END * min(np.ptp(band.radii), np.ptp(ends))
        for end, outward in enumerate((-1, 1)):
            flange = (outward * facing < -0.999) & (np.abs(heights - ends[end]) < reach)
            if areas[flange].sum() > _LEAST * np.pi * (band.radii[1] ** 2 - band.radii[0] ** 2):
                ends[end] = outward * (float((outward * heights[flange]).min()) + PROBE_PLAY)
                liner += _ring_over(
                    corners[flange], band, ends[end] + outward * (GIVE + SKIN / 2 - PROBE_PLAY)
                )
        known[band] = Ring(band.origin, band.axis, band.radii, (ends[0], ends[1])), tuple(liner)
    return known[band]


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
