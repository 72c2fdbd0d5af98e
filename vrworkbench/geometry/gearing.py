"""Whether two meshes are in gear, and at what ratio: two gears, a worm and wheel, or a rack and pinion."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from vrworkbench.geometry.allowances import Ring
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.rows import LEAST_TEETH
from vrworkbench.geometry.surface import across, crosses, unit
from vrworkbench.geometry.teeth import Facets, ToothedRing, find_toothed_rings
from vrworkbench.geometry.threads import find_threads, rows_along
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_MISMATCH = 0.18  # of two pitches where the teeth overlap, which is only near the pitch circles
_SHIFT = 0.3  # of a tooth's depth: how far a profile may be shifted
_PARALLEL = math.cos(math.radians(2))
_SPOKES = 180
_MARGIN = 0.25  # of a tooth's depth, past its tip and its ends. There is none past its root.
_ROOT = 0.03  # but a spline may be centred on that, and its facets then reach so far
_APEX = 0.05  # of a tooth's depth, past a herringbone's middle

Placed = tuple[Mesh, Pose]


class Gearing(NamedTuple):
    """The first is the pinion of a rack, or the hub of a spline. `bands` hold the teeth, in the world.

    `rate` is the second's radians or metres for each radian of the first, about and along the bands' axes.
    """

    kind: Literal["gear", "rack", "spline"]
    swapped: bool  # the first is the mesh that was given second
    bands: tuple[Ring, Ring]
    rate: float = 1.0
    teeth: tuple[int, ...] = ()
    arcs: tuple[tuple[Floats, float] | None, ...] = (None, None)  # a sector's middle, and its angle
    rings: tuple[ToothedRing, ...] = ()  # of both, or of a rack's pinion

    def halves(self) -> list[tuple[Ring, Ring]]:
        """The bands; or, for herringbones, those of each hand of the helix, which cannot pass the other."""
        if len(self.rings) < 2 or any(ring.apex is None for ring in self.rings):
            return [self.bands]
        one, other = (ring.origin + ring.axis * (ring.apex or 0.0) for ring in self.rings)
        margin = float(abs((one - other) @ self.rings[0].axis) + _APEX * np.ptp(self.rings[0].radii))
        halves = []
        for ring, band, apex in zip(self.rings, self.bands, (one, other), strict=True):
            height, (low, high) = float((apex - band.origin) @ ring.axis), band.heights
            parts: list[tuple[float, float]] = [(low, height + margin), (height - margin, high)]
            parts = parts if ring.axis @ self.rings[0].axis > 0 else parts[::-1]
            halves.append([Ring(band.origin, band.axis, band.radii, each) for each in parts])
        return list(zip(*halves, strict=True))


def find_gearing(one: Placed, other: Placed) -> Gearing | None:
    rings = [[placed(ring, pose) for ring in find_toothed_rings(mesh)] for mesh, pose in (one, other)]
    for first in rings[0]:
        for second in rings[1]:
            if found := _spline(first, second) or _gears(first, second):
                return found
    for side, (mesh, pose) in enumerate((other, one)):
        for ring in (ring for ring in rings[side] if not ring.internal):
            corners = pose.apply_all(mesh.vertices)[mesh.faces]
            points = np.concatenate(
                (corners.mean(axis=1), corners[:, 0], (corners[:, 1] + corners[:, 2]) / 2)
            )
            points = points[ring.holds(points)]
            if not len(points):
                continue
            for thread in find_threads(mesh):
                if found := _gears(placed(thread, pose), ring):
                    return found._replace(swapped=not side)
            if any(own.coverage > math.pi and own.holds(points).mean() > 0.5 for own in rings[1 - side]):
                continue  # a few teeth of a large gear are nearly in a row
            normals = Facets(mesh).plane_normals(8) @ pose.matrix()[:3, :3].T
            if found := _rack(ring, corners, normals, points.mean(axis=0)):
                return found._replace(swapped=bool(side))
    return None


def placed(ring: ToothedRing, pose: Pose) -> ToothedRing:
    """In the world. Parallel axes point the same way, so that a ratio's sign can be read."""
    origin, axis = np.array(pose.apply(vector(ring.origin))), np.array(pose.turn(vector(ring.axis)))
    if ring.middle is not None:
        ring = replace(ring, middle=np.array(pose.turn(vector(ring.middle))))
    if max(axis, key=abs) > 0:
        return replace(ring, origin=origin, axis=axis)
    outline = ring.outline[::-1] * (-1, 1, 1)
    return replace(ring, origin=origin, axis=-axis, outline=outline, apex=ring.apex and -ring.apex)


def _swept(ring: ToothedRing) -> Floats:
    """Points throughout the space that the teeth sweep."""
    levels = np.linspace(*ring.heights, 19)[1::2]
    inner, outer = (np.interp(levels, ring.outline[:, 0], ring.outline[:, side]) for side in (1, 2))
    radii = inner[:, None] + np.outer(outer - inner, (0.1, 0.5, 0.9))
    angles = np.arange(_SPOKES) * math.tau / _SPOKES
    spokes = np.column_stack((np.cos(angles), np.sin(angles))) @ across(ring.axis)
    points: Floats = ring.origin + levels[:, None, None, None] * ring.axis + radii[..., None, None] * spokes
    return points.reshape(-1, 3)


def _coaxial(one: ToothedRing, other: ToothedRing) -> bool:
    offset = np.linalg.norm(crosses(other.origin - one.origin, one.axis))
    return bool(abs(one.axis @ other.axis) > _PARALLEL and offset < 0.1 * np.ptp(one.radii))


