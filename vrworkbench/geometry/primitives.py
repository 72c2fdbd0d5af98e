"""Boxes and balls, as meshes and as shapes."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.spatial.vectors import ZERO, Vector, vector

_SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_CUBE = Mesh(np.array(list(product((-0.5, 0.5), repeat=3))), _SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def box_mesh(edges: Vector) -> Mesh:
    return Mesh(_CUBE.vertices * edges, _CUBE.faces)


def ball_mesh(radius: float, divisions: int = 4) -> Mesh:
    return Mesh(_ball(divisions).vertices * radius, _ball(divisions).faces)


@cache
def _ball(divisions: int) -> Mesh:
    """A divided octahedron, so that it reaches its radius along every axis."""
    corners = np.array([np.diag(signs)[:: math.prod(signs)] for signs in product((-1, 1), repeat=3)], float)
    for _ in range(divisions):
        middles = corners + corners[:, [1, 2, 0]]
        points = np.hstack((corners, middles / np.linalg.norm(middles, axis=2, keepdims=True)))
        corners = points[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3, 3)
    vertices, faces = np.unique(corners.reshape(-1, 3).round(14) + 0.0, axis=0, return_inverse=True)
    return Mesh(vertices, faces.reshape(-1, 3))


def box_shape(edges: Vector) -> Shape:
    mesh, squares = box_mesh(edges), np.square(edges)
    inertia = np.diag(squares.sum() - squares) / 12
    return Shape(mesh, math.prod(edges), ZERO, inertia, (mesh.vertices,), box=edges)


def boxes_shape(boxes: Sequence[Sequence[float]]) -> Shape:
    """From rows of a centre and three edge lengths. Where boxes overlap, each weighs in full."""
    from manifold3d import Manifold, OpType

    centres, shapes = np.array(boxes)[:, :3], [box_shape(vector(box[3:])) for box in boxes]
    volumes = np.array([shape.volume for shape in shapes])
    shares = volumes / volumes.sum()
    arms = centres - shares @ centres
    spread = (arms.T * shares) @ arms
    inertia = (
        np.tensordot(shares, [shape.inertia for shape in shapes], 1) + np.trace(spread) * np.eye(3) - spread
    )
    hulls = tuple(shape.hulls[0] + centre for shape, centre in zip(shapes, centres, strict=True))
    # Each is a hair larger, so that those which touch become one with no seam inside.
    cubes = [Manifold.cube(np.add(box[3:], 2e-8), True).translate(box[:3]) for box in boxes]
    whole = Manifold.batch_boolean(cubes, OpType.Add).as_original().simplify(1e-7).to_mesh64()
    mesh = Mesh(np.array(whole.vert_properties), whole.tri_verts.astype(np.int64))
    return Shape(mesh, float(volumes.sum()), vector(shares @ centres), inertia, hulls)


def sphere_shape(radius: float) -> Shape:
    mesh, volume = ball_mesh(radius), 4 / 3 * math.pi * radius**3
    return Shape(mesh, volume, ZERO, 0.4 * radius**2 * np.eye(3), (mesh.vertices,), sphere=radius)
