"""Write a file wholly or not at all."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from vrworkbench.errors import InputError, WorkbenchError

_WRONG_PLACE = (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError)


def write_atomically(path: Path, content: bytes | str, *, secret: bool = False) -> None:
    """Replace `path`, making its folder if need be. A `secret` file is readable by its owner alone."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is a folder or a device. Name a file to write.")
        with os.fdopen(os.open(partial, flags, 0o600 if secret else 0o666), "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except _WRONG_PLACE as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None
    except OSError as error:
        raise WorkbenchError(
            f"{path}: cannot be written ({error.strerror}). Any earlier file is unchanged; "
            "free some space or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            partial.unlink()
