"""Take a shallow overlap off one part: its faces that are sunk in the other go back by as much.

The surfaces then do not cross, so contact is as exact as ever, and the overlap can get no deeper.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.allowances import Allowance
from vrworkbench.geometry.booleans import manifold_of, mesh_of
from vrworkbench.geometry.contact_surface import contact_surface, inset_moves
from vrworkbench.geometry.memo import PairMemo
from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.geometry.patches import in_line, patches_of
from vrworkbench.geometry.probes import sunk_points
from vrworkbench.geometry.sunk import cuts_of, sunk_parts
from vrworkbench.geometry.surface import Surface, corner_fans, crosses, dots, unit
from vrworkbench.geometry.surface_links import Link, crossing_points, links_between
from vrworkbench.geometry.tuning import MOST_TRIM, PROBE_PLAY
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import scale, vector

_GENTLE = np.radians(31)
_FOLDED = 0.002  # of the trimmed area: slivers may turn over, but not a chamfer or a thin wall
_TURNED = 0.2  # the cosine past which a face counts as turned over: it would make an undercut
_DENT = 0.5  # the least cosine between a dented face's normals and their mean
_TRIES, _RIM_POINTS = 3, 400

Meshes = tuple[Mesh, Mesh]


class Trim(NamedTuple):
    part: int  # 0 or 1
    mesh: Mesh | None  # if nothing need come off
    depth: float
    faces: int = 0  # how many went back, as a designer counts them

    def applied(self, meshes: Meshes) -> Meshes:
        own = self.mesh or meshes[self.part]
        return (meshes[0], own) if self.part else (own, meshes[1])


_TRIMS = PairMemo[Trim | None]()
_FANS: WeakKeyDictionary[Mesh, Indices] = WeakKeyDictionary()


def trim_for(meshes: Meshes, allowance: Allowance, pose: Pose, share: float, tips: bool) -> Trim | None:
    """Off the smaller part if it can be, by a `share` of the depth. `pose` is the first's in the second.

    `tips` may be cut off, which does not suit one that is to ride on a cam.
    """
    parts = sorted((0, 1), key=lambda part: contact_surface(meshes[part]).size)

    def make(pose: Pose) -> Trim | None:
        trims = (_trim(meshes, part, allowance, pose, share) for part in parts)
        found = next(filter(None, trims), None)
        return found or (_without_tip(meshes, allowance, pose, share) if tips else None)

    return _TRIMS.get(meshes, pose, (allowance, share, tips), make)


def _trim(meshes: Meshes, part: int, allowance: Allowance, pose: Pose, share: float) -> Trim | None:
    """Samples can miss a face or its deepest place, so what still crosses is measured again."""
    whole, trim = contact_surface(meshes[part]), Trim(part, None, 0.0)
    most, surface = MOST_TRIM * np.ptp(whole.box, axis=0).min(), whole.surface
    insets = np.zeros(len(surface.faces))
    for tries in range(_TRIES + 1):
        links = links_between(trim.applied(meshes), allowance)
        rim = crossing_points(links, pose, _RIM_POINTS)
        if not len(rim):
            return trim
        places, depths = _sunk(links[0], part, pose, rim, allowance, square=not tries)
        if tries == _TRIES or not (whole.inset and len(depths)) or depths.max() + trim.depth > most:
            break
        if meshes[part] not in _FANS:
            _FANS[meshes[part]] = corner_fans(surface, _GENTLE)
        patches, fans = patches_of(whole), _FANS[meshes[part]]
        deepest = np.zeros(patches.max() + 1)
        np.maximum.at(deepest, patches[whole.tree.nearest(places)[1]], share * depths + PROBE_PLAY)
        more = deepest[patches]
        for patch in np.flatnonzero(deepest):
            more = np.maximum(more, deepest[patch] * in_line(surface, patches == patch))
        insets += more
        if (mesh := _set_back(surface, insets, fans)) is None:
            break
        trim = Trim(part, mesh, float(insets.max()), len(np.unique(patches[insets > 0])))
    return None


def _without_tip(meshes: Meshes, allowance: Allowance, pose: Pose, share: float) -> Trim | None:
    """Cut off a round end or a corner that has dented a face, and would turn inside out if set back."""
    link = links_between(meshes, allowance)[0]
    relative = link.relative(pose)
    crossed, ends = cuts_of(link, relative)
    if allowance.zones or not crossed.size:
        return None
    sunk = sunk_parts(link, relative, crossed, ends)
    ways = [unit(each.surface.surface.areas[each.faces] @ each.normals) for each in sunk]
    flatness = [float((each.normals @ way).min()) for each, way in zip(sunk, ways, strict=True)]
    dented = int(np.argmax(flatness))
    depth, part = float(np.ptp(sunk[1 - dented].points @ ways[dented])), link.sides[1 - dented].part
    whole, face = contact_surface(meshes[part]), contact_surface(meshes[1 - part])
    solids = [manifold_of(each.surface.vertices, each.faces) for each in (whole, face)]
    if flatness[dented] < _DENT or not all(each.volume() > 0 for each in solids):
        return None
    own_from_other, second = pose if part else pose.inverse(), link.sides[1]
    way = second.surface.mesh_from_tree.turn(vector(ways[dented]))
    play = (PROBE_PLAY + whole.inset + face.inset) / flatness[dented] + (share - 1) * depth
    move = Pose(scale(way if second.part == part else own_from_other.turn(way), play))
    left = solids[0] - solids[1].transform((move @ own_from_other).matrix()[:3])
    if left.volume() < (1 - MOST_TRIM) * solids[0].volume():
        return None
    trim = Trim(part, mesh_of(left), depth)
    return None if len(crossing_points(links_between(trim.applied(meshes), allowance), pose, 1)) else trim


def _sunk(
    link: Link, part: int, pose: Pose, rim: Floats, allowance: Allowance, square: bool
) -> tuple[Floats, Floats]:
    """Points on one part, in its frame, where it is in the other outside their zones; and how deep.

    With `square`, depths are along its own normals.
    """
    own, other = (side.surface for side in sorted(link.sides, key=lambda side: side.part != part))
    if part:
        pose, allowance = pose.inverse(), allowance.swapped()
        rim = pose.apply_all(rim)
    relative = other.mesh_from_tree.inverse() @ pose @ own.mesh_from_tree
    back, rim = relative.inverse(), other.tree.inward(rim)
    points, normals, depths = sunk_points(own, other, relative, back.apply_all(rim))
    if square:  # a corner goes back further than its slanting faces do
        ways = other.heights(relative.apply_all(points))[1]
        depths = -depths * dots(ways, normals @ relative.matrix()[:3, :3].T)
    far, _, far_depths = sunk_points(other, own, back, rim)
    points = own.tree.outward(np.concatenate([points, back.apply_all(far)]))
    kept, there = np.ones(len(points), bool), pose.apply_all(points)
    for zone in allowance.zones:
        kept &= ~(zone.rings[0].holds(points) & zone.rings[1].holds(there))
    return own.tree.nearest(points[kept])[2], np.concatenate([depths, far_depths])[kept]


def _set_back(surface: Surface, insets: Floats, fans: Indices) -> Mesh | None:
    """None if that turns a chamfer or a thin wall inside out."""
    # A corner cannot go back in one face and stay in another that is nearly parallel.
    most = np.zeros(fans.max() + 1)
    np.maximum.at(most, fans, np.repeat(insets, 3))
    vertices = surface.vertices - inset_moves(surface, most[fans])
    corners = vertices[surface.faces]
    normals = crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2
    folded = areas[dots(normals, surface.normals) < 2 * _TURNED * areas].sum()
    return None if folded > _FOLDED * surface.areas[insets > 0].sum() else Mesh(vertices, surface.faces)
