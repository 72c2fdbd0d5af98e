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
_MOST_SLITS, _MOST_NOTCHES = 4, 16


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
    slits, notches = _least(*found[0], usual, _MOST_SLITS), _least(*found[1], usual, _MOST_NOTCHES)
    return slits, [each for each in notches if each.width < _THIN * usual], usual


def _least(widths: Floats, middles: Floats, axes: Floats, usual: float, most: int) -> list[Narrows]:
    """The narrowest places, each at the middle of those round it that are as narrow."""
    left, found = np.ones(len(widths), bool), list[Narrows]()
    while left.any() and len(found) < most:
        row = int(np.flatnonzero(left)[widths[left].argmin()])
        near = left & (np.linalg.norm(middles - middles[row], axis=1) < 2 * max(usual, widths[row]))
        alike = near & (widths < 1.2 * widths[row]) & (np.abs(axes @ axes[row]) > -_OPPOSED)
        axis = unit(np.sign(axes[alike] @ axes[row]) @ axes[alike])
        found.append(Narrows(float(widths[row]), middles[alike].mean(axis=0), axis))
        left &= ~near
    return found
