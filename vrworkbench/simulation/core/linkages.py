"""Reduce parts and their fits to the fewest rigid pieces and joints that move the same way."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vrworkbench.physics.body import Coupling, Joint, Linkage, Piece
from vrworkbench.simulation.core.couplings import CouplingInstance
from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.core.springs import stiffness_for
from vrworkbench.simulation.core.stages import Stage
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, across, add_scaled, dot, length, subtract, unit

_PARALLEL = math.cos(math.radians(1.5))
_UNLIMITED = 1e3
# A joint's friction as a share of the weight that it moves. In a jig it holds against gravity.
_FRICTION = 0.1
_HOLDING_FRICTION = 1.2


@dataclass(eq=False)
class _Cluster:
    parts: list[LivePart] = field(default_factory=list)


@dataclass(eq=False)
class _Freedom:
    """What the fits between two clusters leave to `second`."""

    first: _Cluster
    second: _Cluster
    point: Vector
    axis: Vector
    turns: bool
    slide: tuple[float, float] | None
    target: float | None
    fit: MateInstance
    swivels: bool = False

    def coaxial(self, other: "_Freedom") -> bool:
        aside = length(across(subtract(other.point, self.point), self.axis))
        return abs(dot(self.axis, other.axis)) > _PARALLEL and aside < 0.15 * min(
            self.fit.reach, other.fit.reach
        )

    def narrow(self, other: "_Freedom") -> None:
        """Keep only what `other`, between the same clusters, also allows."""
        if self.swivels or other.swivels:
            self._narrow_ball(other)
            return
        alignment = dot(self.axis, other.axis) * (1 if self.first is other.first else -1)
        self.turns = self.turns and other.turns and self.coaxial(other)
        if not (self.slide and other.slide and abs(alignment) > _PARALLEL):
            self.slide = None
            return
        sign = math.copysign(1, alignment)
        low, high = sorted(limit * sign for limit in other.slide)
        self.slide = (max(self.slide[0], low), min(self.slide[1], high))
        if self.target is None and other.target is not None:
            self.target, self.fit = other.target * sign, other.fit

    def _narrow_ball(self, other: "_Freedom") -> None:
        """Two balls make a hinge, and so does a ball on a hinge's axis."""
        arm, slack = subtract(other.point, self.point), 0.15 * min(self.fit.reach, other.fit.reach)
        if self.swivels and other.swivels:
            if length(arm) > slack:
                self.swivels, self.turns, self.axis = False, True, unit(arm)
            return
        if self.swivels:
            self.swivels, self.turns, self.point, self.axis = False, other.turns, other.point, other.axis
        self.turns, self.slide = self.turns and length(across(arm, self.axis)) < slack, None


class Reduction:
    """Of `parts`, which may move, finds those that can. All other parts are the ground."""

    def __init__(self, parts: Sequence[LivePart], weld_idlers: bool) -> None:
        self._ground = _Cluster()
        self._cluster_of = {part: _Cluster([part]) for part in parts}
        fits = list(dict.fromkeys(fit for part in parts for fit in part.fits))
        self._aligning = [fit for fit in fits if fit.stage is Stage.ALIGNING]
        self._freedoms = [self._freedom(fit) for fit in fits if fit.stage is not Stage.ALIGNING]
        self._couplings = list(dict.fromkeys(each for part in parts for each in part.couplings))
        while self._merge_parallel() or (weld_idlers and self._weld_idlers()):
            pass

    def _cluster(self, part: LivePart) -> _Cluster:
        return self._cluster_of.get(part, self._ground)

    def _freedom(self, fit: MateInstance) -> _Freedom:
        along, axis = fit.offset().along, fit.axis()
        low, high = fit.mate.stroke
        if not fit.seated:
            # A joint that is still aligning has some give, so it stops a little short of the end stop.
            short = fit.reach if fit.stage is Stage.ALIGNING else 0.0
            back, out = fit.mate.travel
            low, high = -_UNLIMITED if back else short, _UNLIMITED if out else -short
        slide = (min(low - along, 0.0), max(high - along, 0.0)) if fit.slides and low < high else None
        target = -fit.from_seat(along) if fit.stage is Stage.DRAWN else None
        point = add_scaled(fit.frame().position, axis, along)
        first, second = self._cluster(fit.first), self._cluster(fit.second)
        return _Freedom(first, second, point, axis, fit.turns, slide, target, fit, fit.swivels)

    def _weld(self, one: _Cluster, other: _Cluster) -> None:
        if one is not other:
            kept, merged = (other, one) if other is self._ground else (one, other)
            kept.parts += merged.parts
            self._cluster_of.update(dict.fromkeys(merged.parts, kept))
            for freedom in self._freedoms:
                freedom.first = kept if freedom.first is merged else freedom.first
                freedom.second = kept if freedom.second is merged else freedom.second

    def _merge_parallel(self) -> bool:
        between: dict[frozenset[_Cluster], _Freedom] = {}
        for freedom in self._freedoms:
            if freedom.first is not freedom.second:
                kept = between.setdefault(frozenset((freedom.first, freedom.second)), freedom)
                if kept is not freedom:
                    kept.narrow(freedom)
        self._freedoms = list(between.values())
        rigid = [
            freedom for freedom in self._freedoms if not (freedom.turns or freedom.slide or freedom.swivels)
        ]
        for freedom in rigid:
            self._weld(freedom.first, freedom.second)
        return bool(rigid)

    def _weld_idlers(self) -> bool:
        """A pin or bolt that nobody holds could only spin, which changes nothing: let a neighbour have it."""
        welded = False
        grounded = any(self._ground in (one.first, one.second) for one in self._freedoms)
        for cluster in dict.fromkeys(self._cluster_of.values()):
            if cluster is self._ground or self._cluster(cluster.parts[0]) is not cluster:
                continue
            around = [one for one in self._freedoms if (one.first is cluster) != (one.second is cluster)]
            if (
                not around
                or any(part.tools or part.nudged or part.couplings for part in cluster.parts)
                or any(one.fit.permanent for one in around)
            ):
                continue
            if all(one.turns and not one.slide and one.coaxial(around[0]) for one in around):
                neighbours = [one.second if one.first is cluster else one.first for one in around]
                if grounded and self._ground not in neighbours and _is_lever(cluster, around[0]):
                    continue  # a pin in its slot may have to swing it
                self._weld(self._ground if self._ground in neighbours else neighbours[0], cluster)
                welded = True
        return welded

    def linkages(self, gravity: float, strength: float) -> Iterable[tuple[list[LivePart], Linkage]]:
        """The independent mechanisms, each with its parts."""
        aligning = [self._freedom(fit) for fit in self._aligning]
        freedoms = self._freedoms + [one for one in aligning if one.first is not one.second]
        coupled = {each: tuple(map(self._cluster, each.parts)) for each in self._couplings}
        joined = [*((one.first, one.second) for one in freedoms), *coupled.values()]
        seen = {self._ground}
        driven = [cluster for cluster in set(self._cluster_of.values()) - seen if _is_held(cluster)]
        for cluster in driven:  # a hand on one gear has the whole train
            geared = (end for ends in coupled.values() if cluster in ends for end in ends)
            driven += set(geared) - seen - set(driven)
        for start in dict.fromkeys(self._cluster_of.values()):
            clusters = [] if start in seen else [start]
            seen.add(start)
            for cluster in clusters:
                for ends in joined:
                    if cluster in ends:
                        found = [side for side in ends if side not in seen]
                        seen.update(found)
                        clusters += found
            if clusters:
                pieces = {cluster: _piece(cluster) for cluster in clusters}
                parts = [part for cluster in clusters for part in cluster.parts]
                inside = [one for one in freedoms if one.first in pieces or one.second in pieces]
                joints = [_joint(one, pieces, parts, driven, gravity, strength) for one in inside]
                most = max((joint.strength for joint in joints), default=strength)
                couplings = [
                    _coupling(each, pieces.get(first), pieces.get(second), most)
                    for each, (first, second) in coupled.items()
                    if first is not second and (first in pieces or second in pieces)
                ]
                yield parts, Linkage(list(pieces.values()), joints, couplings)


