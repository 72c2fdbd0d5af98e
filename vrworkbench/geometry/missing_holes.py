"""Cut the holes that a part lacks for another's plugs. Their walls then stop it as any surface does."""

from typing import NamedTuple

import numpy as np
from manifold3d import CrossSection, Manifold, OpType

from vrworkbench.geometry.allowances import Allowance, Ring, Zone
from vrworkbench.geometry.booleans import mesh_of
from vrworkbench.geometry.contact_surface import contact_surface, inset_moves
from vrworkbench.geometry.imprints import common_volume, solid_of
from vrworkbench.geometry.keyways import as_key, channelled, ways_along
from vrworkbench.geometry.memo import PairMemo
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.patches import run_of
from vrworkbench.geometry.plugs import Plug, bottomed_threads, in_box, plugs_in
from vrworkbench.geometry.surface import across, has_area, surface_of
from vrworkbench.geometry.surface_links import Link, crossing_points, links_between
from vrworkbench.geometry.trimming import Meshes
from vrworkbench.geometry.tuning import GIVE, MOST_FUZZ, NECK, PROBE_PLAY
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_ROUND = 0.03  # of a circle's area for its girth, which one of eleven facets lacks
_CROSSINGS = 200
_ROUGH = 1.1  # times the overlap's volume
_FINE = 1e3  # sections are kept to eight decimals


class _Holes(NamedTuple):
    meshes: tuple[Mesh | None, ...]  # of each part, if it lacks any
    allowance: Allowance
    depth: float
    reamed: tuple[Zone, ...]
    rough: bool


class Holed(NamedTuple):
    meshes: Meshes
    allowance: Allowance  # less the zones of the tap holes that were drilled out
    depth: float  # of the deepest plug
    reamed: tuple[Zone, ...] = ()  # if each hole was only too narrow, those and their shafts up to a neck
    rough: bool = False  # they take much more than the overlap, as the hull of a T does


_HOLES = PairMemo[_Holes | None]()


def holed_for(meshes: Meshes, allowance: Allowance, pose: Pose, roomy: bool, tight: bool) -> Holed | None:
    """None if there is no plug. A hand can find a `roomy` hole again."""

    def make(pose: Pose) -> _Holes | None:
        link = (links := links_between(meshes, allowance))[0]
        bottomed = dict(bottomed_threads(links, allowance, pose))
        plugs = [*bottomed.values(), *plugs_in(link, link.relative(pose), tight)]
        left = Allowance(tuple(zone for zone in allowance.zones if zone not in bottomed), allowance.relieved)
        depth = max((plug.depth for plug in plugs), default=0.0)
        play = PROBE_PLAY + max(side.surface.inset for side in link.sides)
        side_play = play + roomy * min(depth / 4, MOST_FUZZ)

        def cut(plugs: list[Plug]) -> tuple[list[Mesh | None], list[Link]]:
            """With no links if a copy leaves nothing."""
            cutters = (
                [each for plug in plugs if plug.host == part for each in _cutters(plug, play, side_play)]
                for part in (0, 1)
            )
            holed = [_cut(mesh, each) if each else None for mesh, each in zip(meshes, cutters, strict=True)]
            whole = all(has_area(each) for each in holed if each)
            return holed, links_between((holed[0] or meshes[0], holed[1] or meshes[1]), left) if whole else []

        holed, links = cut([as_key(plug, meshes[plug.host]) for plug in plugs]) if plugs else ([], [])
        if not (links and _come_out(plugs, links, pose)):
            return None
        rough = not allowance.zones and any(plug.hollow for plug in plugs) and _are_rough(meshes, holed, pose)
        first, host = plugs[0], meshes[plugs[0].host]
        if not bottomed and all(plug.host == first.host for plug in plugs) and _is_shut(first, links, pose):
            for axis in ways_along(first, host):
                wider, tried = cut([channelled(plug, host, axis) for plug in plugs])
                if tried and any(_slides(first, tried, pose, sign * axis) for sign in (1, -1)):
                    holed, rough = wider, False
                    break
        shafts = [zone for plug in plugs if (zone := _shaft_in_bore(plug, meshes, pose))]
        reamed = tuple(shafts) if not bottomed and len(shafts) == len(plugs) else ()
        return _Holes(tuple(holed), left, depth, reamed, rough)

    holes = _HOLES.get(meshes, pose, (allowance, roomy, tight), make)
    return holes and Holed((holes.meshes[0] or meshes[0], holes.meshes[1] or meshes[1]), *holes[1:])


def _are_rough(meshes: Meshes, holed: list[Mesh | None], pose: Pose) -> bool:
    taken = sum(
        solid_of(own).volume() - solid_of(cut).volume() for own, cut in zip(meshes, holed, strict=True) if cut
    )
    return bool(taken > _ROUGH * common_volume(meshes, pose))


