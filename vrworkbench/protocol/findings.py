"""The commands and events of findings and jams. Limits are in `scene.findings`."""

import msgspec

from vrworkbench.protocol.base import BaseCommand, BaseEvent
from vrworkbench.scene.findings import Feature, Finding, FindingKind, Picture
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector


class PinFinding(BaseCommand, frozen=True):
    """The simulation numbers it, and fills in a measurement's value and a picture's poses."""

    for_guests = True

    kind: FindingKind
    features: tuple[Feature, ...]
    text: str = ""
    picture: Picture | None = None
    person: str = ""


class RewordFinding(BaseCommand, frozen=True):
    for_guests = True

    number: int
    text: str
    person: str = ""


class RemoveFinding(BaseCommand, frozen=True):
    for_guests = True

    number: int
    person: str = ""


class RestoreFinding(BaseCommand, frozen=True):
    """Bring back the finding that was removed last."""

    for_guests = True

    person: str = ""


class ShowClearances(BaseCommand, frozen=True):
    """Switch the live gaps and the jams, for everyone. None leaves one as it is."""

    for_guests = True

    gaps: bool | None = None
    jams: bool | None = None


class FindingPinned(BaseEvent, frozen=True):
    """A new finding, or one that replaces that with its number."""

    finding: Finding


class FindingRemoved(BaseEvent, frozen=True):
    number: int


class ClearancesShown(BaseEvent, frozen=True):
    gaps: bool
    jams: bool


class Obstacle(msgspec.Struct, frozen=True, array_like=True):
    """Part `other` stops part `moving`. Points and directions are in the frame of `other`."""

    moving: int
    other: int
    other_from_moving: Pose
    points: tuple[Vector, ...]  # where their collision shapes touch
    direction: Vector | None  # in which it is stopped; None where it is wedged between opposite walls
    sunk: float  # how far the shapes overlap


class Jammed(BaseEvent, frozen=True):
    """What keeps a held part from following its hand. With no obstacles, the jam is over."""

    id: int
    obstacles: tuple[Obstacle, ...] = ()


FindingCommand = PinFinding | RewordFinding | RemoveFinding | RestoreFinding | ShowClearances
FindingEvent = FindingPinned | FindingRemoved | ClearancesShown | Jammed
