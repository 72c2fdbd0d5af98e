"""The simulation process's loop: a thin shell of clock and sockets round `Simulation`."""

import gc
import time

from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.transport.link import SimulationLink

SNAPSHOT_STEPS = 3
_IDLE_SNAPSHOT_STEPS = 12
# After a longer pause the lost time is given up: racing through it would be a jump for whoever holds a part.
_MOST_LAG = 0.1


def serve(simulation: Simulation, link: SimulationLink) -> None:
    """Step in real time, until the process ends."""
    gc.collect()
    gc.freeze()
    stations: set[bytes] = set()
    due = time.monotonic()
    while True:
        commands: list[Command] = []
        for station, batch in link.commands():
            if station not in stations:
                stations.add(station)
                link.send(station, simulation.catch_up())
            commands += batch
        if events := simulation.step(commands):
            for station in stations:
                link.send(station, events)
        if simulation.steps % (SNAPSHOT_STEPS if simulation.busy else _IDLE_SNAPSHOT_STEPS) == 0:
            link.publish(simulation.snapshot())
        now = time.monotonic()
        due = max(due + STEP_SECONDS, now - _MOST_LAG)
        if due > now:
            time.sleep(due - now)
