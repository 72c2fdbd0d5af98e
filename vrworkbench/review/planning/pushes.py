"""Push and twist a group from every place it has got to, and let it slide.

Sliding without friction leads a part into the narrow passages that random poses would never hit. The search
has run out of places once twice as many pushes again have brought none that is far from those it had.
"""

import itertools
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.spatial import KDTree

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.native.records import pointer, records
from vrworkbench.review.budget import SECOND
from vrworkbench.review.planning.kernels import pushing
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.passages import Aims
from vrworkbench.review.planning.rough import LANES, Rough
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import ZERO, vector

# Lengths are in radii of the group.
_FINEST, _COARSEST = 0.01, 0.25  # of resolutions; the latter is also a share of all the room that it has
_GAIN = 1.1
_FAST = 0.02  # with less room than this, it cannot move
_LEAST_PUSHES, _LEAST_IF_LOOSE = 60, 300
_FOR_EACH_CELL = 20  # of poses: a puzzle has much room, and few ways out of it
_BATCH_WORK, _MOST_IN_BATCH = SECOND // 50, 48
_MANY_POSES = 2_000
_MOST_PLACES = 2_000_000
_MOST_KNOWN, _MOST_NEW = 500_000, 2000
_WAYS, _NEAREST, _MOST_STRIDES = 12, 6, 200


