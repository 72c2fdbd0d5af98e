"""A simulated device: sensors that sway about their rest poses, or follow a hands file."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vrworkbench.scene.hands import HandRow, read_hands
from vrworkbench.site.devices import BUTTONS_PER_WAND, MAX_SENSORS
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply
from vrworkbench.spatial.vectors import add
from vrworkbench.tracking.address import Address
from vrworkbench.tracking.driver import LONGEST_WAIT, Driver
from vrworkbench.tracking.reports import ButtonReport, PoseReport, Report

Motion = Callable[[float], Pose]


def swaying(rest: Pose, sway: float, variety: int = 0) -> Motion:
    """From `rest` at time 0, up to `sway` metres along each axis, and a radian of turn for each metre."""
    pace = 1 + 0.13 * (variety % 8)

    def motion(seconds: float) -> Pose:
        x, y, z = (sway * math.sin(rate * pace * seconds) for rate in (0.9, 0.53, 0.71))
        turn = from_rotation_vector((z * 0.5, y * 0.5, x))
        return Pose(add(rest.position, (x, y, z * 0.5)), multiply(turn, rest.rotation))

    return motion if sway else lambda _: rest


def following(rows: Sequence[HandRow]) -> Motion:
    times = [row.time for row in rows]

    def motion(seconds: float) -> Pose:
        index = bisect_right(times, seconds)
        if index in (0, len(rows)):
            return rows[max(index - 1, 0)].pose
        share = (seconds - times[index - 1]) / (times[index] - times[index - 1])
        return rows[index - 1].pose.towards(rows[index].pose, share)

    return motion


@dataclass
class SimulatedSensor:
    """`name` picks its rows of a hands file. The two poses undo the site's typed placement and offset."""

    name: str
    motion: Motion
    grip: int | None = None
    tracker_from_room: Pose = IDENTITY
    body_from_sensor: Pose = IDENTITY

    def report(self, number: int, room_from_body: Pose) -> PoseReport:
        return PoseReport(number, self.tracker_from_room @ room_from_body @ self.body_from_sensor)


class SimulatedDriver(Driver):
    def __init__(self, address: Address) -> None:
        super().__init__()
        address.allow("rate", "sensors", "loop")
        self._interval = 1 / address.number("rate", 60, 1, 2000)
        self._loop = address.choice("loop", ("yes", "no"), "no") == "yes"
        self._rows = read_hands(address.path(address.target)) if address.target else []
        self.scripted = list(dict.fromkeys(row.hand for row in self._rows))
        names = self.scripted or [""] * int(address.number("sensors", 2, 1, MAX_SENSORS))
        self._started = self._due = 0.0
        self._next_row = 0
        self._sensors: dict[int, SimulatedSensor] = {}
        self._numbers: dict[str, int] = {}
        self.place(
            {
                number: SimulatedSensor(
                    name, swaying(Pose((0.3 * number, 0.0, 1.2)), 0.05, number), number * BUTTONS_PER_WAND
                )
                for number, name in enumerate(names)
            }
        )

    def place(self, sensors: dict[int, SimulatedSensor]) -> None:
        """Before it starts, a site says which sensors there are and where they rest."""
        self._sensors = sensors
        self._numbers = {sensor.name: number for number, sensor in sensors.items()}
        for sensor in sensors.values():
            if rows := [row for row in self._rows if row.hand == sensor.name]:
                sensor.motion = following(rows)

    def connect(self) -> None:
        self._started = self._due = time.monotonic()

    def wait(self) -> None:
        time.sleep(min(max(self._due - time.monotonic(), 0.0), LONGEST_WAIT))

    def read(self, now: float) -> list[Report]:
        if now < self._due:
            return []
        self._due = max(self._due + self._interval, now)
        seconds = now - self._started
        reports = self._grips(seconds)
        reports += [sensor.report(number, sensor.motion(seconds)) for number, sensor in self._sensors.items()]
        if self._loop and self._rows and self._next_row == len(self._rows):
            self._started, self._next_row = now, 0
        return reports

    def _grips(self, seconds: float) -> list[Report]:
        """Each row that has come due, so that a grip turns at the very pose that the file gives."""
        reports: list[Report] = []
        while self._next_row < len(self._rows) and self._rows[self._next_row].time <= seconds:
            row = self._rows[self._next_row]
            self._next_row += 1
            number = self._numbers.get(row.hand)
            if number is not None and (grip := self._sensors[number].grip) is not None:
                reports += [self._sensors[number].report(number, row.pose), ButtonReport(grip, row.grip)]
        return reports

    def silence(self) -> str:
        return "no head or hand is bound to this simulated device. Add a [[head]] or a [[hand]]."

    def disconnect(self) -> None:
        self._next_row = 0
