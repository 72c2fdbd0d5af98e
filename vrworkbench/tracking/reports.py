"""What every device tells: poses, buttons and axes, in metres and in its own frame."""

import math

import msgspec

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector

MAX_DISTANCE = 1e6


class PoseReport(msgspec.Struct, frozen=True, gc=False):
    """Sensors count from 0. `pose` is tracker_from_sensor, or None if the device says that it is lost."""

    sensor: int
    pose: Pose | None


class VelocityReport(msgspec.Struct, frozen=True, gc=False):
    """In m/s and radians a second, both in the tracker's frame."""

    sensor: int
    linear: Vector
    angular: Vector


class ButtonReport(msgspec.Struct, frozen=True, gc=False):
    button: int
    down: bool


class AxesReport(msgspec.Struct, frozen=True, gc=False):
    values: tuple[float, ...]


class TextReport(msgspec.Struct, frozen=True, gc=False):
    text: str
    warning: bool = True


Report = PoseReport | VelocityReport | ButtonReport | AxesReport | TextReport


class Sample(msgspec.Struct, frozen=True, gc=False):
    """A sensor's last good pose. `time` is when it arrived, by `time.monotonic`: devices' clocks drift.

    It is no longer `valid` once the device has said that the sensor is lost.
    """

    pose: Pose
    time: float
    valid: bool = True


def sound_pose(
    x: float, y: float, z: float, qx: float, qy: float, qz: float, qw: float, *, slack: float = 1e3
) -> Pose | None:
    """None for NaN, an absurd distance, or a quaternion whose length is off by over the factor `slack`."""
    size = math.hypot(qx, qy, qz, qw)
    if not (1 / slack < size < slack and math.hypot(x, y, z) < MAX_DISTANCE):
        return None
    if abs(size - 1) < 1e-12:
        return Pose((x, y, z), (qx, qy, qz, qw))
    return Pose((x, y, z), (qx / size, qy / size, qz / size, qw / size))


def printable(text: str, limit: int = 200) -> str:
    """A device's text, safe for a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:limit]).strip()
