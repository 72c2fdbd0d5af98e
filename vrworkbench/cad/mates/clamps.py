"""What a bolt holds still, and what only hangs on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.flat_fits import near_seat
from vrworkbench.cad.mates.linkage import Linkage
from vrworkbench.cad.mates.roles import PRESSED, Roles
from vrworkbench.cad.mates.round_fits import profile
from vrworkbench.cad.mates.tubes import about_axis

CLAMPED = "one bolt clamps them, which may be meant as a pivot"
PIVOTED = "one bolt goes through them, which may be meant to clamp them"
ADJUSTER = "it looks like an eccentric that is set, and then held by its bolt"
_ADJUSTER_REACH, _ADJUSTER_BOLT = 2.5, 0.3  # radii of its spigot. A hub's ring of bolts is finer.


def is_bolted(joints: list[MateCandidate], roles: Roles) -> bool:
    """Whether the line is a bolt's: a head that bears on one part, and a thread or a nut at the other end."""
    bolts = {joint.second for joint in joints if joint.stopped} & roles.pins
    return any(
        joint.second in bolts and not joint.stopped and (joint.play < PRESSED or roles.is_nut(joint))
        for joint in joints
    )


def under_balls(contacts: Sequence[Contact], fits: Sequence[MateCandidate]) -> list[MateCandidate]:
    """A ball on a bolt has no need to spin on it, so it is clamped even if it is drawn a hair off."""
    balls, known = {fit.second for fit in fits if fit.kind == "ball"}, {frozenset(f.bodies) for f in fits}
    near = (c for c in contacts if balls & {c.small, c.large} and frozenset((c.small, c.large)) not in known)
    return list(filter(None, map(near_seat, near)))


def clamped(
    touching: list[MateCandidate], linkage: Linkage, roles: Roles, idle: set[int], balls: set[Body]
) -> Iterator[MateCandidate]:
    """A bolt and its nut hold two faces together, unless one part is shaped to swing on it.

    Each that it yields is to be welded before the next is judged, and is no longer among the `touching`.
    """
    for fit in list(touching):
        ends = set(linkage.ends(fit))
        if len(ends) == 1 or (ends & idle and balls.isdisjoint(fit.bodies)):
            continue
        for pivot in linkage.shared_pivots(fit):
            joints = linkage.joints[pivot.line]
            along = abs(fit.direction @ pivot.direction) >= 0.99
            if not (along and is_bolted(joints, roles)) or linkage.jams(fit):
                continue
            lighter = min(fit.bodies, key=lambda body: body.form.area)
            stacked = all(
                body in roles.hardware or profile(body, pivot.point, pivot.direction).revolved
                for body in fit.bodies
            )
            # A bolt in the end of a spindle is there to hold something on.
            spindles = {
                body
                for body in fit.bodies
                if any(own.second is body and own.axis == pivot.axis for own in roles.rounds.get(body, ()))
                and any(own.first is body and own.play < PRESSED for own in joints)
            }
            if not stacked and any(_swings(body, pivot) for body in set(fit.bodies) - spindles):
                own = [joint for joint in joints if lighter in joint.bodies]
                (own or joints)[0].unsure = PIVOTED
            else:
                fit.unsure = "" if stacked else CLAMPED
                touching.remove(fit)
                yield fit
            break


def tied(contacts: Sequence[Contact], linkage: Linkage, roles: Roles) -> Iterator[MateCandidate]:
    """The spigots of a barrel that alone keeps two end plates apart, which tie rods draw together."""
    touching: dict[Body, set[Body]] = defaultdict(set)
    for contact in (each for each in contacts if each.gap < each.tolerance):
        touching[contact.small].add(contact.large)
        touching[contact.large].add(contact.small)
    for barrel, fits in roles.rounds.items():
        spigots = [fit for fit in fits if fit.stopped and any(fit.open) and not fit.bearing]
        for one, other in combinations(spigots if barrel not in roles.pins else (), 2):
            first, second = one.other(barrel), other.other(barrel)
            ends = set(linkage.ends(one))
            if one.axis != other.axis or len(ends) == 1 or ends != set(linkage.ends(other)):
                continue
            pins = [
                {fit.second for fit in roles.rounds[each] if fit.axis != one.axis} for each in (first, second)
            ]
            rods = pins[0] & pins[1] & roles.pins
            shouldered = any(
                all(fit.stopped for fit in roles.rounds[rod] if fit.first in (first, second)) for rod in rods
            )
            inside = {
                fit.other(first)
                for fit in roles.rounds[first]
                if fit.axis == one.axis and fit.radius < one.radius
            }
            spacers = (touching[first] | {first}) & touching[second] - rods - inside - {barrel}
            if first is not second and len(rods) > 1 and not (shouldered or spacers):
                yield from (one, other)


def free_shafts(roles: Roles) -> set[Body]:
    """Plain pins in no thread. A spacer that goes round with one must not fasten it to what it lies on."""
    return {
        pin
        for pin in roles.pins
        if not any(fit.play < PRESSED or roles.is_nut(fit) for fit in roles.rounds[pin] if fit.second is pin)
    }


def settled_hardware(
    touching: list[MateCandidate], linkage: Linkage, idle: set[int], spinning: set[Body]
) -> Iterator[MateCandidate]:
    """A washer or a nut stays with one of the faces that it lies on, which takes no freedom away.

    Each that it yields is to be welded before the next is judged.
    """
    busy = {linkage.clusters[body.number] for body in spinning}
    for fit in sorted(touching, key=lambda fit: -fit.area):
        ends = set(linkage.ends(fit))
        if len(ends) == 1 or (ends & idle - busy and not linkage.jams(fit)):
            both, any_busy = ends <= idle, bool(ends & busy)
            yield fit
            idle, busy = idle - ends, busy - ends
            (idle if both else set()).add(linkage.ends(fit)[0])
            (busy if any_busy else set()).add(linkage.ends(fit)[0])


def is_adjuster(spigot: MateCandidate, roles: Roles) -> bool:
    """Whether it is a small bush with a bolt through it off centre, as sets a wheel against its rail."""
    bush, point, direction = spigot.second, spigot.point, spigot.direction
    return any(
        bore.first is bush
        and bore.axis != spigot.axis
        and bore.radius > _ADJUSTER_BOLT * spigot.radius
        and abs(bore.direction @ direction) > 0.999
        and np.linalg.norm(np.cross(bore.point - point, direction)) < spigot.radius - bore.radius
        and any(map(roles.is_nut, roles.rounds[bore.second]))
        and profile(bush, point, direction).reach < _ADJUSTER_REACH * spigot.radius
        for bore in roles.rounds[bush]
    )


def _swings(body: Body, pivot: MateCandidate) -> bool:
    """Whether it is a wheel, or a link whose end is rounded about the pivot."""
    outside = body.tubes[~body.tubes["inside"] & (np.abs(body.tubes["direction"] @ pivot.direction) > 0.99)]
    offsets = about_axis(outside["centre"], pivot.point, pivot.direction)[1]
    return (
        bool((offsets < 0.1 * outside["radius"]).any())
        or profile(body, pivot.point, pivot.direction).revolved
    )
