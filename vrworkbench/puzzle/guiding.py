"""Draw a held piece into line with a neighbour's cubes: a pocket has less play than a hand has error."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from vrworkbench.puzzle.lattice import angle_between, nearest_turn
from vrworkbench.puzzle.model import Puzzle
from vrworkbench.puzzle.table import EDGE, in_edges, rotation_of
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import vector

_REACH = 2.2  # cube edges, between the centres of two cubes
_DETENT = 0.25  # either side of a lattice line, the hand moves and the piece does not
_ANGLE = math.radians(12)


class Guide:
    def __init__(self, puzzle: Puzzle) -> None:
        self._cells = [np.array(piece.cells, dtype=float) for piece in puzzle.pieces]
        self._radii = [float(np.linalg.norm(cells, axis=1).max()) for cells in self._cells]

    def aim(self, piece: int, wanted: Pose, poses: Sequence[Pose], others: Iterable[int]) -> Pose:
        """Where to lead a piece that is `wanted` there, by the nearest of `others` that is square to it."""
        own, best, aimed = self._cells[piece], _REACH, wanted
        for other in others:
            apart = math.dist(wanted.position, poses[other].position) / EDGE
            if apart > self._radii[piece] + self._radii[other] + best:
                continue
            seen = in_edges(poses[other].inverse() @ wanted)
            rotation, centres = seen.matrix()[:3, :3], seen.apply_all(own)
            turn, distance = nearest_turn(rotation), cdist(centres, self._cells[other]).min()
            if distance < best and angle_between(rotation, turn) < _ANGLE:
                shift = (centres - own @ turn.T).mean(axis=0)
                off = shift - np.rint(shift)
                # Between the detents it moves faster, so that it never jumps.
                eased = np.sign(off) * np.maximum(np.abs(off) - _DETENT, 0) / (1 - 2 * _DETENT)
                best = distance
                aimed = poses[other] @ Pose(vector((np.rint(shift) + eased) * EDGE), rotation_of(turn))
        return aimed
