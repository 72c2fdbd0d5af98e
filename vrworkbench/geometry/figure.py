"""The standard human figure that every avatar's physical body has, whatever character is drawn over it.

Lengths are shares of its height, in its own frame: x to its right, y forward, z up from its soles. It
stands with its arms hanging straight down, which is where every limb's rotation counts from.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import Vector, X, Y, add_scaled, length, scale, subtract

TRUNK_RADIUS = 0.13  # of the upright capsule that walks
STEP_HEIGHT = 0.11
HAND_RADIUS = 0.026
REACH = 0.36  # from the shoulder to the middle of the hand
PALM = 0.035  # from the wrist to there
ANKLE_HEIGHT = 0.045
HIP_HEIGHT = 0.52
_HEEL = 0.045


class Hinge(NamedTuple):
    axis: Vector
    low: float  # degrees
    high: float


class Limb(NamedTuple):
    """It runs from `pivot`, where it turns on its parent, to `end`. `mass` is a share of the whole."""

    name: str
    parent: str | None
    pivot: Vector
    end: Vector
    radius: float
    mass: float
    hinges: tuple[Hinge, ...] = ()


def _limbs_of(side: str, sign: float) -> tuple[tuple[Limb, ...], tuple[Limb, ...]]:
    def sideways(inward: float, outward: float) -> Hinge:
        return Hinge((0.0, -sign, 0.0), -inward, outward)

    hip, knee, ankle = ((0.055 * sign, 0.0, height) for height in (HIP_HEIGHT, 0.285, ANKLE_HEIGHT))
    top, elbow, tips = ((0.115 * sign, 0.0, height) for height in (0.82, 0.645, 0.45))
    toe = (0.055 * sign, 0.11, 0.0)
    upper_arm, thigh, shin = f"{side}_upper_arm", f"{side}_thigh", f"{side}_shin"
    arm = (
        Limb(upper_arm, "chest", top, elbow, 0.026, 0.03, (Hinge(X, -60, 170), sideways(20, 80))),
        Limb(f"{side}_forearm", upper_arm, elbow, tips, 0.022, 0.025, (Hinge(X, 0, 145),)),
    )
    leg = (
        Limb(thigh, "hips", hip, knee, 0.042, 0.1, (Hinge(X, -20, 115), sideways(15, 45))),
        Limb(shin, thigh, knee, ankle, 0.03, 0.045, (Hinge(X, -140, 0),)),
        Limb(f"{side}_foot", shin, ankle, toe, 0.028, 0.02, (Hinge(X, -45, 25), Hinge(Y, -25, 25))),
    )
    return arm, leg


_LEFT_ARM, _LEFT_LEG = _limbs_of("left", -1.0)
_RIGHT_ARM, _RIGHT_LEG = _limbs_of("right", 1.0)
_SPINE = (Hinge(X, -60, 20), Hinge(Y, -25, 25))

# Depth first.
LIMBS: tuple[Limb, ...] = (
    Limb("hips", None, (0.0, 0.0, HIP_HEIGHT), (0.0, 0.0, 0.6), 0.065, 0.15),
    Limb("chest", "hips", (0.0, 0.0, 0.6), (0.0, 0.0, 0.84), 0.068, 0.33, _SPINE),
    Limb("head", "chest", (0.0, 0.0, 0.86), (0.0, 0.0, 1.0), 0.056, 0.08, (Hinge(X, -45, 40), _SPINE[1])),
    *_LEFT_ARM,
    *_RIGHT_ARM,
    *_LEFT_LEG,
    *_RIGHT_LEG,
)
LIMB_NAMED = {limb.name: limb for limb in LIMBS}


def shoulder(side: str, height: float) -> Vector:
    x, y, z = LIMB_NAMED[f"{side}_upper_arm"].pivot
    return (x * height, y * height, z * height)


def within_reach(goal: Vector, side: str, height: float) -> Vector:
    """The nearest point to `goal` that the hand can get to."""
    start = shoulder(side, height)
    offset = subtract(goal, start)
    distance = length(offset)
    return goal if distance <= REACH * height else add_scaled(start, offset, REACH * height / distance)


@cache
def limb_box(limb: Limb) -> tuple[Vector, Vector]:
    """The middle and the edges of the box that stands for a limb in a ragdoll."""
    (x, _, top), width = limb.pivot, 2 * limb.radius
    if limb.name.endswith("foot"):
        return (x, (limb.end[1] - _HEEL) / 2, top / 2), (width, limb.end[1] + _HEEL, top)
    broad = 1.4 if limb.name in ("hips", "chest") else 1.0
    return (x, 0.0, (top + limb.end[2]) / 2), (broad * width, width, abs(top - limb.end[2]))


def limb_poses(world_from_avatar: Pose, height: float, angles: Mapping[str, float]) -> list[Pose]:
    """The middle of each limb, with the first hinge of some turned by so many radians."""
    moves: dict[str | None, Pose] = {None: world_from_avatar}
    for limb in LIMBS:
        pivot, turn = scale(limb.pivot, height), from_rotation_vector((angles.get(limb.name, 0.0), 0.0, 0.0))
        moves[limb.name] = moves[limb.parent] @ Pose(pivot, turn) @ Pose(scale(pivot, -1.0))
    return [moves[limb.name] @ Pose(scale(limb_box(limb)[0], height)) for limb in LIMBS]
