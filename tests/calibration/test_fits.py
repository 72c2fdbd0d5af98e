"""Tip, rigid and hand-eye fits: right answers, no false alarms, and refusals with their reasons."""

import numpy as np
import pytest
from support.calibration import angle_between, matrices, pivoting, rows, shaken

from vrworkbench.calibration.corrections import Placement
from vrworkbench.calibration.delay import Stream, find_delay
from vrworkbench.calibration.hand_eye import fit_hand_eye
from vrworkbench.calibration.outcome import UndeterminedError
from vrworkbench.calibration.pivot import fit_pivot
from vrworkbench.calibration.poses import from_rows
from vrworkbench.calibration.rigid import fit_rigid, refresh_heading
from vrworkbench.spatial.pose import Pose

TIP, PIVOT = np.array([0.01, -0.02, 0.15]), np.array([0.4, -0.2, 0.9])
FRAME = matrices([0.5, -1.2, 2.0], [1.0, -0.5, 0.3])
MOUNT = matrices([-0.7, 0.2, 0.9], [0.04, -0.06, 0.1])
SWAP = np.eye(4)[[0, 2, 1, 3]]
SEEDS = [3, pytest.param(200, marks=pytest.mark.long)]


@pytest.fixture
def random():
    return np.random.default_rng(7)


def swung(random, angles=(0.5, 0.5, 0.5), count=60, noise=0.0003):
    return shaken(pivoting(TIP, PIVOT, random.uniform(-1, 1, (count, 3)) * angles), random, noise, noise)


def placed(points, random, noise=0.0005):
    return points @ FRAME[:3, :3].T + FRAME[:3, 3] + random.normal(0, noise, points.shape)


def carried(random, angles=(0.8, 0.8, 0.8), count=25, noise=0.0003):
    hands = matrices(random.uniform(-1, 1, (count, 3)) * angles, random.uniform(-0.3, 0.3, (count, 3)))
    return hands, shaken(np.linalg.inv(FRAME) @ hands @ MOUNT, random, noise, 3 * noise)


def scaled(poses, factor):
    poses = poses.copy()
    poses[:, :3, 3] *= factor
    return poses


def scalar_first(poses):
    return from_rows(rows(poses)[:, [0, 1, 2, 6, 3, 4, 5]])


def test_the_tip_is_the_plain_least_squares_answer(random):
    poses = swung(random)
    design = np.concatenate([poses[:, :3, :3], np.tile(-np.eye(3), (60, 1, 1))], axis=2).reshape(-1, 6)
    answer, squares, *_ = np.linalg.lstsq(design, -poses[:, :3, 3].ravel())
    found = fit_pivot(poses)
    np.testing.assert_allclose([*found.values["tip"], *found.values["pivot"]], answer, atol=1e-12)
    assert found.figures["rms"] == pytest.approx(np.sqrt(squares[0] / 60))
    assert found.figures["rms"] < found.figures["rms_held_out"] < 1.3 * found.figures["rms"]


def test_a_slipped_tip_is_pointed_out_and_can_be_dropped(random):
    poses = swung(random)
    poses[20:35, :3, 3] += (0.02, 0, 0.01)
    plain, robust = fit_pivot(poses), fit_pivot(poses, robust=True)
    assert np.flatnonzero(plain.outliers).tolist() == list(range(20, 35))
    assert plain.used.all()
    np.testing.assert_allclose(robust.values["pivot"], PIVOT, atol=0.0005)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda random: swung(random, (0.03, 0.03, 0.03)), "barely swung"),
        (lambda random: swung(random, (0, 0, 0), noise=0), "barely swung"),
        (lambda random: swung(random, (0.8, 0, 0)), "one axis"),
        (lambda random: swung(random, (0.01, 0.01, 3)), "one axis"),
        (lambda random: swung(random, count=2), "too few"),
        (lambda random: scaled(swung(random), (1, 1, -1)), "mirrored"),
        (lambda random: scalar_first(swung(random)), "w, x, y, z"),
        (lambda random: carried(random)[0], "stays still"),
    ],
)
def test_poses_that_give_no_tip_are_refused(random, spoil, reason):
    with pytest.raises(UndeterminedError, match=reason):
        fit_pivot(spoil(random))


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("count", [3, 4, 5, 8, 30])
@pytest.mark.parametrize("depth", [0, 0.002, 0.01, 0.3])
def test_sound_points_give_a_proper_rotation_however_flat(seeds, count, depth):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        angles = np.arange(count) * 2 * np.pi / count
        ring = 0.3 * np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.6, 1, (count, 1))
        points = np.column_stack([ring, random.uniform(-depth, depth, count)])
        found = fit_rigid(points, placed(points, random, 0.002))
        assert angle_between(found.values["rotation"], FRAME) < 0.05


def test_held_out_error_is_that_of_fits_without_each_point(random):
    points = random.uniform(-0.3, 0.3, (6, 3))
    targets = placed(points, random)
    for row, distance in enumerate(fit_rigid(points, targets).held_out):
        pose = fit_rigid(np.delete(points, row, 0), np.delete(targets, row, 0)).correction.room_from_tracker
        assert np.linalg.norm(pose.apply(points[row]) - targets[row]) == pytest.approx(distance)


@pytest.mark.parametrize(
    ("count", "wrong", "size"), [(5, 1, 0.1), (6, 1, 0.05), (12, 2, 0.02), (40, 12, 0.5), (20, 1, 500)]
)
def test_wrong_points_are_found(random, count, wrong, size):
    points = random.uniform(-0.3, 0.3, (count, 3))
    targets = placed(points, random)
    targets[:wrong] += size * random.choice([-1, 1], (wrong, 3))
    assert fit_rigid(points, targets).outliers.tolist() == [True] * wrong + [False] * (count - wrong)
    assert angle_between(fit_rigid(points, targets, robust=True).values["rotation"], FRAME) < 0.005


