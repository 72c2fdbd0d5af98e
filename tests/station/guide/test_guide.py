"""The guide, through the real frame loop, wire format and simulation."""

import time

import numpy as np
import pytest
from msgspec.structs import replace
from support.finding import imported
from support.hard_pairs import askew
from support.in_process import run_json
from support.looking import reviewer
from support.sharing import ANY_PORT, Person, wait_until
from support.workshop import butterfly
from support.xvfb import wait_for

from vrworkbench.protocol.commands import Grab, MoveHand, Release, RemovePart
from vrworkbench.protocol.events import Notice
from vrworkbench.protocol.guide import GuidanceChanged, SetGuidance
from vrworkbench.review.planning.planner import find_plan
from vrworkbench.scene.guide import Guidance, Plan, Step
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.reading import read_scene
from vrworkbench.scene.saving import read_save, write_save
from vrworkbench.server.process import SimulationProcess
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.station.guide import add_on as guide

TOWER = Scene(
    (
        Part("base", box=(0.1, 0.1, 0.02), pose=Pose((0, 0, 0.01)), fixed=True),
        Part("post", box=(0.04, 0.04, 0.04), pose=Pose((0.2, 0, 0.02)), goal=Pose((0, 0, 0.04))),
        Part("cap", box=(0.06, 0.06, 0.02), pose=Pose((-0.2, 0, 0.01)), goal=Pose((0, 0, 0.07))),
        Part("bench", box=(1, 1, 0.02), pose=Pose((0, 0, -0.01)), fixed=True, finish="bench"),
    )
)
GUIDED = replace(TOWER, guidance=Guidance(find_plan(TOWER), on=True))


def until(user, words):
    wait_for(lambda: user.do() or words in user.words, words)


def carry(user, name, *stops):
    start = user.simulation.pose(name).position
    commands = [[Grab("hand", Pose(start), name)], *([MoveHand("hand", Pose(stop), 0.2)] for stop in stops)]
    for command in (*commands, [], [Release("hand")]):
        user.send(command)
        user.do()
        for _ in range(250):
            user._events += user.simulation.step()


@pytest.mark.parametrize("site", ["desktop", "workbench", "cave"])
def test_a_ghost_shows_the_next_part_and_the_count_follows_the_work(site):
    with reviewer(GUIDED, site, modules=(guide,)) as user:
        until(user, "Assembled\t0 of 2\nNext\tpost")
        place, moving, *swept = user.frame.ghosts
        assert len(swept) > 5 and swept[-1].pose.position[2] > 0.04
        assert (place.id, place.pose.position) == (1, pytest.approx((0, 0, 0.04)))
        assert moving.pose.position[:2] == (0, 0) and moving.pose.position[2] >= 0.04
        assert {tag.text for tag in user.frame.tags} == {"0 of 2 done. Take post"}
        carry(user, "post", (0.2, 0, 0.1), (0, 0, 0.1), (0, 0, 0.04))
        until(user, "1 of 2\nNext\tcap")
        assert user.frame.ghosts[0].id == 2
        carry(user, "cap", (-0.2, 0, 0.1), (0, 0, 0.1), (0, 0, 0.07))
        until(user, "2 of 2\nAll in place")
        assert not user.frame.ghosts
        carry(user, "cap", (0, 0, 0.1), (-0.2, 0, 0.1), (-0.2, 0, 0.01))
        until(user, "1 of 2\nNext\tcap")


def test_a_shaft_that_must_be_turned_first_has_a_ghost_where_it_goes(tmp_path):
    solids = {name: askew(solid, 3) for name, solid in butterfly([(1.2, 5)]).items()}
    run_json("plan", imported(tmp_path, solids, "--base", "body"), "-o", tmp_path / "out")
    scene = read_scene(tmp_path / "out")
    parts = [replace(part, pose=part.goal) if part.name == "spindle" else part for part in scene.parts]
    with reviewer(replace(scene, parts=tuple(parts)), "desktop", modules=(guide,)) as user:
        until(user, "It passes with spindle turned")
        ghost = user.frame.ghosts[-1]
        turn = turn_between(ghost.pose.rotation, user.simulation.pose("spindle").rotation)
        assert parts[ghost.id].name == "spindle"
        assert np.degrees(np.linalg.norm(turn)) == pytest.approx(90, abs=12)


