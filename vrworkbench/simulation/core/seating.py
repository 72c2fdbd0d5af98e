"""How a fit's parts stand to its seat: in place, home, or with another part there."""

import math

from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.parts import carried_with
from vrworkbench.spatial.vectors import across, dot, length, subtract


def is_in_place(fit: MateInstance) -> bool:
    along = fit.offset().along
    back, out = fit.mate.travel
    near = is_within(fit.misfit(), (fit.reach, math.radians(fit.mate.engage_angle)))
    return near and (not fit.slides or back - fit.reach < along < out + fit.reach)


def is_vacant(fit: MateInstance) -> bool:
    """Whether neither part has this seat filled, and the pair is not joined on this axis already."""
    for part in (fit.first, fit.second):
        other = fit.other(part)
        for taken in part.fits:
            occupant = taken.other(part)
            if occupant.part.shape_key != other.part.shape_key or abs(dot(fit.axis(), taken.axis())) < 0.95:
                continue
            if occupant is other and _same_line(fit, taken):
                return False
            # The same seat, told from the next one by a distance that suits even a tiny part.
            if (
                occupant is not other
                and length(subtract(fit.place(part), taken.place(part))) < 0.01 * other.size
            ):
                return False
    return True


def is_within(misfit: tuple[float, float], limits: tuple[float, float]) -> bool:
    return misfit[0] < limits[0] and misfit[1] < limits[1]


def is_home(fit: MateInstance, along: float) -> bool:
    back, out = fit.mate.travel
    return (
        abs(fit.from_seat(min(max(along, -math.inf if back else 0), math.inf if out else 0)))
        < fit.break_stretch
    )


def hangs_free(fit: MateInstance) -> bool:
    """Whether one side stands still and nothing else seats the other, so that moving it closes no loop."""
    loose = [part for side in (fit.first, fit.second) for part in carried_with(side)]
    return fit.first.grounded != fit.second.grounded and not any(
        other.seated and other.other(part).grounded for part in loose for other in part.fits
    )


def _same_line(fit: MateInstance, other: MateInstance) -> bool:
    """Whether two parallel fits of one pair do the same job, as a mate and a twin's copy of it do."""
    apart = subtract(fit.frame().position, other.frame().position)
    aside = length(across(apart, fit.axis()) if fit.slides else apart)
    return fit.slides == other.slides and aside < min(fit.reach, other.reach) / 2
