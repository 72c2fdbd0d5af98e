"""What a step tells the fitter to do. Directions go by gravity, since every picture stands upright."""

import math
from collections.abc import Sequence

from vrworkbench.cad.sizes import metric
from vrworkbench.export.instructions.steps import Fitting
from vrworkbench.review.names import says_rivet, says_split_pin
from vrworkbench.review.planning.paths import Move, moves_of
from vrworkbench.review.planning.wording import holding_text, listed, shift_text, working_text
from vrworkbench.spatial.vectors import Vector, dot, length, unit

_MOST_MOVES = 4
_LEAST_TURN, _LEAST_SLIDE = math.radians(2), 5e-5
_AS_DRAWN = "along the arrow"


def directions(alike: Sequence[Fitting], up: Vector) -> list[str]:
    first, it = alike[0], "each" if len(alike) > 1 else "it"
    step, access = first.step, first.access
    if not step.moves:
        return ["Lay it on the bench."]
    said = [f"First move {listed(shift.parts)} aside, and put it back afterwards." for shift in step.aside]
    if step.backed_off:
        said.append(f"{holding_text(step)}.")
    way, *rest = (move.part(1, 0) for move in reversed(moves_of(step)[step.worked_moves :]))
    if step.working:
        back = "; then bring all home at once" if step.worked_moves else ", and move them back afterwards"
        said.append(f"First {working_text(step)}, as drawn{back}.")
    if step.turns_with:
        degrees = math.degrees(length(rest.pop().turn))
        said.append(
            f"First turn {step.turns_with[0]} by {degrees:.0f}°, as drawn, and turn it back afterwards."
        )
    sides = {_upright(each.way_out, up, "from above", "from below") for each in alike}
    side = sides.pop() if len(sides) == 1 and length(way.turn) < _LEAST_TURN else _AS_DRAWN
    if first.is_screwed:
        # The turns in a thread go without saying.
        rest = [move for move in rest if length(move.turn) < _LEAST_TURN]
    # Nobody can follow a swing that has a slide in it by numbers.
    if len(rest) > _MOST_MOVES or sum(any(move.turn) and any(move.shift) for move in rest) > 1:
        turned = math.degrees(sum(length(move.turn) for move in rest))
        then = [f"work it along the arrow{f', turning it {turned:.0f}° in all' * (turned > 2)}"]
    else:
        then = [text for move in rest if (text := _move(move, first.way_out, up))]
    said.append(", then ".join([f"{'Start' if first.is_screwed else 'Fit'} {it} {side}", *then]) + ".")
    if not (step.turns_with or step.shifts):
        said += [f"For the tool, {shift_text(shift)}, as drawn." for shift in access.shifts]
    if access.tool and first.is_left_loose:
        said.append(f"Run {it} in with the {access.tool}, but leave {it} loose for now.")
    elif access.tool:
        holding = f", holding the other end with the {access.holding}" if access.holding else ""
        others = [name for each in alike for name in each.tightened]
        said.append(f"Tighten {f'{listed(others)} ' * bool(others)}with the {access.tool}{holding}.")
    elif first.is_screwed and access.ok:
        said.append(
            "Screw it home"
            + (f", holding the other end with the {access.holding}." if access.holding else ".")
        )
    if past := listed(list(dict.fromkeys(name for each in alike for name in each.step.springs_past))):
        if says_rivet(step.parts[0]):
            said.append(f"Rivet it over, through {past}.")
        elif says_split_pin(step.parts[0]):
            said.append(f"Spread its legs once it is through {past}.")
        else:
            said.append(f"Press {past} down for that." if step.shifts else f"Spring it past {past}.")
    if step.needs_holding:
        said.append("Nothing holds it against gravity yet: use a second hand or a fixture.")
    return said


def problems(alike: Sequence[Fitting]) -> list[str]:
    said = [each.access.reason for each in alike if not each.access.ok]
    if past := list(dict.fromkeys(name for each in alike for name in each.step.forced_past)):
        said.append(f"It interferes with {listed(past)}, and goes in only by force.")
    return said


def _upright(way: Vector, up: Vector, upwards: str, downwards: str) -> str:
    rise = dot(way, up) / (length(way) or 1.0)
    return upwards if rise > 0.9 else downwards if rise < -0.9 else _AS_DRAWN


def _move(move: Move, way_out: Vector, up: Vector) -> str:
    along = f"{metric(length(move.shift))} {_upright(move.shift, up, 'up', 'down')}"
    slides, degrees = length(move.shift) > _LEAST_SLIDE, f"{math.degrees(length(move.turn)):.0f}°"
    if length(move.turn) < _LEAST_TURN:
        return f"slide it {along}" * slides
    # Seen from where it came in, a turn about its way in is clockwise.
    sense = -dot(unit(move.turn), way_out)
    turn = f"turn it {degrees} {'anti' * (sense < 0)}clockwise" if abs(sense) > 0.9 else f"swing it {degrees}"
    return f"{turn} while moving it {along}" if slides else turn
