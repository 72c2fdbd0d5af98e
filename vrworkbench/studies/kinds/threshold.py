"""Chanezon, Takemura and Kitamura's first experiment: from how far should a plane attract?"""

import random
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from vrworkbench.files.settings import Settings
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z
from vrworkbench.studies.averages import Measure, Row, mean, means, normalised, spread, where
from vrworkbench.studies.kind import Attempt, Trial
from vrworkbench.studies.placing.attempt import ANGLE, DISTANCE, GRASPS, KEYS, TIME, Placing, Rules
from vrworkbench.studies.placing.blocks import bench, box
from vrworkbench.studies.placing.goals import Lying, corners_on
from vrworkbench.studies.placing.kind import PASTELS, PlacingKind
from vrworkbench.studies.placing.summaries import REPORTED, centimetres
from vrworkbench.studies.sections import Averages, Section
from vrworkbench.studies.study_file import distances

EDGE, WIDTH, APART, LEVEL = 0.06, 0.32, 0.21, 0.002
THRESHOLDS = (0.32, 0.16, 0.08, 0.04, 0.02, 0.01, 0.005, 0.0025, 0.002)
ENOUGH = 10.0  # per cent of the normalised time: nine tenths of the possible gain

_TIMES = (
    Measure("time_1", "One cube", "s"),
    Measure("time_2", "Two cubes", "s"),
    Measure("time", "Three cubes", "s"),
)
_THICKNESS, _TOP, _DOWN = 0.004, 0.03, (0.0, 0.0, -1.0)
_WORDS = "Lay the three cubes on the square, bottom down, from left to right."


class Threshold(PlacingKind):
    name = "threshold"
    keys = ("thresholds", *KEYS)
    measures = (*_TIMES[:2], TIME, DISTANCE, ANGLE, GRASPS)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._thresholds = distances(settings, "thresholds", THRESHOLDS, 1.0)
        self.factors = {"threshold": self._thresholds}

    def attempt(self, trial: Trial) -> Attempt:
        cube, luck = box(EDGE, EDGE, EDGE), random.Random(trial.seed)
        plane = box(WIDTH, WIDTH, _THICKNESS).part(
            "plane", Pose((0, 0, _TOP - _THICKNESS / 2)), "#6f8f8a", True
        )
        on_plane, bottom, goals = Pose((0, 0, (_THICKNESS + EDGE) / 2)), corners_on(cube, _DOWN), []
        for index, color in enumerate(PASTELS[:3]):
            start = self.setting.start(((index - 1) * 0.1, 0.0, _TOP + APART + EDGE / 2), luck)
            part = replace(cube.part(f"cube {index + 1}", start, color), attracted=(_DOWN,), attracting=())
            goals.append(Lying(part, cube, "plane", on_plane, bottom, (_DOWN,), _WORDS, half_width=WIDTH / 2))
        threshold = float(trial.condition["threshold"])
        rules = Rules(self.setting.contact, "plane", LEVEL, attraction_distance=threshold)
        return Placing([bench(0.6, 0.4), replace(plane, attracting=(Z,))], goals, rules)

    def sections(self, rows: Sequence[Row]) -> list[Section]:
        places = sorted(self._thresholds)
        cells = [where(rows, threshold=threshold) for threshold in places]
        found = {measure: [means(cell, measure) for cell in cells] for measure in (*_TIMES, *REPORTED)}
        scaled, ticks = normalised(found[TIME]), [f"{100 * place:g}" for place in places]
        table = [["Threshold", "Trials", *(measure.title for measure in REPORTED), "Normalised time (%)"]]
        for index, place in enumerate(places):
            averages = (spread(found[measure][index], 2) for measure in REPORTED)
            table.append([centimetres(place), str(len(cells[index])), *averages, spread(scaled[index], 0)])

        def plot(title: str, y_label: str, *measures: Measure) -> Averages:
            series = {measure.label: found[measure] for measure in measures}
            return Averages(title, "Threshold (cm)", y_label, ticks, series, "lines", places)

        plots = [
            plot("Time to place", "Time (s)", *_TIMES),
            Averages(
                "Share of the gain that is lost",
                "Threshold (cm)",
                "Normalised time (%)",
                ticks,
                {"Three cubes": scaled},
                "lines",
                places,
                (ENOUGH, "90 % of the gain"),
            ),
            *(plot(measure.label, measure.title, measure) for measure in (DISTANCE, ANGLE)),
        ]
        chosen = least_threshold(places, [mean(cell) for cell in scaled])
        verdict = "not yet known" if chosen is None else f"{100 * chosen:.1f} cm"
        who = "simulated participants" if rows[0]["simulated"] else "participants"
        text = (
            "Time is from the first grasp to the last release. Errors are summed over the three cubes: the "
            "height of each one's nearest corner, and its tilt. Normalised time runs from 0 % at a "
            "participant's quickest threshold to 100 % at their slowest, and needs all their thresholds."
        )
        return [
            Section("Time and errors", text, table, plots),
            Section(
                "The threshold to choose",
                f"The least that gives 90 % of the possible gain. {self.contact_note}",
                [["From", "Threshold"], [f"These {who}", verdict], ["Chanezon's five people", "2 cm"]],
                figures={"threshold": chosen},
            ),
        ]


def least_threshold(thresholds: Sequence[float], percents: Sequence[float | None]) -> float | None:
    """Where the mean curve, from the smallest threshold on, first comes down to `ENOUGH`."""
    curve = [
        (place, percent) for place, percent in zip(thresholds, percents, strict=True) if percent is not None
    ]
    if curve and curve[0][1] <= ENOUGH:
        return curve[0][0]
    for (near, high), (far, low) in pairwise(curve):
        if low <= ENOUGH:
            # As it is plotted, on a logarithmic axis.
            return float(near * (far / near) ** ((high - ENOUGH) / (high - low)))
    return None


KIND = Threshold
