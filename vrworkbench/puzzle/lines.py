"""The lines of a shape library or a puzzle file, however they were typed."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from vrworkbench.errors import InputError, warn
from vrworkbench.files.text import read_text
from vrworkbench.puzzle.lattice import Cell

MAX_BYTES = 4 * 2**20
MAX_COORDINATE = 100_000

_KEYWORD = re.compile(
    r"(piece|grid[ _-]?slot|bbox[ _-]?size?|end[ _-]?library|end[ _-]?puzzle|any[ _-]?arrangement)(?: |$)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^#.*| #(?![0-9]).*|(?:^| )//.*")  # a piece may be named "#1"
_WHOLE = re.compile(r"[+-]?[0-9]{1,12}(?:\.0*)?")
_PLAIN = str.maketrans({"−": "-", "–": "-", ",": " ", ";": " ", '"': " ", "\ufeff": " ", "\u200b": " "})


@dataclass(frozen=True)
class Line:
    """`keyword` is in capitals with no separator, as "GRIDSLOT", or empty. `words` are those after it."""

    path: Path
    number: int
    text: str
    keyword: str
    words: tuple[str, ...]

    def error(self, text: str) -> InputError:
        return InputError(f"{self.path}: line {self.number}: {text}")

    def numbers(self, meaning: str) -> list[int]:
        """A whole number for each word of `meaning`."""
        count = len(meaning.split())
        if len(self.words) != count or not all(map(is_whole, self.words)):
            wanted = f"{count} whole numbers" if count > 1 else "one whole number"
            raise self.error(f'"{self.text.strip()[:60]}" does not have {wanted}. Give: {meaning}.')
        values = [whole(word) for word in self.words]
        if max(map(abs, values)) > MAX_COORDINATE:
            raise self.error(f"a number is past the limit of {MAX_COORDINATE:,}. Count in cubes.")
        return values

    def cell(self) -> Cell:
        x, y, z = self.numbers("x y z")
        return (x, y, z)


def is_whole(word: str) -> bool:
    return _WHOLE.fullmatch(word) is not None


def whole(word: str) -> int:
    return int(word.partition(".")[0])


def read_lines(path: Path, end: str) -> list[Line]:
    """The lines before the keyword `end`, which may be missing. Blank ones and comments have no words."""
    lines: list[Line] = []
    ended = 0
    for number, text in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        plain = " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).split())
        plain = _COMMENT.sub("", plain)
        found = _KEYWORD.match(plain)
        keyword = re.sub("[ _-]", "", found[1]).upper().replace("SIZE", "SIZ") if found else ""
        if ended and plain:
            warn(f"{path}: line {number}: this comes after {end} on line {ended}, so the rest is not read.")
            break
        if keyword == end:
            ended = number
        elif not ended:
            lines.append(
                Line(path, number, text, keyword, tuple(plain[found.end() if found else 0 :].split()))
            )
    return lines
