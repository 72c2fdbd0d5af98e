"""O-rings and piston rings, which stay in their grooves and guide nothing."""

import itertools
from collections import defaultdict

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.round_fits import profile

_THIN = 0.3  # of a ring's radius: its height and its width


def with_seals(fits: list[MateCandidate]) -> list[MateCandidate]:
    """A ring stays with its groove, and has no joint with what it wipes if that is guided without it."""
    own: dict[Body, list[MateCandidate]] = defaultdict(list)
    for fit in fits:
        for body in fit.bodies if fit.kind == "round" else ():
            own[body].append(fit)
    dropped = set()
    for ring in (body for body in own if body.form.is_cord):
        wiped = sorted(own[ring], key=lambda fit: (any(fit.open), fit.slide))[1:]
        for fit in own[ring]:
            fit.play, fit.flats = max(fit.play, 0.0), False
        dropped |= {fit for fit in wiped if any(ring not in each.bodies for each in own[fit.other(ring)])}
    for ring, on in own.items():
        grooves = [fit for fit in on if not fit.missing and _is_groove(fit, ring)]
        for groove, sliding in itertools.product(grooves, (fit for fit in on if all(fit.open))):
            host, wall = groove.other(ring), sliding.other(ring)
            if any(wall in fit.bodies and all(fit.open) and fit not in dropped for fit in own[host]):
                dropped.add(sliding)
    return [fit for fit in fits if fit not in dropped]


def _is_groove(fit: MateCandidate, ring: Body) -> bool:
    if fit.slide > _THIN * fit.radius or any(fit.open):
        return False
    shape = profile(ring, fit.point, fit.direction)
    return shape.high - shape.low < _THIN * fit.radius and shape.reach < (1 + _THIN) * fit.radius
