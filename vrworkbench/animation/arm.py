"""Inverse kinematics for an arm: damped least squares, within joint limits and a budget of iterations.

It starts from a guess made from the goal alone, never from its last answer, so every station and every
replay bends the arm alike. Its frame is the chest's, with the shoulder at the origin.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrworkbench.geometry.character import ArmSettings
from vrworkbench.scene.avatars import Side
from vrworkbench.spatial.rotations import NO_ROTATION, Quaternion, from_rotation_vector, multiply, rotate
from vrworkbench.spatial.vectors import Vector, X, add, add_scaled, cross, length, scale, subtract

_CLOSE_ENOUGH = 1e-4  # of the arm's length
_STRAIGHTEST = 0.9995  # nearer than this to full stretch, the elbow would flutter
_AGAINST_LIMIT = 1e-9


class Bend(NamedTuple):
    """`angles` are radians: raised forward, raised sideways, twisted inwards, and the elbow."""

    angles: tuple[float, ...]
    upper_arm: Quaternion
    forearm: Quaternion
    hand: Vector
    iterations: int = 0


class Arm:
    """With all four angles at 0 it hangs straight down."""

    def __init__(self, side: Side, upper: float, lower: float, settings: ArmSettings) -> None:
        self._outward = outward = 1.0 if side == "right" else -1.0
        self._axes = (X, (0.0, -outward, 0.0), (0.0, 0.0, outward), X)
        self._upper, self._lower, self.length = upper, lower, upper + lower
        self._limits = [(math.radians(low), math.radians(high)) for low, high in settings.limits]
        self._most_turn = np.radians(settings.most_turn).clip(min=1e-6)
        self._damping = np.eye(3) * (settings.damping * self.length) ** 2
        self._iterations = settings.iterations

    def bend(self, angles: Sequence[float]) -> Bend:
        return self._forward(angles)[0]

    def solve(self, goal: Vector) -> Bend:
        """The nearest to the goal that it got."""
        distance = length(goal)
        goal = scale(goal, min(_STRAIGHTEST * self.length / max(distance, 1e-9), 1.0))
        angles, best, least = self._guess(goal), None, math.inf
        for iteration in range(self._iterations + 1):
            bend, columns = self._forward(angles)
            miss = subtract(goal, bend.hand)
            if best is None or length(miss) < least:
                best, least = bend, length(miss)
            if least < _CLOSE_ENOUGH * self.length or iteration == self._iterations:
                break
            angles = self._within_limits(np.add(angles, self._turns(angles, columns, miss)).tolist())
        assert best
        return best._replace(iterations=iteration)

    def _turns(self, angles: Sequence[float], columns: list[Vector], miss: Vector) -> np.ndarray:
        """A joint that is pressed against its limit leaves the work to the others."""
        rates = np.array(columns)
        for _ in range(len(angles)):
            turns = rates @ np.linalg.solve(rates.T @ rates + self._damping, miss)
            stuck = [
                (turn < 0 and angle <= low + _AGAINST_LIMIT) or (turn > 0 and angle >= high - _AGAINST_LIMIT)
                for turn, angle, (low, high) in zip(turns.tolist(), angles, self._limits, strict=True)
            ]
            if not any(stuck):
                break
            rates[stuck] = 0
        return np.asarray(turns / max(float(np.abs(turns / self._most_turn).max()), 1.0))

    def _forward(self, angles: Sequence[float]) -> tuple[Bend, list[Vector]]:
        """Also how fast the hand moves as each joint turns."""
        rotation, axes = NO_ROTATION, []
        for axis, angle in zip(self._axes, angles, strict=True):
            axes.append(rotate(rotation, axis))
            upper_arm, rotation = rotation, multiply(rotation, from_rotation_vector(scale(axis, angle)))
        elbow, forearm = (
            rotate(upper_arm, (0.0, 0.0, -self._upper)),
            rotate(rotation, (0.0, 0.0, -self._lower)),
        )
        hand = add(elbow, forearm)
        columns = [*(cross(axis, hand) for axis in axes[:3]), cross(axes[3], forearm)]
        return Bend(tuple(angles), upper_arm, rotation, hand), columns

    def _guess(self, goal: Vector) -> list[float]:
        """The elbow as the distance demands, hanging down and a little outwards, as a person's does."""
        upper, lower = self._upper, self._lower
        goal = (goal[0] * self._outward, goal[1], goal[2])
        distance = max(length(goal), abs(upper - lower) + 1e-3 * self.length)
        elbow = math.acos(min(max((distance**2 - upper**2 - lower**2) / (2 * upper * lower), -1), 1))
        along = scale(goal, 1 / length(goal)) if length(goal) > 1e-9 else (0.0, 1.0, 0.0)
        # Square to the line of reach, the elbow goes the way that the arm's own weight would swing it.
        aside = cross((1.0, 0.0, 0.35), along)
        aside = scale(add_scaled(aside, cross(along, cross((0.3, -0.2, -0.3), along)), -1.0), -1.0)
        lean = math.atan2(lower * math.sin(elbow), upper + lower * math.cos(elbow))
        x, y, z = add_scaled(scale(along, math.cos(lean)), aside, math.sin(lean) / (length(aside) or 1.0))
        forward = math.atan2(y, -z)
        forward += math.tau * (forward < -2.1)
        sideways = math.atan2(x, math.hypot(y, z))
        undo = multiply(
            from_rotation_vector((0.0, sideways, 0.0)), from_rotation_vector((-forward, 0.0, 0.0))
        )
        across, ahead, _ = rotate(undo, along)
        return self._within_limits([forward, sideways, math.atan2(-across, ahead), elbow])

    def _within_limits(self, angles: Sequence[float]) -> list[float]:
        return [min(max(angle, low), high) for angle, (low, high) in zip(angles, self._limits, strict=True)]
