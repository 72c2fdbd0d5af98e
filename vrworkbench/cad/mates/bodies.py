"""The parts as the search for mates sees them: sampled, with their cylinders, and ready for rays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from rtree import index

from vrworkbench.cad.fasteners.recognition import recognise
from vrworkbench.cad.mates.tubes import TUBE, about_axis, rough_tubes
from vrworkbench.cad.repair.topology import area_vectors, size_of, volume_shares
from vrworkbench.geometry.cylinders import find_cylinders
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.rays import Hits, RayCaster
from vrworkbench.geometry.surface import Surface, groups, surface_of, unit
from vrworkbench.geometry.teeth import ToothedRing, find_toothed_rings
from vrworkbench.geometry.threads import find_threads
from vrworkbench.spatial.pose import Floats, Pose

REACH = 0.02  # parts are neighbours within this share of the smaller one's size
LEAST_COVERAGE = np.radians(100)  # a fillet is not a bore

_FLAT = np.radians(0.2)
_PLAINLY_ROUND, _MOSTLY_ROUND = 0.25, 0.35  # shares of a part's surface
_THREAD_FACES = 1500  # fewer do not make five turns
_GENTLE = np.radians(35)


class Form:
    """What twins share, in their own frame."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.size = size_of(mesh.vertices)
        self.box = mesh.bounds()
        surface = surface_of(mesh)
        self._cylinders = find_cylinders(mesh, surface)
        vectors = area_vectors(mesh)
        areas = np.linalg.norm(vectors, axis=1)
        self.area = float(areas.sum())
        # Small faces get more than their share of the samples: a narrow shoulder matters as much as a wall.
        count = int(np.clip(4 * len(areas), 2000, 8000))
        chances = 0.7 * areas / self.area + 0.3 * (areas > 0) / np.count_nonzero(areas)
        faces = np.searchsorted(np.cumsum(chances), (np.arange(count) + 0.5) / count).clip(0, len(areas) - 1)
        shares = np.random.default_rng(0).dirichlet((1, 1, 1), count)
        self.points: Floats = np.einsum("ij,ijk->ik", shares, mesh.vertices[mesh.faces[faces]])
        self.normals = unit(vectors[faces])
        self.curved: np.ndarray = _curved(mesh, surface)[faces]
        self.weights: Floats = areas[faces] / np.maximum(chances[faces] * count, 1e-300)
        self.centre: Floats = areas @ mesh.vertices[mesh.faces].mean(axis=1) / self.area
        self.profiles: dict[bytes, Any] = {}

    @cached_property
    def rays(self) -> RayCaster:
        return RayCaster(self.mesh)

    @cached_property
    def rings(self) -> list[ToothedRing]:
        return find_toothed_rings(self.mesh)

    @cached_property
    def threads(self) -> list[ToothedRing]:
        return find_threads(self.mesh)

    @cached_property
    def is_fastener(self) -> bool:
        return recognise(surface_of(self.mesh)) is not None

    @cached_property
    def volume(self) -> float:
        return abs(float(volume_shares(self.mesh).sum()))

    @cached_property
    def spreads(self) -> tuple[Floats, Floats]:
        """Its surface's second moments, the least first, and their directions as rows."""
        arms = self.points - self.centre
        moments, ways = np.linalg.eigh((arms * self.weights[:, None]).T @ arms)
        return moments, ways.T

    @cached_property
    def is_cord(self) -> bool:
        """Whether it is a ring of round section."""
        heights, radii = about_axis(self.points, self.centre, self.spreads[1][0])
        cord = np.hypot(radii - (radii.min() + radii.max()) / 2, heights)
        return bool(np.ptp(cord) < 0.35 * cord.mean() < 0.35 * radii.min())

    def _crests(self) -> np.ndarray:
        """Of threads that have no cylinder of their own: round and sharp ones, and rods with no head."""
        moments, ways = self.spreads
        slender = moments[1] < min(4 * moments[0], 0.2 * moments[2])
        journals = [each for each in self._cylinders if not each.inside and each.coverage > np.pi]
        if not slender and not (journals and len(self.mesh.faces) > _THREAD_FACES):
            return np.empty(0, TUBE)
        # A screw with a handle is not slender, but runs in bearings.
        axis = ways[2] if slender else journals[0].direction
        leaning = np.abs(self.normals @ axis)
        if np.mean((leaning > 0.3) & (leaning < 0.99)) < (0.15 if slender else 0.3):
            return np.empty(0, TUBE)
        reach = about_axis(self.points, self.centre, axis)[1].max()

        def is_bare(thread: ToothedRing) -> bool:
            centres = np.reshape([each.centre for each in self._cylinders if each.coverage > np.pi], (-1, 3))
            heights, offsets = about_axis(centres, thread.origin, thread.axis)
            along = (heights > thread.heights[0]) & (heights < thread.heights[1])
            return reach < 1.15 * thread.radii[1] or not (along & (offsets < thread.radii[0])).any()

        rows = [
            (
                t.origin + t.axis * sum(t.heights) / 2,
                t.axis,
                False,
                *t.radii[::-1],
                np.ptp(t.heights),
                2 * np.pi,
            )
            for t in self.threads
            if not t.internal and is_bare(t)
        ]
        return np.array(rows, TUBE)

    @cached_property
    def tubes(self) -> np.ndarray:
        found = [each for each in self._cylinders if each.coverage >= LEAST_COVERAGE]
        tubes = np.array([tuple(getattr(each, name) for name in TUBE.names or ()) for each in found], TUBE)
        if len(crests := self._crests()):
            return np.concatenate((crests, tubes))
        if sum(each.area for each in found) > _PLAINLY_ROUND * self.area:
            return tubes
        return np.concatenate(
            (
                tubes,
                rough_tubes(
                    self.points[self.curved],
                    self.normals[self.curved],
                    (self.points, self.normals),
                    _MOSTLY_ROUND * len(self.points),
                ),
            )
        )


