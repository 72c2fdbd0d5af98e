"""The parts as solids that answer questions about their real meshes, however dirty those are."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rtree import index

from vrworkbench.cad.overlaps.model import called
from vrworkbench.geometry.booleans import manifold_of
from vrworkbench.geometry.cylinders import FLAT
from vrworkbench.geometry.faceting import facet_sag
from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.geometry.solid import Solid, open_edges
from vrworkbench.geometry.surface import Surface, dots, groups, surface_of, unit
from vrworkbench.geometry.trees import TriangleTree
from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import Floats, Pose

Mask = NDArray[np.bool_]

_SHEET = 1e-5  # the thickness given to a sheet, as a share of its size
_THREAD_BEND, _THREAD_EDGES = 0.15, 40
_OBLIQUE = unit(np.array([[53.0, 61, 47], [-59, 43, -67], [41, -71, -57]]))


class Hits(NamedTuple):
    """For each ray. A miss is infinitely far, has the face -1 and is not `leaving` the solid."""

    distance: Floats
    face: Indices
    leaving: Mask


class Form:
    """What parts of one shape share, in their own frame."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.surface = surface = surface_of(mesh)
        self.size = surface.size
        self._dirty: Solid | None = None
        if len(surface.faces) and not _is_one_solid(surface):
            self._dirty = Solid(surface, _SHEET * surface.size, mesh.sheet)
            self.surface = self._dirty.surface
        self.is_sheet = bool(self._dirty and self._dirty.hollow)
        self.is_clean = self._dirty is None
        self.is_convex = self._dirty is None and bool((surface.bends > -1e-4).all())
        self.box = np.array([self.surface.vertices.min(axis=0), self.surface.vertices.max(axis=0)])

    @cached_property
    def tree(self) -> TriangleTree:
        return TriangleTree(self.surface.vertices, self.surface.faces)

    @cached_property
    def outer(self) -> tuple[TriangleTree, Indices]:
        """Without the faces that lie within the part, where its bodies run into each other."""
        faces = np.arange(len(self.surface.faces))
        if not self._dirty or self._dirty.buried.all() or not self._dirty.buried.any():
            return self.tree, faces
        faces = faces[~self._dirty.buried]
        return TriangleTree(self.surface.vertices, self.surface.faces[faces]), faces

    @cached_property
    def sag(self) -> Floats:
        """Of each face's facet, with a last 0 for the face -1."""
        return np.append(facet_sag(self.surface), 0.0)

    @cached_property
    def may_be_threaded(self) -> bool:
        """A quick test: a thread has many bent edges, both ridges and valleys."""
        sharp = self.surface.bends[np.abs(self.surface.bends) > _THREAD_BEND]
        return int(min((sharp > 0).sum(), (sharp < 0).sum())) >= _THREAD_EDGES

    @cached_property
    def _hollows(self) -> tuple[TriangleTree, Indices]:
        faces = np.flatnonzero(self.sag)
        return TriangleTree(self.surface.vertices, self.surface.faces[faces]), faces

    @cached_property
    def creases(self) -> Indices:
        """The edges, as pairs of vertices, that are not within a flat face."""
        surface, stride = self.surface, len(self.surface.vertices)
        every = np.sort(surface.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1) @ (stride, 1)
        flat = surface.edges[np.abs(surface.bends) < FLAT / 10] @ (stride, 1)
        return np.column_stack(np.divmod(np.setdiff1d(every, flat), stride))

    @cached_property
    def vertex_normals(self) -> Floats:
        """Weighted by angle, so that they do not depend on how the faces were divided."""
        surface = self.surface
        corners = surface.vertices[surface.faces]
        ahead, behind = (unit(corners[:, order] - corners) for order in ([1, 2, 0], [2, 0, 1]))
        weighted = np.arccos(dots(ahead, behind).clip(-1, 1))[..., None] * surface.normals[:, None]
        sums = [
            np.bincount(surface.faces.ravel(), column, len(surface.vertices))
            for column in weighted.reshape(-1, 3).T
        ]
        return unit(np.column_stack(sums))

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        directions = np.broadcast_to(directions, origins.shape)
        faces, distances = self.tree.cast(origins, directions)
        return Hits(distances, faces, (faces >= 0) & (dots(self.surface.normals[faces], directions) > 0))

    def contains(self, points: Floats) -> Mask:
        inside: Mask = ((points >= self.box[0]) & (points <= self.box[1])).all(axis=1)
        if self._dirty and not self.is_sheet:
            inside[inside] = self._dirty.contains(points[inside])
        elif inside.any():
            points = points[inside]
            votes = np.sum([self.cast(points, ray).leaving for ray in _OBLIQUE[:2]], axis=0)
            needed = 3 if self.is_sheet else 2
            if (split := np.flatnonzero(votes == needed - 1)).size:
                votes[split] += self.cast(points[split], _OBLIQUE[2]).leaving
            inside[inside] = votes >= needed
        return inside

    def nearest(self, points: Floats) -> tuple[Floats, Indices]:
        tree, faces = self.outer
        distances, found, _ = tree.nearest(points)
        return distances, faces[found]

    def from_hollows(self, points: Floats) -> Floats:
        return self._hollows[0].nearest(points)[0]

    def sag_at(self, points: Floats, distances: Floats, faces: Indices) -> Floats:
        """For what `nearest` gave. At a bore's mouth the end face may be nearer than the facet."""
        sags: Floats = self.sag[faces]
        doubtful = np.flatnonzero((sags == 0) & (distances < self.sag.max()))
        if len(doubtful):
            tree, hollow = self._hollows
            away, found, _ = tree.nearest(points[doubtful])
            sags[doubtful] = self.sag[hollow[found]] * (away <= self.sag[hollow[found]])
        return sags


