"""What is kept between two surfaces that are near each other, and where they are excused from contact."""

import math

from vrworkbench.geometry.kernels import LIBRARY
from vrworkbench.geometry.kernels.primitives import crossing
from vrworkbench.geometry.kernels.queries import corners_of, height_over, placed_corners
from vrworkbench.geometry.kernels.surfaces import Ring, Surface, in_ring
from vrworkbench.geometry.kernels.transforms import (
    Transform,
    absolute,
    apply,
    apply_back,
    inverse,
    stretching,
    turn,
    turn_back,
)
from vrworkbench.geometry.kernels.trees import boxes_apart, descend
from vrworkbench.native.records import Array, Byte, Index, Record, Single, record, release, stack
from vrworkbench.spatial.vectors import ZERO, Vector, add_scaled, scale, subtract

# A corner of the first surface against a face of the second, the reverse, two edges, and a probe.
CORNER_FACE, FACE_CORNER, EDGE_EDGE, PROBE = 0, 1, 2, 3


@record
class Candidate(Record):
    """Two features, each in its own surface's frame.

    A corner at `point` and a face with this `normal` and `height`, whose sides have the outward `rims`, so
    far out. Or an edge from `point` along `normal`, and one from `rims[0]` along `rims[1]`, as long as the
    first two `reaches`.
    """

    kind: int
    first: int
    second: int
    point: Vector
    normal: Vector
    height: float
    rims: tuple[Vector, Vector, Vector]
    reaches: Vector


@record
class Contact(Record):
    """In the world frame. `normal` is the way in which the first surface gets away."""

    features: Candidate
    gap: float  # if nothing moves
    point: Vector
    normal: Vector
    arms: tuple[Vector, Vector]
    force: float
    load: float  # the share of the force that earns friction
    row: int
    checked: float  # the link's odometer when it was last found to have no excuse


@record
class Zone(Record):
    """A ring in each surface's frame. There is no contact at a point within both."""

    first: Ring
    second: Ring


@record
class Probe(Record):
    """A point that starts within the other surface, and may go no deeper there."""

    on_first: bool
    point: Vector
    normal: Vector
    depth: float
    wake: float
    face: int  # of the other surface that was nearest last, which shortens the search
    # With a `reach`, its height is over this plane of the other, while it is so near the line to `foot`.
    reach: float
    foot: Vector
    up: Vector


@record
class Placed(Record):
    """Where a surface is at the start of a step and on trial at its end, and the piece that it is part of."""

    start: Transform
    trial: Transform
    centre: Vector
    unknown: int  # where the piece's motion is in the system, or -1


@record
class Span(Record):
    """Of a node of a tree: its least and greatest distance from an axis, and height along it."""

    radii: tuple[Single, Single]
    heights: tuple[Single, Single]


@record
class Axle(Record):
    """A joint's axis in one surface's frame."""

    origin: Vector
    axis: Vector
    measured: bool
    spans: tuple[Array[Span], Array[Span], Array[Span]]


@record
class Link(Record):
    """Transforms take the first surface's frame to the second's."""

    first: Surface
    second: Surface
    friction: float
    stiffness: float

    zones: Array[Zone]
    zone_count: int
    bands: int  # so many of the last zones excuse no probe
    # If `marked`, two nodes that share a bit have no contact. Each group of zones has one, and a guard two.
    marked: bool
    first_marks: tuple[Array[Byte], Array[Byte], Array[Byte]]
    second_marks: tuple[Array[Byte], Array[Byte], Array[Byte]]
    # If `fuzz` is above 0, what was within the other at `overlapped`, give or take that, has no contact.
    overlapped: Transform
    fuzz: float
    probes: Array[Probe]
    probe_count: int
    easing: float  # how far the probes are pushed out in a step

    jointed: bool
    slides: bool
    first_axle: Axle
    second_axle: Axle
    along: float  # the axles' offset when it was listed
    spanned: bool  # the list holds only on the axis
    play: float  # give or take this much

    start: Transform
    trial: Transform
    travel: float
    odometer: float  # the sum of all travel, by which far candidates sleep
    listed: Transform
    listed_from: Transform  # where that step started
    margin: float
    most_margin: float
    roomy_margin: float  # a list that comes out empty may as well last longer
    fresh: bool  # listed in this step
    candidates: Array[Candidate]
    wakes: Array[float]
    count: int
    room: int
    contacts: Array[Contact]
    contact_count: int

    doubtful: bool  # features have passed behind each other since the triangles were last found clear
    tested: float  # the odometer when they were last tested
    crossed: bool  # and they were crossed before the step, with no contact that knew it


def skin_of(link: Link) -> float:
    return link.first.skin + link.second.skin


def in_zone(link: Link, on_first: Vector, on_second: Vector) -> bool:
    return in_zones(link, link.zone_count, on_first, on_second)


