"""Stand between a hand and its springs, to turn the held piece in steps and to guide it."""

import math
from collections.abc import Callable

import numpy as np

from vrworkbench.protocol.commands import Command, Grab, MoveHand, Relax
from vrworkbench.puzzle.lattice import TURNS
from vrworkbench.puzzle.table import rotation_of
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import NO_ROTATION, conjugate, from_rotation_vector, multiply
from vrworkbench.spatial.vectors import X, Y, Z, scale

_HYSTERESIS = 0.2  # of a step
_SQUARING_SECONDS = 0.15


class Steering:
    """One hand's. In steps, the piece is square to the world or whole steps from that about one axis."""

    def __init__(self, degrees: float) -> None:
        step = math.radians(degrees)
        angles = [count * step for count in range(math.ceil(90 / degrees - 1e-9))]
        turns = dict.fromkeys(
            from_rotation_vector(scale(axis, angle)) for angle in angles for axis in (X, Y, Z)
        )
        self._choices = [multiply(turn, rotation_of(square)) for turn in turns for square in TURNS]
        self._array = np.array(self._choices)
        self._margin = _HYSTERESIS * step
        self._chosen: int | None = None
        self._hand_from_piece = NO_ROTATION  # of the real hand
        self._piece_from_sent = Pose()  # of the hand that the simulation has
        self._sent = self._real = Pose()

    def revise(
        self, commands: list[Command], piece: Pose, stepping: bool, guide: Callable[[Pose], Pose]
    ) -> list[Command]:
        """`piece` is the held piece's pose now. `guide` has the last word on where it should go."""
        revised: list[Command] = []
        for command in commands:
            if isinstance(command, MoveHand):
                self._real = command.pose
                revised.append(self._move(command.hand, command.glide, stepping, guide))
                continue
            revised.append(command)
            if isinstance(command, Grab):
                self._sent = self._real = command.pose
            if isinstance(command, Grab | Relax):
                self._hand_from_piece = multiply(conjugate(self._real.rotation), piece.rotation)
                self._piece_from_sent = piece.inverse() @ self._sent
                self._chosen = None
                if stepping:
                    revised.append(self._move(command.hand, _SQUARING_SECONDS, stepping, guide))
        return revised

    def _move(self, hand: str, glide: float, stepping: bool, guide: Callable[[Pose], Pose]) -> MoveHand:
        wanted = multiply(self._real.rotation, self._hand_from_piece)
        if stepping:
            angles = 2 * np.arccos(np.minimum(np.abs(self._array @ wanted), 1))
            if self._chosen is None or angles[self._chosen] > angles.min() + self._margin:
                self._chosen = int(angles.argmin())
            wanted = self._choices[self._chosen]
        turned = Pose(self._real.position, multiply(wanted, self._piece_from_sent.rotation))
        self._sent = guide(turned @ self._piece_from_sent.inverse()) @ self._piece_from_sent
        return MoveHand(hand, self._sent, glide)
