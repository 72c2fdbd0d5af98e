"""Where a running mechanism has no contact, because a coupling or a joint stands in for it."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vrworkbench.geometry.allowances import Ring, Triangle, Zone, revolved
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.flanges import rack_flanges, within_flanges
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.odd_teeth import in_phase, odd_faces
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.scene.mechanisms import Band, Coupling
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z, vector

_STATIONS, _SIDES = 32, 48


def ring_of(frame: Pose, band: Band) -> Ring:
    return Ring(frame.position, frame.turn(Z), band[:2], band[2:])


def teeth_zone(coupling: Coupling, meshes: Sequence[Mesh], drawn: Sequence[Pose]) -> Zone | None:
    """`meshes` are its two parts', and `drawn` their assembled poses."""
    if not coupling.bands:
        return None
    rings, liners = [], []
    bands = list(map(ring_of, coupling.frames, coupling.bands))
    for side, ring in enumerate(bands):
        partner = bands[1 - side].moved(drawn[side].inverse() @ drawn[1 - side])
        ring, flanges = within_flanges(meshes[side], ring, partner) if coupling.kind == "gear" else (ring, ())
        if side and coupling.kind == "rack":
            axis = (drawn[1].inverse() @ drawn[0] @ coupling.frames[0]).turn(Z)
            flanges = rack_flanges(meshes[1], ring, axis)
        rings.append(ring)
        liners.append(flanges + _stops(coupling, side, meshes, drawn))
    return Zone((rings[0], rings[1]), (liners[0], liners[1]))


def _stops(
    coupling: Coupling, side: int, meshes: Sequence[Mesh], drawn: Sequence[Pose]
) -> tuple[Triangle, ...]:
    """The faces among one part's teeth that still meet the other."""
    straight = bool(side) and coupling.kind == "rack"
    if coupling.kind == "screw" or coupling.pins or coupling.belt or not coupling.period:
        return ()
    frame, band = coupling.frames[side], coupling.bands[side]
    if straight:
        pitch, span = coupling.period, (band[2] + coupling.period, band[3] - coupling.period)
    elif side < len(coupling.teeth):
        half = math.radians(coupling.arcs[side] if side < len(coupling.arcs) else 360) / 2
        pitch, span = math.tau / coupling.teeth[side], (-half, half)
    else:
        return ()
    ring, other = ring_of(frame, band), meshes[1 - side]
    if not (faces := odd_faces(meshes[side], ring, frame, pitch, span, straight)):
        return ()
    # The coupling keeps teeth in the phase that they were drawn in, which may be a gap against a gap.
    points = np.concatenate([other.vertices, other.vertices[other.faces].mean(axis=1)])
    points = (drawn[side].inverse() @ drawn[1 - side]).apply_all(points)
    return in_phase(faces, meshes[side], frame, pitch, straight, points[ring.holds(points)])


def pin_zone(coupling: Coupling, pin: Mesh) -> Zone:
    """The first part's teeth, and all of one of its `pins`, which may spin."""
    return Zone((ring_of(coupling.frames[0], coupling.bands[0]), _whole(pin)))


def belt_zone(pulley: Mesh, belt: Mesh) -> Zone:
    """A belt is drawn still, while in truth it goes with its pulleys."""
    return Zone((_whole(pulley), _whole(belt)))


def spindle_zone(shaft: Ring, meshes: Sequence[Mesh], other_from_motor: Pose, is_hub: bool) -> Zone | None:
    """Between a motor, whose shaft in truth turns, and a part that is on that. A hub bears on a liner."""
    ring = shaft.moved(other_from_motor)
    if not is_hub:
        wide = Ring(ring.origin, ring.axis, (0.0, 3 * ring.radii[1]), ring.heights)
        return Zone((shaft, ring)) if wide.holds(meshes[1].vertices).any() else None
    arms = meshes[0].vertices[shaft.holds(meshes[0].vertices)] - shaft.origin
    if not len(arms):
        return Zone((shaft, ring))
    heights, angles = arms @ shaft.axis, np.arange(_SIDES) * math.tau / _SIDES
    levels = heights.min() + np.ptp(heights) * (np.arange(_STATIONS) + 0.5) / _STATIONS
    starts, ends = (np.concatenate([ring.circle(r, level, angles) for level in levels]) for r in (0.0, 1.0))
    room = contact_surface(meshes[1]).tree.cast(starts, ends - starts)[1].min()
    radius = min(room, np.linalg.norm(np.cross(arms, shaft.axis), axis=1).max()) - 4 * SKIN
    liner = revolved(shaft, [(radius, levels[0]), (radius, levels[-1])], _SIDES) if radius > 0 else ()
    return Zone((shaft, ring), (tuple(liner), ()))


def _whole(mesh: Mesh) -> Ring:
    low, high = mesh.bounds()
    size = math.dist(low, high)
    return Ring(vector((low + high) / 2), Z, (0.0, size), (-size, size))


class RunningAllowances:
    """By the parts' numbers. A plan for taking things apart gets none of these."""

    def __init__(self, scene: Scene, meshes: Sequence[Mesh]) -> None:
        numbers = {part.name: number for number, part in enumerate(scene.parts)}
        poses = [part.goal or part.pose for part in scene.parts]
        self._bearing_of = {
            numbers[n]: each.name for each in scene.bearings for n in each.parts if n in numbers
        }
        self._rings = {frozenset(map(numbers.get, each.parts[:2])) for each in scene.bearings}
        self._zones: dict[tuple[int, int], list[Zone]] = defaultdict(list)
        self._teeth: dict[tuple[int, int], list[Zone]] = defaultdict(list)
        for coupling in scene.couplings:
            own = [numbers[name] for name in coupling.parts if name in numbers]
            shapes, drawn = [meshes[each] for each in own], [poses[each] for each in own]
            if len(own) == 2 and (zone := teeth_zone(coupling, shapes, drawn)):
                _add(self._teeth, numbers[coupling.parts[0]], numbers[coupling.parts[1]], zone)
                for pin in (numbers[name] for name in coupling.pins if name in numbers):
                    _add(self._teeth, numbers[coupling.parts[0]], pin, pin_zone(coupling, meshes[pin]))
            if (belt := numbers.get(coupling.belt)) is not None:
                for pulley in (numbers[name] for name in coupling.parts if name in numbers):
                    _add(self._zones, pulley, belt, belt_zone(meshes[pulley], meshes[belt]))
        for mate in scene.mates:
            if mate.spindle and numbers.keys() >= set(mate.parts):
                hub, motor = (numbers[name] for name in mate.parts)
                shaft = ring_of(mate.frames[1], mate.spindle)
                for other, mesh in enumerate(meshes):
                    placed = (meshes[motor], mesh), poses[other].inverse() @ poses[motor]
                    if other != motor and (zone := spindle_zone(shaft, *placed, other == hub)):
                        _add(self._zones, motor, other, Zone(zone.rings))

    def in_one_bearing(self, first: int, second: int) -> bool:
        """But for its two rings, which may be a whole housing and a whole rotor."""
        same = self._bearing_of.get(first, first) == self._bearing_of.get(second, second)
        return same and frozenset((first, second)) not in self._rings

    def spindles(self, first: int, second: int) -> list[Zone]:
        return self._zones.get((first, second), [])

    def teeth(self, first: int, second: int) -> list[Zone]:
        return self._teeth.get((first, second), [])


def _add(zones: dict[tuple[int, int], list[Zone]], first: int, second: int, zone: Zone) -> None:
    zones[first, second].append(zone)
    zones[second, first].append(zone.swapped())