def test_the_key_plans_beside_the_frames_and_the_menu_turns_it_off_and_on():
    with reviewer(TOWER, modules=(guide,)) as user:
        assert not user.frame.ghosts
        user.do(["control", "g"])
        assert "Looking for an order" in user.words
        while "Assembled" not in user.words:
            assert "Looking for an order" in user.words or user.sent
            time.sleep(0.05)
            user.do()
        assert user.simulation.state().scene.guidance == GUIDED.guidance
        user.choose("Work/Assembly guide")
        assert not user.frame.ghosts and "Assembled" not in user.words
        user.choose("Work/Assembly guide")
        assert user.frame.ghosts
        assert user.sent[1:] == [SetGuidance(False), SetGuidance(True)]


def test_a_newcomer_and_a_reopened_save_get_the_guide(tmp_path):
    with Simulation(TOWER) as simulation:
        simulation.step([SetGuidance(True, GUIDED.guidance.plan)])
        write_save(tmp_path / "guided.vrsave", simulation.state(), {})
        welcome = simulation.catch_up()
    assert read_save(tmp_path / "guided.vrsave").scene.guidance == GUIDED.guidance
    with reviewer(TOWER, modules=(guide,)) as newcomer:
        newcomer._events += welcome
        until(newcomer, "Next\tpost")


def test_a_guest_turns_it_on_for_everyone():
    plan = GUIDED.guidance.plan
    with SimulationProcess(TOWER) as process:
        door = process.listen(ANY_PORT)
        with Person(door["guest"], "ann") as ann, Person(door["guest"], "bob") as bob:
            ann.do(SetGuidance(True, plan))
            assert wait_until(lambda: bob.heard(GuidanceChanged))[0].guidance == Guidance(plan, True)
            with Person(door["watcher"], "eve") as late:
                assert late.heard(GuidanceChanged)[0].guidance == Guidance(plan, True)


def test_removing_one_of_its_parts_ends_the_guide():
    with reviewer(GUIDED, modules=(guide,)) as user:
        user.send([RemovePart("post")])
        user.do()
        assert not user.frame.ghosts
        assert user.simulation.state().scene.guidance == Guidance()


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (None, "no plan"),
        (Plan(goals={"base": Pose()}), '"base" is fixed'),
        (Plan(goals={"cap": Pose((np.nan, 0, 0))}), "not a pose"),
        (Plan((Step(("cap",), ((0, 0, np.inf),)),), goals={"cap": Pose()}), "step 1"),
        (Plan((Step(("cap",), ((0, 0, 1),), 5),), goals={"cap": Pose()}), "within"),
        (Plan((Step(("cap", "cap"), ((0, 0, 1),)),), goals={"cap": Pose()}), '"cap"'),
    ],
)
def test_a_plan_that_does_not_fit_is_refused(plan, words):
    with Simulation(TOWER) as simulation:
        (notice,) = (each for each in simulation.step([SetGuidance(True, plan)]) if isinstance(each, Notice))
        assert words in notice.text
        assert simulation.state().scene.guidance == Guidance()


def test_a_step_is_put_off_only_if_that_order_works():
    cup = [
        Part(f"wall {n}", box=box, pose=Pose(at), fixed=True)
        for n, (box, at) in enumerate(
            [((0.1, 0.02, 0.04), (0, y, 0.04)) for y in (-0.03, 0.03)]
            + [((0.02, 0.04, 0.04), (x, 0, 0.04)) for x in (-0.03, 0.03)]
        )
    ]
    closed = replace(TOWER, parts=(*TOWER.parts, *cup))
    for scene, said in (
        (TOWER, "That order works"),
        (closed, "That order fails: No way in was found for post"),
    ):
        with reviewer(replace(scene, guidance=GUIDED.guidance), modules=(guide,)) as user:
            until(user, "Next\tpost")
            user.choose("Check/Guide: put this step off")
            while "Trying that order" in user.words:
                time.sleep(0.05)
                user.do()
            assert said in user.words
            until(user, "Next\tcap" if scene is TOWER else "Next\tpost")
