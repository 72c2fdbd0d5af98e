"""Result files: one correction in TOML, with its date, its errors and what it was measured through."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from vrworkbench.calibration.corrections import (
    Correction,
    Distortion,
    Eyes,
    HandEye,
    Placement,
    ScreenCorners,
    Screens,
    Tip,
)
from vrworkbench.calibration.field import Field, Volume
from vrworkbench.files.settings import Settings, read_settings
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import vector

FORMAT = 1
MAX_DEGREE = 20
KINDS: dict[type, str] = {
    Tip: "tip",
    Placement: "room",
    Eyes: "eyes",
    HandEye: "hand-eye",
    Screens: "screens",
    Distortion: "distortion",
}


@dataclass(frozen=True)
class Result:
    """`figures` are errors and counts, for people. `through` holds fingerprints of results, by kind."""

    correction: Correction
    created: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    source: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    through: Mapping[str, str] | None = None

    @property
    def kind(self) -> str:
        return KINDS[type(self.correction)]

    @property
    def fingerprint(self) -> str:
        """Tells one measurement from another, whatever its file is called."""
        return hashlib.sha256(f"{self.kind} {self.created} {dict(self.figures)}".encode()).hexdigest()[:12]


def result_text(result: Result) -> str:
    source = result.source.encode(errors="replace").decode()
    head = {"format": FORMAT, "kind": result.kind, "created": result.created, "source": source}
    tables: dict[str, Any] = {"figures": dict(result.figures)}
    if result.through is not None:
        tables["through"] = dict(result.through)
    lines = ["# A vrworkbench calibration, in metres, radians and seconds."]
    return "\n".join(lines + _lines({**head, **_values(result.correction), **tables})) + "\n"


def read_result(path: Path) -> Result:
    settings = read_settings(path)
    settings.version(FORMAT)
    if "kind" not in settings:
        raise settings.error("this is not a calibration. Name a file that `calibrate ... -o` wrote.")
    correction = _correction(settings, settings.choice("kind", list(KINDS.values())))
    created = settings.values.get("created")
    if "created" not in settings:
        created = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    if not isinstance(created, datetime):
        raise settings.error("created is not a date and time. Write it as 2030-01-31T09:00:00Z.")
    figures, through = settings.table("figures"), settings.table("through")
    for key in figures.values:
        figures.number(key)
    return Result(
        correction,
        created.replace(tzinfo=created.tzinfo or UTC),
        settings.text("source", ""),
        figures.values,
        {key: through.text(key) for key in through.values} if "through" in settings else None,
    )


def _lines(values: Mapping[str, Any]) -> list[str]:
    """TOML by hand, because tomlkit takes seconds over a field's thousands of numbers."""
    lines, tables = [], []
    for key, value in values.items():
        if isinstance(value, dict):
            tables += ["", f"[{key}]", *_lines(value)]
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            tables += [line for entry in value for line in ("", f"[[{key}]]", *_lines(entry))]
        elif isinstance(value, np.ndarray):
            lines += [f"{key} = [", *(f"  {json.dumps(row)}," for row in value.tolist()), "]"]
        else:
            text = tomlkit.item(value).as_string() if isinstance(value, str | datetime) else json.dumps(value)
            lines.append(f"{key} = {text}")
    return lines + tables


def _values(correction: Correction) -> dict[str, Any]:
    match correction:
        case Tip(tip):
            return {"tip": tip}
        case Placement(pose, landmarks):
            return {**_pose_values(pose), "landmarks": np.array(landmarks)}
        case Eyes(pose, separation):
            return {**_pose_values(pose), "separation": separation}
        case HandEye(hand_from_eye, first_from_second, delay):
            frame = _pose_values(first_from_second)
            return {**_pose_values(hand_from_eye), "delay": delay, "frame": frame}
        case Screens(screens):
            return {"screen": [vars(screen) for screen in screens]}
        case Distortion(volume, shift, turn, frame):
            values = {"frame": _pose_values(frame), "volume": _declared(volume), "shift": _declared(shift)}
            return {**values, "turn": _declared(turn)} if turn else values


def _declared(data: Volume | Field) -> dict[str, Any]:
    return {name: getattr(data, name) for name in data.__dataclass_fields__}


def _pose_values(pose: Pose) -> dict[str, Any]:
    return {"position": pose.position, "rotation": pose.rotation}


def _correction(settings: Settings, kind: str) -> Correction:
    def allow(*keys: str) -> None:
        settings.allow(("format", "kind", "created", "source", "figures", "through", *keys))

    if kind == "tip":
        allow("tip")
        return Tip(settings.vector("tip"))
    if kind == "room":
        allow("position", "rotation", "landmarks")
        landmarks = settings.rows("landmarks", 3) if "landmarks" in settings else []
        return Placement(_pose(settings), tuple(map(vector, landmarks)))
    if kind == "eyes":
        allow("position", "rotation", "separation")
        return Eyes(_pose(settings), settings.number("separation", above=0, at_most=0.2))
    if kind == "hand-eye":
        allow("position", "rotation", "delay", "frame")
        return HandEye(_pose(settings), _pose(settings.table("frame")), settings.number("delay", 0))
    if kind == "screens":
        allow("screen")
        corners = ("lower_left", "lower_right", "upper_left")
        tables = settings.tables("screen")
        return Screens(tuple(ScreenCorners(one.text("name"), *map(one.vector, corners)) for one in tables))
    allow("frame", "volume", "shift", "turn")
    turn = _field(settings.table("turn")) if "turn" in settings else None
    volume = _volume(settings.table("volume"))
    return Distortion(volume, _field(settings.table("shift")), turn, _pose(settings.table("frame")))


def _pose(settings: Settings) -> Pose:
    return Pose(settings.vector("position"), settings.rotation("rotation"))


def _volume(settings: Settings) -> Volume:
    planes = np.array(settings.rows("planes", 4)).reshape(-1, 4)
    low, high = settings.vector("low"), settings.vector("high")
    if len(planes) < 4 or planes[:, 3].min() <= 0 or np.subtract(high, low).min() < 1e-9:
        raise settings.error("this encloses nothing. Use `calibrate rollback`, or calibrate again.")
    margin, fade = settings.number("margin", at_least=0), settings.number("fade", above=0)
    return Volume(settings.vector("centre"), planes, low, high, margin, fade)


def _field(settings: Settings) -> Field:
    degree = settings.integer("degree", at_most=MAX_DEGREE)
    return Field(
        degree,
        np.array(settings.rows("polynomial", 3, (degree + 1) ** 3)),
        np.array(settings.rows("bumps", 6)).reshape(-1, 6),
        settings.number("width", above=1e-9),
        settings.number("limit", at_least=0),
    )
