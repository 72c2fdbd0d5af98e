"""What each part is to the mechanism, going by its shape and its fits."""

import math
from collections import defaultdict
from collections.abc import Sequence

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.round_fits import LOOSE, SNUG, Profile, is_pin, profile

PRESSED = -0.02  # an interference of this share of the radius is meant to grip
_HARDWARE = 3.2  # a washer, a nut or a spacer reaches no farther than this many radii of its fit


class Roles:
    def __init__(self, fits: Sequence[MateCandidate]) -> None:
        self.rounds: dict[Body, list[MateCandidate]] = defaultdict(list)
        self.gears: dict[Body, list[MateCandidate]] = defaultdict(list)  # with their axles
        for fit in fits:
            for body in fit.bodies if fit.kind == "round" and not fit.missing else ():
                self.rounds[body].append(fit)
            for each in fit.drive.axles if fit.drive and fit.drive.is_carried else ():
                self.gears[each.first].append(each)
        unpinned = {body for fit in fits if fit.missing for body in fit.bodies} - set(self.rounds)
        for fit in fits:
            for body in unpinned.intersection(fit.bodies) if fit.kind == "round" else ():
                self.rounds[body].append(fit)
        axes: dict[Body, set[int]] = defaultdict(set)
        for fit in fits:
            for body in fit.bodies if fit.kind in ("round", "ball") else ():
                axes[body].add(fit.axis)
        lone = {body: own for body, own in self.rounds.items() if len(axes[body]) == 1}
        self.pins = {
            body
            for body, own in lone.items()
            if any(fit.second is body and not fit.missing and is_pin(fit) for fit in own)
        }
        # Pins, nuts, washers, bushes and spacers: that they spin means nothing.
        self.hardware = {
            body
            for body, own in lone.items()
            if body not in self.gears
            and (shape := self.outline(body)).centred
            and shape.reach < _HARDWARE * max(fit.radius for fit in own)
            and (shape.revolved or not self._is_housing(body))
        }
        # Sleeves that join two shafts end to end.
        hollow = {(fit.first, fit.axis) for fit in fits if fit.kind == "round" and not fit.missing}
        self.couplers = {
            body
            for body in self.hardware
            if len({fit.second for fit in self.rounds[body] if (fit.second, fit.axis) not in hollow}) > 1
            and all(any(fit.open) and not fit.bearing for fit in self.rounds[body])
            and not (self.is_spring(body) or body in unpinned)
        }

    def _is_housing(self, body: Body) -> bool:
        """A block with a wide bore has a square nut's shape, but what it holds is smaller, and no screw."""
        return all(
            fit.first is body and fit.second.size < body.size and fit.second not in self.pins
            for fit in self.rounds[body]
        )

    def outline(self, body: Body) -> Profile:
        fit = max(self.rounds[body], key=lambda fit: fit.area)
        return profile(body, fit.point, fit.direction)

    def is_spring(self, body: Body) -> bool:
        """Whether it is a sleeve that is mostly air."""
        shape, bore = self.outline(body), min(fit.radius for fit in self.rounds[body])
        hub = all(fit.first is body for fit in self.rounds[body])
        solid = math.pi * (shape.reach**2 - bore**2) * (shape.high - shape.low)
        return hub and shape.reach < 1.8 * bore and body.form.volume < 0.4 * solid

    def is_nut(self, fit: MateCandidate) -> bool:
        """Whether the hub is a nut or an insert on this screw, which may be drawn at its thread's root."""
        if fit.first not in self.hardware or fit.second not in self.pins or fit.strokes:
            return False
        shape = self.outline(fit.first)
        if fit.play < PRESSED or shape.revolved or fit.play >= LOOSE or shape.reach >= 2.5 * fit.radius:
            return fit.play < PRESSED
        # What is held both ways with no thread is a bayonet; and a narrow block on a plain pin, a bearing.
        if any(fit.open) and any(body.form.is_fastener for body in fit.bodies):
            return True
        return any(body.form.threads for body in fit.bodies)

    def plain_bearings(self) -> list[tuple[Body, Body]]:
        """The housings and shafts that have a close sleeve between them: a bush, or a bearing drawn solid."""
        pairs = []
        for body in self.hardware:
            snug = [fit for fit in self.rounds[body] if PRESSED < fit.play < SNUG and not fit.flats]
            outside, inside = ([fit for fit in snug if fit.bodies[side] is body] for side in (1, 0))
            shape = self.outline(body)
            # A thrust bearing's washer is close to both the shaft and the housing, and goes with either.
            washer = any(f.bearing for f in snug) and all(
                any(not f.bearing for f in on) for on in (outside, inside)
            )
            if shape.high - shape.low > 0.2 * shape.reach and not washer:
                pairs += [(out.first, within.second) for out in outside for within in inside]
        return pairs