def _is_one_solid(surface: Surface) -> bool:
    gaps, disagreements = open_edges(surface)
    if len(gaps) or disagreements or groups(len(surface.faces), surface.neighbours).max() > 0:
        return False
    heights = dots(surface.vertices[surface.faces[:, 0]] - surface.vertices[0], surface.normals)
    return float(heights @ surface.areas) > 1e-9 * surface.size**3


class Body:
    """One part at a pose. All that it takes and gives is in the world frame."""

    def __init__(self, number: int, part: Part, form: Form, pose: Pose) -> None:
        self.number, self.part, self.form, self.pose = number, part, form, pose
        self.name, self.size = part.name, form.size
        matrix = pose.matrix()
        self.rotation: Floats = matrix[:3, :3]
        self.position: Floats = matrix[:3, 3]
        corners = self.outward(form.surface.vertices)
        self.box = np.array([corners.min(axis=0), corners.max(axis=0)])
        if part.sphere:
            self.box = self.position + np.array([[-part.sphere], [part.sphere]])

    def outward(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.position

    def inward(self, points: Floats) -> Floats:
        return (points - self.position) @ self.rotation

    def normals(self, faces: Indices) -> Floats:
        return self.form.surface.normals[faces] @ self.rotation.T

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        return self.form.cast(self.inward(origins), directions @ self.rotation)

    def contains(self, points: Floats) -> Mask:
        return self.form.contains(self.inward(points))

    def nearest(self, points: Floats) -> tuple[Floats, Indices]:
        return self.form.nearest(self.inward(points))


def placing_key(first: Body, second: Body) -> object:
    """Equal for pairs that are alike. Assemblies repeat themselves: many a bolt sits the same in its nut."""
    relative = (first.pose.inverse() @ second.pose).row()
    hints = (called(body.name) for body in (first, second))
    return (first.form, second.form, *hints, *(round(value, 10) for value in relative))


def bodies_of(parts: Sequence[Part], meshes: Sequence[Mesh], poses: Sequence[Pose]) -> list[Body]:
    forms = {mesh: Form(mesh) for mesh in dict.fromkeys(meshes)}
    return [
        Body(number, part, forms[mesh], pose)
        for number, (part, mesh, pose) in enumerate(zip(parts, meshes, poses, strict=True))
    ]


def neighbours(bodies: Sequence[Body], reach: float = 0.0) -> Iterator[tuple[Body, list[Body]]]:
    """Each body with the others whose boxes come within `reach` times its size."""
    if not bodies:
        return
    entries = ((row, tuple(body.box.ravel()), None) for row, body in enumerate(bodies))
    tree = index.Index(entries, properties=index.Property(dimension=3))
    for body in bodies:
        rows = sorted(tree.intersection((body.box + np.array([[-reach], [reach]]) * body.size).ravel()))
        yield body, [bodies[row] for row in rows if bodies[row] is not body]


def solid_of(form: Form) -> Any:
    """For booleans. None if it has no inside."""
    solid = manifold_of(form.surface.vertices, form.surface.faces)
    return solid if solid.volume() > 0 and not form.is_sheet else None
