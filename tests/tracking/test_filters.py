import numpy as np
import pytest

from vrworkbench.site.devices import Smoothing
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector, rotation_vector
from vrworkbench.tracking.filters import MotionFilter
from vrworkbench.tracking.statistics import Arrivals

TIMES = np.arange(480) / 120


def filtered(motion_filter, xs, arrivals=TIMES):
    """Each x is used as a position, and five times it as an angle."""
    shown = []
    for x, now in zip(xs, arrivals, strict=True):
        motion_filter.add(Pose((x, 0, 0), from_rotation_vector((0, 0, 5 * x))), now)
        pose = motion_filter.pose(now)
        shown.append((pose.position[0], rotation_vector(pose.rotation)[2] / 5))
    return np.array(shown)[120:]


def test_smoothing_calms_a_still_sensor_yet_keeps_up_with_a_moving_one():
    noise = np.random.default_rng(0).normal(0, 0.0005, len(TIMES))
    assert filtered(MotionFilter(Smoothing(), 0), noise).std(axis=0).max() < 0.5 * 0.0005
    lag = (0.15 * TIMES[120:, None] - filtered(MotionFilter(Smoothing(), 0), 0.15 * TIMES)) / 0.15
    # A first-order filter lags a ramp by its time constant.
    assert lag == pytest.approx(1 / (2 * np.pi * (1.5 + 150 * 0.15)), rel=0.01)


def test_prediction_is_exact_for_steady_motion_and_survives_bunched_packets():
    ahead = 0.15 * (TIMES[120:, None] + 0.03)
    assert np.abs(filtered(MotionFilter(None, 0.03), 0.15 * TIMES) - ahead).max() < 1e-6
    bunched = np.repeat(TIMES[3::4], 4)
    assert np.abs(filtered(MotionFilter(None, 0.03), 0.15 * TIMES, bunched) - ahead).max() < 0.0005


def test_prediction_prefers_a_measured_velocity_and_stops_when_samples_do():
    predicting = MotionFilter(None, 0.02)
    predicting.add(Pose(), 1.0)
    predicting.add_velocity((1, 0, 0), (0, 0, 0), 1.0)
    assert predicting.pose(1.01).position == pytest.approx((0.03, 0, 0))
    assert predicting.pose(2.0) == Pose()
    predicting.add(Pose((5, 0, 0)), 3.0)
    assert predicting.pose(3.0).position == (5, 0, 0)


def test_rate_jitter_and_dropouts():
    arrivals, times = Arrivals(), np.cumsum([0.008, 0.012] * 50 + [0.008])
    for now in times:
        arrivals.add(now)
    assert (arrivals.rate, arrivals.jitter, arrivals.dropouts) == pytest.approx((100, 0.002, 0))
    arrivals.add(times[-1] + 0.3)
    for _ in range(3):
        arrivals.lose()
    arrivals.add(times[-1] + 0.6)
    assert arrivals.dropouts == 2
