import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.forces import force_at, on_the_wire, strongest

from vrworkbench.site.haptics import ForceSettings
from vrworkbench.tracking.emulators.phantom import HeldStylus
from vrworkbench.tracking.forces.shaping import Shaper, spring_law
from vrworkbench.tracking.vrpn.messages import ForceField

ORIGIN = (0.0, 0.0, 0.0)
TICK = 0.005


def vectors(size):
    return st.tuples(*[st.floats(-size, size)] * 3)


def settled(law, position, settings=None):
    shaper = Shaper(settings or ForceSettings())
    for _ in range(80):
        shaper.next(law, position, 0.02)
    return shaper


@given(
    st.floats(0.1, 10), st.lists(st.tuples(vectors(0.2), vectors(1e4), vectors(50)), min_size=1, max_size=6)
)
def test_no_field_is_over_the_limit_anywhere_within_its_radius(limit, changes):
    shaper, position = Shaper(ForceSettings(limit, ramp=0.1)), ORIGIN
    for goal, stiffness, push in changes:

        def law(at, stiffness=stiffness, push=push):
            return tuple(push - np.roll(np.multiply(stiffness, at), 1) - np.multiply(stiffness, at))

        for _ in range(6):
            position = tuple(np.add(position, np.subtract(goal, position) * 0.05).tolist())
            values = on_the_wire(shaper.next(law, position, 0.02))
            slope = np.reshape(values[6:15], (3, 3))
            assert np.linalg.norm(values[3:6]) + np.linalg.norm(slope, 2) * values[15] <= limit
            assert strongest(values) <= limit
            assert np.linalg.norm(slope, 2) <= 200.001
            assert 0.0119 < values[15] < 0.0501


def test_below_the_limit_the_field_is_the_law_all_round_the_stylus():
    field = settled(spring_law((0.01, 0.0, -0.01), 60), (0.02, 0.01, 0.0)).field
    for at in ((0.02, 0.01, 0.0), (0.03, 0.0, 0.005), (0.005, 0.01, -0.01)):
        assert force_at(field.values(), at) == pytest.approx(
            -60 * (np.array(at) - (0.01, 0, -0.01)), abs=1e-9
        )


def test_far_beyond_the_limit_the_force_keeps_its_direction_and_does_not_drop_out():
    field = settled(spring_law(ORIGIN, 200), (0.3, 0.4, 0.0)).field
    assert field.force == pytest.approx((-0.6 * 2.7, -0.8 * 2.7, 0))
    assert np.linalg.norm(force_at(field.values(), (0.306, 0.408, 0))) > 2.7


def test_forces_come_on_over_the_ramp_and_again_after_a_stop():
    shaper, law = Shaper(ForceSettings(ramp=0.5)), spring_law((0.0, 0.0, 0.02), 100)
    for _ in range(2):
        felt = [shaper.next(law, ORIGIN, TICK).force[2] for _ in range(120)]
        assert felt == pytest.approx(2 * np.minimum(np.arange(1, 121) * TICK / 0.5, 1))
        shaper.stop()
    # A long wait is no excuse for a leap.
    assert shaper.next(law, ORIGIN, 10.0).force[2] < 0.1


def test_a_sudden_change_of_law_is_spread_over_time_and_no_law_fades_out():
    shaper = settled(lambda _: (2.0, 0.0, 0.0), ORIGIN)
    felt = [2.0, *(shaper.next(lambda _: (-2.0, 0.0, 0.0), ORIGIN, TICK).force[0] for _ in range(40))]
    while field := shaper.next(None, ORIGIN, TICK):
        felt.append(field.force[0])
    assert min(felt) == -2
    assert np.abs(np.diff([*felt, 0])).max() == pytest.approx(3 * TICK / 0.1)


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_force_that_is_no_number_is_refused(value):
    with pytest.raises(ValueError, match="not finite"):
        Shaper(ForceSettings()).next(lambda _: (value, 0.0, 0.0), ORIGIN, TICK)


@pytest.mark.parametrize("push", [0.005, 0.02, 0.03, 0.06])
def test_a_loosely_held_stylus_comes_to_rest_on_the_stiffest_wall_with_poses_at_only_60_hz(push):
    stylus, shaper = HeldStylus(damping=3.0), Shaper(ForceSettings())
    field, seen, path = ForceField(), ORIGIN, []
    for tick in range(800):
        seen = stylus.position if tick % 3 == 0 else seen
        stylus.advance((0.0, push, 0.0), field, 5)
        field = shaper.next(lambda at: (0.0, -200 * max(at[1], 0.0), 0.0), seen, TICK)
        path.append(stylus.position[1])
    assert np.ptp(path[-100:]) < 1e-4
    assert path[-1] == pytest.approx(max(push * 150 / 350, push - 2.7 / 150), abs=1e-4)
