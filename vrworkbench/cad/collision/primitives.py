"""The shapes of boxes and spheres, from their formulas."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.spatial.vectors import ZERO, Vector, vector


def box_shape(edges: Vector) -> Shape:
    corners = np.array(list(product((-0.5, 0.5), repeat=3))) * edges
    squares = np.square(edges)
    return Shape((corners,), math.prod(edges), ZERO, np.diag(squares.sum() - squares) / 12, box=edges)


def boxes_shape(boxes: Sequence[Sequence[float]]) -> Shape:
    """From rows of a centre and three edge lengths. Where boxes overlap, each counts in full."""
    centres, shapes = np.array(boxes)[:, :3], [box_shape(vector(box[3:])) for box in boxes]
    volumes = np.array([shape.volume for shape in shapes])
    shares = volumes / volumes.sum()
    arms = centres - shares @ centres
    spread = (arms.T * shares) @ arms
    inertia = (
        np.tensordot(shares, [shape.inertia for shape in shapes], 1) + np.trace(spread) * np.eye(3) - spread
    )
    hulls = tuple(shape.hulls[0] + centre for shape, centre in zip(shapes, centres, strict=True))
    return Shape(hulls, float(volumes.sum()), vector(shares @ centres), inertia)


def sphere_shape(radius: float, mesh: Mesh) -> Shape:
    return Shape(
        (mesh.vertices,), 4 / 3 * math.pi * radius**3, ZERO, 0.4 * radius**2 * np.eye(3), sphere=radius
    )
