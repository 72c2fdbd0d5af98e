"""A mesh made ready for contact: drawn in to make room for the skin, with the edges and corners that lead."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.kernels import links, surfaces
from vrworkbench.geometry.kernels.trees import Node
from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.geometry.surface import Surface, crosses, dots, surface_of, unit
from vrworkbench.geometry.trees import TriangleTree, tight_frame, tree_over
from vrworkbench.geometry.tuning import (
    FLAT_BEND,
    GIVE,
    GIVE_OF_SIZE,
    MOST_GIVE_OF_SIZE,
    MOST_GIVE_OF_THICKNESS,
    SKIN,
)
from vrworkbench.native.records import pointer
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Vector

_EDGE = np.dtype([("ends", "2i4"), ("wings", "(2,3)f4"), ("outward", "3f4")])
_RIDGE = 1e-4  # keeps a vertex of a flat face from sliding along it
_SHARPEST = 3.0  # times the inset: the furthest that a sharp corner moves

_MADE: WeakKeyDictionary[Mesh, dict[bool, "ContactSurface"]] = WeakKeyDictionary()


def contact_surface(mesh: Mesh, relieved: bool = False) -> "ContactSurface":
    """Made once for each mesh. If `relieved`, hollow facets go back to the curve that they stand for."""
    made = _MADE.setdefault(mesh, {})
    if relieved not in made:
        made[relieved] = ContactSurface(mesh, relieved)
    return made[relieved]


class ContactSurface:
    def __init__(self, mesh: Mesh, relieved: bool = False, sheet: bool = False) -> None:
        surface = surface_of(mesh)
        frame = tight_frame(surface.vertices[surface.faces])
        open_sides = _open_sides(surface)
        solid = mesh.closed or not len(open_sides)
        most = MOST_GIVE_OF_SIZE * surface.size
        if filled := solid or not (sheet or mesh.sheet or _is_sheet(surface)):
            most = min(most, MOST_GIVE_OF_THICKNESS * 2 * abs(_volume(surface)) / surface.areas.sum() or most)
        skin, vertices, self.inset = min(SKIN / 2, most), surface.vertices, 0.0
        if filled:
            if _volume(surface) < 0:
                surface = surface_of(Mesh(mesh.vertices, mesh.faces[:, ::-1]))
                open_sides = _open_sides(surface)
            self.inset = skin + min(max(GIVE, GIVE_OF_SIZE * surface.size), most)
            insets = np.full(len(surface.faces), self.inset)
            vertices = surface.vertices - (
                _relief(surface, insets, skin) if relieved else inset_moves(surface, insets)
            )
        self.surface, self.size, self.solid, self.faces = surface, surface.size, solid, surface.faces
        self.tree = TriangleTree(vertices, surface.faces, frame)
        self.mesh_from_tree = frame
        self.radius = float(np.linalg.norm(self.tree.points, axis=1).max())
        self.box = np.array([self.tree.points.min(axis=0), self.tree.points.max(axis=0)])

        # Told from the true surface, since drawing it in bends flat faces a little.
        true = self.tree.inward(surface.vertices)
        edges = _leading_edges(surface, true, open_sides, solid)
        corners, spokes = _leading_corners(surface, true, edges, open_sides)
        self._trees = (
            self.tree.nodes,
            tree_over(self.tree.points[edges["ends"]]),
            tree_over(self.tree.points[corners[:, :1]]),
        )
        self.record = surfaces.Surface(
            *(self.tree.record, len(self.faces)),
            *(pointer(edges, surfaces.Edge), pointer(self._trees[1], Node), len(edges)),
            *(pointer(corners, surfaces.Corner), pointer(self._trees[2], Node), len(corners)),
            *(pointer(spokes, surfaces.Direction), self.radius, skin, solid, filled),
        )

    def node_counts(self) -> list[int]:
        """Of the trees of faces, edges and corners."""
        counts = (len(self.faces), self.record.edge_count, self.record.corner_count)
        return [max(2 * count - 1, 0) for count in counts]

    def is_near(self, points: Floats) -> NDArray[np.bool_]:
        """Which are in its box, in the tree's frame."""
        return np.asarray(((points > self.box[0] - GIVE) & (points < self.box[1] + GIVE)).all(axis=1))

    def heights(self, points: Floats) -> tuple[Floats, Floats]:
        """Over the surface, below 0 within it, and the ways in which they grow. All in the tree's frame."""
        points = np.ascontiguousarray(points)
        found, ways = np.empty(len(points)), np.empty((len(points), 3))
        links.heights(
            self.record, pointer(points, Vector), len(points), pointer(found, float), pointer(ways, Vector)
        )
        return found, ways

    @cached_property
    def face_boxes(self) -> Floats:
        corners = self.tree.points[self.faces]
        return np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)


def _open_sides(surface: Surface) -> Indices:
    """As 3 × face + corner: those with no face, or more than one, beyond them."""
    starts, ends, stride = surface.faces.ravel(), surface.faces[:, [1, 2, 0]].ravel(), len(surface.vertices)
    keys = np.minimum(starts, ends) * stride + np.maximum(starts, ends)
    _, edge, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.flatnonzero((counts[edge] != 2) | (np.bincount(edge, np.sign(ends - starts))[edge] != 0))


