"""The engine through the real simulation, moved by springs alone."""

import math
import random
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from vrworkbench.library.scenes.engine.assembly import (
    ASSEMBLED_AT,
    CRANKING_FROM,
    assembling_hands,
    assembly_rows,
    finished_rows,
)
from vrworkbench.library.scenes.engine.choreography import Hand, Hold, misalignment
from vrworkbench.library.scenes.engine.dimensions import assembled_poses, millimetres

from vrworkbench.protocol.events import MateChanged, Notice
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.scripted import ScriptedHands

SCENE = read_scene("engine")
PARTS = {part.name: part for part in SCENE.parts if not (part.fixed or part.control)}
MATES = [mate.name for mate in SCENE.mates]
CRANK, ROD, AXIS_HEIGHT = 0.025, 0.120, 0.088


@dataclass
class Run:
    mates: dict = field(default_factory=lambda: {name: [] for name in MATES})
    notices: list = field(default_factory=list)
    assembled: dict = field(default_factory=dict)
    assembled_hash: str = ""
    final: dict = field(default_factory=dict)
    turning: list = field(default_factory=list)


def play(rows, until=None):
    hands, run = ScriptedHands(rows), Run()
    with closing(Simulation(SCENE)) as simulation:
        for step in range(round(1000 * (until or hands.duration + 0.5))):
            for event in simulation.step(hands.due(step / 1000)):
                if isinstance(event, MateChanged):
                    run.mates[event.mate].append(event.state)
                elif isinstance(event, Notice):
                    run.notices.append(event.text)
            if step == round(1000 * ASSEMBLED_AT):
                run.assembled = {name: simulation.pose(name) for name in PARTS}
                run.assembled_hash = simulation.state_hash()
            if step >= 1000 * CRANKING_FROM:
                run.turning.append(
                    (*simulation.pose("crankshaft").rotation, *simulation.pose("piston").position)
                )
        run.final = {name: simulation.pose(name) for name in PARTS}
    return run


def crank_angles(quaternions):
    throw = Rotation.from_quat(quaternions).apply((0, 0, 1)).reshape(-1, 3)
    return np.unwrap(np.arctan2(throw[:, 0], throw[:, 2]))


def assert_assembled(poses):
    expected = assembled_poses(crank_angles(poses["crankshaft"].rotation)[0])
    for name, pose in poses.items():
        assert math.dist(pose.position, expected[name].position) < 0.0001, name
        # The pin may have gone in at any angle about its own axis.
        for axis in [(0, 1, 0)] if name == "pin" else [(0, 1, 0), (0, 0, 1)]:
            assert math.dist(pose.turn(axis), expected[name].turn(axis)) < math.radians(0.2), name


