"""Flexible and riveted parts excuse an overlap only in the way that they give. In millimetres."""

import numpy as np
import pytest
from manifold3d import CrossSection, Manifold
from support.assembling import misplacements
from support.fasteners import bolt, hexagon
from support.finding import imported
from support.hard_pairs import askew, wire
from support.in_process import run_json
from support.solids import ASKEW, assembly, block, rod
from support.workshop import torus

from vrworkbench.review.checking.check import check_scene


def checked(**solids):
    return check_scene(*assembly(solids, [next(iter(solids))], ASKEW), effort=0.05)


def overlapping(**solids):
    return {frozenset(fault.parts) for fault in checked(**solids).faults if fault.kind == "interference"}


@pytest.mark.parametrize(
    ("post", "bore", "height", "fault"),
    [(6.5, 9.5, 26, False), (6.5, 9.5, 23, False), (8, 9.5, 26, True), (6.5, 8.2, 26, True)],
    ids=["free", "drawn too long", "fat post", "narrow bore"],
)
def test_a_coil_gets_shorter_and_no_thinner(post, bore, height, fault):
    body = rod(15, -5, height) - rod(bore, 0, 40) + rod(post, -1, 20)
    assert bool(overlapping(body=body, coil=coil(8, 0, 26, 4), lid=rod(15, height, 35))) == fault


@pytest.mark.parametrize(("groove", "fault"), [(1.3, False), (0.8, True)])
def test_a_circlip_spreads_but_is_as_thick_as_it_is(groove, fault):
    shaft = rod(10, 0, 40) - (rod(11, 30, 30 + groove) - rod(9.3, 0, 40))
    ring = rod(12, 30, 31.2) - rod(9.1, 0, 40) - block((5, 15), (-1.5, 1.5), (0, 40))
    assert bool(overlapping(shaft=shaft, ring=ring)) == fault


@pytest.mark.parametrize(("cord", "fault"), [(1.5, False), (2.3, True)])
def test_an_o_ring_is_squeezed_only_as_far_as_its_gland_has_room(cord, fault):
    piston = rod(19.95, -10, 10) - (rod(21, -2, 2) - rod(17.5, -9, 9))
    found = overlapping(barrel=rod(25, -20, 20) - rod(20, -21, 21), piston=piston, ring=torus(18.8, cord))
    assert bool(found) == fault


@pytest.mark.parametrize(("hole", "fault"), [(30, False), (36, True)])
def test_a_gasket_is_squeezed_but_needs_its_holes(hole, fault):
    gasket = block((-60, 60), (-40, 40), (-0.3, 1)) - rod(3.3, -1, 2).translate((hole, 0, 0))
    assert (
        bool(
            overlapping(
                base=block((-60, 60), (-40, 40), (-9, 0)) + rod(3, -1, 9).translate((30, 0, 0)), gasket=gasket
            )
        )
        == fault
    )


@pytest.mark.parametrize(
    ("more", "buildable"),
    [
        ([], True),
        ([((-5, 5), (19, 30), (0, 40))], False),
        ([((-5, 5), (-5, 5), (0, 40)), ((-5, 5), (30, 40), (0, 40)), ((-5, 5), (0, 40), (32, 40))], False),
    ],
    ids=["over its flanges", "through a post", "through a window"],
)
def test_a_belt_is_stretched_over_flanges_and_through_nothing(more, buildable):
    frame = block((-90, 90), (-40, 40), (-8, 0))
    for each in more:
        frame += block(*each)
    for x in (-50, 50):
        frame += (rod(19.9, -1, 17) + rod(21.5, 16, 17)).translate((x, 0, 0))
    outer, inner = (
        CrossSection.batch_hull([CrossSection.circle(radius, 48).translate((x, 0)) for x in (-50, 50)])
        for radius in (22, 20)
    )
    found = checked(frame=frame, belt=(outer - inner).extrude(10).translate((0, 0, 5)))
    assert (found.verdict == "buildable") == buildable


@pytest.mark.parametrize(
    ("hole", "off", "boss", "fault"),
    [(2.05, 0, 0, None), (1.9, 0, 0, None), (2.05, 2, 0, "rivet"), (2.05, 0, 2, "upper")],
)
def test_riveted_sheets_must_fit_each_other_and_their_rivets(hole, off, boss, fault):
    upper = block((-30, 30), (-15, 15), (0, 3)) + block((10, 20), (-5, 5), (-boss, 1)) - rod(hole, -9, 9)
    lower = block((-30, 30), (-15, 40), (-3, 0)) - rod(hole, -9, 9).translate((off, 0, 0))
    found = overlapping(lower=lower, upper=upper, rivet=rod(4, 3, 5) + rod(2, -4, 4) + rod(3.5, -5, -3))
    assert found == ({frozenset(("lower", fault))} if fault else set())


