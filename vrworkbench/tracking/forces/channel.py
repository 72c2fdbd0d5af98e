"""The only way by which forces reach a device, and every reason for which they stop."""

import math
import threading
import time

from vrworkbench.errors import warn
from vrworkbench.site.haptics import ForceSettings
from vrworkbench.spatial.vectors import Vector
from vrworkbench.tracking.device import Device
from vrworkbench.tracking.forces.guard import Guard
from vrworkbench.tracking.forces.shaping import Law, Shaper
from vrworkbench.tracking.reports import Sample
from vrworkbench.tracking.vrpn.client import FORCE_TIMEOUT, VrpnDriver
from vrworkbench.tracking.vrpn.messages import ForceField

REST_AFTER_A_FAULT = 2.0

_INTERVAL = 0.005
_RENEW_AFTER = 0.04
# After a longer one, the driver or the guard may have stopped the force, which must not then leap back.
_LONGEST_GAP = 0.9 * FORCE_TIMEOUT


def takes_forces(device: Device) -> bool:
    return isinstance(device.driver, VrpnDriver)


class ForceChannel:
    """A thread fits a field to the newest law about the stylus's newest position, whatever the frame rate.

    Laws are in the frame of the device's own poses. `problem` says why one is not being felt.
    """

    def __init__(self, device: Device, settings: ForceSettings) -> None:
        assert isinstance(device.driver, VrpnDriver)
        self.problem: str | None = None
        self._device = device
        self._driver = device.driver
        self._shaper = Shaper(settings)
        self._law: Law | None = None
        self._pushed_at = self._ticked_at = self._sent_at = -math.inf
        self._sent: ForceField | None = None
        self._failure: str | None = None
        self._lock = threading.Lock()
        self._closing = False
        self._wanted = threading.Event()
        self._guard = Guard(device.address)
        self._thread = threading.Thread(target=self._run, name="forces", daemon=True)
        self._thread.start()

    def push(self, law: Law | None) -> None:
        """Call it every frame: a law lapses after `FORCE_TIMEOUT`. None lets the force fade."""
        self._law, self._pushed_at = law, time.monotonic()
        if law:
            self._wanted.set()

    def stop(self) -> None:
        """At once. The next law comes on gradually."""
        with self._lock:
            self._law = None
            self._stop()

    def close(self) -> None:
        self._closing = True
        try:
            self.stop()
            self._wanted.set()
            self._thread.join(2.0)
        finally:
            self._guard.close()

    def _run(self) -> None:
        while self._wanted.wait() and not self._closing:
            self._wanted.clear()
            while self._tick() and not self._closing:
                time.sleep(_INTERVAL)

    def _tick(self) -> bool:
        """Whether a force is on."""
        with self._lock:
            law, sample, now = self._law, self._device.samples.get(0), time.monotonic()
            seconds, self._ticked_at = now - self._ticked_at, now
            self.problem = self._why_not(sample, now)
            if sample is None or self.problem or self._closing:
                self._stop()
            else:
                self._follow(law, sample.pose.position, seconds if self._sent else _INTERVAL)
            return self._sent is not None

    def _follow(self, law: Law | None, position: Vector, seconds: float) -> None:
        try:
            field = self._shaper.next(law, position, seconds)
        except Exception as error:
            self._fail(f"they could not be worked out ({error}).")
            return
        now = time.monotonic()
        if self._sent and now - self._sent_at > _LONGEST_GAP:
            self._stop()
        elif field != self._sent or now - self._sent_at > _RENEW_AFTER:
            self._send(field)
            self._sent_at = now

    def _why_not(self, sample: Sample | None, now: float) -> str | None:
        device = self._device
        if self._guard.ended and not (self._failure or self._closing):
            self._fail("the process that guards them has ended.")
        if self._failure:
            return self._failure
        if not self._guard.watching:
            return "the process that guards them is starting."
        fresh = sample and sample.valid and now - sample.time <= min(device.timeout, FORCE_TIMEOUT)
        if not (device.connected and fresh):
            return "the stylus is not being tracked."
        if now - self._driver.force_fault_at < REST_AFTER_A_FAULT:
            return "the device has reported a fault."
        if now - self._pushed_at > FORCE_TIMEOUT:
            return f"a frame took over {FORCE_TIMEOUT:g} s."
        return None

    def _fail(self, cause: str) -> None:
        self._stop()
        self.problem = self._failure = f"{cause} Start again."
        warn(f"{self._device.address}: forces are off: {self._failure}")

    def _stop(self) -> None:
        self._shaper.stop()
        self._send(None)

    def _send(self, field: ForceField | None) -> None:
        if field:
            self._guard.tell(True)
            self._driver.set_force(field)
        elif self._sent:
            self._driver.set_force(None)
            self._guard.tell(False)
        self._sent = field
