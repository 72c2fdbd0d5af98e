import itertools

import manifold3d
import numpy as np
import pytest
from msgspec.structs import replace
from support.solids import ASKEW, MM, Manifold, assembly, block, mesh_of, rod, worst_growth

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.planning.planner import find_plan, search_plan
from vrworkbench.review.planning.wording import blocked_lines, step_lines
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.reading import read_scene
from vrworkbench.spatial.pose import IDENTITY, Pose

POSES = pytest.mark.parametrize(
    "pose", [pytest.param(IDENTITY, marks=pytest.mark.long), ASKEW], ids=["square", "askew"]
)
CUBE = block((0, 10), (0, 10), (0, 10))
SLAB = block((-10, 70), (-10, 70), (-10, 40))
PLATE = block((-20, 20), (-20, 20), (0, 10))
CUP = block((-20, 20), (-20, 20), (0, 30)) - block((-15, 15), (-15, 15), (5, 31))


def planned(solids, fixed=(), pose=IDENTITY, growth=0.01, effort=0.02, accepted=False, **options):
    pairs = tuple(itertools.combinations(solids, 2)) * accepted
    scene, meshes = assembly(solids, fixed, pose, accepted=pairs)
    plan = search_plan(scene, meshes, effort=effort, **options).plan
    assert sorted(plan.order + plan.blocked) == sorted(set(solids) - set(fixed))
    if growth:
        assert worst_growth(scene, meshes, plan)[0] < growth
    return plan


def tunnel(*corners, play=0.0):
    """The slab, less what a 10 mm cube sweeps through these places."""
    cube = block(*[(-play, 10 + play)] * 3)
    legs = itertools.pairwise(corners)
    return SLAB - sum((Manifold.batch_hull([cube.translate(at) for at in leg]) for leg in legs), Manifold())


def cage(wall):
    return block(*[(-5 - wall, 15 + wall)] * 3) - block(*[(-5, 15)] * 3)


@POSES
def test_a_pin_holds_a_lid_that_holds_a_cube(pose):
    bolt = rod(2, -25, 25).rotate((0, 90, 0)).translate((0, 0, 25))
    lid = block((-15, 15), (-15, 15), (20, 30)) - bolt
    solids = {"cube": CUBE.translate((0, 0, 5)), "lid": lid, "pin": bolt, "cup": CUP - bolt}
    assert planned(solids, ["cup"], pose).order == ["pin", "lid", "cube"]


@POSES
@pytest.mark.parametrize("play", [0, 0.2])
@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0, 0), (40, 0, 0), (40, 0, 50)],
        [(0, 0, 0), (40, 0, 0), (40, 40, 0), (40, 40, 50)],
        [(0, 0, 0), (55, 0, 0), (23, 0, 0), (23, 55, 0), (23, 31, 0), (23, 31, 50)],
        [(0, 0, 0), (0, 0, 20), (30, 0, 20), (30, 0, 0), (30, 80, 0)],
    ],
    ids=["two", "three", "side doors", "four"],
)
def test_sequences_of_moves(corners, play, pose):
    plan = planned({"maze": tunnel(*corners, play=play), "key": CUBE}, ["maze"], pose)
    assert plan.order == ["key"]
    assert len(plan.steps[0].moves) == {3: 2, 4: 3, 6: 3, 5: 4}[len(corners)]


@POSES
def test_a_keyhole_in_the_middle_of_a_slot(pose):
    plate = block((-30, 40), (-15, 15), (0, 3)) - Manifold.hull(
        rod(2.1, -1, 4) + rod(2.1, -1, 4).translate((30, 0, 0))
    )
    plate -= rod(5.1, -1, 4).translate((17, 0, 0))
    stud = rod(2, -3, 6) + rod(5, -3, -0.1) + rod(8, 3.1, 6)
    plan = planned({"plate": plate, "stud": stud}, ["plate"], pose)
    assert np.linalg.norm(plan.steps[0].moves[0]) == pytest.approx(17 * MM, abs=0.1 * MM)


@POSES
@pytest.mark.parametrize("wall", [5, 0.05])
def test_nothing_steps_through_a_wall(wall, pose):
    plan = planned({"cage": cage(wall), "cube": CUBE}, ["cage"], pose)
    assert plan.blocked_by == {"cube": ("cage",)}
    assert blocked_lines(plan) == ["cube: trapped, blocked by cage"]


@POSES
@pytest.mark.parametrize("sunk", [0.02, 0.9])
def test_an_overlap_at_the_start_is_no_way_through_a_wall(sunk, pose):
    solids = {"cage": cage(1), "cube": CUBE.translate((0, 0, -5 - sunk))}
    assert planned(solids, ["cage"], pose, accepted=True).blocked == ["cube"]


