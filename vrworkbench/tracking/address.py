"""Addresses: `DRIVER:TARGET`, then perhaps `?option=value&option=value`."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from vrworkbench.errors import InputError, unknown
from vrworkbench.files.text import find_beside

_Choice = TypeVar("_Choice", bound=str)


@dataclass(frozen=True)
class Address:
    """`place` starts every message about it, and paths in it start from `folder`."""

    driver: str
    target: str
    options: dict[str, str]
    place: str
    folder: Path

    def error(self, text: str) -> InputError:
        return InputError(f"{self.place}: {text}")

    def allow(self, *names: str) -> None:
        for name in self.options:
            if name not in names:
                raise self.error(unknown("option", name, names))

    def choice(self, name: str, choices: Collection[_Choice], default: _Choice) -> _Choice:
        given = self.options.get(name, default)
        for choice in choices:
            if choice == given.casefold():
                return choice
        raise self.error(unknown(name, given, choices))

    def numbers(self, name: str, default: tuple[float, ...], low: float, high: float) -> tuple[float, ...]:
        if name not in self.options:
            return default
        try:
            values = tuple(map(float, self.options[name].split(",")))
        except ValueError:
            values = (math.nan,)
        if len(values) != len(default) or not all(low <= value <= high for value in values):
            wanted = "a number" if len(default) == 1 else f"{len(default)} numbers, parted by commas,"
            raise self.error(f'{name} is "{self.options[name]}". Use {wanted} from {low:g} to {high:g}.')
        return values

    def number(self, name: str, default: float, low: float, high: float) -> float:
        return self.numbers(name, (default,), low, high)[0]

    def port(self, text: str) -> int:
        if not (text.isascii() and text.isdigit() and len(text) <= 5 and 0 < int(text) < 65536):
            raise self.error(f'"{text}" is not a port. Use a number from 1 to 65535.')
        return int(text)

    def path(self, name: str) -> Path:
        return find_beside(self.folder, name)


def parse_address(text: str, folder: Path = Path(), place: str = "") -> Address:
    place = f'{place}{": " if place else ""}address "{text}"'
    if not text.isprintable():
        raise InputError(f"{place}: it holds a control character. In a TOML file, write / for a backslash.")
    driver, _, rest = text.strip().partition(":")
    target, _, query = rest.partition("?")
    pairs = [option.partition("=") for option in query.split("&") if option.strip()]
    options = {name.strip().casefold(): value.strip() for name, _, value in pairs}
    return Address(driver.strip().casefold(), target.strip(), options, place, folder)
