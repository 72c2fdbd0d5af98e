"""A spline in its hub: pressed in, drawn out of phase, or too thick in every phase."""

import math

import numpy as np

from vrworkbench.cad.overlaps.model import PRESS_DEPTH, most_press
from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.allowances import Ring, Zone, revolved
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.gearing import Gearing, find_gearing
from vrworkbench.geometry.tooth_play import ToothFit, least_fit, tooth_samples
from vrworkbench.geometry.tuning import GIVE, SKIN
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import scale

_POINTS, _HALVINGS, _SIDES = 1500, 9, 96
_SAG = 0.03  # of a tooth's depth: the most that is put down to facets


def spline_zone(first: Body, second: Body, found: Gearing) -> Zone | None:
    """None unless it is out of phase, and could be turned to fit."""
    hub, shaft = (second, first) if found.swapped else (first, second)
    outer, inner = found.bands
    points = tooth_samples(shaft.form.mesh, shaft.pose, inner, _POINTS)[0]
    surface = contact_surface(hub.form.mesh)

    def measure(phase: float) -> ToothFit:
        turn = from_rotation_vector(scale(outer.axis, phase * math.tau / found.teeth[0]))
        turned = Pose(outer.origin, turn).apply_all(points - outer.origin)
        heights = surface.heights(surface.tree.inward(hub.inward(turned)))[0]
        return ToothFit(float(-heights.min(initial=0.0)), phase, outer.origin)

    most = _most_pressed(outer) + min(hub.form.sag.max(), _SAG * np.ptp(outer.radii))
    if not least_fit(measure, _HALVINGS).depth <= most < measure(0.0).depth:
        return None
    hole, shank = outer.moved(hub.pose.inverse()), inner.moved(shaft.pose.inverse())
    zone = Zone(
        (hole, shank),
        (tuple(revolved(hole, _wall(hole, surface.tree.outward(surface.tree.points)), _SIDES)), ()),
    )
    return zone.swapped() if found.swapped else zone


def _wall(band: Ring, vertices: Floats) -> list[tuple[float, float]]:
    """Round the tips, whose band takes in the hub's roots. It ends where the hub does."""
    heights = (vertices[band.holds(vertices)] - band.origin) @ band.axis
    radius = (band.radii[1] + SKIN + GIVE) / math.cos(math.pi / _SIDES)
    return [(radius, heights.min(initial=0.0)), (radius, heights.max(initial=0.0))]


def is_pressed_spline(first: Body, second: Body, point: Floats, depth: float) -> bool:
    found = find_gearing((first.form.mesh, first.pose), (second.form.mesh, second.pose))
    if not (found and found.kind == "spline" and found.bands[0].holds(point[None])[0]):
        return False
    return depth <= _most_pressed(found.bands[0])


def _most_pressed(band: Ring) -> float:
    """The depth. A fine serration may have all of it on one flank."""
    return max(most_press(2 * band.radii[1]) / 2, PRESS_DEPTH)
