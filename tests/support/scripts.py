"""Small scenes with scripts, and the processes that run those."""

import logging
import textwrap
from contextlib import contextmanager, suppress
from pathlib import Path

from vrworkbench.behaviours.scripted import Scripted
from vrworkbench.errors import LOG
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation


def write_scripts(folder, scripts, more=""):
    """A weightless scene with a cube for each script, named as its file is. `more` is added to the scene."""
    text = "gravity = [0, 0, 0]\n"
    for number, (name, script) in enumerate(scripts.items()):
        content = script if isinstance(script, bytes) else source(script).encode()
        (folder / f"{name}.py").write_bytes(content)
        text += f'[[part]]\nname = "{name}"\nbox = [0.1, 0.1, 0.1]\nposition = [{number}, 0, 0]\n'
        text += f'script = "{name}.py"\n'
    (folder / "scene.toml").write_text(text + more)
    return folder / "scene.toml"


def source(script):
    return textwrap.dedent(script).lstrip("\n")


class Played:
    def __init__(self, simulation, scripted):
        self.simulation, self.scripted, self.log, self.events = simulation, scripted, scripted.log, []

    def run(self, seconds, *commands):
        for step in range(round(seconds * 1000)):
            self.events += self.scripted.step(() if step else commands)
        return self.log

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@contextmanager
def playing(scene, state=None):
    scene = read_scene(scene) if isinstance(scene, Path) else scene
    with Simulation(scene, state) as simulation, Scripted(simulation) as scripted:
        yield Played(simulation, scripted)


@contextmanager
def warnings_heard():
    """Whatever another test has made of the logger."""
    heard, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: heard.append(record.getMessage())
    LOG.addHandler(handler)
    try:
        yield heard
    finally:
        LOG.removeHandler(handler)


def descendants(pid):
    """Their command lines, by their ids."""
    found = {}
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, task.read_text().split()):
                found |= {child: Path(f"/proc/{child}/cmdline").read_text(), **descendants(child)}
    return found
