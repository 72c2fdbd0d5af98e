import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vrworkbench.animation.arm import Arm
from vrworkbench.geometry.character import ArmSettings

UPPER, LOWER = 0.3, 0.33
LOW, HIGH = np.radians(ArmSettings().limits).T


def hand_for(angles, side="right"):
    forward, sideways, twist, elbow = angles
    upper = Rotation.from_euler("XYZ", (forward, -sideways, twist))
    hand = upper.apply((0, LOWER * np.sin(elbow), -UPPER - LOWER * np.cos(elbow)))
    return hand * (1 if side == "right" else -1, 1, 1)


@pytest.mark.parametrize("side", ["left", "right"])
def test_goals_within_the_limits_are_reached_within_the_budget(side):
    arm = Arm(side, UPPER, LOWER, ArmSettings())
    misses = []
    for angles in np.random.default_rng(0).uniform(LOW, HIGH, (300, 4)):
        goal = hand_for(angles, side)
        bend = arm.solve(tuple(goal))
        assert bend.iterations <= 16 and (bend.angles >= LOW).all() and (bend.angles <= HIGH).all()
        misses.append(np.linalg.norm(hand_for(bend.angles, side) - goal))
    assert np.mean(np.array(misses) < 0.001) > 0.95


def test_out_of_reach_it_points_and_behind_the_back_it_keeps_its_limits():
    arm = Arm("right", UPPER, LOWER, ArmSettings())
    assert arm.solve((0, 30, 40)).hand == pytest.approx(np.array((0, 0.6, 0.8)) * 0.63, abs=0.001)
    for goal in ((-0.3, -0.5, 0.1), (0, 0, 0), (0, -9, 0), (1e-12, 0, 0)):
        bend = arm.solve(goal)
        assert (bend.angles >= LOW).all() and (bend.angles <= HIGH).all()


def test_a_stiff_elbow_stays_stiff():
    limits = (*ArmSettings().limits[:3], (0, 20))
    bend = Arm("right", UPPER, LOWER, ArmSettings(limits)).solve((0, 0.3, 0))
    assert np.degrees(bend.angles[3]) == pytest.approx(20)
    assert np.array(bend.hand) / np.linalg.norm(bend.hand) == pytest.approx((0, 1, 0), abs=0.02)


def test_damping_limits_each_iteration_and_the_budget_ends_them():
    limits, goal = (*ArmSettings().limits[:2], (60, 60), (0, 150)), (0.1, 0.4, -0.1)

    def solved(**settings):
        bend = Arm("right", UPPER, LOWER, ArmSettings(limits, **settings)).solve(goal)
        return bend, np.linalg.norm(np.subtract(bend.hand, goal))

    (one, _), (three, miss) = (solved(most_turn=(2, 2, 2, 2), iterations=count) for count in (1, 3))
    assert (one.iterations, three.iterations) == (1, 3) and miss > 0.01
    assert 1 < np.degrees(np.abs(np.subtract(three.angles, one.angles))).max() <= 4 + 1e-6
    assert solved()[1] < 1e-4 < 0.01 < solved(damping=3)[1]


def test_the_elbow_hangs_and_never_jumps_as_the_hand_sweeps_the_space_in_front():
    arm, turns = Arm("right", UPPER, LOWER, ArmSettings()), np.linspace(0, 6 * np.pi, 900)
    goals = np.stack((0.1 + 0.35 * np.cos(turns), 0.12 + turns / 70, 0.4 * np.sin(turns)), axis=1)
    elbows = np.array(
        [Rotation.from_quat(arm.solve(tuple(each)).upper_arm).apply((0, 0, -UPPER)) for each in goals]
    )
    assert np.linalg.norm(np.diff(elbows, axis=0), axis=1).max() < 0.03
    assert Rotation.from_quat(arm.solve((0, 0.4, 0)).upper_arm).apply((0, 0, -UPPER))[2] < -0.18
