"""After a plain import, whatever a hand moves stops at the true surface of every other part."""

import math

import pytest
from manifold3d import CrossSection, Manifold
from msgspec.structs import replace
from pytest import approx
from support import designs, mechanisms, workshop
from support.bench import FLOOR, WEIGHTLESS, Bench, at, cube
from support.designs import MM, Design, box, imported, rod
from support.storm import storm

from vrworkbench.protocol.commands import Freeze, SendHome, Undo
from vrworkbench.protocol.events import MateChanged, Notice
from vrworkbench.protocol.findings import AcceptOverlap, Jammed
from vrworkbench.scene.model import Mate
from vrworkbench.scene.reading import read_scene


def out_and_back(design, part, height=60):
    """How far it came out, and how far from its seat it was left."""
    out = design.take(part).lead(height).height(part)
    return out, design.lead(0, seconds=1).release().wait(0.4).height(part)


def last_jam(design):
    return [event for event in design.events if isinstance(event, Jammed) and event.obstacles][-1].obstacles[
        0
    ]


@pytest.mark.parametrize(
    ("shaft", "sides"),
    [(19.9, (48, 48)), (20, (48, 48)), (20, (24, 50)), (20.04, (48, 48)), (20.09, (32, 64))],
)
def test_a_shaft_that_fits_or_is_pressed_in_comes_out_and_goes_back(tmp_path, shaft, sides):
    design = Design(imported(tmp_path, designs.shaft_in_block(shaft, sides=sides))[0])
    assert out_and_back(design, "shaft") == approx((60, 0), abs=0.01)


@pytest.mark.parametrize("proud", [10, 2, 0.5, 0])
def test_a_pin_is_pushed_past_where_it_was_drawn_as_far_as_its_head(tmp_path, proud):
    solids = {"block": box((-25, -25, -25), (25, 25, 0)) - rod(10.1, -30, 1)}
    solids["pin"] = rod(10, -12, proud + 1) + rod(16, proud, proud + 5)
    design = Design(imported(tmp_path, solids)[0]).take("pin").lead(-30, seconds=0.5).wait(0.4)
    assert design.height("pin") == approx(-proud, abs=0.02)
    assert design.lead(0, seconds=0.5).wait(0.3).release().wait(0.3).height("pin") == approx(0, abs=0.02)


@pytest.mark.parametrize("shaft", [20.2, 20.5, 22, 23])
def test_one_that_interferes_comes_out_and_is_then_stopped_with_the_depth(tmp_path, shaft):
    design = Design(imported(tmp_path, designs.shaft_in_block(shaft))[0])
    assert out_and_back(design, "shaft") == approx((60, 30), abs=0.02)
    assert last_jam(design).interference == approx((shaft - 20) / 2 * MM, rel=0.05)
    assert "seated" not in [event.state for event in design.events if hasattr(event, "state")]


@pytest.mark.parametrize(("hole", "thickness"), [(37, 3), (38, 1), (39.5, 3)])
def test_so_does_a_ring_that_is_flush_with_both_faces(tmp_path, hole, thickness):
    solids = {
        "plate": rod(50, -thickness, 0) - rod(hole, -9, 1),
        "ring": rod(40, -thickness, 0) - rod(16, -9, 1),
    }
    design = Design(replace(imported(tmp_path, solids)[0], gravity=WEIGHTLESS))
    moved = "ring" if design.simulation._part("plate").part.fixed else "plate"
    assert out_and_back(design, moved, 30) == approx((30, thickness), abs=0.05)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("outer", "length", "chamfer"), [(7.4, 1.5, 0.5), (9, 3, 0.5), (7, 2, 0.3)])
def test_one_with_chamfers_comes_out_either_way(tmp_path, outer, length, chamfer, way):
    ring = (rod(outer, chamfer - length, -chamfer) + rod(outer - 2 * chamfer, -length, 0)).hull()
    solids = {"plate": box((-30, -30, -length), (30, 30, 0)) - rod(6, -9, 1), "ring": ring - rod(3.6, -9, 1)}
    scene = imported(tmp_path, solids)[0]
    design = Design(replace(scene, parts=tuple(part for part in scene.parts if not part.is_furniture)))
    assert design.take("ring").lead(20 * way).wait(0.3).height("ring") == approx(20 * way, abs=0.1)


