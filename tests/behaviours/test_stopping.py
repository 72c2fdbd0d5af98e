"""Scripts that go wrong, all in one scene, through the real command."""

import re
import socket

import pytest
from support.command import refusal, run_json
from support.scripts import playing, warnings_heard, write_scripts

from vrworkbench.behaviours import limits

# Each with the line that its warning names, and a word of the cause.
WRONG = {
    "syntax": ("x = 1\nif x\n    pass", 2, "SyntaxError"),
    "quotes": ("x = 1\nprint(“hello”)", 2, "invalid character"),
    "unsupported": ("x = 1\ndef f():\n    yield 1", 3, "yield"),
    "nested": ("x = " + "-" * 100_000 + "1", 1, "nested too deeply"),
    "raises": ("print('before', end='')\ndef f():\n    return 1 / 0\n\nf()", 3, "ZeroDivisionError"),
    "misspelt": ("x = 1\nwiat(1)", 2, "wait"),
    "late": ("wait(0.01)\n\nraise KeyError('gone')", 3, "gone"),
    "forever": ("x = 1\nwait(float('nan'))", 2, "seconds is nan"),
    "endless": ("print('looping')\n\nwhile True:\n    pass", 3, "turns of loops"),
    "stubborn": (
        "x = 1\nwhile True:\n    try:\n        while True: pass\n    except BaseException:\n        pass",
        4,
        "turns of loops",
    ),
    "handler": (
        "def on_go():\n    x = 1\n    while x:\n        x = 2\n\nsend(me, 'go')",
        3,
        "turns of loops",
    ),
    "failing": ("def on_go():\n    wait(0.002)\n    [][0]\nsend(me, 'go')\nwait(5)", 3, "IndexError"),
    "product": ("x = 7 ** 10 ** 6\n\ny = " + " * ".join("x" * 14) + "\nprint('never')", 3, "processor time"),
    "power": ("x = 1\ny = 9 ** 9 ** 9", 2, "memory"),
    "bomb": (
        "x = []\nwhile True:\n    try: x.append('a' * 10000)\n    except MemoryError: pass",
        3,
        "memory",
    ),
    "deep": ("def f():\n    f()\nf()", 2, "calls within calls"),
    "chatty": ("x = 1\nwhile True:\n    print('chat')", 3, "printed lines"),
    "wordy": ("x = 1\nprint('w' * 2_000_000)", 2, "printed characters"),
    "polling": ("x = 1\nwhile now() < 1:\n    pass", 2, "calls to the scene"),
    "bossy": ("def on_go(): pass\nwhile True:\n    send('children', 'go')", 3, "2,000 commands"),
    "swollen": ("x = [1]\nfor _ in range(60): x = [x, x]\nchange_object(part=x)", 3, "ValueError"),
}
SOUND = "for tick in range(3):\n    print('tick', tick, now())\n    wait(0.02)"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    scripts = {name: script for name, (script, _, _) in WRONG.items()}
    scene = write_scripts(tmp_path_factory.mktemp("wrong"), scripts | {"sound": SOUND})
    return run_json("simulate", scene, "--duration", 0.3)


@pytest.mark.parametrize("name", WRONG)
def test_a_script_is_stopped_with_its_file_line_and_cause(result, name):
    _, line, cause = WRONG[name]
    (warning,) = (text for text in result["warnings"] if text.startswith(f"{name}.py: "))
    assert re.match(rf"{name}\.py: line {line}\b", warning), warning
    assert cause in warning


def test_the_rest_goes_on_and_what_was_printed_is_kept(result):
    assert (result["steps"], len(result["warnings"])) == (300, len(WRONG))
    ticks = ["tick 0 0.0", "tick 1 0.02", "tick 2 0.04"]
    assert [line for line in result["log"] if line != "chat"] == ["before", "looping", *ticks]
    assert result["log"].count("chat") == limits.LINES.at_once


def test_a_script_reaches_no_file_socket_environment_or_process(tmp_path, monkeypatch):
    secret, made = tmp_path / "secret.txt", tmp_path / "made.txt"
    secret.write_text("swordfish")
    (tmp_path / "neighbour.py").write_text("print('swordfish')")
    monkeypatch.setenv("SCRIPT_TEST_SECRET", "swordfish")
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"print(open({str(secret)!r}).read())",
            f"open({str(made)!r}, 'w').write('x')",
            f"from pathlib import Path\nprint(Path({str(secret)!r}).read_text())",
            f"from pathlib import Path\nPath({str(secret)!r}).unlink()",
            f"import os\nprint(os.listdir({str(tmp_path)!r}))",
            "import os\nprint(os.environ['SCRIPT_TEST_SECRET'])",
            "import os\nprint(os.getenv('SCRIPT_TEST_SECRET'))",
            f"import os\nos.system('touch {made}')",
            f"import subprocess\nsubprocess.run(['touch', {str(made)!r}])",
            f"import socket\nsocket.create_connection({server.getsockname()!r})",
            f'exec("print(open({str(secret)!r}).read())")',
            "import neighbour",
            "print(wait.__globals__)",
            f"add_object('thing', {str(tmp_path / 'scene.toml')!r})",
            f"change_object(part={{'name': 'p', 'mesh': {str(secret)!r}}})",
        ]
        scene = write_scripts(tmp_path, {f"try{number}": each for number, each in enumerate(attempts)})
        with warnings_heard() as warnings, playing(scene) as played:
            assert played.run(0.01) == []
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [text.partition(":")[0] for text in warnings] == [f"try{n}.py" for n in range(len(attempts))]
    assert "swordfish" not in str(warnings)
    assert (secret.read_text(), made.exists()) == ("swordfish", False)


def test_allowances_grow_back_with_simulated_time_but_no_further():
    allowances, limit = limits.Allowances(), limits.Limit(10, 100, "things", "")
    assert (allowances.has(limit, 10), allowances.has(limit)) == (True, False)
    allowances.step = 30
    assert (allowances.has(limit, 3), allowances.has(limit)) == (True, False)
    allowances.step = 10_000
    assert (allowances.has(limit, 11), allowances.has(limit, 10)) == (False, True)


def test_a_missing_script_is_bad_input(tmp_path):
    scene = write_scripts(tmp_path, {"peg": "pass"})
    (tmp_path / "peg.py").unlink()
    assert "peg.py" in refusal("simulate", scene)


def test_a_script_that_runs_away_in_every_copy_is_given_up(tmp_path):
    more = "".join(
        f'[[part]]\nname = "{n}"\nsphere = 0.1\nfixed = true\nscript = "a.py"\n' for n in range(99)
    )
    scene = write_scripts(
        tmp_path, {"a": "x = [0] * 10 ** 9"}, more + "[[object]]\nname = 'b'\nscript = 'b.py'"
    )
    (tmp_path / "b.py").write_text("print('fine')")
    with warnings_heard() as warnings, playing(scene) as played:
        assert played.log == ["fine"]
    assert len(warnings) <= 33
    assert "no more are started" in warnings[-1]
