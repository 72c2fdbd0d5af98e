import math

import pytest
from scipy.spatial.transform import Rotation

from vrworkbench.site.haptics import TravelSettings
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.inputs import HandInput
from vrworkbench.tools.travel.steering import STILL, WALKING, Pace, Steering, key_pace

HELD = Rotation.from_euler("zxy", (50, -35, 20), degrees=True)


def stylus(right=0.0, ahead=0.0, up=0.0, twist=0.0, tilt=0.0, pressed=False):
    turn = Rotation.from_euler("xz", (tilt, twist), degrees=True) * HELD
    pose = Pose((0.3 + right, -0.2 + ahead, 1 + up), tuple(turn.as_quat()))
    return HandInput("right", pose, frozenset(["grip"] * pressed))


@pytest.fixture
def steering():
    made = Steering(TravelSettings())
    assert made.update(stylus(), 0.0) == STILL
    return made


@pytest.mark.parametrize(
    ("moved", "forward", "degrees", "sideways"),
    [
        ({"right": 0.003, "ahead": 0.0039, "twist": 7.9}, 0, 0, 0),
        ({"up": 0.05, "tilt": 60}, 0, 0, 0),
        ({"ahead": 0.02}, 1, 0, 0),
        ({"ahead": -0.0125}, -0.5, 0, 0),
        ({"right": 0.012, "ahead": 0.016}, 0.8, 0, 0.6),
        ({"right": -0.2}, 0, 0, -2),
        ({"twist": 24}, 0, 45, 0),
        ({"twist": -16, "tilt": 30}, 0, -22.5, 0),
        ({"twist": -170}, 0, -90, 0),
    ],
)
def test_speed_and_turn_rate_grow_from_the_dead_zones_to_their_ranges(
    steering, moved, forward, degrees, sideways
):
    assert steering.update(stylus(**moved), 1.0) == pytest.approx((forward, math.radians(degrees), sideways))


def test_a_fixed_pace_is_all_or_nothing_and_never_sideways(steering):
    fixed = Pace(1.4, 1.0)
    assert steering.update(stylus(right=0.05, ahead=0.004, twist=7), 1.0, fixed) == STILL
    assert steering.update(stylus(right=0.05, ahead=0.006, twist=-9), 1.0, fixed) == (1.4, -1, 0)
    assert steering.update(stylus(ahead=-0.2, twist=90), 1.0, fixed) == (-1.4, 1, 0)
    assert key_pace({"up", "right", "shift"}, fixed) == (1.4, -1, 0)


def test_only_an_unbroken_press_of_three_seconds_recentres(steering):
    away = {"ahead": 0.02, "twist": 24}
    moving = steering.update(stylus(**away, pressed=True), 10.0)
    assert moving.forward == pytest.approx(1)
    assert steering.update(stylus(**away, pressed=True), 12.9) == STILL
    assert steering.recentring == pytest.approx(0.1)
    assert steering.update(stylus(**away), 12.95) == moving
    steering.update(stylus(**away, pressed=True), 20.0)
    assert steering.update(HandInput("right", None), 22.0) == STILL
    assert steering.update(stylus(**away, pressed=True), 23.5) == moving
    assert steering.update(stylus(**away, pressed=True), 26.5) == STILL
    assert steering.recentring is None
    # Once, however long it is held.
    assert steering.update(stylus(pressed=True), 40.0) == pytest.approx([-each for each in moving])


def test_keys():
    assert key_pace({"up", "left"}, WALKING) == (WALKING.forward, WALKING.turn, 0)
    assert key_pace({"down", "left", "shift"}, WALKING) == (-WALKING.forward, 0, -WALKING.sideways)
    assert key_pace({"up", "down", "left", "right"}, WALKING) == STILL
