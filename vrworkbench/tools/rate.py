"""Rate control: a 3D mouse's deflections set the speed of a hand or of the camera."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from vrworkbench.site.devices import Rate
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import Quaternion, from_rotation_vector, multiply, normalized, rotate
from vrworkbench.spatial.vectors import ZERO, Vector, add, add_scaled, length, scale, subtract, vector

# After a stalled frame the hand must not leap.
LONGEST_STEP = 0.1


@dataclass(frozen=True, slots=True)
class Nudge:
    """Metres and radians, along and about the view's right (x), forward (y) and up (z)."""

    move: Vector = ZERO
    turn: Vector = ZERO

    def __add__(self, other: "Nudge") -> "Nudge":
        return Nudge(add(self.move, other.move), add(self.turn, other.turn))


def nudge(axes: Mapping[str, float], rate: Rate, seconds: float) -> Nudge:
    seconds = min(seconds, LONGEST_STEP)
    move, turn = (
        vector(_response(axes.get(f"{kind}_{axis}", 0.0), rate.dead_zone) for axis in "xyz")
        for kind in ("move", "turn")
    )
    return Nudge(scale(move, rate.speed * seconds), scale(turn, rate.turn_speed * seconds))


def steer(hand: Pose, by: Nudge, room_from_view: Quaternion, centre: Vector, reach: float) -> Pose:
    """Move the hand as the viewer sees it, no further than `reach` from `centre`, and turn it in place."""
    position = add(hand.position, rotate(room_from_view, by.move))
    away = subtract(position, centre)
    if length(away) > reach:
        position = add_scaled(centre, away, reach / length(away))
    turn = from_rotation_vector(rotate(room_from_view, by.turn))
    return Pose(position, normalized(multiply(turn, hand.rotation)))


def _response(deflection: float, dead_zone: float) -> float:
    """The dead zone stops a push from also turning; the square gives fine control near it."""
    beyond = max(min(abs(deflection), 1.0) - dead_zone, 0.0) / (1 - dead_zone)
    return math.copysign(beyond * beyond, deflection)
