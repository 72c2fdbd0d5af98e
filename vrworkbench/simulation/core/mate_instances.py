"""A fit: a mate between two particular parts, and how far it has gone together."""

import math
from typing import NamedTuple

from vrworkbench.physics.body import Joint
from vrworkbench.scene.model import Mate
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.core.stages import Stage
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import ZERO, Vector, X, Z, add_scaled, dot, subtract, unit

ALONG = 0.9  # the cosine between a move and an axis
_END_FOR_END = Pose(rotation=(1.0, 0.0, 0.0, 0.0))


class Offset(NamedTuple):
    """Where the second part's frame is, seen from the first's."""

    along: float
    aside: float
    tilt: float
    turn: float


class Sidestep(NamedTuple):
    """A short run of the second part that undoes a fit, in the seat's frame."""

    run: Vector
    guided: bool  # it is along the fit's own travel


def _finest(scale: float) -> float:
    """What a hand can tell apart, which is coarser in a world that is shown smaller than life."""
    return 0.003 * max(1.0, 1 / scale)


def engage_distance(mate: Mate, first: LivePart, second: LivePart, scale: float) -> float:
    size = min(first.size, second.size)
    # In a magnified world, a tiny pin must be able to leave its axis for the next hole's.
    least = min(_finest(scale), max(_finest(scale) / scale, 0.15 * size))
    return mate.engage_distance or max(least, 0.03 * size)


