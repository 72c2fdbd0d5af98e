"""Step times while four scripted hands assemble and run the engine: `python benchmarks/engine.py`."""

import math
import sys
import time
from contextlib import closing

import numpy as np
from vrworkbench.library.scenes.engine import dimensions as size
from vrworkbench.library.scenes.engine.assembly import (
    CRANKING_FROM,
    assembling_hands,
    finished_rows,
    turn_crank,
)
from vrworkbench.library.scenes.engine.dimensions import MM, millimetres

from vrworkbench.protocol.events import Grabbed, Released
from vrworkbench.scene.reading import read_scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.tools.scripted import ScriptedHands

TURNS = 100
STEPS_PER_SECOND = 1000


def four_handed_rows():
    """The assembly; then one hand cranks while another steadies the shaft and two hold the cylinder."""
    hands = assembling_hands(seed=0)
    seat = size.assembled_poses()
    holds = {
        "left": ("crankshaft", millimetres(y=size.SHAFT_END), 1),
        "helper left": ("cylinder", millimetres(48, 0, 55), 4),
        "helper right": ("cylinder", millimetres(-48, 0, 55), 4),
    }
    turn_crank(hands["right"], TURNS)
    for name, (part, part_from_hand, springs) in holds.items():
        hand = hands[name]
        hand.go(seat[part] @ part_from_hand, hand.time + 0.5)
        hand.grip(part, springs)
        hand.wait(hands["right"].time)
    return finished_rows(hands)


def run(rows):
    """A row for each step (CPU seconds, hands holding, crank angle, piston height), and the state hash."""
    hands, steps, holding = ScriptedHands(rows), [], 0
    with closing(Simulation(read_scene("engine"))) as simulation:
        for step in range(round(hands.duration * STEPS_PER_SECOND)):
            commands = hands.due(step / STEPS_PER_SECOND)
            before = time.thread_time()
            events = simulation.step(commands)
            seconds = time.thread_time() - before
            holding += sum(isinstance(event, Grabbed) - isinstance(event, Released) for event in events)
            x, _, z = simulation.pose("crankshaft").turn((0.0, 0.0, 1.0))
            steps.append((seconds, holding, math.atan2(x, z), simulation.pose("piston").position[2]))
        return np.array(steps), simulation.state_hash()


def main():
    rows = four_handed_rows()
    (steps, first_hash), (_, second_hash) = run(rows), run(rows)
    seconds, holding, angles, heights = steps.T
    cranking = np.arange(len(steps)) >= CRANKING_FROM * STEPS_PER_SECOND
    print(f"{'':32}{'steps':>8}{'steps/s':>9}{'median µs':>11}{'99 % µs':>9}{'longest µs':>12}")
    for name, times in {
        "Assembly": seconds[~cranking],
        "Assembly, four hands holding": seconds[~cranking & (holding == 4)],
        "Running, four hands holding": seconds[cranking & (holding == 4)],
    }.items():
        median, high, longest = 1e6 * np.percentile(times, (50, 99, 100))
        print(f"{name:32}{len(times):8}{1 / times.mean():9.0f}{median:11.0f}{high:9.0f}{longest:12.0f}")
    angles = np.unwrap(angles[cranking])
    predicted = [size.assembled_poses(angle)["piston"].position[2] for angle in angles]
    error = np.abs(heights[cranking] - predicted).max() / MM
    print(
        f"{angles[-1] / math.tau:.2f} turns; the piston was at most {error:.4f} mm from slider-crank geometry"
    )
    print(f"State hashes: {first_hash} and {second_hash}")
    return 0 if first_hash == second_hash else 1


if __name__ == "__main__":
    sys.exit(main())
