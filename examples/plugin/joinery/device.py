"""`lines:/dev/ttyACM0`: a home-made tracker that prints `x y z qx qy qz qw button` on a serial port."""

from collections.abc import Iterator, Mapping

import serial

from vrworkbench.api import ButtonReport, Device, InputError, Pose, PoseReport

_LONGEST_LINE = 256


class LineTracker(Device):
    def __init__(self, target: str, options: Mapping[str, str]) -> None:
        super().__init__(target, options)
        if not target:
            raise InputError("it names no port. Write it as lines:/dev/ttyACM0.")

    def connect(self) -> None:
        self._port = serial.Serial(self.target, 115200, timeout=0)
        self._unfinished = b""

    def read(self) -> Iterator[PoseReport | ButtonReport]:
        *lines, rest = (self._unfinished + self._port.read(4096)).split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for line in lines:
            try:
                x, y, z, qx, qy, qz, qw, button = map(float, line.split())
            except ValueError:
                continue  # the first line is often cut
            yield PoseReport(0, Pose((x, y, z), (qx, qy, qz, qw)))
            yield ButtonReport(0, button != 0)

    def disconnect(self) -> None:
        self._port.close()
