"""DTrack's ASCII datagrams. Flysticks are numbered after bodies, as VRPN numbers them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from vrworkbench.site.device_profiles import MAX_AXES, MAX_BUTTONS
from vrworkbench.site.devices import AXES_PER_WAND, BUTTONS_PER_WAND, MAX_SENSORS
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_axes
from vrworkbench.spatial.vectors import cross, dot, length, subtract, vector
from vrworkbench.tracking.reports import AxesReport, ButtonReport, PoseReport, Report, sound_pose

MAX_FLYSTICKS = 16
_BLOCK = re.compile(r"\[([^\[\]]*)\]")
_Blocks = list[list[float]]


class _Flystick(NamedTuple):
    pose: Pose | None
    buttons: list[bool]
    axes: list[float]


class DTrackDecoder:
    """Without `6dcal` lines, the number of bodies is the most yet seen, unless `bodies` fixes it."""

    def __init__(self, bodies: int | None = None) -> None:
        self.bodies = bodies or 0
        self.frames = 0
        self._fixed = bodies is not None
        self._seen: set[int] = set()
        self._flysticks: dict[int, _Flystick] = {}

    def feed(self, datagram: bytes) -> list[Report]:
        lines = {}
        for line in re.split(r"[\r\n\0]+", datagram.decode("latin-1")):
            keyword, *rest = line.split(None, 1) or [""]
            lines[keyword] = "".join(rest)
        self.frames += "fr" in lines
        bodies = dict(_bodies(lines.get("6d", "")))
        flysticks = dict(_old_flysticks(lines.get("6df", ""))) | dict(_flysticks(lines.get("6df2", "")))
        self._count_bodies(lines, bodies)
        poses = {number: bodies[number] for number in bodies if number < self.bodies}
        poses |= {self.bodies + number: flystick.pose for number, flystick in flysticks.items()}
        reports: list[Report] = [PoseReport(sensor, pose) for sensor, pose in poses.items()]
        if "6d" in lines:
            reports += [PoseReport(sensor, None) for sensor in sorted(self._seen - poses.keys())]
            self._seen = set(poses)
        return reports + self._controls(flysticks)

    def _count_bodies(self, lines: dict[str, str], bodies: dict[int, Pose | None]) -> None:
        if self._fixed:
            return
        if (calibrated := _count(lines.get("6dcal", ""))) is not None:
            # That count takes in the older kinds of Flystick and measuring tool.
            others = sum(_count(lines.get(keyword, "")) or 0 for keyword in ("6df", "6dmt"))
            self.bodies = max(calibrated - others, 0)
        self.bodies = max(self.bodies, max(bodies, default=-1) + 1)

    def _controls(self, flysticks: dict[int, _Flystick]) -> list[Report]:
        if not flysticks:
            return []
        self._flysticks |= flysticks
        buttons: list[bool] = []
        axes: list[float] = []
        for number in range(max(self._flysticks) + 1):
            flystick = self._flysticks.get(number, _Flystick(None, [], []))
            buttons += flystick.buttons + [False] * (BUTTONS_PER_WAND - len(flystick.buttons))
            axes += flystick.axes + [0.0] * (AXES_PER_WAND - len(flystick.axes))
        pressed = (ButtonReport(button, down) for button, down in enumerate(buttons[:MAX_BUTTONS]))
        return [*pressed, AxesReport(tuple(axes[:MAX_AXES]))]


def _count(text: str) -> int | None:
    found = re.match(r"[0-9]{1,4}(?![0-9])", text)
    return int(found[0]) if found and int(found[0]) < MAX_SENSORS else None


def _entries(text: str, size: int, limit: int) -> Iterator[tuple[int, _Blocks]]:
    """Each whole entry of `size` blocks, with its id. One with a bad number is passed over."""
    blocks = _BLOCK.findall(text)
    for at in range(0, len(blocks) - size + 1, size):
        with suppress(ValueError, IndexError):
            entry = [list(map(float, block.split())) for block in blocks[at : at + size]]
            if entry[0][0].is_integer() and 0 <= entry[0][0] < limit and len(entry[0]) >= 2:
                yield int(entry[0][0]), entry


def _bodies(text: str) -> Iterator[tuple[int, Pose | None]]:
    for number, entry in _entries(text, 3, MAX_SENSORS):
        yield number, _pose(entry)


def _old_flysticks(text: str) -> Iterator[tuple[int, _Flystick]]:
    for number, entry in _entries(text, 3, MAX_FLYSTICKS):
        yield number, _Flystick(_pose(entry), _bits(entry[0][2:3], BUTTONS_PER_WAND), [])


def _flysticks(text: str) -> Iterator[tuple[int, _Flystick]]:
    for number, entry in _entries(text, 4, MAX_FLYSTICKS):
        counts = entry[0][2:4]
        if len(counts) == 2 and all(0 <= count <= MAX_AXES for count in counts):
            buttons, axes = map(int, counts)
            words = (buttons + 31) // 32
            values = [value if abs(value) < 2 else 0.0 for value in entry[3][words : words + axes]]
            yield number, _Flystick(_pose(entry), _bits(entry[3][:words], buttons), values)


def _bits(words: list[float], count: int) -> list[bool]:
    whole = [int(word) if word.is_integer() else 0 for word in words]
    return [bool(word >> bit & 1) for word in whole for bit in range(32)][:count]


def _pose(entry: _Blocks) -> Pose | None:
    head, place, matrix = entry[:3]
    if not head[1] >= 0 or len(place) < 3 or len(matrix) < 9:
        return None
    x, y, z = vector(matrix[:3]), vector(matrix[3:6]), vector(matrix[6:9])
    if not abs(length(x) - 1) + abs(length(y) - 1) + abs(dot(x, y)) + length(subtract(cross(x, y), z)) < 0.05:
        return None
    return sound_pose(place[0] / 1000, place[1] / 1000, place[2] / 1000, *from_axes(x, y, z))
