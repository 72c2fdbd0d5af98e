"""The exact distance from points to a mesh's surface."""

import fcl
import numpy as np

from vrworkbench.geometry.mesh import Indices
from vrworkbench.spatial.pose import Floats


class Nearest:
    """The faces must all have an area."""

    def __init__(self, vertices: Floats, faces: Indices) -> None:
        model = fcl.BVHModel()
        model.beginModel(len(vertices), len(faces))
        model.addSubModel(np.ascontiguousarray(vertices), np.ascontiguousarray(faces))
        model.endModel()
        self._mesh = fcl.CollisionObject(model)
        self._point = fcl.CollisionObject(fcl.Sphere(0.0))
        self._request = fcl.DistanceRequest()

    def to(self, points: Floats) -> tuple[Floats, Indices]:
        """For each point, its distance and the nearest face."""
        distances, faces = np.zeros(len(points)), np.zeros(len(points), np.int64)
        for row, point in enumerate(np.array(points, float, order="C")):
            self._point.setTranslation(point)
            result = fcl.DistanceResult()
            distances[row] = fcl.distance(self._mesh, self._point, self._request, result)
            faces[row] = result.b1
        # A point that lies exactly on the surface counts as a collision, which has no distance.
        return np.where((distances > 0) & (distances < 1e300), distances, 0.0), np.maximum(faces, 0)
