"""Open a hole out for one shaft: a zone takes its wall away, and a liner stands in for it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.rounds import Round, rounds_of
from vrworkbench.cad.overlaps.solids import Form
from vrworkbench.geometry.allowances import Ring, Triangle, Zone
from vrworkbench.geometry.contact_surface import inset_moves
from vrworkbench.geometry.patches import run_of
from vrworkbench.geometry.surface import across
from vrworkbench.geometry.tuning import GIVE, NECK, SKIN
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import vector

_LEAD_IN = 4.0  # a chamfer of 15° is this much longer than it is deep
_PLAY = 10e-6  # that a press fit's liner has for being a polygon
_ALIKE, _PARALLEL = 0.002, 0.999  # a share of a shaft's radius, and a cosine
_SIDES, _STATIONS = (24, 128), 40


class Bore(NamedTuple):
    """The hole's own surface lies between the `radii`, and the shaft comes out to `reach`."""

    origin: Floats
    axis: Floats
    radii: tuple[float, float]
    heights: tuple[float, float]
    reach: float


def shaft_zone(host: Form, guest: Form, hole: Round, shaft: Round, offset: float, close: bool) -> Zone:
    reach, run_out = shaft.radii[1] + offset, float(abs(shaft.lead or 0.0))
    along = (shaft.heights[0] - run_out, shaft.heights[1] + run_out)
    along = along if shaft.lead else _between_necks(guest, shaft, hole.radii[0] - offset)
    shank = Ring(vector(shaft.origin), vector(shaft.axis), (0.0, shaft.radii[1]), along)
    least = min(hole.radii[0], shaft.radii[0]) if shaft.lead else hole.radii[0]
    bore = Bore(hole.origin, hole.axis, (least, max(hole.radii[1], reach)), hole.heights, reach)
    return _lined_zone(host, bore, shank, close)


def _between_necks(guest: Form, shaft: Round, bore: float) -> tuple[float, float]:
    """The heights of a shaft and its like, with their chamfers. What lies past a neck is another feature."""
    arms, faces = guest.mesh.vertices - shaft.origin, guest.mesh.faces
    heights, radii = arms @ shaft.axis, np.linalg.norm(np.cross(arms, shaft.axis), axis=1)
    low, high = shaft.heights
    for each in rounds_of(guest):
        arm = each.origin - shaft.origin
        off = np.linalg.norm(np.cross(arm, shaft.axis)) + abs(each.radii[1] - shaft.radii[1])
        if not each.inside and abs(each.axis @ shaft.axis) > _PARALLEL and off < _ALIKE * shaft.radii[1]:
            low, high = min(low, float(arm @ shaft.axis)), max(high, float(arm @ shaft.axis))
    return run_of(heights[faces[(radii[faces] > bore).any(axis=1)]], (low, high), NECK * shaft.radii[1])


def _lined_zone(host: Form, bore: Bore, shank: Ring, close: bool) -> Zone:
    """With the shank's ring first. A `close` liner leaves next to no play."""
    sides = _SIDES[0]
    if close:
        sides = int(np.clip(math.pi / math.acos(max(1 - _PLAY / bore.reach, 0)), *_SIDES))
    wall = (bore.reach + SKIN / 2 + GIVE) / math.cos(math.pi / sides)
    margin = wall - bore.reach + 3 * SKIN + 1e-5 * host.size
    inner, outer = bore.radii[0] - margin, max(bore.radii[1], wall) + margin
    spokes = _spokes(across(bore.axis), sides, 0.37)
    middle = sum(bore.heights) / 2
    centre = bore.origin + middle * bore.axis
    half, lead_in = bore.heights[1] - middle, _LEAD_IN * (outer - inner)
    # A split bearing has a wall only on one side.
    walled = host.contains(centre + outer * spokes)
    quads, rims, ends, floors = [], [], [], []
    for way in (-1.0, 1.0):
        axis = way * bore.axis
        floor = host.cast(centre + 0.9 * inner * spokes, axis).distance < half + lead_in
        shoulder = host.contains(centre + (half + lead_in) * axis + (inner + outer) / 2 * spokes)
        blind = (floor | shoulder).mean() > 0.5
        depth = half + (SKIN / 2 + GIVE if blind else lead_in)
        lengths = np.minimum(host.cast(centre + outer * spokes, axis).distance, depth)
        rims.append(centre + wall * spokes + np.outer(lengths, axis))
        ends.append(float(middle + way * (depth + margin * blind)))
        if blind:
            floors.append(middle + way * half)
            quads.append(
                (rims[-1], centre + 0.9 * inner * spokes + depth * axis, walled & (lengths == depth))
            )
    triangles: list[Triangle] = []
    for one, other, present in [(rims[0], rims[1], walled), *quads]:
        for here in np.flatnonzero(present & np.roll(present, -1)):
            there = (here + 1) % sides
            a, b, c, d = map(vector, (one[here], one[there], other[there], other[here]))
            triangles += [(a, b, c), (a, c, d)]
    hole = Ring(vector(bore.origin), vector(bore.axis), (float(inner), float(outer)), (ends[0], ends[1]))
    if triangles or close:
        triangles += _ledges(
            host, hole, floors, sides, SKIN / 2 + GIVE + close * (bore.reach - bore.radii[0])
        )
    widest = shank.radii[1] + outer - bore.reach + margin
    wider = Ring(shank.origin, shank.axis, (0.0, float(widest)), shank.heights)
    return Zone((wider, hole), ((), tuple(triangles)))


