"""A step's moves as poses."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

import msgspec
import numpy as np

from vrworkbench.scene.guide import Shift, Step, Turn
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector, rotate, turn_between
from vrworkbench.spatial.vectors import ZERO, Vector, add, add_scaled, length, scale, subtract, unit

ROW_SHARE = 0.01  # of a part's size: the most that any of its points moves between two rows of a path


class Move(NamedTuple):
    """A point goes from `about` in a line, while the part turns steadily round it. In the world frame."""

    shift: Vector
    turn: Vector = ZERO
    about: Vector = ZERO

    def at(self, share: float = 1.0) -> Pose:
        """The motion so far."""
        rotation = from_rotation_vector(scale(self.turn, share))
        return Pose(
            subtract(add_scaled(self.about, self.shift, share), rotate(rotation, self.about)), rotation
        )

    def carry(self, points: Floats, shares: Floats) -> Floats:
        """The points at each of these shares, as (shares, points, 3)."""
        arms, axis = points - self.about, np.array(unit(self.turn) if any(self.turn) else ZERO)
        along, angles = np.outer(arms @ axis, axis), shares[:, None, None] * length(self.turn)
        turned = along + (arms - along) * np.cos(angles) + np.cross(axis, arms) * np.sin(angles)
        carried: Floats = turned + self.about + shares[:, None, None] * np.array(self.shift)
        return carried

    def part(self, start: float, end: float) -> "Move":
        """Between two shares of it, either way round."""
        about = add_scaled(self.about, self.shift, start) if any(self.turn) else ZERO
        return Move(scale(self.shift, end - start), scale(self.turn, end - start), about)

    def travel(self, points: Floats) -> float:
        """At least as far as any of these points goes."""
        if not any(self.turn):
            return length(self.shift)
        arms = np.cross(self.turn, points - self.about)
        along = abs(float(np.dot(self.shift, unit(self.turn))))
        aside = math.sqrt(max(length(self.shift) ** 2 - along**2, 0.0))
        return math.hypot(along, aside + float(np.linalg.norm(arms, axis=1).max()))


def move_between(start: Pose, end: Pose, point: Vector) -> Move:
    """From one motion to another, with a point of the part, given where it started, going straight."""
    turn = turn_between(start.rotation, end.rotation)
    about = start.apply(point)
    return Move(subtract(end.apply(point), about), turn, about if any(turn) else ZERO)


def screw_between(start: Pose, end: Pose) -> Move | None:
    """The same by turning about one axis and sliding along it. None if there is hardly a turn."""
    whole, turn = end @ start.inverse(), turn_between(start.rotation, end.rotation)
    if length(turn) < 1e-3:
        return None
    axis, offset = np.array(unit(turn)), np.array(whole.position)
    along = axis * (offset @ axis)
    x, y, z = ((offset - along + np.cross(axis, offset) / math.tan(length(turn) / 2)) / 2).tolist()
    return Move((float(along[0]), float(along[1]), float(along[2])), turn, (x, y, z))


def moves_of(step: Step) -> list[Move]:
    turns = step.turns or [Turn()] * len(step.moves)
    return [Move(move, turn.by, turn.about) for move, turn in zip(step.moves, turns, strict=True)]


def stored(moves: Sequence[Move]) -> tuple[tuple[Vector, ...], tuple[Turn, ...]]:
    """As a step's `moves` and `turns`."""
    turns = tuple(Turn(add(move.turn, ZERO), move.about) for move in moves)
    return tuple(add(move.shift, ZERO) for move in moves), turns if any(any(t.by) for t in turns) else ()


Stage = tuple[tuple[str, ...], Move]


def move_of(shift: Shift) -> Move:
    return Move(shift.move, shift.turn.by, shift.turn.about)


def beats(step: Step) -> Iterator[list[Stage]]:
    """Who moves at once, and how: a linkage's links; then its own moves, with the shifts between them."""
    for _, shifts in groupby(step.working, lambda shift: shift.after):
        yield [(shift.parts, move_of(shift)) for shift in shifts]
    for number, move in islice(enumerate(moves_of(step)), step.worked_moves, None):
        yield from ([(shift.parts, move_of(shift))] for shift in step.shifts if shift.after == number)
        yield [(step.parts + step.turns_with * (number == 0), move)]


def stages(step: Step) -> Iterator[Stage]:
    return chain.from_iterable(beats(step))


def made_way(step: Step) -> dict[str, Pose]:
    """The motion of each part that stays, by the time that the step's own are out."""
    motions: dict[str, Pose] = {}
    for names, move in stages(step):
        motions |= {n: move.at() @ motions.get(n, IDENTITY) for n in names if n not in step.parts}
    return motions


def corners(moves: Sequence[Move]) -> list[Pose]:
    """The motion before each move, and after the last."""
    found = [IDENTITY]
    for move in moves:
        found.append(move.at() @ found[-1])
    return found


def sampled(moves: Sequence[Move], points: Floats, most_travel: float, straight: bool = True) -> list[Pose]:
    """Motions between which no point goes further than this. Without `straight`, only turns are divided."""
    found = [IDENTITY]
    for move in moves:
        start, count = found[-1], 1
        if straight or any(move.turn):
            count += int(move.travel(start.apply_all(points)) / most_travel)
        found += [move.at(number / count) @ start for number in range(1, count + 1)]
    return found


def size_of(points: Floats) -> float:
    """No more than the longest edge of their box, however it is turned."""
    end = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()]
    return float(np.linalg.norm(points - end, axis=1).max()) / math.sqrt(3)


def motions(step: Step, points: Floats) -> list[Pose]:
    """From its place until it is clear, finely enough for a part with these points in the world."""
    return sampled(moves_of(step), points, ROW_SHARE * max(size_of(points), 1e-9))


def step_document(step: Step, vertices: Floats, goal: Pose) -> dict[str, Any]:
    """As JSON, with the `path` of its first part, which has these vertices."""
    fields = {key: msgspec.to_builtins(value) for key, value in msgspec.structs.asdict(step).items()}
    rows = [(motion @ goal).row() for motion in motions(step, goal.apply_all(vertices))]
    return fields | {"path": np.round(rows, 10)}


class Course:
    """A step's moves by the share of the whole way out, for showing it."""

    def __init__(self, step: Step, points: Floats) -> None:
        self._moves = moves_of(step)
        self._corners = corners(self._moves)
        # A screw is shown turning quickly, or its last straight move would be over in a blink.
        most = 4 * size_of(points)
        travels = [
            min(move.travel(start.apply_all(points)), length(move.shift) + most)
            for move, start in zip(self._moves, self._corners, strict=False)
        ]
        self._marks = np.cumsum([0.0, *travels]) / max(sum(travels), 1e-300)

    def at(self, share: float) -> Pose:
        if not self._moves:
            return IDENTITY
        place = float(np.interp(share, self._marks, np.arange(len(self._marks))))
        number = min(int(place), len(self._moves) - 1)
        return self._moves[number].at(place - number) @ self._corners[number]
