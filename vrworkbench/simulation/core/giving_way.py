"""A mate that was found on two parts' surfaces must not forbid what those surfaces allow.

A keyhole or a latch is undone by a sidestep that is shorter than the stretch which breaks a mate. A bayonet
or a drawer leaves its joint, to get past a stop. So when a held part stalls, its room is looked into.
"""

import math
from collections.abc import Iterator

from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.simulation.core.breaking import TWISTING, own_side, stretch_on
from vrworkbench.simulation.core.islands import Islands
from vrworkbench.simulation.core.mate_instances import ALONG, MateInstance
from vrworkbench.simulation.core.overlaps import Overlaps
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.core.room import Room
from vrworkbench.simulation.core.stages import Stage
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import from_rotation_vector, turn_between
from vrworkbench.spatial.vectors import ZERO, Vector, add_scaled, dot, length, scale, subtract, unit

# In break stretches: the pull that is looked into; the least run that is more than play, along a mate's own
# axis and in any other way; and a long run.
_PULL, _END_PLAY, _PLAY, _LONG = 0.04, 0.1, 0.2, 1.5
_TWIST, _AHEAD = math.radians(5), math.radians(10)
_ALIKE = math.cos(math.radians(15))
_STILL = 5e-3  # metres a second
_SPOKES, _STATIONS = 8, 3
_PERIOD, _FOR_EACH = 28, 8  # steps between two looks, for each hand; and more for each pair of surfaces


class GivingWay:
    def __init__(self, islands: Islands, overlaps: Overlaps) -> None:
        self._islands, self._overlaps, self._due, self._turn = islands, overlaps, 0, 0
        # For each held part: when it was grabbed, and the ways that were tried for a sidestep since.
        self._tried: dict[LivePart, tuple[int, list[Vector]]] = {}

    def strained(
        self, held: list[LivePart], step: int
    ) -> Iterator[tuple[LivePart, dict[MateInstance, bool]]]:
        """The fits that give way to the hands on each part, and whether they then guide no longer."""
        now = step * STEP_SECONDS
        self._tried = {part: tried for part, tried in self._tried.items() if part.tools}
        stalled = [part for part in held if _is_stalled(part, now)] if step >= self._due else []
        if stalled:
            self._due, self._turn = step + _PERIOD * len(held), self._turn + 1
            if fits := self._look(part := stalled[self._turn % len(stalled)], now):
                yield part, dict.fromkeys(fits, True)
        for part in (part for part in held if any(fit.sidesteps for fit in part.fits)):
            taken = {
                fit: fit.sidesteps_taken(part, _pull(part, fit.other(part), now), 1 / 3) for fit in part.fits
            }
            lifted = {fit: not all(each.guided for each in own) for fit, own in taken.items() if own}
            yield part, {fit: off for fit, off in lifted.items() if off or fit.retained}

    def would_jam(self, fit: MateInstance) -> bool:
        """Whether one that has given way would now draw its parts into each other."""
        obstacles = self._overlaps.obstacles([fit.second], [fit.first])
        return bool(obstacles and Room(fit.second, obstacles, 0.0).meets(fit.correction()))

    def _look(self, part: LivePart, now: float) -> list[MateInstance]:
        group, cut = own_side(part)
        if not cut or not all(map(_is_guessed, cut)) or any(fit.stage is Stage.ALIGNING for fit in cut):
            return []
        reach = _LONG * min(fit.break_stretch for fit in cut)
        near = (each for member in group for each in self._islands.neighbours(member, reach))
        if not (obstacles := self._overlaps.obstacles(group, [each for each in near if each not in group])):
            return []
        room, self._due = Room(part, obstacles, reach), self._due + _FOR_EACH * len(obstacles)
        # Two parts that are both held go half way between the hands.
        partner = max((fit.other(member) for fit, member in cut.items()), key=lambda each: len(each.tools))
        self._find_sidestep(part, cut, room, _pull(part, partner, now))
        wish = _wish(partner, now).inverse() @ _wish(part, now)
        hindering = [fit for fit, member in cut.items() if self._hinders(fit, member, room, wish)]
        for fit in hindering:
            # So that it does not engage again until the hand has come back.
            aside, point = wish @ fit.nearest_motion(cut[fit], wish).inverse(), fit.frame().position
            if length(run := subtract(aside.apply(point), point)) > _PULL * fit.break_stretch:
                fit.add_sidestep(cut[fit], run)
        return hindering

    def _find_sidestep(
        self, part: LivePart, cut: dict[MateInstance, LivePart], room: Room, stretch: Vector
    ) -> None:
        since, way = max(tool.since for tool in part.tools), unit(stretch)
        if self._tried.get(part, (None,))[0] != since:
            self._tried[part] = since, []
            for fit in (fit for fit in cut if fit.seated):
                fit.sidesteps.clear()
        tried, least = self._tried[part][1], room.reach / _LONG
        if length(stretch) < _PULL * least or any(dot(way, each) > _ALIKE for each in tried):
            return
        tried.append(way)
        if not any(fit.retained for fit in cut) or not room.is_shut(way):
            return
        hindering = [fit for fit, member in cut.items() if not fit.runs_along(member, way)]
        if (run := room.run(way)) < (_PLAY if hindering else _END_PLAY) * least:
            return
        # A panel may be drawn short of the end of its groove; but a hand that brings it home may overshoot.
        past = (fit for fit in hindering if fit.mate.kind == "slider" and fit.since < since)
        panels = [fit for fit in past if abs(dot(way, fit.axis())) > ALONG]
        if all(fit in panels or _shuts_in(fit, room, scale(way, run)) for fit in hindering):
            # Its way on may begin well before the end of the run, as at the mouth of a shallow bore.
            depth = max(max(map(abs, fit.mate.travel)) for fit in cut)
            run = min(run, 1.5 * _PLAY * least if hindering else depth)
            for fit, member in cut.items():
                fit.add_sidestep(member, scale(way, run))

    def _hinders(self, fit: MateInstance, member: LivePart, room: Room, wish: Pose) -> bool:
        """Whether the surfaces let it go far off this joint, or on past what stops it on the joint."""
        aside = wish @ fit.nearest_motion(member, wish).inverse()
        if room.travel(aside) < _PULL * fit.break_stretch or not (way := room.slide(aside)):
            return False
        # A hub that is twisted on a jammed shaft must not slip.
        other = fit.other(member)
        if other.tools or other not in self._islands.of:
            angle = 0.9 * TWISTING if fit.retained else math.radians(fit.mate.engage_angle)
            if length(turn_between(IDENTITY.rotation, way[-1].rotation)) > angle:
                return True
        if room.travel(way[-1]) < _PULL * fit.break_stretch or not fit.moves:
            return False
        if any(_is_opened(room, steps, way[-1]) for steps in _steps_on(fit, room.reach)):
            return True
        onward = [fit.nearest_motion(member, each) for each in room.slide(wish, way[-1])]
        return any(room.travel(each) > _PLAY * fit.break_stretch and room.meets(each) for each in onward)