@pytest.mark.parametrize(("proud", "turned"), [(4.5, 0), (-1, 40)])
def test_a_key_with_no_keyway_does_not_turn_through_its_hub(tmp_path, proud, turned):
    shaft = rod(30, -40, 10) + box((0, -3.75, -30), (15 + proud, 3.75, 0))
    solids = {"hub": box((-40, -40, -30), (40, 40, 0)) - rod(30, -31, 1), "shaft": shaft}
    design = Design(imported(tmp_path, solids)[0]).take("shaft", z=5)
    assert design.lead(turn=40).wait(0.3).angle("shaft") == approx(turned, abs=2)


@pytest.mark.parametrize(("end", "left"), [(20, 0), (20.3, 30)])
def test_a_shaft_passes_corners_on_its_bores_chords_and_a_thicker_end_does_not(tmp_path, end, left):
    bore = rod(20, -10, 1, sides=32).refine_to_length(1.5)
    solids = {
        "block": box((-25, -25, -10), (25, 25, 0)) - bore,
        "shaft": rod(20, -30, 20, sides=50) + rod(end, -30, -25, sides=50),
    }
    design = Design(imported(tmp_path, solids)[0])
    if left:
        assert design.take("shaft").lead(60).height("shaft") == approx(15, abs=0.1)
    else:
        assert out_and_back(design, "shaft") == approx((60, 0), abs=0.01)


def test_an_interference_that_the_import_accepted_goes_back(tmp_path):
    scene, report = imported(tmp_path, designs.shaft_in_block(23), accept_clashes=True)
    assert [(each["kind"], each["accepted"]) for each in report["overlaps"]] == [("interference", True)]
    assert out_and_back(Design(scene), "shaft") == approx((60, 0), abs=0.01)


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(
    ("bore", "opening", "chamfer"),
    [(48, 48.5, 0), (48, 50.2, 0), (48, 50.2, 0.5), (49.5, 49.7, 0.1), (30, 40, 0), (30, 50.2, 1)],
)
def test_an_overlap_in_one_bore_is_no_excuse_at_another_opening(tmp_path, bore, opening, chamfer, accepted):
    solids = designs.rotor_in_housing(opening, bore, chamfer)
    out, left = out_and_back(Design(imported(tmp_path, solids, accept_clashes=accepted)[0]), "rotor")
    assert out == approx(60 if opening > 50 else 18, abs=0.05)
    assert left > 20 if opening > 50 and not accepted else left == approx(0, abs=0.1)


@pytest.mark.parametrize(("other", "left"), [(9.5, 20), (9.7, 20), (10.1, 0)])
def test_nor_is_an_accepted_one_at_the_hole_beside_it(tmp_path, other, left):
    plate = box((-40, -20, -12), (40, 20, 0)) - rod(9.5, -13, 1) - rod(other, -13, 1, x=20)
    scene = imported(tmp_path, {"plate": plate, "rod": rod(10, -20, 20)}, accept_clashes=True)[0]
    design = Design(replace(scene, mates=(), gravity=WEIGHTLESS))
    assert out_and_back(design, "rod") == approx((60, 0), abs=0.01)
    assert design.take("rod").lead(30).lead(30, x=20).lead(0, x=20).height("rod") == approx(left, abs=0.2)


def tabbed_panels():
    """A tab that is 0.2 mm too wide for its notch, and flush with both faces."""
    wall = box((-60, -1.5, -40), (60, 1.5, 0)) - box((-15, -2, -10), (15, 2, 1))
    return {"wall": wall, "lid": box((-60, -1.5, 0), (60, 1.5, 30)) + box((-15.2, -1.5, -10), (15, 1.5, 1))}


@pytest.mark.parametrize("seed", range(3))
def test_an_interference_gets_no_deeper_however_its_parts_are_wrenched(tmp_path, seed):
    scene = imported(tmp_path, tabbed_panels())[0]
    assert storm(scene, seed, 600, 2, check_steps=10).deepened < 50e-6


