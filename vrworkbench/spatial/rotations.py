"""Unit quaternions as plain tuples, in the order x, y, z, w."""

import math
from collections.abc import Iterable

from vrworkbench.spatial.vectors import ZERO, Vector

Quaternion = tuple[float, float, float, float]

NO_ROTATION: Quaternion = (0.0, 0.0, 0.0, 1.0)
Z_UP_FROM_Y_UP: Quaternion = (math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5))


def normalized(values: Iterable[float]) -> Quaternion:
    x, y, z, w = map(float, values)
    size = math.hypot(x, y, z, w)
    return (x / size, y / size, z / size, w / size)


def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def conjugate(q: Quaternion) -> Quaternion:
    return (-q[0], -q[1], -q[2], q[3])


def rotate(q: Quaternion, v: Vector) -> Vector:
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2.0 * (y * vz - z * vy), 2.0 * (z * vx - x * vz), 2.0 * (x * vy - y * vx)
    return (vx + w * tx + y * tz - z * ty, vy + w * ty + z * tx - x * tz, vz + w * tz + x * ty - y * tx)


def from_rotation_vector(turn: Vector) -> Quaternion:
    """The rotation about `turn` by its length in radians."""
    angle = math.hypot(*turn)
    if angle == 0.0:
        return NO_ROTATION
    factor = math.sin(angle / 2) / angle
    return (turn[0] * factor, turn[1] * factor, turn[2] * factor, math.cos(angle / 2))


def rotation_vector(q: Quaternion) -> Vector:
    """Axis times angle, the short way round."""
    x, y, z, w = q
    sine = math.hypot(x, y, z)
    if sine == 0.0:
        return ZERO
    factor = math.copysign(2.0 * math.atan2(sine, abs(w)) / sine, w)
    return (x * factor, y * factor, z * factor)


def turn_between(start: Quaternion, end: Quaternion) -> Vector:
    """The rotation vector, in the outer frame, that takes `start` to `end`."""
    return rotation_vector(multiply(end, conjugate(start)))


def slerp(start: Quaternion, end: Quaternion, share: float) -> Quaternion:
    x, y, z = turn_between(start, end)
    return multiply(from_rotation_vector((x * share, y * share, z * share)), start)


def from_axes(x: Vector, y: Vector, z: Vector) -> Quaternion:
    """The rotation whose matrix has these orthonormal columns."""
    # Each row is the quaternion times one of its components; the largest is the best conditioned.
    rows = (
        (1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]),
        (x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]),
        (z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]),
        (y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]),
    )
    return normalized(rows[max(range(4), key=lambda index: rows[index][index])])
