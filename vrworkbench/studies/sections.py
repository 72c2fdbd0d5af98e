"""The pieces of a report. Their text is plain: the page escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

ByParticipant = Mapping[str, float]


@dataclass(frozen=True)
class Averages:
    """A plot of means with their standard deviations, and a dot for each participant.

    Each series has a cell for each of `ticks`. With `places`, the ticks stand there on a logarithmic axis.
    A series named in `published` is someone else's result, and is drawn hollow.
    """

    title: str
    x_label: str
    y_label: str
    ticks: Sequence[str]
    series: Mapping[str, Sequence[ByParticipant]]
    style: Literal["bars", "lines"] = "bars"
    places: Sequence[float] | None = None
    rule: tuple[float, str] | None = None  # a level line, and its name
    published: Sequence[str] = ()


@dataclass(frozen=True)
class Scatter:
    """A plot with a dot for each trial."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[tuple[float, float]]]
    rule: tuple[float, str] | None = None


@dataclass(frozen=True)
class Section:
    """The first row of `table` is its header. `figures` go into the command's JSON."""

    title: str
    text: str = ""
    table: Sequence[Sequence[str]] = ()
    plots: Sequence[Averages | Scatter] = ()
    figures: Mapping[str, object] = field(default_factory=dict)
