"""A rank's side of MPI. Every call is polled, so a waiting node still reports that it is alive."""

import time
from collections.abc import Callable
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import psutil
from mpi4py import MPI

from vrworkbench.display.cluster.messages import Report

_HEARTBEAT_SECONDS = 0.2
# A wait within a frame is polled finely; a longer one leaves the processor to others.
_BRISK_SECONDS, _BRISK_PAUSE, _IDLE_PAUSE = 0.02, 5e-5, 0.002
_LARGEST_PIECE = 2**30  # MPI counts in 32 bits


class Peers:
    """Rank 0 is the lead: it alone talks to the station, at `address`, and passes the others' reports on."""

    def __init__(self, address: str) -> None:
        self._world = MPI.COMM_WORLD
        self.rank = self._world.rank
        self._station: Connection | None = Client(address, "AF_UNIX") if self.rank == 0 else None
        self._sending: list[tuple[Any, bytes]] = []
        self._receiving: list[tuple[Any, bytearray]] = []
        self._reported = time.monotonic()
        self.barrier()
        _unname_shared_memory()

    def next_message(self) -> bytes | bytearray:
        """The station's next message, broadcast to all."""
        data: bytes | bytearray = b""
        if station := self._station:
            self.wait(station.poll)
            data = bytearray(station.recv_bytes())
        size = np.array([len(data)], dtype=np.int64)
        self.wait(self._world.Ibcast(size, 0).Test)
        data = data or bytearray(int(size[0]))
        for start in range(0, len(data), _LARGEST_PIECE):
            self.wait(self._world.Ibcast(memoryview(data)[start : start + _LARGEST_PIECE], 0).Test)
        return data

    def barrier(self) -> None:
        self.wait(self._world.Ibarrier().Test)

    def report(self, report: Report) -> None:
        data, self._reported = msgspec.msgpack.encode(report), time.monotonic()
        if self._station:
            self._station.send_bytes(data)
        else:
            self._sending.append((self._world.Isend(data, 0), data))

    def wait(self, done: Callable[[], object]) -> None:
        began = time.monotonic()
        while True:
            self._relay()
            if (now := time.monotonic()) - self._reported > _HEARTBEAT_SECONDS:
                self.report(Report(self.rank))
            if done():
                return
            time.sleep(_BRISK_PAUSE if now - began < _BRISK_SECONDS else _IDLE_PAUSE)

    def _relay(self) -> None:
        self._sending = [sending for sending in self._sending if not sending[0].Test()]
        if self._station is None:
            return
        status = MPI.Status()
        while message := self._world.Improbe(status=status):
            buffer = bytearray(status.Get_count())
            self._receiving.append((message.Irecv(buffer), buffer))
        pending, self._receiving = self._receiving, []
        for request, buffer in pending:
            if request.Test():
                self._station.send_bytes(buffer)
            else:
                self._receiving.append((request, buffer))


def _unname_shared_memory() -> None:
    """Once every rank has mapped it. Ranks that are killed would leave it behind, and fail a later launch."""
    for mapped in psutil.Process().memory_maps():
        if mapped.path.startswith("/dev/shm/mpich_"):
            Path(mapped.path).unlink(missing_ok=True)
