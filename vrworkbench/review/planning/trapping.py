"""Of the parts that stayed, tell those that have no way out from those whose search was cut short."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import networkx
import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.cad.sizes import metric
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.searches import Searches
from vrworkbench.review.planning.wording import listed
from vrworkbench.spatial.vectors import vector

_MOST_NAMED = 6
_WAYS = 12


class Stuck(NamedTuple):
    """What is left of the assembly or of a sub-assembly, with the groups of it that could move at all."""

    pieces: list[Piece]
    present: Mask
    groups: list[Piece] | None
    all_shifts_tried: bool


def diagnose(
    obstacles: Obstacles, searches: Searches, levels: Sequence[Stuck], doubted: Collection[Body]
) -> tuple[dict[str, tuple[str, ...]], tuple[str, ...], list[Fault]]:
    """What blocks each part, which of them are trapped, and a fault for each knot of those."""
    blocked_by: dict[Body, list[Body]] = {}
    trapped: set[Body] = set()
    faults: list[Fault] = []
    for level in levels:
        holds = _Holds(obstacles, searches, level, doubted)
        blocked_by |= {body: holds.blockers[block] for body, block in holds.block_of.items()}
        trapped.update(body for body, block in holds.block_of.items() if block in holds.trapped)
        faults += holds.faults()
    ordered = sorted(blocked_by, key=lambda body: body.number)
    named = {
        body.name: tuple(other.name for other in blocked_by[body] if other is not body)[:_MOST_NAMED]
        for body in ordered
    }
    return named, tuple(body.name for body in ordered if body in trapped), faults


class _Holds:
    """Who holds whom. A block is a piece, with those that can never be parted from it."""

    def __init__(
        self, obstacles: Obstacles, searches: Searches, level: Stuck, doubted: Collection[Body]
    ) -> None:
        self._obstacles, self._present, fits = obstacles, level.present, obstacles.fits
        self.block_of = {
            body: fits.block_of(piece, level.present) for piece in level.pieces for body in piece
        }
        blocks = list(dict.fromkeys(self.block_of.values()))
        self._explorers = searches.explorers
        self.blockers: dict[Piece, list[Body]] = {}
        self._resolutions: dict[Piece, float] = {}
        self._touched: dict[Piece, set[Body]] = {}
        for group in (*blocks, *(level.groups or ())):
            explorer = searches.explorers.get(group)
            if (
                explorer
                and explorer.resolution
                and not explorer.doubted
                and all(body not in doubted for body in group)
            ):
                touched = explorer.mover.touched
                if touched and all(level.present[other.number] for other in touched):
                    self._resolutions[group], self._touched[group] = explorer.resolution, touched
        for block in blocks:
            counts = Counter({other: math.inf for other in block if block not in level.pieces})
            counts.update(searches.stoppers[block])
            if not searches.stoppers[block]:  # it was not searched for, since it only mirrors another
                counts.update(
                    other[0] for other in blocks if not searches.stoppers[other].keys().isdisjoint(block)
                )
            self.blockers[block] = [other for other, _ in counts.most_common() if level.present[other.number]]

        # One other block, or the fixed parts, hold it whatever the rest may do.
        self._roots = [block for block in blocks if block not in level.pieces]
        self._roots += [
            block
            for block in blocks
            if block not in self._roots
            and len({self.block_of.get(other) for other in self._touched.get(block, ())}) == 1
        ]
        certain = {*self._roots}
        certain |= {
            self.block_of[other]
            for block in self._roots
            for other in self._touched.get(block, ())
            if other in self.block_of
        }
        # Else all that it meets must be trapped too, and no group or shift of them may be left to try.
        hopeful = {body for group in level.groups or () if group not in self._resolutions for body in group}
        self.trapped = certain | {
            block
            for block in blocks
            if block in self._touched
            and level.all_shifts_tried
            and level.groups is not None
            and hopeful.isdisjoint(block)
        }
        while freed := {
            block
            for block in self.trapped - certain
            if any(
                other in self.block_of and self.block_of[other] not in self.trapped
                for other in self._touched[block]
            )
        }:
            self.trapped -= freed
        self._pieces = level.pieces

    def faults(self) -> Iterator[Fault]:
        """One for each root, which names what merely lies behind it; and one for a knot that has none."""
        knots = networkx.Graph()
        blocks = sorted(self.trapped, key=lambda block: block[0].number)
        knots.add_nodes_from(blocks)
        for block in blocks:
            others = (self.block_of.get(other) for other in self._touched.get(block, ()))
            knots.add_edges_from((block, other) for other in others if other in self.trapped)
        for knot in networkx.connected_components(knots):
            ordered = [block for block in blocks if block in knot]
            roots = [block for block in ordered if block in self._roots]
            roots = roots or [
                min(ordered, key=lambda block: (len(self._touched.get(block, ())) or math.inf, block[0].size))
            ]
            held = {other for block in roots for other in (*block, *self._touched.get(block, ()))}
            behind = [body for block in ordered for body in block if body not in held]
            for block in roots:
                if block in self._pieces:
                    yield self._fault(block, behind)
                    behind = []
                else:
                    yield from self._sealed(block)

    def _sealed(self, block: Piece) -> Iterator[Fault]:
        for body in block:
            for host in self._obstacles.fits.hosts.get(body, ()):
                if host in block:
                    text = f"{body.name} is sealed in a closed cavity of {host.name}."
                    yield Fault(
                        "trapped", (body.name, host.name), vector(body.box.mean(axis=0)), body.size, text
                    )

        linked = self._obstacles.fits.linked.items()
        yield from (fault for pair, fault in linked if fault and pair.issubset(block))

    def _fault(self, block: Piece, behind: Sequence[Body]) -> Fault:
        """Where it is stopped on its longest straight way."""
        obstacles, rest = self._obstacles, self._present & ~self._obstacles.mask(block)
        directions = obstacles.ways.vectors[obstacles.ways.every(block)[:_WAYS]]
        runs = [(*obstacles.run(block, direction, rest), direction) for direction in directions]
        run, stopper, direction = max(runs, key=lambda each: each[0] if each[1] else -1)
        holders = sorted(self._touched[block], key=lambda other: (other is not stopper, other.number))
        point = vector(np.mean([body.box for body in block], axis=(0, 1)))
        if stopper:
            point = min(obstacles.fits.run(body, stopper, direction) for body in block).point
        run = run if stopper else 0.0
        names = [body.name for body in block]
        explorer, resolution = self._explorers[block], metric(self._resolutions[block])
        text = (
            f"{listed(names)} cannot get in or out past {listed([other.name for other in holders])}: "
            f"it goes {metric(run) if run > 5e-5 else 'nowhere'} in a straight line, and no turn frees it. "
        )
        if explorer.cage:
            text += (
                f"No section of it fits an opening, and it has no other way, at a resolution of {resolution}."
            )
        else:
            text += f"The search ran out of places to go, at a resolution of {resolution}"
            text += (
                f", even with {metric(explorer.widening)} more room all round." if explorer.widening else "."
            )
        if behind:
            text += f" Held in with it: {listed([body.name for body in behind])}."
        parts = dict.fromkeys((*names, *(other.name for other in (*holders, *behind))))
        return Fault("trapped", tuple(parts), point, run, text)