def _shaft_in_bore(plug: Plug, meshes: Meshes, pose: Pose) -> Zone | None:
    """None unless the host is open along the plug's axis, and has a wall all round that."""
    points, tree = np.concatenate(plug.pieces), contact_surface(meshes[plug.host]).tree
    way, sides = plug.way_out, across(plug.way_out)
    flat = points @ sides.T
    centre = (flat.min(axis=0) + flat.max(axis=0)) / 2 @ sides + (points @ way).mean() * way
    runs = tree.cast(np.tile(centre, (6, 1)), np.vstack((way, -way, sides, -sides)))[1]
    if not (np.isinf(runs[:2]).all() and np.isfinite(runs[2:]).all()):
        return None
    guest, host_from_guest = meshes[1 - plug.host], pose if plug.host else pose.inverse()
    arms = (host_from_guest.apply_all(guest.vertices) - centre)[guest.faces]
    thick = (np.linalg.norm(arms @ sides.T, axis=2) > runs[2:].min()).any(axis=1)
    heights, radius = (points - centre) @ way, float(np.ptp(flat, axis=0).max()) / 2
    low, high, neck = float(heights.min()), float(heights.max()), NECK * radius
    hole = Ring(vector(centre), vector(way), (0.0, radius + neck), (low - neck, high + neck))
    shaft = Ring(hole.origin, hole.axis, hole.radii, run_of(arms[thick] @ way, (low, high), neck))
    zone = Zone((shaft.moved(host_from_guest.inverse()), hole))
    return zone if plug.host else zone.swapped()


def _met(plug: Plug, links: list[Link], pose: Pose, way: Floats, share: float) -> Floats:
    """Where they cross, in the host's frame, once the plug has gone that way by a share of its own length."""
    move = Pose(vector(share * np.ptp(np.concatenate(plug.pieces) @ way) * way))
    moved = move @ pose if plug.host else pose @ move.inverse()
    met = crossing_points(links, moved, _CROSSINGS)
    return met if plug.host else moved.inverse().apply_all(met)


def _come_out(plugs: list[Plug], links: list[Link], pose: Pose) -> bool:
    """Whether no hole holds its own plug in, as one does that was cut along a wrong axis."""
    return bool(len(crossing_points(links, pose, 1))) or not any(
        in_box(
            _met(plug, links, pose, plug.way_out, share), np.concatenate(plug.pieces), plug.depth / 10
        ).any()
        for plug in plugs
        for share in (0.1, 0.4)
    )


def _is_shut(plug: Plug, links: list[Link], pose: Pose) -> bool:
    """Whether the rest of its part is stopped before it is out of its hole."""
    blind = not (plug.pierces or plug.through or len(crossing_points(links, pose, 1)))
    return blind and not _slides(plug, links, pose, plug.way_out)


def _slides(plug: Plug, links: list[Link], pose: Pose, way: Floats) -> bool:
    return not any(len(_met(plug, links, pose, way, share)) for share in (0.3, 0.6, 1.0))


def _cut(mesh: Mesh, cutters: list[Manifold]) -> Mesh:
    if (solid := solid_of(mesh)).volume() > 0:
        return mesh_of(Manifold.batch_boolean([solid, *cutters], OpType.Subtract))
    for cutter in cutters:
        mesh = _clipped(mesh, mesh_of(cutter))
    return mesh


def _cutters(plug: Plug, play: float, side_play: float) -> list[Manifold]:
    """Each piece, swept up to the mouth of the hole so that it can come out."""
    way, sides = plug.way_out, across(plug.way_out)
    mouth, found = max((piece @ way).max() for piece in plug.pieces), []
    for piece in plug.pieces:
        heights = piece @ way
        floor = np.full_like(heights, heights.min()) if plug.through else heights
        swept = np.concatenate([piece + np.outer(end - heights, way) for end in (floor - play, mouth + play)])
        hull = _hull(swept)
        if not hull.is_empty():
            surface = surface_of(mesh_of(hull))
            reach = side_play + _sag(surface.vertices @ sides.T)
            moves = inset_moves(surface, reach * np.linalg.norm(surface.normals @ sides.T, axis=1))
            found.append(_hull(surface.vertices + moves))
    return found


def _hull(points: Floats) -> Manifold:
    """Without the slivers of points that are nearly in line, whose corners would catch."""
    return Manifold.hull_points(points).simplify(GIVE / 4)


def _sag(section: Floats) -> float:
    """Of a round plug's facets, which must not keep it from turning. It goes with the want of roundness."""
    outline = CrossSection.hull_points(section * _FINE)
    corners = np.array(outline.to_polygons()[0])
    girth = float(np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1).sum())
    want = 1 - 4 * np.pi * outline.area() / girth**2
    return want * girth / np.pi / _FINE if want < _ROUND else 0.0


def _clipped(mesh: Mesh, cutter: Mesh) -> Mesh:
    """For a sheet or a cracked solid: its triangles outside a convex cutter, and the cutter's within it."""
    from trimesh.intersections import slice_faces_plane

    whole, walls = contact_surface(mesh), surface_of(cutter)
    corners, (low, high) = whole.surface.vertices[whole.faces], cutter.bounds()
    near = ((corners.min(axis=1) < high) & (corners.max(axis=1) > low)).all(axis=1)
    kept, left = [corners[~near]], corners[near]
    for origin, normal in zip(walls.vertices[walls.faces[:, 0]], walls.normals, strict=True):
        if len(left):
            given = left.reshape(-1, 3), np.arange(3 * len(left)).reshape(-1, 3)
            halves = (slice_faces_plane(*given, sign * normal, origin) for sign in (1, -1))
            outside, left = (vertices[faces] for vertices, faces, _ in halves)
            kept.append(outside)
    lining = walls.vertices[walls.faces]
    kept.append(lining[whole.heights(whole.tree.inward(lining.mean(axis=1)))[0] < 0, ::-1])
    vertices = np.concatenate(kept).reshape(-1, 3)
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), sheet=not whole.inset)
