"""A recording's index, kept on disk until the end, so that a long session's memory does not grow."""

from collections.abc import Iterator
from typing import IO

import msgspec
from mcap.records import ChunkIndex
from mcap.writer import Writer


class IndexSpool:
    """Takes the place of the list in which `writer` keeps an entry for every chunk."""

    def __init__(self, writer: Writer, file: IO[bytes]) -> None:
        self._file = file
        # mcap has no public way to do this. Were the list renamed, the only loss would be the memory.
        vars(writer)["_Writer__chunk_indices"] = self

    def append(self, entry: ChunkIndex) -> None:
        self._file.write(msgspec.json.encode(entry) + b"\n")

    def __iter__(self) -> Iterator[ChunkIndex]:
        self._file.seek(0)
        return (msgspec.json.decode(line, type=ChunkIndex) for line in self._file)
