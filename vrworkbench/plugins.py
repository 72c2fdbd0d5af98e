"""What other installed packages add through entry points. Nothing of theirs is imported until it is used."""

from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from vrworkbench.errors import WorkbenchError, warn

DEVICES = "vrworkbench.devices"
LOADERS = "vrworkbench.loaders"
TOOLS = "vrworkbench.tools"
CONTROLLERS = "vrworkbench.controllers"


def find(group: str) -> dict[str, Callable[[], Any]]:
    """By name, in lower case, a function that imports the entry. Built-in names outrank these."""
    return {name: partial(_load, entry) for name, entry in _entries(group).items()}


def origin(group: str, name: str) -> str:
    """Which package an entry is from, for messages."""
    return _origin(_entries(group)[name])


def failure(origin: str, error: Exception) -> str:
    return f"{origin} failed ({type(error).__name__}: {error}). Update that package, or uninstall it."


@cache
def _entries(group: str) -> dict[str, EntryPoint]:
    found: dict[str, EntryPoint] = {}
    for entry in sorted(entry_points(group=group), key=_origin):
        first = found.setdefault(entry.name.casefold(), entry)
        if first is not entry:
            warn(f"{_origin(entry)} is left out, since {_origin(first)} has its name. Uninstall one of them.")
    return found


def _origin(entry: EntryPoint) -> str:
    return f'"{entry.name}" of the package {entry.dist.name if entry.dist else entry.module}'


def _load(entry: EntryPoint) -> Any:
    try:
        return entry.load()
    except Exception as error:
        raise WorkbenchError(failure(_origin(entry), error)) from error