def assert_slider_crank(run, turns):
    track = np.array(run.turning)
    angles, heights = crank_angles(track[:, :4]), track[:, 6]
    predicted = AXIS_HEIGHT + CRANK * np.cos(angles) + np.sqrt(ROD**2 - (CRANK * np.sin(angles)) ** 2)
    assert angles[-1] / math.tau == pytest.approx(turns + 0.5, abs=0.02)
    assert np.abs(heights - predicted).max() < 0.0001
    assert np.abs(track[:, 4:6] - (0, 0.07)).max() < 0.0001
    strokes = [np.ptp(heights[angles // math.tau == turn]) for turn in range(turns)]
    assert strokes == pytest.approx([2 * CRANK] * turns, abs=0.0002)


def disassembly_rows(seed):
    hands = assembling_hands(seed)
    left, right, helper_left, helper_right = hands.values()
    seat, now = assembled_poses(), CRANKING_FROM

    def put_back(hold, name, time):
        bench = PARTS[name].pose
        hold.move(Pose((*bench.position[:2], hold.pose.position[2]), bench.rotation), time + 0.8)
        hold.move(millimetres(z=0.5) @ bench, time + 1.6)
        hold.wait(time + 1.8)
        hold.let_go()

    crankshaft = Hold("crankshaft", seat["crankshaft"], {left: millimetres(y=20)}, now + 1.5)
    right.wait(now + 1.5)
    right.let_go()
    cylinder = Hold("cylinder", seat["cylinder"], {helper_left: millimetres(48, 0, 55)}, now + 1.5)
    piston = Hold("piston", seat["piston"], {helper_right: millimetres(28)}, now + 1.5)
    cylinder.move(millimetres(z=130) @ cylinder.pose, now + 3)
    put_back(cylinder, "cylinder", now + 3)

    pin = Hold("pin", seat["pin"], {right: millimetres(y=-22)}, now + 3)
    rod = Hold("rod", seat["rod"], {helper_left: millimetres(0, -5, 55)}, now + 5.5)
    pin.wait(now + 5.5)
    pin.move(millimetres(y=-90) @ pin.pose, now + 6.5)
    put_back(pin, "pin", now + 6.5)
    piston.wait(now + 6.7)
    piston.move(millimetres(z=50) @ piston.pose, now + 7.2)
    put_back(piston, "piston", now + 7.2)

    rod.wait(now + 7.3)
    rod.move(millimetres(y=-90) @ rod.pose, now + 8.3)
    put_back(rod, "rod", now + 8.3)
    crankshaft.wait(now + 9.2)
    crankshaft.move(millimetres(y=-145) @ crankshaft.pose, now + 10.4)
    put_back(crankshaft, "crankshaft", now + 10.4)
    return finished_rows(hands)


def two_handed_rows(seed):
    """As at a desk: pin the piston to the rod in mid-air, back to front, and leave the crank to itself."""
    chance = random.Random(seed)
    left, right = (Hand(name, millimetres(y=-300, z=200), chance) for name in ("left", "right"))
    seat, about_face = assembled_poses(), Pose(rotation=(0.0, 0.0, 1.0, 0.0))

    def insert(hand, name, target, approach, time):
        target = target @ misalignment(chance, (0, 0, 1) if approach.position[2] else (0, 1, 0), (0, 0, 0))
        hold = Hold(name, PARTS[name].pose, {hand: Pose()}, time)
        hold.move(
            Pose((*hold.pose.position[:2], (approach @ target).position[2]), hold.pose.rotation), time + 0.8
        )
        hold.move(approach @ target, time + 1.6)
        hold.move(target, time + 2.8)
        hold.wait(time + 3)
        return hold

    aloft = {name: millimetres(y=-200) @ pose @ about_face for name, pose in seat.items()}
    insert(right, "crankshaft", seat["crankshaft"], millimetres(y=-145), 0.7).let_go()
    rod = insert(left, "rod", aloft["rod"], millimetres(y=-20), 2.0)
    rod.move(aloft["rod"], 5.3)
    left.act("freeze", "rod")
    rod.wait(5.4)
    rod.let_go()
    piston = insert(right, "piston", aloft["piston"], millimetres(z=60), 4.5)
    insert(left, "pin", aloft["pin"], millimetres(y=-75), 6.2).let_go()
    piston.wait(9.3)
    piston.move(aloft["piston"], 9.6)
    rod = Hold("rod", aloft["rod"], {left: Pose()}, 10)
    left.act("unfreeze", "rod")
    piston.wait(10)
    for hold, name in ((rod, "rod"), (piston, "piston")):
        hold.move(seat[name] @ about_face, 12.5)
        hold.wait(12.8)
    rod.let_go()
    piston.wait(15.9)
    piston.let_go()
    insert(left, "cylinder", seat["cylinder"], millimetres(z=112), 13.6).let_go()
    return finished_rows({"left": left, "right": right})


def assert_taken_apart(run):
    assert {name: states[-1] for name, states in run.mates.items()} == dict.fromkeys(MATES, "open")
    for name, pose in run.final.items():
        assert math.dist(pose.position, PARTS[name].pose.position) < 0.005, name


@pytest.fixture(scope="module")
def hundred_turns():
    return play(assembly_rows(seed=0, turns=100))


@pytest.fixture(scope="module")
def taken_apart():
    return play(disassembly_rows(seed=0))


def test_the_parts_lie_still_until_they_are_touched():
    run = play([], until=2.0)
    for name, pose in run.final.items():
        assert math.dist(pose.position, PARTS[name].pose.position) < 0.001, name


def test_the_hands_assemble_it_and_no_mate_lets_go(hundred_turns):
    assert_assembled(hundred_turns.assembled)
    assert hundred_turns.mates == {name: ["engaged", "seated"] for name in MATES}
    assert hundred_turns.notices == []


def test_the_piston_follows_slider_crank_geometry_for_a_hundred_turns(hundred_turns):
    assert_slider_crank(hundred_turns, 100)


def test_it_ends_at_its_goal(hundred_turns):
    assert_assembled(hundred_turns.final)
    for name, pose in hundred_turns.final.items():
        assert math.dist(pose.position, PARTS[name].goal.position) < 0.002, name


@pytest.mark.long
def test_it_can_be_taken_apart_again(taken_apart):
    assert_assembled(taken_apart.assembled)
    assert_taken_apart(taken_apart)


def test_two_hands_assemble_it_in_another_order():
    run = play(two_handed_rows(seed=0))
    assert {name: states[-1:] for name, states in run.mates.items()} == {name: ["seated"] for name in MATES}
    angle = crank_angles(run.final["crankshaft"].rotation)[0]
    for name, pose in run.final.items():
        assert math.dist(pose.position, assembled_poses(angle)[name].position) < 0.0001, name


def test_two_runs_on_the_same_input_give_the_same_state_hash(hundred_turns, taken_apart):
    # The two scripts part ways only after the engine is assembled.
    assert hundred_turns.assembled_hash
    assert hundred_turns.assembled_hash == taken_apart.assembled_hash
    assert hundred_turns.assembled == taken_apart.assembled


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, 21))
def test_it_assembles_and_runs_whatever_the_seed(seed, hundred_turns):
    run = play(assembly_rows(seed))
    assert_assembled(run.assembled)
    assert_slider_crank(run, 2)
    assert run.assembled_hash != hundred_turns.assembled_hash


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1, 6))
def test_it_comes_apart_whatever_the_seed(seed):
    assert_taken_apart(play(disassembly_rows(seed)))
