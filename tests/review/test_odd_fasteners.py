"""Fasteners that could pass for pins or blocks still need a tool."""

import pytest
from support.fasteners import bolt, hexagon, nut, plate, recess, screw, square, well
from support.solids import ASKEW, Manifold, assembly, block, rod

from vrworkbench.review.checking.check import check_scene


def faults(solids, fixed):
    verdict = check_scene(*assembly(solids, [fixed], ASKEW), effort=0.05)
    assert not verdict.undecided
    return [fault.kind for fault in verdict.faults]


@pytest.mark.parametrize(
    ("sunk", "roof", "found"), [(True, 95, ["tool"]), (True, 600, []), (False, 95, [])], ids=str
)
def test_a_head_with_a_recess_of_no_known_kind_is_no_pin(sunk, roof, found):
    head = rod(5.5, 0, 5) - (recess("star", 5.6, 5, 3) - rod(1, 0, 9) if sunk else Manifold())
    bridge = block((30, 40), (-40, 40), (60, roof)) + block((-40, 40), (-40, 40), (roof, roof + 9))
    solids = {"a": plate(6) + well(13, 70) + bridge, "b": head + rod(3, -12, 0.1)}
    assert faults(solids, "a") == found


@pytest.mark.parametrize("shape", ["hexagon", "square"])
@pytest.mark.parametrize(("width", "found"), [(19, ["tool"]), (45, [])])
def test_a_nut_on_a_stud_is_not_tightened_by_spinning_the_studs_host(shape, width, found):
    if shape == "hexagon":
        body, width = hexagon(13, 8, 14.4), width - 3
    else:
        body = square(13, 8, 14.4)
    solids = {
        "a": block((-40, 40), (-40, 40), (0, 48)) - rod(4.5, -1, 9) - rod(width / 2, 8, 49),
        "b": plate(6.8),
        "c": rod(4, -15, 18),
        "d": body - rod(3.4, 0, 20),
    }
    assert faults(solids, "a") == found


@pytest.mark.parametrize(
    ("caught", "trapped", "found"), [(True, False, []), (False, False, ["tool"]), (True, True, ["tool"])]
)
def test_a_carriage_bolt_is_held_by_its_neck_and_never_turned(caught, trapped, found):
    dome = Manifold.cylinder(4, 9, 5, 48) + square(8, -5, 0.1) + rod(4, -30, 0)
    upper = plate(12, 8) + square(14, -8, 0) - square(8.3, -9, 1) if caught else plate(12, 8)
    lower = plate(9, 16).translate((0, 0, -8)) - (hexagon(13.4, -25, -16) if trapped else rod(20, -25, -16))
    dowel = rod(3, -12, -7).translate((40, 0, 0))
    assert faults({"a": upper + dowel, "b": lower - dowel, "c": dome, "d": nut(-16)}, "a") == found


@pytest.mark.parametrize(("width", "found"), [(15.9, ["tool"]), (30, [])])
def test_a_strap_clamp_is_tightened_with_its_work_in_place(width, found):
    strap = block((-48, 48), (-20, 20), (24, 40)) - rod(4.4, 0, 41) - rod(width / 2, 32, 41)
    solids = {
        "table": plate(6.8, half=90),
        "heel": block((-48, -24), (-16, 16), (0, 24)),
        "work": block((24, 80), (-40, 40), (0, 24)),
        "strap": strap,
        "bolt": bolt(length=48).translate((0, 0, 32)),
    }
    verdict = check_scene(*assembly(solids, ["table"], ASKEW), effort=0.05)
    assert [fault.kind for fault in verdict.faults] == found and verdict.plan.order[0] == "bolt"


def test_a_large_star_is_reached_down_a_well():
    assert faults({"a": plate(8.5) + well(24, 110), "b": screw("star", 8.83, 10)}, "a") == []
