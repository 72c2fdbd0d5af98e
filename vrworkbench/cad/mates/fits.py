"""A possible mate, in the world frame, before the whole mechanism has had its say."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.scene.mechanisms import Band, CouplingKind
from vrworkbench.spatial.pose import Floats


@dataclass(eq=False)
class MateCandidate:
    """`second` is the shaft or the tenon. Each pair of distances is along -direction, then +direction."""

    kind: Literal["round", "prismatic", "seat", "ball", "mesh"]
    first: Body
    second: Body
    point: Floats
    direction: Floats
    area: float
    radius: float = 0.0
    apart: tuple[float, float] = (0.0, 0.0)  # how far the second part must move to be clear of the first
    room: tuple[float, float] = (np.inf, np.inf)  # how far it can
    play: float = 0.0  # the bore's radius less the shaft's, as a share of the shaft's
    flats: bool = False  # flat faces stop it from turning
    points: Floats | None = None  # on a seat's faces or a guide's walls
    normals: Floats | None = None  # at each of those
    # Along the axis from `point`: where the first part's surface begins and ends, then the second's.
    spans: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    split: bool = False  # the bore is half of one, so it lifts off
    opening: Floats | None = None  # the way out of that half
    missing: bool = False  # nothing in the file carries it: the pin or the shaft is left out
    bearing: bool = False  # between the rings of a rolling bearing, or among its other parts
    lead_in: float = 0.0  # how far from a seat its walls begin to bind
    line: int = -1  # shared by a chain of coaxial fits
    axis: int = -1  # shared by all coaxial fits
    pencil: int = -1  # shared by axes that must go on meeting in a point, as a universal joint's do
    keyed: bool = False
    strokes: bool = False
    stroke: tuple[float, float] | None = None  # how far, if that is not all the room that it has
    spindle: bool = False
    unsure: str = ""
    drive: "Drive | None" = None  # of a mesh

    @property
    def bodies(self) -> tuple[Body, Body]:
        return self.first, self.second

    def other(self, body: Body) -> Body:
        return self.second if body is self.first else self.first

    @property
    def open(self) -> tuple[bool, bool]:
        """Whether the parts come apart each way."""
        back, out = (
            room > apart + self.radius / 2 for room, apart in zip(self.room, self.apart, strict=True)
        )
        return back, out

    @property
    def slide(self) -> float:
        return float(np.minimum(self.room, self.apart).sum())

    @property
    def stopped(self) -> bool:
        """Whether it sits against a shoulder or the bottom of its hole."""
        return min(self.room) < 0.01 * min(self.first.size, self.second.size)


@dataclass(eq=False)
class Drive:
    """A coupling. Its `axles` are round fits of a part with itself, so they are aligned as fits are."""

    kind: CouplingKind
    axles: tuple[MateCandidate, MateCandidate]
    rate: float
    teeth: tuple[int, ...] = ()
    bands: tuple[Band, ...] = ()
    orbits: bool = False  # the first axis goes round the second, though no one part need carry both
    arcs: tuple[tuple[Floats, float] | None, ...] = (None, None)  # a sector's middle, and its angle
    pins: tuple[Body, ...] = ()  # that are the second's teeth
    belt: Body | None = None

    @property
    def is_carried(self) -> bool:
        """Whether it has teeth, whose two axes one body must hold."""
        return self.kind != "screw" and not self.orbits


def axle(body: Body, point: Floats, direction: Floats, radius: float) -> MateCandidate:
    return MateCandidate("round", body, body, point, direction, 1e-3 * radius**2, radius)


def meshing(drive: Drive, unsure: str = "") -> MateCandidate:
    first, second = drive.axles
    return MateCandidate(
        "mesh", first.first, second.first, first.point, first.direction, 0.0, unsure=unsure, drive=drive
    )
