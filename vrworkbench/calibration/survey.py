"""Make sense of surveyed points that carry only a tag: which screen, which corner, which way is up."""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import ConvexHull

from vrworkbench.calibration.corrections import ScreenCorners
from vrworkbench.calibration.outcome import (
    Outcome,
    UndeterminedError,
    lengths,
    millimetres,
    require_samples,
)
from vrworkbench.calibration.poses import assemble, inverted, to_pose
from vrworkbench.calibration.rigid import extents, moved
from vrworkbench.calibration.screens import ScreenPoints, fit_screens, principal_axes
from vrworkbench.calibration.validation import Rows, find_outliers
from vrworkbench.spatial.pose import Floats

MAX_SURVEY_POINTS = 5000
_STANDING_VIEWER = np.array([0.0, 0.0, 1.6])
_SAME_PLANE = 0.02


def fit_survey(
    points: Floats,
    tags: Sequence[str],
    known: Sequence[ScreenCorners] = (),
    *,
    level: bool = True,
    robust: bool = False,
) -> tuple[Outcome, Rows]:
    """The screens, and the rows that lie on them.

    A tag is FLOOR, BALLS, SCREEN or a screen's name. `known` screens lend their names and their way up.
    """
    if len(points) > MAX_SURVEY_POINTS:
        raise UndeterminedError(f"more than the limit of {MAX_SURVEY_POINTS:,} points. Use fewer.")
    folded = np.array([tag.casefold() for tag in tags])
    names = {name.casefold(): name for name in (*reversed(tags), *(screen.name for screen in known))}
    # A site may well have a screen called "floor"; in a survey that tag still means the ground.
    floor, balls = points[folded == "floor"], folded == "balls"
    rows = np.flatnonzero((folded != "floor") & ~balls)
    if not len(rows):
        raise UndeterminedError("no point is tagged SCREEN or with a screen's name. Survey the screens too.")
    runs: list[tuple[str, Rows]] = []
    for tag in dict.fromkeys(folded[rows]):
        own = np.flatnonzero(folded[rows] == tag)
        if tag in ("screen", ""):
            runs += [("", own[run]) for run in _split(points[rows[own]])]
        else:
            runs.append((names[tag], own))
    for name, run in runs:
        _require_plane(points[rows[run]], f'screen "{name}"' if name else "the screen")
    frame = np.eye(4)
    if level and len(floor):
        frame = _room_from_survey(floor, [points[rows[run]] for _, run in runs])
    placed = moved(frame, points)
    screens = []
    for name, (_, run) in zip(_named(runs, placed[rows], known), runs, strict=True):
        before = next((screen for screen in known if screen.name == name), None)
        screens.append(ScreenPoints(name, placed[rows[run]], _corners(name, placed[rows[run]], before), run))
    outcome = fit_screens(screens, robust=robust)
    pose = to_pose(frame)
    outcome.values |= {
        "markers": placed[balls],
        "frame": {"position": pose.position, "rotation": pose.rotation},
    }
    if level and len(floor):
        outcome.facts["Room frame"] = "origin amid the FLOOR points, z up, +y into the first upright screen"
        outcome.facts["Floor, out of flat"] = millimetres(float(np.ptp(moved(frame, floor)[:, 2])))
    for number, marker in enumerate(placed[balls], 1):
        outcome.facts[f"Marker {number}"] = millimetres(*marker)
    return outcome, rows


def _require_plane(points: Floats, what: str) -> None:
    require_samples(len(points), 3, f"points on {what}")
    length, breadth, _ = extents(points)
    if breadth <= 0.01 * length:
        raise UndeterminedError(f"the points on {what} are collinear. Add points well off their line.")


def _room_from_survey(floor: Floats, screens: list[Floats]) -> Floats:
    _require_plane(floor, "the floor")
    origin, up = floor.mean(axis=0), principal_axes(floor)[2]
    height = (np.vstack(screens).mean(axis=0) - origin) @ up
    up = up * (np.sign(height) if abs(height) > 0.1 else np.sign(up[2]) or 1.0)
    forward = np.eye(3)[1 if abs(up[1]) < 0.9 else 0]
    for points in screens:
        normal = principal_axes(points)[2]
        if abs(normal @ up) < 0.95:
            forward = normal * (np.sign(normal @ (points.mean(axis=0) - origin - 1.6 * up)) or 1.0)
            break
    right = np.cross(forward, up) / lengths(np.cross(forward, up))
    return inverted(assemble(np.column_stack([right, np.cross(up, right), up]), origin))


