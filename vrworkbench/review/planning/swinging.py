"""A part with a thread of its own, such as an elbow or an eye bolt, needs room to go right round."""

import math
from collections.abc import Collection
from functools import cache

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.allowances import Ring
from vrworkbench.review.fasteners.reach import Access
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.mover import Mover, is_round
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.unscrewing import engagement
from vrworkbench.spatial.vectors import scale

_PITCH = 0.35  # of its radius: no standard thread lifts a part further in its last turn
_STOPS = 72


class Swings:
    """Tools are tried on the `fasteners`, so those are left out here."""

    def __init__(self, obstacles: Obstacles, fasteners: Collection[int]) -> None:
        self._obstacles, self._fasteners = obstacles, fasteners
        self._thread = cache(self._find_thread)

    def access(self, group: Piece, present: Mask) -> Access:
        """For a step in which `group` leaves the rest of `present`. Either end of a thread may be turned."""
        for body in group:
            for host in self._obstacles.ways.near[body]:
                if present[host.number] and host not in group and (thread := self._thread(body, host)):
                    ends = dict.fromkeys((group, (body,), *([] if host.part.fixed else [(host,)])))
                    met = [other for end in ends if (other := self._met(end, thread, present))]
                    if len(met) == len(ends):
                        return _refusal(body, host, thread, met)
        return Access()

    def _find_thread(self, body: Body, host: Body) -> Ring | None:
        """In the world, and only if neither part would look the same when turned."""
        fits = self._obstacles.fits
        if body.number in self._fasteners or host.number in self._fasteners:
            return None
        if not (fits.is_threaded(body, host) or engagement(fits, body, host)):
            return None
        thread = fits.allowance(body, host).zones[0].rings[0].moved(body.pose)
        turnable = (each for each in (body, host) if not each.part.fixed)
        plain = any(is_round(each, np.array(thread.origin), np.array(thread.axis)) for each in turnable)
        return None if plain else thread

    def _met(self, turned: Piece, thread: Ring, present: Mask) -> Body | None:
        """What is in its way at the first angle that it cannot take, however far out it is by then."""
        mover = Mover(self._obstacles, turned, present & ~self._obstacles.mask(turned))
        lifts = [scale(thread.axis, way * _PITCH * thread.radii[1]) for way in (0, 1, -1)]
        for stop in range(1, _STOPS):
            turn = scale(thread.axis, math.tau * stop / _STOPS)
            met = (mover.crossed(Move(lift, turn, thread.origin).at() @ mover.home) for lift in lifts)
            if (first := next(met)) and all(met):
                return first
        return None


def _refusal(body: Body, host: Body, thread: Ring, met: list[Body]) -> Access:
    reason = f"{body.name} cannot be screwed to {host.name}: as it turns, it meets {met[0].name}."
    blockers = tuple(dict.fromkeys(other.number for other in met))
    return Access(False, (), blockers, body.number, thread.origin, 2 * thread.radii[1], reason)