def run_outs(guest: Form, shank: Ring, root: float, crest: float, pitch: float) -> tuple[Triangle, ...]:
    """Where a modelled thread gives way to a plain shank, on which no modelled nut goes on."""
    spokes = _spokes(across(np.array(shank.axis)), _SIDES[0])
    triangles: list[Triangle] = []
    for end, inward in zip(shank.heights, (1, -1), strict=True):
        centres = shank.origin + np.outer(end + inward * np.linspace(0, 2 * pitch, _STATIONS), shank.axis)
        around = centres[:, None] + (0.3 * root + 0.7 * crest) * spokes
        solid = np.asarray(guest.contains(around.reshape(-1, 3)).reshape(_STATIONS, -1).all(axis=1))
        if solid[: _STATIONS // 5].all():
            centre = centres[max(int(np.append(solid, False).argmin()) - 2, 0)]
            rims = [
                list(map(vector, centre + radius * spokes)) for radius in (root, 0.1 * root + 0.9 * crest)
            ]
            for here in range(len(spokes)):
                a, b, c, d = rims[0][here - 1], rims[0][here], rims[1][here], rims[1][here - 1]
                triangles += [(a, b, c), (a, c, d)]
    return tuple(triangles)


def _ledges(host: Form, hole: Ring, floors: list[float], sides: int, inset: float) -> list[Triangle]:
    """What a flat, a web or a pip has within the bore. Its leading corners are in the wall, and excused."""
    surface, plane, inner = host.surface, across(np.array(hole.axis)), hole.radii[0]
    arms = surface.vertices - hole.origin
    flat, heights = (arms @ plane.T @ (1, 1j))[surface.faces], (arms @ hole.axis)[surface.faces]
    near = (heights.max(axis=1) > hole.heights[0]) & (heights.min(axis=1) < hole.heights[1])
    for floor in floors:
        near &= np.abs(heights - floor).max(axis=1) > SKIN
    rows = np.flatnonzero(near & (np.abs(flat) > inner).any(axis=1))
    starts, spans = flat[rows], np.roll(flat[rows], 1, axis=1) - flat[rows]
    shares = (-(starts * spans.conj()).real / (np.abs(spans) ** 2 + 1e-300)).clip(0, 1)
    turns = np.sign((starts * spans.conj()).imag)
    rows = rows[(np.abs(starts + shares * spans) < inner).any(axis=1) | (np.abs(turns.sum(axis=1)) == 3)]
    if not len(rows):
        return []
    vertices = surface.vertices - inset_moves(surface, np.full(len(surface.faces), inset))
    triangles: list[Triangle] = []
    spokes = _spokes(plane, sides)
    reaches = spokes @ hole.origin + inner * math.cos(math.pi / sides)
    for corners in vertices[surface.faces[rows]]:
        for side in np.flatnonzero((corners @ spokes.T > reaches).any(axis=0)):
            corners = _clipped(corners, corners @ spokes[side] - reaches[side])
        triangles += [(vector(corners[0]), vector(b), vector(c)) for b, c in pairwise(corners[1:])]
    return triangles


def _spokes(plane: Floats, count: int, start: float = 0.0) -> Floats:
    angles = (np.arange(count) + start) * math.tau / count
    return np.asarray(np.column_stack([np.cos(angles), np.sin(angles)]) @ plane)


def _clipped(corners: Floats, heights: Floats) -> Floats:
    """What a convex polygon has below the height 0."""
    if not (heights > 0).any():
        return corners
    kept = []
    for row in range(len(corners)):
        if (heights[row - 1] > 0) != (heights[row] > 0):
            share = heights[row] / (heights[row] - heights[row - 1])
            kept.append(corners[row] + share * (corners[row - 1] - corners[row]))
        kept += [corners[row]] * bool(heights[row] <= 0)
    return np.reshape(kept, (-1, 3))
