import math
from copy import copy
from itertools import product

import numpy as np
import pytest
from manifold3d import Manifold
from pytest import approx
from support.aided import (
    DOWN,
    FLUSH_DEGREES,
    FLUSH_DISTANCE,
    UP,
    assert_flush,
    mesh_part,
    misfit,
    slab,
    snap_counts,
)
from support.bench import FLOOR, WEIGHTLESS, Bench, at, cube

from vrworkbench.scene.model import Part
from vrworkbench.simulation.aids.snaps import Pairing

GRAVITY = (0.0, 0.0, -9.81)
TILT = (9, -6, 12)
ABOVE = at(0.1, 0.1, 0.08)
WEST, SOUTH = slab("west", np.zeros(3), (1, 0, 0)), slab("south", np.zeros(3), (0, 1, 0))


def holding(*others, gravity=WEIGHTLESS, held=None, **options):
    held = held or cube(pose=ABOVE)
    return Bench(held, *others, gravity=gravity, aid="faces", **options).grab("cube", held.pose)


@pytest.mark.parametrize("gravity", [WEIGHTLESS, GRAVITY])
def test_a_tilted_cube_snaps_flush_slides_twists_and_stays_when_let_go(gravity):
    bench = holding(FLOOR, gravity=gravity).go(at(0.1, 0.1, 0.027, (10, 0, 0)), 0.2)
    assert_flush(bench)
    bench.move(at(0.2, 0, 0.04, (0, 0, 30)), 0.3)
    assert np.abs(bench.track("cube", 0.6)[:, 2] - 0.025).max() < FLUSH_DISTANCE
    assert bench.turn("cube") == approx([0, 0, 30], abs=FLUSH_DEGREES)
    bench.release().wait(0.4)
    assert bench.position("cube") == approx([0.2, 0, 0.025], abs=1e-5)
    assert snap_counts(bench) == [1, 0]


def test_faces_that_do_not_collide_do_not_snap():
    bench = holding(FLOOR).go(at(0.1, 0.1, 0.035), 0.2).go(at(0.1, 0.1, 0.026), 0.3)
    assert bench.position("cube")[2] == approx(0.026, abs=1e-5)
    assert snap_counts(bench) == []


def test_two_faces_leave_a_line_and_three_leave_nothing():
    bench = holding(FLOOR, WEST, SOUTH).go(at(0.1, 0.1, 0.024, TILT), 0.2, then=0)
    bench.go(at(0.024, 0.1, 0.03, TILT), 0.2).go(at(0.035, 0.15, 0.035, (-5, 8, -15)), 0.2)
    assert bench.position("cube") == approx([0.025, 0.15, 0.025], abs=FLUSH_DISTANCE)
    assert bench.turn("cube") == approx([0, 0, 0], abs=FLUSH_DEGREES)
    bench.go(at(0.03, 0.023, 0.03, TILT), 0.2, then=0.1).go(at(0.04, 0.04, 0.04, (-9, 9, 20)), 0.1)
    assert bench.position("cube") == approx([0.025] * 3, abs=FLUSH_DISTANCE)
    assert bench.turn("cube") == approx([0, 0, 0], abs=FLUSH_DEGREES)
    bench.go(at(0.06, 0.04, 0.04), 0.1)
    assert bench.position("cube") == approx([0.06, 0.025, 0.025], abs=FLUSH_DISTANCE)
    assert snap_counts(bench) == [1, 2, 3, 2]


@pytest.mark.parametrize("aid", ["faces", "plane"])
@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 40))])
def test_a_slanted_block_fits_a_slanted_corner(tmp_path, aid, seed):
    random = np.random.default_rng(seed)
    shear = np.eye(3) + np.triu(random.uniform(-0.4, 0.4, (3, 3)), 1)
    normals = np.linalg.inv(shear)
    corners = np.array(list(product([-0.03, 0.03], repeat=3))) @ shear.T
    block = mesh_part(tmp_path, "cube", Manifold.hull_points(corners), pose=at(*shear @ [0.1, 0.1, 0.1]))
    walls = [slab(str(index), np.zeros(3), normal) for index, normal in enumerate(normals)]
    bench = Bench(block, *walls, gravity=(WEIGHTLESS, GRAVITY)[seed % 2], aid=aid).grab("cube", block.pose)
    bench.go(at(*shear @ [0.027, 0.027, 0.027], random.uniform(-12, 12, 3)), 0.4)
    for _ in ("held", "let go"):
        for normal in normals:
            gap, degrees = misfit(bench.simulation.pose("cube"), corners[0], -normal, (0, 0, 0), normal)
            assert abs(gap) < FLUSH_DISTANCE and degrees < FLUSH_DEGREES
        bench.release().wait(0.2)


