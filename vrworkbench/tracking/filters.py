"""One Euro smoothing (Casiez, Roussel and Vogel, 2012) and short prediction, for whole poses."""

import math

from vrworkbench.site.devices import MAX_PREDICTION, Smoothing
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply, normalized, slerp, turn_between
from vrworkbench.spatial.vectors import ZERO, Vector, add_scaled, length, scale, subtract

# A turn counts as the motion of a point this far from the sensor.
LEVER = 0.2
_LONGEST_GAP = 0.25
_SPEED_CUTOFF = 4.0
_VELOCITY_CUTOFF = 15.0


class MotionFilter:
    """One thread adds sound samples, and another may ask for the pose."""

    def __init__(self, smoothing: Smoothing | None, prediction: float) -> None:
        self._smoothing = smoothing
        self._prediction = prediction
        self._state: tuple[Pose, Vector, Vector, float] | None = None
        self._raw = Pose()
        self._interval: float | None = None
        self._drift = self._spin = ZERO
        self._told: tuple[Vector, Vector, float] | None = None

    def add(self, pose: Pose, now: float) -> None:
        before, self._raw = self._raw, pose
        if self._state is None or now - self._state[3] > _LONGEST_GAP:
            self._state, self._drift, self._spin = (pose, ZERO, ZERO, now), ZERO, ZERO
            return
        shown, linear, angular, then = self._state
        interval = self._usual_interval(now - then)
        moving = scale(subtract(pose.position, before.position), 1 / interval)
        turning = scale(turn_between(before.rotation, pose.rotation), 1 / interval)
        share = _share(_VELOCITY_CUTOFF, interval)
        linear, angular = _blend(linear, moving, share), _blend(angular, turning, share)
        if self._smoothing:
            share = _share(_SPEED_CUTOFF, interval)
            self._drift, self._spin = _blend(self._drift, moving, share), _blend(self._spin, turning, share)
            rest, gain = self._smoothing.cutoff, self._smoothing.responsiveness
            move_share = _share(rest + gain * length(self._drift), interval)
            turn_share = _share(rest + gain * LEVER * length(self._spin), interval)
            pose = Pose(
                _blend(shown.position, pose.position, move_share),
                normalized(slerp(shown.rotation, pose.rotation, turn_share)),
            )
        self._state = (pose, linear, angular, now)

    def add_velocity(self, linear: Vector, angular: Vector, now: float) -> None:
        """A device's own measure of its velocity is preferred to differences of poses."""
        self._told = (linear, angular, now)

    def pose(self, now: float) -> Pose | None:
        if self._state is None:
            return None
        pose, linear, angular, then = self._state
        if not self._prediction or now - then > MAX_PREDICTION:
            return pose
        if self._told and now - self._told[2] < MAX_PREDICTION:
            linear, angular, _ = self._told
        ahead = min(self._prediction + now - then, MAX_PREDICTION)
        turn = from_rotation_vector(scale(angular, ahead))
        return Pose(add_scaled(pose.position, linear, ahead), multiply(turn, pose.rotation))

    def _usual_interval(self, gap: float) -> float:
        """Trackers sample evenly but their packets arrive in bunches, so one gap says little."""
        if self._interval is None:
            self._interval = max(gap, 0.008)
        self._interval += 0.05 * (gap - self._interval)
        return max(self._interval, 0.0005)


def _share(cutoff: float, interval: float) -> float:
    return 1 / (1 + 1 / (math.tau * cutoff * interval))


def _blend(start: Vector, end: Vector, share: float) -> Vector:
    return add_scaled(start, subtract(end, start), share)
