"""Where the surfaces of its neighbours would let a held group go, were there no mates."""

from collections.abc import Sequence
from functools import cached_property

from vrworkbench.geometry.sliding import Obstacle, Slider
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import Vector, dot, length, scale, subtract

_STATIONS, _STRIDES = 4, 6


class Room:
    """Motions are in the world, from where the group is now. It looks about `reach` metres ahead."""

    def __init__(self, part: LivePart, obstacles: Sequence[Obstacle], reach: float) -> None:
        self._obstacles, self.reach, self._radius = obstacles, reach, part.size / 2
        self._start = Pose(part.body.pose.apply(part.box_centre))

    def meets(self, motion: Pose) -> bool:
        frame = motion @ self._start
        return any(pair.crossing(still.inverse() @ frame @ own) for pair, own, still in self._obstacles)

    def is_shut(self, way: Vector) -> bool:
        """In a straight line."""
        return any(self.meets(Pose(scale(way, self.reach * (n + 1) / _STATIONS))) for n in range(_STATIONS))

    def run(self, way: Vector) -> float:
        """How far it slides that way, hardly turning."""
        slider = Slider(self._obstacles, 8 * self._radius, self.reach / _STRIDES)
        rows = slider.slide(
            self._start, Pose(scale(way, self.reach)) @ self._start, 2 * _STRIDES, self.reach / 4
        )
        return (
            dot(subtract(Pose.from_row(rows[-1]).position, self._start.position), way) if len(rows) else 0.0
        )

    def slide(self, goal: Pose, start: Pose = IDENTITY) -> list[Pose]:
        """The motions on its way, until it is there or stalls."""
        rows = self._slider.slide(start @ self._start, goal @ self._start, 2 * _STRIDES)
        return [Pose.from_row(row) @ self._start.inverse() for row in rows.tolist()]

    def travel(self, motion: Pose) -> float:
        """Of its furthest point, roughly."""
        middle, turn = self._start.position, turn_between(IDENTITY.rotation, motion.rotation)
        return length(subtract(motion.apply(middle), middle)) + self._radius * length(turn)

    @cached_property
    def _slider(self) -> Slider:
        return Slider(self._obstacles, self._radius, max(self.reach, self._radius / 2) / _STRIDES)
