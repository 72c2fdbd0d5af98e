"""Keep two surfaces apart through a step: contacts become rows, and a sweep finds those that are missing."""

import math

from vrworkbench.geometry.kernels.candidates import evaluate, lean
from vrworkbench.geometry.kernels.links import (
    PROBE,
    Candidate,
    Contact,
    Link,
    Placed,
    Probe,
    in_zone,
    in_zones,
    leeway,
    skin_of,
)
from vrworkbench.geometry.kernels.queries import height_over
from vrworkbench.geometry.kernels.solver import (
    NEXT,
    SLIP,
    STOP,
    System,
    add_row,
    measure,
    stop_force,
    vector_at,
)
from vrworkbench.geometry.kernels.transforms import (
    Transform,
    apart,
    apply,
    apply_back,
    between,
    compose,
    inverse,
    turn,
    turn_back,
)
from vrworkbench.geometry.tuning import (
    BEHIND,
    CREEP,
    LEAST_FUZZ,
    MOST_CONTACTS,
    MOST_PINCH,
    NEW_CONTACTS,
    PINCH_SHARE,
    RIM,
    SOFT_DEPTH,
    STIFFNESS,
)
from vrworkbench.native.records import Array, Record, record, resized
from vrworkbench.spatial.vectors import (
    ZERO,
    Vector,
    add,
    add_scaled,
    cross,
    dot,
    length,
    perpendicular,
    scale,
    subtract,
)

_STEEPEST_LEAN = 0.15  # a pair that leans more is no contact, but lies beside one
_OPPOSED = -0.3
_SEARCH_WORK = 100  # of a few searches for the nearest face


@record
class Hit(Record):
    """A pair that a trial brought too near, at a share of the way. Vectors are in the second's frame."""

    candidate: int
    share: float
    gap: float
    normal: Vector
    point: Vector
    excess: float  # by which it ends deeper than was foreseen; up to 0, it can wait for the next step
    spread: float
    from_behind: bool


@record
class Sweep(Record):
    hits: Array[Hit]
    room: int
    misses: int  # contacts that the trial needed and did not have
    earliest: float  # the share of the way at which a pair first crossed, or over 1


def _place(
    contact: Contact, first: Placed, second: Placed, frame: Transform, point: Vector, normal: Vector
) -> None:
    contact.point, contact.normal = apply(frame, point), turn(frame, normal)
    contact.arms = (subtract(contact.point, first.centre), subtract(contact.point, second.centre))


def _opening(contact: Contact, first: Placed, second: Placed, system: System) -> float:
    """By how much the system's motion widens the gap."""
    total = ZERO
    for side in range(2):
        at = second.unknown if side else first.unknown
        if at >= 0:
            move = add(
                vector_at(system.motion, at), cross(vector_at(system.motion, at + 3), contact.arms[side])
            )
            total = add_scaled(total, move, 1.0 - 2 * side)
    return dot(total, contact.normal)


def _contact_for(link: Link, pair: Candidate) -> int:
    for number in range(link.contact_count):
        own = link.contacts[number].features
        if own.first == pair.first and own.second == pair.second and own.kind == pair.kind:
            return number
    return -1


def _new_contact(link: Link) -> int:
    """With no room, one that bears nothing makes way; or there is none, and this is -1."""
    if link.contact_count == 0:
        link.contacts = resized(link.contacts, MOST_CONTACTS)
    number = link.contact_count
    if number < MOST_CONTACTS:
        link.contact_count += 1
    else:
        number = -1
        for other in range(MOST_CONTACTS):
            if link.contacts[other].force == 0 and link.contacts[other].row >= 0:
                number = other
    if number >= 0:
        link.contacts[number].force, link.contacts[number].load, link.contacts[number].row = 0.0, 0.0, -1
    return number


def _plane_probe(probe: Probe, relative: Transform) -> tuple[float, Vector, Vector]:
    there = apply(relative, probe.point) if probe.on_first else apply_back(relative, probe.point)
    arm = subtract(there, probe.foot)
    height = dot(arm, probe.up)
    beyond = length(add_scaled(arm, probe.up, -height)) - probe.reach
    if beyond > 0:
        height = max(height, beyond + 3 * BEHIND - probe.depth)
    if probe.on_first:
        return height, probe.up, there
    return height, scale(turn(relative, probe.up), -1.0), probe.point


