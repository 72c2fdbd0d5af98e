"""Cast many rays at one mesh."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from embreex import rtcore, rtcore_scene
from embreex.mesh_construction import TriangleMesh
from numpy.typing import NDArray

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.spatial.pose import Floats


class Hits(NamedTuple):
    """For each ray. `facing` is the cosine between it and the normal: above 0 where it leaves the solid."""

    distance: Floats  # infinite for a miss
    facing: Floats  # 0 for a miss


@cache
def _device() -> Any:
    """One for all meshes: each device has its own threads and memory."""
    return rtcore.EmbreeDevice()


class RayCaster:
    def __init__(self, mesh: Mesh) -> None:
        low, high = mesh.bounds()
        # Embree works in single precision, so it gets the mesh centred and of unit size.
        self._centre, self._size = (low + high) / 2, float(np.linalg.norm(high - low)) or 1.0
        corners = mesh.vertices[mesh.faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
        self._scene = rtcore_scene.EmbreeScene(_device(), robust=True)
        TriangleMesh(self._scene, self._inner(mesh.vertices), mesh.faces.astype(np.int32))

    def _inner(self, points: Floats) -> NDArray[np.float32]:
        return np.ascontiguousarray((points - self._centre) / self._size, np.float32)

    def cast(self, origins: Floats, directions: Floats) -> Hits:
        """The first hit of each ray. `directions` are unit vectors: one for all, or one each."""
        if not len(origins):
            return Hits(np.empty(0), np.empty(0))
        directions = np.broadcast_to(directions, origins.shape)
        found = self._scene.run(self._inner(origins), np.ascontiguousarray(directions, np.float32), output=1)
        hit = found["primID"] >= 0
        facing = np.einsum("ij,ij->i", directions, self._normals[found["primID"]])
        return Hits(
            np.where(hit, found["tfar"].astype(float) * self._size, np.inf), np.where(hit, facing, 0.0)
        )
