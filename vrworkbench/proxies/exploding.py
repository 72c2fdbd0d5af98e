"""Where an exploded view draws each part.

Sub-assemblies are opened from the innermost outwards, and each then moves as one. Among siblings, one that is
mated goes with its partner and then out along the mate's axis; any other goes away from their middle.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from vrworkbench.geometry.mesh import Indices
from vrworkbench.scene.hierarchy import Hierarchy
from vrworkbench.scene.model import Mate, Part, Scene
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Z, across, dot, length, subtract

_GAP = 0.15  # between two boxes, as a share of the smaller one's diagonal
_SPREAD = 0.5  # of its distance from the middle, for a part with no mate
_MAX_CLEARED = 1000  # more siblings are only spread, since clearing them takes time as their number squared
_ALIGNED = 0.995  # the cosine between the axes of a mate that is together

_Path = tuple[str, ...]


@dataclass(frozen=True)
class _Joint:
    """`axis` is the way that `second` leaves `first`; if not `one_way`, so is its opposite."""

    first: int
    second: int
    axis: Floats
    one_way: bool


def exploded(scene: Scene, parts: Sequence[Part], poses: Floats, boxes: Floats, ids: Indices) -> Floats:
    """Each part's offset at an amount of 1. Only `ids` move. `boxes` are (n, 2, 3), in the world."""
    offsets = np.zeros((len(poses), 3))
    if len(ids) < 2:
        return offsets
    hierarchy = Hierarchy(scene.groups)
    paths = {id: hierarchy.lineage(parts[id].parent) for id in ids.tolist()}
    children: dict[_Path, dict[str | int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for id, path in paths.items():
        for depth, child in enumerate[str | int]((*path, id)):
            children[path[:depth]][child].append(id)
    joints: dict[_Path, list[_Joint]] = defaultdict(list)
    for joint in _joints(scene.mates, {parts[id].name: id for id in paths}, poses, boxes):
        first, second = paths[joint.first], paths[joint.second]
        joints[tuple(a for a, b in zip(first, second, strict=False) if a == b)].append(joint)
    fixed = np.array([part.fixed for part in parts])
    for path in sorted(children, key=len, reverse=True):
        if len(members := list(children[path].values())) > 1:
            held = [bool(fixed[each].any()) for each in members]
            opened = _boxes_round(boxes + offsets[:, None], members)
            moves = _moves(_boxes_round(boxes, members), opened, held, _between(members, joints[path]))
            for each, move in zip(members, moves, strict=True):
                offsets[each] += move
    # Nothing is to sink into the bench.
    offsets[ids, 2] += max(boxes[ids, 0, 2].min() - (boxes[ids, 0, 2] + offsets[ids, 2]).min(), 0.0)
    return offsets


def _joints(mates: Iterable[Mate], ids: dict[str, int], poses: Floats, boxes: Floats) -> Iterable[_Joint]:
    """The mates whose parts are together now."""
    for mate in mates:
        if mate.parts[0] in ids and mate.parts[1] in ids:
            pair = [ids[name] for name in mate.parts]
            first, second = (
                Pose.from_row(poses[id]) @ frame for id, frame in zip(pair, mate.frames, strict=True)
            )
            axis, apart = first.turn(Z), subtract(second.position, first.position)
            slack = 0.02 * float(np.linalg.norm(boxes[pair, 1] - boxes[pair, 0], axis=1).min())
            back, out = mate.travel
            if (
                abs(dot(axis, second.turn(Z))) > _ALIGNED
                and length(across(apart, axis)) <= slack
                and back - slack <= dot(apart, axis) <= out + slack
            ):
                yield _Joint(pair[0], pair[1], np.array(axis) * (1 if out else -1), (back == 0) != (out == 0))


def _boxes_round(boxes: Floats, members: list[list[int]]) -> Floats:
    ordered, starts = boxes[np.concatenate(members)], np.cumsum([0, *map(len, members[:-1])])
    return np.stack(
        [np.minimum.reduceat(ordered[:, 0], starts), np.maximum.reduceat(ordered[:, 1], starts)], 1
    )


def _between(members: list[list[int]], joints: list[_Joint]) -> dict[int, list[_Joint]]:
    """The joints from each sibling to another, by their numbers among the siblings."""
    number = {id: index for index, each in enumerate(members) for id in each}
    found: dict[int, list[_Joint]] = defaultdict(list)
    for joint in joints:
        first, second = number[joint.first], number[joint.second]
        found[first].append(_Joint(first, second, joint.axis, joint.one_way))
        found[second].append(_Joint(second, first, -joint.axis, joint.one_way))
    return found


def _moves(closed: Floats, opened: Floats, fixed: list[bool], joints: dict[int, list[_Joint]]) -> Floats:
    """For siblings, given their boxes before and after they were themselves exploded."""
    centres, sizes = closed.mean(axis=1), np.linalg.norm(closed[:, 1] - closed[:, 0], axis=1)
    # Rounded, so that twins keep their order whatever the last digits of their poses.
    order = np.lexsort((-np.round(sizes / sizes.max(), 3), np.logical_not(fixed))).tolist()
    outward: Floats = centres - centres[order[0]]
    if len(order) > _MAX_CLEARED:
        return outward * float(np.ptp(opened, axis=1).max() / np.ptp(closed, axis=1).max())
    moves, placed = np.zeros((len(centres), 3)), dict[int, None]()

    def place(number: int, start: Floats, direction: Floats) -> None:
        others = np.array(list(placed), dtype=np.int64)
        gaps = _GAP * np.minimum(sizes[others], sizes[number])
        way = _clearance(opened[number] + start, direction, opened[others] + moves[others, None], gaps)
        moves[number], placed[number] = start + way * direction, None

    def way_out(joint: _Joint) -> Floats:
        lean = (centres[joint.second] - centres[joint.first]) @ joint.axis / sizes[joint.second]
        # One that sits in the middle of its partner leaves upwards, or else towards +x, +y.
        lean = lean if abs(lean) > 0.01 else joint.axis @ (0.1, 0.01, 1.0)
        return joint.axis if joint.one_way or lean > 0 else -joint.axis

    for root in order:
        if root in placed:
            continue
        distance = float(np.linalg.norm(outward[root]))
        direction = outward[root] / distance if distance > 0.02 * sizes[root] else np.array(Z)
        place(root, _SPREAD * outward[root], direction)
        queue = [root]
        for number in queue:
            for joint in (each for each in joints.get(number, ()) if each.second not in placed):
                direction = way_out(joint)
                # What it leaves behind as it goes, as a cylinder does its piston, is put between the two.
                between = [
                    each.second for each in joints[joint.second] if way_out(each) @ direction < -_ALIGNED
                ]
                for sibling in (*between, joint.second):
                    if sibling not in placed:
                        place(sibling, moves[number], direction)
                        queue.append(sibling)
    return moves


def _clearance(box: Floats, direction: Floats, others: Floats, gaps: Floats) -> float:
    """How far a box must go in a direction to be clear of the others."""
    speeds = np.where(np.abs(direction) < 1e-9, 1e-30, direction)
    ends = np.stack([others[:, 0] - gaps[:, None] - box[1], others[:, 1] + gaps[:, None] - box[0]]) / speeds
    enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
    met = (enters < leaves) & (leaves > 0)
    way = 0.0
    for enter, leave in sorted(zip(enters[met].tolist(), leaves[met].tolist(), strict=True)):
        if enter >= way:
            break
        way = max(way, leave)
    return way
