"""Two parts as one moves past the other: how near they come, and whether they collide."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.cad.mechanisms.allowances import RunningAllowances
from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.cad.overlaps.depth import find_overlap
from vrworkbench.cad.overlaps.solids import Body, Form, Mask
from vrworkbench.cad.overlaps.survey import Survey
from vrworkbench.geometry.allowances import Allowance, Ring
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.surface import crosses, dots, unit
from vrworkbench.geometry.tooth_play import ToothPlay, tooth_play
from vrworkbench.geometry.trees import Gap, TriangleTree
from vrworkbench.review.budget import Budget
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Vector, vector

TOUCH = 2e-5
_FACET = 0.25  # the sine of half the angle between the facets of a coarse cylinder
_SQUARE = 0.01
_FACE_WORK, _CROSSING_WORK, _DEPTH_WORK = 60, 10_000, 1_500_000
_DEEPER = 1.5  # an overlap that they have as assembled must grow this much to be a collision


class Parts:
    """What all the pairs of a scene share."""

    def __init__(
        self, scene: Scene, meshes: Sequence[Mesh], budget: Budget, bent: Mapping[int, Mesh]
    ) -> None:
        """`bent` has the shapes in which some of them are run."""
        self.scene, self.budget = scene, budget
        self.meshes = [bent.get(number, mesh) for number, mesh in enumerate(meshes)]
        self.survey, self.running = Survey(scene, meshes), RunningAllowances(scene, meshes)
        self.poses = self.survey.poses
        self.corners = [np.array([(*each, 1) for each in product(*mesh.bounds().T)]).T for mesh in meshes]
        self.work = [n for n, part in enumerate(scene.parts) if not (part.is_furniture or part.control)]
        self._forms: dict[Mesh, Form] = {}
        self._plays: dict[tuple[int, int], ToothPlay | None] = {}
        self._wholes: dict[Mesh, TriangleTree] = {}
        self._trees: dict[tuple[Mesh, tuple[Ring, ...], bytes], TriangleTree | None] = {}

    def _form(self, mesh: Mesh) -> Form:
        if mesh not in self._forms:
            self._forms[mesh] = Form(mesh)
        return self._forms[mesh]

    def whole(self, mesh: Mesh) -> TriangleTree:
        if mesh not in self._wholes:
            self._wholes[mesh] = TriangleTree(mesh.vertices, mesh.faces)
        return self._wholes[mesh]

    def body(self, number: int, pose: Pose) -> Body:
        return Body(number, self.scene.parts[number], self._form(self.meshes[number]), pose)

    def tooth_play(self, first: int, second: int) -> ToothPlay | None:
        if (first, second) not in self._plays:
            one, other = ((self.meshes[number], self.poses[number]) for number in (first, second))
            self._plays[first, second] = tooth_play(one, other)
        return self._plays[first, second]

    def _meeting(self, mesh: Mesh, twist: Floats) -> Mask:
        corners = mesh.vertices[mesh.faces]
        normals = unit(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        ways = crosses(twist[:3], mesh.vertices) + twist[3:]
        speeds = np.linalg.norm(ways, axis=1, keepdims=True)
        facing = dots((ways / np.maximum(speeds, 1e-3 * speeds.max()))[mesh.faces], normals[:, None]).T
        lean = np.abs(facing).max(axis=0)
        meeting: Mask = lean > _SQUARE
        # The facets of a journal or a fillet lean this way and that, but turn into their like.
        spin, size = float(np.linalg.norm(twist[:3])), float(np.ptp(mesh.vertices, axis=0).max())
        rows = np.flatnonzero(meeting & (lean < 0.9))
        if len(rows) and speeds.min() < spin * size:
            centres, tree = corners[rows].mean(axis=1), self.whole(mesh)
            sag = np.minimum(4e-3 * size, 0.02 * speeds[mesh.faces[rows], 0].max(axis=1) / spin)
            axis, foot = twist[:3] / spin, crosses(twist[:3], twist[3:]) / spin**2
            turned = (
                foot + Rotation.from_rotvec(angle * axis).apply(centres - foot) for angle in (0.37, -0.43)
            )
            ahead, behind = (tree.nearest(points, 4e-3 * size)[0] < sag for points in turned)
            astride = (facing.min(axis=0) < _SQUARE) & (facing.max(axis=0) > -_SQUARE) & (lean < _FACET)
            meeting[rows[(ahead & behind) | (astride[rows] & (ahead | behind))]] = False
        return meeting

    def flanks(self, number: int, twists: Floats, rings: tuple[Ring, ...]) -> TriangleTree | None:
        """The faces that any of these motions, in the part's frame, does not slide along themselves.

        Only those can run into anything. A journal or a thrust face, which belongs in contact, is left out,
        and so are the teeth or the thread in `rings`.
        """
        mesh = self.meshes[number]
        key = (mesh, rings, (twists * np.sign(twists[:, :1] + 1e-9)).round(5).tobytes())
        if key not in self._trees:
            self.budget.spend(_FACE_WORK * len(mesh.faces) * (len(twists) + 1))
            moving = np.zeros(len(mesh.faces), bool)
            for twist in twists:
                moving |= self._meeting(mesh, twist)
            for ring in rings:
                wider = Ring(
                    ring.origin, ring.axis, (0.98 * ring.radii[0], 1.02 * ring.radii[1]), ring.heights
                )
                moving &= ~wider.holds(mesh.vertices)[mesh.faces].all(axis=1)
            frame = self.whole(mesh).mesh_from_tree
            self._trees[key] = (
                TriangleTree(mesh.vertices, mesh.faces[moving], frame) if moving.any() else None
            )
        return self._trees[key]


class Passing:
    """Poses here are the first part's in the second's frame, as 4×4 matrices.

    `apart` has, for each of the `poses` that they pass through, what their gap is known to be at least.
    """

    def __init__(self, parts: Parts, numbers: tuple[int, int], poses: Floats, apart: Floats) -> None:
        self._parts, self.numbers, self.poses, self.apart = parts, numbers, poses, apart
        self._meshes = (parts.meshes[numbers[0]], parts.meshes[numbers[1]])
        self.names = (parts.scene.parts[numbers[0]].name, parts.scene.parts[numbers[1]].name)
        self._zones = [*parts.running.spindles(*numbers), *parts.running.teeth(*numbers)]
        self.belongs = bool(self._zones)  # they are meant to touch, so their gap is no clearance
        self.tried = np.zeros(len(poses), bool)  # for a crossing
        self.false_crossings = 0
        self.unmeasured = False  # a crossing was passed over

    @cached_property
    def _corners(self) -> Floats:
        """Of the smaller part's box, in the other's frame, by coordinate, corner and pose."""
        first, second = (self._parts.corners[number] for number in self.numbers)
        smaller = np.ptp(first, axis=1).sum() <= np.ptp(second, axis=1).sum()
        corners = self.poses @ first if smaller else np.linalg.inv(self.poses) @ second
        return np.ascontiguousarray(corners[:, :3].transpose(1, 2, 0))

    def travel(self, step: int) -> Floats:
        """The most that any point is, at each pose, from where it is at this one."""
        moves = self._corners - self._corners[..., step, None]
        return _longest(moves)

    @cached_property
    def strides(self) -> Floats:
        """To each pose from the one before."""
        moves = np.diff(self._corners, prepend=self._corners[..., :1])
        return 1.05 * _longest(moves)

    @cached_property
    def _trees(self) -> list[tuple[TriangleTree, TriangleTree]]:
        poses = self.poses
        moving = np.flatnonzero(self.strides[1:] >= 1e-3 * self.strides.max())
        rows = np.unique(moving[np.linspace(0, len(moving) - 1, 4).astype(int)])
        inverses = np.linalg.inv(poses[rows])
        twists = _twists(inverses @ poses[rows + 1]), _twists(poses[rows + 1] @ inverses)

        def flanks(side: int, bare: bool) -> TriangleTree | None:
            rings = tuple(zone.rings[side] for zone in self._zones if bare)
            return self._parts.flanks(self.numbers[side], twists[side], rings)

        # Teeth pass through teeth, but one part's may still run into the other's arm.
        sides = dict.fromkeys((flanks(0, bare), flanks(1, not bare)) for bare in (True, False))
        return [(one, other) for one, other in sides if one and other]

    def _gap(self, pose: Floats, within: float, enough: float) -> tuple[float, Gap | None]:
        """What it is at least; and the gap itself, unless that is past `within` or surely past `enough`."""
        between, (first, second) = Pose.from_matrix(pose), map(self._parts.whole, self._meshes)
        spend = self._parts.budget.spend
        # The flanks take long to find, and are no nearer than the whole surfaces.
        if "_trees" not in vars(self):
            whole = first.gap(second, between, within, spend)
            if not whole or whole.distance > enough:
                return whole.distance if whole else within, None
        gaps = filter(None, (one.gap(other, between, within, spend) for one, other in self._trees))
        found = min(gaps, default=None)
        return found.distance if found else within if self._trees else math.inf, found

    def gap(self, pose: Floats, within: float) -> Gap | None:
        return self._gap(pose, within, math.inf)[1]

    def measure(self, step: int, within: float, enough: float = math.inf) -> Gap | None:
        """The gap at one of its poses, which bounds those at the others. Past `enough`, a bound will do."""
        least, gap = self._gap(self.poses[step], within, enough)
        np.maximum(self.apart, least - self.travel(step), out=self.apart)
        return gap

    @cached_property
    def _allowance(self) -> Allowance:
        return self._parts.survey.allowance(*self._meshes).with_zones(self._zones)

    @cached_property
    def _pair(self) -> Pair:
        return Pair(*self._meshes, self._allowance)

    @cached_property
    def _assembled(self) -> float:
        """The depth of an overlap that is there from the start, which is a fault of another kind."""
        return self._overlap(self.poses[0])[0] if self.crosses(self.poses[0]) else 0.0

    @property
    def starts_overlapping(self) -> bool:
        return self._assembled > 0

    def crossing(self, pose: Floats) -> Vector | None:
        self._parts.budget.spend(_CROSSING_WORK)
        return self._pair.crossing(Pose.from_matrix(pose))

    def crosses(self, pose: Floats) -> bool:
        return self.crossing(pose) is not None

    def crossing_width(self, pose: Floats) -> float:
        """Of the curve where they cross, which grows with the depth and is far quicker to find."""
        self._parts.budget.spend(_CROSSING_WORK)
        link = self._pair.links[0]
        points = link.crossings(link.relative(Pose.from_matrix(pose)), 2000)
        return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(points.T))[1], 1e-24))) if len(points) > 2 else 0.0

    def collision(self, pose: Floats) -> tuple[float, Vector] | None:
        """Its depth and its place in the second's frame, as `clash` would measure them."""
        if not self.crosses(pose):
            return None
        depth, point = self._overlap(pose)
        return (depth, point) if depth > _DEEPER * self._assembled else None

    def _overlap(self, pose: Floats) -> tuple[float, Vector]:
        first, second = self._parts.body(self.numbers[0], Pose.from_matrix(pose)), self._second
        zones = self._allowance.zones
        self._parts.budget.spend(_DEPTH_WORK)

        def counted(points: Floats) -> Mask:
            within = [
                zone.rings[0].holds(first.inward(points)) & zone.rings[1].holds(points) for zone in zones
            ]
            return np.asarray(~np.any(within, axis=0))

        found = find_overlap(first, second, None, counted if zones else None)
        return (found.depth, vector(found.point)) if found else (0.0, (0.0, 0.0, 0.0))

    @cached_property
    def _second(self) -> Body:
        return self._parts.body(self.numbers[1], Pose())


@dataclass
class Hit:
    passing: Passing
    step: int
    state: State
    depth: float
    point: Vector


def _longest(moves: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ijk,ijk->jk", moves, moves).max(axis=0))
    return lengths


def _twists(moves: Floats) -> Floats:
    """The distinct screw axes of some small moves, by Cayley's transform, which is exact for a plain turn."""
    rates = (moves - np.eye(4)) @ np.linalg.inv(moves + np.eye(4))
    twists = np.column_stack((rates[:, 2, 1], rates[:, 0, 2], rates[:, 1, 0], rates[:, :3, 3]))
    twists = twists[np.abs(twists).max(axis=1) > 1e-9]
    twists = unit(twists)
    distinct: Floats = twists[~np.triu(np.abs(twists @ twists.T) > 1 - 1e-10, 1).any(axis=0)]
    return distinct
