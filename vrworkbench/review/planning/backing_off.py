"""Ways out for a sub-assembly whose screws, catch or link first move within it, and go along so."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.fasteners.reach import ToolReach
from vrworkbench.review.planning.assumptions import Piece, piece_of
from vrworkbench.review.planning.cranking import Cranks
from vrworkbench.review.planning.levels import least_move
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import Move, corners
from vrworkbench.review.planning.searches import Exit
from vrworkbench.review.planning.unscrewing import engagement, unscrewed
from vrworkbench.scene.guide import Shift, Turn
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import Z, vector

_SPARE = 0.02  # diameters, between a head and what stops it
_WAYS = 8
_PLAY = 10  # least moves: any less frees nothing

Backed = dict[Piece, list[Move]]


def backed_off(
    obstacles: Obstacles, reach: ToolReach, blocks: Sequence[Piece], present: Mask
) -> Iterator[Exit]:
    by_anchor = defaultdict[Body, Backed](dict)
    joints = _screwed(obstacles, reach, present)
    for screw, anchor in joints:
        tapped = screw.number in reach.fasteners and anchor.number not in reach.fasteners
        if tapped and (screw,) in blocks and (moves := _back(obstacles, reach, screw, anchor, present)):
            by_anchor[anchor][screw,] = moves
    movable = {body for block in blocks for body in block}
    for anchor, backed in by_anchor.items():
        held = [pair for pair in joints if not ((pair[0],) in backed and pair[1] is anchor)]
        yield from _exits(obstacles, backed, held, movable - {anchor}, present)


def sunk_catches(
    obstacles: Obstacles, reach: ToolReach, blocks: Sequence[Piece], present: Mask
) -> Iterator[Exit]:
    """A pin or a screw is pushed along itself into what carries it, which then leaves a fixed part."""
    movable = {body for block in blocks for body in block}
    joints = _screwed(obstacles, reach, present)
    for block in blocks if len(movable) < present.sum() else ():
        body, least, rest = block[0], least_move(block), present & ~obstacles.mask(block)
        for _, axis in obstacles.ways.rounds(body)[:1] if len(block) == 1 else ():
            for way in (axis, -axis):
                if _PLAY * least < (run := obstacles.run(block, way, rest)[0]) < math.inf:
                    sunk = {block: [Move(vector(min(run - least, body.size) * way))]}
                    yield from _exits(obstacles, sunk, joints, movable, present)


def swung_links(
    cranks: Cranks, obstacles: Obstacles, reach: ToolReach, blocks: Sequence[Piece], present: Mask
) -> Iterator[Exit]:
    """A piston takes its rod out through the bore, once that has been swung into line."""
    movable = [body for block in blocks for body in block]
    joints = _screwed(obstacles, reach, present)
    for link, move, way in cranks.straightened(movable, present):
        if set(movable).issuperset(link):
            yield from _exits(obstacles, {link: [move]}, joints, set(movable), present, [way])


def _screwed(obstacles: Obstacles, reach: ToolReach, present: Mask) -> list[list[Body]]:
    joints = (joint for joint in reach.joints if present[list(joint)].all())
    return [[obstacles.bodies[number] for number in joint] for joint in joints]


def _exits(
    obstacles: Obstacles,
    backed: Backed,
    held: list[list[Body]],
    movable: set[Body],
    present: Mask,
    ways: Sequence[int] = (),
) -> Iterator[Exit]:
    motions = {body: corners(moves)[-1] for piece, moves in backed.items() for body in piece}
    for way in ways or sorted(obstacles.ways.every(list(motions))[:_WAYS], key=obstacles.ways.downward):
        direction = obstacles.ways.vectors[way]
        if group := _carried(obstacles, motions, held, movable, present, direction):
            rest = present & ~obstacles.mask(group)
            clear = max(
                (
                    obstacles.way_clear(group, direction, rest, corners(each)[-1])
                    for each in ([], *backed.values())
                ),
                key=lambda move: math.hypot(*move.shift),
            )
            shifts = tuple(
                Shift(tuple(body.name for body in piece), move.shift, Turn(move.turn, move.about))
                for piece, moves in backed.items()
                for move in moves
            )
            yield Exit(group, [clear], (group, way, shifts), shifts)


def _back(
    obstacles: Obstacles, reach: ToolReach, screw: Body, anchor: Body, present: Mask
) -> list[Move] | None:
    """As far as it goes, if it is stopped, and is then out of its thread."""
    axis, fits = np.array(reach.axis(screw.number).turn(Z)), obstacles.fits
    rest, spare = present & ~obstacles.mask((screw,)), _SPARE * reach.fasteners[screw.number].diameter
    run = obstacles.run((screw,), axis, rest)[0] - spare
    if (
        not 0 < run < math.inf
        or fits.gap(screw, anchor, (move := Move(vector(run * axis))).at(), spare) < spare
    ):
        return None
    if thread := engagement(fits, screw, anchor):
        return unscrewed(
            Mover(obstacles, (screw,), rest & ~obstacles.mask((anchor,))), [move], [thread]
        ).moves
    return [move]


def _carried(
    obstacles: Obstacles,
    motions: dict[Body, Pose],
    held: list[list[Body]],
    movable: set[Body],
    present: Mask,
    direction: Floats,
) -> Piece | None:
    """Those that have moved, with all that they push along or that is screwed to that."""
    group, rest = list(motions), present & ~obstacles.mask(list(motions))
    for body in group:
        motion = motions.get(body, IDENTITY)
        tied = [*obstacles.fits.bound[body], *(other for pair in held if body in pair for other in pair)]
        while other := (
            next((each for each in tied if rest[each.number]), None)
            or obstacles.run((body,), direction, rest, motion, math.inf)[1]
        ):
            if other not in movable:
                return None
            rest[other.number] = False
            group.append(other)
    return piece_of(group) if len(group) > len(motions) else None
