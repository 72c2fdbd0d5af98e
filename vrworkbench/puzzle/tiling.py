"""Fill a region exactly with copies of one shape."""

from collections.abc import Iterator

from vrworkbench.puzzle.lattice import Cell, Cells, moved, orientations

# Some packings take hours to find. This many cells are visited in about a second.
_EFFORT = 3_000_000


class TooHardError(Exception):
    """The search was given up, with no answer either way."""


def tile(region: Cells, shape: Cells) -> list[Cells] | None:
    """An exact cover, always going on from the cell that has the fewest placements left."""
    inside, lies = set(region), orientations(shape)
    if len(region) == len(shape):
        return [region] if orientations(region) == lies else None
    placements = [
        placed
        for lie in lies
        for cell in region
        if all(moved((each,), lie[0], cell)[0] in inside for each in lie)
        for placed in [moved(lie, lie[0], cell)]
    ]
    covering: dict[Cell, int] = dict.fromkeys(sorted(region), 0)  # a bit for each placement
    for number, placed in enumerate(placements):
        for cell in placed:
            covering[cell] |= 1 << number
    effort = _EFFORT

    def search(empty: list[Cell], allowed: int) -> list[Cells] | None:
        nonlocal effort
        if not empty:
            return []
        effort -= len(empty) * (1 + len(placements) // 2000)
        if effort < 0:
            raise TooHardError
        for number in _bits(min((covering[cell] & allowed for cell in empty), key=int.bit_count)):
            placed, left = placements[number], allowed
            for cell in placed:
                left &= ~covering[cell]
            rest = search([cell for cell in empty if cell not in placed], left)
            if rest is not None:
                return [placed, *rest]
        return None

    return search(list(covering), (1 << len(placements)) - 1)


def stray_cell(region: Cells, shape: Cells) -> Cell:
    """The likeliest mistake in a region that the shape cannot fill: the cell that it fits worst around."""
    if len(region) * len(shape) ** 2 > 20_000:
        return region[0]
    inside, best = set(region), dict.fromkeys(region, 0)
    for lie in orientations(shape):
        for start in lie:
            for end in region:
                covered = inside.intersection(moved(lie, start, end))
                best[end] = max(best[end], len(covered))
    return min(region, key=best.__getitem__)


def _bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
