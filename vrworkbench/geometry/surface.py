"""A mesh's triangles with their normals and the edges between them."""

from dataclasses import dataclass

import numpy as np

from vrworkbench.geometry.mesh import Indices, Mesh, Rounds
from vrworkbench.spatial.pose import Floats

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


@dataclass(frozen=True, eq=False)
class Surface:
    """The triangles that have an area; `source` gives each one's index in the mesh.

    Row i of `neighbours` holds two triangles that meet along the vertices in row i of `edges`,
    at the angle `bends[i]`: positive on a ridge, negative in a valley.
    """

    vertices: Floats
    faces: Indices
    source: Indices
    normals: Floats
    areas: Floats
    neighbours: Indices
    edges: Indices
    bends: Floats
    size: float
    rounds: Rounds | None = None


def surface_of(mesh: Mesh) -> Surface:
    firsts, welded = _distinct(mesh.vertices)
    vertices, faces = np.asarray(mesh.vertices, dtype=float)[firsts], welded[mesh.faces]
    corners = vertices[faces]
    size = _diameter(corners.reshape(-1, 3))
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    doubled = np.linalg.norm(normals, axis=1)
    source = np.flatnonzero(doubled > 1e-14 * size**2)
    # A face given twice counts once.
    rolled = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)[source]
    source = source[np.sort(_distinct(rolled)[0])]
    faces, normals = faces[source], normals[source] / doubled[source, None]

    starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    forward, backward = starts * len(vertices) + ends, ends * len(vertices) + starts
    order = np.argsort(forward, kind="stable")
    twins = order[np.minimum(np.searchsorted(forward[order], backward), len(order) - 1)]
    sides = np.flatnonzero((forward[twins] == backward) & (starts < ends))
    neighbours = np.column_stack([sides // 3, twins[sides] // 3])
    edges = np.column_stack([starts[sides], ends[sides]])
    first, second = normals[neighbours[:, 0]], normals[neighbours[:, 1]]
    along = unit(vertices[edges[:, 1]] - vertices[edges[:, 0]])
    bends = np.arctan2(dots(np.cross(first, second), along), dots(first, second))
    areas, rounds = doubled[source] / 2, mesh.rounds and mesh.rounds.taken(source)
    return Surface(vertices, faces, source, normals, areas, neighbours, edges, bends, size, rounds)


def _distinct(rows: Floats | Indices) -> tuple[Indices, Indices]:
    """The index and the inverse of `np.unique`, which takes five times as long on rows."""
    order = np.lexsort(rows.T[::-1])
    new = np.ones(len(rows), bool)
    new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    inverse = np.empty(len(rows), np.int64)
    inverse[order] = np.cumsum(new) - 1
    return order[new], inverse


def has_area(mesh: Mesh) -> bool:
    corners = mesh.vertices[mesh.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return bool((np.linalg.norm(normals, axis=1) > 1e-12 * _diameter(corners.reshape(-1, 3)) ** 2).any())


def _diameter(points: Floats) -> float:
    """About the longest distance between two of them, which unlike a box is the same in any pose."""
    if not len(points):
        return 0
    end = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()]
    return float(np.linalg.norm(points - end, axis=1).max())


def dots(first: Floats, second: Floats) -> Floats:
    """The dot product of each pair of rows."""
    products: Floats = np.einsum("...i,...i->...", first, second)
    return products


def crosses(first: Floats, second: Floats) -> Floats:
    """The cross product of each pair of rows; `np.cross` is several times slower on short arrays."""
    products: Floats = first[..., _NEXT] * second[..., _LAST] - first[..., _LAST] * second[..., _NEXT]
    return products


def areas_of(triangles: Floats) -> Floats:
    normals = crosses(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.sqrt(dots(normals, normals)) / 2


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(dots(vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-300)
    return scaled


def extents_about(arms: Floats, axis: Floats) -> Floats:
    """How far these offsets from an axis reach in 16 directions round it. A wheel's are all alike."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    extents: Floats = (arms @ across(axis).T @ np.array((np.cos(angles), np.sin(angles)))).max(axis=0)
    return extents


def across(direction: Floats) -> Floats:
    """Two unit rows that make a right-handed frame with the unit `direction`."""
    x, y, z = direction.tolist()
    sign = 1.0 if z >= 0 else -1.0
    scale = -1 / (sign + z)
    mixed = x * y * scale
    return np.array([[1 + sign * x * x * scale, sign * mixed, -sign * x], [mixed, sign + y * y * scale, -y]])


def main_normals(normals: Floats, areas: Floats, most: int) -> list[Floats]:
    """Those of the largest faces that are far from parallel."""
    found: list[Floats] = []
    while len(normals) and len(found) < most:
        found.append(normals[areas.argmax()])
        others = np.abs(normals @ found[-1]) < 0.9
        normals, areas = normals[others], areas[others]
    return found


def groups(count: int, pairs: Indices) -> Indices:
    """A label for each of `count` things, shared by those that `pairs` connect, in the order of their first.

    scipy has this, but importing it would add a third to the start of a station and of its simulation.
    """
    roots, (first, second) = np.arange(count), pairs.T
    while (apart := first != second).any():
        low, high = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
        np.minimum.at(roots, high, low)
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        first, second = roots[low], roots[high]
    return np.asarray(np.cumsum(roots == np.arange(count)) - 1)[roots]


def corner_fans(surface: Surface, most_bend: float) -> Indices:
    """A label for each corner (3 × face + corner), shared round a vertex across edges that bend less."""
    gentle = np.abs(surface.bends) < most_bend
    pairs, edges = surface.neighbours[gentle], surface.edges[gentle]
    links = [3 * pairs + (surface.faces[pairs] == end[:, None, None]).argmax(axis=2) for end in edges.T]
    return groups(surface.faces.size, np.concatenate(links))


def members(labels: Indices) -> list[Indices]:
    """The indices that carry each label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []
