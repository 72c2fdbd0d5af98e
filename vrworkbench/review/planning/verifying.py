"""Verify a way out by another method than found it: mesh booleans, on the true meshes, pose by pose.

The planner sweeps surfaces that are drawn in a little. Here nothing is swept or drawn in: wherever the true
surfaces meet, the solid that two parts share is worked out, and must be thin or lie within an allowance.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form, Mask, solid_of
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.review.planning.drilling import ring_solid
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import Move, move_between, screw_between
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import length, unit, vector

_SPACING = 0.03  # of the smaller part's size, between poses
_MOST_POSES, _SCREWING_POSES = 400, 13
_BOOLEAN_EVERY, _GAUGE_EVERY = 6, 8
_NEAR = 0.05  # of the smaller part's size: a wider gap is no clearance worth stating
_SAG_POINTS = 200
_MEETING = 1e-7
_BOOLEAN_WORK = 25  # for each triangle


class Lump(NamedTuple):
    """What two parts share. `points` are in the world, where the still one is in its place."""

    thickness: float
    points: Floats
    motion: Pose  # of the moving one, relative to the other


class Passage(NamedTuple):
    clearance: float
    lumps: list[Lump]


class Verifier:
    def __init__(self, obstacles: Obstacles) -> None:
        self._obstacles, self._fits = obstacles, obstacles.fits
        self._solids: dict[Form, Any] = {}
        self._cut: dict[tuple[Body, Body], tuple[Any, Any]] = {}
        self._alike: dict[object, float] = {}

    def close(self) -> None:
        """manifold3d complains of solids that are still there when Python ends."""
        self._solids.clear()
        self._cut.clear()

    def verify(
        self,
        beats: Sequence[Sequence[tuple[Sequence[Body], Move]]],
        present: Mask,
        sprung: Collection[tuple[Body, Body]],
    ) -> float | Body:
        """The least clearance of groups that move, which may be infinite; or a part that one hits."""
        motions: dict[Body, Pose] = {}
        least = math.inf
        for beat in beats:
            moves = {body: move for group, move in beat for body in group}
            for body, move in moves.items():
                start, still = motions.get(body, IDENTITY), present & ~self._obstacles.mask([body])
                for other in dict.fromkeys([*self._passed(body, start, move, still), *motions, *moves]):
                    if other in moves and (moves[other] is move or other.number < body.number):
                        continue
                    if (body, other) in sprung or (other, body) in sprung:
                        continue
                    own = _against(move, moves[other], body, start) if other in moves else move
                    found = self._clearance(body, other, start, own, motions.get(other, IDENTITY))
                    if found is None:
                        return other
                    least = min(least, found)
            motions |= {body: move.at() @ motions.get(body, IDENTITY) for body, move in moves.items()}
        return least

    def _passed(self, body: Body, start: Pose, move: Move, still: Mask) -> list[Body]:
        corners = start.apply_all(self._obstacles.corners[body.number])
        count = int(length(move.turn) / 0.3) + 1
        swept = np.concatenate([move.at(number / count).apply_all(corners) for number in range(count + 1)])
        margin, boxes = _NEAR * body.size, self._obstacles.boxes
        near = ((boxes[:, 0] < swept.max(axis=0) + margin) & (boxes[:, 1] > swept.min(axis=0) - margin)).all(
            axis=1
        )
        return [self._fits.bodies[number] for number in np.flatnonzero(near & still).tolist()]

    def _clearance(self, body: Body, other: Body, start: Pose, move: Move, there: Pose) -> float | None:
        """Many a bolt leaves its nut as the last one did."""
        shares, back = self._shares(body, other, start, move, there), (start @ body.pose).inverse()
        if not len(shares):
            return math.inf
        numbers = [*(back @ there @ other.pose).matrix()[:3].ravel(), *back.turn(move.turn)]
        if any(move.turn):
            numbers += [*back.turn(move.shift), *back.apply(move.about)]
        else:
            numbers += [*back.turn(unit(move.shift)), round(shares[-1] * length(move.shift) / body.size, 1)]
        key = (body.form, other.form, self._fits.excuses(body, other), (np.round(numbers, 6) + 0.0).tobytes())
        if key not in self._alike:
            clearance, lumps = self.passage(body, other, move, start, there)
            if lumps:
                return None
            self._alike[key] = clearance
        return self._alike[key]

    def _shares(self, body: Body, other: Body, start: Pose, move: Move, there: Pose) -> Floats:
        """Of the move, at which the two parts' own boxes are near each other."""
        corners, smaller = start.apply_all(self._obstacles.corners[body.number]), min(body.size, other.size)
        count = min(int(move.travel(corners) / (_SPACING * smaller)) + 1, 20_000)
        shares = np.arange(1, count + 1) / count
        frame = there @ other.pose @ other.form.tree.mesh_from_tree
        seen = frame.inverse().apply_all(move.carry(corners, shares).reshape(-1, 3)).reshape(-1, 8, 3)
        own = frame.inverse().apply_all(there.apply_all(self._obstacles.corners[other.number]))
        low, high = own.min(axis=0) - _NEAR * smaller, own.max(axis=0) + _NEAR * smaller
        near: Floats = shares[((seen.max(axis=1) > low) & (seen.min(axis=1) < high)).all(axis=1)]
        return near

    def passage(
        self, body: Body, other: Body, move: Move, start: Pose = IDENTITY, there: Pose = IDENTITY
    ) -> Passage:
        """What one part meets of another in a move, and how near it comes once it has left its seat."""
        shares, smaller = self._shares(body, other, start, move, there), min(body.size, other.size)
        # The many turns of a screw are all alike.
        most = _SCREWING_POSES if length(move.turn) > math.tau else _MOST_POSES
        shares = shares[:: len(shares) // most + 1]
        travel, near = move.travel(start.apply_all(self._obstacles.corners[body.number])), _NEAR * smaller
        least, runs, back = near, list[list[Pose]](), there.inverse()
        gap, free_until, centre = math.inf, 0.0, vector(body.box.mean(axis=0))
        for number, share in enumerate(shares.tolist()):
            if share < free_until:
                continue
            motion, met = back @ move.at(share) @ start, gap < _MEETING
            # While they are far apart, the gap tells how much of the way is free.
            gauge = near if gap >= near else least if number % _GAUGE_EVERY == 1 else 0.0
            found = self._fits.gap(body, other, motion, max(gauge, _MEETING))
            gap = found if found < math.inf else gauge if gauge == near else 2 * _MEETING
            free_until = share + gap / travel
            if found < 0.5 * math.dist(motion.apply(centre), centre) + 0.1 * smaller * length(move.turn):
                least = min(least, found)
            if gap < _MEETING:
                runs += [] if met else [[]]
                runs[-1].append(motion)
        lumps = [
            lump
            for run in runs
            for motion in run[min(len(run), _BOOLEAN_EVERY) // 2 :: max(_BOOLEAN_EVERY, len(run) // 5)]
            for lump in self.lumps(body, other, motion)
        ]
        return Passage(least if least < near else math.inf, lumps)

    def lumps(self, body: Body, other: Body, motion: Pose) -> Iterator[Lump]:
        """What they share at one pose, but for what is thin or allowed."""
        fits, pose = self._fits, other.pose.inverse() @ motion @ body.pose
        own, still = self._pair(body, other)
        if own is None or still is None:
            # An open mesh has no inside. Its triangles are tested against the other's where they stand.
            if point := fits.pair(body, other).crossing(pose):
                yield Lump(math.inf, np.array([other.pose.apply(point)]), motion)
            return
        fits.budget.spend(_BOOLEAN_WORK * (own.num_tri() + still.num_tri()))
        shared, allowance = own.transform(pose.matrix()[:3]) ^ still, fits.allowance(body, other)
        thin = 6 * SKIN + 1e-4 * max(body.size, other.size) + fits.brushing.get(frozenset((body, other)), 0.0)
        if not any(_thickness(lump) > thin for lump in shared.decompose()):
            return
        for zone in allowance.zones:
            shared -= ring_solid(zone.rings[0].moved(pose), body.size) ^ ring_solid(zone.rings[1], other.size)
        for lump in shared.decompose():
            if _thickness(lump) > thin:
                points = np.array(lump.to_mesh64().vert_properties)[:, :3]
                sides = (body.form, pose.inverse().apply_all(points)), (other.form, points)
                sags = [
                    _sag_near(*side) for side, is_so in zip(sides, allowance.relieved, strict=True) if is_so
                ]
                if _thickness(lump) > thin + sum(sags):
                    yield Lump(_thickness(lump), other.outward(points), motion)

    def _pair(self, body: Body, other: Body) -> tuple[Any, Any]:
        """Each in its own frame. An overlap that is excused is cut out of both."""
        own, still = self._solid(body.form), self._solid(other.form)
        if own is None or still is None or not self._fits.excuses(body, other):
            return own, still
        if (body, other) not in self._cut:
            pose = other.pose.inverse() @ body.pose
            self._cut[body, other] = (
                own - still.transform(pose.inverse().matrix()[:3]),
                still - own.transform(pose.matrix()[:3]),
            )
        return self._cut[body, other]

    def _solid(self, form: Form) -> Any:
        if form not in self._solids:
            self._solids[form] = solid_of(form)
        return self._solids[form]


def _against(move: Move, others: Move, body: Body, start: Pose) -> Move:
    """A short move, as it is seen from a part that makes another at the same time."""
    end = others.at().inverse() @ move.at() @ start
    return screw_between(start, end) or move_between(start, end, vector(body.box.mean(axis=0)))


def _sag_near(form: Form, points: Floats) -> float:
    """Of the hollow facets there. A coarse bore is no excuse anywhere else."""
    some = points[:: len(points) // _SAG_POINTS + 1]
    return float(form.sag_at(some, *form.nearest(some)).max())


def _thickness(solid: Any) -> float:
    """That of a plate with the same volume for its area."""
    return float(2 * solid.volume() / max(solid.surface_area(), 1e-300))
