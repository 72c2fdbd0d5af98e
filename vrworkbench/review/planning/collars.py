"""Prove that a part is held in another's hole, between two collars that are wider than the hole.

A disc whose middle is in a hole has a whole diameter there, however it is tilted. So neither collar's middle
passes through, and nor can the hole's rim cross the shaft between the two. The same holds for a tube, if the
wall round the hole is too wide to get into its bore.
"""

from itertools import islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import shapely

from vrworkbench.cad.overlaps.model import most_press
from vrworkbench.cad.overlaps.rounds import rounds_of
from vrworkbench.cad.overlaps.solids import Body, solid_of
from vrworkbench.geometry.surface import across
from vrworkbench.spatial.pose import Floats

_MOST_HOLES, _STATIONS, _RAYS = 12, 100, 24
_WALL = 1.03  # of a tube's bore
_ORIGIN = shapely.Point(0, 0)


class Collars(NamedTuple):
    """The diameters of the hole and of the lesser collar, and the middle of that in the world."""

    hole: float
    collar: float
    point: Floats


def find_collars(guest: Body, host: Body) -> Collars | None:
    holes = sorted((each for each in rounds_of(host.form) if each.inside), key=lambda each: each.radii[1])
    lines = ((host.outward(h.origin + np.mean(h.heights) * h.axis), host.rotation @ h.axis) for h in holes)
    filled = ((*line, ring) for line in lines if (ring := _within(guest, *line)) is not None)
    for middle, axis, ring in islice(filled, _MOST_HOLES):
        hole, wall = _hole(host, middle, axis)
        collar, point = min((_widest(guest, middle, w, ring, wall) for w in (axis, -axis)), key=itemgetter(0))
        if collar > hole + most_press(hole):
            return Collars(hole, collar, point)
    return None


def _spokes(axis: Floats) -> Floats:
    angles = np.arange(_RAYS) * 2 * np.pi / _RAYS
    return np.asarray(np.column_stack((np.cos(angles), np.sin(angles))) @ across(axis))


def _within(guest: Body, middle: Floats, axis: Floats) -> float | None:
    """The radius of a circle about this point that is in its material; 0 if the point is."""
    if guest.contains(middle[None])[0]:
        return 0.0
    spokes = _spokes(axis)
    bore = float(guest.cast(np.tile(middle, (_RAYS, 1)), spokes).distance.max())
    return (
        _WALL * bore if np.isfinite(bore) and guest.contains(middle + _WALL * bore * spokes).all() else None
    )


def _hole(host: Body, middle: Floats, axis: Floats) -> tuple[float, float]:
    """Its greatest width, and the least of the wall round it."""
    for piece in _section(host, middle, axis):
        for rim in (rim for rim in piece.interiors if shapely.Polygon(rim).contains(_ORIGIN)):
            others = [piece.exterior, *(other for other in piece.interiors if other != rim)]
            return 2 * shapely.minimum_bounding_radius(rim), shapely.distance(rim, others).min()
    return np.inf, 0.0


def _widest(guest: Body, start: Floats, way: Floats, ring: float, wall: float) -> tuple[float, Floats]:
    """The diameter and the middle of the largest disc that it has along this line, with no wider bore."""
    spokes = _spokes(way)
    length = float(guest.cast((start + ring * spokes[0])[None], way[None]).distance[0])
    levels = np.unique(((guest.outward(guest.form.surface.vertices) - start) @ way).clip(0, length).round(7))
    if not np.isfinite(length) or len(levels) < 2:
        return 0.0, start
    levels = (levels[1:] + levels[:-1])[np.argsort(-np.diff(levels), kind="stable")[:_STATIONS]] / 2
    centres = start + np.outer(levels, way)
    starts = (centres[:, None] + ring * spokes).reshape(-1, 3)
    hits = guest.cast(starts, np.tile(spokes, (len(centres), 1)))
    centre = centres[np.where(hits.leaving, hits.distance, 0).reshape(-1, _RAYS).min(axis=1).argmax()]
    for piece in _section(guest, centre, way):
        if piece.contains(shapely.Point(ring, 0)):
            bores = [rim for rim in piece.interiors if shapely.Polygon(rim).contains(_ORIGIN)]
            rims = [piece.exterior, *(rim for rim in piece.interiors if rim not in bores)]
            if shapely.Polygon(piece.exterior).contains(_ORIGIN) and all(
                2 * shapely.minimum_bounding_radius(bore) < wall for bore in bores
            ):
                return 2 * shapely.distance(_ORIGIN, rims).min(), centre
    return 0.0, start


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
