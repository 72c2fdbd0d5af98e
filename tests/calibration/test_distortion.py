import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.calibration import (
    FIELDS,
    HIGH,
    LOW,
    bernstein_basis,
    bernstein_correction,
    grid,
    matrices,
    rms,
    shaken,
    waves,
)

from vrworkbench.calibration.chain import load_chain
from vrworkbench.calibration.distortion import fit_carried, fit_distortion
from vrworkbench.calibration.outcome import UndeterminedError
from vrworkbench.calibration.results import Result, result_text
from vrworkbench.calibration.smoothing import Model, Smoother, sampled_volume
from vrworkbench.spatial.pose import Pose

LONG = pytest.mark.long
NOISE = 0.0003
FRAME = matrices([0.2, -0.1, 1.5], [1.0, -0.5, 0.3])


@pytest.fixture
def random():
    return np.random.default_rng(3)


def measure(true, random, field=waves):
    return true + field(true) + random.normal(0, NOISE, true.shape)


def error(correction, random, field=waves):
    true = random.uniform(LOW + 0.05, HIGH - 0.05, (200, 3))
    measured = measure(true, random, field)
    return rms((correction.apply_all(measured) - true)[correction.volume.outside(measured) < 0])


@pytest.fixture(scope="module")
def fitted():
    return fit_distortion(measure(grid(6), np.random.default_rng(0)), grid(6))


@pytest.mark.parametrize(
    "name", ["waves", "steel", *(pytest.param(n, marks=LONG) for n in ("short waves", "bowl"))]
)
@pytest.mark.parametrize("layout", [6, 260, *(pytest.param(n, marks=LONG) for n in (7, 10, 2000))])
def test_within_a_quarter_of_a_bernstein_fit_or_better(random, name, layout):
    true = grid(layout) if layout < 20 else random.uniform(LOW, HIGH, (layout, 3))
    measured, new = measure(true, random, FIELDS[name]), random.uniform(LOW + 0.05, HIGH - 0.05, (300, 3))
    seen = new + FIELDS[name](new)
    ours = rms(fit_distortion(measured, true).correction.apply_all(seen) - new)
    assert ours < 1.25 * rms(bernstein_correction(measured, true, seen) - new)


@pytest.mark.parametrize(("name", "size", "layout"), [("quintic", 0.5, 6), ("waves", 1, 300)])
def test_a_noise_free_field_is_matched_up_to_the_edges(random, name, size, layout):
    true = grid(layout) if layout < 20 else random.uniform(LOW, HIGH, (layout, 3))
    measured, new = true + size * FIELDS[name](true), random.uniform(LOW, HIGH, (300, 3))
    seen = new + size * FIELDS[name](new)
    ours = rms(fit_distortion(measured, true).correction.apply_all(seen) - new)
    assert ours < 1.25 * rms(bernstein_correction(measured, true, seen) - new)


def test_a_model_that_fits_held_out_nodes_but_swings_between_them_is_passed_over():
    random = np.random.default_rng(3)
    weights, new = random.normal(0, 0.05, (216, 3)), random.uniform(LOW, HIGH, (300, 3))
    measured, seen = (one + bernstein_basis(one, LOW, HIGH) @ weights for one in (grid(6), new))
    assert rms(fit_distortion(measured, grid(6)).correction.apply_all(seen) - new) < 0.2 * rms(seen - new)


@pytest.mark.parametrize(
    "model", [Model(2), Model(8), Model(5, total=False, bernstein=True), Model(1, width=0.5)], ids=str
)
def test_the_quick_held_out_error_is_that_of_refitting(random, model):
    points = random.uniform(LOW, HIGH, (40, 3))
    values, volume = waves(points), sampled_volume(points, 0.03)
    quick = Smoother(model, points, volume, [np.array([[0, 1, 2]])]).held_out(values, 1e-4)
    for rows in ([0, 1, 2], [7]):
        others = Smoother(model, np.delete(points, rows, 0), volume, []).field(
            np.delete(values, rows, 0), 1e-4
        )
        np.testing.assert_allclose(
            quick[rows], values[rows] - [others.at(points[row], volume) for row in rows], atol=1e-8
        )


@pytest.mark.parametrize("sampling", ["scattered", "repeated", "swept"])
def test_the_held_out_error_is_honest_or_warned_about(random, sampling):
    true = random.uniform(LOW, HIGH, (80, 3))
    if sampling == "repeated":
        true = np.repeat(true, 3, axis=0)
    if sampling == "swept":
        true = (LOW + HIGH + (HIGH - LOW) * np.sin(np.outer(np.linspace(0, 9, 400), (2, 3.1, 1.3)))) / 2
    field = FIELDS["short waves"]
    found = fit_distortion(measure(true, random, field), true)
    share = found.figures["rms_held_out"] / error(found.correction, random, field)
    # A short sweep leaves holes, and no holding out can show the error inside them.
    assert any("gaps" in text for text in found.warnings) == (sampling == "swept")
    assert sampling == "swept" or 0.7 < share < 4


