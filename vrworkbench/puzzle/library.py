"""Shape libraries: `PIECE name count`, then a line `x y z` for each cube."""

from pathlib import Path

from vrworkbench.errors import InputError
from vrworkbench.puzzle.lattice import Cell
from vrworkbench.puzzle.lines import Line, is_whole, read_lines, whole
from vrworkbench.puzzle.model import Piece

MAX_CUBES = 4096  # in a piece, and in a whole puzzle


def read_library(path: Path) -> dict[str, Piece]:
    """The pieces in order, by their names in folded case."""
    blocks: list[tuple[Line, list[Line]]] = []
    for line in read_lines(path, "ENDLIBRARY"):
        if line.keyword == "PIECE":
            blocks.append((line, []))
        elif line.keyword:
            raise line.error("this line belongs in a puzzle file. Give --library a shape library.")
        elif line.words and not blocks:
            raise line.error(
                f'"{line.text.strip()[:60]}" comes before any piece. Start with: PIECE name count.'
            )
        elif line.words:
            blocks[-1][1].append(line)
    if not blocks:
        raise InputError(f"{path}: line 1: there are no pieces. Start each with: PIECE name count.")
    pieces: dict[str, Piece] = {}
    for id, (head, body) in enumerate(blocks, 1):
        piece = _piece(id, head, body)
        if earlier := pieces.get(piece.name.casefold()):
            raise head.error(
                f'piece "{piece.name}" is already on line {blocks[earlier.id - 1][0].number}. Rename one.'
            )
        pieces[piece.name.casefold()] = piece
    return pieces


def _piece(id: int, head: Line, body: list[Line]) -> Piece:
    if len(head.words) < 2 or not is_whole(head.words[-1]):
        raise head.error("a piece needs a name and its number of cubes. Give: PIECE name count.")
    name, count = " ".join(head.words[:-1]), whole(head.words[-1])
    if not 1 <= count <= MAX_CUBES:
        raise head.error(f'piece "{name}" has {count:,} cubes. Give it from 1 to {MAX_CUBES:,}.')
    seen: dict[Cell, int] = {}
    for line in body:
        cell = line.cell()
        if cell in seen:
            raise line.error(
                f'piece "{name}": this cube coincides with the one on line {seen[cell]}. Move or remove it.'
            )
        seen[cell] = line.number
    if len(seen) != count:
        raise head.error(
            f'piece "{name}" should have {count} cubes, but {len(seen)} follow. Make the two agree.'
        )
    return Piece(name, id, tuple(seen))
