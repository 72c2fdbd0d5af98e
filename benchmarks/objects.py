"""What 1,000 interactive objects cost a step, in thread CPU time."""

import tempfile
import time
from pathlib import Path

import numpy as np

from vrworkbench.protocol.commands import Command, Grab, MoveHand
from vrworkbench.protocol.objects import SendCommand
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.spatial.pose import Pose

COUNT = 1000
SECONDS = 5
BUTTON = """
part = [
  { name = "base", box = [0.06, 0.06, 0.02], fixed = true },
  { name = "cap", box = [0.04, 0.04, 0.02], position = [0, 0, 0.02], mass = 0.02 },
]
variable = [{ name = "count", value = 0 }, { name = "down", value = false, joint = "stem" }]
command = [{ name = "nod", do = [{ move = "stem", to = 0.01, seconds = 0.3, hold = false }] }]

[[joint]]
name = "stem"
kind = "slider"
parts = ["base", "cap"]
axis = [0, 0, -1]
limits = [0, 0.01]
stiffness = 200
rest = -0.005

[[trigger]]
name = "hit"
kind = "collision"
do = { count = "count" }

[[trigger]]
name = "near"
kind = "proximity"
distance = 0.1
do = { count = "count" }
"""
TIMER = '[[trigger]]\nname = "tick"\nkind = "timed"\nevery = 1\ndo = [{ wait = 0.5 }, { count = "count" }]\n'
BALL = '[[part]]\nname = "ball"\nsphere = 0.02\nposition = [0, 0, 0.1]\n'


def measure(title: str, file: str, orders: dict[int, list[Command]], ball: bool = False) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "button.toml").write_text(file)
        tables = [
            f'[[object]]\nname = "b{n}"\nfile = "button"\nposition = [{n % 32 / 10}, {n // 32 / 10}, 0]\n'
            for n in range(COUNT)
        ]
        Path(folder, "scene.toml").write_text("".join(tables) + BALL * ball)
        began = time.thread_time()
        scene = read_scene(folder)
    with Simulation(scene) as simulation:
        opened, times = time.thread_time() - began, []
        for step in range(SECONDS * 1000):
            began = time.thread_time()
            simulation.step(orders.get(step, ()))
            times.append(time.thread_time() - began)
        began = time.thread_time()
        simulation.state()
        checkpoint = time.thread_time() - began
    start, rest = np.split(np.array(times), [1000])
    print(
        f"{title}: {len(rest) / rest.sum():,.0f} steps a second; 99th percentile "
        f"{np.percentile(rest, 99) * 1e6:,.0f} µs, longest {rest.max() * 1e3:.1f} ms. "
        f"Opening {opened:.1f} s, first second {start.sum():.2f} s, checkpoint {checkpoint * 1e3:.0f} ms."
    )


def main() -> None:
    measure("At rest", BUTTON, {})
    measure("Each with a timer, once a second", BUTTON + TIMER, {})
    start, end = Pose((0.0, 0.0, 0.1)), Pose((3.0, 3.0, 0.1))
    sweep: list[Command] = [Grab("hand", start, "ball"), MoveHand("hand", end, SECONDS)]
    measure("A hand carries a ball through their zones", BUTTON, {0: sweep}, ball=True)
    nods: dict[int, list[Command]] = {
        step: [SendCommand(f"b{step // 50}", "nod")] for step in range(0, 5000, 50)
    }
    measure("Twenty a second are moved by their motors", BUTTON, nods)


if __name__ == "__main__":
    main()
