"""A simulated participant, who looks, misjudges, corrects and trembles, and acts only through the springs.

It has one strategy for all conditions, and knows only what the scene shows. Its figures are round guesses
at a tracked hand in front of a stereo screen, and are not fitted to any paper's results.
"""

import math
import random
from collections.abc import Iterator, Sequence

from vrworkbench.protocol.commands import Command, Grab, MoveHand, Release
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply, turn_between
from vrworkbench.spatial.vectors import (
    ZERO,
    Vector,
    Z,
    across,
    add,
    add_scaled,
    dot,
    length,
    scale,
    subtract,
    unit,
    vector,
)
from vrworkbench.studies.kind import Participant, Seen
from vrworkbench.studies.placing.attempt import Placing
from vrworkbench.studies.placing.goals import Goal

HAND = "simulated"
SIGHT = unit((0.0, 0.866, -0.5))

# Standard deviations in metres and radians, each times the participant's own clumsiness.
SIDEWAYS_ERROR, DEPTH_ERROR, ANGLE_ERROR = 0.7e-3, 3e-3, math.radians(1.5)
TREMOR = ((8.0, 12.0), 0.25e-3, math.radians(0.15))  # with its band, in hertz
DRIFT = ((0.3, 1.5), 0.6e-3, math.radians(0.4))
JOLT = (0.8e-3, math.radians(0.6))  # as the hand opens
MOVE_ERROR = 0.08  # of a move's length
CLUMSINESS = 0.25  # the spread of its logarithm between participants

_GLANCE_ERROR = 1 / 3  # of a lasting misjudgement: what changes from one look to the next
_CONTENT = (1.5e-3, math.radians(1.5))
_PATIENCE = 6  # corrections, where no colour says when to stop
_LOOK_SECONDS, _JOLT_SECONDS, _REACH_SECONDS = 0.25, 0.08, 0.6
_STAND_OFF, _ARC, _PRESS = 0.02, 0.05, 0.002
_ALIGNED = math.cos(math.radians(30))

_Steps = Iterator[Sequence[Command]]


