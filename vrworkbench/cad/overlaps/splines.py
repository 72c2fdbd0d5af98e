"""A spline in its hub: pressed in, drawn out of phase, or too thick in every phase."""

import math

import numpy as np

from vrworkbench.cad.overlaps.model import PRESS_DEPTH, most_press
from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.allowances import Ring
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.gearing import Gearing, find_gearing
from vrworkbench.geometry.tooth_play import ToothFit, least_fit, tooth_samples
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import scale

_POINTS, _HALVINGS = 1500, 9
_SAG = 0.03  # of a tooth's depth: the most that is put down to facets


def is_out_of_phase(first: Body, second: Body, found: Gearing) -> bool:
    """And could be turned to fit."""
    hub, shaft = (second, first) if found.swapped else (first, second)
    outer, inner = found.bands
    points = tooth_samples(shaft.form.mesh, shaft.pose, inner, _POINTS)[0]
    surface = contact_surface(hub.form.mesh)

    def measure(phase: float) -> ToothFit:
        turn = from_rotation_vector(scale(outer.axis, phase * math.tau / found.rings[0].teeth))
        turned = Pose(outer.origin, turn).apply_all(points - outer.origin)
        heights = surface.heights(surface.tree.inward(hub.inward(turned)))[0]
        return ToothFit(float(-heights.min(initial=0.0)), phase, outer.origin)

    most = _most_pressed(outer) + min(hub.form.sag.max(), _SAG * np.ptp(outer.radii))
    return bool(least_fit(measure, _HALVINGS).depth <= most < measure(0.0).depth)


def is_pressed_spline(first: Body, second: Body, point: Floats, depth: float) -> bool:
    found = find_gearing((first.form.mesh, first.pose), (second.form.mesh, second.pose))
    if not (found and found.kind == "spline" and found.bands[0].holds(point[None])[0]):
        return False
    return depth <= _most_pressed(found.bands[0])


def _most_pressed(band: Ring) -> float:
    """The depth. A fine serration may have all of it on one flank."""
    return max(most_press(2 * band.radii[1]) / 2, PRESS_DEPTH)
