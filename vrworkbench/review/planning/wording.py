"""A plan in plain sentences."""

import math
from collections.abc import Sequence

import numpy as np

from vrworkbench.cad.sizes import metric
from vrworkbench.review.planning.paths import Move, made_way, moves_of
from vrworkbench.scene.guide import Plan, Shift, Step, Turn
from vrworkbench.spatial.vectors import ZERO, Vector, dot, length, unit, vector

_LEAST_TURN = math.radians(3)
_MOST_NAMES = 6
_MOST_MOVES = 5


def step_lines(plan: Plan) -> list[str]:
    """One for each step, first removed first."""
    return [_step(step) for step in plan.steps]


def blocked_lines(plan: Plan) -> list[str]:
    return [blocked_line(plan, name) for name in plan.blocked]


def blocked_line(plan: Plan, name: str) -> str:
    others = plan.blocked_by[name]
    if name in plan.trapped:
        return f"{name}: trapped, blocked by {listed(others)}" if others else f"{name}: trapped"
    if not others:
        return f"{name}: not reached in the time allowed"
    return f"{name}: blocked by {listed(others)}; the search ran out of budget, which is no proof"


def listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[: _MOST_NAMES - 1])} and {len(names) - _MOST_NAMES + 1:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def remarks(step: Step) -> list[str]:
    """What whoever puts it in must know, beyond its way."""
    said = [f"Tool: {step.tool}"] if step.tool else []
    said += [f"Hold the other end with: {step.holding_tool}"] if step.holding_tool else []
    said += [f"First move {listed(shift.parts)} aside" for shift in step.aside]
    if step.backed_off:
        said.append(holding_text(step))
    if step.working:
        said.append(f"To put it in, {working_text(step)}")
    elif step.turns_with:
        degrees = math.degrees(length(moves_of(step)[0].turn))
        said.append(f"It passes with {listed(step.turns_with)} turned {degrees:.0f}°, and they turn together")
    elif (
        not step.unscrews_from and (turned := sum(length(move.turn) for move in moves_of(step))) > _LEAST_TURN
    ):
        said.append(f"It turns {math.degrees(turned):.0f}° on its way in")
    said += [f"For the tool, {shift_text(shift)}" for shift in step.tool_shifts if shift not in step.shifts]
    if step.springs_past:
        said.append(f"It is sprung past {listed(step.springs_past)}")
    if step.forced_past:
        said.append(f"It interferes with {listed(step.forced_past)}, and goes in only by force")
    if step.needs_holding:
        said.append("It needs a second hand or a fixture until a later part holds it")
    return list(dict.fromkeys(said))


def holding_text(step: Step) -> str:
    """For those of its own parts that go in otherwise than they end up."""
    swung = all(not any(shift.move) for shift in step.shifts if shift not in step.aside)
    how = "straight" if swung else "back, as far as there is room,"
    return f"Hold {listed(step.backed_off)} {how} until it is in"


def shift_text(shift: Shift) -> str:
    if not any(shift.turn.by):
        return f"slide {shift.parts[0]} by {metric(length(shift.move))}"
    return f"turn {shift.parts[0]} by {math.degrees(length(shift.turn.by)):.0f}°"


def working_text(step: Step) -> str:
    own = [shift for shift in step.working if shift.parts == step.working[0].parts]
    move, turn = np.sum([(shift.move, shift.turn.by) for shift in own], axis=0)
    others = [name for name in made_way(step) if name not in own[0].parts]
    whole = Shift(
        own[0].parts, vector(move), Turn(vector(turn) if np.linalg.norm(turn) > _LEAST_TURN else ZERO)
    )
    return shift_text(whole) + f", with {listed(others)} following" * bool(others)


def _step(step: Step) -> str:
    where = "" if step.within is None else f" (of the sub-assembly of step {step.within + 1})"
    if not step.moves:
        return f"{listed(step.parts)}{where}: is left"
    together = ", as one piece" if step.unit else ", together" if len(step.parts) > 1 else ""
    *first, last = moves_of(step)[step.worked_moves :]
    moves = list(map(_move, first))
    if len(first) > _MOST_MOVES:
        turned = math.degrees(sum(length(move.turn) for move in first))
        moves = [
            f"worked loose in {len(first):,} moves" + (f" that turn {turned:.0f}° in all" * (turned > 1))
        ]
    path = ", then ".join([*moves, _move(last) if any(last.turn) else f"out along {_way(last.shift)}"])
    turning = f", unscrewing from {listed(step.unscrews_from)}" if step.unscrews_from else ""
    return ". ".join([f"{listed(step.parts)}{together}{where}: {path}{turning}", *remarks(step)])


def _move(move: Move) -> str:
    along = f"{metric(length(move.shift))} along {_way(move.shift)}" if length(move.shift) > 5e-6 else ""
    if (angle := length(move.turn)) < math.radians(0.5):
        return along or "a slight turn"
    amount = f"{angle / math.tau:.1f} turns" if angle > 1.5 * math.tau else f"{math.degrees(angle):.0f}°"
    if along and abs(dot(unit(move.shift), unit(move.turn))) > 0.9999:
        along = f"{metric(length(move.shift))} along it"
    return f"{amount} about {_way(move.turn)}{' with ' * bool(along)}{along}"


def _way(move: Vector) -> str:
    parts = np.array(unit(move))
    for name, value in zip("xyz", parts, strict=True):
        if abs(value) > 0.99999:
            return f"{'+' if value > 0 else '-'}{name}"
    return f"({', '.join(f'{round(value, 3) + 0.0:g}' for value in parts)})"
