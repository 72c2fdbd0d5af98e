"""One device of a VRPN server, in TCP-only or call-back mode."""

import math
import socket
import threading
import time
from contextlib import suppress

from vrworkbench.spatial.units import METRES_PER_UNIT
from vrworkbench.tracking.address import Address
from vrworkbench.tracking.driver import Driver, Fault, wait_for_any
from vrworkbench.tracking.reports import Report, printable
from vrworkbench.tracking.vrpn import dialling, messages
from vrworkbench.tracking.vrpn.frames import (
    DEFAULT_PORT,
    MAX_NAME,
    UDP_DESCRIPTION,
    FrameDecoder,
    FrameEncoder,
    Message,
)
from vrworkbench.tracking.vrpn.messages import ForceField
from vrworkbench.tracking.vrpn.replay import ReplayDriver

FORCE_TIMEOUT = 0.25
_PING_INTERVAL = 1.0
_DEAD_AFTER = 4.0
_DEAD_AFTER_WITHOUT_PONGS = 15.0
_RESYNCHRONISE_WITHIN = 0.5
_MAX_DATAGRAMS_AT_ONCE = 256
_MAX_UNSENT = 65536


def make_driver(address: Address) -> Driver:
    name, at, server = address.target.partition("@")
    if not (name and at and server):
        raise address.error("it needs a device's name and a server. Use vrpn:Tracker0@tcp://host:3883.")
    if len(name.encode()) > MAX_NAME:
        raise address.error(f"the device's name is over VRPN's limit of {MAX_NAME} bytes. Shorten it.")
    if server.casefold().startswith("file:"):
        return ReplayDriver(address, name, server[5:].removeprefix("//"))
    return VrpnDriver(address, name, server)


