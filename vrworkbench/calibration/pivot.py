"""A stylus tip, from poses taken while the tip stays in one place."""

import itertools
from collections.abc import Iterator

import numpy as np

from vrworkbench.calibration.corrections import Tip
from vrworkbench.calibration.mistakes import GOOD_SWING, require_turns, size_warnings
from vrworkbench.calibration.outcome import (
    Outcome,
    UndeterminedError,
    degrees,
    lengths,
    millimetres,
    require_samples,
    rms,
)
from vrworkbench.calibration.poses import assemble, with_scalar_first
from vrworkbench.calibration.validation import Rows, find_outliers, held_out
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import vector

_CURE = "Keep the tip in place and tilt the stylus 30° or so to every side."


def fit_pivot(poses: Floats, *, robust: bool = False) -> Outcome:
    """Solve R · tip + t = pivot by least squares."""
    require_samples(len(poses), 4, "poses")
    require_turns(poses, "the stylus", _CURE)

    def refit(rows: Rows) -> Floats:
        return lengths(_residuals(poses, *_solve(poses[rows])))

    outliers = find_outliers(refit, len(poses), 3)
    _require_still_tip(poses[~outliers])
    used = ~(outliers & robust)
    swing = require_turns(poses[used], "the stylus", _CURE)
    tip, pivot = _solve(poses[used])
    residuals = _residuals(poses, tip, pivot)
    uncertainty = rms(lengths(residuals[used])) / np.sqrt(3 * (used.sum() - 2)) / np.sin(swing)
    warnings = size_warnings(float(lengths(tip)), 1.5, "The distance from the sensor to the tip is")
    if swing < GOOD_SWING:
        warnings.append(f"The stylus swung only {degrees(swing)}, so the tip's length is uncertain. {_CURE}")
    return Outcome(
        "Stylus tip",
        Tip(vector(tip)),
        poses[:, :3, 3],
        residuals,
        held_out(refit, used, 3),
        outliers,
        used,
        {"tip": tip, "pivot": pivot, "swing": swing, "uncertainty": uncertainty},
        {
            "Tip, in the sensor's frame": millimetres(*tip),
            "Pivot, in the tracker's frame": millimetres(*pivot),
            "Swing, RMS, in the weakest direction": degrees(swing),
            "Standard error of the tip": millimetres(uncertainty),
        },
        warnings,
    )


def _solve(poses: Floats) -> tuple[Floats, Floats]:
    mean = poses.mean(axis=0)
    centred = poses[:, :3] - mean[:3]
    tip = np.linalg.lstsq(centred[..., :3].reshape(-1, 3), -centred[..., 3].ravel())[0]
    return tip, mean[:3, :3] @ tip + mean[:3, 3]


def _residuals(poses: Floats, tip: Floats, pivot: Floats) -> Floats:
    return poses[:, :3, :3] @ tip + poses[:, :3, 3] - pivot


def _scatter(poses: Floats) -> float:
    return rms(lengths(_residuals(poses, *_solve(poses))))


def _require_still_tip(poses: Floats) -> None:
    poses = poses[:: len(poses) // 300 + 1]
    scatter, travel = _scatter(poses), rms(lengths(poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0)))
    if scatter < max(0.05 * travel, 0.002) or len(poses) < 6:
        return
    best, cause = min((_scatter(other), cause) for other, cause in _other_readings(poses))
    if best < scatter / 4:
        raise UndeterminedError(f"no tip stays still, but one would if {cause}")
    if scatter > max(0.7 * travel, 0.01):
        raise UndeterminedError(
            f"no point of the stylus stays still: the best wanders by {millimetres(scatter)}. {_CURE}"
        )


def _other_readings(poses: Floats) -> Iterator[tuple[Floats, str]]:
    rotations, positions = poses[:, :3, :3], poses[:, :3, 3]
    yield with_scalar_first(poses), "the quaternions are w, x, y, z. Name the columns qw,qx,qy,qz."
    yield assemble(rotations.swapaxes(1, 2), positions), "the rotations are inverted. Transpose them."
    for order, y, z in itertools.product(itertools.permutations(range(3)), (1, -1), (1, -1)):
        yield (
            assemble(rotations, positions[:, order] * (1, y, z)),
            "the positions are mirrored against the rotations. Two axes were swapped or one was negated; "
            "convert both alike.",
        )