class MateInstance:
    permanent = False  # a joint of an object: no mate of the scene, and never opened

    def __init__(self, mate: Mate, first: LivePart, second: LivePart, flipped: bool, scale: float) -> None:
        self.mate = mate
        self.first, self.second = first, second
        self.flipped = flipped
        self.stage = Stage.OPEN
        self.since = 0  # the step at which it reached this stage
        self.broken = False  # pulled off its seat, so a part that is let go stays where it is
        self.settled = False  # its parts have been put exactly on it since it reached this stage
        self._known: tuple[Pose | None, Pose | None, Offset] = (None, None, Offset(0.0, 0.0, 0.0, 0.0))
        self.slid_out = False  # it last came apart by leaving its travel
        self.aim: float | None = None  # where along the axis the hands last led it
        self.loosened = False  # a tool turns a fastener in it, even if it is keyed or fixed
        self.found = False  # on its parts' surfaces, so it must allow what they allow
        self.tight = False  # its parts interfere, so its axis may be a little off their one way out
        self.floats: dict[bool, bool] = {}  # whether it has room past its seat, outwards and inwards
        self.sidesteps: list[Sidestep] = []
        self.gave_way = False  # to a motion that it does not allow
        self.slides = mate.kind in ("cylindrical", "slider")
        self.swivels = mate.kind == "ball"
        self._first_frame = first.body.form.centre_from_part @ mate.frames[0]
        frame = mate.frames[1] @ _END_FOR_END if flipped else mate.frames[1]
        self._second_frame = second.body.form.centre_from_part @ frame
        self.reach = engage_distance(mate, first, second, scale)
        finest = _finest(scale)
        size = min(first.size, second.size)
        # In a magnified world, a tiny pin must still come out when it is pulled by its own length.
        least = finest / min(max(scale, 1.0), 2.0)
        self.break_stretch = mate.break_stretch or min(max(0.15 * size, least), 10 * finest)

    def other(self, part: LivePart) -> LivePart:
        return self.second if part is self.first else self.first

    @property
    def seated(self) -> bool:
        return self.stage is Stage.SEATED

    @property
    def retained(self) -> bool:
        return self.stage is Stage.SEATED or self.stage is Stage.DRAWN

    @property
    def moves(self) -> bool:
        return self.mate.kind != "fixed"

    @property
    def turns(self) -> bool:
        return self.loosened or (self._is_round and not (self.mate.keyed and self.seated))

    @property
    def _is_round(self) -> bool:
        return self.loosened or self.mate.kind in ("cylindrical", "hinge")

    def frame(self) -> Pose:
        """The seat, in the world."""
        return self.first.body.centre @ self._first_frame

    @property
    def frames(self) -> tuple[Pose, Pose]:
        """In its parts' own frames."""
        first, second = (part.body.form.part_from_centre for part in (self.first, self.second))
        return first @ self._first_frame, second @ self._second_frame

    def axis(self) -> Vector:
        return self.frame().turn(Z)

    def offset(self) -> Offset:
        first, second = self.first.body.centre, self.second.body.centre
        if self._known[0] is not first or self._known[1] is not second:
            self._known = (first, second, self._offset(second))
        return self._known[2]

    def _offset(self, second: Pose) -> Offset:
        relative = self.frame().inverse() @ (second @ self._second_frame)
        if self.swivels:
            return Offset(0.0, math.hypot(*relative.position), 0.0, 0.0)
        x, y, z, w = relative.rotation
        tilt = 2 * math.atan2(math.hypot(x, y), math.hypot(z, w))
        turn = math.remainder(2 * math.atan2(z, w), math.tau)
        return Offset(relative.position[2], math.hypot(*relative.position[:2]), tilt, turn)

    def misfit(self) -> tuple[float, float]:
        """The distance and the angle that the joint does not allow for."""
        along, aside, tilt, turn = self.offset()
        turning = self._is_round
        return aside if self.slides else math.hypot(aside, along), tilt if turning else math.hypot(tilt, turn)

    def from_seat(self, along: float) -> float:
        low, high = self.mate.stroke
        return along - min(max(along, low), high)

    def correction(self) -> Pose:
        """The least motion of the second part, in the world frame, that puts it on the joint."""
        return self._onto_joint(self.second.body.centre, self.offset(), self.seated)

    def nearest_motion(self, part: LivePart, motion: Pose) -> Pose:
        """To this one of either part, among those that the joint allows once it is broken."""
        own = motion if part is self.second else motion.inverse()
        moved = own @ self.second.body.centre
        offset = self._offset(moved)
        shut = self.slides and not self.mate.travel[1 if offset.along > 0 else 0]
        own = self._onto_joint(moved, offset, shut) @ own
        return own if part is self.second else own.inverse()

    def _onto_joint(self, second: Pose, offset: Offset, seated: bool) -> Pose:
        frame = second @ self._second_frame
        if self.swivels:
            return Pose(subtract(self.frame().position, frame.position))
        along, _, _, turn = offset
        if seated or not self.slides:
            along -= self.from_seat(along)
        wanted = Pose((0.0, 0.0, along), from_rotation_vector((0.0, 0.0, turn * self._is_round)))
        return self.frame() @ wanted @ frame.inverse()

    def runs_along(self, part: LivePart, way: Vector) -> bool:
        outward = dot(unit(way), self.axis()) * (1 if part is self.second else -1)
        return self.slides and abs(outward) > ALONG and bool(self.mate.travel[1 if outward > 0 else 0])

    def add_sidestep(self, part: LivePart, run: Vector) -> None:
        own = self.frame().inverse().turn(run if part is self.second else subtract(ZERO, run))
        self.sidesteps.append(Sidestep(own, self.runs_along(part, run)))

    def sidesteps_taken(self, part: LivePart, stretch: Vector, share: float) -> list[Sidestep]:
        """Those of which a part would be past this share, were it moved by the stretch."""
        frame, place = self.frame(), (self.second.body.centre @ self._second_frame).position
        wanted = frame.inverse().apply(add_scaled(place, stretch, 1 if part is self.second else -1))
        return [each for each in self.sidesteps if dot(wanted, each.run) > share * dot(each.run, each.run)]

    def equip(self, joint: Joint) -> None:
        """Called with the joint that stands for this fit in a mechanism that is about to be built."""

    def place(self, part: LivePart) -> Vector:
        """Where on the axis the other part sits when seated, in this part's frame."""
        own, other = self._first_frame, self._second_frame
        if part is self.second:
            own, other = other, own
        centre = other.inverse().position
        return own.apply((0.0, 0.0, centre[2]) if self.mate.kind in ("cylindrical", "hinge") else centre)

    def gives_way(self, part: LivePart, direction: Vector) -> bool:
        """Whether a pull on one of its parts in this unit direction tends to take the fit apart."""
        outward = dot(direction, self.axis()) * (1 if part is self.second else -1)
        back, out = self.mate.travel
        if not self.mate.breakable:
            return False
        if self.mate.split:
            lifting = dot(direction, self.frame().turn(X)) * (1 if part is self.second else -1)
            return lifting > 0.5 or abs(outward) > 0.7
        if self.slides or back < 0 < out:
            return (outward > 0.7 and out > 0) or (outward < -0.7 and back < 0)
        return back == out or not ((outward < -0.5 and back == 0) or (outward > 0.5 and out == 0))
