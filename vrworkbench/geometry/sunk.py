"""What each of two overlapping surfaces has within the other: the corners of that, with their faces."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import crosses
from vrworkbench.geometry.surface_links import Link
from vrworkbench.geometry.tuning import GIVE
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose


class Sunk(NamedTuple):
    """The corners of one part's share of an overlap, each with a face, in the frame of the link's second."""

    surface: ContactSurface
    tree_from_link: Pose
    faces: Indices
    points: Floats
    normals: Floats

    def edges(self) -> NDArray[np.bool_]:
        """Which of the surface's lie between two of its faces."""
        surface = self.surface.surface
        own = np.zeros(len(surface.faces), bool)
        own[self.faces] = True
        return np.asarray(own[surface.neighbours[:, 0]] & own[surface.neighbours[:, 1]])

    def taken(self, rows: NDArray[np.int64 | np.bool_]) -> "Sunk":
        return self._replace(faces=self.faces[rows], points=self.points[rows], normals=self.normals[rows])


def cuts_of(link: Link, relative: Pose) -> tuple[Indices, Floats]:
    """A row of the first surface's faces, one of the second's that they cut, and the two ends of each cut."""
    crossed, (first, second) = link.crossed_faces(relative).T, (side.surface for side in link.sides)
    own = relative.apply_all(first.tree.points)[first.faces[crossed[0]]]
    ends = _cuts(own, second.tree.points[second.faces[crossed[1]]])
    # Where faces are flush, an edge lies in the other's plane, and could seem to cut it anywhere.
    points = ends.reshape(-1, 3)
    off = np.abs([first.heights(relative.inverse().apply_all(points))[0], second.heights(points)[0]])
    true = (off.max(axis=0) < GIVE / 4).reshape(-1, 2)
    kept = true.any(axis=1)
    return crossed[:, kept], np.where(true[..., None], ends, ends[:, ::-1])[kept]


def sunk_parts(link: Link, relative: Pose, crossed: Indices, ends: Floats) -> tuple[Sunk, Sunk]:
    first, second = (side.surface for side in link.sides)
    places, back = relative.apply_all(first.tree.points), relative.inverse().apply_all(second.tree.points)
    one = _sunk(first, relative, _inside(second, places), crossed[0], ends)
    other = _sunk(second, IDENTITY, _inside(first, back), crossed[1], ends)
    return one, other


def _inside(surface: ContactSurface, points: Floats) -> NDArray[np.bool_]:
    """What is flush counts, whichever way the rounding goes."""
    found = surface.is_near(points)
    found[found] = surface.heights(points[found])[0] < GIVE / 4
    return found


def _cuts(one: Floats, other: Floats) -> Floats:
    """The two ends of the line in which each pair of triangles cut each other."""
    normals = [crosses(each[:, 1] - each[:, 0], each[:, 2] - each[:, 0]) for each in (one, other)]
    line, rows, ends = crosses(*normals), np.arange(len(one))[:, None], []
    for own, far, normal in ((one, other, normals[1]), (other, one, normals[0])):
        heights = np.einsum("ijk,ik->ij", own - far[:, :1], normal)
        onward = np.roll(heights, -1, axis=1)
        edges = np.argsort(heights * onward, axis=1)[:, :2]
        shares = (heights / (heights - onward + 1e-300)).clip(0, 1)[..., None]
        ends.append((own + shares * (np.roll(own, -1, axis=1) - own))[rows, edges])
    four = np.concatenate(ends, axis=1)
    middle: Floats = four[rows, np.argsort(np.einsum("ijk,ik->ij", four, line), axis=1)[:, 1:3]]
    return middle


def _sunk(
    own: ContactSurface, link_from_tree: Pose, inside: NDArray[np.bool_], cut: Indices, ends: Floats
) -> Sunk:
    """The `cut` faces, with the `ends` of their cuts; and the vertices that are `inside` the other."""
    faces, which = np.nonzero(inside[own.faces])
    points = np.concatenate(
        [link_from_tree.apply_all(own.tree.points[own.faces[faces, which]]), ends.reshape(-1, 3)]
    )
    faces, turn = np.concatenate([faces, np.repeat(cut, 2)]), link_from_tree @ own.mesh_from_tree.inverse()
    normals = own.surface.normals[faces] @ turn.matrix()[:3, :3].T
    if not own.inset:  # a sheet is met from both sides
        faces, points, normals = (
            np.tile(faces, 2),
            np.tile(points, (2, 1)),
            np.concatenate([normals, -normals]),
        )
    return Sunk(own, link_from_tree.inverse(), faces, points, normals)
