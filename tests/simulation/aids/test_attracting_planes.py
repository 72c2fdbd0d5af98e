import numpy as np
import pytest
from manifold3d import Manifold
from msgspec.structs import replace
from pytest import approx
from support.aided import DOWN, FLUSH_DISTANCE, UP, assert_flush, mesh_part, slab, snap_counts
from support.bench import FLOOR, WEIGHTLESS, Bench, at, cube

from vrworkbench.errors import InputError
from vrworkbench.protocol.commands import AddPart
from vrworkbench.protocol.events import Notice
from vrworkbench.scene.model import Part

GRAVITY = (0.0, 0.0, -9.81)
ABOVE = at(0.1, 0.1, 0.1)
WEST, SOUTH = slab("west", np.zeros(3), (1, 0, 0)), slab("south", np.zeros(3), (0, 1, 0))


def holding(*others, gravity=WEIGHTLESS, held=None, **options):
    held = held or cube(pose=ABOVE)
    return Bench(held, *others, gravity=gravity, aid="plane", **options).grab("cube", held.pose)


@pytest.mark.parametrize(("gravity", "distance"), [(WEIGHTLESS, None), (GRAVITY, 0.008)])
def test_within_the_distance_a_part_lies_down_and_slides_and_beyond_it_is_free(gravity, distance):
    bench = holding(FLOOR, gravity=gravity, **({"attraction_distance": distance} if distance else {}))
    distance = distance or 0.02
    bench.go(at(0.1, 0.1, 0.025 + 1.03 * distance), 0.2)
    assert snap_counts(bench) == []
    assert_flush(bench.go(at(0.1, 0.1, 0.025 + 0.97 * distance), 0.05))
    bench.move(at(0.2, 0, 0.03, (8, 0, 25)), 0.3)
    assert np.abs(bench.track("cube", 0.6)[:, 2] - 0.025).max() < FLUSH_DISTANCE
    assert bench.position("cube")[:2] == approx([0.2, 0], abs=1e-5)
    assert bench.turn("cube")[2] == approx(25, abs=0.1)
    bench.go(at(0.2, 0, 0.025 + 1.1 * distance), 0.1)
    assert bench.position("cube")[2] == approx(0.025 + 1.1 * distance, abs=1e-5)
    assert snap_counts(bench) == [1, 0]


def test_a_ramp_attracts_but_a_lone_wall_and_a_ceiling_do_not():
    normal = np.array([0.5, 0, 0.75**0.5])
    assert_flush(holding(slab("ramp", np.zeros(3), normal)).go(at(*0.045 * normal), 0.2), normal=normal)
    bench = holding(WEST, slab("ceiling", np.array([0, 0, 0.2]), DOWN)).go(at(0.03, 0.1, 0.17), 0.2)
    assert snap_counts(bench) == []


def test_nothing_attracts_from_beside_or_from_below():
    shelf = Part("shelf", box=(0.1, 0.1, 0.004), pose=at(0, 0.1, 0), fixed=True)
    bench = holding(shelf).go(at(0.08, 0.1, 0.03), 0.1).go(at(0.08, 0.1, -0.03), 0.1)
    bench.go(at(0, 0.1, -0.03), 0.1)
    assert snap_counts(bench) == []


def test_a_corner_takes_three_planes_at_once():
    bench = holding(FLOOR, WEST, SOUTH).go(at(0.04, 0.04, 0.04, (5, -7, 10)), 0.2)
    assert bench.position("cube") == approx([0.025] * 3, abs=FLUSH_DISTANCE)
    assert bench.turn("cube") == approx([0, 0, 0], abs=0.05)
    bench.go(at(0.04, 0.12, 0.04), 0.2)
    assert bench.position("cube") == approx([0.025, 0.12, 0.025], abs=FLUSH_DISTANCE)


def test_it_steps_up_on_to_a_plate_that_the_hand_is_above():
    plate = Part("plate", box=(0.1, 0.1, 0.006), pose=at(0.25, 0.1, 0.003), fixed=True)
    bench = holding(FLOOR, plate).go(at(0.1, 0.1, 0.04), 0.2, then=0.1).go(at(0.25, 0.1, 0.04), 0.5)
    assert_flush(bench, point=(0, 0, 0.006))
    assert bench.position("cube")[0] == approx(0.25, abs=1e-4)


