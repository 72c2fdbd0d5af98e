"""Make a step of a way out, once it has passed every test: threads, tools and the verification."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.surface import unit
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.fasteners.reach import Access, ToolReach
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.cranking import Cranks
from vrworkbench.review.planning.mover import STRIDE, Mover
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import beats, moves_of, stored
from vrworkbench.review.planning.searches import Exit, Searches
from vrworkbench.review.planning.swinging import Swings
from vrworkbench.review.planning.unscrewing import engagement, unscrewed
from vrworkbench.review.planning.verifying import Verifier
from vrworkbench.scene.guide import Shift, Step
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_FALL = 0.1  # of its size: a part that gravity moves so far has left its place
_STANDING, _BELOW = 0.01, 0.7


class Steps:
    """`doubted` has the parts for which a way was found that the verification refused."""

    def __init__(
        self,
        obstacles: Obstacles,
        verifier: Verifier,
        searches: Searches,
        reach: ToolReach,
        cranks: Cranks,
        down: Floats,
    ) -> None:
        self._obstacles, self._fits, self._verifier = obstacles, obstacles.fits, verifier
        self._searches, self.reach, self._cranks, self._down = searches, reach, cranks, down
        self._swings = Swings(obstacles, reach.fasteners)
        self._by_name = {body.name: body for body in obstacles.bodies}
        self.screwed: dict[Body, list[Body]] = defaultdict(list)
        for screw, anchor in ((obstacles.bodies[number] for number in joint) for joint in reach.joints):
            self.screwed[screw].append(anchor)
            self.screwed[anchor].append(screw)
        self.doubted: set[Body] = set()
        self.faults: list[Fault] = []
        self.snaps: dict[str, None] = {}

    def access(
        self, group: Piece, present: Mask, cranking: bool = False, shifts: Sequence[Shift] = ()
    ) -> Access:
        """If `cranking`, a mechanism may be worked to give a tool room. The step's own shift comes first."""
        if not (swing := self._swings.access(group, present)).ok:
            return swing
        for shift in shifts:  # a screw that is only backed off needs its tool too
            if not (aside := self.reach.access([self._by_name[n].number for n in shift.parts], present)).ok:
                return aside

        def positions(fastener: int, drive: Pose, blockers: Sequence[int], present: Mask) -> Iterator[Shift]:
            yield from (shift for shift in shifts[:1] if not (shift.after or shift.parts[0] in _names(group)))
            yield from self._cranks.positions(fastener, drive, blockers, present)

        return self.reach.access([body.number for body in group], present, positions if cranking else None)

    def make(self, out: Exit, present: Mask, access: Access) -> Step | None:
        """None if it does not hold up, and then its search has failed. `present` has the group."""
        group, moves, fits = out.group, out.moves, self._fits
        rest = present & ~self._obstacles.mask(group)
        pairs = [
            (body, other) for body in group for other in self._obstacles.ways.near[body] if rest[other.number]
        ]
        backed = {name for shift in out.shifts for name in shift.parts}
        turning = (pair for pair in pairs if pair[0].name not in backed)
        if threads := {other: found for body, other in turning if (found := engagement(fits, body, other))}:
            passed = [*threads, *(other for _, other in out.forced)]
            mover = Mover(self._obstacles, group, rest & ~self._obstacles.mask(passed))
            turned = unscrewed(mover, moves, list(threads.values()))
            if turned.moves is None or out.carried or out.working:
                self._searches.fail(out.attempt, [*turned.stoppers, *threads])
                return None
            moves = turned.moves
        shifts, turns = stored(moves)
        parts = _names(sorted(group, key=lambda body: body.name in backed))  # the moves are the first one's
        step = Step(
            parts, shifts, turns=turns, shifts=out.shifts, turns_with=out.carried, working=out.working
        )
        moving = [
            [
                ([out.bent] if out.bent else [self._by_name[name] for name in names], move)
                for names, move in beat
            ]
            for beat in beats(step)
        ]
        clearance = self._verifier.verify(moving, present, () if out.bent else (*out.springs, *out.forced))
        if isinstance(clearance, Body):
            self._searches.fail(out.attempt, [clearance])
            self.doubted.update(group)
            return None
        for soft, other in out.springs:
            if other in fits.assumed.wires.get(soft, ()):
                self.snaps[f"{soft.name}: a thin wire, which is bent once it is through its holes."] = None
            elif soft not in group and fits.assumed.flexible.get(soft):
                self.snaps[f"{soft.name} is pressed down to fit {group[0].name}."] = None
            elif soft not in fits.assumed.flexible and soft not in fits.assumed.rivets:
                self.snaps[f"{soft.name}: its hooks bend to get past {other.name}, as in a snap fit."] = None
        if not access.ok:
            names = _names([fits.bodies[number] for number in (access.fastener, *access.blockers)])
            # A set screw needs its tool again when the shaft goes in.
            if all(fault.text != access.reason for fault in self.faults):
                self.faults.append(Fault("tool", names, access.point, access.size, access.reason))
        unscrews = [other for body, other in pairs if other in self.screwed.get(body, ()) or other in threads]
        gripped = unscrews or out.springs or any(fits.grips(*pair) for pair in pairs)
        return Step(
            *(step.parts, step.moves, None, _names(unscrews), step.turns, step.shifts),
            turns_with=step.turns_with,
            working=step.working,
            tool_shifts=access.shifts,
            springs_past=_names([other if soft in group else soft for soft, other in out.springs]),
            forced_past=_names([other for body, other in pairs if fits.interfere(body, other)]),
            unit=group in fits.assumed.units,
            tool=access.tool,
            holding_tool=access.holding,
            needs_holding=not gripped and self._falls(group, rest, np.array(moves[-1].shift)),
            clearance=clearance if clearance < math.inf else None,
        )

    def still_works(self, step: Step, group: Piece, present: Mask) -> Exit | None:
        """A step's own moves, among other parts than they were found for."""
        if step.shifts or step.turns_with or step.working or step.springs_past or step.unscrews_from:
            return None
        mover = Mover(self._obstacles, group, present & ~self._obstacles.mask(group))
        frame, (*moves, last) = mover.home, moves_of(step)
        for move in moves:
            if not mover.follows(frame, move):
                return None
            frame = move.at() @ frame
        clear = None if any(last.turn) else mover.exit(frame, np.array(last.shift) / math.hypot(*last.shift))
        return Exit(group, [*moves, clear]) if clear else None

    def _falls(self, group: Piece, rest: Mask, way_out: Floats) -> bool:
        """Whether, with no friction, it would drop or topple. What is lowest stands on the bench."""
        if not self._down.any() or not rest.any():
            return False
        size, depths = group[0].size, (self._obstacles.corners @ self._down).max(axis=1)
        lowest = max(depths[body.number] for body in group) > depths[rest].max() - _STANDING * size
        if lowest and unit(way_out) @ self._down < _BELOW:  # else the rest is lifted to put it in
            return False
        if self._obstacles.run(group, self._down, rest, enough=_FALL * size)[0] >= _FALL * size:
            return True
        mover = Mover(self._obstacles, group, rest, _centre_of_mass(group))
        frame = mover.home
        for _ in range(4):
            goal = Pose(vector(frame.position + self._down * 2 * STRIDE * mover.radius), frame.rotation)
            rows = mover.slide(frame, goal, 3)
            frame, before = Pose.from_row(rows[-1]) if len(rows) else frame, frame
            if mover.apart(before, frame) < 0.1 * STRIDE * mover.radius:
                return False
        return mover.apart(mover.home, frame) > _FALL * mover.radius


def _centre_of_mass(group: Piece) -> Floats:
    origin = group[0].box.mean(axis=0)
    corners = (
        np.concatenate([body.outward(body.form.surface.vertices)[body.form.surface.faces] for body in group])
        - origin
    )
    volumes = np.linalg.det(corners)
    centre: Floats = origin + (volumes @ corners.sum(axis=1) / 4 / volumes.sum() if volumes.sum() > 0 else 0)
    return centre.clip(corners.min(axis=(0, 1)) + origin, corners.max(axis=(0, 1)) + origin)


def _names(bodies: Sequence[Body]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(body.name for body in bodies))
