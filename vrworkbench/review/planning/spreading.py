"""Parts that come apart only if several move at once, as the sides of a dowelled frame do."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from vrworkbench.cad.overlaps.solids import Mask
from vrworkbench.geometry.surface import unit
from vrworkbench.review.planning.assumptions import Piece, piece_of
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.searches import Exit
from vrworkbench.scene.guide import Shift
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_MOST_PIECES, _WAYS = 16, 32
_STILL = 1e-4  # of the greatest speed
_DISTANCES = (0.4, 0.8, 1.6)  # of the largest part's size: a hand must pull far enough to break a mate


def spreading(obstacles: Obstacles, blocks: Sequence[Piece], present: Mask) -> Iterator[Exit]:
    """All move until one is free, and the rest then go back."""
    loose = sorted(blocks, key=lambda block: block[0].size)
    stays = present & ~obstacles.mask([body for block in loose for body in block])
    still = (
        piece_of(obstacles.bodies[n] for n in np.flatnonzero(stays).tolist()) if stays.any() else loose.pop()
    )
    if not 2 <= len(loose) <= _MOST_PIECES or (speeds := _speeds(obstacles, [*loose, still])) is None:
        return
    groups: dict[bytes, tuple[Piece, Floats]] = {}
    for block, speed in zip(loose, speeds, strict=False):
        if np.abs(speed).max() > _STILL:
            known, speed = groups.get(key := (speed.round(4) + 0.0).tobytes(), ((), speed))
            groups[key] = piece_of((*known, *block)), speed
    size = max(block[0].size for block in loose)
    for share in _DISTANCES if len(groups) > 1 else ():
        moves = {group: share * size * speed for group, speed in groups.values()}
        for group, move in moves.items():
            others = {each: way for each, way in moves.items() if each is not group}
            moved = {body: Pose(vector(way)) for each, way in others.items() for body in each}
            rest, motion = present & ~obstacles.mask(group), Pose(vector(move))
            if not obstacles.run(group, unit(move), rest, motion, math.inf, moved)[1]:
                working = tuple(
                    Shift(tuple(body.name for body in each), vector(way))
                    for each, way in (*others.items(), (group, move))
                )
                out = obstacles.way_clear(group, unit(move), rest, motion, moved)
                yield Exit(group, [Move(vector(move)), out], working=working)
                return


def _speeds(obstacles: Obstacles, pieces: list[Piece]) -> Floats | None:
    """That spread them most, while each two part along ways in which they could alone. The last stays."""
    from scipy.optimize import linprog

    count, vectors = len(pieces), obstacles.ways.vectors
    centres = np.array([np.mean([body.box for body in piece], axis=(0, 1)) for piece in pieces])
    cones: dict[tuple[int, int], Floats] = {}
    for one, other in combinations(range(count), 2):
        if any(not set(obstacles.ways.near[body]).isdisjoint(pieces[other]) for body in pieces[one]):
            ways = obstacles.ways.likely([*pieces[one], *pieces[other]])[:_WAYS]
            host, vectors = obstacles.mask(pieces[other]), obstacles.ways.vectors
            free = [
                way for way in ways if not any(any(obstacles.blockers(b, way, host)) for b in pieces[one])
            ]
            cones[one, other] = vectors[free].reshape(-1, 3)
    # The unknowns are each piece's velocity, and then how much of each free way each pair takes.
    equal, column = np.zeros((3 * len(cones), 3 * count + sum(map(len, cones.values())))), 3 * count
    for row, ((one, other), cone) in enumerate(cones.items()):
        rows = equal[3 * row : 3 * row + 3]
        rows[:, 3 * one : 3 * one + 3], rows[:, 3 * other : 3 * other + 3] = np.eye(3), -np.eye(3)
        rows[:, column : column + len(cone)], column = -cone.T, column + len(cone)
    gain = np.zeros(column)
    gain[: 3 * count] = unit(centres - centres.mean(axis=0)).ravel()
    gain[: 3 * count] -= np.tile(gain[: 3 * count].reshape(-1, 3).mean(axis=0), count)
    bounds = [*[(-1, 1)] * (3 * count - 3), *[(0, 0)] * 3, *[(0, None)] * (column - 3 * count)]
    # Directions that were measured on meshes close a loop only to about six digits.
    found = linprog(-gain, np.vstack((equal, -equal)), np.full(2 * len(equal), 1e-6), bounds=bounds)
    return found.x[: 3 * count].reshape(-1, 3) if found.success and -found.fun > 100 * _STILL else None
