"""A part's slits and thin places."""

from typing import NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.surface import dots, unit
from vrworkbench.review.planning.flexible import surface_points
from vrworkbench.spatial.pose import Floats

SAMPLES = 6000

_OPPOSED = -0.9
_THIN = 0.85  # of a part's usual thickness
_MOST_SLITS, _MOST_NOTCHES = 4, 64
_RECENTRINGS = 3


class Narrows(NamedTuple):
    """Between two faces that look at each other, across air or through the part. In the world."""

    width: float
    point: Floats
    axis: Floats


def narrows_of(body: Body) -> tuple[list[Narrows], list[Narrows], float]:
    """Its slits, its thin places, and its usual thickness."""
    points, normals = surface_points(body.form.surface, SAMPLES)
    points, normals, lift = body.outward(points), normals @ body.rotation.T, 1e-5 * body.size
    found = []
    for sense in (1, -1):
        hits = body.cast(points + sense * lift * normals, sense * normals)
        met = (hits.face >= 0) & (dots(body.normals(hits.face), normals) < _OPPOSED)
        widths = hits.distance[met] + lift
        found.append((widths, points[met] + sense * normals[met] * widths[:, None] / 2, normals[met]))
    if not len(found[1][0]):
        return [], [], 0.0
    usual = float(np.median(found[1][0]))
    widths, middles, axes = (each[found[1][0] < _THIN * usual] for each in found[1])
    notches = _least(widths, middles, axes, 0.7 * usual, _MOST_NOTCHES)  # in a maze they lie side by side
    return _least(*found[0], 2 * usual, _MOST_SLITS), notches, usual


def _least(widths: Floats, middles: Floats, axes: Floats, reach: float, most: int) -> list[Narrows]:
    """The narrowest places, each at the middle of those round it that are as narrow."""
    left, found = np.ones(len(widths), bool), list[Narrows]()
    while left.any() and len(found) < most:
        row = int(np.flatnonzero(left)[widths[left].argmin()])
        like = left & (widths < 1.2 * widths[row]) & (np.abs(axes @ axes[row]) > -_OPPOSED)
        middle = middles[row]
        for _ in range(_RECENTRINGS):
            near = np.linalg.norm(middles - middle, axis=1) < max(reach, widths[row])
            near[row] = True
            middle = middles[alike := near & like].mean(axis=0)
        axis = unit(np.sign(axes[alike] @ axes[row]) @ axes[alike])
        found.append(Narrows(float(widths[row]), middle, axis))
        left &= ~near
    return found
