"""The mates that `import` finds allow each way out that the surfaces allow, and no other."""

import pytest
from manifold3d import Manifold
from msgspec.structs import replace
from pytest import approx
from support.designs import Design, box, crank, imported, rod

SLAB = box((-35, -35, 0), (35, 35, 24))
HOLLOW = SLAB - box((-25, -25, 5), (25, 25, 20))


def keyhole(eye):
    slot = Manifold.batch_hull([rod(6.2, 19, 25), rod(6.2, 19, 25, x=7)]) + rod(eye, 19, 25, x=7)
    return {"plate": HOLLOW - slot, "part": rod(10, 17, 20) + rod(6, 19, 25) + rod(30, 24, 60)}


def hook(end):
    part = (
        box((-7, -10, 17), (0, 10, 20)) + box((-4, -10, 19), (0, 10, 25)) + box((-20, -20, 24), (20, 20, 40))
    )
    return {"plate": HOLLOW - box((-4, -10.1, 19), (end, 10.1, 25)), "part": part}


def stub(ledge):
    post = box((6, -8, ledge), (30, 8, 68)) + box((22, -8, 23), (30, 8, 68))
    return {"plate": SLAB - rod(20.1, 20, 25) + post, "part": rod(20, 20, 54)}


def follow(design, way):
    for x, z in way:
        design.lead(z, x=x).wait(0.2)
    return design.height("part")


@pytest.mark.parametrize(
    ("solids", "way", "out"),
    [
        (keyhole(10.6), [(7, 0), (7, 30)], True),
        (keyhole(9.6), [(7, 0), (7, 30)], False),
        (hook(7), [(5, 0), (5, 30)], True),
        (hook(2.5), [(5, 0), (5, 30)], False),
        (stub(59), [(0, 4.5), (-4.5, 4.5), (-4.5, 30)], True),
        (stub(57), [(0, 4.5), (-4.5, 4.5), (-4.5, 30)], False),
    ],
)
def test_a_hand_that_goes_no_further_than_it_must_takes_a_part_out_and_back(tmp_path, solids, way, out):
    design = Design(imported(tmp_path, solids)[0]).take("part", z=35)
    assert follow(design, way) == approx(30, abs=0.1) if out else follow(design, way) < 4
    follow(design, [*way[-2::-1], (0, 0)])
    assert design.moved("part").position == approx((0, 0, 0), abs=1e-4)


@pytest.mark.parametrize(
    "solids",
    [
        {"plate": SLAB + box((25, -35, 23), (35, 35, 40)), "part": box((-20, -20, 24), (20, 20, 40))},
        {"plate": SLAB - rod(20.1, -1, 25), "part": rod(20, -9, 33) + rod(30, -9, -1) + rod(30, 25, 33)},
    ],
    ids=["a block that can be lifted", "a shaft with end float"],
)
def test_but_a_light_pull_does_not_loosen_what_needs_no_sidestep(tmp_path, solids):
    design = Design(imported(tmp_path, solids)[0]).take("part", z=30)
    for x, z in ((3, 0), (0, 3), (0, -3)):
        follow(design, [(x, z)])
        assert design.moved("part").position == approx((0, 0, 0), abs=1e-4)


@pytest.mark.parametrize(("window", "x"), [(24, 50), (19, 0)])
def test_a_plug_that_has_slid_up_to_a_window_in_its_bore_goes_out_by_it(tmp_path, window, x):
    block = (
        box((-20, -20, 0), (20, 20, 90)) - rod(20.1, 10, 91) - box((0, -window / 2, 35), (21, window / 2, 65))
    )
    design = Design(imported(tmp_path, {"block": block, "part": rod(20, 10, 30)})[0]).take("part", z=20)
    follow(design, [(0, 30), (50, 30)])
    assert design.moved("part").position[0] * 1e3 == approx(x, abs=0.1 if x else 4)


def sector(low, high, start, end):
    wedge = box((0, 0, low), (17, 17, high)).rotate((0, 0, start))
    return wedge ^ box((0, -17, low), (17, 0, high)).rotate((0, 0, end)) ^ rod(32, low, high)


