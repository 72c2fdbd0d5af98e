"""Scenes with objects, written as files and driven a move at a time."""

import textwrap

from support.bench import Bench
from vrworkbench.protocol.events import Notice
from vrworkbench.protocol.object_directory import Directory
from vrworkbench.protocol.objects import ActionFinished, RunAction, SendCommand, Triggered
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation

FLOOR = '[[part]]\nname = "floor"\nbox = [40, 40, 0.1]\nposition = [0, 0, -0.05]\nfixed = true\n'
WEIGHTLESS = "gravity = [0, 0, 0]\n"
LAMP = """
part = [{ name = "bulb", sphere = 0.03, fixed = true, color = "#222222" }]
variable = [{ name = "level", value = 0 }]
command = [{ name = "dim", parameters = { to = 1 }, do = { set = "level", to = "$to" } }]
"""


def rail(joint="", rest="", kind="slider", mass=2.0, axis=(1, 0, 0)):
    """A cube of 0.1 m at a height of 1 m, on a joint with a fixed base."""
    return f"""
    [[part]]
    name = "base"
    box = [0.02, 0.02, 0.02]
    position = [0, 0.5, 1]
    fixed = true
    [[part]]
    name = "car"
    box = [0.1, 0.1, 0.1]
    position = [0, 0, 1]
    mass = {mass}
    [[joint]]
    name = "j"
    kind = "{kind}"
    parts = ["base", "car"]
    axis = {list(axis)}
    {joint}
    {rest}
    """


def placed(name, file=None, keys=""):
    return f'[[object]]\nname = "{name}"\nfile = "{file or name}.toml"\n{keys}\n'


def write(folder, scene=None, **files):
    """Without a `scene`, each object file is placed once, under its own name."""
    for name, text in files.items():
        (folder / f"{name}.toml").write_text(textwrap.dedent(text))
    (folder / "scene.toml").write_text("".join(map(placed, files)) if scene is None else scene)
    return folder / "scene.toml"


class Playground(Bench):
    def __init__(self, scene, state=None):
        self.scene = read_scene(scene) if state is None else state.scene
        self.simulation = Simulation(self.scene, state)
        self.events, self.hands, self._commands = [], {}, []

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def directory(self):
        directory = Directory(self.scene.objects)
        for event in self.events:
            directory.apply(event)
        return directory

    @property
    def notices(self):
        return [event.text for event in self.heard(Notice)]

    @property
    def outcomes(self):
        return [(event.action, event.outcome) for event in self.heard(ActionFinished)]

    @property
    def fired(self):
        return [(event.trigger, event.other, event.entered) for event in self.heard(Triggered)]

    def value(self, name, variable):
        return self.directory.variables(name)[variable]

    def order(self, name, command, **arguments):
        return self.send(SendCommand(name, command, tuple(arguments.items()))).wait(0.01)

    def act(self, name, action="go", **arguments):
        return self.send(RunAction(name, action, tuple(arguments.items())))

    def awake(self):
        return len(self.simulation.snapshot().ids())


def playground(folder, scene=None, **files):
    return Playground(write(folder, scene, **files))