def _side_ends(surface: Surface, sides: Indices) -> Indices:
    return surface.faces[sides[:, None] // 3, (sides[:, None] + (0, 1)) % 3]


def _is_sheet(surface: Surface) -> bool:
    """Rather than a solid with cracks, whose faces' areas cancel and which has a volume."""
    leak = float(np.linalg.norm(surface.areas @ surface.normals))
    area = float(surface.areas.sum())
    return leak > 0.05 * area or abs(_volume(surface)) < 1e-4 * area * surface.size


def _volume(surface: Surface) -> float:
    arms = surface.vertices[surface.faces[:, 0]] - surface.vertices.mean(axis=0)
    return float(dots(arms, surface.normals) @ surface.areas) / 3


def inset_moves(surface: Surface, insets: Floats) -> Floats:
    """For each vertex, the least move that shifts each face by its inset, or by one for each corner."""
    corners, count = surface.vertices[surface.faces], len(surface.vertices)
    sides, insets = unit(corners[:, [1, 2, 0]] - corners), insets.reshape(len(corners), -1)
    angles = np.arccos((-dots(sides, sides[:, [2, 0, 1]])).clip(-1, 1))

    def summed(values: Floats) -> Floats:
        return np.bincount(surface.faces.ravel(), (angles * values).ravel(), count).astype(float)

    normals, matrices = surface.normals.T[..., None], np.empty((count, 3, 3))
    for row, column in zip(*np.triu_indices(3), strict=True):
        matrices[:, row, column] = matrices[:, column, row] = summed(normals[row] * normals[column])
    weights = np.trace(matrices, axis1=1, axis2=2) + 1e-12
    matrices += _RIDGE * weights[:, None, None] * np.eye(3)
    wanted = np.column_stack([summed(insets * normal) for normal in normals])
    moves: Floats = np.linalg.solve(matrices, wanted[..., None])[..., 0].astype(float)
    deepest = np.zeros(count)
    np.maximum.at(deepest, surface.faces.ravel(), np.broadcast_to(insets, angles.shape).ravel())
    moves *= np.minimum(_SHARPEST * deepest / (np.linalg.norm(moves, axis=1) + 1e-300), 1)[:, None]
    return moves


def _relief(surface: Surface, insets: Floats, skin: float) -> Floats:
    """A vertex between faces that go back by unlike amounts may shoot out of one. That gets no relief."""
    from vrworkbench.geometry.faceting import facet_sag

    moves = inset_moves(surface, np.maximum(insets, skin + facet_sag(surface)))
    proud = surface.faces[dots(moves[surface.faces], surface.normals[:, None]) < -SKIN]
    if len(proud):
        moves[proud] = inset_moves(surface, insets)[proud]
    return moves


def _leading_edges(surface: Surface, points: Floats, open_sides: Indices, solid: bool) -> NDArray[Any]:
    """Ridges and rims; and valleys too, of a surface that is met from both sides."""
    corners = points[surface.faces]
    normals = unit(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    rims, stride = _side_ends(surface, open_sides), len(points)
    bent = (surface.bends if solid else np.abs(surface.bends)) > FLAT_BEND
    bent &= ~np.isin(surface.edges @ (stride, 1), np.sort(rims, axis=1) @ (stride, 1))
    ends = np.concatenate([surface.edges[bent], rims])
    along = unit(points[ends[:, 1]] - points[ends[:, 0]])
    first = normals[np.concatenate([surface.neighbours[bent, 0], open_sides // 3])]
    second = np.concatenate([normals[surface.neighbours[bent, 1]], -normals[open_sides // 3]])
    edges = np.zeros(len(ends), _EDGE)
    wings = np.stack([crosses(first, along), crosses(along, second)], axis=1)
    signs = np.concatenate([np.sign(surface.bends[bent]), np.ones(len(rims))])
    edges["ends"], edges["wings"] = ends, wings
    edges["outward"] = unit(signs[:, None] * (first + second) - wings.sum(axis=1))
    return edges


def _leading_corners(
    surface: Surface, points: Floats, edges: NDArray[Any], open_sides: Indices
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Rows of a vertex and the range of its spokes; and the spokes, which are its edges' directions."""
    leads = np.bincount(edges["ends"].ravel(), minlength=len(points)) >= 3
    rims = _side_ends(surface, open_sides)
    leads[rims] = True
    pairs = np.concatenate([_side_ends(surface, np.arange(surface.faces.size)), rims[:, ::-1]])
    pairs = pairs[leads[pairs[:, 0]]]
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    chosen = np.flatnonzero(leads)
    bounds = np.searchsorted(pairs[:, 0], [chosen, chosen + 1])
    spokes = unit(points[pairs[:, 1]] - points[pairs[:, 0]])
    return np.column_stack([chosen, *bounds]).astype(np.int32, order="C"), np.ascontiguousarray(
        spokes, np.float32
    )
