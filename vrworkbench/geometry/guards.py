"""Keep a tolerated overlap to the faces that have it.

A rotor that is trimmed to fit one bore would fit any opening as wide. A guard is a link of the true surfaces,
for what is involved in the overlap on one part against what is not on the other.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.allowances import Allowance, Zone
from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.kernels.surfaces import INVOLVED, UNINVOLVED, mark_involved
from vrworkbench.geometry.memo import PairMemo
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.patches import cylinder_axes, in_line, patches_of, round_holes
from vrworkbench.geometry.surface_links import Link, Marks, crossing_points, links_between
from vrworkbench.geometry.trimming import Meshes
from vrworkbench.native.records import Byte, pointer
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, scale, vector

_MOST_IN_LINE, _MOST_EDGES, _STATIONS = 12, 12, 64
_RISING = np.radians(65)  # a steep chamfer meets its bore at less

_MARKS = PairMemo[Marks | None]()


def guard_for(
    meshes: Meshes, allowance: Allowance, bands: Sequence[Zone], pose: Pose, lead_in: float, eased: list[Link]
) -> Link | None:
    """For the overlap at this pose, whose faces take in the `lead_in` metres of surface round them.

    It has no contact in the `bands` that the overlap sweeps. `eased` are the links that tolerate it.
    Another land or bore of the same size is taken in only if the parts cannot come apart but through it.
    """
    banded = Allowance((*allowance.zones, *bands), allowance.relieved)
    link = links_between(meshes, banded)[0]
    lead_in = round(lead_in, 6)

    def make(pose: Pose) -> Marks | None:
        relative, (first, second) = link.relative(pose), (side.surface for side in link.sides)
        crossed = links_between(meshes, allowance)[0].crossed_faces(relative)
        faces = (
            _Faces(first, second, relative, crossed[:, 0]),
            _Faces(second, first, relative.inverse(), crossed[:, 1]),
        )
        ways = [
            each.way if side.part else pose.turn(each.way)
            for each, side in zip(faces, link.sides, strict=True)
            if each.way
        ]
        strict = _marks(link, [each.involved(False, lead_in) for each in faces])
        if not (strict and ways):
            return strict
        tried = links_between(meshes, banded)[0]
        tried.mark(strict)
        if _comes_out([*eased, tried], meshes, pose, ways[0]):
            return strict
        return _marks(link, [each.involved(True, lead_in) for each in faces])

    if marks := _MARKS.get(meshes, pose, (banded, lead_in), make):
        link.mark(marks)
    return link if marks else None


def _comes_out(links: list[Link], meshes: Meshes, pose: Pose, axis: Vector) -> bool:
    """Whether the first can be drawn right off the second, one way or the other along an axis of that."""
    own, other = pose.apply_all(meshes[0].vertices) @ axis, meshes[1].vertices @ axis
    return any(
        not any(
            len(crossing_points(links, Pose(scale(axis, along)) @ pose, 1))
            for along in np.linspace(0, clear, _STATIONS)[1:].tolist()
        )
        for clear in (other.max() - own.min(), other.min() - own.max())
    )


def _marks(link: Link, involved: list[NDArray[np.bool_]]) -> Marks | None:
    if all(each.all() for each in involved):
        return None
    zones = np.uint8(~(INVOLVED | UNINVOLVED) & 255)
    marks = [[each & zones for each in side] for side in link.marks or link.no_marks()]
    for (_, surface), vertices, side in zip(link.sides, involved, marks, strict=True):
        for kind, each in enumerate(side):
            mark_involved(surface.record, kind, pointer(vertices.view(np.uint8), Byte), pointer(each, Byte))
    return marks


class _Faces:
    """Those of one part that the other cuts, or that are sunk in it.

    If it has other lands or bores on the same cylinder, `way` is along that, in its mesh's frame.
    """

    def __init__(
        self, own: ContactSurface, other: ContactSurface, other_from_own: Pose, crossed: Indices
    ) -> None:
        points, surface, patches = other_from_own.apply_all(own.tree.points), own.surface, patches_of(own)
        self._surface, self._patches, self._crossed = surface, patches, crossed
        self._sunk = sunk = other.is_near(points)
        sunk[sunk] = other.heights(points[sunk])[0] < 0
        labels = np.union1d(patches[crossed], patches[sunk[surface.faces].all(axis=1)])
        self._near, self._all = np.isin(patches, labels), np.isin(patches, labels)
        areas = np.bincount(patches, surface.areas)[labels]
        largest = [patches == label for label in labels[np.argsort(-areas, kind="stable")[:_MOST_IN_LINE]]]
        for patch in largest:
            self._near |= in_line(surface, patch, past_gaps=False)
        self.way: Vector | None = None
        for patch in largest:
            self._all |= (found := in_line(surface, patch))
            if (
                not self.way
                and (found & ~self._near).any()
                and (axes := cylinder_axes(surface, patch)) is not None
            ):
                self.way = vector(axes[:, 0])

    def involved(self, past_gaps: bool, lead_in: float) -> NDArray[np.bool_]:
        """Which vertices are on them, or lead up to one."""
        surface, patches, faces = self._surface, self._patches, self._all if past_gaps else self._near
        ways = np.where(self._sunk, 0.0, np.inf)
        # The face that a bore opens in runs on to other bores, where it must still stop what is too thick.
        bores = round_holes(surface, patches) & faces
        mouths = np.isin(patches, patches[np.isin(surface.faces, surface.faces[bores]).any(axis=1)]) & ~bores
        ways[surface.faces[faces & ~mouths]] = 0.0
        cut = surface.faces[self._crossed]
        ways[cut[(ways[cut] > 0).all(axis=1), 0]] = 0.0
        lengths = np.linalg.norm(np.subtract(*surface.vertices[surface.edges.T]), axis=1)
        edges, lengths = surface.edges[lengths <= lead_in], lengths[lengths <= lead_in]
        # A rib or a shoulder that rises from a face leads up to nothing.
        onward = np.zeros(len(ways))
        onward[surface.edges[surface.bends < -_RISING]] = np.inf
        for _ in range(_MOST_EDGES):
            tried = (ways + onward)[edges[:, ::-1]] + lengths[:, None]
            if not (reached := tried < np.minimum(ways, lead_in)[edges]).any():
                break
            np.minimum.at(ways, edges[reached], tried[reached])
        return np.asarray(ways < lead_in)
