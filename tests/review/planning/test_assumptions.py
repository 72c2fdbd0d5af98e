"""Units and flexible parts, each beside a twin that must stay a fault."""

from itertools import pairwise

import manifold3d
import numpy as np
import pytest
from msgspec.structs import replace
from support import workshop
from support.fasteners import bolt, hexagon, plate, screw
from support.hard_pairs import wire
from support.solids import ASKEW, Manifold, assembly, block, rod

from vrworkbench.review.checking.check import check_scene
from vrworkbench.scene.assumptions import Assumption
from vrworkbench.scene.mechanisms import Bearing
from vrworkbench.scene.model import Group

SHAFT = rod(10, 0, 40) - (rod(11, 30, 31.3) - rod(9.3, 0, 40))
RING = rod(12, 30, 31.2) - rod(9.3, 0, 40)
CLIP = RING - block((5, 15), (-1.5, 1.5), (0, 40))
CAN = rod(10, 0, 30, 24) - rod(8, 2, 28, 24) - rod(2, 20, 31, 24)
ROTOR = rod(7.9, 2, 28, 24) + rod(2, 2, 40, 24)
STAND = {"base": block((-30, 30), (-30, 30), (-5, 0)), "foot": block((20, 30), (20, 30), (0, 5))}


def checked(solids, fixed, *assumptions, group=None):
    scene, meshes = assembly(solids, [fixed], ASKEW, assumptions=assumptions)
    if group:
        parts = [
            replace(part, parent=group) if part.name in ("can", "rotor") else part for part in scene.parts
        ]
        scene = replace(scene, parts=tuple(parts), groups=(Group(group),))
    return check_scene(scene, meshes, effort=0.02)


def test_a_circlip_is_spread_and_a_closed_ring_or_one_said_to_be_rigid_is_trapped():
    found = checked({"shaft": SHAFT, "a": CLIP}, "shaft")
    assert (found.verdict, found.plan.steps[0].springs_past) == ("buildable", ("shaft",))
    assert found.assumptions == ("a: flexible, having the shape of a split ring.",)
    assert checked({"shaft": SHAFT, "a": RING}, "shaft").plan.blocked == ["a"]
    assert checked({"shaft": SHAFT, "a": CLIP}, "shaft", Assumption("rigid", ("a",))).plan.blocked == ["a"]


@pytest.mark.parametrize(("collar", "passes"), [(10.3, True), (12.5, False), (20, False)])
def test_a_circlip_passes_a_collar_only_if_it_would_spring_back(collar, passes):
    found = checked({"shaft": SHAFT + rod(collar, 36, 40) + rod(collar, 0, 4), "a": CLIP}, "shaft")
    assert (found.verdict == "buildable") == passes


@pytest.mark.parametrize(("size", "slit", "faults"), [(2.7, 0.8, 0), (2.7, 0, 1), (3.3, 0.8, 1)])
def test_a_spring_pin_is_squeezed_into_its_hole(size, slit, faults):
    pin = rod(size, -22, -2) - rod(size - 1, -30, 0)
    found = checked(
        {"plate": plate(5), "a": pin - block((0, 9), (-slit, slit), (-30, 0)) if slit else pin}, "plate"
    )
    assert [fault.kind for fault in found.faults] == ["interference"] * faults


@pytest.mark.parametrize(
    ("name", "soft"),
    [
        ("Timing belt GT2", True),
        ("seal_front (2)", True),
        ("rubber foot", True),
        ("belt_guard", False),
        ("SpringHanger", False),
        ("seal for cover", True),
        ("collar_for_spring", False),
        ("hose", True),
        ("hose_flange", False),
    ],
)
def test_a_part_that_is_only_named_after_a_soft_one_is_not_soft(name, soft):
    found = checked({"plate": plate(40), name: rod(20.5, -10, 0)}, "plate")
    assert (found.verdict == "buildable") == soft


def test_a_press_fit_is_told_of():
    found = checked({"plate": plate(40), "shaft": rod(20.08, -10, 50)}, "plate")
    assert found.verdict == "buildable" and found.assumptions[0].startswith("Press fits")


