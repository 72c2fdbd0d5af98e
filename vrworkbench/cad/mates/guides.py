"""Carriages on rails, rods and wheels, and the lead screws that move them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import Drive, MateCandidate, axle, meshing
from vrworkbench.cad.mates.flat_fits import open_guide
from vrworkbench.cad.mates.linkage import Clusters
from vrworkbench.cad.mates.round_fits import SNUG, profile
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.gearing import placed
from vrworkbench.geometry.surface import crosses, unit
from vrworkbench.geometry.teeth import ToothedRing
from vrworkbench.spatial.pose import Floats

NO_LEAD = "its screw is drawn as a plain rod, so give its lead"
_PARALLEL = 0.999
_JOURNAL = 0.85  # of a screw's crest: none is thicker


def _overhangs(fit: MateCandidate) -> tuple[float, float, float]:
    """How far the longer surface runs on past the shorter, each way, and the shorter's length."""
    one, other = sorted((fit.spans[:2], fit.spans[2:]), key=lambda span: span[1] - span[0])
    return one[0] - other[0], other[1] - one[1], one[1] - one[0]


def glides(fit: MateCandidate) -> bool:
    """Whether one part sits somewhere along a long plain stretch of the other."""
    back, out, length = _overhangs(fit)
    if fit.kind == "prismatic":
        long = min(back, out) > -0.1 * length and back + out > max(length, 6 * fit.radius)
        return long and fit.flats and not fit.stopped  # a rough mesh's facets are no rail
    long_shaft = fit.spans[3] - fit.spans[2] > fit.spans[1] - fit.spans[0]
    if fit.kind != "round" or fit.missing or fit.bearing or not long_shaft:
        return False
    long = min(back, out) > fit.radius and back + out > max(length, 10 * fit.radius)
    return long and (not fit.stopped or thread_of(fit) is not None)  # a thread stops a plain slide


def _spindles(fits: Sequence[MateCandidate]) -> list[MateCandidate]:
    """Short screws, and those at the end of their travel. A bolt has more than one part on its thread."""
    holes: dict[Body, list[MateCandidate]] = defaultdict(list)
    for fit in fits:
        if fit.kind == "round" and not (fit.missing or fit.bearing):
            holes[fit.second].append(fit)
    found = []
    for shaft, own in holes.items():
        for fit in own:
            back, out, length = _overhangs(fit)
            long = back + out > max(length, (4 if min(back, out) > fit.radius else 15) * fit.radius)
            if (
                long
                and min(back, out) > -0.3 * length
                and fit.first.size > 8 * fit.radius
                and shaft.form.threads
            ):
                found += [fit] if [each for each in own if thread_of(each)] == [fit] else []
    return found


def thread_of(fit: MateCandidate) -> ToothedRing | None:
    """The shaft's modelled thread, where it goes through the hub."""
    middle = fit.point + fit.direction * (fit.spans[0] + fit.spans[1]) / 2
    for thread in (placed(each, fit.second.pose) for each in fit.second.form.threads):
        heights, offsets = about_axis(middle[None], thread.origin, thread.axis)
        coaxial = abs(thread.axis @ fit.direction) > _PARALLEL and offsets[0] < 0.2 * fit.radius
        if coaxial and not thread.internal and thread.heights[0] < heights[0] < thread.heights[1]:
            # Bearings at both its ends are one fit, whose middle is on the thread.
            half, reach = (
                (fit.spans[1] - fit.spans[0]) / 2,
                np.abs(np.subtract(thread.heights, heights[0])).max(),
            )
            if half < reach or fit.radius > _JOURNAL * thread.radii[1]:
                return thread
    return None