class SimulatedHand(Participant):
    def __init__(self, attempt: Placing, person: random.Random, luck: random.Random) -> None:
        self._attempt, self._luck = attempt, luck
        self._clumsiness = person.lognormvariate(0, CLUMSINESS)
        self._waves = [
            (axis, 2 * math.pi * luck.uniform(*band), luck.uniform(0, 2 * math.pi), sizes[axis // 3])
            for band, *sizes in (TREMOR, DRIFT)
            for axis in range(6)
            for _ in range(2)  # two waves of one amplitude have that as their RMS
        ]
        self._meant = Pose()
        self._glide = 0.0
        self._seen: Seen | None = None
        self._steps = self._work()

    def act(self, seen: Seen) -> Sequence[Command]:
        self._glide, self._seen = seen.now - (self._seen or seen).now, seen
        return next(self._steps, ())

    @property
    def _now(self) -> float:
        return self._seen.now if self._seen else 0.0

    def _work(self) -> _Steps:
        while self._attempt.waiting:
            goal = self._attempt.goal
            yield from self._wait(_REACH_SECONDS)
            assert self._seen is not None
            if goal is self._attempt.goal and self._seen.proxies.movable[self._seen.ids[goal.part.name]]:
                yield from self._place(goal)

    def _place(self, goal: Goal) -> _Steps:
        self._meant = Pose(self._pose(goal).position)
        yield [Grab(HAND, self._trembling(), goal.part.name)]
        bias = self._misjudgement()
        move, turn = self._seems(goal, bias)
        if length(move) > 2 * _STAND_OFF:
            for direction in self._towards(goal):
                move = add_scaled(move, direction, -_STAND_OFF)
            yield from self._move(move, turn, _ARC)
        corrections, rules = 0, self._attempt.rules
        while True:
            yield from self._glide_by(ZERO, ZERO, _LOOK_SECONDS)
            move, turn = self._heeding_cues(goal, *self._seems(goal, bias))
            content = length(move) < _CONTENT[0] and length(turn) < _CONTENT[1]
            spent = content or corrections >= _PATIENCE
            if (rules.level is None and spent) or self._attempt.within:
                break
            if spent:  # the colour has not come, so ease off the springs if need be, and look afresh
                bias, corrections = self._misjudgement(), 0
                if not content:
                    yield from self._move(subtract(self._pose(goal).position, self._meant.position), ZERO)
            else:
                corrections += 1
                yield from self._move(move, turn)
        yield from self._glide_by(self._noise(JOLT[0]), self._noise(JOLT[1]), _JOLT_SECONDS)
        yield [Release(HAND)]

    def _pose(self, goal: Goal) -> Pose:
        assert self._seen is not None
        return goal.settled(self._seen.pose(goal.part.name), self._attempt.placed)

    def _towards(self, goal: Goal) -> list[Vector]:
        return list(map(self._attempt.placed[goal.base].turn, goal.towards))

    def _seems(self, goal: Goal, bias: tuple[Vector, Vector]) -> tuple[Vector, Vector]:
        """The move and the turn that would seem to put the block right."""
        pose, glance = self._pose(goal), self._misjudgement()
        target = goal.target(pose, self._attempt.placed)
        true = (subtract(target.position, pose.position), turn_between(pose.rotation, target.rotation))
        move, turn = (add_scaled(add(true[i], bias[i]), glance[i], _GLANCE_ERROR) for i in (0, 1))
        return move, turn

    def _heeding_cues(self, goal: Goal, move: Vector, turn: Vector) -> tuple[Vector, Vector]:
        """A coloured face has arrived, and one that should be coloured and is not must go further."""
        rules, flush = self._attempt.rules, []
        for direction in self._towards(goal) if rules.aid != "none" or rules.collision_cue else ():
            if any(dot(direction, normal) > _ALIGNED for normal in self._attempt.colored):
                move = across(move, direction)
                flush += [direction] if rules.aid != "none" else []
            else:
                move = add_scaled(move, direction, max(_PRESS - dot(move, direction), 0.0))
        if flush:
            turn = scale(flush[0], dot(turn, flush[0])) if len(flush) == 1 else ZERO
        return move, turn

    def _misjudgement(self) -> tuple[Vector, Vector]:
        depth = self._luck.gauss(0, DEPTH_ERROR * self._clumsiness)
        return add_scaled(across(self._noise(SIDEWAYS_ERROR), SIGHT), SIGHT, depth), self._noise(ANGLE_ERROR)

    def _noise(self, size: float) -> Vector:
        return vector(self._luck.gauss(0, size * self._clumsiness) for _ in range(3))

    def _move(self, move: Vector, turn: Vector, arc: float = 0.0) -> _Steps:
        move, turn = (
            add(each, self._noise(MOVE_ERROR * length(each) / math.sqrt(3))) for each in (move, turn)
        )
        yield from self._glide_by(move, turn, 0.25 + 1.2 * math.sqrt(length(move)), arc)

    def _glide_by(self, move: Vector, turn: Vector, seconds: float, arc: float = 0.0) -> _Steps:
        """With the least jerk."""
        start, began, share = self._meant, self._now - self._glide, 0.0
        while share < 1:
            share = min((self._now - began) / seconds, 1.0)
            way = share**3 * (10 - 15 * share + 6 * share**2)
            position = add_scaled(add_scaled(start.position, move, way), Z, arc * math.sin(math.pi * way))
            self._meant = Pose(position, multiply(from_rotation_vector(scale(turn, way)), start.rotation))
            yield [MoveHand(HAND, self._trembling(), self._glide)]

    def _wait(self, seconds: float) -> _Steps:
        until = self._now + seconds
        while self._now < until:
            yield ()

    def _trembling(self) -> Pose:
        offsets = [0.0] * 6
        for axis, rate, phase, size in self._waves:
            offsets[axis] += self._clumsiness * size * math.sin(rate * self._now + phase)
        turned = multiply(from_rotation_vector(vector(offsets[3:])), self._meant.rotation)
        return Pose(add(self._meant.position, vector(offsets[:3])), turned)
