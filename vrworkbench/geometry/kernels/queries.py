"""Rays, nearest points and gaps, on a tree of triangles."""

import math

from vrworkbench.geometry.kernels import LIBRARY
from vrworkbench.geometry.kernels.primitives import (
    Corners,
    meeting,
    nearest_between_triangles,
    nearest_on_triangle,
    normal_of,
)
from vrworkbench.geometry.kernels.transforms import (
    Transform,
    absolute,
    apply,
    direction_of,
    stretching,
    turn,
    turn_back,
)
from vrworkbench.geometry.kernels.trees import Node, descend, highest
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.native.records import Array, Index, Record, record, stack
from vrworkbench.spatial.vectors import ZERO, Vector, add, dot, length, scale, subtract

_GLANCING = (-0.99, 0.4)  # the cosines between which a face does not tell a point's side
_SLIVER = 5 * SKIN


@record
class Triangles(Record):
    vertices: Array[Vector]
    faces: Array[tuple[Index, Index, Index]]
    nodes: Array[Node]


def corners_of(mesh: Triangles, face: int) -> Corners:
    first, second, third = mesh.faces[face]
    return mesh.vertices[first], mesh.vertices[second], mesh.vertices[third]


def placed_corners(mesh: Triangles, face: int, transform: Transform) -> Corners:
    first, second, third = corners_of(mesh, face)
    return apply(transform, first), apply(transform, second), apply(transform, third)


def _entering(node: Node, origin: Vector, rates: Vector) -> float:
    x, y, z = subtract(node.centre, origin)
    x, y, z = x * rates[0], y * rates[1], z * rates[2]
    u, v, w = absolute((node.half[0] * rates[0], node.half[1] * rates[1], node.half[2] * rates[2]))
    enter = max(x - u, y - v, z - w, 0.0)
    return enter if enter <= min(x + u, y + v, z + w) else math.inf


def _rate(share: float) -> float:
    return 1 / share if abs(share) > 1e-100 else 1e100


def _first_hit(mesh: Triangles, origin: Vector, direction: Vector) -> tuple[int, float]:
    waiting, best, found, top = stack(), math.inf, -1, 1
    rates = (_rate(direction[0]), _rate(direction[1]), _rate(direction[2]))
    waiting[0] = 0
    while top:
        top -= 1
        child = mesh.nodes[waiting[top]].child
        if child < 0:
            distance = meeting(origin, direction, corners_of(mesh, ~child))
            if 0 <= distance < best:
                best, found = distance, ~child
            continue
        one, other = (
            _entering(mesh.nodes[child], origin, rates),
            _entering(mesh.nodes[child + 1], origin, rates),
        )
        if max(one, other) < best:
            waiting[top], top = child + (one <= other), top + 1
        if min(one, other) < best:
            waiting[top], top = child + (one > other), top + 1
    return found, best


@LIBRARY.entry
def cast(
    mesh: Triangles,
    origins: Array[Vector],
    directions: Array[Vector],
    count: int,
    faces: Array[int],
    distances: Array[float],
) -> None:
    for ray in range(count):
        faces[ray], distances[ray] = _first_hit(mesh, origins[ray], directions[ray])


def _from_box(node: Node, point: Vector) -> float:
    return length(highest(subtract(absolute(subtract(point, node.centre)), node.half), ZERO))


def nearest_to(mesh: Triangles, point: Vector, within: float) -> tuple[int, Vector]:
    """The face, or -1, and the point on it. Of faces that share that, the one that looks most at `point`."""
    waiting, top, best, found, nearest, facing = stack(), 1, within, -1, point, 0.0
    waiting[0] = 0
    while top:
        top -= 1
        node = mesh.nodes[waiting[top]]
        if _from_box(node, point) > best + 1e-11:
            continue
        if node.child >= 0:
            swapped = _from_box(mesh.nodes[node.child], point) > _from_box(mesh.nodes[node.child + 1], point)
            waiting[top], waiting[top + 1], top = node.child + 1 - swapped, node.child + swapped, top + 2
            continue
        corners = corners_of(mesh, ~node.child)
        on_face = nearest_on_triangle(point, corners)
        away = subtract(point, on_face)
        if length(away) <= best + 1e-11:
            height = abs(dot(away, direction_of(normal_of(corners))))
            if length(away) < best - 1e-11 or height >= facing:
                best, found, nearest, facing = length(away), ~node.child, on_face, height
    return found, nearest


