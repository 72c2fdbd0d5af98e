"""The host's end of the process that runs its scripts. Nothing here waits for it, unless asked to."""

import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO

import msgspec

from vrworkbench.behaviours.messages import Begin, ToHost, ToRunner, read_frames, write_message
from vrworkbench.errors import LOG

_FAREWELL_SECONDS = 0.5


class RunnerEnded(Exception):
    pass


class Runner:
    """Its own process, so that no script, however large its text or its data, holds the step's thread."""

    def __init__(self, begin: Begin) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            (sys.executable, "-P", "-m", "vrworkbench.behaviours"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            process_group=0 if os.name == "posix" else None,  # it holds the workers and nothing else
        )
        self.pid = self._process.pid
        self._outgoing: queue.SimpleQueue[ToRunner | None] = queue.SimpleQueue()
        self._incoming: queue.SimpleQueue[ToHost | None] = queue.SimpleQueue()
        self.send(begin)
        for work, pipe in ((self._write, self._process.stdin), (self._read, self._process.stdout)):
            threading.Thread(target=work, args=(pipe,), name="scripts", daemon=True).start()

    def send(self, message: ToRunner) -> None:
        self._outgoing.put(message)

    def receive(self, wait: float | None = 0.0) -> ToHost | None:
        """Raises `RunnerEnded`, with the cause, if the process has."""
        if wait == 0 and self._incoming.empty():
            return None
        try:
            message = self._incoming.get(timeout=wait)
        except queue.Empty:
            return None
        if message is None:
            self._log.seek(0)
            log = self._log.read().decode(errors="replace").strip()
            LOG.debug("%s", log)
            raise RunnerEnded(log.rpartition("\n")[2][:300] or "killed")
        return message

    def close(self) -> None:
        self._outgoing.put(None)
        if self._process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_FAREWELL_SECONDS)
            if os.name == "posix":
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        self._log.close()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while message := self._outgoing.get():
                write_message(pipe, message)

    def _read(self, pipe: IO[bytes]) -> None:
        decoder: msgspec.msgpack.Decoder[ToHost] = msgspec.msgpack.Decoder(ToHost)
        try:
            with pipe:
                for frame in read_frames(pipe):
                    self._incoming.put(decoder.decode(frame))
        finally:
            self._incoming.put(None)
