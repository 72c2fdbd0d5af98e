"""Triangle meshes and collision shapes as plain arrays, in metres, in a part's own frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import Vector

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Welded vertices (n, 3), and faces (m, 3) that run anticlockwise seen from outside.

    `face_colors` is (m, 3) sRGB bytes, where the file gives colours.
    """

    vertices: Floats
    faces: Indices
    face_colors: NDArray[np.uint8] | None = None

    def bounds(self, pose: Pose = IDENTITY) -> Floats:
        """The axis-aligned box, as (lowest, highest), of the mesh at a pose."""
        points = pose.apply_all(self.vertices)
        return np.array([points.min(axis=0), points.max(axis=0)])


@dataclass(frozen=True, eq=False)
class Shape:
    """What the simulation knows of a part: convex hulls, and the true solid's volume and moments.

    Each hull is its corner points (n, 3). `inertia` is the 3×3 tensor about `centre` for one
    kilogram. `box` (edge lengths) or `sphere` (radius) is set where the part is exactly that.
    """

    hulls: tuple[Floats, ...]
    volume: float
    centre: Vector
    inertia: Floats
    box: Vector | None = None
    sphere: float | None = None
