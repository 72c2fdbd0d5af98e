"""The tasks' geometry and errors, against the papers' words and independent maths."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation
from support.bench import at
from support.studying import results_of

from vrworkbench.spatial.pose import Pose
from vrworkbench.studies.order import trials_of
from vrworkbench.studies.placing.blocks import box
from vrworkbench.studies.placing.goals import angle_sum

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
small = st.tuples(*[st.floats(-1, 1)] * 3).map(np.array)


def attempt_of(folder, kind, traits=None, **keys):
    study = results_of(folder, kind, **keys).study
    return study.kind.attempt(trials_of(study, 1, traits)[0])


def corners_of(pose, edge):
    return Rotation.from_quat(pose.rotation).apply(CORNERS * edge) + pose.position


@pytest.mark.parametrize(("task", "count"), [("A", 4), ("B", 6), ("C", 7)])
@pytest.mark.parametrize("hand", ["left", "right"])
def test_the_distance_error_sums_the_vertices_that_meet_however_the_cube_is_turned(
    tmp_path, task, count, hand
):
    attempt = attempt_of(tmp_path, "alignment", {"hand": hand}, tasks=[task])
    (goal,), placed = attempt.waiting, attempt.placed
    start = np.subtract(goal.part.pose.position, placed["below"].position)
    assert start == approx([0.14 if hand == "right" else -0.14, -0.14, 0])
    target = np.add(placed["below"].position, (0, 0, 0.07))
    theirs = np.concatenate([corners_of(pose, 0.07) for name, pose in placed.items() if name != "bench"])
    meeting = np.array(
        [own for own in CORNERS * 0.07 + target if np.abs(theirs - own).sum(axis=1).min() < 1e-9]
    )
    assert len(meeting) == count
    luck = np.random.default_rng(1)
    for turn in Rotation.create_group("O"):
        tilt = Rotation.from_euler("ZXY", angles := luck.uniform(-8, 8, 3), degrees=True)
        pose = Pose.from_row([*(target + luck.uniform(-0.004, 0.004, 3)), *(tilt * turn).as_quat()])
        nearest = np.linalg.norm(meeting[:, None] - corners_of(pose, 0.07), axis=2).min(axis=1)
        assert goal.distance(pose, placed) == approx(nearest.sum())
        assert goal.angle(pose, placed) == approx(np.abs(angles).sum())
        assert goal.within(pose, placed, nearest.mean() + 1e-6)
        assert not goal.within(pose, placed, nearest.mean() - 1e-6)


@given(small)
def test_the_angle_error_sums_azimuth_elevation_and_roll(angles):
    rotation = Rotation.from_euler("ZXY", 80 * angles, degrees=True)
    assert angle_sum(tuple(rotation.as_quat())) == approx(80 * np.abs(angles).sum(), abs=1e-6)


def test_the_snail_has_five_blocks_and_fourteen_pairs_of_vertices_that_really_meet(tmp_path):
    attempt = attempt_of(tmp_path, "snail")
    goals, placed, pairs = {goal.part.name: goal for goal in attempt.waiting}, dict(attempt.placed), 0
    for name, goal in goals.items():
        placed[name] = goal.target(goal.part.pose, placed)
        if not goal.marked:
            theirs = placed[goal.base].apply_all(goals[goal.base].block.corners)
            spans = np.linalg.norm(placed[name].apply_all(goal.corners)[:, None] - theirs, axis=2)
            pairs += int((spans < 1e-9).sum())
            assert spans.min(axis=1).max() < 1e-9
    assert (len(goals), pairs) == (5, 14)


def test_a_cube_on_a_cube_counts_the_sum_and_must_be_bottom_down(tmp_path):
    attempt = attempt_of(tmp_path, "stacking")
    (goal,), placed = attempt.waiting, attempt.placed
    x, y, z = placed["below"].position
    assert goal.part.pose.position == approx((x + 0.19, y, z))
    beside = at(x + 0.003, y, z + 0.064, (0, 0, 90))
    assert goal.distance(beside, placed) == approx(4 * 0.005)
    assert goal.angle(beside, placed) == approx(0, abs=1e-6)
    assert goal.within(beside, placed, 0.021) and not goal.within(beside, placed, 0.019)
    assert not goal.within(at(x, y, z + 0.06, (180, 0, 0)), placed, 0.12)


def test_a_cube_is_on_the_plane_when_its_nearest_corner_is(tmp_path):
    attempt = attempt_of(tmp_path, "threshold")
    goal, placed, top = attempt.waiting[0], attempt.placed, 0.03
    assert goal.distance(goal.part.pose, placed) == approx(0.21)
    tilted = at(0.1, -0.1, top + 0.04, (10, 0, 0))
    assert goal.distance(tilted, placed) == approx(corners_of(tilted, 0.06)[:, 2].min() - top)
    assert goal.angle(tilted, placed) == approx(10)
    assert goal.within(at(0.15, 0, top + 0.0319), placed, 0.002)
    for wrong in (at(0, 0, top + 0.0321), at(0.2, 0, top + 0.03), at(0, 0, top - 0.03, (180, 0, 0))):
        assert not goal.within(wrong, placed, 0.002)


def test_only_faces_that_reach_the_other_block_collide():
    large, little = box(0.1, 0.1, 0.1), box(0.02, 0.02, 0.02)

    def colliding(block, other, pose):
        return sorted(
            tuple(round(value) for value in face.normal) for face in block.touching(other, pose, 3e-4)
        )

    assert colliding(little, large, at(z=0.0605)) == []
    assert colliding(large, little, at(z=-0.0602)) == [(0, 0, 1)]
    # On one edge: the two faces that meet there, and the two at its ends.
    on_edge = at(z=0.05 + 0.01 * 2**0.5, turn=(45, 0, 0))
    assert colliding(little, large, on_edge) == [(-1, 0, 0), (0, -1, 0), (0, 0, -1), (1, 0, 0)]
    # Their boxes overlap, but they do not.
    assert colliding(little, large, at(0.06, 0.06, 0, (0, 0, 45))) == []
