"""Kitamura, Yee and Kishino's tasks A, B and C: set a cube against one, two or three others."""

import random
from collections.abc import Sequence
from itertools import product

from vrworkbench.files.settings import Settings
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, add_scaled
from vrworkbench.studies.averages import Level, Row, mean, means, normalised, spread, where
from vrworkbench.studies.kind import Attempt, Trial
from vrworkbench.studies.placing import summaries
from vrworkbench.studies.placing.attempt import ANGLE, DISTANCE, KEYS, TIME, Placing
from vrworkbench.studies.placing.blocks import bench, box
from vrworkbench.studies.placing.goals import Goal, corners_on
from vrworkbench.studies.placing.kind import PASTELS, PlacingKind, side_of
from vrworkbench.studies.placing.summaries import MODE_WORDS, millimetres
from vrworkbench.studies.sections import Averages, Section
from vrworkbench.studies.study_file import choices, distances

EDGE, APART = 0.07, 0.14
MODES = ("none", "collision", "aid")
TABLE_6 = {"A": {DISTANCE: 35, ANGLE: 71, TIME: 21}, "B": {DISTANCE: 59, ANGLE: 99, TIME: 41}}

_HEIGHT = 0.08  # of the lowest cubes' centres: clear of the bench, which would otherwise be a face to snap to
_WORDS = {
    "A": "Put the pink cube on top of the other, corner on corner.",
    "B": "Put the pink cube into the angle between the other two, corner on corner.",
    "C": "Put the pink cube into the corner between the other three, corner on corner.",
}
_DEFINITIONS = (
    "Time is from grasp to release. Distance error is the sum over the 4, 6 or 7 vertices that should meet. "
    "Angle error is the sum of azimuth, elevation and roll."
)


class Alignment(PlacingKind):
    name = "alignment"
    keys = ("tasks", "modes", "levels", *KEYS)
    blocks = ("task", "mode")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tasks = choices(settings, "tasks", _WORDS, _WORDS)
        self._modes = choices(settings, "modes", MODES, MODES)
        self._levels = distances(settings, "levels", (), EDGE / 2)
        self.factors = {"task": self._tasks, "mode": self._modes}
        if self._levels:
            self.factors = {**self.factors, "level": self._levels}

    def attempt(self, trial: Trial) -> Attempt:
        task, side, cube = str(trial.condition["task"]), side_of(trial), box(EDGE, EDGE, EDGE)
        directions: tuple[Vector, ...] = ((0.0, 0.0, -1.0), (-side, 0.0, 0.0), (0.0, 1.0, 0.0))
        towards, target = directions[: "ABC".index(task) + 1], (-side * EDGE / 2, EDGE, _HEIGHT + EDGE)
        fixed = [
            cube.part(name, Pose(add_scaled(target, direction, EDGE)), color, fixed=True)
            for name, direction, color in zip(
                ("below", "beside", "behind"), towards, PASTELS[1:], strict=False
            )
        ]
        start = self.setting.start(
            (target[0] + side * APART, target[1] - APART, _HEIGHT), random.Random(trial.seed)
        )
        held = cube.part("cube", start, PASTELS[0])
        goal = Goal(
            held, cube, "below", Pose((0.0, 0.0, EDGE)), corners_on(cube, *towards), towards, _WORDS[task]
        )
        return Placing([bench(0.6, 0.4), *fixed], [goal], self.feedback(trial))

    def sections(self, rows: Sequence[Row]) -> list[Section]:
        groups: dict[str, dict[str, Level]] = {task: {"task": task} for task in self._tasks}
        if self._levels:
            pairs = product(self._tasks, self._levels)
            groups = {
                f"{task}, {millimetres(level)}": {"task": task, "level": level} for task, level in pairs
            }
        found = [summaries.by_mode(rows, groups, self._modes, _DEFINITIONS, "Task")]
        if {"aid", "none"} <= set(self._modes):
            published = None if self._levels else TABLE_6
            source = "Kitamura's table 6"
            text = f"{source} is from five people. " * bool(published) + self.contact_note
            found.append(summaries.gains(rows, groups, "Task", published, source, text))
        if self._levels:
            return [*found, self._efficiency(rows)]
        plots = [
            summaries.against_time(where(rows, task=task), self._modes, measure, f"Task {task}")
            for measure in (DISTANCE, ANGLE)
            for task in self._tasks
        ]
        return [*found, Section("Every trial", "Each error against the time that it took.", plots=plots)]

    def _efficiency(self, rows: Sequence[Row]) -> Section:
        keys = list(product(self._tasks, self._modes, self._levels))
        times = [means(where(rows, task=task, mode=mode, level=level), TIME) for task, mode, level in keys]
        cells, ticks = dict(zip(keys, normalised(times), strict=True)), list(map(millimetres, self._levels))
        table = [["Task", "Mode", *ticks]]
        for task, mode in product(self._tasks, self._modes):
            table.append(
                [task, MODE_WORDS[mode], *(spread(cells[task, mode, each], 0) for each in self._levels)]
            )
        plots = [
            Averages(
                f"Task {task}",
                "Required error per vertex",
                "Normalised time (%)",
                ticks,
                {
                    MODE_WORDS[mode]: [cells[task, mode, each] for each in self._levels]
                    for mode in self._modes
                },
                "lines",
            )
            for task in self._tasks
        ]
        text = (
            "Kitamura's equation 7: each participant's mean times run from 0 % at their quickest condition "
            "to 100 % at their slowest. Only those who have done every condition count."
        )
        figures = [
            {"task": task, "mode": mode, "level": level, "percent": mean(cell)}
            for (task, mode, level), cell in cells.items()
        ]
        return Section("Normalised time (%)", text, table, plots, {"normalised_times": figures})


KIND = Alignment
