"""Each design that a tool can do up stands beside its near twin that none can."""

import numpy as np
import pytest
from support.fasteners import bolt, headed, hexagon, nut, plate, recess, screw, square, well
from support.solids import ASKEW, assembly, block, mesh_of, placed, rod

from vrworkbench.cad.fasteners.tool_shapes import mesh_of as tool_mesh_of
from vrworkbench.cad.fasteners.tool_shapes import tool_solids
from vrworkbench.cad.overlaps.solids import bodies_of
from vrworkbench.review.fasteners.reach import ToolReach
from vrworkbench.spatial.pose import IDENTITY


def reach_of(solids, fixed=(), pose=IDENTITY, source=None):
    scene, meshes = assembly(solids, fixed, pose)
    return ToolReach(bodies_of(scene.parts, meshes, [pose] * len(meshes)), source)


def access(solids, leaving, without=(), **more):
    names = list(solids)
    present = np.array([name not in without for name in names])
    return reach_of(solids, **more).access([names.index(name) for name in leaving.split()], present)


def checked(solids, leaving, pose=IDENTITY, **more):
    """Mesh booleans, which the search does not use, confirm that each tool and hand stand in free space."""
    found = access(solids, leaving, pose=pose, **more)
    for use in found.uses if found.ok else ():
        nose, lever, hand = tool_solids(use.tool)
        tool = placed(tool_mesh_of(nose + lever + hand), use.world_from_tool)
        for number, (name, solid) in enumerate(solids.items()):
            if number != use.fastener and name not in more.get("without", ()):
                assert (tool ^ placed(mesh_of(solid), pose)).volume() < 1e-3, (use.tool.name, name)
    return found


@pytest.mark.parametrize("pose", [IDENTITY, ASKEW])
@pytest.mark.parametrize(
    ("width", "depth", "tool"),
    [
        (16, 30, None),
        (17.5, 30, None),
        (19, 20, "13 mm socket (1/4 in ratchet)"),
        (19, 60, "13 mm socket (1/4 in ratchet) on a 50 mm extension"),
        (19, 240, "13 mm socket (1/4 in ratchet) on a 250 mm extension"),
        (19, 700, None),
    ],
)
def test_a_hexagon_down_a_well_needs_room_for_a_socket(width, depth, tool, pose):
    found = checked({"housing": plate() + well(width, depth), "bolt": bolt()}, "bolt", pose)
    assert (found.ok, found.tool) == (bool(tool), tool)
    if not tool:
        assert (found.fastener, found.blockers, found.size) == (1, (0,), pytest.approx(0.013))
        assert found.point == pytest.approx(pose.apply((0, 0, 0.00528)), abs=1e-6)
        assert "13 mm hexagon of bolt" in found.reason
        assert depth > 500 or "no room to seat, being 17.9 mm wide" in found.reason


@pytest.mark.parametrize(
    ("kind", "size", "narrow", "wide", "tool"),
    [
        ("square", 13, 20, 24, "13 mm eight-point socket"),
        ("twelve-point", 10, 14, 16, "10 mm twelve-point socket"),
        ("external star", 9.3, 13.4, 15, "E10 star socket"),
    ],
)
def test_the_rarer_heads_need_room_for_their_sockets(kind, size, narrow, wide, tool):
    found = [
        checked({"housing": plate() + well(width, 25), "bolt": headed(kind, size)}, "bolt", ASKEW)
        for width in (narrow, wide)
    ]
    assert [each.tool for each in found] == [None, tool] and not found[0].ok


@pytest.mark.parametrize(("hole", "ok"), [(8.1, True), (6.8, False)])
def test_a_square_head_in_a_square_pocket_is_a_pin_unless_its_hole_is_tapped(hole, ok):
    base = plate(hole) + block((-20, 20), (-20, 20), (-1, 8)) - square(13.4, 0, 9) - rod(hole / 2, -5, 1)
    assert access({"base": base, "pin": headed("square", 13)}, "pin").ok == ok


@pytest.mark.parametrize(("pocket", "ok"), [(square(13.4, -60, -25), True), (rod(9.6, -60, -25), False)])
def test_a_square_nut_is_held_by_its_pocket_or_by_a_tool(pocket, ok):
    solids = {"base": plate(8.4, 50) - pocket, "bolt": bolt(length=35)}
    solids["nut"] = square(13, -31.4, -25) - rod(4, -40, 0)
    assert access(solids, "bolt").ok == ok


