import json

import pytest
from pytest import approx
from support.command import run, run_json
from support.in_process import refusal

SCENE = """\
format = 1

[[part]]
name = "cube"
box = [0.1, 0.1, 0.1]

[[part]]
name = "ball"
sphere = 0.05
position = [1, 0, 0]
"""
HANDS = """\
time,hand,x,y,z,qx,qy,qz,qw,grip
0,a,0,0,0,0,0,0,1,1
0.3,a,0,0.2,0,0,0,0,1,1
0.6,a,0,0.2,0,0,0,0,1,1
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scene.toml").write_text(SCENE)
    (tmp_path / "hands.csv").write_text(HANDS)
    return tmp_path


def test_it_plays_until_the_last_row_and_gives_the_same_hash_twice(folder):
    result, again = (run_json("simulate", "scene.toml", "--hands", "hands.csv", cwd=folder) for _ in range(2))
    assert (result["steps"], result["log"], result["warnings"]) == (600, [], [])
    assert result["parts"]["cube"]["position"] == approx([0, 0.2, 0], abs=1e-5)
    assert result["parts"]["cube"]["rotation"] == approx([0, 0, 0, 1], abs=1e-5)
    assert result["parts"]["cube"]["bounds"][1] == approx([0.05, 0.25, 0.05], abs=1e-5)
    assert result["parts"]["ball"]["position"][2] == approx(-9.81 * 0.6**2 / 2, rel=0.01)
    assert result["step_seconds"] > 0
    assert result["state_hash"] == again["state_hash"]


def test_only_holds_the_other_parts_fixed(folder):
    result = run_json(
        "simulate", folder, "--only", "ball", "--duration", 0.1, "--hands", folder / "hands.csv"
    )
    assert result["parts"]["cube"]["position"] == [0, 0, 0]
    assert result["parts"]["ball"]["position"][2] < -0.04
    assert "no movable part is within" in result["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.toml"], "missing.toml: no such scene file. Check the path, or use a built-in: engine"),
        (["scene.toml", "--hands", "none.csv"], "none.csv: no such file"),
        (["scene.toml", "--only", "bal"], '--only: unknown part "bal". Use one of: cube, ball.'),
        (["scene.toml", "--duration", "nan"], "--duration is nan"),
        (["scene.toml", "--aid", "magnets"], 'unknown aid "magnets"'),
    ],
)
def test_bad_arguments_exit_2(folder, arguments, message):
    assert message in refusal("simulate", *arguments, cwd=folder)


def test_an_error_is_one_json_document_and_has_a_traceback_only_with_debug(folder):
    finished = run("--debug", "simulate", "missing.toml", "--json", cwd=folder)
    assert finished.returncode == 2
    assert "Traceback" in finished.stderr
    assert "missing.toml" in json.loads(finished.stdout)["error"]