def in_zones(link: Link, count: int, on_first: Vector, on_second: Vector) -> bool:
    for number in range(count):
        if in_ring(link.zones[number].first, on_first) and in_ring(link.zones[number].second, on_second):
            return True
    return False


def _within(
    own: Surface, other: Surface, other_from_own: Transform, point: Vector, inward: Vector, fuzz: float
) -> float:
    """By how much a point of one was in the other. A face that only touched is told by looking behind it."""
    point = apply(other_from_own, point)
    height = height_over(other.triangles, point, -1)[0]
    if abs(height) > 7 * fuzz or (other.filled and height < 0):
        return fuzz - height if other.filled else -1.0
    point = add_scaled(point, turn(other_from_own, inward), 3 * fuzz)
    behind, outward, _ = height_over(other.triangles, point, -1)
    if not other.filled:
        return 4 * fuzz - abs(behind)
    if own.filled and 0 < behind < fuzz:
        # It ran along the other's face: flush with that, or opposite it and in no overlap at all.
        under = apply_back(other_from_own, add_scaled(point, outward, -behind))
        if height_over(own.triangles, under, -1)[0] > 0.5 * own.skin:
            return -1.0
    return fuzz - behind


def leeway(link: Link, relative: Transform, point: Vector, normal: Vector) -> float:
    """For a contact in the second's frame. Above 0 it is excused, and is so for about that much travel."""
    on_first, drawn = apply_back(relative, point), link.overlapped
    if in_zone(link, on_first, point):
        return 1e-9
    if link.fuzz <= 0:
        return 0.0
    found = _within(link.first, link.second, drawn, on_first, turn_back(relative, normal), link.fuzz)
    if found > 0:
        return found
    return _within(link.second, link.first, inverse(drawn), point, scale(normal, -1.0), link.fuzz)


def next_crossing(
    link: Link, relative: Transform, waiting: Array[Index], top: int
) -> tuple[int, int, Vector]:
    """Go on through the trees to two faces that cut each other with no excuse: the top, the work, the point.

    Their nodes are left just over the top, which is below 0 if there are no more.
    """
    one, other, stretch, work = link.first.triangles, link.second.triangles, stretching(relative), 0
    while top:
        top, work = top - 2, work + 1
        if link.marked and link.first_marks[0][waiting[top]] & link.second_marks[0][waiting[top + 1]]:
            continue
        here, there = one.nodes[waiting[top]], other.nodes[waiting[top + 1]]
        if boxes_apart(here, there, relative, stretch, 0.0):
            continue
        if here.child >= 0 or there.child >= 0:
            top = descend(here, there, waiting, top)
            continue
        work += 4
        crossed, point = crossing(placed_corners(one, ~here.child, relative), corners_of(other, ~there.child))
        if crossed and leeway(link, relative, point, ZERO) <= 0:
            return top, work, point
    return -1, work, ZERO


@LIBRARY.entry
def crossings(
    link: Link, relative: Array[Transform], points: Array[Vector], faces: Array[int], most: int
) -> int:
    """Up to `most` points, in the second's frame, where two `faces` cut each other with no excuse."""
    waiting, top = stack(), 2
    waiting[0], waiting[1] = 0, 0
    for count in range(most):
        top, _, points[count] = next_crossing(link, relative[0], waiting, top)
        if top < 0:
            return count
        faces[2 * count] = ~link.first.triangles.nodes[waiting[top]].child
        faces[2 * count + 1] = ~link.second.triangles.nodes[waiting[top + 1]].child
    return most


@LIBRARY.entry
def is_buried(link: Link, relative: Array[Transform]) -> int:
    """Whether the first surface, which the second does not cross, is within it."""
    one, other, root = link.first.triangles, link.second.triangles, link.second.triangles.nodes[0]
    for face in (0, link.first.face_count // 2, link.first.face_count - 1):
        point = apply(relative[0], corners_of(one, face)[0])
        x, y, z = subtract(absolute(subtract(point, root.centre)), root.half)
        if (
            max(x, y, z) > 0
            or height_over(other, point, -1)[0] >= 0
            or in_zone(link, apply_back(relative[0], point), point)
        ):
            return 0
    return int(link.second.filled)


@LIBRARY.entry
def heights(
    surface: Surface, points: Array[Vector], count: int, found: Array[float], ways: Array[Vector]
) -> None:
    for row in range(count):
        height, ways[row], _ = height_over(surface.triangles, points[row], -1)
        found[row] = height if surface.filled else math.fabs(height)


@LIBRARY.entry
def free_link(link: Link) -> None:
    release(link.candidates)
    release(link.wakes)
    release(link.contacts)
    for kind in range(3):
        release(link.first_axle.spans[kind])
        release(link.second_axle.spans[kind])
