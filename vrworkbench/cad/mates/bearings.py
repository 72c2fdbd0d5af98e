"""Rolling bearings that are drawn as separate parts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.cad.mates.bodies import Body, Form, Neighbourhood
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.round_fits import WHOLE, profile
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.surface import across, dots, unit
from vrworkbench.spatial.pose import Floats

NO_BALLS = "they look like the rings of a bearing whose balls are not in the file"
_LEAST_BALLS, _LEAST_ROLLERS = 4, 6
_MOST_ELEMENTS = 60
_RACE = 1.5  # a race is within this many radii of an element's centre; in a V it is 1.41
_ROUNDNESS = 0.03
_SUNK = 0.5  # of a part's surface
_OVERHANG = 0.3  # of an element's size, as in a tapered bearing


@dataclass(eq=False)
class Unit:
    rings: tuple[Body, Body]  # the outer first
    elements: list[Body]  # none, if the file leaves them out
    centres: Floats
    element_radius: float
    point: Floats
    direction: Floats
    radius: float  # of the elements' circle
    cage: list[Body]
    shields: list[Body]

    @property
    def inside(self) -> list[Body]:
        return [*self.cage, *self.elements, *self.shields]

    def fits(self) -> Iterator[MateCandidate]:
        """The rings turn on each other. The elements go round together, and the shields stay with a ring."""
        outer, inner = self.rings
        rolling = (*self.cage, *self.elements)
        joined = [(outer, each, "round") for each in (inner, *rolling[:1])]
        joined += [(rolling[0], each, "seat") for each in rolling[1:]]
        joined += [(outer, shield, "seat") for shield in self.shields]
        for first, second, kind in joined:
            fit = MateCandidate(
                "round" if kind == "round" else "seat", first, second, self.point, self.direction, 0
            )
            fit.area, fit.radius, fit.room, fit.bearing = self.radius**2, self.radius, (0.0, 0.0), True
            yield fit


def find_bearings(
    bodies: Sequence[Body], pairs: Sequence[tuple[Body, Body]], around: Neighbourhood
) -> list[Unit]:
    """`pairs` are the parts that are near each other, the smaller first."""
    twins: dict[Form, list[Body]] = defaultdict(list)
    for body in bodies:
        twins[body.form].append(body)
    units: dict[tuple[Body, Body], Unit] = {}
    for form, group in _alike(twins):
        size = _element_radius(form)
        if not size:
            continue
        hosts: dict[Body, list[Body]] = defaultdict(list)
        for body in group:
            for other in around.within(body.box + np.array([[-0.5], [0.5]]) * size):
                if other.size > 2 * body.size or other.size > 6 * size:
                    hosts[other].append(body)
        done: set[Body] = set()
        for host, near in sorted(hosts.items(), key=lambda each: each[0].size):
            near = [body for body in near if body not in done]
            if len(near) >= (_LEAST_BALLS if _is_ball(form) else _LEAST_ROLLERS):
                for found in _races(host, near, np.array([body.centre for body in near]), size, around):
                    done.update(found.elements)
                    known = units.setdefault(found.rings, found)
                    if known is not found:
                        known.elements += found.elements
                        known.centres = np.vstack((known.centres, found.centres))
    for form, group in twins.items():
        if whole := _set_of_elements(form):
            for body in group:
                centres = body.pose.apply_all(whole[0])
                for found in _races(body, [body] * len(centres), centres, whole[1], around):
                    units.setdefault(found.rings, found)
    rings = {ring for pair in units for ring in pair}
    taken = rings | {body for each in units.values() for body in each.elements}
    for each in units.values():
        _add_cage_and_shields(each, around, taken)
    for inner, outer in pairs:
        if taken.isdisjoint((inner, outer)) and (shielded := _shielded(inner, outer, around, taken)):
            units[shielded.rings] = shielded
            taken.update((inner, outer, *shielded.shields))
    return list(units.values())


def _shielded(inner: Body, outer: Body, around: Neighbourhood, taken: set[Body]) -> Unit | None:
    """A bearing whose shields are drawn, and not the balls that they hide."""
    for fit in empty_races(inner, outer):
        ring, shields = profile(outer, fit.point, fit.direction), []
        width, room = ring.high - ring.low, ring.reach - fit.radius
        for body in around.within(outer.box):
            if body not in taken and body not in fit.bodies:
                heights, radii = about_axis(body.vertices(), fit.point, fit.direction)
                between = fit.radius - room / 3 < radii.min() < radii.max() - room / 4 < ring.reach - room / 4
                within = ring.low - 0.02 * width < heights.min() and heights.max() < ring.high + 0.02 * width
                shields += [body] * bool(between and within and np.ptp(heights) < 0.3 * width)
        if shields:
            middle = (fit.radius + ring.reach) / 2
            return Unit(
                (outer, inner), [], np.empty((0, 3)), 0.0, fit.point, fit.direction, middle, [], shields
            )
    return None


def empty_races(inner: Body, outer: Body) -> list[MateCandidate]:
    """The joint between two rings of one width, one in the other, whose balls are left out."""
    if np.linalg.norm(inner.centre - outer.centre) > 0.01 * inner.size:
        return []
    for bore in outer.tubes[outer.tubes["inside"] & (outer.tubes["coverage"] > WHOLE)][:1]:
        point, direction = outer.centre, bore["direction"]
        one, other = (profile(ring, point, direction) for ring in (inner, outer))
        alike = abs(one.high - other.high) + abs(one.low - other.low) < 0.05 * (other.high - other.low)
        if (
            alike
            and one.revolved
            and other.revolved
            and 0.5 < one.reach / bore["radius"] < 1 < other.reach / other.high
        ):
            fit = MateCandidate("round", outer, inner, point, direction, one.reach**2, one.reach)
            fit.room, fit.bearing, fit.unsure = (0.0, 0.0), True, NO_BALLS
            return [fit]
    return []


def _alike(twins: dict[Form, list[Body]]) -> Iterator[tuple[Form, list[Body]]]:
    """Balls that were meshed one by one are not twins, but they are of one size."""
    groups: list[tuple[Form, list[Body]]] = []
    for form in sorted(twins, key=lambda form: form.area):
        if groups and form.area < 1.01 * groups[-1][0].area and form.volume < 1.02 * groups[-1][0].volume:
            groups[-1][1].extend(twins[form])
        else:
            groups.append((form, list(twins[form])))
    return (group for group in groups if len(group[1]) >= _LEAST_BALLS)


def _is_ball(form: Form) -> bool:
    radii = np.linalg.norm(form.points - form.centre, axis=1)
    corners = np.linalg.norm(form.mesh.vertices - form.centre, axis=1)  # which a coarse ball has true
    return bool(max(radii.std() / 2.5, min(radii.std(), corners.std())) < _ROUNDNESS * radii.mean())


def _element_radius(form: Form) -> float:
    """Of a ball, or of a roller: a solid that is convex and round about one axis. Else 0."""
    arms = form.points - form.centre
    if _is_ball(form):
        return float(np.linalg.norm(form.mesh.vertices - form.centre, axis=1).mean())
    if (dots(arms, form.normals) < 0).mean() > 0.02:
        return 0.0
    moments = np.cross(arms, form.normals)
    spreads, axes = np.linalg.eigh((moments * form.weights[:, None]).T @ moments)
    radius = float(about_axis(form.points, form.centre, axes[:, 0])[1].max())
    stepped = form.volume < 0.65 * np.pi * radius**2 * np.ptp(arms @ axes[:, 0])
    return radius if spreads[0] < 0.03 * radius**2 * form.area and not stepped else 0.0


def _set_of_elements(form: Form) -> tuple[Floats, float] | None:
    """The centres and radius of balls or rollers that are drawn as one part, with or without their cage."""
    spreads, ways = form.spreads
    odd = 0 if spreads[1] - spreads[0] > spreads[2] - spreads[1] else 2
    axis = ways[odd]
    if abs(spreads[1] / spreads[2 - odd] - 1) > 0.1:
        return None
    heights, radii = about_axis(form.mesh.vertices, form.centre, axis)
    size, middle = float(np.ptp(radii)) / 2, float(radii.min() + radii.max()) / 2
    if size > 0.4 * middle or form.is_cord:
        return None
    flat = (form.mesh.vertices - form.centre) @ across(axis).T @ (1, 1j)
    counts = np.arange(_LEAST_BALLS + 1, max(int(np.pi * middle / size) + 2, _LEAST_BALLS + 2))[
        :_MOST_ELEMENTS
    ]
    # Each stands out both inwards and outwards, at the same even steps.
    crowns = np.abs(radii - middle) > 0.93 * size
    angles, outer = np.angle(flat[crowns]), radii[crowns] > middle
    waves = np.array([np.exp(1j * np.outer(counts, angles[side])).mean(axis=1) for side in (outer, ~outer)])
    agreement = np.abs(waves.mean(axis=0))
    if agreement.max() < 0.6:
        return None
    best = int(agreement.argmax())
    turns = (np.angle(waves[:, best].mean()) + 2 * np.pi * np.arange(counts[best])) / counts[best]
    spokes, between = (
        np.column_stack((np.cos(each), np.sin(each))) @ across(axis)
        for each in (turns, turns + np.pi / counts[best])
    )
    centre = form.centre + axis * heights[crowns].mean()
    # The facets of a plain ring are at even steps too, but leave no hollows between them.
    if np.median(form.rays.cast(np.tile(centre, (len(between), 1)), between).distance) < middle - 0.9 * size:
        return None
    return centre + middle * spokes, size


def _races(
    host: Body, elements: list[Body], centres: Floats, size: float, around: Neighbourhood
) -> Iterator[Unit]:
    """Groups the elements by the two parts that each lies between."""
    middle = centres.mean(axis=0)
    axes = [(tube["centre"], tube["direction"]) for tube in host.tubes[host.tubes["coverage"] > WHOLE][:3]]
    axes.append((middle, np.linalg.eigh((centres - middle).T @ (centres - middle))[1][:, 0]))
    for point, direction in axes:
        heights, radii = about_axis(centres, point, direction)
        if radii.min() > 1.5 * size and radii.std() < 0.1 * size:
            break
    else:
        return
    outward = unit(centres - point - np.outer(heights, direction))
    box = np.array([centres.min(axis=0) - 2 * size, centres.max(axis=0) + 2 * size])
    near = [body for body in around.within(box) if body.size > 1.5 * radii.mean() and body not in elements]
    # What has a pocket for each is a cage. Or else they are keys, or the teeth of a cycloidal drive.
    ahead = np.cross(direction, outward)
    near = [
        body
        for body in near
        if all(
            np.median(body.cast(centres, unit(ahead + lean * outward)).distance) > 1.25 * size
            for lean in (-0.2, 0.2)
        )
    ]
    if len(near) < 2:
        return
    best: tuple[float, Floats, Floats, Floats] | None = None
    for ways in (outward, outward * 0 + direction, unit(outward + direction), unit(outward - direction)):
        gaps = [np.array([body.cast(centres, sign * ways).distance for body in near]) for sign in (1, -1)]
        reached = np.maximum(gaps[0].min(axis=0), gaps[1].min(axis=0)) / size
        sides = np.where(reached < _RACE, [gaps[0].argmin(axis=0), gaps[1].argmin(axis=0)], -1)
        if (sides[0] != sides[1]).mean() > 0.7 and (best is None or np.median(reached) < best[0] - 0.05):
            best = (float(np.median(reached)), sides[0], sides[1], ways)
    between: dict[tuple[int, int], list[int]] = defaultdict(list)
    for number, pair in enumerate(zip(*best[1:3], strict=True) if best else ()):
        between[pair].append(number)
    for (outer, inner), numbers in between.items():
        evenly = np.linalg.norm(outward[numbers].mean(axis=0)) < 0.4
        if best and outer != inner and len(numbers) >= _LEAST_BALLS and evenly:
            own, ways = centres[numbers], best[3][numbers]
            if not all(
                _is_race(near[n], own, way, point, direction) for n, way in ((outer, ways), (inner, -ways))
            ):
                continue
            seat = point + direction * heights[numbers].mean()
            chosen = list(dict.fromkeys(elements[number] for number in numbers))
            rings = (near[outer], near[inner])
            reaches = [profile(ring, point, direction).reach for ring in rings]
            if abs(ways[0] @ direction) > 0.5 and reaches[0] < 0.99 * reaches[1]:  # a thrust bearing
                rings = rings[::-1]
            yield Unit(rings, chosen, centres[numbers], size, seat, direction, float(radii.mean()), [], [])


def _is_race(ring: Body, centres: Floats, ways: Floats, point: Floats, direction: Floats) -> bool:
    """Whether it is as far off a little further round, which a lobed disc is not."""
    turn = Rotation.from_rotvec(direction * np.pi / len(centres))
    here, there = ring.cast(centres, ways), ring.cast(point + turn.apply(centres - point), turn.apply(ways))
    return bool(np.mean((np.abs(there.distance / here.distance - 1) < 0.25) & (there.facing < 0)) > 0.7)


def _add_cage_and_shields(found: Unit, around: Neighbourhood, taken: set[Body]) -> None:
    """They lie between the rings, near the elements. A cage comes among them, and may overhang the rings."""
    centres = found.centres
    size = found.elements[0].size if len(found.elements) > 1 else 3.5 * found.element_radius
    levels = (centres - found.point) @ found.direction
    spans = [profile(ring, found.point, found.direction) for ring in found.rings]
    low = max(min(span.low for span in spans), levels.min() - size) - 0.02 * size
    high = min(max(span.high for span in spans), levels.max() + size) + 0.02 * size
    for body in around.within(np.array([centres.min(axis=0) - size, centres.max(axis=0) + size])):
        if body not in taken:
            heights, radii = about_axis(body.vertices(), found.point, found.direction)
            among = heights.min() < levels.mean() < heights.max()
            beyond = max(low - heights.min(), heights.max() - high)
            near = beyond <= among * _OVERHANG * size and np.abs(radii - found.radius).max() < size
            if near and not _is_sunk(body, found.rings):
                among |= np.abs(heights[:, None] - levels[:: len(levels) // 4]).min() < 0.15 * size
                (found.cage if among else found.shields).append(body)
                taken.add(body)


def _is_sunk(body: Body, rings: Sequence[Body]) -> bool:
    """As a washer or a circlip is that has no room beside the bearing. A shield is only at its rim."""
    points = body.samples()[0][:: len(body.form.points) // 200 + 1]
    inward = unit(body.centre - points)
    return any((ring.cast(points, inward).facing > 0).mean() > _SUNK for ring in rings)
