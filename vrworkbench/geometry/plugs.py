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
from vrworkbench.geometry.surface import Surface, across, crosses, groups, members, unit
from vrworkbench.geometry.surface_links import Link
from vrworkbench.geometry.tuning import FLAT_BEND, MOST_TRIM, PROBE_PLAY
from vrworkbench.spatial.pose import Floats, Pose

# The widest angle between neighbouring sides of a plug that is held all round, and of one in a notch.
_ALL_ROUND, _NOTCH = math.radians(150), math.radians(181)
_SIDEWAYS, _PARALLEL = 0.35, 0.01  # the most that a side's normal has along the axis; and a straight side's
_PRISM = 0.2  # of its area. With more in straight sides, they give its axis
_PILOT = 0.2  # of a plug's width: the radius up to which a hole is too small to be meant for it
_DIRECTIONS, _MOST_PIECES = 6, 64
_ROUND_THE_AXIS = np.exp(1j * np.linspace(0, np.pi, 32, endpoint=False))


class Plug(NamedTuple):
    """In the frame of its host, which is part 0 or 1. Each piece is the corners of what is sunk of it."""

    host: int
    way_out: Floats
    pieces: list[Floats]
    gap: float  # the widest angle between its sides
    depth: float  # half its width, or its length if that is less


class _Sunk(NamedTuple):
    """One part's share of an overlap, in the frame of the link's second tree."""

    surface: Surface
    filled: bool
    normals: Floats
    faces: Indices  # for each of `points`, a face that it is on
    points: Floats
    cut: Indices  # the faces that the other part cuts, with no excuse


def plugs_in(link: Link, relative: Pose) -> list[Plug]:
    crossed = link.crossed_faces(relative)
    if not len(crossed):
        return []
    first, second = (side.surface for side in link.sides)
    places = relative.apply_all(first.tree.points), second.tree.points
    ends = _cuts(places[0][first.faces[crossed[:, 0]]], places[1][second.faces[crossed[:, 1]]])
    sunk = (
        _sunk(first, places[0], _inside(second, places[0]), crossed[:, 0], ends),
        _sunk(
            second, places[1], _inside(first, relative.inverse().apply_all(places[1])), crossed[:, 1], ends
        ),
    )
    found = [*_plugs(sunk[0], sunk[1], 1), *_plugs(sunk[1], sunk[0], 0)]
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
    own: ContactSurface, places: Floats, inside: NDArray[np.bool_], cut: Indices, ends: Floats
) -> _Sunk:
    corners = places[own.faces]
    normals = unit(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    faces, which = np.nonzero(inside[own.faces])
    points = np.concatenate([corners[faces, which], ends.reshape(-1, 3)])
    return _Sunk(own.surface, own.inset > 0, normals, np.concatenate([faces, np.repeat(cut, 2)]), points, cut)


def _plugs(guest: _Sunk, host: _Sunk, number: int) -> Iterator[Plug]:
    surface = guest.surface
    joined = np.isin(surface.neighbours, guest.faces).all(axis=1)
    lumps = groups(len(surface.faces), surface.neighbours[joined])
    # A peg is a piece of its own, though the face that it stands on be sunk too.
    pieces = groups(len(surface.faces), surface.neighbours[joined & (surface.bends > -10 * FLAT_BEND)])
    for lump in np.unique(lumps[guest.cut]):
        rows = np.flatnonzero(lumps[guest.faces] == lump)
        points = guest.points[rows]
        around = np.flatnonzero(_in_box(host.points, points))
        each = [rows[some] for some in members(pieces[guest.faces[rows]])]
        each = each if len(each) <= _MOST_PIECES else [rows]
        for some in sorted(each, key=len, reverse=True)[:_DIRECTIONS]:
            if found := _way_out(guest, some, host, around):
                yield Plug(number, found[0], [guest.points[piece] for piece in each], *found[1:])
                break


def _way_out(guest: _Sunk, rows: Indices, host: _Sunk, around: Indices) -> tuple[Floats, float, float] | None:
    """With its gap and depth, if this piece is a plug."""
    faces, points, normals = (
        np.unique(guest.faces[rows]),
        guest.points[rows],
        guest.normals[guest.faces[rows]],
    )
    areas, facing = guest.surface.areas[faces], host.normals[host.faces[around]]
    own, far = _main(guest.normals[faces], areas), _main(facing, host.surface.areas[host.faces[around]])
    spanned = [unit(np.cross(one, other)) for index, one in enumerate(own) for other in own[:index]]
    best: tuple[tuple[bool, float], Floats, float, float] | None = None
    for axis in (*far, *spanned):
        ways = [way for way in (axis, -axis) if _opens(host, around, way, (points @ way).max())]
        if not ways:
            continue
        arms, heights = _flat(points, axis), points @ axis
        widths = np.ptp((arms[:, None] * _ROUND_THE_AXIS).real, axis=0)
        middle = arms.mean()
        gap, open_side = _widest_gap(normals, axis, arms - middle)
        bore = _flat(host.points[around], axis) - middle
        walls = (np.abs(bore) > _PILOT * widths.min()) & (np.abs(bore) < np.abs(arms - middle).max())
        if gap > _NOTCH or _widest_gap(-facing[walls], axis, bore[walls])[0] < _ALL_ROUND:
            continue
        if gap > _ALL_ROUND:
            # A plate's edge in the side of a pin is in no notch: the pin has no sides of its own there.
            extent, along = arms / open_side, facing @ axis
            crosswise = len(ways) == 2 and facing[along.argmax()] @ facing[along.argmin()] < -0.999
            deep = crosswise and np.ptp(extent.real) > MOST_TRIM * np.ptp(extent.imag)
        else:
            deep = len(ways) == 2 or np.ptp(heights) > MOST_TRIM * widths.min()
        straight = areas[np.abs(guest.normals[faces] @ axis) < _PARALLEL].sum() / areas.sum()
        rank = (gap < _ALL_ROUND, straight if straight > _PRISM else 0.0)
        if deep and (best is None or rank > best[0]):
            taper = (heights - heights.mean()) @ np.abs(arms - middle)
            best = (
                rank,
                max(ways, key=lambda way: taper * (way @ axis)),
                gap,
                min(widths.min() / 2, np.ptp(heights)),
            )
    return best and best[1:]


def _opens(host: _Sunk, around: Indices, way: Floats, top: float) -> bool:
    """Whether a plug that reaches so high comes out of a face that looks that way."""
    along = host.normals[host.faces[around]] @ way
    mouth = host.points[around[(along if host.filled else np.abs(along)) > _SIDEWAYS]]
    return bool((mouth @ way > top - PROBE_PLAY).any())


def _main(normals: Floats, areas: Floats) -> list[Floats]:
    """The normals of the largest faces that are far from parallel."""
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
    return float(gaps.max()), complex(np.exp(1j * (angles + gaps / 2)[gaps.argmax()]))
