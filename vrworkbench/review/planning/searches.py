"""The kinds of search for a group's way out. A failure is remembered until a part that caused it has gone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.fasteners.sections import round_axes
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.budget import SECOND
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.bending import bent_bodies, gives_way
from vrworkbench.review.planning.cranking import Cranks
from vrworkbench.review.planning.detours import Effort, find_detour
from vrworkbench.review.planning.exploring import Explorer
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.obstacles import Obstacles, Search
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.rough import Shapes
from vrworkbench.review.planning.shifting import Shifter
from vrworkbench.review.planning.turning import find_turn
from vrworkbench.review.planning.verifying import Verifier
from vrworkbench.review.planning.winding import find_winding
from vrworkbench.scene.guide import Shift
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_CONFIRMING = 8 * SECOND
_BENT_WAYS = 8
_MOST_SPRUNG = 3
_ALONG = 0.999


class Exit(NamedTuple):
    """`attempt` names the search that found it. `springs` are the pairs that pass because the first bends."""

    group: Piece
    moves: list[Move]
    attempt: object = None
    shifts: tuple[Shift, ...] = ()
    springs: tuple[tuple[Body, Body], ...] = ()
    forced: tuple[tuple[Body, Body], ...] = ()
    carried: tuple[str, ...] = ()  # the parts that turn with it in its first move
    bent: Body | None = None  # the one part of the group, in the shape in which it goes
    working: tuple[Shift, ...] = ()


class Searches:
    """In each, `present` has the group too. `stoppers` counts what has been in each group's straight ways."""

    def __init__(self, obstacles: Obstacles, verifier: Verifier, cranks: Cranks, effort: float) -> None:
        self._cranks, self._confirming = cranks, int(effort * _CONFIRMING)
        self._obstacles, self._verifier, self._ways = obstacles, verifier, obstacles.ways
        self.stoppers: dict[Piece, Counter[Body]] = defaultdict(Counter)
        self.explorers: dict[Piece, Explorer] = {}
        self.shapes = Shapes()
        self._failed: dict[object, list[int]] = {}

    def fail(self, attempt: object, stoppers: Iterable[Body]) -> None:
        self._failed[attempt] = list({stopper.number for stopper in stoppers})

    def fails(self, attempt: object, present: Mask) -> bool:
        return attempt in self._failed and bool(present[self._failed[attempt]].all())

    def _rest(self, group: Piece, present: Mask) -> Mask:
        return present & ~self._obstacles.mask(group)

    def straight(self, group: Piece, present: Mask, kind: str, first: int | None = None) -> Iterator[Exit]:
        """Along its own ways that go "up" or level, or "down"; or "every" way. It prefers the `first`."""
        if self.fails((group, kind), present):
            return
        ways = self._ways.every(group) if kind == "every" else self._ways.likely(group)
        ways = [way for way in ways if kind == "every" or self._ways.downward(way) == (kind == "down")]
        rest, stoppers = self._rest(group, present), []
        for way in sorted(ways, key=lambda way: (self._ways.downward(way), way != first)):
            if not self.fails((group, way), present):
                blockers = (other for body in group for other in self._obstacles.blockers(body, way, rest))
                if stopper := next(blockers, None):
                    self.fail((group, way), [stopper])
                    self.stoppers[group][stopper] += 1
                else:
                    yield self.along(group, way, present)
            if self.fails((group, way), present):
                stoppers.append(self._failed[group, way])
        if len(stoppers) == len(ways):
            self._failed[group, kind] = list({number for each in stoppers for number in each})

    def along(self, group: Piece, way: int, present: Mask) -> Exit:
        clear = self._obstacles.way_clear(group, self._ways.vectors[way], self._rest(group, present))
        return Exit(group, [clear], (group, way))

    def bent(self, group: Piece, present: Mask) -> Iterator[Exit]:
        """A ring or a spring, in a straight line once it has been bent."""
        body, fits, rest = group[0], self._obstacles.fits, self._rest(group, present)
        if (
            len(group) > 1
            or not (shape := fits.assumed.flexible.get(body))
            or self.fails((group, "bent"), present)
        ):
            return
        near, stoppers = [other for other in self._ways.near[body] if rest[other.number]], set()
        for bent in bent_bodies(body, shape):
            if other := next((other for other in near if fits.is_in(bent, other)), None):
                stoppers.add(other)
                continue
            for way in sorted(self._ways.every(group)[:_BENT_WAYS], key=self._ways.downward):
                direction = self._ways.vectors[way]
                others = [fits.bodies[number] for number in np.flatnonzero(rest).tolist()]
                if other := next(
                    (
                        each
                        for each in others
                        if fits.run(bent, each, direction, enough=np.inf).distance < np.inf
                    ),
                    None,
                ):
                    stoppers.add(other)
                    continue
                sprung = tuple((body, other) for other in self._obstacles.blockers(body, way, rest))
                yield self.along(group, way, present)._replace(
                    attempt=(group, "bent"), springs=sprung, bent=bent
                )
                return
        self.fail((group, "bent"), stoppers)

    def riveted(self, group: Piece, present: Mask) -> Iterator[Exit]:
        """A rivet, along itself, as it went in before it was closed."""
        body, rest, stoppers = group[0], self._rest(group, present), set[Body]()
        held = self._obstacles.fits.assumed.rivets.get(body)
        if len(group) > 1 or not held or self.fails((group, "riveted"), present):
            return
        axes = [body.rotation @ frame[:3, 2] for frame in round_axes(body.form.surface)]
        if not axes:  # a split pin's legs are bent, so its hole tells
            holes = (row for other in held for row in self._ways.rounds(other))
            axes = [axis for point, axis in holes if _runs_along(body, point, axis)]
        for way in self._ways.likely(group):
            if any(abs(axis @ self._ways.vectors[way]) > _ALONG for axis in axes):
                met = list(self._obstacles.blockers(body, way, rest))
                direction = self._ways.vectors[way]
                drawn = Pose(
                    vector(direction * 1.02 * np.ptp(body.outward(body.form.surface.vertices) @ direction))
                )
                beyond = self._obstacles.run(group, direction, rest, drawn, np.inf)[1]
                stoppers |= {*met, beyond or body}
                if set(met) <= set(held) and not beyond:
                    out = self.along(group, way, present)
                    yield out._replace(
                        attempt=(group, "riveted"), springs=tuple((body, each) for each in met)
                    )
        self.fail((group, "riveted"), stoppers - {body})

    def snapped(self, group: Piece, present: Mask) -> Iterator[Exit]:
        """In a straight line, past hooks or soft parts that give way."""
        if self.fails((group, "snapped"), present):
            return
        obstacles, rest, stoppers = self._obstacles, self._rest(group, present), set()

        def is_free(hooked: Body, point: Floats) -> bool:
            near = (each for each in self._ways.near[hooked] if present[each.number])
            stoppers.update(behind := [each for each in near if each.contains(point[None])[0]])
            return not behind

        for way in sorted(self._ways.every(group)[:_BENT_WAYS], key=self._ways.downward):
            out, springs = self.along(group, way, present), list[tuple[Body, Body]]()
            for body, other in ((own, met) for own in group for met in obstacles.blockers(own, way, rest)):
                soft = None
                if len(springs) < _MOST_SPRUNG and other not in obstacles.fits.bound[body]:
                    soft = gives_way(
                        self._verifier, obstacles.fits.assumed, body, other, out.moves[0], is_free
                    )
                if soft is None:
                    stoppers.add(other)
                    break
                springs.append((soft, other if soft is body else body))
            else:
                if springs:
                    yield out._replace(attempt=(group, "snapped"), springs=tuple(springs))
                    return
        self.fail((group, "snapped"), stoppers)

    def forced(self, group: Piece, present: Mask) -> Iterator[Exit]:
        """In a straight line, through parts with which it interferes: that fault is to hide no other."""
        fits, rest = self._obstacles.fits, self._rest(group, present)
        pairs = tuple(
            (body, other)
            for body in group
            for other in self._ways.near[body]
            if rest[other.number] and fits.must_force(body, other)
        )
        rest &= ~self._obstacles.mask([other for _, other in pairs])
        for way in self._ways.likely(group) if pairs else ():
            if not self.fails((group, way, "forced"), present) and not any(
                any(self._obstacles.blockers(body, way, rest)) for body in group
            ):
                yield self.along(group, way, present)._replace(attempt=(group, way, "forced"), forced=pairs)

    def turn(self, group: Piece, present: Mask) -> Iterator[Exit]:
        return self._once(group, present, "turn", lambda rest: find_turn(Mover(self._obstacles, group, rest)))

    def winding(self, group: Piece, present: Mask) -> Iterator[Exit]:
        return self._once(
            group,
            present,
            "winding",
            lambda rest: find_winding(Mover(self._obstacles, group, rest), self.shapes, self._verifier),
        )

    def cranked(self, group: Piece, present: Mask) -> Iterator[Exit]:
        return self._once(group, present, "cranked", lambda _: self._cranks.way_out(group, present))

    def detour(self, group: Piece, present: Mask, effort: Effort) -> Iterator[Exit]:
        return self._once(
            group, present, effort, lambda rest: find_detour(self._obstacles, group, rest, effort)
        )

    def shifted(self, shifter: Shifter, work: int) -> Iterator[Exit]:
        return (Exit(piece, found.moves or [], shifts=found.shifts) for piece, found in shifter.search(work))

    def _once(
        self, group: Piece, present: Mask, kind: object, search: Callable[[Mask], Search]
    ) -> Iterator[Exit]:
        if not self.fails((group, kind), present):
            found = search(self._rest(group, present))
            if found.moves:
                yield Exit(group, found.moves, (group, kind), found.shifts, carried=found.carried)
            else:
                self.fail((group, kind), found.stoppers)

    def explorer(self, group: Piece, present: Mask) -> Explorer:
        """The one that has begun, unless a part that it met has gone."""
        known = self.explorers.get(group)
        if known is None or not known.keep_to(present):
            known = self.explorers[group] = self.begin(group, present)
        return known

    def begin(self, group: Piece, present: Mask) -> Explorer:
        mover = Mover(self._obstacles, group, self._rest(group, present))
        return Explorer(mover, self.shapes, self._confirming)

    def explore(self, group: Piece, present: Mask, work: int) -> Iterator[Exit]:
        """Until its explorer has done so much work in all."""
        for moves in self.explorer(group, present).ways(work):
            yield Exit(group, moves, (group, "explore"))


def _runs_along(body: Body, point: Floats, axis: Floats) -> bool:
    arms = body.outward(body.form.surface.vertices) - point
    beside = np.linalg.norm(np.cross(arms.mean(axis=0), axis))
    return bool(beside < body.size / 5 and np.ptp(arms @ axis) > body.size / 2)