def test_a_socket_screw_is_reached_down_the_well_that_defeats_a_hexagon():
    found = checked({"housing": plate(5) + well(11, 40), "screw": screw()}, "screw")
    assert found.tool == "5 mm hex key"


def test_lifting_the_housing_off_the_bolt_is_no_way_round():
    solids = {"housing": plate() + well(16, 30), "bolt": bolt(), "label": block((70, 80), (0, 9), (0, 1))}
    assert not access(solids, "housing").ok
    assert access(solids, "housing bolt") == access(solids, "label") == (True, *access(solids, "label")[1:])
    assert access(solids, "housing bolt").tool is None


def test_a_bolt_in_a_clearance_hole_with_no_nut_drawn_is_still_turned():
    assert not access({"housing": plate(8.4) + well(16, 30), "bolt": bolt()}, "bolt").ok


@pytest.mark.parametrize(("gap", "tool"), [(36, "ring spanner"), (24, "ratchet ring spanner"), (16, None)])
def test_a_spanner_under_a_roof_needs_its_swing(gap, tool):
    """Its lever lies in a gap in a fence, 40 mm from the bolt. Over the gap the tool can be got in."""
    fence = rod(41, -1, 22) - rod(40, -2, 23) - block((0, 50), (-gap / 2, gap / 2), (-2, 23))
    fence -= block((0, 50), (-20, 20), (7, 23))
    solids = {"base": plate(half=45) + fence, "roof": rod(41, 22, 25), "bolt": bolt()}
    found = checked(solids, "bolt")
    assert found.tool.endswith(f"13 mm {tool}") if tool else "no room to swing" in found.reason


@pytest.mark.parametrize(("half", "ok"), [(50, True), (400, False)])
def test_the_hand_needs_room_too(half, ok):
    roof = block((-half, half), (-half, half), (15, 20))
    found = checked({"base": plate(half=half), "roof": roof, "bolt": bolt()}, "bolt")
    assert found.ok == ok
    assert "spanner" in found.tool if ok else "hand" in found.reason


@pytest.mark.parametrize(("opening", "ok"), [(400, True), (16, False)])
def test_room_inside_a_box_is_no_use_without_a_way_in(opening, ok):
    box = block((-305, 305), (-305, 305), (-1, 305)) - block((-300, 300), (-300, 300), (-2, 300))
    box -= block((299, 306), (-opening / 2, opening / 2), (20, 20 + opening / 2))
    found = checked({"base": plate(half=305) + box, "bolt": bolt()}, "bolt")
    assert found.ok == ok
    assert ok or "no way in" in found.reason


def test_a_part_in_the_way_matters_only_while_it_is_there():
    solids = {"base": plate(5) + well(11, 30), "lid": block((-40, 40), (-40, 40), (30, 35)), "screw": screw()}
    reach = reach_of(solids)
    assert 1 in reach.access([2], np.array([True, True, True])).blockers
    assert reach.access([2], np.array([True, False, True])).ok
    assert not reach.access([2], np.array([True, True, True])).ok


def test_a_ball_end_gets_past_what_is_over_the_axis():
    over = block((-40, 2), (-40, 40), (60, 400))
    found = checked({"base": plate(5) + well(38, 55), "over": over, "screw": screw()}, "screw")
    assert found.tool == "5 mm ball-end hex driver"


@pytest.mark.parametrize(
    ("over_head", "round_nut", "ok", "holding"),
    [
        (None, None, True, "13 mm ring spanner"),
        (16, None, False, None),
        (None, "round", False, None),
        (None, "trap", True, None),
        (16, "trap", False, None),
    ],
)
def test_a_nut_on_a_loose_bolt_needs_both_ends(over_head, round_nut, ok, holding):
    base = plate(8.5, 10) + well(over_head, 30) if over_head else plate(8.5, 10)
    if round_nut:
        pocket = rod(8, -41, -10) if round_nut == "round" else hexagon(13.3, -41, -10)
        base += block((-40, 40), (-40, 40), (-40, -9.9)) - pocket - rod(4.25, -11, 0)
    solids = {"base": base, "bolt": bolt(), "nut": nut(-10)}
    for leaving in ("nut", "bolt"):
        found = checked(solids, leaving)
        assert (found.ok, found.holding) == (ok, holding)
    # Whichever goes in first is only pushed through, or dropped in.
    for leaving, without in (("bolt", "nut"), ("nut", "bolt")):
        assert checked(solids, leaving, without=[without])[:2] == (True, ())


