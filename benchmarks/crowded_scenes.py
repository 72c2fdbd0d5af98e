"""Step times in scenes with many parts.

    python benchmarks/crowded_scenes.py [IMPORTED_SCENE]

Times are this thread's CPU time. With an imported scene, four hands also work on that: two take
hold of its mechanism, and two draw out and put back a pin each.
"""

import math
import sys
import time
from collections.abc import Iterator

import numpy as np

from vrworkbench.scene.hands import HandRow
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z, add, add_scaled
from vrworkbench.tools.scripted import ScriptedHands

SECONDS = 6
TIMES = np.linspace(0, SECONDS, 90 * SECONDS + 1)


def measure(title: str, scene: Scene, rows: list[HandRow]) -> None:
    script, times = ScriptedHands(sorted(rows, key=lambda row: row.time)), []
    started = time.thread_time()
    with Simulation(scene) as simulation:
        opening = time.thread_time() - started
        for step in range(SECONDS * 1000):
            commands = script.due(step / 1000)
            started = time.thread_time()
            simulation.step(commands)
            times.append(time.thread_time() - started)
    median, high, most = np.percentile(times, (50, 99, 100)) * 1e6
    print(
        f"{title}: opens in {opening:.2f} s; {len(times) / sum(times):,.0f} steps a second; "
        f"median {median:.0f} µs, 99th percentile {high:.0f} µs, longest {most:.0f} µs"
    )


def loose_parts() -> tuple[Scene, list[HandRow]]:
    bench = Part("bench", box=(2, 2, 0.1), pose=Pose((0, 0, -0.05)), fixed=True)
    places = [(0.05 * (n % 30 - 15), 0.05 * (n // 30 - 15), 0.01) for n in range(900)]
    parts = [Part(str(n), box=(0.02, 0.02, 0.02), pose=Pose(place)) for n, place in enumerate(places)]
    rows = [
        HandRow(t, str(n), Pose(add(places[n], circling(t, 0.2, min(t, 0.3) / 6))), True, str(n))
        for n in (310, 590)
        for t in TIMES
    ]
    return Scene((bench, *parts)), rows


def circling(t: float, radius: float, height: float = 0.0) -> tuple[float, float, float]:
    angle = 2 * max(t - 0.3, 0)
    return (radius * math.sin(angle), radius * (1 - math.cos(angle)), height)


def four_hands(scene: Scene) -> Iterator[HandRow]:
    parts = {part.name: part for part in scene.parts}
    sliding = [mate for mate in scene.mates if mate.kind == "cylindrical" and not parts[mate.parts[1]].fixed]
    stroking = [mate for mate in sliding if mate.stroke[0] < mate.stroke[1]] or sliding
    pins = list({mate.parts[1]: mate for mate in sliding if mate.travel[0] == 0 or mate.reversible}.values())
    for hand, mate in enumerate([stroking[0], stroking[-1], pins[0], pins[-1]]):
        seat = parts[mate.parts[0]].pose @ mate.frames[0]
        reach = 1.5 * mate.travel[1] if hand >= 2 else 0.3 * max(mate.stroke, key=abs)
        for t in TIMES:
            position = add_scaled(seat.position, seat.turn(Z), reach * math.sin(math.pi * t / 3) ** 2)
            yield HandRow(t, str(hand), Pose(position), True, mate.parts[1])


if __name__ == "__main__":
    measure("900 loose parts, two handled", *loose_parts())
    for path in sys.argv[1:]:
        imported = read_scene(path)
        measure(f"{len(imported.parts)} imported parts, four hands", imported, list(four_hands(imported)))
