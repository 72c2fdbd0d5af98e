"""Limit the frame rate where nothing else does, so that the simulation keeps its share of the processor."""

import time


class Pace:
    def __init__(self, frames_per_second: float) -> None:
        self._period = 1 / frames_per_second
        self._due = 0.0

    def wait(self) -> None:
        now = time.monotonic()
        if now < self._due:
            time.sleep(self._due - now)
        self._due = max(now, self._due) + self._period
