"""Faults that only look like something harmless, each beside its sound twin. In millimetres."""

import pytest
from support.finding import imported
from support.solids import ASKEW, assembly, mesh_of
from support.workshop import along_x, along_y, at, box, cut, cyl, join, screw, tube

from vrworkbench.cad.fasteners.recognition import recognise
from vrworkbench.geometry.surface import surface_of
from vrworkbench.review.checking.check import check_scene
from vrworkbench.scene.reading import read_scene


def faults(folder, solids):
    found = check_scene(read_scene(imported(folder, solids)), effort=0.05)
    assert found.faults or not found.undecided
    return [fault.kind for fault in found.faults]


@pytest.mark.parametrize(
    ("name", "shank", "bore", "found"),
    [
        ("part", 26.67, 25.4, ["interference"]),
        ("part", 20, 18, ["interference"]),
        ("part", 20, 17.5, []),
        ("bolt", 20, 18, []),
        ("part", 8, 6.8, []),
        ("shaft", 8, 6.8, ["interference"]),
    ],
)
def test_a_plain_head_does_not_make_a_screw_of_a_shaft_that_is_too_thick(tmp_path, name, shank, bore, found):
    block = box((-50, 50), (-50, 50), (-2 * shank, 0)) - cyl(bore / 2, -99, 1)
    headed = cyl(shank / 2, -2 * shank, 0) + cyl(0.75 * shank, 0, 0.6 * shank)
    assert faults(tmp_path, {"block": block, name: headed}) == found


def eccentric(pad):
    frame = join(
        box((-60, 60), (-60, 60), (-12, 0)),
        box((-60, 60), (-60, 60), (22, 34)),
        box((-60, -50), (-60, 60), (0, 22)),
        box((-10, 10), (pad, 60), (0, 16)),
    )
    disc = cyl(28, 6, 16, 14) + cyl(11, 0.2, 21.8) - cyl(5.985, -1, 23)
    return {"frame": frame - cyl(6.05, -13, 35), "disc": disc, "shaft": cyl(6, -20, 40)}


@pytest.mark.parametrize(("pad", "found"), [(44, []), (39, ["motion"])])
def test_an_eccentric_must_go_round_however_great_its_throw(tmp_path, pad, found):
    assert faults(tmp_path, eccentric(pad)) == found


@pytest.mark.parametrize("fixed", [["frame"], []])
@pytest.mark.parametrize(("pad", "found"), [(44, []), (39, ["motion"])])
def test_so_must_one_in_a_scene_that_lists_no_mates(fixed, pad, found):
    verdict = check_scene(*assembly(eccentric(pad), fixed, ASKEW), effort=0.05)
    assert [fault.kind for fault in verdict.faults] == found and not verdict.undecided
    assert any("lists no mates" in line for line in verdict.assumptions)


def test_but_not_a_key_that_is_turned_past_a_ward_to_get_in():
    lock = cut(cyl(40, -30, 0), cyl(5.1, -31, 1), box((0, 26), (-2.2, 2.2), (-20, 1)))
    lock -= cyl(26, -20, -10) ^ box((-40, 40), (0, 40), (-30, 0))
    key = cyl(5, -30, 30) + at(box((0, 25), (-2, 2), (-19.8, -10.2)), turn=90)
    verdict = check_scene(*assembly({"lock": lock, "key": key}, ["lock"], ASKEW), effort=0.05)
    assert verdict.verdict == "buildable" and any("for a key" in line for line in verdict.assumptions)


@pytest.mark.parametrize(("stop", "found"), [(94, []), (90, ["motion"])])
def test_a_follower_is_lifted_though_a_facet_of_its_cam_lies_flat_on_it(tmp_path, stop, found):
    frame = join(box((-50, 115), (-50, 50), (-12, 0)), box((50, 70), (-12, 12), (-1, 22))) - along_x(
        cyl(4.05, 49, 71), z=10
    )
    cam = at(cyl(26, 5, 15).rotate((0, 0, 3.75)), -6) + tube(5.985, 11, 0, 18)
    solids = {
        "frame": cut(frame, cyl(6, -13, 1), cyl(3, -13, 1, stop + 6)),
        "stop": cyl(3, -12, 0.1, stop + 6) + cyl(6, 0, 20, stop + 6),
        "cam": cam - cyl(5.985, -1, 20),
        "shaft": cyl(6, -20, 30),
        "follower": along_x(cyl(4, 20, 80), z=10) + box((20, 23), (-16, 16), (5, 15)),
    }
    assert faults(tmp_path, solids) == found