CORNER = box((-8, -8, -8), (8, 8, 8)).rotate((45, 35.26, 0)).translate((0, 0, 26))
POINT = Manifold.cylinder(8, 0.01, 6, 24).translate((0, 0, 13.6)) + rod(12, 21.6, 50, sides=24)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("tappet", [CORNER, POINT], ids=["corner", "point"])
def test_nor_does_a_tip_that_has_dented_a_cam(tmp_path, tappet, seed):
    cam = (rod(30, -14, 14) + rod(12, -14, 14, x=16)).hull().rotate((90, 0, 0))
    scene = replace(imported(tmp_path, {"cam": cam, "tappet": tappet})[0], mates=(), gravity=WEIGHTLESS)
    assert storm(scene, seed, 600, 2, check_steps=10).deepened < 50e-6


@pytest.mark.parametrize(("move", "allowed"), [((0, 0, 1), True), ((-1, 0, 0), False)])
def test_a_part_that_is_set_right_outright_gets_no_deeper_into_its_interference(tmp_path, move, allowed):
    simulation = Design(imported(tmp_path, tabbed_panels())[0]).simulation
    lid = simulation._part("lid")
    way = at(*designs.ASKEW.turn(tuple(0.1 * MM * each for each in move)))
    assert simulation._islands.shift({lid: way @ lid.body.centre}) == allowed


@pytest.mark.parametrize(("accepted", "left"), [(True, 0), (False, 40)])
def test_a_wheel_that_is_tight_in_its_rail_rolls_back_in_only_if_that_is_accepted(tmp_path, accepted, left):
    rail = box((-20, -10, -60), (20, 10, 0)) - box((-9.9, -11, -61), (9.9, 5, 1))
    wheel = rod(20, -3, 3, sides=96).rotate((90, 0, 0)).translate((0, 0, -40))
    scene = imported(tmp_path, {"rail": rail, "wheel": wheel}, accept_clashes=accepted)[0]
    design = Design(replace(scene, mates=(), gravity=WEIGHTLESS)).take("wheel", z=-40).lead(70)
    rolled = [designs.ASKEW @ at(z=height * MM, turn=(0, 50, 0)) for height in (30, -40)]
    design.go(rolled[0], 0.3).go(rolled[1], 0.8).wait(0.3)
    centre = design.moved("wheel").apply((0, 0, -40 * MM))
    assert centre[2] / MM + 40 == approx(left, abs=2 if left else 0.1)


def test_one_that_is_accepted_at_the_jam_goes_on_in_and_is_saved(tmp_path):
    design = Design(imported(tmp_path, designs.shaft_in_block(21))[0])
    assert design.take("shaft").lead(60).lead(0).height("shaft") == approx(30, abs=0.02)
    assert design.send(AcceptOverlap(("shaft", "block"))).wait(0.5).height("shaft") == approx(0, abs=0.01)
    assert design.simulation.state().scene.accepted == (("shaft", "block"),)
    assert "no interference" in design.send(AcceptOverlap(("shaft", "bench"))).wait(0.01).events[-1].text


@pytest.mark.parametrize(
    ("way_in", "hole", "lift"), [(14, 6.8, 60), (12, 6.8, 30), (12.8, 6.8, 30), (12, 8.5, 30)]
)
def test_a_thread_lets_the_shank_through_and_not_the_head(tmp_path, way_in, hole, lift):
    design = Design(imported(tmp_path, designs.screw_under_lip(way_in, hole))[0])
    assert out_and_back(design, "screw") == approx((lift, 0), abs=0.05)


@pytest.mark.parametrize(("bore", "shaft"), [(20, 20.08), (10.2, 12)], ids=["pressed", "threaded"])
@pytest.mark.parametrize("across", [(-1, 1), (0.43, 1)], ids=["web", "flat"])
def test_an_allowance_opens_a_bore_and_not_what_stands_in_it(tmp_path, bore, shaft, across):
    low, high = (across[0] * bore, bore) if across[0] > 0 else across
    block = box((-20, -20, -40), (20, 20, 0)) - rod(bore, -41, 1) + box((low, -15, -40), (high, 15, -25))
    design = Design(imported(tmp_path, {"block": block, "pin": rod(shaft, -20, 30)})[0]).take("pin")
    assert design.lead(-30).wait(0.4).height("pin") == approx(-5, abs=0.15)
    assert design.lead(40).height("pin") == approx(40, abs=0.1)


