"""Take the very shape of one part out of another that it is sunk in, if it can then be drawn straight out."""

from typing import NamedTuple

import numpy as np
from manifold3d import Manifold, OpType

from vrworkbench.geometry.allowances import Allowance
from vrworkbench.geometry.booleans import manifold_of, mesh_of
from vrworkbench.geometry.contact_surface import contact_surface, inset_moves
from vrworkbench.geometry.memo import PairMemo
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.plugs import in_box
from vrworkbench.geometry.sunk_liners import clear_of_liners
from vrworkbench.geometry.surface import Surface, main_normals, surface_of, unit
from vrworkbench.geometry.surface_links import Link, crossing_points, links_between
from vrworkbench.geometry.trimming import Meshes, Trim
from vrworkbench.geometry.tuning import GIVE, MOST_FUZZ, PROBE_PLAY
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_SLIVER = 0.2  # of the thickest lump: what is thinner may be only where facets overlap
_LEAST_LEFT = 0.2  # of a part's volume
_MOST_LUMPS, _DIRECTIONS, _CROSSINGS, _RIM_POINTS = 100, 4, 200, 8000
_STATIONS = (0.05, 0.2, 0.5, 0.8)  # shares of a lump's length on its way out
_CORNERS = np.array(np.meshgrid(*[(-1, 1)] * 3)).reshape(3, -1).T


class Imprint(NamedTuple):
    trim: Trim
    allowance: Allowance  # what is left of it
    guides: bool  # it lets the other part move along one line only


_IMPRINTS = PairMemo[Imprint | None]()


def imprint_for(meshes: Meshes, allowance: Allowance, pose: Pose, roomy: bool) -> Imprint | None:
    """In a part where it guides, or else in the larger. A hand can find a `roomy` one again."""
    return _IMPRINTS.get(meshes, pose, (allowance, roomy), lambda at: _imprint(meshes, allowance, at, roomy))


def common_volume(meshes: Meshes, pose: Pose) -> float:
    return float((solid_of(meshes[0]).transform(pose.matrix()[:3]) ^ solid_of(meshes[1])).volume())


def solid_of(mesh: Mesh, grown: float = 0.0) -> Manifold:
    """Empty if it is no solid."""
    surface = contact_surface(mesh).surface
    moves = inset_moves(surface, np.full(len(surface.faces), grown)) if grown else 0.0
    return Manifold() if mesh.sheet else manifold_of(surface.vertices + moves, surface.faces)


def _imprint(meshes: Meshes, allowance: Allowance, pose: Pose, roomy: bool) -> Imprint | None:
    solids = [solid_of(mesh) for mesh in meshes]
    lumps = [
        each for each in (solids[0].transform(pose.matrix()[:3]) ^ solids[1]).decompose() if each.volume() > 0
    ]
    depths = [4 * each.volume() / each.surface_area() for each in lumps]
    rim = crossing_points(links_between(meshes, allowance), pose, _RIM_POINTS)
    shapes = [
        surface_of(mesh_of(lump))
        for lump, depth in zip(lumps, depths, strict=True)
        if depth > _SLIVER * max(depths) or in_box(rim, np.reshape(lump.bounding_box(), (2, 3))).any()
    ]
    if not 0 < len(shapes) <= _MOST_LUMPS:
        return None
    depth, surfaces = max(depths), [contact_surface(mesh) for mesh in meshes]
    play = PROBE_PLAY + max(each.inset for each in surfaces) + roomy * min(depth / 4, MOST_FUZZ)
    # Elsewhere the two may only touch, and an imprint there would be a step to catch on.
    hulls = [
        Manifold.hull_points((each.vertices[:, None] + 2 * play * _CORNERS).reshape(-1, 3)) for each in shapes
    ]
    near = Manifold.batch_boolean(hulls, OpType.Add)
    found = None
    for host in sorted((0, 1), key=lambda part: -surfaces[part].size):
        guest = solid_of(meshes[1 - host], play)
        cutter = (
            guest.transform(pose.matrix()[:3]) ^ near
            if host
            else (guest ^ near).transform(pose.inverse().matrix()[:3])
        )
        left = (solids[host] - cutter).simplify(GIVE / 4)  # slivers would stand out once drawn in
        if left.volume() < _LEAST_LEFT * solids[host].volume():
            continue
        trim, ways = Trim(host, mesh_of(left), depth), 0
        # A round imprint has the guest's facets, which must not keep it from turning. Teeth bear no relief.
        for relief in (True, False):
            relieved = (allowance.relieved[0], relief) if host else (relief, allowance.relieved[1])
            cleared = clear_of_liners(trim.applied(meshes), Allowance(allowance.zones, relieved), pose)
            links = links_between(trim.applied(meshes), cleared)
            if not len(crossing_points(links, pose, 1)):
                ways = _ways_out(shapes, links, pose, 2 * play)
                break
        if ways == 1:
            return Imprint(trim, cleared, True)
        found = found or (Imprint(trim, cleared, False) if ways else None)
    return found


def _ways_out(shapes: list[Surface], links: list[Link], pose: Pose, margin: float) -> int:
    """Along how many of the lumps' own lines. What stops the first part elsewhere is no matter."""
    largest = max(shapes, key=lambda each: each.areas.sum())
    normals = main_normals(largest.normals, largest.areas, _DIRECTIONS)
    ways = [
        *normals,
        *(unit(np.cross(one, other)) for at, one in enumerate(normals) for other in normals[:at]),
    ]

    def is_held(move: Floats) -> bool:
        met = crossing_points(links, Pose(vector(move)) @ pose, _CROSSINGS)
        return any(in_box(at, each.vertices, margin).any() for each in shapes for at in (met, met - move))

    def is_free(way: Floats) -> bool:
        return not any(is_held(share * np.ptp(largest.vertices @ way) * way) for share in _STATIONS)

    free = np.reshape([way for way in ways if is_free(way) or is_free(-way)], (-1, 3))
    return len(main_normals(free, np.ones(len(free)), _DIRECTIONS))
