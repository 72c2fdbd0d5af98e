"""What one cell of a table means: a number, a column's name or a unit."""

import math
import re

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?P<group>[.,' ])\d{3}((?P=group)\d{3})*(?!(?P=group))[.,]\d+"
    r"|[-+]?\d{1,3}(?P<space>[' ])\d{3}((?P=space)\d{3})*"
)
_LOOKALIKES = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'", "\u200b": None}
)
_MISSING = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|#[A-Z/0]+[!?]|#N/[AV]|##+", re.IGNORECASE)
_THOUSAND = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Without brackets "m" and "in" are no units: x_m is as often "measured", and x_in the opposite of x_out.
_NAME_AND_UNIT = re.compile(
    r"(.+?) ?[(\[]([^()\[\]]*)[)\]]|(.+?) ?/ ?(\w+)|(.+?)(?: in |[ _])(mm|cm|ft|inch|inches|ms)"
)
_SPELLINGS = {
    "m": "metre metres meter meters",
    "cm": "centimetre centimetres centimeter centimeters",
    "mm": "millimetre millimetres millimeter millimeters",
    "in": "inch inches",
    "ft": "foot feet",
    "s": "sec secs second seconds",
    "ms": "msec millisecond milliseconds",
    "": "- – 1 none unitless bool text name quat quaternion",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}

SI_PER_UNIT = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048, "s": 1.0, "ms": 0.001}


def parse_number(cell: str) -> float | None:
    """A finite number with a decimal point or comma, or None."""
    if len(cell) > 400:
        return None
    if not _NUMBER.fullmatch(cell):
        cell = cell.translate(_LOOKALIKES).strip().removeprefix("'")
        if grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped["group"] or grouped["space"], "")
        if not _NUMBER.fullmatch(cell):
            return None
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def is_missing(cell: str) -> bool:
    """Whether a program wrote this in place of a number."""
    return bool(_MISSING.fullmatch(cell))


def is_value(cell: str) -> bool:
    return parse_number(cell) is not None or is_missing(cell)


def may_be_thousands(cell: str) -> bool:
    """Whether the one mark in a number such as 1,234 could group digits as well as start decimals."""
    return bool(_THOUSAND.fullmatch(cell.translate(_LOOKALIKES).removeprefix("'")))


def parse_unit(cell: str) -> str | None:
    """The key of SI_PER_UNIT that a cell such as "[mm]" spells, or None."""
    return _UNITS.get(cell.casefold().strip("()[] "))


def name_and_unit(heading: str) -> tuple[str, str]:
    """A heading in lower case, and the unit that it states. A unit not known here stays in the name."""
    name = " ".join(heading.translate(_LOOKALIKES).casefold().split())
    if len(name) < 200 and (found := _NAME_AND_UNIT.fullmatch(name)):
        bare, stated = (part for part in found.groups() if part is not None)
        if stated != "1" and (unit := parse_unit(stated)) is not None:
            return bare, unit
    return name, ""
