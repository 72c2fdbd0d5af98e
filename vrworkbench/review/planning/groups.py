"""Sub-assemblies: parts that cannot come out one by one but may together, and those best built on a bench."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import networkx

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.planning.assumptions import Piece, piece_of
from vrworkbench.review.planning.levels import least_move
from vrworkbench.review.planning.obstacles import Obstacles

_MOST_WAYS = 24
_MOST_SLIDING_WAYS = 12
_BENCH_WAYS = 8
_LEAST_FOR_BENCH, _CARRIED = 5, 6

Blockers = Callable[[Body, Mask], Iterable[Body]]


class Groups:
    """`screwed` has the parts that each is screwed to. No group is parted from those."""

    def __init__(self, obstacles: Obstacles, screwed: dict[Body, list[Body]]) -> None:
        self._obstacles, self._screwed = obstacles, screwed
        self._bench_ways: dict[Piece, list[int]] = {}
        self._held_by: dict[tuple[Piece, int], list[int]] = {}

    def straight(self, loose: list[Body], present: Mask) -> Iterator[tuple[Piece, int]]:
        """Parts that go straight out together, with their way: by the likeliest way, the fewest first."""
        ways = self._obstacles.ways
        for way in sorted(ways.every(loose)[:_MOST_WAYS], key=ways.downward):
            found = self._closed([[body] for body in loose], loose, present, partial(self._blockers, way))
            yield from ((group, way) for group in sorted(dict.fromkeys(found), key=len))
            yield from ((group, way) for group in self._with_rings(loose, present, way))

    def _with_rings(self, loose: list[Body], present: Mask, way: int) -> Iterator[Piece]:
        """A plug is unscrewed with the O-ring that it carries."""
        obstacles = self._obstacles
        rings = obstacles.fits.assumed.flexible.keys()
        seeds = [[body] for body in loose if self._screwed.get(body) and rings & obstacles.ways.near[body]]
        for seed in seeds:
            for group in self._closed(
                [seed], loose, present, lambda body, among: obstacles.blockers(body, way, among)
            ):
                if len(group) > 1 and rings >= set(group).difference(seed):
                    yield group

    def loose(self, loose: list[Body], present: Mask) -> list[Piece]:
        """Groups that can move a little, the scene's own sub-assemblies, and all the loose parts as one."""
        named: dict[str | None, list[Body]] = defaultdict(list)
        for body in loose:
            named[body.part.parent].append(body)
        found = dict.fromkeys(
            self._closed([*named.values(), loose], loose, present, self._held, keep_base=False)
        )
        for way in self._obstacles.ways.every(loose)[:_MOST_SLIDING_WAYS]:
            found |= dict.fromkeys(
                self._closed([[body] for body in loose], loose, present, partial(self._pushed, way))
            )
        return sorted((group for group in found if 1 < len(group) < present.sum()), key=len)

    def fastened(self, fasteners: Iterable[Body]) -> list[Piece]:
        """The sets of parts that screws hold together, but for that of the fixed or the largest part."""
        fits, joints = self._obstacles.fits, networkx.Graph(self._screwed)
        for body in fasteners:
            joints.add_edges_from(
                (body, other) for other in self._obstacles.ways.near[body] if fits.touch(body, other)
            )
        joints.add_edges_from((body, other) for body in list(joints) for other in fits.bound[body])
        bases = [body for body in fits.bodies if body.part.fixed] or [
            max(fits.bodies, key=lambda body: body.size)
        ]
        sets = (piece_of(each) for each in networkx.connected_components(joints) if each.isdisjoint(bases))
        return sorted(
            (each for each in sets if len(each) >= _LEAST_FOR_BENCH), key=lambda each: each[0].number
        )

    def whole(self, fastened: Piece, loose: Mask, present: Mask) -> Iterator[tuple[Piece, int]]:
        """It, with the few parts that it would carry along, and a way in which they go straight out."""
        if fastened not in self._bench_ways:
            ways = self._obstacles.ways
            self._bench_ways[fastened] = sorted(ways.every(fastened)[:_BENCH_WAYS], key=ways.downward)
        for way in self._bench_ways[fastened]:
            if (fastened, way) in self._held_by and present[self._held_by[fastened, way]].all():
                continue
            group, others = list(fastened), present & ~self._obstacles.mask(fastened)
            for other in (other for body in group for other in self._blockers(way, body, others)):
                if others[other.number]:
                    others[other.number] = False
                    group.append(other)
                    if (
                        not (loose[other.number] and others.any())
                        or len(group) > 1.5 * len(fastened) + _CARRIED
                    ):
                        self._held_by[fastened, way] = [body.number for body in group]
                        break
            else:
                yield piece_of(group), way

    def _held(self, body: Body, among: Mask) -> Iterator[Body]:
        held = (*self._screwed.get(body, ()), *self._obstacles.fits.bound[body])
        return (other for other in held if among[other.number])

    def _blockers(self, way: int, body: Body, among: Mask) -> Iterator[Body]:
        yield from self._held(body, among)
        yield from self._obstacles.blockers(body, way, among)

    def _pushed(self, way: int, body: Body, among: Mask) -> Iterator[Body]:
        """The parts that it meets as soon as it moves, or once it has taken up some play."""
        yield from self._held(body, among)
        obstacles, play = self._obstacles, 10 * least_move([body])
        for gap, other in obstacles.ahead(body, obstacles.ways.vectors[way], among):
            if gap < play and obstacles.stops(body, other, way) and obstacles.run_to(body, other, way) < play:
                yield other

    def _closed(
        self,
        seeds: Iterable[Sequence[Body]],
        loose: list[Body],
        present: Mask,
        blockers: Blockers,
        keep_base: bool = True,
    ) -> Iterator[Piece]:
        """Each seed with all that it would push along, unless that includes one that stays."""
        stays = present & ~self._obstacles.mask(loose)
        if keep_base and not stays.any():  # moving one side is the same as moving the other the opposite way
            stays[max(loose, key=lambda body: body.size).number] = True
        for seed in seeds:
            if any(stays[body.number] for body in seed):
                continue
            pushers: dict[Body, Body | None] = dict.fromkeys(seed)
            group, others = list(seed), present & ~stays & ~self._obstacles.mask(seed)
            for body in group:
                if any(blockers(body, stays)):
                    held: Body | None = body
                    while held:
                        stays[held.number], held = True, pushers[held]
                    break
                for other in blockers(body, others):
                    if other not in pushers:
                        others[other.number], pushers[other] = False, body
                        group.append(other)
            else:
                yield piece_of(group)
