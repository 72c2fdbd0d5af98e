"""Record a session as it runs: enough to watch it again, and to simulate it again."""

from pathlib import Path

from msgspec.structs import replace

from vrworkbench.cad.portable import PortableMeshes
from vrworkbench.protocol.commands import AddPart, Command
from vrworkbench.protocol.events import Event, PartAdded
from vrworkbench.protocol.presence import Presence
from vrworkbench.recording.format import HASH_STEPS, SNAPSHOT_STEPS, Opening
from vrworkbench.recording.parts import with_parts
from vrworkbench.recording.writing import RecordingWriter
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.state import SceneState
from vrworkbench.simulation.simulation import Simulation


class Recorder:
    """Make it before the first step, from the `scene` and `state` that the simulation was made from."""

    def __init__(self, path: Path, simulation: Simulation, scene: Scene, state: SceneState | None) -> None:
        self.writer = RecordingWriter(path, simulation.steps)
        self._simulation = simulation
        self._meshes = PortableMeshes()
        self._written: set[str] = set()
        self._people: dict[str, Presence] = {}
        self._was_busy = False
        opening = Opening(
            self._meshes.scene(scene),
            state and replace(state, scene=self._meshes.scene(state.scene)),
            self._portable(simulation.catch_up()),
        )
        self._write_meshes()
        self.writer.add("opening", simulation.steps, opening)

    def after_step(self, commands: list[Command], events: list[Event]) -> None:
        simulation, step = self._simulation, self._simulation.steps
        added = {event.part.name for event in events if isinstance(event, PartAdded)}
        # A part that was refused changed nothing, and may have no mesh to record.
        commands = [
            with_parts(command, self._part)
            for command in commands
            if not isinstance(command, AddPart) or command.part.name in added
        ]
        if commands:
            self.writer.add("commands", step - 1, commands)
        if events:
            self.writer.add("events", step, self._portable(events))
        if step % SNAPSHOT_STEPS == 0:
            if simulation.busy or self._was_busy:
                self.writer.add("snapshots", step, simulation.snapshot())
            self._was_busy = simulation.busy
        if step % HASH_STEPS == 0:
            self.writer.add("hashes", step, simulation.state_hash())

    def see(self, people: dict[str, Presence]) -> None:
        if people != self._people:
            self._people = people
            self.writer.add("people", self._simulation.steps, people)

    def close(self) -> None:
        self.writer.add("snapshots", self._simulation.steps, self._simulation.snapshot())
        self.writer.add("hashes", self._simulation.steps, self._simulation.state_hash())
        self.writer.close()

    def _portable(self, events: list[Event]) -> list[Event]:
        portable = [self._meshes.event(event) for event in events]
        self._write_meshes()
        return portable

    def _part(self, part: Part) -> Part:
        portable = self._meshes.part(part)
        self._write_meshes()
        return portable

    def _write_meshes(self) -> None:
        for digest, content in self._meshes.contents.items():
            if digest not in self._written:
                self._written.add(digest)
                self.writer.add("meshes", self._simulation.steps, content)
