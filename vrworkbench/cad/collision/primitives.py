"""The shapes of boxes and spheres, from their formulas."""

import math
from itertools import product

import numpy as np

from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.spatial.vectors import ZERO, Vector


def box_shape(edges: Vector) -> Shape:
    corners = np.array(list(product((-0.5, 0.5), repeat=3))) * edges
    squares = np.square(edges)
    return Shape((corners,), math.prod(edges), ZERO, np.diag(squares.sum() - squares) / 12, box=edges)


def sphere_shape(radius: float, mesh: Mesh) -> Shape:
    return Shape(
        (mesh.vertices,), 4 / 3 * math.pi * radius**3, ZERO, 0.4 * radius**2 * np.eye(3), sphere=radius
    )
