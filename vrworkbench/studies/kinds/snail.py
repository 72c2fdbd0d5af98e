"""Kitamura, Yee and Kishino's toy snail: five blocks, with 14 pairs of vertices to bring together."""

import math
import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from vrworkbench.files.settings import Settings
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, Vector, subtract
from vrworkbench.studies.averages import Level, Row, mean, means, ratios, spread, where
from vrworkbench.studies.kind import Attempt, Ending, Seen, Trial
from vrworkbench.studies.placing import summaries
from vrworkbench.studies.placing.attempt import DISTANCE, KEYS, NEAR, TIME, Placing
from vrworkbench.studies.placing.blocks import Block, bench, box, prism
from vrworkbench.studies.placing.goals import Goal, corners_on
from vrworkbench.studies.placing.kind import PASTELS, PlacingKind
from vrworkbench.studies.placing.summaries import MODE_WORDS, millimetres
from vrworkbench.studies.sections import Averages, Section
from vrworkbench.studies.study_file import choices, distances

MODES = ("none", "collision", "aid", "real")
REAL_ERROR = 28.0  # millimetres: the most that the paper assumes for real blocks

_DEPTH, _BUILT_AT, _LAID_AT = 0.04, 0.06, -0.07
_CLEAR = 0.002  # of the bench at the start, so that nothing has snapped before it is lifted
_DOWN, _LEFT, _RIGHT = (0.0, 0.0, -1.0), (-1.0, 0.0, 0.0), (1.0, 0.0, 0.0)
_BENCH = bench(0.6, 0.4)


class _Piece(NamedTuple):
    """`place` is the middle of its box in the built snail; `start` is its x before."""

    block: Block
    place: Vector
    start: float
    base: str
    towards: tuple[Vector, ...]
    words: str


@cache
def pieces() -> dict[str, _Piece]:
    arc = [(0.04 * math.cos(math.pi * step / 12), 0.04 * math.sin(math.pi * step / 12)) for step in range(13)]
    tail = prism([(0, 0), (0.05, 0), (0.05, 0.03)], _DEPTH)
    head = prism([(0, 0), (0.03, 0), (0.015, 0.025)], _DEPTH)
    body, shell, neck = box(0.08, _DEPTH, 0.03), prism(arc, _DEPTH), box(0.03, _DEPTH, 0.08)
    y = _BUILT_AT
    return {
        "body": _Piece(body, (0, y, 0.015), 0.0, "bench", (_DOWN,), "Put the body into its outline."),
        "shell": _Piece(shell, (0, y, 0.05), -0.11, "body", (_DOWN,), "Put the shell on the body."),
        "tail": _Piece(
            tail, (-0.065, y, 0.015), -0.2, "body", (_RIGHT, _DOWN), "Set the tail against the body."
        ),
        "neck": _Piece(
            neck, (0.055, y, 0.04), 0.11, "body", (_LEFT, _DOWN), "Stand the neck against the body."
        ),
        "head": _Piece(head, (0.055, y, 0.0925), 0.18, "neck", (_DOWN,), "Put the head on the neck."),
    }


class RealBlocks(Attempt):
    """A stopwatch, beside the snail as it should be built."""

    def __init__(self) -> None:
        super().__init__()
        built = [
            piece.block.part(name, Pose(piece.place), color, fixed=True)
            for (name, piece), color in zip(pieces().items(), PASTELS, strict=True)
        ]
        self.scene = Scene((_BENCH, *built), gravity=ZERO, placement=NEAR)

    @property
    def instructions(self) -> str:
        if self.began is None:
            return (
                "Build this snail from the real blocks, with a thumb and one finger. "
                "Press Enter or a grip as the first block is grasped."
            )
        return "The clock is running. Press Enter or a grip as the last block is let go."

    def update(self, seen: Seen) -> Ending | None:
        if seen.pressed and self.began is not None:
            return Ending({TIME.name: seen.now - self.began})
        self.began = seen.now if seen.pressed else self.began
        return None


class Snail(PlacingKind):
    name = "snail"
    keys = ("modes", "levels", *KEYS)
    blocks = ("mode",)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._modes = choices(settings, "modes", MODES, ("none", "aid"))
        self._levels = distances(settings, "levels", (), 0.015)
        self.factors = {"mode": self._modes, "level": self._levels} if self._levels else {"mode": self._modes}

    def attempt(self, trial: Trial) -> Attempt:
        if trial.condition["mode"] == "real":
            return RealBlocks()
        places = {"bench": _BENCH.pose.position} | {name: piece.place for name, piece in pieces().items()}
        luck, goals = random.Random(trial.seed), []
        for (name, piece), color in zip(pieces().items(), PASTELS, strict=True):
            start = self.setting.start((piece.start, _LAID_AT, piece.block.size[2] / 2 + _CLEAR), luck)
            part = replace(piece.block.part(name, start, color), goal=Pose(piece.place))
            corners = corners_on(piece.block, piece.towards[0])
            if name == "neck":  # it is taller than the body
                corners = corners[corners[:, 2] < 0]
            on_base = Pose(subtract(piece.place, places[piece.base]))
            goals.append(
                Goal(
                    part,
                    piece.block,
                    piece.base,
                    on_base,
                    corners,
                    piece.towards,
                    piece.words,
                    name == "body",
                )
            )
        return Placing([_BENCH], goals, self.feedback(trial))

    def sections(self, rows: Sequence[Row]) -> list[Section]:
        groups: dict[str, dict[str, Level]] = {millimetres(level): {"level": level} for level in self._levels}
        label, groups = "Level" if groups else "Task", groups or {"Snail": {}}
        text = (
            "Time is from the first grasp to the last release. Distance error is the sum over the 14 pairs "
            "of adjacent vertices. Angle error is the sum of azimuth, elevation and roll over the four "
            "joints. Real blocks are only timed."
        )
        found = [summaries.by_mode(rows, groups, self._modes, text, label)]
        if {"aid", "none"} <= set(self._modes):
            found.append(summaries.gains(rows, groups, label, text=self.contact_note))
        if where(rows, mode="real"):
            found.append(self._above_real(rows, groups, label))
        rule = (REAL_ERROR, "Real blocks, at most")
        plot = summaries.against_time(rows, self._modes, DISTANCE, "Every snail", rule)
        text = "The paper takes real blocks to be within 2 mm a vertex, which is 28 mm in all."
        return [*found, Section("Every trial", text, plots=[plot])]

    def _above_real(self, rows: Sequence[Row], groups: summaries.Groups, label: str) -> Section:
        def above(mode: str, name: str) -> dict[str, float]:
            own, real = (means(where(rows, mode=each, **groups[name]), TIME) for each in (mode, "real"))
            return {who: 100 * (ratio - 1) for who, ratio in ratios(own, real).items()}

        found = {mode: [above(mode, name) for name in groups] for mode in self._modes if mode != "real"}
        series = {MODE_WORDS[mode]: cells for mode, cells in found.items()}
        table = [
            ["Mode", *groups],
            *([mode, *(spread(cell, 0) for cell in cells)] for mode, cells in series.items()),
        ]
        return Section(
            "Time above that with real blocks (%)",
            "(virtual − real) ÷ real × 100 %, from each participant's mean times.",
            table,
            [Averages("Time above real blocks", label, "Above real (%)", list(groups), series)],
            {
                "above_real": {
                    m: dict(zip(groups, map(mean, cells), strict=True)) for m, cells in found.items()
                }
            },
        )


KIND = Snail
