"""The station's line to the simulation, which the frame loop and the scripted hands' thread share."""

import threading
import time
from collections.abc import Sequence

from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event, Ready
from vrworkbench.protocol.snapshot import Snapshot
from vrworkbench.transport.link import StationLink


class Connection:
    """Nothing here waits for the simulation. `ready_at` is when it was first known to be stepping."""

    def __init__(self, link: StationLink) -> None:
        self.ready_at: float | None = None
        self._link = link
        self._lock = threading.Lock()
        self._latest: tuple[Snapshot, float] | None = None

    def send(self, commands: Sequence[Command]) -> None:
        self._link.send(commands)

    def events(self) -> list[Event]:
        events = self._link.events()
        if self.ready_at is None and any(isinstance(event, Ready) for event in events):
            self.ready_at = time.monotonic()
        return events

    def latest(self) -> tuple[Snapshot, float] | None:
        """The newest snapshot so far, and when it was read."""
        with self._lock:
            if snapshot := self._link.snapshot():
                self._latest = (snapshot, time.monotonic())
            return self._latest

    def close(self) -> None:
        self._link.close()
