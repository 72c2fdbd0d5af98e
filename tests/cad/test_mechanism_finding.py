"""Mechanisms from their triangles alone: turned askew, with names that say nothing. In millimetres."""

import numpy as np
import pytest
from support import hard_pairs, workshop
from support import mechanisms as drawn
from support.cad_files import block, mill_engine, rod
from support.finding import Found, imported

from vrworkbench.scene.reading import read_scene


def ratio(found, first, second, directions=((0, 0, 1), (0, 0, 1))):
    """The coupling's ratio or lead, for these directions in the drawing."""
    (coupling,) = [each for each in found.all.couplings if set(each.parts) == {first, second}]
    sign = 1
    for name, direction in zip((first, second), directions, strict=True):
        along = found.direction(name, coupling.frames[coupling.parts.index(name)]) @ direction
        assert abs(along) == pytest.approx(1, abs=1e-4)
        sign *= np.sign(along)
    return sign * (coupling.lead or coupling.ratio ** (1 if coupling.parts[0] == first else -1))


@pytest.mark.parametrize(
    ("helix", "phase"), [(0, 0.5), (0, 0), (25, 0.5)], ids=["spur", "out of phase", "helical"]
)
def test_two_gears_have_the_ratio_of_their_teeth(helix, phase):
    found = Found(drawn.gear_pair(helix, phase))
    assert (ratio(found, "pinion", "wheel"), found.all.base, found.all.fastened) == (-0.5, "plate", [])


def test_gears_that_do_not_reach_or_do_not_match_are_not_coupled():
    apart = {"plate": drawn.plate((0, 0), (65, 0)), "a": drawn.gear(20), "b": drawn.at(drawn.gear(40), 65)}
    unlike = drawn.gear_pair() | {"wheel": drawn.at(drawn.gear(80, 1.0), 60)}
    assert Found(apart).all.couplings == Found(unlike).all.couplings == []


def test_gears_whose_shafts_are_left_out_turn_on_the_frame():
    found = Found(drawn.gear_pair() | {"plate": block((-60, -60, -9), (110, 60, 0))})
    assert [
        (found["plate", gear].kind, bool(found["plate", gear].unsure)) for gear in ("pinion", "wheel")
    ] == [("hinge", True)] * 2


def test_two_gears_on_one_shaft_turn_as_one():
    found = Found(drawn.compound_train())
    assert (ratio(found, "a", "b"), ratio(found, "c", "d")) == (-12 / 36, pytest.approx(-14 / 34))
    assert (found.together("b", "c"), found.together("a", "frame"), found.all.base) == (True, False, "frame")


def test_a_planetary_carrier_is_not_keyed_to_the_shaft_that_it_turns_on():
    found = Found(drawn.planetary())
    assert (found.all.base, len(found.all.couplings)) == ("housing", 6)
    assert [sorted(group) for group in found.all.fastened] == [["shaft", "sun"]]
    assert ratio(found, "planet 1", "housing") == pytest.approx(1 / 3)


def test_bevel_gears():
    found = Found(drawn.bevel_pair())
    assert ratio(found, "pinion", "crown", ((1, 0, 0), (0, 0, 1))) == 0.5


@pytest.mark.parametrize("starts", [1, -2])
def test_a_worm_moves_its_wheel_by_a_tooth_for_each_start(starts):
    """A right-hand thread that turns about +y runs towards -y, and takes the wheel's near side with it."""
    found = Found(drawn.worm_drive(starts))
    assert ratio(found, "worm", "wheel", ((0, 1, 0), (0, 0, 1))) == pytest.approx(-starts / 30)


@pytest.mark.parametrize("guided", [True, False])
def test_a_rack_moves_by_its_pinions_circumference(guided):
    found = Found(drawn.rack_and_pinion(guided))
    assert ratio(found, "pinion", "rack", ((0, 0, 1), (1, 0, 0))) == pytest.approx(np.pi * 0.04, rel=1e-4)
    mate = found["frame", "rack"]
    assert (mate.kind, min(np.abs(mate.stroke)) > 0.03, bool(mate.unsure)) == ("slider", True, not guided)


@pytest.mark.parametrize("pitch", [3, 0])
def test_a_short_screw_with_a_crank_between_two_bearings_is_one_too(pitch):
    cyl, box = workshop.cyl, workshop.box
    thread, tapped = (drawn.thread(r, pitch, 48) if pitch else cyl(r, 0, 48) for r in (6, 6.2))
    frame = box((-35, 35), (-22, 15), (-10, 58)) - box((-36, 36), (-14, 16), (0, 48)) - cyl(3.05, -11, 59)
    solids = {
        "frame": frame + cyl(3, -1, 49, -20) + cyl(3, -1, 49, 20),
        "screw": thread + cyl(3, -8, 66) + box((-4, 26), (-4, 4), (61, 66)) + cyl(3, 65, 80, 22),
        "nut": box((-28, 28), (-10, 10), (12, 24)) - tapped - cyl(3.05, 0, 40, -20) - cyl(3.05, 0, 40, 20),
    }
    leads = [each.lead for each in Found(solids).all.couplings if each.lead]
    assert leads == pytest.approx([pitch / 1000] * bool(pitch), rel=1e-3)


