"""Cast many rays at a heap of triangles."""

from functools import cache
from typing import Any

import numpy as np
from embreex import mesh_construction, rtcore, rtcore_scene

from vrworkbench.geometry.mesh import Indices
from vrworkbench.spatial.pose import Floats


@cache
def _device() -> Any:
    return rtcore.EmbreeDevice()


class Target:
    """Triangles (n, 3, 3), moved to the origin and to unit size for Embree's single precision."""

    def __init__(self, triangles: Floats) -> None:
        points = triangles.reshape(-1, 3)
        self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
        self.size = float(np.linalg.norm(np.ptp(points, axis=0)))
        self._scene = rtcore_scene.EmbreeScene(_device(), robust=True)
        mesh_construction.TriangleMesh(self._scene, self._local(triangles))

    def _local(self, points: Floats) -> Any:
        return ((points - self._centre) / self.size).astype(np.float32)

    def cast(self, origins: Floats, directions: Floats) -> tuple[Indices, Floats]:
        """The first triangle that each ray meets and how far off it is; -1 and infinity for none."""
        if not len(origins):
            return np.empty(0, dtype=np.int64), np.empty(0)
        hits = self._scene.run(self._local(origins), directions.astype(np.float32), output=1)
        faces = hits["primID"].astype(np.int64)
        faces[hits["geomID"] < 0] = -1
        return faces, np.where(faces < 0, np.inf, hits["tfar"].astype(float) * self.size)
