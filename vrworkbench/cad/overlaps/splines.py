"""A spline in its hub: pressed in, drawn out of phase, or too thick in every phase."""

import math

import numpy as np
from manifold3d import Manifold
from msgspec.structs import replace

from vrworkbench.cad.overlaps.model import PRESS_DEPTH, most_press
from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.allowances import Ring, Zone, triangles
from vrworkbench.geometry.booleans import mesh_of
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.gearing import Gearing, find_gearing
from vrworkbench.geometry.imprints import solid_of
from vrworkbench.geometry.tooth_play import ToothFit, least_fit, tooth_samples
from vrworkbench.geometry.tuning import PROBE_PLAY
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import scale

_POINTS, _HALVINGS, _SIDES = 1500, 9, 96
_RIM, _FLAT_ROOT = 0.1, 0.5  # of the band's depth
_SAG = 0.03  # of a tooth's depth: the most that is put down to facets


def rephased_zone(first: Body, second: Body, found: Gearing) -> Zone | None:
    """If it is only out of phase. The shaft then meets a copy of the hub's teeth, turned to fit it."""
    hub, shaft = (second, first) if found.swapped else (first, second)
    # A root that is drawn flat lies under the foot of its flanks.
    outer, inner = (
        replace(band, radii=(band.radii[0] - _FLAT_ROOT * float(np.ptp(band.radii)), band.radii[1]))
        for band in found.bands
    )
    points = tooth_samples(shaft.form.mesh, shaft.pose, inner, _POINTS)[0]
    surface = contact_surface(hub.form.mesh)

    def turning(phase: float) -> Pose:
        turn = from_rotation_vector(scale(outer.axis, phase * math.tau / found.rings[0].teeth))
        return Pose(outer.origin, turn) @ Pose(scale(outer.origin, -1))

    def measure(phase: float) -> ToothFit:
        heights = surface.heights(surface.tree.inward(hub.inward(turning(phase).apply_all(points))))[0]
        return ToothFit(float(-heights.min(initial=0.0)), phase, outer.origin)

    most = _most_pressed(outer) + min(hub.form.sag.max(), _SAG * np.ptp(outer.radii))
    if not (fit := least_fit(measure, _HALVINGS)).depth <= most < measure(0.0).depth:
        return None
    ring = outer.moved(hub.pose.inverse())
    teeth = solid_of(hub.form.mesh, -fit.depth - PROBE_PLAY) ^ _cylinder(ring)
    if teeth.is_empty():
        return None
    mesh = mesh_of(teeth.transform((hub.pose.inverse() @ turning(-fit.phase) @ hub.pose).matrix()[:3]))
    zone = Zone((ring, inner.moved(shaft.pose.inverse())), (triangles(mesh.vertices[mesh.faces]), ()))
    return zone.swapped() if found.swapped else zone


def _cylinder(ring: Ring) -> Manifold:
    """Round the band, and so far past it that it has the teeth in one piece."""
    angles = np.linspace(0, math.tau, _SIDES, endpoint=False)
    radius = ring.radii[1] / math.cos(math.pi / _SIDES) + _RIM * np.ptp(ring.radii)
    return Manifold.hull_points(np.vstack([ring.circle(radius, height, angles) for height in ring.heights]))


def is_pressed_spline(first: Body, second: Body, point: Floats, depth: float) -> bool:
    found = find_gearing((first.form.mesh, first.pose), (second.form.mesh, second.pose))
    if not (found and found.kind == "spline" and found.bands[0].holds(point[None])[0]):
        return False
    return depth <= _most_pressed(found.bands[0])


def _most_pressed(band: Ring) -> float:
    """The depth. A fine serration may have all of it on one flank."""
    return max(most_press(2 * band.radii[1]) / 2, PRESS_DEPTH)
