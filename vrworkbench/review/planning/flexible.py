"""Recognise, by shape alone, the parts that are bent to fit them: rings in grooves, springs and wire."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form, Mask
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import Surface, across, dots, groups, unit
from vrworkbench.spatial.pose import Floats

_SAMPLES = 2000
_SECTORS = 36
_LEAST_WRAP = 0.55  # of a circle: any less would not grip
# Height and width, in radii: of the stoutest circlip, and of an E-clip drawn plain. A bracket is stouter.
_CLIPS, _CORD = ((0.4, 0.6), (0.25, 0.85)), 0.75
_LEAST_COILS = 2.0
_STRAIN = 0.015  # what spring steel bears once, with some to spare
# ISO 8752 makes the smallest a fifth oversize, and the largest 0.9 mm.
_PIN_GIVE, _MOST_PIN_GIVE, _WIDEST_SLIT = 0.18, 0.5e-3, math.radians(60)
_WIDEST_GROOVE = 6  # times a ring's thickness
_PLIABLE = 0.002  # the thickest wire that pliers bend once it is in place


class Elastic(NamedTuple):
    """In its form's frame. `give` is how far a point of it can be bent aside."""

    name: str
    give: float
    centre: Floats
    axis: Floats
    width: float = 0.0  # of a split ring's section


def thickness_of(surface: Surface) -> float:
    """The diameter of a wire with the same volume for its area, and twice the thickness of such a sheet."""
    heights = dots(surface.vertices[surface.faces[:, 0]] - surface.vertices[0], surface.normals)
    return 4 * abs(float(heights @ surface.areas)) / 3 / max(float(surface.areas.sum()), 1e-300)


def surface_points(surface: Surface, count: int) -> tuple[Floats, Floats]:
    """Spread evenly, with their normals, and always the same."""
    random, areas = np.random.default_rng(0), np.cumsum(surface.areas)
    faces = np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])
    weights = random.dirichlet((1, 1, 1), count)
    return np.einsum("ij,ijk->ik", weights, surface.vertices[surface.faces[faces]]), surface.normals[faces]


def elastic_shape(form: Form) -> Elastic | None:
    surface = form.surface
    thickness = thickness_of(surface) if len(surface.faces) >= 48 else math.inf
    if not 0 < thickness < 0.3 * form.size:
        return None
    points, normals = surface_points(surface, _SAMPLES)
    # The direction in which it is thinnest is square to a ring; a coil's axis may be any of the three.
    axes = np.linalg.eigh(np.cov(points.T))[1].T
    square, slopes = axes[0], normals @ axes[0]
    if (flat := np.abs(slopes) > 0.99).mean() > 0.2:
        square = unit(np.median(normals[flat] * np.sign(slopes[flat])[:, None], axis=0))
    ring = _ring(surface, points, square)
    coils = (_coil(surface, points, axis, thickness) for axis in (_screw_axis(points, normals), *axes))
    return ring or _spring_pin(surface, points, axes[2]) or next(filter(None, coils), None)


