"""An emulator that moves by itself: swaying, or following a hands file in a loop."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from vrworkbench.errors import InputError
from vrworkbench.scene.hands import HandRow
from vrworkbench.site.devices import BUTTONS_PER_WAND
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.tracking.emulators.base import Emulator
from vrworkbench.tracking.emulators.network import DTrackEmulator, VrpnEmulator
from vrworkbench.tracking.emulators.phantom import PhantomEmulator
from vrworkbench.tracking.emulators.polhemus import FastrakEmulator, LibertyEmulator
from vrworkbench.tracking.emulators.spacemouse import SpaceMouseEmulator
from vrworkbench.tracking.simulated import Motion, following, swaying


def _strolling(seconds: float) -> Pose:
    """With y up: by turns it rests, and pushes forward while it twists one way and then the other."""
    phase = math.tau * seconds / 12
    push, twist = max(-math.cos(phase), -0.5) + 0.5, math.sin(2 * phase) * max(-math.cos(phase), 0.0)
    return Pose((0.0, 0.0, -0.025 * push), from_rotation_vector((0.0, 0.6 * twist, 0.0)))


class Rehearsal:
    """A file's hands become sensors in order of appearance. A DTrack's last is its Flystick."""

    def __init__(self, kind: str, port: int, rows: Sequence[HandRow]) -> None:
        names = dict.fromkeys(row.hand for row in rows)
        self._tracks = [[row for row in rows if row.hand == name] for name in names]
        self._period = max((row.time for row in rows), default=0.0) or 1.0
        self._grips = {sensor * BUTTONS_PER_WAND: track for sensor, track in enumerate(self._tracks)}
        self.emulator: Emulator
        if kind == "vrpn":
            self.emulator = VrpnEmulator(port=port)
        elif kind == "phantom":
            if len(names) > 1:
                raise InputError(
                    f"--hands: a PHANToM has one stylus, not {len(names)}. Keep one hand's rows."
                )
            self.emulator = PhantomEmulator(port=port)
        elif kind == "dtrack":
            self.emulator = DTrackEmulator(port=port, bodies=len(names) - 1 if rows else 1)
            self._grips = {0: self._tracks[-1]} if rows else {}
        elif kind == "spacemouse":
            if rows:
                raise InputError("--hands: a 3D mouse gives speeds, not poses. Use simulated:HANDS.csv.")
            self.emulator = SpaceMouseEmulator()
        elif kind == "microscribe":
            # Its solver takes a second to load.
            from vrworkbench.tracking.emulators.microscribe import MicroScribeEmulator

            self.emulator = MicroScribeEmulator()
        else:
            self.emulator = FastrakEmulator() if kind == "fastrak" else LibertyEmulator()
        on_a_desk = kind not in ("vrpn", "dtrack")
        rests = [(0.3, 0.0, 0.15), (0.4, 0.2, -0.3)] if on_a_desk else [(0.0, 0.0, 1.7), (0.2, 0.4, 1.2)]
        motions = [self._looping(following(track)) for track in self._tracks]
        if kind == "phantom":
            motions = motions or [_strolling]
        motions = motions or [swaying(Pose(rest), 0.05, sensor) for sensor, rest in enumerate(rests)]
        self.emulator.poses = dict(enumerate(motions))

    def work_controls(self) -> None:
        if isinstance(self.emulator, SpaceMouseEmulator):
            # The cap is pushed round a circle, so the hand goes round one too.
            angle = self.emulator.seconds
            self.emulator.axes = (0.5 * math.cos(angle), 0.0, 0.5 * math.sin(angle), 0.0, 0.0, 0.0)
        seconds = self.emulator.seconds % self._period
        self.emulator.buttons = {
            button
            for button, track in self._grips.items()
            if (passed := bisect_right(track, seconds, key=lambda row: row.time)) and track[passed - 1].grip
        }

    def _looping(self, motion: Motion) -> Motion:
        return lambda seconds: motion(seconds % self._period)
