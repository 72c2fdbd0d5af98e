"""List the pairs of features that could be the first to touch, within a margin of motion."""

import math

from vrworkbench.geometry.kernels.links import CORNER_FACE, EDGE_EDGE, FACE_CORNER, Candidate, Link, skin_of
from vrworkbench.geometry.kernels.primitives import normal_of
from vrworkbench.geometry.kernels.queries import corners_of
from vrworkbench.geometry.kernels.solver import System
from vrworkbench.geometry.kernels.spans import along_axle, measure_spans, off_axle, spans_apart
from vrworkbench.geometry.kernels.surfaces import CORNERS, EDGES, FACES, Edge, Surface, nodes_of
from vrworkbench.geometry.kernels.transforms import (
    Transform,
    apart,
    apply,
    apply_back,
    between,
    direction_of,
    stretching,
    turn,
    turn_back,
)
from vrworkbench.geometry.kernels.trees import boxes_apart, descend
from vrworkbench.geometry.tuning import (
    LEAST_MARGIN,
    LIST_WORK,
    MARGIN_STEPS,
    ON_AXIS,
    STEP_WORK,
    USUAL_MARGIN,
    USUAL_SLACK,
    WORTH_SPANS,
)
from vrworkbench.native.records import resized, stack
from vrworkbench.spatial.vectors import Vector, add_scaled, cross, dot, length, scale, subtract

_PARALLEL = 1e-4  # the sine below which edges are left to their ends
_FEW = 40  # candidates, which cost less to watch than to list again
_SLIGHT_WORK = 300
_LEAD = 0.6  # of the margin: how far ahead of the motion a list is centred


def evaluate(link: Link, pair: Candidate, relative: Transform) -> tuple[float, float, float, Vector, Vector]:
    """The gap along the normal; how far beside the features that lies; a lower bound on their distance.

    Then the normal and the point, in the second surface's frame.
    """
    if pair.kind == EDGE_EDGE:
        start, along, other = apply(relative, pair.point), turn(relative, pair.normal), pair.rims[1]
        offset, square = subtract(start, pair.rims[0]), cross(along, other)
        cosine, ahead, beyond = dot(along, other), dot(along, offset), dot(other, offset)
        sine, here, gap, beside = length(square), 0.0, 1.0, 1.0
        if sine > _PARALLEL:
            here, there = (cosine * beyond - ahead) / sine**2, (beyond - cosine * ahead) / sine**2
            beside = max(-here, here - pair.reaches[0], -there, there - pair.reaches[1])
            outward = subtract(pair.rims[2], turn(relative, link.first.edges[pair.first].outward))
            square = scale(square, math.copysign(1 / sine, dot(square, outward)))
            gap = dot(square, offset)
        if beside <= 0:
            return gap, beside, abs(gap), square, add_scaled(start, along, here)
        there = min(max(cosine * min(max(here, 0.0), pair.reaches[0]) + beyond, 0.0), pair.reaches[1])
        here = min(max(cosine * there - ahead, 0.0), pair.reaches[0])
        distance = length(add_scaled(add_scaled(offset, along, here), other, -there))
        return (
            gap,
            beside,
            distance - (sine <= _PARALLEL) * _PARALLEL * pair.reaches[0],
            square,
            add_scaled(start, along, here),
        )
    if pair.kind == CORNER_FACE:
        point = seen = apply(relative, pair.point)
        normal = pair.normal
    else:
        point, seen = pair.point, apply_back(relative, pair.point)
        normal = scale(turn(relative, pair.normal), -1.0)
    gap, rims, reaches = dot(pair.normal, seen) - pair.height, pair.rims, pair.reaches
    beside = max(
        dot(rims[0], seen) - reaches[0], dot(rims[1], seen) - reaches[1], dot(rims[2], seen) - reaches[2]
    )
    return gap, beside, abs(gap) if beside <= 0 else math.sqrt(gap * gap + beside * beside), normal, point


def _rises(surface: Surface, corner: int, normal: Vector) -> tuple[float, float]:
    """The least and the most by which a corner's edges lead along a direction."""
    least = most = 0.0
    for spoke in range(surface.corners[corner].spokes[0], surface.corners[corner].spokes[1]):
        rise = dot(normal, surface.spokes[spoke])
        least, most = min(least, rise), max(most, rise)
    return least, most


def _wing_rises(one: Edge, other: Edge, relative: Transform, normal: Vector) -> tuple[float, float]:
    back = turn_back(relative, normal)
    a, b = dot(back, one.wings[0]), dot(back, one.wings[1])
    c, d = -dot(normal, other.wings[0]), -dot(normal, other.wings[1])
    return min(a, b, c, d), max(a, b, c, d)


