"""Fastrak and Liberty records. They carry no checksum, so every part of one is checked."""

import math
import re
import struct
from abc import ABC, abstractmethod

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.units import METRES_PER_UNIT
from vrworkbench.tracking.reports import ButtonReport, PoseReport, Report, TextReport, sound_pose

INCH = METRES_PER_UNIT["in"]
STYLUS_STATION = 1
FLOATS = struct.Struct("<7f")
FASTRAK_STATUS = re.compile(rb"2.S.{6}(?P<text>[^\r\n]*)\r?\n")

_MAX_INCHES = 1000.0
_ASCII_RECORD = re.compile(
    rb"0(?P<station>[1-4])(?P<error>[ A-Za-z])(?P<fields>[-+ 0-9.]{49})(?: ?(?P<switch>[01]))?\r\n"
)
_LONGEST_ASCII = 56


class _BinaryDecoder(ABC):
    """Station 1 also reports the stylus switch, so its records are longer."""

    header: re.Pattern[bytes]
    header_size: int
    floats_at: int
    size: int
    stylus_size: int

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, data: bytes) -> list[Report]:
        buffer, at = self.pending + data, 0
        reports: list[Report] = []
        while found := self.header.search(buffer, at):
            station, start = self._station(found[0]), found.start()
            size = self.stylus_size if station == STYLUS_STATION else self.size
            if start + size > len(buffer):
                self.pending = buffer[start:]
                return reports
            record = buffer[start : start + size]
            inner = self.header.search(record, 1)
            decoded = self._decode(record, station)
            reports += decoded
            # A header inside may be chance, or the next record after one that was cut short.
            at = start + (size if decoded and not inner else 1)
        self.pending = buffer[max(at, len(buffer) - self.header_size + 1) :]
        return reports

    def _decode(self, record: bytes, station: int) -> list[Report]:
        switch = self._switch(record) if station == STYLUS_STATION else False
        if record[-1:] != b" " or switch is None or self.header.fullmatch(record[-self.header_size :]):
            return []
        if error := self._error(record):
            return _flagged(station, error)
        values = FLOATS.unpack_from(record, self.floats_at)
        # Bytes out of place make huge floats, which spoil the length of a quaternion, or tiny ones.
        if self.header.search(record, self.floats_at + 12) and any(
            0 < abs(part) < 1e-6 for part in values[3:]
        ):
            return []
        return _reports(station, _pose(values), switch)

    @abstractmethod
    def _station(self, header: bytes) -> int: ...

    @abstractmethod
    def _error(self, record: bytes) -> str: ...

    @abstractmethod
    def _switch(self, record: bytes) -> bool | None: ...


class FastrakDecoder(_BinaryDecoder):
    """Output lists 2,11,16,0 on station 1 and 2,11,0 on the others."""

    header = re.compile(rb"0[1-4][ A-Za-z]")
    header_size, floats_at, size, stylus_size = 3, 3, 32, 34

    def _station(self, header: bytes) -> int:
        return header[1] - ord("0")

    def _error(self, record: bytes) -> str:
        return chr(record[2]).strip()

    def _switch(self, record: bytes) -> bool | None:
        return {b" 0": False, b" 1": True}.get(record[31:33])


class LibertyDecoder(_BinaryDecoder):
    """Output lists 2,7,8,10,0 on station 1 and 2,7,8,0 on the others.

    The header's size field is passed over: what it counts is not confirmed.
    """

    header = re.compile(rb"(?:LY|PA|LU)[\x01-\x10]..", re.DOTALL)
    header_size, floats_at, size, stylus_size = 5, 8, 41, 45

    def _station(self, header: bytes) -> int:
        return header[2]

    def _error(self, record: bytes) -> str:
        return "" if record[4] in b" \0" else f"0x{record[4]:02X}"

    def _switch(self, record: bytes) -> bool | None:
        return {b"\0\0\0\0": False, b"\1\0\0\0": True}.get(record[40:44])


class FastrakTextDecoder:
    """ASCII output lists 2,11,16,1 and 2,11,1."""

    def __init__(self) -> None:
        self.pending = b""

    def feed(self, data: bytes) -> list[Report]:
        buffer, end = self.pending + data, 0
        reports: list[Report] = []
        for found in _ASCII_RECORD.finditer(buffer):
            end, station = found.end(), int(found["station"])
            if found["error"] != b" ":
                reports += _flagged(station, found["error"].decode())
                continue
            try:
                # Fields can touch, so they are cut by width; a sign may stand apart from its digits.
                fields = found["fields"]
                values = tuple(float(fields[at : at + 7].replace(b" ", b"")) for at in range(0, 49, 7))
            except ValueError:
                continue
            reports += _reports(station, _pose(values), found["switch"] == b"1")
        self.pending = buffer[end:][-_LONGEST_ASCII:]
        return reports


def _pose(values: tuple[float, ...]) -> Pose | None:
    x, y, z, w, qx, qy, qz = values
    if not math.hypot(x, y, z) < _MAX_INCHES:
        return None
    return sound_pose(x * INCH, y * INCH, z * INCH, qx, qy, qz, w, slack=1.02)


def _reports(station: int, pose: Pose | None, switch: bool) -> list[Report]:
    if pose is None:
        return []
    if station == STYLUS_STATION:
        return [PoseReport(station - 1, pose), ButtonReport(0, switch)]
    return [PoseReport(station - 1, pose)]


def _flagged(station: int, error: str) -> list[Report]:
    text = (
        f"station {station} reports error {error}, so its poses are left out. Move the sensor nearer the "
        "transmitter and away from metal, and look the code up in the unit's manual."
    )
    return [PoseReport(station - 1, None), TextReport(text)]
