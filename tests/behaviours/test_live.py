"""Scripts beside a simulation that keeps real time."""

import os
import signal
import subprocess

from support.command import COMMAND, run
from support.running import is_alive
from support.scripts import descendants, warnings_heard, write_scripts
from support.sharing import ANY_PORT, Person, small_site, wait_until

from vrworkbench.protocol.objects import SendCommand, VariableChanged
from vrworkbench.scene.reading import read_scene
from vrworkbench.server.process import SimulationProcess

COUNTER = """
    count = 0
    def on_add(amount=1):
        global count
        count += amount
        set_variable("count", count)
    set_variable("count", 0)
    set_variable("x", position()[0])
"""


def test_the_step_never_waits_for_scripts_and_a_replay_needs_none(tmp_path):
    scene = read_scene(write_scripts(tmp_path, {"endless": "while True: pass", "counter": COUNTER}))
    recording = tmp_path / "session.mcap"
    with (
        warnings_heard() as warnings,
        SimulationProcess(scene, recording=recording) as process,
        Person(process.open_door(ANY_PORT)["guest"], "guest") as guest,
    ):

        def variables():
            placed = process.state().scene.objects.placed
            return next(each.changes for each in placed if each.name == "counter")

        wait_until(lambda: warnings and '"x"' in variables(), "both scripts")
        (runner,) = (pid for pid, line in descendants(process.pid).items() if "behaviours" in line)
        os.kill(runner, signal.SIGSTOP)
        try:
            guest.do(SendCommand("counter", "add", (("amount", 2),)), SendCommand("counter", "add"))
            step = process.state().step
            wait_until(lambda: process.state().step > step + 200, "steps")
            assert VariableChanged("counter", "count", 2) not in guest.events
        finally:
            os.kill(runner, signal.SIGCONT)
        wait_until(lambda: VariableChanged("counter", "count", 3) in guest.events, "the count")
        assert str(tmp_path) not in repr(guest.events)
        ours = [line for line in descendants(os.getpid()).values() if "vrworkbench.behaviours" in line]
        assert len(ours) == 1  # the guest has none
    assert [text.split(": ")[:2] for text in warnings] == [["endless.py", "line 1"]]
    checked = run("replay", recording, "--check", env={"MONTY_BIN": str(tmp_path / "none")})
    assert checked.returncode == 0, checked.stderr


def test_run_shows_what_scripts_print_and_lists_their_warnings(tmp_path):
    scene = write_scripts(tmp_path, {"peg": "print('hello \\x1b[2J')\n1 / 0"})
    command = [*COMMAND, "run", scene, *small_site(tmp_path), "--duration", "300", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as station:
        try:
            assert "hello \\x1b[2J\n" in iter(station.stderr.readline, "")
            assert any("peg.py: line 2" in line for line in station.stderr)
            station.send_signal(signal.SIGINT)
            assert "peg.py: line 2" in station.communicate(timeout=120)[0]
        finally:
            station.kill()


def test_no_worker_outlives_a_killed_host(tmp_path):
    slow = "x = 7 ** 10 ** 6\nx = " + " * ".join("x" * 14)
    scene = write_scripts(tmp_path, {"waiting": "wait(1000)", "slow": slow, "slower": slow})
    with subprocess.Popen([*COMMAND, "simulate", scene, "--duration", "1000"]) as host:
        try:
            wait_until(lambda: len(descendants(host.pid)) >= 3, "the workers")
            started = descendants(host.pid)
        finally:
            host.kill()
    wait_until(lambda: not any(map(is_alive, started)), "the workers to end")


def test_a_stopped_script_starts_again_once_its_file_is_mended(tmp_path):
    scene = read_scene(write_scripts(tmp_path, {"peg": "set_variable('step', 1)\n1 / 0"}))
    with (
        warnings_heard() as warnings,
        SimulationProcess(scene) as process,
        Person(process.address, scene=scene) as host,
    ):
        wait_until(lambda: warnings, "the warning")
        (tmp_path / "peg.py").write_text("set_variable('step', get_variable('step') + 1)")
        wait_until(lambda: VariableChanged("peg", "step", 2) in host.events, "the mended script")
    assert len(warnings) == 1