@POSES
def test_a_part_that_is_buried_in_another_stays(pose):
    assert planned({"slab": SLAB, "cube": CUBE}, ["slab"], pose).blocked == ["cube"]


@POSES
def test_duplicates_come_apart_only_if_accepted(pose):
    assert planned({"one": CUP, "other": CUP}, ["one"], pose, 0).trapped == ("other",)
    assert not planned({"one": CUP, "other": CUP}, ["one"], pose, 0, accepted=True).blocked


@POSES
@pytest.mark.long
def test_thin_wire_links_meet_edge_to_edge(pose):
    link = block((0, 100), (0, 100), (0, 0.3)) - block((0.3, 99.7), (0.3, 99.7), (-1, 1))
    other = link.rotate((90, 0, 7)).translate((41, 33, -47))
    plan = planned({"link": link, "other": other}, (), pose)
    assert plan.blocked_by == {"link": ("other",), "other": ("link",)}


@POSES
@pytest.mark.parametrize(
    ("bore", "shaft"),
    [
        (rod(5, -1, 11, 12), rod(5, -20, 10, 64)),
        (rod(5, -1, 11, 24), rod(5, -20, 10, 24, 7.5)),
        (rod(5, -1, 11), rod(5.05, -20, 10)),
        (rod(5, -1, 11), rod(5.6, -20, 10)),
        (rod(5, -1, 11), rod(5, -20, 10).translate((0.2, 0, 0))),
        (rod(1, -1, 11), rod(5, -20, 10)),
        (Manifold(), rod(5, -20, 10)),
    ],
    ids=[
        "coarse bore",
        "facets",
        "press fit",
        "tight",
        "off axis",
        "pilot hole",
        "no hole",
    ],
)
def test_a_headed_shaft_leaves_its_bore_head_first(bore, shaft, pose):
    plan = planned(
        {"plate": PLATE - bore, "bolt": shaft + rod(8, 10, 14)}, ["plate"], pose, 0.05, accepted=True
    )
    (move,) = plan.steps[0].moves
    assert move / np.linalg.norm(move) == pytest.approx(pose.turn((0, 0, 1)), abs=1e-5)


def test_a_thread_that_is_drawn_as_rings_in_a_plain_hole_comes_out():
    bolt = sum((rod(5, z, z + 0.5) for z in range(-3, 10)), rod(4.1, -20, 10)) + rod(8, 10, 14)
    plan = planned({"plate": PLATE - rod(4.2, -1, 11), "bolt": bolt}, ["plate"], ASKEW, 0)
    assert [(step.parts, step.forced_past) for step in plan.steps] == [(("bolt",), ())]


@POSES
@pytest.mark.parametrize(("bore", "lip"), [(5, 5.1), (4.95, 5.2), (4.5, 6.5)])
def test_a_rivet_stays_however_tight_its_shank(bore, lip, pose):
    rivet = rod(5, -3, 13, 96) + rod(lip, -3, 0, 96) + rod(8, 10, 13)
    assert planned(
        {"plate": PLATE - rod(bore, -1, 11, 96), "rivet": rivet}, ["plate"], pose, accepted=True
    ).blocked == ["rivet"]


def screw(radius, bottom, top, hand=1, phase=0.0, pitch=1.5):
    """An off-centre circle, twisted; with no hand, rings that repeat at the pitch."""
    turns = round((top - bottom) / pitch)
    if not hand:
        outline = [(radius + 0.4 * (-1) ** n, bottom + n * pitch / 2) for n in range(2 * turns + 1)]
        return manifold3d.CrossSection([[(0, bottom), *outline, (0, top)]]).revolve(24)
    section = manifold3d.CrossSection.circle(radius, 24).translate((0.4, 0))
    return (
        section.extrude(top - bottom, 24 * turns - 1, 360 * turns)
        .scale((1, hand, 1))  # twisted the other way, its triangles would fold like a bellows
        .rotate((0, 0, phase))
        .translate((0, 0, bottom))
    )


