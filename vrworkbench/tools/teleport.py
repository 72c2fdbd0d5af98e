"""Teleport and snap turn: ways to get about a room larger than one's own, with no motion to sicken."""

import math
from dataclasses import dataclass

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, Y, add_scaled, scale

THROW_SPEED = 7.0  # metres a second: a throw at 45° from hand height lands 6 m away
_GRAVITY = 9.81
_SEGMENTS = 12
# A stick acts past the first deflection, and is ready again once it is back within the second.
_PUSHED, _CENTRED = 0.7, 0.3


@dataclass(frozen=True, slots=True)
class Arc:
    """From a hand to the room's floor."""

    points: tuple[Vector, ...]

    @property
    def target(self) -> Vector:
        return self.points[-1]


def throw(room_from_hand: Pose) -> Arc:
    start, velocity = room_from_hand.position, scale(room_from_hand.turn(Y), THROW_SPEED)
    flight = (velocity[2] + math.sqrt(velocity[2] ** 2 + 2 * _GRAVITY * max(start[2], 0))) / _GRAVITY
    times = (flight * step / _SEGMENTS for step in range(_SEGMENTS + 1))
    return Arc(tuple(add_scaled(start, add_scaled(velocity, (0, 0, -_GRAVITY / 2), at), at) for at in times))


def jump(head: Vector, target: Vector) -> Pose:
    """The motion of the world that brings a point of the floor under the head."""
    return Pose((head[0] - target[0], head[1] - target[1], 0.0))


class Stick:
    """A stick as four buttons. The first that it reaches holds until it is centred again."""

    def __init__(self) -> None:
        self.direction: str | None = None

    def update(self, x: float, y: float, *, claimed: bool = False) -> str | None:
        """Gives "forward", "back", "left" or "right" once, as it gets there, unless another tool has it."""
        if math.hypot(x, y) < _CENTRED:
            self.direction = None
        elif claimed:
            self.direction = "claimed"
        elif self.direction is None and math.hypot(x, y) > _PUSHED:
            across, along = ("right" if x > 0 else "left"), ("forward" if y > 0 else "back")
            self.direction = across if abs(x) > abs(y) else along
            return self.direction
        return None
