"""A VRPN server for stock clients, in TCP-only and call-back modes.

Unlike the stock server it sends only to the address that a client really has, whichever it names,
and it writes no logs.
"""

import errno
import re
import select
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.spatial.pose import IDENTITY
from vrworkbench.tracking.reports import ButtonReport, PoseReport, Report
from vrworkbench.tracking.vrpn import messages
from vrworkbench.tracking.vrpn.frames import (
    COOKIE,
    MAX_DATAGRAM,
    MAX_NAME,
    FrameDecoder,
    FrameEncoder,
    Message,
    is_cookie,
)

MAX_CLIENTS = 64
MAX_UNSENT = 2**20
_HANDSHAKE_SECONDS = 5.0
_BY_DATAGRAM = (messages.POSE, messages.VELOCITY, messages.ANALOG, messages.FORCE)
_OFFERED = (*_BY_DATAGRAM, messages.BUTTON_CHANGE, messages.BUTTON_STATES, messages.TEXT, messages.PONG)
_WORKSPACE = (-10.0, -10.0, -10.0, 10.0, 10.0, 10.0)


@dataclass
class _Offer:
    sensors: set[int] = field(default_factory=set)
    down: set[int] = field(default_factory=set)
    button_count: int = 0


@dataclass
class _Client:
    stream: socket.socket
    peer: tuple[str, int]
    since: float = field(default_factory=time.monotonic)
    cookie: bytes = b""
    unsent: bytearray = field(default_factory=lambda: bytearray(COOKIE))
    decoder: FrameDecoder = field(default_factory=FrameDecoder)
    encoder: FrameEncoder = field(default_factory=FrameEncoder)
    ready: bool = False
    broken: bool = False


