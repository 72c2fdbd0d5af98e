"""Search all six freedoms, by turns among the parts as they are and with every passage widened.

A narrow passage is found far sooner when it is wide. But widening also opens passages that are not there, so
each time that one turns out to be shut, the search begins again with less.
"""

import itertools
from collections.abc import Iterator

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.budget import SECOND
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.passages import passages
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.posting import postings
from vrworkbench.review.planning.pushes import Pushes
from vrworkbench.review.planning.rough import Rough, Shapes
from vrworkbench.review.planning.smoothing import true_way
from vrworkbench.scene.guide import MAX_MOVES

_TURN = SECOND // 2
_HEAD_START = 2 * SECOND  # before any widening
_UNAIMED = SECOND  # before it looks for slits and thin places
_CRAMPED = 4 * SECOND  # after which openings are tried even with little room, where pushes are slow
_ALONE = SECOND // 2  # after which a cage is looked for, if there is only one other part
_FINENESS = (-1, 0, 1, 1, 2)  # of each attempt with no widening
_WIDEST, _MOST_WIDENING = 0.12, 0.04  # of the parts' thickness, and of the group's radius
_LESS = 0.7
_SUSPECTS = 2


class Explorer:
    def __init__(self, mover: Mover, shapes: Shapes, confirming: int) -> None:
        """A group that can move is pushed for `confirming` work, even once it has run out of places."""
        self._confirming = confirming
        self.mover, self.work = mover, 0
        self.doubted = False  # it found only ways that did not hold up
        self.cage: tuple[Body, float] | None = None  # a part with no opening that it fits, and how finely
        self._openings_tried = False
        self._shapes, self._attempt, self._seed = shapes, 1, 0
        self._plain = self._begin(0, 0.0)
        if self._plain.rough.is_close:  # a few points hold it as well as many
            self._attempt, self._plain = 0, self._begin(-1, 0.0)
        self._wide: Pushes | None = None
        self._widening = min(_WIDEST * self._plain.rough.thickness, _MOST_WIDENING * mover.radius)

    @property
    def resolution(self) -> float:
        """0 unless it has run out of places. Then it is how near the last ones were."""
        if self.cage:
            return self.cage[1]
        return self._plain.resolution if not self._wide or self._wide.resolution else 0.0

    @property
    def widening(self) -> float:
        """With so much more room all round, it has run out of places too."""
        return self._widening if self._wide and self._wide.resolution else 0.0

    @property
    def finished(self) -> bool:
        if self.doubted or self._plain.is_fast or self._plain.is_full:
            return True
        return bool(self.resolution) and self.work >= self._confirming

    def keep_to(self, present: Mask) -> bool:
        """Go on among fewer parts, and say so; unless one has gone that it has been near."""
        if self.cage and not present[self.cage[0].number]:
            return False
        self.mover.present &= present
        self.mover.forget()
        return all(each.rough.keep_to(present) for each in (self._plain, self._wide) if each)

    def ways(self, work: int) -> Iterator[list[Move]]:
        """Until it has done so much work in all. One that is not taken is held not to be there."""
        budget = self.mover.obstacles.fits.budget
        while not self.finished and self.work < work:
            before, pushes = budget.spent, self._next()
            if pushes.work > _UNAIMED and not pushes.aims and (hosts := pushes.touched()):
                pushes.aim_for(passages(self.mover, pushes.rough, max(hosts, key=lambda other: other.size)))
            rows = pushes.go_on(min(_TURN, work - self.work))
            if pushes is self._plain:
                self.mover.touched.update(pushes.touched())
            if rows is None and pushes is self._plain and self._is_time_for_openings():
                yield from self._by_openings()
            elif rows is not None:
                if (moves := true_way(self.mover, pushes.rough, rows)) and len(moves) <= MAX_MOVES:
                    yield moves
                self._refuse(pushes)
            elif self.work > _ALONE and self.mover.present.sum() == 1:
                self._find_cage(list(self.mover.touched))
            if self.cage:
                self.mover.touched = {self.cage[0]}
            self.work += budget.spent - before

    def _is_time_for_openings(self) -> bool:
        return (self._plain.is_roomy or self.work > _CRAMPED) and not self._openings_tried

    def _by_openings(self) -> Iterator[list[Move]]:
        """Pushes seldom hit on the opening of a roomy housing, and never run out of places in it."""
        self._openings_tried, mover, pushes = True, self.mover, self._plain
        hosts = sorted(mover.touched, key=lambda other: (-other.size, other.number))[:_SUSPECTS]
        for rows in map(pushes.way_by, postings(mover, pushes.rough, hosts)):
            if rows is not None and 0 < len(moves := true_way(mover, pushes.rough, rows) or []) <= MAX_MOVES:
                yield moves
                return
        self._find_cage(hosts)

    def _find_cage(self, hosts: list[Body]) -> None:
        for pair in itertools.product(self.mover.group[:_SUSPECTS], hosts):
            if cell := self.mover.obstacles.fits.caging(*sorted(pair, key=lambda each: each.size)):
                self.cage = pair[1], cell
                return

    def escapes(self, work: int) -> bool:
        """The same, with no need to know how."""
        return next(self.ways(work), None) is not None

    def _next(self) -> Pushes:
        plain = self._plain
        if not self._wide and self.work > _HEAD_START and self._widening > 2 * plain.rough.give:
            self._wide = self._begin(min(_FINENESS[self._attempt], 1), self._widening)
        if self._wide and not self._wide.is_full and not self._wide.is_fast:
            # The one that has run out of places gets less.
            return min(self._wide, plain, key=lambda each: each.work * (4 if each.resolution else 1))
        return plain

    def _refuse(self, pushes: Pushes) -> None:
        if pushes is self._wide:
            self._wide, self._widening = None, _LESS * self._widening
        elif self._attempt + 1 == len(_FINENESS):
            self.doubted = True
        else:
            self._attempt += 1
            self._plain = self._begin(_FINENESS[self._attempt], 0.0)

    def _begin(self, fineness: int, widening: float) -> Pushes:
        rough, self._seed = Rough(self.mover, self._shapes, fineness), self._seed + 1
        rough.widen(widening)
        return Pushes(self.mover, rough, self._seed)
