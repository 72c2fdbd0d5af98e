"""Map a digitising arm's workspace onto an avatar's reach, each place to the same relative place."""

from vrworkbench.geometry import figure
from vrworkbench.scene.avatars import Side
from vrworkbench.spatial.vectors import Vector, add, vector

# From a MicroScribe's base, along the room's axes: the box between the base and the person, clear of the
# post and the table, and small enough that the arm gets to every part of it that the reach maps to.
WORKSPACE: tuple[Vector, Vector] = ((-0.33, -0.5, 0.02), (0.33, -0.12, 0.48))
# From the shoulder, in arm's lengths. Little of the space behind one's back is within reach.
_REACHED: tuple[Vector, Vector] = ((-1.0, -0.2, -1.0), (1.0, 1.0, 1.0))


class ArmMapping:
    def __init__(self) -> None:
        self._middle = vector((low + high) / 2 for low, high in zip(*WORKSPACE, strict=True))

    def recentre(self, tip: Vector) -> None:
        """Have this be the middle of the workspace, for a base that stands somewhere else."""
        self._middle = tip

    def goal(self, tip: Vector, side: Side, height: float) -> Vector:
        """In the avatar's frame. A tip outside the workspace stretches the arm towards it."""
        offset = vector(
            (max((value - middle) / (high - low) + 0.5, 0.0) * (end - start) + start) * figure.REACH * height
            for value, middle, low, high, start, end in zip(
                tip, self._middle, *WORKSPACE, *_REACHED, strict=True
            )
        )
        return figure.within_reach(add(figure.shoulder(side, height), offset), side, height)
