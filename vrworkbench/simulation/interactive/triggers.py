"""When triggers fire. A zone is looked at only while something moves near it."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

import numpy as np

from vrworkbench.physics.body import Body
from vrworkbench.protocol import events as tell
from vrworkbench.protocol.objects import ContactChanged, Triggered
from vrworkbench.protocol.snapshot import STEP_RATE
from vrworkbench.scene.object_model import Action, Trigger, Zone
from vrworkbench.scene.objects import TriggerState, Value
from vrworkbench.simulation.extension import Core
from vrworkbench.simulation.interactive.live import LiveObject
from vrworkbench.simulation.interactive.sensing import HAND, LEAVING, Sensing
from vrworkbench.simulation.parts import LivePart
from vrworkbench.spatial.pose import Floats

SENSING_STEPS = 10
_LOOKS_A_STEP = 12  # the rest wait, so that a thousand zones do not hold up one step
_TIMERS_A_STEP = 40
_CONTACT_LINGER = 0.1
_NOTHING = Action("")


class Watch:
    """One trigger of one object. With `contact`, it only tells the object's script what that part touches."""

    def __init__(self, owner: LiveObject, trigger: Trigger, contact: str | None = None) -> None:
        self.owner = owner
        self.trigger = trigger
        self.contact = contact
        self.fired = self.owed = 0
        self.due: int | None = None
        self.inside: dict[str, None] = {}
        self.missed: dict[str, int] = {}  # those inside that have been out since this step
        self.primed = contact is None  # a script is not told of what touched from the start
        self.ended = False
        self.parts = [owner.parts[name] for zone in trigger.zones for name in zone.parts]
        self.carriers = [*self.parts, *(owner.parts[zone.on] for zone in trigger.zones if zone.on)]

    @property
    def spatial(self) -> bool:
        return self.trigger.kind in ("collision", "proximity", "grab")

    def state(self, step: int) -> TriggerState:
        due = None if self.due is None else max(self.due - step, 0)
        return TriggerState(self.trigger.name, self.fired, due, tuple(self.inside), self.owed)

    def admits(self, name: str, fixed: bool) -> bool:
        """A floor or a wall sets nothing off unless it is asked for. An object stands for its parts."""
        if self.contact:
            return not (fixed and self.parts[0].part.fixed)
        if not self.trigger.by:
            return not fixed
        names = (name, name.partition("/")[0])
        return any(
            each == pattern or fnmatchcase(each, pattern) for pattern in self.trigger.by for each in names
        )