@pytest.mark.parametrize(("apart", "faults"), [(24, set()), (13.6, {"tool"})])
def test_a_head_cannot_turn_past_a_neighbour_that_is_too_near(apart, faults):
    base = (
        block((-40, 40), (-30, 30), (-25, 0)) - rod(3.4, -26, 1) - rod(3.4, -26, 1).translate((0, apart, 0))
    )
    found = checked(base=base, one=bolt(), other=bolt().translate((0, apart, 0)))
    assert {fault.kind for fault in found.faults} == faults


@pytest.mark.parametrize(("inner", "told"), [(1, True), (-1, False)], ids=["two bodies", "a cavity"])
def test_a_part_of_several_bodies_is_told_of(inner, told):
    part = rod(10, 0, 10) + rod(3, 12, 15) if inner > 0 else rod(10, 0, 10) - rod(3, 3, 6)
    found = checked(base=block((-20, 20), (-20, 20), (-5, 0)), part=part)
    assert any("part: drawn as several bodies" in line for line in found.assumptions) == told


@pytest.mark.parametrize(("shoulder", "fault"), [(6.2, False), (9, True)], ids=["union nut", "plain nut"])
def test_a_union_nut_is_held_to_no_standard_size(shoulder, fault):
    nut = hexagon(24, 3, 18) - rod(9, 2, 15) - rod(shoulder, 0, 30)
    assert bool(overlapping(body=block((-20, 20), (-20, 20), (-20, 0)) + rod(10, -1, 12), nut=nut)) == fault


@pytest.mark.parametrize(("name", "fault"), [("locknut", False), ("collar", True), ("nut_holder", True)])
def test_a_round_nut_on_a_fine_thread_is_known_by_its_name(name, fault):
    ring = rod(19, 0, 7) - rod(11.75, -1, 30)
    assert bool(overlapping(shaft=rod(17, -30, 0) + rod(12.5, -90, 30), **{name: ring})) == fault


def coil(radius, low, high, count, cord=1.0):
    turns = np.linspace(0, 1, 20 * count)
    around = radius * np.exp(2j * np.pi * count * turns)
    return wire(
        np.column_stack((around.real, around.imag, low + cord + (high - low - 2 * cord) * turns)), cord
    )


def valve(coils):
    cone = Manifold.cylinder(7, 5, 6.5, 48).translate((0, 0, 35))
    collets = cone - rod(4, 30, 37) - rod(4, 40, 50) - rod(3, 30, 50)
    return {
        "head": block((-30, 30), (-30, 30), (-20, 0)) - rod(4.03, -21, 1),
        "valve": rod(15, -24, -20) + rod(4, -21, 45) - (rod(5, 37, 40) - rod(3, 0, 50)),
        "retainer": rod(13, 33, 36) + rod(9, 35, 42) - rod(4.5, 30, 50) - cone,
        "left": collets ^ block((-9, -0.4), (-9, 9), (0, 50)),
        "right": collets ^ block((0.4, 9), (-9, 9), (0, 50)),
        "spring": coil(10.5, 0, 33, coils, 1.25),
    }


def test_a_valves_collets_go_in_while_its_spring_is_pressed_down_and_hands_do_so(tmp_path):
    scene = imported(tmp_path, {name: askew(each, 3) for name, each in valve(5).items()}, "--base", "head")
    plan = run_json("plan", scene, "-o", out := tmp_path / "out")
    assert not plan["blocked"] and plan["steps"][0]["springs_past"] == ["spring"]
    assert (
        max(misplacements(out, run_json("simulate", out, "--hands", out / "hands.csv")["parts"]).values())
        < 1e-3
    )


def test_they_do_not_if_it_is_coil_bound():
    assert checked(**valve(11)).verdict != "buildable"


