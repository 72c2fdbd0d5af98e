"""Take out of a liner what stands in an interference, so that the rest of it still stops its shaft."""

import numpy as np

from vrworkbench.geometry.allowances import Allowance, Triangle, Zone
from vrworkbench.geometry.contact_surface import ContactSurface, contact_surface
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface_links import Link, Side
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_HALVINGS = 3
_QUARTERS = ((0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5))  # of three corners, then the sides' middles


def clear_of_liners(meshes: tuple[Mesh, Mesh], allowance: Allowance, pose: Pose) -> Allowance:
    """`pose` is the first part's in the second's frame."""

    def cleared(liner: tuple[Triangle, ...], part: int) -> tuple[Triangle, ...]:
        other = Side(1 - part, contact_surface(meshes[1 - part], allowance.relieved[1 - part]))
        return _outside(liner, other, pose) if liner else ()

    zones = (
        Zone(each.rings, (cleared(each.liners[0], 0), cleared(each.liners[1], 1))) for each in allowance.zones
    )
    return Allowance(tuple(zones), allowance.relieved)


def _outside(liner: tuple[Triangle, ...], other: Side, pose: Pose) -> tuple[Triangle, ...]:
    whole, crossed = _sorted(np.array(liner), other, pose)
    if not len(crossed):
        return liner
    kept = [whole]
    for _ in range(_HALVINGS):
        six = np.concatenate([crossed, (crossed + np.roll(crossed, -1, axis=1)) / 2], axis=1)
        whole, crossed = _sorted(six[:, _QUARTERS].reshape(-1, 3, 3), other, pose)
        kept.append(whole)
        if not len(crossed):
            break
    corners = np.concatenate(kept)
    middles = (pose if other.part else pose.inverse()).apply_all(corners.mean(axis=1))
    clear = other.surface.heights(other.surface.tree.inward(middles))[0] > 0
    return tuple((vector(a), vector(b), vector(c)) for a, b, c in corners[clear])


def _sorted(corners: Floats, other: Side, pose: Pose) -> tuple[Floats, Floats]:
    """The triangles that the other part does not cut, and those that it does."""
    own = ContactSurface(
        Mesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3)), sheet=True
    )
    link = Link(Side(1 - other.part, own), other)
    cut = np.zeros(len(own.faces), bool)
    cut[link.crossed_faces(link.relative(pose))[:, int(link.sides[1].surface is own)]] = True
    corners = own.surface.vertices[own.faces]
    return corners[~cut], corners[cut]