@pytest.mark.parametrize(("turn", "left"), [(0, 0), (90, 15)])
def test_a_flatted_shaft_is_pressed_in_at_its_own_angle_alone(tmp_path, turn, left):
    flat = box((4, -9, -50), (9, 9, 50))
    hub = box((-20, -20, -15), (20, 20, 0)) - (rod(10, -16, 1) - flat)
    design = Design(imported(tmp_path, {"hub": hub, "shaft": rod(10.04, -15, 30) - flat})[0]).take("shaft")
    assert design.lead(40).lead(40, turn).lead(0, turn).wait(0.3).height("shaft") == approx(left, abs=0.5)


@pytest.mark.parametrize(
    ("top", "piston", "cap"), [(-40, 37, 0), (-3, 60, 60)], ids=["mid-stroke", "on its cap"]
)
def test_a_piston_slides_up_to_its_cap_and_takes_along_only_what_it_is_against(tmp_path, top, piston, cap):
    solids = {
        "barrel": box((-25, -25, -80), (25, 25, 0))
        - rod(30.05, -75, 1)
        - rod(4.2, -12, 1, 20)
        - rod(4.2, -12, 1, -20),
        "piston": rod(30, top - 15, top) + rod(10, top - 1, 50),
        "cap": box((-25, -25, 0), (25, 25, 6))
        + rod(30, -3, 1)
        - rod(10.05, -9, 9)
        - rod(5.5, -1, 9, 20)
        - rod(5.5, -1, 9, -20),
        **{f"screw{x}": rod(5, -8, 7, x) + rod(8.5, 6, 11, x) for x in (20, -20)},
    }
    design = Design(imported(tmp_path, solids)[0]).take("piston", z=40).lead(60).wait(0.3)
    assert (design.height("piston"), design.height("cap")) == approx((piston, cap), abs=0.3)


@pytest.mark.parametrize(("flange", "lift"), [(0, 20), (83, 0), (78, 0)])
def test_teeth_that_are_out_of_phase_slide_but_not_through_a_flange(tmp_path, flange, lift):
    solids = mechanisms.gear_pair(phase=0)
    solids["wheel"] += rod(flange, 10, 12, x=60) - rod(6, 0, 20, x=60) if flange else solids["wheel"]
    scene, report = imported(tmp_path, solids)
    assert [each["kind"] for each in report["overlaps"]] == ["gear mesh"]
    assert Design(scene).take("pinion", z=5).lead(20).wait(0.2).height("pinion") == approx(lift, abs=0.1)


@pytest.mark.parametrize(("stagger", "groove", "lift"), [(0.5, 0, 0), (0.25, 0, 0), (0, 0.5, 25)])
def test_nor_through_a_second_row_that_is_staggered(tmp_path, stagger, groove, lift):
    solids, waist = mechanisms.gear_pair(phase=0), rod(76 - 2 * bool(stagger), 9, 11) - rod(6, 0, 20)
    row = mechanisms.gear(40, phase=stagger).translate((0, 0, 10 + groove))
    solids["wheel"] += (row + waist).translate((60, 0, 0))
    scene, report = imported(tmp_path, solids)
    assert [each["kind"] for each in report["overlaps"]] == ["gear mesh"]
    assert Design(scene).take("pinion", z=5).lead(25).wait(0.2).height("pinion") == approx(lift, abs=0.1)


def test_a_bevel_gear_that_is_out_of_phase_stops_at_the_others_roots(tmp_path):
    solids = mechanisms.bevel_pair() | {"crown": mechanisms.bevel(30, 15, phase=0.75)}
    scene, report = imported(tmp_path, solids)
    assert [each["kind"] for each in report["overlaps"]] == ["gear mesh"]
    assert 0 < Design(scene).take("crown", z=-15).lead(20).wait(0.2).height("crown") < 1.5


