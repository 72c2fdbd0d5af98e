"""The folder that holds a simulation's socket and keys. Only its user can enter it."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from vrworkbench.files.locks import is_locked, take_lock

_PREFIX = "vrworkbench-"
_LOCK = "session.lock"
_LONGEST_PARENT = 60  # a socket's path has a limit


class PrivateFolder:
    """Making one clears away those that this user's killed sessions left."""

    def __init__(self) -> None:
        too_long = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_PARENT and os.name == "posix"
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir="/tmp" if too_long else None))
        # It gets its name once it is locked, so that no other session takes it for abandoned.
        self._lock = (self.path / "locking").open("wb")
        take_lock(self._lock)
        with suppress(OSError):
            (self.path / "locking").rename(self.path / _LOCK)
        if is_locked(self.path / _LOCK):  # else this file system has no locks to go by
            self._clear_abandoned()

    def close(self) -> None:
        self._lock.close()
        shutil.rmtree(self.path, ignore_errors=True)

    def _clear_abandoned(self) -> None:
        for folder in self.path.parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                own = folder.lstat().st_uid == self.path.stat().st_uid
                if own and (folder / _LOCK).is_file() and not is_locked(folder / _LOCK):
                    shutil.rmtree(folder)
