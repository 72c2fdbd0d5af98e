"""Shapes with their tap holes and tight bores opened out, for rough contact.

That has one depth for each pair of parts. With a thread's overlap allowed everywhere, a head passes a lip.
"""

from collections.abc import Iterable

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form, solid_of
from vrworkbench.geometry.allowances import Ring
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.planning.fits import Fits
from vrworkbench.review.planning.unscrewing import engagement
from vrworkbench.review.planning.verifying import ring_solid


def tight_holes(fits: Fits, body: Body, others: Iterable[Body]) -> tuple[Ring, ...]:
    """Its own, in which these may overlap it. A modelled thread is kept, to be followed."""
    return tuple(
        zone.rings[0]
        for other in sorted(others, key=lambda other: other.number)
        for zone in fits.allowance(body, other).zones
        if zone.liners[0] and not engagement(fits, body, other)
    )


def drilled(form: Form, holes: tuple[Ring, ...]) -> Form:
    if not holes or (solid := solid_of(form)) is None:
        return form
    for hole in holes:
        solid -= ring_solid(hole, form.size)
    left = solid.to_mesh64()
    mesh = Mesh(np.array(left.vert_properties)[:, :3], np.array(left.tri_verts, np.int64))
    return Form(mesh) if len(mesh.faces) else form
