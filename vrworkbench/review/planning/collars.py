"""Prove that a part is held in another's hole, between two collars that are wider than the hole.

A disc whose middle is in a hole has a whole diameter there, however it is tilted. So neither collar's middle
passes through, and nor can the hole's rim cross the solid shaft between the two.
"""

from typing import Any, NamedTuple

import numpy as np
import shapely

from vrworkbench.cad.overlaps.features import PRESS_DEPTH, PRESS_SHARE
from vrworkbench.cad.overlaps.rounds import rounds_of
from vrworkbench.cad.overlaps.solids import Body, solid_of
from vrworkbench.geometry.surface import across
from vrworkbench.spatial.pose import Floats

_MOST_HOLES, _STATIONS, _RAYS = 12, 100, 24


class Collars(NamedTuple):
    """The diameters of the hole and of the lesser collar, and the middle of that in the world."""

    hole: float
    collar: float
    point: Floats


def find_collars(guest: Body, host: Body) -> Collars | None:
    holes = sorted((each for each in rounds_of(host.form) if each.inside), key=lambda each: each.radii[1])
    lines = [(host.outward(h.origin + np.mean(h.heights) * h.axis), host.rotation @ h.axis) for h in holes]
    for middle, axis in [line for line in lines if guest.contains(line[0][None])[0]][:_MOST_HOLES]:
        rims = (ring for piece in _section(host, middle, axis) for ring in piece.interiors)
        around = (ring for ring in rims if shapely.contains_xy(shapely.Polygon(ring), 0, 0))
        if hole := min((2 * shapely.minimum_bounding_radius(ring) for ring in around), default=0.0):
            collar, point = min((_widest(guest, middle, way) for way in (axis, -axis)), key=lambda w: w[0])
            if collar > hole + max(PRESS_SHARE * hole, PRESS_DEPTH):
                return Collars(hole, collar, point)
    return None


def _widest(guest: Body, start: Floats, way: Floats) -> tuple[float, Floats]:
    """The diameter and the middle of the largest solid disc that it has along this line."""
    length = float(guest.cast(start[None], way[None]).distance[0])
    levels = np.unique(((guest.outward(guest.form.surface.vertices) - start) @ way).clip(0, length).round(7))
    if not np.isfinite(length) or len(levels) < 2:
        return 0.0, start
    levels = (levels[1:] + levels[:-1])[np.argsort(-np.diff(levels), kind="stable")[:_STATIONS]] / 2
    angles = np.arange(_RAYS) * 2 * np.pi / _RAYS
    spokes = np.column_stack((np.cos(angles), np.sin(angles))) @ across(way)
    centres = start + np.outer(levels, way)
    reaches = guest.cast(np.repeat(centres, _RAYS, axis=0), np.tile(spokes, (len(centres), 1))).distance
    centre, origin = centres[reaches.reshape(-1, _RAYS).min(axis=1).argmax()], shapely.Point(0, 0)
    pieces = (piece for piece in _section(guest, centre, way) if piece.contains(origin))
    return max((2 * piece.boundary.distance(origin) for piece in pieces), default=0.0), centre


def _section(body: Body, point: Floats, axis: Floats) -> list[Any]:
    """Polygons about the point; none if the body is no solid."""
    if (solid := solid_of(body.form)) is None:
        return []
    frame = np.vstack((across(axis), axis)) @ body.rotation
    placed = solid.transform(np.column_stack((frame, -frame @ body.inward(point))))
    # In micrometres, since sections are rounded to a fixed grid.
    pieces = (piece.to_polygons() for piece in placed.scale((1e6,) * 3).slice(0).decompose())
    loops = (sorted(each, key=lambda loop: -shapely.Polygon(loop).area) for each in pieces)
    return [shapely.Polygon(outer / 1e6, [each / 1e6 for each in inner]) for outer, *inner in loops]