@pytest.mark.parametrize(
    ("size", "length", "flats", "bore", "faults"),
    [
        (6, 25, 10, 4.917, []),
        (6, 25, 10, 6, []),
        (6, 25, 8, 5, ["interference"]),
        (10, 25, 13, 8, ["interference"]),
        (6, 25, 13, 8, ["tool"]),
        (6, 14, 10, 6, ["tool"]),
        (6, 17, 10, 6, []),
    ],
)
def test_a_nut_must_be_of_its_bolts_size_and_within_its_reach(size, length, flats, bore, faults):
    nut = hexagon(flats, -14 - 0.52 * flats, -14) - rod(bore / 2, -99, 0)
    solids = {"plate": plate(1.1 * size, 14), "bolt": bolt(size, {6: 10, 10: 16}[size], length), "nut": nut}
    assert [fault.kind for fault in checked(solids, "plate").faults] == faults


def test_a_squeezed_o_ring_is_no_interference_and_goes_in_on_its_piston():
    cord = manifold3d.CrossSection.circle(1.1, 16).translate((9, 15)).revolve(32)
    piston = rod(9.9, 5, 25, 32) - (rod(11, 13.7, 16.3, 32) - rod(7.95, 0, 30, 32))
    found = checked({"bore": rod(15, 0, 30, 32) - rod(10, 3, 31, 32), "piston": piston, "a": cord}, "bore")
    assert (found.verdict, found.plan.steps[0].parts) == ("buildable", ("piston", "a"))
    assert "an O-ring" in found.assumptions[0] and len(found.plan.steps[0].moves) == 1


def test_a_spring_is_squeezed_off_its_two_pegs():
    angles = np.linspace(0, 12 * np.pi, 97)
    coil = wire(
        np.column_stack((5 * np.cos(angles), 5 * np.sin(angles), 0.55 + angles * 28.9 / angles[-1])), 0.5, 8
    )
    frame = (
        block((-8, 14), (-8, 8), (-4, 34)) - block((-9, 10), (-9, 9), (0, 30)) + rod(4, 0, 3) + rod(4, 27, 30)
    )
    found = checked({"frame": frame, "a": coil}, "frame")
    assert found.verdict == "buildable" and "a coil spring" in found.assumptions[0]


@pytest.mark.parametrize(
    ("group", "kind", "verdict"),
    [
        ("DC_Motor 12V", None, "buildable"),
        ("Frame weldment", None, "buildable"),
        ("Motor mount", None, "faulty"),
        ("motor_shaft_assy", None, "faulty"),
        ("bearing assembly", None, "faulty"),
        ("Drum", "joined", "buildable"),
        ("DC_Motor 12V", "separate", "faulty"),
    ],
)
def test_a_unit_is_one_piece(group, kind, verdict):
    stated = [Assumption(kind, (group,))] if kind else []
    found = checked({**STAND, "can": CAN, "rotor": ROTOR}, "base", *stated, group=group)
    assert found.verdict == verdict
    assert any(step.unit and step.parts == ("rotor", "can") for step in found.plan.steps) == (
        verdict != "faulty"
    )
    assert any("one piece" in line for line in found.assumptions) == (verdict != "faulty")


def test_a_design_that_is_itself_a_motor_is_no_bought_part():
    found = checked({"can": CAN, "rotor": ROTOR}, "can", group="Motor")
    assert [fault.kind for fault in found.faults] == ["trapped"]


@pytest.mark.parametrize(("name", "verdict"), [("thread (2)", "buildable"), ("thread guard", "faulty")])
def test_a_thread_that_is_a_body_of_its_own_is_one_with_its_core(name, verdict):
    solids = {**STAND, "body": rod(2.4, 0, 20), name: rod(3, 5, 15) - rod(2.2, 0, 20)}
    scene, meshes = assembly(solids, ["base"], ASKEW, groups=(Group("M6"),))
    parts = [part if part.name in STAND else replace(part, parent="M6") for part in scene.parts]
    assert check_scene(replace(scene, parts=tuple(parts)), meshes, effort=0.02).verdict == verdict


@pytest.mark.parametrize(("width", "bought"), [(22, True), (60, False)])
def test_balls_in_a_housing_of_the_designs_own_are_no_bought_bearing(width, bought):
    race, rings = (
        workshop.torus(15, 4.03),
        {"outer": rod(width, -6, 6) - rod(16.5, -7, 7), "inner": rod(13.5, -6, 6)},
    )
    balls = {f"ball {n}": workshop.at(workshop.ball(4), *at) for n, at in enumerate(workshop.circle(15, 11))}
    solids = {name: ring - race for name, ring in rings.items()} | balls
    scene, meshes = assembly(solids, ["outer"], ASKEW, bearings=(Bearing("b", tuple(solids)),))
    assert (check_scene(scene, meshes, effort=0.002).verdict == "buildable") == bought