@pytest.mark.parametrize(("pitch", "starts"), [(0, 1), (2, 1), (3, -2)], ids=["plain", "right", "left"])
def test_a_lead_screw_moves_a_carriage(pitch, starts):
    found = Found(drawn.screw_stage(pitch, starts))
    (coupling,) = found.all.couplings
    assert (coupling.kind, coupling.parts, bool(coupling.unsure)) == (
        "screw",
        ("screw", "carriage"),
        not pitch,
    )
    assert coupling.lead == pytest.approx(pitch * starts / 1000, rel=1e-3)
    assert (found.all.base, found.together("knob", "screw"), found.together("carriage", "frame")) == (
        "frame",
        True,
        False,
    )
    assert np.ptp(found["carriage", "rod 20"].stroke) > 0.045


@pytest.mark.parametrize("rollers", [False, True])
def test_a_rolling_bearing_is_one_unit_whose_rings_turn(rollers):
    found = Found(drawn.ball_bearing(rollers))
    (bearing,) = found.all.bearings
    assert (bearing.parts[:2], len(bearing.parts), found.all.base) == (("outer", "inner"), 11, "housing")
    assert (found["outer", "inner"].kind, found["outer", "inner"].breakable) == ("hinge", False)
    assert found.together("outer", "housing") and found.together("inner", "shaft")
    assert not any(found.together(ring, "element 0") for ring in ("inner", "outer"))


def test_a_circle_of_dowels_is_no_bearing():
    dowels = {f"dowel {n}": rod(2, (15, 0, -4), 8).rotate((0, 0, 45 * n)) for n in range(8)}
    hub, rim = rod(15, (0, 0, -4), 8), rod(25, (0, 0, -4), 8) - rod(15, (0, 0, -5), 10)
    for dowel in dowels.values():
        hub, rim = hub - dowel, rim - dowel
    assert Found({"hub": hub, "rim": rim, **dowels}).all.bearings == []


@pytest.mark.parametrize("pins", [False, True])
def test_links_that_touch_still_turn_with_or_without_their_pins(pins):
    found = Found(drawn.four_bar(pins=pins))
    assert (found.all.base, found.all.fastened) == ("frame", [])
    if not pins:
        assert [(mate.kind, bool(mate.unsure)) for mate in found.all.mates] == [("hinge", True)] * 4


def test_a_pattern_of_empty_holes_is_no_pivot():
    holes = rod(3, (0, 0, -9), 20) + rod(3, (30, 0, -9), 20)
    found = Found(
        {"a": block((-20, -20, -8), (50, 20, 0)) - holes, "b": block((-8, -8, 0), (38, 8, 4)) - holes}
    )
    assert [mate.kind for mate in found.all.mates] == ["fixed"]


def test_a_ball_in_its_socket():
    found = Found(drawn.ball_joint())
    mate = found["socket", "stud"]
    assert (mate.kind, mate.radius) == ("ball", pytest.approx(0.008, rel=0.01))
    assert found.point(mate.parts[0], mate.frames[0]) == pytest.approx(0, abs=0.02)


def test_a_cap_closes_round_its_shaft_and_lifts_off():
    found = Found(drawn.split_bearing())
    assert found.together("cap", "pedestal") and not found.together("shaft", "pedestal")
    assert [(found[half, "shaft"].kind, found[half, "shaft"].travel) for half in ("cap", "pedestal")] == [
        ("hinge", (0, 0))
    ] * 2


def test_a_follower_and_a_pin_in_a_slot_are_left_to_contact():
    cam, slot = Found(drawn.cam_and_follower()), Found(drawn.slotted_lever())
    assert (cam.all.fastened, slot.all.fastened) == ([], [])
    assert frozenset(("cam", "follower")) not in cam.mates and frozenset(("crank", "lever")) not in slot.mates
    assert np.ptp(cam["frame", "follower"].stroke) > 0.008


def test_a_carriage_slides_on_its_rail():
    found = Found(drawn.linear_guide())
    assert (found["rail", "carriage"].kind, found.together("rail", "bed")) == ("slider", True)
    assert sorted(np.abs(found["rail", "carriage"].stroke)) == pytest.approx([0.07, 0.09], abs=0.003)


