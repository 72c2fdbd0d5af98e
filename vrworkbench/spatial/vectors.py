"""Three-vectors as plain tuples, which beat numpy several times over at this size."""

import math
from collections.abc import Iterable

Vector = tuple[float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
X: Vector = (1.0, 0.0, 0.0)
Y: Vector = (0.0, 1.0, 0.0)
Z: Vector = (0.0, 0.0, 1.0)


def vector(values: Iterable[float]) -> Vector:
    x, y, z = values
    return (float(x), float(y), float(z))


def add(a: Vector, b: Vector) -> Vector:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scale(a: Vector, factor: float) -> Vector:
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def add_scaled(a: Vector, b: Vector, factor: float) -> Vector:
    return (a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor)


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def length(a: Vector) -> float:
    return math.hypot(*a)


def unit(a: Vector) -> Vector:
    """Of zero, zero: a hand that only twists pulls in no direction."""
    return scale(a, 1.0 / max(math.hypot(*a), 1e-300))


def across(a: Vector, axis: Vector) -> Vector:
    """The part of `a` at right angles to a unit axis."""
    return add_scaled(a, axis, -dot(a, axis))


def perpendicular(axis: Vector) -> Vector:
    """A unit vector at right angles to a unit axis: as near to x as can be, or else to y."""
    return unit(across(X if abs(axis[0]) < 0.9 else Y, axis))
