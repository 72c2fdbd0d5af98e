"""A lock that ends with its process, which tells a live session's files from those of a killed one."""

from pathlib import Path
from typing import IO


def take(lock: IO[bytes]) -> bool:
    """Whether no other process has it. Where files cannot be locked, none has."""
    try:
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        return not isinstance(error, BlockingIOError)
    return True


def is_taken(path: Path) -> bool:
    try:
        with path.open("rb+") as lock:
            return not take(lock)
    except OSError:
        return False
