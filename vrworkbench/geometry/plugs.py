"""Find where one part stands in another that lacks its hole: a rod in an undrilled sheet, a bar in a rib.

Such a plug has the other part on opposite sides of it, and no face of that part looks at it from there.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.allowances import Allowance, Ring, Zone
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.sunk import Sunk, cuts_of, sunk_parts
from vrworkbench.geometry.surface import across, dots, groups, main_normals, members, unit
from vrworkbench.geometry.surface_links import Link, crossing_points
from vrworkbench.geometry.tuning import FLAT_BEND, LEAST_GUARDED, PROBE_PLAY
from vrworkbench.spatial.pose import Floats, Pose

# The widest angle between neighbouring sides of a plug that is held all round, and of one in a notch.
_ALL_ROUND, _NOTCH = math.radians(150), math.radians(181)
_MOUTH = 0.35  # the least that the normal of a face that it comes out of has along its axis
_SIDEWAYS, _PARALLEL = 0.12, 0.01  # the most that a side's normal has along the axis; and a straight side's
_CONICAL, _ROUND = 0.9, math.radians(50)
# Of its width: a plug that is sunk less is taken for a little too long, or a little too thick.
_DEEP, _DEEP_NOTCH = 0.15, 0.3
_TIGHT = 0.16  # of its width: a shaft that is further over its bore was never meant for it
_PRISM = 0.3  # of its area. With more in straight sides, they give its axis
_STRAIGHT = 0.25  # of its length: with less between its chamfers, it is a taper
_PILOT = 0.2  # of a plug's width: the radius up to which a hole is too small to be meant for it
_DIRECTIONS, _MOST_PIECES, _MOUTH_POINTS, _CROSSINGS = 6, 64, 50, 2000
_PATIENCE = 6  # lumps go by area: once so many are no plugs, the rest are the crests of a thread
_ROUND_THE_AXIS = np.exp(1j * np.linspace(0, np.pi, 32, endpoint=False))


class Plug(NamedTuple):
    """In the frame of its host, which is part 0 or 1. Each piece is the corners of what is sunk of it."""

    host: int
    pieces: list[Floats]
    way_out: Floats
    gap: float  # the widest angle between its sides
    depth: float  # half its width, or its length if that is less
    pierces: bool  # it comes out on the other side, of what has no hole at all
    through: bool = False  # it fills the length of a bore, and so may leave by either end
    tight: bool = False  # and is no more than too tight in it
    hollow: bool = False  # it has inside corners

    @property
    def is_walled(self) -> bool:
        """Whether it has straight sides all round."""
        return 0 < self.gap < _ALL_ROUND


class _Reading(NamedTuple):
    way_out: Floats
    gap: float
    depth: float
    pierces: bool
    through: bool = False
    tight: bool = False


def plugs_in(link: Link, relative: Pose, tight: bool = False) -> list[Plug]:
    """What is merely `tight` counts only if asked for, since it is better trimmed."""
    crossed, ends = cuts_of(link, relative)
    if not crossed.size:
        return []
    one, other = sunk_parts(link, relative, crossed, ends)
    found = [*_plugs(one, crossed[0], other, 1), *_plugs(other, crossed[1], one, 0)]
    first, second = (side.surface for side in link.sides)
    outward = (first.mesh_from_tree @ relative.inverse(), second.mesh_from_tree)
    return [
        plug._replace(
            host=link.sides[plug.host].part,
            way_out=outward[plug.host].matrix()[:3, :3] @ plug.way_out,
            pieces=[outward[plug.host].apply_all(each) for each in plug.pieces],
        )
        for plug in _likelier([each for each in found if tight or not each.tight])
    ]


def bottomed_threads(links: list[Link], allowance: Allowance, pose: Pose) -> Iterator[tuple[Zone, Plug]]:
    """Modelled threads that go on past the floor of their tap holes, each with that hole's zone."""
    met = crossing_points(links, pose, _CROSSINGS) if allowance.zones else np.empty((0, 3))
    sides = sorted(links[0].sides, key=lambda side: side.part)
    for zone, host in itertools.product(allowance.zones if len(met) else (), (0, 1)):
        hole, thread = zone.rings[host], zone.rings[1 - host]
        guest = sides[1 - host].surface
        if thread.radii[0] > 0 or np.ptp(thread.heights) > 2 * guest.size:  # a plain shank's has no ends
            continue
        host_from_guest = pose if host else pose.inverse()
        there, points = thread.moved(host_from_guest), met if host else pose.inverse().apply_all(met)
        ends = there.origin + np.outer(there.heights, there.axis)
        bore = Ring(hole.origin, hole.axis, (0.0, _PILOT * hole.radii[1]), (-math.inf, math.inf))
        heights = (points[there.holds(points)] - hole.origin) @ hole.axis - np.mean(hole.heights)
        if not (len(heights) and bore.holds(ends).all()):
            continue
        shank = host_from_guest.apply_all(guest.surface.vertices[thread.holds(guest.surface.vertices)])
        way = np.array(hole.axis) * (1 if np.median(heights) < 0 else -1)
        mouth = (hole.origin + np.outer(hole.heights, hole.axis)) @ way
        sunk = shank[shank @ way < mouth.max()]
        if (past := mouth.min() - (shank @ way).min()) > 0 and hole.holds(sunk).any():
            piece = np.concatenate([sunk, sunk + np.outer(mouth.max() - sunk @ way, way)])
            yield zone, Plug(host, [piece], way, 0.0, min(past, thread.radii[1]), False)


