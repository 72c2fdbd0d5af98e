"""A plan for taking an assembly apart, and whether it is guiding people to put it together."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from vrworkbench.errors import InputError
from vrworkbench.files.settings import Settings, read_settings
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, Vector, vector

FORMAT = 1
MAX_PLANNED_PARTS = 10_000
MAX_MOVES = 2_000
MAX_TURN = 10_000.0  # radians in one move: a long lead screw takes a few thousand

_FURTHEST = 1e6
_AGAIN = "Make the plan again with: vrworkbench plan SCENE -o FOLDER"
_LISTS, _FLAGS = ("unscrews_from", "springs_past", "forced_past", "turns_with"), ("unit", "needs_holding")
_TOOLS = ("tool", "holding_tool")


class Turn(msgspec.Struct, frozen=True, array_like=True):
    """`by` is the axis times the angle. It goes `about` a point, which the move carries in a line."""

    by: Vector = ZERO
    about: Vector = ZERO


class Shift(msgspec.Struct, frozen=True, omit_defaults=True):
    """Other parts move aside, `after` so many of a step's own moves. They go back once its parts are out.

    Or some of its own parts move first and go along so, as a captive screw that is backed off does.
    """

    parts: tuple[str, ...]
    move: Vector
    turn: Turn = Turn()
    after: int = 0


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """A part, a unit or a sub-assembly comes out by moves in the world frame; the last takes it clear.

    `turns` has one for each move, or none. A sub-assembly is then taken apart by itself, in steps that have
    its step's index as `within`. The last of its parts has no moves.
    """

    parts: tuple[str, ...]
    moves: tuple[Vector, ...]
    within: int | None = None
    unscrews_from: tuple[str, ...] = ()
    turns: tuple[Turn, ...] = ()
    shifts: tuple[Shift, ...] = ()
    springs_past: tuple[str, ...] = ()  # it is flexible, and is bent to get past these
    forced_past: tuple[str, ...] = ()  # it has an interference with these
    unit: bool = False  # its parts are one piece, bought or welded
    tool: str | None = None
    holding_tool: str | None = None  # on the other end of a nut and bolt
    needs_holding: bool = False  # when it has just been put in, gravity would take it out of place
    clearance: float | None = None  # the least to what it passes, if it passes anything
    turns_with: tuple[str, ...] = ()  # these make its first move too, and go back once it is out
    tool_shifts: tuple[Shift, ...] = ()  # that give its tools room, each undone after use
    # The links of a mechanism that is first worked. Those with the same `after` move at once, input first.
    # If one has the step's own parts, its shifts are the step's first moves. The rest go back once it is out.
    working: tuple[Shift, ...] = ()

    @property
    def backed_off(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.shifts for name in each.parts if name in self.parts))

    @property
    def aside(self) -> tuple[Shift, ...]:
        """The shifts of parts that stay."""
        return tuple(each for each in self.shifts if each.parts[0] not in self.parts)

    @property
    def worked_moves(self) -> int:
        """So many of its first moves are made with its link."""
        return sum(self.parts[0] in each.parts for each in self.working)

    @property
    def is_sub_assembly(self) -> bool:
        return len(self.parts) > 1 and not self.unit


class Plan(msgspec.Struct, frozen=True, omit_defaults=True):
    """`goals` has the assembled pose of every part that is not fixed."""

    steps: tuple[Step, ...] = ()
    blocked_by: dict[str, tuple[str, ...]] = {}
    goals: dict[str, Pose] = {}
    timed_out: bool = False
    trapped: tuple[str, ...] = ()  # those of the blocked parts that have no way out

    @property
    def order(self) -> list[str]:
        """The parts that were freed, first removed first."""
        return [name for step in self.steps if not step.is_sub_assembly for name in step.parts]

    @property
    def blocked(self) -> list[str]:
        return list(self.blocked_by)

    @property
    def undecided(self) -> list[str]:
        return [name for name in self.blocked_by if name not in self.trapped]

    def cores(self) -> dict[int, tuple[str, ...]]:
        """For each sub-assembly's step, what its other parts go onto: its last, or those that are stuck."""
        moved = {(step.within, name) for step in self.steps if step.moves for name in step.parts}
        return {
            index: tuple(name for name in step.parts if (index, name) not in moved)
            for index, step in enumerate(self.steps)
            if step.is_sub_assembly
        }


