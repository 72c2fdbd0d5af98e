"""The built-in scenes with objects, each played by its own hands file."""

import pytest
from support.in_process import run_json
from support.objects import Playground

from vrworkbench.protocol.objects import CommandReceived, ObjectPlaced, VariableChanged
from vrworkbench.scene.hands import read_hands
from vrworkbench.scene.reading import find_scene
from vrworkbench.tools.scripted import ScriptedHands


def play(name, until=None, without=None):
    ground = Playground(name)
    hands = ScriptedHands(
        row for row in read_hands(find_scene(name).with_name("hands.csv")) if row.hand != without
    )
    for step in range(round(1000 * (until or hands.duration))):
        ground.send(*hands.due(step / 1000)).wait(0.001)
    assert ground.notices == []
    return ground


def opening(ground):
    return ground.position("door/right leaf")[0] - ground.position("door/left leaf")[0] - 0.596


def states(ground):
    return [event.value for event in ground.heard(VariableChanged) if event.object == "door"]


def test_either_button_works_the_door():
    ground = play("door")
    assert [other for _, other, entered in ground.fired if entered] == [
        "hand:front",
        "hand:back",
        "hand:front",
    ]
    assert states(ground) == ["opening", "open", "closing", "closed", "opening", "open"]
    assert (opening(ground), ground.awake()) == (pytest.approx(1.164, abs=1e-3), 0)
    assert opening(play("door", until=3.7)) == pytest.approx(0.004, abs=1e-3)


def test_dominoes_topple_onto_the_button():
    ground = play("dominoes")
    assert ground.fired == [("pressed", "domino 6/slab", True)]
    assert all(ground.turn(f"domino {number}/slab")[1] > 20 for number in range(1, 7))
    assert (states(ground), opening(ground)) == (["opening", "open"], pytest.approx(1.164, abs=1e-3))
    assert states(play("dominoes", until=1, without="right")) == []


def test_a_box_jams_the_door_until_it_is_taken_out():
    ground = play("jammed-door")
    assert (states(ground)[-2:], ground.outcomes[-1]) == (["closing", "jammed"], ("close", "jammed"))
    assert opening(ground) == pytest.approx(0.5, abs=1e-3)
    pose = ground.simulation.pose("box")
    ground.order("door", "toggle").wait(1.3).grab("box", pose)
    ground.go(type(pose)((0, -1, 0.3), pose.rotation), 1).order("door", "toggle").wait(1.3)
    assert (states(ground)[-1], opening(ground)) == ("closed", pytest.approx(0.004, abs=1e-3))


def test_a_remote_control_added_while_running_works_its_parent():
    ground = play("remote-control")
    assert "remote" not in [placed.name for placed in ground.scene.objects.placed]
    assert [(event.object.name, event.object.parent) for event in ground.heard(ObjectPlaced)] == [
        ("remote", "door")
    ]
    assert ground.directory.definition("remote").commands == {}
    assert ground.heard(CommandReceived) == [CommandReceived("door", "toggle", (), "remote")]
    assert (ground.position("remote/case")[2] > 1.2, opening(ground)) == (
        True,
        pytest.approx(1.164, abs=1e-3),
    )


def test_two_people_move_the_crate_that_one_cannot():
    alone, together = play("crate", without="bo/right"), play("crate")
    assert (alone.position("crate/box"), states(alone)) == (pytest.approx((0, -0.55, 0.35), abs=2e-3), [])
    assert together.position("crate/box") == pytest.approx((0, -1.45, 0.35), abs=0.01)
    assert states(together) == ["opening", "open"]


def test_simulate_reports_a_part_that_was_added():
    result = run_json(
        "simulate", "remote-control", "--hands", find_scene("remote-control").with_name("hands.csv")
    )
    assert (result["warnings"], result["parts"]["remote/case"]["position"][2]) == (
        [],
        pytest.approx(1.23, abs=0.01),
    )
    assert result["parts"]["door/left leaf"]["position"][0] == pytest.approx(-0.88, abs=1e-3)
