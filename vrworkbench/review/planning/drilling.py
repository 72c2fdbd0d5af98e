"""Shapes with their tap holes and tight bores opened out, for searches that have one depth for each pair.

With a thread's overlap allowed everywhere, a head would pass a lip.
"""

import manifold3d
import numpy as np

from vrworkbench.cad.overlaps.solids import Form, solid_of
from vrworkbench.geometry.allowances import Ring
from vrworkbench.geometry.booleans import mesh_of
from vrworkbench.geometry.surface import across


def drilled(form: Form, holes: tuple[Ring, ...]) -> Form:
    if not holes or (solid := solid_of(form)) is None:
        return form
    for hole in holes:
        solid -= ring_solid(hole, form.size)
    return form if solid.is_empty() else Form(mesh_of(solid))


def ring_solid(ring: Ring, size: float) -> manifold3d.Manifold:
    low, high = np.clip(ring.heights, -100 * size, 100 * size)
    outer, inner = min(ring.radii[1], 100 * size) * 1.002, ring.radii[0]
    solid = manifold3d.Manifold.cylinder(high - low, outer, outer, 64)
    if inner > 0:
        solid -= manifold3d.Manifold.cylinder(high - low, inner, inner, 64)
    axis = np.array(ring.axis)
    return solid.transform(np.column_stack((*across(axis), axis, ring.origin + low * axis)))
