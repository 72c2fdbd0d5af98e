"""What is known of how two parts meet."""

import re
from enum import IntEnum
from typing import Literal

import msgspec

from vrworkbench.geometry.allowances import NO_ALLOWANCE, Allowance
from vrworkbench.spatial.vectors import Vector

Kind = Literal["thread", "press fit", "gear mesh", "interference"]

PRESS_SHARE, PRESS_DEPTH = 0.005, 50e-6  # of the diameter, and across it

_PIN = re.compile(
    r"dowel|(?<![a-z])(pins?|pegs?|(guide|linear|smooth|slide)[\W_]*(rod|shaft|bar|rail))(?![a-z])"
    r"|(pass|zylinder)stift|goupille",
    re.IGNORECASE,
)
_LEAD_SCREW = re.compile(
    r"lead[\W_]*screw|trapez|acme|(?<![a-z])tr?[ _]?(8|[1-4]\d)(?![\d.])(x|[\W_]*(nut|screw|rod))",
    re.IGNORECASE,
)
_THREADED = re.compile(
    r"(?<![a-z])((lock|ring|cap|union|slotted)?nuts?|threaded|screw[\W_]*cap|\w*mutter|écrou|tuerca)(?![a-z])"
    r"(?![\W_]*(holder|block|housing|bracket|mount|plate|trap))",
    re.IGNORECASE,
)
SCREW_WORDS = re.compile(r"screw|bolt|schraube|tornillo|\bvis\b|\bM\d+ ?[x×] ?\d", re.IGNORECASE)
_AXLE = re.compile(r"(?<![a-z])(axles?|shafts?|rotor|plunger|\w*welle|achse)(?![a-z])", re.IGNORECASE)
_GLAND = re.compile(r"(?<![a-z])gland(?![a-z])", re.IGNORECASE)


class Called(IntEnum):
    """A plain cylinder in a tap hole may be a stud, or a dowel in the wrong hole. Only names can tell."""

    ANYTHING = 0
    PIN = 1
    AXLE = 2  # which has a thread only where it is turned down for one
    THREADED = 3
    LEAD_SCREW = 4
    GLAND = 5  # whose thread is on its outside alone
    SCREW = 6


_NAMES = (
    (_PIN, Called.PIN),
    (_THREADED, Called.THREADED),
    (_GLAND, Called.GLAND),
    (SCREW_WORDS, Called.SCREW),
    (_AXLE, Called.AXLE),
)


def called(name: str) -> Called:
    if _LEAD_SCREW.search(name):
        return Called.LEAD_SCREW
    return next((kind for words, kind in _NAMES if words.search(name)), Called.ANYTHING)


class MeasuredOverlap(msgspec.Struct, frozen=True, array_like=True):
    """`point` is where it is deepest, in the first part's frame."""

    kind: Kind
    depth: float
    point: Vector


class Meeting(msgspec.Struct, frozen=True, array_like=True):
    """If `rough`, flaws of the meshes make them cross although there is no interference."""

    overlap: MeasuredOverlap | None = None
    allowance: Allowance = NO_ALLOWANCE
    rough: bool = False


def most_press(diameter: float) -> float:
    """By how much a shaft that is pressed in may be over its bore's diameter."""
    return max(PRESS_SHARE * diameter, PRESS_DEPTH)
