"""A part that is drawn into another that lacks its hole comes out, and goes through no fresh material."""

import numpy as np
import pytest
from manifold3d import Manifold
from msgspec.structs import replace
from pytest import approx
from scipy.spatial.transform import Rotation
from support.bench import WEIGHTLESS
from support.designs import ASKEW, MM, Design, box, imported, rod
from support.mechanisms import thread
from support.solids import mesh_of
from support.storm import storm

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.pairs import Pair
from vrworkbench.spatial.pose import IDENTITY, Pose

BLOCK = box((-50, -40, -30), (50, 40, 0))
SHEET = box((-50, -40, -1), (50, 40, 0))
GROOVE = rod(12, -6, -3) - rod(8, -7, -2)
PLUGS = {
    "through a sheet": (SHEET, rod(5, -10, 30)),
    "through two walls": (BLOCK - box((-49, -41, -8), (51, 41, -1)), rod(5, -20, 30)),
    "into a block": (BLOCK, rod(10, -5, 30)),
    "past the middle": (BLOCK, rod(10, -27, 30)),
    "a blade": (SHEET, box((-0.5, -15, -10), (0.5, 15, 30))),
    "a tube": (BLOCK, rod(20, -10, 30) - rod(16, -11, 31)),
    "grooved": (BLOCK, rod(10, -9, 30) - GROOVE),
    "a slanting face": (BLOCK.rotate((0, 25, 0)), rod(10, -9, 30)),
    "a pilot hole": (BLOCK - rod(2, -31, 1), rod(10, -9, 30)),
    "a peg on a thick part": (BLOCK, rod(4, -6, 1) + box((-15, -15, 0), (15, 15, 30))),
    "two, under a sunk face": (
        BLOCK,
        rod(4, -6, 1, 9) + rod(4, -6, 1, -9) + box((-15, -15, -0.2), (15, 15, 30)),
    ),
    "across a bore": (BLOCK - rod(3, -50, 50).rotate((90, 0, 0)).translate((0, 0, -5)), rod(6, -9, 30)),
    "a wide tube": (BLOCK, rod(24, -6, 30) - rod(20, -11, 31)),
    "a bar in a rib": (box((-50, -2, -20), (50, 2, 0)), box((-5, -20, -7), (5, 20, 3))),
}


def unmated(tmp_path, host, plug, **options):
    return replace(
        imported(tmp_path, {"host": host, "plug": plug}, **options)[0], mates=(), gravity=WEIGHTLESS
    )


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize("name", PLUGS)
def test_a_plug_leaves_only_along_itself_and_goes_back_only_if_accepted(tmp_path, name, accepted):
    design = Design(unmated(tmp_path, *PLUGS[name], accept_clashes=accepted)).take("plug", z=-0.5)
    for x in (25, -25):
        aside = design.lead(x=x, seconds=0.1).wait(0.1).moved("plug").position[0] / MM
        assert abs(aside) < (0.5 if accepted else 0.15)
    assert design.lead(seconds=0.2).lead(45, seconds=0.4).wait(0.1).height("plug") == approx(45, abs=0.1)
    left = design.lead(0, seconds=0.4).wait(0.1).height("plug")
    assert left == approx(0, abs=0.1) if accepted else left > 4.9
    assert (
        design.lead(45, seconds=0.3).lead(45, x=-22, seconds=0.2).lead(0, x=-22, seconds=0.3).height("plug")
        > 4
    )


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(("hole", "sunk"), [(10.1, 2), (10.1, 5), (10.1, 7.5), (0, 27)])
def test_a_rod_that_is_drawn_into_a_floor_comes_out_but_is_not_pushed_through(tmp_path, hole, sunk, accepted):
    solids = {
        "block": BLOCK - rod(hole, -22, 1) if hole else BLOCK,
        "rod": rod(10, -sunk - 22 * bool(hole), 30),
    }
    design = Design(imported(tmp_path, solids, accept_clashes=accepted)[0]).take("rod")
    assert design.lead(-60, seconds=0.3).wait(0.3).height("rod") > -0.6
    assert design.lead(50, seconds=0.8).height("rod") == approx(50, abs=0.1)
    assert design.lead(-60, seconds=0.8).wait(0.3).height("rod") > (-0.6 if accepted else sunk - 0.1)


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(
    "head",
    [rod(10, -7, -1), rod(10, -4, 2), Manifold.cylinder(3, 3, 6, 48).translate((0, 0, -3)), rod(7.4, -4, 2)],
    ids=["buried", "proud", "countersunk", "slim"],
)
def test_a_head_that_lacks_its_counterbore_comes_out_and_is_not_drawn_through(tmp_path, head, accepted):
    top = head.bounding_box()[5]
    lid = box((-20, -20, -10), (20, 20, min(top, 0))) - rod(6.6, -11, 1)
    design = Design(unmated(tmp_path, lid, head + rod(6, -25, -2), accept_clashes=accepted)).take("plug")
    assert design.lead(-40, seconds=0.3).wait(0.2).height("plug") > -0.5
    assert design.lead(40, seconds=0.5).wait(0.1).height("plug") == approx(40, abs=0.1)
    left = design.lead(0, seconds=0.5).wait(0.1).height("plug")
    assert left == approx(0, abs=0.1) if accepted else left > 2