@pytest.mark.parametrize(("coils", "buildable"), [(4, True), (9, False)], ids=["room", "coil bound"])
def test_a_bayonet_is_pushed_against_its_spring_and_turned(coils, buildable):
    socket = rod(14, -24, 20) - rod(10.1, -20, 21)
    slot = block((0, 15), (-1.7, 1.7), (3, 12)) + block((0, 15), (-1.7, 1.7), (3, 21)).rotate((0, 0, 45))
    slot += Manifold.batch_hull(
        [block((0, 15), (-1.7, 1.7), (3, 6.6)).rotate((0, 0, a)) for a in (0, 22, 45)]
    )
    pins = rod(1.5, -13, 13).rotate((0, 90, 0)).translate((0, 0, 10.4))
    found = checked(
        socket=socket - slot - slot.rotate((0, 0, 180)),
        plug=rod(10, 0, 40) + pins,
        spring=coil(7, -20, 0, coils),
    )
    assert (found.verdict == "buildable") == buildable


@pytest.mark.parametrize(("window", "buildable"), [(15, True), (4, False)])
def test_a_rivet_for_an_axle_gets_no_roller_into_its_housing(window, buildable):
    housing = block((-20, 20), (-20, 20), (-8, 8)) - block((-16, 16), (-16, 16), (-5, 5))
    housing -= rod(2.05, -9, 9) + block((0, 21), (-window, window), (-5, 5))
    rivet = rod(2, -9, 9) + rod(4, 8, 10) + rod(4, -10, -8)
    found = checked(housing=housing, roller=rod(14, -4, 4) - rod(2.1, -5, 5), rivet=rivet)
    assert (found.verdict == "buildable") == buildable
    assert found.plan.order == ["rivet", "roller"][: 1 + buildable]


@pytest.mark.parametrize(("gap", "fault"), [(4, False), (1, True)])
def test_a_gasket_is_not_crushed_to_a_fifth(gap, fault):
    base, lid = (block((-60, 60), (-40, 40), z) for z in ((-9, 0), (gap, 12)))
    assert bool(overlapping(base=base, lid=lid, gasket=block((-55, 55), (-35, 35), (0, 5)))) == fault


@pytest.mark.parametrize(("bore", "fault"), [(21, False), (20, True)])
def test_a_piston_ring_must_have_room_to_spread_out_of_its_groove(bore, fault):
    piston = rod(19.9, -10, 10) - (rod(21, -1, 1.1) - rod(18.5, -9, 9))
    ring = rod(20, -1, 1) - rod(18, -2, 2) - block((0, 30), (-0.4, 0.4), (-2, 2))
    assert bool(overlapping(barrel=rod(25, -20, 20) - rod(bore, -21, 21), piston=piston, ring=ring)) == fault


@pytest.mark.parametrize(("name", "fault"), [("Compression spring", False), ("spacer", True)])
def test_a_spring_may_be_drawn_as_a_tube_of_its_free_length(name, fault):
    tube = {name: rod(5, 0, 23) - rod(4, -1, 30)}
    assert bool(overlapping(base=rod(15, -5, 0), lid=rod(15, 20, 30), **tube)) == fault


def test_a_gasket_is_not_stretched_over_a_spigot_by_thrice_its_thickness():
    base = block((-60, 60), (-40, 40), (-9, 0)) + rod(23, -1, 5)
    sheet = block((-60, 60), (-40, 40), (0, 1))
    assert [bool(overlapping(base=base, gasket=sheet - rod(bore, -1, 2))) for bore in (22.7, 20)] == [
        False,
        True,
    ]


@pytest.mark.parametrize(("bore", "fault"), [(17.35, False), (16, True)])
def test_an_oil_seal_is_pressed_into_its_own_size_of_bore(bore, fault):
    seal = rod(17.5, -7, 0) - rod(15.5, -8, -1.5) - rod(10, -9, 1)
    housing = rod(30, -20, 0) - rod(bore, -7, 1)
    assert bool(overlapping(housing=housing, **{"DIN 3760 A 20x35x7": seal})) == fault


@pytest.mark.parametrize(
    ("span", "width", "fault"),
    [(80, 6, False), (79.5, 6, False), (76, 6, True), (80, 11, True)],
    ids=["right", "on its teeth", "short", "wide"],
)
def test_a_belt_must_go_round_its_pulleys_and_between_their_flanges(span, width, fault):
    pulley = rod(15, -4.5, 4.5) + rod(18, -4.5, -3.5) + rod(18, 3.5, 4.5)
    outer, inner = (
        CrossSection.batch_hull([CrossSection.circle(radius, 48).translate((x, 0)) for x in (0, span)])
        for radius in (16.5, 15)
    )
    belt = (outer - inner).extrude(width).translate((0, 0, -width / 2))
    assert bool(overlapping(one=pulley, other=pulley.translate((80, 0, 0)), belt=belt)) == fault