def _probe(link: Link, number: int, relative: Transform) -> tuple[float, Vector, Vector]:
    """Its height over the other surface, the normal and the point. Only faces that meet head on count."""
    probe = link.probes[number]
    if probe.reach > 0:
        return _plane_probe(probe, relative)
    if probe.on_first:
        point = apply(relative, probe.point)
        height, normal, probe.face = height_over(link.second.triangles, point, probe.face)
        facing = dot(normal, turn(relative, probe.normal))
    else:
        point = probe.point
        height, normal, probe.face = height_over(
            link.first.triangles, apply_back(relative, point), probe.face
        )
        facing, normal = dot(normal, turn_back(relative, probe.normal)), scale(turn(relative, normal), -1.0)
    zones = link.zone_count - link.bands
    if height < 0 and (facing > _OPPOSED or in_zones(link, zones, apply_back(relative, point), point)):
        height = -probe.depth + 3 * BEHIND
    return height, normal, point


def _is_behind(probe: Probe, relative: Transform) -> bool:
    there = apply(relative, probe.point) if probe.on_first else apply_back(relative, probe.point)
    return dot(subtract(there, probe.foot), probe.up) + probe.depth < -10 * BEHIND


def begin(link: Link, first: Placed, second: Placed) -> None:
    """Start a step with those of the last step's contacts that still touch."""
    link.start, link.fresh = compose(inverse(second.start), first.start), False
    jump = apart(link.trial, link.start, link.first.radius)  # they may have been put elsewhere
    link.odometer += jump
    if jump > RIM and apart(link.start, link.listed, link.first.radius) > link.margin:
        link.margin = 0.0
    skin, kept = skin_of(link), 0
    for number in range(link.contact_count):
        contact = link.contacts[number]
        if contact.features.kind == PROBE:
            height, normal, point = _probe(link, contact.features.first, link.start)
            gap, beside = height + link.probes[contact.features.first].depth + skin, 0.0
        else:
            gap, beside, _, normal, point = evaluate(link, contact.features, link.start)
            if link.fuzz <= 0 or link.odometer > contact.checked + LEAST_FUZZ:
                contact.checked = link.odometer
                if leeway(link, link.start, point, normal) > 0:  # it has slid to where it is excused
                    continue
        if beside <= RIM and -10 * BEHIND < gap < (1.5 if contact.force else 1.1) * skin:
            contact.gap = gap
            _place(contact, first, second, second.start, point, normal)
            link.contacts[kept], kept = contact, kept + 1
    link.contact_count = kept
    for number in range(link.probe_count if link.easing > 0 else 0):
        probe = link.probes[number]
        probe.depth = min(probe.depth, max(-_probe(link, number, link.start)[0] - link.easing, -skin))
        probe.wake = 0.0


def add_rows(link: Link, first: Placed, second: Placed, system: System) -> None:
    for number in range(link.contact_count):
        contact = link.contacts[number]
        one, other, normal = first.unknown, second.unknown, contact.normal
        # A probe may start deep, where a hard stop would throw the part.
        soft = 1.0 if contact.features.kind == PROBE else SOFT_DEPTH
        stiffness = link.stiffness * STIFFNESS
        contact.row = add_row(system, STOP, one, other, contact.gap - skin_of(link), stiffness, soft)
        measure(system, contact.row, normal, contact.arms[0], contact.arms[1])
        if link.friction > 0:
            tangent = perpendicular(normal)
            row = add_row(system, SLIP, one, other, 0.0, link.friction * contact.load, CREEP)
            measure(system, row, tangent, contact.arms[0], contact.arms[1])
            row = add_row(system, NEXT, one, other, 0.0, 0.0, CREEP)
            measure(system, row, cross(normal, tangent), contact.arms[0], contact.arms[1])


