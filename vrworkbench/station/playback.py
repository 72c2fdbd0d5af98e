"""Play scripted hands to a running simulation."""

import threading
from bisect import bisect_right
from collections.abc import Sequence

from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.scene.hands import HandRow
from vrworkbench.spatial.pose import Pose
from vrworkbench.station.connection import Connection
from vrworkbench.tools.scripted import ScriptedHands

_POLL_SECONDS = 0.002
_LAST_COMMAND_SECONDS = 0.02  # for the last row to reach the simulation and show in a snapshot


class HandTracks:
    """Where scripted hands are at any time, for drawing them."""

    def __init__(self, rows: Sequence[HandRow]) -> None:
        self._tracks: dict[str, list[HandRow]] = {}
        for row in rows:
            self._tracks.setdefault(row.hand, []).append(row)

    def poses(self, time: float) -> dict[str, Pose]:
        poses = {}
        for hand, track in self._tracks.items():
            passed = bisect_right(track, time, key=lambda row: row.time)
            if passed == len(track):
                poses[hand] = track[-1].pose
            elif passed:
                before, after = track[passed - 1 : passed + 1]
                poses[hand] = before.pose.towards(
                    after.pose, (time - before.time) / (after.time - before.time)
                )
        return poses


class Playback:
    """Sends from a thread of its own, by the simulation's clock, from its first snapshot on.

    So neither slow frames nor a simulation that falls behind the wall clock distort the motion.
    """

    def __init__(self, rows: Sequence[HandRow], connection: Connection) -> None:
        self._script = ScriptedHands(rows)
        self.rows = rows
        self._tracks = HandTracks(rows)
        self._connection = connection
        self._time = -1.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._play, name="scripted hands", daemon=True)
        self._thread.start()

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def poses(self) -> dict[str, Pose]:
        return {} if self.finished else self._tracks.poses(self._time)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _play(self) -> None:
        first_step, end = None, self._script.duration
        while not self._stopping.wait(_POLL_SECONDS):
            latest = self._connection.latest()
            if latest is None:
                continue
            first_step = latest[0].step if first_step is None else first_step
            self._time = (latest[0].step - first_step) * STEP_SECONDS
            if not self._script.finished:
                self._connection.send(self._script.due(self._time))
                end = max(end, self._time)
            elif self._time >= end + _LAST_COMMAND_SECONDS:
                return
