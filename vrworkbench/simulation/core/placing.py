"""Put parts somewhere outright: to resume a state, to undo a move, or to bring them home."""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from vrworkbench.physics.world import World
from vrworkbench.protocol.events import Event, MateChanged, Notice, PartFrozen, PartRested
from vrworkbench.scene.model import Scene
from vrworkbench.scene.state import FitState, PartState
from vrworkbench.simulation.core.islands import Islands
from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.mating import Mating
from vrworkbench.simulation.core.overlaps import Overlaps
from vrworkbench.simulation.core.parts import LivePart, connected
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z, add_scaled, dot, length, scale, unit

# How far below the lowest fixed part a falling one counts as dropped: metres in the room.
_DROP_BELOW_BENCH = 2.0
_DROP_ELSEWHERE = 100.0
_MOST_LIFTS = 60


def state_of(part: LivePart) -> PartState:
    return PartState(part.id, part.name, part.body.pose, part.frozen, part.stays)


def fit_states(parts: Iterable[LivePart]) -> tuple[FitState, ...]:
    return tuple(
        FitState(fit.mate.name, (fit.first.name, fit.second.name), fit.seated, fit.flipped, fit.broken)
        for fit in dict.fromkeys(fit for part in parts for fit in part.fits)
        if not fit.permanent
    )


class Placing:
    def __init__(
        self,
        scene: Scene,
        parts: dict[str, LivePart],
        world: World,
        islands: Islands,
        mating: Mating,
        overlaps: Overlaps,
        events: list[Event],
    ) -> None:
        self._scene = scene
        self._parts = parts
        self._world = world
        self._islands = islands
        self._mating = mating
        self._overlaps = overlaps
        self._events = events
        self._up = scale(unit(scene.gravity), -1.0) if length(scene.gravity) else Z
        self._lowest: float | None = None

    def parts_changed(self) -> None:
        self._lowest = None

    def put(
        self, states: Sequence[PartState], fits: Sequence[FitState] | None, step: int, make_room: bool = True
    ) -> None:
        """Engage those of `fits` that are then in place; with None, any of the parts' own mates that are."""
        parts = [self._parts[state.name] for state in states]
        for part, state in zip(parts, states, strict=True):
            self._islands.wake_around(part)
            self._mating.open_all(part)
            self._move(part, state.pose)
            if part.frozen != state.frozen:
                self._events.append(PartFrozen(part.id, state.frozen))
            part.frozen, part.stays = state.frozen, state.stays
        self._world.settle()
        told = len(self._events)
        if fits is None:
            self._mating.engage_own(parts, step)
        else:
            self._mating.resume(fits, step)
        if make_room:
            self._clear_of_others(parts)
            self._events[told:] = _lasting(self._events[told:])
        self._events += [PartRested(part.id, step, part.body.pose) for part in parts]

    def send_home(self, parts: Sequence[LivePart], step: int) -> None:
        joined = connected(parts, lambda fit: fit.permanent)
        parts = [part for part in joined if part in parts or not part.part.fixed]
        homes = [PartState(part.id, part.name, part.part.pose, stays=part.stays_at_home) for part in parts]
        self.put(homes, None, step)

    def return_dropped(self, step: int) -> None:
        if self._lowest is None:
            self._lowest = self._drop_height()
        for island in list(self._islands.awake):
            dropped = dot(island.parts[0].body.centre.position, self._up) < self._lowest
            if dropped and not island.holds and not island.mechanism.grounded:
                self.send_home(island.parts, step)

    def _drop_height(self) -> float:
        """With nothing fixed to fall from, nothing counts as dropped."""
        if not any(part.part.fixed for part in self._parts.values()) or not length(self._scene.gravity):
            return -float("inf")
        homes = [
            (part.part.pose @ part.body.form.part_from_centre, part.body.form)
            for part in self._parts.values()
        ]
        bottom = min(float((home.apply_all(form.corners) @ self._up).min()) for home, form in homes)
        bench = any(part.part.is_furniture for part in self._parts.values())
        return bottom - (_DROP_BELOW_BENCH if bench else _DROP_ELSEWHERE) / self._scene.placement.scale

    def _move(self, part: LivePart, pose: Pose) -> None:
        self._islands.still(part)
        self._world.move(part.body, pose @ part.body.form.part_from_centre)

    def _clear_of_others(self, parts: Sequence[LivePart]) -> None:
        """Where something else has taken its place meanwhile, a part goes just above that, with its group."""
        overlaps, placed = self._overlaps, {part for part in parts if not part.part.fixed}
        taken = [
            (part, other)
            for part, other in overlaps.crossed(part for part in parts if part in placed)
            if not overlaps.is_as_drawn(part, other) and not overlaps.is_slight(part, other)
        ]
        lifted: set[LivePart] = set()
        for part, other in taken:
            group = connected([part], partial(_joins, placed - {other}))
            tied = any(fit.permanent and fit.other(each) not in group for each in group for fit in each.fits)
            if not (tied or part in lifted or other in lifted):
                lifted.update(group)
                self._lift(group)
                self._events.append(
                    Notice(f'"{other.name}" is in the place of "{part.name}", which went above it.')
                )

    def _lift(self, group: list[LivePart]) -> None:
        for member in group:
            self._mating.open_all(member, keep=group)
            member.stays = False
        rise = max(member.size for member in group) / 4
        for _ in range(_MOST_LIFTS):
            for member in group:
                pose = member.body.pose
                self._move(member, replace(pose, position=add_scaled(pose.position, self._up, rise)))
            self._world.settle()
            if all(other in group for _, other in self._overlaps.crossed(group)):
                return
            rise *= 1.1


def _lasting(events: list[Event]) -> list[Event]:
    """Nobody is told of a seat that its part was lifted off again."""
    changes = [each for each in events if isinstance(each, MateChanged)]
    opened = {(each.mate, each.ids) for each in changes if each.state == "open"}
    return [
        each for each in events if not (isinstance(each, MateChanged) and (each.mate, each.ids) in opened)
    ]


def _joins(parts: set[LivePart], fit: MateInstance) -> bool:
    return fit.first in parts and fit.second in parts
