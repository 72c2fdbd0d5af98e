"""Whether a flexible part gives in the way that an overlap asks of it. A spring gets no thinner."""

import math
import re
from collections.abc import Sequence

import numpy as np

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.allowances import NO_ALLOWANCE
from vrworkbench.geometry.plugs import plugs_in
from vrworkbench.geometry.surface import dots, extents_about, unit
from vrworkbench.geometry.surface_links import crossing_points, links_between
from vrworkbench.review.planning.flexible import Elastic, surface_points, thickness_of
from vrworkbench.spatial.pose import Floats

_SAMPLES = 1500
_RUB = 0.15  # of its wire: by so much a coil may grip its post
_RADIAL = 0.45  # the mean of the sunk normals, towards or from the axis, where a coil is rubbed
_NARROW = 0.95  # of a ring's thickness
_CLEAR = 0.1  # of its surface
_CRUSHED = 0.55  # of its volume, which has nowhere to go
_FULL = 1.1  # of its gland's section
_ROUND = 0.9
_HOOP = 0.04  # of its radius: well past the press fit that shaft seals are made with
_LOOP = 1.3  # of a wheel's size: any smaller is its tyre
_PINCHED = 0.8  # of a belt's width
_WRAP, _BELT_STRAIN = math.radians(135), 0.01
_TREAD = 0.8  # of its radius
_TYRE = re.compile(r"wheel|t[iy]re|cast[eo]r", re.IGNORECASE)
_ROAD = re.compile(r"rail|track|floor|ground|road|belt|rim|hub|brake", re.IGNORECASE)
_STATIONS, _RAYS = 300, 180
_RUN = 0.12  # of a belt's size: so much of it gives its direction


def takes_up(body: Body, shape: Elastic | None, other: Body, depth: float, near: Sequence[Body]) -> bool:
    """For an overlap that is within its give."""
    points, normals = surface_points(body.form.surface, _SAMPLES)
    if not (shape and shape.name == "a coil spring") and _sunk_share(body, points, normals, near) > _CRUSHED:
        return False
    if shape is None:
        return not (
            _is_pierced(body, other)
            or _misses_pulley(body, points, normals, other, depth)
            or _rubs(body, other)
        )
    heights = (points - shape.centre) @ shape.axis
    arms = points - shape.centre - np.outer(heights, shape.axis)
    axis, thickness = body.rotation @ shape.axis, thickness_of(body.form.surface)
    if shape.name == "a coil spring":
        sunk, radial = other.contains(body.outward(points)), dots(normals, unit(arms))
        middle = sunk & (np.abs(heights - heights.mean()) < np.ptp(heights) / 4)
        return depth < _RUB * thickness or all(
            abs(radial[rows].mean()) < _RADIAL or _ends_on(other, body.outward(points[rows]), axis, 3 * depth)
            for rows in (sunk, middle)
            if rows.any()
        )
    if shape.name == "a split ring":
        inside = body.outward(points - normals * thickness / 8)
        widths = _room(inside[~other.contains(inside)], axis, [other])
        narrow = not len(widths) or (widths < _NARROW * np.ptp(heights)).mean() > 0.03
        outward = unit(arms) @ body.rotation.T
        # It cannot spread out of one part into another.
        spread = (body.outward(points - 0.1 * depth * normals) + sign * depth * outward for sign in (1, -1))
        return not narrow and any(
            np.mean([each.contains(there).mean() for each in near]) * len(near) < _CLEAR for there in spread
        )
    if shape.name == "an O-ring":
        outward, radius = unit(arms[::50]), np.linalg.norm(arms, axis=1)
        cord = body.outward(
            shape.centre + outward * (radius.min() + radius.max()) / 2 + heights.mean() * shape.axis
        )
        glands = _room(cord, axis, near) * _room(cord, outward @ body.rotation.T, near)
        return bool(math.pi * thickness**2 / 4 < _FULL * np.median(glands))
    return True


def is_oversize(seal: Body, other: Body, depth: float) -> bool:
    """Whether its whole rim is too large for its bore. Only a lip folds in by so much."""
    points, normals = surface_points(seal.form.surface, _SAMPLES)
    arms = points - points.mean(axis=0)
    axis = np.linalg.eigh(arms.T @ arms)[1][:, 0]
    radii, heights = np.linalg.norm(np.cross(arms, axis), axis=1), arms @ axis
    rim = (radii > _ROUND * radii.max()) & (dots(normals, unit(arms - np.outer(heights, axis))) > 0.98)
    sunk = rim & other.contains(seal.outward(points))
    whole = sunk.sum() > 0.8 * rim.sum() > 0 and np.ptp(heights[sunk]) > 0.6 * np.ptp(heights)
    return bool(whole and depth > _HOOP * radii.max())


