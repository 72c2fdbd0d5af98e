"""Parts with much room and no way out are found trapped within the default budget."""

import pytest
from support.solids import ASKEW, Manifold, assembly, worst_growth
from support.workshop import box, circle, cut, cyl, hexagon

from vrworkbench.cad.overlaps.solids import bodies_of
from vrworkbench.review.budget import Budget
from vrworkbench.review.checking.check import check_scene
from vrworkbench.review.planning.caging import caging
from vrworkbench.review.planning.openings import find_openings


def blocks_on_a_shaft(collar):
    blocks = {f"block {z}": box((-25, 50), (-55, 55), (z, z + 30)) - cyl(10.03, -99, 99) for z in (-75, 45)}
    shaft = cyl(10, -100, 100) + cyl(35, 76, 86) + cyl(collar, -86, -76)
    return {"base": box((50, 60), (-70, 70), (-120, 120)), "shaft": shaft, **blocks}


def bolts_under_a_shelf(gap):
    base = box((-60, 60), (-40, 40), (0, 48 + gap)) - box((-61, 50), (-41, 41), (20, 38 + gap))
    solids = {"base": base, "clamp": box((-35, 35), (-20, 20), (20, 30))}
    for x in (-15, 15):
        solids["base"] -= cyl(3.4, 2, 21, x)
        solids["clamp"] -= cyl(4.5, 0, 50, x)
        solids[f"bolt {x}"] = cyl(4, 5, 31, x) + hexagon(13, 30, 35.3, x)
    return solids


@pytest.mark.long
@pytest.mark.parametrize(
    ("make", "trapping", "free"), [(blocks_on_a_shaft, 15, 10), (bolts_under_a_shelf, 9, 90)]
)
def test_one_part_holds_another_whatever_the_rest_do(make, trapping, free):
    verdicts = [check_scene(*assembly(make(size), ["base"], ASKEW)) for size in (trapping, free)]
    assert [{fault.kind for fault in each.faults} for each in verdicts] == [{"trapped"}, set()]
    assert verdicts[1].verdict == "buildable"


@pytest.mark.parametrize(("mouth", "verdict"), [(10.1, "buildable"), (9.5, "faulty")])
def test_a_ball_is_not_searched_in_turns_that_change_nothing(mouth, verdict):
    cage = (
        box((-15, 15), (-15, 15), (-15, 15))
        - Manifold.sphere(12, 32)
        - Manifold.cylinder(16, mouth, mouth, 48)
    )
    solids = {"cage": cage, "ball": Manifold.sphere(10, 48)}
    assert check_scene(*assembly(solids, ["cage"], ASKEW), effort=0.1).verdict == verdict


HOUSING = box((-65, 65), (-55, 55), (-5, 85)) - box((-60, 60), (-50, 50), (0, 80))
COVERED = cut(HOUSING, *(cyl(3, 70, 90, *at) for at in circle(35, 6)))
WHEEL = cyl(28, 0, 10) - cyl(5, -1, 11)
BRACKET = box((-30, 30), (-20, 20), (0, 6)) + box((-30, -24), (-20, 20), (0, 40))


def is_caged(host, part):
    scene, meshes = assembly({"host": host, "part": part}, ["host"], ASKEW)
    host, part = bodies_of(scene.parts, meshes, [ASKEW] * 2)
    return bool(caging(part, host, list(find_openings(host.form)), 1e-5, Budget(600)))


def test_a_block_is_stood_on_end_and_posted_through_the_one_opening_that_it_fits():
    case = HOUSING - box((-15.2, 15.2), (-17.2, 17.2), (70, 90)) - box((50, 70), (-20, 20), (20, 48))
    scene, meshes = assembly({"case": case, "block": box((0, 55), (-17, 17), (0, 30))}, ["case"], ASKEW)
    found = check_scene(scene, meshes, effort=0.1)
    assert found.verdict == "buildable" and worst_growth(scene, meshes, found.plan, step=2)[0] < 0.01