def _wheel_guides(contacts: Sequence[Contact], fits: Sequence[MateCandidate]) -> Iterator[MateCandidate]:
    """For each wheel whose rim touches a long straight part, a slide between the two."""
    hubs = {fit.first: fit for fit in sorted(fits, key=lambda fit: fit.area) if fit.kind == "round"}
    mated = {frozenset(fit.bodies) for fit in fits if fit.kind in ("round", "mesh")}
    for contact in contacts:
        wheel, rail = contact.small, contact.large
        if wheel not in hubs or frozenset((wheel, rail)) in mated or contact.gap > 0.01 * wheel.size:
            continue
        hub = hubs[wheel]
        outline = profile(wheel, hub.point, hub.direction)
        aside = about_axis(contact.point[None], hub.point, hub.direction)[1][0]
        if not outline.revolved or aside < 0.6 * outline.reach or rail.size < 6 * outline.reach:
            continue
        if outline.reach < 1.3 * hub.radius or outline.high - outline.low < 0.2 * outline.reach:
            continue
        _, normals, weights = rail.samples()
        tangent = unit(crosses(hub.direction, contact.point - hub.point))
        ways = np.linalg.eigh((normals * weights[:, None]).T @ normals)[1].T
        way = ways[np.abs(ways @ tangent).argmax()]
        for _ in range(2):  # holes and ends tilt the first guess
            sides = np.abs(normals @ way) < 0.1
            way = np.linalg.eigh((normals[sides] * weights[sides, None]).T @ normals[sides])[1][:, 0]
        heights = (rail.vertices() - hub.point) @ way
        straight = weights[np.abs(normals @ way) < 0.02].sum() > 0.7 * weights.sum()
        if straight and abs(way @ tangent) > 0.9 and abs(way @ hub.direction) < 0.02:
            fit = MateCandidate("prismatic", rail, wheel, hub.point, way, 0.0, outline.reach)
            fit.spans = (float(heights.min()), float(heights.max()), -outline.reach, outline.reach)
            fit.apart = (outline.reach - fit.spans[0], outline.reach + fit.spans[1])
            fit.missing = True
            yield fit


def find_carriages(
    bodies: Sequence[Body], fits: list[MateCandidate], contacts: Sequence[Contact]
) -> list[MateCandidate]:
    """Gives a stroke to the fits on which a group of parts can slide as one. Returns all that then apply.

    A carriage has nothing but long parallel guides to the rest, and they keep it from turning.
    """
    wheels = list(_wheel_guides(contacts, fits))
    axles = [axle for fit in fits if fit.drive and fit.drive.kind == "gear" for axle in fit.drive.axles]
    axles += [fit for fit in fits if fit.kind == "round"]
    spindles = _spindles(fits)
    gliding = [fit for fit in fits if fit in spindles or (glides(fit) and not _is_hub(fit, axles))] + wheels
    rolling = {frozenset(wheel.bodies) for wheel in wheels}
    threads = {fit: thread for fit in gliding if fit.kind == "round" and (thread := thread_of(fit))}
    nuts = {fit.first: fit.direction for fit in threads}
    added: list[MateCandidate] = []
    dropped: set[MateCandidate] = set()
    left = list(gliding)
    while left:
        direction = left[0].direction
        guides = [fit for fit in left if abs(fit.direction @ direction) > _PARALLEL]
        left = [fit for fit in left if fit not in guides]
        groups, cut, brushing = Clusters(len(bodies)), set(guides), []
        sideways = []
        for fit in fits:
            if _brushes(fit, direction, nuts, rolling):
                brushing.append(fit)
            elif fit not in cut and _is_sideways(fit, direction):
                sideways.append(fit)
            elif fit not in cut and fit.kind != "mesh" and not (fit.missing and _along(fit, direction)):
                groups.absorb(fit.first.number, fit.second.number)
        brushing += _join_sideways(sideways, groups, [fit for fit in guides if fit in threads], bodies)
        between: dict[frozenset[int], list[MateCandidate]] = defaultdict(list)
        for fit in guides:
            between[frozenset(groups[body.number] for body in fit.bodies)].append(fit)
        for ends, shared in between.items():
            screws = sorted((f for f in shared if f in threads), key=lambda f: not _is_tapped(f, threads[f]))
            if len(ends) == 2 and len(screws) == len(shared) and _carries(screws[0], groups, bodies):
                near = [c for c in contacts if {groups[c.small.number], groups[c.large.number]} == ends]
                if way := open_guide(
                    [c for c in near if screws[0].second not in (c.small, c.large)], direction
                ):
                    shared.append(way)
                    added.append(way)
            tapped = bool(screws) and _is_tapped(screws[0], threads[screws[0]])
            if len(ends) == 2 and (tapped or _cannot_turn(shared, screws)):
                dropped.update(f for f in brushing if {groups[body.number] for body in f.bodies} == ends)
                dropped.update(f for f in fits if f.missing and {groups[b.number] for b in f.bodies} == ends)
                added += _carriage(shared, groups, fits)
                added += [_screw(fit, threads[fit]) for fit in screws[:1]] or _plain_screw(shared, fits)
    return [fit for fit in fits if fit not in dropped] + added


