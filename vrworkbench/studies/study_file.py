"""Read a study file."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vrworkbench.errors import InputError, unknown
from vrworkbench.files.folders import library_folder
from vrworkbench.files.settings import Settings, read_settings
from vrworkbench.studies.kind import Kind, kind_names

FORMAT = 1
MAX_TRIALS = 2000  # for one participant
MAX_LEVELS = 24
MAX_WORDS = 600  # characters of a title or of instructions
ORDERS = ("counterbalanced", "random", "listed")

_WORDING = ("format", "title", "instructions")
_KEYS = (*_WORDING, "kind", "order", "blocks", "repetitions", "practice", "time_limit", "seed")


@dataclass(frozen=True)
class Study:
    """`design` is all that the file says but for its wording: results go together only while it is equal."""

    path: Path
    title: str
    instructions: str
    kind: Kind
    order: str
    blocks: tuple[str, ...]
    repetitions: int
    practice: int
    time_limit: float
    seed: int
    design: Mapping[str, Any]


def built_in_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((library_folder("scenes") / "studies").glob("*.toml"))}


def find_study(name: str | Path) -> Path:
    """The file for a path, a folder of results, or a built-in's name."""
    for candidate in (Path(name), Path(name) / "study.toml"):
        if candidate.is_file():
            return candidate
    built_in = built_in_studies()
    if str(name).casefold() in built_in:
        return built_in[str(name).casefold()]
    raise InputError(f"{name}: no such file, and {unknown('built-in study', name, built_in)}")


def read_study(name: str | Path) -> Study:
    path = find_study(name)
    settings, kinds = read_settings(path), kind_names()
    settings.version(FORMAT)
    chosen = kinds[settings.choice("kind", kinds)]
    kind = chosen(settings.allow((*_KEYS, *chosen.keys)))
    study = Study(
        path,
        _words(settings, "title", path.stem) or path.stem,
        _words(settings, "instructions", ""),
        kind,
        settings.choice("order", ORDERS, ORDERS[0]),
        choices(settings, "blocks", kind.factors, kind.blocks or tuple(kind.factors), may_be_empty=True),
        settings.integer("repetitions", 10, at_least=1, at_most=MAX_TRIALS),
        settings.integer("practice", 2, at_most=MAX_TRIALS),
        settings.number("time_limit", 120, above=0, at_most=3600),
        settings.integer("seed", 1),
        {key: _plain(value) for key, value in settings.values.items() if key not in _WORDING},
    )
    count = study.repetitions * math.prod(map(len, kind.factors.values()))
    count += study.practice * math.prod(len(kind.factors[name]) for name in study.blocks)
    if count > MAX_TRIALS:
        raise settings.error(
            f"this makes {count:,} trials for each participant, and the limit is {MAX_TRIALS:,}. "
            "Use fewer repetitions or conditions."
        )
    return study


def choices(
    settings: Settings, key: str, known: Collection[str], default: Collection[str], may_be_empty: bool = False
) -> tuple[str, ...]:
    """A factor's levels, where they are names."""
    given = _listed(settings, key, default, may_be_empty)
    levels = [
        Settings({key: str(each)}, settings.place, settings.folder).choice(key, known) for each in given
    ]
    _refuse_repeats(settings, key, levels)
    return tuple(levels)


def distances(settings: Settings, key: str, default: Collection[float], at_most: float) -> tuple[float, ...]:
    """A factor's levels, where they are metres."""
    given = _listed(settings, key, default, may_be_empty=not default)
    levels = [Settings({key: each}, settings.place, settings.folder).number(key, above=0) for each in given]
    for level in levels:
        if level > at_most:
            raise settings.error(
                f"{key} has {level:g}, which is over {at_most:g} m. Give metres: 2 mm is 0.002."
            )
    _refuse_repeats(settings, key, levels)
    return tuple(levels)


def _listed(settings: Settings, key: str, default: Collection[object], may_be_empty: bool) -> list[object]:
    value = settings.values.get(key, list(default))
    given = value if isinstance(value, list) else [value]
    if len(given) > MAX_LEVELS or not (given or may_be_empty):
        raise settings.error(f"{key} lists {len(given)} values. Give from 1 to {MAX_LEVELS}.")
    return given


def _refuse_repeats(settings: Settings, key: str, levels: list[Any]) -> None:
    for level in levels:
        if levels.count(level) > 1:
            raise settings.error(
                f"{key} has {level!r} twice. Remove one; for more trials, raise repetitions."
            )


def _words(settings: Settings, key: str, default: str) -> str:
    text = " ".join(settings.text(key, default).split())
    if len(text) > MAX_WORDS:
        raise settings.error(f"{key} has {len(text):,} characters. Shorten it to {MAX_WORDS}.")
    return text


def _plain(value: Any) -> Any:
    """Letter case makes no difference to a choice."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value if isinstance(value, int | float) else str(value).strip().casefold()
