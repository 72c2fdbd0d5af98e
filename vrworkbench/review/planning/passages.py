"""Poses in which a slit of one part is over a thin place of the other, as in a ring puzzle.

Pushes seldom hit on those, since both must be in the right place at once, and nothing leads up to them.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.surface import across
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.narrows import SAMPLES, Narrows, narrows_of
from vrworkbench.review.planning.rough import Rough
from vrworkbench.spatial.pose import Floats

_RAY_WORK = 100
_SPINS, _WAYS, _KEPT = 36, 12, 12
_RUN, _STRIDES = 1.3, 40  # how far before it the way in starts, in the two parts' thicknesses


def passages(mover: Mover, rough: Rough, host: Body) -> Floats:
    """Rows of two frames: one from which it slides straight to the other, in which it is passing."""
    (own_slits, own_notches, own), (slits, notches, theirs) = map(narrows_of, (mover.group[0], host))
    mover.obstacles.fits.budget.spend(4 * SAMPLES * _RAY_WORK)
    slack = 2 * (rough.widening + rough.give)
    pairs = [(a, b) for a, b in product(own_slits, notches) if b.width - slack < a.width < theirs]
    pairs += [(a, b) for a, b in product(own_notches, slits) if a.width - slack < b.width < own]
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
        peaks = np.flatnonzero((gaps >= np.roll(gaps, 2)) & (gaps >= np.roll(gaps, -2)) & (gaps > -0.1 * run))
        freed = (rough.relieved(rows[row]) for row in peaks[:: len(peaks) // _KEPT + 1])
        for key in (each for each in freed if each is not None):
            for way in ways:
                entry = np.concatenate((key[:3] + run * way, key[3:]))
                if rough.join(key, entry, _STRIDES) is not None:
                    yield np.concatenate((entry, key))
