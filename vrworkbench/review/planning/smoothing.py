"""Turn the wandering way that a search took on rough contact into a few plain moves on the true surfaces."""

from itertools import takewhile

import numpy as np

from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.paths import Move, move_between, screw_between
from vrworkbench.review.planning.rough import Rough
from vrworkbench.review.planning.unscrewing import engagement
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply
from vrworkbench.spatial.vectors import vector

_WAYS = 12
_MOST_STRIDES = 100
_LAG = 0.3  # of its radius
_CAUGHT, _JIGGLE = 0.12, 0.06  # of its radius: the lag at which it is jiggled, and by how much
_JIGGLES, _GAIN = 16, 0.85
_KEPT = 0.4  # of the way's clearance, by a move that cuts its corners
_SPACING = 0.3  # of a stride, between the poses of a move that are tested on the true surfaces


def true_way(mover: Mover, rough: Rough, rows: Floats) -> list[Move] | None:
    """None if it is not there."""
    short = rough.shortened(rough.shortened(rows))
    if rough.widening:
        narrow = rough.narrowed(short)
        return None if narrow is None else true_way(mover, rough, narrow)
    return _moves(mover, rough, rough.eased(short)) or _moves(mover, rough, rough.eased(rows))


def _moves(mover: Mover, rough: Rough, rows: Floats) -> list[Move] | None:
    """Each goes to the furthest of the rows that a straight line or a screw's motion reaches."""
    goals, gaps = [Pose.from_row(row) for row in rows.tolist()], rough.gaps(rows)
    around, ways = mover.obstacles.boxes[mover.present].reshape(-1, 3), mover.obstacles.ways
    beyond = np.concatenate((rows[-1, :3] - around.max(axis=0), around.min(axis=0) - rows[-1, :3]))
    outward = np.vstack((np.eye(3), -np.eye(3)))[beyond.argmax()]
    directions = [*ways.vectors[ways.every(mover.group)[:_WAYS]], outward]
    moves, frame, here, random = list[Move](), mover.home, 0, np.random.default_rng(0)
    # True contact would let it be pulled out through what is left of a thread.
    threaded = any(
        mover.present[other.number] and engagement(mover.obstacles.fits, body, other)
        for body in mover.group
        for other in ways.near[body]
    )

    def way_out(way: Floats) -> Move | None:
        return None if threaded and not rough.is_clear(frame, way) else mover.exit(frame, way)

    while not (out := next(filter(None, map(way_out, directions)), None)):
        if not (ahead := len(goals) - 1 - here):
            return None
        while ahead and not (
            move := _link(mover, rough, frame, goals[here + ahead], gaps[here : here + ahead + 1])
        ):
            ahead = min(ahead - 1, round(0.8 * ahead))
        here += max(ahead, 1)
        if ahead and move:
            moves += [move] if mover.apart(frame, goals[here]) > 1e-9 else []
            frame = goals[here]
            continue
        # Rough contact missed something, round which it slides as it would in a hand.
        for reached in _slid(mover, frame, goals[here], random):
            if mover.apart(frame, reached) > 1e-9:
                moves.append(move_between(mover.motion(frame), mover.motion(reached), mover.home.position))
                frame = reached
        if mover.apart(frame, goals[here]) > _LAG * mover.radius:
            return None
    return [*moves, out]


def _slid(mover: Mover, start: Pose, goal: Pose, random: np.random.Generator) -> list[Pose]:
    """The frames on its way towards the goal. Where it catches, it is jiggled."""

    def towards(way: list[Pose], end: Pose, most: int) -> list[Pose]:
        frames = map(Pose.from_row, mover.slide(way[-1], end, most).tolist())
        return [*way, *takewhile(lambda frame: not mover.crossed(frame), frames)]

    best = towards([start], goal, _MOST_STRIDES)
    for _ in range(_JIGGLES):
        if (left := mover.apart(best[-1], goal)) < _CAUGHT * mover.radius:
            break
        shift, turn = random.normal(0, _JIGGLE * random.uniform(0.3, 1), (2, 3))
        aside = Pose(
            vector(best[-1].position + mover.radius * shift),
            multiply(from_rotation_vector(vector(turn)), best[-1].rotation),
        )
        tried = towards(towards(best, aside, 4), goal, _MOST_STRIDES)
        best = tried if mover.apart(tried[-1], goal) < _GAIN * left else best
    return best[1:]


def _link(mover: Mover, rough: Rough, start: Pose, end: Pose, gaps: Floats) -> Move | None:
    """`gaps` are those of the way that it is to stand for."""
    motions = mover.motion(start), mover.motion(end)
    points = motions[0].apply_all(mover.points)
    for move in filter(None, (screw_between(*motions), move_between(*motions, mover.home.position))):
        count = int(move.travel(points) / (_SPACING * rough.stride)) + 1
        # From the middle outwards, which refutes most at once.
        shares = [number / count for number in sorted(range(1, count + 1), key=lambda n: -(n & -n))]
        wanted = _KEPT * np.interp(shares, np.linspace(0, 1, len(gaps)), np.maximum(gaps, 0)) + min(
            gaps.min(), 0
        )
        roomy = len(gaps) == 2 or all(
            rough.gaps(np.array([(move.at(share) @ start).row()]))[0] >= least
            for share, least in zip(shares[: count // 2 + 1], wanted, strict=False)
        )
        if roomy and not any(mover.crossed(move.at(share) @ start) for share in shares):
            return move
    return None