def _is_hub(fit: MateCandidate, axles: list[MateCandidate]) -> bool:
    """Whether it is a wheel on a square or hexagon shaft, which is shaped to drive it and is no rail."""
    return fit.kind == "prismatic" and any(
        all(profile(body, axle.point, fit.direction).centred for body in fit.bodies)
        for axle in axles
        if not {*axle.bodies}.isdisjoint(fit.bodies) and _along(axle, fit.direction)
    )


def _join_sideways(
    flats: list[MateCandidate], groups: Clusters, screws: list[MateCandidate], bodies: Sequence[Body]
) -> list[MateCandidate]:
    """Joins the parts of these faces, but for those that would hold a nut to its screw, which it returns."""
    nuts = {groups[fit.first.number] for fit in screws}
    left = []
    for fit in sorted(flats, key=lambda f: (any(groups[b.number] in nuts for b in f.bodies), -f.area)):
        ends = {groups[body.number] for body in fit.bodies}
        parted = (each for each in screws if ends == {groups[body.number] for body in each.bodies})
        if len(ends) == 2 and any(_carries(screw, groups, bodies) for screw in parted):
            left.append(fit)
        else:
            groups.absorb(fit.first.number, fit.second.number)
    return left


def _carries(screw: MateCandidate, groups: Clusters, bodies: Sequence[Body]) -> bool:
    """Whether its nut is more than a bolt's nut in a pocket."""
    nut = groups[screw.first.number]
    return any(body.size > 8 * screw.radius for body in bodies if groups[body.number] == nut)


def _is_tapped(fit: MateCandidate, thread: ToothedRing) -> bool:
    """The fit may be that of the thread's root or of its crest."""
    bore = fit.radius * (1 + fit.play)
    return bore < (1 - 2 * SNUG) * thread.radii[1] or any(each.internal for each in fit.first.form.threads)


def _is_sideways(fit: MateCandidate, direction: Floats) -> bool:
    """Whether its faces would only slide on each other."""
    return fit.kind != "round" and fit.normals is not None and np.abs(fit.normals @ direction).max() <= 0.02


def _along(fit: MateCandidate, direction: Floats) -> bool:
    return bool(abs(fit.direction @ direction) > _PARALLEL)


def _brushes(
    fit: MateCandidate, direction: Floats, nuts: dict[Body, Floats], rolling: set[frozenset[Body]]
) -> bool:
    """Whether it is only a wheel or a driven nut touching what it runs along."""
    if not _is_sideways(fit, direction):
        return frozenset(fit.bodies) in rolling
    driven = any(abs(nuts[body] @ direction) > _PARALLEL for body in fit.bodies if body in nuts)
    return (driven and fit.kind == "seat") or frozenset(fit.bodies) in rolling


def _cannot_turn(guides: list[MateCandidate], screws: list[MateCandidate]) -> bool:
    if any(fit.kind == "prismatic" and not fit.missing for fit in guides):
        return True
    if sum(fit.missing for fit in guides) >= 2:
        return True
    rods = [fit for fit in guides if fit.kind == "round" and (fit.play < 3 * SNUG or fit in screws)]
    points = np.array([fit.point for fit in rods]).reshape(-1, 3)
    return bool(rods) and bool(
        about_axis(points, rods[0].point, rods[0].direction)[1].max() > 2 * rods[0].radius
    )


