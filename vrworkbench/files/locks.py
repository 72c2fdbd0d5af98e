"""A lock on a file, which ends with its process however that ends."""

import sys
from pathlib import Path
from typing import IO


def take_lock(file: IO[bytes]) -> bool:
    """Whether no other process has it. Where files cannot be locked, none has."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb+") as file:
            return not take_lock(file)
    except OSError:
        return False