@pytest.mark.parametrize(("throat", "least", "most"), [(False, 19.9, 20.1), (True, 0, 3)])
def test_a_worms_wheel_slides_off_unless_it_has_a_throat(tmp_path, throat, least, most):
    solids = mechanisms.worm_drive()
    solids["frame"] += rod(16, -2, 0)
    if throat:
        outline = CrossSection.square((25, 10)).translate((5, 0))
        rim = (outline - CrossSection.circle(10.3, 48).translate((38, 5))).revolve(90)
        solids["wheel"] += rim
    design = Design(imported(tmp_path, solids)[0])
    assert least < design.take("wheel", z=5).lead(20).wait(0.2).height("wheel") < most


@pytest.mark.parametrize("pressed", [False, True])
def test_a_rounded_pip_in_a_bore_stops_a_pin_that_is_pressed_in_too(tmp_path, pressed):
    pip = Manifold.sphere(3, 32).translate((11.5, 0, -27))
    block = box((-20, -20, -40), (20, 20, 0)) - rod(20, -41, 1) + pip
    design = Design(imported(tmp_path, {"block": block, "pin": rod(20 + 0.08 * pressed, -20, 30)})[0])
    assert design.take("pin").lead(-30).wait(0.4).height("pin") == approx(-4.4, abs=0.2)


def test_a_modelled_nut_stops_where_its_studs_thread_ends(tmp_path):
    def rings(least, most, count):
        turns = [
            (radius / 2, 1.75 * (n + at)) for n in range(count) for radius, at in ((least, 0), (most, 0.5))
        ]
        return CrossSection([[(0, 0), *turns, (least / 2, 1.75 * count), (0, 1.75 * count)]]).revolve(32)

    stud = box((-20, -20, -25), (20, 20, -15)) + rod(12, -16, 0.01) + rings(10.1, 11.9, 16)
    nut = rod(20.8, 5.25, 15.75, sides=6) - rings(10.2, 12.1, 14)
    design = Design(imported(tmp_path, {"stud": stud, "nut": nut})[0]).take("nut", z=10)
    assert design.lead(-15).wait(0.4).height("nut") == approx(-5.25, abs=0.5)


def test_a_finger_joint_that_is_a_little_tight_comes_apart(tmp_path):
    fingers = [box((x - 0.19, 0, 0), (x + 25, 3, 3)) for x in (25, 75)]
    base = box((0, 3, 0), (125, 60, 3)) + fingers[0] + fingers[1]
    side = box((0, 0, 0), (125, 3, 60)) - box((25, -1, -1), (50, 4, 3)) - box((75, -1, -1), (100, 4, 3))
    design = Design(imported(tmp_path, {"base": base, "side": side}, accept_clashes=True)[0])
    assert out_and_back(design, "side") == approx((60, 0), abs=0.1)


def test_a_screw_stops_at_the_floor_of_a_short_tap_hole_and_on_the_face_beside_it(tmp_path):
    solids = {
        "block": box((-20, -20, -25), (20, 20, 0)) - rod(6.8, -12, 1),
        "screw": rod(8, -10, 9) + rod(13, 9, 17),
    }
    design = Design(replace(imported(tmp_path, solids)[0], mates=(), gravity=WEIGHTLESS))
    assert design.take("screw").lead(-20).height("screw") == approx(-2, abs=0.05)
    assert design.lead(20).lead(20, x=0.5).lead(0, x=0.5).height("screw") == approx(10, abs=0.05)


@pytest.mark.parametrize(("boss", "turns"), [(40.4, True), (36, False)])
def test_a_crank_turns_until_it_meets_its_housing(tmp_path, boss, turns):
    design = Design(imported(tmp_path, designs.crank(boss))[0]).take("crank", x=34, z=6)
    for angle in range(20, 161, 20):
        design.lead(turn=angle, seconds=0.1)
    assert design.angle("crank") == approx(160, abs=0.5) if turns else 70 < design.angle("crank") < 85


