"""An arm's own geometry, and the pose that its encoder counts give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import from_rotation_vector

JOINTS = 6
# By how many metres each tip is shorter than the standard one.
TIPS = {"standard": 0.0, "ball": 0.242 * 0.0254}

# Where the tip of a 3D or 3DX rests in its holder. The base turns freely, so the heading is left out.
HOME_MODELS = ("D", "DX")
_HOME_RADIUS = 0.0751
_HOME_HEIGHT = 0.2121
HOME_TOLERANCE = 0.003
HOME_TILT_TOLERANCE = math.radians(3)


@dataclass(frozen=True)
class Arm:
    """Modified Denavit-Hartenberg parameters in radians and metres; `skew` is β, at the elbow."""

    twists: tuple[float, ...]
    lengths: tuple[float, ...]
    offsets: tuple[float, ...]
    skew: float
    counts_per_turn: tuple[int, ...]

    @property
    def joints(self) -> int:
        return JOINTS if self.counts_per_turn[-1] > 1 else JOINTS - 1

    def with_tip(self, shorter_by: float) -> "Arm":
        return replace(self, offsets=(*self.offsets[:-1], self.offsets[-1] + shorter_by))

    def angles(self, counts: Sequence[int]) -> list[float]:
        return [
            math.tau * (count % turn) / turn for count, turn in zip(counts, self.counts_per_turn, strict=True)
        ]

    def pose(self, angles: Sequence[float]) -> Pose:
        """base_from_tip. The stylus points along its -z."""
        pose = IDENTITY
        for link, offset, angle in zip(self._links, self.offsets, angles, strict=True):
            joint = Pose((0.0, 0.0, offset), (0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2)))
            pose = pose @ link @ joint
        return pose

    @cached_property
    def _links(self) -> list[Pose]:
        links = [
            Pose((length, 0.0, 0.0), from_rotation_vector((twist, 0.0, 0.0)))
            for twist, length in zip(self.twists, self.lengths, strict=True)
        ]
        links[2] @= Pose(rotation=from_rotation_vector((0.0, self.skew, 0.0)))
        return links


def distance_from_home(base_from_tip: Pose) -> tuple[float, float]:
    """Metres and radians by which a seated stylus, with the standard tip, misses its holder."""
    x, y, z = base_from_tip.position
    upright = base_from_tip.turn((0.0, 0.0, 1.0))[2]
    return math.hypot(math.hypot(x, y) - _HOME_RADIUS, z - _HOME_HEIGHT), math.acos(max(min(upright, 1), -1))
