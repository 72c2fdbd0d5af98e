"""What ties a mechanism together beyond its mates: couplings, and bearings that are one unit."""

import math
from typing import Literal, get_args

import msgspec

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, X, Y, Z, across, cross, dot, subtract

CouplingKind = Literal["gear", "rack", "screw"]
COUPLING_KINDS: tuple[CouplingKind, ...] = get_args(CouplingKind)
MAX_RATIO = 1e4

# About a frame's z: the least and greatest radius, then the least and greatest height.
Band = tuple[float, float, float, float]


class Coupling(msgspec.Struct, frozen=True, omit_defaults=True):
    """The first part's turn about its frame's z moves the second about or along its own.

    Both are measured against whatever carries the two axes, so a planet needs nothing more.
    """

    name: str
    kind: CouplingKind
    parts: tuple[str, str]
    frames: tuple[Pose, Pose]
    ratio: float = 0.0  # of a gear: the second's turns for one of the first, by the right-hand rule
    lead: float = 0.0  # for each turn: a rack's travel along its z, or a screw's lead, below 0 if left-handed
    teeth: tuple[int, ...] = ()  # of each gear, so that they go back in mesh; of a rack, its pinion's
    bands: tuple[Band, ...] = ()  # where each part's teeth are, which the coupling stands in for
    unsure: str = ""  # why a person should look at it
    arcs: tuple[float, ...] = ()  # the degrees of each part that have teeth, about its frame's x
    pins: tuple[str, ...] = ()  # parts that are the second's teeth
    belt: str = ""  # the part that runs round both

    @property
    def rate(self) -> float:
        """The second part's radians or metres for each radian of the first; 0 while that is not known."""
        return {"gear": self.ratio, "rack": self.lead / math.tau, "screw": -self.lead / math.tau}[self.kind]

    @property
    def period(self) -> float:
        """The second part's motion after which the teeth fit again, or 0 if any will do."""
        if self.kind == "screw":
            return abs(self.lead) / self.teeth[0] if self.teeth else 0.0
        return abs(self.rate) * math.tau / self.teeth[0] if self.teeth else 0.0

    def has_teeth(self, first: Pose, second: Pose) -> bool:
        """With its parts at these poses, whether a sector's last tooth has not yet left the mesh."""
        frames = (first @ self.frames[0], second @ self.frames[1])
        for own, other, arc, teeth in zip(frames, frames[::-1], self.arcs, self.teeth, strict=False):
            way = subtract(other.position, own.position)
            way = across(way, other.turn(Z)) if self.kind == "rack" else way
            if abs(_angle(own, way)) > math.radians(arc) / 2 + math.pi / teeth:
                return False
        return True

    def coordinates(self, first: Pose, second: Pose) -> tuple[float, float]:
        """With its parts at these poses: the first's angle against their carrier, and the second's place."""
        one, other = first @ self.frames[0], second @ self.frames[1]
        axis, other_axis, arm = one.turn(Z), other.turn(Z), subtract(other.position, one.position)
        if self.kind == "screw":
            return _angle(one, other.turn(X)), dot(arm, axis)
        normal = cross(axis, other_axis)
        carried = normal if dot(normal, normal) > 0.01 else arm
        return _angle(one, carried), _angle(other, carried) if self.kind == "gear" else dot(arm, other_axis)


def _angle(frame: Pose, start: Vector) -> float:
    """About the frame's z, from a direction to its x."""
    return math.atan2(-dot(start, frame.turn(Y)), dot(start, frame.turn(X)))


class Bearing(msgspec.Struct, frozen=True):
    """A rolling bearing: its two rings, then its balls, cage and shields. Only the rings have contact."""

    name: str
    parts: tuple[str, ...]