@pytest.mark.parametrize(
    ("hand", "phase", "pose"),
    [(1, 0, IDENTITY), pytest.param(-1, 0, ASKEW, marks=pytest.mark.long), (1, 140, ASKEW)],
)
def test_a_modelled_thread_unscrews(hand, phase, pose):
    bolt = screw(4, -3, 12, hand, phase) + rod(7, 12, 15, 6)
    solids = {
        "plate": PLATE - screw(4.05, -3, 12, hand),
        "washer": rod(8, 10, 12) - rod(4.6, 0, 20),
        "bolt": bolt,
    }
    plan = planned(solids, ["plate"], pose, growth=0, accepted=bool(phase))
    assert [(step.parts[0], step.unscrews_from) for step in plan.steps] == [
        ("bolt", ("plate",)),
        ("washer", ()),
    ]
    assert np.dot(plan.steps[0].moves[0], pose.turn((0, 0, 1))) > 0
    assert "unscrewing from plate" in step_lines(plan)[0]
    turn, move = (
        np.dot(each, pose.turn((0, 0, 1))) for each in (plan.steps[0].turns[0].by, plan.steps[0].moves[0])
    )
    assert move / turn == pytest.approx(hand * 1.5 * MM / (2 * np.pi), rel=1e-3)


def test_rings_do_not_unscrew_and_nor_does_a_bolt_with_two_heads():
    solids = {"plate": PLATE - screw(4.05, -3, 12, 0), "plug": screw(4, -3, 12, 0)}
    assert planned(solids, ["plate"]).blocked == ["plug"]
    solids = {"plate": PLATE - screw(4.05, -3, 12), "bolt": screw(4, -3, 12) + rod(7, 10, 15) + rod(7, -4, 0)}
    assert planned(solids, ["plate"]).blocked == ["bolt"]


def test_a_tolerance_lets_a_shaft_pass_a_coarse_bore_that_it_was_not_in():
    walls = {"near": PLATE - rod(5, -1, 11, 32), "far": (PLATE - rod(5, -1, 11, 12)).translate((0, 0, 30))}
    solids = {**walls, "floor": PLATE.translate((0, 0, -10)), "pin": rod(5, 0, 25, 64)}
    assert planned(solids, [*walls, "floor"], growth=40, tolerance=0.2 * MM).order == ["pin"]


@POSES
def test_a_sub_assembly_comes_out_whole_and_then_apart(pose):
    pin = rod(2, -15, 15).rotate((0, 90, 0)).translate((0, 0, 15))
    solids = {
        "cup": CUP,
        "left": block((-15, 0), (-15, 15), (5, 25)) - pin,
        "right": block((0, 15), (-15, 15), (5, 25)) - pin,
        "pin": pin,
    }
    plan = planned(solids, ["cup"], pose)
    assert set(plan.steps[0].parts) == {"left", "right", "pin"}
    assert [step.within for step in plan.steps] == [None, 0, 0, 0]
    assert not plan.blocked
    assert "together" in step_lines(plan)[0]
    assert step_lines(plan)[-1].endswith("is left")


@POSES
def test_a_sub_assembly_takes_a_sequence_of_moves(pose):
    pin = rod(2, 0, 10).rotate((-90, 0, 0)).translate((5, 0, 5))
    maze = tunnel((0, 0, 0), (40, 0, 0), (40, 0, 50))
    plan = planned(
        {"maze": maze, "key": CUBE - pin, "pin": pin, "spare": CUBE.translate((0, 0, 40))}, ["maze"], pose
    )
    assert not plan.blocked
    assert [len(step.moves) for step in plan.steps if len(step.parts) == 2] == [2]


def test_what_cannot_be_parted_still_comes_off_the_rest():
    solids = {"cup": CUP, "cage": cage(1).translate((-5, -5, 21)), "cube": CUBE.translate((-5, -5, 21))}
    plan = planned(solids | {"under": block((-15, 15), (-15, 15), (5, 15))}, ["cup"])
    assert (plan.order, plan.blocked) == (["under"], ["cage", "cube"])


@POSES
def test_a_dovetail_slides_along_itself(pose):
    tail = Manifold.hull(block((-8, 8), (-30, 30), (4, 4.001)) + block((-4, 4), (-30, 30), (10, 10.001)))
    tail = tail.rotate((0, 0, 25))
    assert planned({"plate": PLATE - tail, "tail": tail}, ["plate"], pose).order == ["tail"]


def _boxes(**boxes):
    """Fixed, from three (low, high) pairs each."""
    spans = {name: np.array(box, float) * MM for name, box in boxes.items()}
    return [
        Part(name, box=tuple(np.ptp(span, axis=1)), pose=ASKEW @ Pose(tuple(span.mean(axis=1))), fixed=True)
        for name, span in spans.items()
    ]