def _is_doubtful(corners: Corners, cosine: float) -> bool:
    """Drawing a surface in folds it at its sharp edges, and turns its slivers over."""
    if cosine > _GLANCING[0]:
        return cosine < _GLANCING[1]
    longest = max(length(subtract(corners[1], corners[0])), length(subtract(corners[2], corners[0])))
    return length(normal_of(corners)) < _SLIVER * longest


def height_over(mesh: Triangles, point: Vector, hint: int) -> tuple[float, Vector, int]:
    """The distance to a solid, below 0 within it; the way in which that grows; and the nearest face.

    `hint` is a face that is likely near, or -1.
    """
    within = math.inf
    if hint >= 0:
        within = length(subtract(point, nearest_on_triangle(point, corners_of(mesh, hint)))) + 1e-9
    face, on_face = nearest_to(mesh, point, within)
    corners = corners_of(mesh, max(face, 0))
    away, normal = subtract(point, on_face), direction_of(normal_of(corners))
    height = math.copysign(length(away), dot(away, normal))
    if abs(height) > 1e-9 and _is_doubtful(corners, dot(away, normal) / abs(height)):
        hit = _first_hit(mesh, point, away)[0]
        inside = hit >= 0 and dot(away, normal_of(corners_of(mesh, hit))) > 0
        height = -abs(height) if inside else abs(height)
    return height, normal if abs(height) < 1e-9 else scale(away, 1 / height), face


@LIBRARY.entry
def nearest(
    mesh: Triangles, points: Array[Vector], count: int, within: float, faces: Array[int], found: Array[Vector]
) -> None:
    for row in range(count):
        faces[row], found[row] = nearest_to(mesh, points[row], within)


def _least_apart(one: Node, other: Node, relative: Transform, stretch: Transform) -> float:
    """What two boxes are at least apart: in the frame of each, and on the line between their centres."""
    offset = subtract(apply(relative, one.centre), other.centre)
    back = turn_back(relative, offset)
    first = subtract(absolute(offset), add(turn(stretch, one.half), other.half))
    second = subtract(absolute(back), add(turn_back(stretch, other.half), one.half))
    span = length(offset)
    along = span - (dot(absolute(offset), other.half) + dot(absolute(back), one.half)) / (span + 1e-300)
    return max(length(highest(first, ZERO)), length(highest(second, ZERO)), along)


@LIBRARY.entry
def gap(
    one: Triangles,
    other: Triangles,
    relative: Array[Transform],
    within: float,
    ends: Array[Vector],
    work: Array[int],
) -> float:
    """The least distance, if it is under `within`, and its `ends` in the second's frame."""
    waiting, top, best, stretch = stack(), 2, within, stretching(relative[0])
    waiting[0], waiting[1] = 0, 0
    while top and best > 1e-10:
        top -= 2
        work[0] += 2
        here, there = one.nodes[waiting[top]], other.nodes[waiting[top + 1]]
        # Parallel faces are equally near in thousands of places, of which one will do.
        if _least_apart(here, there, relative[0], stretch) > 0.999999 * best:
            continue
        if here.child < 0 and there.child < 0:
            corners = placed_corners(one, ~here.child, relative[0])
            start, end = nearest_between_triangles(corners, corners_of(other, ~there.child))
            work[0] += 20
            if length(subtract(start, end)) < best:
                best, ends[0], ends[1] = length(subtract(start, end)), start, end
            continue
        top = descend(here, there, waiting, top)
        first = _from_box(
            other.nodes[waiting[top - 3]], apply(relative[0], one.nodes[waiting[top - 4]].centre)
        )
        if first < _from_box(
            other.nodes[waiting[top - 1]], apply(relative[0], one.nodes[waiting[top - 2]].centre)
        ):
            waiting[top - 4], waiting[top - 2] = waiting[top - 2], waiting[top - 4]
            waiting[top - 3], waiting[top - 1] = waiting[top - 1], waiting[top - 3]
    return best
