"""Where a viewer's eyes are, from the sensor on the glasses."""

import numpy as np

from vrworkbench.calibration.corrections import Eyes
from vrworkbench.calibration.outcome import (
    Mask,
    Outcome,
    UndeterminedError,
    degrees,
    lengths,
    millimetres,
    require_samples,
)
from vrworkbench.calibration.poses import assemble, inverted, to_pose
from vrworkbench.calibration.rigid import pose_facts
from vrworkbench.calibration.validation import Rows, find_outliers, held_out
from vrworkbench.spatial.pose import Floats

LEAST_SPREAD = np.radians(4)
USUAL_SEPARATION = (0.05, 0.078)
POSSIBLE_SEPARATION = (0.03, 0.1)


def fit_eyes(
    is_right: Mask, sensors: Floats, near: Floats, far: Floats | None, *, robust: bool = False
) -> Outcome:
    """Each eye saw `near` cover `far`, so it is where those lines meet in the sensor's frame.

    Without `far`, the near points were touched at the eyes themselves. All are in the room frame.
    """
    count, back = len(sensors), inverted(sensors)
    points = (back[:, :3, :3] @ near[..., None])[..., 0] + back[:, :3, 3]
    across, forward = np.tile(np.eye(3), (count, 1, 1)), np.array([0.0, 1.0, 0.0])
    if far is not None:
        if lengths(far - near).min(initial=1) < 0.05:
            raise UndeterminedError(
                "a near point is at its target. Hold the tip well in front of the screen."
            )
        sights = (back[:, :3, :3] @ (far - near)[..., None])[..., 0] / lengths(far - near)[:, None]
        across, forward = across - sights[:, :, None] * sights[:, None, :], sights.sum(axis=0)
    residuals, unseen = np.zeros((count, 3)), np.zeros(count)
    outliers, used = np.zeros(count, dtype=bool), np.ones(count, dtype=bool)
    outcome = Outcome("Eyes", None, near, residuals, unseen, outliers, used)
    least = 1 if far is None else 2
    left, right = (
        _fit_eye(name, np.flatnonzero(own), points[own], across[own], least, outcome, robust)
        for name, own in (("left", ~is_right), ("right", is_right))
    )
    separation = float(lengths(right - left))
    if not POSSIBLE_SEPARATION[0] < separation < POSSIBLE_SEPARATION[1]:
        raise UndeterminedError(
            f"the eyes come out {millimetres(separation)} apart. Check --unit, and shut the other eye."
        )
    x = (right - left) / separation
    z = np.cross(x, forward if far is not None or abs(x[1]) < 0.9 else (1.0, 0.0, 0.0))
    z /= lengths(z)
    if far is not None and (sensors[:, 2, :3] @ z).mean() < -0.3:
        raise UndeterminedError(
            "the head comes out upside down, so left and right are swapped. Relabel them."
        )
    head = to_pose(assemble(np.column_stack([x, np.cross(z, x), z]), (left + right) / 2))
    outcome.correction = Eyes(head, separation)
    outcome.values = {"left": left, "right": right, "separation": separation}
    outcome.values |= {"position": head.position, "rotation": head.rotation}
    outcome.facts = {
        "Separation": millimetres(separation),
        "Left eye, in the sensor's frame": millimetres(*left),
        "Right eye, in the sensor's frame": millimetres(*right),
        **pose_facts(head, "head"),
    }
    if not USUAL_SEPARATION[0] <= separation <= USUAL_SEPARATION[1]:
        outcome.warnings.append(
            f"A separation of {millimetres(separation)} is unusual. Check it with a ruler."
        )
    return outcome


def _fit_eye(
    name: str, places: Rows, points: Floats, across: Floats, least: int, outcome: Outcome, robust: bool
) -> Floats:
    require_samples(len(points), least, f"points for the {name} eye")

    def solve(rows: Rows) -> Floats:
        pulls = (across[rows] @ points[rows, :, None]).sum(axis=0)[:, 0]
        return np.asarray(np.linalg.lstsq(across[rows].sum(axis=0), pulls)[0], dtype=float)

    def misses(rows: Rows) -> Floats:
        return (across @ (points - solve(rows))[..., None])[..., 0]

    def refit(rows: Rows) -> Floats:
        return lengths(misses(rows))

    outliers = find_outliers(refit, len(points), least)
    used = ~(outliers & robust)
    spread = np.arcsin(np.sqrt(np.clip(np.linalg.eigvalsh(across[used].mean(axis=0))[0], 0, 1)))
    if spread < LEAST_SPREAD:
        raise UndeterminedError(
            f"the {name} eye's sight lines are nearly parallel in the glasses' frame ({degrees(spread)}), so "
            "its depth cannot be determined. Keep facing ahead, and move only the eye to each target."
        )
    outcome.residuals[places] = misses(np.flatnonzero(used))
    outcome.outliers[places], outcome.used[places] = outliers, used
    unseen = held_out(refit, used, least)
    if unseen is None or outcome.held_out is None:
        outcome.held_out = None
    else:
        outcome.held_out[places] = unseen
    return solve(np.flatnonzero(used))
