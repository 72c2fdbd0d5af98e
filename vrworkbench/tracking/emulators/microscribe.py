"""An emulated MicroScribe, which like a real one executes every byte that it gets in a session."""

import math
import struct
from collections.abc import Sequence

from scipy.optimize import least_squares

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import Z, scale, subtract
from vrworkbench.tracking.emulators.terminal import SerialEmulator
from vrworkbench.tracking.microscribe import codec

_GEOMETRY = (
    *(0, 16378, -12, 16350, -16384, -16376),
    *(0, 955, 10255, 535, -400, 400),
    *(8300, -875, 0, 9240, 320, -5275),
)
_HOME = (5.33, 2.392, 5.268, 0.003, 4.898, 0.0)
_HARMFUL = (0xC2, 0xC3, 0xC7, 0xD0, 0xD1)
_OTHER_STARTS = (
    (0.3, 1.3, 0.3, 5.0, 5.2, 0.0),
    (0.3, 1.0, 5.5, 0.5, 1.0, 3.0),
    (3.0, 1.3, 5.8, 3.0, 4.5, 1.5),
)
# In solving for the joints, a radian of error weighs as much as this many metres.
_LEVER = 0.1


class MicroScribeEmulator(SerialEmulator):
    """Move it by its `angles`, or give `poses[0]` and it finds them. Buttons 0 and 1 are the pedals.

    `harm` lists the commands that it got which re-home or rewrite an arm.
    """

    def __init__(self, joints: int = 5, skewed: bool = True) -> None:
        super().__init__("microscribe", 20)
        maxima = (16383, 16383, 8191, 4095, 4095, 4095 if joints == 6 else 0)
        self._replies = {
            codec.NAME: b"MicroScribe3D\0",
            codec.ID: codec.PRODUCT,
            codec.MODEL: b"DX\0",
            codec.SERIAL: b"emulated\0",
            codec.COMMENT: b"Standard+Beta\0" if skewed else b"Standard\0",
            codec.FORMAT: codec.KNOWN_FORMAT + b"\0",
            codec.FIRMWARE: b"HCI 2.0\0",
            codec.MAXIMA: struct.pack(">BH9x6H", 3, 16383, *maxima),
            codec.GEOMETRY: struct.pack(">B18h", 36, *_GEOMETRY),
        } | ({codec.SKEW: struct.pack(">Bh", 2, 5)} if skewed else {})
        self.arm = codec.decode_arm(
            {
                command: reply if command == codec.MAXIMA else reply[1:]
                for command, reply in self._replies.items()
            }
        )
        self.home = _HOME
        self.angles: Sequence[float] = _HOME
        self.harm: list[int] = []
        self._solved_for: Pose | None = None
        self._power_on()

    @property
    def true_pose(self) -> Pose:
        """Where the tip is: as near to `poses[0]` as the arm reaches. Five joints leave the roll free."""
        with self._lock:
            self._follow()
            return self.arm.pose(self.angles)

    def _power_on(self) -> None:
        self.in_session = self._echoed = False
        self._recent = b""
        self._take_home()

    def _take_home(self) -> None:
        self._errors = [home - angle for home, angle in zip(_HOME, self.angles, strict=True)]

    def _obey(self, byte: int) -> None:
        if self.in_session:
            self._execute(byte | 0x80)
            return
        self._recent = (self._recent + bytes([byte]))[-5:]
        if self._recent.endswith(codec.SIGN_ON):
            self._echoed = True
            self.send(codec.SIGN_ON)
        elif self._echoed and self._recent == codec.BEGIN:
            self.in_session = True
            self.send(codec.PRODUCT)

    def _execute(self, command: int) -> None:
        if command in self._replies:
            self.send(bytes([command]) + self._replies[command])
        elif command == codec.END_SESSION[0]:
            self.in_session = self._echoed = False
            self.send(bytes([command]))
        elif command in _HARMFUL:
            self.harm.append(command)
            if command == codec.SET_HOME[0]:
                self._take_home()
            self.send(bytes([command]))
        elif not command & 0x40:
            self.send(self._packet(command))

    def _packet(self, command: int) -> bytes:
        pedals = sum(1 << pedal for pedal in (0, 1) if pedal in self.buttons)
        self._follow()
        counts = [
            round((angle + error) / math.tau * turn) % 16384
            for angle, error, turn in zip(self.angles, self._errors, self.arm.counts_per_turn, strict=True)
        ]
        timer = divmod(int(self.seconds * 900) % 16384, 128) if command & 0x20 else ()
        analog = (0,) * (0, 3, 5, 9)[command >> 2 & 3]
        encoders = [*counts, 0][: (0, 5, 7, 6)[command & 3]]
        return bytes([command, pedals, *timer, *analog, *(part for n in encoders for part in divmod(n, 128))])

    def _follow(self) -> None:
        wanted = self.reported_poses().get(0)
        if wanted is None or wanted == self._solved_for:
            return
        joints = self.arm.joints

        def errors(angles: Sequence[float]) -> tuple[float, ...]:
            pose = self.arm.pose([*map(float, angles), 0.0][:6])
            aim = subtract(pose.turn(Z), wanted.turn(Z))
            turn = turn_between(pose.rotation, wanted.rotation) if joints == 6 else aim
            return (*subtract(pose.position, wanted.position), *scale(turn, _LEVER))

        fits = []
        for start in (self.angles, *_OTHER_STARTS):
            fits.append(least_squares(errors, start[:joints], method="lm", max_nfev=300))
            if fits[-1].cost < 1e-14:
                break
        self.angles = [*map(float, min(fits, key=lambda fit: fit.cost).x), 0.0][:6]
        self._solved_for = wanted

    def _frame(self) -> None:
        pass
