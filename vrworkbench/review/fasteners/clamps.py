"""Screws that hold a shaft which they are not screwed into: by their tip, or by pinching a split hub."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener
from vrworkbench.cad.fasteners.undrawn import plain_rod
from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.review.fasteners.joints import Surroundings, is_called_a_set_screw, rays_from
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Z

_PLAY = 0.08  # of a shaft's width, in its hub
_SHORT, _BESIDE = 1.0, 3.0  # diameters by which a screw may miss the shaft: at its tip, and along a slit
_SPOKES = 6


def clamped_by(screw: Fastener, axis: Pose, near: Sequence[Body]) -> list[Body]:
    """`axis` runs from its tip to its head, in the world."""
    (low, high), diameter = screw.thread, screw.diameter
    heights = np.linspace(low, high, min(round(8 * (high - low) / diameter), 200) + 2)[1:-1]
    origins, spokes = rays_from(axis, heights, _SPOKES)
    found: list[Body] = []
    for hub in near:
        walls = (hub.cast(origins, spokes).distance < 0.75 * diameter).reshape(-1, _SPOKES).sum(axis=1)
        if not len(around := np.flatnonzero(walls >= _SPOKES - 2)):
            continue
        shafts = [other for other in near if other is not hub]
        start, way = axis.apply_all(np.outer([low + diameter], Z)), -np.array([axis.turn(Z)])
        found += _held(hub, shafts, start, way, (1 + _SHORT) * diameter, diameter)
        slit = heights[around[0] : around[-1]][walls[around[0] : around[-1]] == 0]
        if len(slit) and slit[-1] - slit[0] < diameter:
            found += _held(
                hub, shafts, *rays_from(axis, np.mean([slit], axis=1), 24), _BESIDE * diameter, diameter
            )
    return list(dict.fromkeys(found))


def plain_set_screws(
    bodies: Sequence[Body], found: Collection[int], around: Surroundings
) -> Iterator[tuple[int, Fastener]]:
    """With no drive drawn, one is known by its name, and its tip by the shaft that it holds."""
    for body in (body for body in bodies if body.number not in found and is_called_a_set_screw(body.name)):
        for screw in plain_rod(body.form.surface):
            near = list(around.near(body.number, 3 * screw.diameter))
            if clamped_by(screw, body.pose @ screw.part_from_axis, near):
                yield body.number, screw


def _held(
    hub: Body, shafts: Sequence[Body], starts: Floats, ways: Floats, reach: float, diameter: float
) -> Iterator[Body]:
    """Those that a ray meets before the hub, and whose far side then lies against the hub."""
    walls = hub.cast(starts, ways).distance
    for shaft in shafts:
        entries = shaft.cast(starts, ways).distance
        for row in np.flatnonzero((entries < reach) & (entries < walls) & (walls < math.inf)):
            inside = starts[[row]] + (entries[row] + 0.01 * diameter) * ways[[row]]
            chord = float(shaft.cast(inside, ways[[row]]).distance[0])
            if diameter / 2 < chord < math.inf and abs(walls[row] - entries[row] - chord) < _PLAY * chord:
                yield shaft