@pytest.mark.parametrize("count", [4, 6, 30])
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda points: points[:, [0, 2, 1]], "mirrored"),
        (lambda points: points * (-1, 1, 1), "mirrored"),
        (lambda points: points / 25.4, "inches taken for millimetres"),
        (lambda points: points * 25.4, "millimetres taken for inches"),
        (lambda points: points * 1000, "--unit mm --second-unit m"),
        (lambda points: points / -25.4, "mirrored.*inches"),
        (lambda points: points * 0, "coincide"),
    ],
)
def test_slips_in_points_are_named(random, count, spoil, reason):
    points = np.vstack([np.eye(3), -np.ones(3), random.uniform(-1, 1, (count - 4, 3))]) * 0.3
    with pytest.raises(UndeterminedError, match=reason):
        fit_rigid(spoil(points), placed(points, random))


@pytest.mark.parametrize("noise", [0, 0.0003, 0.003])
def test_collinear_points_are_refused_even_when_noisy(random, noise):
    line = np.outer(np.linspace(0, 0.3, 10), (1, 0.5, 0.2))
    with pytest.raises(UndeterminedError, match="collinear"):
        fit_rigid(line + random.normal(0, noise, line.shape), placed(line, random, noise))


def test_unrelated_points_are_refused(random):
    with pytest.raises(UndeterminedError, match="same shape"):
        fit_rigid(*random.uniform(-1, 1, (2, 20, 3)))


def test_a_refresh_turns_the_arm_and_notices_a_moved_base(random):
    points, turn = random.uniform(-0.4, 0.4, (3, 3)), matrices([0, 0, 2.5], [0, 0, 0])
    earlier, targets = Placement(Pose.from_matrix(FRAME)), placed(points @ turn[:3, :3].T, random, 0)
    found = refresh_heading(earlier, points, targets)
    np.testing.assert_allclose(found.correction.room_from_tracker.matrix(), FRAME @ turn, atol=1e-9)
    with pytest.raises(UndeterminedError, match="base has moved"):
        refresh_heading(earlier, points, targets + 0.01)


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize(("count", "angle"), [(5, 1.0), (25, 0.3), (25, 3.0), (150, 0.8)])
def test_hand_eye_finds_both_transforms(seeds, count, angle):
    for seed in range(min(seeds, 40)):
        found = fit_hand_eye(*carried(np.random.default_rng(seed), (angle,) * 3, count)).correction
        np.testing.assert_allclose(found.hand_from_eye.matrix(), MOUNT, atol=0.006)
        np.testing.assert_allclose(found.first_from_second.matrix(), FRAME, atol=0.01)


def test_hand_eye_drops_wrong_poses(random):
    hands, eyes = carried(random)
    eyes[[3, 9, 10]] = shaken(eyes[[3, 9, 10]], random, 0.05, 0.5)
    found = fit_hand_eye(hands, eyes, robust=True)
    assert np.flatnonzero(~found.used).tolist() == [3, 9, 10]
    np.testing.assert_allclose(found.values["position"], MOUNT[:3, 3], atol=0.001)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda eyes: SWAP @ eyes @ SWAP, "mirrored"),
        (lambda eyes: scaled(eyes, (1, -1, 1)), "mirrored"),
        (lambda eyes: scaled(eyes, 25.4), "inches"),
        (lambda eyes: scaled(eyes, 1 / 25.4), "inches"),
        (lambda eyes: scaled(eyes, 1000), "millimetres"),
        (np.linalg.inv, "inverted"),
        (scalar_first, "w, x, y, z"),
        (lambda eyes: np.roll(eyes, 1, axis=0), "out of step"),
    ],
)
def test_slips_in_pose_pairs_are_named(random, spoil, reason):
    hands, eyes = carried(random)
    with pytest.raises(UndeterminedError, match=reason):
        fit_hand_eye(hands, spoil(eyes))


@pytest.mark.parametrize(("angles", "reason"), [((0, 0, 2), "one axis"), ((0, 0, 0), "barely")])
def test_hand_eye_needs_two_axes(random, angles, reason):
    with pytest.raises(UndeterminedError, match=reason):
        fit_hand_eye(*carried(random, angles))


@pytest.mark.parametrize("delay", [-0.12, 0, 0.016, 0.3])
def test_the_delay_is_found_between_different_rates(random, delay):
    def waving(times):
        return matrices(0.6 * np.sin(np.outer(times, (2.1, 3.3, 1.3))), np.zeros((len(times), 3)))

    fast, slow = np.arange(0, 10, 1 / 120), np.arange(0.013, 10, 1 / 30)
    second = shaken(FRAME @ waving(slow - delay) @ MOUNT, random, 0, 0.002)
    assert find_delay(Stream(fast, waving(fast)), Stream(slow, second)) == pytest.approx(delay, abs=0.002)


def test_a_steady_turn_shows_no_delay():
    times = np.arange(0, 6, 0.02)
    stream = Stream(times, matrices(np.outer(times, (0.3, 0.2, 0)), np.zeros((len(times), 3))))
    with pytest.raises(UndeterminedError, match="changing speeds"):
        find_delay(stream, stream)


def test_a_mirrored_slab_gives_a_rotation_and_names_the_mirror(random):
    points = random.uniform(-1, 1, (20, 3)) * (1, 1, 0.02)
    targets = placed(points, random, 0.0002)
    assert "mirrored" in fit_rigid(points * (1, 1, -1), targets).warnings[0]
    assert not fit_rigid(points, targets).warnings
