"""Force a held part past what stops it, as one springs a circlip over its shaft."""

from dataclasses import dataclass

from vrworkbench.protocol.findings import Obstacle
from vrworkbench.simulation.core.extension import Core
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.spatial.vectors import scale

_PATIENCE = 3000  # steps within which it must go in


@dataclass
class _Forced:
    held: LivePart
    since: int
    once: bool
    entered: bool = False
    let_go: bool = False


class Forcing:
    """The two have no contact until they are clear again, or the hands let go. Red lasts while it is in."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.pairs: dict[tuple[LivePart, LivePart], _Forced] = {}

    def begin(self, held: LivePart, moving: LivePart, other: LivePart, once: bool = True) -> None:
        self.pairs[moving, other] = _Forced(held, self._core.steps(), once)
        self._core.overlaps.excuse(moving, other)

    def inside(self) -> dict[LivePart, tuple[Obstacle, ...]]:
        """For each held part, what it is in now. This also ends what is over."""
        core, found = self._core, dict[LivePart, tuple[Obstacle, ...]]()
        for (moving, other), forced in list(self.pairs.items()):
            point = core.world.contacts.pairs.crossing(moving.body, other.body)
            over = forced.entered or core.steps() > forced.since + _PATIENCE
            if not (forced.held.tools or forced.let_go):
                forced.let_go = True
                core.overlaps.excuse(moving, other, False)
            if point is None and (forced.let_go or (over and forced.once)):
                self._end(moving, other)
            elif point:
                forced.entered, back = True, other.body.pose.inverse()
                points = (scale(back.apply(point), 1 / core.model.factor),)
                obstacle = Obstacle(
                    moving.id, other.id, core.model.outward(back @ moving.body.pose), points, forced=True
                )
                found[forced.held] = (*found.get(forced.held, ()), obstacle)
        return found

    def forget(self, gone: LivePart) -> None:
        for pair, forced in list(self.pairs.items()):
            if gone in (*pair, forced.held):
                self._end(*pair)

    def _end(self, moving: LivePart, other: LivePart) -> None:
        del self.pairs[moving, other]
        self._core.overlaps.excuse(moving, other, False)
