"""VRPN's log files. Their record header differs from the wire's, and there is no padding."""

import re
import struct
from collections.abc import Iterator

from vrworkbench.tracking.vrpn.frames import COOKIE, MAX_FRAME, FrameEncoder, Message, Names

_HEADER = struct.Struct(">iiIIII")


class DamagedLog(Exception):
    """Its one argument is the offset of the first record that cannot be read."""


def is_log(data: bytes) -> bool:
    return len(data) >= len(COOKIE) and re.match(rb"vrpn: ver\. 0[4-7]\.", data) is not None


def log_messages(data: bytes) -> Iterator[Message]:
    """In file order, which is not always that of time. Raises `DamagedLog` after the last good one."""
    names, at = Names(), len(COOKIE)
    while at < len(data):
        if at + _HEADER.size > len(data):
            raise DamagedLog(at)
        kind, sender, seconds, microseconds, size, _ = _HEADER.unpack_from(data, at)
        if size > MAX_FRAME or at + _HEADER.size + size > len(data):
            raise DamagedLog(at)
        at += _HEADER.size + size
        payload = data[at - size : at]
        if kind < 0:
            names.describe(kind, sender, payload)
        elif sender in names.senders and kind in names.kinds:
            yield Message(names.senders[sender], names.kinds[kind], seconds, microseconds, payload)


class LogEncoder(FrameEncoder):
    """A log is the cookie and then these records."""

    def frame(self, sender: int, kind: int, payload: bytes, time: float) -> bytes:
        return _HEADER.pack(kind, sender, int(time), int(time % 1 * 1e6), len(payload), 0) + payload
