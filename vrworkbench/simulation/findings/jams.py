"""Notice when a held part cannot follow its hand, and what it has run into."""

import math

from vrworkbench.physics.contacts import Gap
from vrworkbench.protocol.findings import Jammed, Obstacle
from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.simulation.core.extension import Core
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, Vector, add, dot, length, scale, subtract, unit

WATCH_STEPS = 100

_FIRST_SEARCHES = (3, 4, 6)  # watches into a stall
_WATCHES_BETWEEN_SEARCHES = 10
_STRETCH = 0.004  # metres in the room, by which the hand must be ahead
_CREEP = 0.15  # of the stretch: a wedged part chatters, the more the harder it is pushed
_BORNE = 2.0  # times a link's weight: a contact that bears less is only holding it up
_EARTH = 9.81
_OPPOSED = 0.25  # the least cosine between the pull and a wall that stops it
_MOST_OBSTACLES = 4
_MOST_POINTS = 6


class Jams:
    """It only reads the simulation. Pressing a part onto the bench is no jam."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.jammed: dict[LivePart, Jammed] = {}
        self._stalls: dict[LivePart, tuple[Pose, int]] = {}
        self._inside: dict[LivePart, tuple[Obstacle, ...]] = {}

    def watch(self, step: int) -> None:
        core, before = self._core, self._stalls
        metre, self._stalls = 1 / core.model.scene.placement.scale, {}
        for part in dict.fromkeys(tool.part for tool in core.tools.values() if not tool.part.immobile):
            pose = part.body.pose
            probes = _probes(part)
            stretch = max(length(_pull(part, pose.apply(probe), step)) for probe in probes)
            if stretch < _STRETCH * metre:
                continue
            earlier, watches = before.get(part, (pose, 0))
            moved = max(math.dist(earlier.apply(probe), pose.apply(probe)) for probe in probes)
            if moved < _CREEP * stretch * (2 if part in self.jammed else 1):
                self._stalls[part] = (earlier, watches + 1)
                due = watches in _FIRST_SEARCHES or watches % _WATCHES_BETWEEN_SEARCHES == _FIRST_SEARCHES[0]
                if due and part not in self.jammed and (obstacles := self.obstacles(part, step)):
                    self._tell(part, obstacles)
        for part in [part for part in self.jammed if part not in self._stalls and part not in self._inside]:
            self._tell(part, ())

    def show_inside(self, inside: dict[LivePart, tuple[Obstacle, ...]]) -> None:
        """Parts that are being forced past others count as jammed for as long as they are in them."""
        for part in [part for part in self._inside if part not in inside and part in self.jammed]:
            self._tell(part, ())
        for part, obstacles in inside.items():
            self._tell(part, obstacles)
        self._inside = inside

    def forget(self, gone: LivePart | None = None) -> None:
        """End the jams that a part is in, or all of them."""
        for part, jam in list(self.jammed.items()):
            if gone in (None, part) or any(
                gone and gone.id in (each.moving, each.other) for each in jam.obstacles
            ):
                self._tell(part, ())

    def _tell(self, part: LivePart, obstacles: tuple[Obstacle, ...]) -> None:
        self.jammed[part] = jam = Jammed(part.id, obstacles)
        self._core.events.append(jam)
        if not obstacles:
            del self.jammed[part]

    def obstacles(self, held: LivePart, step: int) -> tuple[Obstacle, ...]:
        core, found = self._core, []
        island, motions = core.islands.of.get(held), core.world.contacts.motions
        # A tool is meant to press its fastener home.
        for part in (held,) if held.part.is_hand_tool else island.parts if island else ():
            pressed: dict[LivePart, list[Gap]] = {}
            for other, gap in core.islands.pressed(part):
                pressed.setdefault(other, []).append(gap)
            for other, gaps in pressed.items():
                within = core.islands.of.get(other) is island
                in_hand = [motions.get(each.body) is motions[held.body] for each in (part, other)]
                if held.part.is_hand_tool and any(fit.other(held) is other for fit in held.fits):
                    continue
                if other.part.is_furniture or (within and (in_hand[1], -other.id) > (in_hand[0], -part.id)):
                    continue
                direction, blocking = None, [gap for gap in gaps if gap.force > 0]
                if in_hand[0] and not within:
                    direction, blocking = _blocking(gaps, [_pull(held, gap.point, step) for gap in gaps])
                elif sum(gap.force for gap in gaps) < _BORNE * _EARTH * part.body.mass:
                    continue
                if blocking:
                    found.append(self._obstacle(part, other, blocking, direction))
        found.sort(key=lambda each: (-each.interference, each.moving, each.other))
        return tuple(found[:_MOST_OBSTACLES])

    def _obstacle(
        self, part: LivePart, other: LivePart, gaps: list[Gap], direction: Vector | None
    ) -> Obstacle:
        back, model = other.body.pose.inverse(), self._core.model
        points = _spread([back.apply(gap.point) for gap in gaps], 0.05 * min(part.size, other.size))
        interference = self._core.overlaps.interference(part, other)
        return Obstacle(
            part.id,
            other.id,
            model.outward(back @ part.body.pose),
            tuple(scale(point, 1 / model.factor) for point in points),
            direction and back.turn(direction),
            -min(gap.distance for gap in gaps) / model.factor,
            interference.depth if interference else 0.0,
        )


def _blocking(gaps: list[Gap], pulls: list[Vector]) -> tuple[Vector | None, list[Gap]]:
    """The way in which the part is stopped and the contacts that do it; or those that wedge it."""
    blocking = [
        gap for gap, pull in zip(gaps, pulls, strict=True) if dot(gap.normal, pull) < -_OPPOSED * length(pull)
    ]
    push = ZERO
    for gap in blocking:
        push = subtract(push, gap.normal)
    if length(push) > 0.4 * len(blocking):
        return unit(push), blocking
    loaded = [gap for gap in gaps if gap.force > 0]
    return None, [
        gap for gap in loaded if any(dot(gap.normal, each.normal) < -0.5 for each in loaded)
    ] or blocking


def _probes(part: LivePart) -> list[Vector]:
    """Points of a part that show a turn as well as a shift."""
    arm = part.size / 4
    return [add(part.box_centre, offset) for offset in ((arm, 0.0, 0.0), (0.0, arm, 0.0), (0.0, 0.0, arm))]


def _pull(part: LivePart, point: Vector, step: int) -> Vector:
    """Where the hands would take a point of the part, from where it is."""
    total = ZERO
    for tool in part.tools:
        outer, inner = (tool.aim or tool.outer_state(step * STEP_SECONDS))[0], tool.inner()
        if tool.acting_springs >= 3:
            total = add(total, subtract((outer @ inner.inverse()).apply(point), point))
        else:
            total = add(total, subtract(outer.position, inner.position))
    return scale(total, 1 / len(part.tools))


def _spread(points: list[Vector], apart: float) -> list[Vector]:
    """A few of the points, as far from each other as can be."""
    chosen = points[:1]
    while len(chosen) < _MOST_POINTS:
        distance, point = max((min(math.dist(point, each) for each in chosen), point) for point in points)
        if distance < apart:
            break
        chosen.append(point)
    return chosen
