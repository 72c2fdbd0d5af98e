"""Many poses at once, as (n, 4, 4) matrices."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.spatial.pose import Floats, Pose


def assemble(rotations: Floats, positions: Floats) -> Floats:
    matrices = np.zeros((*positions.shape[:-1], 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = rotations, positions, 1.0
    return matrices


def from_rows(rows: Floats) -> Floats:
    """From rows of x, y, z, qx, qy, qz, qw."""
    return assemble(Rotation.from_quat(rows[:, 3:]).as_matrix(), rows[:, :3])


def from_poses(poses: Iterable[Pose]) -> Floats:
    rows = np.array([pose.row() for pose in poses])
    return from_rows(rows) if len(rows) else np.zeros((0, 4, 4))


def to_pose(matrix: Floats) -> Pose:
    """Of a rotation's two quaternions, with the one whose w is not negative."""
    return Pose.from_row([*matrix[:3, 3], *Rotation.from_matrix(matrix[:3, :3]).as_quat(canonical=True)])


def inverted(matrices: Floats) -> Floats:
    back = matrices[..., :3, :3].swapaxes(-1, -2)
    return assemble(back, -(back @ matrices[..., :3, 3:])[..., 0])


def turns(matrices: Floats) -> Floats:
    """Each pose's rotation as axis times angle."""
    vectors: Floats = Rotation.from_matrix(matrices[..., :3, :3], assume_valid=True).as_rotvec()
    return vectors


def turned(vector: Floats) -> Floats:
    return assemble(Rotation.from_rotvec(vector).as_matrix(), np.zeros_like(vector))


def nearest_rotation(matrix: Floats) -> Floats:
    """Always a proper rotation, even where a reflection would be nearer."""
    left, _, right = np.linalg.svd(matrix)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    rotation: Floats = left @ right
    return rotation


def swings(matrices: Floats) -> Floats:
    """The RMS angles that a body's principal directions swing through, largest first."""
    rotations = matrices[:, :3, :3]
    sines = np.linalg.svd((rotations - rotations.mean(axis=0)).reshape(-1, 3), compute_uv=False)
    angles: Floats = np.arcsin(np.minimum(sines / np.sqrt(len(matrices)), 1.0))
    return angles


def with_scalar_first(matrices: Floats) -> Floats:
    """The poses that were meant if their quaternions were written w, x, y, z."""
    quaternions = Rotation.from_matrix(matrices[:, :3, :3], assume_valid=True).as_quat()
    return from_rows(np.hstack([matrices[:, :3, 3], np.roll(quaternions, -1, axis=1)]))
