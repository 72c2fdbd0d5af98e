"""Listen for a DTrack controller, which sends to a port chosen in its own settings."""

import errno
import socket
from contextlib import suppress

from vrworkbench.site.devices import MAX_SENSORS
from vrworkbench.tracking.address import Address
from vrworkbench.tracking.driver import Driver, Fault, wait_for_any
from vrworkbench.tracking.dtrack.codec import DTrackDecoder
from vrworkbench.tracking.reports import Report
from vrworkbench.tracking.vrpn.dialling import resolve

_MAX_DATAGRAMS_AT_ONCE = 32


class DTrackDriver(Driver):
    """A bare port is heard on loopback alone; naming the controller or an interface opens it further."""

    def __init__(self, address: Address) -> None:
        super().__init__()
        address.allow("bodies", "from")
        self._interface, _, port = address.target.rpartition(":")
        self._port = address.port(port)
        self._controller = address.options.get("from")
        self._bodies = (
            int(address.number("bodies", 0, 0, MAX_SENSORS)) if "bodies" in address.options else None
        )
        self._decoder = DTrackDecoder(self._bodies)
        self._socket: socket.socket | None = None
        self._controller_ip: str | None = None
        self._datagrams = 0

    def connect(self) -> None:
        self._controller_ip = resolve(self._controller) if self._controller else None
        remote = self._controller_ip is not None and not self._controller_ip.startswith("127.")
        interface = resolve(self._interface) if self._interface else "" if remote else "127.0.0.1"
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
        try:
            self._socket.bind((interface, self._port))
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:
                raise Fault(
                    f"host: {interface} is not this machine's address. Use dtrack:{self._port}?from=HOST."
                ) from None
            raise Fault(
                f"port: UDP port {self._port} cannot be opened ({error.strerror}). Close the program that "
                "has it, or share the device with `devices serve`."
            ) from None

    def wait(self) -> None:
        wait_for_any([self._socket])

    def read(self, now: float) -> list[Report]:
        reports: list[Report] = []
        if self._socket:
            with suppress(BlockingIOError):
                for _ in range(_MAX_DATAGRAMS_AT_ONCE):
                    datagram, (ip, _) = self._socket.recvfrom(65536)
                    if self._controller_ip in (None, ip):
                        self._datagrams += 1
                        reports += self._decoder.feed(datagram)
        return reports

    def silence(self) -> str:
        if self._decoder.frames:
            return (
                "silence: frames have come, but none now with a body or a Flystick. Bring one into view, "
                "and check that the controller is measuring and its output includes 6d and 6df2."
            )
        if self._datagrams:
            return f"handshake: what arrives on UDP port {self._port} is not DTrack's output. Check the port."
        if not self._interface and not self._controller:
            return (
                f"silence: no data has arrived on UDP port {self._port} from this machine. To hear a "
                f"controller on the network, name it: dtrack:{self._port}?from=HOST."
            )
        return (
            f"silence: no data has arrived on UDP port {self._port}. In DTrack's output settings, send to "
            "this machine and port, start the measurement, and let the port through the firewall."
        )

    def disconnect(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None
