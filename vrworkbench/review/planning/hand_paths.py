"""A plan, reversed, as the rows of a hands file. The hands only ever pull on their springs."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from vrworkbench.review.planning.laying_out import Layout, box_round, corners_of
from vrworkbench.review.planning.paths import Move, Stage, beats, corners, move_of
from vrworkbench.scene.guide import Plan, Step
from vrworkbench.scene.hands import Action, HandRow
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import length, vector

# In the room: metres a second, and radians a second.
_CARRYING, _FITTING, _TURNING = 0.9, 0.2, 3.0
_LEAST_SECONDS, _PAUSE, _SETTLING = 0.1, 0.1, 0.35
_START = 0.3
_SLIDING = 0.06  # metres a second in the world, which contact keeps up with in a close fit
_ARC = 0.08  # radians between rows, since a hand goes from one to the next in a line


def choreograph(layout: Layout, plan: Plan) -> list[HandRow]:
    """A hand for each part that is carried. What has nothing to hold it yet is clamped, by freezing it."""
    together = [*plan.cores().values(), *(step.parts for step in plan.steps if step.unit and step.moves)]
    script = _Script(layout, [name for parts in together if len(parts) > 1 for name in parts])
    there: dict[int | None, list[str]] = {
        None: [part.name for part in layout.scene.parts if part.goal is None and part.name in layout.boxes]
    }
    for index, core in plan.cores().items():
        script.fit(Step(core, ()), layout.sites[index], [])
        there[index] = list(core)
    for step in reversed([step for step in plan.steps if step.moves]):
        present = there[step.within]
        script.fit(step, layout.sites[step.within], present, step.within is None)
        present += step.parts
    return script.finish()


class _Script:
    def __init__(self, layout: Layout, inseparable: list[str]) -> None:
        """Parts that start together are clamped at once, since no mate may hold them."""
        self._layout, self._scale = layout, layout.scene.placement.scale
        self._goals = {part.name: part.goal or part.pose for part in layout.scene.parts}
        # How each part lies now, as the motion that takes it there from its goal.
        self._away = {part.name: part.pose @ self._goals[part.name].inverse() for part in layout.scene.parts}
        self._mated: dict[str, set[str]] = {name: set() for name in self._goals}
        for first, second in (mate.parts for mate in layout.scene.mates):
            self._mated[first].add(second)
            self._mated[second].add(first)
        self._rows: list[HandRow] = []
        self._time = 0.0
        self._hands: dict[str, Pose] = {}
        self._grips: dict[str, str] = {}
        self._centres: dict[str, Pose] = {}
        self._backed: dict[str, Pose] = {}
        self._clamped: dict[str, None] = {}
        self._act("freeze", inseparable)
        self._time = _START

    def fit(self, step: Step, site: Floats, present: list[str], final: bool = False) -> None:
        """Carry its parts over everything, and in by its moves reversed. Other hands make its shifts."""
        boxes, parts, home = self._layout.boxes, step.parts, Pose(vector(site))
        own = box_round([boxes[name] for name in parts])
        centre, radius = own.mean(axis=0), float(np.linalg.norm(own[1] - own[0])) / 2
        timeline = [
            [(who, _pushed(move)) for who, move in beat] for beat in beats(replace(step, shifts=step.aside))
        ]
        backed = {
            name: corners([_pushed(move_of(each)) for each in step.shifts if name in each.parts])[-1]
            for name in step.backed_off
        }
        outside = home @ corners([move for beat in timeline for who, move in beat if parts[0] in who])[-1]
        start = np.array(outside.apply(vector(centre)))
        approach = [start]
        if present:
            around = box_round([boxes[name] for name in present]) + site
            low, high = box_round([outside.apply_all(corners_of(own))])
            if (low < around[1]).all() and (high[:2] > around[0, :2]).all():
                # It comes in from below, so it goes down first: on the side that it is nearest to.
                offsets = np.concatenate((around[0, :2] - high[:2], around[1, :2] - low[:2]))
                side = int(np.abs(offsets).argmin())
                far = offsets[side] + math.copysign(0.2 * radius, offsets[side])
                approach.insert(0, start + far * np.eye(3)[side % 2])
        height, lying = self._layout.ceiling + 1.1 * radius, self._away[parts[0]]
        lifted = Pose((0.0, 0.0, height - lying.apply(vector(centre))[2])) @ lying
        over = np.array([*approach[0][:2], height])

        aside = [
            [(others, move) for who, move in beat if (others := tuple(n for n in who if n not in parts))]
            for beat in timeline
        ]
        groups = list(dict.fromkeys([parts, *(who for beat in aside for who, _ in beat)]))
        names = [name for group in groups for name in group]
        self._grips = {f"hand {number}": name for number, name in enumerate(dict.fromkeys(names), 1)}
        for group in groups:
            self._centres |= dict.fromkeys(
                group, Pose(vector(box_round([boxes[name] for name in group]).mean(axis=0)))
            )
        self._hold(2 * _PAUSE, grip=False)
        self._hold(_PAUSE)
        self._act("unfreeze", [name for name in self._grips.values() if name in self._clamped], self._grips)
        self._hold(_PAUSE)
        self._force([name for name in names if name not in parts], step.springs_past)
        for beat in filter(None, aside):
            self._follow(beat, home)
        self._hold_back(backed)
        self._carry(
            parts, [lifted, *(Pose(vector(at - start)) @ outside for at in (over, *approach))], _CARRYING
        )
        self._hold(_PAUSE)
        self._force(parts, step.springs_past)
        for beat in reversed(timeline):
            self._follow([(who, move.part(1, 0)) for who, move in beat], home)
        self._away |= dict.fromkeys(names, home)
        self._hold_back({})
        self._hold(_SETTLING)
        loose = [group for group in groups if not (final and self._is_held(group, present))]
        self._act("freeze", list(dict.fromkeys(name for group in loose for name in group)), self._grips)
        self._hold(_PAUSE, grip=False)

    def _hold_back(self, backed: dict[str, Pose]) -> None:
        """By these motions, within the parts that they go along with."""
        if motions := backed or self._backed:
            self._backed, middle = backed, self._centres[next(iter(motions))].position
            travel = max(math.dist(motion.apply(middle), middle) for motion in motions.values())
            self._hold(travel / _SLIDING + _LEAST_SECONDS)

    def _force(self, parts: Sequence[str], past: Sequence[str]) -> None:
        self._rows += [
            HandRow(round(self._time, 3), hand, self._hands[hand], True, other, action="force")
            for hand, name in self._grips.items()
            for other in past
            if name in parts and other != name
        ]

    def _follow(self, beat: Sequence[Stage], home: Pose) -> None:
        """The first sets the pace."""
        count = int(max(length(move.turn) for _, move in beat) / _ARC) + 1
        (parts, _), starts = beat[0], [home.inverse() @ self._away[who[0]] for who, _ in beat]
        size = float(np.ptp(box_round([self._layout.boxes[name] for name in parts]), axis=0).max())
        speed = min(_FITTING, max(_SLIDING, 0.1 * size) * self._scale)
        for number in range(1, count + 1):
            stops = [home @ move.at(number / count) @ at for (_, move), at in zip(beat, starts, strict=True)]
            for (who, _), stop in zip(beat[1:], stops[1:], strict=True):
                self._away |= dict.fromkeys(who, stop)
            self._carry(parts, stops[:1], speed, _LEAST_SECONDS / count)
        self._hold(_PAUSE / 2)  # so that the springs do not cut the corner

    def _is_held(self, parts: Sequence[str], present: list[str]) -> bool:
        """Whether, in a jig, mates lead from each of the parts to one that is in place."""
        held, size = {*present, self._layout.scene.parts[-1].name}, 0
        while size < (size := len(held)):
            held |= {name for name in parts if self._mated[name] & held}
        return self._layout.scene.jig and held.issuperset(parts)

    def finish(self) -> list[HandRow]:
        self._act("unfreeze", list(self._clamped))
        self._time += 1.0
        self._rows.append(HandRow(round(self._time, 3), "hand 1", self._hands["hand 1"], False))
        return self._rows

    def _carry(
        self, parts: Sequence[str], stops: list[Pose], speed: float, least: float = _LEAST_SECONDS
    ) -> None:
        middle = self._centres[parts[0]].position
        for start, end in itertools.pairwise([self._away[parts[0]], *stops]):
            distance = math.dist(start.apply(middle), end.apply(middle)) * self._scale
            turning = (
                length(turn_between(start.rotation, end.rotation))
                / _TURNING
                * _CARRYING
                / max(speed, _FITTING)
            )
            self._away |= dict.fromkeys(parts, end)
            self._hold(max(distance / speed, turning, least))

    def _hold(self, seconds: float, grip: bool = True) -> None:
        """All the hands on a group are at its middle, so that they turn it as one."""
        self._time += seconds
        for hand, name in self._grips.items():
            back = self._backed.get(name, IDENTITY)
            pose = self._hands[hand] = self._away[name] @ back @ self._centres[name]
            self._rows.append(HandRow(round(self._time, 3), hand, pose, grip, name if grip else None))

    def _act(self, action: Action, parts: Sequence[str], grips: dict[str, str] | None = None) -> None:
        hands = {name: hand for hand, name in (grips or {}).items()}
        for name in parts:
            hand = hands.get(name, "hand 1")
            pose = self._hands.setdefault(hand, Pose((0.0, 0.0, self._layout.ceiling)))
            self._rows.append(HandRow(round(self._time, 3), hand, pose, name in hands, name, action=action))
            if action == "freeze":
                self._clamped[name] = None
            else:
                del self._clamped[name]


def _pushed(move: Move) -> Move:
    """Contact lets a push seat a thread, and its many turns would take minutes."""
    return Move(move.shift) if length(move.turn) > math.tau else move
