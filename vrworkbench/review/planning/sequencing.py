"""Choose what comes out next: what a fitter would put in last, and by the simplest search that frees it."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.errors import WorkbenchError
from vrworkbench.geometry.surface import unit
from vrworkbench.review.budget import SECOND, Budget, OutOfTime
from vrworkbench.review.checking.verdict import Fault
from vrworkbench.review.fasteners.grips import grip_faults
from vrworkbench.review.fasteners.reach import ToolReach
from vrworkbench.review.planning.assumptions import Piece, piece_of
from vrworkbench.review.planning.backing_off import backed_off, sunk_catches, swung_links
from vrworkbench.review.planning.couples import Couples
from vrworkbench.review.planning.cranking import Cranks
from vrworkbench.review.planning.detours import QUICK, THOROUGH
from vrworkbench.review.planning.directions import Ways, up_of
from vrworkbench.review.planning.fits import Fits
from vrworkbench.review.planning.groups import Groups
from vrworkbench.review.planning.habits import Habits
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.pressing import pressing
from vrworkbench.review.planning.searches import Exit, Searches
from vrworkbench.review.planning.shifting import Shifter
from vrworkbench.review.planning.slight import release_slight
from vrworkbench.review.planning.spreading import spreading
from vrworkbench.review.planning.steps import Steps
from vrworkbench.review.planning.sub_assemblies import Level, steps_of
from vrworkbench.review.planning.trapping import Stuck, diagnose
from vrworkbench.review.planning.verifying import Verifier
from vrworkbench.review.planning.wording import listed
from vrworkbench.review.planning.working import Linkages
from vrworkbench.scene.guide import Plan, Step
from vrworkbench.scene.model import Scene

SEARCH_WORK = 90 * SECOND  # for all that takes more than one straight move
PAIR_WORK = 330 * SECOND  # more for two parts alone, which are a puzzle; but hardly any in a quick look

_FIRST_ROUND, _GROWTH = SECOND // 8, 3  # each group's work in six freedoms
_SHIFTING = SECOND // 2  # for each of many parts, before turns are tried
_LONG_ROUND = 4  # from which a part must get clear of each stopper alone, before anything else is tried
_USUAL_PARTS = 110  # more parts get a budget in proportion
_MOST_BUDGETS = 2.5  # so that the work ends before the default time limit does
_FEW = 12
_MOST_EXPLORED_GROUPS = 8

Captives = Callable[[Obstacles, ToolReach, list[Piece], Mask], Iterator[Exit]]


def _unmirrored(blocks: list[Piece], present: Mask) -> list[Piece]:
    """Of the last two, only the smaller need move."""
    if len(blocks) == 2 and sum(map(len, blocks)) == present.sum():
        blocks.remove(max(blocks[::-1], key=lambda block: round(block[0].size, 6)))
    return blocks


class Sequencer:
    def __init__(
        self, scene: Scene, bodies: list[Body], budget: Budget, effort: float, forcing: bool
    ) -> None:
        down, up = unit(np.array(scene.gravity)), up_of(scene)
        self._bodies, self._budget, self._work_left = (
            bodies,
            budget,
            effort * SEARCH_WORK * min(max(len(bodies) / _USUAL_PARTS, 1), _MOST_BUDGETS),
        )
        if len(bodies) == 2:
            self._work_left += min(effort, 1) ** 2 * PAIR_WORK
        self._work = self._work_left
        self._ways = Ways(bodies, scene.mates, up)
        self._fits = fits = Fits(scene, bodies, self._ways.near, budget, forcing)
        self._obstacles = Obstacles(fits, self._ways)
        verifier = self._verifier = Verifier(self._obstacles)
        cranks = Cranks(scene, self._obstacles)
        self._searches = Searches(self._obstacles, verifier, cranks, effort)
        self._swung_links = partial(swung_links, cranks)
        self._linkages = Linkages(scene, self._obstacles)
        self._couples = Couples(self._obstacles, self._searches)
        self._in_units = in_units = {body for each in fits.assumed.units for body in each}
        reach = ToolReach(bodies, scene.source, [body.number for body in in_units])
        self._steps = Steps(self._obstacles, verifier, self._searches, reach, cranks, down)
        self._groups = Groups(self._obstacles, self._steps.screwed)
        fasteners = {bodies[number] for number in reach.fasteners} - in_units
        nuts = {body for body in fasteners if reach.fasteners[body.number].kind == "nut"}
        self._habits = Habits(self._obstacles, self._searches, self._groups, self._steps.screwed, nuts)
        self._fasteners, self._mated = piece_of(fasteners), [mate.parts for mate in scene.mates]
        pieces = [*fits.assumed.units, *((body,) for body in bodies if body not in in_units)]
        # Nuts go first, then screws, what is on top, and what is small: people build in the reverse order.
        self._loose = sorted(
            (piece for piece in pieces if not any(body.part.fixed for body in piece)),
            key=lambda piece: (
                piece[0] not in nuts,
                piece[0] not in fasteners,
                -round(min(float((body.box @ up).min()) for body in piece), 4),
                piece[0].size,
            ),
        )
        self._freed = 0

    def close(self) -> None:
        self._verifier.close()

    def plan(self) -> tuple[Plan, tuple[Fault, ...], tuple[str, ...]]:
        whole = Level(list(self._loose), np.ones(len(self._bodies), bool))
        levels, timed_out, count = [whole], False, len(whole.bodies)
        try:
            release_slight(self._obstacles, self._searches.shapes)
            self._habits.survey(self._fasteners, self._mated)
            # The cheapest search comes next, so that a hopeless pair cannot use up the others' budget.
            while going := [level for level in levels if level.loose and not level.finished]:
                self._budget.news = f"Planning: {self._freed:,} of {count:,} parts freed"
                level = min(going, key=lambda level: level.failures)
                if len(level.loose) == 1 and level is not whole:
                    piece = level.loose[0]
                    found = Exit(piece, []), Step(tuple(body.name for body in piece), (), unit=len(piece) > 1)
                elif not (found := self._search(level)):  # type: ignore[assignment]
                    continue
                levels += self._take_out(level, *found)
        except OutOfTime:
            timed_out = True
        self._budget.deadline = np.inf
        stuck = [
            Stuck(
                level.loose,
                level.present,
                level.groups and [group for group in level.groups if not self._couples.splits(group)],
                bool(level.shifter and level.shifter.exhausted),
            )
            for level in levels
            if level.loose
        ]
        blocked_by, trapped, faults = diagnose(self._obstacles, self._searches, stuck, self._steps.doubted)
        # A tool may yet reach, if a part in its way is undecided.
        open_ = blocked_by.keys() - trapped
        goals = {body.name: body.pose for piece in self._loose for body in piece}
        return (
            Plan(steps_of(whole), blocked_by, goals, timed_out, trapped),
            (
                *self._fits.faults(),
                *faults,
                *grip_faults(self._bodies, self._steps.reach, self._in_units),
                *(fault for fault in self._steps.faults if open_.isdisjoint(fault.parts)),
            ),
            (*self._fits.assumed.lines, *self._steps.snaps, *self._steps.reach.assumptions()),
        )

    def follow(self, plan: Plan) -> Plan:
        by_name, searches = {body.name: body for body in self._bodies}, self._searches
        presents: dict[int | None, Mask] = {None: np.ones(len(self._bodies), bool)}
        steps, captives = [], (backed_off, sunk_catches, self._swung_links)
        release_slight(self._obstacles, searches.shapes)
        for index, step in enumerate(plan.steps):
            group, present = piece_of(by_name[name] for name in step.parts), presents[step.within]
            if step.moves:
                access = self._steps.access(group, present, cranking=True)
                if not access.ok and (step.tool or not step.unscrews_from):
                    raise WorkbenchError(access.reason)
                blocks = self._blocks(self._loose, present)
                others = [piece for piece in blocks if piece[0] not in group]
                exits = itertools.chain(
                    filter(None, [self._steps.still_works(step, group, present)]),
                    *(searches.straight(group, present, kind) for kind in ("up", "down", "every")),
                    searches.bent(group, present),
                    searches.riveted(group, present),
                    searches.snapped(group, present),
                    searches.turn(group, present),
                    searches.winding(group, present),
                    searches.cranked(group, present),
                    self._linkages.ways_out([group], present),
                    searches.detour(group, present, THOROUGH),
                    searches.shifted(Shifter(self._obstacles, [group, *others], present, group), SECOND),
                    (
                        out
                        for out in itertools.chain(
                            pressing(searches, self._obstacles, [group, *others], present),
                            *(self._captive(blocks, present, each) for each in captives),
                            spreading(self._obstacles, blocks, present),
                        )
                        if out.group == group
                    ),
                    searches.forced(group, present),
                    searches.explore(group, present, 3 * SECOND),
                )
                made = next(filter(None, (self._steps.make(out, present, access) for out in exits)), None)
                if made is None:
                    blockers = [other.name for other, _ in searches.stoppers[group].most_common()]
                    raise WorkbenchError(
                        f"No way in was found for {listed(step.parts)}, past {listed(blockers)}."
                    )
                step = replace(made, within=step.within)
            steps.append(step)
            presents[index] = self._obstacles.mask(group)
            present &= ~presents[index]
        return replace(plan, steps=tuple(steps))

    def _take_out(self, level: Level, out: Exit, step: Step) -> list[Level]:
        """Gives the sub-assembly, if it is one."""
        taken = self._obstacles.mask(out.group)
        inner = Level([piece for piece in level.loose if taken[piece[0].number]], taken.copy())
        level.present &= ~taken
        level.loose = [piece for piece in level.loose if not taken[piece[0].number]]
        level.steps.append((step, inner if step.is_sub_assembly else None))
        level.failures, level.last, level.out_of_reach, level.shifter, level.groups = 0, out, {}, None, None
        self._freed += 0 if step.is_sub_assembly else len(out.group)
        return [inner] if step.is_sub_assembly else []

    def _search(self, level: Level) -> tuple[Exit, Step] | None:
        """The next of the searches, which are in order from the simplest."""
        searches, present = self._searches, level.present
        blocks = _unmirrored(self._blocks(level.loose, present), present)

        def each(search: Callable[[Piece], Iterator[Exit]], groups: bool = False) -> Iterator[Exit]:
            for group in self._loose_groups(level) if groups else blocks:
                if self._work_left > self._budget.spent - before:
                    yield from search(group)

        def turning(search: Callable[[Piece, Mask], Iterator[Exit]]) -> Iterator[Exit]:
            return each(
                lambda group: iter(()) if self._is_screwed(group, present) else search(group, present)
            )

        def shifting() -> Iterator[Exit]:
            return searches.shifted(
                self._shifter(level), int(min(_SHIFTING * len(blocks), self._work_left / 4))
            )

        def cranking() -> Iterator[Exit]:
            """A mechanism is worked to give their tools room."""
            return iter(list(level.out_of_reach.values()))

        def regardless() -> Iterator[Exit]:
            """They come out as faults."""
            return cranking()

        plain: list[Callable[[], Iterator[Exit]]] = [
            lambda: self._habits.simplest(blocks, level.bodies, present, level.last),
            lambda: (out for block in blocks for out in searches.straight(block, present, "every")),
            lambda: (
                out
                for block in blocks
                for search in (searches.bent, searches.riveted)
                for out in search(block, present)
            ),
        ]
        harder: list[Callable[[], Iterator[Exit]]] = [
            lambda: each(lambda group: searches.detour(group, present, QUICK)),
            lambda: turning(searches.turn),
            lambda: self._together(level),
            lambda: (out for block in blocks for out in searches.forced(block, present)),
            lambda: self._captive(blocks, present, backed_off),
            lambda: pressing(searches, self._obstacles, blocks, present),
            lambda: each(lambda group: searches.snapped(group, present)),
            lambda: each(lambda group: searches.turn(group, present), groups=True),
            lambda: each(lambda group: searches.detour(group, present, QUICK), groups=True),
            cranking,
            lambda: self._bind_links(level, blocks),
            lambda: turning(searches.winding),
            lambda: each(lambda group: searches.cranked(group, present)),
            lambda: self._linkages.ways_out(blocks, present) if self._work_left > 0 else iter(()),
            lambda: self._captive(blocks, present, self._swung_links),
            lambda: self._round(level, blocks, 0),
            lambda: self._captive(blocks, present, sunk_catches),
            lambda: spreading(self._obstacles, blocks, present),
            regardless,
            lambda: each(lambda group: searches.detour(group, present, THOROUGH)),
        ]
        if len(blocks) > _FEW:  # among many parts, splitting them is far quicker than a search for each
            plain += [harder.pop(2), harder.pop(2)]
            harder.insert(1, shifting)
        number, before, listed_ = level.failures, self._budget.spent, [*plain, *harder]
        level.failures += 1
        search = listed_[number] if number < len(listed_) else None
        exits, found = search() if search else self._round(level, blocks, number - len(listed_) + 1), None
        for out in exits:
            worked = search is cranking or bool(out.carried or out.shifts)
            access = self._steps.access(out.group, present, worked, out.shifts)
            if not (access.ok or search is regardless):
                if out.group not in level.out_of_reach:  # a late search may be the first to free it
                    level.failures = min(level.failures, listed_.index(regardless))
                level.out_of_reach.setdefault(out.group, out)
            elif step := self._steps.make(out, present, access):
                found = out, step
                break
        if number >= len(plain):
            self._work_left -= self._budget.spent - before
        return found

    def _is_screwed(self, group: Piece, present: Mask) -> bool:
        """A screw and its nut, whose thread lets them go at any angle, so that no turn would help."""
        partners = (other for other in self._ways.near[group[0]] if present[other.number])
        return group[0] in self._fasteners and any(
            other in self._fasteners and self._fits.is_threaded(group[0], other) for other in partners
        )

    def _blocks(self, loose: list[Piece], present: Mask, shifting: bool = False) -> list[Piece]:
        """The least sets that may move: pieces, with those that can never be parted from them."""
        blocks: dict[Piece, None] = {}
        movable = {body for piece in loose for body in piece if present[body.number]}
        for piece in loose:
            block = self._fits.block_of(piece, present, shifting)
            if movable.issuperset(block):
                blocks[block] = None
        if len(loose) > 1:
            return [block for block in blocks if len(block) < present.sum()]
        return list(blocks)

    def _shifter(self, level: Level) -> Shifter:
        if not level.shifter:
            pieces = _unmirrored(self._blocks(level.loose, level.present, shifting=True), level.present)
            level.shifter = Shifter(self._obstacles, pieces, level.present)
        return level.shifter

    def _together(self, level: Level) -> Iterator[Exit]:
        for group, way in self._groups.straight(level.bodies, level.present):
            if not self._searches.fails((group, way), level.present):
                yield self._searches.along(group, way, level.present)

    def _bind_links(self, level: Level, blocks: list[Piece]) -> Iterator[Exit]:
        """Parts that are linked are one block from then on, for which the searches begin again."""
        for body in (body for block in blocks for body in block):
            for other in self._ways.near[body]:
                if level.present[other.number]:
                    self._fits.find_link(body, other)
        if any(self._fits.block_of(block, level.present) != block for block in blocks):
            level.failures, level.shifter, level.groups = 0, None, None
        return iter(())

    def _captive(self, blocks: list[Piece], present: Mask, search: Captives) -> Iterator[Exit]:
        exits = search(self._obstacles, self._steps.reach, blocks, present)
        return (out for out in exits if not self._searches.fails(out.attempt, present))

    def _loose_groups(self, level: Level) -> list[Piece]:
        if level.groups is None:
            blocks = self._blocks(level.loose, level.present)
            level.groups = [
                group for group in self._groups.loose(level.bodies, level.present) if group not in blocks
            ]
        return level.groups

    def _round(self, level: Level, blocks: list[Piece], number: int) -> Iterator[Exit]:
        """Shift parts aside, and search in six freedoms, with more work in each round."""
        searches, present, work = self._searches, level.present, _FIRST_ROUND * _GROWTH**number
        until, couples = self._budget.spent + self._work_left, self._couples
        level.shifter = self._shifter(level)
        if number < _LONG_ROUND:
            yield from searches.shifted(level.shifter, int(min(work * len(blocks) // 2, self._work_left)))
        for block in blocks if number else ():
            if self._budget.spent < until and not couples.is_locked(block):
                couples.search(block, blocks, present, min(work, int(until - self._budget.spent)))
        if number >= _LONG_ROUND and (left := int(until - self._budget.spent)) > 0:
            yield from searches.shifted(level.shifter, min(work * len(blocks) // 2, left))
        groups = [*blocks, *self._loose_groups(level)[: _MOST_EXPLORED_GROUPS * (number + 1)]]
        if number and level.loose:
            self._budget.news += (
                f"; turning and sliding, with {self._work_left / max(self._work, 1):.0%} of the budget left"
            )
        for group in groups:
            waits = couples.splits(group) or (number >= _LONG_ROUND and couples.is_open(group))
            if (left := int(until - self._budget.spent)) > 0 and not waits:
                yield from searches.explore(
                    group, present, min(work, searches.explorer(group, present).work + left)
                )
        if number:
            open_ = (
                not (couples.splits(group) or searches.explorer(group, present).finished)
                for group in (*blocks, *self._loose_groups(level))
            )
            level.finished = (
                self._budget.spent >= until
                or work > _GROWTH * self._work_left
                or ((level.shifter.exhausted or all(map(couples.is_locked, blocks))) and not any(open_))
            )
