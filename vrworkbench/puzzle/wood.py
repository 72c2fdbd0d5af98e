"""Meshes of bevelled wooden cubes, light and dark in turn."""

from collections.abc import Iterable
from functools import cache
from itertools import permutations, product

import numpy as np
from scipy.spatial import ConvexHull

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.puzzle.lattice import Cell
from vrworkbench.spatial.pose import Floats

Color = tuple[int, int, int]

# A timber for each piece, so that neighbours can be told apart.
TIMBERS: tuple[Color, ...] = (
    (232, 196, 140),
    (200, 104, 66),
    (150, 160, 92),
    (226, 166, 58),
    (158, 98, 132),
    (140, 104, 76),
    (128, 152, 166),
)

_DARK = 0.72
_BEVEL = 0.04
_GRAIN_LINES = 7
_GRAIN_DEPTH = 0.07


def wooden(cubes: Iterable[tuple[Cell, Color]], edge: float) -> Mesh:
    """The cube of cell (0, 0, 0) is centred on the origin."""
    triangles, stripes = _cube()
    random = np.random.default_rng(0)
    corners, colors = [], []
    for cell, timber in cubes:
        # Swapping the axes round runs the grain another way in each cube.
        corners.append((np.roll(triangles, cell[0] + 2 * cell[1] + cell[2], axis=2) + cell) * edge)
        grain = 1 + _GRAIN_DEPTH * random.uniform(-1, 1, stripes.max() + 1)
        colors.append(np.outer(grain[stripes], timber) * (1.0 if sum(cell) % 2 else _DARK))
    vertices = np.concatenate(corners).reshape(-1, 3)
    faces = np.arange(len(vertices)).reshape(-1, 3)
    return Mesh(vertices, faces, np.concatenate(colors).clip(0, 255).astype(np.uint8))


@cache
def _cube() -> tuple[Floats, np.ndarray[tuple[int], np.dtype[np.int64]]]:
    """A unit cube's triangles, and the line of grain that each belongs to."""
    flat = 0.5 - _BEVEL
    points = np.array(
        [
            np.multiply(p, signs)
            for p in sorted(set(permutations((0.5, flat, flat))))
            for signs in product((1, -1), repeat=3)
        ]
    )
    hull = ConvexHull(points)
    triangles = list(points[hull.simplices[np.abs(hull.equations[:, :3]).max(axis=1) < 0.99]])
    stripes = [0] * len(triangles)
    steps = np.linspace(-flat, flat, _GRAIN_LINES + 1)
    for (order, side), line in product(
        product(((0, 1, 2), (1, 0, 2), (1, 2, 0)), (0.5, -0.5)), range(_GRAIN_LINES)
    ):
        low, high = steps[line : line + 2]
        strip = np.array([(side, low, -flat), (side, high, -flat), (side, high, flat), (side, low, flat)])[
            :, order
        ]
        triangles += [strip[[0, 1, 2]], strip[[0, 2, 3]]]
        stripes += [len(stripes)] * 2
    corners = np.array(triangles)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = np.einsum("ij,ij->i", normals, corners[:, 0]) < 0
    corners[inward] = corners[inward, ::-1]
    return corners, np.array(stripes, dtype=np.int64)