def _curved(mesh: Mesh, surface: Surface) -> np.ndarray:
    """Which faces are facets of a curved surface: much of their plane's border bends gently into its like."""
    bends = np.abs(surface.bends)
    planes = groups(len(surface.faces), surface.neighbours[bends < _FLAT])
    areas = np.bincount(planes, surface.areas)
    sides = planes[surface.neighbours]
    ends = surface.vertices[surface.edges]
    borders = (np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) * (sides[:, 0] != sides[:, 1]))[:, None]
    gentle = (bends < _GENTLE)[:, None] & (4 * areas[sides[:, ::-1]] > areas[sides])
    whole, smooth = (
        np.bincount(sides.ravel(), (borders * mask).ravel(), len(areas)) for mask in (np.ones((1, 2)), gentle)
    )
    curved = np.zeros(len(mesh.faces), bool)
    curved[surface.source] = (smooth > 0.3 * whole)[planes]
    return curved


class Body:
    """One instance. All that it takes and gives is in the world frame."""

    def __init__(self, number: int, name: str, form: Form, pose: Pose) -> None:
        self.number, self.name, self.form, self.pose = number, name, form, pose
        self.size = form.size
        matrix = pose.matrix()
        self._rotation, self._position = matrix[:3, :3], matrix[:3, 3]
        self.box = form.mesh.bounds(pose)
        self.centre: Floats = self._rotation @ form.centre + self._position

    def __hash__(self) -> int:
        return self.number  # keeps the order of sets the same in every run

    def vertices(self) -> Floats:
        return self.form.mesh.vertices @ self._rotation.T + self._position

    def samples(self) -> tuple[Floats, Floats, Floats]:
        """Points on the surface, their normals, and the area that each stands for."""
        form = self.form
        return form.points @ self._rotation.T + self._position, form.normals @ self._rotation.T, form.weights

    @cached_property
    def tubes(self) -> np.ndarray:
        tubes = self.form.tubes.copy()
        tubes["centre"] = tubes["centre"] @ self._rotation.T + self._position
        tubes["direction"] = tubes["direction"] @ self._rotation.T
        return tubes

    def own_axis(self, point: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """The same in the form's frame."""
        return (point - self._position) @ self._rotation, direction @ self._rotation

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        return self.form.rays.cast((origins - self._position) @ self._rotation, directions @ self._rotation)

    def near(self, points: Floats, margin: float) -> np.ndarray:
        """Which points are within `margin` of the body's own box."""
        own = (points - self._position) @ self._rotation
        close: np.ndarray = ((own >= self.form.box[0] - margin) & (own <= self.form.box[1] + margin)).all(
            axis=1
        )
        return close


class Neighbourhood:
    def __init__(self, bodies: Sequence[Body]) -> None:
        self._bodies = bodies
        entries = ((body.number, tuple(body.box.ravel()), None) for body in bodies)
        self._tree = index.Index(entries, properties=index.Property(dimension=3))

    def within(self, box: Floats) -> list[Body]:
        return [self._bodies[number] for number in sorted(self._tree.intersection(box.ravel()))]

    def pairs(self, limit: int) -> list[tuple[Body, Body]] | None:
        """Each pair whose boxes are within reach, the smaller part first; None if there are over `limit`."""
        pairs: list[tuple[Body, Body]] = []
        for body in self._bodies:
            near = self.within(body.box + np.array([[-REACH], [REACH]]) * body.size)
            pairs += [
                (body, other)
                for other in near
                if (body.form.area, body.number) < (other.form.area, other.number)
            ]
            if len(pairs) > limit:
                return None
        return pairs
