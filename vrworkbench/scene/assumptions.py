"""What a scene says of its parts beyond their shapes, for a check: which are one piece, and which bend."""

from collections.abc import Collection
from typing import Literal, get_args

import msgspec

from vrworkbench.errors import unknown
from vrworkbench.files.settings import Settings

# The last two deny what would otherwise be found.
AssumptionKind = Literal["bought", "joined", "flexible", "separate", "rigid"]
ASSUMPTION_KINDS: tuple[AssumptionKind, ...] = get_args(AssumptionKind)


class Assumption(msgspec.Struct, frozen=True):
    """A group's name among the `parts` stands for all that is in it."""

    kind: AssumptionKind
    parts: tuple[str, ...]


def read_assumptions(scene_file: Settings, names: Collection[str]) -> tuple[Assumption, ...]:
    """`names` are those of the parts and the groups."""
    found: list[Assumption] = []
    for table in scene_file.tables("assume"):
        table.allow(("kind", "parts"))
        kind, parts = table.choice("kind", ASSUMPTION_KINDS), table.texts("parts")
        if not parts:
            raise table.error("it has no parts. Name some, or a group.")
        for name in parts:
            if name not in names:
                raise table.error(unknown("part or group", name, names))
        opposite = {"flexible": "rigid", "rigid": "flexible"}.get(kind)
        if both := [name for each in found if each.kind == opposite for name in each.parts if name in parts]:
            raise table.error(f'"{both[0]}" is said to be both flexible and rigid. Take it out of one.')
        found.append(Assumption(kind, parts))
    return tuple(found)
