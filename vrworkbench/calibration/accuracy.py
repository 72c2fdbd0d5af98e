"""An accuracy check: seats touched from many directions, and known distances between them."""

from collections.abc import Sequence

import numpy as np

from vrworkbench.calibration.outcome import Mask, Outcome, UndeterminedError, lengths, millimetres, rms
from vrworkbench.calibration.validation import find_outliers
from vrworkbench.errors import unknown
from vrworkbench.spatial.pose import Floats

Gauge = tuple[str, str, float]

# The makers' figures, by model.
STATED_ACCURACY = {"3D": 0.00038, "3DX": 0.00023, "3DL": 0.00064}


def check_accuracy(
    names: Sequence[str], points: Floats, gauges: Sequence[Gauge], limit: float, *, robust: bool = False
) -> Outcome:
    """Passes if the RMS scatter about each seat, and every gauge's error, are within `limit`."""
    count, seats = len(points), np.array(names)
    residuals, unseen = np.zeros((count, 3)), np.zeros(count)
    outliers, used = np.zeros(count, dtype=bool), np.ones(count, dtype=bool)
    outcome = Outcome("Accuracy check", None, points, residuals, unseen, outliers, used)
    centres = {}
    for name in dict.fromkeys(names):
        rows = np.flatnonzero(seats == name)
        if len(rows) < 3:
            raise UndeterminedError(
                f'"{name}" has too few touches ({len(rows)}). Touch it from 3 or more sides.'
            )
        own = points[rows]
        outliers[rows] = _stray(own)
        used[rows] = ~(outliers[rows] & robust)
        kept = int(used[rows].sum())
        centres[name] = own[used[rows]].mean(axis=0)
        residuals[rows] = own - centres[name]
        unseen[rows] = lengths(residuals[rows]) * np.where(used[rows], kept / max(kept - 1, 1), 1)
        outcome.facts[f"Scatter at {name}, RMS"] = millimetres(rms(lengths(residuals[rows][used[rows]])))
    if not centres:
        raise UndeterminedError("there are no touches. Touch a seat from 3 or more sides.")
    distances = []
    for start, end, true in gauges:
        for name in (start, end):
            if name not in centres:
                raise UndeterminedError(f"--gauge: {unknown('point', name, centres)}")
        measured = float(lengths(centres[end] - centres[start]))
        if not 0.6 < measured / true < 1.6:
            raise UndeterminedError(
                f'"{start}" and "{end}" are {millimetres(measured)} apart, but the gauge is '
                f"{millimetres(true)}. Check --unit; 25.4 times too small is inches taken for millimetres."
            )
        distances.append(
            {"points": (start, end), "true": true, "measured": measured, "error": measured - true}
        )
        outcome.facts[f"{start} to {end}"] = f"{millimetres(measured)}, off by {millimetres(measured - true)}"
    errors = [abs(float(lengths(centres[end] - centres[start])) - true) for start, end, true in gauges]
    worst = max([outcome.figures["rms"], *errors])
    outcome.values = {"passed": worst <= limit, "limit": limit, "points": centres, "distances": distances}
    outcome.facts["Verdict"] = f"{'passes' if worst <= limit else 'fails'} a limit of {millimetres(limit)}"
    if worst > limit:
        outcome.warnings.append(
            f"The error of {millimetres(worst)} is over the limit of {millimetres(limit)}. Home the arm "
            "again, tighten the tip, clamp the base, and measure the tip with `calibrate pivot`."
        )
    return outcome


def _stray(points: Floats) -> Mask:
    return find_outliers(lambda rows: lengths(points - points[rows].mean(axis=0)), len(points), 1)
