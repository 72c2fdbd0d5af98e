"""What the importer refuses to go past. Each is well above real assemblies."""

from vrworkbench.errors import InputError
from vrworkbench.scene.model import MAX_PARTS as MAX_SCENE_PARTS

MAX_FILE_BYTES = 2 * 2**30
MAX_FILES = 50_000
MAX_PARTS = MAX_SCENE_PARTS // 2
MAX_NESTING = 60
MAX_STORED_TRIANGLES = 30_000_000
MAX_PLACED_TRIANGLES = 300_000_000
MAX_EXPANDED_BYTES = 2 * 2**30
MAX_EXPANSION = 200  # times an archive's own size, once it holds more than FREE_EXPANDED_BYTES
FREE_EXPANDED_BYTES = 32 * 2**20


def check_count(place: object, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{place}: {count:,} {what}, above the limit of {limit:,}. "
            "Export a part of the assembly, or export it more coarsely."
        )


def check_nesting(place: object, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(
            f"{place}: its assemblies contain themselves, or nest deeper than the limit of {MAX_NESTING}. "
            "Export it again with a flatter tree."
        )
