"""Build shapes in other processes, one for each core. Run as a module, this is such a process."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress

import numpy as np

from vrworkbench.cad.collision.storing import encode
from vrworkbench.files.framing import receive, send
from vrworkbench.geometry.mesh import Mesh

MOST_WORKERS = 8


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_WORKERS)


def build_elsewhere(meshes: Sequence[Mesh]) -> Generator[tuple[int, bytes], None, None]:
    """Each mesh's index and encoded shape, as it is finished; no bytes if its worker died of it."""
    waiting = sorted(range(len(meshes)), key=lambda index: len(meshes[index].faces))
    finished: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()

    def feed(worker: subprocess.Popen[bytes]) -> None:
        assert worker.stdin and worker.stdout
        with suppress(IndexError):
            while True:
                index, reply = waiting.pop(), b""
                with suppress(OSError, ValueError, EOFError):
                    send(worker.stdin, meshes[index].vertices.astype("<f8").tobytes())
                    send(worker.stdin, meshes[index].faces.astype("<i8").tobytes())
                    reply = receive(worker.stdout)
                finished.put((index, reply))
                if not reply:
                    return

    workers: list[subprocess.Popen[bytes]] = []
    environment = {
        **os.environ,
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
    }
    try:
        for _ in range(min(worker_count(), len(meshes))):
            # In a session of its own, a worker leaves Ctrl-C to this process, which ends it.
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,
            )
            workers.append(worker)
            threading.Thread(target=feed, args=(worker,), daemon=True).start()
        for _ in meshes:
            yield finished.get()
    finally:
        waiting.clear()
        for worker in workers:
            worker.kill()
            with suppress(OSError), worker:
                pass


def _serve() -> None:
    jobs: queue.SimpleQueue[Mesh] = queue.SimpleQueue()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native libraries may print

    def listen() -> None:
        with suppress(EOFError):
            while True:
                vertices = np.frombuffer(receive(sys.stdin.buffer), dtype="<f8").reshape(-1, 3)
                jobs.put(Mesh(vertices, np.frombuffer(receive(sys.stdin.buffer), dtype="<i8").reshape(-1, 3)))
        os._exit(0)  # the parent has gone, so stop even in the middle of a mesh

    threading.Thread(target=listen, daemon=True).start()
    try:
        from vrworkbench.cad.collision.building import build_shape

        while True:
            send(replies, encode(build_shape(jobs.get())))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
