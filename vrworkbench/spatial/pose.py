"""Rigid transforms. Name them by both frames: `world_from_hand = world_from_room @ room_from_hand`."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from vrworkbench.spatial.rotations import (
    NO_ROTATION,
    Quaternion,
    conjugate,
    from_axes,
    multiply,
    normalized,
    rotate,
    slerp,
)
from vrworkbench.spatial.vectors import ZERO, Vector, X, Y, Z, add, add_scaled, scale, subtract, vector

Floats = NDArray[np.float64]


class Pose(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Rotate, then move."""

    position: Vector = ZERO
    rotation: Quaternion = NO_ROTATION

    def __matmul__(self, inner: "Pose") -> "Pose":
        # Written out, since every step and every frame spends much of its time here.
        (px, py, pz), (x, y, z, w), (vx, vy, vz) = self.position, self.rotation, inner.position
        tx, ty, tz = 2.0 * (y * vz - z * vy), 2.0 * (z * vx - x * vz), 2.0 * (x * vy - y * vx)
        position = (
            px + vx + w * tx + y * tz - z * ty,
            py + vy + w * ty + z * tx - x * tz,
            pz + vz + w * tz + x * ty - y * tx,
        )
        return Pose(position, multiply(self.rotation, inner.rotation))

    def inverse(self) -> "Pose":
        back = conjugate(self.rotation)
        return Pose(scale(rotate(back, self.position), -1.0), back)

    def apply(self, point: Vector) -> Vector:
        return add(self.position, rotate(self.rotation, point))

    def turn(self, direction: Vector) -> Vector:
        return rotate(self.rotation, direction)

    def apply_all(self, points: Floats) -> Floats:
        """Transform an (n, 3) array."""
        moved: Floats = points @ self.matrix()[:3, :3].T + self.position
        return moved

    def towards(self, end: "Pose", share: float) -> "Pose":
        position = add_scaled(self.position, subtract(end.position, self.position), share)
        return Pose(position, slerp(self.rotation, end.rotation, share))

    def matrix(self) -> Floats:
        matrix = np.eye(4)
        matrix[:3] = np.transpose((self.turn(X), self.turn(Y), self.turn(Z), self.position))
        return matrix

    def row(self) -> tuple[float, ...]:
        """x, y, z, qx, qy, qz, qw."""
        return (*self.position, *self.rotation)

    @staticmethod
    def from_row(row: Sequence[float] | Floats) -> "Pose":
        return Pose(vector(row[:3]), normalized(row[3:7]))

    @staticmethod
    def from_matrix(matrix: ArrayLike) -> "Pose":
        """From a 4×4 matrix with no scale, shear or mirror."""
        x, y, z, position = (vector(column) for column in np.asarray(matrix)[:3].T)
        return Pose(position, from_axes(x, y, z))


IDENTITY = Pose()
