"""Imported mechanisms, driven by hands through the springs. Drawings are in millimetres."""

import numpy as np
import pytest
from msgspec.structs import replace
from support import mechanisms as drawn
from support import workshop
from support.assembling import out_and_back
from support.bench import at
from support.cad_files import block, rod
from support.cranking import Cranking
from support.finding import imported
from support.in_process import run_json
from support.storm import storm

from vrworkbench.protocol.commands import Undo
from vrworkbench.protocol.mechanisms import SetJoints
from vrworkbench.scene.joints import Joints
from vrworkbench.scene.reading import read_scene

X, Y, Z = np.eye(3)


@pytest.fixture
def built(tmp_path):
    return lambda solids: Cranking(read_scene(imported(tmp_path, solids)))


@pytest.mark.parametrize(
    ("make", "first", "second", "ratio"),
    [
        (lambda: drawn.gear_pair(phase=0), ("pinion", (0, 0, 5), Z), ("wheel", (60, 0, 5), Z), -0.5),
        (lambda: drawn.gear_pair(helix=25), ("pinion", (0, 0, 5), Z), ("wheel", (60, 0, 5), Z), -0.5),
        (drawn.compound_train, ("a", (0, 0, 5), Z), ("d", (48, 48, 16), Z), 12 / 36 * 14 / 34),
        (drawn.planetary, ("sun", (0, 0, 5), Z), ("carrier", (0, 0, -3), Z), 0.25),
        (drawn.bevel_pair, ("pinion", (26, 0, 0), X), ("crown", (0, 0, -13), Z), 0.5),
        (drawn.worm_drive, ("worm", (38, 0, 5), Y), ("wheel", (0, 0, 5), Z), -1 / 30),
    ],
    ids=["out of phase", "helical", "compound", "planetary", "bevel", "worm"],
)
def test_gears_drive_from_either_end(built, make, first, second, ratio):
    bench = built(make())
    ends = ((first, second, ratio, 1.2), (second, first, 1 / ratio, -max(abs(ratio), 0.1)))
    for (part, point, axis), (other, _, other_axis), expected, turns in ends:
        turned = bench.crank(part, np.array(point) / 1000, axis, turns, 0.8, [other])
        assert turned[part] @ axis == pytest.approx(turns, rel=0.3)
        assert turned[other] @ other_axis / (turned[part] @ axis) == pytest.approx(expected, rel=0.002)


def test_a_pinion_moves_its_rack_and_the_rack_its_pinion(built):
    bench = built(drawn.rack_and_pinion())
    turned = bench.crank("pinion", (0, 0, 0.005), Z, 0.3, 0.4)["pinion"][2]
    assert bench.shift("rack") == pytest.approx(turned * np.pi * 0.04 * X, abs=5e-5) and turned > 0.28
    bench.grab("rack", at(0, -0.024, 0.004)).go(at(-turned * np.pi * 0.04, -0.024, 0.004), 0.3)
    assert bench.turn("pinion") == pytest.approx(0, abs=2)


@pytest.mark.parametrize(
    ("phase", "fill", "stops"),
    [
        (0.5, (4, 41.5, 10), True),
        (0, (4, 41.5, 10), True),
        (0.5, (1, 40, 2), True),
        (0, (1, 40, 2), True),
        (0.2, (1, 40, 2), True),
        (0, (1, 37.7, 2), False),
        (0.5, (4, 37.7, 10), False),
    ],
)
def test_a_pinion_stops_at_a_gap_that_is_filled_past_its_tips(built, phase, fill, stops):
    """The gap is a quarter of the wheel's turn away, which is half of the pinion's."""
    parts = drawn.gear_pair(phase=phase)
    plug = block((-fill[0], 30, 0), fill).rotate((0, 0, 9 * phase - 4.5))
    parts["wheel"] += drawn.at(plug, 60)
    bench = built(parts)
    turned = bench.crank("pinion", (0, 0, 0.005), Z, -0.7, 0.7, ["wheel"], release=False)
    assert (0.35 < -turned["pinion"][2] < 0.5) if stops else -turned["pinion"][2] > 0.65
    bench.release("hand 0")
    assert bench.crank("pinion", (0, 0, 0.005), Z, 0.3, 0.3)["pinion"][2] == pytest.approx(0.3, abs=0.03)