def test_a_cam_moves_a_follower_that_no_hand_holds(tmp_path):
    solids = designs.crank(50)
    solids["housing"] -= rod(8, -25, 1, x=-48)
    solids["follower"] = rod(8, -25, 3, x=-48) + box((-52, -4, 2), (-28, 4, 10))
    design = Design(imported(tmp_path, solids)[0]).take("crank", x=34, z=6)
    for angle in range(20, 221, 20):
        design.lead(turn=angle, seconds=0.1)
    assert design.angle("crank") == approx(-140, abs=1)
    assert design.angle("follower") < -40


def test_a_rammed_pinion_stays_on_its_motors_shaft(tmp_path):
    """The shaft is one solid with the motor, so only their joint holds it."""
    holes, screws = workshop.motor_mount(4)
    solids = {"plate": box((-28, -35, 0), (105, 35, 4)) - holes, "motor": workshop.stepper(), **screws}
    solids["pinion"] = workshop.teeth(14, 1, 9, 17) - workshop.d_shaft(2.6, 0, 30)
    solids["ram"] = box((12, -15, 10), (90, 15, 16))
    design = Design(imported(tmp_path, solids)[0]).take("ram", x=50, z=13).lead(x=-150, seconds=0.1).wait(0.3)
    assert design.moved("ram").position[0] < -3 * MM
    assert math.hypot(*design.moved("pinion").position[:2]) < 0.1 * MM


def test_a_part_let_go_in_a_pocket_stays_there(tmp_path):
    solids = {"tray": box((-40, -40, -30), (40, 40, 0)) - rod(30, -20, 1), "disc": rod(29, -20, -12)}
    scene = replace(imported(tmp_path, solids)[0], mates=(), jig=False)
    design = Design(scene).take("disc").lead(5).release().wait(1)
    assert design.height("disc") == approx(0, abs=0.03)
    assert not design.simulation.busy


@pytest.mark.parametrize("back", [Undo("a"), SendHome("shaft")], ids=["undo", "home"])
def test_undo_and_send_home_put_nothing_in_a_place_that_is_taken(tmp_path, back):
    solids = designs.shaft_in_block(19.9) | {"plug": rod(19, 0, 30, x=60)}
    design = Design(imported(tmp_path, solids)[0])
    design.grab("shaft", designs.ASKEW, "a/hand").go(designs.ASKEW @ at(z=0.06), 0.4, "a/hand").go(
        designs.ASKEW @ at(-0.1, 0, 0.06), 0.2, "a/hand"
    )
    design.send(Freeze("shaft")).release("a/hand").wait(0.01)
    for x, z in ((0.06, 0), (0.06, 0.03), (0, 0.03), (0, -0.03)):
        pose = designs.ASKEW @ at(x, 0, z)
        design.go(pose, 0.3, "b/hand") if z else design.grab("plug", pose, "b/hand")
    told = len(design.events)
    assert design.send(back).wait(0.001).height("shaft") > 29.9
    assert not any(isinstance(event, MateChanged) for event in design.events[told:])
    assert any(
        'is in the place of "shaft"' in event.text for event in design.events if isinstance(event, Notice)
    )


@pytest.mark.parametrize(("room", "moved"), [(6, 6), (3, 3), (0.4, 0)])
def test_a_hard_pull_slides_a_block_along_a_pocket_that_is_a_little_longer(tmp_path, room, moved):
    tray = box((-40, -30, -20), (40, 30, 0)) - box((-15.05, -10.05, -8), (15 + room, 10.05, 1))
    design = Design(imported(tmp_path, {"tray": tray, "block": box((-15, -10, -8), (15, 10, 6))})[0])
    seen = [design.take("block").lead(x=60).moved("block").position[0] / MM]
    seen += [design.wait(0.05).moved("block").position[0] / MM for _ in range(20)]
    assert seen[-10:] == approx([moved] * 10, abs=0.45)


