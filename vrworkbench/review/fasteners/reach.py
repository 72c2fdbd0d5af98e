"""Whether tools can undo the joints that a step of a plan undoes, and so do them up when it is reversed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.fasteners.recognition import (
    Fastener,
    recognise,
)
from vrworkbench.cad.fasteners.undrawn import is_thumb_screw, likely_drives
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.cad.sizes import metric
from vrworkbench.review.fasteners.clamps import clamped_by, plain_set_screws
from vrworkbench.review.fasteners.joints import Joint, Surroundings
from vrworkbench.review.fasteners.room import Lack, Room
from vrworkbench.review.fasteners.stacks import Stacks
from vrworkbench.review.planning.paths import Move
from vrworkbench.scene.fasteners import HEADS, Drive
from vrworkbench.scene.guide import Shift
from vrworkbench.scene.hand_tools import TOOLS_FILE, Tool, tool_library, tools_for
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, Vector

_LARGEST_KNOB = 10  # in widths across the flats that it holds
_MOST_NAMED = 4
_LACKS = {
    Lack.SEAT: "has no room to seat, being {width} wide",
    Lack.HAND: "has no room for its handle and the hand",
    Lack.SWING: "has no room to swing",
    Lack.WAY_IN: "has no way in",
}

# For a fastener, its drive in the world, what is in its way and what is present: turns that may help.
Positions = Callable[[int, Pose, Sequence[int], Mask], Iterable[Shift]]


class Use(NamedTuple):
    """A tool on a fastener, which it turns or only holds."""

    fastener: int
    tool: Tool
    world_from_tool: Pose
    turns: bool = True
    shift: Shift | None = None  # that is made first


class Access(NamedTuple):
    """If it is not `ok`, `uses` has the tool that came nearest, and the fields after it say what is wrong."""

    ok: bool = True
    uses: tuple[Use, ...] = ()
    blockers: tuple[int, ...] = ()  # most in the way first. It stays so until one of them has gone
    fastener: int = -1
    point: Vector = ZERO
    size: float = 0.0
    reason: str = ""

    @property
    def tool(self) -> str | None:
        return next((use.tool.name for use in self.uses if use.turns and self.ok), None)

    @property
    def shifts(self) -> tuple[Shift, ...]:
        return tuple(dict.fromkeys(use.shift for use in self.uses if use.shift))

    @property
    def holding(self) -> str | None:
        return next((use.tool.name for use in self.uses if not use.turns and self.ok), None)


class ToolReach:
    """Parts go by their numbers. `source` is the scene's file. `welded` parts cannot turn alone."""

    def __init__(
        self, bodies: Sequence[Body], source: str | None = None, welded: Collection[int] = ()
    ) -> None:
        self._bodies, self._library = bodies, tool_library(source)
        self._still = {*welded, *(body.number for body in bodies if body.part.fixed)}
        shapes = {form: recognise(form.surface) for form in dict.fromkeys(body.form for body in bodies)}
        found = {body.number: shape for body in bodies if (shape := shapes[body.form])}
        drawn = Surroundings(bodies, found)
        found |= drawn.fittings() | dict(plain_set_screws(bodies, found, drawn))
        self.around = Surroundings(bodies, found)
        self.joints = self.around.joints()
        self._clamps = [
            (number, shaft.number)
            for number, screw in found.items()
            if screw.kind == "screw" and (screw.drives or screw.headless) and number not in self._still
            for shaft in clamped_by(
                screw, self.axis(number), list(self.around.near(number, 3 * screw.diameter))
            )
        ]
        self._partners: dict[int, list[Joint]] = defaultdict(list)
        for joint in self.joints:
            for number in joint:
                self._partners[number].append(joint)
        # With no drive, only a nut or its name tells a screw from a pin.
        self.fasteners: dict[int, Fastener] = {
            number: shape
            for number, shape in found.items()
            if shape.drives or number in self._partners or self.around.is_screw(number)
        }
        # A plain head in a tap hole must be turned, and one with a nut held, unless its hole does that.
        self._guessed = {
            joint.screw: drives
            for joint in self.joints
            if (screw := found.get(joint.screw)) and not (screw.drives or screw.neck)
            if joint.anchor not in found or (not is_thumb_screw(screw) and self.around.spins(joint.screw))
            if joint.screw not in self._still and (drives := self._stocked(likely_drives(screw)))
        }
        self._holders = {
            number: self.around.holders(number, flats)
            for number, shape in self.fasteners.items()
            if (flats := next(iter(shape.drives), shape.neck)) and flats.kind in HEADS
        }
        self._boxes = np.array([body.box for body in bodies]).reshape(-1, 2, 3)
        self._solid = np.array([len(body.form.surface.faces) > 0 for body in bodies], bool)
        self._known: dict[tuple[int, bool], tuple[Mask, Access]] = {}
        self._stacks = Stacks(bodies, self.fasteners, self.around, self._partners)

    def axis(self, number: int) -> Pose:
        """A fastener's, in the world. In a screw its z runs from the tip to the head."""
        return self.around.axis(number)

    def assumptions(self) -> Iterator[str]:
        undriven = (
            number for number, each in self.fasteners.items() if not (each.neck or self._drives(number))
        )
        if plain := [self._bodies[number].name for number in undriven]:
            yield f"No drive is drawn on {_listed(plain)}, so no tool was tried there."
        if guessed := [self._bodies[number].name for number in self._guessed]:
            yield f"No known drive is drawn on {_listed(guessed)}, so any that a tool reaches is taken to do."
        if loose := [self._bodies[number].name for number in self.around.loose if number not in self._still]:
            yield f"{_listed(loose)}: in clearance holes alone. A nut or a thread is taken to be left out."

    def undone(self, group: Iterable[int], present: Mask) -> list[Joint]:
        """The joints between these parts and the others that are present."""
        leaving = dict.fromkeys(group)
        return [
            joint
            for number in leaving
            for joint in self._partners.get(number, ())
            if present[list(joint)].all() and not (joint.screw in leaving and joint.anchor in leaving)
        ]

    def access(self, group: Iterable[int], present: Mask, positions: Positions | None = None) -> Access:
        """For a step in which `group` leaves the rest of `present`."""
        leaving, uses = list(group), dict[tuple[int, bool], Use]()
        undone = self.undone(leaving, present)
        # A screw that stays in the hub which it clamps must still be slackened.
        slackened = (
            self._turn(screw, present, positions)
            for screw, shaft in self._clamps
            if present[[screw, shaft]].all()
            and (screw in leaving) != (shaft in leaving)
            and all(joint.screw != screw for joint in undone)
            and self._drives(screw)
        )
        worked = [*undone, *self._stacks.parted(leaving, present)]
        for found in chain(
            (self._work(joint, present, worked, leaving, positions) for joint in worked), slackened
        ):
            if not found.ok:
                return found
            uses |= {(use.fastener, use.turns): use for use in found.uses}
        return Access(uses=tuple(use for use in uses.values() if use.fastener not in self._guessed))

    def _drives(self, number: int) -> tuple[Drive, ...]:
        return self._guessed.get(number) or self.fasteners[number].drives

    def _stocked(self, drives: Iterable[Drive]) -> tuple[Drive, ...]:
        """Each in the nearest size that there is a tool for."""
        found = []
        for drive in drives:
            if sizes := {tool.size for tool in self._library if tool.drive == drive.kind}:
                found.append(replace(drive, size=min(sorted(sizes), key=lambda size: abs(size - drive.size))))
        return tuple(found)

    def _work(
        self,
        joint: Joint,
        present: Mask,
        undone: list[Joint],
        leaving: list[int],
        positions: Positions | None,
    ) -> Access:
        """One end is turned while the other is held. For choice that is the end which moves."""
        ends = [number for number in joint if self._has_drive(number, joint)]
        by_hand = [number for number in ends if self._in_knob(number, present, leaving)]
        failures = []
        for turned in sorted(ends, key=lambda number: (number in self._guessed, number not in leaving)):
            found = Access() if turned in by_hand else self._turn(turned, present, positions)
            for held in ends:
                if found.ok and held != turned and not self._stays(held, present, undone):
                    shift = found.shifts[0] if found.shifts else None
                    holding = (
                        self._search(held, present, False, shift)
                        if shift
                        else self._tool_on(held, present, False)
                    )
                    found = Access(uses=found.uses + holding.uses) if holding.ok else holding
            if found.ok:
                return found
            failures.append(found)
        if not failures:
            return Access()
        blockers = tuple(dict.fromkeys(number for each in failures for number in each.blockers))
        return max(failures, key=lambda each: bool(each.uses))._replace(blockers=blockers)

    def _has_drive(self, number: int, joint: Joint) -> bool:
        fastener = self.fasteners.get(number)
        if fastener and fastener.neck:  # under a knob, the hand can press it home
            return number == joint.screw and joint.anchor in self.fasteners
        return bool(fastener and self._drives(number) and (number == joint.screw or fastener.bore))

    def _traps(self, number: int, present: Mask) -> list[Body]:
        return [self._bodies[other] for other in self._holders.get(number, ()) if present[other]]

    def _turn(self, number: int, present: Mask, positions: Positions | None) -> Access:
        if traps := self._traps(number, present):
            problem = f"cannot turn: its corners meet {_listed([body.name for body in traps])}"
            return self._failure(number, problem, (), tuple(body.number for body in traps))
        if number in self._guessed and self.around.has_finger_room(number, present):
            return Access()
        found = self._tool_on(number, present, True)
        if found.ok or not (positions and found.blockers):
            return found
        drive = self._bodies[number].pose @ self._drives(number)[0].frame
        # It is tightened against what it bears on, which must then be in its place.
        shifts = (
            shift
            for shift in positions(number, drive, found.blockers, present)
            if not self._stacks.is_unseated(number, drive, *_motion_of(self._bodies, shift))
        )
        return next(
            (each for shift in shifts if (each := self._search(number, present, True, shift)).ok), found
        )

    def _stays(self, number: int, present: Mask, undone: list[Joint]) -> bool:
        """Whether it needs no holding: it is welded, in a trap, or tight in another thread."""
        tight = any(each not in undone and present[list(each)].all() for each in self._partners[number])
        return tight or number in self._still or bool(self._traps(number, present))

    def _in_knob(self, number: int, present: Mask, leaving: list[int]) -> bool:
        """Whether it leaves with only a small part on its axis, in which it is caught."""
        traps = self._traps(number, present)
        if len(traps) != 1 or sorted(leaving) != sorted((number, traps[0].number)):
            return False
        points = (self.axis(number).inverse() @ traps[0].pose).apply_all(traps[0].form.surface.vertices)[
            :, :2
        ]
        centred = np.abs(points.min(axis=0) + points.max(axis=0)).max() < 0.15 * np.ptp(points)
        return bool(centred and traps[0].size < _LARGEST_KNOB * self.fasteners[number].drives[0].size)

    def _tool_on(self, number: int, present: Mask, turning: bool) -> Access:
        if known := self._known.get((number, turning)):
            then, found = known
            if np.array_equal(then, present) if found.ok else present[list(found.blockers)].all():
                return found
        found = self._search(number, present, turning)
        self._known[number, turning] = present.copy(), found
        return found

    def _search(self, number: int, present: Mask, turning: bool, shift: Shift | None = None) -> Access:
        if self.fasteners[number].neck:
            return self._failure(number, "is caught in nothing, and no tool gets on its dome", (), ())
        others = present & self._solid
        others[number] = False
        bodies = shifted(self._bodies, shift)
        boxes = np.array([body.box for body in bodies]) if shift else self._boxes
        room, body = Room(bodies, boxes, others), bodies[number]
        drives = self._drives(number)
        choices = [(tool, drive) for drive in drives for tool in tools_for(drive, self._library)]
        order = {tool: row for row, tool in enumerate(dict.fromkeys(tool for tool, _ in choices))}
        best = None
        # A spanner holds as well as a socket, and is what comes to hand.
        for tool, drive in sorted(
            choices, key=lambda each: (not turning and each[0].shape == "socket", order[each[0]])
        ):
            trial = room.trial(tool, drive, body.pose @ drive.frame, turning)
            if trial.lack is Lack.NOTHING:
                return Access(uses=(Use(number, trial.tool, trial.world_from_tool, turning, shift),))
            best = trial if best is None or trial.lack > best.lack else best
        if best is None:
            return self._failure(number, f"fits no tool. Add one to {TOOLS_FILE}", (), ())
        blockers = tuple(other for other, _ in room.blockers.most_common())
        names = _listed([self._bodies[other].name for other in blockers[:_MOST_NAMED]])
        lack = _LACKS[best.lack].format(width=metric(best.tool.width))
        problem = (
            f"cannot be {'turned' if turning else 'held'}: of {len(order)} tools, "
            f"the {best.tool.name} comes nearest, and {lack}. In the way: {names}"
        )
        return self._failure(
            number, problem, (Use(number, best.tool, best.world_from_tool, turning),), blockers
        )

    def _failure(self, number: int, problem: str, uses: tuple[Use, ...], blockers: tuple[int, ...]) -> Access:
        body, neck = self._bodies[number], self.fasteners[number].neck
        drive = neck or self._drives(number)[0]
        label = "square neck" if neck else "plain head" if number in self._guessed else drive.label
        reason = f"The {label} of {body.name} {problem}."
        return Access(
            False, uses, blockers, number, body.pose.apply(drive.frame.position), drive.size, reason
        )


def shifted(bodies: Sequence[Body], shift: Shift | None) -> Sequence[Body]:
    if shift is None:
        return bodies
    motion, moved = _motion_of(bodies, shift)
    return [
        Body(body.number, body.part, body.form, motion @ body.pose) if body.number in moved else body
        for body in bodies
    ]


def _motion_of(bodies: Sequence[Body], shift: Shift) -> tuple[Pose, set[int]]:
    names = set(shift.parts)
    return Move(shift.move, shift.turn.by, shift.turn.about).at(), {
        body.number for body in bodies if body.name in names
    }


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