class VrpnServer:
    """Port 0 picks a free one. `on_message` gets what clients send; `on_empty`, when the last leaves."""

    def __init__(self, names: Iterable[str], host: str = "127.0.0.1", port: int = 0) -> None:
        self._offers = {name: _Offer() for name in names}
        for name in self._offers:
            if not 0 < len(name.encode()) <= MAX_NAME or re.search(r"[@?\0]", name):
                raise InputError(
                    f'"{name}" cannot be a VRPN name. Use up to {MAX_NAME} bytes, with no @ or ?.'
                )
        self.on_message: Callable[[Message], None] = lambda _: None
        self.on_empty: Callable[[], None] = lambda: None
        self._listener, self._requests = _bind(host, port)
        self.host, self.port = self._listener.getsockname()
        self._clients: dict[socket.socket, _Client] = {}
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="vrpn server", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def client_count(self) -> int:
        with self._lock:
            return sum(client.ready for client in self._clients.values())

    def publish(self, name: str, reports: Iterable[Report]) -> None:
        """From any thread. It never waits for a client: one that falls too far behind is dropped."""
        with self._lock:
            offer, encoded = self._offers[name], []
            for report in reports:
                if isinstance(report, PoseReport):
                    offer.sensors.add(report.sensor)
                elif isinstance(report, ButtonReport):
                    (offer.down.add if report.down else offer.down.discard)(report.button)
                    offer.button_count = max(offer.button_count, report.button + 1)
                if message := messages.from_report(report):
                    encoded.append(message)
            self.send(name, encoded)

    def send(self, name: str, encoded: list[tuple[str, bytes]]) -> None:
        with self._lock:
            for client in self._clients.values():
                if client.ready:
                    self._send(client, name, encoded)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
        with self._lock:
            for source in (self._listener, self._requests, *self._clients):
                source.close()
            self._clients.clear()

    def _run(self) -> None:
        while not self._stopping.is_set():
            with self._lock:
                readers = [self._listener, self._requests, *self._clients]
                writers = [stream for stream, client in self._clients.items() if client.unsent]
            readable, writable, _ = select.select(readers, writers, [], 0.05)
            with self._lock:
                for source in writable:
                    self._flush(self._clients[source])
                for source in readable:
                    with suppress(OSError):
                        self._read(source)
                self._drop_broken()

    def _read(self, source: socket.socket) -> None:
        if source is self._listener:
            self._add(*source.accept())
        elif source is self._requests:
            request, (ip, _) = source.recvfrom(256)
            self._call_back(request, ip)
        else:
            self._hear(self._clients[source])

    def _add(self, stream: socket.socket, peer: tuple[str, int]) -> None:
        if len(self._clients) >= MAX_CLIENTS:
            stream.close()
            return
        self._clients[stream] = _Client(stream, peer)
        stream.setblocking(False)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _call_back(self, request: bytes, ip: str) -> None:
        asked = re.match(rb"\S+ (\d{4,5})(?!\d)", request)
        if not asked or not 1024 <= int(asked[1]) <= 65535 or len(self._clients) >= MAX_CLIENTS:
            return
        peer = (ip, int(asked[1]))
        if peer[1] != self.port and all(client.peer != peer for client in self._clients.values()):
            stream = socket.socket()
            self._add(stream, peer)
            stream.bind((self.host, 0))
            stream.connect_ex(peer)

    def _hear(self, client: _Client) -> None:
        try:
            data = client.stream.recv(8192 if client.ready else len(COOKIE) - len(client.cookie))
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            client.broken = True
        elif client.ready:
            for message in client.decoder.feed(data):
                self._answer(client, message)
            client.broken |= client.decoder.lost
        else:
            client.cookie += data
            if len(client.cookie) == len(COOKIE):
                self._welcome(client)

    def _welcome(self, client: _Client) -> None:
        if not is_cookie(client.cookie):
            client.broken = True
            return
        client.ready = True
        for name in self._offers:
            for kind in _OFFERED:
                client.unsent += client.encoder.describe(name, kind, time.time())
        for name, offer in self._offers.items():
            self._send(client, name, _button_states(offer))

    def _answer(self, client: _Client, message: Message) -> None:
        if (offer := self._offers.get(message.sender)) is None:
            return
        layouts = messages.LAYOUTS
        replies: list[tuple[str, bytes]] = []
        # Poses go out already corrected, so the transforms that a client may ask for change nothing.
        if message.kind == messages.PING:
            replies = [*_button_states(offer), (messages.PONG, b"")]
        elif message.kind == messages.ASK_TO_ROOM:
            replies = [(messages.TO_ROOM, layouts[messages.TO_ROOM].pack(*IDENTITY.row()))]
        elif message.kind == messages.ASK_UNIT_TO_SENSOR:
            kind = messages.UNIT_TO_SENSOR
            replies = [
                (kind, layouts[kind].pack(sensor, *IDENTITY.row())) for sensor in sorted(offer.sensors)
            ]
        elif message.kind == messages.ASK_WORKSPACE:
            replies = [(messages.WORKSPACE, layouts[messages.WORKSPACE].pack(*_WORKSPACE))]
        self._send(client, message.sender, replies)
        self.on_message(message)

    def _send(self, client: _Client, name: str, encoded: list[tuple[str, bytes]]) -> None:
        if client.broken:
            return
        now, port, datagrams = time.time(), client.decoder.udp_port, [b""]
        for kind, payload in encoded:
            frame = client.encoder.message(name, kind, payload, now)
            if port is None or kind not in _BY_DATAGRAM:
                client.unsent += frame
            elif len(datagrams[-1]) + len(frame) <= MAX_DATAGRAM:
                datagrams[-1] += frame
            else:
                datagrams.append(frame)
        for datagram in filter(None, datagrams):
            with suppress(OSError):
                self._requests.sendto(datagram, (client.peer[0], port))
        self._flush(client)

    def _flush(self, client: _Client) -> None:
        try:
            if client.unsent:
                del client.unsent[: client.stream.send(client.unsent)]
        except BlockingIOError:
            client.broken |= len(client.unsent) > MAX_UNSENT
        except OSError:
            client.broken = True

    def _drop_broken(self) -> None:
        for client in list(self._clients.values()):
            if client.broken or (not client.ready and time.monotonic() - client.since > _HANDSHAKE_SECONDS):
                del self._clients[client.stream]
                client.stream.close()
                if client.ready and not self.client_count:
                    self.on_empty()


def _button_states(offer: _Offer) -> list[tuple[str, bytes]]:
    states = [button in offer.down for button in range(offer.button_count)]
    return (
        [(messages.BUTTON_STATES, struct.pack(f">{len(states) + 1}i", len(states), *states))]
        if states
        else []
    )


def _bind(host: str, port: int, tries: int = 20) -> tuple[socket.socket, socket.socket]:
    """TCP and UDP on the same port number."""
    listener, requests = None, socket.socket(type=socket.SOCK_DGRAM)
    try:
        listener = socket.create_server((host, port))
        requests.bind(listener.getsockname())
    except (OSError, UnicodeError, TypeError) as error:
        for source in filter(None, (listener, requests)):
            source.close()
        if getattr(error, "errno", None) not in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(f"--host {host}: this machine has no such address. 0.0.0.0 means all.") from None
        if port == 0 and tries:
            return _bind(host, port, tries - 1)
        raise WorkbenchError(f"port {port} is in use or reserved. Choose another with --port.") from None
    listener.setblocking(False)
    requests.setblocking(False)
    return listener, requests
