"""The words and settings of the guided procedures, and the layouts of their targets."""

from dataclasses import dataclass
from pathlib import Path

from vrworkbench.errors import InputError, unknown
from vrworkbench.files.folders import library_folder
from vrworkbench.files.settings import Settings, read_settings

FORMAT = 1
MAX_TARGETS = 400


@dataclass(frozen=True)
class Guide:
    """A `sweep` records between two presses. Otherwise each press takes a point: `count` of them, if set."""

    title: str
    instructions: tuple[str, ...]
    sweep: bool
    count: int
    layout: str


def read_guide(procedure: str) -> Guide:
    file = _read("procedures", procedure).allow(
        ("format", "title", "instructions", "sweep", "count", "layout")
    )
    sweep, count, layout = file.flag("sweep", False), file.integer("count", 0), file.text("layout", "")
    return Guide(file.text("title"), file.texts("instructions"), sweep, count, layout)


def read_layout(name: str) -> list[tuple[float, float]]:
    """Places in a picture, from (0, 0) at its lower left to (1, 1). `name` is a built-in's, or a path."""
    file = read_settings(Path(name)) if Path(name).is_file() else _read("layouts", name)
    file.allow(("format", "targets")).version(FORMAT)
    targets = [(u, v) for u, v in file.rows("targets", 2)]
    if not 3 <= len(targets) <= MAX_TARGETS or not all(0 <= share <= 1 for one in targets for share in one):
        raise file.error(f"targets must be 3 to {MAX_TARGETS} pairs [u, v], each number from 0 to 1.")
    return targets


def _read(folder: str, name: str) -> Settings:
    files = {path.stem: path for path in sorted((library_folder("calibration") / folder).glob("*.toml"))}
    if name not in files:
        raise InputError(f"{unknown(folder.removesuffix('s'), name, files)} Or give the path of a file.")
    return read_settings(files[name])
