"""Tapered pipe threads, which are drawn as cones or as cylinders, in holes that are either."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener
from vrworkbench.cad.fasteners.thread_sizes import taper_size
from vrworkbench.cad.overlaps.rounds import Round, rounds_of
from vrworkbench.cad.overlaps.solids import Form
from vrworkbench.geometry.surface import across
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Z

_STATIONS, _SPOKES = 120, 12
_HOLES = (0.6, 2.3)  # pitches under the diameter: from the mouth of a tapered hole to the smallest drill
_LEAST_DRILL = 4e-3  # its radius
_OVAL, _SLOPE, _EXACT = 0.03, 1 / 32, 0.004


def taper_threads(
    host: Form, guest: Form, screws: Sequence[Fastener], host_from_guest: Pose
) -> Iterator[tuple[Round, Round]]:
    """Each hole and plug, in its own frame. A pipe has no drive to give its axis, so its hole does."""
    shanks = [
        (screw.part_from_axis, screw.thread)
        for screw in screws
        if screw.drives and taper_size(screw.diameter)
    ]
    for frame, span in shanks if screws else _pipe_ends(host, guest, host_from_guest.inverse()):
        if found := _taper_thread(host, guest, frame, span, host_from_guest, bool(screws)):
            yield found


def _pipe_ends(host: Form, guest: Form, guest_from_host: Pose) -> Iterator[tuple[Pose, tuple[float, float]]]:
    for hole in (each for each in rounds_of(host) if each.inside and each.radii[1] > _LEAST_DRILL):
        for axis in (hole.axis, -hole.axis):
            placed = np.eye(4)
            placed[:3] = np.column_stack((*across(axis), axis, hole.origin))
            frame, radius = guest_from_host @ Pose.from_matrix(placed), hole.radii[1]
            heights = np.linspace(hole.heights[0] - radius, hole.heights[1] + radius, _STATIONS)
            wall = guest.contains(frame.apply_all(np.add(np.outer(heights, Z), (1.04 * radius, 0, 0))))
            if wall.any() and not wall[0]:
                yield frame, (tip := float(heights[wall.argmax()]), tip + radius)


def _taper_thread(
    host: Form, guest: Form, axis: Pose, span: tuple[float, float], host_from_guest: Pose, is_screw: bool
) -> tuple[Round, Round] | None:
    """As measured along the plug's axis, from its tip."""
    low, high = span
    along = np.linspace(low, high, _STATIONS + 2)[1:-1]
    own = _radii(guest, axis, along, guest.size)
    outside = float(np.quantile(own.max(axis=1), 0.95))
    slope = np.median(np.diff(own.max(axis=1))) / (along[1] - along[0])
    size = taper_size(2 * outside)
    # A cylinder must have the very size, since many a bolt is near one.
    if not size or not (
        abs(slope - _SLOPE) < _SLOPE / 2 or (is_screw and abs(2 * outside / size.diameter - 1) < _EXACT)
    ):
        return None
    frame, along = (
        host_from_guest @ axis,
        np.linspace(2 * low - high, 2 * high - low, 3 * _STATIONS),
    )
    radii = _radii(host, frame, along, 0.0)
    under = (size.diameter - 2 * radii) / size.pitch
    tapped = np.asarray(((under > _HOLES[0]) & (under < _HOLES[1])).all(axis=1))
    tapped[tapped] = np.ptp(radii[tapped], axis=1) < _OVAL * outside
    if not (tapped & (along > low) & (along < high)).any():
        return None
    walls, heights = radii[tapped], along[tapped]
    hole = _round(frame, (0.99 * walls.min(), walls.max()), (heights.min(), heights.max()), True)
    return hole, _round(axis, (outside, 1.005 * outside if is_screw else size.diameter / 2), span, False)


def _radii(form: Form, frame: Pose, heights: Floats, start: float) -> Floats:
    """Of the first face that a ray meets: from the axis, or towards it from a `start`."""
    angles = (np.arange(_SPOKES) + 0.37) * math.tau / _SPOKES
    spokes = np.column_stack((np.cos(angles), np.sin(angles), 0 * angles)) @ frame.matrix()[:3, :3].T
    origins = frame.apply_all(np.outer(heights, Z))[:, None] + start * spokes
    hits = form.cast(origins.reshape(-1, 3), np.tile(-spokes if start else spokes, (len(heights), 1)))
    radii = np.where(hits.leaving, np.inf, hits.distance).reshape(-1, _SPOKES)
    return (start - radii).clip(0) if start else radii


def _round(frame: Pose, radii: tuple[float, float], heights: tuple[float, float], inside: bool) -> Round:
    low, high, near, far = map(float, (*heights, *radii))
    return Round(np.array(frame.position), np.array(frame.turn(Z)), (near, far), (low, high), inside)
