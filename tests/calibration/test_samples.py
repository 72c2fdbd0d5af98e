"""Sample files with their columns in any order, under other names, or with none."""

import numpy as np
import pytest
from support.calibration import matrices, pivoting, rows, save

from vrworkbench.calibration.columns import MATRIX, POSE
from vrworkbench.calibration.procedures import Options, solve
from vrworkbench.calibration.samples import Units
from vrworkbench.errors import InputError
from vrworkbench.files.tables import read_table

RANDOM = np.random.default_rng(4)
TIP, SHIFT = (0.01, 0.02, 0.15), (1.0, 2.0, 3.0)
POSES = pivoting(np.array(TIP), np.array(SHIFT), RANDOM.uniform(-0.5, 0.5, (12, 3)))
POINTS = RANDOM.uniform(-1, 1, (6, 3))
PAIRS = np.hstack([POINTS, POINTS + SHIFT])


@pytest.fixture
def solved(tmp_path):
    def solved(procedure, values, header="", **options):
        table = read_table(save(tmp_path / "samples.csv", values, header))
        return solve(procedure, table, Options(**options)).outcome.values

    return solved


def shuffled(values, names):
    order = np.random.default_rng(0).permutation(len(names))
    return values[:, order], ",".join(np.array(names)[order]).upper()


@pytest.mark.parametrize(
    ("values", "header"),
    [
        (rows(POSES), ""),
        (POSES[:, :3].reshape(-1, 12), ""),
        (POSES.reshape(-1, 16), ""),
        shuffled(rows(POSES), POSE),
        shuffled(POSES[:, :3].reshape(-1, 12), MATRIX),
        shuffled(rows(POSES), [f"tool {name}" for name in POSE]),
        (rows(POSES)[:, [6, 3, 4, 5, 0, 1, 2]], "Q0,Qx,Qy,Qz,Tx,Ty,Tz"),
        (np.column_stack([np.arange(12), rows(POSES), np.ones(12)]), "time,x,y,z,qx,qy,qz,qw,quality"),
        (rows(POSES) * (1000, 1000, 1000, 1, 1, 1, 1), "x (mm),y (mm),z (mm),qx,qy,qz,qw"),
    ],
)
def test_poses(solved, values, header):
    np.testing.assert_allclose(solved("pivot", values, header)["tip"], TIP, atol=1e-7)


@pytest.mark.parametrize(
    ("values", "header"),
    [
        (PAIRS, ""),
        (PAIRS, "a,b,c,d,e,f"),
        (PAIRS, "x,y,z,x,y,z"),
        (PAIRS, "x,y,z,X,Y,Z"),
        (PAIRS, "x_in,y_in,z_in,x_out,y_out,z_out"),
        (PAIRS, "proxy_x,proxy_y,proxy_z,zone_x,zone_y,zone_z"),
        (PAIRS[:, [2, 0, 1, 5, 4, 3]], "ct_z,ct_x,ct_y,world_z,world_y,world_x"),
        (PAIRS[:, [0, 3, 1, 4, 2, 5]], "x1,x2,y1,y2,z1,z2"),
        (np.column_stack([np.arange(6), PAIRS]), ",x1,y1,z1,x2,y2,z2"),
        (np.column_stack([np.arange(1, 7), PAIRS]), ""),
        (PAIRS * np.repeat([1 / 0.0254, 1000], 3), "x [in],y [in],z [in],x [mm],y [mm],z [mm]"),
    ],
)
def test_point_pairs(solved, values, header):
    np.testing.assert_allclose(solved("register", values, header)["position"], SHIFT, atol=1e-7)


def test_each_side_may_have_its_own_unit(solved):
    found = solved("register", PAIRS * np.repeat([1 / 0.0254, 1000], 3), units=Units("in", "mm"))
    np.testing.assert_allclose(found["position"], SHIFT, atol=1e-7)


def test_pose_pairs_in_any_order_and_with_a_delay(solved):
    def waving(times):
        return matrices(
            0.6 * np.sin(np.outer(times, (2.1, 3.3, 1.3))), 0.2 * np.cos(np.outer(times, (1, 2, 3)))
        )

    times = np.arange(0, 4, 0.02)
    values = np.column_stack(
        [times, rows(waving(times)), rows(waving(times - 0.04) @ matrices([0, 1, 0], TIP))]
    )
    names = ["time", *(f"{side}_{name}" for side in ("hand", "eye") for name in POSE)]
    found = solved("hand-eye", *shuffled(values, names))
    assert found["delay"] == pytest.approx(0.04, abs=0.0005)
    np.testing.assert_allclose(found["position"], TIP, atol=0.0005)


@pytest.mark.parametrize(
    ("procedure", "values", "header", "message"),
    [
        ("pivot", PAIRS, "", "6 columns.*x,y,z,qx"),
        ("pivot", rows(POSES), "x,y,z,qx,qy,qz,w2", "Use the names"),
        ("pivot", rows(POSES) * (np.arange(12) != 4)[:, None], "", "line 5: .*not a unit quaternion"),
        ("pivot", POSES[:, [0, 2, 1]].reshape(-1, 12), "", "line 1: .*mirrored"),
        ("pivot", POSES[:, :, :3].reshape(-1, 12) * 2, "", "line 1: .*not a rotation"),
        ("register", PAIRS[:, :5], "", "six columns"),
        ("register", PAIRS * 1e200, "", "line 1: .*no position"),
        ("hand-eye", rows(POSES), "", "twice"),
        ("screens", np.column_stack([POINTS, 1000 + POINTS[:, :2]]), "x,y,z,u,v", "line 2: .*pixels"),
    ],
)
def test_wrong_tables_are_named(solved, procedure, values, header, message):
    with pytest.raises(InputError, match=message):
        solved(procedure, values, header)
