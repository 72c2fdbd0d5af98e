"""A coil spring between two links is run pressed down, so that only a stroke that would bind it collides."""

from collections.abc import Iterator

import numpy as np

from vrworkbench.cad.mechanisms.links import Links
from vrworkbench.cad.overlaps.solids import Body, Form
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.planning.flexible import Elastic, bearers, elastic_shape, pressed_coil
from vrworkbench.spatial.pose import Floats

_PRESSED = 0.95  # of its free travel
_LEAST_FACES = 200


def pressed_springs(links: Links) -> dict[int, Mesh]:
    """By number, each towards the end that is on its own link."""
    boxes = np.array([mesh.bounds(pose) for mesh, pose in zip(links.meshes, links.poses, strict=True)])
    forms: dict[Mesh, Form] = {}

    def body(number: int) -> Body:
        if (mesh := links.meshes[number]) not in forms:
            forms[mesh] = Form(mesh)
        return Body(number, links.scene.parts[number], forms[mesh], links.poses[number])

    pressed, shapes = {}, dict[Mesh, Elastic | None]()
    for number, near in _between_links(links, boxes):
        if (mesh := links.meshes[number]) not in shapes:
            shapes[mesh] = elastic_shape(body(number).form)
        if (shape := shapes[mesh]) and shape.name == "a coil spring":
            ends = [
                {links.link_of[each.number] for each in end}
                for end in bearers(body(number), shape, [*map(body, near)])
            ]
            top, bottom = (links.link_of[number] in end for end in ends)
            if all(ends) and top != bottom:
                pressed[number] = pressed_coil(forms[mesh], shape, -1 if top else 1, _PRESSED)
    return pressed


def _between_links(links: Links, boxes: Floats) -> Iterator[tuple[int, list[int]]]:
    """The parts with no hole through them that are beside another link, with their neighbours."""
    for number, (mesh, (low, high)) in enumerate(zip(links.meshes, boxes, strict=True)):
        if len(mesh.faces) >= _LEAST_FACES and len(mesh.vertices) > len(mesh.faces) / 2:
            reach = 0.1 * (high - low).min()
            near = ((boxes[:, 0] < high + reach) & (boxes[:, 1] > low - reach)).all(axis=1)
            if (links.link_of[near] != links.link_of[number]).any():
                yield number, [other for other in np.flatnonzero(near).tolist() if other != number]
