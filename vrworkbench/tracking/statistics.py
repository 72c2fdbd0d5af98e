"""How steadily each sensor's poses arrive."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

from vrworkbench.tracking.reports import PoseReport, Report

_WINDOW = 256
_SETTLED = 8
# A gap is a dropout when it is this many usual intervals long, and long enough to be seen.
_DROPOUT_INTERVALS = 3.5
_SHORTEST_DROPOUT = 0.05


@dataclass
class Arrivals:
    """Rate and jitter are of the latest poses, by local time of arrival."""

    count: int = 0
    dropouts: int = 0
    lost: bool = False
    times: deque[float] = field(default_factory=lambda: deque(maxlen=_WINDOW))

    def add(self, now: float) -> None:
        if len(self.times) >= _SETTLED and not self.lost:
            usual = (self.times[-1] - self.times[0]) / (len(self.times) - 1)
            self.dropouts += now - self.times[-1] > max(_DROPOUT_INTERVALS * usual, _SHORTEST_DROPOUT)
        self.times.append(now)
        self.count += 1
        self.lost = False

    def lose(self) -> None:
        self.dropouts += self.count > 0 and not self.lost
        self.lost = True

    @property
    def rate(self) -> float:
        times = list(self.times)
        return (len(times) - 1) / (times[-1] - times[0]) if times and times[-1] > times[0] else 0.0

    @property
    def jitter(self) -> float:
        """The standard deviation of the intervals, in seconds."""
        gaps = [later - earlier for earlier, later in pairwise(list(self.times))] or [0.0]
        mean = sum(gaps) / len(gaps)
        return math.sqrt(sum((gap - mean) ** 2 for gap in gaps) / len(gaps))


class Statistics:
    """A device's listener."""

    def __init__(self) -> None:
        self.sensors: dict[int, Arrivals] = {}

    def __call__(self, report: Report, now: float) -> None:
        if isinstance(report, PoseReport):
            if report.sensor not in self.sensors:
                self.sensors[report.sensor] = Arrivals()
            if report.pose:
                self.sensors[report.sensor].add(now)
            else:
                self.sensors[report.sensor].lose()
