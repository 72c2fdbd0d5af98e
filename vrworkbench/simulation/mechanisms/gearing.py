"""Couplings come and go as parts are taken out and put back. While one holds, it stands in for the teeth."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from vrworkbench.cad.mechanisms.allowances import belt_zone, pin_zone, ring_of, spindle_zone, teeth_zone
from vrworkbench.geometry.allowances import Ring, Zone
from vrworkbench.scene.mechanisms import Bearing, Coupling
from vrworkbench.simulation.core.couplings import CouplingInstance, Mesh
from vrworkbench.simulation.core.extension import Core
from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.parts import LivePart, connected, home_of
from vrworkbench.simulation.core.stages import Stage
from vrworkbench.simulation.mechanisms.running_overlaps import running_overlaps
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import cross, dot, length, subtract

_LOOK_STEPS = 8
_SEATED_LOOK_STEPS = 64  # a seated gear leaves its mesh only with its shaft
_MOST_TWINS = 12
_AS_DRAWN = 0.5e-3  # joints that close a loop give a fifth of this


class Gearing:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._instances: dict[tuple[object, ...], CouplingInstance] = {}
        self._seen: dict[CouplingInstance, object] = {}
        self._spindles: dict[MateInstance, list[LivePart]] = {}
        self._motors: list[LivePart] = []
        self._overlaps: dict[tuple[LivePart, LivePart], Zone] = {}
        self._mated: set[frozenset[str]] = set()
        self._running: set[tuple[LivePart, LivePart]] = set()
        self._groups: dict[LivePart, list[LivePart]] = {}
        self._stirred = True

    def take(self, couplings: list[Coupling]) -> None:
        """In the place of those that it had."""
        core = self._core
        for instance in self._instances.values():
            self._set(instance, Mesh.APART)
        twins: dict[object, list[LivePart]] = defaultdict(list)
        for part in core.parts.values():
            twins[part.part.shape_key].append(part)
        self._instances, self._seen = {}, {}
        self.stir()
        named = {frozenset(coupling.parts) for coupling in couplings}
        for coupling in map(core.model.coupling, couplings):
            if coupling.rate:
                one, other = (core.parts[name] for name in coupling.parts)
                for pair in _stand_ins(one, other, twins, named):
                    instance = CouplingInstance(coupling, pair, (home_of(one), home_of(other)))
                    # Twins that are in mesh as drawn were left uncoupled on purpose.
                    if pair == (one, other) or not instance.meshes_at(*map(home_of, pair)):
                        self._instances[coupling.name, *(part.id for part in pair)] = instance
        for pair in list(self._running):
            self._let_run(pair, False)
        self._overlaps = running_overlaps(core)
        self._mated = {frozenset(mate.parts) for mate in core.mating.mates.values()}
        self._motors = [core.parts[mate.parts[1]] for mate in core.mating.mates.values() if mate.spindle]

    def join(self, bearing: Bearing) -> None:
        parts = [self._core.parts[name] for name in bearing.parts if name in self._core.parts]
        for one, other in combinations(parts, 2):
            if (one.name, other.name) != bearing.parts[:2]:
                self._core.overlaps.excuse(one, other)

    def stir(self) -> None:
        """A part that has left its bearing meets teeth from the very next step."""
        self._groups, self._stirred = {}, True

    def update(self, step: int) -> None:
        awake = self._core.islands.of
        if not self._stirred and step % _LOOK_STEPS:
            return
        for instance in self._instances.values():
            one, other = instance.parts
            belt = self._core.parts.get(instance.coupling.belt)
            off = bool(instance.coupling.belt) and not (belt and _is_in_place(belt))
            off = off or not self._are_guided(one, other)
            sign = ([fit.stage for fit in (*one.fits, *other.fits)], one.body.jumps, other.body.jumps, off)
            steady = (
                instance.mesh is Mesh.ENGAGED and step % _SEATED_LOOK_STEPS and not instance.coupling.arcs
            )
            if sign != self._seen.get(instance) or ((one in awake or other in awake) and not steady):
                self._seen[instance] = sign
                taken = any(each is not instance and each.other(one) is other for each in one.couplings)
                self._set(instance, Mesh.APART if taken or off else instance.present_mesh())
        seated = [fit for motor in self._motors for fit in motor.fits if fit.mate.spindle and fit.seated]
        for fit in [fit for fit in self._spindles if fit not in seated]:
            for part in self._spindles.pop(fit):
                self._core.world.contacts.set_zones(fit.second.body, part.body, (fit, "spindle"), ())
        for fit in seated:
            if fit not in self._spindles:
                self._spindles[fit] = list(self._free_spindle(fit))
        for pair in self._overlaps if self._stirred or step % _SEATED_LOOK_STEPS == 0 else ():
            self._let_run(
                pair, self._run_as_drawn(*pair) and (pair in self._running or self._still_overlap(*pair))
            )
        turning = [
            pair for pair in self._overlaps if pair in self._running and not awake.keys().isdisjoint(pair)
        ]
        if turning and not self._still_overlap(*(pair := turning[step // _LOOK_STEPS % len(turning)])):
            self._let_run(pair, False)
        self._stirred = False

    def _are_guided(self, one: LivePart, other: LivePart) -> bool:
        """Whether fits lead from one to the other, or from each to the ground. A gear's own screws do not."""
        groups = self._group(one), self._group(other)
        return groups[0] is groups[1] or all(any(part.grounded for part in group) for group in groups)

    def _group(self, part: LivePart) -> list[LivePart]:
        if part not in self._groups:
            group = connected([part], lambda fit: fit.stage is not Stage.ALIGNING)
            self._groups |= {each: group for each in group if each is part or not each.immobile}
        return self._groups[part]

    def _run_as_drawn(self, one: LivePart, other: LivePart) -> bool:
        if not (_is_in_place(one) and _is_in_place(other) and self._are_guided(one, other)):
            return False
        if frozenset((one.name, other.name)) in self._mated and all(
            f.other(one) is not other for f in one.fits
        ):
            return False
        rings = self._overlaps[one, other].rings
        now, drawn = (
            _lying(rings, one.body.pose, other.body.pose),
            _lying(rings, home_of(one), home_of(other)),
        )
        return math.dist(now, drawn) < _AS_DRAWN

    def _still_overlap(self, one: LivePart, other: LivePart) -> bool:
        """Once clear, they do not go back, nor into anything else. But teeth come clear between each two."""
        geared = any(each.other(one) is other for each in one.couplings)
        return geared or self._core.overlaps.truly_cross(one, other)

    def _let_run(self, pair: tuple[LivePart, LivePart], running: bool) -> None:
        if running != (pair in self._running):
            self._running ^= {pair}
            band = self._overlaps[pair] if running else None
            self._core.world.contacts.let_run(pair[0].body, pair[1].body, band)

    def part_removed(self, part: LivePart) -> None:
        for key, instance in list(self._instances.items()):
            if part in instance.parts or part.name in (*instance.coupling.parts, instance.coupling.belt):
                self._set(self._instances.pop(key), Mesh.APART)
        self._overlaps = {pair: zone for pair, zone in self._overlaps.items() if part not in pair}
        self._running &= self._overlaps.keys()
        self._groups = {}
        self._motors = [motor for motor in self._motors if motor is not part]
        self._spindles = {
            fit: [each for each in parts if each is not part]
            for fit, parts in self._spindles.items()
            if fit.second is not part
        }

    def _set(self, instance: CouplingInstance, mesh: Mesh) -> None:
        if mesh is instance.mesh:
            return
        for part in instance.parts:
            part.couplings = [each for each in part.couplings if each is not instance]
            part.couplings += [instance] * (mesh is not Mesh.APART)
        instance.mesh, (one, other) = mesh, instance.parts
        zone = teeth_zone(instance.coupling, (one.body.form.mesh, other.body.form.mesh), instance.homes)
        zones = [zone] if zone and mesh is Mesh.ENGAGED else []
        self._core.world.contacts.set_zones(one.body, other.body, instance, zones)
        for pin in filter(None, map(self._core.parts.get, instance.coupling.pins)):
            own = [pin_zone(instance.coupling, pin.body.form.mesh) for _ in zones]
            if pin not in instance.parts:
                self._core.world.contacts.set_zones(one.body, pin.body, instance, own)
        if belt := self._core.parts.get(instance.coupling.belt):
            for pulley in instance.parts:
                own = [belt_zone(pulley.body.form.mesh, belt.body.form.mesh)] * (mesh is Mesh.ENGAGED)
                self._core.world.contacts.set_zones(pulley.body, belt.body, instance, own)
        self._core.islands.change(one, other)

    def _free_spindle(self, fit: MateInstance) -> Iterator[LivePart]:
        """What turns with the hub has no contact with the motor's shaft, which in truth turns too."""
        motor = fit.second
        assert fit.mate.spindle
        shaft = ring_of(fit.mate.frames[1], fit.mate.spindle)
        for part in dict.fromkeys((fit.first, *self._core.islands.neighbours(motor, 0.0))):
            meshes, pose = (
                (motor.body.form.mesh, part.body.form.mesh),
                part.body.pose.inverse() @ motor.body.pose,
            )
            if zone := spindle_zone(shaft, meshes, pose, part is fit.first):
                self._core.world.contacts.set_zones(motor.body, part.body, (fit, "spindle"), [zone])
                yield part


def _is_in_place(part: LivePart) -> bool:
    return part.immobile or bool(part.fits and all(fit.seated for fit in part.fits))


def _lying(rings: tuple[Ring, Ring], first: Pose, second: Pose) -> tuple[float, ...]:
    """What turning about the rings' axes leaves as it is, in metres."""
    one, other = rings[0].moved(first), rings[1].moved(second)
    arm = subtract(other.origin, one.origin)
    tilt = length(cross(one.axis, other.axis)) * min(one.radii[1], other.radii[1])
    return tilt, length(arm), dot(arm, one.axis), dot(arm, other.axis)


def _stand_ins(
    one: LivePart, other: LivePart, twins: dict[object, list[LivePart]], named: set[frozenset[str]]
) -> Iterator[tuple[LivePart, LivePart]]:
    """The two, and the pairs of their twins with no coupling of their own, which could stand in."""
    yield one, other
    for first in twins[one.part.shape_key][:_MOST_TWINS]:
        for second in twins[other.part.shape_key][:_MOST_TWINS]:
            if first is not second and frozenset((first.name, second.name)) not in named:
                yield first, second