def weigh(link: Link, system: System) -> bool:
    """Take the contacts' forces from a solution. Whether friction was far out in it."""
    total, net = 1e-12, ZERO
    for number in range(link.contact_count):
        contact = link.contacts[number]
        contact.force = stop_force(system.rows[contact.row], system.rows[contact.row].value)[0]
        total, net = total + contact.force, add_scaled(net, contact.normal, contact.force)
    share = max((length(net) / total) ** 4, min(PINCH_SHARE, MOST_PINCH * link.stiffness / total))
    change = 0.0
    for number in range(link.contact_count if link.friction > 0 else 0):
        contact = link.contacts[number]
        change += abs(share * contact.force - contact.load)
        contact.load = share * contact.force
        system.rows[contact.row + 1].strength = link.friction * contact.load
    return change > 0.2 * share * total + 1e-3


def aim(link: Link, first: Placed, second: Placed) -> None:
    link.trial = compose(inverse(second.trial), first.trial)


def _crossing(
    link: Link, pair: Candidate, before: float, after: float
) -> tuple[float, float, float, Vector, Vector]:
    """Where on the way a gap passes through 0, by false position: the share, and the pair's state there."""
    low, high, share, gap, beside, normal, point = 0.0, 1.0, 0.0, before, 1.0, ZERO, ZERO
    for _ in range(6):
        share = low + (high - low) * before / (before - after)
        gap, beside, _, normal, point = evaluate(link, pair, between(link.start, link.trial, share))
        if abs(gap) < 1e-8:
            break
        low, before, high, after = (share, gap, high, after) if gap > 0 else (low, before, share, gap)
    return share, gap, beside, normal, point


def _test(link: Link, pair: Candidate, gap: float, beside: float, hit: Hit) -> bool:
    """For a pair that ends within the skin or behind: whether it is in contact on the way, and where."""
    solid = link.first.solid and link.second.solid
    if gap < 0:
        before, beside_before, _, normal, point = evaluate(link, pair, link.start)
        # Nearly parallel edges that pass side by side swap their normal, and a sheet has no side to tell by.
        if before > 0 and (solid or dot(normal, hit.normal) > 0):
            share, there, aside, normal, point = _crossing(link, pair, before, gap)
            if abs(there) < BEHIND and aside <= 1e-7 + 2 * abs(there):
                hit.share, hit.gap, hit.normal, hit.point = share, there, normal, point
                return True
        elif solid and before > -BEHIND and beside_before <= 0 and gap < -BEHIND:
            hit.share, hit.gap, hit.normal, hit.point = 0.0, before, normal, point
            return True
    return beside <= 1e-7 and gap > (-3 * skin_of(link) if solid else 0.0)


def _find_hits(link: Link, first: Placed, second: Placed, system: System, share: float, sweep: Sweep) -> int:
    skin, count, crossed = skin_of(link), 0, False
    deepest = 0.9 * skin  # that the solution knows of
    for number in range(link.contact_count):
        contact = link.contacts[number]
        deepest = min(deepest, contact.gap + share * _opening(contact, first, second, system))
    for number in range(link.count + link.probe_count):
        if count == sweep.room:
            sweep.room = 2 * count + 64
            sweep.hits = resized(sweep.hits, sweep.room)
        hit, known = sweep.hits[count], -1
        hit.from_behind = False
        if number < link.count:
            if link.wakes[number] > link.odometer:
                continue
            pair = link.candidates[number]
            gap, beside, distance, normal, point = evaluate(link, pair, link.trial)
            link.wakes[number] = link.odometer + distance - 1.2 * skin
            system.work += 1
            if gap < -skin and beside <= RIM and not in_zone(link, apply_back(link.trial, point), point):
                link.doubtful = True
            if gap >= skin or distance > link.travel + BEHIND:
                continue
            hit.share, hit.gap, hit.normal, hit.point = 1.0, gap, normal, point
            if not _test(link, pair, gap, beside, hit):
                continue
            known = _contact_for(link, pair)
            if known < 0:
                there = link.trial if hit.share == 1 else between(link.start, link.trial, hit.share)
                if lean(link, pair, there, hit.normal) > _STEEPEST_LEAN:
                    continue
                spare = leeway(link, there, hit.point, hit.normal)
                system.work += _SEARCH_WORK * (link.fuzz > 0)
                if spare > 0:
                    link.wakes[number] = link.odometer + 0.5 * spare
                    continue
                if hit.share == 1 and link.travel > skin:
                    hit.from_behind = evaluate(link, pair, link.start)[0] < -3 * skin
            crossed |= gap < 0 and not hit.from_behind
        else:
            probe = link.probes[number - link.count]
            if probe.wake > link.odometer:
                continue
            height, hit.normal, hit.point = _probe(link, number - link.count, link.trial)
            gap = height + probe.depth + skin
            probe.wake, hit.share, hit.gap = link.odometer + gap - skin, 1.0, gap
            system.work += _SEARCH_WORK // 2
            if gap >= skin:
                continue
            if probe.reach > 0 and _is_behind(probe, link.start):  # it has come there from the side
                continue
            for other in range(link.contact_count):
                features = link.contacts[other].features
                if features.kind == PROBE and features.first == number - link.count:
                    known = other
        hit.candidate, hit.excess = number, deepest - 0.1 * skin - gap
        if known >= 0:
            contact = link.contacts[known]
            hit.excess = contact.gap + share * _opening(contact, first, second, system) - 0.2 * skin - gap
        if hit.excess > 0:
            sweep.misses += 1
            if gap < 0:
                sweep.earliest = min(sweep.earliest, hit.share)
            if known >= 0:
                _linearise(link.contacts[known], hit, first, second, system, share)
        if known < 0:
            count += 1
    return _drop_from_behind(sweep, count) if crossed else count


