"""Units of length."""

from vrworkbench.errors import InputError, unknown

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}


def metres_per(unit: str, place: str = "--unit") -> float:
    try:
        return METRES_PER_UNIT[unit.strip().lower()]
    except KeyError:
        raise InputError(f"{place}: {unknown('unit', unit, METRES_PER_UNIT)}") from None
