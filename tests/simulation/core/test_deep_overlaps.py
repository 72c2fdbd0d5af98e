"""However deep two parts are drawn in each other, they come apart, and a hand gets them no deeper."""

import numpy as np
import pytest
from manifold3d import CrossSection, JoinType, Manifold
from msgspec.structs import replace
from pytest import approx
from support import mechanisms
from support.bench import WEIGHTLESS
from support.designs import Design, box, imported, rod


def unmated(folder, solids, **options):
    """So that contact alone decides."""
    scene = imported(folder, solids, **options)[0]
    parts = tuple(part for part in scene.parts if not part.is_furniture)
    return Design(replace(scene, parts=parts, mates=(), gravity=WEIGHTLESS))


def shift(design, part):
    return np.array(design.moved(part).position) * 1e3


def tee(grown, low, high):
    outline = CrossSection.square((12, 2)).translate((-6, 0)) + CrossSection.square((3, 5)).translate(
        (-1.5, -4)
    )
    return outline.offset(grown, JoinType.Miter).extrude(high - low).translate((0, 0, low))


def spline(low, high, width=4.0, grown=0.0, turn=0.0):
    teeth = [
        box((0, -width / 2, low), (15 + grown, width / 2, high)).rotate((0, 0, 45 * n)) for n in range(8)
    ]
    return (sum(teeth, rod(23 + 2 * grown, low, high)) ^ rod(30 + 2 * grown, low, high, sides=96)).rotate(
        (0, 0, turn)
    )


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize("x", [-8, 8])
def test_a_tee_that_is_too_large_leaves_along_its_slot_and_not_across(tmp_path, x, accepted):
    solids = {"rail": box((-20, -3, -20), (20, 15, 0)) - tee(0, -21, 1), "tee": tee(1.2, -15, 5)}
    design = unmated(tmp_path, solids, accept_clashes=accepted).take("tee", z=-5)
    assert np.abs(shift(design.lead(x=x).wait(0.2), "tee")).max() < (0.9 if accepted else 0.15)
    assert design.lead().lead(30).wait(0.2).height("tee") == approx(30, abs=0.1)


@pytest.mark.parametrize("way", [1, -1])
def test_a_sleeve_that_lies_wholly_in_a_ring_comes_off_it(tmp_path, way):
    solids = {"sleeve": rod(24, -20, 0) - rod(20, -21, 1), "ring": rod(24, -20, 0) - rod(16, -21, 1)}
    design = unmated(tmp_path, solids).take("ring", z=-10)
    assert np.abs(shift(design.lead(x=6).wait(0.2), "ring")).max() < 0.15
    assert design.lead().lead(30 * way).wait(0.2).height("ring") == approx(30 * way, abs=0.1)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    "key", [box((0, -3, -24), (19, 3, -6)), rod(6, 0, 19).rotate((0, 90, 0)).translate((0, 0, -15))]
)
def test_a_key_or_a_lug_that_is_shut_in_its_hub_is_drawn_out_and_does_not_turn(tmp_path, key, way):
    solids = {"hub": box((-40, -40, -30), (40, 40, 0)) - rod(30, -31, 1), "shaft": rod(30, -35, 5) + key}
    design = unmated(tmp_path, solids).take("shaft", z=-15)
    assert design.lead(turn=30).wait(0.2).angle("shaft") == approx(0, abs=1)
    assert design.lead().lead(50 * way).wait(0.2).height("shaft") == approx(50 * way, abs=0.1)
    assert design.lead().wait(0.2).height("shaft") * way > 15


@pytest.mark.parametrize(("pocket", "out"), [(False, 50), (True, 0)])
def test_a_drawers_buried_tab_lets_it_out_unless_it_stands_in_a_pocket(tmp_path, pocket, out):
    case = box((-30, -20, -40), (30, 20, 0)) - box((-10, -8, -41), (10, 8, 1))
    case -= box((9, -3.1, -23.1), (12, 3.1, -16.9)) if pocket else Manifold()
    drawer = box((-9.9, -7.9, -40), (9.9, 7.9, 5)) + box((0, -3, -23), (15, 3, -17))
    design = unmated(tmp_path, {"case": case, "drawer": drawer}).take("drawer", z=-20)
    assert design.lead(50).wait(0.2).height("drawer") == approx(out, abs=0.3)


def test_a_pressed_pin_whose_head_is_sunk_does_not_leave_sideways(tmp_path):
    fillet = Manifold.cylinder(0.4, 4, 4.4, 48).translate((0, 0, -0.4))
    solids = {"bush": rod(16, -6, 0) - rod(8, -7, 1), "pin": rod(8.03, -15, 0) + fillet + rod(13, 0, 5)}
    design = unmated(tmp_path, solids).take("pin", z=-3)
    assert np.abs(shift(design.lead(x=10).wait(0.2), "pin")[:2]).max() < 0.2
    assert design.lead().lead(30).wait(0.2).height("pin") == approx(30, abs=0.1)