def test_a_bolt_that_is_tight_in_a_tap_hole_needs_no_holding():
    found = checked({"base": plate(6.8, 10) + well(16, 30), "bolt": bolt(), "nut": nut(-10)}, "nut")
    assert (found.ok, found.holding) == (True, None)


@pytest.mark.parametrize(("stud", "tool"), [(9, "socket (1/4"), (30, "ring spanner"), (3000, "spanner")])
def test_a_long_stud_rules_out_a_socket(stud, tool):
    base = block((-60, 60), (-60, 60), (-9, 0)) + rod(4, -1, stud)
    assert tool in checked({"base": base, "nut": nut(6.4)}, "nut").tool


def test_a_head_in_a_knob_is_turned_by_hand():
    knob = rod(20, -5, 12) - hexagon(13.2, 0, 13) - rod(4.2, -6, 1)
    solids = {"base": plate().translate((0, 0, -5)), "knob": knob, "bolt": bolt()}
    assert access(solids, "knob bolt")[:2] == (True, ())
    assert "cannot turn" in access(solids, "bolt").reason


@pytest.mark.parametrize(
    ("kind", "size", "tool"),
    [("cross", 5.2, "PH2 cross screwdriver"), ("star", 5.6, "T30 star driver"), ("slot", 1.2, "1.2 mm flat")],
)
def test_each_recess_gets_its_driver(kind, size, tool):
    assert checked({"base": plate(5), "screw": screw(kind, size)}, "screw").tool.startswith(tool)


def test_a_set_screw_and_an_inch_bolt():
    grub = rod(3, -10, -2) - recess("hexagon socket", 3, -2, 3)
    assert checked({"base": plate(5), "grub": grub}, "grub").tool == "3 mm hex key"
    assert checked({"base": plate(), "bolt": bolt(7.94, 12.7)}, "bolt").tool.startswith("1/2 in socket")


def test_a_screw_with_no_drive_is_named_as_an_assumption_and_a_pin_is_not():
    plain = rod(5, 0, 4) + rod(3, -16, 0.1)
    assert "M6x16" in next(reach_of({"base": plate(5), "M6x16": plain}).assumptions())
    assert not any(reach_of({"base": plate(6), "pin": plain}).assumptions())


def test_a_workshop_adds_a_tool_or_keeps_to_its_own(tmp_path):
    solids, scene = {"housing": plate() + well(17.5, 30), "bolt": bolt()}, tmp_path / "scene.toml"
    scene.touch()
    thin = '[[tool]]\nname = "thin"\nshape = "socket"\ndrive = "hexagon"\nheight = 50\nlength = 130\n'
    (tmp_path / "tools.toml").write_text(f"{thin}sizes = [13]\nwidth = 17\n")
    assert access(solids, "bolt", source=str(scene)).tool == "13 mm thin"
    (tmp_path / "tools.toml").write_text(f"only = true\n{thin}sizes = [10]\nwidth = 14\n")
    assert "fits no tool" in access(solids, "bolt", source=str(scene)).reason


def _hub_on_a_shaft(pinched):
    """The screw lies along z, and the shaft along x."""
    shaft = rod(5, -60, 60).rotate((0, 90, 0))
    if not pinched:
        hub = block((-8, 8), (-12, 12), (-28, 0)) - rod(2.5, -16, 1)
        shaft = shaft.translate((0, 0, -17))
        return {"hub": hub - shaft, "shaft": shaft, "screw": screw(length=12)}
    hub = block((-8, 8), (-7, 22), (-20, 0)) - rod(2.5, -21, 1) - rod(3.3, -10, 1)
    shaft = shaft.translate((0, 11, -10))
    return {"hub": hub - shaft - block((-9, 9), (-8, 11), (-10.6, -9.4)), "shaft": shaft, "screw": screw()}


@pytest.mark.parametrize("pinched", [False, True])
@pytest.mark.parametrize("leaving", ["hub screw", "shaft"])
def test_a_screw_that_stays_in_its_hub_must_be_reached_to_free_the_shaft(pinched, leaving):
    solids = _hub_on_a_shaft(pinched) | {"lid": block((-90, 90), (-90, 90), (8, 12))}
    assert access(solids, leaving, without=["lid"], pose=ASKEW).tool == "5 mm hex key"
    assert not access(solids, leaving, pose=ASKEW).ok
    assert access(solids, "hub screw shaft", pose=ASKEW).ok


