"""Step the pieces that are joined or near together: solve, sweep, and solve again with what was hit."""

import math

from vrworkbench.geometry.kernels.backstop import has_slipped
from vrworkbench.geometry.kernels.candidates import cover
from vrworkbench.geometry.kernels.contacts import add_rows, aim, retreat, sweep_link, weigh
from vrworkbench.geometry.kernels.solver import put, reserve, solve, vector_at
from vrworkbench.geometry.kernels.transforms import Transform, apart, compose, inverse
from vrworkbench.geometry.tuning import JOINT_GIVE, MOST_TURN, ROUNDS, STIFF_MASS
from vrworkbench.physics.kernels.dozing import doze, rouse
from vrworkbench.physics.kernels.joints import add_joint_rows, follow
from vrworkbench.physics.kernels.movers import Mover, pose_after, try_motion
from vrworkbench.physics.kernels.stage import Stage
from vrworkbench.spatial.rotations import rotate
from vrworkbench.spatial.vectors import ZERO, add, add_scaled, cross, length, scale, subtract

_RETREATS = 4


def world_tensor(mover: Mover) -> Transform:
    rotation = (mover.start[0], mover.start[1], mover.start[2], ZERO)
    return compose(rotation, compose(mover.tensor, inverse(rotation)))


def _begin(stage: Stage) -> None:
    system, seconds, heaviest = stage.system, stage.seconds, 0.0
    reserve(system, stage.island.count)
    for index in range(stage.island.count):
        mover, inertia = stage.movers[stage.island.items[index]], system.inertias[index]
        x, y, z, _ = world_tensor(mover)
        inertia.mass, heaviest = mover.mass / seconds**2, max(heaviest, mover.mass)
        inertia.tensor = (scale(x, seconds**-2), scale(y, seconds**-2), scale(z, seconds**-2), ZERO)
        put(system.free, 6 * index, mover.free[0])
        put(system.free, 6 * index + 3, mover.free[1])
        # What rests or slides evenly goes on as it did, which saves most of Newton's steps.
        velocity = add(mover.velocity, cross(mover.spin, subtract(mover.centre, mover.position)))
        put(system.motion, 6 * index, scale(velocity, seconds))
        put(system.motion, 6 * index + 3, scale(mover.spin, seconds))
    stage.island_stiffness = max(stage.stiffness, heaviest / STIFF_MASS)
    rouse(stage)


def _try_pieces(stage: Stage, share: float) -> float:
    """Gives a bound on how far the joints' curves, as their rows had them, are out at the new poses."""
    error = 0.0
    for index in range(stage.island.count):
        mover = stage.movers[stage.island.items[index]]
        before = mover.trial
        try_motion(mover, stage.system, share)
        turning = length(vector_at(stage.system.motion, mover.unknown + 3))
        error = max(error, apart(before, mover.trial, mover.radius) * turning)
    return error


def _try(stage: Stage, share: float) -> None:
    _try_pieces(stage, share)
    for index in range(stage.island.count):
        mover = stage.movers[stage.island.items[index]]
        mover.reached = mover.odometer + apart(mover.start, mover.trial, mover.radius)
    rouse(stage)
    for index in range(stage.island_touches.count):
        touch = stage.touches[stage.island_touches.items[index]]
        for side in range(2):
            placed, mover = touch.second if side else touch.first, stage.movers[touch.movers[side]]
            if placed.unknown >= 0:
                placed.trial = compose(mover.trial, touch.mountings[side])
        aim(touch.link[0], touch.first, touch.second)