def lean(link: Link, pair: Candidate, relative: Transform, normal: Vector) -> float:
    """How steeply the surfaces close in beside the features. Above 0, something else touches first."""
    if pair.kind == EDGE_EDGE:
        return -_wing_rises(link.first.edges[pair.first], link.second.edges[pair.second], relative, normal)[0]
    if pair.kind == CORNER_FACE:
        return -_rises(link.first, pair.first, turn_back(relative, normal))[0]
    return _rises(link.second, pair.second, normal)[1]


def _keep(link: Link, relative: Transform, reach: float) -> None:
    """The candidate that was filled in after the last, if it is within reach."""
    if evaluate(link, link.candidates[link.count], relative)[2] <= reach:
        link.wakes[link.count] = 0.0
        link.count += 1


def _next(link: Link, kind: int, first: int, second: int) -> Candidate:
    if link.count == link.room:
        link.room = 2 * link.room + 32
        link.candidates, link.wakes = resized(link.candidates, link.room), resized(link.wakes, link.room)
    pair = link.candidates[link.count]
    pair.kind, pair.first, pair.second = kind, first, second
    return pair


def _list_edges(link: Link, first: int, second: int, relative: Transform, reach: float, slack: float) -> None:
    one, other = link.first.edges[first], link.second.edges[second]
    start, begin = link.first.triangles.vertices[one.ends[0]], link.second.triangles.vertices[other.ends[0]]
    span = subtract(link.first.triangles.vertices[one.ends[1]], start)
    stretch = subtract(link.second.triangles.vertices[other.ends[1]], begin)
    along, beside = direction_of(span), direction_of(stretch)
    square = cross(turn(relative, along), beside)
    least, most = _wing_rises(one, other, relative, square)
    if min(-least, most) <= slack * (length(square) + 1):
        pair = _next(link, EDGE_EDGE, first, second)
        pair.point, pair.normal, pair.rims = start, along, (begin, beside, other.outward)
        pair.reaches = (length(span), length(stretch), 0.0)
        _keep(link, relative, reach)


def _list_corner(
    link: Link, kind: int, first: int, second: int, relative: Transform, reach: float, slack: float
) -> None:
    own, other = (link.first, link.second) if kind == CORNER_FACE else (link.second, link.first)
    corner, face = (first, second) if kind == CORNER_FACE else (second, first)
    corners = corners_of(other.triangles, face)
    normal = direction_of(normal_of(corners))
    seen = turn_back(relative, normal) if kind == CORNER_FACE else turn(relative, normal)
    least, most = _rises(own, corner, seen)
    for side in range(1 if other.solid else 2):
        if (most if side else -least) <= slack and dot(normal, normal) > 0.5:
            pair = _next(link, kind, first, second)
            pair.point, pair.normal = (
                own.triangles.vertices[own.corners[corner].vertex],
                scale(normal, 1.0 - 2 * side),
            )
            pair.height = dot(pair.normal, corners[0])
            a = direction_of(cross(subtract(corners[1], corners[0]), normal))
            b = direction_of(cross(subtract(corners[2], corners[1]), normal))
            c = direction_of(cross(subtract(corners[0], corners[2]), normal))
            pair.rims, pair.reaches = (a, b, c), (dot(a, corners[0]), dot(b, corners[1]), dot(c, corners[2]))
            _keep(link, relative, reach)


def _gather(link: Link, relative: Transform, margin: float, most_work: int) -> int:
    """The work that it took. Past `most_work` it gives up."""
    waiting, stretch, work = stack(), stretching(relative), 0
    reach, slack = margin + 1.5 * skin_of(link), margin / link.first.radius + 0.02
    radial, along = skin_of(link) + link.play, along_axle(link, relative) if link.slides else link.along
    link.count, axial = 0, reach if link.slides else radial
    for kind in range(3):
        own = CORNERS if kind == CORNER_FACE else FACES if kind == FACE_CORNER else EDGES
        other = FACES if kind == CORNER_FACE else CORNERS if kind == FACE_CORNER else EDGES
        counts = (
            link.first.corner_count,
            link.second.corner_count,
            link.first.edge_count * link.second.edge_count,
        )
        nodes, other_nodes = nodes_of(link.first, own), nodes_of(link.second, other)
        marks, other_marks = link.first_marks[own], link.second_marks[other]
        spans, other_spans = link.first_axle.spans[own], link.second_axle.spans[other]
        waiting[0], waiting[1], top = 0, 0, 2 if counts[kind] else 0
        while top and work <= most_work:
            top -= 2
            work += 1
            if link.marked and marks[waiting[top]] & other_marks[waiting[top + 1]]:
                continue
            if link.spanned and spans_apart(
                spans[waiting[top]], other_spans[waiting[top + 1]], along, radial, axial
            ):
                continue
            here, there = nodes[waiting[top]], other_nodes[waiting[top + 1]]
            if boxes_apart(here, there, relative, stretch, reach):
                continue
            if here.child >= 0 or there.child >= 0:
                top = descend(here, there, waiting, top)
                continue
            work += 3
            if kind == EDGE_EDGE:
                _list_edges(link, ~here.child, ~there.child, relative, reach, slack)
            else:
                _list_corner(link, kind, ~here.child, ~there.child, relative, reach, slack)
    return work + 2 * link.count


