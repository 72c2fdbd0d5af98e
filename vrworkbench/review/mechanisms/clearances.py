"""The gaps between parts through a motion, and the least of them."""

import math
from collections.abc import Callable

import numpy as np

from vrworkbench.cad.mechanisms.freedoms import Freedom
from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.review.mechanisms.pairs import TOUCH, Passing
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Vector

_PRECISION = 0.02
_PLOTTED = 90
_HALVINGS = 4

Nearest = tuple[Passing, State, Vector, float]


class Clearances:
    """None is measured past `near`. `relative` gives two parts' relative pose, from a state's moves."""

    def __init__(
        self, freedom: Freedom, near: float, relative: Callable[[Floats, tuple[int, int]], Floats]
    ) -> None:
        self._freedom, self._near, self._relative = freedom, near, relative

    def _value(self, state: State) -> float:
        return self._freedom.kinematics.value(state, self._freedom.coordinate)

    def along(
        self, passings: list[Passing], states: list[State], hitting: set[Passing]
    ) -> tuple[list[float | None], Nearest | None]:
        """Between the pairs that never touch, and those that collide."""
        count = len(states)
        gaps, nearest, least = np.full(count, self._near), None, self._near
        # The least is exact. The rest is for a plot, and is filled in between these steps.
        plotted = np.arange(count) % math.ceil(count / _PLOTTED) == 0
        plotted[-1] = True
        for passing in sorted(passings, key=lambda each: each.apart[:count].mean()):
            own, closest, apart = gaps.copy(), None, passing.apart
            for step in [] if passing.belongs else np.argsort(apart[:count], kind="stable").tolist():
                wanted = min(own.min(), least)
                wanted = min(own[step], self._shown(wanted)) if plotted[step] else wanted
                if apart[step] >= (1 - _PRECISION) * wanted:
                    continue
                if gap := passing.measure(step, min(own[step], 1.5 * wanted + TOUCH), wanted):
                    own[step] = gap.distance
                    if gap.distance <= TOUCH and passing not in hitting:
                        break
                    if closest is None or gap.distance < closest[3] - 1e-9:
                        closest, at = (passing, states[step], gap.ends[1], gap.distance), step
                    # Where they have the same pose again, they have the same gap.
                    again = passing.travel(step)[:count] < _PRECISION * gap.distance
                    own[again] = np.minimum(own[again], gap.distance)
            else:
                gaps = own
                if closest and TOUCH < closest[3] < least + passing.strides[at] / 2:
                    closest = self._nearer(*closest, states[max(at - 1, 0) : at + 2])
                    gaps[at] = min(gaps[at], closest[3])
                if closest and closest[3] < least - 1e-9:
                    least, nearest = closest[3], closest
        gaps = np.minimum(gaps, np.interp(np.arange(count), np.flatnonzero(plotted), gaps[plotted]))
        values = [None if gap >= self._shown(least) else float(gap) for gap in gaps]
        return values, nearest

    def _nearer(
        self, passing: Passing, state: State, point: Vector, distance: float, around: list[State]
    ) -> Nearest:
        """The nearest that they come between the steps on either side."""
        low, high = sorted((self._value(around[0]), self._value(around[-1])))
        shift = (high - low) / 4
        for _ in range(_HALVINGS):
            for value in (self._value(state) - shift, self._value(state) + shift):
                tried = self._freedom.at(state, value) if low < value < high else None
                gap = tried and passing.gap(self._relative(tried.moves, passing.numbers), 0.99 * distance)
                if tried and gap:
                    state, point, distance = tried, gap.ends[1], gap.distance
                    break
            shift /= 2
        return passing, state, point, distance

    def _shown(self, least: float) -> float:
        """The most that is plotted. Wider gaps take longest to measure, and matter least."""
        return min(max(4 * least, self._near / 2), self._near)
