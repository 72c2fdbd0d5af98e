"""Ways out whose first move is shorter than the stretch that breaks a mate."""

import pytest
from manifold3d import Manifold
from msgspec.structs import replace
from pytest import approx
from support.designs import Design, box, imported, rod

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
        {"plate": SLAB - rod(20.1, -1, 25), "part": rod(20, -9, 33) + rod(30, -9, -4) + rod(30, 28, 33)},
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
