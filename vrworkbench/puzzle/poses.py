"""Poses files: where each piece of a puzzle is, in cube edges."""

import math
from pathlib import Path

from vrworkbench.files.tables import read_table
from vrworkbench.puzzle.model import Puzzle
from vrworkbench.spatial.pose import Pose

_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FURTHEST = 1e12  # beyond it, a float is too coarse to judge by


def read_poses(path: Path, puzzle: Puzzle) -> list[Pose]:
    table = read_table(path)
    columns = table.named(_COLUMNS)
    rows, wanted = table.numbers([columns[name] for name in _COLUMNS]), len(puzzle.pieces)
    if len(rows) != wanted:
        raise table.error(
            min(wanted, len(rows) - 1),
            f"{len(rows)} poses for the {wanted} pieces of {puzzle.path}. Give a row for each PIECE line.",
        )
    for index, row in enumerate(rows):
        if not 1e-6 < math.hypot(*row[3:]) < 1e6:
            raise table.error(index, "qx, qy, qz, qw is not a rotation. For none, use 0, 0, 0, 1.")
        if math.hypot(*row[:3]) > _FURTHEST:
            raise table.error(index, f"the piece is over {_FURTHEST:g} from the origin. Count in cube edges.")
    return [Pose.from_row(row) for row in rows]
