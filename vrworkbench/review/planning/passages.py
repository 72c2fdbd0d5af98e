"""Poses in which a slit of one part is over a thin place of the other, as in a ring puzzle.

Pushes seldom hit on those, since both must be in the right place at once, and nothing leads up to them.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import across
from vrworkbench.review.planning.kernels.touching import LEVER
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.narrows import SAMPLES, Narrows, narrows_of
from vrworkbench.review.planning.rough import Rough
from vrworkbench.spatial.pose import Floats

_RAY_WORK, _MOST_PAIRS = 100, 16
_SPINS, _WAYS, _KEPT = 36, 12, 12
# How far before it the way in starts, in the two parts' thicknesses. In a maze there is no room for more.
_RUN, _STRIDES = 0.6, 40
_SAMPLE, _AIMS = 2000, 100  # places that are looked at in each turn, and passages that are made for
_NEAR = 0.3  # of the group's radius: a way in that is nearer is no likelier to be got to


def passages(mover: Mover, rough: Rough, host: Body) -> Floats:
    """Rows of two frames: one from which it slides straight to the other, in which it is passing."""
    (own_slits, own_notches, own), (slits, notches, theirs) = map(narrows_of, (mover.group[0], host))
    mover.obstacles.fits.budget.spend(4 * SAMPLES * _RAY_WORK)
    slack = 2 * (rough.widening + rough.give)
    pairs = [(a, b) for a, b in product(own_slits, notches) if b.width - slack < a.width < theirs]
    pairs += [(a, b) for a, b in product(own_notches, slits) if a.width - slack < b.width < own]
    if len(mover.obstacles.bodies) > 2:  # no puzzle, where a groove's every stretch would be tried
        pairs = pairs[:_MOST_PAIRS]
    found = [row for pair in pairs for row in _through(mover, rough, *pair, _RUN * (own + theirs))]
    return np.reshape(found, (-1, 14))


def _through(mover: Mover, rough: Rough, own: Narrows, other: Narrows, run: float) -> Iterator[Floats]:
    """For each spin about their common axis in which it fits best."""
    angles = np.arange(_WAYS) * math.tau / _WAYS
    ways = np.column_stack((np.cos(angles), np.sin(angles))) @ across(other.axis)
    spins = Rotation.from_rotvec(np.outer(np.arange(_SPINS) * math.tau / _SPINS, other.axis))
    for sense in (1, -1):
        turns = spins * Rotation.align_vectors(sense * other.axis, own.axis)[0]
        rows = np.column_stack((other.point + turns.apply(mover.centre - own.point), turns.as_quat()))
        gaps = rough.gaps(rows)
        peaks = np.flatnonzero((gaps >= np.roll(gaps, 2)) & (gaps >= np.roll(gaps, -2)) & (gaps > -0.2 * run))
        freed = (rough.relieved(rows[row]) for row in peaks[:: len(peaks) // _KEPT + 1])
        for key in (each for each in freed if each is not None):
            for way in ways:
                entry = np.concatenate((key[:3] + run * way, key[3:]))
                if rough.join(key, entry, _STRIDES) is not None:
                    yield np.concatenate((entry, key))


class Aims:
    """A maze has many passages, of which few can be got to from the places found so far."""

    def __init__(self, passages: Floats, radius: float) -> None:
        self._radius, self._random = radius, np.random.default_rng(0)
        self._entries, self._tries = self._spread(passages[:, :7]), np.ones(len(passages))

    def next(self, places: Floats) -> Indices:
        """Rows of a place and a passage near it: the nearest, of those that have been tried least."""
        if not len(self._tries):
            return np.empty((0, 2), np.int64)
        # The newest may lie beyond a passage.
        sample = (len(places) * (1 - self._random.random(_SAMPLE) ** 2)).astype(np.int64) % len(places)
        apart = cdist(self._entries, self._spread(places[sample]))
        chosen = np.argsort((apart.min(axis=1) + _NEAR) ** 3 * self._tries, kind="stable")[:_AIMS]
        self._tries[chosen] += 1
        return np.column_stack((sample[apart[chosen].argmin(axis=1)], chosen))

    def _spread(self, rows: Floats) -> Floats:
        """Points that are about as far apart, in radii, as the group's are in these poses."""
        turns = Rotation.from_quat(rows[:, 3:]).as_matrix() if len(rows) else np.empty((0, 9))
        return np.column_stack((rows[:, :3] / self._radius, turns.reshape(-1, 9) * LEVER / math.sqrt(2)))
