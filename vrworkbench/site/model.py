"""What a site holds: its screens, viewers and devices, in the room frame."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from vrworkbench.files.settings import Settings
from vrworkbench.site.devices import Devices
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, add_scaled, cross, length, subtract, unit

# A desktop has an orbiting view of the world; any other site shows the world standing in the room.
DisplayKind = Literal["projection", "desktop", "headset"]
DISPLAY_KINDS: tuple[DisplayKind, ...] = get_args(DisplayKind)
Eye = Literal["left", "right", "mono"]
STEREO_EYES: tuple[Eye, ...] = ("left", "right")
EYE_SEPARATION = 0.064

_SIDES: dict[Eye, float] = {"left": -0.5, "right": 0.5, "mono": 0.0}


@dataclass(frozen=True)
class Screen:
    """A flat rectangle. The corners are named as the viewer sees them."""

    name: str
    lower_left: Vector
    lower_right: Vector
    upper_left: Vector
    pixels: tuple[int, int]

    @property
    def across(self) -> Vector:
        return subtract(self.lower_right, self.lower_left)

    @property
    def up(self) -> Vector:
        return subtract(self.upper_left, self.lower_left)

    @property
    def size(self) -> tuple[float, float]:
        return (length(self.across), length(self.up))

    @property
    def normal(self) -> Vector:
        """Towards the viewer."""
        return unit(cross(self.across, self.up))

    def point(self, right: float, up: float) -> Vector:
        """The point at these shares of the width and height, from the lower left."""
        return add_scaled(add_scaled(self.lower_left, self.across, right), self.up, up)


@dataclass(frozen=True)
class Viewer:
    """A person. `position` is where the head is taken to be until a tracker reports it."""

    name: str
    eye_separation: float = EYE_SEPARATION
    position: Vector = (0.0, 0.0, 1.6)

    def eye(self, room_from_head: Pose, eye: Eye) -> Vector:
        """A head is midway between the eyes, and looks along its +y with +z up."""
        return room_from_head.apply((_SIDES[eye] * self.eye_separation, 0.0, 0.0))


@dataclass(frozen=True)
class Site:
    screens: tuple[Screen, ...]
    viewers: tuple[Viewer, ...]
    display: DisplayKind = "projection"
    devices: Devices = field(default_factory=Devices)
    source: str = "site"  # the file, for messages
    headset: Settings | None = None  # the [headset] table, which that display reads
