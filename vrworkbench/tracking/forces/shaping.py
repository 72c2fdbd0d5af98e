"""From any law of force to the next linear field, capped and ramped. No I/O, and no clock."""

import math
from collections.abc import Callable

import numpy as np

from vrworkbench.site.haptics import ForceSettings
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import ZERO, Vector, X, Y, Z, add_scaled, length, scale, subtract, vector
from vrworkbench.tracking.vrpn.messages import ForceField

# Newtons on a stylus at a position. It is called on another thread, so it must not change once given.
Law = Callable[[Vector], Vector]

# Beyond a field's radius there is no force, so the radius must outreach the stylus until the next field.
LEAST_RADIUS = 0.012
GREATEST_RADIUS = 0.05
# The share of the limit that the stylus gets where it is. The rest leaves the field some slope.
FULL_SHARE = 0.9
# A change of law takes this many seconds to move the force by the whole limit.
SWING_SECONDS = 0.1
LONGEST_STEP = 0.02

_PROBE = 0.00025
_ROUNDING = 1 - 1e-4  # a field travels in single precision


def spring_law(anchor: Vector, stiffness: float) -> Law:
    return lambda position: scale(subtract(anchor, position), stiffness)


class Shaper:
    def __init__(self, settings: ForceSettings) -> None:
        self.field: ForceField | None = None
        self._settings = settings
        self._strength = 0.0

    def stop(self) -> None:
        """The force is off, and must come on gradually again."""
        self.field, self._strength = None, 0.0

    def next(self, law: Law | None, position: Vector, seconds: float) -> ForceField | None:
        """The field that follows `law` about `position`, so long after the last. No law fades to None."""
        settings, seconds = self._settings, min(seconds, LONGEST_STEP)
        self._strength = min(self._strength + seconds / settings.ramp, 1.0)
        wanted, slope = _linearised(law, position) if law else (ZERO, np.zeros((3, 3)))
        if not (math.isfinite(length(wanted)) and np.isfinite(slope).all()):
            raise ValueError("the force is not finite")
        full = FULL_SHARE * settings.limit
        wanted = scale(wanted, self._strength * full / max(length(wanted), full))
        before = self.field.at(position) if self.field else ZERO
        change, allowed = subtract(wanted, before), settings.limit * seconds / SWING_SECONDS
        arrived = length(change) <= allowed
        if arrived and law is None:
            self.stop()
            return None
        force = wanted if arrived else add_scaled(before, change, allowed / length(change))
        self.field = self._capped(position, force, slope)
        return self.field

    def _capped(self, origin: Vector, force: Vector, slope: Floats) -> ForceField:
        """Within the radius, the force cannot exceed that at the origin by more than stiffness × radius."""
        spare = max(self._settings.limit * _ROUNDING - length(force), 0.0)
        wanted = float(np.linalg.svd(slope, compute_uv=False)[0])
        stiffness = min(self._strength * min(wanted, self._settings.stiffness_limit), spare / LEAST_RADIUS)
        if stiffness == 0:
            return ForceField(origin, force, radius=GREATEST_RADIUS)
        x, y, z = map(vector, (slope * (stiffness / wanted)).tolist())
        return ForceField(origin, force, (x, y, z), min(spare / stiffness, GREATEST_RADIUS))


def _linearised(law: Law, position: Vector) -> tuple[Vector, Floats]:
    ahead, behind = (
        np.array([law(add_scaled(position, axis, step)) for axis in (X, Y, Z)]) for step in (_PROBE, -_PROBE)
    )
    slope = (ahead - behind) / (2 * _PROBE)
    # A lopsided slope would feed energy to a stylus that goes round in circles.
    return law(position), (slope + slope.T) / 2
