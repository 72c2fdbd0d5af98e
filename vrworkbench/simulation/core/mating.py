"""The life of fits: engaging, sliding home, breaking and coming apart."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from vrworkbench.geometry.tuning import CORRECTION_STEPS
from vrworkbench.protocol.events import Event, MateChanged, MateState
from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.scene.model import Mate
from vrworkbench.scene.state import FitState
from vrworkbench.simulation.core.breaking import is_pulled_aside, is_twisted_off, lifted_fits, strained_fits
from vrworkbench.simulation.core.candidates import Candidates
from vrworkbench.simulation.core.detents import Detents
from vrworkbench.simulation.core.giving_way import GivingWay
from vrworkbench.simulation.core.islands import Islands
from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.overlaps import Overlaps
from vrworkbench.simulation.core.parts import LivePart, carried_with, connected
from vrworkbench.simulation.core.seating import hangs_free, is_home, is_in_place, is_vacant, is_within
from vrworkbench.simulation.core.stages import TRANSITIONS, Cause, Stage
from vrworkbench.spatial.vectors import ZERO, Vector, across, add_scaled, dot, length, subtract

_MATING_STEPS = 4
_ON_JOINT = (20e-6, math.radians(0.05))
_NEARLY_ON_JOINT = (100e-6, math.radians(0.2))
_SEATED = 10e-6
_ALIGNING_PATIENCE = 300
_PAUSE_STEPS = 400
# With nothing known to hold the other part back, a stretch must last this long to be more than a jerk.
_SUSTAINED_STEPS = 250
_RESCAN_STEPS = 40
_MANY_PARTS = 20  # in a larger mechanism, hands take turns at having their pull followed through it


class Mating:
    def __init__(
        self,
        parts: dict[str, LivePart],
        islands: Islands,
        overlaps: Overlaps,
        scale: float,
        events: list[Event],
    ) -> None:
        self._parts = parts
        self._islands = islands
        self._overlaps = overlaps
        self._events = events
        self.mates: dict[str, Mate] = {}
        self.fits: dict[MateInstance, None] = {}
        self.changed = False  # a fit has gone to another stage. Whoever acts on that clears it
        self._unseated: dict[MateInstance, None] = {}
        self._candidates = Candidates(parts, self.mates, scale, overlaps.is_found)
        self._detents = Detents(islands, events)
        self._giving_way = GivingWay(islands, overlaps)
        self._near: dict[LivePart, list[MateInstance]] | None = None
        self._group: dict[LivePart, None] = {}
        self._paused: dict[MateInstance, int] = {}
        self._strained: dict[LivePart, int] = {}

    def add(self, mate: Mate) -> None:
        self.mates[mate.name] = mate
        self._candidates.mates_changed()
        self._near = None

    def engage_own(self, parts: Iterable[LivePart], step: int) -> None:
        """Engage at once those of the parts' own mates that are in place."""
        for part in parts:
            for fit in self._candidates.own(part):
                self._engage_outright(fit, step)

    def resume(self, states: Iterable[FitState], step: int) -> None:
        for state in states:
            if state.mate in self.mates and all(name in self._parts for name in state.parts):
                first, second = (self._parts[name] for name in state.parts)
                for fit in self._candidates.fits(self.mates[state.mate], first, second):
                    if fit.flipped == state.flipped and self._engage_outright(fit, step):
                        fit.broken = state.broken

    def _engage_outright(self, fit: MateInstance, step: int) -> bool:
        if fit in self.fits or not is_in_place(fit) or not is_vacant(fit):
            return False
        self._join(fit)
        if not is_within(fit.misfit(), _NEARLY_ON_JOINT):
            self._advance(fit, Cause.NEAR, step)
        elif abs(fit.from_seat(fit.offset().along)) < _NEARLY_ON_JOINT[0]:
            self._advance(fit, Cause.AT_SEAT, step)
        else:
            self._advance(fit, Cause.ON_AXIS, step)
        return True

    def remove(self, mate: Mate) -> None:
        del self.mates[mate.name]
        for fit in [fit for fit in self.fits if fit.mate is mate]:
            self._open(fit)
        self._candidates.mates_changed()
        self._near = None

    def remove_part(self, part: LivePart) -> None:
        for mate in [mate for mate in self.mates.values() if part.name in mate.parts]:
            self.remove(mate)
        self.open_all(part)
        self._strained.pop(part, None)
        self._near = None

    def open_all(self, part: LivePart, keep: Collection[LivePart] = ()) -> None:
        """But for its fits with the parts to `keep`."""
        self._detents.forget(part)
        for fit in [fit for fit in part.fits if not fit.permanent and fit.other(part) not in keep]:
            self._open(fit)

    def hands_changed(self) -> None:
        self._near = None

    def update(self, held: list[LivePart], step: int) -> None:
        """Its tasks take turns, so that no one step has to do them all."""
        turn = step % _MATING_STEPS
        if turn == 0:
            for part in held:
                self._break_if_pulled(part, held, step)
            for part, fits in self._giving_way.strained(held, step):
                for fit in fits:
                    fit.gave_way |= fits[fit]
                self._break(part, fits, step)
            for fit in list(self._unseated):
                if fit.first in self._islands.of or fit.second in self._islands.of or step - fit.since < 1000:
                    self._progress(fit, step)
        elif turn == 1:
            self._detents.update(step)
        elif turn == 2 and held:
            self._look_around(held, step)
        elif turn == 3 and held:
            for fit in [fit for fits in (self._near or {}).values() for fit in fits]:
                if fit not in self.fits and is_in_place(fit) and self._may_engage(fit, step):
                    self._engage(fit, step)

    def _look_around(self, held: list[LivePart], step: int) -> None:
        """Parts take turns too."""
        if self._near is None or step % _RESCAN_STEPS < _MATING_STEPS:
            self._group = dict.fromkeys(connected(held, lambda fit: fit.seated))
            moving = [part for part in self._group if not part.grounded or (part.tools and part.stays)]
            known = self._near or {}
            self._near = {part: known[part] if part in known else list(self._scan(part)) for part in moving}
        turns = _RESCAN_STEPS // _MATING_STEPS
        for part in list(self._near)[step // _MATING_STEPS % turns :: turns]:
            self._near[part] = list(self._scan(part))

    def _scan(self, part: LivePart) -> Iterator[MateInstance]:
        """The open fits that could come into place before its next turn."""
        body = part.body
        speed = length(body.velocity) + length(body.spin) * body.form.radius
        margin = 2 * speed * _RESCAN_STEPS * STEP_SECONDS
        around = self._islands.neighbours(part, margin + part.size / 2 + 0.01)
        neighbours = [other for other in around if other not in self._group or other.immobile]
        for fit in chain(self._candidates.own(part), self._candidates.borrowed(part, neighbours, margin)):
            if fit in self.fits:
                continue
            along, aside, tilt, _ = fit.offset()
            slack = 3 * fit.reach + margin
            near = fit.mate.travel[0] - slack < along < fit.mate.travel[1] + slack
            if near and aside < slack and tilt < 1 and is_vacant(fit):
                yield fit

    def _may_engage(self, fit: MateInstance, step: int) -> bool:
        along = fit.offset().along
        back, out = fit.mate.travel
        back_in_bore = fit.slid_out and (not back or along > back) and (not out or along < out)
        if (step < self._paused.get(fit, 0) and not back_in_bore) or not is_vacant(fit):
            return False
        # Not while the hand is leading the part away from the fit.
        leaving = self._stretch(fit, step)
        if fit.gave_way and (
            fit.sidesteps_taken(fit.second, leaving, 1 / 4) or self._giving_way.would_jam(fit)
        ):
            self._paused[fit] = step + _RESCAN_STEPS
            return False
        if not fit.slides:
            return length(leaving) < fit.break_stretch / 2 and not is_twisted_off(
                fit, step * STEP_SECONDS, 0.3
            )
        if fit.found and length(across(leaving, fit.axis())) > 1.5 * fit.break_stretch:
            return False
        wanted = along + dot(leaving, fit.axis())
        beyond = (out > 0 and wanted > out + fit.reach) or (back < 0 and wanted < back - fit.reach)
        return not beyond or along * wanted < 0

    def _stretch(self, fit: MateInstance, step: int) -> Vector:
        """How far the hands would move the second part relative to the first."""
        total = ZERO
        for part, sign in ((fit.first, -1), (fit.second, 1)):
            side = carried_with(part, without=fit)
            if part.tools and not part.immobile:
                side = [part]
            tools = [] if fit.other(part) in side else [tool for member in side for tool in member.tools]
            for tool in tools:
                total = add_scaled(total, tool.stretch(step * STEP_SECONDS), sign / len(tools))
        return total

    def _join(self, fit: MateInstance) -> None:
        self.fits[fit] = None
        fit.broken, fit.slid_out, fit.aim = False, False, None
        fit.first.fits.append(fit)
        fit.second.fits.append(fit)
        self._overlaps.engaged(fit)

    def _engage(self, fit: MateInstance, step: int) -> None:
        self._join(fit)
        fit.aim = fit.offset().along + dot(self._stretch(fit, step), fit.axis())
        aligned = fit.slides and is_within(fit.misfit(), _ON_JOINT)
        self._advance(fit, Cause.ON_AXIS if aligned else Cause.NEAR, step)

    def _advance(self, fit: MateInstance, cause: Cause, step: int) -> None:
        fit.stage, state = TRANSITIONS[fit.stage, cause]
        fit.since, fit.settled = step, False
        self._unseated[fit] = None
        if fit.seated:
            del self._unseated[fit]
            fit.gave_way = False
            if self._overlaps.jig and fit.first.grounded != fit.second.grounded:
                loose = fit.second if fit.first.grounded else fit.first
                self._detents.expect(carried_with(loose))
                for part in carried_with(loose):
                    part.stays = True
        self._report(fit, state)

    def _open(self, fit: MateInstance) -> None:
        del self.fits[fit]
        self._unseated.pop(fit, None)
        fit.first.fits.remove(fit)
        fit.second.fits.remove(fit)
        self._overlaps.opened(fit)
        self._near = None
        fit.stage, state = TRANSITIONS[fit.stage, Cause.APART]
        self._report(fit, state)

    def _report(self, fit: MateInstance, state: MateState | None) -> None:
        self.changed = True
        self._islands.change(fit.first, fit.second)
        if state:
            self._events.append(MateChanged(fit.mate.name, (fit.first.id, fit.second.id), state))

    def _progress(self, fit: MateInstance, step: int) -> None:
        along = fit.offset().along
        held = [part for side in (fit.first, fit.second) for part in carried_with(side) if part.tools]
        if fit.stage is Stage.ALIGNING:
            self._align(fit, bool(held), step)
        elif fit.stage is Stage.DRAWN:
            if abs(fit.from_seat(along)) < _SEATED and not (held and self._waits(fit)):
                self._advance(fit, Cause.AT_SEAT, step)
            elif held and abs(fit.from_seat(along)) > 2 * fit.break_stretch:
                self._advance(fit, Cause.HELD_BACK, step)
        else:
            self._slide(fit, along, held, step)

    def _waits(self, fit: MateInstance) -> bool:
        """In a jig the host stays still until the hand lets go, however crookedly it holds the part."""
        is_tool = fit.second.part.control  # which is there to move its host
        return self._overlaps.jig and (fit.first.stays or fit.second.stays) and not is_tool

    def _align(self, fit: MateInstance, held: bool, step: int) -> None:
        waited = step - fit.since
        if held:
            fit.aim = fit.offset().along + dot(self._stretch(fit, step), fit.axis())
        # With no hand to steady it, a light part would be spun by the pull onto the axis.
        if not held and fit.aim is not None and hangs_free(fit):
            self._calm(fit)
        # Parts in a loop, or on two bearings that are not quite in line, cannot get closer than nearly there.
        # On a tiny part, the pull has too little leverage against a hand.
        tilt = max(math.radians(1), 0.2 * fit.reach / min(fit.first.size, fit.second.size))
        nearly = waited > 2 * CORRECTION_STEPS and is_within(fit.misfit(), (0.1 * fit.reach, tilt))
        if is_within(fit.misfit(), _ON_JOINT) or (nearly and not self._is_stopped(fit)):
            self._advance(fit, Cause.ON_AXIS if fit.slides else Cause.NEAR_SEAT, step)
        elif waited > _ALIGNING_PATIENCE:
            self._part_ways(fit, step)

    def _is_stopped(self, fit: MateInstance) -> bool:
        """Whether a surface, and not some other joint, is what keeps it off its axis."""
        way = fit.correction()
        for part, sign in ((fit.second, 1), (fit.first, -1)):
            group = carried_with(part, without=fit)
            for member in group:
                for other, gap in self._islands.pressed(member):
                    move = subtract(way.apply(gap.point), gap.point)
                    if other not in group and gap.force > 0 and sign * dot(move, gap.normal) < -_ON_JOINT[0]:
                        return True
        return False

    def _slide(self, fit: MateInstance, along: float, held: list[LivePart], step: int) -> None:
        back, out = fit.mate.travel
        stretch, axis = self._stretch(fit, step), fit.axis()
        past_end = max(along - out if out else -1.0, back - along if back else -1.0)
        wanted = along + dot(stretch, axis)
        if held:
            fit.aim = wanted
        # The part may lag behind a hand that has brought it home and let go at once.
        brought_home = not held and fit.aim is not None and is_home(fit, fit.aim)
        pressed_home = (wanted < 0 and back == 0) or (wanted > 0 and out == 0)
        if past_end > 1.25 * fit.reach or (past_end > 0 and length(across(stretch, axis)) > 2 * fit.reach):
            self._part_ways(fit, step, pause=past_end < fit.reach)
            fit.slid_out = True
        elif fit.sidesteps and fit.sidesteps_taken(fit.second, stretch, 1 / 4):
            return
        elif held and fit.mate.stroke[0] < fit.mate.stroke[1] and self._waits(fit):
            return  # being drawn in would keep it at the near end of its stroke
        elif held and abs(fit.from_seat(along)) < fit.break_stretch:
            # Being drawn in leaves the hands behind, which must not be enough to break another fit.
            latch = min(other.break_stretch for part in held for other in (fit, *part.fits)) / 2
            if abs(fit.from_seat(along)) < latch and (pressed_home or abs(fit.from_seat(wanted)) < latch):
                self._advance(fit, Cause.NEAR_SEAT, step)
        elif held:
            return
        elif past_end > 0 and not brought_home:
            self._part_ways(fit, step)
        elif brought_home or not fit.broken or abs(fit.from_seat(along)) < fit.break_stretch:
            if hangs_free(fit):
                self._calm(fit)
            self._advance(fit, Cause.NEAR_SEAT, step)

    def _calm(self, fit: MateInstance) -> None:
        """A part that is let go in its bore does not spin on."""
        for part in (fit.first, fit.second):
            island = self._islands.of.get(part)
            if island and not island.holds:
                island.mechanism.slow(0.0)

    def _part_ways(self, fit: MateInstance, step: int, pause: bool = True) -> None:
        self._open(fit)
        if pause:
            self._paused = {other: until for other, until in self._paused.items() if until > step}
            self._paused[fit] = step + _PAUSE_STEPS

    def _break_if_pulled(self, part: LivePart, held: list[LivePart], step: int) -> None:
        large = part in self._islands.of and len(self._islands.of[part].parts) > _MANY_PARTS
        if large and (step // _MATING_STEPS + part.id) % _MATING_STEPS:
            return
        now = step * STEP_SECONDS
        fits, held_back = strained_fits(part, held, now, self._overlaps.can_leave)
        lifting = not fits and is_pulled_aside(part, now)
        if not (fits or lifting):
            self._strained.pop(part, None)
        elif held_back or step - self._strained.setdefault(part, step) >= _SUSTAINED_STEPS:
            if lifting:
                del self._strained[part]
                if not (fits := dict.fromkeys(lifted_fits(part, held, now, self._overlaps.can_leave), True)):
                    return
            self._break(part, fits, step)

    def _break(self, part: LivePart, fits: dict[MateInstance, bool], step: int) -> None:
        """Each is given with whether it then guides no longer."""
        for fit, lifted in fits.items():
            fit.broken = True
            if fit.retained:
                self._advance(fit, Cause.PULLED, step)
            if lifted or not fit.slides:
                self._part_ways(fit, step)
        if fits:
            self.free_from_jig(part)

    def free_from_jig(self, part: LivePart) -> None:
        """A held part that nothing seats on a fixed one has left its place, with what is seated on it."""
        group = connected([part], lambda fit: fit.seated)
        if part.stays and not any(member.immobile for member in group):
            for member in group:
                member.stays = False
            self._islands.change(*group)
