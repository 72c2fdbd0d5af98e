"""The only way that a reader opens files: inside one folder, with a record of what it read."""

import hashlib
import os
import re
from pathlib import Path, PureWindowsPath

from vrworkbench.cad.readers import limits
from vrworkbench.errors import InputError
from vrworkbench.files.text import find_beside, read_bytes


def digest(*pieces: bytes | memoryview) -> str:
    hashed = hashlib.sha256()
    for piece in pieces:
        hashed.update(piece)
    return hashed.hexdigest()[:32]


def fingerprint(path: Path) -> str:
    """The digest of a file's content; empty if there is no such file."""
    try:
        return digest(read_bytes(path, limits.MAX_FILE_BYTES)) if path.is_file() else ""
    except InputError:
        return ""


class Folder:
    def __init__(self, root: Path, time_limit: float | None = None) -> None:
        self.root = Path(os.path.realpath(root))
        self.time_limit = time_limit  # for a native library, in seconds; by default it suits the file's size
        self.referred: set[Path] = set()  # files that other files named, found or not

    def read(self, path: Path) -> bytes:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(f"{path}: this is a device or a pipe. Name an ordinary file.")
        data = read_bytes(path, limits.MAX_FILE_BYTES)
        if not data:
            raise InputError(f"{path}: the file is empty. Export or copy it again.")
        return data

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def find(self, referrer: Path, name: str) -> Path:
        """The file that `referrer` names. A path on the exporter's computer means that name here."""
        shown = name[:200]
        if "\0" in name or re.match(r"(?!file:)[a-z][a-z0-9+.-]+://", name, re.IGNORECASE):
            raise InputError(
                f'{referrer}: it refers to "{shown}", and nothing is read from a network. '
                "Export it as one file, or with its files beside it."
            )
        beside = Path(os.path.realpath(referrer.parent))
        written = PureWindowsPath(re.sub(r"^file:/*", "/", name, flags=re.IGNORECASE))
        inside = not written.anchor and Path(os.path.normpath(beside / written.as_posix())).is_relative_to(
            self.root
        )
        for candidate in (name, written.name) if inside else (written.name,):
            path = find_beside(beside, candidate)
            if not self.holds(path):
                inside = False
                continue
            self.referred.add(path)
            if path.is_file():
                return path
        if inside:
            raise InputError(
                f'{referrer}: it refers to "{shown}", which is missing. Put that file beside it.'
            )
        raise InputError(
            f'{referrer}: it refers to "{shown}", which is outside its own folder and so is not read. '
            "Copy that file in beside it."
        )
