"""The moving state of the scene. Only the latest snapshot matters."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from vrworkbench.spatial.pose import Floats, Pose

STEP_RATE = 1000
STEP_SECONDS = 1 / STEP_RATE


class Grip(msgspec.Struct, frozen=True, array_like=True):
    """A spring tool: `springs` springs join the same `SPRING_POINTS`, times `radius`, in two frames.

    The outer frame is `world_from_hand @ hand_from_outer`; the inner, `world_from_part @ part_from_inner`.
    """

    hand: str
    id: int
    world_from_hand: Pose
    hand_from_outer: Pose
    part_from_inner: Pose
    springs: int
    radius: float
    forces: tuple[float, ...]  # newtons, in each spring


class Snapshot(msgspec.Struct, frozen=True, array_like=True):
    """Every awake part's pose after `step` steps."""

    step: int
    packed_ids: bytes = b""
    packed_poses: bytes = b""
    grips: tuple[Grip, ...] = ()

    def ids(self) -> NDArray[np.int32]:
        return np.frombuffer(self.packed_ids, "<i4")

    def poses(self) -> Floats:
        """A row x, y, z, qx, qy, qz, qw for each id."""
        return np.frombuffer(self.packed_poses, "<f8").reshape(-1, 7)
