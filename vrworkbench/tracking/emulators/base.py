"""What emulated devices share: true poses that can be driven from Python, and a thread to report them."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from vrworkbench.spatial.pose import Pose
from vrworkbench.tracking.simulated import Motion


class Emulator(ABC):
    """Set `poses`, `buttons`, `axes`, `distort` and `silent` at any time.

    `poses` holds, by sensor, the true tracker_from_sensor, a function of seconds that gives it, or None
    for a lost sensor. `distort` turns a true pose into the reported one.
    """

    address: str

    def __init__(self, rate: float) -> None:
        self.poses: dict[int, Pose | Motion | None] = {}
        self.buttons: set[int] = set()
        self.axes: tuple[float, ...] = ()
        self.distort: Callable[[Pose], Pose] | None = None
        self.silent = False
        self.interval = 1 / rate
        self._started = self._due = time.monotonic()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._release()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def true_poses(self) -> dict[int, Pose]:
        seconds = self.seconds
        listed = sorted(self.poses.copy().items())
        return {
            sensor: pose(seconds) if callable(pose) else pose for sensor, pose in listed if pose is not None
        }

    def reported_poses(self) -> dict[int, Pose]:
        distort = self.distort
        return {sensor: distort(pose) if distort else pose for sensor, pose in self.true_poses().items()}

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._listen(min(max(self._due - time.monotonic(), 0.0), 0.05))
            if (now := time.monotonic()) >= self._due:
                self._due = max(self._due + self.interval, now)
                if not self.silent:
                    self._frame()

    def _listen(self, seconds: float) -> None:
        """Answer the host for up to that long."""
        time.sleep(seconds)

    @abstractmethod
    def _frame(self) -> None: ...

    @abstractmethod
    def _release(self) -> None: ...
