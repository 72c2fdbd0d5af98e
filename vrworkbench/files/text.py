"""Read files as editors and spreadsheets really save them."""

import codecs
import stat
from pathlib import Path

from vrworkbench.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole of a regular file of at most `limit` bytes."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path}: this is a folder. Name a file.")
        if status.st_size <= limit:
            with path.open("rb") as file:
                # A pipe has no size, so the limit also bounds the reading.
                data = file.read() if stat.S_ISREG(status.st_mode) else file.read(limit + 1)
            if len(data) <= limit:
                return data
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check its name and folder.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({cause}). Check its name and permissions.") from None
    raise InputError(f"{path}: larger than the limit of {limit / 2**20:g} MiB. Use a smaller file.")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 text, with every line end turned into a line feed."""
    data = read_bytes(path, limit)
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path}: this is a workbook or an archive. Save it as plain text or CSV.")
    try:
        text = _decode(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start}: not valid text. Save the file as UTF-8.") from None
    text = text.rstrip("\0\x1a").lstrip("\ufeff")
    if "\0" in text:
        raise InputError(f"{path}: this is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    start = data[:400]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(start) / 3:
            return data.decode(encoding)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def find_beside(folder: Path, name: str) -> Path:
    """The file that `name` means from `folder`, allowing for Windows' backslashes and letter case."""
    try:
        if (folder / name).exists():
            return folder / name
        found = folder
        for step in Path(name.replace("\\", "/")).parts:
            alike = []
            if found.is_dir() and not (found / step).exists():
                alike = [entry for entry in found.iterdir() if entry.name.casefold() == step.casefold()]
            found = alike[0] if len(alike) == 1 else found / step
    except OSError as error:
        raise InputError(
            f"{folder}: cannot look for {name[:80]!r} ({error.strerror}). Check the name."
        ) from None
    return found
