"""Start and end the simulation process."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

import msgspec
import zmq

from vrworkbench.errors import LOG, WorkbenchError
from vrworkbench.scene.model import Scene
from vrworkbench.transport.link import Address

_LONGEST_SOCKET_PATH = 90


class Orders(msgspec.Struct):
    scene: Scene
    address: Address


class SimulationProcess:
    """A context manager. The process also ends by itself if this one dies."""

    def __init__(self, scene: Scene) -> None:
        # Only this user can enter the folder, and so only this user can reach the sockets in it.
        too_long = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_SOCKET_PATH - 30 and os.name == "posix"
        self._folder = Path(tempfile.mkdtemp(prefix="vrworkbench-", dir="/tmp" if too_long else None))
        self.address = Address(self._endpoint("messages"), self._endpoint("snapshots"))
        (self._folder / "orders").write_bytes(msgspec.msgpack.encode(Orders(scene, self.address)))
        with (self._folder / "log").open("wb") as log:
            command = (sys.executable, "-P", "-m", "vrworkbench.server", str(self._folder))
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        self.pid = self._process.pid

    def _endpoint(self, name: str) -> str:
        if os.name == "posix" and zmq.has("ipc"):
            return f"ipc://{self._folder / name}"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # It holds nothing that needs saving, and a kill also ends a process that is stopped or stuck.
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def check(self) -> None:
        """Raise an error if the process has died."""
        status = self._process.poll()
        if status is not None:
            log = (self._folder / "log").read_text(errors="replace").strip()
            LOG.debug("%s", log)
            cause = (
                f"killed by signal {-status}" if status < 0 else log.rpartition("\n")[2] or f"status {status}"
            )
            raise WorkbenchError(f"the simulation process ended ({cause}). Start the program again.")