def test_the_correction_fades_smoothly_to_nothing_outside(fitted):
    for direction in np.vstack([np.eye(3), -np.ones(3)]):
        ray = (LOW + HIGH) / 2 + np.outer(np.linspace(0, 1.2, 600), direction)
        shifts = fitted.correction.apply_all(ray) - ray
        assert np.linalg.norm(shifts, axis=1).max() < 0.04
        assert np.abs(np.diff(shifts, axis=0)).max() < 0.001
        assert not shifts[-1].any()
    assert fitted.correction.apply(Pose((1e6, 0, 0))) == Pose((1e6, 0, 0))


def test_the_valid_volume_is_the_hull_and_not_the_box(random):
    shares = random.dirichlet(np.ones(4), 150)[:, :3]
    correction = fit_distortion(measure(shares, random), shares).correction
    assert correction.apply(Pose((0.75, 0.75, 0.75))).position == (0.75, 0.75, 0.75)


def test_a_saved_result_corrects_exactly_alike(fitted, tmp_path):
    (tmp_path / "field.toml").write_text(result_text(Result(fitted.correction)))
    chain, sample = load_chain([tmp_path / "field.toml"]), Pose((0.1, 0.2, 0.3))
    assert chain.apply(sample) == fitted.correction.apply(sample) != sample
    assert not chain.places
    assert not fitted.outliers.any()


def test_outliers_are_found_and_dropped(random):
    true = random.uniform(LOW, HIGH, (200, 3))
    measured = measure(true, random)
    measured[:8] += random.choice([-1, 1], (8, 3)) * np.geomspace(0.008, 0.3, 8)[:, None]
    assert fit_distortion(measured, true).outliers[3:8].all()
    found = fit_distortion(measured, true, robust=True)
    assert np.flatnonzero(~found.used).tolist() == list(range(8))
    assert error(found.correction, random) < 2.5 * NOISE


def test_a_wild_reading_is_dropped_aloud(random):
    measured = measure(grid(5), random)
    measured[9] = 9999
    found = fit_distortion(measured, grid(5))
    assert "1 outlier dropped: 9 " in next(found.outlier_warnings(list(map(str, range(125)))))
    assert error(found.correction, random) < 3 * NOISE


def test_a_reference_in_another_frame_does_not_fade(random):
    found = fit_distortion(measure(grid(5), random), grid(5) @ FRAME[:3, :3].T + FRAME[:3, 3])
    assert "another frame" in found.warnings[0]
    np.testing.assert_allclose(
        found.correction.apply(Pose((2, 0, 0))).position, (FRAME @ (2, 0, 0, 1))[:3], atol=0.1
    )


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda measured, true: (measured[:5], true[:5]), "too few"),
        (lambda measured, true: (measured[::5], true[::5]), "coplanar"),
        (lambda measured, true: (measured[:, [0, 2, 1]], true), "mirrored"),
        (lambda measured, true: (measured / 25.4, true), "inches"),
        (lambda measured, true: (measured, true[np.argsort(np.sin(np.arange(125.0)))]), "same shape"),
    ],
)
def test_samples_that_give_no_field_are_refused(random, spoil, reason):
    with pytest.raises(UndeterminedError, match=reason):
        fit_distortion(*spoil(measure(grid(5), random), grid(5)))


def distorted(poses):
    points = poses[:, :3, 3]
    measured = matrices(2 * waves(points[:, ::-1]), 0 * points) @ poses
    measured[:, :3, 3] = points + waves(points)
    return measured


def test_orientation_and_an_unknown_mounting_are_found(random):
    mount = matrices([0.9, 0.1, -0.5], [0.02, -0.05, 0.12])
    true = matrices(random.uniform(-0.6, 0.6, (170, 3)), random.uniform(LOW, HIGH, (170, 3)))
    measured = shaken(distorted(true), random, 0.0001, 0.0005)
    found = fit_carried(measured[:150], (FRAME @ true @ np.linalg.inv(mount))[:150])
    np.testing.assert_allclose(found.values["mount"]["position"], mount[:3, 3], atol=0.0002)
    corrected = np.array([found.correction.apply(Pose.from_matrix(one)).matrix() for one in measured[150:]])
    left = np.linalg.inv(FRAME @ true[150:]) @ corrected
    assert rms(left[:, :3, 3]) < 0.0005
    assert rms(Rotation.from_matrix(left[:, :3, :3]).as_rotvec()) < 0.002


def test_a_mounting_that_cannot_be_told_from_the_field_is_refused(random):
    points = random.uniform(LOW, HIGH, (100, 3))
    true = matrices(points, points)
    with pytest.raises(UndeterminedError, match="follows its position"):
        fit_carried(shaken(distorted(true), random, NOISE, 0.001), true @ matrices([0, 0, 0], [0, 0, 0.1]))
