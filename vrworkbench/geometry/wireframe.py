"""A few lines that show a mesh's shape."""

import numpy as np
import shapely

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.planar_faces import PlanarFaces
from vrworkbench.spatial.pose import Floats

_LARGEST_FACES = 24
_LEAST_SHARE = 0.01  # of the surface: smaller faces are facets of something round
_ERROR = 0.004  # of the mesh's size
_MOST_TRIANGLES = 30_000  # finding the faces of more would stall a frame


def wireframe(mesh: Mesh, most: int) -> Floats:
    """Up to `most` lines (n, 2, 3): the borders of the large flat faces, or else the bounding box."""
    lines = _borders(PlanarFaces(mesh)) if len(mesh.faces) <= _MOST_TRIANGLES else []
    if not lines:
        corners = mesh.bounds()[np.indices((2, 2, 2)).reshape(3, 8).T, (0, 1, 2)]
        return corners[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]]
    found = np.concatenate(lines)
    # Two faces share each edge.
    middles = np.round(found.mean(axis=1) / (1e-3 * np.ptp(mesh.vertices, axis=0).max()) + 0.137)
    found = found[np.sort(np.unique(middles, axis=0, return_index=True)[1])]
    longest: Floats = found[
        np.argsort(-np.linalg.norm(found[:, 0] - found[:, 1], axis=1), kind="stable")[:most]
    ]
    return longest


def _borders(faces: PlanarFaces) -> list[Floats]:
    lines = []
    for index in np.argsort(-faces.areas, kind="stable")[:_LARGEST_FACES].tolist():
        face = faces[index]
        if face.area >= _LEAST_SHARE * faces.areas.sum():
            for ring in shapely.get_rings(
                shapely.get_parts(shapely.simplify(face.polygon, _ERROR * faces.size))
            ):
                points = shapely.get_coordinates(ring) @ face.axes + face.centre
                lines.append(np.stack([points[:-1], points[1:]], axis=1))
    return lines