def test_a_rack_stops_at_a_pin_between_its_teeth(built):
    parts = drawn.rack_and_pinion()
    parts["rack"] += rod(1.5, (-10 * np.pi, -20.5, -1), 10) + block((-32, -24, 0), (-31, -20.5, 9))
    bench = built(parts)
    bench.crank("pinion", (0, 0, 0.005), Z, 0.35, 0.5, release=False)
    assert 0.02 < bench.shift("rack")[0] < 0.01 * np.pi


@pytest.mark.parametrize(("pitch", "starts"), [(2, 1), (3, -2)])
def test_a_lead_screw_moves_its_carriage_until_the_frame_stops_it(built, pitch, starts):
    bench = built(drawn.screw_stage(pitch, starts))
    turned = bench.crank("knob", (0, 0, 0.088), Z, 2, 0.8)["knob"][2]
    assert (
        bench.shift("carriage") == pytest.approx(-turned * pitch * starts / 1000 * Z, abs=3e-5)
        and turned > 1.9
    )
    if starts < 0:
        bench.crank("knob", (0, 0, 0.088), Z, 3, 1.0)
        assert 0.025 < bench.shift("carriage")[2] < 0.02805
        stopped = bench.shift("carriage")[2]
        back = bench.crank("knob", (0, 0, 0.088), Z, -0.5, 0.3)["knob"][2]
        assert bench.shift("carriage")[2] - stopped == pytest.approx(0.006 * back, abs=1e-4) and back < -0.45


def test_a_plain_screw_drives_once_it_is_given_its_lead(built):
    bench = built(drawn.screw_stage())
    bench.crank("knob", (0, 0, 0.088), Z, 0.5, 0.3)
    assert bench.shift("carriage") == pytest.approx(0, abs=2e-5)
    joints = Joints.between(bench.simulation.scene, "screw", "carriage")
    bench.send(SetJoints(replace(joints, couplings=(replace(joints.couplings[0], lead=0.008),))))
    turned = bench.crank("knob", (0, 0, 0.088), Z, 1, 0.5)["knob"][2]
    assert bench.shift("carriage")[2] == pytest.approx(-0.008 * turned, abs=3e-5)


def test_a_gear_that_is_taken_off_drives_nothing_and_goes_back_in_mesh(built):
    bench = built(drawn.gear_pair())
    bench.grab("wheel", at(0.06, 0, 0.005), "b").go(at(0.06, 0, 0.045), 0.4, "b")
    turned = bench.crank("pinion", (0, 0, 0.005), Z, 0.12, 0.2, ["wheel"])
    assert turned["wheel"] == pytest.approx(0, abs=1e-3) and bench.shift("wheel")[2] > 0.03
    bench.go(at(0.06, 0, 0.005), 0.6, "b").release("b").wait(0.2)
    assert bench.shift("wheel") @ Z == pytest.approx(0, abs=2e-5)
    teeth = (20 * bench.turn("pinion")[2] + 40 * bench.turn("wheel")[2]) / 360
    assert teeth == pytest.approx(round(teeth), abs=0.03)
    turned = bench.crank("pinion", (0, 0, 0.005), Z, 0.3, 0.3, ["wheel"])
    assert turned["wheel"][2] / turned["pinion"][2] == pytest.approx(-0.5, rel=0.02)
    before = bench.turn("wheel")
    bench.crank("pinion", (0, 0, 0.005), Z, 0.2, 0.2)
    assert bench.send(Undo()).wait(0.05).turn("wheel") == pytest.approx(before, abs=0.1)


