"""A hand takes a tool through its springs, seats it and turns the fastener."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.fasteners import bolt, headed, nut, plate, screw, well
from support.in_process import run_json
from support.solids import block, rod, write_assembly

from vrworkbench.cad.fasteners.tool_shapes import far_tip
from vrworkbench.protocol.commands import Grab, MoveHand, Release
from vrworkbench.protocol.events import MateChanged, Notice
from vrworkbench.protocol.findings import Jammed
from vrworkbench.protocol.hand_tools import PutToolsAway, TakeTool
from vrworkbench.protocol.snapshot import STEP_RATE
from vrworkbench.scene.controls import without_controls
from vrworkbench.scene.hand_tools import tool_library
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.spatial.pose import Pose


def about_z(degrees):
    return Pose(rotation=tuple(Rotation.from_euler("z", degrees, degrees=True).as_quat()))


def imported(folder, solids, *options):
    (source := folder / "source").mkdir()
    write_assembly(source, solids).unlink()
    run_json("import", source, "-o", folder / "scene", "--unit", "mm", "--base", "base", *options)
    return read_scene(folder / "scene")


class Fitter:
    def __init__(self, simulation):
        self.simulation, self.events = simulation, []

    def send(self, *commands, seconds=0.002):
        self.events += self.simulation.step(commands)
        for _ in range(round(seconds * STEP_RATE)):
            self.events += self.simulation.step()

    def tools(self):
        return [part.name for part in self.simulation.state().scene.parts if part.control]

    def take(self, fastener, tool=""):
        self.send(TakeTool(fastener, tool))
        self.tool = self.tools()[-1]
        self.hand = self.simulation.pose(self.tool)
        self.send(Grab("right", self.hand, self.tool))

    def go(self, pose, seconds=0.3):
        self.hand = pose
        self.send(MoveHand("right", pose, seconds), seconds=seconds + 0.1)

    def bring_to(self, height, turn=0.0, aside=0.0):
        self.go(Pose((aside, 0.0, height), (about_z(turn) @ self.hand).rotation), 0.5)

    def turn(self, degrees):
        for _ in range(3):
            self.go(about_z(degrees / 3) @ self.hand, 0.1)

    def angle(self, part):
        return math.degrees(Rotation.from_quat(self.simulation.pose(part).rotation).as_rotvec()[2])

    def seating(self):
        return [each.state for each in self.events if isinstance(each, MateChanged) and "tool" in each.mate]


@pytest.mark.parametrize(
    ("solid", "hole", "tool", "height"),
    [
        (bolt, 6.8, "13 mm socket (1/4 in ratchet)", 0.0),
        (bolt, 8.2, "13 mm ring spanner", 0.0),
        (lambda: headed("square", 13), 6.8, "13 mm eight-point socket", 0.0),
        (lambda: headed("twelve-point", 10), 6.8, "10 mm twelve-point socket", 0.0025),
        (lambda: headed("external star", 9.3), 6.8, "E10 star socket", 0.0025),
        (screw, 5, "5 mm hex key", 0.003),
        (lambda: screw("cross", 5.2), 6, "PH2 cross screwdriver", 0.003),
    ],
)
def test_a_tool_seats_turns_the_fastener_and_comes_off(tmp_path, solid, hole, tool, height):
    with Simulation(imported(tmp_path, {"base": plate(hole), "screw": solid()})) as simulation:
        fitter = Fitter(simulation)
        fitter.take("screw", tool)
        assert fitter.tool == f"tool: {tool}"
        fitter.bring_to(height, turn=8, aside=0.0005)
        assert fitter.seating()[-1] == "seated"
        before = fitter.angle("screw")
        fitter.turn(90)
        assert fitter.angle("screw") - before == pytest.approx(90, abs=10)
        turned = fitter.angle("screw")
        fitter.bring_to(0.06)
        fitter.turn(45)
        assert fitter.seating()[-1] == "open"
        assert fitter.angle("screw") == pytest.approx(turned, abs=3)
        assert simulation.pose("screw").position == pytest.approx((0, 0, 0), abs=1e-4)


@pytest.mark.parametrize(("width", "turns"), [(20, True), (16, False)])
def test_a_socket_stops_on_a_well_that_is_too_narrow(tmp_path, width, turns):
    with Simulation(imported(tmp_path, {"base": plate() + well(width, 20), "bolt": bolt()})) as simulation:
        fitter = Fitter(simulation)
        fitter.take("bolt")
        fitter.bring_to(-0.005)
        fitter.send(seconds=1)
        jams = [each for each in fitter.events if isinstance(each, Jammed) and each.obstacles]
        assert [jam.obstacles[0].moving == jam.id for jam in jams] == [True] * (not turns)
        fitter.turn(60)
        assert simulation.pose(fitter.tool).position[2] == pytest.approx(0.001 if turns else 0.02, abs=0.001)
        assert fitter.angle("bolt") == pytest.approx(60 * turns, abs=5)


@pytest.mark.parametrize(("boss", "turns"), [(40, True), (7, False)])
def test_an_accepted_overlap_lets_a_bolt_turn_but_a_wall_at_its_flats_does_not(tmp_path, boss, turns):
    """Its tip is drawn 5 mm into the bottom of its hole."""
    base = plate(8.2) + rod(5, -25, -15) + block((-9, 9), (boss - 0.3, 50), (-1, 0.7))
    with Simulation(imported(tmp_path, {"base": base, "bolt": bolt()}, "--accept-clashes")) as simulation:
        fitter = Fitter(simulation)
        fitter.take("bolt")
        fitter.bring_to(0.0)
        fitter.turn(50)
        assert fitter.seating()[-1] == "seated"
        assert fitter.angle("bolt") == pytest.approx(50 * turns, abs=5)


def test_a_key_goes_down_a_deep_well_by_its_long_leg(tmp_path):
    with Simulation(imported(tmp_path, {"base": plate(5) + well(11, 50), "screw": screw()})) as simulation:
        fitter = Fitter(simulation)
        fitter.take("screw")
        key = next(tool for tool in tool_library() if tool.name == "5 mm hex key")
        for height in (0.1, 0.06, 0.003):
            fitter.go(Pose((0.0, 0.0, height)) @ about_z(30) @ far_tip(key).inverse())
        assert fitter.seating()[-1] == "seated"
        fitter.turn(60)
        assert fitter.angle("screw") == pytest.approx(60, abs=5)


def test_an_open_spanner_slides_onto_a_nut_from_the_side(tmp_path):
    solids = {
        "base": plate(8.2, 10),
        "bolt": bolt().mirror((0, 0, 1)).translate((0, 0, -10)),
        "nut": nut(6.4),
    }
    with Simulation(imported(tmp_path, solids)) as simulation:
        fitter = Fitter(simulation)
        fitter.take("nut", "13 mm open spanner")
        seat = Pose((0.0, 0.0, 0.001), fitter.hand.rotation)
        for place in (fitter.hand @ Pose((0.03, 0, 0)), seat @ Pose((0.03, 0, 0)), seat):
            fitter.go(place)
        assert fitter.seating()[-1] == "seated"
        fitter.turn(-60)
        assert fitter.angle("nut") == pytest.approx(-60, abs=5)


def test_tools_are_offered_in_turn_kept_in_a_save_and_left_out_of_a_review(tmp_path):
    scene = imported(tmp_path, {"base": plate(8.2, 10), "bolt": bolt(), "nut": nut(-10)})
    with Simulation(scene) as simulation:
        fitter = Fitter(simulation)
        fitter.send(TakeTool("base"), TakeTool("bolt"), TakeTool("bolt"), TakeTool("nut", person="ann"))
        assert "is no screw or nut" in next(each for each in fitter.events if isinstance(each, Notice)).text
        mine, hers = fitter.tools()
        assert "50 mm extension" in mine and hers.endswith("(ann)")
        waiting = simulation.pose(mine)
        fitter.send(PutToolsAway("ann"), Release("right"), seconds=0.1)
        assert fitter.tools() == [mine] and np.allclose(simulation.pose(mine).row(), waiting.row())
        state = simulation.state()
    reviewed = without_controls(state.scene)
    assert (reviewed.parts, reviewed.mates) == (scene.parts, scene.mates)
    with Simulation(scene, state) as simulation:
        fitter = Fitter(simulation)
        assert fitter.tools() == [mine]
        fitter.send(PutToolsAway("bob"))
        assert not fitter.tools()