def _likelier(plugs: list[Plug]) -> list[Plug]:
    """Two that cross in a notch could each have it. The larger has, unless it is the rounder."""
    kept: list[Plug] = []
    for plug in sorted(plugs, key=lambda each: round(each.gap, 1)):
        points = np.concatenate(plug.pieces)
        others = (np.concatenate(each.pieces) for each in kept if each.host != plug.host)
        if not any(in_box(points.mean(axis=0), each) for each in others):
            kept.append(plug)
    return kept


def in_box(points: Floats, of: Floats, margin: float = 1e-7) -> NDArray[np.bool_]:
    return np.asarray(((points > of.min(axis=0) - margin) & (points < of.max(axis=0) + margin)).all(axis=-1))


def _plugs(guest: Sunk, cut: Indices, host: Sunk, number: int) -> Iterator[Plug]:
    surface = guest.surface.surface
    joined = guest.edges()
    lumps = groups(len(surface.faces), surface.neighbours[joined])
    # A peg is a piece of its own, though the face that it stands on be sunk too.
    labels = groups(len(surface.faces), surface.neighbours[joined & (surface.bends > -10 * FLAT_BEND)])
    areas, failures = np.bincount(lumps, surface.areas), 0
    for label in sorted(np.unique(lumps[cut]), key=lambda label: -areas[label]):
        lump = guest.taken(lumps[guest.faces] == label)
        around, rows = host.taken(in_box(host.points, lump.points)), members(labels[lump.faces])
        pieces = [lump.taken(each) for each in rows] if len(rows) <= _MOST_PIECES else [lump]
        largest = sorted(pieces, key=lambda each: -len(each.faces))[:_DIRECTIONS]
        if found := next(filter(None, (_reading(piece, around) for piece in largest)), None):
            yield Plug(number, [piece.points for piece in pieces], *found, _is_hollow(lump))
        elif (failures := failures + 1) == _PATIENCE:
            return


def _reading(guest: Sunk, host: Sunk) -> _Reading | None:
    """If this piece is a plug in that much of the host."""
    own = _main(guest)
    square = [_Section(guest, host, axis) for axis in _main(host)]
    spanned = (unit(np.cross(one, other)) for index, one in enumerate(own) for other in own[:index])
    sections = [*square, *(_Section(guest, host, axis) for axis in spanned)]
    if bored := [each for each in sections if len(each.bore) and each.is_ringed]:
        return max(bored, key=lambda each: each.straightness(host)).in_bore()
    # It leaves along its own sides; or if it has few that are straight, as a thread has, square to the face.
    likely = [
        each for each in sections if not len(each.bore) and (each in square or each.straightness(guest))
    ]
    if found := [(reading, each.straightness(guest)) for each in likely if (reading := each.in_solid())]:
        return max(found, key=lambda each: (each[0].gap < _ALL_ROUND, each[1]))[0]
    return next(filter(None, (each.as_point() for each in likely)), None)


