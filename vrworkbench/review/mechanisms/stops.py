"""Whether what ends a wheel's turn was drawn to, going by the shapes where they meet."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import unit
from vrworkbench.spatial.pose import Floats

_ANGLES = np.arange(720) * math.tau / 720
_ASIDE = 0.002  # of the radius
_LEAST_VANES = 6  # fewer may be corners, unless they go in as far as a blade does
_BLADE = 0.55  # of the radius
_SNUG = 1.5  # of a pin's width: a wider slot is only room
_WIDEST_SLOT = 0.5  # of its radius
_LEAST_SLOT = math.radians(10)


class Stop(NamedTuple):
    """Two parts as they meet, with a point of the world that is in both, and the axis of the turn."""

    turning: Body
    still: Body
    point: Floats
    origin: Floats
    axis: Floats

    def is_among_vanes(self) -> bool:
        """Something that pokes between a fan's blades stops it at once. A spline is stopped all round."""
        middle = self.origin + self.axis * ((self.point - self.origin) @ self.axis)
        for circle in self._circles():
            vanes, stops = (_count(body.contains(circle)) for body in (self.turning, self.still))
            blades = vanes > 2 and _count(self.turning.contains(middle + _BLADE * (circle - middle))) == vanes
            if (blades or vanes >= _LEAST_VANES) and 0 < 2 * stops <= vanes:
                return True
        return False

    def is_in_slot(self) -> bool:
        """Whether one is a pin that runs in a curved slot of the other, which it nearly fills."""
        pairs = (self.still, self.turning), (self.turning, self.still)
        return any(self._runs_in(*pair, circle) for circle in self._circles() for pair in pairs)

    def _runs_in(self, pin: Body, slotted: Body, circle: Floats) -> bool:
        outward = unit(np.cross(self.axis, np.cross(circle - self.origin, self.axis)))

        def widths(body: Body, rows: Indices) -> Floats:
            return body.cast(circle[rows], outward[rows])[0] + body.cast(circle[rows], -outward[rows])[0]

        in_pin, free = pin.contains(circle), ~slotted.contains(circle)
        if not in_pin.any() or in_pin.sum() > free.sum() / 2:
            return False
        width, gaps = widths(pin, np.flatnonzero(in_pin)).max(), widths(slotted, np.flatnonzero(free))
        radius = float((circle[0] - self.origin) @ outward[0])
        snug = gaps < min(_SNUG * width, _WIDEST_SLOT * radius)
        return bool(snug.mean() > 0.9 and snug.sum() * _ANGLES[1] > _LEAST_SLOT)

    def _circles(self) -> Iterator[Floats]:
        """Round the axis, a little to each side of the point, which may lie on an edge."""
        arm, turns = self.point - self.origin, Rotation.from_rotvec(np.outer(_ANGLES, self.axis))
        outward = arm - self.axis * (arm @ self.axis)
        for out, along in product((-_ASIDE, _ASIDE), repeat=2):
            yield self.origin + turns.apply(arm + out * outward + along * np.linalg.norm(outward) * self.axis)


def _count(inside: Mask) -> int:
    return int((inside & ~np.roll(inside, 1)).sum())