@pytest.mark.parametrize(
    ("plug", "way"),
    [
        (rod(8, -10, 15, x=49), (0, 0, -2)),
        (rod(8, -10, 15, x=49), (0, 2, 0)),
        (Manifold.sphere(8, 32).translate((0, 0, 3)), (2, 0, 0)),
        (Manifold.cylinder(8, 0, 5, 32).translate((0, 0, -6)), (2, 0, 0)),
    ],
    ids=["down an edge", "along an edge", "a ball", "a point"],
)
def test_what_is_sunk_at_an_edge_or_by_its_point_leaves_upwards_alone(plug, way):
    pair = Pair(mesh_of(plug), mesh_of(BLOCK))
    assert pair.adopt(IDENTITY) and pair.crossing(Pose(tuple(MM * each for each in way)))
    assert not any(pair.crossing(Pose((0, 0, z * MM))) for z in (1, 3, 12))


@pytest.mark.parametrize(("peg", "turned"), [(-0.3, 60), (-6, 0)], ids=["rubbing", "pinned"])
def test_an_arm_turns_though_it_rubs_but_not_with_a_peg_whose_hole_was_forgotten(tmp_path, peg, turned):
    arm = rod(12, -25, 3) + box((-8, -8, 2), (40, 8, 10)) + rod(6, peg, 3, x=30)
    design = Design(imported(tmp_path, {"block": BLOCK - rod(12.05, -26, 1), "arm": arm})[0]).take("arm", z=6)
    assert design.lead(turn=60).wait(0.2).angle("arm") == approx(turned, abs=1)


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize(("sides", "floor"), [(12, -6), (24, -6), (24, -12)])
def test_a_modelled_thread_comes_out_of_a_tap_hole_that_is_too_shallow(tmp_path, sides, floor, accepted):
    bolt = thread(4, 1.25, 12.5, depth=0.68, sides=sides).translate((0, 0, -12.5)) + rod(15, 0, 5, sides=6)
    design = Design(unmated(tmp_path, BLOCK - rod(6.8, floor, 1), bolt, accept_clashes=accepted)).take("plug")
    assert design.lead(40, seconds=0.5).wait(0.1).height("plug") == approx(40, abs=0.1)
    left = design.lead(-3, seconds=0.8).wait(0.2).height("plug")
    assert left == approx(0 if accepted else 12.5 + floor, abs=0.15)


def test_a_round_plug_turns_and_a_square_one_does_not(tmp_path):
    for name, plug, angle in (("a", rod(10, -9, 30, sides=16), 40), ("b", box((-5, -5, -9), (5, 5, 30)), 0)):
        (tmp_path / name).mkdir()
        design = Design(unmated(tmp_path / name, BLOCK, plug)).take("plug")
        assert design.lead(turn=40).wait(0.2).angle("plug") == approx(angle, abs=1)


