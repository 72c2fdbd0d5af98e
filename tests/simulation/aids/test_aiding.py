"""What both aids share: several hands, letting go, switching, and the command line."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation
from support.aided import FLUSH_DISTANCE, UP, assert_flush, misfit, snap_counts
from support.bench import FLOOR, WEIGHTLESS, Bench, at, cube
from support.in_process import refusal, run_json

from vrworkbench.protocol.commands import RemovePart, SendHome, SetAid
from vrworkbench.protocol.events import AidChanged, Notice, Snapped
from vrworkbench.scene.model import Mate, Part, Placement
from vrworkbench.scene.reading import read_scene
from vrworkbench.scene.writing import write_scene
from vrworkbench.spatial.pose import IDENTITY

both = pytest.mark.parametrize("aid", ["faces", "plane"])
START, TOUCHING = at(z=0.08), at(z=0.027, turn=(10, 0, 0))


def snapped(aid, *others, **options):
    bench = Bench(cube(pose=START), *(others or [FLOOR]), gravity=WEIGHTLESS, aid=aid, **options)
    return bench.grab("cube", START).go(TOUCHING, 0.2)


@both
def test_hands_that_disagree_slide_it_by_their_mean_and_one_can_leave(aid):
    bench = Bench(cube(pose=START), FLOOR, aid=aid)
    bench.grab("cube", at(-0.02, 0, 0.08)).grab("cube", at(0.02, 0, 0.08), "b")
    bench.move(at(-0.02, 0, 0.02), 0.2).go(at(0.02, 0, 0.027), 0.2, "b")
    bench.move(at(0.08, 0.05, 0.03), 0.2).go(at(0.14, 0.05, 0.04), 0.2, "b")
    assert_flush(bench)
    assert bench.position("cube")[:2] == approx([0.11, 0.05], abs=1e-4)
    assert_flush(bench.release("b").wait(0.3))
    assert snap_counts(bench) == [1]


@both
def test_two_held_parts_snap_together_travel_together_and_part(aid):
    bench = Bench(cube(pose=START), cube("base", pose=at(z=-0.025)), aid=aid)
    bench.grab("cube", START).grab("base", at(z=-0.025), "b").go(TOUCHING, 0.2)
    bench.move(at(0.1, 0, 0.13), 0.4).go(at(0.1, 0, 0.075), 0.4, "b")
    base = bench.simulation.pose("base")
    assert_flush(bench, point=base.apply((0, 0, 0.025)), normal=base.turn(UP))
    assert bench.position("base") == approx([0.1, 0, 0.075], abs=0.006)
    bench.go(at(0.1, 0, 0.2), 0.2)
    assert bench.position("cube") == approx([0.1, 0, 0.2], abs=1e-4)


@both
@pytest.mark.parametrize("springs", [1, 2, 3, 8])
def test_any_number_of_springs_will_do(aid, springs):
    start = at(z=0.08, turn=(10, 5, 0))
    bench = Bench(cube(pose=start, mass=0.01), FLOOR, aid=aid).grab("cube", start, springs=springs)
    assert_flush(bench.go(at(z=0.027, turn=(10, 5, 0)), 0.2))


@both
@pytest.mark.parametrize("gravity", [WEIGHTLESS, (0.0, 0.0, -9.81)])
def test_a_part_let_go_as_it_snaps_still_ends_flush_and_in_place(aid, gravity):
    bench = Bench(cube(pose=START), FLOOR, gravity=gravity, aid=aid).grab("cube", START)
    bench.move(at(0.1, 0, 0.02, (15, 0, 0)), 0.3)
    while not snap_counts(bench):
        bench.wait(0.001)
    where = bench.position("cube")
    assert_flush(bench.release().wait(0.6))
    assert bench.position("cube")[:2] == approx(where[:2], abs=1e-4)
    assert not bench.simulation.busy


@both
def test_a_hard_push_into_an_obstacle_goes_no_deeper_than_contact_allows(aid):
    post = Part("post", sphere=0.03, pose=at(0.1, 0, 0.025), fixed=True)
    bench = snapped(aid, FLOOR, post).move(at(0.2, 0, -0.1), 0.4)
    track = bench.track("cube", 0.7)
    assert track[:, 0].max() < 0.045 + 2e-4
    assert track[:, 2].min() > 0.025 - FLUSH_DISTANCE


@both
def test_parts_joined_by_a_mate_snap_as_one(aid):
    parts = (cube(pose=START, mass=0.5), cube("top", pose=at(z=0.13), mass=2), FLOOR)
    weld = Mate("weld", "fixed", ("cube", "top"), (at(z=0.05), IDENTITY), breakable=False)
    bench = Bench(*parts, mates=(weld,), aid=aid).grab("top", at(z=0.13))
    assert_flush(bench.go(at(z=0.076, turn=(8, 0, 0)), 0.3, then=0.4))


def test_it_works_on_a_scale_model():
    parts = (cube(edge=50, pose=at(z=80)), Part("floor", box=(400, 400, 10), pose=at(z=-5), fixed=True))
    bench = Bench(*parts, aid="faces", placement=Placement(scale=0.001)).grab("cube", at(z=80))
    bench.go(at(z=27, turn=(10, 0, 0)), 0.2)
    assert misfit(bench.simulation.pose("cube"), (0, 0, -25), (0, 0, -1), (0, 0, 0), UP) == approx(
        (0, 0), abs=0.05
    )
    ((own, _),) = next(event.faces for event in bench.events if isinstance(event, Snapped))
    assert np.abs(own.rings[0]) == approx(25)


def test_it_is_switched_while_a_part_is_held_and_a_newcomer_is_told():
    bench = snapped("none").send(SetAid("plane")).go(at(z=0.04), 0.1)
    assert_flush(bench)
    told = bench.simulation.catch_up()
    assert AidChanged("plane") in told
    assert [(event.id, len(event.faces)) for event in told if isinstance(event, Snapped)] == [(0, 1)]
    assert bench.simulation.state().scene.aid == "plane"
    bench.send(SetAid("none")).wait(0.3)
    assert bench.position("cube")[2] == approx(0.04, abs=1e-5)
    assert snap_counts(bench) == [1, 0]


@both
@pytest.mark.parametrize("command", [RemovePart("base"), SendHome("base")])
def test_a_part_that_vanishes_takes_its_snap_with_it(aid, command):
    home = at(0.3, 0, 0.3)
    bench = Bench(cube(pose=START), cube("base", pose=home, mass=5), gravity=WEIGHTLESS, aid=aid)
    bench.grab("base", home, "b").go(at(z=-0.025), 0.4, "b").grab("cube", START).go(TOUCHING, 0.2)
    bench.release("b").send(command).wait(0.001)
    assert snap_counts(bench) == [1, 0]
    assert bench.track("cube", 0.3)[:, 2].max() < 0.03


@both
def test_runs_repeat_and_an_aid_that_never_snaps_changes_nothing(aid):
    assert snapped(aid).simulation.state_hash() == snapped(aid).simulation.state_hash()
    far = cube("far", pose=at(1), fixed=True)
    assert snapped(aid, far).simulation.state_hash() == snapped("none", far).simulation.state_hash()


def test_the_attraction_distance_is_changed_while_running_and_saved():
    bench = Bench(cube(pose=START), FLOOR, gravity=WEIGHTLESS, aid="plane").grab("cube", START).wait(0.1)
    assert snap_counts(bench) == []
    bench.send(SetAid("plane", 0.06), SetAid("plane", float("nan")), SetAid("plane")).wait(0.4)
    assert_flush(bench)
    assert ["distance is nan" in event.text for event in bench.events if isinstance(event, Notice)] == [True]
    assert bench.simulation.state().scene.attraction_distance == 0.06


SCENE = """\
gravity = [0, 0, 0]
aid = "Plane"
attraction_distance = 0.03
[[part]]
name = "cube"
box = [0.05, 0.05, 0.05]
position = [0, 0, 0.1]
attracted = [[0, 0, -1]]
attracting = []
[[part]]
name = "board"
box = [0.4, 0.4, 0.02]
position = [0, 0, -0.01]
fixed = true
squares = 0.05
"""


def test_the_scene_file_chooses_an_aid_and_the_flag_outranks_it(tmp_path):
    (tmp_path / "scene.toml").write_text(SCENE)
    turn = ",".join(map(str, Rotation.from_rotvec([0.1, 0, 0]).as_quat()))
    rows = ["0,a,0,0,0.1,0,0,0,1,1", f"0.2,a,0.01,0.04,0.05,{turn},1", f"0.5,a,0.01,0.04,0.05,{turn},0"]
    (tmp_path / "hands.csv").write_text("\n".join(["time,hand,x,y,z,qx,qy,qz,qw,grip", *rows]))
    command = ("simulate", tmp_path, "--hands", tmp_path / "hands.csv")
    assert run_json(*command)["parts"]["cube"]["position"] == approx([0.025] * 3, abs=FLUSH_DISTANCE)
    assert run_json(*command, "--aid", "none")["parts"]["cube"]["position"][2] == approx(0.05, abs=1e-4)
    scene = read_scene(tmp_path)
    write_scene(scene, tmp_path / "scene.toml")
    assert read_scene(tmp_path) == scene


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Plane"', '"glue"', 'unknown aid "glue"'),
        ("[[0, 0, -1]]", "[[0, 0, 0]]", "attracted takes up to 100 directions that are not zero"),
        ("[[0, 0, -1]]", "[[1, 0, -1.2]]", 'part "cube": attracted: it has no face that it could lie on'),
    ],
)
def test_bad_declarations_exit_2(tmp_path, old, new, message):
    (tmp_path / "scene.toml").write_text(SCENE.replace(old, new))
    assert message in refusal("simulate", tmp_path)
