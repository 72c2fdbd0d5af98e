"""Read TOML files key by key, with errors that name the file, the table, the key and the cure."""

import re
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

from vrworkbench.errors import InputError, unknown
from vrworkbench.files.text import find_beside, read_text

MAX_SETTINGS_BYTES = 64 * 2**20
MAX_MAGNITUDE = 1e12

_Choice = TypeVar("_Choice", bound=str)


class Settings:
    """One TOML table. A getter with no default requires its key; test optional keys with `in`."""

    def __init__(self, values: dict[str, Any], place: str, folder: Path) -> None:
        self.values = values
        self.place = place
        self.folder = folder

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def error(self, text: str) -> InputError:
        return InputError(f"{self.place}: {text}")

    def allow(self, keys: Iterable[str]) -> "Settings":
        """Refuse any other key."""
        known = list(keys)
        for key in self.values:
            if key not in known:
                raise self.error(unknown("key", key, known))
        return self

    def version(self, newest: int) -> int:
        """The `format` number, which is 1 where a typed file leaves it out."""
        found = self.integer("format", 1, at_least=1)
        if found > newest:
            raise self.error(
                f"format {found} is newer than this release reads ({newest}). Update vrworkbench."
            )
        return found

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str) or (default is None and not value.strip()):
            raise self._wrong(key, "some text in quotes")
        return value

    def texts(self, key: str, count: int | None = None) -> tuple[str, ...]:
        values = self._get(key, None)
        listed = isinstance(values, list) and all(isinstance(value, str) for value in values)
        if not listed or count not in (None, len(values)):
            raise self._wrong(key, f"a list of {count or 'some'} names in quotes")
        return tuple(values)

    def choice(self, key: str, choices: Collection[_Choice], default: _Choice | None = None) -> _Choice:
        given = self.text(key, default)
        for choice in choices:
            if choice.casefold() == given.strip().casefold():
                return choice
        raise self.error(unknown(key, given, choices))

    def flag(self, key: str, default: bool) -> bool:
        value = self._get(key, default)
        if not isinstance(value, bool):
            raise self._wrong(key, "true or false, without quotes")
        return value

    def number(
        self,
        key: str,
        default: float | None = None,
        *,
        above: float | None = None,
        at_least: float = -MAX_MAGNITUDE,
        at_most: float = MAX_MAGNITUDE,
    ) -> float:
        value = self._get(key, default)
        if not _is_number(value):
            raise self._wrong(key, "a finite number, without quotes or unit")
        if above is not None and value <= above:
            raise self._wrong(key, f"a number above {above:g}")
        if value < at_least:
            raise self._wrong(key, f"a number of at least {at_least:g}")
        if value > at_most:
            raise self._wrong(key, f"a number of at most {at_most:g}")
        return float(value)

    def integer(
        self, key: str, default: int | None = None, *, at_least: int = 0, at_most: int = 2**31 - 1
    ) -> int:
        value = self.number(key, default, at_least=at_least, at_most=at_most)
        if not value.is_integer():
            raise self._wrong(key, "a whole number")
        return int(value)

    def numbers(self, key: str, count: int, default: Iterable[float] | None = None) -> tuple[float, ...]:
        values = self._get(key, None if default is None else list(default))
        if not _is_row(values, count):
            raise self._wrong(key, f"a list of {count} finite numbers")
        return tuple(map(float, values))

    def vector(self, key: str, default: Iterable[float] | None = None) -> tuple[float, float, float]:
        x, y, z = self.numbers(key, 3, default)
        return (x, y, z)

    def rows(self, key: str, width: int, count: int | None = None) -> list[tuple[float, ...]]:
        """A list of lists of `width` numbers."""
        rows = self._get(key, None)
        listed = isinstance(rows, list) and all(_is_row(row, width) for row in rows)
        if not listed or count not in (None, len(rows)):
            raise self._wrong(key, f"{count or 'a list of'} lists of {width} finite numbers each")
        return [tuple(map(float, row)) for row in rows]

    def rotation(self, key: str) -> tuple[float, float, float, float]:
        """A quaternion, normalised; no rotation where the key is left out."""
        x, y, z, w = self.numbers(key, 4, (0, 0, 0, 1))
        size = (x * x + y * y + z * z + w * w) ** 0.5
        if size < 1e-6:
            raise self._wrong(key, "a quaternion x, y, z, w; no rotation is [0, 0, 0, 1]")
        return (x / size, y / size, z / size, w / size)

    def path(self, key: str) -> Path:
        """An existing file, named relative to this one."""
        name = self.text(key)
        if re.search(r"[\x00-\x1f]", name):
            raise self.error(f"{key} {name!r} has a backslash that TOML reads as an escape. Use / in paths.")
        found = find_beside(self.folder, name)
        if not found.is_file():
            raise self.error(
                f'{key} "{name}": there is no file {found}. Paths start from this file\'s folder.'
            )
        return found

    def table(self, key: str) -> "Settings":
        """A `[key]` table, empty where it is left out."""
        values = self._get(key, {})
        if not isinstance(values, dict):
            raise self._wrong(key, f"a table, headed [{key}]")
        return Settings(values, f"{self.place}: [{key}]", self.folder)

    def tables(self, key: str) -> list["Settings"]:
        """The `[[key]]` tables, each placed by its name or else its number. Names must differ."""
        entries = self._get(key, [])
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise self._wrong(key, f"tables headed [[{key}]], with double brackets")
        numbers: dict[str, int] = {}
        tables = []
        for number, entry in enumerate(entries, 1):
            name = entry.get("name")
            label = f'{key} "{name}"' if isinstance(name, str) and name.strip() else f"{key} {number}"
            if numbers.setdefault(label, number) != number:
                raise self.error(
                    f"{label}: duplicate name, in [[{key}]] {numbers[label]} and {number}. Rename one."
                )
            tables.append(Settings(entry, f"{self.place}: {label}", self.folder))
        return tables

    def _get(self, key: str, default: object) -> Any:
        value = self.values.get(key, default)
        if value is None:
            raise self.error(f'"{key}" is missing. Add a line {key} = ...')
        return value

    def _wrong(self, key: str, wanted: str) -> InputError:
        return self.error(f"{key} is {repr(self.values.get(key))[:80]}. Use {wanted}.")


