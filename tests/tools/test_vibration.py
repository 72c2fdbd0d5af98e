from types import SimpleNamespace

import pytest

from vrworkbench.protocol.events import Grabbed, MateChanged
from vrworkbench.protocol.snapshot import Grip
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.tools.vibration import GRAB_PULSE, MATE_PULSES, Vibration


def holding(hand=(0, 0, 0), part=(0, 0, 0), twist=0.0):
    grip = Grip(
        "right", 3, Pose(hand, from_rotation_vector((0, 0, twist))), Pose(), Pose(), 4, 0.05, (0,) * 4
    )
    return SimpleNamespace(grips=(grip,), holders={"right": 3}, pose=lambda _: Pose(part))


def felt(proxies, events=(), magnification=1.0):
    return Vibration("right").update(events, proxies, magnification, 0.0)


def test_the_buzz_grows_with_the_press_up_to_a_limit():
    strengths = [felt(holding((0, 0, -depth))).strength for depth in (0.003, 0.01, 0.03, 0.1, 1)]
    assert strengths[0] < strengths[1] < strengths[2] < strengths[3] == strengths[4] < 1
    assert felt(holding((0, 0, -0.001))) is None


def test_a_twist_is_felt_and_so_is_a_small_press_in_a_magnified_world():
    assert felt(holding(twist=0.3))
    assert felt(holding((0, 0, -0.001)), magnification=10)


def test_a_part_that_trails_a_fast_hand_is_not_taken_for_contact():
    vibration = Vibration("right")
    vibration.update((), holding(), 1, 0)
    for step in range(1, 20):
        assert not vibration.update((), holding((step / 90, 0, 0), (step / 90 - 0.006, 0, 0)), 1, step / 90)


@pytest.mark.parametrize("state", ["engaged", "seated", "broken"])
def test_a_mate_is_felt_through_the_parts_seated_on_the_held_one(state):
    change = MateChanged("far", (5, 6), state)
    assert felt(holding(), [change]) is None
    chain = [MateChanged("a", (3, 4), "seated"), MateChanged("b", (5, 4), "seated")]
    vibration = Vibration("right")
    vibration.update(chain, holding(), 1, 0)
    assert vibration.update([change], holding(), 1, 1) == MATE_PULSES[state]


def test_the_buzz_does_not_cut_a_pulse_short():
    vibration, pressing = Vibration("right"), holding((0, 0, -0.02))
    assert vibration.update([MateChanged("a", (3, 4), "broken")], pressing, 1, 0) == MATE_PULSES["broken"]
    assert vibration.update((), pressing, 1, 0.1) is None
    assert vibration.update((), pressing, 1, 0.13)


def test_only_ones_own_grab_is_felt():
    assert felt(holding(), [Grabbed("right", 3)]) == GRAB_PULSE
    assert felt(holding(), [Grabbed("left", 3)]) is None