def test_a_gear_that_is_wrenched_from_its_bearings_meets_the_teeth_of_the_other(tmp_path):
    parts = {"frame": block((-30, -16, -60), (90, 26, -50))}
    parts["frame"] += block((-30, -16, -55), (90, -8, 0)) + block((-30, 18, -55), (90, 26, 0))
    for name, x, teeth, phase in (("a", 0, 20, 0), ("b", 60, 40, 0.5)):
        parts["frame"] -= rod(3.02, (x, -21, 0), 52, "y")
        parts["s" + name] = rod(3, (x, -20, 0), 50, "y")
        parts["g" + name] = drawn.at(drawn.gear(teeth, phase=phase).rotate((-90, 0, 0)), x)
    scene = read_scene(imported(tmp_path, parts))
    assert scene.couplings and storm(scene, 0, 2500, 3, check_steps=10).teeth < 50e-6


@pytest.mark.parametrize("rollers", [False, True])
def test_a_bearing_turns_and_comes_out_whole(built, rollers):
    bench = built(drawn.ball_bearing(rollers))
    turned = bench.crank("shaft", (0, 0, 0.017), Z, 1, 0.5, ["inner", "outer"])
    assert (turned["inner"][2], turned["outer"][2]) == pytest.approx((1, 0), abs=0.02)
    bench.grab("outer", at(0, 0, 0.005)).go(at(0, 0, 0.05), 0.5)
    lifts = [bench.moved(name).apply((0, 0, 0))[2] for name in ("outer", "inner", "element 3")]
    assert lifts == pytest.approx([0.045] * 3, abs=0.002) and np.ptp(lifts) < 1e-4


def test_a_ball_joint_swivels_and_keeps_its_centre(built):
    bench = built(drawn.ball_joint())
    bench.crank("stud", (0, 0, 0), X, 0.07, 0.2)
    bench.crank("stud", (0, 0, 0), Z, 0.25, 0.2)
    assert bench.moved("stud").turn((0, 0, 1)) == pytest.approx((np.sin(0.44), 0, np.cos(0.44)), abs=0.03)
    assert bench.moved("stud").apply((0, 0, 0)) == pytest.approx((0, 0, 0), abs=5e-5)


def test_a_four_bar_with_no_pins_runs_and_a_pull_in_its_plane_does_not_part_it(built):
    bench = built(drawn.four_bar())
    assert bench.crank("crank", (0, 0, 0.002), Z, 1, 0.8)["crank"][2] == pytest.approx(1, abs=0.03)
    bench.grab("crank", at(0, 0.015, 0.002)).go(at(0, 0.06, 0.002), 0.3)
    assert bench.moved("crank").apply((0, 0, 0)) == pytest.approx((0, 0, 0), abs=5e-5)


def test_a_cap_lifts_off_its_shaft_and_then_the_shaft_lifts_out(built):
    bench = built(drawn.split_bearing())
    for part, x in (("bolt -14", -0.014), ("bolt 14", 0.014), ("cap", 0.0), ("shaft", 0.0)):
        assert bench.shift("shaft") == pytest.approx(0, abs=1e-4)
        away = {"bolt -14": -0.06, "bolt 14": 0.06, "cap": 0.0, "shaft": 0.0}[part]
        bench.grab(part, at(x, 0, 0.01)).go(at(x, 0, 0.05), 0.3, then=0.1)
        assert bench.shift(part)[2] > 0.035
        bench.go(at(away, 0.08 * (part == "cap"), 0.05), 0.2, then=0.05).release()


def test_a_cam_lifts_its_follower_and_a_pin_indexes_a_geneva_wheel(built, tmp_path):
    bench = built(drawn.cam_and_follower())
    bench.crank("cam", (0, 0, 0.005), Z, 0.5, 0.6)
    assert bench.shift("follower")[1] == pytest.approx(0.008, abs=4e-4)
    (tmp_path / "geneva").mkdir()
    bench = Cranking(read_scene(imported(tmp_path / "geneva", drawn.geneva())))
    turned = bench.crank("driver", (0, 0, 0.002), Z, 0.5, 1.5, ["wheel"])
    assert turned["wheel"][2] == pytest.approx(-0.125, abs=0.015)


