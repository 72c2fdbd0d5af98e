"""How each two parts meet: their contact and allowances, their overlaps, and which can never be parted."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from vrworkbench.cad.overlaps.meetings import classify, near_pairs
from vrworkbench.cad.overlaps.model import MeasuredOverlap
from vrworkbench.cad.overlaps.solids import Body, Form, Mask
from vrworkbench.cad.overlaps.survey import Survey
from vrworkbench.cad.sizes import metric
from vrworkbench.geometry.allowances import Allowance, Ring, Zone
from vrworkbench.geometry.linking import handles_of, link_between
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.sweeping import Stop, sweep
from vrworkbench.geometry.teeth import ToothedRing
from vrworkbench.geometry.threads import find_threads
from vrworkbench.geometry.tuning import GIVE, GIVE_OF_SIZE, SKIN
from vrworkbench.review.budget import Budget
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.planning.assumptions import Piece, assumed_threads, find_assumptions, piece_of
from vrworkbench.review.planning.caging import caging
from vrworkbench.review.planning.cavities import sealed_in
from vrworkbench.review.planning.collars import find_collars
from vrworkbench.review.planning.drilling import drilled
from vrworkbench.review.planning.flexible import surface_points, thickness_of
from vrworkbench.review.planning.hooks import find_hooked
from vrworkbench.review.planning.openings import find_openings
from vrworkbench.review.planning.thinning import drawn_in
from vrworkbench.review.planning.wording import listed
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import ZERO, Z, vector

_TOUCHING = 5e-5
_EVERYWHERE = Ring(ZERO, Z, (0.0, 1e9), (-1e9, 1e9))
_SLIGHT = 0.004  # of the smaller part's size
_SAMPLES = 800
_SUNK = 0.15  # of its thickness
_LEADING = 0.3  # the cosine between a face and the way
_ACCEPTED, _PRESSED = "Overlaps that are accepted", "Press fits, which cannot run"
_EXCUSED = "Overlaps within one piece or of a flexible part, which are taken for no fault"


def _interference(one: Body, other: Body, overlap: MeasuredOverlap) -> Fault:
    text = f"{one.name} and {other.name} overlap by {metric(overlap.depth)}."
    if one.form is other.form and np.allclose(one.box, other.box, 0, 1e-5 * one.size):
        text += " They are one shape in one place: delete the copy."
    return Fault("interference", (one.name, other.name), one.pose.apply(overlap.point), overlap.depth, text)


class Fits:
    """A motion takes a part from its place to where it is now. `bound` has the parts that each never leaves.

    `scene` has just the parts that are planned, in the order of `bodies`.
    """

    def __init__(
        self,
        scene: Scene,
        bodies: Sequence[Body],
        near: Mapping[Body, Sequence[Body]],
        budget: Budget,
        forcing: bool,
    ) -> None:
        self.bodies, self.budget, self._forcing = bodies, budget, forcing
        self.pair = lru_cache(20_000)(self._pair)
        self.brushing: dict[frozenset[Body], float] = {}  # pairs that may pass so deep in each other
        self._released: set[frozenset[Body]] = set()
        self._drawn_in = lru_cache(None)(drawn_in)
        self._sunk = lru_cache(None)(self._sunk_normals)
        self.caging = lru_cache(None)(self._caging)
        self.openings = lru_cache(None)(lambda form: list(find_openings(form)))
        self._handles = lru_cache(None)(lambda form: handles_of(form.surface))
        self.linked: dict[frozenset[Body], Fault | None] = {}  # the pairs that were tried
        self.threads = lru_cache(None)(self._threads)
        self._survey = survey = Survey(scene, [body.form.mesh for body in bodies])
        found = {(bodies[one], bodies[other]): overlap for one, other, overlap in survey.overlaps()}
        for one, other in (
            near_pairs(bodies, scene.source) if not all(body.part.mesh for body in bodies) else ()
        ):
            if not (one.part.mesh and other.part.mesh) and (overlap := classify(one, other)[0]):
                found[one, other] = overlap
        self._kinds = {frozenset(pair): overlap.kind for pair, overlap in found.items()}
        self._depths = depths = {frozenset(pair): overlap.depth for pair, overlap in found.items()}
        self.assumed = assumed = find_assumptions(scene, near, depths)
        self.bound: dict[Body, list[Body]] = defaultdict(list)
        for unit in assumed.units:
            for body in unit:
                self.bound[body] += [other for other in unit if other is not body]
        told: dict[str, list[str]] = {_ACCEPTED: [], _EXCUSED: [], _PRESSED: []}
        self._interferences: dict[frozenset[Body], Fault] = {}
        for (one, other), overlap in sorted(found.items(), key=lambda each: -each[1].depth):
            pair, as_one = f"{one.name} with {other.name} ({metric(overlap.depth)})", other in self.bound[one]
            if overlap.kind != "interference":
                told[_PRESSED] += [pair] * (overlap.kind == "press fit" and not as_one)
            elif survey.is_accepted(one.number, other.number):
                told[_ACCEPTED] += [pair] * (not as_one)
            elif assumed.excuses(one, other, overlap.depth, near):
                told[_EXCUSED].append(pair)
            else:
                self._interferences[frozenset((one, other))] = _interference(one, other, overlap)
        assumed.lines += [
            f"{what}, the deepest first: {listed(pairs)}." for what, pairs in told.items() if pairs
        ]
        assumed.lines += assumed_threads(
            [pair for pair, overlap in found.items() if overlap.kind == "thread"]
        )
        self.hosts = {
            body: [host for host in hosts if host not in self.bound[body]]
            for body, hosts in sealed_in(near).items()
        }
        locked = [(body, host) for body, hosts in self.hosts.items() for host in hosts]
        for one, other in (*locked, *(() if forcing else map(piece_of, self._interferences))):
            self.bound[one].append(other)
            self.bound[other].append(one)

    def find_link(self, body: Body, other: Body) -> None:
        """Bind two that are chained or hooked, or of which one lies between two collars of the other."""
        pair = frozenset((body, other))
        if pair in self.linked or other in self.bound[body]:
            return
        self.linked[pair] = (
            self._chained(*piece_of(pair)) or self._held(body, other) or self._held(other, body)
        )
        if self.linked[pair]:
            self.bound[body].append(other)
            self.bound[other].append(body)

    def _chained(self, host: Body, body: Body) -> Fault | None:
        if frozenset((body, host)) in self._kinds or not (body.form.is_clean and host.form.is_clean):
            return None
        loops = ([each.outward(loop) for loop in self._handles(each.form)] for each in (body, host))
        margin = 2 * (float(body.form.sag.max() + host.form.sag.max()) + _TOUCHING)
        if (point := link_between(next(loops), next(loops), margin)) is None:
            return None
        text = f"{body.name} and {host.name} are closed loops through each other, as in a chain."
        return Fault("trapped", (body.name, host.name), vector(point), body.size, text)

    def _held(self, body: Body, other: Body) -> Fault | None:
        return self._collared(body, other) or self._hooked(body, other)

    def _hooked(self, hook: Body, ring: Body) -> Fault | None:
        sound = all(each.form.is_clean and not self.assumed.give(each) for each in (hook, ring))
        if not sound or frozenset((hook, ring)) in self._kinds or self.allowance(hook, ring).zones:
            return None
        loops = [ring.outward(loop) for loop in self._handles(ring.form)]
        if not (found := find_hooked(hook, ring, loops, 2 * (self.slack(hook, ring) + _TOUCHING))):
            return None
        text = (
            f"{ring.name} cannot get on or off {hook.name}: the gap in that is {metric(found.gap)}, and "
            f"{ring.name} is a closed loop that is {metric(found.thickness)} or more thick."
        )
        return Fault(
            "trapped", (ring.name, hook.name), vector(found.point), found.thickness - found.gap, text
        )

    def _collared(self, shaft: Body, hub: Body) -> Fault | None:
        kind = self._kinds.get(frozenset((shaft, hub)))
        rigid = not (self.assumed.give(shaft) or self.assumed.give(hub) or shaft in self.assumed.rivets)
        plain = kind == "press fit" or not (kind or self.allowance(shaft, hub).zones)
        if not (rigid and plain and (found := find_collars(shaft, hub))):
            return None
        text = (
            f"{hub.name} cannot get on or off {shaft.name}: its hole is {metric(found.hole)} across, and "
            f"{shaft.name} is {metric(found.collar - found.hole)} or more wider than that on both sides."
        )
        return Fault("trapped", (hub.name, shaft.name), vector(found.point), found.collar - found.hole, text)

    def faults(self) -> list[Fault]:
        return list(self._interferences.values())

    def interfere(self, body: Body, other: Body) -> bool:
        return frozenset((body, other)) in self._interferences

    def must_force(self, body: Body, other: Body) -> bool:
        return (
            self._forcing and self.interfere(body, other) and frozenset((body, other)) not in self._released
        )

    def allowance(self, body: Body, other: Body) -> Allowance:
        return self._survey.allowance(body.form.mesh, other.form.mesh)

    def excuses(self, body: Body, other: Body) -> bool:
        """Whether they may be drawn apart with an overlap that no allowance covers."""
        if body is not self.bodies[body.number]:  # it is bent
            return False
        return self._kinds.get(frozenset((body, other))) == "interference" or self._survey.is_rough(
            body.number, other.number
        )

    def is_threaded(self, body: Body, other: Body) -> bool:
        return self._kinds.get(frozenset((body, other))) == "thread"

    def grips(self, body: Body, other: Body) -> bool:
        return self._kinds.get(frozenset((body, other)), "gear mesh") != "gear mesh"

    def _pair(self, body: Body, other: Body) -> Pair:
        if depth := self.brushing.get(frozenset((body, other))):
            return self.thinner_pair(body, other, depth)
        allowance = self.allowance(body, other)
        if self._forcing and frozenset((body, other)) in self._kinds:
            zones = (*self._teeth(body), *(zone.swapped() for zone in self._teeth(other)))
            allowance = Allowance((*allowance.zones, *zones), allowance.relieved)
        pair = Pair(body.form.mesh, other.form.mesh, allowance)
        if self.excuses(body, other):
            pair.accept(other.pose.inverse() @ body.pose)
        return pair

    def _teeth(self, body: Body) -> list[Zone]:
        """A thread that is drawn off centre overlaps tooth by tooth, and would catch. Booleans decide."""
        zones = []
        for each in (each for each in self.threads(body.form) if not each.internal):
            (root, crest), (low, high) = each.radii, each.heights
            depth = crest - root
            ring = Ring(
                vector(each.origin),
                vector(each.axis),
                (root - depth, crest + depth / 4),
                (low - depth, high + depth),
            )
            zones.append(Zone((ring, _EVERYWHERE)))
        return zones

    def slack(self, body: Body, other: Body) -> float:
        """How deep their true surfaces may be in each other anywhere, since they are faceted."""
        relieved = zip((body, other), self.allowance(body, other).relieved, strict=True)
        sags = sum(float(each.form.sag.max()) for each, is_so in relieved if is_so)
        return sags + self.brushing.get(frozenset((body, other)), 0.0)

    def _caging(self, body: Body, host: Body) -> float:
        """Only for two that are rigid. The host goes without all of it that the part may overlap."""
        pair, zones = frozenset((body, host)), self.allowance(host, body).zones
        if self._kinds.get(pair) == "interference" or self.assumed.give(body) or self.assumed.give(host):
            return 0.0
        form = drilled(host.form, tuple(zone.rings[0] for zone in zones))
        if zones and form is host.form:
            return 0.0
        slack = self.slack(body, host) + 2 * SKIN + (0.0 if zones else self._depths.get(pair, 0.0))
        return caging(
            body, Body(host.number, host.part, form, host.pose), self.openings(form), slack, self.budget
        )

    def slight(self) -> list[tuple[Piece, float]]:
        """The pairs whose overlap has no zone, and is shallow enough to be a fault of their meshes."""
        return [
            (piece_of(pair), depth)
            for pair, depth in self._depths.items()
            if self._kinds[pair] in ("interference", "press fit")
            and self.excuses(*pair)
            and all(depth < min(_SLIGHT * body.size, thickness_of(body.form.surface) / 6) for body in pair)
        ]

    def release(self, body: Body, other: Body, depth: float) -> None:
        """Let two that interfere be parted. With a `depth`, they may brush past each other by so much."""
        self._released.add(frozenset((body, other)))
        if not self._forcing and self.interfere(body, other):
            self.bound[body].remove(other)
            self.bound[other].remove(body)
        if depth:
            self.brushing[frozenset((body, other))] = depth
            self.pair.cache_clear()

    def thinner_pair(self, body: Body, other: Body, depth: float) -> Pair:
        meshes = (self._drawn_in(each.form.mesh, depth / 2) for each in (body, other))
        pair = Pair(next(meshes), next(meshes), self.allowance(body, other))
        pair.accept(other.pose.inverse() @ body.pose)
        return pair

    def _threads(self, form: Form) -> list[ToothedRing]:
        return find_threads(form.mesh) if form.may_be_threaded else []

    def block_of(self, piece: Piece, present: Mask, shifting: bool = False) -> Piece:
        """It, with all that it can never be parted from. For `shifting`, less what is only linked."""
        found = dict.fromkeys(waiting := list(piece))
        while waiting:
            body = waiting.pop()
            more = [other for other in self.bound[body] if present[other.number] and other not in found]
            more = [other for other in more if not (shifting and self.linked.get(frozenset((body, other))))]
            found |= dict.fromkeys(more)
            waiting += more
        return piece if len(found) == len(piece) else piece_of(found)

    def spend_on(self, body: Body, other: Body) -> None:
        """For a test of one pose, whose kernel keeps no count."""
        self.budget.spend(4 * min(len(body.form.surface.faces), len(other.form.surface.faces)))

    def is_in(self, body: Body, other: Body) -> bool:
        return self.pair(body, other).crossing(other.pose.inverse() @ body.pose) is not None

    def touch(self, body: Body, other: Body) -> bool:
        return self.gap(body, other, IDENTITY, _TOUCHING) < _TOUCHING

    def gap(self, body: Body, other: Body, motion: Pose, within: float) -> float:
        """Between their true surfaces. Past `within` it is infinite."""
        self.spend_on(body, other)
        found = body.form.tree.gap(other.form.tree, other.pose.inverse() @ motion @ body.pose, within)
        return found.distance if found else math.inf

    def run(
        self,
        body: Body,
        other: Body,
        direction: Floats,
        motion: Pose = IDENTITY,
        other_motion: Pose = IDENTITY,
        enough: float = 0.0,
    ) -> Stop:
        """How far one goes before it rests on the other, and where, in the world."""
        there, pair = other_motion @ other.pose, self.pair(body, other)
        back = there.inverse()
        pose, way = back @ motion @ body.pose, back.turn(vector(direction))
        stop = sweep(pair, pose, way, enough)
        self.budget.spend(stop.work)
        # The surfaces that are swept were drawn in, so the true ones met a little sooner.
        inset = SKIN + sum(max(GIVE, GIVE_OF_SIZE * each.size) for each in (body, other))
        distance = max(stop.distance - inset, 0.0)
        rigid = body not in self.assumed.flexible and other not in self.assumed.flexible
        if (
            pair.depth
            and rigid
            and self._ploughs(body, other, np.array(other_motion.inverse().turn(vector(direction))))
        ):
            still_in = self.gap(body, other, other_motion.inverse() @ motion, 1e-7) < 1e-7
            distance = 0.0 if still_in or motion == other_motion else distance
        return Stop(distance, there.apply(stop.point))

    def _ploughs(self, body: Body, other: Body, direction: Floats) -> bool:
        """Whether, of two that overlap, the more slender would cut a new way through the other.

        A shaft in a hub whose hole was never cut may only slide along itself. A wheel that is drawn a little
        into its rail may roll on.
        """
        guest, host = sorted(
            (body, other), key=lambda each: np.sort(np.ptp(each.form.tree.points, axis=0))[1]
        )
        normals = self._sunk(guest, host)
        return bool((normals @ direction * (1 if guest is body else -1) > _LEADING).any())

    def _sunk_normals(self, guest: Body, host: Body) -> Floats:
        points, normals = surface_points(guest.form.surface, _SAMPLES)
        inside = host.contains(guest.outward(points))
        deep = host.nearest(guest.outward(points[inside]))[0] > _SUNK * thickness_of(guest.form.surface)
        return normals[inside][deep] @ guest.rotation.T