def read_settings(path: Path) -> Settings:
    # Pasting from a web page or a word processor brings no-break spaces with it.
    text = read_text(path, MAX_SETTINGS_BYTES).replace("\u00a0", " ")
    try:
        return Settings(tomllib.loads(text), str(path), path.parent)
    except RecursionError:
        raise InputError(f"{path}: lists or tables are nested hundreds deep. Flatten them.") from None
    except ValueError as error:
        raise InputError(f"{path}: {_explain(str(error), text)}") from None


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= MAX_MAGNITUDE


def _is_row(values: object, count: int) -> bool:
    return isinstance(values, list) and len(values) == count and all(map(_is_number, values))


_CURES = (
    (r"[“”‘’„]", 'Use straight quotes ("), not typographic ones.'),
    (r"[−–—]", "Use a plain hyphen for minus."),
    (r'"[^"]*\\', "Use / in paths, not a backslash."),
    (r"=\s*-?\d+,\d+\s*(#|$)", "Use a decimal point, not a comma."),
    (r"=\s*(True|False|TRUE|FALSE|yes|no)\b", "Write true or false, in lower case."),
    (r"[=\[,]\s*-?\.\d", "Put a 0 before the decimal point."),
    (r"=\s*[A-Za-z#]", "Put text in quotes."),
)


def _explain(problem: str, text: str) -> str:
    found = re.search(r" \(at line (\d+), column \d+\)", problem)
    if not found:
        return f"not valid TOML: {problem}. Check that the file is complete."
    line = text.split("\n")[int(found[1]) - 1].strip()[:120]
    cure = next((cure for pattern, cure in _CURES if re.search(pattern, line)), "Correct this line.")
    return f"line {found[1]}: not valid TOML ({problem[: found.start()]}) in `{line}`. {cure}"
