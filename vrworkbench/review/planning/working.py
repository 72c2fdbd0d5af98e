"""Work a whole linkage until a part can leave it, as a crank is turned until its piston shows the pin."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, pairwise, product

import numpy as np

from vrworkbench.cad.mechanisms.freedoms import Freedom, Motions
from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import move_between, move_of, screw_between
from vrworkbench.review.planning.searches import Exit
from vrworkbench.scene.guide import Shift, Turn
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, vector

_STEPS_A_LEG, _LEGS_A_STOP = 2, 5  # in a leg of 6°, a rod strays a hundredth of a millimetre from its pins
_MOST_LEGS, _MOST_MOVING = 60, 40
_STILL = 1e-9


class Linkages:
    def __init__(self, scene: Scene, obstacles: Obstacles) -> None:
        self._scene, self._obstacles = scene, obstacles

    @cached_property
    def _freedoms(self) -> list[Freedom]:
        """Those in which links move each in its own way. One link alone is simply shifted."""
        motions = Motions(self._scene, [body.form.mesh for body in self._obstacles.bodies])
        return [each for each in motions.freedoms if len(each.moving) > 1]

    def ways_out(self, pieces: Sequence[Piece], present: Mask) -> Iterator[Exit]:
        for freedom in self._freedoms:
            kinematics, bodies = freedom.kinematics, self._obstacles.bodies
            # The input comes first, since a person is told to move that.
            links = {
                place: [bodies[n] for n in kinematics.whole.parts_of(kinematics.links[place]) if present[n]]
                for place in sorted(freedom.moving, key=lambda place: place != freedom.link)
            }
            links = {place: link for place, link in links.items() if link}
            if len(links) > 1 and sum(map(len, links.values())) <= _MOST_MOVING:
                stops = [stop for sign in (1, -1) for stop in self._stops(freedom, sign, links, present)]
                for states in sorted(stops, key=len):
                    yield from self._exits(states, links, pieces, present)

    def _stops(
        self, freedom: Freedom, sign: int, links: dict[int, list[Body]], present: Mask
    ) -> Iterator[list[State]]:
        """The states on the way to each, for as far as nothing collides."""
        states = [freedom.kinematics.start]
        path = list(freedom.path(sign, freedom.step, _MOST_LEGS * _STEPS_A_LEG * freedom.step))
        for state in path[_STEPS_A_LEG - 1 :: _STEPS_A_LEG]:
            if self._collides(state, links, present):
                break
            if len(states := [*states, state]) % _LEGS_A_STOP == 1:
                yield states
        if len(states) % _LEGS_A_STOP != 1:
            yield states

    def _collides(self, state: State, links: dict[int, list[Body]], present: Mask) -> bool:
        obstacles, fits = self._obstacles, self._obstacles.fits
        moved = _motions(state, links)
        boxes = obstacles.boxes.copy()
        for body, motion in moved.items():
            corners = motion.apply_all(obstacles.corners[body.number])
            boxes[body.number] = corners.min(axis=0), corners.max(axis=0)
        still = [fits.bodies[n] for n in np.flatnonzero(present & ~obstacles.mask(list(moved))).tolist()]
        for one, other in combinations((*links.values(), still), 2):
            for body, host in product(one, other):
                own, theirs = boxes[body.number], boxes[host.number]
                if (own[0] < theirs[1]).all() and (theirs[0] < own[1]).all():
                    fits.spend_on(body, host)
                    there = moved.get(host, Pose()) @ host.pose
                    if fits.pair(body, host).crossing(there.inverse() @ moved[body] @ body.pose):
                        return True
        return False

    def _exits(
        self, states: list[State], links: dict[int, list[Body]], pieces: Sequence[Piece], present: Mask
    ) -> Iterator[Exit]:
        obstacles, motions = self._obstacles, _motions(states[-1], links)
        place_of = {body: place for place, link in links.items() for body in link}
        for piece in (piece for piece in pieces if len({place_of.get(body) for body in piece}) == 1):
            motion, rest = motions.get(piece[0], Pose()), present & ~obstacles.mask(piece)
            moved = {body: each for body, each in motions.items() if body not in piece}
            for way in obstacles.ways.likely(piece):
                direction = np.array(motion.turn(vector(obstacles.ways.vectors[way])))
                if not obstacles.run(piece, direction, rest, motion, math.inf, moved)[1]:
                    working = tuple(_shifts(states, links))
                    carried = [each for each in working if piece[0].name in each.parts]
                    out = obstacles.way_clear(piece, direction, rest, motion, moved)
                    yield Exit(piece, [*map(move_of, carried), out], working=working)
                    break


def _motions(state: State, links: dict[int, list[Body]]) -> dict[Body, Pose]:
    return {body: Pose.from_matrix(state.moves[place]) for place, link in links.items() for body in link}


def _shifts(states: list[State], links: dict[int, list[Body]]) -> Iterator[Shift]:
    for leg, ends in enumerate(pairwise(states)):
        for place, link in links.items():
            start, end = (Pose.from_matrix(state.moves[place]) for state in ends)
            move = screw_between(start, end) or move_between(start, end, vector(link[0].box.mean(axis=0)))
            if math.hypot(*move.shift, *move.turn) > _STILL:
                turn = Turn(move.turn, move.about if any(move.turn) else ZERO)
                yield Shift(tuple(body.name for body in link), move.shift, turn, leg)
