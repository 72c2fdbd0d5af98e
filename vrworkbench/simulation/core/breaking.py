"""Which retaining springs a pull breaks."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.parts import LivePart, connected
from vrworkbench.simulation.core.stages import Stage
from vrworkbench.spatial.vectors import ZERO, Vector, across, add_scaled, dot, length, scale, subtract, unit

CanLeave = Callable[[Sequence[LivePart], Iterable[LivePart], Vector], bool]
# In break stretches: a hard pull, and the room that it must find sideways or past the seat.
_LIFTING, _ROOM, _PROUD = 1.5, 0.5, 0.1
_JAMMED = 1e-3  # metres a second
TWISTING = math.radians(25)


def stretch_on(part: LivePart, now: float) -> Vector:
    """The mean stretch of the spring tools that hold a part."""
    stretch = ZERO
    for tool in part.tools:
        stretch = add_scaled(stretch, tool.stretch(now), 1 / len(part.tools))
    return stretch


def strained_fits(
    part: LivePart, held: list[LivePart], now: float, can_leave: CanLeave
) -> tuple[dict[MateInstance, bool], bool]:
    """The fits that the pull on a held part would break, and whether anything is known to hold them back.

    Fits that do not give way in that direction drag their other part along. The pull ends at those that do.
    Each is given with whether it is pulled past its seat, where it guides no longer.
    """
    retained = [fit for fit in part.fits if fit.retained]
    if part.immobile or not retained:
        return {}, False
    stretch = stretch_on(part, now)
    # Only a fit of the held part itself starts a break, so a pin pulled sideways does not tear its host off.
    overstretched = [fit for fit in retained if _overstretched(fit, part, stretch)]
    if is_twisted_off(retained[0], now):
        return dict.fromkeys(retained, False), True
    if not overstretched:
        return {}, False
    direction = unit(stretch)
    movers = _movers(part, held, now)
    cut = _cut(
        movers,
        lambda fit, member: fit.gives_way(member, direction) or _floats(fit, member, direction, can_leave),
    )[1]
    floated = {fit for fit, beyond in cut.items() if not fit.gives_way(fit.other(beyond), direction)}
    # Only what is fastened stays behind: a loose shaft comes along with its bearing.
    if loose := {fit for fit in floated if not _is_held_back(cut[fit], cut, fastened=True)}:
        floated -= loose
        cut = _cut(movers, lambda fit, member: fit.gives_way(member, direction) or fit in floated)[1]
    if not any(fit in cut for fit in overstretched):
        return {}, False
    holding = [fit for fit, beyond in cut.items() if fit.retained and _is_held_back(beyond, cut)]
    # What nothing holds back comes along, until it is caught on something.
    breaking = holding or [fit for fit in cut if fit.retained]
    if not any(fit in breaking for fit in overstretched):
        return {}, False
    return {fit: fit in floated for fit in breaking}, bool(holding)


def _floats(fit: MateInstance, part: LivePart, direction: Vector, can_leave: CanLeave) -> bool:
    """Whether it is drawn far short of the face that ends its way, as a piston is of its end cap."""
    along = dot(direction, fit.axis())
    if not (fit.found and fit.slides and fit.seated and fit.mate.breakable and abs(along) > 0.7):
        return False
    if (key := (along > 0) == (part is fit.second)) not in fit.floats:
        move = scale(fit.axis(), math.copysign(fit.break_stretch, along))
        fit.floats[key] = can_leave([part], [fit.other(part)], move)
    return fit.floats[key]


def is_twisted_off(fit: MateInstance, now: float, share: float = 1.0) -> bool:
    """Whether a hand turns a part hard against a fit that only a guess has fixed to the frame."""
    if not (fit.found and fit.mate.breakable and fit.mate.kind == "fixed"):
        return False
    return any(
        fit.other(part).immobile and set(part.fits) <= {fit} and tool.twist(now) > share * TWISTING
        for part in (fit.first, fit.second)
        for tool in part.tools
    )


def _movers(part: LivePart, held: list[LivePart], now: float) -> list[LivePart]:
    """The held parts of its assembly that are being pulled its way."""
    stretch = stretch_on(part, now)
    helping = [other for other in held if dot(stretch_on(other, now), stretch) > dot(stretch, stretch) / 2]
    if len(helping) > 1:
        helping = [other for other in connected([part]) if other in helping]
    return [other for other in helping if not other.immobile]


def is_pulled_aside(part: LivePart, now: float) -> bool:
    stretch = stretch_on(part, now)
    return not part.immobile and any(
        _is_pulled_across(fit, stretch) or _is_pushed_past(fit, part, stretch) for fit in part.fits
    )


def lifted_fits(part: LivePart, held: list[LivePart], now: float, can_leave: CanLeave) -> list[MateInstance]:
    """The fits that a hard pull sideways or past the seat ends, since no surface stops their parts."""
    stretch = stretch_on(part, now)
    direction = unit(stretch)

    @cache
    def lifts(fit: MateInstance, member: LivePart) -> bool:
        if _is_pushed_past(fit, member, stretch):
            return can_leave([member], [fit.other(member)], _along(fit, stretch))
        if not _is_pulled_across(fit, stretch):
            return False
        aside = scale(unit(across(stretch, fit.axis())), _ROOM * fit.break_stretch)
        return _is_unenclosed(fit) or can_leave([member], [fit.other(member)], aside)

    movers = _movers(part, held, now)
    group, cut = _cut(movers, lambda fit, member: fit.gives_way(member, direction) or lifts(fit, member))
    # What nothing holds back comes along.
    if holding := {fit for fit, beyond in cut.items() if _is_held_back(beyond, cut)}:
        group, cut = _cut(movers, lambda fit, _: fit in holding)
    lifted = [fit for fit, beyond in cut.items() if lifts(fit, fit.other(beyond))]
    # A link between two others that move is only being driven to the end of its range.
    driven = any(not fit.slides for fit in lifted) and len(cut) > 1
    if not lifted or (driven and not all(other.immobile for other in cut.values())):
        return []
    way = _along(lifted[0], stretch)
    if any(_is_pulled_across(fit, stretch) for fit in lifted):
        way = (
            stretch if any(map(_is_unenclosed, lifted)) else scale(direction, _ROOM * lifted[0].break_stretch)
        )
    ended = [fit for fit in cut if fit.retained or fit in lifted]
    return ended if can_leave(group, cut.values(), way) else []


def _along(fit: MateInstance, stretch: Vector) -> Vector:
    return scale(fit.axis(), math.copysign(_PROUD * fit.break_stretch, dot(stretch, fit.axis())))


def _is_pushed_past(fit: MateInstance, part: LivePart, stretch: Vector) -> bool:
    """A pin may be drawn short of the shoulder that ends its way; and a tight fit may jam on its axis."""
    # A hand that is bringing it home may well overshoot.
    home = fit.seated or (fit.retained and any(tool.since > fit.since for tool in part.tools))
    if not (fit.found and fit.slides and (home or fit.tight) and fit.mate.breakable) or any(fit.mate.stroke):
        return False
    outward = dot(stretch, fit.axis()) * (1 if part is fit.second else -1)
    firm = abs(outward) > max(_LIFTING * fit.break_stretch, 0.87 * length(stretch))
    if not home:
        return firm and length(subtract(part.body.velocity, fit.other(part).body.velocity)) < _JAMMED
    return firm and not fit.mate.travel[1 if outward > 0 else 0]


def _is_pulled_across(fit: MateInstance, stretch: Vector) -> bool:
    if fit.permanent or not fit.mate.breakable:
        return False
    if not fit.seated:  # it may have come to a side opening; or lie in a long slot, to be slid along that
        guided = fit.found and fit.slides and fit.stage is not Stage.ALIGNING
        return guided and length(across(stretch, fit.axis())) > max(2 * fit.reach, length(stretch) / 2)
    loose = _is_unenclosed(fit) or (fit.found and fit.slides)
    return loose and length(across(stretch, fit.axis())) > max(
        _LIFTING * fit.break_stretch, length(stretch) / 2
    )


def _is_unenclosed(fit: MateInstance) -> bool:
    """A slide with a stroke, which may lie in an open channel, or a pivot with no pin."""
    (back, out), (low, high) = fit.mate.travel, fit.mate.stroke
    return low < high if fit.mate.kind == "slider" else fit.mate.kind == "hinge" and back < 0 < out


def _cut(
    pulled: list[LivePart], gives_way: Callable[[MateInstance, LivePart], bool]
) -> tuple[list[LivePart], dict[MateInstance, LivePart]]:
    """All that they drag along, and the fits at which that ends. Nothing, if it includes a fixed part."""
    dragged = dict.fromkeys(queue := list(pulled))
    for member in queue:
        if member.immobile:
            return [], {}
        for fit in member.fits:
            if fit.other(member) not in dragged and not gives_way(fit, member):
                dragged[fit.other(member)] = None
                queue.append(fit.other(member))
    ends = ((fit, fit.other(member)) for member in dragged for fit in member.fits)
    return queue, {fit: other for fit, other in ends if other not in dragged}


def own_side(part: LivePart) -> tuple[list[LivePart], dict[MateInstance, LivePart]]:
    """It and the loose parts that hang on it; and the fits that hold them back, with whose each is."""
    holding = {fit for fit in part.fits if _is_held_back(fit.other(part), part.fits)}
    group, cut = _cut([part], lambda fit, _: fit in holding)
    return group, {fit: fit.other(beyond) for fit, beyond in cut.items()}


def _is_held_back(start: LivePart, cut: Collection[MateInstance], fastened: bool = False) -> bool:
    found = set(queue := [start])
    for part in queue:
        if (part.immobile if fastened else part.grounded) or part.tools:
            return True
        queue += (more := {fit.other(part) for fit in part.fits if fit not in cut} - found)
        found |= more
    return False


def _overstretched(fit: MateInstance, part: LivePart, stretch: Vector) -> bool:
    if not fit.slides:
        return length(stretch) > fit.break_stretch
    outward = dot(stretch, fit.axis()) * (1 if part is fit.second else -1)
    low, high = fit.mate.stroke
    along = fit.offset().along
    at_end = along > high - 0.05 * fit.reach if outward > 0 else along < low + 0.05 * fit.reach
    return (at_end or low == high) and abs(outward) > fit.break_stretch
