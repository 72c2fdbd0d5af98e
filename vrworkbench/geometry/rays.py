"""Cast many rays at one mesh."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from embreex import mesh_construction, rtcore, rtcore_scene

from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.spatial.pose import Floats


class Hits(NamedTuple):
    """For each ray. `facing` is the cosine between it and the normal: above 0 where it leaves the solid."""

    distance: Floats  # infinite for a miss
    facing: Floats  # 0 for a miss


@cache
def _device() -> Any:
    """One for all meshes: each device has its own threads and memory."""
    return rtcore.EmbreeDevice()


class Target:
    """Triangles (n, 3, 3), moved to the origin and to unit size for Embree's single precision."""

    def __init__(self, triangles: Floats) -> None:
        points = triangles.reshape(-1, 3)
        self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
        self.size = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
        self._scene = rtcore_scene.EmbreeScene(_device(), robust=True)
        mesh_construction.TriangleMesh(self._scene, self._local(triangles))

    def _local(self, points: Floats) -> Any:
        return np.ascontiguousarray((points - self._centre) / self.size, np.float32)

    def cast(self, origins: Floats, directions: Floats) -> tuple[Indices, Floats]:
        """The first triangle that each ray meets and how far off it is; -1 and infinity for none."""
        if not len(origins):
            return np.empty(0, dtype=np.int64), np.empty(0)
        hits = self._scene.run(self._local(origins), np.ascontiguousarray(directions, np.float32), output=1)
        faces = hits["primID"].astype(np.int64)
        faces[hits["geomID"] < 0] = -1
        return faces, np.where(faces < 0, np.inf, hits["tfar"].astype(float) * self.size)


class RayCaster:
    """A mesh whose hits also tell which way the surface faces."""

    def __init__(self, mesh: Mesh) -> None:
        corners = mesh.vertices[mesh.faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
        self._target = Target(corners)

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        """The first hit of each ray. `directions` are unit vectors: one for all, or one each."""
        directions = np.broadcast_to(directions, origins.shape)
        faces, distances = self._target.cast(origins, directions)
        facing = np.einsum("ij,ij->i", directions, self._normals[faces])
        return Hits(distances, np.where(faces >= 0, facing, 0.0))