def test_a_cam_pushes_a_flat_follower_that_has_only_a_short_stroke(built):
    frame = block((-60, -50, -10), (130, 50, 0)) + rod(4, (0, 0, -1), 9) + block((76, -10, -1), (86, 10, 10))
    frame += block((35, -10, -1), (55, 10, 12)) - block((30, -4.03, 0), (60, 4.03, 8.05))
    follower = block((12, -4, 0), (70, 4, 8)) + block((12, -12, 0), (15, 12, 8))
    bench = built(
        {"frame": frame, "cam": rod(18, (-6, 0, 0), 8) - rod(4.03, (0, 0, -1), 10), "follower": follower}
    )
    bench.crank("cam", (0, 0, 0.004), Z, 1 / 6, 0.5)
    assert bench.shift("follower")[0] == pytest.approx(0.003, abs=2e-4)


def test_gears_with_no_frame_turn_on_the_bench_and_clear_it(built):
    upright = {
        name: solid.rotate((0, 0, 4)).rotate((90, 0, 0))
        for name, solid in drawn.gear_pair().items()
        if name != "plate"
    }
    turned = built(upright).crank("pinion", (0, -0.005, 0), Y, 0.5, 0.4, ["wheel"])
    assert (turned["pinion"][1], turned["wheel"][1]) == pytest.approx((0.5, -0.25), abs=0.02)


@pytest.mark.parametrize(("phase", "radius", "height"), [(0.5, 28, 9.5), (0, 22, 9)])
def test_gears_run_with_an_interference_that_they_were_drawn_with(built, phase, radius, height):
    """A hub on the pinion is in the wheel's face, or a flange in its teeth."""
    parts = drawn.gear_pair(phase=phase)
    parts["pinion"] += rod(radius, (0, 0, height), 4, sides=64) - rod(3, (0, 0, 8), 7)
    turned = built(parts).crank("pinion", (0, 0, 0.005), Z, 0.5, 0.4, ["wheel"])
    assert (turned["pinion"][2], turned["wheel"][2]) == pytest.approx((0.5, -0.25), abs=0.02)


@pytest.mark.parametrize(("lobe", "stops"), [(6, True), (0, False)])
def test_an_interference_that_runs_is_no_excuse_for_a_lobe(built, lobe, stops):
    """A fixed finger's round tip is 1 mm in the cam's base circle."""
    cam = (rod(15, (0, 0, 0), 10, sides=96) + rod(9 + lobe / 2, (-6 - lobe / 2, 0, 0), 10, sides=96)).hull()
    ends = (drawn.at(drawn.Manifold.sphere(4, 32), x, 0, 5) for x in (18, 40))
    finger = drawn.Manifold.batch_hull(list(ends)) + block((36, -2, -2), (40, 2, 5))
    bench = built({"plate": drawn.plate((0, 0)) + finger, "cam": cam - rod(3, (0, 0, -1), 12)})
    turned = bench.crank("cam", (0, 0, 0.005), Z, 0.7, 0.7, release=False)["cam"][2]
    assert 0.2 < turned < 0.45 if stops else turned > 0.65


def test_a_cam_lifts_a_lifter_that_was_drawn_into_it(assimp_models, tmp_path):
    source = assimp_models / "glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb"
    found = run_json("import", source, "--unit", "mm", "-o", tmp_path)
    (gear,) = (part for part in found["parts"] if part["name"] == "body_23")
    bench = Cranking(read_scene(tmp_path))
    assert bench.crank("body_23", np.mean(gear["bounds"], axis=0), Y, 0.7, 0.7)["body_23"][1] > 0.65
    assert np.linalg.norm(bench.shift("Lifter_123-923_0_Parts_1 (4)")) > 0.005


