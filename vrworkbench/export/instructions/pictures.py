"""The pictures of a step: the new parts on their way in, and the whole with them in place."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from vrworkbench.cad.fasteners.tool_shapes import tool_mesh
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.export.instructions.drawing import Camera, Ink, Solid, draw
from vrworkbench.export.instructions.steps import Fitting
from vrworkbench.geometry.surface import across, unit
from vrworkbench.review.fasteners.reach import shifted
from vrworkbench.review.planning.paths import made_way, move_of, moves_of, sampled
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import Vector, length, vector

LARGE, SMALL, TINY = (1200, 840), (660, 500), (200, 150)

_SAMPLES = 60  # points of the new parts, by which a view is judged
_FURTHEST = 3.0  # a part is drawn at most this many of its sizes from its last corner
_LEAST_SHOWN = 0.2  # of the whole, so that a small part has some surroundings
_COMPASS = np.array(list(product((-1.0, 0.0, 1.0), repeat=3)))
_FACING = 0.55  # the cosine to the way out from which both the way and its hole show
_LOYALTY = 1.25  # a view must be this much better than the last one, to be worth the turn


class Illustrator:
    def __init__(self, bodies: Sequence[Body], up: Floats) -> None:
        self._bodies, self._up = bodies, up
        flat = across(up)
        angles = np.radians([[-55, -125, 55, 125], [30, -30, 60, 0]])
        self._views = np.array(
            [
                math.cos(rise) * (math.cos(turn) * flat[0] + math.sin(turn) * flat[1]) + math.sin(rise) * up
                for rise, turn in product(angles[1, :3], angles[0])
            ]
        )
        self._view = 0

    def of_parts(self, bodies: Sequence[Body], size: tuple[int, int], ink: Ink = Ink.OLD) -> bytes:
        """From where most of their corners show, and so their holes."""
        view = 0
        if len(bodies) <= _SAMPLES:
            own = (_points([body]) for body in bodies)
            points = np.vstack(
                [each[np.linspace(0, len(each) - 1, 20 + _SAMPLES // len(bodies), dtype=int)] for each in own]
            )
            view = int(self._seen(points, bodies).sum(axis=1).argmax())
        camera = Camera(self._views[view], self._up, _points(bodies), size)
        return draw(camera, [_solid(body, ink) for body in bodies])

    def of_step(self, alike: Sequence[Fitting]) -> tuple[bytes, bytes]:
        old = [self._bodies[number] for number in np.flatnonzero(alike[0].before).tolist()]
        new = [body for each in alike for body in each.bodies]
        courses = [_course(each) for each in alike]
        towards = self._choose_view(alike, courses, old)
        coming = [
            _solid(body, Ink.NEW, course[-1])
            for each, course in zip(alike, courses, strict=True)
            for body in each.bodies
        ]
        places = [_solid(body, Ink.PLACE) for body in new]
        arrows = [
            arrow
            for each, course in zip(alike, courses, strict=True)
            for arrow in _arrows(each, course, towards)
        ]
        for shift in alike[0].step.aside:
            middle = _points([body for body in old if body.name in shift.parts]).mean(axis=0)
            aside = sampled([move_of(shift)], middle[None], 1e-3, False)
            arrows.append(np.array([motion.apply(vector(middle)) for motion in aside]))
        subject = np.vstack([*(_in_world(solid) for solid in (*coming, *places)), *arrows])
        whole, step = _points([*old, *new]), alike[0].step
        turned = {} if step.shifts else made_way(step)
        around = [_solid(body, Ink.OLD, turned.get(body.name, IDENTITY)) for body in old]
        margin = max(_LEAST_SHOWN * np.ptp(whole, axis=0).max(), 0.8 * np.ptp(subject, axis=0).max())
        middle = (subject.min(axis=0) + subject.max(axis=0)) / 2
        framed = np.vstack((subject, whole.clip(middle - margin, middle + margin)))
        main = draw(Camera(towards, self._up, framed, LARGE), around + coming, places, arrows)
        tools = [
            Solid(mesh.vertices, mesh.faces, use.world_from_tool, Ink.TOOL)
            for use in alike[0].access.uses
            for mesh in [tool_mesh(use.tool)]
        ]
        camera = Camera(towards, self._up, np.vstack((whole, *map(_in_world, tools))), SMALL)
        worked = next(iter(alike[0].access.shifts), None)
        solids = [_solid(body, Ink.OLD) for body in shifted(old, worked)]
        solids += [_solid(body, Ink.NEW) for body in shifted(new, worked)]
        return main, draw(
            camera, [*solids, *tools], [_solid(body, Ink.PLACE) for body in shifted(new, worked)]
        )

    def _choose_view(self, alike: Sequence[Fitting], courses: list[list[Pose]], old: list[Body]) -> Floats:
        """From where most of the new parts show, on their way and in place, and the way is not end on."""
        points, clearness = [], np.ones(len(self._views))
        for each, course in zip(alike, courses, strict=True):
            own = _points(each.bodies)
            own = own[:: len(own) * len(alike) // _SAMPLES + 1]
            points += [own, course[-1].apply_all(own)]
        if alike[0].step.moves:
            facing = self._views @ alike[0].way_out
            clearness = np.exp(-(((facing - _FACING) / 0.7) ** 2)) * np.sqrt(1.05 - facing**2)
        scores = clearness * (0.02 + self._seen(np.vstack(points), old).mean(axis=1))
        scores[self._view] *= _LOYALTY
        scores[:4] *= 1.1  # as one stands at a bench
        self._view = int(scores.argmax())
        towards: Floats = self._views[self._view]
        return towards

    def _seen(self, points: Floats, bodies: Sequence[Body]) -> Mask:
        """For each view, which points none of these hides."""
        directions = np.repeat(self._views, len(points), axis=0)
        origins = np.tile(points, (len(self._views), 1)) + 1e-4 * directions
        seen = np.ones(len(origins), bool)
        for body in sorted(bodies, key=lambda body: -body.size):
            if len(body.form.surface.faces):
                seen[seen] = body.cast(origins[seen], directions[seen]).face < 0
        return seen.reshape(len(self._views), -1)


def _course(fitting: Fitting) -> list[Pose]:
    """The motions from its place to where it is drawn."""
    moves, points = moves_of(fitting.step), _points(fitting.bodies)
    size = float(np.linalg.norm(np.ptp(points, axis=0)))
    if moves and not any(moves[-1].turn):
        way, far = np.array(moves[-1].shift), length(moves[-1].shift)
        least = float(np.ptp(points @ way)) / far + 0.6 * size
        moves[-1] = moves[-1].part(0, max(min(far, _FURTHEST * size), least) / far)
    return sampled(moves, points, size / 12, straight=False)


def _arrows(fitting: Fitting, course: list[Pose], towards: Floats) -> list[Floats]:
    """The track of its leading end. If it turns outside a thread, that of a point on its rim."""
    if len(course) < 2:
        return []
    points = _points(fitting.bodies)
    middle, out = (points.min(axis=0) + points.max(axis=0)) / 2, np.array(fitting.way_out)
    turn = max((move.turn for move in moves_of(fitting.step)), key=length)
    if length(turn) > 0.1 and not fitting.is_screwed:
        arms = np.cross(unit(np.array(turn)), points - middle)
        rim: Vector = vector(points[(np.linalg.norm(arms, axis=1) + 0.5 * points @ towards).argmax()])
        return [np.array([motion.apply(rim) for motion in reversed(course)])]
    heights = (points - middle) @ out
    lead = vector(middle + heights.min() * out)
    track = np.array([motion.apply(lead) for motion in reversed(course)])
    if len(track) == 2:  # it stops short of the place, which it would hide
        track[1] = middle + heights.max() * out
    return [track]


def _solid(body: Body, ink: Ink, motion: Pose = IDENTITY) -> Solid:
    return Solid(body.form.surface.vertices, body.form.surface.faces, motion @ body.pose, ink)


def _in_world(solid: Solid) -> Floats:
    """Some of its vertices, with the outermost."""
    outermost = (solid.vertices @ _COMPASS.T).argmax(axis=0)
    return solid.pose.apply_all(
        solid.vertices[[*range(0, len(solid.vertices), len(solid.vertices) // 400 + 1), *outermost]]
    )


def _points(bodies: Sequence[Body]) -> Floats:
    """Enough to frame them by."""
    return np.vstack([_in_world(_solid(body, Ink.OLD)) for body in bodies])
