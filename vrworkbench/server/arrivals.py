"""Characters that stations send in, piece by piece. A thread checks and stores them, so no step waits."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.geometry.character import MAX_PACKED_BYTES, unpack
from vrworkbench.protocol.avatars import NO_ROOM, SendCharacter
from vrworkbench.scene import mesh_store
from vrworkbench.server.peers import Peer

MAX_SENT_BYTES = 256 * 2**20  # by everyone together, while the scene is open


@dataclass
class _Parcel:
    digest: str
    size: int
    pieces: list[bytes] = field(default_factory=list)
    received: int = 0


class Arrivals:
    def __init__(self) -> None:
        self._open: dict[Peer, _Parcel] = {}
        self._checking: deque[tuple[Peer, _Parcel, Future[bytes]]] = deque()
        self._kept: dict[str, int] = {}  # sizes, by digest
        self._checker = ThreadPoolExecutor(1, "character checker")

    def receive(self, peer: Peer, sent: SendCharacter) -> None:
        """The first piece of a character that is refused raises InputError, and the rest are dropped."""
        if sent.offset == 0:
            self.forget(peer)
            self._open[peer] = self._admitted(sent)
        parcel = self._open.get(peer)
        if parcel is None or (parcel.digest, parcel.received) != (sent.digest, sent.offset) or not sent.piece:
            return
        parcel.pieces.append(sent.piece)
        parcel.received += len(sent.piece)
        if parcel.received >= parcel.size:
            self.forget(peer)
            self._checking.append((peer, parcel, self._checker.submit(_stored, parcel)))

    def forget(self, peer: Peer) -> None:
        self._open.pop(peer, None)

    def checked(self) -> Iterator[tuple[Peer, str, bytes | WorkbenchError]]:
        """Each sender and digest, with the character or with why it is refused."""
        while self._checking and self._checking[0][2].done():
            peer, parcel, future = self._checking.popleft()
            try:
                outcome: bytes | WorkbenchError = future.result()
                self._kept[parcel.digest] = parcel.received
            except WorkbenchError as error:
                outcome = error
            yield peer, parcel.digest, outcome

    def _admitted(self, sent: SendCharacter) -> _Parcel:
        if not (mesh_store.is_digest(sent.digest) and 0 < sent.size <= MAX_PACKED_BYTES):
            raise InputError(f"A character may take {MAX_PACKED_BYTES // 2**20} MiB. Use a lighter one.")
        coming = [*self._open.values(), *(parcel for _, parcel, _ in self._checking)]
        if sum(self._kept.values()) + sum(parcel.size for parcel in coming) + sent.size > MAX_SENT_BYTES:
            raise InputError(NO_ROOM)
        return _Parcel(sent.digest, sent.size)


def _stored(parcel: _Parcel) -> bytes:
    content = b"".join(parcel.pieces)[: parcel.size]
    try:
        unpack(content)
    except ValueError as error:
        raise InputError(f"The character that was sent is damaged ({error}). Send another.") from None
    mesh_store.keep(parcel.digest, content, "The character that was sent")
    return content
