"""What the procedures find, as plain data that can correct a sample."""

from dataclasses import dataclass

import numpy as np

from vrworkbench.calibration.field import Field, Volume
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply
from vrworkbench.spatial.vectors import Vector, add_scaled, scale


@dataclass(frozen=True)
class Tip:
    """A stylus tip in its sensor's frame."""

    tip: Vector


@dataclass(frozen=True)
class Placement:
    """Where a tracker or arm stands. `landmarks` are three of the touched points, in the room."""

    room_from_tracker: Pose
    landmarks: tuple[Vector, ...] = ()


@dataclass(frozen=True)
class Eyes:
    """The head is midway between the eyes, with +x towards the right one."""

    sensor_from_head: Pose
    separation: float


@dataclass(frozen=True)
class HandEye:
    """Two trackers' sensors on one body. The second tracker reports `delay` seconds after the first."""

    hand_from_eye: Pose
    first_from_second: Pose
    delay: float = 0.0


@dataclass(frozen=True)
class ScreenCorners:
    name: str
    lower_left: Vector
    lower_right: Vector
    upper_left: Vector


@dataclass(frozen=True)
class Screens:
    screens: tuple[ScreenCorners, ...]


@dataclass(frozen=True, eq=False)
class Distortion:
    """Shifts and turns by measured position, in the tracker's frame; then into the reference's frame."""

    volume: Volume
    shift: Field
    turn: Field | None = None
    reference_from_tracker: Pose = IDENTITY

    def apply(self, measured: Pose) -> Pose:
        position, rotation = measured.position, measured.rotation
        point, share = self.volume.confine(position)
        if share:
            position = add_scaled(position, self.shift.at(point, self.volume), share)
            if self.turn:
                turn = scale(self.turn.at(point, self.volume), share)
                rotation = multiply(from_rotation_vector(turn), rotation)
        return self.reference_from_tracker @ Pose(position, rotation)

    def apply_all(self, points: Floats) -> Floats:
        return np.array([self.apply(Pose((x, y, z))).position for x, y, z in points.tolist()]).reshape(-1, 3)


Correction = Tip | Placement | Eyes | HandEye | Screens | Distortion
