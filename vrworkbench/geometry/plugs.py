"""Find where one part stands in another that lacks its hole: a rod in an undrilled sheet, a bar in a rib.

Such a plug has the other part on opposite sides of it, and no face of that part looks at it from there.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import across, crosses, dots, groups, members, unit
from vrworkbench.geometry.surface_links import Link
from vrworkbench.geometry.tuning import FLAT_BEND, MOST_TRIM, PROBE_PLAY
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose

# The widest angle between neighbouring sides of a plug that is held all round, and of one in a notch.
_ALL_ROUND, _NOTCH = math.radians(150), math.radians(181)
_MOUTH = 0.35  # the least that the normal of a face that it comes out of has along its axis
_SIDEWAYS, _PARALLEL = 0.12, 0.01  # the most that a side's normal has along the axis; and a straight side's
_PRISM = 0.2  # of its area. With more in straight sides, they give its axis
_PILOT = 0.2  # of a plug's width: the radius up to which a hole is too small to be meant for it
_DIRECTIONS, _MOST_PIECES, _MOUTH_POINTS = 6, 64, 50
_ROUND_THE_AXIS = np.exp(1j * np.linspace(0, np.pi, 32, endpoint=False))


class Plug(NamedTuple):
    """In the frame of its host, which is part 0 or 1. Each piece is the corners of what is sunk of it."""

    host: int
    way_out: Floats
    pieces: list[Floats]
    gap: float  # the widest angle between its sides
    depth: float  # half its width, or its length if that is less


class _Sunk(NamedTuple):
    """The corners of one part's share of an overlap, each with a face, in the frame of the link's second."""

    surface: ContactSurface
    tree_from_link: Pose
    faces: Indices
    points: Floats
    normals: Floats

    def taken(self, rows: NDArray[np.int64 | np.bool_]) -> "_Sunk":
        return self._replace(faces=self.faces[rows], points=self.points[rows], normals=self.normals[rows])


def plugs_in(link: Link, relative: Pose) -> list[Plug]:
    crossed = link.crossed_faces(relative).T
    if not crossed.size:
        return []
    first, second = (side.surface for side in link.sides)
    places, back = relative.apply_all(first.tree.points), relative.inverse().apply_all(second.tree.points)
    ends = _cuts(places[first.faces[crossed[0]]], second.tree.points[second.faces[crossed[1]]])
    one = _sunk(first, relative, _inside(second, places), crossed[0], ends)
    other = _sunk(second, IDENTITY, _inside(first, back), crossed[1], ends)
    found = [*_plugs(one, crossed[0], other, 1), *_plugs(other, crossed[1], one, 0)]
    outward = (first.mesh_from_tree @ relative.inverse(), second.mesh_from_tree)
    return [
        plug._replace(
            host=link.sides[plug.host].part,
            way_out=outward[plug.host].matrix()[:3, :3] @ plug.way_out,
            pieces=[outward[plug.host].apply_all(each) for each in plug.pieces],
        )
        for plug in _likelier(found)
    ]


def _likelier(plugs: list[Plug]) -> list[Plug]:
    """Two that cross in a notch could each have it. The larger has, unless it is the rounder."""
    kept: list[Plug] = []
    for plug in sorted(plugs, key=lambda each: round(each.gap, 1)):
        points = np.concatenate(plug.pieces)
        others = (np.concatenate(each.pieces) for each in kept if each.host != plug.host)
        if not any(_in_box(points.mean(axis=0), each) for each in others):
            kept.append(plug)
    return kept


def _in_box(points: Floats, of: Floats) -> NDArray[np.bool_]:
    return np.asarray(((points > of.min(axis=0) - 1e-7) & (points < of.max(axis=0) + 1e-7)).all(axis=-1))


def _inside(surface: ContactSurface, points: Floats) -> NDArray[np.bool_]:
    found = surface.is_near(points)
    found[found] = surface.heights(points[found])[0] < 0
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
) -> _Sunk:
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
    return _Sunk(own, link_from_tree.inverse(), faces, points, normals)


def _plugs(guest: _Sunk, cut: Indices, host: _Sunk, number: int) -> Iterator[Plug]:
    surface = guest.surface.surface
    joined = np.isin(surface.neighbours, guest.faces).all(axis=1)
    lumps = groups(len(surface.faces), surface.neighbours[joined])
    # A peg is a piece of its own, though the face that it stands on be sunk too.
    labels = groups(len(surface.faces), surface.neighbours[joined & (surface.bends > -10 * FLAT_BEND)])
    for label in np.unique(lumps[cut]):
        lump = guest.taken(lumps[guest.faces] == label)
        around, rows = host.taken(_in_box(host.points, lump.points)), members(labels[lump.faces])
        pieces = [lump.taken(each) for each in rows] if len(rows) <= _MOST_PIECES else [lump]
        largest = sorted(pieces, key=lambda each: -len(each.faces))[:_DIRECTIONS]
        if found := next(filter(None, (_way_out(piece, around) for piece in largest)), None):
            yield Plug(number, found[0], [piece.points for piece in pieces], *found[1:])


def _way_out(guest: _Sunk, host: _Sunk) -> tuple[Floats, float, float] | None:
    """With its gap and depth, if this piece is a plug in that much of the host."""
    points, normals, facing = guest.points, guest.normals, host.normals
    areas, own = guest.surface.surface.areas[guest.faces], _main(guest)
    spanned = [unit(np.cross(one, other)) for index, one in enumerate(own) for other in own[:index]]
    best: tuple[tuple[bool, float], Floats, float, float] | None = None
    for axis in (*_main(host), *spanned):
        arms, heights = _flat(points, axis), points @ axis
        middle, width = arms.mean(), np.ptp((arms[:, None] * _ROUND_THE_AXIS).real, axis=0).min()
        bore = _flat(host.points, axis) - middle
        walls = np.abs(bore) > _PILOT * width
        if _widest_gap(-facing[walls], axis, bore[walls])[0] < _ALL_ROUND:
            return None  # it has a hole, which is too tight
        gap, open_side = _widest_gap(normals, axis, arms - middle)
        found = [(way, _mouth(host, way, points)) for way in (axis, -axis) if gap < _NOTCH]
        ways, mouths = [way for way, mouth in found if len(mouth)], [each for _, each in found if len(each)]
        if gap > _ALL_ROUND:
            # A plate's edge in the side of a pin is in no notch: the pin has no sides of its own there.
            extent = arms / open_side
            crosswise = len(ways) == 2 and (mouths[0] @ mouths[1].T).min() < -0.999
            deep = crosswise and np.ptp(extent.real) > MOST_TRIM * np.ptp(extent.imag)
        else:
            deep = len(ways) == 2 or any(
                np.ptp(points @ mouth.T, axis=0).min() > MOST_TRIM * width for mouth in mouths
            )
        straight = areas[np.abs(normals @ axis) < _PARALLEL].sum() / areas.sum()
        rank = (gap < _ALL_ROUND, straight if straight > _PRISM else 0.0)
        if deep and (best is None or rank > best[0]):
            taper = (heights - heights.mean()) @ np.abs(arms - middle)
            way = max(ways, key=lambda way: taper * (way @ axis))
            best = rank, way, gap, min(width / 2, np.ptp(heights))
    return best and best[1:]


def _mouth(host: _Sunk, way: Floats, plug: Floats) -> Floats:
    """The normals of the faces that a plug comes out of that way, if they go on across it."""
    rows = np.flatnonzero(
        (host.normals @ way > _MOUTH) & (host.points @ way > (plug @ way).max() - PROBE_PLAY)
    )
    rows = rows[:: len(rows) // _MOUTH_POINTS + 1]
    places, normals = host.points[rows], host.normals[rows]
    inward = (plug.mean(axis=0) - places) / 2
    inward -= np.outer(inward @ way, way)
    # A face that slants or is hollow drops away from a level line, and one that bulges from its tangent.
    steps = inward, inward - dots(inward, normals)[:, None] * normals
    heights = [host.surface.heights(host.tree_from_link.apply_all(places + each))[0] for each in steps]
    return normals if len(rows) and np.median(np.minimum(*heights)) < PROBE_PLAY else normals[:0]


def _main(sunk: _Sunk) -> list[Floats]:
    """The normals of the largest faces that are far from parallel."""
    normals, areas = sunk.normals, sunk.surface.surface.areas[sunk.faces]
    found: list[Floats] = []
    while len(normals) and len(found) < _DIRECTIONS:
        found.append(normals[areas.argmax()])
        others = np.abs(normals @ found[-1]) < 0.9
        normals, areas = normals[others], areas[others]
    return found


def _flat(points: Floats, axis: Floats) -> NDArray[np.complex128]:
    return np.asarray(points @ across(axis).T @ (1, 1j))


def _widest_gap(normals: Floats, axis: Floats, arms: NDArray[np.complex128]) -> tuple[float, complex]:
    """Between the sides that look away from the axis, at these `arms` from it; and the way that it opens."""
    flat = _flat(normals, axis)
    sides = (np.abs(normals @ axis) < _SIDEWAYS) & ((flat * arms.conj()).real > 0)
    if not sides.any():
        return math.tau, 1
    angles = np.sort(np.angle(flat[sides]))
    gaps = np.diff(angles, append=angles[0] + math.tau)
    if np.count_nonzero(gaps > _ALL_ROUND) > 1:  # two sides and no floor
        return math.tau, 1
    return float(gaps.max()), complex(np.exp(1j * (angles + gaps / 2)[gaps.argmax()]))
