"""Run Open CASCADE and Draco in a process of their own, where a crash or a hang harms nothing."""

import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from vrworkbench.errors import LOG, InputError
from vrworkbench.geometry.mesh import Indices
from vrworkbench.spatial.pose import Floats

_WORKER = (sys.executable, "-P", str(Path(__file__).with_name("native_worker.py")))
_SECONDS_AT_LEAST = 120.0
_SECONDS_PER_MEBIBYTE = 30.0
_PROGRESS_SECONDS = 3.0


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C in the middle of starting a process would leave it with nobody to end it."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def run_native(
    path: Path, arguments: Sequence[str], scratch: Path, size: int, time_limit: float | None
) -> None:
    """Run one job of the worker in `scratch`, on behalf of the user's file `path` of `size` bytes."""
    limit = time_limit or _SECONDS_AT_LEAST + _SECONDS_PER_MEBIBYTE * size / 2**20
    library = "Draco" if arguments[0] == "draco" else "Open CASCADE"
    start, log = time.monotonic(), scratch / "log"
    with ExitStack() as stack:
        with _interrupts_held(), log.open("wb") as output:
            worker = subprocess.Popen(
                [*_WORKER, *arguments], cwd=scratch, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        while worker.poll() is None:
            spent = time.monotonic() - start
            if spent >= limit:
                raise InputError(
                    f"{path}: {library} had not finished reading it after {limit:g} s. "
                    "Export it again, or allow more with: vrworkbench import --time-limit SECONDS"
                )
            try:
                worker.wait(min(max(_PROGRESS_SECONDS, spent / 10), limit - spent))
            except subprocess.TimeoutExpired:
                LOG.info("Reading %s: %.0f s so far", path.name, time.monotonic() - start)
    if worker.returncode < 0:
        cause = signal.strsignal(-worker.returncode)
        raise InputError(f"{path}: {library} crashed on it ({cause}). Export it again, or in another format.")
    if worker.returncode:
        said = re.sub(r"\x1b\[[\d;]*m|\*{2,}", "", log.read_text(errors="replace")).split("\n")
        lines = [" ".join(line.split()) for line in said if line.strip()] or ["no reason given"]
        cause = next((line for line in lines if "ERR" in line), lines[-1])[:200]
        raise InputError(
            f"{path}: {library} cannot read it ({cause}). Export it again, or in another format."
        )


def decode_draco(
    path: Path, blocks: Sequence[memoryview], time_limit: float | None
) -> list[tuple[Floats, Indices]]:
    """The vertices and faces of each compressed block."""
    with tempfile.TemporaryDirectory(prefix="vrworkbench-") as name:
        scratch = Path(name)
        np.savez(scratch / "blocks.npz", *(np.frombuffer(block, np.uint8) for block in blocks))
        run_native(path, ["draco", "blocks.npz", "meshes.npz"], scratch, sum(map(len, blocks)), time_limit)
        with np.load(scratch / "meshes.npz") as found:
            return [
                (found[f"arr_{2 * index}"], found[f"arr_{2 * index + 1}"]) for index in range(len(blocks))
            ]
