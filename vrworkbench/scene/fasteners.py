"""The drives of screws and nuts. Lengths are in metres."""

import math
from fractions import Fraction
from typing import Literal, get_args

import msgspec

from vrworkbench.spatial.pose import Pose

DriveKind = Literal[
    "hexagon", "square", "twelve-point", "external star",
    "hexagon socket", "square socket", "star", "cross", "slot",
]  # fmt: skip
DRIVE_KINDS: tuple[DriveKind, ...] = get_args(DriveKind)
# A tool goes over these, and into the others. Each has the width over its corners, as a share of its size.
HEADS: dict[DriveKind, float] = {
    "hexagon": 2 / math.sqrt(3),
    "square": math.sqrt(2),
    "twelve-point": 2 / math.sqrt(3),
    "external star": 1.0,
}

_FOLDS = {"square": 4, "twelve-point": 12, "square socket": 4, "cross": 4, "slot": 2}
_INCH = 0.0254


class Drive(msgspec.Struct, frozen=True):
    """Where a tool takes hold, in the part's frame.

    `frame` is on the axis, at the top of the flats or of the recess. Its z points to where the tool comes
    from, and its x along a flat's normal, a point, an arm or a slot. `size` is across the flats, a star's
    points, a cross's arms or a slot's walls.
    """

    kind: DriveKind
    size: float
    frame: Pose
    depth: float
    open_only: bool = False  # no ring or socket goes over it

    @property
    def label(self) -> str:
        return f"{size_text(self.size)} {self.kind}"

    @property
    def period(self) -> float:
        """The turn after which it looks the same."""
        return math.tau / _FOLDS.get(self.kind, 6)


def size_text(metres: float, decimals: int = 1) -> str:
    """In inches if it is a whole number of 64ths, and no round number of millimetres."""
    sixty_fourths, halves = 64 * metres / _INCH, 2000 * metres
    if abs(sixty_fourths - round(sixty_fourths)) < 0.02 and abs(halves - round(halves)) > 0.03:
        whole, rest = divmod(Fraction(round(sixty_fourths), 64), 1)
        return " ".join([*(str(each) for each in (whole, rest) if each), "in"])
    return f"{round(1000 * metres, decimals):g} mm"
