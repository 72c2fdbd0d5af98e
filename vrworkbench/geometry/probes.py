"""Points that keep an overlap from growing. Within it the surfaces have crossed, so they stop nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.kernels.links import Probe
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import crosses, dots, unit
from vrworkbench.geometry.tuning import GIVE, PROBE_PLAY
from vrworkbench.native.records import records
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_SAMPLES = 300
_PROBES, _PLANE_PROBES = 12, 4  # on each surface
_OPPOSED, _HEAD_ON, _ALIKE = -0.5, -0.7, 0.95


def probes_for(
    first: ContactSurface, second: ContactSurface, relative: Pose, rim: Floats, ends: bool
) -> tuple[Any, float]:
    """With the deepest one's depth. `rim` is where the surfaces cross. All is in the trees' frames.

    With `ends`, some are over fixed planes, which do not suit parts that are to turn in their overlap.
    """
    back = relative.inverse()
    sides = {True: (first, second, relative, back.apply_all(rim)), False: (second, first, back, rim)}

    def on_both(find: Callable[..., tuple[Floats, ...]]) -> list[Any]:
        return [
            (on_first, *row) for on_first, side in sides.items() for row in zip(*find(*side), strict=True)
        ]

    found = on_both(_within)
    every = found + on_both(_far_in) if ends else found
    probes = records(Probe, len(every))
    for probe, (on_first, point, normal, depth, *plane) in zip(probes, every, strict=True):
        probe.on_first, probe.point, probe.normal = on_first, vector(point), vector(normal)
        probe.depth = depth + PROBE_PLAY
        if plane:
            probe.foot, probe.up, probe.reach = vector(plane[0]), vector(plane[1]), plane[2]
    return probes, float(max((row[-1] for row in found), default=0.0))


def sunk_points(
    own: ContactSurface, other: ContactSurface, other_from_own: Pose, rim: Floats
) -> tuple[Floats, Floats, Floats]:
    """Samples of one surface that lie behind a face of the other, head on; their normals and depths."""
    faces, points = _samples(own, other, other_from_own, rim)
    normals = _normals(own, faces)
    heights, ways = other.heights(other_from_own.apply_all(points))
    opposed = dots(ways, normals @ other_from_own.matrix()[:3, :3].T) < _OPPOSED
    kept = np.flatnonzero((heights < -GIVE / 4) & opposed)  # a face that is flush is behind none
    return points[kept], normals[kept], -heights[kept]


def _within(
    own: ContactSurface, other: ContactSurface, other_from_own: Pose, rim: Floats
) -> tuple[Floats, Floats, Floats]:
    """Deep and well spread ones of those."""
    points, normals, depths = sunk_points(own, other, other_from_own, rim)
    chosen: list[int] = []
    spread = np.full(len(points), 4 * own.radius)
    for _ in range(min(_PROBES, len(points))):
        chosen.append(row := int((spread * (depths + 0.5 * depths.max())).argmax()))
        away = np.linalg.norm(points - points[row], axis=1)
        spread = np.minimum(spread, away + away.max() * np.linalg.norm(normals - normals[row], axis=1))
        if not spread.any():
            break
    # A point of a bore that is over a chamfer must be let as deep as the rest, for the shaft to pass it.
    alike = normals[chosen] @ normals.T > _ALIKE
    return points[chosen], normals[chosen], (alike * depths).max(axis=1, initial=0.0)


def _far_in(
    own: ContactSurface, other: ContactSurface, other_from_own: Pose, rim: Floats
) -> tuple[Floats, ...]:
    """The same for an end so far in that some other face is nearer; with the plane where it went in.

    A rod that is past the middle of a floor would else be pushed right through.
    """
    faces, points = _samples(own, other, other_from_own, rim)
    there = other_from_own.apply_all(points)
    heights, ways = other.heights(there)
    sunk = heights < -PROBE_PLAY
    points, there, normals = points[sunk], there[sunk], _normals(own, faces[sunk])
    ahead = normals @ other_from_own.matrix()[:3, :3].T
    # What has a sunk face behind it too, as a rod's side has, gets no deeper by going on.
    alone = (normals @ normals.T).min(axis=1, initial=0.0) > _OPPOSED
    rows = np.flatnonzero(alone & (dots(ways[sunk], ahead) >= _OPPOSED))
    back = -ahead[rows] @ other.mesh_from_tree.matrix()[:3, :3].T
    met, depths = other.tree.cast(other.tree.outward(there[rows]), back)
    ups = _normals(other, met)
    kept = np.flatnonzero((met >= 0) & (dots(ups, ahead[rows]) < _HEAD_ON))
    kept = kept[:: len(kept) // _PLANE_PROBES + 1]
    rows, ups, feet = rows[kept], ups[kept], there[rows[kept]] - depths[kept, None] * ahead[rows[kept]]
    reach = np.ptp(points[alone], axis=0).max() / 2 + PROBE_PLAY if len(rows) else 0.0
    return points[rows], normals[rows], dots(feet - there[rows], ups), feet, ups, np.full(len(rows), reach)


def _normals(surface: ContactSurface, faces: Indices) -> Floats:
    corners = surface.tree.points[surface.faces[faces]]
    return unit(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def _samples(
    own: ContactSurface, other: ContactSurface, other_from_own: Pose, rim: Floats
) -> tuple[Any, Floats]:
    """Faces, and a point on each: corners, points by area, and points on the way between those of the rim."""
    random = np.random.default_rng(0)
    matrix = other_from_own.inverse().matrix()
    middle = matrix[:3, :3] @ other.box.mean(axis=0) + matrix[:3, 3]
    half = np.abs(matrix[:3, :3]) @ np.ptp(other.box, axis=0) / 2
    near = np.flatnonzero(
        ((own.face_boxes[:, 0] <= middle + half) & (own.face_boxes[:, 1] >= middle - half)).all(axis=1)
    )
    if not len(near):
        return near, np.empty((0, 3))
    corners = own.tree.points[own.faces[near]]
    areas = np.linalg.norm(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    rows = random.choice(len(near), _SAMPLES, p=(areas + 1e-300) / (areas + 1e-300).sum())
    weights = random.dirichlet((1, 1, 1), _SAMPLES)
    at_corners = random.permutation(3 * len(near))[:_SAMPLES]
    rows = np.concatenate([rows, at_corners // 3])
    weights = np.concatenate([weights, 0.001 + 0.997 * np.eye(3)[at_corners % 3]])
    faces, points = near[rows], np.einsum("ij,ijk->ik", weights, corners[rows])
    if len(rim):
        ends, shares = rim[random.integers(len(rim), size=(2, _SAMPLES))], random.random((_SAMPLES, 1))
        _, beside, places = own.tree.nearest(own.tree.outward(ends[0] * shares + ends[1] * (1 - shares)))
        faces, points = np.concatenate([faces, beside]), np.concatenate([points, own.tree.inward(places)])
    return faces, points
