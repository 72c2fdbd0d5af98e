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


class ForcePast(BaseCommand, frozen=True):
    """Let a held part that is jammed go through what stops it, once. That leaves a finding.

    Hands that cannot watch for the jam name what it must get `past`, which then holds until they let go.
    """

    for_guests = True

    part: str
    person: str = ""
    past: str | None = None


class AcceptOverlap(BaseCommand, frozen=True):
    """These parts are meant to overlap as they do when assembled."""

    for_guests = True

    parts: tuple[str, str]
    person: str = ""


class OverlapAccepted(BaseEvent, frozen=True):
    parts: tuple[str, str]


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
    points: tuple[Vector, ...]  # where they touch
    direction: Vector | None = None  # in which it is stopped; None where it is wedged, or is a linked part
    sunk: float = 0.0  # how far they overlap
    interference: float = 0.0  # how far they would when assembled, unless that is accepted
    forced: bool = False  # it is being forced past, and is inside


class Jammed(BaseEvent, frozen=True):
    """What keeps a held part from following its hand. With no obstacles, the jam is over."""

    id: int
    obstacles: tuple[Obstacle, ...] = ()


FindingCommand = (
    PinFinding | RewordFinding | RemoveFinding | RestoreFinding | ShowClearances | ForcePast | AcceptOverlap
)
FindingEvent = FindingPinned | FindingRemoved | ClearancesShown | Jammed | OverlapAccepted
