"""What the kinds of task with blocks to place have in common."""

import random
from typing import ClassVar

from vrworkbench.files.settings import Settings
from vrworkbench.scene.model import AidName
from vrworkbench.studies.averages import Measure
from vrworkbench.studies.kind import Attempt, Kind, Participant, Trial
from vrworkbench.studies.placing.attempt import MEASURES, Placing, Rules, Setting
from vrworkbench.studies.placing.simulated_hand import SimulatedHand

# Soft, so that the cues' colours stand out.
PASTELS = ("#e8b4b8", "#a9c4e8", "#c9b8e4", "#b5d6d0", "#e6cba8")


class PlacingKind(Kind):
    measures: ClassVar[tuple[Measure, ...]] = MEASURES

    def __init__(self, settings: Settings) -> None:
        self.setting = Setting.read(settings)

    def participant(self, attempt: Attempt, person: random.Random, luck: random.Random) -> Participant | None:
        return SimulatedHand(attempt, person, luck) if isinstance(attempt, Placing) else None

    def feedback(self, trial: Trial) -> Rules:
        """Kitamura's modes and levels."""
        mode, level = trial.condition["mode"], trial.condition.get("level")
        aid: AidName = "faces" if mode == "aid" else "none"
        return Rules(self.setting.contact, aid, None if level is None else float(level), mode == "collision")

    @property
    def contact_note(self) -> str:
        if self.setting.contact:
            return "Here blocks stop each other even with no aid, which the paper's did not."
        return "With no aid, blocks passed through each other, as in the paper."


def side_of(trial: Trial) -> float:
    """Along x: blocks start on the side of the participant's better hand."""
    return -1.0 if trial.traits.get("hand", "").casefold() == "left" else 1.0
