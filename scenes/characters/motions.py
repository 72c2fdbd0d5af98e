"""The mannequin's clips. Each gives, for a share of its time, the hips' offset and some joints' turns.

Lengths are shares of its height. A turn is three angles in degrees, about x, then y, then z.
"""

import math
from collections.abc import Callable

from vrworkbench.geometry.figure import ANKLE_HEIGHT, HIP_HEIGHT, LIMB_NAMED
from vrworkbench.spatial.vectors import Vector

Key = tuple[Vector | None, dict[str, Vector]]

_THIGH = HIP_HEIGHT - LIMB_NAMED["left_shin"].pivot[2]
_SHIN = HIP_HEIGHT - _THIGH - ANKLE_HEIGHT
_SIDES = (("left", -1, 0.0), ("right", 1, 0.5))


def _wave_of(phase: float) -> float:
    return math.cos(math.tau * phase)


def _leg(side: str, ahead: float, below: float, toes_up: float) -> dict[str, Vector]:
    """For an ankle so far from the hip."""
    distance = min(math.hypot(ahead, below), 0.999 * (_THIGH + _SHIN))
    knee = math.acos((distance**2 - _THIGH**2 - _SHIN**2) / (2 * _THIGH * _SHIN))
    hip = math.atan2(ahead, below) + math.atan2(_SHIN * math.sin(knee), _THIGH + _SHIN * math.cos(knee))
    hip, knee = math.degrees(hip), math.degrees(knee)
    return {
        f"{side}_thigh": (hip, 0, 0),
        f"{side}_shin": (-knee, 0, 0),
        f"{side}_foot": (toes_up - hip + knee, 0, 0),
    }


def _foot(
    phase: float, stride: float, stance: float, lands: float, lift: float
) -> tuple[float, float, float]:
    """How far ahead and how high an ankle is, and its toes' angle. On the ground it does not slide."""
    leaves = lands - stride * stance
    if phase < stance:
        share = phase / stance
        toes = 14 * max(1 - share / 0.2, 0) ** 2 - 42 * max((share - 0.55) / 0.45, 0) ** 2
        ahead, raised = lands - stride * phase, 0.0
    else:
        share = (phase - stance) / (1 - stance)
        smooth = share * share * (3 - 2 * share)
        overshoot = -0.5 * stride * (1 - stance) * share * (share - 1) * (2 * share - 1)
        ahead = leaves + (lands - leaves) * smooth + overshoot
        toes, raised = -42 + 56 * smooth, lift * math.sin(math.pi * share**0.75)
    rolled = math.radians(toes)
    return (
        ahead,
        ANKLE_HEIGHT * math.cos(rolled) + max(-0.1 * math.sin(rolled), 0.04 * math.sin(rolled)) + raised,
        toes,
    )


def _stepping(phase: float, hips: float, swing: float, elbow: float, lean: float, *foot: float) -> Key:
    turns: dict[str, Vector] = {
        "spine": (-lean, 0, 5 * _wave_of(phase)),
        "head": (0.7 * lean, 0, -5 * _wave_of(phase)),
    }
    for side, sign, late in _SIDES:
        own = (phase + late) % 1
        ahead, high, toes = _foot(own, *foot)
        turns |= _leg(side, ahead, hips - high, toes)
        turns[f"{side}_upper_arm"] = (-swing * _wave_of(own) - 4, -5 * sign, 0)
        turns[f"{side}_forearm"] = (elbow - 10 * _wave_of(own), 0, 0)
    return (0, 0, hips - HIP_HEIGHT), turns


def walk(phase: float) -> Key:
    return _stepping(phase, 0.503 + 0.014 * _wave_of(2 * (phase - 0.27)), 20, 20, 3, 0.76, 0.58, 0.185, 0.02)


def run(phase: float) -> Key:
    return _stepping(phase, 0.495 - 0.016 * _wave_of(2 * (phase - 0.14)), 38, 85, 10, 1.4, 0.3, 0.15, 0.12)


def idle(phase: float) -> Key:
    breath = _wave_of(phase)
    turns: dict[str, Vector] = {"spine": (0.8 * breath, 0, 0), "head": (-0.8 * breath, 0, 0)}
    for side, sign, _ in _SIDES:
        turns |= _leg(side, 0.0, HIP_HEIGHT - ANKLE_HEIGHT, 0.0)
        turns[f"{side}_upper_arm"] = (-3, -(6 + 0.7 * breath) * sign, 0)
        turns[f"{side}_forearm"] = (12 + breath, 0, 0)
    return (0, 0, 0), turns


def wave(phase: float) -> Key:
    """It moves one arm alone, so it can be laid over a walk."""
    return None, {"right_upper_arm": (80, -62, -8), "right_forearm": (82 + 24 * _wave_of(3 * phase), 0, 0)}


# By name: its keys, its seconds, and how many keys it takes.
CLIPS: dict[str, tuple[Callable[[float], Key], float, int]] = {
    "idle": (idle, 4.0, 12),
    "walk": (walk, 1.0, 32),
    "run": (run, 0.7, 32),
    "wave": (wave, 1.8, 24),
}
