"""What a valve turns: a plate that fills its bore as a piston does, or a ball whose bore takes no pin."""

from collections.abc import Sequence

import numpy as np

from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import MateCandidate

_THIN = 0.3  # of its radius
_SQUARE, _THROUGH = 0.03, 0.2  # a cosine; and radii by which a spindle may pass beside the middle


def without_valve_seats(fits: list[MateCandidate], contacts: Sequence[Contact]) -> list[MateCandidate]:
    """A thin disc has no joint with its bore if it lies against a spindle that turns across that bore."""
    rounds = [fit for fit in fits if fit.kind == "round"]
    touching = {frozenset((contact.small, contact.large)) for contact in contacts}

    def swings(seat: MateCandidate) -> bool:
        return seat.spans[3] - seat.spans[2] < _THIN * seat.radius and any(
            hinge.first is seat.first
            and frozenset((hinge.second, seat.second)) in touching
            and abs(hinge.direction @ seat.direction) < _SQUARE
            and np.linalg.norm(np.cross(seat.point - hinge.point, hinge.direction)) < _THROUGH * seat.radius
            and _spans_it(hinge, seat)
            for hinge in rounds
        )

    dropped = {fit for fit in rounds if swings(fit)}
    return [fit for fit in fits if fit not in dropped]


def with_balls_on_stems(fits: list[MateCandidate]) -> list[MateCandidate]:
    """A part goes with the stem whose blade is in its slot, if its empty bore crosses the stem's axis."""
    journals = {fit.second: fit for fit in fits if fit.kind == "round" and not fit.missing}
    for seat in [fit for fit in fits if fit.kind == "seat" and fit.normals is not None]:
        for stem in (journals[body] for body in seat.bodies if body in journals):
            bores = [fit for fit in fits if fit.missing and seat.other(stem.second) in fit.bodies]
            if bores and _is_blade(seat, stem) and all(_crosses(bore, stem) for bore in bores):
                seat.flats, fits = True, [fit for fit in fits if fit not in bores]
    return fits


def _is_blade(seat: MateCandidate, stem: MateCandidate) -> bool:
    assert seat.normals is not None and seat.points is not None
    upright = np.abs(seat.normals @ stem.direction) < _SQUARE
    walls, middle = seat.normals[upright], seat.points[upright]
    if not len(walls) or (walls @ walls[0]).min() > -0.99:
        return False
    return bool(np.abs((middle - stem.point) @ walls[0]).max() < stem.radius)


def _crosses(bore: MateCandidate, stem: MateCandidate) -> bool:
    apart = np.cross(bore.direction, stem.direction) @ (bore.point - stem.point)
    return bool(abs(bore.direction @ stem.direction) < _SQUARE and abs(apart) < _THROUGH * bore.radius)


def _spans_it(hinge: MateCandidate, seat: MateCandidate) -> bool:
    """A set screw ends at the rim."""
    spindle = hinge.second.pose.apply_all(hinge.second.form.mesh.vertices)
    along = (spindle - seat.point) @ hinge.direction
    return bool(along.min() < 0 < along.max())
