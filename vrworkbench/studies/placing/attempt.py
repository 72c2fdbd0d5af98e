"""One go at placing blocks: when each counts as placed, and what is measured."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from vrworkbench.files.settings import Settings
from vrworkbench.protocol.commands import AddPart, RemovePart
from vrworkbench.protocol.events import Grabbed, Released, Snapped
from vrworkbench.scene.model import AidName, Part, Scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import ZERO, Vector, dot, scale, subtract
from vrworkbench.station.add_ons import Moment
from vrworkbench.studies.averages import Measure
from vrworkbench.studies.kind import Attempt, Ending, Seen
from vrworkbench.studies.placing import cues
from vrworkbench.studies.placing.blocks import box, passable
from vrworkbench.studies.placing.goals import Goal

TIME = Measure("time", "Completion time", "s")
DISTANCE = Measure("distance_error", "Distance error", "mm", 1000)
PER_VERTEX = Measure("vertex_error", "Error per vertex", "mm", 1000)
ANGLE = Measure("angle_error", "Angle error", "°")
GRASPS = Measure("grasps", "Grasps")
MEASURES = (TIME, DISTANCE, PER_VERTEX, ANGLE, GRASPS)
DROPPED = "dropped"
KEYS = ("contact", "start_turn")

_TOUCHING = 0.3e-3
_STILL, _STILL_SECONDS, _SETTLING_SECONDS = 5e-6, 0.1, 1.5
_DROPPED = 0.05  # let go this far from its target, a block slipped rather than was placed
_OUTLINED = 0.035  # nearer than this, the target's outline would itself be an aid


@dataclass(frozen=True)
class Setting:
    """What a study file says of all its placing."""

    contact: bool
    start_turn: float

    @staticmethod
    def read(settings: Settings) -> "Setting":
        turn = settings.number("start_turn", 0, at_least=0, at_most=40)
        return Setting(settings.flag("contact", True), math.radians(turn))

    def start(self, position: Vector, luck: random.Random) -> Pose:
        turn = from_rotation_vector((0, 0, self.start_turn * (2 * luck.random() - 1)))
        return Pose(position, turn)


@dataclass(frozen=True)
class Rules:
    """With no `level`, each block has one grasp. With one, it is placed when it is let go within that."""

    contact: bool
    aid: AidName = "none"
    level: float | None = None
    collision_cue: bool = False
    in_order: bool = True
    attraction_distance: float = 0.02


class Placing(Attempt):
    """The `fixed` parts are boxes. Only a block whose turn it is can move."""

    def __init__(self, fixed: Sequence[Part], goals: Sequence[Goal], rules: Rules) -> None:
        super().__init__()
        self.rules = rules
        self.waiting = list(goals)
        self.placed = {part.name: part.pose for part in fixed}
        self.within: set[str] = set()  # the blocks that show the colour of success
        self.colored: list[Vector] = []  # the directions in which a cue shows that the held block has arrived
        self._goals = goals
        self._blocks = {part.name: box(*part.box) for part in fixed if part.box}
        self._blocks |= {goal.part.name: goal.block for goal in goals}
        self._grasps = 0
        self._times: list[float] = []
        self._errors: list[tuple[float, int, float]] = []
        self._resting: dict[str, tuple[float, float, Pose]] = {}  # when let go, since when still, and where
        self._snapped: dict[int, list[Vector]] = {}
        self._colliding: list[tuple[str, cues.Faces]] = []
        parts = [replace(goal.part, fixed=goal not in self.open) for goal in goals]
        self.scene = Scene(
            tuple(map(self._as_run, (*fixed, *parts))),
            gravity=ZERO,
            aid=rules.aid,
            attraction_distance=rules.attraction_distance,
        )

    @property
    def open(self) -> list[Goal]:
        return self.waiting[:1] if self.rules.in_order else self.waiting[:]

    @property
    def instructions(self) -> str:
        how = "Let go when it turns yellow."
        if self.rules.level is None:
            how = "Be as accurate and quick as you can. You can let go only once."
        aided = {"none": "", "faces": " Faces snap together.", "plane": " The surface attracts it."}
        cue = " Faces that touch turn green." if self.rules.collision_cue else ""
        return f"{(self.waiting or self._goals)[0].words}{aided[self.rules.aid]}{cue} {how}"

    def update(self, seen: Seen) -> Ending | None:
        self._hear(seen)
        held = set(seen.proxies.holders.values())
        self.colored, self._colliding = [], []
        for goal in self.open:
            name, level = goal.part.name, self.rules.level
            pose = seen.pose(name)
            if level is not None:
                (self.within.add if goal.within(pose, self.placed, level) else self.within.discard)(name)
            if seen.ids[name] in held:
                self._resting.pop(name, None)
                self._find_cues(goal, pose, seen)
            elif name in self._resting and self._has_settled(name, pose, seen.now):
                released = self._resting.pop(name)[0]
                away = math.dist(pose.position, goal.target(pose, self.placed).position)
                if level is None and away > _DROPPED:
                    return Ending({}, DROPPED)
                if level is None or name in self.within:
                    self._place(goal, pose, released)
        return None if self.waiting else Ending(self._measures())

    def draw(self, moment: Moment, seen: Seen) -> None:
        for name, faces in self._colliding if self.waiting else ():
            cues.paint(moment, faces, seen.pose(name), cues.COLLIDING)
        for goal in self.open:
            pose = seen.pose(goal.part.name)
            target = goal.target(pose, self.placed)
            if goal.marked or math.dist(pose.position, target.position) > _OUTLINED:
                cues.outline(moment, goal.block, target)
            if seen.ids[goal.part.name] not in seen.proxies.holders.values() and self._grasps <= len(
                self._times
            ):
                cues.point_out(moment, goal.block, pose)

    def colors(self) -> Mapping[str, Vector]:
        return dict.fromkeys(self.within, cues.SUCCESS)

    def _as_run(self, part: Part) -> Part:
        # Face snapping starts from a collision, so it cannot do without contact.
        return part if self.rules.contact or self.rules.aid == "faces" else passable(part)

    def _hear(self, seen: Seen) -> None:
        names = {seen.ids[goal.part.name]: goal.part.name for goal in self.open}
        for event in seen.events:
            if isinstance(event, Grabbed) and event.id in names:
                self.began = seen.now if self.began is None else self.began
                self._grasps += 1
            elif isinstance(event, Released) and event.id in names and self.began is not None:
                self._resting[names[event.id]] = (seen.now, seen.now, seen.proxies.pose(event.id))
            elif isinstance(event, Snapped):
                self._snapped[event.id] = [own.normal for own, _ in event.faces]

    def _find_cues(self, goal: Goal, pose: Pose, seen: Seen) -> None:
        name = goal.part.name
        self.colored += map(pose.turn, self._snapped.get(seen.ids[name], ()))
        if not self.rules.collision_cue:
            return
        for other, block in self._blocks.items():
            other_from_held = seen.pose(other).inverse() @ pose
            if other != name and (own := goal.block.touching(block, other_from_held, _TOUCHING)):
                theirs = block.touching(goal.block, other_from_held.inverse(), _TOUCHING)
                self._colliding += [(name, own), (other, theirs)]
                centre = other_from_held.position
                facing = (face for face in theirs if dot(subtract(centre, face.centre), face.normal) > 0)
                self.colored += [scale(seen.pose(other).turn(face.normal), -1) for face in facing]

    def _has_settled(self, name: str, pose: Pose, now: float) -> bool:
        """An aid may still be finishing its move."""
        released, since, before = self._resting[name]
        corners = self._blocks[name].corners
        if abs(pose.apply_all(corners) - before.apply_all(corners)).max() > _STILL:
            self._resting[name], since = (released, now, pose), now
        return now - since >= _STILL_SECONDS or now - released >= _SETTLING_SECONDS

    def _place(self, goal: Goal, pose: Pose, released: float) -> None:
        assert self.began is not None
        self._times.append(released - self.began)
        if not goal.marked:
            errors = (goal.distance(pose, self.placed), len(goal.corners), goal.angle(pose, self.placed))
            self._errors.append(errors)
        self.placed[goal.part.name] = goal.settled(pose, self.placed)
        self.waiting.remove(goal)
        if self.waiting:
            changed = [replace(goal.part, pose=pose, fixed=True)]
            if self.rules.in_order:
                changed.append(self.waiting[0].part)
                self.within.clear()
            for part in changed:
                self.commands += (RemovePart(part.name), AddPart(self._as_run(part)))

    def _measures(self) -> Mapping[str, float]:
        distance, corners, angle = map(sum, zip(*self._errors, strict=True))
        found = (max(self._times), distance, distance / corners, angle, self._grasps)
        return {
            **{measure.name: value for measure, value in zip(MEASURES, found, strict=True)},
            **{f"time_{number}": time for number, time in enumerate(sorted(self._times)[:-1], 1)},
        }