def test_a_shaft_is_not_fixed_to_a_face_that_it_only_touches():
    housing = block((-20, -20, 0), (20, 20, 30)) - rod(5, (0, 0, -1), 32)
    shaft = rod(5, (0, 0, 0), 40) + block((0, -3, 35), (40, 3, 40))
    found = Found({"housing": housing, "cover": block((-20, -20, -4), (20, 20, 0)), "shaft": shaft})
    assert [sorted(group) for group in found.all.fastened] == [["cover", "housing"]]


def test_a_heavy_crankshaft_is_not_the_base():
    shaft = rod(10, (0, -60, 0), 120, "y") + rod(40, (10, -12, 0), 24, "y")
    frame = (
        block((-25, -50, -55), (25, 50, 16))
        - block((-26, -40, -50), (26, 40, 17))
        - rod(10, (0, -60, 0), 120, "y")
    )
    assert Found({"a": shaft, "b": frame}).all.base == "b"


def test_a_gearboxs_keys_lock_and_its_bearings_do_not():
    found = Found(drawn.gearbox())
    assert found.all.base == "housing" and found.together("housing", "lid")
    for name in ("in", "out"):
        assert found.together(f"{name} shaft", f"{name} gear", f"{name} key")
        assert not found.together(f"{name} shaft", "housing")


def test_a_bearing_alone_is_held_by_its_outer_ring_and_its_cage_goes_with_the_balls():
    parts = {name: solid for name, solid in drawn.ball_bearing().items() if name not in ("housing", "shaft")}
    parts["cage"] = rod(16.2, (0, 0, 4), 2) - rod(13.8, (0, 0, 3), 4)
    for name in [name for name in parts if name.startswith("element")]:
        parts["cage"] -= parts[name].hull()
    parts["cage"] += rod(16.2, (0, 0, 8.1), 0.8) - rod(13.8, (0, 0, 3), 9)
    found = Found(parts)
    assert (found.all.base, len(found.all.bearings[0].parts)) == ("outer", 12) and found.together(
        "cage", "element 4"
    )


def test_a_piston_has_its_stroke_with_no_crankshaft_and_no_block():
    parts = {
        name: solid
        for name, solid in mill_engine(1.0).items()
        if name in ("barrel", "plunger", "wrist", "link")
    }
    assert [mate.parts for mate in Found(parts).all.mates if mate.stroke != (0, 0)] == [("barrel", "plunger")]


def test_a_bayonet_can_be_pushed_out_of_its_detent():
    (mate,) = Found(dict(zip("ab", hard_pairs.bayonet(detent=1.5), strict=True))).all.mates
    assert mate.kind == "cylindrical" and np.ptp(mate.travel) > 0.0015


def test_an_o_ring_that_is_drawn_too_large_does_not_hold_its_shaft():
    groove = rod(9, (0, 0, 8.8), 2.4) - rod(6.3, (0, 0, 0), 20)
    found = Found(
        {
            "housing": block((-25, -25, 0), (25, 25, 20)) - rod(8.1, (0, 0, -1), 22),
            "shaft": rod(8, (0, 0, -5), 30) + block((0, -3, 22), (30, 3, 25)) - groove,
            "ring": drawn.at(workshop.torus(7.2, 1.2), z=10),
        }
    )
    assert not found.together("housing", "shaft") and not any(mate.keyed for mate in found.all.mates)


def test_a_bolt_with_a_modelled_thread_is_no_lead_screw():
    thread = drawn.thread(2.5, 0.8, 24, depth=0.45, sides=12)
    plates = {f"plate {z}": block((-20, -20, z), (20, 20, z + 5)) - rod(2.7, (0, 0, 0), 30) for z in (14, 19)}
    nut = workshop.hexagon(8, 10, 14) - thread
    assert Found({**plates, "bolt": thread + rod(4.2, (0, 0, 24), 5), "nut": nut}).all.couplings == []


@pytest.mark.parametrize(("thickness", "turns"), [(6, False), (34, True)], ids=["plate", "motor"])
def test_a_knob_on_a_flatted_post_turns_only_if_that_could_be_a_motors(thickness, turns):
    post = workshop.d_shaft(3, -1, 20, start=5)
    body, knob = workshop.box((-25, 25), (-25, 25), (-thickness, 0)) + post, workshop.cyl(10, 8, 26) - post
    mate = Found({"a": body, "b": knob})["a", "b"]
    assert (bool(mate.spindle), mate.keyed) == (turns, not turns)


def test_a_wheel_that_hangs_past_its_brackets_foot_is_not_the_base(tmp_path):
    bracket = block((0, -20, 0), (5, 20, 60)) + block((-40, -20, 0), (5, 20, 5))
    bracket += workshop.along_x(workshop.cyl(6, 4, 30), 0, 45)
    wheel = workshop.along_x(workshop.tube(6.03, 150, 8, 28), 0, 45)
    scene = read_scene(imported(tmp_path, {"a": wheel, "b": bracket}))
    assert [part.name for part in scene.parts if part.fixed] == ["b", "bench"]
