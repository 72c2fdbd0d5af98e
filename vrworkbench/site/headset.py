"""A site's `[headset]` table."""

from dataclasses import dataclass, fields
from typing import Literal, get_args

from vrworkbench.files.settings import Settings

Posture = Literal["auto", "standing", "sitting"]
POSTURES: tuple[Posture, ...] = get_args(Posture)


@dataclass(frozen=True)
class HeadsetSettings:
    posture: Posture = "auto"
    standing_bench: float = 1.0  # metres from the floor to the bench's top
    sitting_bench: float = 0.74
    snap_turn: float = 30.0  # degrees
    vibration: float = 1.0
    resolution: float = 1.0  # times the width and height that the runtime recommends
    patience: float = 15.0  # seconds for a lost runtime to come back
    help: bool = True  # shown at the start

    @property
    def eye_height(self) -> float:
        """Assumed where the runtime does not know the floor."""
        return 1.2 if self.posture == "sitting" else 1.6


def read_headset(table: Settings | None) -> HeadsetSettings:
    usual = HeadsetSettings()
    if table is None:
        return usual
    table.allow(field.name for field in fields(usual))
    return HeadsetSettings(
        table.choice("posture", POSTURES, usual.posture),
        table.number("standing_bench", usual.standing_bench, at_least=0, at_most=2),
        table.number("sitting_bench", usual.sitting_bench, at_least=0, at_most=2),
        table.number("snap_turn", usual.snap_turn, at_least=0, at_most=180),
        table.number("vibration", usual.vibration, at_least=0, at_most=1),
        table.number("resolution", usual.resolution, at_least=0.1, at_most=2),
        table.number("patience", usual.patience, at_least=0, at_most=86_400),
        table.flag("help", usual.help),
    )