@pytest.mark.parametrize(("lip", "caged"), [(4.4, True), (5.05, False)])
def test_a_screws_head_is_caged_by_a_lip_that_its_shank_would_pass(lip, caged):
    housing = box((-24, 24), (-24, 24), (-20, 36)) - cyl(9, 0, 35) - cyl(lip, 1, 37)
    head = cyl(5, 0, 6) - hexagon(5, 3, 7, 0)
    assert is_caged(housing - cyl(3.2, -15, 1), head + cyl(3, -12, 0.1)) == caged


@pytest.mark.parametrize(("opening", "caged"), [(26, True), (30.5, False)])
def test_and_a_thin_disc_by_an_opening_that_it_cannot_pass_edgewise(opening, caged):
    assert is_caged(HOUSING - cyl(opening, 70, 90), cyl(30, 0, 1.5)) == caged


def test_a_screw_in_a_tap_hole_is_caged_too():
    housing = box((-24, 24), (-24, 24), (-20, 36)) - cyl(9, 0, 35) - cyl(4.4, 1, 37) - cyl(2.5, -15, 1)
    solids = {"housing": housing, "screw": cyl(5, 0, 6) - hexagon(5, 3, 7, 0) + cyl(3, -12, 0.1)}
    (fault,) = check_scene(*assembly(solids, ["housing"], ASKEW), effort=0.3).faults
    assert fault.kind == "trapped" and "No section" in fault.text


def test_a_wheel_in_a_roomy_housing_is_trapped_by_a_small_opening():
    solids = {"housing": COVERED - cyl(25, 70, 90), "wheel": WHEEL}
    (fault,) = check_scene(*assembly(solids, ["housing"], ASKEW), effort=0.3).faults
    assert (fault.kind, fault.parts) == ("trapped", ("wheel", "housing")) and "No section" in fault.text


@pytest.mark.parametrize(
    ("part", "opening", "caged"),
    [
        (WHEEL, cyl(28.1, 70, 90), False),
        (WHEEL, box((-28.1, 28.1), (-5.1, 5.1), (70, 90)), False),
        (WHEEL, box((-40, 40), (-4, 4), (70, 90)), True),
        (WHEEL, cyl(20, 70, 90) + box((50, 70), (-30, 30), (20, 32)), False),
        (WHEEL, cyl(20, 70, 90) + box((40, 70), (-30, 30), (60, 90)), False),
        (BRACKET, box((-15, 15), (-12, 12), (70, 90)), True),
        (BRACKET, box((-20.5, 20.5), (-6, 6), (70, 90)), False),
    ],
    ids=["round", "slot", "thin slot", "second opening", "notched edge", "window", "threaded through"],
)
def test_no_cage_is_claimed_where_there_is_a_way(part, opening, caged):
    assert is_caged(HOUSING - opening, part) == caged


def test_nor_for_a_link_that_can_come_off_its_host_astride_the_wall():
    wall = box((-65, 65), (-55, 55), (-5, 85)) - box((-62, 62), (-52, 52), (-2, 82))
    hook = cyl(30, 0, 8) - cyl(22, -1, 9) - box((0, 40), (-6, 6), (-1, 9))
    assert not is_caged(wall - cyl(9, 70, 90), hook)


@pytest.mark.parametrize(
    ("mouth", "slot", "caged"), [(16, 10, True), (17.6, 10, False), (16, 17.6, False)], ids=str
)
def test_a_hoop_is_caged_though_any_of_it_can_poke_out(mouth, slot, caged):
    housing = box((-30, 30), (-30, 30), (-5, 52)) - cyl(17.5, 0, 48) - cyl(14.5, -6, 1) - cyl(mouth, 47, 53)
    housing -= box((0, 31), (-slot, slot), (10, 22))
    assert is_caged(housing, cyl(17.5, 30, 41) - cyl(14.3, 29, 42)) == caged
