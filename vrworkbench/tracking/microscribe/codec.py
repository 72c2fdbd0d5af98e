"""The MicroScribe's replies and data packets."""

import math
import re
import struct
from collections.abc import Mapping
from typing import NamedTuple

from vrworkbench.tracking.microscribe.arm import JOINTS, Arm

END_SESSION = b"\xc5"
SIGN_ON = b"IMMC"
BEGIN = b"BEGIN"
PRODUCT = b"MSCR\0"
POLL = b"\x03"
SET_HOME = b"\xc2"

NAME, ID, MODEL, SERIAL, COMMENT, FORMAT, FIRMWARE = range(0xC8, 0xCF)
MAXIMA, GEOMETRY, SKEW = 0xC6, 0xC0, 0xD3
KNOWN_FORMAT = b"Format DH0.5"

ANGLE_UNIT = math.pi / 32768
LENGTH_UNIT = 0.0254e-3

_FIXED_REPLIES = {MAXIMA: rb"\xc6(.{24})", GEOMETRY: rb"\xc0\x24(.{36})", SKEW: rb"\xd3\x02(..)"}
_PACKET = re.compile(rb"\x83[\0-\x7f]{13}")


class Packet(NamedTuple):
    buttons: int
    counts: tuple[int, ...]


def find_reply(command: int, received: bytes) -> bytes | None:
    """The data that follows a configuration command's echo, once all of it is there."""
    pattern = _FIXED_REPLIES.get(command) or bytes([command]) + rb"([^\0\x80-\xff]{0,80})\0"
    found = re.search(pattern, received, re.DOTALL)
    return found[1] if found else None


def decode_arm(replies: Mapping[int, bytes]) -> Arm:
    raw = struct.unpack(">18h", replies[GEOMETRY])
    return Arm(
        twists=tuple(value * ANGLE_UNIT for value in raw[:6]),
        lengths=tuple(value * LENGTH_UNIT for value in raw[6:12]),
        offsets=tuple(value * LENGTH_UNIT for value in raw[12:]),
        skew=int.from_bytes(replies.get(SKEW, b""), signed=True) * ANGLE_UNIT,
        counts_per_turn=tuple(maximum + 1 for maximum in struct.unpack(">6H", replies[MAXIMA][12:])),
    )


class PacketDecoder:
    """Only a packet's first byte has bit 7 set, so one that is cut short is never completed by the next."""

    def __init__(self, button_mask: int = 0x7F) -> None:
        self.pending = b""
        self._other_bits = ~button_mask

    def feed(self, data: bytes) -> list[Packet]:
        buffer = self.pending + data
        self.pending = buffer[-13:]
        return [
            Packet(packet[1], tuple(packet[at] * 128 + packet[at + 1] for at in range(2, 2 + 2 * JOINTS, 2)))
            for packet in _PACKET.findall(buffer)
            if not packet[1] & self._other_bits
        ]