class _Section:
    """An overlap as seen along an axis. `bore` has the corners of the host's walls, if they surround that."""

    def __init__(self, guest: Sunk, host: Sunk, axis: Floats) -> None:
        self._guest, self._host, self._axis = guest, host, axis
        arms, self._heights = _flat(guest.points, axis), guest.points @ axis
        self._arms, self._width = arms - arms.mean(), _width(arms)
        bore = _flat(host.points, axis) - arms.mean()
        walls = np.flatnonzero(
            (np.abs(bore) > _PILOT * self._width) & (np.abs(host.normals @ axis) < _SIDEWAYS)
        )
        is_hole = _widest_gap(-host.normals[walls], axis, bore[walls])[0] < _ALL_ROUND
        self.bore = host.points[walls if is_hole else walls[:0]]

    @property
    def is_ringed(self) -> bool:
        """Whether the guest is sunk all round the axis, as it is not in a bore that only crosses it."""
        return _widest_gap(self._guest.normals, self._axis, self._arms, _CONICAL)[0] < _ALL_ROUND

    def straightness(self, sunk: Sunk) -> float:
        areas = sunk.surface.surface.areas[sunk.faces]
        share = float(areas[np.abs(sunk.normals @ self._axis) < _PARALLEL].sum() / areas.sum())
        return share if share > _PRISM else 0.0

    def in_solid(self) -> _Reading | None:
        guest = self._guest
        gap, open_side = _widest_gap(guest.normals, self._axis, self._arms)
        mouths = self._mouths(0.5) if gap < _NOTCH else {}
        depth = max((np.ptp(guest.points @ each.T, axis=0).min() for each in mouths.values()), default=0.0)
        if gap < _ALL_ROUND:
            deep = len(mouths) == 2 or depth > _DEEP * self._width
        else:
            # A plate's edge in the side of a pin is in no notch: the pin has no sides of its own there.
            extent = self._arms / open_side
            crosswise = len(mouths) == 2 and (mouths[1] @ mouths[-1].T).min() < -0.999
            sunk = (
                np.ptp(extent.real)
                if crosswise
                else min(depth, np.ptp(extent.real)) * (not _is_hollow(guest))
            )
            # A tab that is flush with the faces round its slot has sides there, but no middle.
            middle = self._host.surface.heights(
                self._host.tree_from_link.apply_all(guest.points.mean(axis=0)[None])
            )[0]
            deep = sunk > _DEEP_NOTCH * np.ptp(extent.imag) and middle[0] < -min(self._width, depth) / 10
        return self._out_by(mouths, gap) if deep else None

    def as_point(self) -> _Reading | None:
        """A cone or a ball, if it is more than a corner that has dented a face."""
        guest = self._guest
        if _widest_gap(guest.normals, self._axis, self._arms, _CONICAL)[0] > _ROUND:
            return None
        mouths = {
            sign: each for sign, each in self._mouths(0.5).items() if sign * each[0] @ self._axis > 0.999
        }
        deep = np.ptp(self._heights) > _DEEP * max(self._width, np.ptp(guest.surface.box, axis=0).min())
        return self._out_by(mouths, 0.0) if deep and len(mouths) == 1 else None

    def in_bore(self) -> _Reading | None:
        """A head that lacks its counterbore, or a shaft that is too thick."""
        over = (self._width - _width(_flat(self.bore, self._axis))) / 2
        mouths = self._mouths(over / self._width) if over > LEAST_GUARDED else {}
        # A chamfered end that is flush meets the face round the bore at little more than its rim.
        if len(mouths) < 2 and over > LEAST_GUARDED and len(rims := self._mouths(0.0)) == 2:
            mouths = rims
        far_off = 2 * over > _TIGHT * self._width
        widest = self._heights[np.abs(self._arms) > np.abs(self._arms).max() - abs(over) / 8 - LEAST_GUARDED]
        through = bool(len(mouths) == 2 and np.ptp(widest) > _STRAIGHT * np.ptp(self._heights))
        if mouths and (
            far_off or through or (len(mouths) == 1 and self._has_shank(-next(iter(mouths)), over))
        ):
            found = self._out_by(mouths, 0.0)
            return found._replace(depth=over, pierces=False, through=through, tight=through and not far_off)
        return None

    def _has_shank(self, sign: int, over: float) -> bool:
        """Whether the guest goes on in the bore, with a thinner part that fits it better."""
        way, surface = sign * self._axis, self._guest.surface
        ring = self.bore[:: len(self.bore) // _MOUTH_POINTS + 1]
        ring = ring + np.outer((sign * self._heights).max() + self._width / 4 - ring @ way, way)
        return bool(np.abs(surface.heights(self._guest.tree_from_link.apply_all(ring))[0]).max() < over)

    def _mouths(self, inward: float) -> dict[int, Floats]:
        found = {sign: _mouth(self._host, sign * self._axis, self._guest.points, inward) for sign in (1, -1)}
        return {sign: normals for sign, normals in found.items() if len(normals)}

    def _out_by(self, mouths: dict[int, Floats], gap: float) -> _Reading:
        """Its thicker end first."""
        taper = float((self._heights - self._heights.mean()) @ np.abs(self._arms))
        sign = max(mouths, key=lambda sign: sign * taper)
        depth = min(self._width / 2, float(np.ptp(self._heights)))
        return _Reading(sign * self._axis, gap, depth, len(mouths) == 2)


def _is_hollow(sunk: Sunk) -> bool:
    return bool((sunk.surface.surface.bends[sunk.edges()] < -10 * FLAT_BEND).any())


def _width(arms: NDArray[np.complex128]) -> float:
    return float(np.ptp((arms[:, None] * _ROUND_THE_AXIS).real, axis=0).min())


def _mouth(host: Sunk, way: Floats, plug: Floats, share: float) -> Floats:
    """The normals of the faces that a plug comes out of that way, if they go on for a share of its radius."""
    rows = np.flatnonzero(
        (host.normals @ way > _MOUTH) & (host.points @ way > (plug @ way).max() - PROBE_PLAY)
    )
    rows = rows[:: len(rows) // _MOUTH_POINTS + 1]
    places, normals = host.points[rows], host.normals[rows]
    inward = (plug.mean(axis=0) - places) * share
    inward -= np.outer(inward @ way, way)
    # A face that slants or is hollow drops away from a level line, and one that bulges from its tangent.
    steps = inward, inward - dots(inward, normals)[:, None] * normals
    heights = [host.surface.heights(host.tree_from_link.apply_all(places + each))[0] for each in steps]
    return normals if len(rows) and np.median(np.minimum(*heights)) < PROBE_PLAY else normals[:0]


def _main(sunk: Sunk) -> list[Floats]:
    return main_normals(sunk.normals, sunk.surface.surface.areas[sunk.faces], _DIRECTIONS)


def _flat(points: Floats, axis: Floats) -> NDArray[np.complex128]:
    return np.asarray(points @ across(axis).T @ (1, 1j))


def _widest_gap(
    normals: Floats, axis: Floats, arms: NDArray[np.complex128], slope: float = _SIDEWAYS
) -> tuple[float, complex]:
    """Between the sides that look away from the axis, at these `arms` from it; and the way that it opens."""
    flat = _flat(normals, axis)
    sides = (np.abs(normals @ axis) < slope) & ((flat * arms.conj()).real > 0)
    if not sides.any():
        return math.tau, 1
    angles = np.sort(np.angle(flat[sides]))
    gaps = np.diff(angles, append=angles[0] + math.tau)
    if np.count_nonzero(gaps > _ALL_ROUND) > 1:  # two sides and no floor
        return math.tau, 1
    return float(gaps.max()), complex(np.exp(1j * (angles + gaps / 2)[gaps.argmax()]))
