"""The sandbox's worker processes. A waiting script keeps one if there is room, or else is stored."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pydantic_monty as monty

from vrworkbench.behaviours import limits
from vrworkbench.behaviours.limits import ScriptStopped

THREADS = 4  # scripts that run at one moment
# Storing and loading makes a waking over twice as dear, but a worker costs memory. So beyond the first few,
# only scripts that keep waking get one.
RESIDENTS, MOST_RESIDENTS = 128, 1024
CPU_CLOCK = sys.platform == "linux"  # elsewhere the sandbox has only the wall's

_REGULAR_TURNS = 4
_MEMORY_SHARE = 1 / 16
_WORKER_BYTES, _WORKER_FILES, _WORKER_TASKS, _SPARE_FILES = 2**20, 3, 2, 64


class Workers:
    def __init__(self) -> None:
        self._room = _room()
        self._residents = 0
        self._stored: dict[object, bytes] = {}
        self._stored_bytes = 0
        self._lock = threading.Lock()
        self.pool = monty.Monty(
            min_processes=0,
            max_processes=self._room + THREADS,
            execution_clock="cpu" if CPU_CLOCK else "wall",
            request_timeout=120,
            turn_duration_limit_grace=0.1,
            max_checkouts_per_worker=None,
        ).__enter__()

    def admit(self, turns: int) -> bool:
        """Whether a script that has had so many turns may keep its worker, until it calls `vacate`."""
        with self._lock:
            admitted = self._residents < (
                self._room if turns >= _REGULAR_TURNS else min(self._room, RESIDENTS)
            )
            self._residents += admitted
            return admitted

    def vacate(self) -> None:
        with self._lock:
            self._residents -= 1

    def store(self, owner: object, state: bytes) -> None:
        with self._lock:
            if self._stored_bytes + len(state) > limits.STORED_BYTES:
                raise ScriptStopped(
                    f"all scripts together went over the limit of {limits.STORED_BYTES >> 20} MiB. Keep less."
                )
            self._stored[owner] = state
            self._stored_bytes += len(state)

    def take(self, owner: object) -> bytes:
        with self._lock:
            state = self._stored.pop(owner, b"")
            self._stored_bytes -= len(state)
            return state


def _room() -> int:
    """How many workers there are memory, open files and processes for, in a container too."""
    if sys.platform != "linux":
        return RESIDENTS // 4  # the usual limit on open files is low there
    import resource

    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    files, tasks = (resource.getrlimit(each)[0] for each in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    memories = [memory, *_group_limits("memory.max", "memory/memory.limit_in_bytes")]
    task_counts = [*_group_limits("pids.max", "pids/pids.max"), *([tasks] if tasks >= 0 else [])]
    rooms = [
        MOST_RESIDENTS,
        int(min(memories) * _MEMORY_SHARE / _WORKER_BYTES),
        (files - _SPARE_FILES) // _WORKER_FILES,
        *(count // 4 // _WORKER_TASKS for count in task_counts),
    ]
    return max(0, min(rooms))


def _group_limits(*names: str) -> list[int]:
    found = []
    for name in names:
        with suppress(OSError, ValueError):
            found.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return found
