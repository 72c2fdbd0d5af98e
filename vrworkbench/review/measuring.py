"""Distances, angles and diameters between features, wherever their parts are."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from vrworkbench.scene.findings import Feature, Finding, FindingKind
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import (
    Vector,
    across,
    add_scaled,
    cross,
    dot,
    length,
    perpendicular,
    scale,
    subtract,
)

MEASURES: tuple[FindingKind, ...] = ("distance", "angle", "diameter")
FEATURE_WORDS = {"circle": "circle's centre", "cylinder": "cylinder's axis", "sphere": "sphere's centre"}

_PARALLEL = math.sin(math.radians(1))
# A point is measured to a line or a plane, and a line to a plane.
_RANKS = {"edge": 1, "cylinder": 1, "face": 2}

PoseOf = Callable[[str], Pose | None]


@dataclass(frozen=True, slots=True)
class Reading:
    """Metres or degrees, and the two points between which to draw it."""

    value: float
    ends: tuple[Vector, Vector]
    remark: str = ""


def placed(feature: Feature, pose: Pose) -> Feature:
    return replace(feature, point=pose.apply(feature.point), direction=pose.turn(feature.direction))


def in_world(finding: Finding, pose_of: PoseOf) -> list[Feature] | None:
    """None if one of its parts is gone."""
    features = [placed(each, pose) for each in finding.features if (pose := pose_of(each.part))]
    return features if len(features) == len(finding.features) else None


def read(finding: Finding, pose_of: PoseOf) -> Reading | None:
    features = in_world(finding, pose_of) if finding.kind in MEASURES else None
    return measure(finding.kind, features) if features else None


def measure(kind: FindingKind, features: Sequence[Feature]) -> Reading:
    """Of features that are in one frame."""
    if kind == "diameter":
        return _diameter(features[0])
    first, second = sorted(features, key=_rank, reverse=True)
    return _angle(first, second) if kind == "angle" else _distance(first, second)


def length_text(metres: float) -> str:
    return f"{metres:.4f} m" if metres >= 10 else f"{metres * 1000:.{3 if metres < 0.1 else 2}f} mm"


def value_text(kind: FindingKind, value: float) -> str:
    return f"{value:.2f}°" if kind == "angle" else f"{'Ø ' * (kind == 'diameter')}{length_text(value)}"


def ends_of(feature: Feature) -> tuple[Vector, Vector]:
    half = feature.length / 2
    return add_scaled(feature.point, feature.direction, -half), add_scaled(
        feature.point, feature.direction, half
    )


def _rank(feature: Feature) -> int:
    return _RANKS.get(feature.kind, 0)


def _between(start: Vector, end: Vector, remark: str = "") -> Reading:
    return Reading(math.dist(start, end), (start, end), remark)


def _diameter(feature: Feature) -> Reading:
    arm = scale(perpendicular(feature.direction), feature.radius)
    return _between(subtract(feature.point, arm), add_scaled(feature.point, arm, 1))


def _distance(first: Feature, second: Feature) -> Reading:
    """Square to the first, where that is a line or a plane, as on a drawing."""
    point, remark = second.point, ""
    if _rank(first) == 0:
        return _between(first.point, point)
    sine = length(cross(first.direction, second.direction))
    if _rank(first) == 1:
        if _rank(second) == 1 and sine > _PARALLEL:
            return _between(*_nearest_on_segments(first, second), "not parallel")
        return _between(subtract(point, across(subtract(point, first.point), first.direction)), point)
    slope = dot(first.direction, second.direction)
    if _rank(second) == 2 and sine > _PARALLEL:
        remark = "not parallel"
    elif _rank(second) == 1 and abs(slope) > _PARALLEL:
        crossing = dot(subtract(first.point, point), first.direction) / slope
        point, remark = add_scaled(point, second.direction, _within(crossing, second)), "not parallel"
    height = dot(subtract(point, first.point), first.direction)
    return _between(add_scaled(point, first.direction, -height), point, remark)


def _within(along: float, feature: Feature) -> float:
    return min(max(along, -feature.length / 2), feature.length / 2)


def _nearest_on_segments(first: Feature, second: Feature) -> tuple[Vector, Vector]:
    offset, cosine = subtract(second.point, first.point), dot(first.direction, second.direction)
    ahead, behind = dot(offset, first.direction), dot(offset, second.direction)
    one = _within((ahead - cosine * behind) / (1 - cosine * cosine), first)
    other = _within(one * cosine - behind, second)
    one = _within(ahead + other * cosine, first)
    return add_scaled(first.point, first.direction, one), add_scaled(second.point, second.direction, other)


def _angle(first: Feature, second: Feature) -> Reading:
    """Two faces give the angle inside their wedge, two edges that at their corner, and the rest 0° to 90°."""
    angle = _degrees(first.direction, second.direction)
    acute = min(angle, 180 - angle)
    if first.kind == "face":
        angle = 180 - angle if second.kind == "face" else 90 - acute
    elif corner := _common_corner(first, second):
        angle = _degrees(subtract(first.point, corner), subtract(second.point, corner))
    else:
        angle = acute
    return Reading(angle, (first.point, second.point))


def _common_corner(first: Feature, second: Feature) -> Vector | None:
    if first.kind != "edge" or second.kind != "edge":
        return None
    near = 1e-3 * min(first.length, second.length)
    return next(
        (end for end in ends_of(first) for other in ends_of(second) if math.dist(end, other) < near), None
    )


def _degrees(one: Vector, other: Vector) -> float:
    return math.degrees(math.atan2(length(cross(one, other)), dot(one, other)))