def test_a_face_at_an_angle_that_the_part_cannot_meet_is_left_alone():
    leaning = slab("leaning", np.array([0, 0.1, 0]), (1, 0, -0.2))
    bench = holding(FLOOR, leaning).go(at(0.1, 0.1, 0.024), 0.2, then=0).go(at(0.0345, 0.1, 0.03), 0.2)
    assert snap_counts(bench) == [1]
    assert_flush(bench)


@pytest.mark.parametrize("covered", [1, 0.25])
def test_it_lets_go_at_half_the_root_of_the_overlap(covered):
    base = cube("base", pose=at(0.1 + 0.05 * (1 - covered), 0.1, -0.025), fixed=True)
    limit = 0.5 * math.sqrt(covered * 0.05**2)
    bench = holding(base).go(at(0.1, 0.1, 0.024), 0.2, then=0.1).go(at(0.1, 0.1, 0.025 + 0.95 * limit), 0.1)
    assert_flush(bench)
    bench.go(at(0.1, 0.1, 0.025 + 1.05 * limit), 0.1)
    assert bench.position("cube")[2] == approx(0.025 + 1.05 * limit, abs=1e-5)
    assert snap_counts(bench) == [1, 0]


def test_it_needs_a_twentieth_of_overlap_to_snap_and_holds_until_none_is_left():
    bench = holding(cube("base", pose=at(0, 0.1, -0.025), fixed=True))
    bench.go(at(0.048, 0.1, 0.03), 0.1).go(at(0.048, 0.1, 0.0249), 0.05, then=0.1)
    assert snap_counts(bench) == []
    bench.go(at(0.046, 0.1, 0.0249), 0.05, then=0.1).go(at(0.0495, 0.1, 0.0249), 0.05, then=0.1)
    assert snap_counts(bench) == [1]
    bench.go(at(0.051, 0.1, 0.0249), 0.05, then=0.1)
    assert snap_counts(bench) == [1, 0]


def test_a_facet_that_catches_it_on_the_way_gives_way_to_the_face_that_it_then_meets():
    # A strip that leans by 8°, as a facet of something round does, meets the cube's side above the floor.
    facet = Part("facet", box=(0.01, 0.05, 0.008), pose=at(0.07, 0.1, 0.03, (0, -8, 0)), fixed=True)
    bench = holding(FLOOR, facet).go(at(0.105, 0.1, 0.032), 0.2).go(at(0.0995, 0.1, 0.032), 0.2)
    assert bench.turn("cube") == approx([0, -8, 0], abs=FLUSH_DEGREES)
    bench.go(at(0.102, 0.1, 0.024), 0.3)
    assert_flush(bench)
    assert snap_counts(bench) == [1, 1]


def test_the_overlap_is_never_less_than_the_estimate_that_stands_in_for_it(tmp_path, monkeypatch):
    ring = Manifold.cylinder(0.05, 0.03, 0.03, 24, True) - Manifold.cylinder(1, 0.015, 0.015, 24, True)
    held, block = (
        mesh_part(tmp_path, "cube", ring, pose=ABOVE),
        cube("block", pose=at(0.1, 0.1, -0.025), fixed=True),
    )
    estimate, pairs = Pairing.least_overlap, []

    def compared(pairing, piece):
        exact = copy(pairing).overlap(piece)
        pairs.append((estimate(pairing, piece), exact.area if exact else 0.0))
        return pairs[-1][0]

    monkeypatch.setattr(Pairing, "least_overlap", compared)
    bench = holding(block, held=held).go(at(0.1, 0.1, 0.024), 0.2, then=0.1)
    bench.go(at(0.13, 0.09, 0.025, (5, 0, 70)), 0.4, then=0).go(at(0.17, 0.1, 0.025), 0.3, then=0.1)
    assert snap_counts(bench) == [1, 0]
    assert all(least <= exact + 1e-12 for least, exact in pairs)
    assert sum(least > 0 for least, _ in pairs) > len(pairs) / 2


def test_it_slides_from_one_block_on_to_the_next_without_lifting():
    blocks = [cube(str(n), pose=at(0.1 + 0.05 * n, 0.1, -0.025), fixed=True) for n in range(3)]
    bench = holding(*blocks).go(at(0.1, 0.1, 0.024), 0.2).move(at(0.2, 0.1, 0.032), 0.5)
    # The guard against tunnelling gives it a small hop at each seam.
    assert np.abs(bench.track("cube", 0.7)[:, 2] - 0.025).max() < 0.15e-3
    assert_flush(bench)
    assert snap_counts(bench) == [1, 1, 1]
    assert bench.position("cube")[0] == approx(0.2, abs=1e-4)


@pytest.mark.parametrize(("degrees", "face"), [(38, DOWN), (52, (0, -1, 0))])
def test_of_two_candidates_the_better_aligned_wins(degrees, face):
    bench = holding(FLOOR).go(at(0.1, 0.1, 0.08, (degrees, 0, 0)), 0.1, then=0.1)
    assert_flush(bench.go(at(0.1, 0.1, 0.033, (degrees, 0, 0)), 0.2), face)


def test_faces_come_from_meshes_that_are_not_convex(tmp_path):
    step = Manifold.cube((0.3, 0.3, 0.1)).translate((-0.03, 0, -0.03)) - Manifold.cube((1, 1, 1))
    notched = Manifold.cube((0.05,) * 3, True) - Manifold.cube((1, 1, 1))
    held = mesh_part(tmp_path, "cube", notched.refine(6), pose=ABOVE)
    bench = holding(mesh_part(tmp_path, "step", step.refine(6), fixed=True), held=held, gravity=GRAVITY)
    bench.go(at(0.024, 0.1, 0.024, TILT), 0.3)
    assert_flush(bench)
    assert_flush(bench, (-1, 0, 0), normal=(1, 0, 0))


def test_a_cube_with_rounded_edges_snaps_on_its_face_and_not_on_a_facet(tmp_path):
    balls = [Manifold.sphere(0.004, 16).translate(corner) for corner in product([-0.021, 0.021], repeat=3)]
    bench = holding(FLOOR, held=mesh_part(tmp_path, "cube", Manifold.batch_hull(balls), pose=ABOVE))
    assert_flush(bench.go(at(0.1, 0.1, 0.026, (15, 0, 0)), 0.3))


def test_a_long_plank_snaps_when_one_end_touches():
    plank = Part("cube", box=(0.4, 0.02, 0.01), pose=at(z=0.15))
    assert_flush(holding(FLOOR, held=plank).go(at(z=0.07, turn=(0, 20, 0)), 0.3, then=0.5), depth=0.005)


def test_a_ball_has_no_faces():
    bench = holding(FLOOR, held=Part("cube", sphere=0.025, pose=ABOVE)).go(at(0.1, 0.1, 0.024), 0.2)
    assert snap_counts(bench) == []


@pytest.mark.parametrize("gravity", [WEIGHTLESS, GRAVITY])
def test_it_snaps_to_a_loose_part(gravity):
    base = cube("base", pose=at(0.1, 0.1, -0.025))
    bench = holding(base, slab("table", np.array([0, 0, -0.05]), UP), gravity=gravity)
    bench.go(at(0.11, 0.1, 0.026, TILT), 0.3).release().wait(0.3)
    under = bench.simulation.pose("base")
    assert_flush(bench, point=under.apply((0, 0, 0.025)), normal=under.turn(UP))
    assert bench.position("base") == approx([0.1, 0.1, -0.025], abs=2e-4)


def test_a_loose_part_can_still_be_pushed_along():
    bench = holding(FLOOR, cube("other", pose=at(0.2, 0.1, 0.025)), gravity=GRAVITY)
    bench.go(at(0.1, 0.1, 0.024), 0.2, then=0).go(at(0.3, 0.1, 0.03), 0.6)
    assert bench.position("other")[0] == approx(0.33, abs=0.01)


def test_a_part_let_go_on_a_wall_falls():
    bench = holding(WEST, gravity=GRAVITY).go(at(0.024, 0.1, 0.1, TILT), 0.2)
    assert_flush(bench, (-1, 0, 0), normal=(1, 0, 0))
    assert bench.release().wait(0.15).position("cube")[2] < 0.03


def test_a_tray_lifts_what_lies_on_it():
    tray = Part("cube", box=(0.2, 0.2, 0.01), pose=at(z=0.005))
    bench = holding(FLOOR, cube("load", pose=at(z=0.035), mass=0.1), held=tray, gravity=GRAVITY)
    bench.go(at(z=0.2), 0.4, then=0.8)
    assert bench.position("load")[2] == approx(0.23, abs=0.002)


def test_a_part_too_heavy_to_lift_is_still_drawn_flush_against_friction():
    crate = cube(edge=0.2, pose=at(0.15, 0.1, 0.1), mass=40)
    bench = holding(FLOOR, WEST, held=crate, gravity=GRAVITY).go(at(0.1, 0.1, 0.1, (0, 0, 6)), 0.6, then=1)
    assert_flush(bench, (-1, 0, 0), normal=(1, 0, 0), depth=0.1)
