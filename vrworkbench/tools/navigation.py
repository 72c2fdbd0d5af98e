"""Move about: grab the world with one hand or two, or fly with a wand's stick."""

import math
from collections.abc import Sequence

from vrworkbench.proxies.placement import Stage
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import Quaternion, conjugate, from_rotation_vector, multiply, rotate
from vrworkbench.spatial.vectors import Vector, Y, Z, across, add, cross, dot, length, scale, subtract
from vrworkbench.tools.inputs import HandInput, deflection
from vrworkbench.tools.rate import LONGEST_STEP

FLYING_SPEED = 1.0  # metres in the room, a second
TURNING_SPEED = math.radians(60)

# Closer together than this, two hands say nothing sure of a size or a direction.
_LEAST_SPAN = 0.04


class Navigation:
    """Answers to the button "world" and the axes "x" and "y". The world stays level unless it may `tilt`."""

    def __init__(self, stage: Stage, tilt: bool = False) -> None:
        self._stage = stage
        self._tilt = tilt
        self._grabs: dict[str, Pose] = {}
        self._updated: float | None = None

    def update(self, hands: Sequence[HandInput], now: float) -> None:
        seconds = 0.0 if self._updated is None else min(now - self._updated, LONGEST_STEP)
        self._updated, earlier = now, self._grabs
        self._grabs = {hand.name: hand.pose for hand in hands if hand.pose and "world" in hand.buttons}
        # Each frame moves on from the last, so a hand that joins or leaves makes no jump.
        motions = [(before, self._grabs[name]) for name, before in earlier.items() if name in self._grabs]
        if len(motions) == 1:
            before, after = motions[0]
            turn = multiply(after.rotation, conjugate(before.rotation))
            self._carry(before.position, after.position, turn if self._tilt else self._level(turn))
        elif motions:
            self._stretch(*motions[0], *motions[1])
        else:
            for hand in hands:
                if hand.pose and hand.axes:
                    self._fly(hand.pose, deflection(hand, "x"), deflection(hand, "y"), seconds)

    def _up(self) -> Vector:
        return rotate(self._stage.placement.rotation, Z)

    def _level(self, turn: Quaternion) -> Quaternion:
        """The part of a turn that is about the world's up."""
        up = self._up()
        return from_rotation_vector(scale(up, 2 * math.atan2(dot(turn[:3], up), turn[3])))

    def _carry(self, start: Vector, end: Vector, turn: Quaternion) -> None:
        self._stage.move(Pose(end, turn) @ Pose(scale(start, -1)))

    def _stretch(self, first: Pose, first_now: Pose, second: Pose, second_now: Pose) -> None:
        pairs = ((first.position, second.position), (first_now.position, second_now.position))
        start, end = (scale(add(*pair), 0.5) for pair in pairs)
        before, after = (subtract(*pair) for pair in pairs)
        up = self._up()
        old, new = (before, after) if self._tilt else (across(before, up), across(after, up))
        axis, turn = cross(old, new), (0.0, 0.0, 0.0)
        if min(length(old), length(new)) > _LEAST_SPAN and length(axis) > 1e-12:
            turn = scale(axis, math.atan2(length(axis), dot(old, new)) / length(axis))
        self._carry(start, end, from_rotation_vector(turn))
        if min(length(before), length(after)) > _LEAST_SPAN:
            self._stage.magnify(end, length(after) / length(before))

    def _fly(self, wand: Pose, right: float, forward: float, seconds: float) -> None:
        if right or forward:
            step = scale(wand.turn(Y), -forward * FLYING_SPEED * seconds)
            turn = from_rotation_vector(scale(self._up(), right * TURNING_SPEED * seconds))
            self._carry(wand.position, add(wand.position, step), turn)