@pytest.mark.parametrize(
    ("shaft", "kinds"),
    [
        ({}, []),
        ({"turn": 15}, ["gear mesh"]),
        ({"width": 4.1}, ["press fit"]),
        ({"width": 4.6}, ["interference"]),
        ({"width": 4.6, "turn": 15}, ["interference"]),
        ({"grown": 0.4}, ["interference"]),
    ],
)
def test_a_spline_is_excused_only_if_it_would_fit_and_never_leaves_sideways(tmp_path, shaft, kinds):
    solids = {"hub": rod(50, -20, 0) - spline(-21, 1), "shaft": spline(-20, 15, **shaft)}
    (tmp_path / "told").mkdir()
    assert [each["kind"] for each in imported(tmp_path / "told", solids)[1]["overlaps"]] == kinds
    design = unmated(tmp_path, solids).take("shaft", z=-10)
    assert np.abs(shift(design.lead(x=12).wait(0.2), "shaft")[:2]).max() < 0.7
    assert design.lead().lead(35).wait(0.2).height("shaft") == approx(35, abs=0.1)
    assert (design.lead().wait(0.3).height("shaft") > 15) == (kinds == ["interference"])


@pytest.mark.parametrize("partner", ["wheel", "rack"])
@pytest.mark.parametrize("phase", [0.0, 0.15])
def test_teeth_that_are_out_of_phase_are_not_pushed_in_past_their_roots(tmp_path, partner, phase):
    if partner == "wheel":
        other = mechanisms.gear(40).translate((60, 0, 0))
    else:
        other = mechanisms.rack(12).rotate((0, 0, 90)).translate((20, -11 * np.pi, 0))
    solids = {partner: other, "pinion": mechanisms.gear(20, phase=phase)}
    (tmp_path / "told").mkdir()
    assert [each["kind"] for each in imported(tmp_path / "told", solids)[1]["overlaps"]] == ["gear mesh"]
    design = unmated(tmp_path, solids).take("pinion", z=5)
    assert 0 <= shift(design.lead(x=12).wait(0.2), "pinion")[0] < 1.4


@pytest.mark.parametrize(("lip", "height"), [(13, -3), (15.5, -40)])
def test_nor_is_a_spline_that_is_out_of_phase_pushed_through_a_lip(tmp_path, lip, height):
    hub = rod(50, -25, 0) - spline(-23, 1) - rod(2 * lip, -26, -23 + 1e-3)
    solids = {"hub": hub, "shaft": spline(-20, 5, width=3.9, grown=-0.05, turn=15)}
    design = unmated(tmp_path, solids).take("shaft", z=-10)
    assert design.lead(-40).wait(0.2).height("shaft") == approx(height, abs=0.1)


def test_nor_past_a_lug_and_it_does_not_spin(tmp_path):
    lug = box((14.6, -1, -24), (16, 1, -23))
    solids = {"hub": rod(50, -25, 0) - spline(-26, 1) + lug, "shaft": spline(-20, 5, width=3.9, turn=15)}
    design = unmated(tmp_path, solids).take("shaft", z=-10)
    assert design.lead(-40).wait(0.2).height("shaft") == approx(-3, abs=0.1)
    assert abs(design.lead(turn=90).wait(0.2).angle("shaft")) < 2


@pytest.mark.parametrize(("width", "kind"), [(5.9, "gear mesh"), (6.4, "interference")])
def test_a_shallow_spline_with_straight_sides_is_known_for_one(tmp_path, width, kind):
    """The light series' 6 × 23 × 26."""

    def profile(width, clear, low, high):
        teeth = (box((0, -width / 2, low), (20, width / 2, high)).rotate((0, 0, 60 * n)) for n in range(6))
        return sum(teeth, rod(23 + clear, low, high, sides=96)) ^ rod(26 + clear, low, high, sides=96)

    solids = {
        "hub": rod(50, -20, 0) - profile(6, 0.1, -21, 1),
        "shaft": profile(width, 0, -20, 15).rotate((0, 0, 20)),
    }
    assert [each["kind"] for each in imported(tmp_path, solids)[1]["overlaps"]] == [kind]


def test_nor_does_one_that_is_too_thick_sink_into_its_own_shoulder(tmp_path):
    shaft = spline(-20, 10, width=4.8) + rod(30, 2, 4)
    design = unmated(tmp_path, {"hub": rod(50, -20, 0) - spline(-21, 1), "shaft": shaft}).take("shaft", z=-10)
    assert design.lead(-40).wait(0.2).height("shaft") == approx(-2, abs=0.05)


def test_a_sunk_bar_slides_along_its_plate_as_far_as_a_low_rib(tmp_path):
    plate = box((-60, -30, -10), (60, 30, 0)) + box((12, -30, -1), (12.3, 30, 0.5))
    bar = rod(16, -8, 8).rotate((90, 0, 0)).translate((0, 0, 4))
    design = unmated(tmp_path, {"plate": plate, "bar": bar}).take("bar", z=4)
    assert 3 < shift(design.lead(-60, x=150).wait(0.3), "bar")[0] < 8


def test_a_ball_that_is_sunk_past_its_middle_comes_out_whatever_its_mate(tmp_path):
    ball = Manifold.sphere(12, 40).rotate((7, 4, 0)).translate((0, 0, -7)) + rod(7, 0, 30)
    design = Design(imported(tmp_path, {"block": box((-40, -40, -20), (40, 40, 0)), "ball": ball})[0])
    assert design.take("ball").lead(100).wait(0.4).height("ball") == approx(100, abs=0.5)