@pytest.mark.parametrize(
    ("spindle", "turns"), [((-40, 90), True), ((-40, 15.5), False)], ids=["spindle", "set screw"]
)
def test_a_throttle_plate_swings_with_its_spindle(tmp_path, spindle, turns):
    body = rod(35, (0, 0, -20), 40) - rod(25, (0, 0, -30), 60) - rod(4.03, (-40, 0, 0), 80, "x")
    shaft = rod(4, (spindle[0], 0, 0), spindle[1], "x") - block((-25, -5, -1.02), (25, 5, 1.02))
    solids = {"body": body, "spindle": shaft, "plate": rod(24.7, (0, 0, -1), 2)}
    bench = Cranking(read_scene(imported(tmp_path, solids, "--base", "body")))
    turned = bench.crank("spindle", (-0.038, 0, 0), X, 0.25, 0.4, ["plate"])
    assert turned["plate"][0] == pytest.approx(0.25 * turns, abs=0.02)


@pytest.mark.long
def test_the_cycloidal_gearbox_runs_at_one_to_nineteen(samples, tmp_path):
    found = run_json("import", samples / "data/cad/cycloidal_gearbox/cycloidal.3DXML", "-o", tmp_path)
    (freedom,) = found["mechanism"]["freedoms"]
    part, bench = freedom["part"], Cranking(read_scene(tmp_path))
    turned = bench.crank(part, freedom["point"], Z, 2, 2, ["output"], hands=2)
    assert (turned[part][2], turned["output"][2]) == pytest.approx((2, -2 / 19), rel=0.01)


@pytest.mark.parametrize("lip", [False, True])
def test_a_rack_lifts_out_of_its_channel_and_goes_back_unless_a_lip_holds_it(built, lip):
    parts = workshop.rack_gripper().parts
    if lip:
        parts["body"] += workshop.box((-60, 60), (-26, -16), (7.9, 10))
    bench, home = built(parts), (0, -0.017, 0.004)
    bench.grab("a", at(*home)).go(at(0, -0.018, 0.06), 0.5, then=0.6)
    assert bench.shift("a")[2] == pytest.approx(0 if lip else 0.056, abs=5e-4)
    bench.go(at(*home), 0.8).release().wait(0.3)
    turned = bench.crank("pinion", (0, 0, -0.01), Z, 0.1, 0.3)["pinion"][2]
    assert bench.shift("a") == pytest.approx(turned * np.pi * 0.024 * X, abs=3e-4) and turned > 0.08


@pytest.mark.parametrize("closed", [False, True])
def test_a_tab_that_slides_into_its_notch_leaves_it_sideways_unless_that_is_closed(tmp_path, closed):
    box = workshop.box
    wall = box((-40, 40), (-30, 12 if closed else 0), (-4, 0)) - box((-10, 10), (-12, 0), (-5, 1))
    panel = box((-20, 20), (-12, 0), (0, 30)) + box((-10, 10), (-12, 0), (-4, 0))
    scene = read_scene(imported(tmp_path, {"wall": wall, "panel": panel}, "--base", "wall"))
    (mate,), poses = scene.mates, {part.name: part.pose for part in scene.parts}
    frames = tuple(poses[name].inverse() for name in mate.parts)
    bench = Cranking(replace(scene, mates=(replace(mate, kind="slider", travel=(0, 0.004), frames=frames),)))
    bench.grab("panel", at(0, -0.006, 0)).go(at(0, 0.044, 0), 0.5, then=0.6)
    assert bench.shift("panel")[1] == pytest.approx(0 if closed else 0.05, abs=5e-4)
    assert np.linalg.norm(bench.go(at(0, -0.006, 0), 0.8).release().wait(0.3).shift("panel")) < 1e-4


