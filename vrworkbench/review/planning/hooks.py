"""Show that a closed loop never leaves a hook whose gap is narrower than the loop is thick.

A line along the loop's middle keeps half its thickness from the hook, so it never crosses a bridge over the
gap. If it is linked with the hook and that bridge, it stays so.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.linking import evenly, linking_number, way_over
from vrworkbench.geometry.surface import unit
from vrworkbench.review.planning.narrows import narrows_of
from vrworkbench.spatial.pose import Floats

_MOST_LOOPS, _POINTS, _CENTRINGS = 12, 300, 5
_FINE = 8  # points to each one, at which its thickness is measured


class Hooked(NamedTuple):
    point: Floats
    gap: float
    thickness: float


def find_hooked(hook: Body, ring: Body, loops: Sequence[Floats], margin: float) -> Hooked | None:
    """`loops` are on the ring's surface, in the world. It must be thicker than the gap by the `margin`."""
    cores = [found for loop in loops[:_MOST_LOOPS] if (found := _core(ring, loop))]
    for slit in narrows_of(hook)[0] if cores else ():
        ways = np.array([slit.axis, -slit.axis])
        hits = hook.cast(np.tile(slit.point, (2, 1)), ways)
        if not np.isfinite(gap := float(hits.distance.sum())) or hits.leaving.any():
            continue
        ends, over = slit.point + hits.distance[:, None] * ways, way_over(hook.form.surface, *hits.face)
        closed = np.concatenate((ends[:1], hook.outward(over), ends[1:]))
        for core, thickness in cores if len(over) else ():
            if thickness > gap + margin and abs(linking_number(core, closed)) > 0.5:
                return Hooked(slit.point, gap, thickness)
    return None


def _core(body: Body, loop: Floats) -> tuple[Floats, float] | None:
    """The loop, drawn into the middle of the material; and the least thickness along it."""
    points = evenly(loop, _POINTS)
    inward = -body.normals(body.nearest(points)[1])
    points = points + 1e-5 * body.size * inward
    for _ in range(_CENTRINGS):
        places = body.outward(body.form.tree.nearest(body.inward(points))[2])
        ways = unit(points - places) * np.where(body.contains(points), 1, -1)[:, None]
        across = np.nan_to_num(body.cast(places + 1e-5 * body.size * ways, ways).distance, posinf=0.0)
        points = places + ways * np.minimum(across / 2, np.median(across))[:, None]
        points = evenly((points + np.roll(points, 1, axis=0) + np.roll(points, -1, axis=0)) / 3, _POINTS)
    fine = evenly(points, _FINE * _POINTS)
    if not body.contains(fine).all():
        return None
    step = float(np.linalg.norm(np.diff(fine, axis=0), axis=1).max())
    return fine[::2], 2 * float(body.nearest(fine)[0].min() - step)