def hooked(beam=20.0, ramp=True, slits=True):
    """A cap whose two hooks reach under the rim of a hole in a plate."""
    tip = 4.0 if ramp else 0.0
    barb = Manifold.batch_hull(
        [block((9, 10.8), (-3, 3), (-0.1, 0)), block((9, 10.8 - tip / 5), (-3, 3), (-3, -2.9))]
    )
    hook = block((9, 10), (-3, 3), (-3, beam)) + barb
    cap = block((-14, 14), (-14, 14), (beam, beam + 3)) + hook + hook.rotate((0, 0, 180))
    if not slits:
        cap += block((-10, 10), (-4, 4), (-3, beam)) - block((-9, 9), (-3, 3), (-4, beam))
    return {
        "plate": block((-20, 20), (-20, 20), (0, beam)) - block((-10, 10), (-4, 4), (-1, 99)),
        "cap": cap,
    }


def test_hooks_snap_in_if_they_are_long_free_and_have_a_lead_in():
    found = checked(hooked(), "plate")
    assert found.verdict == "buildable" and "snap fit" in found.assumptions[0]
    for twin in (hooked(beam=3), hooked(ramp=False), hooked(slits=False)):
        assert checked(twin, "plate").plan.blocked == ["cap"]
    assert checked(hooked(beam=3), "plate", Assumption("flexible", ("cap",))).verdict == "buildable"


@pytest.mark.parametrize(("name", "joined"), [("Rivet 4x8", True), ("pin", False)])
def test_a_part_named_as_a_rivet_is_closed_once_it_is_through(name, joined):
    sheet = block((-10, 10), (-10, 10), (1, 3)) - rod(2.05, 0, 9, 24)
    rivet = rod(2, 0, 6, 24) + rod(4, 0, 1, 24) + rod(4, 5, 6, 24)
    cover = block((-5, 5), (-5, 5), (6, 7))
    found = checked(
        {**STAND, "sheet": sheet, "strap": sheet.translate((0, 0, 2)), name: rivet, "cover": cover}, "base"
    )
    assert (found.verdict == "buildable") == joined
    sprung = [(step.parts, set(step.springs_past)) for step in found.plan.steps if step.springs_past]
    assert sprung == [((name,), {"sheet", "strap"})] * joined


def _push_rod(thickness, hole, scale=1):
    """With a Z bend at each end, through a plate that is too thick for it to be worked out of."""
    corners = [(-24, 0, -1), (-20, 0, -1), (-20, 0, 5), (20, 0, 5), (20, 0, 11), (24, 0, 11)]
    balls = [Manifold.sphere(thickness / 2, 16).translate(corner) for corner in corners]
    solids = {
        "base": block((-28, -14), (-6, 6), (0, 4)) - rod(hole / 2, -1, 5).translate((-20, 0, 0)),
        "lever": block((14, 28), (-6, 6), (6, 10)) - rod(hole / 2, 5, 11).translate((20, 0, 0)),
        "link": sum(map(Manifold.batch_hull, pairwise(balls)), Manifold()),
    }
    return {name: solid.scale((scale,) * 3) for name, solid in solids.items()}


def test_a_thin_push_rod_is_bent_in_place_but_must_fit_its_holes():
    found = checked(_push_rod(1, 1.1), "base")
    assert found.verdict == "buildable" and "link: a thin wire" in found.assumptions[0]
    assert [fault.kind for fault in checked(_push_rod(1.4, 1), "base").faults] == ["interference"] * 2


@pytest.mark.parametrize(("scale", "left_out"), [(4, None), (1, "lever")], ids=["a bar", "a puzzle"])
def test_other_bent_rods_stay_rigid(scale, left_out):
    solids = {name: solid for name, solid in _push_rod(1, 1.1, scale).items() if name != left_out}
    assert checked(solids, "base").verdict != "buildable"


@pytest.mark.parametrize(("low", "faults"), [(-60, ["interference"]), (-10, [])], ids=["axle", "knob"])
def test_a_wheel_is_screwed_only_to_the_end_of_a_plain_shaft(low, faults):
    found = checked(
        {"wheel": rod(40, -10, 0) - rod(2.5, -11, 1), "shaft": rod(3, low, 50) + rod(6, 50, 55)}, "wheel"
    )
    assert [fault.kind for fault in found.faults] == faults
    assert any("going by the sizes alone" in line for line in found.assumptions) != bool(faults)