@pytest.mark.parametrize(
    ("host", "plug", "along"),
    [
        (rod(10, -60, 60), rod(20, -1, 1), (0, 0, 20)),  # a disc with no hole, on a long shaft
        (
            box((-9, -9, -3), (9, 9, 3)) - rod(6, -4, 4, 2.5),
            rod(6, -60, 60),
            (0, 0, 20),
        ),  # a hole out of line
        (BLOCK - rod(20, -31, 1), rod(28, -20, -15), (0, 0, 10)),  # too tight in a longer bore
        (BLOCK, Manifold.sphere(6, 32).translate((0, 0, -8)) + rod(5, -8, 30), (0, 0, 7)),  # a ball end
        (BLOCK, box((-10, -10, -1), (10, 10, 20)), (20, 0, 0)),  # a little too long
    ],
)
def test_no_wall_is_made_across_the_way_that_a_part_was_meant_to_slide(host, plug, along):
    pair = Pair(mesh_of(plug), mesh_of(host))
    assert pair.adopt(IDENTITY)
    assert pair.crossing(Pose(tuple(MM * each for each in along))) is None


@pytest.mark.parametrize("kind", ["sheet", "cracked"])
def test_a_hole_is_cut_in_what_is_no_sound_solid(kind):
    block = mesh_of(BLOCK)
    tops = (block.vertices[block.faces][..., 2] > -MM).all(axis=1)
    faces = block.faces[tops] if kind == "sheet" else mesh_of(fine := BLOCK.refine(6)).faces[1:]
    host = Mesh(block.vertices if kind == "sheet" else mesh_of(fine).vertices, faces, sheet=kind == "sheet")
    pair = Pair(mesh_of(rod(10, -9, 30)), host)
    assert pair.adopt(IDENTITY) and not pair.is_deep
    moves = np.array([(0, 0, 5), (0.2, 0, 0), (0, -3, 5), (0, 0, -0.2)]) * MM
    assert [bool(pair.crossing(Pose(tuple(move)))) for move in moves] == [
        False,
        True,
        True,
        kind == "cracked",
    ]


@pytest.mark.parametrize("name", ["through a sheet", "a blade", "past the middle"])
def test_a_plug_gets_no_deeper_however_it_is_wrenched(tmp_path, name):
    (host, plug), shares = PLUGS[name], []
    scene, fresh = unmated(tmp_path, host, plug), host - plug
    drawn = next(part.pose for part in scene.parts if part.name == "plug")

    def watch(simulation, _):
        motion = (ASKEW.inverse() @ simulation.pose("plug") @ drawn.inverse() @ ASKEW).matrix()[:3]
        shared = plug.transform(motion * (1, 1, 1, 1 / MM)) ^ fresh
        shares.append(2 * shared.volume() / max(shared.surface_area(), 1e-9))

    storm(scene, 0, 600, 2, watch=watch)
    assert 0 < max(shares) < 0.1


def test_whatever_overlap_two_shapes_are_drawn_with_is_tolerated():
    random = np.random.default_rng(0)

    def shape():
        a, b, c = random.choice([0.2, 1, 2, 5, 10, 20], 3)
        solids = [box((0, 0, 0), (a, b, c)), rod(a, 0, c), rod(a, 0, c) - rod(0.7 * a, -1, 50)]
        return mesh_of([*solids, rod(a, 0, c) + rod(2 * a, -b, 0, sides=6)][random.integers(4)])

    for number in range(100):
        first = shape()
        pair = Pair(first, shape() if number % 5 else first)
        turn = Rotation.random(random_state=random) if number % 3 == 1 else Rotation.identity()
        pose = Pose.from_row([*(random.choice([0, 0, 0, 0.5, 2.5], 3) * MM), *turn.as_quat()])
        pair.accept(pose) if number % 2 else pair.adopt(pose)
        assert pair.crossing(pose) is None
