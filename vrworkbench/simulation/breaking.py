"""Which retaining springs a pull breaks."""

from vrworkbench.simulation.fits import Fit, Stage
from vrworkbench.simulation.parts import LivePart, connected
from vrworkbench.spatial.vectors import Vector, dot, length, unit


def strained_fits(part: LivePart, stretch: Vector) -> tuple[list[Fit], bool]:
    """The fits that this stretch of the springs on a part would break, and whether anything holds them back.

    Fits that do not give way in that direction drag their other part along. The pull ends at those that do.
    """
    retained = [fit for fit in part.fits if fit.stage in (Stage.DRAWN, Stage.SEATED)]
    distance = length(stretch)
    if part.immobile or not retained or distance < min(fit.break_stretch for fit in retained):
        return [], False
    direction = unit(stretch)
    dragged = [part]
    for member in dragged:
        if member.immobile:
            return [], False
        dragged += dict.fromkeys(
            fit.other(member)
            for fit in member.fits
            if fit.other(member) not in dragged and not fit.gives_way(member, direction)
        )
    cut = [fit for member in dragged for fit in member.fits if fit.other(member) not in dragged]
    # Only a fit of the held part itself starts a break, so a pin pulled sideways does not tear its host off.
    if not any(fit in cut and _overstretched(fit, part, stretch) for fit in retained):
        return [], False
    beyond = connected([side for fit in cut for side in (fit.first, fit.second)], lambda fit: fit not in cut)
    held_back = any(other.grounded or other.tools for other in beyond if other not in dragged)
    return [fit for fit in cut if fit.stage in (Stage.DRAWN, Stage.SEATED)], held_back


def _overstretched(fit: Fit, part: LivePart, stretch: Vector) -> bool:
    if not fit.slides:
        return length(stretch) > fit.break_stretch
    outward = dot(stretch, fit.axis()) * (1 if part is fit.second else -1)
    low, high = fit.mate.stroke
    along = fit.offset().along
    at_end = along > high - 0.05 * fit.reach if outward > 0 else along < low + 0.05 * fit.reach
    return (at_end or low == high) and abs(outward) > fit.break_stretch
