"""A rigid group among still parts, in six freedoms."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.sliding import Obstacle, Slider
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import Move
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import ZERO, Vector, length, vector

STRIDE = 0.05  # of its radius

_MOST_POINTS = 400
_FIRST_LOOK = 0.04  # of its radius: the spacing of the poses that refute most moves at little cost
_MEETING = 1e-7
_SLIDE_WORK = 4_000
_ROUND = 0.006  # of its width: how far a body of revolution may lie off its turned self, for its facets
_COARSEST = 0.4  # radians between facets, of which coarser ones may lie further off
_ODD_TURNS = (1.0, 2.4)  # radians


class Mover:
    """A frame is its pose: at its `centre`, and square to the world, when it is in its place.

    `present` leaves the group out. `touched` gathers the parts that have borne on it.
    """

    def __init__(
        self,
        obstacles: Obstacles,
        group: Sequence[Body],
        present: Mask,
        centre: Floats | None = None,
    ) -> None:
        self.obstacles, self.group, self.present = obstacles, group, present.copy()
        self.touched: set[Body] = set()
        vertices = np.concatenate([body.outward(body.form.surface.vertices) for body in group])
        self.centre = _middle(vertices) if centre is None else centre
        self.radius = float(np.linalg.norm(vertices - self.centre, axis=1).max())
        self.points = vertices[:: len(vertices) // _MOST_POINTS + 1]
        self.home = Pose(vector(self.centre))
        self._place_from_frame = self.home.inverse()
        boxes = obstacles.boxes
        self._away = np.linalg.norm(
            np.maximum(np.maximum(boxes[:, 0] - self.centre, self.centre - boxes[:, 1]), 0), axis=1
        )
        self._range = -1.0
        self._near: list[tuple[Body, Body]] = []
        self._slider: Slider | None = None

    def motion(self, frame: Pose) -> Pose:
        return frame @ self._place_from_frame

    def apart(self, one: Pose, other: Pose) -> float:
        """At least as far as any of its points goes between two frames."""
        turn = length(turn_between(one.rotation, other.rotation))
        return math.dist(one.position, other.position) + self.radius * turn

    @cached_property
    def astray(self) -> float:
        """How far contact may push it off a move that still counts as followed."""
        return 3 * SKIN + 1e-4 * self.radius

    def is_round(self, point: Floats, axis: Floats) -> bool:
        """Whether turning about this axis changes nothing."""
        return all(is_round(body, point, axis) for body in self.group)

    def is_ball(self) -> bool:
        arms = self.points - self.centre
        terms = np.column_stack((2 * arms, np.ones(len(arms))))
        centre = self.centre + np.linalg.lstsq(terms, (arms * arms).sum(axis=1))[0][:3]
        return all(self.is_round(centre, axis) for axis in np.eye(3)[:2])

    def forget(self) -> None:
        """Once `present` has changed."""
        self._slider = None

    def _among(self, *frames: Pose) -> Slider:
        """With all the parts that it could meet near these frames."""
        reach = max(math.dist(frame.position, self.home.position) for frame in frames) + 1.2 * self.radius
        if self._slider is None or reach > self._range:
            self._range, fits = 1.5 * reach, self.obstacles.fits
            near = np.flatnonzero(self.present & (self._away < self._range)).tolist()
            self._near = [(body, fits.bodies[number]) for number in near for body in self.group]
            listed = [
                Obstacle(fits.pair(body, other), self._place_from_frame @ body.pose, other.pose)
                for body, other in self._near
            ]
            self._slider = Slider(listed, self.radius, STRIDE * self.radius)
        return self._slider

    def slide(self, start: Pose, goal: Pose, most: int, astray: float = math.inf) -> Floats:
        slider = self._among(start, goal)
        before, rows = slider.work, slider.slide(start, goal, most, astray)
        self.obstacles.fits.budget.spend(
            slider.work - before + _SLIDE_WORK + (len(rows) + 1) * (300 + 30 * len(self._near))
        )
        self.touched.update(
            other
            for (_, other), obstacle in zip(self._near, slider.obstacles, strict=True)
            if any(link.record.contact_count for link in obstacle.pair.links)
        )
        return rows

    def crossed(self, frame: Pose) -> Body | None:
        """A part that it is in, at this frame."""
        found = self.crossing(frame)
        return found[1] if found else None

    def crossing(self, frame: Pose) -> tuple[Body, Body, Vector] | None:
        """One of its own, the part that this is in, and where in the world their surfaces cross."""
        self._among(frame)
        motion, fits = self.motion(frame), self.obstacles.fits
        boxes, centre = self.obstacles.boxes, np.array(frame.position)
        close = (np.maximum(boxes[:, 0] - centre, centre - boxes[:, 1]) < self.radius).all(axis=1)
        for body, other in self._near:
            if close[other.number]:
                fits.spend_on(body, other)
                point = fits.pair(body, other).crossing(other.pose.inverse() @ motion @ body.pose)
                # Contact's surfaces are drawn in, and at a feather edge that can take them out.
                if point and fits.gap(body, other, motion, _MEETING) < _MEETING:
                    self.touched.add(other)
                    return body, other, other.pose.apply(point)
        return None

    def follows(self, start: Pose, move: Move) -> bool:
        """Whether it can make the move from a free frame, with no wall pushing it aside."""
        travel = move.travel(self.motion(start).apply_all(self.points))
        count = int(travel / (_FIRST_LOOK * self.radius)) + 1
        # From the middle outwards, since both ends are free.
        numbers = sorted(range(1, count + 1), key=lambda number: -(number & -number))
        if any(self.crossed(move.at(number / count) @ start) for number in numbers):
            return False
        # A slide goes by chords, which must keep close to an arc about some other point.
        arm = math.dist(move.about, start.position) if any(move.turn) else 0.0
        chords = int(length(move.turn) * max(math.sqrt(arm / (4 * self.astray)), 0.5)) + 1
        here = start
        for number in range(1, chords + 1):
            goal = move.at(number / chords) @ start
            rows = self.slide(here, goal, 2000, self.astray)
            here = Pose.from_row(rows[-1]) if len(rows) else here
            if self.apart(here, goal) > self.astray:
                return False
        return True

    def exit(self, frame: Pose, direction: Floats) -> Move | None:
        """The move that takes it clear, if nothing lies that way."""
        motion = IDENTITY if frame is self.home else self.motion(frame)
        stopper = self.obstacles.run(self.group, direction, self.present, motion, math.inf)[1]
        return None if stopper else self.obstacles.way_clear(self.group, direction, self.present, motion)


def is_round(body: Body, point: Floats, axis: Floats) -> bool:
    points = body.outward(body.form.surface.vertices)
    surface = body.form.surface
    spans = np.diff(points[surface.edges], axis=1)[:, 0]
    along, bends = np.abs(spans @ axis), np.abs(surface.bends)
    seams = (along > 0.9999 * np.linalg.norm(spans, axis=1)) & (bends > 0.01) & (bends < _COARSEST)
    facet = np.average(bends[seams], weights=along[seams]) if seams.any() else 0.0
    slack = max(_ROUND, 0.14 * facet**2) * float(np.linalg.norm(np.cross(points - point, axis), axis=1).max())
    return all(
        body.nearest(Move(ZERO, vector(angle * axis), vector(point)).at().apply_all(some))[0].max() <= slack
        for some in (points[:: len(points) // 30 + 1], points)
        for angle in _ODD_TURNS
    )


def _middle(points: Floats) -> Floats:
    """Near the centre of the least ball round them, wherever they are dense."""
    centre: Floats = points.mean(axis=0)
    some = points[:: len(points) // 2000 + 1]
    for number in range(2, 60):
        centre = centre + (some[((some - centre) ** 2).sum(axis=1).argmax()] - centre) / number
    return centre
