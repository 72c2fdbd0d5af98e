"""Chanezon, Takemura and Kitamura's second experiment: a cube on a cube, with and without attraction."""

import math
import random
from collections.abc import Sequence

from msgspec.structs import replace

from vrworkbench.files.settings import Settings
from vrworkbench.scene.model import AidName
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z
from vrworkbench.studies.averages import Row, mean, means, ratios, spread, where
from vrworkbench.studies.kind import Attempt, Trial
from vrworkbench.studies.placing import summaries
from vrworkbench.studies.placing.attempt import KEYS, TIME, Placing, Rules
from vrworkbench.studies.placing.blocks import bench, box
from vrworkbench.studies.placing.goals import Stacking, corners_on
from vrworkbench.studies.placing.kind import PASTELS, PlacingKind, side_of
from vrworkbench.studies.sections import Averages, Section
from vrworkbench.studies.study_file import choices, distances

EDGE, APART = 0.06, 0.19
MODES = ("none", "aid")
PUBLISHED = {0.02: 53.82, 0.04: 66.12, 0.06: 83.10}  # time with the aid, in per cent of that without

_HEIGHT, _DOWN = 0.07, (0.0, 0.0, -1.0)
_WORDS = "Put the pink cube on top of the other, bottom down and corner on corner."


class CubeOnCube(PlacingKind):
    name = "stacking"
    keys = ("modes", "levels", "attraction_distance", *KEYS)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._modes = choices(settings, "modes", MODES, MODES)
        self._levels = distances(settings, "levels", PUBLISHED, 2 * EDGE)
        self._distance = settings.number("attraction_distance", 0.02, above=0, at_most=1)
        self.factors = {"mode": self._modes, "level": self._levels}

    def attempt(self, trial: Trial) -> Attempt:
        cube, x = box(EDGE, EDGE, EDGE), math.copysign(APART / 2, side_of(trial))
        below = replace(cube.part("below", Pose((-x, 0.0, _HEIGHT)), PASTELS[1], fixed=True), attracting=(Z,))
        start = self.setting.start((x, 0.0, _HEIGHT), random.Random(trial.seed))
        held = replace(cube.part("cube", start, PASTELS[0]), attracted=(_DOWN,))
        goal = Stacking(
            held, cube, "below", Pose((0.0, 0.0, EDGE)), corners_on(cube, _DOWN), (_DOWN,), _WORDS
        )
        aid: AidName = "plane" if trial.condition["mode"] == "aid" else "none"
        level = float(trial.condition["level"])
        rules = Rules(self.setting.contact, aid, level, attraction_distance=self._distance)
        return Placing([bench(0.6, 0.4), below], [goal], rules)

    def sections(self, rows: Sequence[Row]) -> list[Section]:
        groups = {summaries.centimetres(level): {"level": level} for level in self._levels}
        text = (
            "Time is from the first grasp to the last release. Distance error is the sum, over the four "
            "bottom corners, of the distance to the nearest corner below; the level is the most that it "
            "may be. Angle error is the sum of azimuth, elevation and roll."
        )
        found = [summaries.by_mode(rows, groups, self._modes, text, "Level")]
        if len(self._modes) == 1:
            return found
        shares = []
        for level in self._levels:
            aided, unaided = (means(where(rows, level=level, mode=mode), TIME) for mode in ("aid", "none"))
            shares.append({name: 100 * ratio for name, ratio in ratios(aided, unaided).items()})
        ours, source = "Simulated" if rows[0]["simulated"] else "Measured", "Chanezon's figure 16"
        theirs = [{source: PUBLISHED[level]} if level in PUBLISHED else {} for level in self._levels]
        cells = zip(groups, map(spread, shares), map(spread, theirs), strict=True)
        series = {ours: shares, source: theirs}
        indicator = Section(
            "Time with the aid, as a share of that without (%)",
            f"Chanezon's indicator x. {source} is from five people. {self.contact_note}",
            [["Level", ours, source], *cells],
            [
                Averages(
                    "Indicator x",
                    "Level",
                    "Time with ÷ without (%)",
                    list(groups),
                    series,
                    published=[source],
                )
            ],
            {"indicator": dict(zip(groups, map(mean, shares), strict=True))},
        )
        return [*found, indicator, summaries.gains(rows, groups, "Level")]


KIND = CubeOnCube
