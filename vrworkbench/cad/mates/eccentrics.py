"""An eccentric goes round in its pocket, even if that is drawn about the lobe and so looks like a fit."""

from collections import defaultdict

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.tubes import about_axis

_ROOMY = 0.01  # play that locates nothing, beside a journal that has so many times less
_CLOSER = 5
_PARALLEL = 0.999


def without_pockets(fits: list[MateCandidate]) -> list[MateCandidate]:
    in_hub = defaultdict[Body, list[MateCandidate]](list)
    for fit in (fit for fit in fits if fit.kind == "round"):
        in_hub[fit.first].append(fit)

    def is_pocket(fit: MateCandidate) -> bool:
        shafts = {fit.second, *(each.second for each in in_hub[fit.second])}
        return any(_orbits(fit, journal) for journal in in_hub[fit.first] if journal.second in shafts)

    return [fit for fit in fits if not (fit.kind == "round" and fit.play > _ROOMY and is_pocket(fit))]


def _orbits(lobe: MateCandidate, journal: MateCandidate) -> bool:
    throw, room = about_axis(journal.point[None], lobe.point, lobe.direction)[1][0], lobe.play * lobe.radius
    return bool(
        abs(lobe.direction @ journal.direction) > _PARALLEL
        and room > _CLOSER * abs(journal.play) * journal.radius
        and 0.15 * journal.radius < throw < lobe.radius - journal.radius / 2
    )
