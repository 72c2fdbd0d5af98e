"""The rigid transform between two sets of points, and whether they allow one."""

import numpy as np

from vrworkbench.calibration.corrections import Placement
from vrworkbench.calibration.mistakes import MIRRORED, size_warnings, wrong_scale
from vrworkbench.calibration.outcome import (
    Outcome,
    UndeterminedError,
    degrees,
    lengths,
    millimetres,
    require_samples,
    rms,
)
from vrworkbench.calibration.poses import assemble, inverted, nearest_rotation, to_pose, turned, turns
from vrworkbench.calibration.validation import SMALLEST_OUTLIER, Rows, find_outliers, held_out
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Vector, vector

MOVED_IN_REFRESH = 0.003


def fit_rigid(points: Floats, targets: Floats, *, robust: bool = False) -> Outcome:
    """Solve target = R · point + t by least squares, with R a proper rotation."""
    require_samples(len(points), 3, "points")
    warnings = check_same_shape(points, targets, ("points", "targets"))

    def refit(rows: Rows) -> Floats:
        return lengths(moved(solve_rigid(points[rows], targets[rows]), points) - targets)

    outliers = find_outliers(refit, len(points), 3)
    used = ~(outliers & robust)
    _require_breadth(points[~outliers], targets[~outliers], rms(refit(np.flatnonzero(~outliers))[~outliers]))
    if not outliers.any() and (error := rms(refit(np.arange(len(points))))) > 0.05 * _size(targets):
        warnings.append(
            f"The points miss by {millimetres(error)}, which is much for their spread. Check each, "
            "or add points so that an outlier can be told from the rest."
        )
    matrix = solve_rigid(points[used], targets[used])
    pose = to_pose(matrix)
    return Outcome(
        "Tracker to room",
        Placement(pose, _landmarks(targets[~outliers])),
        targets,
        moved(matrix, points) - targets,
        held_out(refit, used, 3),
        outliers,
        used,
        {"position": pose.position, "rotation": pose.rotation},
        pose_facts(pose),
        warnings + size_warnings(float(np.ptp(targets, axis=0).max()), 50, "The points span"),
    )


def refresh_heading(earlier: Placement, points: Floats, targets: Floats) -> Outcome:
    """Turn an arm about its base axis, which is all that homing changes.

    One unknown from three points leaves eight numbers to show whether the base has moved as well.
    """
    require_samples(len(points), 2, "points")
    matrix = earlier.room_from_tracker.matrix()
    wanted = moved(inverted(matrix), targets)
    if min(lengths(points[:, :2]).max(), lengths(wanted[:, :2]).max()) < 0.05:
        raise UndeterminedError("the points are on the arm's base axis. Touch points well to its side.")
    products = (wanted[:, :2] @ (1, 1j)) * (points[:, :2] @ (1, -1j))

    def placed(rows: Rows) -> Floats:
        return matrix @ turned(np.array([0, 0, np.angle(products[rows].sum())]))

    def refit(rows: Rows) -> Floats:
        return lengths(moved(placed(rows), points) - targets)

    rows, used = np.arange(len(points)), np.ones(len(points), dtype=bool)
    if (error := rms(refit(rows))) > MOVED_IN_REFRESH:
        raise UndeterminedError(
            f"no heading puts the points on their targets (they miss by {millimetres(error)}). Check their "
            "order and unit, and home the arm again. If its base has moved, use `calibrate register`."
        )
    pose, change = to_pose(placed(rows)), float(np.angle(products.sum()))
    return Outcome(
        "Arm heading",
        Placement(pose, earlier.landmarks),
        targets,
        moved(placed(rows), points) - targets,
        held_out(refit, used, 1),
        ~used,
        used,
        {"position": pose.position, "rotation": pose.rotation, "heading_change": change},
        {"Change of heading": degrees(change), **pose_facts(pose)},
    )


def solve_rigid(points: Floats, targets: Floats) -> Floats:
    start, end = points.mean(axis=0), targets.mean(axis=0)
    rotation = nearest_rotation((targets - end).T @ (points - start))
    return assemble(rotation, end - rotation @ start)


