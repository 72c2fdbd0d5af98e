"""VRPN's device messages, to and from our reports."""

import math
import struct
from dataclasses import dataclass
from typing import Any

from vrworkbench.site.device_profiles import MAX_AXES, MAX_BUTTONS
from vrworkbench.spatial.rotations import from_rotation_vector, rotation_vector
from vrworkbench.spatial.vectors import ZERO, Vector, add, dot, length, scale, subtract, vector
from vrworkbench.tracking.reports import (
    AxesReport,
    ButtonReport,
    PoseReport,
    Report,
    TextReport,
    VelocityReport,
    sound_pose,
)
from vrworkbench.tracking.vrpn.frames import Message

POSE = "vrpn_Tracker Pos_Quat"
VELOCITY = "vrpn_Tracker Velocity"
ACCELERATION = "vrpn_Tracker Acceleration"
TO_ROOM = "vrpn_Tracker To_Room"
UNIT_TO_SENSOR = "vrpn_Tracker Unit_To_Sensor"
WORKSPACE = "vrpn_Tracker Workspace"
ASK_TO_ROOM = "vrpn_Tracker Request_Tracker_To_Room"
ASK_UNIT_TO_SENSOR = "vrpn_Tracker Request_Unit_To_Sensor"
ASK_WORKSPACE = "vrpn_Tracker Request_Tracker_Workspace"
BUTTON_CHANGE = "vrpn_Button Change"
BUTTON_STATES = "vrpn_Button States"
ANALOG = "vrpn_Analog Channel"
TEXT = "vrpn_Base text_message"
PING = "vrpn_Base ping_message"
PONG = "vrpn_Base pong_message"
FORCE_FIELD = "vrpn_ForceDevice Force_Field"
FORCE = "vrpn_ForceDevice Force"
CONTACT_POINT = "vrpn_ForceDevice SCP"
FORCE_ERROR = "vrpn_ForceDevice Force_Error"

LAYOUTS = {
    POSE: struct.Struct(">i4x7d"),
    VELOCITY: struct.Struct(">i4x8d"),
    ACCELERATION: struct.Struct(">i4x8d"),
    TO_ROOM: struct.Struct(">7d"),
    UNIT_TO_SENSOR: struct.Struct(">i4x7d"),
    WORKSPACE: struct.Struct(">6d"),
    BUTTON_CHANGE: struct.Struct(">2i"),
    PONG: struct.Struct(""),
    FORCE_FIELD: struct.Struct(">16f"),
    FORCE: struct.Struct(">3d"),
    CONTACT_POINT: struct.Struct(">7d"),
    FORCE_ERROR: struct.Struct(">i"),
}
_FORCE_ERRORS = {
    0: "a value is out of range",
    1: "its servo loop is too slow",
    2: "it is at its force limit or overheating",
}
_FORCE_FINE = 4
_VELOCITY_STEP = 0.01


@dataclass(frozen=True)
class ForceField:
    """Newtons at p: force + jacobian · (p − origin), within `radius`. The default is no force at all.

    It is in the frame of the device's own poses.
    """

    origin: Vector = ZERO
    force: Vector = ZERO
    jacobian: tuple[Vector, Vector, Vector] = (ZERO, ZERO, ZERO)
    radius: float = 0.0

    @staticmethod
    def spring(anchor: Vector, stiffness: float, radius: float = 100.0) -> "ForceField":
        pull = -stiffness
        return ForceField(anchor, ZERO, ((pull, 0.0, 0.0), (0.0, pull, 0.0), (0.0, 0.0, pull)), radius)

    @staticmethod
    def from_values(values: tuple[float, ...]) -> "ForceField":
        origin, force, *rows = (vector(values[at : at + 3]) for at in range(0, 15, 3))
        return ForceField(origin, force, (rows[0], rows[1], rows[2]), values[15])

    def values(self) -> tuple[float, ...]:
        return (*self.origin, *self.force, *(value for row in self.jacobian for value in row), self.radius)

    def in_unit(self, metres: float) -> "ForceField":
        """For a server whose unit of length is so many metres."""
        x, y, z = (scale(row, metres) for row in self.jacobian)
        return ForceField(scale(self.origin, 1 / metres), self.force, (x, y, z), self.radius / metres)

    def at(self, position: Vector) -> Vector:
        offset = subtract(position, self.origin)
        if length(offset) > self.radius:
            return ZERO
        return add(self.force, vector(dot(row, offset) for row in self.jacobian))


