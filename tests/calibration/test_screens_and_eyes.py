import numpy as np
import pytest
from support.calibration import matrices

from vrworkbench.calibration.corrections import ScreenCorners
from vrworkbench.calibration.eyes import fit_eyes
from vrworkbench.calibration.outcome import UndeterminedError
from vrworkbench.calibration.screens import ScreenPoints, fit_screens
from vrworkbench.calibration.survey import fit_survey

CAVE = {
    "front": [(-1.5, 1.5, 0), (1.5, 1.5, 0), (-1.5, 1.5, 2.25)],
    "left": [(-1.504, -1.5, 0), (-1.504, 1.5, 0), (-1.504, -1.5, 2.25)],
    "right": [(1.5, 1.5, 0), (1.5, -1.5, 0), (1.5, 1.5, 2.25)],
}
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
GRID = np.array([(u, v) for v in (0, 0.5, 1) for u in (0, 0.25, 0.5, 0.75, 1)])


def on(corners, shares):
    origin, right, up = np.array(corners, float)
    return origin + shares @ [right - origin, up - origin]


def corners_of(outcome):
    return {one.name: [one.lower_left, one.lower_right, one.upper_left] for one in outcome.correction.screens}


def touched(points, shares=GRID, **options):
    return fit_screens([ScreenPoints("front", points, shares, np.arange(len(points)))], **options)


def test_targets_inside_the_picture_give_its_corners():
    shares = 0.1 + 0.8 * GRID
    np.testing.assert_allclose(
        corners_of(touched(on(CAVE["front"], shares), shares))["front"], CAVE["front"], atol=1e-9
    )


def test_a_bulge_and_a_skew_are_measured_and_the_result_is_still_square():
    points = on(CAVE["front"], GRID)
    points[:, 0] += 0.01 * points[:, 2]
    points[:, 1] += 0.008 * np.sin(np.pi * GRID[:, 0])
    found = touched(points)
    screen = found.values["screens"][0]
    assert (screen["flatness"], screen["skew"]) == pytest.approx((0.008, -0.01), abs=1e-4)
    assert len(found.warnings) == 2
    origin, right, up = np.array(corners_of(found)["front"])
    assert (right - origin) @ (up - origin) == pytest.approx(0, abs=1e-9)


def test_a_wrong_touch_can_be_dropped():
    points = on(CAVE["front"], GRID)
    points[6] += (0.05, -0.04, 0)
    np.testing.assert_allclose(corners_of(touched(points, robust=True))["front"], CAVE["front"], atol=1e-9)


@pytest.mark.parametrize("shares", [CORNERS, GRID], ids=["corners", "grid"])
def test_a_survey_is_levelled_split_into_screens_and_shows_their_gaps(shares):
    floor = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    points = np.vstack([floor, *(on(corners, shares) for corners in CAVE.values()), [(0.2, 0.3, 1.0)]])
    points += np.random.default_rng(0).normal(0, 0.0002, points.shape)
    instrument = matrices([0.01, 0.02, 2.0], [0.3, 0.8, -1.4])
    tags = ["Floor"] * 4 + ["screen"] * 3 * len(shares) + ["BALLS"]
    known = [ScreenCorners(name, *np.multiply(corners, 1.05)) for name, corners in CAVE.items()]
    for site in ((), known):
        found, _ = fit_survey(points @ instrument[:3, :3].T + instrument[:3, 3], tags, site)
        np.testing.assert_allclose(list(corners_of(found).values()), list(CAVE.values()), atol=0.002)
    assert list(corners_of(found)) == list(CAVE)
    gaps = {gap["screens"]: gap["gap"] for gap in found.values["gaps"]}
    assert gaps == pytest.approx({("front", "left"): 0.004, ("front", "right"): 0}, abs=0.001)
    np.testing.assert_allclose(found.values["markers"], [(0.2, 0.3, 1.0)], atol=0.002)


@pytest.mark.parametrize("order", [[0, 1, 3], [2, 0, 1], [3, 1, 0, 2]])
def test_a_tables_corners_may_come_in_any_order(order):
    table = [(-0.6, 0.2, 0.9), (0.6, 0.2, 0.9), (-0.6, 1.0, 1.1)]
    found, _ = fit_survey(on(table, CORNERS)[order], ["Table"] * len(order))
    np.testing.assert_allclose(corners_of(found)["Table"], table, atol=1e-6)


@pytest.mark.parametrize(
    ("points", "tag", "reason"),
    [
        (on(CAVE["front"], GRID[:5]), "SCREEN", "collinear"),
        (on(CAVE["front"], GRID[:2]), "SCREEN", "too few"),
        (on(CAVE["front"], GRID), "FLOOR", "no point is tagged"),
        (np.random.default_rng(1).uniform(0, 2, (30, 3)), "SCREEN", "one plane"),
        (on(CAVE["front"], np.column_stack([np.cos(range(20)), np.sin(range(20))])), "a", "corners"),
    ],
)
def test_surveys_that_give_no_screen_are_refused(points, tag, reason):
    with pytest.raises(UndeterminedError, match=reason):
        fit_survey(points, [tag] * len(points))


SENSOR_FROM_HEAD = matrices([0.3, -0.2, 1.2], [0.03, 0.06, -0.02])


def sightings(spread):
    random, is_right = np.random.default_rng(2), np.arange(12) >= 6
    heads = matrices(random.normal(0, 0.2, (12, 3)), random.normal((0, 0, 1.6), 0.1, (12, 3)))
    eyes = heads[:, :3, 3] + np.where(is_right, 0.031, -0.031)[:, None] * heads[:, :3, 0]
    sights = (heads[:, :3, :3] @ random.normal((0, 1, 0), spread, (12, 3))[..., None])[..., 0]
    near = eyes + 0.5 * sights + random.normal(0, 0.0001, (12, 3))
    return is_right, heads @ np.linalg.inv(SENSOR_FROM_HEAD), near, eyes + 1.5 * sights, eyes


def test_eyes_are_where_sight_lines_meet_or_where_they_were_touched():
    is_right, sensors, near, far, eyes = sightings(0.3)
    for found in (fit_eyes(is_right, sensors, near, far), fit_eyes(is_right, sensors, eyes, None)):
        assert found.correction.separation == pytest.approx(0.062, abs=0.0005)
        right = found.correction.sensor_from_head.apply((0.031, 0, 0))
        np.testing.assert_allclose(right, (SENSOR_FROM_HEAD @ (0.031, 0, 0, 1))[:3], atol=0.001)


def test_parallel_sights_and_swapped_eyes_are_refused():
    with pytest.raises(UndeterminedError, match="parallel"):
        fit_eyes(*sightings(0.01)[:4])
    is_right, *rest = sightings(0.3)[:4]
    with pytest.raises(UndeterminedError, match="swapped"):
        fit_eyes(~is_right, *rest)