def test_a_screw_that_only_ends_near_a_shaft_does_not_hold_it():
    solids = _hub_on_a_shaft(False) | {"lid": block((-90, 90), (-90, 90), (8, 12))}
    solids["hub"] += rod(2.6, -11.5, -10)
    assert access(solids | {"screw": screw(length=9)}, "shaft").ok


def slotted_foot(way_in, play=0.0):
    """A bracket that slides in under a screw's head, with its own roof just over that."""
    foot = block((-15, 40), (-15, 15), (0, 5)) - block((-16, 4), (-3.3, 3.3), (-1, 6))
    roof = block((-15, 40), (-15, 15), (12.5 + play, 16)) - rod(way_in / 2, 11, 17)
    return {
        "base": plate(5),
        "bracket": foot + roof + block((30, 40), (-15, 15), (0, 16)),
        "screw": screw().translate((0, 0, 5 + play)),
    }


@pytest.mark.parametrize("leaving", ["bracket", "base screw"])
@pytest.mark.parametrize(
    ("way_in", "play", "ok", "tool"),
    [(1, 0, False, None), (8, 0, True, "5 mm hex key"), (1, 0.5, True, None)],
)
def test_a_screw_must_be_reached_once_what_it_clamps_is_there(way_in, play, ok, tool, leaving):
    found = checked(slotted_foot(way_in, play), leaving, ASKEW)
    assert (found.ok, found.tool) == (ok, tool)


def test_but_not_if_a_sleeve_bears_the_load():
    solids = slotted_foot(1)
    solids["bracket"] -= block((-16, 5), (-4.3, 4.3), (-1, 6))
    assert access(solids | {"sleeve": rod(4.2, 0, 5) - rod(3.1, -1, 6)}, "bracket").ok


@pytest.mark.parametrize(("way_in", "ok"), [(10, False), (20, True)])
def test_so_must_a_nut_on_a_stud(way_in, ok):
    foot = block((-12, 12), (-90, 90), (0, 5)) - block((-13, 5), (-4.4, 4.4), (-1, 6))
    foot += (
        block((-12, 12), (-90, 90), (4, 30))
        - block((-13, 8), (-8, 8), (5, 15))
        - block((-13, 5), (-5, 5), (0, 6))
    )
    foot -= rod(way_in / 2, 5, 31)
    solids = {"base": plate(), "stud": rod(4, -12, 14), "foot": foot, "nut": nut(11.4)}
    assert access(solids, "foot").ok == ok


@pytest.mark.parametrize(("bore", "ok"), [(8.4, True), (6.8, False)])
def test_a_hexagon_with_a_clearance_bore_is_a_spacer_and_needs_no_holding(bore, ok):
    solids = {"base": plate() + well(16, 20), "spacer": hexagon(13, 0, 20) - rod(bore / 2, -1, 21)}
    assert access(solids | {"bolt": bolt(length=32).translate((0, 0, 20))}, "bolt").ok == ok


@pytest.mark.parametrize(("pocket", "roof", "ok"), [(10.3, 9, False), (10.3, 300, True), (25, 9, True)])
def test_a_wide_plain_head_needs_room_for_the_fingers_or_a_tool(pocket, roof, ok):
    base = plate() + block((-60, 60), (-60, 60), (-1, 5)) - rod(pocket, 0, 6) - rod(3.4, -5, 1)
    solids = {"base": base, "roof": block((-60, 60), (-60, 60), (roof, roof + 3))}
    assert access(solids | {"screw": rod(4, -16, 1) + rod(10, 0, 4)}, "screw").ok == ok


@pytest.mark.parametrize(
    ("name", "wall", "ok"), [("grub", 22, False), ("grub", 200, True), ("plug", 22, True)]
)
def test_a_set_screw_with_no_drive_is_known_by_its_name(name, wall, ok):
    across = rod(2.5, 0, 21).rotate((0, 90, 0))
    solids = {"hub": rod(20, -10, 10) - rod(5.02, -11, 11) - across, "shaft": rod(5, -30, 30)}
    solids |= {name: rod(3, 5, 13).rotate((0, 90, 0)), "wall": block((wall, wall + 5), (-80, 80), (-80, 80))}
    assert access(solids, "shaft", pose=ASKEW).ok == ok
