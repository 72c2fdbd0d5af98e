"""A plan reversed into a fitter's steps, with like parts taken together, and its parts list."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.fasteners.reach import Access, ToolReach
from vrworkbench.review.planning.wording import listed
from vrworkbench.scene.guide import Plan, Step
from vrworkbench.spatial.vectors import ZERO, Vector, dot, unit

_MOST_ALIKE = 24


@dataclass
class Item:
    """A row of the parts list. Each of its `pieces` is one part, or the parts of one unit."""

    number: int
    name: str
    description: str
    pieces: list[tuple[Body, ...]]


@dataclass(frozen=True)
class Fitting:
    """One step of the plan. `before` has the parts that it goes onto."""

    index: int
    step: Step
    bodies: tuple[Body, ...]
    before: Mask
    access: Access
    item: Item | None  # a sub-assembly is not in the parts list
    is_screwed: bool
    is_left_loose: bool = False  # until a later step brings what it clamps
    tightened: tuple[str, ...] = ()  # what its tool turns, if that is there already

    @property
    def way_out(self) -> Vector:
        """The direction of its last move, if that is more than a turn."""
        return next((unit(move) for move in self.step.moves[-1:] if any(move)), ZERO)

    def is_like(self, other: "Fitting") -> bool:
        def kind(fitting: Fitting) -> tuple[object, ...]:
            step, access = fitting.step, fitting.access
            flags = (step.needs_holding, bool(step.springs_past), bool(step.forced_past), fitting.is_screwed)
            return (
                step.within,
                len(step.moves),
                *flags,
                fitting.is_left_loose,
                access.ok,
                access.tool,
                access.holding,
            )

        if not (self.item and self.item is other.item and self.step.moves and kind(self) == kind(other)):
            return False
        same_side = dot(self.way_out, other.way_out) > -0.3
        return same_side and not any(
            each.shifts or each.turns_with or each.working or each.tool_shifts
            for each in (self.step, other.step)
        )


@dataclass(frozen=True)
class Work:
    """`start` has the parts that are there before the first step, and `letters` name the sub-assemblies."""

    items: list[Item]
    start: list[Body]
    steps: list[list[Fitting]]
    letters: dict[int, str]


def work_of(plan: Plan, bodies: Sequence[Body], source: str) -> Work:
    named = {body.name: body for body in bodies}
    units = [tuple(named[name] for name in step.parts) for step in plan.steps if step.unit]
    reach = ToolReach(bodies, source, {body.number for piece in units for body in piece})
    levels: dict[int | None, Mask] = {None: np.ones(len(bodies), bool)}
    removals, later = [], set[int]()
    for index, step in enumerate(plan.steps):
        members, present = tuple(named[name] for name in step.parts), levels[step.within]
        numbers = [body.number for body in members]
        access = reach.access(numbers, present, lambda *_, given=step.tool_shifts: given)
        is_screwed = bool(reach.undone(numbers, present))
        ends = {use.fastener for use in access.uses}
        is_loose = is_screwed and not later.isdisjoint(ends)
        later |= set() if is_screwed else ends
        present[numbers] = False
        if step.is_sub_assembly:
            levels[index] = np.isin(np.arange(len(bodies)), numbers)
        removals.append((index, step, members, present.copy(), access, is_screwed, is_loose))
    # What stays includes any parts of a sub-assembly that never came apart.
    stuck = [body for body in bodies if any(present[body.number] for present in levels.values())]
    pieces = [members for _, step, members, *_ in reversed(removals) if not step.is_sub_assembly]
    items = _items([*((body,) for body in stuck), *pieces], reach)
    item_of = {piece: item for item in items for piece in item.pieces}
    numbers_of = {body: item.number for piece, item in item_of.items() for body in piece}
    steps: list[list[Fitting]] = []
    for index, step, members, before, access, is_screwed, is_loose in reversed(removals):
        item = None if step.is_sub_assembly else item_of[members]
        turned = (bodies[use.fastener] for use in access.uses if use.turns)
        tightened = tuple(f"{body.name} (item {numbers_of[body]})" for body in turned if body not in members)
        is_screwed = is_screwed or bool(step.unscrews_from)
        fitting = Fitting(index, step, members, before, access, item, is_screwed, is_loose, tightened)
        if steps and len(steps[-1]) < _MOST_ALIKE and fitting.is_like(steps[-1][0]):
            steps[-1].append(fitting)
        else:
            steps.append([fitting])
    groups = [index for index, step in reversed(list(enumerate(plan.steps))) if step.is_sub_assembly]
    letters = {index: _letters(rank) for rank, index in enumerate(groups)}
    return Work(items, [body for body in bodies if levels[None][body.number]], steps, letters)


def _items(pieces: list[tuple[Body, ...]], reach: ToolReach) -> list[Item]:
    """Pieces of one shape and colour are one item."""
    found: dict[object, list[tuple[Body, ...]]] = {}
    for piece in pieces:
        shape = frozenset(Counter((body.form, body.part.color) for body in piece).items())
        found.setdefault(shape, []).append(piece)
    items, firsts = [], []
    for number, alike in enumerate(found.values(), 1):
        first = alike[0]
        fastener = reach.fasteners.get(first[0].number)
        about = f"One piece, of {len(first)} parts" if len(first) > 1 else fastener.label if fastener else ""
        names = [max(piece, key=lambda body: body.size).name for piece in alike]
        items.append(Item(number, common_name(names), about, alike))
        firsts.append(listed(sorted(names)))
    counts = Counter(item.name for item in items)
    for item, name in zip(items, firsts, strict=True):
        if counts[item.name] > 1:  # its number was all that told it from another
            item.name = name
    return items


def common_name(names: list[str]) -> str:
    """`bolt` for `bolt` and `bolt (2)`. Names that differ by more are listed."""
    for numbering in (r" \(\d+\)$", r"[ _.:-]?\d*( \(\d+\))?$"):
        if len(stems := {re.sub(numbering, "", name, count=1) for name in names}) == 1 < len(names):
            return stems.pop() or min(names)
    return listed(sorted(names))


def _letters(rank: int) -> str:
    """A to Z, then AA."""
    return (_letters(rank // 26 - 1) if rank >= 26 else "") + chr(ord("A") + rank % 26)
