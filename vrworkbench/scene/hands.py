"""Hands files: scripted hands as timed rows."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal, get_args

from vrworkbench.errors import unknown, warn
from vrworkbench.files.table_writing import write_table
from vrworkbench.files.tables import Table, parse_number, read_table
from vrworkbench.scene.part_reading import MAX_DISTANCE
from vrworkbench.spatial.pose import Pose

Attachment = Literal["hand", "mass", "box"]
ATTACHMENTS: tuple[Attachment, ...] = get_args(Attachment)
Action = Literal["relax", "freeze", "unfreeze", "force"]
ACTIONS: tuple[Action, ...] = get_args(Action)
SPRING_COUNTS = (1, 2, 3, 4, 8)
DEFAULT_SPRINGS = 4
MAX_TIME = 86_400.0

_REQUIRED = ("time", "hand", "x", "y", "z", "qx", "qy", "qz", "qw", "grip")
_OPTIONAL = ("part", "springs", "attach", "action")
_GRIP_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_Spelling = tuple[str, tuple[int, int]]  # a name, and the spaces before and after it


@dataclass(frozen=True, slots=True)
class HandRow:
    time: float
    hand: str
    pose: Pose
    grip: bool
    part: str | None = None
    springs: int = DEFAULT_SPRINGS
    attach: Attachment = "hand"
    action: Action | None = None


def read_hands(path: Path, parts: Collection[str] | None = None) -> list[HandRow]:
    """The rows in order of time. With `parts`, a row may name only those."""
    table = read_table(path, glance=lambda ends: _check_rows(ends, parts))
    columns = table.named(_REQUIRED, _OPTIONAL)
    table.refuse_other_columns((*_REQUIRED, *_OPTIONAL))
    rows = [_row(table, index, columns, parts) for index in range(len(table.rows))]
    latest: dict[tuple[str, str], float] = {}
    grabs: dict[str, HandRow] = {}
    for index, name in enumerate(_hand_names(rows, table, columns["hand"])):
        row = rows[index]
        if row.time < (before := latest.get((name, row.hand), 0.0)):
            raise table.error(
                index,
                f'time runs backwards for hand "{name}", from {before:g} to '
                f"{row.time:g}. Sort each hand's rows by time, from 0.",
            )
        latest[name, row.hand] = row.time
        grab = grabs.setdefault(name, row) if row.grip else grabs.pop(name, row)
        if row.action == "force" and not (row.grip and grab.part and row.part not in (None, grab.part)):
            raise table.error(
                index,
                '"force" needs two parts. Name the held one where grip turns 1, and here the one to pass.',
            )
        if name != row.hand:
            rows[index] = replace(row, hand=name)
    return sorted(rows, key=lambda row: row.time)


def write_hands(rows: Iterable[HandRow], path: Path) -> None:
    cells = (
        (
            row.time,
            row.hand,
            *row.pose.row(),
            int(row.grip),
            row.part or "",
            row.springs,
            row.attach,
            row.action or "",
        )
        for row in rows
    )
    write_table(path, (*_REQUIRED, *_OPTIONAL), cells)


def _hand_names(rows: list[HandRow], table: Table, column: int) -> list[str]:
    """Names that differ only in case or outer spaces are one hand, unless both have rows at one time.

    A hand takes its commonest spelling, with a number if another hand has that.
    """
    # Two rows at one time and in one place are a grip's change, whatever spaces stray into them.
    places = {(row.hand, row.time): row.pose for row in rows}
    apart = any(places[row.hand, row.time] != row.pose for row in rows)
    spaces = table.spaces_round(column) if apart else [(0, 0)] * len(rows)
    spellings = [(row.hand, typed) for row, typed in zip(rows, spaces, strict=True)]
    times: dict[_Spelling, list[float]] = defaultdict(list)
    for row, spelling in zip(rows, spellings, strict=True):
        times[spelling].append(row.time)
    alike: dict[str, dict[str, set[float]]] = defaultdict(dict)
    names: dict[_Spelling, str] = {}
    written = {text for text, _ in times}
    for spelling in sorted(times, key=lambda spelling: -len(times[spelling])):
        text = spelling[0]
        hands = alike[unicodedata.normalize("NFKC", text).casefold()]
        name = next((other for other in hands if hands[other].isdisjoint(times[spelling])), None)
        if name is None:
            numbered = (f"{text} ({number})" for number in count(2))
            name = text if text not in hands else next(n for n in numbered if n not in (*hands, *written))
            if hands:
                warn(
                    f"{table.path}: line {table.lines[spellings.index(spelling)]}: this name is like "
                    f'"{next(iter(hands))}", but both have rows at one time, so they are two hands. '
                    f'This one is "{name}".'
                )
        names[spelling] = name
        hands.setdefault(name, set()).update(times[spelling])
    return [names[spelling] for spelling in spellings]


def _check_rows(table: Table, parts: Collection[str] | None) -> None:
    columns = table.named(_REQUIRED, _OPTIONAL)
    for index in range(len(table.rows)):
        _row(table, index, columns, parts)


def _row(table: Table, index: int, columns: dict[str, int], parts: Collection[str] | None) -> HandRow:
    cells = {name: table.rows[index][column] for name, column in columns.items()}
    if (time := table.number(index, columns["time"])) > MAX_TIME:
        raise table.error(index, f"time {time:g} is past the limit of a day. Count seconds from 0.")
    pose = [table.number(index, columns[name]) for name in _REQUIRED[2:9]]
    if not cells["hand"]:
        raise table.error(index, 'column "hand" is empty. Name the hand on every row.')
    if math.hypot(*pose[:3]) > 100 * MAX_DISTANCE:
        raise table.error(index, "the hand is over 1,000 km from the origin. Give x, y and z in metres.")
    if not 1e-6 < math.hypot(*pose[3:]) < 1e6:
        raise table.error(index, "qx, qy, qz, qw is not a rotation. For none, use 0, 0, 0, 1.")
    grip = _GRIP_WORDS.get(cells["grip"].lower(), parse_number(cells["grip"]))
    if grip not in (0, 1):
        raise table.error(index, f'grip is "{cells["grip"]}". Use 0 or 1.')
    springs = parse_number(cells["springs"]) if cells.get("springs") else DEFAULT_SPRINGS
    if springs is None or springs not in SPRING_COUNTS:
        raise table.error(index, unknown("number of springs", cells["springs"], SPRING_COUNTS))
    part = cells.get("part") or None
    if part and parts is not None and part not in parts:
        raise table.error(index, unknown("part", part, parts))
    for name, choices in (("attach", ATTACHMENTS), ("action", ACTIONS)):
        if cells.get(name) and cells[name].lower() not in choices:
            raise table.error(index, unknown(name, cells[name], choices))
    attach = ATTACHMENTS[ATTACHMENTS.index(cells.get("attach", "").lower() or "hand")]
    action = next((choice for choice in ACTIONS if choice == cells.get("action", "").lower()), None)
    return HandRow(time, cells["hand"], Pose.from_row(pose), bool(grip), part, int(springs), attach, action)
