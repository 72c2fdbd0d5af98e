"""Push a group from the places that it has got to, and keep those that are new in some respect.

A push depends only on its place and its seed, which is odd if it makes for a passage. So threads
can share them out, and a way is found again by repeating its pushes.
"""

import math

from vrworkbench.geometry.kernels.transforms import absolute
from vrworkbench.native.records import Array, Record, Single, record, release, resized
from vrworkbench.review.planning.kernels import LIBRARY
from vrworkbench.review.planning.kernels.stepping import (
    Twist,
    heading_of,
    inner,
    plus,
    pose_at,
    put,
    reach_of,
    step,
    times,
    towards,
    wrench_of,
    write_pose,
)
from vrworkbench.review.planning.kernels.touching import LEVER, Lane, mixed, with_cell
from vrworkbench.spatial.rotations import Quaternion, conjugate, rotate, rotation_vector
from vrworkbench.spatial.vectors import ZERO, Vector, across, add, cross, dot, length, scale, subtract

# The respects in which a place can be new. Each has a pool, from which its share of the pushes start.
POOLS = 6
POSE, _STOP, _DISTANCE, _TOUCH, _PINCH, _IN_PINCH = range(POOLS)
_TURNS = (POSE, _IN_PINCH, _PINCH, _TOUCH, _IN_PINCH, _STOP, _PINCH, POSE, _IN_PINCH, _DISTANCE)
MOST_STEPS, MOST_PASSAGES = 150, 1 << 13

# Lengths are in radii of the group.
_CELL, _PINCHED_CELL, _PATCH, _LEAST_CELL = 0.35, 0.3, 0.15, 0.01
_PATIENCE = 0.5  # a push goes so far after the last thing that was new
_STALLED = 0.06  # of a stride
_OPPOSED = 0.2  # the cosine, less than 0 by this, between two contacts that pinch
_RIVALS = 12  # of so many places in a pool, the one that fewest pushes have passed is taken
# Of pushes, the shares that go as a drawing would have it, much as before, and straight.
_DRAWN, _ONWARD, _STRAIGHT = 0.12, 0.2, 0.15
_LEANING, _COASTING = 0.4, 0.4
_AIMED = 0.2  # the share that make for a passage
_SPINNING = 0.1  # of a round group's pushes: the rest do not waste steps on turning it about its axis


@record
class Place(Record):
    """It is reached by so many steps of the push with this seed, from the place before."""

    position: Vector
    rotation: Quaternion
    heading: tuple[tuple[Single, Single, Single], tuple[Single, Single, Single]]
    where: tuple[tuple[Single, Single, Single], tuple[Single, Single, Single]]
    before: int
    seed: int
    steps: int


@record
class Visit(Record):
    place: Place
    keys: tuple[int, int, int, int, int, int]  # for each pool; 0 for none
    clear: bool


@record
class Mark(Record):
    key: int
    visits: int
    place: int


@record
class Pool(Record):
    keys: Array[int]
    count: int


@record
class Hint(Record):
    """A way in which the drawing suggests that it moves: along a direction, and about an axis."""

    direction: Vector
    point: Vector  # from its centre
    axis: Vector


@record
class Tree(Record):
    """Poses in which a round group fills the same space are one. `spindle` is its axis, through `arm`."""

    places: Array[Place]
    count: int
    marks: Array[Mark]
    spare: Array[Mark]  # never any: a kernel can only allocate by resizing
    size: int
    marked: int
    pools: Array[Pool]
    hints: Array[Hint]
    hint_count: int
    passages: Array[float]  # each is two poses: before it, and in it. They are given once
    aims: Array[tuple[int, int]]  # a place, and the passage to make for from it
    aim_count: int
    middle: Vector  # of the box outside which its centre must be, for it to be clear
    half: Vector
    radius: float
    is_round: bool
    spindle: Vector
    arm: Vector
    room: float  # the furthest that it has got, in radii
    furthest: float  # the same for its moves alone
    seed: int
    pushes: int
    found: int  # a place that is clear, or 0


@record
class Batch(Record):
    starts: Array[tuple[int, int]]  # a place and a seed
    count: int
    visits: Array[Visit]
    visited: int


def _random(seed: int, number: int) -> float:
    return (mixed(mixed(seed, number), 0) & 0xFFFFFFFF) / 0x100000000


