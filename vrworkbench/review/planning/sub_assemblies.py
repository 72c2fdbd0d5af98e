"""What is left to take apart of an assembly and of each sub-assembly, and the steps so far."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.searches import Exit
from vrworkbench.review.planning.shifting import Shifter
from vrworkbench.scene.guide import Step


@dataclass(eq=False)
class Level:
    """The assembly, or a sub-assembly that is out of it. `failures` counts searches since its last step."""

    loose: list[Piece]
    present: Mask
    failures: int = 0
    finished: bool = False
    steps: list[tuple[Step, "Level | None"]] = field(default_factory=list)
    last: Exit | None = None
    out_of_reach: dict[Piece, Exit] = field(default_factory=dict)  # free, but for a tool
    shifter: Shifter | None = None
    groups: list[Piece] | None = None

    @property
    def bodies(self) -> list[Body]:
        return [body for piece in self.loose for body in piece]


def steps_of(whole: Level) -> tuple[Step, ...]:
    """A sub-assembly's steps follow the one that took it out."""
    steps: list[Step] = []
    waiting: list[tuple[int | None, Step, Level | None]] = [(None, *each) for each in whole.steps[::-1]]
    while waiting:
        within, step, inner = waiting.pop()
        waiting += [(len(steps), *each) for each in inner.steps[::-1]] if inner else []
        steps.append(replace(step, within=within))
    return tuple(steps)
