"""Which step of the simulation to show now, given when its snapshots have been arriving."""

from collections import deque
from typing import Protocol

from vrworkbench.protocol.motion import MOTION_STEPS
from vrworkbench.protocol.snapshot import STEP_RATE

# A snapshot that comes early corrects the clock at once; late ones, which may be mere jitter, by this share.
_CLOCK_DRIFT = 0.05
_MEMORY_SECONDS = 3.0
_MOST_JITTER = 0.2
_SLEW = 0.05  # how much faster or slower than real time the picture may run, to reach a new delay


class Playout(Protocol):
    def observe(self, step: int, now: float) -> None: ...

    def step(self, now: float) -> float: ...

    def restart(self) -> None: ...


class FixedDelay:
    """For a simulation on this computer, where the least delay matters most."""

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self.restart()

    def restart(self) -> None:
        self._offset = float("inf")

    def observe(self, step: int, now: float) -> None:
        offset = now - step / STEP_RATE
        self._offset = (
            offset if offset < self._offset else self._offset + _CLOCK_DRIFT * (offset - self._offset)
        )

    def step(self, now: float) -> float:
        # Avatars are posed at this step, even before the first snapshot, when the offset is infinite.
        return max((now - self._offset - self._delay) * STEP_RATE, 0.0)


class JitterBuffer:
    """For a network: as late as the latest recent snapshot was, so that there is always a next one."""

    def __init__(self) -> None:
        self._offsets: deque[tuple[float, float]] = deque()
        self._wanted = self._offset = self._asked_at = 0.0

    def restart(self) -> None:
        self._offsets.clear()

    def observe(self, step: int, now: float) -> None:
        first = not self._offsets
        self._offsets.append((now, now - step / STEP_RATE))
        while now - self._offsets[0][0] > _MEMORY_SECONDS:
            self._offsets.popleft()
        latest, newest = max(offset for _, offset in self._offsets), self._offsets[-1][1]
        self._wanted = min(latest, newest + _MOST_JITTER) + MOTION_STEPS / STEP_RATE
        if first or abs(self._wanted - self._offset) > _MOST_JITTER:
            self._offset, self._asked_at = self._wanted, now

    def step(self, now: float) -> float:
        most, self._asked_at = _SLEW * max(now - self._asked_at, 0.0), now
        self._offset += min(max(self._wanted - self._offset, -most), most)
        return (now - self._offset) * STEP_RATE