def with_step_moved(plan: Plan, index: int, past: int) -> Plan:
    """A step, with those of its sub-assembly, goes to the other side of one that is `within` the same."""
    inner: dict[int | None, list[int]] = defaultdict(list)
    for number, step in enumerate(plan.steps):
        inner[step.within].append(number)
    order = inner[plan.steps[index].within]
    place = order.index(past)
    order.remove(index)
    order.insert(place, index)
    steps: list[Step] = []
    waiting: list[tuple[int | None, int]] = [(None, number) for number in reversed(inner[None])]
    while waiting:
        within, number = waiting.pop()
        waiting += [(len(steps), each) for each in reversed(inner[number])]
        steps.append(replace(plan.steps[number], within=within))
    return replace(plan, steps=tuple(steps))


class Guidance(msgspec.Struct, frozen=True, omit_defaults=True):
    plan: Plan | None = None
    on: bool = False


def check_plan(plan: Plan, movable: Container[str]) -> None:
    """Raises InputError unless it is whole in itself, and moves only these parts."""
    if len(plan.goals) > MAX_PLANNED_PARTS or len(plan.steps) > 2 * MAX_PLANNED_PARTS:
        raise InputError(f"a plan is limited to {MAX_PLANNED_PARTS:,} parts. Plan a sub-assembly at a time.")
    for name, goal in plan.goals.items():
        if name not in movable:
            raise InputError(f'part "{name}" is fixed, or is not in the scene. {_AGAIN}')
        if not (math.hypot(*goal.position) <= _FURTHEST and abs(math.hypot(*goal.rotation) - 1) < 1e-3):
            raise InputError(f'part "{name}": its goal is not a pose. {_AGAIN}')
    left: dict[int | None, set[str]] = {None: set(plan.goals)}
    for index, step in enumerate(plan.steps):
        place = f"step {index + 1}"
        if step.within not in left:
            raise InputError(
                f'{place}: "within" must be an earlier step that takes out several parts. {_AGAIN}'
            )
        for name in step.parts:
            if name not in left[step.within]:
                raise InputError(f'{place}: there is no movable part "{name}" to take out by then. {_AGAIN}')
            left[step.within].remove(name)
        if not step.parts or not (step.moves or (step.within is not None and not step.is_sub_assembly)):
            raise InputError(f"{place}: it needs parts and moves. {_AGAIN}")
        _check_moves(step, place, left[step.within])
        if step.is_sub_assembly:
            left[index] = set(step.parts)
    for index, core in plan.cores().items():
        if not core:
            raise InputError(f"step {index + 1}: one of its parts must stay, with moves = []. {_AGAIN}")


def _check_moves(step: Step, place: str, others: set[str]) -> None:
    if len(step.turns) not in (0, len(step.moves)):
        raise InputError(f"{place}: give as many turns as moves, or none.")
    moves = [
        *zip(step.moves, step.turns or [Turn()] * len(step.moves), strict=True),
        *((shift.move, shift.turn) for shift in (*step.shifts, *step.tool_shifts, *step.working)),
    ]
    if len(moves) > MAX_MOVES or not all(
        0 < math.hypot(*move, *turn.about, *turn.by) <= _FURTHEST
        and any((*move, *turn.by))
        and math.hypot(*turn.by) <= MAX_TURN
        for move, turn in moves
    ):
        raise InputError(f"{place}: give up to {MAX_MOVES:,} moves in metres, none of length 0.")
    if not all(
        (shift.parts and others.issuperset(shift.parts) and 0 <= shift.after < len(step.moves))
        or (shift.parts and set(shift.parts) < set(step.parts) and step.moves and not shift.after)
        for shift in step.shifts
    ):
        raise InputError(
            f"{place}: a shift must move parts that stay, before the step's last move; or some of its own, "
            f"before its first. {_AGAIN}"
        )
    links = (*step.tool_shifts, *step.working)
    if step.working and (step.shifts or step.turns_with or step.worked_moves >= len(step.moves)):
        raise InputError(f"{place}: working goes before the step's last move, with no other shift. {_AGAIN}")
    turned = {*step.turns_with, *(name for shift in links for name in shift.parts)}
    if not all(shift.parts for shift in links) or not turned <= others | set(step.parts):
        raise InputError(f"{place}: only parts that are there can be turned. {_AGAIN}")
    if step.turns_with and (len(step.moves) < 2 or not others.issuperset(step.turns_with)):
        raise InputError(f"{place}: turns_with is for parts that stay, before the step's last move. {_AGAIN}")