def _outline(points: Floats) -> tuple[Floats, Floats, float]:
    """The smallest rectangle round the points: its centre, its two sides, and the share that they fill."""
    axes = principal_axes(points)[:2]
    hull = ConvexHull(points @ axes.T, qhull_options="QJ")
    ring = hull.points[hull.vertices]
    steps = ring - np.roll(ring, 1, axis=0)
    frames = [
        np.array([[x, y], [-y, x]]) for x, y in steps / np.maximum(lengths(steps), 1e-12)[:, None] if x or y
    ]
    # By perimeter, since a right triangle has two enclosing rectangles of equal area.
    sides = min(frames, key=lambda frame: np.ptp(ring @ frame.T, axis=0).sum()) @ axes
    reach = (points - points.mean(axis=0)) @ sides.T
    centre = points.mean(axis=0) + (reach.min(axis=0) + reach.max(axis=0)) / 2 @ sides
    size = np.ptp(reach, axis=0)
    return centre, sides * size[:, None], float(hull.volume / max(size.prod(), 1e-12))


def _split(points: Floats) -> list[Rows]:
    """Runs of points that each fill a flat rectangle, since screens are surveyed one after another."""

    def flat(start: int, end: int) -> bool:
        run = points[start:end]
        return bool(np.ptp(run @ principal_axes(run)[2]) <= _SAME_PLANE * lengths(np.ptp(run, axis=0)))

    @cache
    def best(start: int, screens_left: int) -> tuple[float, tuple[int, ...]]:
        if start == len(points):
            return 0.0, ()
        options = [(np.inf, (len(points),))]
        longest = start + 3
        while screens_left and longest < len(points) and flat(start, longest + 1):
            longest += 1
        # The next screen's first points may lie on the edge that it shares with this one.
        for end in range(max(start + 4, longest - 12), longest + 1):
            if extents(points[start:end])[1] > 0.01 and (fill := _outline(points[start:end])[2]) > 0.9:
                cost, ends = best(end, screens_left - 1)
                options.append((cost + 2 - fill, (end, *ends)))  # type: ignore[arg-type]
        return min(options)

    return [np.arange(*run) for run in itertools.pairwise((0, *best(0, 24)[1]))]


def _facing(points: Floats) -> Floats:
    normal = principal_axes(points)[2]
    return np.asarray(normal * (np.sign(normal @ (_STANDING_VIEWER - points.mean(axis=0))) or 1.0))


def _sides(screen: ScreenCorners) -> Floats:
    return np.asarray(np.array([screen.lower_right, screen.upper_left]) - screen.lower_left)


def _named(runs: list[tuple[str, Rows]], points: Floats, known: Sequence[ScreenCorners]) -> list[str]:
    names = [name for name, _ in runs]
    nameless = [index for index, name in enumerate(names) if not name]
    free = [screen for screen in known if screen.name not in names]
    if free and nameless:
        centres = np.array([np.add(screen.lower_right, screen.upper_left) / 2 for screen in free])
        costs = [lengths(centres - points[runs[index][1]].mean(axis=0)) ** 2 for index in nameless]
        for index, match in zip(*linear_sum_assignment(costs), strict=True):
            names[nameless[index]] = free[match].name
    return [name or f"screen-{number}" for number, name in enumerate(names, 1)]


def _corners(name: str, points: Floats, before: ScreenCorners | None) -> Floats:
    """Shares for the points at the corners; the others only show flatness."""

    def off_plane(rows: Rows) -> Floats:
        heights: Floats = (points - points[rows].mean(axis=0)) @ principal_axes(points[rows])[2]
        return np.abs(heights)

    sound = points[~find_outliers(off_plane, len(points), 3)]
    length, _, depth = extents(sound)
    if depth > 0.05 * length:
        raise UndeterminedError(
            f'the points on "{name}" are not in one plane. Tag each screen\'s points with its name.'
        )
    axes = principal_axes(sound)
    flat = points - np.outer((points - sound.mean(axis=0)) @ axes[2], axes[2])
    centre, sides, _ = _outline(flat)
    normal = _facing(sound)
    upward = np.array([0.0, 1.0, 0.0] if abs(normal[2]) > 0.9 else [0.0, 0.0, 1.0])
    if before:
        upward = _sides(before)[1]
        normal = normal * (np.sign(normal @ np.cross(*_sides(before))) or 1.0)
    up = max([*sides, *-sides], key=lambda side: float(side @ upward / lengths(side)))
    right = max([*sides, *-sides], key=lambda side: float(side @ np.cross(up, normal)))
    places = np.linalg.lstsq(np.transpose([right, up]), (flat - centre).T)[0].T + 0.5
    shares = np.full((len(points), 2), np.nan)
    for corner in itertools.product((0.0, 1.0), repeat=2):
        distances = lengths(places - corner)
        if distances.min() < 0.1:
            shares[distances.argmin()] = corner
    if np.isfinite(shares[:, 0]).sum() < 3:
        raise UndeterminedError(
            f'the points on "{name}" do not mark its corners. Take the picture\'s four corners too, or give '
            "each point's place in the picture in columns u and v."
        )
    return shares
