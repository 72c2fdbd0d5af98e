"""The XML configuration file, and finding a puzzle's files from the one name that is given."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from lxml import etree

from vrworkbench.errors import InputError, unknown, warn
from vrworkbench.files.cells import parse_number
from vrworkbench.files.folders import library_folder
from vrworkbench.files.text import find_beside, read_text
from vrworkbench.puzzle.library import read_library
from vrworkbench.puzzle.lines import MAX_BYTES
from vrworkbench.puzzle.model import Puzzle
from vrworkbench.puzzle.puzzle_file import read_puzzle

LIBRARY = "library.txt"
LEAST_TURN_STEP, MOST_TURN_STEP = 5.0, 90.0
_LEAST_MOUSE_GAIN, _MOST_MOUSE_GAIN = 0.1, 10.0

# Each element's field, the value that means 1 there, and its range.
_NUMBERS = {
    "mouse3DMoveSensitivity": ("speed", 0.00005, 0.0000005, 0.005),
    "mouse3DRotateSensitivity": ("turn_speed", 0.005, 0.00005, 0.5),
    "mouseMoveSensitivity": ("mouse_speed", 0.001, 0.0, 1000.0),
    "mouseRotateSensitivity": ("mouse_turn_speed", 0.1, 0.0, 1000.0),
    "cubeCollisionScaling": ("collision_scale", 1.0, 0.5, 1.0),
    "cubeFriction": ("friction", 1.0, 0.0, 1000.0),
    "rotateStep": ("turn_step", 1.0, 0.0, MOST_TURN_STEP),
}
_ELEMENTS = {name.lower(): name for name in (*_NUMBERS, "puzzleFile", "libraryFile", "enableRecording")}
_SWITCH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Configuration:
    """The speeds multiply the site's 3D mice's and the mouse's. `turn_step` is in degrees; 0 is none."""

    puzzle: Path
    library: Path | None = None
    source: Path | None = None  # the XML file, if there is one
    recording: bool = False
    collision_scale: float = 0.96
    friction: float = 0.5
    turn_step: float = 0.0
    speed: float = 1.0
    turn_speed: float = 1.0
    mouse_speed: float = 1.0
    mouse_turn_speed: float = 1.0


def built_in_folder() -> Path:
    return library_folder("scenes") / "puzzles"


def open_puzzle(name: str, library: Path | None = None) -> tuple[Puzzle, Configuration]:
    """`name` is a puzzle file, a configuration file or a built-in's name."""
    path = Path(name)
    built_in = {file.stem: file for file in sorted(built_in_folder().glob("*.txt")) if file.name != LIBRARY}
    if name.lower() in built_in and not path.is_file():
        path = built_in[name.lower()]
    elif re.fullmatch(r"[\w -]{0,100}", name) and not path.is_file():
        raise InputError(f"{name}: no such file, and an {unknown('built-in puzzle', name, built_in)}")
    text = read_text(path, MAX_BYTES)
    chosen = _configuration(path, text) if text.lstrip().startswith("<") else Configuration(path)
    library = library or chosen.library or find_beside(chosen.puzzle.parent, LIBRARY)
    if not library.exists() and library == chosen.puzzle.parent / LIBRARY:
        raise InputError(f"{library}: no such file. Name the puzzle's shape library with --library.")
    return read_puzzle(chosen.puzzle, read_library(library)), replace(chosen, library=library)


def _configuration(path: Path, text: str) -> Configuration:
    # The text is decoded already, so its declaration has nothing to say. The line numbers stay.
    text = re.sub(r"\A\s*<\?xml[^>]*>", lambda found: "\n" * found[0].count("\n"), text, flags=re.IGNORECASE)
    if found := re.search("<!DOCTYPE", text, re.IGNORECASE):
        line = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{path}: line {line}: a DOCTYPE is not read. Remove it.")
    text = re.sub(r"(?<=<)/?[\w.-]+", lambda tag: tag[0].lower(), text)
    try:
        root = etree.fromstring(text.encode(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{path}: line {error.lineno}: not well-formed XML ({error.msg}). Correct it."
        ) from None
    chosen, seen = Configuration(path, source=path), dict[str, int]()
    for element in root.iterchildren(etree.Element):
        place, tag = f"{path}: line {element.sourceline}", etree.QName(element).localname
        if tag not in _ELEMENTS:
            warn(f"{place}: {unknown('element', tag[:40], _ELEMENTS.values())} It is not read.")
            continue
        if tag in seen:
            raise InputError(f"{place}: {_ELEMENTS[tag]} is already on line {seen[tag]}. Remove one.")
        seen[tag] = element.sourceline
        given = {str(key).lower(): str(value) for key, value in element.attrib.items()}
        value = (given.get("value") or given.get("name") or element.text or "").strip()
        chosen = _with(chosen, _ELEMENTS[tag], value, path.parent, place)
    if "puzzlefile" not in seen:
        raise InputError(
            f'{path}: line {root.sourceline}: no puzzle is named. Add <puzzleFile name="FILE"/>.'
        )
    return chosen


def _with(chosen: Configuration, name: str, value: str, folder: Path, place: str) -> Configuration:
    if name == "enableRecording":
        if value.lower() not in _SWITCH:
            raise InputError(f'{place}: {name} is "{value[:40]}". Use true or false.')
        return replace(chosen, recording=_SWITCH[value.lower()])
    if name not in _NUMBERS:
        file = find_beside(folder, value)
        if not file.is_file():
            raise InputError(
                f'{place}: {name}: there is no file "{value[:200]}" beside this one. Correct it.'
            )
        return replace(chosen, puzzle=file) if name == "puzzleFile" else replace(chosen, library=file)
    field, unit, low, high = _NUMBERS[name]
    number = parse_number(value)
    if number is None or not low <= number <= high:
        raise InputError(f'{place}: {name} is "{value[:40]}". Give a number from {low:g} to {high:g}.')
    if name == "rotateStep":
        check_turn_step(f"{place}: {name}", number)
    if field.startswith("mouse"):
        usable = min(max(number, _LEAST_MOUSE_GAIN * unit), _MOST_MOUSE_GAIN * unit)
        if not math.isclose(usable, number):
            warn(f"{place}: {name} is taken as {usable:g}, since {number:g} is unusable. {unit:g} is usual.")
        number = usable
    return replace(chosen, **{field: number / unit})  # type: ignore[arg-type]


def check_turn_step(place: str, degrees: float) -> None:
    if degrees and not LEAST_TURN_STEP <= degrees <= MOST_TURN_STEP:
        raise InputError(
            f"{place} is {degrees:g}. Give {LEAST_TURN_STEP:g} to {MOST_TURN_STEP:g} degrees, or 0 for none."
        )
