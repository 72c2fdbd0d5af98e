"""A part with a thread of its own, such as an elbow or an eye bolt, needs room to go round all along it."""

import math
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.allowances import Allowance, Ring
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.surface import across
from vrworkbench.review.fasteners.joints import rays_from
from vrworkbench.review.fasteners.reach import Access
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.mover import Mover, is_round
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.unscrewing import engagement
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_axes
from vrworkbench.spatial.vectors import scale, vector

_PITCH = 0.35  # of its radius: no standard thread lifts a part further in one turn
_STOPS, _MOST_TURNS, _LONGEST = 72, 24, 400
_SPOKES, _GRIP = 8, 2.0  # and the radii of room round a rod that pliers need


class _Thread(NamedTuple):
    ring: Ring  # in the world
    round: tuple[Body, ...]  # the ends that look the same when turned


class Swings:
    """Tools are tried on the `fasteners`, so those are left out here."""

    def __init__(self, obstacles: Obstacles, fasteners: Collection[int]) -> None:
        self._obstacles, self._fasteners = obstacles, fasteners
        self._thread, self._engaged = cache(self._find_thread), cache(self._find_engaged)

    def access(self, group: Piece, present: Mask) -> Access:
        """For a step in which `group` leaves the rest of `present`. Either end of a thread may be turned."""
        for body in group:
            for host in self._obstacles.ways.near[body]:
                if not (present[host.number] and host not in group and (thread := self._thread(body, host))):
                    continue
                if any(not self._is_hidden_stud(end, thread.ring, present) for end in thread.round):
                    continue
                ends = [group, (body,), *([] if host.part.fixed else [(host,)])]
                ends = [end for end in dict.fromkeys(ends) if end is group or end[0] not in thread.round]
                met = [other for end in ends if (other := self._met(end, body, host, thread.ring, present))]
                if len(met) == len(ends):
                    return _refusal(body, host, thread.ring, met)
        return Access()

    def _find_thread(self, body: Body, host: Body) -> _Thread | None:
        fits = self._obstacles.fits
        if body.number in self._fasteners or host.number in self._fasteners:
            return None
        if not (fits.is_threaded(body, host) or engagement(fits, body, host)):
            return None
        ring = fits.allowance(body, host).zones[0].rings[0].moved(body.pose)
        turnable = (each for each in (body, host) if not each.part.fixed)
        return _Thread(
            ring, tuple(e for e in turnable if is_round(e, np.array(ring.origin), np.array(ring.axis)))
        )

    def _is_hidden_stud(self, rod: Body, thread: Ring, present: Mask) -> bool:
        """Whether it is screwed into two parts, and shows nowhere to be gripped."""
        near = [other for other in self._obstacles.ways.near[rod] if present[other.number]]
        if sum(bool(self._thread(rod, other)) for other in near) < 2:
            return False
        x, y = map(vector, across(np.array(thread.axis)))
        frame = Pose(thread.origin, from_axes(x, y, thread.axis))
        points = frame.inverse().apply_all(rod.outward(rod.form.surface.vertices))
        radius, (low, high) = np.hypot(*points.T[:2]).max(), (points[:, 2].min(), points[:, 2].max())
        origins, spokes = rays_from(frame, np.arange(low + radius / 4, high, radius / 2), _SPOKES)
        walls = np.min([other.cast(origins, spokes).distance for other in near], axis=0)
        return bool((walls.reshape(-1, _SPOKES) < _GRIP * radius).mean(axis=1).min() > 0.5)

    def _find_engaged(self, body: Body, host: Body, thread: Ring, way: int) -> float:
        """How far the first goes along the axis until their threads have parted."""
        relieved = self._obstacles.fits.allowance(body, host).relieved
        bare, pitch = Pair(body.form.mesh, host.form.mesh, Allowance((), relieved)), _PITCH * thread.radii[1]
        for turns in range(1, _LONGEST):
            if not bare.crossing(
                host.pose.inverse() @ Pose(scale(thread.axis, way * turns * pitch)) @ body.pose
            ):
                break
        return (turns - 1) * pitch

    def _met(self, turned: Piece, body: Body, host: Body, thread: Ring, present: Mask) -> Body | None:
        """What is in its way as it turns: at its seat, or further on in each way that it could go."""
        mover = Mover(self._obstacles, turned, present & ~self._obstacles.mask(turned))
        if seated := _in_turn(mover, thread, 0.0):
            return seated
        found, pitch = [], _PITCH * thread.radii[1]
        for way in (1, -1):
            far = self._engaged(body, host, thread, way if body in turned else -way)
            if self._obstacles.run(turned, way * np.array(thread.axis), mover.present)[0] > far:
                lifts = np.linspace(0, far, min(round(far / pitch), _MOST_TURNS) + 1)[1:-1].tolist()
                found.append(
                    next(filter(None, (_in_turn(mover, thread, way * each) for each in lifts)), None)
                )
        return found[0] if found and all(found) else None


def _in_turn(mover: Mover, thread: Ring, lift: float) -> Body | None:
    """What is in its way at the first angle that it cannot take, however far out it is by then."""
    lifts = [scale(thread.axis, lift + way * _PITCH * thread.radii[1]) for way in (0, 1, -1)]
    for stop in range(1, _STOPS):
        turn = scale(thread.axis, math.tau * stop / _STOPS)
        met = (mover.crossed(Move(each, turn, thread.origin).at() @ mover.home) for each in lifts)
        if (first := next(met)) and all(met):
            return first
    return None


def _refusal(body: Body, host: Body, thread: Ring, met: list[Body]) -> Access:
    reason = f"{body.name} cannot be screwed to {host.name}: as it turns, it meets {met[0].name}."
    blockers = tuple(dict.fromkeys(other.number for other in met))
    return Access(False, (), blockers, body.number, thread.origin, 2 * thread.radii[1], reason)
