"""The two ways of reaching a VRPN server, up to the exchange of cookies. Each failure names its step."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

from vrworkbench.tracking.driver import Fault, wait_for_any
from vrworkbench.tracking.reports import printable
from vrworkbench.tracking.vrpn.frames import COOKIE, is_cookie

Pause = Callable[[float], None]

_PATIENCE = 3.0
_ASK_AGAIN_AFTER = 2.0


def resolve(host: str) -> str:
    try:
        return socket.gethostbyname(host)
    except (OSError, UnicodeError):
        raise Fault(f'host: "{host}" is not known. Check its spelling, or give its IPv4 address.') from None


def call(ip: str, port: int) -> socket.socket:
    try:
        stream = socket.create_connection((ip, port), _PATIENCE)
    except ConnectionRefusedError:
        raise _refused(ip, port) from None
    except OSError as error:
        raise _unreachable(ip, error) from None
    if stream.getsockname() == stream.getpeername():
        # Calling a closed port of one's own machine can, by chance, connect a socket to itself.
        stream.close()
        raise _refused(ip, port)
    return stream


def be_called(ip: str, port: int, pause: Pause) -> socket.socket:
    """Ask by UDP to be called back, and take only the server's call."""
    with socket.socket(type=socket.SOCK_DGRAM) as asking, socket.socket() as listener:
        try:
            asking.connect((ip, port))
            own = asking.getsockname()[0]
            listener.bind((own, 0))
            listener.listen()
            for source in (asking, listener):
                source.setblocking(False)
            for _ in range(2):
                asking.send(f"{own} {listener.getsockname()[1]}\0".encode())
                deadline = time.monotonic() + _ASK_AGAIN_AFTER
                while time.monotonic() < deadline:
                    pause(0)
                    wait_for_any([asking, listener])
                    with suppress(BlockingIOError):
                        stream, (caller, _) = listener.accept()
                        if caller in (ip, own):
                            return stream
                        stream.close()
                    with suppress(BlockingIOError):
                        asking.recv(1)
        except (ConnectionRefusedError, ConnectionResetError):
            raise _refused(ip, port) from None
        except OSError as error:
            raise _unreachable(ip, error) from None
    raise Fault(
        f"port: {ip} does not call back from port {port}. Check that the server runs; if a firewall may be "
        "in the way, put tcp:// before the host."
    )


def swap_cookies(stream: socket.socket, pause: Pause) -> None:
    stream.setblocking(False)
    cookie, deadline = b"", time.monotonic() + _PATIENCE
    with suppress(OSError):
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stream.send(COOKIE)
    while len(cookie) < len(COOKIE):
        pause(0)
        wait_for_any([stream])
        try:
            data = stream.recv(len(COOKIE) - len(cookie))
        except BlockingIOError:
            if time.monotonic() < deadline:
                continue
            break
        except OSError:
            break
        if not data:
            break
        cookie, deadline = cookie + data, time.monotonic() + _PATIENCE
    if len(cookie) < len(COOKIE) or not is_cookie(cookie):
        said = f'it said "{printable(cookie.decode("latin-1"))}"' if cookie else "it said nothing"
        raise Fault(f"handshake: what listens there is not a VRPN 07 server ({said}). Check the port.")


def _refused(ip: str, port: int) -> Fault:
    return Fault(f"port: {ip} refused the connection to port {port}. Start the server, or correct the port.")


def _unreachable(ip: str, error: OSError) -> Fault:
    cause = error.strerror or error
    return Fault(
        f"host: {ip} cannot be reached ({cause}). Check that it is on, the network and the firewall."
    )
