"""The one reader of CSV and similar tables, however a spreadsheet or a person saved them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vrworkbench.errors import InputError, unknown
from vrworkbench.files.text import read_text

MAX_ROWS = 2_000_000
MAX_COLUMNS = 256

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)|#[A-Z/0]+[!?]?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<group>[.,' ])\d{3}((?P=group)\d{3})*(?!(?P=group))[.,]\d+")
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " ", "\u200b": None})

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Rows of text cells, all as wide as the table. `header` is in lower case, and empty if there is none."""

    path: Path
    header: tuple[str, ...]
    rows: list[list[str]]
    lines: list[int]

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def error(self, row: int, text: str) -> InputError:
        return InputError(f"{self.path}: line {self.lines[row]}: {text}")

    def named(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, int]:
        """Where each column is: by the header, or in the given order if there is none."""
        names = [*required, *optional]
        if not self.header:
            if not len(required) <= self.width <= len(names):
                raise self.error(0, f"{self.width} columns and no header. Use: {','.join(required)}.")
            return {name: column for column, name in enumerate(names[: self.width])}
        for name in required:
            if name not in self.header:
                raise InputError(
                    f'{self.path}: the header has no column "{name}". Use: {",".join(required)}.'
                )
        for name in names:
            if self.header.count(name) > 1:
                raise InputError(f'{self.path}: the header has "{name}" twice. Remove one of the columns.')
        return {name: self.header.index(name) for name in names if name in self.header}

    def refuse_other_columns(self, names: Sequence[str]) -> None:
        """For tables in which a mistyped optional column would otherwise be lost in silence."""
        for name in self.header:
            if name and name not in names:
                raise InputError(f"{self.path}: header: {unknown('column', name, names)}")

    def texts(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def number(self, row: int, column: int) -> float:
        cell = self.rows[row][column]
        value = parse_number(cell)
        if value is None:
            label = f'column "{self.header[column]}"' if self.header else f"column {column + 1}"
            found = f'"{cell[:40]}" is not a finite number' if cell else "the cell is empty"
            raise self.error(row, f"{label}: {found}. Correct it or remove the row.")
        return value

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """A (rows, columns) array of finite numbers."""
        return np.array([[self.number(row, column) for column in columns] for row in range(len(self.rows))])


def parse_number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, or None."""
    if not _NUMBER.fullmatch(cell):
        cell = cell.translate(_LOOKALIKES).strip().removeprefix("'")
        if grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped["group"], "")
        if not _NUMBER.fullmatch(cell):
            return None
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def read_table(path: Path) -> Table:
    """Read a table of mostly numbers.

    Cells are parted by commas, semicolons, tabs, bars or spaces. Blank rows, `#` comments, titles
    above the table, repeats of the header and empty columns at its sides are passed over.
    """
    lines = [
        (number, line)
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip(' \t,;|"\u00a0') and not re.fullmatch(r'"?sep=."?', line.strip(" "), re.IGNORECASE)
    ]
    if len(lines) > MAX_ROWS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows. Use fewer.")
    content = [(number, line) for number, line in lines if not _is_comment(line)]
    delimiter = _delimiter(path, content)
    rows = [(number, _split(path, number, line, delimiter)) for number, line in content]
    first = _first_data_row(path, rows)
    header = _header(rows[:first], rows[first][1])
    if not header:
        comments = [
            (n, _split(path, n, line.lstrip("# "), delimiter)) for n, line in lines[:1] if n < rows[0][0]
        ]
        header = _header([row for row in comments if len(row[1]) == len(rows[first][1])], rows[first][1])
    body = [(number, cells) for number, cells in rows[first:] if cells != header]
    return _rectangle(path, header, body)


def _is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def _split(path: Path, number: int, line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{path}: line {number}: {error}. Save the file as CSV.") from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"{path}: line {number}: more than the limit of {MAX_COLUMNS} columns. Use fewer.")
    return cells


def _count_numbers(cells: list[str]) -> int:
    return sum(parse_number(cell) is not None or bool(_NOT_FINITE.fullmatch(cell)) for cell in cells)


def _delimiter(path: Path, lines: list[tuple[int, str]]) -> str:
    """The delimiter that leaves the largest share of cells as numbers; a decimal comma loses by that."""

    def merit(delimiter: str) -> float:
        numbers = cells = 0
        for number, line in lines[-50:]:
            row = [cell for cell in _split(path, number, line, delimiter) if cell]
            cells += len(row)
            numbers += _count_numbers(row) if len(row) > 1 else 0
        return numbers / max(cells, 1)

    for delimiter in "\t;|":
        if 2 * sum(delimiter in line.strip() for _, line in lines[-50:]) > len(lines[-50:]) and merit(
            delimiter
        ):
            return delimiter
    return max(",;\t| ", key=merit)


def _first_data_row(path: Path, rows: list[_Row]) -> int:
    """Data starts at the first row with at least half the usual count of numbers; a title has few."""
    counts = [_count_numbers(cells) for _, cells in rows[:200]]
    usual = Counter(count for count in reversed(counts) if count).most_common(1)
    if not usual:
        raise InputError(f"{path}: there are no rows of numbers. Check that this is the right file.")
    return next(index for index, count in enumerate(counts) if 2 * count > usual[0][0])


def _header(above: list[_Row], first: list[str]) -> list[str]:
    """The first of the widest rows above the data, so that a row of units below it is passed over."""
    widest = max((cells for _, cells in above), key=lambda cells: sum(map(bool, cells)), default=[])
    return widest if 2 * sum(map(bool, widest)) > sum(map(bool, first)) else []


def _rectangle(path: Path, header: list[str], body: list[_Row]) -> Table:
    width = len(header) or Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    for number, cells in body:
        if len(cells) > width:
            raise InputError(
                f"{path}: line {number}: {len(cells)} cells where the table has {width} columns. "
                "Remove the extra ones; with decimal commas, part the cells by semicolons."
            )
    rows = [cells + [""] * (width - len(cells)) for _, cells in body]
    margin = 0
    while not any(row[margin] for row in (*rows, header) if row):
        margin += 1
    names = tuple(" ".join(name.casefold().split()) for name in header[margin:])
    return Table(path, names, [row[margin:] for row in rows], [number for number, _ in body])
