"""A slow network on loopback: a TCP relay that delays, with jitter, and counts what passes."""

import queue
import random
import socket
import threading
import time
from contextlib import suppress

from msgspec.structs import replace


class Relay:
    """Each piece takes half of `round_trip`, give or take `jitter`, and none overtakes another."""

    def __init__(self, address, round_trip=0.0, jitter=0.0, keep=False):
        self.passed = {"up": 0, "down": 0}
        self.pieces = {"up": 0, "down": 0}
        self.seen = bytearray() if keep else None
        self._delay = lambda draw=random.Random(1).uniform: round_trip / 2 + draw(-jitter, jitter)  # noqa: B008
        self._port = int(address.endpoint.rpartition(":")[2])
        self._server = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.address = replace(address, endpoint=f"tcp://127.0.0.1:{self._server.getsockname()[1]}")
        _spawn(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._server)
        self.cut()

    def cut(self):
        """Break every connection; new ones are still accepted."""
        while self._sockets:
            _hang_up(self._sockets.pop())

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._server.accept()[0]
                try:
                    far = socket.create_connection(("127.0.0.1", self._port))
                except OSError:
                    near.close()
                    continue
                self._sockets += (near, far)
                for source, target, way in ((near, far, "up"), (far, near, "down")):
                    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    pipe = queue.SimpleQueue()
                    _spawn(self._read, source, pipe, way)
                    _spawn(self._write, target, pipe)

    def _read(self, source, pipe, way):
        with suppress(OSError):
            while piece := source.recv(2**16):
                self.passed[way] += len(piece)
                self.pieces[way] += 1
                if self.seen is not None:
                    self.seen += piece
                pipe.put((time.monotonic() + self._delay(), piece))
        pipe.put((0.0, b""))

    def _write(self, target, pipe):
        with suppress(OSError):
            while (entry := pipe.get())[1]:
                time.sleep(max(entry[0] - time.monotonic(), 0.0))
                target.sendall(entry[1])
        _hang_up(target)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()


def _spawn(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()