def _direction(seed: int, number: int) -> Vector:
    z, angle = 2 * _random(seed, number) - 1, math.tau * _random(seed, number + 100)
    return (math.sqrt(1 - z * z) * math.cos(angle), math.sqrt(1 - z * z) * math.sin(angle), z)


def _mark(tree: Tree, key: int) -> Mark:
    """The key's own, or the empty one that it would get."""
    slot = key & (tree.size - 1)
    while tree.marks[slot].key and tree.marks[slot].key != key:
        slot = (slot + 1) & (tree.size - 1)
    return tree.marks[slot]


def _where(tree: Tree, lane: Lane) -> Twist:
    """Six lengths, in radii, that differ between two poses by about as much as its points have moved."""
    moved = subtract(
        add(lane.position, rotate(lane.rotation, tree.arm)), add(tree.places[0].position, tree.arm)
    )
    turned = subtract(rotate(lane.rotation, tree.spindle), tree.spindle)
    return scale(moved, 1 / lane.radius), scale(
        turned if tree.is_round else rotation_vector(lane.rotation), LEVER
    )


def _with_pose(key: int, where: Twist, edge: float) -> int:
    return with_cell(with_cell(key, where[0], 1 / edge), where[1], 1 / edge) | 1


def _with_spot(tree: Tree, lane: Lane, key: int, point: Vector) -> int:
    own = subtract(rotate(conjugate(lane.rotation), subtract(point, lane.position)), tree.arm)
    if tree.is_round:
        own = (dot(own, tree.spindle), length(cross(own, tree.spindle)), 0.0)
    rate = 1 / (_PATCH * lane.radius)
    return with_cell(with_cell(key, own, rate), point, rate) | 1


def _tightest(lane: Lane) -> tuple[int, int, float]:
    """The two rows that oppose each other most, and by how much, up to 1; or else the nearest, twice."""
    first, second, most = 0, 0, _OPPOSED
    for number in range(lane.count):
        one = wrench_of(lane.rows[number])
        if most == _OPPOSED and lane.rows[number].height < lane.rows[first].height:
            first, second = number, number
        for other in range(number):
            product = -inner(one, wrench_of(lane.rows[other]))
            if product > most:
                product /= math.sqrt(
                    inner(one, one) * (1 + dot(lane.rows[other].moment, lane.rows[other].moment))
                )
                if product > most:
                    first, second, most = number, other, product
    lane.work += lane.count * lane.count // 12
    return first, second, most if first != second else 0.0


def _aim(tree: Tree, lane: Lane, place: Place, seed: int) -> tuple[Twist, Vector]:
    """A push, and the point that it turns about, from the group's centre and in the group's frame."""
    chance, pivot = _random(seed, 0), ZERO
    if chance < _DRAWN:
        hint = tree.hints[int(tree.hint_count * _random(seed, 1) ** 2)]
        carried = _random(seed, 2) < 0.5
        direction = rotate(lane.rotation, hint.direction) if carried else hint.direction
        return (direction, rotate(lane.rotation, hint.axis)), hint.point
    mix = _random(seed, 3)
    push = heading_of((scale(_direction(seed, 4), mix), scale(_direction(seed, 5), 1 - 0.8 * mix)))
    if chance < _DRAWN + _ONWARD:
        return heading_of(plus(place.heading, push, 0.5)), pivot
    if chance < _DRAWN + _ONWARD + _STRAIGHT:
        return (_direction(seed, 4), ZERO), pivot
    if lane.count and _random(seed, 6) < 0.7:
        first, second, _ = _tightest(lane)
        middle = scale(add(lane.rows[first].point, lane.rows[second].point), 0.5)
        pivot = rotate(conjugate(lane.rotation), subtract(middle, lane.position))
    return push, pivot


def _passage(seed: int) -> int:
    """The first row of the one that a push makes for."""
    return seed & (2 * MOST_PASSAGES - 2)