def _drop_from_behind(sweep: Sweep, count: int) -> int:
    """A trial that goes right through a shim meets its far side, which would then hold the two crossed."""
    kept = 0
    for number in range(count):
        if not sweep.hits[number].from_behind:
            sweep.hits[kept], kept = sweep.hits[number], kept + 1
    return kept


def _linearise(
    contact: Contact, hit: Hit, first: Placed, second: Placed, system: System, share: float
) -> None:
    _place(contact, first, second, between(second.start, second.trial, hit.share), hit.point, hit.normal)
    gone = share * hit.share
    contact.arms = (
        add_scaled(contact.arms[0], vector_at(system.motion, first.unknown), -gone),
        add_scaled(contact.arms[1], vector_at(system.motion, second.unknown), -gone),
    )
    contact.gap = hit.gap - gone * _opening(contact, first, second, system)
    if hit.share < 1:  # it was clear at the start, whatever a straight line says
        contact.gap = max(contact.gap, min(hit.gap, 0.0))


def sweep_link(link: Link, first: Placed, second: Placed, system: System, share: float, sweep: Sweep) -> None:
    """For a trial of a `share` of the system's motion. It adds the worst and most varied of what it hits."""
    link.travel = apart(link.start, link.trial, link.first.radius)
    link.odometer += link.travel
    count = _find_hits(link, first, second, system, share, sweep)
    worst, soonest = 1e-12, 1.0
    for number in range(count):
        sweep.hits[number].spread = math.inf
        worst, soonest = max(worst, sweep.hits[number].excess), min(soonest, sweep.hits[number].share)
    for _ in range(min(count, NEW_CONTACTS)):
        chosen, best = sweep.hits[0], -1.0
        for number in range(count):
            hit = sweep.hits[number]
            urgency = 0.01 if hit.excess <= 0 else 1 + hit.excess / worst + 2 * (hit.share - soonest < 0.05)
            worth = min(hit.spread, 4 * link.first.radius) * urgency
            if worth > best:
                chosen, best = hit, worth
        if best <= 0 or (chosen.excess <= 0 and 2 * link.contact_count >= MOST_CONTACTS):
            break
        slot = _new_contact(link)
        if slot < 0:
            break
        contact = link.contacts[slot]
        if chosen.candidate < link.count:
            contact.features = link.candidates[chosen.candidate]
        else:
            contact.features.kind, contact.features.first = PROBE, chosen.candidate - link.count
        contact.checked = link.odometer
        _linearise(contact, chosen, first, second, system, share)
        point, normal = chosen.point, chosen.normal
        for number in range(count):
            hit = sweep.hits[number]
            away = length(subtract(hit.point, point)) + link.first.radius * length(
                subtract(hit.normal, normal)
            )
            hit.spread = min(hit.spread, away)


def retreat(link: Link) -> None:
    """The trial is given up, and the way back counts as travel too."""
    link.odometer += link.travel
    link.travel = 0.0