def _screw_axis(points: Floats, normals: Floats) -> Floats:
    """Of the screwing that moves a surface most nearly along itself. A short coil's main axes are aslant."""
    arms = points - points.mean(axis=0)
    rows = np.hstack((np.cross(arms, normals) / arms.std(), normals))
    for _ in range(2):  # the second time without its ends
        twist = np.linalg.eigh(rows.T @ rows)[1][:, 0]
        rows = rows[np.argsort(np.abs(rows @ twist))[: len(rows) * 4 // 5]]
    return unit(twist[:3]) if twist[:3].any() else twist[3:]


def _about(points: Floats, axis: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The centre of the circle that fits them best, and their radii, heights and angles."""
    middle, plane = points.mean(axis=0), across(axis)
    flat = (points - middle) @ plane.T
    centre = np.linalg.lstsq(np.column_stack((2 * flat, np.ones(len(flat)))), dots(flat, flat))[0][:2]
    flat = flat - centre
    angles = np.arctan2(flat[:, 1], flat[:, 0])
    return middle + centre @ plane, np.hypot(*flat.T), (points - middle) @ axis, angles


def _has_loop(surface: Surface, centre: Floats, axis: Floats) -> bool:
    """Whether its material goes all round the axis: then it cannot open, as a split ring does."""
    flat = (surface.vertices - centre) @ across(axis).T
    angles, count = np.arctan2(flat[:, 1], flat[:, 0]), len(flat)
    edges = surface.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    # Two copies, which an edge changes between as it crosses one half plane, are joined only by a loop.
    crossing = (np.abs(angles[edges[:, 0]] - angles[edges[:, 1]]) > math.pi) * count
    doubled = [
        np.column_stack((edges[:, 0] + at, (edges[:, 1] + crossing + at) % (2 * count))) for at in (0, count)
    ]
    labels = groups(2 * count, np.concatenate(doubled))
    return bool((labels[:count] == labels[count:]).any())


def _ring(surface: Surface, points: Floats, axis: Floats) -> Elastic | None:
    centre, radii, heights, angles = _about(points, axis)
    radius, height = float(np.median(radii)), float(np.ptp(heights))
    sectors = ((angles + math.pi) / math.tau * _SECTORS).astype(int) % _SECTORS
    present = np.unique(sectors)
    if len(present) < _LEAST_WRAP * _SECTORS or radii.min() < 0.4 * radius or radii.max() > 1.7 * radius:
        return None
    width = float(np.median([np.ptp(radii[sectors == sector]) for sector in present]))
    if not _has_loop(surface, centre, axis):
        slender = any(height < most[0] * radius and width < most[1] * radius for most in _CLIPS)
        return Elastic("a split ring", 1.5 * width, centre, axis, width) if slender else None
    cord = np.hypot(radii - (radii.min() + radii.max()) / 2, heights - (heights.min() + heights.max()) / 2)
    # The corners of a square section stand 41 % out, and those of an octagon 8 %.
    round_cord = np.ptp(np.quantile(cord, (0.03, 0.97))) < 0.2 * cord.mean() and height < _CORD * radius
    chamfered = surface.areas[np.abs(surface.normals @ axis) > 0.9999].sum() > 0.2 * surface.areas.sum()
    return Elastic("an O-ring", 1.5 * height, centre, axis) if round_cord and not chamfered else None


def is_slender_ring(form: Form) -> bool:
    """Whether it has a clip's proportions. One is often drawn without its split."""
    points = surface_points(form.surface, _SAMPLES)[0]
    _, radii, heights, _ = _about(points, np.linalg.eigh(np.cov(points.T))[1][:, 0])
    height, width = np.ptp(heights) / np.median(radii), np.ptp(radii) / np.median(radii)
    has_corners = (radii > 0.95 * radii.max()).mean() < 0.1
    return bool(height < _CLIPS[0][0] and height / 2 < width < _CLIPS[1][1] and not has_corners)


def _spring_pin(surface: Surface, points: Floats, axis: Floats) -> Elastic | None:
    """A slender tube with one narrow slit along it."""
    walls = np.abs(surface.normals @ axis) < 0.1
    axis = np.linalg.eigh((surface.normals[walls].T * surface.areas[walls]) @ surface.normals[walls])[1][:, 0]
    centre, radii, heights, angles = _about(points, axis)
    slit = np.diff(angles := np.sort(angles), append=angles[0] + math.tau).max()
    tube = 0.45 * radii.max() < radii.min() and 3 * radii.max() < np.ptp(heights)
    outer = (radii > 0.96 * radii.max()).mean() > 0.25
    if not (tube and outer and slit < _WIDEST_SLIT) or _has_loop(surface, centre, axis):
        return None
    return Elastic("a spring pin", min(_PIN_GIVE * float(radii.max()), _MOST_PIN_GIVE), centre, axis)


def _coil(surface: Surface, points: Floats, axis: Floats, wire: float) -> Elastic | None:
    centre, radii, heights, _ = _about(points, axis)
    radius, span = float(np.median(radii)), float(np.ptp(heights))
    coils = float(surface.areas.sum()) / (math.pi * wire) / (math.tau * radius)
    # A tube would pass too, were it not for the loop.
    if coils < _LEAST_COILS or np.ptp(radii) > 1.6 * wire + 0.1 * span or wire > 0.7 * radius:
        return None
    # A coupling with a helical cut has a wall, where a spring has wire.
    outward = unit(np.cross(axis, np.cross(surface.vertices[surface.faces].mean(axis=1) - centre, axis)))
    if surface.areas[np.abs(dots(surface.normals, outward)) > 0.99].sum() > 0.22 * surface.areas.sum():
        return None
    climbs = np.abs(surface.normals @ axis) > 0.5
    if surface.areas[climbs].sum() < 0.25 * surface.areas.sum() or _has_loop(surface, centre, axis):
        return None
    return Elastic("a coil spring", max(span - coils * wire, wire) / 2, centre, axis)


def is_bent_wire(body: Body) -> bool:
    """Thin and of one section throughout, as a push rod is. A pin with two heads is straight."""
    wire = thickness_of(body.form.surface)
    if not 0 < wire < min(_PLIABLE, body.size / 12):
        return False
    middles = _cord(body, wire)
    return middles is not None and bool(np.ptp(middles @ np.linalg.eigh(np.cov(middles.T))[1][:, 1]) > wire)


def _cord(body: Body, wire: float) -> Floats | None:
    """Points of its centre line, in the world, if it has one round section throughout."""
    points, normals = surface_points(body.form.surface, 300)
    inward = -normals @ body.rotation.T
    points = body.outward(points) + 0.01 * wire * inward
    even = np.abs(body.cast(points, inward).distance - wire) < 0.15 * wire
    return (points + inward * wire / 2)[even] if even.mean() >= 0.85 else None


def is_cord_in_groove(body: Body, others: Sequence[Body]) -> bool:
    """An endless round cord of any outline, between walls on both sides: an O-ring under a lid."""
    surface, wire = body.form.surface, thickness_of(body.form.surface)
    endless = 2 * len(surface.vertices) == len(surface.faces)
    if not (endless and 0 < wire < body.size / 8) or (middles := _cord(body, wire)) is None:
        return False
    axis = np.linalg.eigh(np.cov(middles.T))[1][:, 0]
    apart = np.linalg.norm(middles[:, None] - middles, axis=2)
    sides = unit(np.cross(middles[np.abs(apart - 2 * wire).argmin(axis=1)] - middles, axis))
    return any(
        (_meets(other, middles, sides, 1.5 * wire) & _meets(other, middles, -sides, 1.5 * wire)).mean() > 0.8
        for other in others
    )


def has_groove(body: Body, shape: Elastic, others: Sequence[Body]) -> bool:
    """Whether one part has a wall on each side of a ring, however loosely."""
    points, normals = surface_points(body.form.surface, 200)
    inside = body.outward(points - normals * thickness_of(body.form.surface) / 8)
    axis, reach = body.rotation @ shape.axis, _WIDEST_GROOVE * float(np.ptp(points @ shape.axis))
    return any(
        (
            _meets(other, inside, axis, reach) & _meets(other, inside, -axis, reach) & ~other.contains(inside)
        ).any()
        for other in others
    )


def _sampled(body: Body, shape: Elastic) -> tuple[Floats, Floats, Floats, Floats]:
    """Points on it; the same just within it, and its axis, in the world; and their heights along that."""
    points, normals = surface_points(body.form.surface, 200)
    inside = body.outward(points - normals * thickness_of(body.form.surface) / 8)
    return points, inside, body.rotation @ shape.axis, (points - shape.centre) @ shape.axis


def bearers(coil: Body, shape: Elastic, others: Sequence[Body]) -> list[list[Body]]:
    """What it bears on at the end that its axis points to, and at the other."""
    (_, inside, axis, heights), wire = _sampled(coil, shape), thickness_of(coil.form.surface)
    ends = ((axis, heights > heights.max() - 1.5 * wire), (-axis, heights < heights.min() + 1.5 * wire))
    return [
        [
            each
            for each in others
            if (_meets(each, inside[end], way, 3 * wire) | each.contains(inside[end])).any()
        ]
        for way, end in ends
    ]


def pressed_coil(form: Form, shape: Elastic, sign: int, share: float) -> Mesh:
    """By this share of its free travel, against its axis or, with a `sign` of -1, along it."""
    surface, axis = form.surface, sign * shape.axis
    heights = surface.vertices @ axis
    moves = np.outer((heights - heights.min()) / np.ptp(heights), 2 * share * shape.give * axis)
    return Mesh(surface.vertices - moves, surface.faces)


def seated(body: Body, shape: Elastic, others: Sequence[Body]) -> Elastic | None:
    """With its give there, if a ring lies in a groove, a pin in a hole, or a spring bears at both ends.

    The same shapes, lying loose, are links of a chain or a puzzle.
    """
    if shape.name == "a coil spring":
        return shape if all(bearers(body, shape, others)) else None
    points, inside, axis, heights = _sampled(body, shape)
    arms = points - shape.centre - np.outer(heights, shape.axis)
    radii = np.linalg.norm(arms, axis=1)
    if shape.name == "a spring pin":
        around = body.outward(points + arms * (1.02 * radii.max() / radii[:, None] - 1))
        return shape if sum(other.contains(around).mean() for other in others) > 0.3 else None
    angles = np.arctan2(*((points - shape.centre) @ across(shape.axis).T).T)
    for other in others:
        ahead, behind = (_meets(other, inside, way, 2.5 * float(np.ptp(heights))) for way in (axis, -axis))
        held = np.sort(angles[ahead & behind])
        # No half of the circle may be free of the groove.
        if len(held) > 2 and np.diff(held, append=held[0] + math.tau).max() < 1.1 * math.pi:
            if not shape.width:
                return shape
            # It is made to pass the lip of its groove, however that is drawn; and little more.
            lip = float(np.ptp(radii[ahead & behind])) + 0.2 * shape.width
            elastic = 2 * _STRAIN * float(np.median(radii)) ** 2 / shape.width
            return shape._replace(give=min(shape.give, max(1.15 * lip, elastic)))
    return None


def _meets(other: Body, points: Floats, direction: Floats, reach: float) -> Mask:
    return other.cast(points, direction).distance < reach