def unpack(message: Message) -> tuple[Any, ...] | None:
    """The payload's values in order, without fillers and counts; None if it is unknown or the wrong size."""
    kind, payload = message.kind, message.payload
    if layout := LAYOUTS.get(kind):
        return layout.unpack(payload) if len(payload) == layout.size else None
    if kind == BUTTON_STATES:
        count = int.from_bytes(payload[:4])
        if count <= MAX_BUTTONS and len(payload) >= 4 + 4 * count:
            return struct.unpack_from(f">{count}i", payload, 4)
    elif kind == ANALOG and len(payload) >= 8:
        (channels,) = struct.unpack_from(">d", payload)
        if 0 <= channels <= min(MAX_AXES, len(payload) // 8 - 1):
            return struct.unpack_from(f">{int(channels)}d", payload, 8)
    elif kind == TEXT and len(payload) >= 8:
        return (*struct.unpack_from(">2I", payload), payload[8:].partition(b"\0")[0].decode(errors="replace"))
    return None


def is_force_fault(message: Message) -> bool:
    return message.kind == FORCE_ERROR and unpack(message) not in (None, (_FORCE_FINE,))


def to_reports(message: Message, metres: float = 1.0) -> list[Report]:
    """Unsound values are dropped. `metres` is for servers that, against the protocol, use another unit."""
    kind, values = message.kind, unpack(message)
    if values is None:
        return []
    if kind == POSE:
        sensor, x, y, z, qx, qy, qz, qw = values
        pose = sound_pose(x * metres, y * metres, z * metres, qx, qy, qz, qw)
        return [PoseReport(sensor, pose)] if pose else []
    if kind == VELOCITY:
        step = sound_pose(*values[1:8])
        if step and 1e-6 < values[8] < math.inf:
            angular = scale(rotation_vector(step.rotation), 1 / values[8])
            return [VelocityReport(values[0], scale(step.position, metres), angular)]
    elif kind == BUTTON_CHANGE:
        return [ButtonReport(values[0], bool(values[1]))]
    elif kind == BUTTON_STATES:
        return [ButtonReport(button, bool(state)) for button, state in enumerate(values)]
    elif kind == ANALOG and all(map(math.isfinite, values)):
        return [AxesReport(values)]
    elif kind == TEXT:
        return [TextReport(values[2], warning=values[0] > 0)]
    elif is_force_fault(message):
        return [TextReport(f"the force device says that {_FORCE_ERRORS.get(values[0], 'it has a fault')}.")]
    return []


def from_report(report: Report) -> tuple[str, bytes] | None:
    """A message's kind and payload. VRPN has no word for a lost sensor: its reports just stop."""
    match report:
        case PoseReport(sensor, pose) if pose:
            return POSE, LAYOUTS[POSE].pack(sensor, *pose.row())
        case VelocityReport(sensor, linear, angular):
            turn = from_rotation_vector(scale(angular, _VELOCITY_STEP))
            return VELOCITY, LAYOUTS[VELOCITY].pack(sensor, *linear, *turn, _VELOCITY_STEP)
        case ButtonReport(button, down):
            return BUTTON_CHANGE, LAYOUTS[BUTTON_CHANGE].pack(button, down)
        case AxesReport(values):
            values = values[:MAX_AXES]
            return ANALOG, struct.pack(f">{len(values) + 1}d", len(values), *values)
        case TextReport(text, warning):
            return TEXT, struct.pack(">2I1024s", warning, 0, text.encode()[:1023])
    return None