@pytest.mark.parametrize(("mouth", "lift"), [(10.1, 0.05), (9, 0)])
def test_a_hook_leaves_its_rod_sideways_only_if_its_mouth_is_wide_enough(tmp_path, mouth, lift):
    box, cyl = workshop.box, workshop.cyl
    hook = cyl(12, 0, 8) - cyl(5.05, -1, 9) - box((-20, 0), (-mouth / 2, mouth / 2), (-1, 9))
    parts = {"post": cyl(5, -20, 20) + box((-30, 30), (-30, 30), (-30, -20)), "hook": hook}
    scene = read_scene(imported(tmp_path, parts))
    mates = [replace(mate, kind="cylindrical", split=False) for mate in scene.mates]
    bench = Cranking(replace(scene, mates=tuple(mates), gravity=(0, 0, 0)))
    bench.grab("hook", at(0, 0, 0.004)).go(at(0.05, 0, 0.004), 0.5, then=0.6)
    assert mates and bench.shift("hook")[0] == pytest.approx(lift, abs=5e-4)


def test_a_belt_drives_only_while_it_is_on(built):
    bench = built(workshop.flat_belt().parts)
    bench.grab("belt", at(0.06, 0, 0.007), "holder").go(at(0.06, 0, 0.1), 0.4, "holder")
    assert bench.crank("a", (0, 0, 0.007), Z, 1, 0.6, ["b"])["b"][2] == pytest.approx(0, abs=0.01)
    bench.go(at(0.06, 0, 0.007), 0.8, "holder").release("holder").wait(0.3)
    assert bench.crank("a", (0, 0, 0.007), Z, 1, 0.6, ["b"])["b"][2] == pytest.approx(16 / 41, rel=0.03)


def test_a_guard_round_wheels_is_no_belt(tmp_path):
    parts = workshop.flat_belt().parts
    for name, radius, *place in (("a", 15, 0, 0), ("b", 40, 120, 0), ("c", 22, 50, 90)):
        parts[name] ^= workshop.cyl(radius - 1.2, 0, 14, *place)
    assert not read_scene(imported(tmp_path, parts)).couplings


def test_nor_is_a_drum_that_rests_on_rollers_within_it(tmp_path):
    places = workshop.circle(45, 3)
    parts = {f"roller {n}": workshop.tube(4.02, 15, 1, 13, *place) for n, place in enumerate(places)}
    pins = (workshop.cyl(4, -1, 16, *place) for place in places)
    parts["frame"] = workshop.join(workshop.box((-70, 70), (-70, 70), (-8, 0)), *pins)
    parts["drum"] = workshop.lathe([(60, 2), (62, 2), (62, 12), (60, 12)])
    assert not read_scene(imported(tmp_path, parts)).couplings


def test_a_close_fitting_piston_leaves_a_rod_whose_pin_is_not_drawn(samples, tmp_path):
    run_json("import", *(samples / "data/mechanisms/v4_rods").glob("*.step"), "-o", tmp_path)
    plan = run_json("plan", tmp_path)
    index = [step["parts"] for step in plan["steps"]].index(["Piston"])
    assert max(out_and_back(tmp_path / "scene.toml", plan, index, tmp_path)) < 1e-4


@pytest.mark.parametrize("pin", [False, True])
def test_a_fork_lifts_off_a_pivot_only_if_its_pin_is_not_drawn(built, pin):
    box, hole = workshop.box, workshop.cyl(3, -20, 20)
    parts = {"post": box((-60, 8), (-8, 8), (-4, 4)) + box((-90, -59), (-40, 40), (-40, 40)) - hole}
    parts["fork"] = box((-8, 40), (-8, 8), (-10, 10)) - box((-9, 15), (-9, 9), (-4.1, 4.1)) - hole
    bench = built(parts | ({"pin": workshop.cyl(2.98, -10, 10)} if pin else {}))
    bench.grab("fork", at(0.03)).go(at(0.08), 0.5, then=0.6)
    assert bench.shift("fork")[0] == pytest.approx(0 if pin else 0.05, abs=5e-4)
    assert np.linalg.norm(bench.go(at(0.03), 0.8).release().wait(0.3).shift("fork")) < 1e-4
