"""Scripted hands that build a puzzle's solution, lowering one piece after another from above."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from vrworkbench.errors import InputError
from vrworkbench.puzzle.lattice import TURNS, Cell, Cells, Whole, cells_of, cornered, shifted
from vrworkbench.puzzle.model import Puzzle
from vrworkbench.puzzle.table import EDGE, rotation_of
from vrworkbench.puzzle.tiling import TooHardError, tile
from vrworkbench.scene.hands import HandRow
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply
from vrworkbench.spatial.vectors import add, vector

_BALANCE = 0.15  # how far, in cube edges, a piece's weight must fall inside what bears it
_SETTLING_SECONDS = 1.0


def solving_rows(puzzle: Puzzle, scene: Scene) -> list[HandRow]:
    """Each hand takes the pieces on its own side."""
    plan = building_plan(puzzle)
    everything = np.concatenate([cells for _, cells in plan])
    width, depth, height = everything.max(axis=0)
    origin = np.array((-width / 2, -depth / 2, 0.5))
    reach = max(np.linalg.norm(np.ptp(piece.cells, axis=0) + 1) / 2 for piece in puzzle.pieces)
    clear = float(max(height + 1, 2) + reach + 0.3) * EDGE
    rows: list[HandRow] = []
    time = 0.0
    for index, cells in plan:
        part, own = scene.parts[index], np.array(puzzle.pieces[index].cells)
        turn, shift = _onto(own, cells)
        hand, side = ("left", -0.9) if part.pose.position[0] < 0 else ("right", 0.9)
        leaning = multiply(from_rotation_vector((0, 0, side)), from_rotation_vector((-0.7, 0, 0)))
        start = Pose(part.pose.apply(vector(own.mean(axis=0) * EDGE)), leaning)
        end = Pose(vector((origin + shift) * EDGE), rotation_of(turn)) @ part.pose.inverse() @ start
        over_start, over_end = (Pose((*pose.position[:2], clear), pose.rotation) for pose in (start, end))
        away = Pose(add(over_end.position, (side * 4 * EDGE, 0, 0)), leaning)
        for seconds, pose, grip in (
            (0.0, away, False),
            (0.4, start, True),
            (0.4, over_start, True),
            (0.8, over_end, True),
            (0.15, over_end, True),
            (0.7, end, True),
            (0.15, end, False),
            (0.3, away, False),
        ):
            time += seconds
            rows.append(HandRow(round(time, 3), hand, pose, grip, part.name if grip else None))
        time += 0.05
    return [*rows, HandRow(time + _SETTLING_SECONDS, rows[-1].hand, rows[-1].pose, False)]


def building_plan(puzzle: Puzzle) -> list[tuple[int, Cells]]:
    """Pieces and their cells, in an order in which each comes straight down and stands by itself."""
    placed: dict[int, Cells] = {}
    try:
        for id, indices in puzzle.owners.items():
            placed.update(
                zip(indices, tile(puzzle.region(id), puzzle.pieces[indices[0]].cells) or (), strict=True)
            )
    except TooHardError:
        placed = {}
    for turn in TURNS if placed else ():
        corner = (np.array(list(puzzle.slots)) @ turn.T).min(axis=0)
        waiting = {index: cells_of(np.array(cells) @ turn.T - corner) for index, cells in placed.items()}
        plan: list[tuple[int, Cells]] = []
        while (
            ready := next((index for index in waiting if _may_go(index, waiting, plan)), None)
        ) is not None:
            plan.append((ready, waiting.pop(ready)))
        if not waiting:
            return plan
    raise InputError(
        f"{puzzle.path}: its solution cannot be built by lowering the pieces one by one. Leave out --demo."
    )


def _may_go(index: int, waiting: dict[int, Cells], plan: Sequence[tuple[int, Cells]]) -> bool:
    cells = waiting[index]
    later = {cell for other in waiting if other != index for cell in waiting[other]}
    if any((x, y, lower) in later for x, y, z in cells for lower in range(z)):
        return False
    built: set[Cell] = {cell for _, earlier in plan for cell in earlier}
    feet = [cell for cell in cells if cell[2] == 0 or shifted(cell, (0, 0, -1)) in built]
    if not feet:
        return False
    corners = [(x + dx, y + dy) for x, y, _ in feet for dx in (-0.5, 0.5) for dy in (-0.5, 0.5)]
    sides = ConvexHull(corners).equations
    return bool((sides @ (*np.mean(cells, axis=0)[:2], 1)).max() < -_BALANCE)


def _onto(own: Whole, cells: Cells) -> tuple[Whole, Whole]:
    wanted = set(cornered(np.array(cells)))
    turn = next(turn for turn in TURNS if set(cornered(own @ turn.T)) == wanted)
    return turn, np.min(cells, axis=0) - (own @ turn.T).min(axis=0)
