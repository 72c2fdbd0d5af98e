"""One connection to a host, encrypted wherever its address has keys. Sending never waits."""

from contextlib import suppress

import msgspec
import zmq
from zmq.utils.monitor import recv_monitor_message

from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.protocol.limits import MAX_HOST_MESSAGE_BYTES
from vrworkbench.protocol.session import HostMessage, Refused, StationMessage

_ENCODER = msgspec.msgpack.Encoder(enc_hook=float)  # a pose may hold NumPy's numbers
_DECODER: msgspec.msgpack.Decoder[HostMessage] = msgspec.msgpack.Decoder(HostMessage)
_WATCHED = (
    zmq.EVENT_CONNECTED
    | zmq.EVENT_HANDSHAKE_SUCCEEDED
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_DISCONNECTED
)
_HANDSHAKES_TRIED = 5
_READABLE = int(zmq.POLLIN)


class Address(msgspec.Struct, frozen=True):
    """A ZeroMQ endpoint, with the CURVE keys for it, if it needs any. `source` names it in errors."""

    endpoint: str
    server_key: str = ""
    secret: str = ""
    source: str = "the simulation"


class Line:
    """It connects again by itself. `connected` is as of the last `receive`. Not for two threads at once."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.connected = False
        self.breaks = 0  # at each, messages may have been lost
        self._ever_connected = False
        self._failed_handshakes = 0
        self._context = zmq.Context()
        self._socket = socket = self._context.socket(zmq.DEALER)
        socket.maxmsgsize = MAX_HOST_MESSAGE_BYTES
        socket.reconnect_ivl = 50 if address.secret else 10
        socket.sndhwm = 0  # a command is never dropped, however long the host pauses
        if address.secret:
            socket.ipv6 = "[" in address.endpoint
            socket.curve_serverkey = address.server_key.encode()
            socket.curve_secretkey = address.secret.encode()
            socket.curve_publickey = zmq.curve_public(address.secret.encode())
        self._monitor = socket.get_monitor_socket(_WATCHED)
        try:
            socket.connect(address.endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise InputError(
                f"{address.source}: cannot use {address.endpoint} ({error.strerror}). Check the address."
            ) from None

    def send(self, message: StationMessage) -> None:
        with suppress(zmq.Again):  # the host has shut this line out, which `receive` explains
            self._socket.send(_ENCODER.encode(message), zmq.NOBLOCK)

    def receive(self, wait: float = 0.0, most: int = 2000) -> list[HostMessage]:
        """What has arrived, after waiting up to `wait` seconds for the first. Raises if the host refuses."""
        if wait:
            self._socket.poll(round(1000 * wait))
        messages: list[HostMessage] = []
        while len(messages) < most and _readable(self._socket):
            try:
                message = _DECODER.decode(self._socket.recv())
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                raise self.garbled(error) from None
            if isinstance(message, Refused):
                reason = "".join(filter(str.isprintable, message.reason[:1000]))
                raise WorkbenchError(f"{self.address.source}: {reason}")
            messages.append(message)
        self._watch()
        return messages

    def garbled(self, cause: object) -> WorkbenchError:
        return WorkbenchError(
            f"{self.address.source}: the host sent a malformed message ({cause}). "
            "Use the same release of vrworkbench at both ends."
        )

    def close(self, linger: float = 0.0) -> None:
        self._socket.disable_monitor()
        self._monitor.close(0)
        self._socket.close(round(1000 * linger) if self.connected else 0)
        self._context.term()

    def _watch(self) -> None:
        source, endpoint = self.address.source, self.address.endpoint
        while _readable(self._monitor):
            event = recv_monitor_message(self._monitor)["event"]
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self.connected = self._ever_connected = True
            elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
                raise InputError(
                    f"{source}: the host at {endpoint} does not accept this secret. Ask for a new invitation."
                )
            elif event == zmq.EVENT_DISCONNECTED:
                self.breaks += self.connected
                self.connected = False
                self._failed_handshakes += bool(self.address.secret and not self._ever_connected)
        if self._failed_handshakes >= _HANDSHAKES_TRIED and not self._ever_connected:
            raise InputError(
                f"{source}: what listens at {endpoint} does not hold this server_key. "
                "An invitation lasts for one session: ask for a new one."
            )


def _readable(socket: "zmq.Socket[bytes]") -> bool:
    return bool(int(socket.getsockopt(zmq.EVENTS)) & _READABLE)
