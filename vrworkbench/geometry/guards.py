"""Keep a tolerated overlap to the faces that have it.

A rotor that is trimmed to fit one bore would fit any opening as wide. A guard is a link of the true surfaces,
for what is involved in the overlap on one part against what is not on the other.
"""

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.allowances import Allowance, Zone
from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.kernels.surfaces import INVOLVED, UNINVOLVED, mark_involved
from vrworkbench.geometry.memo import PairMemo
from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.geometry.patches import in_line, patches_of, round_holes
from vrworkbench.geometry.surface_links import Link, Marks, links_between
from vrworkbench.native.records import Byte, pointer
from vrworkbench.spatial.pose import Pose

_MOST_IN_LINE, _MOST_EDGES = 12, 12

_MARKS = PairMemo[Marks | None]()


def guard_for(
    meshes: tuple[Mesh, Mesh], allowance: Allowance, band: Zone | None, pose: Pose, lead_in: float
) -> Link | None:
    """For the overlap at this pose, whose faces take in the `lead_in` metres of surface round them.

    It has no contact in the `band` that the overlap sweeps.
    """
    banded = Allowance((*allowance.zones, band), allowance.relieved) if band else allowance
    link = links_between(meshes, banded)[0]
    lead_in = round(lead_in, 6)

    def make(pose: Pose) -> Marks | None:
        relative = link.relative(pose)
        return _marks(link, relative, links_between(meshes, allowance)[0].crossed_faces(relative), lead_in)

    if marks := _MARKS.get(meshes, pose, (banded, lead_in), make):
        link.mark(marks)
    return link if marks else None


def _marks(link: Link, relative: Pose, crossed: Indices, lead_in: float) -> Marks | None:
    first, second = (side.surface for side in link.sides)
    involved = (
        _involved(first, second, relative, crossed[:, 0], lead_in),
        _involved(second, first, relative.inverse(), crossed[:, 1], lead_in),
    )
    if all(each.all() for each in involved):
        return None
    zones = np.uint8(~(INVOLVED | UNINVOLVED) & 255)
    marks = [[each & zones for each in side] for side in link.marks or link.no_marks()]
    for surface, vertices, side in zip((first, second), involved, marks, strict=True):
        for kind, each in enumerate(side):
            mark_involved(surface.record, kind, pointer(vertices.view(np.uint8), Byte), pointer(each, Byte))
    return marks


def _involved(
    own: ContactSurface, other: ContactSurface, other_from_own: Pose, crossed: Indices, lead_in: float
) -> NDArray[np.bool_]:
    """Which vertices are on a face that is cut by the other or sunk in it, or lead up to one."""
    points, surface, patches = other_from_own.apply_all(own.tree.points), own.surface, patches_of(own)
    sunk = other.is_near(points)
    sunk[sunk] = other.heights(points[sunk])[0] < 0
    labels = np.union1d(patches[crossed], patches[sunk[surface.faces].all(axis=1)])
    faces = np.isin(patches, labels)
    areas = np.bincount(patches, surface.areas)[labels]
    for label in labels[np.argsort(-areas, kind="stable")[:_MOST_IN_LINE]]:
        faces |= in_line(surface, patches == label)
    ways = np.where(sunk, 0.0, np.inf)
    # The face that a bore opens in runs on to other bores, where it must still stop what is too thick.
    bores = round_holes(surface, patches) & faces
    mouths = np.isin(patches, patches[np.isin(surface.faces, surface.faces[bores]).any(axis=1)]) & ~bores
    ways[surface.faces[faces & ~mouths]] = 0.0
    cut = surface.faces[crossed]
    ways[cut[(ways[cut] > 0).all(axis=1), 0]] = 0.0
    lengths = np.linalg.norm(np.subtract(*surface.vertices[surface.edges.T]), axis=1)
    edges, lengths = surface.edges[lengths <= lead_in], lengths[lengths <= lead_in]
    for _ in range(_MOST_EDGES):
        reached = np.flatnonzero(np.abs(np.subtract(*np.minimum(ways, lead_in)[edges.T])) > lengths)
        if not len(reached):
            break
        np.minimum.at(ways, edges[reached], ways[edges[reached, ::-1]] + lengths[reached, None])
    return np.asarray(ways < lead_in)
