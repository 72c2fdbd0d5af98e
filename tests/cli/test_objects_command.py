import pytest
from support.in_process import refusal, run, run_json
from support.objects import LAMP, placed, write
from support.sharing import serving


def test_list_gives_commands_with_their_parameters_and_those_of_parents(tmp_path):
    scene = write(tmp_path, placed("lamp") + placed("a", keys='parent = "lamp"'), lamp=LAMP, a="format = 1")
    objects = run_json("objects", "list", scene)["objects"]
    assert objects["a"]["commands"] == {"dim": {"parameters": {"to": 1}, "description": "", "object": "lamp"}}
    assert objects["lamp"]["variables"] == {"level": 0}
    assert "dim to=1  (from lamp)" in run("objects", "list", scene, "a").stdout
    assert list(run_json("objects", "list", tmp_path / "lamp.toml")["objects"]["lamp"]["commands"]) == ["dim"]
    assert "sliding-door" in run_json("objects", "list")["files"]


def test_a_scripts_commands_are_listed_and_answered(tmp_path):
    (tmp_path / "a.py").write_text("def on_double(times=1):\n    set_variable('level', 2 * times)\n")
    scene = write(tmp_path, a='script = "a.py"' + LAMP)
    assert set(run_json("objects", "list", scene)["objects"]["a"]["commands"]) == {"dim", "double"}
    assert run_json("objects", "send", scene, "a", "double", "-4")["variables"] == {"a": {"level": -8}}


def test_send_waits_for_a_command_that_takes_time_itself(tmp_path):
    scene = write(
        tmp_path,
        a=LAMP.replace('do = { set = "level", to = "$to" }', 'do = [{ wait = 1 }, { count = "level" }]'),
    )
    assert run_json("objects", "send", scene, "a", "dim")["variables"] == {"a": {"level": 1}}


def test_send_follows_a_command_until_its_actions_are_over():
    result = run_json("objects", "send", "door", "door", "open", "seconds=1.5")
    last = result["events"][-1]
    assert (last["event"], last["outcome"], last["time"]) == (
        "ActionFinished",
        "done",
        pytest.approx(1.51, abs=0.02),
    )
    assert result["variables"] == {"door": {"state": "open"}}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("send door dor open", 'unknown object "dor". Use one of: door'),
        ("send door door shut", 'unknown command "shut". Use one of: toggle, open, close'),
        ("send door door open soon", "seconds is 'soon'. Use a number"),
        ("send door door open 1 2", '"2" has no name'),
        ("set door door state ajar", 'unknown choice "ajar"'),
        ("list nowhere", "no such scene file"),
    ],
)
def test_a_wrong_order_is_bad_input(words, message):
    assert message in refusal("objects", *words.split())


def test_an_invitation_reaches_the_running_scene(tmp_path):
    invitation = tmp_path / "invitation.toml"
    with serving(write(tmp_path, lamp=LAMP), invitation, env={"VRWORKBENCH_DATA": str(tmp_path)}):
        result = run_json("objects", "send", invitation, "lamp", "dim", "to=0,5", "--duration", 0)
        assert result["events"][0]["arguments"] == [["to", 0.5]]
        assert run_json("objects", "list", invitation)["objects"]["lamp"]["variables"] == {"level": 0.5}
        assert run_json("objects", "set", invitation, "lamp", "level", "3")["variables"] == {
            "lamp": {"level": 3}
        }
