"""What the serial drivers share: a port that stays open while a device is started over."""

import errno
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import serial

from vrworkbench.tracking.address import Address
from vrworkbench.tracking.driver import Driver, Fault, wait_for_any

BAUD_RATES = (1200, 2400, 4800, 9600, 14400, 19200, 28800, 38400, 57600, 115200)
_MAX_REPLY = 16384


class SerialDriver(Driver):
    def __init__(self, address: Address, baud: int, *options: str) -> None:
        super().__init__()
        address.allow("baud", *options)
        if not address.target:
            raise address.error(
                f"no port is named. Use {address.driver}:/dev/ttyUSB0 or {address.driver}:COM3."
            )
        self.path = address.target
        self.baud = int(address.choice("baud", [str(rate) for rate in BAUD_RATES], str(baud)))
        self._port: Any = None

    def open_port(self) -> None:
        if self._port is None:
            try:
                self._port = serial.Serial(self.path, self.baud, timeout=0, write_timeout=1, exclusive=True)
            except (OSError, ValueError) as error:
                raise Fault(f"port: {explain_port(self.path, error)}") from None

    def send(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except OSError:
            raise self._unplugged() from None

    def receive(self) -> bytes:
        try:
            return bytes(self._port.read(4096))
        except OSError:
            raise self._unplugged() from None

    def receive_until(self, complete: Callable[[bytes], object], seconds: float) -> bytes:
        """What arrives until it is `complete`, or nothing has come for `seconds`, or for too long in all."""
        reply = b""
        started = heard = time.monotonic()
        while not complete(reply):
            self.pause(0)
            self._wait(min(seconds, 0.02))
            # The clock is read first, so that a pause of this process is not taken for silence.
            now = time.monotonic()
            if data := self.receive():
                reply, heard = (reply + data)[-_MAX_REPLY:], time.monotonic()
            if now - heard > seconds or now - started > seconds + 2:
                break
        return reply

    def drain(self, quiet: float) -> bytes:
        """Read until the line has been quiet for that many seconds."""
        return self.receive_until(lambda _: False, quiet)

    def wait(self) -> None:
        self._wait(0.05)

    def disconnect(self) -> None:
        pass

    def farewell(self) -> bytes:
        """What leaves the device idle for the next program."""
        return b""

    def close(self) -> None:
        if self._port is not None:
            with suppress(OSError):
                self._port.write(self.farewell())
            self._close_port()

    def _wait(self, seconds: float) -> None:
        if os.name == "posix":
            wait_for_any([self._port], seconds)
        else:
            time.sleep(0.001)

    def _unplugged(self) -> Fault:
        self._close_port()
        return Fault(f"port: {self.path} has gone. Plug its cable in again.")

    def _close_port(self) -> None:
        port, self._port = self._port, None
        with suppress(OSError):
            port.close()


def explain_port(path: str, error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number in (errno.ENOENT, errno.ENXIO, errno.ENODEV) or "FileNotFoundError" in str(error):
        return f"there is no {path}. Plug the device in; `vrworkbench devices list` shows the ports."
    if number in (errno.EACCES, errno.EPERM):
        return (
            f"no permission to open {path}. Join its group, with `sudo usermod -aG {_group_of(path)} $USER`, "
            "then log in again."
        )
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"another program is using {path}. Close it, or share the device with `devices serve`."
    return f"{path} does not open as a serial port. `vrworkbench devices list` shows the ports."


def _group_of(path: str) -> str:
    with suppress(OSError, KeyError, ImportError):
        import grp

        if (name := grp.getgrgid(os.stat(path).st_gid).gr_name) != "root":  # noqa: PTH116
            return name
    return "dialout"