@pytest.mark.parametrize(("push", "out"), [(2, True), (0, False)])
def test_a_bayonet_is_pushed_in_past_its_seat_before_it_turns(tmp_path, push, out):
    slot = sector(10.3, 13.7, -10, 50) + sector(10.3, 25, 30, 50) + sector(10.3, 15.7, -10, 10)
    lugs = box((-15, -1.5, 12.5), (15, 1.5, 15.5))
    socket = SLAB - rod(24.4, 2, 25) - slot - slot.rotate((0, 0, 180))
    design = Design(imported(tmp_path, {"socket": socket, "part": rod(24, 6, 40) + lugs})[0])
    design.take("part", z=30)
    way = [(-push, 0), (-push, 40), (30, 40)]
    for z, turn in way:
        design.lead(z, turn).wait(0.1)
    assert (design.wait(0.2).height("part") > 29) == out
    for z, turn in (*way[-2::-1], (0, 0)):
        design.lead(z, turn).wait(0.1)
    assert (design.wait(0.5).height("part"), design.angle("part")) == approx((0, 0), abs=0.1)


@pytest.mark.parametrize(("lift", "x"), [(2.2, 70), (0, 30), (1.5, 30)])
def test_a_drawer_is_lifted_over_its_stop(tmp_path, lift, x):
    case = box((-4, -24, -6), (60, 24, 27)) - box((0, -20.2, 0), (61, 20.2, 22.5))
    drawer = box((0, -20, 0), (62, 20, 20)) + box((4, -4, -2), (10, 4, 1))
    solids = {"case": case - box((0, -5, -2.3), (40, 5, 1)), "part": drawer}
    design = Design(imported(tmp_path, solids)[0]).take("part", x=31, z=10)
    follow(design, [(29.5, 0), (29.5, lift), (70, lift)])
    assert design.moved("part").position[0] * 1e3 == approx(x, abs=0.3)


@pytest.mark.parametrize(("turn", "out"), [(90, True), (15, False)])
def test_a_quarter_turn_fastener_comes_loose_under_a_twist(tmp_path, turn, out):
    slot = box((-3.2, -12.2, -20), (3.2, 12.2, 30)) + rod(6.6, -20, 30)
    legs = box((-40, -25, -20), (40, 25, 4)) - box((-30, -26, -21), (30, 26, 0))
    stud = rod(6, -4, 8) + box((-12, -2.5, -4), (12, 2.5, 0)) + rod(30, 7, 10) + box((-6, -1, 9), (6, 1, 16))
    solids = {"frame": legs - slot, "panel": box((-35, -20, 4), (35, 20, 7)) - slot, "part": stud}
    design = Design(imported(tmp_path, solids)[0]).take("part", z=6)
    assert (design.lead(0, turn).wait(0.1).lead(40, turn).wait(0.2).height("part") > 39) == out
    assert design.height("panel") == approx(0, abs=0.01) or not out


def test_a_latch_that_is_drawn_back_stays_there_and_on_its_axis(tmp_path):
    gantry = box((20, -8, 24), (30, 8, 78)) + box((-8, -8, 69), (30, 8, 78))
    solids = {"block": SLAB - rod(10.6, 4, 25), "gantry": gantry, "part": rod(10, 4, 64)}
    design = Design(imported(tmp_path, solids)[0]).take("part", z=30)
    follow(design, [(0, 4), (0.25, 4)])
    assert design.moved("part").position == approx((0, 0, 4e-3), abs=2e-5)


def test_a_crank_that_is_stopped_keeps_its_mate_under_a_crooked_hand(tmp_path):
    design = Design(imported(tmp_path, crank(30))[0]).take("crank")
    design.lead(0.5, 170, x=2).wait(0.5)
    assert 30 < design.angle("crank") < 90
    assert design.moved("crank").position[:2] == approx((0, 0), abs=1e-5)


def test_a_tiny_pin_leaves_its_axis_for_the_next_hole(tmp_path):
    plate = box((-4, -4, 0), (9, 4, 3)) - rod(2.45, 1, 4) - rod(2.45, 1, 4, x=5)
    design = Design(imported(tmp_path, {"plate": plate, "part": rod(2.4, 1, 7)})[0]).take("part", z=5)
    follow(design, [(0, 5), (5, 5), (5, 0)])
    assert design.moved("part").position == approx((5e-3, 0, 0), abs=1e-4)


@pytest.mark.parametrize(("accepts", "height"), [(True, 0), (False, 14)])
def test_a_mate_that_accepts_a_square_bars_overlap_lets_it_back_in(tmp_path, accepts, height):
    solids = {"plate": SLAB - rod(20, 10, 25, sides=4), "part": rod(24, 10, 60, sides=4)}
    scene = imported(tmp_path, solids)[0]
    mates = tuple(replace(mate, accepts_overlap=accepts) for mate in scene.mates)
    design = Design(replace(scene, mates=mates)).take("part", z=40)
    assert follow(design, [(0, 40)]) == approx(40, abs=0.1)
    assert follow(design, [(0, 0)]) == approx(height, abs=0.1)
