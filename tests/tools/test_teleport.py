import math

import numpy as np
import pytest

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.tools.teleport import THROW_SPEED, Stick, jump, throw


@pytest.mark.parametrize("degrees", [-90, -30, 0, 45, 90])
def test_the_arc_lands_where_a_thrown_ball_would(degrees):
    pitch = math.radians(degrees)
    arc = throw(Pose((1, 2, 1.2), from_rotation_vector((pitch, 0, 0))))
    flight = np.roots([-9.81 / 2, THROW_SPEED * math.sin(pitch), 1.2]).max()
    assert arc.points[0] == (1, 2, 1.2)
    np.testing.assert_allclose(arc.target, (1, 2 + THROW_SPEED * math.cos(pitch) * flight, 0), atol=1e-9)


def test_a_hand_under_the_floor_goes_nowhere():
    assert throw(Pose((1, 2, -0.1))).target[:2] == (1, 2)


def test_a_jump_brings_the_target_under_the_head_and_keeps_the_floor_level():
    assert jump((1, 1, 1.7), (3, 5, 0)).apply((3, 5, 0)) == (1, 1, 0)


def test_a_stick_acts_once_for_each_push_and_keeps_its_first_direction():
    stick = Stick()
    path = [(0.5, 0), (0.8, 0), (0.6, 0), (0.9, 0), (0, 1), (0, 0), (0.2, 0.9), (-1, 0), (0, 0), (-1, 0)]
    assert [found for point in path if (found := stick.update(*point))] == ["right", "forward", "left"]


def test_a_stick_that_another_tool_had_must_be_centred_first():
    stick = Stick()
    assert [stick.update(0, 1, claimed=True), stick.update(0, 1), stick.update(0, 0)] == [None] * 3
    assert stick.update(0, -1) == "back"
