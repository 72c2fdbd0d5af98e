"""Each procedure, from its table of samples to its outcome. A live run fills the same table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vrworkbench.calibration import samples
from vrworkbench.calibration.accuracy import STATED_ACCURACY, Gauge, check_accuracy
from vrworkbench.calibration.corrections import Placement, ScreenCorners
from vrworkbench.calibration.delay import Stream, find_delay, paired
from vrworkbench.calibration.distortion import fit_carried, fit_distortion
from vrworkbench.calibration.eyes import fit_eyes
from vrworkbench.calibration.hand_eye import fit_hand_eye
from vrworkbench.calibration.outcome import Outcome, UndeterminedError
from vrworkbench.calibration.pivot import fit_pivot
from vrworkbench.calibration.rigid import fit_rigid, refresh_heading
from vrworkbench.calibration.screens import fit_screens
from vrworkbench.calibration.survey import fit_survey
from vrworkbench.errors import InputError
from vrworkbench.files.tables import Table
from vrworkbench.spatial.pose import Floats

MAX_SAMPLES = 100_000


@dataclass(frozen=True)
class Options:
    """Each procedure reads those that concern it."""

    units: samples.Units = field(default_factory=samples.Units)
    robust: bool = False
    earlier: Placement | None = None
    screens: Sequence[ScreenCorners] = ()
    level: bool = True
    second: Table | None = None
    delay: float | None = None
    gauges: Sequence[Gauge] = ()
    limit: float = STATED_ACCURACY["3D"]


class Solved(NamedTuple):
    """For each of the outcome's samples, its line in the file and a label for messages."""

    outcome: Outcome
    lines: list[int]
    labels: list[str]


def solve(procedure: str, table: Table, options: Options) -> Solved:
    if len(table.rows) > MAX_SAMPLES:
        raise InputError(
            f"{table.path}: more than the limit of {MAX_SAMPLES:,} samples. Keep every tenth row."
        )
    outcome, some = _PROCEDURES[procedure](table, options)
    rows = list(range(len(table.rows)) if some is None else some)
    names = samples.read_names(table)
    lines = [table.lines[row] for row in rows]
    labels = [
        f"line {table.lines[row]}" + (f' "{names[row][:40]}"' if names and names[row] else "") for row in rows
    ]
    outcome.warnings += outcome.outlier_warnings(labels)
    return Solved(outcome, lines, labels)


_Found = tuple[Outcome, Iterable[int] | None]


def _pivot(table: Table, options: Options) -> _Found:
    return fit_pivot(samples.read_poses(table, options.units.first), robust=options.robust), None


def _register(table: Table, options: Options) -> _Found:
    return fit_rigid(*samples.read_point_pairs(table, options.units), robust=options.robust), None


def _refresh(table: Table, options: Options) -> _Found:
    assert options.earlier
    if samples.count_numbers(table) >= 6:
        return refresh_heading(options.earlier, *samples.read_point_pairs(table, options.units)), None
    points, landmarks = samples.read_points(table, options.units.first), options.earlier.landmarks
    if len(points) != len(landmarks):
        raise UndeterminedError(
            f"{len(points)} points for the result's {len(landmarks)} landmarks. Touch those, in their order; "
            "or give six columns, a point and its target."
        )
    return refresh_heading(options.earlier, points, np.array(landmarks)), None


def _screens(table: Table, options: Options) -> _Found:
    known = {screen.name.casefold(): screen.name for screen in options.screens}
    if touched := samples.read_screen_points(table, options.units.first, known):
        return fit_screens(touched, robust=options.robust), None
    points = samples.read_points(table, options.units.first)
    tags = samples.read_names(table) or [""] * len(points)
    return fit_survey(points, tags, options.screens, level=options.level, robust=options.robust)


def _eyes(table: Table, options: Options) -> _Found:
    return fit_eyes(*samples.read_sightings(table, options.units.first), robust=options.robust), None


def _hand_eye(table: Table, options: Options) -> _Found:
    units, delay, notes = options.units, options.delay, []
    if options.second:
        hands, eyes = samples.read_poses(table, units.first), samples.read_poses(options.second, units.second)
    else:
        hands, eyes = samples.read_pose_pairs(table, units, ("hand", "eye"))
    times = samples.read_times(table)
    needed = options.second is not None or delay is not None
    if not needed and (times is None or (np.diff(times) <= 0).any() or not Stream(times, hands).continuous):
        return fit_hand_eye(hands, eyes, robust=options.robust), None
    first, second = _stream(table, hands), _stream(options.second or table, eyes)
    if delay is None:
        try:
            delay = find_delay(first, second)
        except UndeterminedError as error:
            if needed:
                raise
            notes.append(f"The delay is taken as 0: {error}")
    rows, later = paired(first, second, delay or 0.0)
    outcome = fit_hand_eye(hands[rows], later, robust=options.robust, delay=delay)
    outcome.warnings += notes
    if len(rows) < len(hands):
        outcome.facts["Rows with no partner in time"] = str(len(hands) - len(rows))
    return outcome, rows


def _stream(table: Table, poses: Floats) -> Stream:
    times = samples.read_times(table)
    if times is None or len(times) < 2:
        raise InputError(
            f'{table.path}: a delay needs a recording with a column "time", in seconds. Add one.'
        )
    if (backwards := np.diff(times) <= 0).any():
        raise table.error(
            int(backwards.argmax()) + 1, "time does not rise. Sort the rows, and remove repeats."
        )
    return Stream(times, poses)


def _distortion(table: Table, options: Options) -> _Found:
    if samples.count_numbers(table) < 14:
        return fit_distortion(*samples.read_point_pairs(table, options.units), robust=options.robust), None
    carried = any(name.startswith("carrier") for name in table.header)
    poses = samples.read_pose_pairs(table, options.units, ("measured", "carrier" if carried else "true"))
    return (fit_carried if carried else fit_distortion)(*poses, robust=options.robust), None


def _check(table: Table, options: Options) -> _Found:
    points = samples.read_points(table, options.units.first)
    names = samples.read_names(table) or ["the seat"] * len(points)
    return check_accuracy(names, points, options.gauges, options.limit, robust=options.robust), None


_PROCEDURES: dict[str, Callable[[Table, Options], _Found]] = {
    "pivot": _pivot,
    "register": _register,
    "refresh": _refresh,
    "screens": _screens,
    "eyes": _eyes,
    "hand-eye": _hand_eye,
    "distortion": _distortion,
    "check": _check,
}