def _is_lever(cluster: _Cluster, pivot: _Freedom) -> bool:
    main = max(cluster.parts, key=lambda part: part.size)
    return length(across(subtract(main.body.centre.position, pivot.point), pivot.axis)) > 0.1 * main.size


def _is_held(cluster: _Cluster) -> bool:
    return any(part.tools for part in cluster.parts)


def _piece(cluster: _Cluster) -> Piece:
    return Piece(sorted((part.body for part in cluster.parts), key=lambda body: -body.true_mass))


def _coupling(each: CouplingInstance, first: Piece | None, second: Piece | None, strength: float) -> Coupling:
    return Coupling(
        first, second, each.coupling.kind, each.frames(), each.coupling.rate, each.phase(), strength
    )


def _joint(
    freedom: _Freedom,
    pieces: dict[_Cluster, Piece],
    parts: list[LivePart],
    driven: list[_Cluster],
    gravity: float,
    strength: float,
) -> Joint:
    fit = freedom.fit
    sides = [cluster.parts for cluster in (freedom.first, freedom.second) if cluster in pieces]
    lighter = min(sides, key=lambda side: sum(part.body.mass for part in side))
    hands = sum(len(part.tools) for part in parts)
    mass = sum(part.body.mass for part in parts)
    # Friction also calms weightless mechanisms, so it never goes by less than Earth's gravity.
    pull = max(gravity, 9.81)
    holding = freedom.first not in driven and freedom.second not in driven
    share = _HOLDING_FRICTION if holding and (lighter[0].stays or not fit.seated) else _FRICTION
    weight = pull * sum(part.body.mass for part in lighter)
    moment = pull * sum(
        part.body.mass
        * (
            length(across(subtract(part.body.centre.position, freedom.point), freedom.axis))
            + 0.05 * part.size
        )
        for part in lighter
    )
    slide_force = share * weight * (1 if holding else 0.2)
    if freedom.target is not None:
        slide_force = 1.5 * max(hands, 1) * stiffness_for(mass) * fit.break_stretch + 2 * mass * pull
    elif not fit.seated and not hands:
        slide_force = _HOLDING_FRICTION * mass * pull
    correction: Pose | None = fit.correction() if fit.stage is Stage.ALIGNING else None
    # A hand on some other part can press on it too.
    pressing = hands if correction else max(hands, 1)
    bearing = (pressing * strength + mass * pull) * (3 if correction else 100 if fit.permanent else 20)
    joint = Joint(
        pieces.get(freedom.first), pieces.get(freedom.second), freedom.point, freedom.axis, freedom.turns,
        freedom.slide, share * moment, slide_force, freedom.target, correction, max(bearing, 1e3 * mass),
    )  # fmt: skip
    joint.swivels = freedom.swivels
    if not fit.permanent:
        forward = fit.first in freedom.first.parts or fit.second in freedom.second.parts
        joint.misfit = fit.correction() if forward else fit.correction().inverse()
    fit.equip(joint)
    return joint
