"""The overlap that two parts have at a mate's seat, as zones that hold however they turn and slide on it."""

import numpy as np

from vrworkbench.geometry.allowances import Ring, Zone
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.tuning import LEAST_FUZZ
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z

_EVERYWHERE = (-1e9, 1e9)
_PLAY = 0.02  # of its radius, for a part that is still being drawn onto the axis
_SAG, _TRUE = 0.01, 0.001  # of a journal's radius


def seat_zones(pair: Pair, frames: tuple[Pose, Pose]) -> tuple[Zone, ...]:
    """`frames` are the mate's, one in each part. What was in the other at the seat has no contact."""
    points = frames[1].inverse().apply_all(pair.overlap_points(frames[1] @ frames[0].inverse()))
    if not len(points):
        return ()
    radius = float(np.hypot(points[:, 0], points[:, 1]).max()) * (1 + _PLAY) + LEAST_FUZZ
    heights = (float(points[:, 2].min()) - LEAST_FUZZ, float(points[:, 2].max()) + LEAST_FUZZ)
    first, second = (Ring(frame.position, frame.turn(Z), (0.0, radius), heights) for frame in frames)
    anywhere = Ring(frames[0].position, Z, (0.0, 1e9), _EVERYWHERE)
    return Zone((first, anywhere)), Zone((anywhere, second))


def journal_zones(meshes: tuple[Mesh, Mesh], frames: tuple[Pose, Pose], radius: float) -> tuple[Zone, ...]:
    """Where a bore has corners on its chords, which relief leaves standing to catch its shaft's facets."""
    walls = []
    for mesh, frame in zip(meshes, frames, strict=True):
        points = frame.inverse().apply_all(mesh.vertices)
        points[:, 0] = np.hypot(points[:, 0], points[:, 1]) / radius - 1
        walls.append(points[np.abs(points[:, 0]) < _SAG])
    if not all(map(len, walls)) or not walls[0][:, 0].min() < -_TRUE < walls[0][:, 0].max():
        return ()
    low, high = max(wall[:, 2].min() for wall in walls), min(wall[:, 2].max() for wall in walls)
    first = Ring(
        *(frames[0].position, frames[0].turn(Z)),
        (radius * (1 - _SAG), radius * (1 + _SAG)),
        (float(low) - LEAST_FUZZ, float(high) + LEAST_FUZZ),
    )
    # All of the shaft that is no thicker, since its end passes those corners on the way in.
    thickest = radius * (1 + _TRUE) + LEAST_FUZZ
    second = Ring(frames[1].position, frames[1].turn(Z), (radius * (1 - _SAG), thickest), _EVERYWHERE)
    return (Zone((first, second)),) if low < high else ()