@pytest.mark.parametrize(("gap", "freed"), [(20.0, True), (19.9, False)])
@pytest.mark.long
def test_a_sphere_leaves_a_tilted_box_by_a_gap_that_it_fits(gap, freed):
    whole = (-31, 31)
    walls = _boxes(
        floor=(whole, whole, (-31, -30)),
        left=((-31, -30), whole, whole),
        right=((30, 31), whole, whole),
        front=(whole, (-31, -30), whole),
        back=(whole, (30, 31), whole),
        lid=((-31, 30 - gap), whole, (30, 31)),
    )
    plan = find_plan(
        Scene((*walls, Part("ball", sphere=0.01, pose=ASKEW @ Pose((0, 0, -0.02))))), effort=0.05
    )
    assert (plan.order, plan.blocked) == ((["ball"], []) if freed else ([], ["ball"]))


@pytest.mark.parametrize(
    ("name", "finish", "order"),
    [("table", "bench", ["cube"]), ("bench", "metal", ["cube"]), ("floor", "metal", [])],
)
def test_only_the_bench_is_ignored(name, finish, order):
    scene, meshes = assembly(
        {"cover": CUP.rotate((180, 0, 0)).translate((0, 0, 30)), "cube": CUBE}, ["cover"]
    )
    floor = Part(name, box=(1, 1, 0.1), pose=Pose((0, 0, -0.05)), fixed=True, finish=finish)
    plan = find_plan(
        replace(scene, parts=(*scene.parts, floor)), [*meshes, *load_meshes([floor], "")], effort=0.01
    )
    assert (plan.order, plan.blocked) == (order, [] if order else ["cube"])


def test_with_nothing_fixed_every_part_is_in_the_order():
    row = tuple(Part(f"box {n}", box=(0.1, 0.1, 0.1), pose=Pose((0, 0, 0.1 * n))) for n in range(3))
    assert find_plan(Scene(row)).order == ["box 2", "box 1", "box 0"]
    assert find_plan(Scene(tuple(replace(part, fixed=True) for part in row))).order == []
    assert find_plan(Scene((Part("bench", box=(1, 1, 1), fixed=True),))).order == []


def test_equal_boxes_in_a_blind_tube_come_out_in_turn():
    cubes = {f"cube {n}": CUBE.translate((0, 0, 10 * n)) for n in range(4)}
    tube = tunnel((0, 0, 0), (0, 0, 50)).rotate((180, 0, 0))
    solids = {name: cube.rotate((180, 0, 0)) for name, cube in cubes.items()}
    assert planned(solids | {"tube": tube}, ["tube"]).order == list(cubes)[::-1]


@pytest.mark.parametrize("flaw", ["flipped", "inside out", "cracked", "sheet"])
def test_a_dirty_cage_still_holds_and_a_dirty_cup_lets_go(flaw):
    def dirty(solid):
        mesh = mesh_of(solid)
        faces = mesh.faces.copy()
        if flaw == "cracked":
            corners = mesh.vertices[faces]
            corners += 1e-4 * (corners.mean(axis=1, keepdims=True) - corners)
            return Mesh(corners.reshape(-1, 3), np.arange(faces.size).reshape(-1, 3))
        if flaw == "sheet":
            return Mesh(
                mesh.vertices, faces[(np.abs(mesh.vertices[faces][..., 0] - 0.002) < 0.0175).all(axis=1)]
            )
        some = slice(None, None, 3 if flaw == "flipped" else 1)
        faces[some] = faces[some, ::-1]
        return Mesh(mesh.vertices, faces)

    if flaw != "sheet":
        assert planned({"cage": dirty(cage(1)), "cube": CUBE}, ["cage"], growth=0).blocked == ["cube"]
    plan = planned(
        {"cup": dirty(CUP), "cube": block((-15, 15), (-15, 15), (5, 20))}, ["cup"], growth=0, accepted=True
    )
    assert plan.steps[0].moves[0][2] > 0


def test_a_scene_that_starts_apart_is_planned_as_assembled():
    scene = read_scene("engine")
    plan = find_plan(scene)
    assert plan.order == ["cylinder", "pin", "piston", "rod", "crankshaft"]
    assert worst_growth(scene, load_meshes(scene.parts, ""), plan, step=8)[0] < 0.01


def test_running_out_of_time_is_said():
    plan = find_plan(*assembly({"cup": CUP, "cube": CUBE.translate((0, 0, 5))}, ["cup"]), time_limit=1e-9)
    assert (plan.timed_out, plan.order, plan.blocked) == (True, [], ["cube"])
    assert "time" in blocked_lines(plan)[0]


