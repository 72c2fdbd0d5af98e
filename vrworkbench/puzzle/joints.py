"""Snap a piece that is let go onto those that it stands squarely against, so that they move as one."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from vrworkbench.protocol.commands import AddMate, Command, RemoveMate
from vrworkbench.protocol.events import Event, MateChanged, PartRested, Rejoined, Released
from vrworkbench.puzzle.lattice import Cell, Cells, Whole, angle_between, cells_of, nearest_turn, touching
from vrworkbench.puzzle.model import Puzzle
from vrworkbench.puzzle.table import EDGE, in_edges, rotation_of
from vrworkbench.scene.model import Mate
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, scale, vector

SNAP_DISTANCE = 0.35  # cube edges
SNAP_ANGLE = math.radians(15)

_BREAK_STRETCH = 1.25 * EDGE
_PATIENCE = 3.0  # seconds for the simulation to take up a joint


class Joints:
    """Each group of pieces is a tree of fixed mates. Pieces are known by their part ids."""

    def __init__(self, puzzle: Puzzle, names: Sequence[str]) -> None:
        self.snaps = 0
        self._cells = [np.array(piece.cells) for piece in puzzle.pieces]
        self._names = names
        self._pairs: dict[str, tuple[int, int]] = {}
        self._closing: dict[str, float] = {}  # the joints not yet seated, and when each was asked for
        self._due: set[int] = set()  # pieces that were let go or have lost a joint, until they rest
        self._freed: set[int] = set()
        self._rests: list[Vector] = []
        self._made = 0

    def group(self, piece: int) -> list[int]:
        members = [piece]
        for member in members:
            for first, second in self._pairs.values():
                if member in (first, second) and first + second - member not in members:
                    members.append(first + second - member)
        return members

    def let_go(self, piece: int) -> None:
        """A station knows of its own hand's release before the simulation tells it."""
        if piece < len(self._cells):
            self._due.add(piece)

    def free(self, piece: int) -> list[Command]:
        """Take a held piece out of its group. It joins nothing until it is let go."""
        self._freed.add(piece)
        return [self._remove(name) for name, pair in list(self._pairs.items()) if piece in pair]

    def update(
        self, events: Iterable[Event], poses: Sequence[Pose], held: Collection[int], now: float
    ) -> list[Command]:
        """`poses` are the pieces', in the world."""
        commands: list[Command] = []
        rested, poses = set(), list(poses)
        self._rests = self._rests or [pose.position for pose in poses]
        for event in events:
            match event:
                case Rejoined():
                    self._pairs.clear()
                    self._closing.clear()
                case Released():
                    self.let_go(event.id)
                case PartRested() if event.id < len(poses):
                    rested.add(event.id)
                    poses[event.id] = event.pose
                    # An undo or a push may have brought it here.
                    if math.dist(event.pose.position, self._rests[event.id]) > EDGE:
                        self._rests[event.id] = event.pose.position
                        self._due.add(event.id)
                case MateChanged(state="open") if event.mate in self._pairs:
                    self._freed.update(event.ids)
                    commands.append(self._remove(event.mate))
                case MateChanged(state="seated") if max(event.ids) < len(self._cells):
                    self._pairs[event.mate] = event.ids
                    self.snaps += self._closing.pop(event.mate, None) is not None
                    self._due.update(event.ids)
        commands += [
            self._remove(name) for name, since in list(self._closing.items()) if now - since > _PATIENCE
        ]
        self._freed.intersection_update(held)
        # One joint closes at a time: the next is worked out from where that leaves the pieces.
        for piece in sorted(self._due.difference(held)):
            if self._closing:
                break
            if mate := self._joint(piece, poses):
                self._closing[mate.name] = now
                commands.append(AddMate(mate))
            elif piece in rested:
                self._due.remove(piece)
        return commands

    def _remove(self, name: str) -> Command:
        pair = self._pairs.pop(name)
        if self._closing.pop(name, None) is None:
            self._due.update(pair)
        else:
            self._due.difference_update(self.group(pair[0]) + self.group(pair[1]))  # it would only fail again
        return RemoveMate(name)

    def _joint(self, piece: int, poses: Sequence[Pose]) -> Mate | None:
        own = self.group(piece)
        if self._freed.intersection(own):
            return None
        to_lattice = in_edges(poses[piece]).inverse()
        seen = [to_lattice @ in_edges(pose) for pose in poses]
        taken = {cell: member for member in own for cell in self._square(member, seen[member])[0]}
        for other in range(len(poses)):
            if other in own or self._freed.intersection(self.group(other)):
                continue
            cells, turn, shift, near = self._square(other, seen[other])
            if not near or touching(cells, taken) is None:
                continue
            if any(
                cell in taken
                for member in self.group(other)
                for cell in self._square(member, seen[member])[0]
            ):
                continue
            member = next(each for each in own if touching(cells, [c for c in taken if taken[c] == each]))
            return self._mate(
                other, member, _pose(turn, shift), seen[member], touching(cells, taken) or cells[0]
            )
        return None

    def _square(self, piece: int, pose: Pose) -> tuple[Cells, Whole, Whole, bool]:
        """The nearest place on the lattice, as cells and as a turn and a shift, and whether it is near."""
        rotation = pose.matrix()[:3, :3]
        turn = nearest_turn(rotation)
        centres, turned = pose.apply_all(self._cells[piece] * 1.0), self._cells[piece] @ turn.T
        shift = np.rint((centres - turned).mean(axis=0)).astype(np.int64)
        error = np.linalg.norm(centres - turned - shift, axis=1).max()
        near = error < SNAP_DISTANCE and angle_between(rotation, turn) < SNAP_ANGLE
        return cells_of(turned + shift), turn, shift, bool(near)

    def _mate(self, other: int, member: int, place: Pose, member_seen: Pose, where: Cell) -> Mate:
        _, turn, shift, _ = self._square(member, member_seen)
        seat = Pose(scale(vector(where), EDGE))
        self._made += 1
        name = f"joint {self._made}"
        self._pairs[name] = (other, member)
        return Mate(
            name,
            "fixed",
            (self._names[other], self._names[member]),
            (place.inverse() @ seat, _pose(turn, shift).inverse() @ seat),
            engage_distance=0.5 * EDGE,
            engage_angle=1.5 * math.degrees(SNAP_ANGLE),
            break_stretch=_BREAK_STRETCH,
        )


def _pose(turn: Whole, shift: Whole) -> Pose:
    return Pose(vector(shift * EDGE), rotation_of(turn))
