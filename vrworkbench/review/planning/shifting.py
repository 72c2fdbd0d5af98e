"""Free a part by moving others aside: a catch that slides, a button that turns, the pieces of a burr."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.levels import least_move
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.obstacles import HOME, Obstacles, Search
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.turning import free_turns
from vrworkbench.scene.guide import Shift, Turn
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.vectors import vector

_WAYS, _STOPS = 6, 3
_DEGREES = 15
_PLAY = 10  # least moves: any less frees nothing

_History = tuple[tuple[Piece, Move], ...]
_Stopped = dict[tuple[Piece, int], Body]  # for each piece and way, what stopped it in the arrangement before


class Shifter:
    """Breadth first, one piece at a time. It is `exhausted` once no arrangement is left to try."""

    def __init__(
        self,
        obstacles: Obstacles,
        pieces: Sequence[Piece],
        present: Mask,
        wanted: Piece | None = None,
        furthest: float = math.inf,
        ways: int = _WAYS,
    ) -> None:
        """With `wanted`, no other piece may leave. `furthest` is the longest shift."""
        self._wanted, self._furthest = wanted, furthest
        self._obstacles, self._pieces, self._present = obstacles, pieces, present.copy()
        self._others = {piece: present & ~obstacles.mask(piece) for piece in pieces}
        self._ways = {piece: obstacles.ways.every(piece)[:ways] for piece in pieces}
        self._waiting: deque[tuple[_History, _Stopped]] = deque()
        self._waiting += [((), {})] * (len(pieces) > 1)
        self._seen: set[object] = set()
        self._turning: tuple[set[Body | None], _Stopped] | None = None

    @property
    def exhausted(self) -> bool:
        return not (self._waiting or self._turning)

    def search(self, work: int) -> Iterator[tuple[Piece, Search]]:
        budget = self._obstacles.fits.budget
        until = budget.spent + work
        while not self.exhausted and budget.spent < until:
            # Turns cost far more to find, so they follow the single shifts.
            if self._turning and not (self._waiting and len(self._waiting[0][0]) < 2):
                (holding, stopped), self._turning = self._turning, None
                self._waiting.extendleft(reversed(list(self._unseen((), self._turns(holding), stopped))))
            else:
                yield from self._try(*self._waiting.popleft())

    def _try(self, history: _History, before: _Stopped) -> Iterator[tuple[Piece, Search]]:
        """Every piece that can leave, since the first may be one that no tool turns."""
        obstacles, motions = self._obstacles, _motions(history)
        moved = {body: motion for piece, motion in motions.items() for body in piece}
        last = history[-1][0] if history else ()
        stopped, onward, holding = dict(before), [], set[Body | None]()
        for piece in self._pieces:
            motion, others, least = motions.get(piece, IDENTITY), self._others[piece], least_move(piece)
            for way in self._ways[piece]:
                if piece is not last and (piece, way) in before and before[piece, way] not in last:
                    continue  # held fast by a part that has not moved
                direction = obstacles.ways.vectors[way]
                run, stopper = obstacles.run(piece, direction, others, motion, _PLAY * least, moved)
                holding.add(stopper)
                if stopper is None and history and self._wanted in (None, piece):
                    out = obstacles.way_clear(piece, direction, others, motion, moved)
                    yield piece, _search_of(piece, (*history, (piece, out)))
                    break
                if stopper and run < _PLAY * least:
                    stopped[piece, way] = stopper
                    continue
                stopped.pop((piece, way), None)
                if stopper:
                    offset = np.array(motion.position) if motion.rotation == IDENTITY.rotation else HOME
                    run = min(run, self._furthest)
                    stops = [run, *obstacles.levels.stops(piece, way, others, offset, run)[:_STOPS]]
                    onward += [
                        (piece, Move(vector(stop * direction))) for stop in stops if stop > _PLAY * least
                    ]
        self._waiting += self._unseen(history, onward, stopped)
        if not history:
            self._turning = holding, stopped

    def _unseen(
        self, history: _History, onward: Iterable[tuple[Piece, Move]], stopped: _Stopped
    ) -> Iterator[tuple[_History, _Stopped]]:
        obstacles = self._obstacles
        for each in onward:
            key = frozenset(
                (
                    piece,
                    np.rint(
                        motion.apply_all(obstacles.corners[piece[0].number]) / (2 * least_move(piece))
                    ).tobytes(),
                )
                for piece, motion in _motions((*history, each)).items()
            )
            if key not in self._seen:
                self._seen.add(key)
                yield (*history, each), stopped

    def _turns(self, holding: set[Body | None]) -> Iterator[tuple[Piece, Move]]:
        """Of the pieces that hold others, from their places."""
        for piece in self._pieces:
            if holding.isdisjoint(piece):
                continue
            mover = Mover(self._obstacles, piece, self._others[piece])
            point, axis = self._obstacles.ways.axes(piece)[0]
            for sense in () if mover.is_round(point, axis) else (axis, -axis):
                for gone, turn in enumerate(free_turns(mover, mover.home, point, sense, _DEGREES), 1):
                    leg = turn.part(1 - 1 / gone, 1)
                    if gone * _DEGREES > 180 or not mover.follows(turn.at(1 - 1 / gone) @ mover.home, leg):
                        break
                    yield piece, turn


def _motions(history: Sequence[tuple[Piece, Move]]) -> dict[Piece, Pose]:
    motions: dict[Piece, Pose] = {}
    for piece, move in history:
        motions[piece] = move.at() @ motions.get(piece, IDENTITY)
    return motions


def _search_of(freed: Piece, history: Sequence[tuple[Piece, Move]]) -> Search:
    moves: list[Move] = []
    shifts = []
    for piece, move in history:
        if piece is freed:
            moves.append(move)
        else:
            names = tuple(body.name for body in piece)
            shifts.append(Shift(names, move.shift, Turn(move.turn, move.about), len(moves)))
    return Search(moves, set(), tuple(shifts))
