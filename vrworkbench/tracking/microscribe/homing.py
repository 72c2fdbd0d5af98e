"""Check that an arm was in its home pose when it was switched on, and home it again when asked."""

import math
import time

from vrworkbench.errors import LOG, WorkbenchError
from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.device import Device
from vrworkbench.tracking.microscribe.arm import HOME_MODELS, distance_from_home
from vrworkbench.tracking.microscribe.reader import MicroScribeDriver

_LIFTED = 0.05
_NEAR_HOLDER = 0.02
_STILL = 0.0005
_SEATED_AFTER = 2.0


def set_home(device: Device) -> None:
    arm = _arm(device)
    device.wait_for_pose()
    arm.set_home()
    while arm.homing:
        time.sleep(0.01)
    sent = time.monotonic()
    while device.wait_for_pose() and device.samples[0].time < sent + 0.2:
        time.sleep(0.01)


def check_home(device: Device, seconds: float) -> tuple[float, float]:
    """Metres and radians by which the re-seated stylus misses its holder.

    The arm must be moved first: straight after homing it reports the home pose whatever the truth.
    """
    arm = _arm(device)
    start = device.wait_for_pose().position
    if (model := arm.details["model"]) not in HOME_MODELS:
        raise WorkbenchError(
            f'{device.address}: the home pose is known only for models D and DX, and this is "{model}". '
            "Check it by touching known points instead."
        )
    deadline = time.monotonic() + seconds

    def tip(waiting_for: str) -> Pose:
        if time.monotonic() > deadline:
            raise WorkbenchError(f"{device.address}: the stylus was not {waiting_for} in time. Try again.")
        time.sleep(0.01)
        return device.wait_for_pose() @ Pose((0.0, 0.0, -arm.shorter_by))

    LOG.info("With the standard tip fitted, move the stylus well away from where it is.")
    while math.dist(tip("moved").position, start) < _LIFTED:
        pass
    LOG.info("Seat it in its holder, with the counterweight against the holder, and press the pedal.")
    resting, since = tip("seated"), time.monotonic()
    while not device.buttons:
        pose = tip("seated")
        if math.dist(pose.position, resting.position) > _STILL:
            resting, since = pose, time.monotonic()
        elif time.monotonic() - since > _SEATED_AFTER * (
            1 if distance_from_home(pose)[0] < _NEAR_HOLDER else 3
        ):
            break
    return distance_from_home(tip("seated"))


def _arm(device: Device) -> MicroScribeDriver:
    assert isinstance(device.driver, MicroScribeDriver)
    return device.driver
