"""Where a spring tool's springs sit, on a frame of radius 1."""

import math
from itertools import product

from vrworkbench.spatial.vectors import Vector

_CORNER = math.sqrt(1 / 3)
_CUBE = tuple((x, y, z) for x, y, z in product((_CORNER, -_CORNER), repeat=3))

SPRING_POINTS: dict[int, tuple[Vector, ...]] = {
    1: ((0.0, 0.0, 0.0),),
    2: ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0)),
    3: ((1.0, 0.0, 0.0), (-0.5, math.sqrt(0.75), 0.0), (-0.5, -math.sqrt(0.75), 0.0)),
    4: tuple(corner for corner in _CUBE if math.prod(corner) > 0),
    8: _CUBE,
}