def _is_guessed(fit: MateInstance) -> bool:
    return fit.found and fit.mate.breakable and not (fit.permanent or fit.mate.break_stretch)


def _is_stalled(part: LivePart, now: float) -> bool:
    if part.immobile or not (fits := [fit for fit in part.fits if _is_guessed(fit)]):
        return False
    body, other = part.body, fits[0].other(part).body
    speed = length(subtract(body.velocity, other.velocity))
    if speed + length(subtract(body.spin, other.spin)) * part.size / 2 > _STILL:
        return False
    pulled = length(stretch_on(part, now)) > _PULL * min(fit.break_stretch for fit in fits)
    return pulled or any(tool.twist(now) > _TWIST for tool in part.tools)


def _wish(part: LivePart, now: float) -> Pose:
    """The motion that would slacken the springs."""
    if len(part.tools) != 1 or (tool := part.tools[0]).springs < 4:
        return Pose(stretch_on(part, now))
    return tool.outer_state(now)[0] @ tool.inner().inverse()


def _pull(part: LivePart, partner: LivePart, now: float) -> Vector:
    return subtract(stretch_on(part, now), stretch_on(partner, now))


def _steps_on(fit: MateInstance, reach: float) -> Iterator[list[Pose]]:
    """For each way along or round its axis, a few motions that go ever further."""
    frame, shares = fit.frame(), [(n + 1) / _STATIONS for n in range(_STATIONS)]
    for sign in (1, -1):
        if fit.slides:
            yield [Pose(scale(fit.axis(), sign * share * reach / 3)) for share in shares]
        if fit.turns:
            turns = (from_rotation_vector((0.0, 0.0, sign * share * _AHEAD)) for share in shares)
            yield [frame @ Pose(ZERO, turn) @ frame.inverse() for turn in turns]


def _is_opened(room: Room, steps: list[Pose], aside: Pose) -> bool:
    return any(map(room.meets, steps)) and not any(room.meets(step @ aside) for step in steps)


def _shuts_in(fit: MateInstance, room: Room, run: Vector) -> bool:
    """Whether its part has no straight way out, and that run is more than a shaft's end float."""
    axis, frame = fit.axis(), fit.frame()
    if not (room.is_shut(axis) and room.is_shut(scale(axis, -1))):
        return False
    if fit.mate.kind not in ("hinge", "cylindrical") or abs(dot(unit(run), axis)) < ALONG:
        return True
    lift, angles = scale(axis, 0.9 * dot(run, axis)), (math.tau * n / _SPOKES for n in range(_SPOKES))
    spokes = (frame.turn((math.cos(angle), math.sin(angle), 0.0)) for angle in angles)
    return any(not room.meets(Pose(add_scaled(lift, each, room.reach / 3))) for each in spokes)
