"""A stylus's displacement from its neutral pose, the arrow keys or a wand's stick, as a pace."""

import math
from collections.abc import Collection
from typing import NamedTuple

from vrworkbench.site.haptics import TravelSettings
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import conjugate, multiply
from vrworkbench.spatial.vectors import subtract
from vrworkbench.tools.inputs import HandInput, deflection

ARROWS = frozenset(("up", "down", "left", "right"))
RECENTRING_SECONDS = 3.0
# A longer press than a click frees the stylus, so that it can be taken to where it should rest.
CLICK_SECONDS = 0.5


class Pace(NamedTuple):
    """In metres and radians a second. Positive is forward, to the left and to the right, in this order."""

    forward: float = 0.0
    turn: float = 0.0
    sideways: float = 0.0


STILL = Pace()
WALKING = Pace(1.4, math.radians(75), 1.0)


def key_pace(keys: Collection[str], full: Pace) -> Pace:
    """With Shift, left and right step sideways, if `full` has a sideways speed."""
    ahead, left = ("up" in keys) - ("down" in keys), ("left" in keys) - ("right" in keys)
    if "shift" in keys and full.sideways:
        return Pace(ahead * full.forward, 0.0, -left * full.sideways)
    return Pace(ahead * full.forward, left * full.turn)


def stick_pace(wand: HandInput) -> Pace:
    return Pace(deflection(wand, "y") * WALKING.forward, -deflection(wand, "x") * WALKING.turn)


class Steering:
    """`neutral` is in the room: at first where the stylus is first seen, and so where there is no force."""

    def __init__(self, settings: TravelSettings) -> None:
        self.neutral: Pose | None = None
        self.recentring: float | None = None  # the seconds to go, during a long press
        self._settings = settings
        self._pressed_at: float | None = None

    def update(self, stylus: HandInput | None, now: float, fixed: Pace | None = None) -> Pace:
        """With a `fixed` pace, the stylus only chooses its directions, as a key does."""
        pose = stylus.pose if stylus else None
        self._time_press(pose if stylus and "grip" in stylus.buttons else None, now)
        self.neutral = self.neutral or pose
        if pose is None or self.neutral is None or self.recentring is not None:
            return STILL
        settings = self._settings
        right, ahead, _ = subtract(pose.position, self.neutral.position)
        twist = _twist(self.neutral, pose)
        if fixed:
            return Pace(
                math.copysign(fixed.forward, ahead) if abs(ahead) > settings.dead_zone else 0.0,
                math.copysign(fixed.turn, twist) if abs(twist) > settings.turn_dead_zone else 0.0,
            )
        turn = settings.turn_speed * _share(abs(twist), settings.turn_dead_zone, settings.turn_range)
        away = math.hypot(right, ahead)
        rate = settings.speed * _share(away, settings.dead_zone, settings.range) / (away or 1.0)
        return Pace(rate * ahead, math.copysign(turn, twist), rate * right)

    def _time_press(self, pressing: Pose | None, now: float) -> None:
        self.recentring = None
        if pressing is None:
            self._pressed_at = None
        elif self._pressed_at is None:
            self._pressed_at = now
        elif now - self._pressed_at >= RECENTRING_SECONDS:
            self.neutral, self._pressed_at = pressing, math.inf
        elif now - self._pressed_at > CLICK_SECONDS:
            self.recentring = RECENTRING_SECONDS - (now - self._pressed_at)


def _share(amount: float, dead_zone: float, full: float) -> float:
    return min(max((amount - dead_zone) / (full - dead_zone), 0.0), 1.0)


def _twist(neutral: Pose, pose: Pose) -> float:
    """About the vertical, however the stylus is tilted or rolled."""
    _, _, z, w = multiply(pose.rotation, conjugate(neutral.rotation))
    return math.remainder(2 * math.atan2(z, w), math.tau)
