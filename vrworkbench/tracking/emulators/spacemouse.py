"""A SpaceNavigator, whose USB reports travel over a pseudo-terminal."""

import struct

from vrworkbench.tracking.emulators.terminal import SerialEmulator

_FULL_DEFLECTION = 350
# The raw frame is x right, y towards the user and z down.
_SIGNS = (1, -1, -1, 1, -1, -1)


class SpaceMouseEmulator(SerialEmulator):
    """`axes` are right, forward and up, then the turns about those, each from -1 to 1."""

    def __init__(self) -> None:
        super().__init__("spacemouse", 60)
        self.address += "?emulated=yes"
        self.axes = (0.0,) * 6

    def _frame(self) -> None:
        raw = [
            round(sign * min(max(axis, -1), 1) * _FULL_DEFLECTION)
            for sign, axis in zip(_SIGNS, self.axes, strict=True)
        ]
        buttons = sum(1 << button for button in self.buttons & {0, 1})
        self.send(struct.pack("<B3hB3hBB5x", 1, *raw[:3], 2, *raw[3:], 3, buttons))

    def _power_on(self) -> None:
        pass

    def _obey(self, byte: int) -> None:
        """A mouse takes no commands."""