def test_turning_the_wrist_turns_it_on_to_the_next_face():
    bench = (
        holding(FLOOR).go(at(0.1, 0.1, 0.04), 0.2, then=0.1).go(at(0.1, 0.1, 0.04, (75, 0, 0)), 0.3, then=0.5)
    )
    assert_flush(bench, (0, -1, 0))


def test_a_face_on_which_it_would_topple_is_not_attracted(tmp_path):
    # Its small bottom face lies well to one side of its centre of mass.
    outline = [(-0.005, -0.02), (0.005, -0.02), (0.1, 0), (0.1, 0.02), (-0.005, 0.02)]
    solid = Manifold.hull_points([(x, y, z) for x, z in outline for y in (-0.02, 0.02)])
    bench = holding(FLOOR, held=mesh_part(tmp_path, "cube", solid, pose=ABOVE)).go(at(0.1, 0.1, 0.03), 0.2)
    assert bench.turn("cube") == approx([0, np.degrees(np.arctan2(0.02, 0.095)), 0], abs=0.05)


def test_a_stool_stands_on_its_feet_and_not_over_a_block_between_them(tmp_path):
    stool = Manifold.cube((0.1, 0.1, 0.05), True)
    for gap in ((0.08, 1, 0.08), (1, 0.08, 0.08)):
        stool -= Manifold.cube(gap, True).translate((0, 0, -0.025))
    block = Part("block", box=(0.03, 0.03, 0.01), pose=at(0.1, 0.1, 0.005), fixed=True)
    bench = holding(FLOOR, block, held=mesh_part(tmp_path, "cube", stool, pose=ABOVE))
    assert_flush(bench.go(at(0.1, 0.1, 0.04, (4, 3, 0)), 0.2))


def test_declared_faces_replace_the_automatic_ones():
    wall, floor = replace(WEST, attracting=(UP,)), replace(FLOOR, attracting=())
    picture = cube(pose=ABOVE, attracted=(DOWN,))
    bench = holding(wall, floor, held=picture).go(at(0.1, 0.1, 0.035), 0.2)
    assert snap_counts(bench) == []
    bench.go(at(0.1, 0.1, 0.1, (0, 35, 0)), 0.1).go(at(0.04, 0.1, 0.1, (0, 35, 0)), 0.1, then=0.5)
    assert_flush(bench, DOWN, normal=(1, 0, 0))


def test_a_declared_face_must_exist():
    wrong = cube("wrong", attracting=((0.0, 0.4, 1.0),))
    with pytest.raises(InputError, match=r'"wrong": attracting: .* The nearest faces \[0.0, 0.0, 1.0\]'):
        Bench(wrong)
    bench = Bench(FLOOR).send(AddPart(wrong)).wait(0.001)
    assert [type(event) for event in bench.events] == [Notice]


def test_it_centres_on_a_face():
    pad = Part("pad", box=(0.08, 0.08, 0.01), pose=at(0.1, 0.1, -0.005), fixed=True, centres=True)
    bench = holding(pad).go(at(0.12, 0.07, 0.04, (5, 0, 20)), 0.2)
    assert bench.position("cube") == approx([0.1, 0.1, 0.025], abs=FLUSH_DISTANCE)
    assert bench.turn("cube") == approx([0, 0, 20], abs=0.1)


def test_it_goes_from_square_to_square_of_a_chessboard():
    board = Part("board", box=(0.5, 0.5, 0.02), pose=at(z=-0.01), fixed=True, squares=0.06)
    bench = holding(board, gravity=GRAVITY).go(at(0.11, 0.07, 0.04), 0.2)
    assert bench.position("cube") == approx([0.09, 0.09, 0.025], abs=FLUSH_DISTANCE)
    bench.go(at(0.13, -0.01, 0.04), 0.2)
    assert bench.position("cube") == approx([0.15, -0.03, 0.025], abs=FLUSH_DISTANCE)


def test_it_never_presses_through_what_lies_between_and_soon_gives_up():
    pea = Part("pea", sphere=0.005, pose=at(0.1, 0.1, 0.005), fixed=True)
    bench = holding(FLOOR, pea, held=cube(pose=ABOVE, mass=0.3)).move(at(0.1, 0.1, 0.04), 0.2)
    assert bench.track("cube", 1.4)[:, 2].min() > 0.035 - 1e-4
    assert bench.position("cube")[2] == approx(0.04, abs=1e-5)
    assert snap_counts(bench) == [1, 0]
