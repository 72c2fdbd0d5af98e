"""A cube puzzle as plain data. Lengths are in cube edges."""

from dataclasses import dataclass, field
from pathlib import Path

from vrworkbench.puzzle.lattice import Cell, Cells, orientations


@dataclass(frozen=True)
class Piece:
    """A shape of the library. `id` is its place there, from 1."""

    name: str
    id: int
    cells: Cells

    @property
    def shape(self) -> Cells:
        """Equal for pieces that can stand in for each other."""
        return orientations(self.cells)[0]


@dataclass(frozen=True)
class Puzzle:
    """`slots` is the solution, and is empty until one is recorded.

    It gives each cell an id, and `owners` gives each id the pieces that fill it, by their place in `pieces`.
    """

    path: Path
    pieces: tuple[Piece, ...]
    slots: dict[Cell, int] = field(default_factory=dict)
    owners: dict[int, tuple[int, ...]] = field(default_factory=dict)
    any_arrangement: bool = False  # only the outline counts
    preamble: str = ""  # the file's lines other than its solution, which recording keeps

    def region(self, id: int) -> Cells:
        return tuple(cell for cell, owner in self.slots.items() if owner == id)