def test_a_pin_that_is_mated_into_a_solid_block_is_not_rammed_through_it():
    block, pin, ram = (
        cube("block", fixed=True),
        cube("pin", 0.01, pose=at(z=0.025)),
        cube("ram", pose=at(-0.04, z=0.051)),
    )
    mate = Mate("m", "cylindrical", ("block", "pin"), (at(z=0.025), at()), travel=(0.0, 0.02))
    bench = Bench(block, pin, ram, mates=(mate,), gravity=WEIGHTLESS).grab("ram", ram.pose)
    assert bench.go(at(0.1, z=0.051), 0.3).wait(0.3).position("pin") == approx((0, 0, 0.025), abs=20e-6)


@pytest.mark.parametrize(("flat", "turned"), [(False, 70), (True, 0)], ids=["round", "with a flat"])
def test_a_twist_frees_what_was_only_taken_to_be_fixed(tmp_path, flat, turned):
    shaft = rod(20, -30, 20) - box((8 if flat else 11, -11, -31), (12, 11, 21))
    scene = imported(tmp_path, {"block": box((-25, -25, -40), (25, 25, 0)) - shaft, "shaft": shaft})[0]
    mates = tuple(replace(mate, kind="fixed", keyed=False) for mate in scene.mates)
    design = Design(replace(scene, mates=mates)).take("shaft")
    assert design.lead(turn=70).wait(0.4).angle("shaft") == approx(turned, abs=1)


def test_two_held_parts_stop_each_other_and_push_a_loose_one():
    parts = [cube(name, pose=at(x, z=0.025)) for name, x in (("a", -0.2), ("loose", 0.03), ("b", 0.2))]
    bench = Bench(FLOOR, *parts).grab("a", parts[0].pose, "a").grab("b", parts[2].pose, "b")
    bench.move(at(0.01, z=0.025), 0.3, "a").go(at(-0.01, z=0.025), 0.3, "b")
    first, middle, last = (bench.position(part.name)[0] for part in parts)
    assert (middle - first, last - middle) == approx((0.05, 0.05), abs=20e-6)


@pytest.mark.parametrize(("thickness", "seconds"), [(0.1, 0.05), (0.05, 1), (0.05, 0.05), (0.02, 0.05)])
def test_loose_shims_are_gathered_into_a_stack_as_high_as_they_are_thick(tmp_path, thickness, seconds):
    bore = rod(10.1, 0, 60)
    solids = {"post": box((-30, -30, -10), (30, 30, 0)) + rod(10, 0, 60), "collar": rod(25, 40, 50) - bore}
    solids |= {f"shim{low}": rod(20, low, low + thickness) - bore for low in (5, 13, 21, 29)}
    scene = replace(imported(tmp_path, solids)[0], mates=(), jig=False, gravity=designs.ASKEW.turn((3, 2, 9)))
    design = Design(scene).take("collar", z=45).lead(-300 if seconds < 1 else -45, seconds=seconds).wait(0.2)
    give = 2 * min(0.004, thickness / 10)
    assert 40 + design.height("collar") == approx(4 * thickness - 5 * give, abs=0.01)


def test_a_storm_leaves_no_overlap_and_repeats_exactly(tmp_path):
    solids = designs.screw_under_lip(14) | {"ring": rod(30, 0, 6, x=60) - rod(9, -1, 7, x=60)}
    hashes = []
    scene = imported(tmp_path, solids)[0]
    for _ in range(2):
        outcome = storm(
            scene,
            1,
            3000,
            4,
            100,
            lambda simulation, step: step == 2999 and hashes.append(simulation.state_hash()),
        )
        assert outcome.deepest < 50e-6 and not outcome.caught, outcome
    assert hashes[0] == hashes[1]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "source", ["cad/box_sides/box_sides.STEP", "cad/beam_steam_engine/beam_steam_engine.step"]
)
def test_nor_does_one_on_other_peoples_assemblies(tmp_path, samples, source, seed):
    from support.command import run_json

    run_json("import", samples / "data" / source, "-o", tmp_path)
    outcome = storm(read_scene(tmp_path), seed, 30_000, 2 + 3 * seed)
    assert outcome.deepest < 50e-6 and not outcome.caught, outcome


