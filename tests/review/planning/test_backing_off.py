"""A screw with no room to leave its part is backed off, and comes out with it. In millimetres."""

import pytest
from support.assembling import misplacements
from support.fasteners import screw
from support.finding import imported
from support.hard_pairs import askew
from support.in_process import run_json
from support.solids import ASKEW, assembly, block, rod

from vrworkbench.review.checking.check import check_scene


def under_a_roof(key_hole=3.5, length=14):
    frame = block((-50, 50), (-50, 50), (-30, 42)) - block((-40, 51), (-40, 40), (0, 28))
    return {
        "frame": frame - rod(2.5, -28, 1) - rod(key_hole, 27, 50),
        "block": block((-12, 12), (-12, 12), (0, 26)) - rod(3.3, -1, 30) - rod(5.5, 5, 30),
        "screw": screw(length=length).translate((0, 0, 5)),
    }


@pytest.mark.parametrize(
    ("key_hole", "length", "faults"),
    [(3.5, 14, set()), (1, 14, {"tool"}), (3.5, 25, {"trapped"})],
    ids=["reached", "no way for the key", "too long to leave its thread"],
)
def test_it_must_leave_its_thread_and_a_tool_must_reach_it(key_hole, length, faults):
    found = check_scene(*assembly(under_a_roof(key_hole, length), ["frame"], ASKEW), effort=0.03)
    assert (found.verdict == "buildable") == (not faults)
    assert {fault.kind for fault in found.faults} - {"trapped"} == faults - {"trapped"}
    assert bool(found.plan.steps and found.plan.steps[0].backed_off) == (length == 14)


def test_hands_and_instructions_hold_it_back_on_the_way_in(tmp_path):
    solids = {name: askew(each, 3) for name, each in under_a_roof().items()}
    scene = imported(tmp_path, solids, "--base", "frame")
    step = run_json("plan", scene, "-o", out := tmp_path / "out")["steps"][0]
    assert step["tool"] and [shift["parts"] for shift in step["shifts"]] == [["screw"]]
    parts = run_json("simulate", out, "--hands", out / "hands.csv")["parts"]
    assert max(misplacements(out, parts).values()) < 1e-3
    run_json("instructions", scene, "-o", tmp_path / "a.html")
    assert "Hold screw back" in (tmp_path / "a.html").read_text()


def engine(eye):
    """The rod lies 10° off a bore of 22, which is open at both ends and hides the piston's pin."""
    rod_ = (
        block((-48, 0), (-2.5, 2.5), (-3, 3)) + rod(5.5, -3, 3) + rod(eye / 2, -3, 3).translate((-48, 0, 0))
    )
    rod_ -= rod(3.03, -4, 4) + rod(4, -4, 4).translate((-48, 0, 0))
    piston = rod(11, -8, 12).rotate((0, 90, 0)) - block((-9, 7), (-7, 7), (-3.3, 3.3)) - rod(3, -12, 12)
    frame = block((-22, 40), (-20, 20), (-20, 20)) + block((-90, -21), (-30, 30), (-20, -14))
    # A post keeps the piston from going far enough in to show its pin.
    frame += block((-90, -66), (-30, 30), (-15, 25)) + block((-90, -21), (-30, 30), (14, 25))
    frame -= rod(11.05, -23, 41).rotate((0, 90, 0))
    return {"frame": frame, "piston": piston, "pin": rod(3, -10, 10), "rod": rod_.rotate((0, 0, 10))}


def test_a_piston_takes_its_rod_out_once_that_is_swung_into_line(tmp_path):
    scene = imported(tmp_path, {name: askew(solid, 2) for name, solid in engine(15).items()})
    plan = run_json("plan", scene, "-o", tmp_path / "plan")
    first = plan["steps"][0]
    assert not plan["blocked"] and sorted(first["parts"]) == ["pin", "piston", "rod"]
    assert "rod" in first["shifts"][0]["parts"] and first["parts"][0] not in first["shifts"][0]["parts"]
    parts = run_json("simulate", tmp_path / "plan", "--hands", tmp_path / "plan" / "hands.csv")["parts"]
    assert max(misplacements(tmp_path / "plan", parts).values()) < 3e-4
    run_json("instructions", scene, "-o", tmp_path / "page.html")
    assert "rod straight until" in (tmp_path / "page.html").read_text()


def test_but_not_if_the_big_end_is_wider_than_the_bore(tmp_path):
    plan = run_json("plan", imported(tmp_path, engine(23)), "--effort", 0.02)
    assert "rod" in plan["blocked"]
