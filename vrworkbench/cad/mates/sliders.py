"""What has no pivot, and slides in the slots of what turns: a pump's vane, or an Oldham coupling's disc."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.flat_fits import close_faces, open_guide
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.surface import unit

_SQUARE = 0.02
_OFFSET = 0.02  # of a journal's radius: with less, two shafts turn as one


def with_sliders(fits: list[MateCandidate], contacts: Sequence[Contact]) -> list[MateCandidate]:
    """Their slides take the place of the flat fits, which would fasten them."""
    journals: dict[Body, MateCandidate] = {}
    for fit in sorted((f for f in fits if f.kind == "round" and not f.missing), key=lambda f: f.area):
        journals |= dict.fromkeys(fit.bodies, fit)
    near: dict[Body, list[Contact]] = defaultdict(list)
    for contact in contacts:
        for body in {contact.small, contact.large} - journals.keys():
            near[body].append(contact)
    for body, own in near.items():
        slots = [slot for contact in own for slot in _slot(body, contact, journals)]
        if _is_cross(slots) or _is_vane(body, slots, own):
            fits = [fit for fit in fits if body not in fit.bodies] + [slide for slide, _ in slots]
    return fits


def _slot(
    body: Body, contact: Contact, journals: dict[Body, MateCandidate]
) -> Iterator[tuple[MateCandidate, MateCandidate]]:
    """The slide between two walls that run right across the other's axis, and that one's journal."""
    if not (journal := journals.get(contact.large if contact.small is body else contact.small)):
        return
    walls = [face for face in close_faces(contact) if abs(face.normal @ journal.direction) < _SQUARE]
    cosines = np.array([face.normal @ walls[0].normal for face in walls])
    if len(walls) < 2 or cosines.min() > -0.999 or np.abs(cosines).min() < 0.999:
        return
    sides = [float((face.points[0] - journal.point) @ walls[0].normal) for face in walls]
    way = unit(np.cross(journal.direction, walls[0].normal))
    if min(sides) < 0 < max(sides) and (slide := open_guide([contact], way)):
        slide.strokes = True
        yield slide, journal


def _is_cross(slots: list[tuple[MateCandidate, MateCandidate]]) -> bool:
    if len(slots) != 2:
        return False
    (one, first), (other, second) = slots
    apart = about_axis(second.point[None], first.point, first.direction)[1][0] > _OFFSET * first.radius
    parallel = abs(first.direction @ second.direction) > 0.999
    return bool(apart and parallel and abs(one.direction @ other.direction) < _SQUARE)


def _is_vane(body: Body, slots: list[tuple[MateCandidate, MateCandidate]], own: list[Contact]) -> bool:
    """Whether it has room in one slot, to one side of the axis, and lies between two end plates."""
    if len(slots) != 1:
        return False
    (slide, journal), ends = slots[0], set[bool]()
    for contact in (each for each in own if {each.small, each.large} != set(slide.bodies)):
        normals = np.reshape([face.normal for face in close_faces(contact)], (-1, 3))
        if (np.abs(normals @ np.cross(slide.direction, journal.direction)) > 0.999).any():
            return False  # it is a key
        facing = normals @ journal.direction * (1 if contact.small is body else -1)
        ends.update((facing[np.abs(facing) > 0.999] > 0).tolist())
    along = (body.vertices() - journal.point) @ slide.direction
    return len(ends) == 2 and min(slide.room) > 0 and bool(along.min() * along.max() > 0)
