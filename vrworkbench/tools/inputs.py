"""The named inputs that tools see, whichever mouse, wand, arm or controller is behind them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from vrworkbench.spatial.pose import Pose

_DEAD_ZONE = 0.12


@dataclass(frozen=True, slots=True)
class HandInput:
    """One hand now. It points along its own +y, with +z up.

    `pose` is room_from_hand, or None while the hand is lost, which makes it let go gently.
    `buttons` names those that are down: "grip", "relax", "freeze", "springs", "world", "ray", "home"
    and so on. `axes` run from -1 to 1: "x" and "y" for a stick.
    """

    name: str
    pose: Pose | None
    buttons: frozenset[str] = frozenset()
    axes: Mapping[str, float] = field(default_factory=dict)


def deflection(hand: HandInput, axis: str) -> float:
    """Nothing where a stick rests a little off centre, and fine control just beyond."""
    value = hand.axes.get(axis, 0.0)
    beyond = max(min(abs(value), 1.0) - _DEAD_ZONE, 0.0) / (1 - _DEAD_ZONE)
    return math.copysign(beyond * beyond, value)
