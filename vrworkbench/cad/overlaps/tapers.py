"""Tapered pipe threads, which are drawn as cones or as cylinders, in holes that are either."""

import math

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener
from vrworkbench.cad.fasteners.thread_sizes import taper_size
from vrworkbench.cad.overlaps.rounds import Round
from vrworkbench.cad.overlaps.solids import Form
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Z

_STATIONS, _SPOKES = 120, 12
_HOLES = (0.6, 2.3)  # pitches under the diameter: from the mouth of a tapered hole to the smallest drill
_OVAL, _SLOPE, _EXACT = 0.03, 1 / 32, 0.004


def taper_thread(
    host: Form, guest: Form, screw: Fastener, host_from_guest: Pose
) -> tuple[Round, Round] | None:
    """The hole and the plug, each in its own frame, as they are measured along the plug's axis."""
    low, high = screw.thread
    if not screw.drives or not taper_size(screw.diameter):
        return None
    along = np.linspace(low, high, _STATIONS + 2)[1:-1]
    own = _radii(guest, screw.part_from_axis, along, screw.diameter)
    outside = float(np.quantile(own.max(axis=1), 0.95))
    slope = np.median(np.diff(own.max(axis=1))) / (along[1] - along[0])
    size = taper_size(2 * outside)
    # A cylinder must have the very size, since many a bolt is near one.
    if not size or not (abs(slope - _SLOPE) < _SLOPE / 2 or abs(2 * outside / size.diameter - 1) < _EXACT):
        return None
    frame, along = (
        host_from_guest @ screw.part_from_axis,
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
    return hole, _round(screw.part_from_axis, (outside, 1.005 * outside), (low, high), False)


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
