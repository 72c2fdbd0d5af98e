"""A simulated participant's trials in the real simulation, with no clock and no display."""

from collections.abc import Sequence

from vrworkbench.errors import warn
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Notice, PartAdded
from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.scene.model import Scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.station.startup import load_proxies
from vrworkbench.studies.kind import Seen
from vrworkbench.studies.sitting import Sitting

FRAME_STEPS = 16


def simulate(sitting: Sitting) -> None:
    """Each attempt has a simulation of its own, so a resumed run gives what an unbroken one would have."""
    while not sitting.over:
        if attempt := sitting.begin():
            _play(sitting, attempt.scene)


def _play(sitting: Sitting, scene: Scene) -> None:
    proxies = load_proxies(scene)
    ids = {part.name: id for id, part in enumerate(scene.parts)}
    commands: Sequence[Command] = ()
    with Simulation(scene) as simulation:
        events = simulation.catch_up()
        while sitting.attempt:
            events += simulation.step(commands)
            for _ in range(FRAME_STEPS - 1):
                events += simulation.step()
            now = simulation.steps * STEP_SECONDS
            proxies.apply(events)
            proxies.receive(simulation.snapshot(), now)
            proxies.catch_up()
            for event in events:
                if isinstance(event, PartAdded):
                    ids[event.part.name] = event.id
                elif isinstance(event, Notice):
                    warn(event.text)
            commands, events = sitting.update(Seen(now, events, proxies, ids)), []