class Pushes:
    """`resolution` is 0 unless it has run out of places. Then it is how near the last ones were."""

    def __init__(self, mover: Mover, rough: Rough, seed: int) -> None:
        self.mover, self.rough, self.resolution, self.work = mover, rough, 0.0, 0
        hints = _hints(mover)
        self._tree = tree = pushing.Tree(pools=pointer(records(pushing.Pool, pushing.POOLS)), seed=seed)
        tree.hints, tree.hint_count = pointer(hints.ravel(), pushing.Hint), len(hints)
        around = mover.obstacles.boxes[mover.present].reshape(-1, 3)
        low, high = around.min(axis=0), around.max(axis=0)
        tree.middle, tree.half = vector((low + high) / 2), vector((high - low) / 2 + mover.radius)
        tree.radius = mover.radius
        self.aims: Aims | None = None
        tree.is_round = len(mover.group) == 1 and (bool(mover.group[0].part.sphere) or mover.is_ball())
        for point, axis in () if tree.is_round else mover.obstacles.ways.axes(mover.group):
            if mover.is_round(point, axis):
                tree.is_round, tree.spindle = True, vector(axis)
                tree.arm = vector(point + axis * ((mover.centre - point) @ axis) - mover.centre)
                break
        pushing.plant(tree, self.rough.lanes[0])
        weakref.finalize(self, pushing.free_tree, tree).atexit = False
        self._review_at, self._counts = _LEAST_PUSHES, [(0, 1)]  # of pushes and places

    @property
    def is_fast(self) -> bool:
        """Whether it cannot move at all."""
        return bool(self.resolution) and self._tree.room < _FAST

    @property
    def is_roomy(self) -> bool:
        return bool(self._tree.pools[pushing.POSE].count > _MANY_POSES)

    @property
    def is_full(self) -> bool:
        return self._tree.count > _MOST_PLACES

    def touched(self) -> list[Body]:
        return [
            other for other, each in zip(self.rough.others, self.rough.still, strict=True) if each.touched
        ]

    def aim_for(self, passages: Floats) -> None:
        """Once: some of the pushes from now on."""
        passages = passages[:: len(passages) // pushing.MOST_PASSAGES + 1].copy()
        self._tree.passages, self.aims = pointer(passages.ravel(), float), Aims(passages, self.mover.radius)

    def go_on(self, work: int) -> Floats | None:
        """Go on for so much work. Gives the frames of a way to where it is clear, on rough contact."""
        tree, until, batches = self._tree, self.work + work, [_batch() for _ in range(LANES)]
        if self.aims and len(aims := self.aims.next(self._rows())):
            tree.aims, tree.aim_count = pointer(aims.ravel(), tuple[int, int]), len(aims)
        with ThreadPoolExecutor(LANES - 1) as threads:
            while not (tree.found or self.is_fast) and self.work < until:
                count = min(
                    max(_BATCH_WORK * tree.pushes // (self.work + 1), 2), _MOST_IN_BATCH, tree.count + 1
                )
                for batch in batches:
                    batch.count = count
                    pushing.choose(tree, batch)
                first, *others = zip(self.rough.lanes, batches, strict=True)
                running = [threads.submit(pushing.run, tree, *each) for each in others]
                pushing.run(tree, *first)
                for each in running:
                    each.result()
                for batch in batches:
                    pushing.gather(tree, batch)
                self.work += self.rough.spend()
                self._counts.append((tree.pushes, tree.count))
                if tree.pushes >= self._review_at:
                    self._review()
        return self._way_to(tree.found, batches[0]) if tree.found else None

    def way_by(self, rows: Floats) -> Floats | None:
        """A way that ends with these frames, from its own place or one that is near the first of them."""
        known = self._rows()
        turns = 2 * np.arccos(np.abs(known[:, 3:] @ rows[0, 3:]).clip(max=1))
        apart = np.linalg.norm(known[:, :3] - rows[0, :3], axis=1) + self.mover.radius * turns
        for index in (0, *np.argsort(apart)[:_NEAREST].tolist()):
            if (link := self.rough.join(known[index], rows[0], _MOST_STRIDES)) is not None:
                return np.concatenate((self._way_to(index, _batch()), link, rows[1:]))
        return None

    def _rows(self) -> Floats:
        places = np.ctypeslib.as_array(self._tree.places, (self._tree.count,))
        return np.column_stack([places[key].reshape(len(places), -1) for key in ("position", "rotation")])

    def _review(self) -> None:
        tree, random = self._tree, np.random.default_rng(0)
        wheres = np.ctypeslib.as_array(tree.places, (tree.count,))["where"].reshape(-1, 6)
        known = next(count for pushes, count in self._counts if pushes >= tree.pushes // 3)
        far, news = _COARSEST * min(max(tree.room, 4 * _FAST), 1.0), wheres[known:]
        news = news[random.integers(len(news), size=_MOST_NEW)] if len(news) > _MOST_NEW else news
        least = _LEAST_IF_LOOSE + _FOR_EACH_CELL * tree.pools[pushing.POSE].count
        self._review_at = round(1.3 * tree.pushes) if tree.room < _FAST or tree.pushes >= least else least
        settled = known < _MOST_KNOWN and (tree.room < _FAST or tree.pushes >= least)
        # A screw's every turn is like the last, but for how far it has got.
        reaches = np.linalg.norm(wheres[:, :3], axis=1)
        settled = settled and reaches.max() < _GAIN * reaches[:known].max() + _FINEST
        gap = (
            KDTree(wheres[:known]).query(news, distance_upper_bound=far)[0].max(initial=0.0)
            if settled
            else far
        )
        self.resolution = max(float(gap), _FINEST) * self.mover.radius if gap < far else 0.0

    def _way_to(self, index: int, batch: pushing.Batch) -> Floats:
        legs = []
        while index:
            place = self._tree.places[index]
            legs.append(np.empty((place.steps, 7)))
            pushing.repeat(self._tree, self.rough.lanes[0], batch, index, pointer(legs[-1].ravel(), float))
            index = place.before
        first = self._tree.places[0]
        return np.concatenate([[self.mover.home.row(), (*first.position, *first.rotation)], *legs[::-1]])


def _batch() -> pushing.Batch:
    starts = pointer(np.zeros(2 * _MOST_IN_BATCH, np.int64), tuple[int, int])
    return pushing.Batch(starts, visits=pointer(records(pushing.Visit, _MOST_IN_BATCH * pushing.MOST_STEPS)))


def _hints(mover: Mover) -> Floats:
    """Along its edges, about its axes, and both at once; the likeliest first."""
    ways = mover.obstacles.ways
    slides = [(way, ZERO, ZERO) for way in ways.vectors[ways.every(mover.group)[:_WAYS]]]
    turns = [
        (along * axis, point - mover.centre, sense * axis)
        for point, axis in ways.axes(mover.group)
        for along in (0, 1, -1)
        for sense in (1, -1)
    ]
    return np.array([each for pair in itertools.zip_longest(slides, turns) for each in pair if each], float)