def _misses_pulley(belt: Body, points: Floats, normals: Floats, wheel: Body, depth: float) -> bool:
    """Whether a belt is too wide for a wheel's flanges, or too short to go round it."""
    surface = belt.form.surface
    if len(surface.vertices) - len(surface.faces) / 2 > 0 or (axis := _wheel_axis(wheel)) is None:
        return False
    thickness = thickness_of(surface)
    inside = belt.outward(points - normals * thickness / 8)
    if abs(np.linalg.eigh(np.cov(inside.T))[1][:, 0] @ axis) < 0.99 or belt.size < _LOOP * wheel.size:
        return False
    sunk = wheel.contains(inside)
    own = sum(belt.cast(inside[~sunk], way).distance for way in (axis, -axis))
    if (_room(inside[~sunk], axis, [wheel]) < _PINCHED * own).mean() > 0.02:
        return True
    # Its length changes by its depth times the angle that it wraps, and hardly at all by an idler's push.
    arms = unit(np.cross(inside[sunk] - wheel.box.mean(axis=0), axis))
    wrap = math.acos((arms @ arms.T).min(initial=1.0).clip(-1, 1))
    length = float(surface.areas.sum()) / 2 / (np.ptp(inside @ axis) + thickness / 2)
    return bool(wrap > _WRAP and depth > thickness and depth * 2 > _BELT_STRAIN * length)


def _rubs(tyre: Body, other: Body) -> bool:
    """Whether a soft wheel's tread is in something that it does not roll on."""
    if not _TYRE.search(tyre.name) or _ROAD.search(other.name) or (axis := _wheel_axis(tyre)) is None:
        return False
    if (own := _wheel_axis(other)) is not None and abs(own @ axis) > 0.99:
        return False
    link = links_between((tyre.form.mesh, other.form.mesh), NO_ALLOWANCE)[0]
    points = other.outward(crossing_points([link], other.pose.inverse() @ tyre.pose, _SAMPLES))
    vertices = tyre.outward(tyre.form.surface.vertices)
    middle = tyre.box.mean(axis=0)
    radius = np.linalg.norm(np.cross(vertices - middle, axis), axis=1).max()
    return bool(
        len(points) and np.linalg.norm(np.cross(points - middle, axis).mean(axis=0)) > _TREAD * radius
    )


def _ends_on(other: Body, points: Floats, axis: Floats, within: float) -> bool:
    """Whether they soon come out of it along the axis, as a coil's end does from a ball or a cone."""
    return any(other.cast(points, way).distance.max() < within for way in (axis, -axis))


def _sunk_share(body: Body, points: Floats, normals: Floats, others: Sequence[Body]) -> float:
    """Of its volume, roughly."""
    depths = thickness_of(body.form.surface) / 4 * np.random.default_rng(0).random((len(points), 1))
    inside = body.outward(points - normals * depths)
    return float(np.any([other.contains(inside) for other in others], axis=0).mean())


def _room(points: Floats, way: Floats, others: Sequence[Body]) -> Floats:
    """From wall to wall through each point. One that is in a wall tells nothing."""
    sides = []
    for sign in (1, -1):
        hits = [other.cast(points, sign * way) for other in others]
        sides.append(np.min([np.where(each.leaving, np.inf, each.distance) for each in hits], axis=0))
    return np.asarray(sides[0] + sides[1])


def _is_pierced(soft: Body, other: Body) -> bool:
    """Whether one goes right through the other. A belt may be drawn so where a pulley deflects it."""
    link = links_between((soft.form.mesh, other.form.mesh), NO_ALLOWANCE)[0]
    plugs = plugs_in(link, link.relative(other.pose.inverse() @ soft.pose))
    return any(plug.pierces and not (plug.host and _wheel_axis(other) is not None) for plug in plugs)


def _wheel_axis(body: Body) -> Floats | None:
    """In the world, if it is round."""
    points = body.form.tree.points
    arms = points - (points.min(axis=0) + points.max(axis=0)) / 2
    for axis in np.eye(3):
        if (reach := extents_about(arms, axis)).min() > _ROUND * reach.max():
            return np.asarray(np.subtract(*body.outward(body.form.tree.outward(np.array([axis, 0 * axis])))))
    return None


def is_linked(soft: Body, rigid: Body) -> bool:
    """Whether one run of an endless belt goes through a closed window. No stretching gets it there."""
    surface = soft.form.surface
    if len(surface.vertices) - len(surface.faces) / 2 > 0:  # it is no loop
        return False
    points, normals = surface_points(surface, _STATIONS)
    points = soft.outward(points - normals * thickness_of(surface) / 8)
    angles = np.arange(_RAYS) * math.tau / _RAYS
    for point in points:
        run = points[np.linalg.norm(points - point, axis=1) < _RUN * soft.size] - point
        sides = np.column_stack((np.cos(angles), np.sin(angles))) @ np.linalg.eigh(run.T @ run)[1][:, :2].T
        walls = rigid.cast(np.tile(point, (_RAYS, 1)), sides)
        if np.isfinite(walls.distance).all() and not walls.leaving.any():
            out = soft.cast(np.tile(point, (_RAYS, 1)), sides).distance.clip(0, soft.size) + 1e-4 * soft.size
            if (out + soft.cast(point + out[:, None] * sides, sides).distance > walls.distance).all():
                return True
    return False
