"""Parts that are sealed in another's cavity, for which no search is worth making."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form
from vrworkbench.geometry.rays import Target
from vrworkbench.geometry.solid import open_edges
from vrworkbench.geometry.surface import dots, groups, unit
from vrworkbench.spatial.pose import Floats

_OBLIQUE = unit(np.array([53.0, 61, 47]))
_SHRUNK = 0.98  # so that a part that rests on the wall counts
_MOST_CAVITIES = 50


def sealed_in(near: Mapping[Body, Sequence[Body]]) -> dict[Body, list[Body]]:
    """For each part that lies wholly in a closed cavity, the parts whose cavities those are."""
    cavities = {form: list(_cavities(form)) for form in {body.form for body in near}}
    hosts: dict[Body, list[Body]] = defaultdict(list)
    for host, others in near.items():
        for body in others if cavities[host.form] else ():
            vertices = body.form.surface.vertices
            middle = vertices.mean(axis=0)
            points = host.inward(body.outward(middle + _SHRUNK * (vertices - middle)))
            if any(_within(points, *cavity) for cavity in cavities[host.form]):
                hosts[body].append(host)
    return dict(hosts)


def is_sealed(form: Form, points: Floats) -> bool:
    return any(_within(points, *cavity) for cavity in _cavities(form))


def _cavities(form: Form) -> Iterator[tuple[Target, Floats]]:
    """The closed shells that face inwards, with their normals."""
    surface = form.surface
    shells = groups(len(surface.faces), surface.neighbours)
    if not shells.any():
        return
    gaps, disagreements = open_edges(surface)
    if len(gaps) or disagreements:
        return
    corners = surface.vertices[surface.faces]
    volumes = np.bincount(shells, dots(corners[:, 0] - corners[0, 0], surface.normals) * surface.areas)
    for shell in np.flatnonzero(volumes < 0)[:_MOST_CAVITIES]:
        yield Target(corners[shells == shell]), surface.normals[shells == shell]


def _within(points: Floats, walls: Target, normals: Floats) -> bool:
    faces, _ = walls.cast(points, np.broadcast_to(_OBLIQUE, points.shape))
    return bool(((faces >= 0) & (normals[faces] @ _OBLIQUE < 0)).all())
