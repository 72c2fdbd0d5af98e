"""Which side of a surface a point is on, where drawing the surface in has turned its slivers over."""

import numpy as np
import trimesh
from manifold3d import CrossSection
from support.mechanisms import in_metres

from vrworkbench.geometry.contact_surface import contact_surface


def test_points_beside_a_feather_edge_with_a_narrow_land():
    outline = CrossSection([[(0, -3), (10, -0.002), (10, 0.002), (0, 3)]])
    mesh = in_metres(outline.extrude(5, 6, 20))
    points = np.random.default_rng(0).uniform((8, -2, -1), (12, 5, 6), (3000, 3)) / 1000
    surface = contact_surface(mesh)
    heights = surface.heights(surface.tree.inward(points))[0]
    clear = np.abs(heights) > 5e-5
    inside = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).contains(points)
    assert ((heights < 0) == inside)[clear].all() and inside.any()
