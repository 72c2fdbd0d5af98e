"""VRPN's cookie, frames and name tables. Ids belong to the side that sends them."""

import struct
from typing import NamedTuple

COOKIE = b"vrpn: ver. 07.38  0\0\0\0\0\0"
DEFAULT_PORT = 3883
MAX_FRAME = 64000
MAX_DATAGRAM = 1472
MAX_NAME = 95
SENDER_DESCRIPTION, TYPE_DESCRIPTION, UDP_DESCRIPTION = -1, -2, -3

HEADER = struct.Struct(">IIIiiI")
_MAX_IDS = 2000


class Message(NamedTuple):
    sender: str
    kind: str
    seconds: int
    microseconds: int
    payload: bytes


def is_cookie(cookie: bytes) -> bool:
    return cookie.startswith(b"vrpn: ver. 07.") and cookie[18:19] in (b"0", b"1", b"2", b"3")


class Names:
    """What one peer's ids stand for. Its requests to log, and all other system messages, are ignored."""

    def __init__(self) -> None:
        self.senders: dict[int, str] = {}
        self.kinds: dict[int, str] = {}
        self.udp_port: int | None = None

    def describe(self, kind: int, number: int, payload: bytes) -> None:
        if kind == UDP_DESCRIPTION and 0 < number < 65536:
            self.udp_port = number
        elif kind in (SENDER_DESCRIPTION, TYPE_DESCRIPTION):
            table = self.senders if kind == SENDER_DESCRIPTION else self.kinds
            size = int.from_bytes(payload[:4])
            if number in table or len(table) < _MAX_IDS:
                table[number] = payload[4 : 4 + min(size, 256)].partition(b"\0")[0].decode(errors="replace")


class FrameDecoder(Names):
    """Reads what follows the cookie. After an absurd length it is `lost` until it finds a sound header."""

    def __init__(self) -> None:
        super().__init__()
        self.pending = b""
        self.lost = False

    def feed(self, data: bytes) -> list[Message]:
        """The next piece of the TCP stream."""
        buffer, at = self.pending + data, 0
        messages: list[Message] = []
        while True:
            if self.lost:
                at = self._find_header(buffer, at)
            if self.lost:
                break
            at, self.lost = self._frames(buffer, at, messages)
            if not self.lost:
                break
            at += 1
        self.pending = buffer[at:]
        return messages

    def datagram(self, data: bytes) -> list[Message]:
        messages: list[Message] = []
        self._frames(data + bytes(-len(data) % 8), 0, messages)
        return messages

    def _frames(self, buffer: bytes, at: int, messages: list[Message]) -> tuple[int, bool]:
        """Where the whole frames end, and whether junk stands there."""
        senders, kinds, end = self.senders, self.kinds, len(buffer)
        while end - at >= HEADER.size:
            size, seconds, microseconds, sender, kind, _ = HEADER.unpack_from(buffer, at)
            if not HEADER.size <= size <= MAX_FRAME:
                return at, True
            padded = size + -size % 8
            if at + padded > end:
                break
            payload = buffer[at + HEADER.size : at + size]
            if kind < 0:
                self.describe(kind, sender, payload)
            elif sender in senders and kind in kinds:
                messages.append(Message(senders[sender], kinds[kind], seconds, microseconds, payload))
            at += padded
        return at, False

    def _find_header(self, buffer: bytes, at: int) -> int:
        last = len(buffer) - HEADER.size
        while 0 <= (found := buffer.find(b"\0\0", at)) <= last:
            size, _, microseconds, sender, kind, _ = HEADER.unpack_from(buffer, found)
            described = sender in self.senders and kind in self.kinds
            describing = kind in (SENDER_DESCRIPTION, TYPE_DESCRIPTION) and 0 <= sender < _MAX_IDS
            if (described or describing) and HEADER.size <= size <= MAX_DATAGRAM and microseconds < 10**6:
                self.lost = False
                return found
            at = found + 1
        return max(at, last + 1)


class FrameEncoder:
    """Numbers the names that it is given. An id's description must go out, by TCP, before its first use."""

    def __init__(self) -> None:
        self.senders: dict[str, int] = {}
        self.kinds: dict[str, int] = {}
        self._sequence = 0

    def describe(self, sender: str, kind: str, time: float) -> bytes:
        """The descriptions that these names still need."""
        frames = b""
        for name, table, description in (
            (sender, self.senders, SENDER_DESCRIPTION),
            (kind, self.kinds, TYPE_DESCRIPTION),
        ):
            if name not in table:
                table[name] = len(table)
                text = name.encode() + b"\0"
                frames += self.frame(table[name], description, len(text).to_bytes(4) + text, time)
        return frames

    def message(self, sender: str, kind: str, payload: bytes, time: float) -> bytes:
        """With its descriptions first, where it needs any."""
        descriptions = self.describe(sender, kind, time)
        return descriptions + self.frame(self.senders[sender], self.kinds[kind], payload, time)

    def frame(self, sender: int, kind: int, payload: bytes, time: float) -> bytes:
        self._sequence = (self._sequence + 1) % 2**32
        header = HEADER.pack(
            HEADER.size + len(payload), int(time), int(time % 1 * 1e6), sender, kind, self._sequence
        )
        return header + payload + bytes(-len(payload) % 8)
