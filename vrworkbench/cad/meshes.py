"""The visible mesh of each part of a scene."""

from collections.abc import Sequence

import numpy as np
import trimesh

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.scene.model import Part
from vrworkbench.spatial.units import METRES_PER_UNIT


def load_meshes(parts: Sequence[Part], source: str) -> list[Mesh]:
    """A mesh for each part; identical parts share one. `source` names the scene file in errors."""
    loaded: dict[object, Mesh] = {}
    for part in parts:
        if part.shape_key not in loaded:
            loaded[part.shape_key] = _load(part)
    return [loaded[part.shape_key] for part in parts]


def _load(part: Part) -> Mesh:
    if part.box:
        mesh = trimesh.creation.box(part.box)
    elif part.sphere:
        mesh = trimesh.creation.icosphere(3, part.sphere)
    else:
        mesh = trimesh.load_mesh(part.mesh).apply_scale(METRES_PER_UNIT[part.unit])
    return Mesh(np.asarray(mesh.vertices), np.asarray(mesh.faces))
