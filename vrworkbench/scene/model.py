"""What a scene holds. Poses here are in the world frame: the file's hierarchy is already applied."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

import msgspec

from vrworkbench.scene.assumptions import Assumption
from vrworkbench.scene.avatars import Avatars
from vrworkbench.scene.findings import Findings
from vrworkbench.scene.guide import Guidance
from vrworkbench.scene.mechanisms import Band, Bearing, Coupling
from vrworkbench.scene.objects.state import Objects
from vrworkbench.scene.view import Look
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import NO_ROTATION, Quaternion
from vrworkbench.spatial.vectors import ZERO, Vector, Z, dot

STEEL_DENSITY = 7850.0
MAX_PARTS = 100_000
MODEL_SCALE = 0.02  # a scene that the room shows smaller than this is simulated as that scale model
_SEATED = 1e-4

MateKind = Literal["cylindrical", "hinge", "slider", "fixed", "ball"]
MATE_KINDS: tuple[MateKind, ...] = get_args(MateKind)
Finish = Literal["metal", "paint", "bench"]
FINISHES: tuple[Finish, ...] = get_args(Finish)
AidName = Literal["none", "faces", "plane"]
AIDS: tuple[AidName, ...] = get_args(AidName)


TOOL_PREFIX = "tool: "  # of a tool's name, by which it is known again in a save


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """One rigid part, with exactly one of `mesh` (an absolute path), `box` and `sphere`."""

    name: str
    mesh: str | None = None
    unit: str = "m"
    box: Vector | None = None
    sphere: float | None = None
    pose: Pose = IDENTITY
    goal: Pose | None = None  # where it belongs when assembled, if it starts elsewhere
    mass: float | None = None
    density: float = STEEL_DENSITY
    friction: float = 0.3
    fixed: bool = False
    color: str | None = None  # "#rrggbb"; without it, the mesh's own colours or else a quiet one
    finish: Finish = "metal"  # "bench" is drawn with a grid, and marks the part as furniture
    parent: str | None = None
    # Boxes (centre x, y, z, then edge lengths, in metres) that collide in place of the automatic shape.
    collision_boxes: tuple[tuple[float, ...], ...] = ()
    # For the plane aid: faces by their normals in the part's frame, in place of stable and upward ones.
    attracted: tuple[Vector, ...] | None = None
    attracting: tuple[Vector, ...] | None = None
    centres: bool = False  # what lies on an attracting face goes to its middle
    squares: float | None = None  # or to the middle of a square with this edge, as on a chessboard
    effort: float = 1.0  # how many times harder it is to walk on than a floor: mud, sand
    control: bool = False  # a piece of a slider or a button, which is no part of what is reviewed

    @property
    def is_furniture(self) -> bool:
        """A bench or a floor, which is no part of the work."""
        return self.finish == "bench"

    @property
    def is_hand_tool(self) -> bool:
        return self.control and self.name.startswith(TOOL_PREFIX)

    @property
    def shape_key(self) -> tuple[object, ...]:
        """Equal for parts of identical shape."""
        return (self.mesh, self.unit, self.box, self.sphere, self.collision_boxes)


class Group(msgspec.Struct, frozen=True, omit_defaults=True):
    """A sub-assembly: a named node that parts and other groups have as their parent."""

    name: str
    parent: str | None = None


class Mate(msgspec.Struct, frozen=True, omit_defaults=True):
    """A fit between two parts.

    `frames` holds a frame in each part; they coincide when the parts are seated, and their z is the
    axis. Distances along it are those of the second part from its seat.
    """

    name: str
    kind: MateKind
    parts: tuple[str, str]
    frames: tuple[Pose, Pose]
    # How far it slides each way until the parts are apart; 0 is an end stop. Hinge and fixed mates do
    # not slide, and come apart at once in any direction but into an end stop.
    travel: tuple[float, float] = (0.0, 0.0)
    stroke: tuple[float, float] = (0.0, 0.0)  # where it slides freely while seated, as a piston does
    keyed: bool = False  # goes in at any angle, then cannot turn: a press fit or a set screw
    reversible: bool = False  # the second part fits either way round
    engage_distance: float | None = None  # by default these two suit the smaller part's size
    break_stretch: float | None = None
    engage_angle: float = 12.0  # degrees
    breakable: bool = True
    accepts_overlap: bool | None = None  # at its seat. `Scene.accepts_seat` says what None means.
    radius: float = 0.0  # of its shaft or ball, where that is known
    swing: tuple[float, float] = (0.0, 0.0)  # in degrees, where it is meant to turn; else that is worked out
    split: bool = False  # the first part has half a bore, out of which the second lifts along the frames' x
    # The shaft is drawn in one piece with its motor, and turns all the same: it has no contact here.
    spindle: Band | None = None
    unsure: str = ""  # why a person should look at it

    def is_seated(self, first: Pose, second: Pose) -> bool:
        """With its parts at these poses, however they are turned about the axis."""
        one, other = first @ self.frames[0], second @ self.frames[1]
        off = (one.inverse() @ other).position
        along = max(self.stroke[0] - off[2], off[2] - self.stroke[1], 0.0)
        aligned = self.kind == "ball" or dot(one.turn(Z), other.turn(Z)) > 1 - _SEATED
        return math.hypot(off[0], off[1], along) < _SEATED and aligned


class Placement(msgspec.Struct, frozen=True, omit_defaults=True):
    """How the world sits in the room: `room_point = position + scale * rotate(rotation, world_point)`."""

    position: Vector = ZERO
    rotation: Quaternion = NO_ROTATION
    scale: float = 1.0


class Scene(msgspec.Struct, frozen=True, omit_defaults=True):
    parts: tuple[Part, ...] = ()
    mates: tuple[Mate, ...] = ()
    groups: tuple[Group, ...] = ()
    gravity: Vector = (0.0, 0.0, -9.81)
    hand_strength: float = 300.0
    # As in a jig, assembled parts stay put until a hand moves them.
    jig: bool = False
    placement: Placement = Placement()
    aid: AidName = "none"
    attraction_distance: float = 0.02
    source: str = "scene"  # the file, for messages
    objects: Objects = Objects()
    avatars: Avatars = Avatars()
    look: Look = Look()
    findings: Findings = Findings()
    guidance: Guidance = Guidance()
    assumptions: tuple[Assumption, ...] = ()
    fit: bool | None = None  # whether a site may shrink and move it for its viewers, if that is said
    accepted: tuple[tuple[str, str], ...] = ()  # pairs of parts whose overlap, when assembled, is no fault
    couplings: tuple[Coupling, ...] = ()
    bearings: tuple[Bearing, ...] = ()

    def accepts_seat(self, mate: Mate) -> bool:
        """A scene file always settles it. Else a jig of meshes is an import, whose mates accept none."""
        if mate.accepts_overlap is not None:
            return mate.accepts_overlap
        return not (self.jig and any(part.mesh for part in self.parts))

    def with_only(self, parts: tuple[Part, ...]) -> "Scene":
        """With these parts, and without what joins any others."""
        names = {part.name for part in parts}
        return msgspec.structs.replace(
            self,
            parts=parts,
            mates=tuple(each for each in self.mates if names.issuperset(each.parts)),
            couplings=tuple(each for each in self.couplings if names.issuperset(each.parts)),
            bearings=tuple(each for each in self.bearings if names.issuperset(each.parts)),
            accepted=tuple(filter(names.issuperset, self.accepted)),
        )

    def accepted_pairs(self, poses: Sequence[Pose]) -> list[tuple[str, str]]:
        """With those of mates that accept their seats, and are there with the parts at these poses."""
        placed = {part.name: pose for part, pose in zip(self.parts, poses, strict=True)}
        mates = [mate for mate in self.mates if self.accepts_seat(mate)]
        seated = [mate.parts for mate in mates if mate.is_seated(*(placed[name] for name in mate.parts))]
        return [names for names in self.accepted if placed.keys() >= set(names)] + seated
