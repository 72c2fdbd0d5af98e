"""Snapshots for a network: only what has changed since the last one, in few bytes."""

import msgspec
import numpy as np
from msgspec.structs import replace

from vrworkbench.protocol.packing import PACKED_POSE, pack_poses, unpack_poses
from vrworkbench.protocol.snapshot import Grip, Snapshot
from vrworkbench.spatial.pose import IDENTITY, Pose

MOTION_STEPS = 16
_STRONGEST = 60_000.0  # newtons, within the range of half precision


class Motion(msgspec.Struct, frozen=True, tag=True, array_like=True, omit_defaults=True):
    """The poses are those of the awake parts, then of the hands that hold them.

    `changed` has a bit for each, and `poses` holds those that are set. None means as before.
    """

    step: int
    changed: bytes = b""
    poses: bytes = b""
    forces: bytes | None = None
    ids: bytes | None = None
    grips: tuple[Grip, ...] | None = None  # without their hands' poses and their forces

    @property
    def still(self) -> bool:
        return self == Motion(self.step)


class _Stream:
    def __init__(self) -> None:
        self._step = 0
        self._poses = np.empty(0, PACKED_POSE)
        self._forces = self._ids = b""
        self._grips: tuple[Grip, ...] = ()


class MotionWriter(_Stream):
    """One stream serves every station. One that is new, or has missed some of it, starts with `whole`."""

    def next(self, snapshot: Snapshot) -> Motion:
        hands = np.array([grip.world_from_hand.row() for grip in snapshot.grips]).reshape(-1, 7)
        poses = pack_poses(np.concatenate((snapshot.poses(), hands)))
        newtons = [min(force, _STRONGEST) for grip in snapshot.grips for force in grip.forces]
        forces = np.round(newtons, 2).astype("<f2").tobytes()
        grips = tuple(map(_lasting, snapshot.grips))
        changed = poses != self._poses if len(poses) == len(self._poses) else np.ones(len(poses), bool)
        motion = Motion(
            snapshot.step,
            np.packbits(changed).tobytes() if changed.any() else b"",
            poses[changed].tobytes(),
            None if forces == self._forces else forces,
            None if snapshot.packed_ids == self._ids else snapshot.packed_ids,
            None if grips == self._grips else grips,
        )
        self._step, self._poses, self._forces = snapshot.step, poses, forces
        self._ids, self._grips = snapshot.packed_ids, grips
        return motion

    def whole(self) -> Motion:
        changed = np.packbits(np.ones(len(self._poses), bool)).tobytes()
        return Motion(self._step, changed, self._poses.tobytes(), self._forces, self._ids, self._grips)


def _lasting(grip: Grip) -> Grip:
    """What stays the same while it holds. Its frame is worked out each step, so has noise to round away."""
    x, y, z, qx, qy, qz, qw = (round(value, 7) for value in grip.hand_from_outer.row())
    return replace(
        grip, world_from_hand=IDENTITY, hand_from_outer=Pose((x, y, z), (qx, qy, qz, qw)), forces=()
    )


class MotionReader(_Stream):
    def take(self, motion: Motion) -> None:
        """Raises ValueError if the pieces do not fit together."""
        self._step = motion.step
        self._ids = self._ids if motion.ids is None else motion.ids
        self._grips = self._grips if motion.grips is None else motion.grips
        self._forces = self._forces if motion.forces is None else motion.forces
        count = len(np.frombuffer(self._ids, "<i4")) + len(self._grips)
        if len(self._forces) != 2 * sum(grip.springs for grip in self._grips):
            raise ValueError("each spring needs a force")
        if len(self._poses) != count:
            self._poses = np.zeros(count, PACKED_POSE)
        if motion.changed:
            changed = np.unpackbits(np.frombuffer(motion.changed, np.uint8), count=count).astype(bool)
            self._poses[changed] = np.frombuffer(motion.poses, PACKED_POSE)

    def snapshot(self) -> Snapshot:
        rows = unpack_poses(self._poses)
        parts = len(rows) - len(self._grips)
        forces = iter(np.frombuffer(self._forces, "<f2").tolist())
        grips = tuple(
            replace(
                grip,
                world_from_hand=Pose.from_row(row),
                forces=tuple(next(forces) for _ in range(grip.springs)),
            )
            for grip, row in zip(self._grips, rows[parts:].tolist(), strict=True)
        )
        return Snapshot(self._step, self._ids, rows[:parts].astype("<f8").tobytes(), grips)
