"""Where a block should go, and its errors from there as the papers define them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import Quaternion, from_rotation_vector, multiply
from vrworkbench.spatial.vectors import Vector, Z, cross, dot, length, scale, unit
from vrworkbench.studies.placing.blocks import Block

Poses = Mapping[str, Pose]


@dataclass(frozen=True, eq=False)
class Goal:
    """Kitamura's: the block's `corners` meet those of its neighbours when it is at `base_from_block`.

    `towards` has, in the frame of the part `base`, the direction of each face that it is to lie against.
    """

    part: Part
    block: Block
    base: str
    base_from_block: Pose
    corners: Floats
    towards: tuple[Vector, ...]
    words: str
    marked: bool = False  # it meets no corners, so its outline always shows and its error is not counted

    def target(self, pose: Pose, placed: Poses) -> Pose:
        return placed[self.base] @ self.base_from_block

    def settled(self, pose: Pose, placed: Poses) -> Pose:
        """Of the poses in which the block looks just as it does, the nearest to the target."""
        wanted = self.target(pose, placed).rotation
        alike = (pose @ turn for turn in self.block.symmetries)
        return max(
            alike, key=lambda each: abs(sum(a * b for a, b in zip(each.rotation, wanted, strict=True)))
        )

    def distance(self, pose: Pose, placed: Poses) -> float:
        """The sum over the corners."""
        here, there = self.settled(pose, placed), self.target(pose, placed)
        return float(
            np.linalg.norm(here.apply_all(self.corners) - there.apply_all(self.corners), axis=1).sum()
        )

    def angle(self, pose: Pose, placed: Poses) -> float:
        return angle_sum((self.target(pose, placed).inverse() @ self.settled(pose, placed)).rotation)

    def within(self, pose: Pose, placed: Poses, level: float) -> bool:
        return self.distance(pose, placed) < level * len(self.corners)


class Stacking(Goal):
    """Chanezon's: only the bottom will do, each corner counts to the nearest, and the level is their sum."""

    def target(self, pose: Pose, placed: Poses) -> Pose:
        x, y, _ = (placed[self.base].inverse() @ pose).turn((1.0, 0.0, 0.0))
        turn = from_rotation_vector((0, 0, round(math.atan2(y, x) / (math.pi / 2)) * math.pi / 2))
        return super().target(pose, placed) @ Pose(rotation=turn)

    def settled(self, pose: Pose, placed: Poses) -> Pose:
        return pose

    def distance(self, pose: Pose, placed: Poses) -> float:
        spans = pose.apply_all(self.corners)[:, None] - self.target(pose, placed).apply_all(self.corners)
        return float(np.linalg.norm(spans, axis=2).min(axis=1).sum())

    def within(self, pose: Pose, placed: Poses, level: float) -> bool:
        return self.distance(pose, placed) < level


@dataclass(frozen=True, eq=False)
class Lying(Goal):
    """Chanezon's: the bottom lies anywhere on a level square. The distance is that of its nearest corner."""

    half_width: float = 0.0

    def target(self, pose: Pose, placed: Poses) -> Pose:
        middle, up = super().target(pose, placed).position, pose.turn(Z)
        axis, room = cross(up, Z), self.half_width - self.block.size[0] / 2
        swing = scale(unit(axis), math.atan2(length(axis), dot(up, Z))) if length(axis) > 1e-9 else axis
        x, y = (min(max(pose.position[i], middle[i] - room), middle[i] + room) for i in (0, 1))
        return Pose((x, y, middle[2]), multiply(from_rotation_vector(swing), pose.rotation))

    def settled(self, pose: Pose, placed: Poses) -> Pose:
        return pose

    def distance(self, pose: Pose, placed: Poses) -> float:
        top = super().target(pose, placed).apply((0.0, 0.0, float(self.corners[0, 2])))
        spans = np.abs(pose.apply_all(self.corners) - top) - (self.half_width, self.half_width, 0.0)
        return float(np.linalg.norm(spans.clip(0), axis=1).min())

    def within(self, pose: Pose, placed: Poses, level: float) -> bool:
        return pose.turn(Z)[2] > 0 and self.distance(pose, placed) < level


def angle_sum(rotation: Quaternion) -> float:
    """Azimuth, elevation and roll, in degrees: about z, then the new x, then the line of sight y."""
    matrix = Pose(rotation=rotation).matrix()
    azimuth, roll = math.atan2(-matrix[0, 1], matrix[1, 1]), math.atan2(-matrix[2, 0], matrix[2, 2])
    return math.degrees(abs(azimuth) + abs(math.asin(min(max(matrix[2, 1], -1), 1))) + abs(roll))


def corners_on(block: Block, *towards: Vector) -> Floats:
    """The block's corners that are furthest in any of these directions."""
    reach = block.corners @ np.transpose(towards)
    found: Floats = block.corners[(reach > reach.max(axis=0) - 1e-9).any(axis=1)]
    return found
