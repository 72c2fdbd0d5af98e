"""Find the fits that a part is coming near. Identical parts stand in for each other in any mate."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from vrworkbench.scene.model import Mate
from vrworkbench.simulation.core.mate_instances import MateInstance, engage_distance
from vrworkbench.simulation.core.parts import LivePart, home_of
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Z

_MOST_KEPT = 20_000
_SAME_SEAT = 0.1e-3


class _Family:
    """The mates from one shape to another, as arrays."""

    def __init__(self) -> None:
        self.mates: list[Mate] = []
        self.reach = 0.0

    @cached_property
    def frames(self) -> Floats:
        rows = [
            (first.position, first.turn(Z), second.position)
            for first, second in (m.frames for m in self.mates)
        ]
        return np.array(rows).transpose(1, 0, 2)

    def nearly_in_line(self, first: LivePart, second: LivePart, margin: float) -> list[Mate]:
        seats, axes, points = self.frames
        offsets = (first.body.pose.inverse() @ second.body.pose).apply_all(points) - seats
        aside = (offsets * offsets).sum(axis=1) - (offsets * axes).sum(axis=1) ** 2
        return [self.mates[index] for index in np.flatnonzero(aside < (3 * self.reach + margin) ** 2)]


class Candidates:
    def __init__(
        self,
        parts: dict[str, LivePart],
        mates: dict[str, Mate],
        scale: float,
        is_found: Callable[[Mate], bool],
    ) -> None:
        self._is_found = is_found
        self._parts = parts
        self._mates = mates
        self._scale = scale
        self._fits: dict[tuple[str, int, int, bool], MateInstance] = {}
        self._families: dict[tuple[object, object], _Family] = {}
        self._own: dict[LivePart, list[Mate]] | None = None
        self._suited: dict[tuple[str, LivePart, bool], bool] = {}

    def mates_changed(self) -> None:
        self._own = None

    def fits(self, mate: Mate, first: LivePart, second: LivePart) -> Iterator[MateInstance]:
        """The same objects each time, while they are in use."""
        if len(self._fits) > _MOST_KEPT + 2 * len(self._mates):
            self._fits = {key: fit for key, fit in self._fits.items() if fit in fit.first.fits}
        for flipped in (False, True) if mate.reversible else (False,):
            key = (mate.name, first.id, second.id, flipped)
            if key not in self._fits or self._fits[key].mate is not mate:
                self._fits[key] = MateInstance(mate, first, second, flipped, self._scale)
                self._fits[key].found = self._is_found(mate) and not second.part.is_hand_tool
            yield self._fits[key]

    def own(self, part: LivePart) -> Iterator[MateInstance]:
        """The fits of the mates that name this part."""
        for mate in self._index().get(part, ()):
            yield from self.fits(mate, self._parts[mate.parts[0]], self._parts[mate.parts[1]])

    def borrowed(
        self, part: LivePart, neighbours: Iterable[LivePart], margin: float
    ) -> Iterator[MateInstance]:
        """The fits with these neighbours that twins' mates offer, where the axes are near each other."""
        self._index()
        for other in neighbours:
            for first, second in ((part, other), (other, part)):
                family = self._families.get((first.part.shape_key, second.part.shape_key))
                for mate in family.nearly_in_line(first, second, margin) if family else ():
                    if mate.parts != (first.name, second.name):
                        yield from (fit for fit in self.fits(mate, first, second) if self._suits(fit, other))

    def _suits(self, fit: MateInstance, host: LivePart) -> bool:
        """A twin's seat does not, if it would catch a part that is on its way to a place beside it."""
        mate, is_first = fit.mate, host is fit.first
        if (key := (mate.name, host, is_first)) not in self._suited:
            own, far = mate.frames if is_first else mate.frames[::-1]
            guest, seat = fit.other(host), home_of(host).apply(own.position)
            nearest = min(
                math.dist(seat, home_of(twin).apply(far.position))
                for twin in self._parts.values()
                if twin.part.shape_key == guest.part.shape_key and twin is not host
            )
            self._suited[key] = not (fit.found and _SAME_SEAT < nearest < max(fit.reach, fit.break_stretch))
        return self._suited[key]

    def _index(self) -> dict[LivePart, list[Mate]]:
        if self._own is None:
            self._own, self._families, self._suited = {}, {}, {}
            for mate in self._mates.values():
                first, second = (self._parts[name] for name in mate.parts)
                self._own.setdefault(first, []).append(mate)
                self._own.setdefault(second, []).append(mate)
                family = self._families.setdefault((first.part.shape_key, second.part.shape_key), _Family())
                family.mates.append(mate)
                family.reach = max(family.reach, engage_distance(mate, first, second, self._scale))
        return self._own