def test_a_screw_that_only_a_long_search_frees_is_still_a_fault_of_its_tool(tmp_path):
    tunnel = cyl(6, 0, 12) + box((0, 40), (-5.75, 5.75), (0, 12))
    frame = cut(box((-25, 25), (-25, 25), (-10, 18)), tunnel.rotate((0, 0, 17)), cyl(2.1, -8, 1))
    assert faults(tmp_path, {"frame": frame, "screw": screw(2.5, -4, 0)}) == ["tool"]


@pytest.mark.parametrize(("post", "pin", "found"), [(52, True, []), (48, True, ["motion"]), (48, False, [])])
def test_an_arm_on_a_stud_must_go_round_if_it_has_a_cranks_pin(tmp_path, post, pin, found):
    frame = join(box((-75, 75), (-75, 75), (-15, 0)), cyl(5, -1, 13), box((-70, -post), (-4, 4), (-1, 14)))
    arm = join(
        box((0, 44), (-6, 6), (6, 12)), cyl(6, 6, 12, 44), cyl(10, 0, 12), cyl(5, 6, 12 + 30 * pin, 44)
    )
    assert faults(tmp_path, {"frame": frame, "arm": arm - cyl(5.05, -1, 20)}) == found


@pytest.mark.parametrize(("boss", "found"), [(3, []), (5, ["motion"])])
def test_a_geneva_wheel_is_run_through_every_index(tmp_path, boss, found):
    throw = 60 / 2**0.5
    wheel = cyl(throw, 12, 18)
    for turn in range(0, 360, 90):
        slot = (cyl(3.15, 11, 19, 59 - throw) + cyl(3.15, 11, 19, 60)).hull()
        wheel = cut(wheel, at(slot, turn=turn + 45), at(cyl(throw - 7.8, 11, 19, 60), turn=turn))
    wheel = join(wheel, cyl(4.95, -15, 13), cyl(6, 0, 13), cyl(2, 4, 13, 15))
    driver = join(
        *(cyl(4.95, -22, 3), cyl(7, 0, 3), box((0, throw + 4), (-5, 5), (2, 3.5)), cyl(3, 3, 18, throw)),
        *(cyl(6, 2, 12), cyl(throw - 8, 11, 18) - cyl(throw + 0.5, 10, 19, 60)),
    )
    base = cut(box((-55, 125), (-65, 65), (-15, 0)), cyl(5, -16, 1), cyl(5, -16, 1, 60))
    base += at(cyl(2, -1, boss, 15), 60, turn=130) + at(cyl(2, -1, boss, 15), 60, turn=-130)
    solids = {"base": base, "driver": at(driver, turn=180), "wheel": at(wheel, 60)}
    assert faults(tmp_path, solids) == found


@pytest.mark.parametrize(("depth", "drives"), [(12, None), (5, ["slot"])])
def test_a_pistons_slot_for_its_rod_takes_no_screwdriver(depth, drives):
    solid = cyl(14, 0, 20) - box((-20, 20), (-2.2, 2.2), (20 - depth, 21))
    found = recognise(surface_of(mesh_of(solid)))
    assert (found and [drive.kind for drive in found.drives]) == drives


def test_nor_do_its_pocket_and_the_hole_for_its_pin_make_a_cross():
    solid = cut(cyl(13, 0, 20), box((-9, 9), (-3.3, 3.3), (5, 21)), along_y(cyl(3, -20, 20), z=12))
    assert recognise(surface_of(mesh_of(solid))) is None
