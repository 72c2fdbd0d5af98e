"""Between meshes and manifold3d's solids, on which booleans are exact."""

import manifold3d
import numpy as np

from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.spatial.pose import Floats


def manifold_of(vertices: Floats, faces: Indices, first: int = 0) -> manifold3d.Manifold:
    """Empty if it is no solid. Its faces are numbered from `first`."""
    arrays = np.array(vertices, order="C"), np.array(faces, np.uint64, order="C")
    numbers = np.arange(first, first + len(faces), dtype=np.uint64)
    try:
        return manifold3d.Manifold(manifold3d.Mesh64(*arrays, face_id=numbers))
    except manifold3d.ManifoldError:
        return manifold3d.Manifold()


def mesh_of(solid: manifold3d.Manifold) -> Mesh:
    found = solid.to_mesh64()
    return Mesh(np.array(found.vert_properties)[:, :3], np.array(found.tri_verts, np.int64).reshape(-1, 3))