def _list_again(link: Link, system: System) -> None:
    margin = min(max(USUAL_MARGIN, MARGIN_STEPS * link.travel, link.roomy_margin), link.most_margin)
    link.along = along_axle(link, link.start)
    link.play = max(ON_AXIS, 0.8 * link.play, 2 * off_axle(link, link.trial), 2 * off_axle(link, link.start))
    on_axle = link.jointed and link.play < 0.5 * margin
    while True:
        link.spanned = on_axle and link.first_axle.measured and link.second_axle.measured
        ahead = min(_LEAD * margin / max(link.travel, 1e-12), 2 * MARGIN_STEPS)
        link.listed = between(link.start, link.trial, ahead)
        most_work = 3 * LIST_WORK if margin > LEAST_MARGIN else 1 << 60
        unmeasured = on_axle and not link.spanned
        work = _gather(link, link.listed, margin, WORTH_SPANS if unmeasured else most_work)
        system.work += work
        if unmeasured and work > WORTH_SPANS:
            system.work += measure_spans(link)
            continue
        if work <= most_work:
            break
        margin = link.most_margin = max(0.4 * margin, LEAST_MARGIN)
    if work > LIST_WORK:
        link.most_margin = max(margin * max(math.sqrt(LIST_WORK / work), 0.5), LEAST_MARGIN)
    else:
        link.most_margin = max(link.most_margin, margin * min(math.sqrt(LIST_WORK / work), 2.0))
    link.margin, link.fresh, link.listed_from = margin, True, link.start
    growth = 2.0 if link.count == 0 and work < _SLIGHT_WORK else 1.0
    few = link.count <= _FEW and work < 4 * _SLIGHT_WORK and not link.jointed
    link.roomy_margin = min(growth * margin, USUAL_SLACK) if few else 0.0


def free_travel(link: Link) -> float:
    """How far the surfaces can go from `trial` with no need to look at them."""
    if link.contact_count or link.count > 4 * _FEW or link.easing * link.probe_count > 0:
        return 0.0
    wake = link.odometer + link.margin - apart(link.trial, link.listed, link.first.radius)
    if link.spanned:
        wake = min(wake, link.odometer + link.play - off_axle(link, link.trial))
    for number in range(link.count):
        wake = min(wake, link.wakes[number])
    for number in range(link.probe_count):
        wake = min(wake, link.probes[number].wake)
    return wake - link.odometer


def cover(link: Link, system: System) -> float:
    """The share of the way to `trial` for which no pair is missing from the list."""
    radius = link.first.radius
    link.travel = apart(link.start, link.trial, radius)
    if link.spanned and off_axle(link, link.trial) > link.play:
        link.margin, link.spanned, link.fresh, link.play = 0.0, False, False, 4 * link.play
    if link.margin > 0 and apart(link.trial, link.listed, radius) <= link.margin:
        return 1.0
    # One that has not moved since it was listed leaves the budget to that which is holding them all up.
    waiting = link.margin > 0 and apart(link.start, link.listed_from, radius) < 1e-9
    if not (link.fresh or waiting) and system.work < STEP_WORK:
        _list_again(link, system)
    if link.margin <= 0:
        return 0.0
    if apart(link.trial, link.listed, radius) <= link.margin:
        return 1.0
    low, high = 0.0, min(1.0, 2 * link.margin / link.travel)
    for _ in range(5):
        share = 0.5 * (low + high)
        inside = apart(between(link.start, link.trial, share), link.listed, radius) <= 0.98 * link.margin
        low, high = (share, high) if inside else (low, share)
    return low
