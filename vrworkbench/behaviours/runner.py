"""The host's end of the process that runs its scripts. Nothing here waits for it, unless asked to."""

import math
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import msgspec

from vrworkbench.behaviours.messages import Begin, ToHost, ToRunner, framed, take_frame
from vrworkbench.errors import LOG

_FAREWELL_SECONDS = 0.5
_PIECE_BYTES = 2**16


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
        assert self._process.stdin and self._process.stdout
        # No threads: one that is put off while it holds the interpreter would hold up the step.
        self._pipes = self._to, self._from = self._process.stdin, self._process.stdout
        for pipe in self._pipes:
            os.set_blocking(pipe.fileno(), False)
        self._outgoing, self._incoming = bytearray(), bytearray()
        self._decoder: msgspec.msgpack.Decoder[ToHost] = msgspec.msgpack.Decoder(ToHost)
        self.send(begin)

    def send(self, message: ToRunner) -> None:
        self._outgoing += framed(message)
        self._write()

    def receive(self, wait: float | None = 0.0) -> ToHost | None:
        """Raises `RunnerEnded`, with the cause, if the process has."""
        deadline = math.inf if wait is None else time.monotonic() + wait
        while (frame := take_frame(self._incoming)) is None:
            self._write()
            try:
                if not (content := os.read(self._from.fileno(), _PIECE_BYTES)):
                    raise RunnerEnded(self._cause())
                self._incoming += content
            except BlockingIOError:
                if (left := deadline - time.monotonic()) <= 0:
                    return None
                self._await_pipes(min(left, 1.0))
        return self._decoder.decode(frame)

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.close()
        if self._process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_FAREWELL_SECONDS)
            if os.name == "posix":
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        self._log.close()

    def _write(self) -> None:
        with suppress(OSError):  # the pipe is full, or else reading will find that the process has ended
            while self._outgoing and (count := os.write(self._to.fileno(), self._outgoing[:_PIECE_BYTES])):
                del self._outgoing[:count]

    def _await_pipes(self, seconds: float) -> None:
        if not hasattr(select, "poll"):
            time.sleep(0.0005)
            return
        poll = select.poll()
        poll.register(self._from, select.POLLIN)
        if self._outgoing:
            poll.register(self._to, select.POLLOUT)
        poll.poll(1000 * seconds)

    def _cause(self) -> str:
        self._log.seek(0)
        log = self._log.read().decode(errors="replace").strip()
        LOG.debug("%s", log)
        return log.rpartition("\n")[2][:300] or "killed"
