"""Outliers and held-out error, for any fit that can be repeated on some of its samples."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vrworkbench.calibration.outcome import Mask
from vrworkbench.spatial.pose import Floats

Rows = NDArray[np.intp]
# Fits the given rows, and returns every sample's distance from that fit.
Refit = Callable[[Rows], Floats]

OUTLIER_MEDIANS = 4.0
SMALLEST_OUTLIER = 0.0005
_TRIALS = 120


def find_outliers(refit: Refit, count: int, least: int) -> Mask:
    """Start from the least median of fits to `least` samples, which many outliers cannot pull."""
    outliers = np.zeros(count, dtype=bool)
    if count < least + 2:
        return outliers
    if math.comb(count, least) <= _TRIALS:
        trials = [np.array(rows) for rows in itertools.combinations(range(count), least)]
    else:
        random = np.random.default_rng(0)
        trials = [random.choice(count, least, replace=False) for _ in range(_TRIALS)]
    middle = (count + least - 1) // 2
    distances = min(
        map(refit, [np.arange(count), *trials]), key=lambda one: np.partition(one, middle)[middle]
    )
    kept = np.argsort(distances)[: middle + 1]
    for _ in range(10):
        distances = refit(kept)
        # A fit to few samples hugs them, and says little about the noise.
        allowance = 1 + 2 * least / max(len(kept) - least + 1, 1)
        limit = max(OUTLIER_MEDIANS * allowance * float(np.median(distances[kept])), SMALLEST_OUTLIER)
        outliers = distances > limit
        if np.array_equal(np.flatnonzero(~outliers), kept):
            break
        kept = np.flatnonzero(~outliers)
    return outliers


def held_out(refit: Refit, used: Mask, least: int) -> Floats | None:
    """Each sample's distance from a fit without it.

    Up to 30 samples are left out one at a time. More are left out in ten unbroken runs, because
    neighbours in a recording are nearly copies of each other.
    """
    rows = np.flatnonzero(used)
    if len(rows) <= least:
        return None
    distances = refit(rows)
    for fold in np.array_split(rows, len(rows) if len(rows) <= 30 else 10):
        distances[fold] = refit(np.setdiff1d(rows, fold))[fold]
    return distances
