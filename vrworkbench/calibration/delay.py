"""The delay between two trackers that follow one body."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.transform import Rotation, Slerp

from vrworkbench.calibration.outcome import UndeterminedError
from vrworkbench.calibration.poses import assemble, inverted, turns
from vrworkbench.spatial.pose import Floats

MAX_DELAY = 0.5
_SPAN = 0.25
_MAX_STEP_SECONDS = 0.2
_MAX_STEP_TURN = math.radians(15)


class Stream(NamedTuple):
    """Poses at rising times."""

    times: Floats
    poses: Floats

    @property
    def continuous(self) -> bool:
        """Whether the poses are close enough to interpolate between."""
        if len(self.times) < 30 or self.times[-1] - self.times[0] < 4 * MAX_DELAY:
            return False
        steps = np.linalg.norm(turns(inverted(self.poses[:-1]) @ self.poses[1:]), axis=1)
        return bool(np.median(np.diff(self.times)) <= _MAX_STEP_SECONDS and np.median(steps) < _MAX_STEP_TURN)

    def rotations(self) -> Slerp:
        return Slerp(self.times, Rotation.from_matrix(self.poses[:, :3, :3], assume_valid=True))

    def at(self, times: Floats) -> Floats:
        positions = [np.interp(times, self.times, self.poses[:, axis, 3]) for axis in range(3)]
        return assemble(self.rotations()(times).as_matrix(), np.transpose(positions))


def find_delay(first: Stream, second: Stream) -> float:
    """How much later the second reports. The angle turned in a moment is the same in any frame."""
    start = max(first.times[0], second.times[0]) + MAX_DELAY
    end = min(first.times[-1], second.times[-1]) - MAX_DELAY - _SPAN
    if end - start < 0.5:
        raise UndeterminedError("the recordings share under two seconds. Record both at once, by one clock.")
    times = np.linspace(start, end, 600)

    def angles(rotations: Slerp, delay: float) -> Floats:
        found: Floats = (rotations(times + delay).inv() * rotations(times + delay + _SPAN)).magnitude()
        return found

    wanted, rotations = angles(first.rotations(), 0.0), second.rotations()

    def mismatch(delay: float) -> float:
        # Gentle on large differences, so that a glitch does not pull the answer.
        return float(np.hypot(angles(rotations, delay) - wanted, 0.005).mean() - 0.005)

    delays = np.linspace(-0.999 * MAX_DELAY, 0.999 * MAX_DELAY, 41)
    mismatches = np.array([mismatch(delay) for delay in delays])
    best = int(mismatches.argmin())
    if best in (0, len(delays) - 1) or mismatches[best] > 0.6 * np.median(mismatches) - 1e-6:
        raise UndeterminedError(
            f"no delay within {MAX_DELAY:g} s stands out. Turn the body back and forth at changing speeds, "
            "or give a known delay with --delay."
        )
    bounds = (delays[best - 1], delays[best + 1])
    return float(minimize_scalar(mismatch, bounds=bounds, options={"xatol": 1e-5}).x)


def paired(first: Stream, second: Stream, delay: float) -> tuple[np.ndarray, Floats]:
    """The first stream's rows that the second covers without a gap, and the second's poses for them."""
    times = first.times + delay
    after = np.clip(np.searchsorted(second.times, times), 1, len(second.times) - 1)
    steps = np.diff(second.times)
    covered = (times >= second.times[0]) & (times <= second.times[-1])
    rows = np.flatnonzero(covered & (steps[after - 1] <= 4 * np.median(steps)))
    if not len(rows):
        raise UndeterminedError("the recordings do not overlap in time. Record both at once, by one clock.")
    return rows, second.at(times[rows])
