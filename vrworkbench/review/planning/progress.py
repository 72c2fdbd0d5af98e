"""How far a plan, reversed, has been carried out, and what comes next."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.rays import RayCaster
from vrworkbench.review.planning.paths import Course, made_way, moves_of, sampled, size_of
from vrworkbench.scene.guide import Plan, Step
from vrworkbench.scene.model import Mate, Part
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import ZERO, Vector, length, vector

_NEAR = 0.004  # in the room
_NEAR_SHARES = (0.02, 0.1)  # but within these shares of the part's size
_SAMPLES = 128
_ARC, _MOST_STOPS = 0.3, 48  # of its size, between the points of a curved path


class Next(NamedTuple):
    """`places` is by the name of the part to move. `path` is that of their middle, which ends in place."""

    step: Step
    places: dict[str, Pose]
    path: list[Vector]
    needs_holding: bool  # gravity would move it, or its mates are all to parts that come later
    course: Course
    frame: Pose  # the motion of what it goes onto
    aside: dict[str, Pose]  # where the parts that must make way for it go

    def on_the_way(self, share: float) -> Pose:
        """The motion from its place, when it has this share of the way still to go."""
        return self.frame @ self.course.at(share) @ self.frame.inverse()


class Progress(NamedTuple):
    done: int
    total: int
    next: Next | None
    waiting: tuple[int, ...] = ()  # the indices of the steps that are not done, the next first


class _Likeness:
    """Whether a shape fills the same space at two poses, as a pin does at any angle."""

    def __init__(self, mesh: Mesh, scale: float) -> None:
        self._mesh = mesh
        corners = mesh.vertices[mesh.faces]
        spans = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas, middles = np.linalg.norm(spans, axis=1), corners.mean(axis=1)
        self.centre = vector(areas @ middles / areas.sum())
        self.points = mesh.vertices[:: len(mesh.vertices) // _SAMPLES + 1]
        self._radius = float(np.linalg.norm(mesh.vertices - self.centre, axis=1).max())
        least, most = (2 * self._radius * share for share in _NEAR_SHARES)
        self.near = min(max(_NEAR / scale, least), most)
        # Small faces get more than their share, since a hole may be all that tells one end from the other.
        chances = np.cumsum(areas / areas.sum() + (areas > 0) / np.count_nonzero(areas))
        faces = np.searchsorted(chances, (np.arange(_SAMPLES) + 0.5) * 2 / _SAMPLES)
        self._points, self._normals = middles[faces], spans[faces] / areas[faces, None]

    @cached_property
    def _rays(self) -> RayCaster:
        return RayCaster(self._mesh)

    def alike(self, pose: Pose, wanted: Pose) -> bool:
        if math.dist(pose.apply(self.centre), wanted.apply(self.centre)) > self.near:
            return False
        if length(turn_between(pose.rotation, wanted.rotation)) * self._radius < self.near:
            return True
        moved = wanted.inverse() @ pose
        points, normals = moved.apply_all(self._points), Pose(ZERO, moved.rotation).apply_all(self._normals)
        gaps = np.minimum(
            *(
                self._rays.cast(points - way * 1e-4 * self._radius, way).distance
                for way in (normals, -normals)
            )
        )
        return bool((gaps < 2 * self.near).all())


class Follower:
    """Identical parts stand in for each other, and a mechanism may be turned while it is built."""

    def __init__(
        self, plan: Plan, parts: Mapping[str, tuple[Part, Mesh]], mates: Collection[Mate], scale: float
    ) -> None:
        self._goals, self._cores = plan.goals, plan.cores()
        self._steps = [step for step in reversed(plan.steps) if step.moves]
        self._indices = {id(step): index for index, step in enumerate(plan.steps)}
        shapes = {parts[name][0].shape_key: parts[name][1] for name in plan.goals}
        likenesses = {key: _Likeness(mesh, scale) for key, mesh in shapes.items()}
        self._likeness = {name: likenesses[parts[name][0].shape_key] for name in plan.goals}
        self._twins: dict[_Likeness, list[str]] = defaultdict(list)
        for step in self._steps:
            if len(step.parts) == 1:
                self._twins[self._likeness[step.parts[0]]].append(step.parts[0])
        planned = {name for step in plan.steps for name in step.parts}
        self._stay = parts.keys() - planned
        self._mated: dict[str, list[str]] = defaultdict(list)
        for first, second in (mate.parts for mate in mates):
            self._mated[first].append(second)
            self._mated[second].append(first)

    def progress(self, pose_of: Callable[[str], Pose], seated: Collection[frozenset[str]]) -> Progress:
        """`seated` has the pairs of parts whose own mates are seated."""
        poses = {name: pose_of(name) for name in self._goals}
        # In each sub-assembly, the places that are filled; with the motion of any that has moved on a joint.
        filled: dict[int | None, dict[str, Pose | None]] = {None: dict.fromkeys(self._stay)}
        filled |= {level: dict.fromkeys(core) for level, core in self._cores.items()}
        frames: dict[int | None, Pose] = {None: IDENTITY}
        frames |= {
            level: poses[core[0]] @ self._goals[core[0]].inverse() for level, core in self._cores.items()
        }
        free = {likeness: dict.fromkeys(names) for likeness, names in self._twins.items()}
        centres = {
            likeness: np.array([poses[name].apply(likeness.centre) for name in names])
            for likeness, names in self._twins.items()
        }
        used: dict[str, str] = {}  # the part that stands in each place
        undone: list[tuple[Step, Pose, bool]] = []
        for step in self._steps:
            there = filled[step.within]
            hosts = [(name, other) for name in step.parts for other in self._mated[name] if other in there]
            frame = next((moved for _, other in hosts if (moved := there[other])), frames[step.within])
            lead, likeness = step.parts[0], self._likeness[step.parts[0]]
            if len(step.parts) == 1:
                wanted = frame @ self._goals[lead]
                near = (
                    np.linalg.norm(centres[likeness] - wanted.apply(likeness.centre), axis=1) <= likeness.near
                )
                for name in (self._twins[likeness][row] for row in np.flatnonzero(near)):
                    if name in free[likeness] and likeness.alike(poses[name], wanted):
                        used[lead] = name
                        break
            moved_on = {
                name: poses[used.get(name, name)] @ self._goals[name].inverse()
                for name in step.parts
                if not self._likeness[name].alike(poses[used.get(name, name)], frame @ self._goals[name])
            }
            taken = len(step.parts) == 1 and used.get(lead, lead) not in free[likeness]
            if taken or (moved_on and not any(frozenset(pair) in seated for pair in hosts)):
                undone.append((step, frame, bool(self._mated[lead]) and not hosts))
                continue
            there |= {name: moved_on.get(name) for name in step.parts}
            if len(step.parts) == 1:
                del free[likeness][used.get(lead, lead)]
        total = len(self._steps)
        if not undone:
            return Progress(total, total, None)
        step, frame, needs_holding = undone[0]
        lead = step.parts[0]
        if len(step.parts) == 1 and lead not in (twins := free[self._likeness[lead]]):
            used[lead] = next(iter(twins))
        waiting = tuple(self._indices[id(each)] for each, *_ in undone)
        return Progress(total - len(undone), total, self._next(step, frame, used, needs_holding), waiting)

    def _next(self, step: Step, frame: Pose, used: dict[str, str], needs_holding: bool) -> Next:
        centres = [self._goals[name].apply(self._likeness[name].centre) for name in step.parts]
        points = np.concatenate(
            [self._goals[name].apply_all(self._likeness[name].points) for name in step.parts]
        )
        middle, stops = (
            vector(np.mean(centres, axis=0)),
            sampled(moves_of(step), points, _ARC * size_of(points), False),
        )
        path = [frame.apply(stop.apply(middle)) for stop in stops[:: len(stops) // _MOST_STOPS + 1]]
        path = [*dict.fromkeys([*path, frame.apply(stops[-1].apply(middle))])][::-1]
        places = {used.get(name, name): frame @ self._goals[name] for name in step.parts}
        aside = {
            used.get(name, name): frame @ motion @ self._goals[name]
            for name, motion in made_way(step).items()
        }
        course = Course(step, points)
        return Next(step, places, path, needs_holding or step.needs_holding, course, frame, aside)

    def middle(self, name: str, pose: Pose) -> Vector:
        return pose.apply(self._likeness[name].centre)