def _carriage(
    guides: list[MateCandidate], groups: Clusters, fits: Sequence[MateCandidate]
) -> list[MateCandidate]:
    """Sets the strokes. For wheels, returns one slide between the rail and the part that carries them."""
    wheels = [fit for fit in guides if fit.missing]
    for fit in guides:
        back, out, _ = _overhangs(fit)
        longer_second = fit.spans[3] - fit.spans[2] > fit.spans[1] - fit.spans[0]
        back, out = (out, back) if longer_second else (back, out)
        if fit.stopped:
            fit.room = (np.inf, np.inf)
        fit.strokes, fit.stroke = True, (min(max(back, 0), fit.room[0]), min(max(out, 0), fit.room[1]))
    if not wheels:
        return []
    rail, way = wheels[0].first, wheels[0].direction
    carriage = groups[wheels[0].second.number]
    riders = Counter(
        fit.first for fit in fits if fit.kind == "round" and groups[fit.first.number] == carriage
    )
    point = np.mean([fit.point for fit in wheels], axis=0)
    slide = MateCandidate(
        "prismatic", rail, max(riders, key=lambda body: (riders[body], body.size)), point, way, 0.0
    )

    def both_ways(fit: MateCandidate, pair: tuple[float, float]) -> tuple[float, float]:
        return pair if fit.direction @ way > 0 else pair[::-1]

    back, out = np.max([both_ways(fit, fit.apart) for fit in wheels], axis=0).tolist()
    least = np.min([both_ways(fit, fit.stroke or fit.apart) for fit in wheels], axis=0).tolist()
    slide.apart, slide.strokes, slide.stroke = (back, out), True, (least[0], least[1])
    slide.radius = wheels[0].radius
    slide.area = slide.radius**2
    return [slide]


def _screw(fit: MateCandidate, thread: ToothedRing | None) -> MateCandidate:
    radius = fit.radius
    axles = (
        axle(fit.second, fit.point, fit.direction, radius),
        axle(fit.first, fit.point, fit.direction, radius),
    )
    if thread is None:
        return meshing(Drive("screw", axles, 0.0), NO_LEAD)
    (inner, outer), pitch = thread.radii, math.tau / abs(thread.twist) / thread.teeth
    ends = (thread.origin + np.outer(thread.heights, thread.axis) - fit.point) @ fit.direction
    radii = (max(inner - 0.3 * pitch, 0.0), outer + 0.3 * pitch)
    bands = (
        (*radii, float(ends.min()), float(ends.max())),
        (*radii, fit.spans[0] - pitch, fit.spans[1] + pitch),
    )
    return meshing(Drive("screw", axles, -1 / thread.twist, (thread.teeth,), bands))


def _plain_screw(guides: list[MateCandidate], fits: Sequence[MateCandidate]) -> list[MateCandidate]:
    """Among the rods, the one that is made to turn: it has a bearing, a coupling, a pulley or a handle."""

    def turned(guide: MateCandidate) -> float:
        rod, score = guide.second, float(guide.play < -0.1)
        for fit in fits:
            if rod in fit.bodies and fit not in guides and fit.kind in ("round", "mesh"):
                outline = profile(fit.other(rod), guide.point, guide.direction)
                score += fit.kind == "mesh" or (outline.centred and outline.reach < 8 * guide.radius)
        return score + (not profile(rod, guide.point, guide.direction).centred)

    scores = {fit: turned(fit) for fit in guides if fit.kind == "round"}
    best = max(scores, key=lambda fit: scores[fit], default=None)
    if best is None or not scores[best]:
        return []
    rivals = {fit.second for fit, score in scores.items() if score == scores[best]}
    return [_screw(best, None)] if len(rivals) == 1 or len(rivals) < len({f.second for f in scores}) else []
