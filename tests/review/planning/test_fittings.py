"""Sensors, nipples, glands and pipe plugs have a thread and need a tool, as bolts do. In millimetres."""

import pytest
from manifold3d import Manifold
from support.fasteners import hexagon
from support.mechanisms import thread
from support.solids import ASKEW, assembly, block, rod

from vrworkbench.review.checking.check import check_scene


def cone(low, high, bottom, top):
    return Manifold.cylinder(top - bottom, low / 2, high / 2, 48).translate((0, 0, bottom))


def checked(fitting, hole, well=None):
    body = block((-40, 40), (-40, 40), (-25, 40 if well else 0)) - hole
    solids = {"body": body - rod(well / 2, 0, 41) if well else body, "part": fitting}
    return check_scene(*assembly(solids, ["body"], ASKEW), effort=0.05)


# Each with its tap drill, and the width of its hexagon.
FITTINGS = {
    "sensor": (hexagon(22, 0, 8) + rod(6, -12, 1) + rod(10.5, 7, 38), 10.2, 22),
    "hose tail": (hexagon(17, 0, 6) + rod(6.58, -10, 1) + rod(4.5, 5, 30) - rod(3, -20, 50), 11.8, 17),
    "spark plug": (rod(10, 0, 10) + hexagon(16, 9, 18) + rod(7, -19, 1) + rod(5.25, 17, 55), 12.8, 18),
    "gland": (hexagon(24, 0, 5) + rod(10, -8, 20) - rod(6, -20, 50), 18.5, 24),
    "NPT": (cone(13.1, 13.7, -10, 0) + hexagon(14.2875, 0, 6), 11.1, 14.3),
}


@pytest.mark.parametrize("name", FITTINGS)
@pytest.mark.parametrize(("room", "faults"), [(1.9, []), (1.17, ["tool"])])
def test_a_fitting_needs_room_for_its_socket(name, room, faults):
    fitting, drill, flats = FITTINGS[name]
    found = checked(fitting, rod(drill / 2, -30, 1), room * flats)
    assert [fault.kind for fault in found.faults] == faults
    assert faults or found.plan.steps[0].tool


@pytest.mark.parametrize("well", [None, 60])
def test_only_an_open_spanner_gets_under_a_gauge_or_onto_two_flats(well):
    gauge = hexagon(14, 0, 10) + rod(6, -12, 1) + rod(20, 10, 35)
    flats = (rod(10, 0, 8) ^ block((-8.5, 8.5), (-20, 20), (0, 8))) + rod(6, -12, 1)
    found = [checked(each, rod(5.1, -30, 1), well) for each in (gauge, flats)]
    assert [[fault.kind for fault in each.faults] for each in found] == [["tool"] * bool(well)] * 2
    assert well or "open spanner" in found[0].plan.steps[0].tool


@pytest.mark.parametrize(
    ("plug", "hole", "fault"),
    [
        (cone(13.1, 13.7, -10, 0), cone(11.3, 11.9, -10, 0.1) + rod(5.6, -30, 0), False),
        (rod(6.858, -10, 0), rod(5.55, -30, 1), False),
        (cone(13.1, 13.7, -10, 0), rod(4.3, -30, 1), True),
        (cone(12, 13.7, -10, 0), rod(5.55, -30, 1), True),
    ],
    ids=["tapered hole", "drawn straight", "the next drill down", "no pipe's taper"],
)
def test_a_pipe_thread_is_known_by_its_size_and_taper(plug, hole, fault):
    found = checked(plug + hexagon(17, 0, 6), hole)
    assert any(each.kind == "interference" for each in found.faults) == fault


def test_a_pipe_plug_may_have_a_square_head():
    found = checked(cone(13.1, 13.7, -10, 0) + block((-4.75, 4.75), (-4.75, 4.75), (0, 8)), rod(5.55, -30, 1))
    assert found.verdict == "buildable" and found.plan.steps[0].tool


@pytest.mark.parametrize(("tip", "fault"), [(13.1, False), (12, True)])
def test_a_pipe_has_no_head_and_is_known_by_its_taper(tip, fault):
    pipe = cone(tip, 13.716, -8, 2) + rod(6.858, 2, 60) - rod(4.6, -9, 61)
    assert any(each.kind == "interference" for each in checked(pipe, rod(5.55, -30, 1)).faults) == fault


def test_an_axle_with_a_hexagon_that_is_pressed_in_needs_no_tool():
    axle = rod(5.015, -15, 1) + hexagon(17, 0, 5) + rod(5, 4, 60)
    assert checked(axle, rod(5, -30, 1), 22).verdict == "buildable"


@pytest.mark.parametrize(("lid_hole", "buildable"), [(6.6, True), (5, True), (4.55, False)])
def test_a_captive_screw_is_screwed_through_its_lid(lid_hole, buildable):
    screw = rod(3, -8, 0) + rod(2.25, -1, 13) + rod(5, 12, 18) - hexagon(5, 14, 19)
    base = block((-20, 20), (-20, 20), (-15, 0)) - rod(2.5, -16, 1)
    lid = block((-20, 20), (-20, 20), (0, 12)) - rod(3.5, -1, 9) - rod(lid_hole / 2, 0, 13)
    found = check_scene(*assembly({"base": base, "lid": lid, "screw": screw}, ["base"], ASKEW), effort=0.02)
    assert (found.verdict == "buildable") == buildable
    assert all(fault.kind != "interference" for fault in found.faults)


@pytest.mark.parametrize(("name", "fault"), [("lead screw", False), ("rod", True)])
def test_a_trapezoidal_thread_is_known_by_its_size_and_name(name, fault):
    solids = {"body": block((-15, 15), (-15, 15), (0, 12)) - rod(3.1, -1, 13), name: rod(4, -30, 90)}
    assert bool(check_scene(*assembly(solids, ["body"], ASKEW), effort=0.02).faults) == fault


@pytest.mark.parametrize(("threaded", "fault"), [(22, False), (7, True)])
def test_a_modelled_bolt_needs_its_hole_threaded_all_the_way(threaded, fault):
    bolt = thread(5.9, 1.75, 21, depth=1).translate((0, 0, -21)) + hexagon(18, 0, 7)
    tapped = thread(6.05, 1.75, 24.5, depth=0.95).translate((0, 0, -22.75)) ^ rod(9, -threaded, 2)
    found = checked(bolt, tapped + rod(5.1, -30, 1))
    assert any(each.kind == "interference" for each in found.faults) == fault
