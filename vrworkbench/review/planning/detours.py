"""Search for a short sequence of straight moves that takes a part or a group out."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.planning.levels import least_move
from vrworkbench.review.planning.obstacles import HOME, Obstacles, Search
from vrworkbench.review.planning.paths import Move
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

MOST_MOVES = 6
_PLAY = 15  # least moves
_RATTLING = 2.5


class Effort(NamedTuple):
    places: int  # from which to look for a way out
    ways: int  # along which to get to them


QUICK, THOROUGH = Effort(places=16, ways=12), Effort(places=120, ways=24)


def find_detour(obstacles: Obstacles, group: Sequence[Body], present: Mask, effort: Effort) -> Search:
    """The fewest moves first. `present` leaves the group out."""
    ways, least = obstacles.ways.every(group)[: effort.ways], least_move(group)
    waiting: list[tuple[float, int, Floats, list[Move], int]] = [(0.0, 0, HOME, [], -1)]
    seen = {(0, 0, 0)}
    stoppers: set[Body] = set()
    for _ in range(effort.places):
        if not waiting:
            break
        cost, _, offset, moves, last = heapq.heappop(waiting)
        motion = Pose(vector(offset))
        for way in sorted(ways, key=obstacles.ways.downward):
            if way >> 1 == last >> 1:
                continue
            direction = obstacles.ways.vectors[way]
            run, stopper = obstacles.run(group, direction, present, motion, least)
            if stopper is None:
                return Search([*moves, obstacles.way_clear(group, direction, present, motion)], stoppers)
            stoppers.add(stopper)
            if run < least or len(moves) + 2 > MOST_MOVES:
                continue
            for rank, stop in enumerate(obstacles.levels.stops(group, way, present, offset, run)):
                move = stop * direction
                x, y, z = np.round((offset + move) / (least / 2)).astype(int).tolist()
                if stop >= least and (x, y, z) not in seen:
                    seen.add((x, y, z))
                    # Merely taking up play seldom leads anywhere, and would crowd out the real moves.
                    dearer = cost + 1 + 0.1 * rank + (_RATTLING if stop < _PLAY * least else 0)
                    longer = [*moves, Move(vector(move))]
                    heapq.heappush(waiting, (dearer, len(seen), offset + move, longer, way))
    return Search(None, stoppers)
