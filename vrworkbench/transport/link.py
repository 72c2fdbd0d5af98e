"""The two ends of the link between a station and the simulation. No call here ever waits for the other end.

Commands and events share an ordered socket pair; snapshots have their own, which keeps only the latest.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import zmq

from vrworkbench.errors import warn
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event
from vrworkbench.protocol.snapshot import Snapshot

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_BATCHES_PER_READ = 2000

_encode = msgspec.msgpack.encode
_COMMANDS = msgspec.msgpack.Decoder(list[Command])
_EVENTS = msgspec.msgpack.Decoder(list[Event])
_SNAPSHOT = msgspec.msgpack.Decoder(Snapshot)


class Address(msgspec.Struct, frozen=True):
    """Two ZeroMQ endpoints."""

    messages: str
    snapshots: str


class _End:
    def __init__(self, messages: int, snapshots: int) -> None:
        self._context = zmq.Context()
        self._context.setsockopt(zmq.LINGER, 0)
        self._context.setsockopt(zmq.MAXMSGSIZE, MAX_MESSAGE_BYTES)
        self._context.setsockopt(zmq.RECONNECT_IVL, 10)
        self._messages = self._context.socket(messages)
        # Unbounded queues: a reliable message is never dropped, however long the other end pauses.
        self._messages.setsockopt(zmq.SNDHWM, 0)
        self._messages.setsockopt(zmq.RCVHWM, 0)
        self._snapshots = self._context.socket(snapshots)
        self._snapshots.setsockopt(zmq.CONFLATE, 1)

    def close(self) -> None:
        self._context.destroy()

    def _waiting(self) -> list[list[bytes]]:
        batches = []
        with suppress(zmq.Again):
            for _ in range(MAX_BATCHES_PER_READ):
                batches.append(self._messages.recv_multipart(zmq.NOBLOCK))
        return batches


class StationLink(_End):
    """The station's end. `send` and `events` may be called from different threads."""

    def __init__(self, address: Address) -> None:
        super().__init__(zmq.DEALER, zmq.SUB)
        self._lock = threading.Lock()
        self._snapshots.subscribe(b"")
        self._snapshots.connect(address.snapshots)
        self._messages.connect(address.messages)
        self._messages.send(_encode([]))  # introduces this station, which is then told the state

    def send(self, commands: Sequence[Command]) -> None:
        """The commands of one call take effect in the same step."""
        if commands:
            with self._lock:
                self._messages.send(_encode(commands))

    def events(self) -> list[Event]:
        with self._lock:
            batches = self._waiting()
        return [event for batch in batches for event in _EVENTS.decode(batch[0])]

    def snapshot(self) -> Snapshot | None:
        """The newest snapshot, or None if there has been none since the last call."""
        try:
            return _SNAPSHOT.decode(self._snapshots.recv(zmq.NOBLOCK))
        except zmq.Again:
            return None


class SimulationLink(_End):
    """The simulation's end. Stations are told apart by opaque ids."""

    def __init__(self, address: Address) -> None:
        super().__init__(zmq.ROUTER, zmq.PUB)
        self._messages.bind(address.messages)
        self._snapshots.bind(address.snapshots)

    def commands(self) -> list[tuple[bytes, list[Command]]]:
        received = []
        for station, *frames in self._waiting():
            try:
                received.append((station, _COMMANDS.decode(frames[0])))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                warn(f"A station sent a malformed message, which was dropped: {error}.")
        return received

    def send(self, station: bytes, events: Sequence[Event]) -> None:
        self._messages.send_multipart((station, _encode(events)))

    def publish(self, snapshot: Snapshot) -> None:
        self._snapshots.send(_encode(snapshot))
