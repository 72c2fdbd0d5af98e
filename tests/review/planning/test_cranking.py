"""Parts that go in, and screws that are reached, only once a shaft has been turned. In millimetres."""

import numpy as np
import pytest
from support.assembling import misplacements
from support.finding import imported
from support.hard_pairs import askew
from support.in_process import run_json
from support.workshop import along_x, at, box, butterfly, cyl, hexagon

from vrworkbench.review.checking.check import check_scene
from vrworkbench.scene.reading import read_scene


def flywheel(window):
    """Its screw is under a rim, which may have a hole a third of a turn away."""
    case = cyl(60, -10, 36) - cyl(52, 0, 28) - cyl(8.03, -11, 40) - box((-70, 70), (-70, -48), (0, 28))
    case -= at(cyl(window, 20, 40, 30), turn=120)
    wheel = cyl(45, 0.5, 16) + cyl(8, -10, 1) - cyl(2.5, 3, 17, 30)
    screw = cyl(3, 5, 16, 30) + cyl(5, 16, 22, 30) - hexagon(5, 18, 23, 30)
    return {"case": case, "wheel": wheel, "screw": screw}


def collar(window):
    """A short set screw in a well, whose wall may have a hole for the key."""
    well = cyl(40, -10, 50) - cyl(19, 0, 51) - cyl(5.03, -11, 1)
    well -= at(along_x(cyl(window, 0, 50), z=10), turn=130)
    hub = cyl(15, 0.2, 20) - cyl(5, -1, 21) - along_x(cyl(2.5, 0, 20), z=10)
    screw = along_x(cyl(3, 5, 13) - hexagon(3, 10, 14), z=10)
    return {"well": well, "shaft": cyl(5, -40, 30) + cyl(10, -40, -10.2), "hub": hub, "screw": screw}


def rail(length):
    """Its carriage stands over its screw, between two end stops."""
    base = box((-120, 120), (-40, 40), (-15, 25)) - box((-length - 0.2, length + 0.2), (-41, 41), (0, 26))
    track = box((-length, length), (-10, 10), (0, 10)) - cyl(2.25, -1, 11) - cyl(4, 5, 11)
    track -= box((-101, 101), (8, 11), (3, 6)) + box((-101, 101), (-11, -8), (3, 6))
    carriage = box((-20, 20), (-18, 18), (3.2, 20)) - box((-21, 21), (-10.1, 10.1), (5.8, 10.1))
    return {
        "base": base - cyl(1.65, -12, 1),
        "rail": track,
        "carriage": carriage - box((-21, 21), (-8.1, 8.1), (0, 6)),
        "screw": cyl(2, -7, 5) + cyl(3.5, 5, 9) - hexagon(3, 6.5, 10),
    }


def hub(hole):
    """A keeper's screw lies behind the flange of the axle that it keeps."""
    housing = cyl(50, -30, 0) - cyl(10.1, -40, 1) - cyl(15.2, -6.2, 1) - cyl(2.5, -18, 1, 35)
    return {
        "housing": housing,
        "keeper": box((11, 45), (-10, 10), (0, 5)) - cyl(3.3, -1, 9, 35),
        "axle": cyl(10, -25, 17) + cyl(55, 16, 26) + cyl(15, -6, -0.2) - at(cyl(hole, 10, 30, 35), turn=67),
        "screw": cyl(3, -11, 5, 35) + cyl(5, 5, 11, 35) - hexagon(5, 7, 12, 35),
    }


def scene_of(folder, solids):
    base = next(iter(solids))
    return imported(folder, {name: askew(solid, 3) for name, solid in solids.items()}, "--base", base)


def test_a_throttle_plate_goes_in_once_its_spindle_is_turned_and_hands_do_so(tmp_path):
    scene, out = scene_of(tmp_path, butterfly([(1.2, 5)])), tmp_path / "out"
    plate = run_json("plan", scene, "-o", out)["steps"][0]
    assert (plate["parts"], plate["turns_with"]) == (["plate"], ["spindle"])
    assert np.degrees(np.linalg.norm(plate["turns"][0][0])) == pytest.approx(90, abs=12)
    assert read_scene(out).guidance.plan.steps[0].turns_with == ("spindle",)
    parts = run_json("simulate", out, "--hands", out / "hands.csv")["parts"]
    assert max(misplacements(out, parts).values()) < 1e-3


def test_one_that_is_stopped_both_ways_does_not(tmp_path):
    scene = read_scene(scene_of(tmp_path, butterfly([(1.2, 5), (-5, -1.2)])))
    assert check_scene(scene, effort=0.02).verdict != "buildable"


@pytest.mark.parametrize(("window", "freed"), [(6, True), (4.5, False)])
def test_a_flywheels_screw_is_fitted_through_a_hole_in_the_case(tmp_path, window, freed):
    plan = check_scene(read_scene(scene_of(tmp_path, flywheel(window))), effort=0.05).plan
    steps = [step for step in plan.steps if step.parts == ("screw",)]
    assert [(step.turns_with, bool(step.tool)) for step in steps] == [(("wheel",), True)] * freed


@pytest.mark.parametrize(("window", "faults"), [(2.5, []), (1, ["tool"])])
def test_a_set_screw_is_turned_to_face_the_hole_for_its_key(tmp_path, window, faults):
    scene = scene_of(tmp_path, collar(window))
    found = check_scene(read_scene(scene), effort=0.05)
    assert [fault.kind for fault in found.faults] == faults
    if not faults:
        (shift,) = (shift for step in found.plan.steps for shift in step.tool_shifts)
        assert np.degrees(np.linalg.norm(shift.turn.by)) == pytest.approx(130, abs=3)
        steps = run_json("instructions", scene, "-o", tmp_path / "page.html")["steps"]
        assert "For the tool, turn" in (tmp_path / "page.html").read_text() and any(s["tool"] for s in steps)


@pytest.mark.parametrize(
    ("solids", "moved"),
    [
        (lambda: rail(100), "carriage"),
        (lambda: rail(35), None),
        (lambda: hub(6), "axle"),
        (lambda: hub(4), None),
    ],
    ids=["rail", "short rail", "hub", "small hole"],
)
def test_what_covers_a_screw_is_slid_or_turned_off_it(tmp_path, solids, moved):
    found = check_scene(read_scene(scene_of(tmp_path, solids())), effort=0.05)
    assert (found.verdict == "buildable") == bool(moved)
    if moved:
        (step,) = (step for step in found.plan.steps if step.parts == ("screw",))
        assert [shift.parts for shift in (*step.shifts, *step.tool_shifts)] == [(moved,)] * 2


@pytest.mark.parametrize(("baffle", "faults"), [(52, []), (48, ["motion"])])
def test_a_paddle_as_long_as_it_is_wide_is_no_throttle_plate(tmp_path, baffle, faults):
    tank = cyl(65, -8, 80) - cyl(60, 0, 90) - cyl(5.05, -9, 1) + box((baffle, 61), (-2, 2), (-1, 70))
    paddle = cyl(5, -30, 60) + cyl(10, 0, 30) + box((-2, 2), (-50, 50), (8, 30))
    found = check_scene(read_scene(scene_of(tmp_path, {"tank": tank, "paddle": paddle})), effort=0.05)
    assert [fault.kind for fault in found.faults] == faults
