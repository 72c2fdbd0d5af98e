"""`vrworkbench run` in the background, on a small scene."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.command import COMMAND
from support.xvfb import wait_for

TWO_CUBES = """[[part]]
name = "bench"
box = [0.6, 0.4, 0.02]
position = [0, 0, -0.01]
fixed = true
finish = "bench"
[[part]]
name = "red"
box = [0.05, 0.05, 0.05]
position = [-0.1, 0, 0.025]
color = "#f00"
[[part]]
name = "green"
box = [0.05, 0.05, 0.05]
position = [0.1, 0, 0.025]
color = "#0f0"
"""


def desktop_site(width, height):
    corners = "lower_left = [-0.3, 0, -0.2]\nlower_right = [0.3, 0, -0.2]\nupper_left = [-0.3, 0, 0.2]"
    return f'display = "desktop"\n[[screen]]\nname = "small"\n{corners}\npixels = [{width}, {height}]\n'


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Running(subprocess.Popen):
    def simulation(self):
        """The id of the simulation's process, once it has started."""

        def find():
            assert self.poll() is None, self.stderr.read()
            children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
            for child in children:
                try:
                    if b"vrworkbench.server" in Path(f"/proc/{child}/cmdline").read_bytes():
                        return int(child)
                except OSError:
                    continue
            return None

        return wait_for(find, "the simulation process")

    def result(self, status=0):
        printed, self.errors_printed = self.communicate(timeout=300)
        assert self.returncode == status, self.errors_printed
        assert "Traceback" not in self.errors_printed
        return json.loads(printed) if printed else None


@contextmanager
def running(*arguments, env=None):
    command = [*COMMAND, "run", *map(str, arguments), "--json"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with Running(command, env={**os.environ, **(env or {})}, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
