"""Poses in 20 bytes: a position in single precision, and a rotation to 0.004°."""

import numpy as np
from numpy.typing import NDArray

from vrworkbench.spatial.pose import Floats

PACKED_POSE = np.dtype([("position", "<f4", 3), ("rotation", "<i2", 4)])
_FARTHEST = 1e7


def pack_poses(rows: Floats) -> NDArray[np.void]:
    packed = np.empty(len(rows), PACKED_POSE)
    packed["position"] = rows[:, :3]
    packed["rotation"] = np.rint(rows[:, 3:] * 32767)
    return packed


def unpack_poses(packed: NDArray[np.void]) -> Floats:
    """Whatever the bytes were, the rows are finite and their rotations are rotations."""
    rows = np.empty((len(packed), 7))
    with np.errstate(invalid="ignore"):
        rows[:, :3] = packed["position"]
    rows[:, 3:] = packed["rotation"]
    rows[~(np.abs(rows) < _FARTHEST)] = 0.0
    rows[~rows[:, 3:].any(axis=1), 6] = 1.0
    rows[:, 3:] /= np.sqrt(np.einsum("ij,ij->i", rows[:, 3:], rows[:, 3:]))[:, None]
    return rows