def _push(
    tree: Tree, lane: Lane, start: int, seed: int, batch: Batch, path: Array[float], steps: int
) -> None:
    """With `steps`, it is made again for so many, into `path`. Else what it passes is added to the batch."""
    place = tree.places[start]
    put(lane, place.position, place.rotation)
    push, pivot = _aim(tree, lane, place, seed)
    # Leaning on what it touches, it follows a wall or a wedge, and drops into any opening.
    lean = 1.5 * _random(seed, 8) if _random(seed, 7) < _LEANING else 0.0
    coasting, inward, moved = _random(seed, 9) < _COASTING, (ZERO, ZERO), (ZERO, ZERO)
    patience, last, stalls = _PATIENCE * lane.radius, (0, 0, 0, 0, 0, 0), 0
    first, second, pinch = _tightest(lane)
    furthest = tree.furthest + _LEAST_CELL
    fine = min(max(2.0 ** math.floor(math.log(tree.room / 4 + 1e-9) / math.log(2.0)), _LEAST_CELL), _CELL / 2)
    aims = 2 * (seed & 1)
    for number in range(steps if steps else MOST_STEPS):
        arm = scale(rotate(lane.rotation, pivot), -1 / (LEVER * lane.radius))
        wanted = heading_of((add(push[0], cross(push[1], arm)), push[1]))
        if tree.is_round and _random(seed, 10) > _SPINNING:
            axis = rotate(lane.rotation, tree.spindle)
            wanted = wanted[0], across(wanted[1], axis)
        if coasting:  # it goes on as it went, and so round a bend
            wanted = heading_of(plus(wanted, heading_of(moved), 3.0))
        if lane.count:
            inward = heading_of(plus(wrench_of(lane.rows[first]), wrench_of(lane.rows[second]), 1.0))
        wanted = plus(wanted, inward, -lean)
        far = 2 * lane.stride
        if aims:
            position, rotation = pose_at(tree.passages, _passage(seed) + 2 - aims)
            wanted = towards(lane, position, rotation)
            far, patience = min(far, reach_of(wanted)), _PATIENCE * lane.radius
            if reach_of(wanted) < lane.stride:  # and once in it, straight on
                position = pose_at(tree.passages, _passage(seed))[0]
                aims, push = aims - 1, heading_of((subtract(lane.position, position), ZERO))
                pivot, lean, coasting = ZERO, 0.0, False
        moved = step(lane, times(wanted, far / (reach_of(wanted) + 1e-300)), lane.stride)
        first, second, pinch = _tightest(lane)
        if steps:
            write_pose(lane, path, number)
            continue
        stalls = stalls + 1 if reach_of(moved) < _STALLED * lane.stride else 0
        where, touching, grade = _where(tree, lane), 0, int(5 * pinch * pinch)
        if lane.count:
            middle = scale(add(lane.rows[first].point, lane.rows[second].point), 0.5)
            touching = _with_spot(tree, lane, 10 + grade if pinch else 9, middle)
        keys = (
            _with_pose(1, where, _CELL),
            _with_pose(mixed(2, int(1 / fine)), where, fine) if stalls or fine < _CELL / 2 else 0,
            mixed(3, int(length(where[0]) / _LEAST_CELL)) | 1,
            0 if pinch else touching,
            touching if pinch else 0,
            _with_pose(20 + grade, where, _PINCHED_CELL) if pinch else 0,
        )
        visit, patience = batch.visits[batch.visited], patience - max(reach_of(moved), 0.5 * lane.stride)
        visit.keys = (
            keys[0] * (keys[0] != last[0]),
            keys[1] * (keys[1] != last[1]),
            keys[2] * (keys[2] != last[2]),
            keys[3] * (keys[3] != last[3]),
            keys[4] * (keys[4] != last[4]),
            keys[5] * (keys[5] != last[5]),
        )
        if visit.keys[POSE] and not _mark(tree, keys[POSE]).key:
            patience = _PATIENCE * lane.radius
        if length(where[0]) > furthest:  # as a screw does, with no pose that is far from the last turn's
            patience, furthest = _PATIENCE * lane.radius, length(where[0]) + _LEAST_CELL / 2
        x, y, z = subtract(absolute(subtract(lane.position, tree.middle)), tree.half)
        reached, visit.clear, last = visit.place, max(x, y, z) > 0, keys
        reached.position, reached.rotation, reached.where = lane.position, lane.rotation, where
        reached.heading, reached.before, reached.seed, reached.steps = (
            heading_of(moved),
            start,
            seed,
            number + 1,
        )
        batch.visited, lane.work = batch.visited + 1, lane.work + 50
        if stalls > 1 or patience < 0 or visit.clear:
            break


