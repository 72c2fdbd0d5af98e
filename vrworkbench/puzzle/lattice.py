"""Sets of whole cubes, and the 24 ways to turn them."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from vrworkbench.spatial.pose import Floats

Cell = tuple[int, int, int]
Cells = tuple[Cell, ...]
Whole = NDArray[np.int64]

_SIGNED = [
    np.eye(3, dtype=np.int64)[list(order)] * signs
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]
TURNS: Whole = np.array([matrix for matrix in _SIGNED if np.linalg.det(matrix) > 0])  # the first is none
SIDES: Cells = ((1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 0, 0), (0, -1, 0), (0, 0, -1))


def cells_of(points: Whole) -> Cells:
    return tuple((x, y, z) for x, y, z in points.tolist())


def shifted(cell: Cell, by: Cell) -> Cell:
    return (cell[0] + by[0], cell[1] + by[1], cell[2] + by[2])


def moved(cells: Iterable[Cell], start: Cell, end: Cell) -> Cells:
    by = (end[0] - start[0], end[1] - start[1], end[2] - start[2])
    return tuple(shifted(cell, by) for cell in cells)


def cornered(points: Whole) -> Cells:
    """In the same order, with the corner of their box at the origin."""
    return cells_of(points - points.min(axis=0))


@lru_cache(maxsize=1024)
def orientations(cells: Cells) -> tuple[Cells, ...]:
    """Each way that the shape can lie, once, in order. Equal shapes give the same; mirror images do not."""
    points = np.array(cells)
    return tuple(sorted({tuple(sorted(cornered(points @ turn.T))) for turn in TURNS}))


def nearest_turn(rotation: Floats) -> Whole:
    turn: Whole = TURNS[np.argmax(np.einsum("nij,ij->n", TURNS, rotation))]
    return turn


def angle_between(first: Floats, second: Floats | Whole) -> float:
    return float(np.arccos(np.clip((np.sum(first * second) - 1) / 2, -1, 1)))


def touching(cells: Iterable[Cell], others: Collection[Cell]) -> Cell | None:
    """One of `cells` that shares a face with one of `others`."""
    return next((cell for cell in cells for side in SIDES if shifted(cell, side) in others), None)
