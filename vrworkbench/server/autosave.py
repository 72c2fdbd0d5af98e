"""Each session's last state on disk, and the one that a killed program left behind."""

import hashlib
import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from vrworkbench.cad.portable import scene_title
from vrworkbench.errors import WorkbenchError, warn
from vrworkbench.files.folders import data_folder
from vrworkbench.files.locks import is_locked, take_lock
from vrworkbench.scene.saving import SUFFIX, write_autosave

KEPT_SESSIONS = 10  # of each scene
_CLOSED = f"-closed{SUFFIX}"


class Autosave:
    """One session's. It keeps a lock while the session lives, which tells it from one that was killed."""

    def __init__(self, source: str) -> None:
        self._source = os.path.realpath(source)
        self.path = _folder(source) / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}{SUFFIX}"
        self._lock: IO[bytes] | None = None

    def write(self, state: bytes) -> None:
        try:
            if self._lock is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                for old in _ended(self._source)[KEPT_SESSIONS - 1 :]:
                    _remove(old)
                self._lock = self.path.with_suffix(".lock").open("wb")
                take_lock(self._lock)
            write_autosave(self.path, state, self._source)
        except (OSError, WorkbenchError) as error:
            warn(f"Autosave has failed, and will be tried again. {error}")

    def close(self, orderly: bool) -> None:
        """After an orderly end the file stays, but is not offered."""
        if self._lock:
            if orderly:
                set_aside(self.path)
            self._lock.close()


def left_behind(source: str) -> Path | None:
    """The newest autosave of a session of this scene that did not end in order."""
    return next((path for path in _ended(source) if not path.name.endswith(_CLOSED)), None)


def last_session(source: str) -> Path | None:
    return left_behind(source) or next(iter(_ended(source)), None)


def set_aside(path: Path) -> None:
    """Keep an autosave, but offer it no more."""
    if not path.name.endswith(_CLOSED):
        with suppress(OSError):
            path.replace(path.with_name(path.stem + _CLOSED))
        _remove(path)


def _folder(source: str) -> Path:
    path = os.path.realpath(source)
    title = re.sub(r"[^\w-]+", "-", scene_title(path))[:40]
    return data_folder() / "autosaves" / f"{title}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"


def _ended(source: str) -> list[Path]:
    """The autosaves of sessions that are over, newest first."""
    times = {}
    for path in _folder(source).glob(f"*{SUFFIX}"):
        with suppress(OSError):
            times[path] = path.stat().st_mtime
    ended = (path for path in times if not is_locked(path.with_suffix(".lock")))
    return sorted(ended, key=times.__getitem__, reverse=True)


def _remove(path: Path) -> None:
    for file in (path, path.with_suffix(".lock"), *path.parent.glob(f".{path.name}.*.partial")):
        with suppress(OSError):
            file.unlink()