@LIBRARY.entry
def plant(tree: Tree, lane: Lane) -> None:
    """Begin at the lane's pose."""
    tree.places, tree.count = resized(tree.places, 1), 1
    place = tree.places[0]
    place.position, place.rotation, place.before, place.steps = lane.position, lane.rotation, -1, 0
    place.heading, place.where = (ZERO, ZERO), (ZERO, ZERO)
    _grow(tree, 1024)


def _grow(tree: Tree, size: int) -> None:
    old, count = tree.marks, tree.size
    tree.marks, tree.size = resized(tree.spare, size), size
    for slot in range(size):
        tree.marks[slot].key = 0
    for slot in range(count):
        if old[slot].key:
            mark = _mark(tree, old[slot].key)
            mark.key, mark.visits, mark.place = old[slot].key, old[slot].visits, old[slot].place
    release(old)


@LIBRARY.entry
def choose(tree: Tree, batch: Batch) -> None:
    for number in range(batch.count):
        tree.pushes += 1
        seed, start = mixed(tree.pushes, tree.seed) & ~1, 0
        pool = tree.pools[_TURNS[tree.pushes % len(_TURNS)]]
        pool = pool if pool.count else tree.pools[POSE]
        if tree.aim_count and _random(seed, 19) < _AIMED:
            start, passage = tree.aims[int(tree.aim_count * _random(seed, 30))]
            seed += 2 * passage + 1 - _passage(seed)
        elif pool.count and _random(seed, 20) > 2 / (tree.count + 2):
            # The newest may lie beyond a passage.
            among = min(pool.count, 4 * _RIVALS) if _random(seed, 21) < 0.2 else pool.count
            best = _mark(tree, pool.keys[pool.count - 1 - int(among * _random(seed, 22))])
            for rival in range(_RIVALS):
                mark = _mark(tree, pool.keys[pool.count - 1 - int(among * _random(seed, 23 + rival))])
                best = mark if mark.visits < best.visits else best
            best.visits, start = best.visits + 1, best.place
        batch.starts[number] = (start, seed)


@LIBRARY.entry
def run(tree: Tree, lane: Lane, batch: Batch) -> None:
    """It only reads the tree, so lanes can run side by side."""
    batch.visited = 0
    for number in range(batch.count):
        _push(tree, lane, batch.starts[number][0], batch.starts[number][1], batch, lane.matrix, 0)


@LIBRARY.entry
def repeat(tree: Tree, lane: Lane, batch: Batch, index: int, path: Array[float]) -> None:
    """The steps that led to a place."""
    place = tree.places[index]
    _push(tree, lane, place.before, place.seed, batch, path, place.steps)


@LIBRARY.entry
def gather(tree: Tree, batch: Batch) -> None:
    for number in range(batch.visited):
        visit = batch.visits[number]
        if 2 * (tree.marked + POOLS) > tree.size:
            _grow(tree, 2 * tree.size)
        kept = visit.clear and not tree.found
        tree.found = tree.count if kept else tree.found
        for index in range(POOLS):
            key = visit.keys[index]
            if key:
                mark, pool = _mark(tree, key), tree.pools[index]
                if not mark.key:
                    if not pool.count & (pool.count + 1):
                        pool.keys = resized(pool.keys, 2 * pool.count + 2)
                    pool.keys[pool.count], pool.count, tree.marked = key, pool.count + 1, tree.marked + 1
                    mark.key, mark.visits = key, 0
                mark.visits += 1
                # Now and then another stands for its cell: the first may be behind a wall.
                if mark.visits == 1 or mark.visits == 8 or not mark.visits & 63:
                    mark.place, kept = tree.count, True
        if kept:
            if not tree.count & (tree.count - 1):
                tree.places = resized(tree.places, 2 * tree.count)
            tree.places[tree.count], tree.count = visit.place, tree.count + 1
            tree.room = max(tree.room, math.sqrt(inner(visit.place.where, visit.place.where)))
            tree.furthest = max(tree.furthest, length(visit.place.where[0]))


@LIBRARY.entry
def free_tree(tree: Tree) -> None:
    for index in range(POOLS):
        release(tree.pools[index].keys)
    release(tree.places)
    release(tree.marks)
