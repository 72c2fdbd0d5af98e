"""Where two parts may overlap. An allowance belongs to one feature of each, and is given in their frames."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.surface import across, dots
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Vector, scale, vector


class Ring(msgspec.Struct, frozen=True, array_like=True):
    """What lies between two radii of an axis, and between two heights along it."""

    origin: Vector
    axis: Vector
    radii: tuple[float, float]
    heights: tuple[float, float]

    def row(self) -> tuple[float, ...]:
        return (*self.origin, *self.axis, *self.radii, *self.heights)

    def moved(self, pose: Pose) -> "Ring":
        return Ring(pose.apply(self.origin), pose.turn(self.axis), self.radii, self.heights)

    def scaled(self, factor: float) -> "Ring":
        """With room for the skin, which does not shrink."""
        radii, heights = (
            (low * factor - 4 * SKIN, high * factor + 4 * SKIN) for low, high in (self.radii, self.heights)
        )
        return Ring(scale(self.origin, factor), self.axis, radii, heights)

    def circle(self, radius: float, height: float, angles: Floats) -> Floats:
        spokes = np.column_stack((np.cos(angles), np.sin(angles))) @ across(np.array(self.axis))
        return np.asarray(self.origin + height * np.array(self.axis) + radius * spokes)

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        offsets = points - self.origin
        heights = offsets @ self.axis
        radii = np.sqrt(np.maximum(dots(offsets, offsets) - heights**2, 0))
        within: NDArray[np.bool_] = (heights >= self.heights[0]) & (heights <= self.heights[1])
        return within & (radii >= self.radii[0]) & (radii <= self.radii[1])


Triangle = tuple[Vector, Vector, Vector]


def triangles(corners: Floats) -> tuple[Triangle, ...]:
    return tuple((vector(a), vector(b), vector(c)) for a, b, c in corners.reshape(-1, 3, 3))


def revolved(ring: Ring, outline: Iterable[tuple[float, float]], sides: int) -> Iterator[Triangle]:
    """About its axis. The outline's points are radii and heights."""
    rims = (
        list(map(vector, ring.circle(radius, height, np.linspace(0, 2 * np.pi, sides + 1))))
        for radius, height in outline
    )
    for one, other in pairwise(rims):
        for (a, b), (d, c) in zip(pairwise(one), pairwise(other), strict=True):
            yield from ((a, b, c), (a, c, d))


class Zone(msgspec.Struct, frozen=True, array_like=True):
    """There is no contact at a point that is in both parts' rings.

    That takes away a hole's wall, so `liners` gives either part a wall further out, within its material.
    """

    rings: tuple[Ring, Ring]
    liners: tuple[tuple[Triangle, ...], tuple[Triangle, ...]] = ((), ())

    def swapped(self) -> "Zone":
        return Zone(self.rings[::-1], self.liners[::-1])

    def scaled(self, factor: float) -> "Zone":
        first, second = (
            tuple((scale(a, factor), scale(b, factor), scale(c, factor)) for a, b, c in liner)
            for liner in self.liners
        )
        return Zone((self.rings[0].scaled(factor), self.rings[1].scaled(factor)), (first, second))


class Allowance(msgspec.Struct, frozen=True, array_like=True, cache_hash=True):
    """Between two shapes. `relieved` marks one whose hollow facets stand in the way of the other's curve."""

    zones: tuple[Zone, ...] = ()
    relieved: tuple[bool, bool] = (False, False)

    def swapped(self) -> "Allowance":
        return Allowance(tuple(zone.swapped() for zone in self.zones), self.relieved[::-1])

    def with_zones(self, zones: Sequence[Zone]) -> "Allowance":
        """A liner that stands within one of these goes, as the wall that it stands for would."""

        def left(liner: tuple[Triangle, ...], side: int) -> tuple[Triangle, ...]:
            corners = np.reshape(liner, (-1, 3))
            return () if any(zone.rings[side].holds(corners).all() for zone in zones) else liner

        own = (Zone(each.rings, (left(each.liners[0], 0), left(each.liners[1], 1))) for each in self.zones)
        return Allowance((*own, *zones), self.relieved) if zones else self

    def scaled(self, factor: float) -> "Allowance":
        return (
            self
            if factor == 1
            else Allowance(tuple(zone.scaled(factor) for zone in self.zones), self.relieved)
        )


NO_ALLOWANCE = Allowance()
