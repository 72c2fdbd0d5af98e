"""Levels of detail: coarser copies of a mesh, each with its measured distance from the true surface."""

import math
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.rays import RayCaster
from vrworkbench.spatial.pose import Floats

LEAST_FACES = 48

_RATIO = 4  # of one level's faces to the next one's
_SAMPLES = 400
_SLANTED = np.array(list(product((-1, 1), repeat=3))) / math.sqrt(3)


def coarser_levels(mesh: Mesh) -> list[tuple[Mesh, float]]:
    """From fine to coarse. Errors are in metres, and never fall."""
    levels: list[tuple[Mesh, float]] = []
    if len(mesh.faces) < _RATIO * _RATIO * LEAST_FACES:
        return levels
    size = float(np.linalg.norm(np.ptp(mesh.bounds(), axis=0)))
    finer, error, true_surface = mesh, 0.0, _Surface(mesh, size)
    while len(finer.faces) >= _RATIO * LEAST_FACES:
        coarser = _simplified(finer, size)
        if not 0 < len(coarser.faces) < 0.7 * len(finer.faces):
            break
        # Both ways: one sees a boss that has gone, and the other a hole that has been filled.
        surface = _Surface(coarser, size)
        finer, error = coarser, max(error, true_surface.gap(surface), surface.gap(true_surface))
        levels.append((coarser, error))
    return levels


def _simplified(mesh: Mesh, size: float) -> Mesh:
    """Each colour by itself, so that its borders stay."""
    from fast_simplification import simplify

    middle = mesh.bounds().mean(axis=0)
    colors = np.zeros((len(mesh.faces), 3), np.uint8) if mesh.face_colors is None else mesh.face_colors
    keys = colors.astype(np.int64) @ (65536, 256, 1)
    distinct, counts = np.unique(keys, return_counts=True)
    large = distinct[counts >= _RATIO * LEAST_FACES]
    kept = ~np.isin(keys, large)
    vertices, faces, painted = [mesh.vertices], [mesh.faces[kept]], [colors[kept]]
    for key in large:
        chosen = np.flatnonzero(keys == key)
        used, corners = np.unique(mesh.faces[chosen], return_inverse=True)
        # The simplifier's thresholds are absolute, so it gets every mesh at one size.
        points = (mesh.vertices[used] - middle) / size
        points, triangles = simplify(
            points, corners.reshape(-1, 3), target_count=len(chosen) // _RATIO, agg=5
        )
        faces.append(triangles.astype(np.int64) + sum(map(len, vertices)))
        vertices.append(points * size + middle)
        painted.append(np.tile(colors[chosen[0]], (len(triangles), 1)))
    used, corners = np.unique(np.concatenate(faces), return_inverse=True)
    face_colors = None if mesh.face_colors is None else np.concatenate(painted)
    return Mesh(np.concatenate(vertices)[used], corners.reshape(-1, 3), face_colors)


def _samples(mesh: Mesh) -> tuple[Floats, Floats]:
    """Points and normals: some spread by face, which finds small features, and some by area."""
    corners = mesh.vertices[mesh.faces]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes = np.linalg.norm(areas, axis=1)
    spread = (np.arange(_SAMPLES) * 0.6180339887498949) % 1
    by_area = np.searchsorted(np.cumsum(sizes), spread * sizes.sum()).clip(max=len(sizes) - 1)
    chosen = np.unique(np.concatenate(((spread * len(sizes)).astype(np.int64), by_area)))
    chosen = chosen[sizes[chosen] > 0]
    return corners[chosen].mean(axis=1), areas[chosen] / sizes[chosen, None]


class _Surface:
    def __init__(self, mesh: Mesh, size: float) -> None:
        self._rays, self._vertices = RayCaster(mesh), KDTree(mesh.vertices)
        self._back = 1e-5 * size  # so that a point on the surface meets it
        self._points, self._normals = _samples(mesh)

    def gap(self, other: "_Surface") -> float:
        """How far the furthest of its samples is from another surface. Rays can only overestimate that."""
        points = self._points
        if not len(points):
            return math.inf
        distances = other._nearest_hit(points, np.stack((self._normals, -self._normals), axis=1))
        # Beside an edge, a ray along the normal passes the surface by.
        worst = np.flatnonzero(distances >= np.quantile(distances, 0.75, method="lower"))
        again = (other._nearest_hit(points[worst], _SLANTED), other._vertices.query(points[worst])[0])
        distances[worst] = np.min((distances[worst], *again), axis=0)
        return float(distances.max())

    def _nearest_hit(self, points: Floats, directions: Floats) -> Floats:
        origins, directions = np.broadcast_arrays(points[:, None] - self._back * directions, directions)
        hits = self._rays.cast(origins.reshape(-1, 3), directions.reshape(-1, 3))
        nearest: Floats = hits.distance.reshape(len(points), -1).min(axis=1)
        return nearest
