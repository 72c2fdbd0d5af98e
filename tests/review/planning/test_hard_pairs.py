"""Pairs as published files come: dense, askew, cracked, of any scale, and overlapping a little."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial import KDTree
from support import hard_pairs
from support.assembling import out_and_back
from support.in_process import run_json
from support.solids import ASKEW, assembly, block

from vrworkbench.cad.overlaps.solids import bodies_of
from vrworkbench.geometry.faceting import facet_sag
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import surface_of
from vrworkbench.review.planning.narrows import narrows_of
from vrworkbench.review.planning.planner import search_plan

_LONG = pytest.mark.long


def planned(folder, pair, seed=1, sunk=0.0, effort=1.0, unit="m"):
    meshes = list(hard_pairs.as_published(pair, seed, sunk))
    scene = hard_pairs.write_pair(folder, meshes, fixed=True, unit=unit)
    return run_json("plan", scene, "--effort", effort), meshes


@pytest.mark.parametrize(
    ("make", "sunk"),
    [
        (hard_pairs.claws, 0.001),
        pytest.param(lambda: hard_pairs.alpha(fineness=3), 0.002, marks=_LONG, id="alpha"),
        pytest.param(hard_pairs.double_alpha, 0, marks=_LONG),
        pytest.param(hard_pairs.maze, 0, marks=_LONG),
        pytest.param(hard_pairs.notched_rings, 0, marks=_LONG),
        (hard_pairs.flat_keys, 0),
        pytest.param(hard_pairs.jar, 0, marks=_LONG),
        pytest.param(hard_pairs.bulb, 0, marks=_LONG),
        pytest.param(hard_pairs.wood_screw, 0.001, marks=_LONG),
        pytest.param(lambda: hard_pairs.twisted_bar(play=0), 0.0005, marks=_LONG, id="no play"),
    ],
)
def test_the_path_is_fine_and_sinks_no_deeper_than_they_were_drawn(tmp_path, make, sunk):
    plan, meshes = planned(tmp_path, make(), sunk=sunk)
    assert plan["order"] == ["b"] and plan["steps"][0]["turns"]
    rows, start, worst = hard_pairs.path_faults(*meshes, plan["steps"][0]["path"], poses=40)
    assert rows <= 0.01 and worst <= 1.5 * start + 2e-4


def test_the_scraps_that_booleans_leave_do_not_pass_for_coarse_facets():
    """Or their sag would excuse a deep overlap anywhere on the way. The wire's own is about 0.004."""
    for vertices, faces in hard_pairs.as_published(hard_pairs.claws(), 2):
        assert facet_sag(surface_of(Mesh(vertices, faces))).max() < 0.005


@pytest.mark.parametrize("staked", [False, True])
def test_a_nut_too_thin_to_be_known_for_one_unscrews_in_one_move_unless_it_is_staked(staked):
    solids = dict(zip("ab", hard_pairs.thin_nut(0.12, 7, staked), strict=True))
    plan = search_plan(*assembly(solids, ["a"], ASKEW), effort=0.02).plan
    assert plan.order == ([] if staked else ["b"])
    if not staked:
        turn, move = (
            each @ ASKEW.matrix()[:3, 2] for each in (plan.steps[0].turns[-2].by, plan.steps[0].moves[-2])
        )
        assert move / turn == pytest.approx(-1.25e-3 / math.tau, rel=0.02) and move > 4e-3


@_LONG
def test_a_thread_that_is_drawn_a_little_sunk_may_still_brush_its_facets(tmp_path):
    assert planned(tmp_path, hard_pairs.bulb(), seed=5, sunk=0.001, unit="cm")[0]["order"] == ["b"]


def test_a_nut_whose_lands_outnumber_its_flanks_unscrews_in_one_move(tmp_path):
    plan, meshes = planned(tmp_path, hard_pairs.ball_screw(), effort=0.05)
    assert len(plan["steps"][0]["moves"]) <= 3
    assert hard_pairs.path_faults(*meshes, plan["steps"][0]["path"], poses=20)[2] < 2e-4


@pytest.mark.parametrize("press", [0.0, 0.015])
def test_a_helical_spline_that_is_pressed_in_is_not_pulled_through_its_teeth(press):
    teeth = 10 + 1.2 * np.clip(2 * np.cos(9 * np.arange(72) * math.tau / 72), -1, 1)
    hub = hard_pairs.rod(16, -6, 6) - hard_pairs._twisted(teeth + 0.02, -8, 8, 90, 90)
    solids = {"hub": hub, "shaft": hard_pairs._twisted(teeth + 2 * press, -8, 8, 90, 90)}
    plan = search_plan(*assembly(solids, ["hub"], ASKEW), effort=0.05).plan
    assert max(math.hypot(*each.by) for each in plan.steps[0].turns) > 0.8 * math.tau * 14 / 90


@_LONG
def test_a_hand_follows_the_path_out_and_back(tmp_path):
    plan, _ = planned(tmp_path, hard_pairs.alpha(), unit="cm")
    assert max(out_and_back(tmp_path / "scene.toml", plan, 0, tmp_path)) < 5e-4


@pytest.mark.parametrize(
    ("make", "effort"),
    [
        pytest.param(lambda: hard_pairs.claws(gap=0.3), 0.04, id="claws"),
        pytest.param(lambda: hard_pairs.alpha(gap=0.2), 0.3, marks=_LONG, id="alpha"),
        pytest.param(hard_pairs.linked_rings, 0.3, marks=_LONG),
    ],
)
def test_twins_stay_although_they_overlap_a_little(tmp_path, make, effort):
    assert planned(tmp_path, make(), sunk=0.001, effort=effort)[0]["blocked"] == ["b"]


@pytest.mark.parametrize(("side", "order"), [(10.0, ["b"]), (10.15, [])])
def test_a_slight_overlap_is_parted_only_if_a_nudge_ends_it(side, order):
    channel = block((-5, 15), (0, 40), (-5, 10)) - block((0, 10.03), (-1, 41), (0, 11))
    found = search_plan(
        *assembly(
            {"a": channel, "b": block(((10.03 - side) / 2, (10.03 + side) / 2), (0, 40), (-0.06, 10))}, ["a"]
        ),
        effort=0.01,
    )
    assert found.plan.order == order and [fault.kind for fault in found.faults] == ["interference"]


def test_every_notch_of_a_maze_is_found_though_they_lie_side_by_side():
    grid, notches = block((0, 62), (0, 62), (0, 4.6)), []
    for x, y in itertools.product(range(5, 62, 19), repeat=2):
        grid -= block((x, x + 14), (y, y + 14), (-1, 6))
    for bar, start in itertools.product(range(0, 62, 19), range(5, 62, 19)):
        ends = (start, start + 3.6), (bar - 0.01, bar + 5.01)
        grid -= block(*ends, (3.8, 6)) + block(*ends[::-1], (3.8, 6))
        notches += [(start + 1.8, bar + 2.5, 1.9), (bar + 2.5, start + 1.8, 1.9)]
    scene, meshes = assembly({"grid": grid}, ["grid"])
    found = 1000 * np.array(
        [each.point for each in narrows_of(bodies_of(scene.parts, meshes, [scene.parts[0].pose])[0])[1]]
    )
    assert KDTree(found).query(notches)[0].max() < 1.5 and KDTree(notches).query(found)[0].max() < 3
