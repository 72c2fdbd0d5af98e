"""Evenly spaced teeth, among the places where a line or a circle enters and leaves a solid."""

from typing import NamedTuple

import numpy as np

from vrworkbench.spatial.pose import Floats

LEAST_TEETH = 5  # in a row
_EVEN = 0.1  # how far a tooth may be out of step, as a share of the pitch


class Row(NamedTuple):
    """Evenly spaced teeth along a line or a circle."""

    pitch: float
    teeth: int
    middle: float  # of the first
    duty: float  # the share of the pitch that is solid
    spread: float  # of its steps, as a share of the pitch


def even_row(
    places: Floats, entering: np.ndarray, period: float = 0.0, least: int = LEAST_TEETH
) -> Row | None:
    """The longest row among the places where a path enters and leaves a solid. A circle has a `period`."""
    order = np.argsort(places)
    places, entering = places[order], entering[order]
    fresh = entering != np.append(~entering[:1], entering[:-1])  # an edge is met in both of its faces
    places, entering = places[fresh], entering[fresh]
    whole = int(entering.sum())
    if whole < least:
        return None
    if period:
        places, entering = np.append(places, places + period), np.append(entering, entering)
    starts = np.flatnonzero(entering[:-1] & ~entering[1:])
    widths = places[starts + 1] - places[starts]
    middles = places[starts] + widths / 2
    steps = np.diff(middles)
    if len(steps) < least - 1:
        return None
    pitch = float(np.median(steps))
    even = (np.abs(steps - pitch) < _EVEN * pitch) & (np.abs(np.diff(widths)) < 2 * _EVEN * pitch)
    edges = np.flatnonzero(np.diff(np.concatenate(([0], even, [0])))).reshape(-1, 2)
    if not len(edges):
        return None
    first, last = edges[np.argmax(edges[:, 1] - edges[:, 0])]
    last = min(last, first + whole)
    if last - first < least - 1:
        return None
    cut = int(last - first > 3)  # the end teeth may be cut short
    pitch = float((middles[last - cut] - middles[first + cut]) / (last - first - 2 * cut))
    middle = float(np.median(middles[first : last + 1] - pitch * np.arange(last - first + 1)))
    duty, spread = float(np.median(widths[first:last])), float(steps[first + cut : last - cut].std())
    return Row(pitch, min(int(last - first + 1), whole), middle, duty / pitch, spread / pitch)
