"""All that the step works on. Python owns the tables; the kernels own the scratch."""

from vrworkbench.geometry.kernels.contacts import Sweep
from vrworkbench.geometry.kernels.solver import System, free_system
from vrworkbench.native.records import Array, Record, record, release, resized
from vrworkbench.physics.kernels import LIBRARY
from vrworkbench.physics.kernels.holds import Hold
from vrworkbench.physics.kernels.joints import Joint
from vrworkbench.physics.kernels.movers import Mover, Shell, Touch
from vrworkbench.spatial.vectors import Vector

Box = tuple[Vector, Vector]


@record
class Numbers(Record):
    items: Array[int]
    count: int
    room: int


@record
class Stage(Record):
    gravity: Vector
    seconds: float
    stiffness: float  # of contacts, as a share of the usual: stronger hands need more

    movers: Array[Mover]
    mover_count: int
    shells: Array[Shell]
    boxes: Array[Box]  # of each shell, in the world. One that is lifted has its corners swapped.
    shell_count: int
    touches: Array[Touch]
    touch_count: int
    joints: Array[Joint]
    joint_count: int
    holds: Array[Hold]
    hold_count: int

    changed: bool  # shells were moved or changed hands
    stale: bool  # the boxes of moving shells
    stamp: int
    found: Numbers  # the answer to a query
    edges: Numbers  # threes: a touch or a joint's complement, the piece beyond it, and the next edge
    island: Numbers  # its pieces
    island_touches: Numbers
    dozing: Numbers  # its other touches
    island_stiffness: float
    island_joints: Numbers
    system: System
    sweep: Sweep
    work: int
    slowed: int  # how often pieces have gone less far than they would have
    crossed: int  # one more than the number of a touch whose surfaces were found to have crossed


def append(numbers: Numbers, number: int) -> None:
    if numbers.count == numbers.room:
        numbers.room = 2 * numbers.room + 64
        numbers.items = resized(numbers.items, numbers.room)
    numbers.items[numbers.count] = number
    numbers.count += 1


@LIBRARY.entry
def free_stage(stage: Stage) -> None:
    for numbers in (stage.found, stage.edges, stage.island, stage.island_touches, stage.island_joints):
        release(numbers.items)
    release(stage.dozing.items)
    release(stage.sweep.hits)
    free_system(stage.system)
