"""The collision shape of each part of a scene."""

from collections.abc import Sequence

import numpy as np
import trimesh

from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.scene.model import Part
from vrworkbench.spatial.vectors import vector


def load_shapes(parts: Sequence[Part], meshes: Sequence[Mesh]) -> list[Shape]:
    """A shape for each part, given its visible mesh; identical parts share one."""
    built: dict[object, Shape] = {}
    for part, mesh in zip(parts, meshes, strict=True):
        if part.shape_key not in built:
            hull = trimesh.Trimesh(mesh.vertices, mesh.faces).convex_hull
            built[part.shape_key] = Shape(
                (np.asarray(hull.vertices),),
                hull.volume,
                vector(hull.center_mass),
                hull.moment_inertia / hull.volume,
                part.box,
                part.sphere,
            )
    return [built[part.shape_key] for part in parts]
