"""Devices that other packages add: the class that they extend, and the driver that runs one."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from vrworkbench import plugins
from vrworkbench.errors import InputError, WorkbenchError
from vrworkbench.tracking.address import Address
from vrworkbench.tracking.driver import Driver, Fault
from vrworkbench.tracking.reports import AxesReport, ButtonReport, PoseReport, Report, sound_pose

_POLL_SECONDS = 0.002


class Device(ABC):
    """The device at the address `NAME:target?option=value`. After any exception it is connected again."""

    streams = True  # false for one that speaks only when touched, whose silence is no fault

    def __init__(self, target: str, options: Mapping[str, str]) -> None:
        """Check the address, and raise `InputError` if it is wrong. Leave the device itself alone."""
        self.target = target
        self.options = options

    @abstractmethod
    def connect(self) -> None:
        """Open the link."""

    @abstractmethod
    def read(self) -> Iterable[PoseReport | ButtonReport | AxesReport]:
        """Whatever has arrived, in metres and the device's own frame. It must not block."""

    @abstractmethod
    def disconnect(self) -> None:
        """Close the link. It is called only after a `connect` that succeeded."""


class PluggedDriver(Driver):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._origin = plugins.origin(plugins.DEVICES, address.driver)
        maker = plugins.find(plugins.DEVICES)[address.driver]()
        try:
            self._device: Device = maker(address.target, address.options)
            self.streams = self._device.streams
        except InputError as error:
            raise address.error(str(error)) from None
        except Exception as error:
            raise WorkbenchError(f"{address.place}: {plugins.failure(self._origin, error)}") from error
        self._open = False

    def connect(self) -> None:
        self._device.connect()
        self._open = True

    def read(self, now: float) -> Sequence[Report]:
        return [self._sound(report) for report in self._device.read()]

    def wait(self) -> None:
        time.sleep(_POLL_SECONDS)

    def silence(self) -> str:
        return f"{self._origin} has read nothing. Check that the device is on."

    def disconnect(self) -> None:
        was_open, self._open = self._open, False
        try:
            if was_open:
                self._device.disconnect()
        except Exception as error:  # it must not stop the next connection
            self.details["last disconnection"] = plugins.failure(self._origin, error)

    def _sound(self, report: object) -> Report:
        match report:
            case PoseReport():
                return PoseReport(report.sensor, report.pose and sound_pose(*map(float, report.pose.row())))
            case ButtonReport():
                return ButtonReport(report.button, bool(report.down))
            case AxesReport():
                return AxesReport(tuple(float(v) if math.isfinite(v) else 0.0 for v in report.values))
        raise Fault(f"{self._origin} gave a {type(report).__name__}, not a report. Update that package.")
