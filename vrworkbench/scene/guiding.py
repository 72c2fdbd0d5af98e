"""A plan for taking an assembly apart, and whether it is guiding people to put it together."""

import msgspec

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    """One part, or a sub-assembly, comes out by straight moves in the world frame; the last takes it clear.

    A sub-assembly is then taken apart by itself, in steps that have its step's index as `within`.
    The last of its parts has no moves.
    """

    parts: tuple[str, ...]
    moves: tuple[Vector, ...]
    within: int | None = None


class Plan(msgspec.Struct, frozen=True, omit_defaults=True):
    """`goals` has the assembled pose of every part that is not fixed."""

    steps: tuple[Step, ...] = ()
    blocked_by: dict[str, tuple[str, ...]] = {}
    goals: dict[str, Pose] = {}
    timed_out: bool = False

    @property
    def order(self) -> list[str]:
        """The parts that were freed, first removed first."""
        return [step.parts[0] for step in self.steps if len(step.parts) == 1]

    @property
    def blocked(self) -> list[str]:
        return list(self.blocked_by)


class Guidance(msgspec.Struct, frozen=True, omit_defaults=True):
    plan: Plan | None = None
    on: bool = False
