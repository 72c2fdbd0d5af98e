"""Trials as rows, and the averages and ratios that reports are made of."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

Level = str | float
# A trial: its "participant", each factor, each measure, and the other columns of the CSV.
Row = Mapping[str, Level | None]


@dataclass(frozen=True)
class Measure:
    """`name` heads its column, which is in metres, seconds or degrees. A report shows `factor` times that."""

    name: str
    label: str
    unit: str = ""
    factor: float = 1.0

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


def where(rows: Iterable[Row], **levels: Level | None) -> list[Row]:
    return [row for row in rows if all(row.get(name) == level for name, level in levels.items())]


def values(rows: Iterable[Row], measure: Measure) -> list[float]:
    """In the unit that is shown."""
    return [measure.factor * value for row in rows if isinstance(value := row.get(measure.name), int | float)]


def means(rows: Iterable[Row], measure: Measure) -> dict[str, float]:
    """By participant, so that one who did more trials counts no more than the others."""
    found: dict[str, list[float]] = {}
    for row in rows:
        found.setdefault(str(row["participant"]), []).extend(values([row], measure))
    return {name: statistics.fmean(each) for name, each in found.items() if each}


def ratios(above: Mapping[str, float], below: Mapping[str, float], least: float = 0.0) -> dict[str, float]:
    """For each participant who has both, and whose divisor is over `least`."""
    return {name: value / below[name] for name, value in above.items() if below.get(name, 0.0) > least}


def normalised(cells: Sequence[Mapping[str, float]]) -> list[dict[str, float]]:
    """Each participant's means, from 0 at their lowest to 100 at their highest. They need every cell."""
    scaled: list[dict[str, float]] = [{} for _ in cells]
    for name in cells[0] if cells else ():
        own = [cell[name] for cell in cells if name in cell]
        if len(own) == len(cells) and max(own) > min(own):
            for cell, value in zip(scaled, own, strict=True):
                cell[name] = 100 * (value - min(own)) / (max(own) - min(own))
    return scaled


def mean(by_participant: Mapping[str, float]) -> float | None:
    return statistics.fmean(by_participant.values()) if by_participant else None


def deviation(by_participant: Mapping[str, float]) -> float | None:
    return statistics.stdev(by_participant.values()) if len(by_participant) > 1 else None


def spread(by_participant: Mapping[str, float], digits: int = 1) -> str:
    """The mean and the standard deviation between participants, as a table's cell."""
    middle, width = mean(by_participant), deviation(by_participant)
    if middle is None:
        return "–"
    return f"{middle:z.{digits}f}" + ("" if width is None else f" ± {width:.{digits}f}")
