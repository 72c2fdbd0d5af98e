"""Plain shafts, pegs and screws after a plain import, at the edges of their sizes. In millimetres."""

import math

import pytest
from pytest import approx
from support import finding
from support.bench import Bench, at
from support.designs import ASKEW, MM, Design, box, imported, rod

from vrworkbench.scene.reading import read_scene


@pytest.mark.parametrize(("sides", "turned"), [(6, 0), (48, 90)])
def test_a_hand_may_twist_with_no_pull_at_all(tmp_path, sides, turned):
    peg = rod(20, -20, 20, sides=sides)
    solids = {"block": box((-30, -30, -30), (30, 30, 0)) - peg, "peg": peg}
    bench = Bench(scene=read_scene(finding.imported(tmp_path, solids)))
    before = bench.simulation.pose("peg")
    bench.grab("peg", at()).go(at(turn=(0, 0, 90)), 1.0)
    x, y, _ = (bench.simulation.pose("peg") @ before.inverse()).turn((1, 0, 0))
    assert math.degrees(math.atan2(y, x)) == approx(turned, abs=1)


def test_a_narrow_block_is_no_nut_on_its_shaft(tmp_path):
    solids = {"block": box((-17, -17, -55), (17, 17, 0)) - rod(20, -50, 1), "shaft": rod(19.8, -50, 20)}
    assert Design(imported(tmp_path, solids)[0]).take("shaft").lead(turn=120).angle("shaft") == approx(
        120, abs=1
    )


def test_a_spacer_on_the_block_does_not_lock_its_shaft(tmp_path):
    solids = {
        "block": box((-30, -30, -30), (30, 30, 0)) - rod(20.2, -20, 1),
        "shaft": rod(20, -20, 40),
        "spacer": rod(30, 0, 10) - rod(20.2, -1, 11),
    }
    design = Design(imported(tmp_path, solids)[0]).take("shaft")
    assert design.lead(turn=120).angle("shaft") == approx(120, abs=1)


def test_a_shaft_with_a_screw_in_its_end_keeps_its_bearing(tmp_path):
    solids = {
        "block": box((-30, -30, -30), (30, 30, 0)) - rod(16.2, -31, 1),
        "shaft": rod(16, -40, 30) + rod(22, -46, -30) - rod(6.2, 14, 31),
        "washer": rod(24, 30, 32) - rod(6.4, 29, 33),
        "screw": rod(6, 17, 33) + rod(10, 32, 38),
    }
    mates = imported(tmp_path, solids)[0].mates
    assert [mate.kind for mate in mates if mate.parts == ("block", "shaft")] == ["cylindrical"]


@pytest.mark.parametrize(("mouth", "height"), [(39.6, 8), (40, 60)])
def test_coarse_facets_in_its_bore_do_not_let_a_rotor_through_a_smaller_mouth(tmp_path, mouth, height):
    housing = rod(60, -6, 32) - rod(40, 0, 28, sides=20) - rod(mouth, 19, 40, sides=20)
    design = Design(imported(tmp_path, {"housing": housing, "rotor": rod(40, 0, 20, sides=20)})[0])
    assert design.take("rotor").lead(turn=50).angle("rotor") == approx(50, abs=1)
    assert design.lead(60, turn=72).wait(0.3).height("rotor") == approx(height, abs=0.1)


@pytest.mark.parametrize("sides", [32, 96])
def test_a_small_screw_that_is_rocked_does_not_catch_in_its_tap_hole(tmp_path, sides):
    housing = box((-5, -5, -7.5), (5, 5, 2.55)) - rod(1.6, -4.25, 1) - rod(5, 0, 2.05) - rod(2.7, 1, 9)
    screw = rod(2, -3.5, 0.1, sides=sides) + rod(3.7, 0, 1.3, sides=6)
    design = Design(imported(tmp_path, {"housing": housing, "screw": screw})[0]).take("screw")
    for step in range(100):
        tilt = min(step, 25)
        turn = (tilt * math.cos(step / 5), tilt * math.sin(step / 5), 2 * step)
        design.go(ASKEW @ at(z=0.2 * step * MM, turn=turn), 0.008, then=0)
    assert design.lead(0, seconds=1).wait(0.3).height("screw") == approx(0, abs=0.05)