class Triggers:
    def __init__(self, core: Core, start: Callable[[LiveObject, Action, str], None]) -> None:
        self._core = core
        self._start = start
        self.sensing = Sensing(core)
        self._timers: list[tuple[int, int, Watch]] = []
        self._tickets = 0
        self._spatial: dict[Watch, int] = {}  # with its row in `_spheres`
        self._rows: list[Watch] | None = None
        self._spheres = np.zeros((0, 4))
        self._carried: dict[int, dict[Watch, None]] = {}  # by part id
        self._holding: dict[str, dict[Watch, None]] = {}  # by what is inside
        self._stale: dict[Watch, None] = {}
        self._lingering: dict[Watch, None] = {}
        self._hot: list[Watch] = []
        self._jumped: dict[int, None] = {}
        self._by_id: dict[int, LivePart] = {}
        self._visitors: dict[str, object] = {}

    @property
    def timing(self) -> bool:
        return bool(self._timers)

    def watch(self, owner: LiveObject, states: Iterable[TriggerState], scripted: bool) -> None:
        known = {state.name: state for state in states}
        owner.watches = [Watch(owner, trigger) for trigger in owner.definition.triggers.values()]
        for name in owner.parts if scripted else ():
            trigger = Trigger(
                f"contact: {name}",
                "collision",
                _NOTHING,
                _NOTHING,
                (Zone(name, (name,)),),
                linger=_CONTACT_LINGER,
            )
            owner.watches.append(Watch(owner, trigger, name))
        for watch in owner.watches:
            trigger, state = watch.trigger, known.get(watch.trigger.name)
            due = round(trigger.after * STEP_RATE) if state is None else state.due
            watch.fired, watch.owed = (state.fired, state.owed) if state else (0, 0)
            if trigger.kind == "timed" and due is not None:
                self._set_timer(watch, self._core.steps() + due)
            if watch.spatial:
                self._spatial[watch], self._stale[watch], self._rows = 0, None, None
                watch.primed |= state is not None
                for part in watch.carriers:
                    self._carried.setdefault(part.id, {})[watch] = None
                for name in state.inside if state else ():
                    watch.inside[name] = self._holding.setdefault(name, {})[watch] = None

    def forget(self, owner: LiveObject) -> None:
        for watch in owner.watches:
            watch.ended = True
            if watch.spatial:
                self._rows = None
                del self._spatial[watch]
                self._stale.pop(watch, None)
                for part in watch.carriers:
                    self._carried.pop(part.id, None)
                for name in watch.inside:
                    self._let_out(watch, name)
        if any(watch.due is not None for watch in owner.watches) and len(self._timers) > 50_000:
            self._timers = sorted(entry for entry in self._timers if not entry[2].ended)
        owner.watches = []

    def part_removed(self, part: LivePart) -> None:
        self._stale |= self._holding.get(part.name, {})
        self._by_id.pop(part.id, None)

    def variable_changed(self, owner: LiveObject, name: str, old: Value) -> None:
        """With a test of that variable, it fires as the test comes to hold, and leaves as it stops."""
        for watch in owner.watches:
            if watch.trigger.variable == name:
                test = watch.trigger.condition
                if test is None or test.name != name:
                    self._fire(watch, "", True)
                elif (holds := owner.holds(test, {})) != owner.holds(test, {name: old}):
                    self._fire(watch, "", holds)

    def before_step(self, step: int) -> None:
        if self._timers and self._timers[0][0] <= step:
            self._ring(step)

    def after_step(self, step: int) -> None:
        if not self._spatial:
            return
        for event in self._core.events:
            if isinstance(event, tell.Grabbed | tell.Released):
                # At once, since a hand may let go again in the next step.
                for watch in list(self._carried.get(event.id, ())):
                    self._look(watch)
            elif isinstance(event, tell.PartRested | tell.PartAdded):
                self._jumped[event.id] = None
        if step % SENSING_STEPS == 1:
            self._find_stale()
            self._stale |= {watch: None for watch in self._lingering if not watch.ended}
            self._lingering = {}
        for watch in self._hot:
            if not watch.ended and watch.primed:
                self._enter(watch, self._admitted(watch, self.sensing.pressing(watch.parts)))
        for _ in range(min(len(self._stale), _LOOKS_A_STEP)):
            watch = next(iter(self._stale))
            del self._stale[watch]
            self._look(watch)

    def _ring(self, step: int) -> None:
        for _ in range(_TIMERS_A_STEP):
            if not self._timers or self._timers[0][0] > step:
                return
            due, _, watch = heapq.heappop(self._timers)
            if not watch.ended:
                watch.due, trigger = None, watch.trigger
                self._fire(watch, "", True)
                if trigger.every and watch.fired != trigger.times:
                    self._set_timer(watch, max(due + round(trigger.every * STEP_RATE), step + 1))

    def _set_timer(self, watch: Watch, due: int) -> None:
        watch.due = due
        self._tickets += 1
        heapq.heappush(self._timers, (due, self._tickets, watch))

    def _fire(self, watch: Watch, other: str, entered: bool) -> None:
        owner, trigger = watch.owner, watch.trigger
        if entered:
            if watch.fired >= (trigger.times or math.inf) or not owner.holds(trigger.condition, {}):
                return
            watch.fired += 1
            watch.owed += trigger.kind != "timed"
        elif watch.owed:
            watch.owed -= 1
        elif watch.fired or trigger.kind != "variable":  # whose test may have held from the start
            return
        self._core.events.append(Triggered(owner.name, trigger.name, other, entered))
        self._start(owner, trigger.do if entered else trigger.leave, other)

    def _find_stale(self) -> None:
        """Mark the zones that anything moving is near, is in, or carries."""
        movers = list(self._movers())
        visitors = self.sensing.visitors()
        present = {name: (point, radius) for name, point, radius in visitors}
        changed = [name for name in self._visitors | present if self._visitors.get(name) != present.get(name)]
        self._visitors = dict(present)
        self._hot = []
        if not movers and not changed:
            return
        if self._rows is None:
            self._rows = list(self._spatial)
            self._spatial = {watch: row for row, watch in enumerate(self._rows)}
            self._spheres = np.array([self._sphere(watch) for watch in self._rows])
        near: dict[Watch, None] = {}
        for part, _ in movers:
            near |= self._carried.get(part.id, {})
        for watch in near:
            self._spheres[self._spatial[watch]] = self._sphere(watch)
        for name in (*(part.name for part, _ in movers), *changed):
            near |= self._holding.get(name, {})
        spheres = [(*part.body.centre.position, part.body.form.radius + ahead) for part, ahead in movers]
        spheres += [(*point, radius) for name, point, radius in visitors if name in changed]
        near |= {self._rows[row]: None for row in _meeting(self._spheres, spheres)}
        self._stale |= near
        if any(ahead for _, ahead in movers):
            self._hot = [watch for watch in near if watch.trigger.kind == "collision" and watch.parts]

    def _movers(self) -> Iterator[tuple[LivePart, float]]:
        """Each with how far it may get before the next look."""
        for island in self._core.islands.awake:
            if island.moving or island.holds:
                ahead = (
                    2 * max(motion.speed for motion in island.mechanism.motions) * SENSING_STEPS / STEP_RATE
                )
                yield from ((part, ahead + LEAVING) for part in island.parts)
        if any(number not in self._by_id for number in self._jumped):
            self._by_id = {part.id: part for part in self._core.parts.values()}
        yield from ((self._by_id[number], 0.0) for number in self._jumped if number in self._by_id)
        self._jumped = {}

    def _sphere(self, watch: Watch) -> tuple[float, ...]:
        (x, y, z), radius = self.sensing.bounds(watch.owner, watch.trigger.zones)
        return x, y, z, radius + watch.trigger.distance * self._core.model.factor + LEAVING

    def _admitted(self, watch: Watch, bodies: Iterable[Body]) -> list[str]:
        parts = [part for body in bodies if (part := self._core.part_of.get(body))]
        own = watch.owner.parts.values()
        # An avatar is a fixed part with no place in the scene's list.
        return [
            part.name
            for part in parts
            if part not in own and watch.admits(part.name, part.part.fixed and part.id >= 0)
        ]

    def _look(self, watch: Watch) -> None:
        trigger = watch.trigger
        found = dict.fromkeys(() if watch.contact else self.sensing.holders(watch.parts), 0.0)
        if trigger.kind != "grab":
            distance = trigger.distance * self._core.model.factor
            for beyond, body in self.sensing.bodies(watch.owner, trigger.zones, distance):
                for name in self._admitted(watch, [body]):
                    found[name] = min(beyond, found.get(name, beyond))
            if trigger.kind == "proximity":
                for beyond, name in self.sensing.hands(watch.owner, trigger.zones, distance):
                    found[name] = min(beyond, found.get(name, beyond))
        found = {name: beyond for name, beyond in found.items() if watch.admits(name, False)}
        self._enter(watch, [name for name, beyond in found.items() if beyond <= 0])
        step = self._core.steps()
        watch.missed = {name: watch.missed.get(name, step) for name in watch.inside if name not in found}
        for name, since in list(watch.missed.items()):
            if step - since < trigger.linger * STEP_RATE and not name.startswith(HAND):
                self._lingering[watch] = None
                continue
            del watch.missed[name]
            del watch.inside[name]
            self._let_out(watch, name)
            self._report(watch, name, False, alone=not watch.inside)
        watch.primed = True

    def _enter(self, watch: Watch, names: Iterable[str]) -> None:
        for name in names:
            watch.missed.pop(name, None)
            if name not in watch.inside:
                watch.inside[name] = self._holding.setdefault(name, {})[watch] = None
                self._report(watch, name, True, alone=len(watch.inside) == 1)

    def _let_out(self, watch: Watch, name: str) -> None:
        del self._holding[name][watch]
        if not self._holding[name]:
            del self._holding[name]

    def _report(self, watch: Watch, other: str, entered: bool, alone: bool) -> None:
        if watch.contact and watch.primed:
            self._core.events.append(ContactChanged(watch.owner.name, watch.contact, other, entered))
        elif not watch.contact and (alone or watch.trigger.each):
            self._fire(watch, other, entered)


def _meeting(zones: Floats, spheres: Sequence[tuple[float, ...]]) -> list[int]:
    """The rows of `zones` that any of the spheres reaches. Both are x, y, z and a radius."""
    met = np.zeros(len(zones), bool)
    for start in range(0, len(spheres), 64):
        some = np.array(spheres[start : start + 64])
        squared = sum((zones[:, axis, None] - some[:, axis]) ** 2 for axis in range(3))
        met |= (squared <= (zones[:, 3, None] + some[:, 3]) ** 2).any(axis=1)
    return [int(row) for row in np.flatnonzero(met)]