def _spline(one: ToothedRing, other: ToothedRing) -> Gearing | None:
    if one.teeth != other.teeth or one.internal == other.internal or not _coaxial(one, other):
        return None
    hub, shaft = (one, other) if one.internal else (other, one)
    return (
        Gearing("spline", other.internal, (_band(hub, _ROOT), _band(shaft, _ROOT)), rings=(hub, shaft))
        if hub.holds(_swept(shaft)).any()
        else None
    )


def _band(ring: ToothedRing, root: float = 0.0) -> Ring:
    (inner, outer), (low, high) = ring.radii, ring.heights
    margin = _MARGIN * float(np.median(ring.outline[:, 2] - ring.outline[:, 1]))
    half, middle = (high - low) / 2 + margin, ring.origin + ring.axis * (low + high) / 2
    past = root * (outer - inner)
    radii = (max(inner - margin, 0.0), outer + past) if ring.internal else (inner - past, outer + margin)
    return Ring(vector(middle), vector(ring.axis), radii, (-half, half))


def _waves(ring: ToothedRing, point: Floats, twisted: bool) -> Floats:
    """Radians of a tooth's cycle for each metre from the point, as a vector. Mating teeth have the same."""
    way = crosses(ring.axis, point - ring.origin)
    return ring.teeth * (way / (way @ way) - twisted * ring.twist * ring.axis)


def _gears(ring: ToothedRing, partner: ToothedRing) -> Gearing | None:
    if _coaxial(ring, partner):
        return None
    few, many = sorted((ring, partner), key=lambda each: each.radii[1] + np.ptp(each.heights))
    points = _swept(few)
    shared = points[many.holds(points)]
    if not len(shared):
        return None
    if abs(ring.axis @ partner.axis) > _PARALLEL:
        return _parallel_gears(ring, partner)
    point, normal = shared.mean(axis=0), crosses(ring.axis, partner.axis)
    apart = abs(unit(normal) @ (partner.origin - ring.origin))
    skew = bool(normal @ normal > 1e-3 and apart > 0.3 * few.radii[1])
    one, two = _waves(ring, point, skew), _waves(partner, point, skew)
    sense = float(np.sign(one @ two))
    if skew and np.linalg.norm(one - sense * two) > _MISMATCH * np.linalg.norm(one):
        # A worm's wheel is often drawn with straight teeth.
        two = _waves(partner, point, False)
        one, sense = unit(two) * (one @ unit(two)), float(np.sign(one @ two))
    if np.linalg.norm(one - sense * two) > _MISMATCH * max(np.linalg.norm(one), np.linalg.norm(two)):
        return None
    return _geared(ring, partner, sense)


def _geared(ring: ToothedRing, partner: ToothedRing, sense: float) -> Gearing:
    teeth, arcs = (ring.teeth, partner.teeth), (_arc(ring), _arc(partner))
    bands = (_band(ring), _band(partner))
    return Gearing("gear", False, bands, sense * teeth[0] / teeth[1], teeth, arcs, (ring, partner))


def _arc(ring: ToothedRing) -> tuple[Floats, float] | None:
    return None if ring.middle is None else (ring.middle, ring.coverage)


def _parallel_gears(ring: ToothedRing, partner: ToothedRing) -> Gearing | None:
    """Teeth are of one module if each gear's pitch circle can lie near the middle of its teeth."""
    modules, plays = np.array(
        [np.median(each.outline[:, 1:] @ [[1, -2], [1, 2]], axis=0) / each.teeth for each in (ring, partner)]
    ).T
    if np.ptp(modules) > max(_SHIFT * plays.sum(), 0.04 * modules.max()) or (
        ring.internal and partner.internal
    ):
        return None
    sense = float(np.sign(ring.axis @ partner.axis)) * (1 if ring.internal or partner.internal else -1)
    return _geared(ring, partner, sense)


def _rack(ring: ToothedRing, corners: Floats, normals: Floats, point: Floats) -> Gearing | None:
    """`normals` are those of the rack's largest planes, one of which gives its direction."""
    tangent = unit(crosses(ring.axis, point - ring.origin))
    ways = np.concatenate((normals, crosses(normals, ring.axis)))
    ways = ways[(np.abs(ways @ ring.axis) < 0.02) & (np.abs(ways @ tangent) > 0.8)]
    band = _band(ring)
    radius, depth = sum(ring.radii) / 2, float(np.ptp(ring.radii))
    height = float((point - band.origin) @ ring.axis)
    lines = np.array([(height, radius + share * depth) for share in (0.05, -0.15, 0.25)])
    found = []
    for way in unit(ways) * np.sign(ways @ tangent)[:, None]:
        frame = np.array(
            [ring.axis, crosses(ring.axis, way) * -1, way]
        )  # its y looks from the gear to the rack
        for row in rows_along((corners - band.origin) @ frame.T, lines, LEAST_TEETH - 1):
            if row and abs(row.pitch * ring.teeth / (math.tau * radius) - 1) < 0.7 * _MISMATCH:
                found.append((row, frame))
    if not found:
        return None
    row, frame = max(found, key=lambda each: each[0].teeth)
    half = row.pitch * (row.teeth + 1) / 2
    middle = band.origin + np.array([height, radius, row.middle + half - row.pitch]) @ frame
    teeth = Ring(
        vector(middle),
        vector(frame[2]),
        (0.0, math.hypot(depth, band.heights[1] + abs(height))),
        (-half, half),
    )
    rate = row.pitch * ring.teeth / math.tau
    return Gearing("rack", False, (band, teeth), rate, (ring.teeth,), (_arc(ring), None), (ring,))