@pytest.mark.parametrize(("groove", "fault"), [((30, 31.3), False), ((29, 34), False), ((35, 36.3), True)])
def test_a_circlip_needs_a_groove_where_it_is(groove, fault):
    shaft = rod(10, 0, 40) - (rod(11, *groove) - rod(9.5, 0, 40))
    ring = rod(12, 30, 31.2) - rod(9.3, 0, 40) - block((5, 15), (-1.5, 1.5), (0, 40))
    assert bool(overlapping(shaft=shaft, circlip=ring)) == fault


@pytest.mark.parametrize(("name", "grooved", "fault"), [("a", 1, False), ("a", 0, True), ("steel", 1, True)])
def test_a_cord_in_an_oblong_groove_is_an_o_ring(name, grooved, fault):
    outline = CrossSection.square((50, 30), True).offset(10, quality=32)
    groove = (outline.offset(1.35) - outline.offset(-1.35 if grooved else -20)).extrude(2)
    cord = (
        torus(10, 1)
        .rotate((0, 0, 1))
        .warp(lambda p: (p[0] + np.copysign(25, p[0]), p[1] + np.copysign(15, p[1]), p[2] - 0.5))
    )
    base = block((-46, 46), (-36, 36), (-9, 0)) - groove.translate((0, 0, -1.5))
    assert bool(overlapping(base=base, lid=block((-46, 46), (-36, 36), (0, 3)), **{name: cord})) == fault


@pytest.mark.parametrize(
    ("name", "buildable"), [("Split pin", True), ("ISO 1234 3x20", True), ("pin", False)]
)
def test_a_split_pin_is_spread_once_it_is_through(name, buildable):
    pin = rod(1.4, -9, 9) + rod(3, 8.2, 11) + block((-4, 4), (-1, 1), (-9.5, -8.2))
    shaft = rod(8, -40, 10).rotate((90, 0, 0)) - rod(1.6, -9, 9)
    assert (checked(shaft=shaft, **{name: pin}).verdict == "buildable") == buildable


def test_a_lid_comes_off_a_coil_that_is_drawn_into_it():
    found = checked(cup=rod(15, -5, 23) - rod(9.5, 0, 40), coil=coil(8, 0, 26, 4), lid=rod(15, 23, 35))
    assert found.verdict == "buildable" and found.plan.order == ["lid", "coil"]


@pytest.mark.parametrize(("cell", "buildable"), [(20, True), (26.6, False)], ids=["room", "backed"])
@pytest.mark.parametrize("upside_down", [0, 180])
def test_hooks_need_room_behind_them_whichever_way_they_point(cell, buildable, upside_down):
    box = block((-30, 30), (-20, 20), (0, 22)) - block((-28, 28), (-18, 18), (2, 23))
    outline = CrossSection([[(26.7, 23), (26.7, 7.5), (27.9, 7.5), (28.7, 10), (27.9, 10), (27.9, 23)]])
    hook = outline.extrude(8).translate((0, 0, -4)).rotate((90, 0, 0))
    solids = {
        "box": box - block((-31, 31), (-4.3, 4.3), (7.2, 10.1)),
        "lid": block((-30, 30), (-20, 20), (22, 24)) + hook + hook.rotate((0, 0, 180)),
        "cell": block((-cell, cell), (-8, 8), (2, 21)),
    }
    found = checked(**{name: solid.rotate((upside_down, 0, 0)) for name, solid in solids.items()})
    assert (found.verdict == "buildable") == buildable


def test_a_pip_on_a_solid_post_is_no_snap_fit():
    post = (
        block((-20, 20), (-20, 20), (-9, 0)) + rod(6, -1, 60) + Manifold.sphere(2, 24).translate((5, 0, 45))
    )
    assert checked(post=post, collar=rod(12, 0, 10) - rod(6.05, -1, 11)).verdict != "buildable"


def test_a_plug_is_screwed_in_with_its_o_ring_on():
    block_ = block((-20, 20), (-20, 20), (-20, 0)) - rod(5.1, -21, 1) - rod(7, -2, 1)
    plug = hexagon(17, 0, 6) + rod(4.85, -3, 1) + rod(6, -11, -2.5)
    plan = checked(block=block_, plug=plug, ring=torus(5.9, 1.1).translate((0, 0, -1))).plan
    assert not plan.blocked and set(plan.steps[0].parts) == {"plug", "ring"} and plan.steps[0].tool