@pytest.mark.parametrize(("corners", "lift"), [(11.55, 29), (9.8, 70)])
def test_a_nut_stops_at_what_lies_past_a_neck_of_its_stud(tmp_path, corners, lift):
    stud = (
        box((-20, -20, -10), (20, 20, 0)) + rod(12, -1, 20) + rod(8, 19, 41) + rod(corners, 40, 50, sides=6)
    )
    scene, report = imported(tmp_path, {"stud": stud, "nut": rod(20.8, 1, 11, sides=6) - rod(10.2, 0, 12)})
    assert [each["kind"] for each in report["overlaps"]] == ["thread"]
    assert Design(scene).take("nut", z=6).lead(70).wait(0.3).height("nut") == approx(lift, abs=0.5)


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(("lower", "sunk"), [(12, 38), (12.4, 46)])
def test_a_shaft_that_is_tight_in_one_lug_stops_at_the_next(tmp_path, lower, sunk, accepted):
    lugs = box((-15, -15, -10), (30, 15, 0)) - rod(12, -11, 1)
    lugs += box((-15, -15, -60), (30, 15, -50)) - rod(lower, -61, -49)
    solids = {"clevis": lugs + box((20, -15, -60), (30, 15, 0)), "shaft": rod(12.3, -12, 60)}
    design = Design(imported(tmp_path, solids, accept_clashes=accepted)[0]).take("shaft", z=30)
    assert design.lead(-46).wait(0.3).height("shaft") == approx(-sunk, abs=0.1)


def test_but_one_whose_only_way_out_is_a_like_bore_passes_that(tmp_path):
    lugs = box((-15, -15, -50), (30, 15, 0)) - box((-16, -16, -40), (20, 16, -10)) - rod(12, -48, 1)
    solids = {"clevis": lugs, "shaft": rod(12.3, -48, -39) + rod(9, -40, 20)}
    design = Design(imported(tmp_path, solids, accept_clashes=True)[0])
    assert out_and_back(design, "shaft") == approx((60, 0), abs=0.05)


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(("collar", "lift"), [(14, 14), (11.5, 60)])
def test_a_hub_that_is_far_too_tight_comes_off_past_nothing_else(tmp_path, collar, lift, accepted):
    post = box((-20, -20, -10), (20, 20, 0)) + rod(15, -1, 20) + rod(11, 19, 27) + rod(collar, 26, 30)
    solids = {"post": post, "hub": rod(30, 2, 12) - rod(12, 0, 14)}
    design = Design(imported(tmp_path, solids, accept_clashes=accepted)[0])
    assert design.take("hub", z=7).lead(60).wait(0.3).height("hub") == approx(lift, abs=0.5)


@pytest.mark.parametrize(("second", "turned"), [(23, (50, 80)), (26, (149, 151))])
def test_a_crank_that_has_turned_clear_of_one_rib_stops_at_the_next(tmp_path, second, turned):
    ribs = box((21, -2, -1), (40, 2, 20)) + box((-6, second, -1), (6, 40, 20))
    housing = box((-40, -40, -20), (40, 40, 0)) + ribs - rod(10.04, -21, 1)
    crank = rod(10, -20, 16) + (box((0, -4, 8), (30, 4, 16)) ^ rod(50, 0, 20))
    design = Design(imported(tmp_path, {"housing": housing, "crank": crank})[0]).take("crank", z=12)
    assert turned[0] < design.lead(turn=150, seconds=1.2).wait(0.3).angle("crank") < turned[1]


@pytest.mark.parametrize(("slot", "slid"), [(55, 40), (5.05, 0)])
def test_a_block_that_was_put_back_in_its_slot_slides_along_it(tmp_path, slot, slid):
    rail = box((-60, -15, 0), (60, 15, 20)) - box((-5.05, -5.05, 5), (slot, 5.05, 21))
    design = Design(imported(tmp_path, {"rail": rail, "block": box((-5, -5, 5), (5, 5, 25))})[0])
    design.take("block", z=12).lead(30).lead(0).wait(0.1).lead(x=40).wait(0.5)
    assert design.moved("block").position[0] / MM == approx(slid, abs=0.5)