def _add_rows(stage: Stage) -> None:
    system = stage.system
    system.row_count = 0
    for index in range(stage.island_joints.count):
        joint = stage.joints[stage.island_joints.items[index]]
        add_joint_rows(joint, stage.movers[joint.first], stage.movers[joint.second], system, stage.seconds)
    for index in range(stage.island_touches.count):
        touch = stage.touches[stage.island_touches.items[index]]
        add_rows(touch.link[0], touch.first, touch.second, system)
    for index in range(stage.island.count):
        system.inertias[index].neighbour = index
    for index in range(system.row_count):
        low, high = (
            min(system.rows[index].first, system.rows[index].second),
            max(system.rows[index].first, system.rows[index].second),
        )
        if low >= 0:
            system.inertias[high // 6].neighbour = min(system.inertias[high // 6].neighbour, low // 6)


def _solve(stage: Stage) -> bool:
    """Again while the friction or the joints' curves that it went by were far out. Whether it is finite."""
    system, jointed = stage.system, stage.island_joints.count > 0
    if jointed:
        _try_pieces(stage, 1.0)
    for _ in range(3):
        _add_rows(stage)
        solve(system)
        again = jointed and _try_pieces(stage, 1.0) > JOINT_GIVE
        for index in range(stage.island_touches.count):
            again |= weigh(stage.touches[stage.island_touches.items[index]].link[0], system)
        if not again:
            break
    total = 0.0
    for index in range(system.size):
        total += abs(system.motion[index])
    return total < math.inf


def _allowed(stage: Stage) -> float:
    """The share of the motion for which each piece turns gently and stays among the shapes that it knows."""
    share = 1.0
    for index in range(stage.island.count):
        mover, motion = stage.movers[stage.island.items[index]], stage.system.motion
        turning = length(vector_at(motion, 6 * index + 3))
        travel = length(vector_at(motion, 6 * index)) + turning * (mover.radius + length(mover.offset))
        left = mover.slack - apart(mover.anchor, mover.start, mover.radius)
        share = min(share, max(left, 0.0) / (travel + 1e-30), 1.001 * MOST_TURN / (turning + 1e-30))
    return share


def _sweep(stage: Stage, share: float) -> None:
    stage.sweep.misses, stage.sweep.earliest = 0, 2.0
    for index in range(stage.island_touches.count):
        touch = stage.touches[stage.island_touches.items[index]]
        sweep_link(touch.link[0], touch.first, touch.second, stage.system, share, stage.sweep)


def _has_slipped(stage: Stage) -> bool:
    for index in range(stage.island_touches.count):
        link = stage.touches[stage.island_touches.items[index]].link[0]
        if has_slipped(link, stage.system):
            return True
        if link.crossed:
            link.crossed, stage.crossed = False, stage.island_touches.items[index] + 1
    return False


def _finish(stage: Stage, share: float, pace: float) -> None:
    """`pace` is the share of the step that time has run for. Without it, the pieces stop."""
    system = stage.system
    for index in range(stage.island_joints.count):
        joint = stage.joints[stage.island_joints.items[index]]
        follow(joint, stage.movers[joint.first], stage.movers[joint.second], system, share, stage.seconds)
    for index in range(stage.island.count):
        mover = stage.movers[stage.island.items[index]]
        velocity = add(mover.velocity, cross(mover.spin, subtract(mover.centre, mover.position)))
        velocity = add_scaled(
            scale(velocity, 1 - pace), vector_at(system.motion, 6 * index), pace / stage.seconds
        )
        spin = add_scaled(
            scale(mover.spin, 1 - pace), vector_at(system.motion, 6 * index + 3), pace / stage.seconds
        )
        if share > 0:
            mover.position, mover.rotation = pose_after(mover, system, share)
        mover.velocity, mover.spin = (
            subtract(velocity, cross(spin, rotate(mover.rotation, mover.offset))),
            spin,
        )
        mover.speed = length(mover.velocity) + length(spin) * mover.radius
    stage.slowed += share < 1
    doze(stage)


def advance(stage: Stage) -> None:
    """The island in the stage's lists."""
    system, share, pace, listing, attempt = stage.system, 1.0, 1.0, 0, 0
    _begin(stage)
    while attempt < ROUNDS + _RETREATS:
        if attempt < ROUNDS:
            if not _solve(stage):
                break
            share = pace = _allowed(stage)
            _try(stage, share)
            stage.work, system.work = stage.work + system.work - listing, listing
            for index in range(stage.island_touches.count):
                pace = min(
                    pace, share * cover(stage.touches[stage.island_touches.items[index]].link[0], system)
                )
            stage.work, listing = stage.work + system.work - listing, system.work
            if pace < share:
                share = pace
                _try(stage, share)
        else:
            _try(stage, share)
        _sweep(stage, share)
        if stage.sweep.earliest > 1 and (stage.sweep.misses == 0 or attempt >= 3):
            if not _has_slipped(stage):
                _finish(stage, share, pace if attempt < ROUNDS else 1.0)
                stage.work, system.work = stage.work + system.work - listing, 0
                return
            attempt = max(attempt, ROUNDS - 1)  # it left no contact to solve with
        for index in range(stage.island_touches.count):
            retreat(stage.touches[stage.island_touches.items[index]].link[0])
        share, attempt = share * 0.5 * min(stage.sweep.earliest, 1.0), attempt + 1
    for index in range(system.size):
        system.motion[index] = 0.0
    _try(stage, 0.0)
    _finish(stage, 0.0, 1.0)
    system.work = 0