@pytest.mark.parametrize(("hole", "faults"), [(6.6, ["interference"]), (7, ["interference"]), (9, [])])
def test_a_bolt_of_the_next_size_up_does_not_tap_its_clearance_hole(hole, faults):
    solids = {"base": plate(6.8, 14).translate((0, 0, -10)), "cover": plate(hole, 10)}
    found = checked(solids | {"bolt": workshop.screw(4, -20, 0)}, "base")
    assert [fault.kind for fault in found.faults] == faults


def test_a_plain_rod_in_a_tap_hole_is_assumed_to_be_a_stud_unless_it_is_called_a_pin():
    found = checked({"plate": plate(5), "spindle": rod(3, -10, 8)}, "plate")
    assert found.verdict == "buildable" and "spindle with plate: threaded" in found.assumptions[0]
    (fault,) = checked({"plate": plate(5), "dowel_1": rod(3, -10, 8)}, "plate").faults
    assert (fault.kind, fault.size) == ("interference", pytest.approx(5e-4, rel=0.05))


@pytest.mark.parametrize(("hole", "told"), [(5, True), (6.6, False)])
def test_a_screw_that_is_tapped_into_what_it_should_clamp_is_told_of(hole, told):
    solids = {"base": plate(5).translate((0, 0, -6)), "cover": plate(hole, 6), "screw": screw()}
    assert any("clamps nothing" in line for line in checked(solids, "base").assumptions) == told


@pytest.mark.parametrize(
    ("length", "hole", "faults", "told"), [(16, 5, [], False), (5.5, 5, ["tool"], True), (16, 6.8, [], True)]
)
def test_a_screw_that_holds_nothing_is_a_fault_if_its_tap_hole_is_there(length, hole, faults, told):
    solids = {"base": plate(hole).translate((0, 0, -6)), "lid": plate(6.6, 6), "screw": screw(length=length)}
    found = checked(solids, "base")
    assert [fault.kind for fault in found.faults] == faults
    assert any("clearance holes alone" in line for line in found.assumptions) == told


@pytest.mark.parametrize(("gap", "faults"), [(0, ["tool"]), (6, [])], ids=["no hole", "room for a nut"])
def test_so_is_one_that_ends_on_a_face_with_no_hole(gap, faults):
    base = block((-60, 60), (-60, 60), (-30, -12)) - rod(8, -12 - gap, 0)
    found = checked({"base": base, "lid": plate(6.6, 12), "screw": screw(length=12)}, "base")
    assert [fault.kind for fault in found.faults] == faults


@pytest.mark.parametrize(
    ("head", "way_in", "faults"),
    [(5, 6, []), (5, 0.5, ["tool"]), (8, 0.5, [])],
    ids=["open", "shut", "thumb"],
)
def test_a_screw_with_no_drive_drawn_must_be_within_reach_of_some_tool(head, way_in, faults):
    beam = block((-20, 20), (-150, 150), (-6, 34)) - block((-9, 9), (-151, 151), (0, 28))
    solids = {"base": plate(5).translate((0, 0, -6)), "beam": beam - rod(3.3, -7, 1) - rod(way_in, 20, 35)}
    found = checked(solids | {"screw": rod(head, 0, 6) + rod(3, -16, 1)}, "base")
    assert [fault.kind for fault in found.faults] == faults
    assert any("drive is drawn on screw" in line for line in found.assumptions)
    assert not any(step.tool for step in found.plan.steps)


@pytest.mark.parametrize(
    ("way_in", "neck", "faults"),
    [(6, 0, []), (0.5, 0, ["tool"]), (0.5, 3, [])],
    ids=["open", "shut", "necked"],
)
def test_a_plain_head_must_be_held_while_its_nut_is_turned(way_in, neck, faults):
    beam = block((-20, 20), (-150, 150), (-6, 40)) - block((-6.5, 6.5), (-151, 151), (0, 34))
    square = block((-neck, neck), (-neck, neck), (-3, 0.1)) if neck else rod(1, -3, 0)
    solids = {
        "beam": beam - rod(3.3, -7, 1) - rod(way_in, 20, 45) - square.scale((1.05, 1.05, 1)),
        "screw": rod(5, 0, 6) + rod(3, -16, 1) + square,
        "nut": hexagon(10, -11, -6) - rod(3, -12, 0),
    }
    found = checked(solids, "beam")
    assert [fault.kind for fault in found.faults] == faults
    assert faults or any(step.tool for step in found.plan.steps)