def moved(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def extents(points: Floats) -> Floats:
    """The RMS spread along each principal axis, largest first."""
    variances = np.linalg.eigvalsh(np.cov(points.T, bias=True))[::-1]
    return np.asarray(np.sqrt(np.maximum(variances, 0.0)))


def pose_facts(pose: Pose, name: str = "") -> dict[str, str]:
    quaternion = ", ".join(f"{value:.5f}" for value in pose.rotation)
    angle = degrees(float(lengths(turns(pose.matrix()))))
    return {
        f"{name} position".strip().capitalize(): millimetres(*pose.position),
        f"{name} rotation".strip().capitalize(): f"{quaternion} ({angle})",
    }


def check_same_shape(
    points: Floats, targets: Floats, names: tuple[str, str], stretch: float = 0.15
) -> list[str]:
    """Refuse sets that differ by a mirror, by more than `stretch` in scale, or altogether."""

    def misfit(rows: Rows, hand: float) -> Floats:
        scaled = points * (hand * _size(targets[rows]) / max(_size(points[rows]), 1e-12))
        return lengths(moved(solve_rigid(scaled[rows], targets[rows]), scaled) - targets)

    def refit(rows: Rows) -> Floats:
        return min(misfit(rows, 1), misfit(rows, -1), key=lambda found: float(np.median(found)))

    rows = np.flatnonzero(~find_outliers(refit, len(points), 3))
    _require_breadth(points[rows], targets[rows], 0.0)
    size, count = _size(targets[rows]), len(rows)
    proper, mirrored = (rms(misfit(rows, hand)[rows]) for hand in (1, -1))
    scale = size / max(_size(points[rows]), 1e-12)
    # In a nearly flat set, noise alone may favour the reflection; few points make that likelier.
    thick = extents(targets[rows])[2] > 0.02 * size
    reflects = proper > (1.5 + 8 / max(count - 2, 1)) * mirrored and mirrored < 0.3 * size
    if thick and reflects:
        also = f" Also, {wrong_scale(scale, *names)}" if abs(np.log(scale)) > 0.5 else ""
        raise UndeterminedError(MIRRORED + also)
    _require_breadth(points[rows] * scale, targets[rows], proper if proper < 0.3 * size else 0.0)
    if proper > 0.5 * size:
        raise UndeterminedError(
            f"the {names[0]} and the {names[1]} do not have the same shape. Check that each row holds one "
            "point, then its partner, and that no row is out of step."
        )
    if abs(np.log(scale)) > max(stretch, 2 * proper / size):
        raise wrong_scale(scale, *names)
    if reflects and count > 5 and proper > SMALLEST_OUTLIER:
        return [
            f"One frame may be mirrored: a reflection misses by {millimetres(mirrored)}, and the best "
            f"rotation by {millimetres(proper)}. The points are nearly flat; add some off their plane."
        ]
    if (
        stretch < 0.2
        and abs(scale - 1) > max(0.005, 5 * proper / size / np.sqrt(3 * count - 7))
        and count > 4
    ):
        return [
            f"The {names[1]} are {scale:.4f} times the scale of the {names[0]}. Check the tracker's scale."
        ]
    return []


def _size(points: Floats) -> float:
    return rms(lengths(points - points.mean(axis=0)))


def _require_breadth(points: Floats, targets: Floats, error: float) -> None:
    for length, breadth, _ in (extents(points), extents(targets)):
        if length < 1e-7:
            raise UndeterminedError("the points all coincide. Touch points that are far apart.")
        if breadth < 0.01 * length or (breadth < 1.5 * error and breadth < 0.3 * length):
            raise UndeterminedError(
                "the points are collinear, or as nearly on one line as their noise, so the rotation about "
                "that line cannot be determined. Add points well off the line."
            )


def _landmarks(targets: Floats) -> tuple[Vector, ...]:
    """Three that make a large triangle, in the order that they were touched."""
    first = int(lengths(targets - targets.mean(axis=0)).argmax())
    offsets = targets - targets[first]
    second = int(lengths(offsets).argmax())
    third = int(lengths(np.cross(offsets, offsets[second])).argmax())
    return tuple(vector(targets[row]) for row in sorted((first, second, third)))
