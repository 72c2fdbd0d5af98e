"""Messages on a pipe to a worker process, each after its length."""

import struct
from typing import IO


def send(stream: IO[bytes], content: bytes | memoryview) -> None:
    stream.write(struct.pack("<Q", len(content)))
    stream.write(content)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Raises EOFError once the other end has gone."""
    header = stream.read(8)
    if len(header) == 8:
        (length,) = struct.unpack("<Q", header)
        if len(content := stream.read(length)) == length:
            return content
    raise EOFError
