"""A keyhole or a hook is undone by a move that is shorter than the stretch which would break its mate."""

import math

import numpy as np

from vrworkbench.geometry.sliding import Obstacle, Slider
from vrworkbench.simulation.core.breaking import stretch_on
from vrworkbench.simulation.core.islands import Islands
from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.overlaps import Overlaps
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, add_scaled, dot, length, scale, subtract, unit

# In break stretches: the pull that is looked into, the least run that is more than play, and a long one.
_PULL, _PLAY, _LONG = 0.1, 0.25, 1.5
_ALIKE, _ALONG = math.cos(math.radians(15)), 0.7
_STILL = 5e-3  # metres a second
_STATIONS, _STRIDES, _SPOKES = 4, 6, 8


def ease_for_sidestep(part: LivePart, now: float, islands: Islands, overlaps: Overlaps) -> None:
    """Weaken a fit that shuts its part in, if the hands pull a way in which it has a short run."""
    stretch = stretch_on(part, now)
    for fit in part.fits:
        mate, other = fit.mate, fit.other(part)
        if not (fit.seated and fit.found and mate.breakable) or fit.permanent or mate.break_stretch:
            continue
        if fit.pulls is None or length(stretch) < _PULL * fit.break_stretch or any(mate.stroke):
            continue
        way = other.body.pose.inverse().turn(unit(stretch))
        moving = length(subtract(part.body.velocity, other.body.velocity)) > _STILL
        if moving or any(dot(way, each) > _ALIKE for each in fit.pulls):
            continue
        fit.pulls.append(way)
        fixed = (each for each in islands.neighbours(part, _LONG * fit.break_stretch) if each.immobile)
        room = _Room(fit, part, overlaps.obstacles([part], [other, *fixed]))
        if run := room.sidestep(unit(stretch)):
            fit.break_stretch, fit.reach, fit.pulls = run / 3, min(fit.reach, run / 2), None
        return


class _Room:
    """That a part has among its partner and the fixed parts, where they are now."""

    def __init__(self, fit: MateInstance, part: LivePart, obstacles: list[Obstacle]) -> None:
        self._fit, self._obstacles, self._long = fit, obstacles, _LONG * fit.break_stretch
        self._start, self._size = part.body.pose.apply(part.box_centre), part.size

    def sidestep(self, way: Vector) -> float:
        """How far it goes that way; or 0 if that is only play, or if it has a straight way out."""
        fit, axis = self._fit, self._fit.axis()
        if self._meets(self._start) or not all(map(self._is_shut, (axis, scale(axis, -1), way))):
            return 0.0
        slider = Slider(self._obstacles, 4 * self._size, self._long / _STRIDES)
        goal = Pose(add_scaled(self._start, way, self._long))
        rows = slider.slide(Pose(self._start), goal, 2 * _STRIDES, self._long / 4)
        run = float((rows[-1, :3] - self._start) @ way) if len(rows) else 0.0
        if run < _PLAY * fit.break_stretch:
            return 0.0
        # A shaft's end float leads nowhere, and its mate must go on guiding it.
        floats = fit.mate.kind in ("hinge", "cylindrical") and abs(dot(way, axis)) > _ALONG
        return (
            run if not floats or self._opens(scale(axis, math.copysign(0.9 * run, dot(way, axis)))) else 0.0
        )

    def _opens(self, lift: Vector) -> bool:
        angles, frame = np.linspace(0, math.tau, _SPOKES, endpoint=False), self._fit.frame()
        lifted = add_scaled(self._start, lift, 1.0)
        spokes = (frame.turn((math.cos(angle), math.sin(angle), 0.0)) for angle in angles)
        return any(not self._meets(add_scaled(lifted, each, self._long / 3)) for each in spokes)

    def _is_shut(self, way: Vector) -> bool:
        places = (add_scaled(self._start, way, self._long * (n + 1) / _STATIONS) for n in range(_STATIONS))
        return any(map(self._meets, places))

    def _meets(self, place: Vector) -> bool:
        return any(
            pair.crossing(still.inverse() @ Pose(place) @ mounting)
            for pair, mounting, still in self._obstacles
        )