def _random_blocks(seed):
    """A grid of cells shared among parts, which interlock by chance; and whether each can go straight out."""
    random = np.random.default_rng(seed)
    owners = random.integers(0, 6, (3, 3, 3))
    cells = {f"part {n}": np.argwhere(owners == n) for n in np.unique(owners)}
    solids = {
        name: sum((block(*[(0.01, 9.99)] * 3).translate(tuple(10.0 * cell)) for cell in own), Manifold())
        for name, own in cells.items()
    }
    left = dict(cells)
    while free := [
        name
        for name in left
        if name != "part 0"
        and any(
            not any(
                (
                    (gaps := (other[:, None] - left[name]).reshape(-1, 3)) @ way == np.abs(gaps).sum(axis=1)
                ).any()
                for key, other in left.items()
                if key != name
            )
            for way in (*np.eye(3), *-np.eye(3))
        )
    ]:
        del left[free[0]]
    return solids, set(cells) - set(left)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.long) for n in range(3, 40))]
)
def test_random_interlocked_blocks_agree_with_counting_cells(seed):
    solids, free = _random_blocks(seed)
    assert free <= set(planned(solids, ["part 0"], ASKEW).order)


def test_a_pair_that_cannot_be_parted_does_not_use_up_the_budget_of_the_rest():
    place = (-5, -5, 21)
    solids = {"cage": (cage(1) - rod(1, 0, 20)).translate(place), "rattle": CUBE.translate(place)}
    plan = planned({**solids, "under": CUBE.translate((0, 0, 5)), "cup": CUP}, ["cup"], effort=0.003)
    assert (plan.timed_out, plan.order, plan.undecided) == (False, ["under"], ["cage", "rattle"])


@POSES
@pytest.mark.parametrize("fixed", [["cage"], []])
def test_no_search_is_needed_for_parts_that_are_sealed_in_a_cavity(fixed, pose):
    solids = {"cage": cage(2), "low": CUBE.translate((-5, -5, -5)), "high": CUBE.translate((4, 4, 4))}
    plan = planned(solids, fixed, pose, growth=0, effort=0)
    assert (plan.order, plan.blocked_by["low"][0], plan.undecided) == ([], "cage", [])


@pytest.mark.parametrize("forcing", [False, True])
@pytest.mark.parametrize(
    ("stop", "order"),
    [
        (block((12, 15), (30, 31), (10, 12)), ["slide"]),
        (block((0, 12), (30, 30.1), (0, 10)), []),
        (block((0, 12), (30, 35), (9.7, 10.5)), []),
    ],
    ids=["none", "foil", "lip"],
)
def test_an_accepted_overlap_excuses_nothing_else_on_the_way(stop, order, forcing):
    tunnel = block((-5, 15), (-5, 40), (-5, 15)) - block((-0.1, 10.1), (0, 41), (0, 10.1))
    solids = {"tunnel": tunnel + stop, "slide": block((0, 10), (1, 20), (-0.5, 10))}
    assert planned(solids, ["tunnel"], ASKEW, 0, 0.005, accepted=True, forcing=forcing).order == order


def _under_a_lip(screw, hole, height, opening):
    housing = block((-25, 25), (-25, 25), (-30, height + 6)) - block((-18, 18), (-26, 26), (0, height))
    return {"housing": housing - hole - rod(opening / 2, height - 1, height + 7), "screw": screw}


_SINK = Manifold.cylinder(3, 3, 6, 48).translate((0, 0, -3))


@pytest.mark.parametrize(
    ("screw", "hole", "height", "tight", "wide"),
    [
        pytest.param(
            rod(16 / 3**0.5, 0, 6.6, 6) + rod(5, -20, 0.1),
            rod(4.25, -25, 1),
            12.2,
            17.5,
            19,
            marks=pytest.mark.long,
        ),
        (_SINK + rod(3, -20, -2.9), _SINK + rod(2.5, -25, 1), 12, 11.7, 12.4),
    ],
    ids=["hexagon", "countersunk"],
)
def test_a_tap_hole_does_not_put_a_lip_in_doubt(screw, hole, height, tight, wide):
    shut = planned(_under_a_lip(screw, hole, height, tight), ["housing"], ASKEW, growth=0, effort=0.3)
    assert shut.trapped == ("screw",)
    assert planned(_under_a_lip(screw, hole, height, wide), ["housing"], ASKEW, growth=0).order == ["screw"]


@pytest.mark.long
def test_a_rotor_a_twentieth_over_its_mouth_is_trapped_in_a_cramped_housing_too():
    housing = rod(80, -25, 71, 20) - rod(58, 0, 60, 20) - rod(47.2, 59, 72, 20) - rod(9.4, -26, 1, 20)
    rotor = rod(50, 0, 30, 96) + rod(9.25, -22, 1, 96)
    assert find_plan(*assembly({"housing": housing, "rotor": rotor}, ["housing"], ASKEW), effort=0.3).trapped
