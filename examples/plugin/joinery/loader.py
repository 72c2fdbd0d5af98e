"""`.boards` files: a board on each line, as its name and then x y z of two opposite corners."""

import itertools
from collections.abc import Iterator

from vrworkbench.api import InputError, Solid

_SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
_FACES = [face for a, b, c, d in _SIDES for face in ((a, b, c), (a, c, d))]
_PINE = (214, 178, 122)


def read_boards(content: bytes) -> Iterator[Solid]:
    for number, line in enumerate(content.decode("utf-8-sig").splitlines(), 1):
        if not line.strip():
            continue
        name, *words = line.split()
        try:
            x0, y0, z0, x1, y1, z1 = map(float, words)
        except ValueError:
            raise InputError(f"line {number}: this is not a board. Give a name and six numbers.") from None
        spans = (sorted((x0, x1)), sorted((y0, y1)), sorted((z0, z1)))
        yield Solid(name, list(itertools.product(*spans)), _FACES, _PINE)