def read_guidance(scene_file: Settings, goals: dict[str, Pose]) -> Guidance:
    """From the plan file that a scene file names, if it does. `goals` has every part that is not fixed."""
    if "plan" not in scene_file:
        return Guidance()
    file = read_settings(scene_file.path("plan"))
    file.version(FORMAT)
    file.allow(("format", "step", "blocked"))
    steps = tuple(map(_read_step, file.tables("step")))
    if not steps:
        raise file.error(f"it has no [[step]]. {_AGAIN}")
    blocked = [table.allow(("part", "by", "trapped")) for table in file.tables("blocked")]
    trapped = tuple(table.text("part") for table in blocked if table.flag("trapped", False))
    plan = Plan(steps, {table.text("part"): table.texts("by") for table in blocked}, goals, trapped=trapped)
    try:
        check_plan(plan, goals)
    except InputError as error:
        raise file.error(str(error)) from None
    return Guidance(plan, on=True)


def _turn(row: tuple[float, ...]) -> Turn:
    return Turn(vector(row[:3]), vector(row[3:]))


def _read_shift(table: Settings) -> Shift:
    table.allow(("parts", "move", "turn", "after"))
    turn, after = _turn(table.numbers("turn", 6, (0,) * 6)), table.integer("after", 0, at_least=0)
    return Shift(table.texts("parts"), table.vector("move", ZERO), turn, after)


def _read_step(table: Settings) -> Step:
    table.allow(
        (
            "parts",
            "moves",
            "turns",
            "shift",
            "tool_shift",
            "working",
            "within",
            "clearance",
            *_TOOLS,
            *_LISTS,
            *_FLAGS,
        )
    )
    unscrews_from, springs_past, forced_past, turns_with = (
        table.texts(key) if key in table else () for key in _LISTS
    )
    return Step(
        table.texts("parts"),
        tuple(map(vector, table.rows("moves", 3))),
        within=table.integer("within", at_least=1) - 1 if "within" in table else None,
        unscrews_from=unscrews_from,
        turns=tuple(map(_turn, table.rows("turns", 6))) if "turns" in table else (),
        shifts=tuple(map(_read_shift, table.tables("shift"))),
        tool_shifts=tuple(map(_read_shift, table.tables("tool_shift"))),
        working=tuple(map(_read_shift, table.tables("working"))),
        turns_with=turns_with,
        springs_past=springs_past,
        forced_past=forced_past,
        unit=table.flag("unit", False),
        tool=table.text("tool") if "tool" in table else None,
        holding_tool=table.text("holding_tool") if "holding_tool" in table else None,
        needs_holding=table.flag("needs_holding", False),
        clearance=table.number("clearance", at_least=0) if "clearance" in table else None,
    )


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(value, 9) + 0.0 for value in values]


def _shift_table(shift: Shift) -> dict[str, Any]:
    turn = {"turn": _rounded((*shift.turn.by, *shift.turn.about))} if any(shift.turn.by) else {}
    return {"parts": shift.parts, "move": _rounded(shift.move), "after": shift.after} | turn


def _step_table(step: Step) -> dict[str, Any]:
    optional = {
        "turns": [_rounded((*turn.by, *turn.about)) for turn in step.turns],
        "within": step.within is not None and step.within + 1,
        **{key: getattr(step, key) for key in (*_LISTS, *_FLAGS, *_TOOLS)},
        "shift": list(map(_shift_table, step.shifts)),
        "tool_shift": list(map(_shift_table, step.tool_shifts)),
        "working": list(map(_shift_table, step.working)),
    }
    return (
        {"parts": step.parts, "moves": [_rounded(move) for move in step.moves]}
        | ({} if step.clearance is None else {"clearance": round(step.clearance, 9)})
        | {key: value for key, value in optional.items() if value}
    )


def plan_document(plan: Plan) -> dict[str, Any]:
    """The tables of a plan file, in which steps are counted from 1."""
    steps = [_step_table(step) for step in plan.steps]
    blocked = [
        {"part": name, "by": others} | ({"trapped": True} if name in plan.trapped else {})
        for name, others in plan.blocked_by.items()
    ]
    return {"format": FORMAT} | {key: rows for key, rows in (("step", steps), ("blocked", blocked)) if rows}
