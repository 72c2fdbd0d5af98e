"""Where a person is: what the host passes on to the others, beside the simulation."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
import numpy as np

from vrworkbench.protocol.packing import PACKED_POSE, pack_poses, unpack_poses
from vrworkbench.spatial.pose import Pose

MAX_SIGHTINGS = 48
_LONGEST_NAME = 64

# A ray bears the name of its hand, and its pose is at its far end.
Sighting = tuple[Literal["head", "hand", "ray"], Annotated[str, msgspec.Meta(max_length=_LONGEST_NAME)]]


class Presence(msgspec.Struct, frozen=True, array_like=True):
    """A pose in the world frame for each sighting."""

    sightings: Annotated[tuple[Sighting, ...], msgspec.Meta(max_length=MAX_SIGHTINGS)] = ()
    packed_poses: bytes = b""

    def __post_init__(self) -> None:
        if len(self.packed_poses) != len(self.sightings) * PACKED_POSE.itemsize:
            raise ValueError("a presence needs one pose for each sighting")

    @staticmethod
    def of(poses: Mapping[Sighting, Pose]) -> "Presence":
        kept = list(poses.items())[:MAX_SIGHTINGS]
        rows = np.array([pose.row() for _, pose in kept]).reshape(-1, 7)
        sightings = tuple((kind, name[:_LONGEST_NAME]) for (kind, name), _ in kept)
        return Presence(sightings, pack_poses(rows).tobytes())

    def poses(self) -> dict[Sighting, Pose]:
        rows = unpack_poses(np.frombuffer(self.packed_poses, PACKED_POSE)).tolist()
        return {sighting: Pose.from_row(row) for sighting, row in zip(self.sightings, rows, strict=True)}