class VrpnDriver(Driver):
    def __init__(self, address: Address, name: str, server: str) -> None:
        super().__init__()
        address.allow("unit")
        self._metres = METRES_PER_UNIT[address.choice("unit", METRES_PER_UNIT, "m")]
        scheme, _, server = server.rpartition("://")
        self._host, colon, port = server.rstrip("/").partition(":")
        if scheme.casefold() not in ("", "tcp", "x-vrpn") or not self._host or ":" in port:
            raise address.error("the server must be host[:port] or tcp://host[:port], by name or IPv4.")
        self._name = name
        self._port = address.port(port) if colon else DEFAULT_PORT
        self._tcp_only = scheme.casefold() == "tcp"
        self._stream: socket.socket | None = None
        self._datagrams: socket.socket | None = None
        self._server_ip = ""
        self._sending = threading.Lock()
        self._force_until: float | None = None
        self._forced = False
        self.force_fault_at = -math.inf  # when the force device last reported one
        self._forget()

    def connect(self) -> None:
        ip = dialling.resolve(self._host)
        stream = (
            dialling.call(ip, self._port)
            if self._tcp_only
            else dialling.be_called(ip, self._port, self.pause)
        )
        try:
            dialling.swap_cookies(stream, self.pause)
        except BaseException:
            stream.close()
            raise
        with self._sending:
            self._forget()
            self._stream = stream
            if not self._tcp_only:
                self._open_datagrams(stream)
        if self._forced:
            # With another client connected, the server will have kept our last field.
            self.set_force(None)

    def wait(self) -> None:
        wait_for_any([source for source in (self._stream, self._datagrams) if source])

    def read(self, now: float) -> list[Report]:
        # The stream comes first, since it describes the ids that datagrams use.
        received, closed = self._read_stream(now)
        received += self._read_datagrams(now)
        reports: list[Report] = []
        for message in received:
            if message.sender == self._name:
                self._kinds_heard.add(message.kind)
                reports += messages.to_reports(message, self._metres)
                if messages.is_force_fault(message):
                    self.force_fault_at = now
        if closed and not received:
            raise Fault(f"link: the server closed the connection. {self._names_hint()}Check that it runs.")
        self._keep_house(now)
        return reports

    def set_force(self, field: ForceField | None) -> None:
        """Replace a force device's field; None stops it. So does `FORCE_TIMEOUT` without another call.

        Fields go by TCP, so that none can overtake a stop.
        """
        if field and not all(abs(value) < 1e9 for value in field.values()):
            field = None
        self._forced = True
        self._force_until = time.monotonic() + FORCE_TIMEOUT if field else None
        values = (field.in_unit(self._metres) if field else ForceField()).values()
        self._send(messages.FORCE_FIELD, messages.LAYOUTS[messages.FORCE_FIELD].pack(*values))

    def silence(self) -> str:
        if self._stream is None:
            return f"host: {self._host} has not answered on port {self._port}. Check that the server runs."
        if not self._kinds_heard and self._name not in (self._offered or self._decoder.senders.values()):
            offered = self._names_hint() or "It offers no names at all. "
            return f'device name: the server has no "{self._name}". {offered}Letter case counts.'
        # A stock server lists any name that a client has ever used, so a listed one may not be real.
        doubt = "" if self._kinds_heard else ", and the device name"
        firewall = "" if self._tcp_only else "If a firewall may block UDP, put tcp:// before the host."
        return (
            f'silence: the server lists "{self._name}" but sends no data for it. Check that the tracker is '
            f"on and its sensors are in view{doubt}. {self._names_hint()}{firewall}"
        ).strip()

    def disconnect(self) -> None:
        if self._force_until is not None:
            self.set_force(None)
        with self._sending:
            if self._stream and self._forced:
                self._linger(self._stream)
            for source in (self._stream, self._datagrams):
                if source:
                    source.close()
            self._stream = self._datagrams = None

    def _forget(self) -> None:
        self._decoder, self._encoder = FrameDecoder(), FrameEncoder()
        self._kinds_heard: set[str] = set()
        self._offered: list[str] | None = None
        self._unsent = b""
        self._heard = self._sound = time.monotonic()
        # The server's own names are heard first, before our ping adds this one to them.
        self._ping_at = self._heard + 0.5
        self._pings = 0

    def _names_hint(self) -> str:
        names = [name for name in self._decoder.senders.values() if name not in (self._name, "VRPN Control")]
        if self._kinds_heard - {messages.PONG} or not names:
            return ""
        return f"The names on offer are: {', '.join(map(printable, names[:24]))}. "

    def _open_datagrams(self, stream: socket.socket) -> None:
        own, self._server_ip = stream.getsockname()[0], stream.getpeername()[0]
        self._datagrams = socket.socket(type=socket.SOCK_DGRAM)
        self._datagrams.bind((own, 0))
        self._datagrams.setblocking(False)
        port = self._datagrams.getsockname()[1]
        self._unsent += self._encoder.frame(port, UDP_DESCRIPTION, f"{own}\0".encode(), time.time())
        self._flush()

    def _read_stream(self, now: float) -> tuple[list[Message], bool]:
        try:
            data = self._stream.recv(65536) if self._stream else b""
        except BlockingIOError:
            return [], False
        except OSError:
            return [], True
        self._heard = now
        received = self._decoder.feed(data)
        if received or not self._decoder.lost:
            self._sound = now
        return received, not data

    def _read_datagrams(self, now: float) -> list[Message]:
        received: list[Message] = []
        if self._datagrams:
            with suppress(OSError):
                for _ in range(_MAX_DATAGRAMS_AT_ONCE):
                    data, (ip, _) = self._datagrams.recvfrom(65536)
                    if ip == self._server_ip:
                        self._heard = now
                        received += self._decoder.datagram(data)
        return received

    def _keep_house(self, now: float) -> None:
        heard, ponged = self._kinds_heard, messages.PONG in self._kinds_heard
        self.streams = messages.POSE in heard or not heard & {messages.BUTTON_STATES, messages.ANALOG}
        if not self._decoder.lost:
            self._sound = now
        elif now - self._sound > _RESYNCHRONISE_WITHIN:
            raise Fault("link: the server sent junk or an absurd length. Check its version and its log.")
        if self._force_until is not None and now > self._force_until:
            self.set_force(None)
        # A pulled cable closes nothing, so a silent server is pinged to learn whether it is still there.
        silent = now - self._heard
        if silent < _PING_INTERVAL:
            self._pings = 0
        if now >= self._ping_at and (not ponged or silent >= _PING_INTERVAL):
            self._ping_at, self._pings = now + _PING_INTERVAL, self._pings + 1
            if self._offered is None:
                self._offered = list(self._decoder.senders.values())
            self._send(messages.PING, b"")
        patience = _DEAD_AFTER if ponged or self._decoder.pending else _DEAD_AFTER_WITHOUT_PONGS
        if (silent > patience and self._pings > 1) or len(self._unsent) > _MAX_UNSENT:
            raise Fault(
                "link: the server has stopped answering. Check the network." if ponged else self.silence()
            )
        if self._unsent:
            with self._sending:
                self._flush()

    def _send(self, kind: str, payload: bytes) -> None:
        with self._sending:
            if self._stream and len(self._unsent) <= _MAX_UNSENT:
                self._unsent += self._encoder.message(self._name, kind, payload, time.time())
                self._flush()

    def _flush(self) -> None:
        # A broken link is left for reading to find, after what is still to be read.
        with suppress(OSError):
            if self._stream:
                self._unsent = self._unsent[self._stream.send(self._unsent) :]

    @staticmethod
    def _linger(stream: socket.socket) -> None:
        """Closing with data unread resets the link, which could lose the stop on its way."""
        deadline = time.monotonic() + 0.3
        with suppress(OSError):
            stream.shutdown(socket.SHUT_WR)
            stream.settimeout(0.3)
            while stream.recv(65536) and time.monotonic() < deadline:
                pass
