"""Of the parts that come out easily, which a fitter would have put in last."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

import networkx
import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.detours import QUICK
from vrworkbench.review.planning.groups import Groups
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.searches import Exit, Searches

_MOST_FOR_SUPPORT = 400


class Habits:
    """`screwed` has the parts that each is screwed to."""

    def __init__(
        self,
        obstacles: Obstacles,
        searches: Searches,
        groups: Groups,
        screwed: Mapping[Body, Sequence[Body]],
        nuts: set[Body],
    ) -> None:
        self._obstacles, self._bodies, self._searches = obstacles, obstacles.bodies, searches
        self._groups, self._screwed, self._nuts = groups, screwed, nuts
        self._joints = networkx.Graph()  # of parts by number
        self._fastened: list[Piece] = []

    def survey(self, fasteners: Piece, mated: Iterable[Sequence[str]]) -> None:
        """Find which parts are mated, screwed or bound to each other, or touch."""
        numbers, fits = {body.name: body.number for body in self._bodies}, self._obstacles.fits
        joints = self._joints = networkx.Graph([[numbers[name] for name in names] for names in mated])
        for body in self._bodies if len(self._bodies) <= _MOST_FOR_SUPPORT else ():
            near = (other for other in self._obstacles.ways.near[body] if other.number > body.number)
            touching = (
                other
                for other in near
                if not joints.has_edge(body.number, other.number) and fits.touch(body, other)
            )
            held = [*self._screwed.get(body, ()), *fits.bound[body], *touching]
            joints.add_edges_from((body.number, other.number) for other in held)
        self._fastened = self._groups.fastened(fasteners) if fasteners else []

    def simplest(
        self, blocks: list[Piece], loose: list[Body], present: Mask, last: Exit | None
    ) -> Iterator[Exit]:
        """Straight ways. But a nut that has none still comes off before its bolt, and its like next."""
        free = {block[0] for block in blocks if len(block) == 1} & self._nuts

        def detours(nuts: Iterable[Body]) -> Iterator[Exit]:
            for nut in (nut for nut in nuts if nut in free):
                yield from self._searches.detour((nut,), present, QUICK)

        if last and last.attempt == (last.group, QUICK):
            yield from detours(block[0] for block in blocks if block[0].form is last.group[0].form)
        for out in self._straight(blocks, loose, present, last):
            yield from detours(self._screwed.get(out.group[0], ()) if len(out.group) == 1 else ())
            yield out

    def _straight(
        self, blocks: list[Piece], bodies: list[Body], present: Mask, last: Exit | None
    ) -> Iterator[Exit]:
        """For choice one like the last; else one that holds nothing in place, and does not go down."""
        searches, apart, loose = self._searches, set[Body](), self._obstacles.mask(bodies)
        way = last.attempt[1] if last and isinstance(last.attempt, tuple) else None
        # A sub-assembly is on the bench already, and is not split again for the sake of a few parts.
        most = present.sum() * (0.5 if loose.sum() == present.sum() else 1.0)
        for fastened in self._fastened:
            if present[[body.number for body in fastened]].all() and len(fastened) < most:
                apart.update(fastened)
                for group, along in self._groups.whole(fastened, loose, present):
                    if len(group) < most and not searches.fails((group, along), present):
                        yield searches.along(group, along, present)
        supports = self._supports(bodies, present)
        alike = [block for block in blocks if last and block[0].form is last.group[0].form]
        for among in (
            [block for block in blocks if block[0] not in apart],
            [block for block in blocks if block[0] in apart],
        ):
            free = [block for block in among if block[0] not in supports]
            nuts = [block for block in among if block[0] in self._nuts]
            for choice in ([block for block in free if block in alike], nuts, free, among):
                for kind, block in itertools.product(("up", "down"), choice):
                    yield from searches.straight(block, present, kind, way)

    def _supports(self, loose: list[Body], present: Mask) -> set[Body]:
        """The parts without which others would hang in the air; and with none fixed, the largest."""
        left = np.flatnonzero(present).tolist()
        fixed = [number for number in left if self._bodies[number].part.fixed]
        found = set() if fixed else {max(loose[::-1], key=lambda body: round(body.size, 6))}
        if len(left) <= _MOST_FOR_SUPPORT:
            joints = networkx.Graph(self._joints.subgraph(left))
            joints.add_edges_from((-1, number) for number in fixed)
            found |= {self._bodies[number] for number in networkx.articulation_points(joints) if number >= 0}
        return found
