"""Work a mechanism until a part lines up with its way out, or a screw with its tool.

A shaft is turned, or a carriage slid, with all that is on it.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.cad.mechanisms.links import Joint, Links
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.surface import unit
from vrworkbench.review.planning.assumptions import Piece, piece_of
from vrworkbench.review.planning.flexible import surface_points
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.obstacles import Obstacles, Search
from vrworkbench.review.planning.paths import Move
from vrworkbench.scene.guide import Shift, Turn
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import ZERO, Z, across, length, vector

_ANGLES = np.radians(np.arange(0, 360, 2))
_PROBES = np.radians((2, 12))  # what a group meets in these turns is turned with it
_MOST_AXES, _MOST_WAYS, _MOST_WINDOWS, _MOST_TURNED = 6, 12, 4, 60
_RAYS, _RAY_WORK = 16, 40
_MOST_LINKS = 3
_SHORT_OF_STOP = 0.98
_ARM, _SWINGS = 0.1, np.radians((0.2, 40))  # from a link's hinge to its middle, of its size


class Rays(NamedTuple):
    starts: Floats
    direction: Floats


class Cranks:
    """In each search, `present` has the piece too."""

    def __init__(self, scene: Scene, obstacles: Obstacles) -> None:
        self._scene, self._obstacles, self._bodies = scene, obstacles, obstacles.bodies
        self._met: set[Body] = set()

    def way_out(self, piece: Piece, present: Mask) -> Search:
        self._met = set()
        return self._past(piece, present) or self._carried(piece, present) or Search(None, self._met)

    def positions(
        self, fastener: int, drive: Pose, blockers: Sequence[int], present: Mask
    ) -> Iterator[Shift]:
        """Of its link, or of one in its way, that may give a tool room. `drive` is in the world."""
        rays = Rays(np.array([drive.position]), np.array(drive.turn(Z)))
        return self._shifts(fastener, rays, blockers, present, for_tool=True)

    def straightened(self, loose: Sequence[Body], present: Mask) -> Iterator[tuple[Piece, Move, int]]:
        """Links, each swung into line with a way that what it is hinged to can go, as a rod with its bore."""
        obstacles, ways = self._obstacles, self._obstacles.ways
        for link, joints in dict(self._link(body.number, present) for body in loose).items():
            rest = present & ~obstacles.mask(link)
            for joint in (joint for joint in joints if joint.turns == 1 and not joint.slide):
                ends = (self._bodies[n] for end in joint.ends for n in self._links.parts_of(end))
                carrier = [body for body in ends if body in loose and body not in link]
                arm = across(vector(self._middle(link[0]) - joint.point), vector(joint.axis))
                for way in ways.likely(carrier) if carrier and length(arm) > _ARM * link[0].size else ():
                    direction = ways.vectors[way] * np.sign(ways.vectors[way] @ arm)
                    angle = math.atan2(np.cross(arm, direction) @ joint.axis, direction @ arm)
                    if abs(direction @ joint.axis) < 0.01 and _SWINGS[0] < abs(angle) < _SWINGS[1]:
                        move = Move(ZERO, vector(joint.axis * angle), vector(joint.point))
                        if (mover := Mover(obstacles, link, rest)).follows(mover.home, move):
                            yield link, move, way

    def _past(self, piece: Piece, present: Mask) -> Search | None:
        """Straight out, once the link that is in its way has moved."""
        obstacles, rest = self._obstacles, present & ~self._obstacles.mask(piece)
        for direction in obstacles.ways.vectors[obstacles.ways.likely(piece)]:
            blockers, left = list[int](), rest.copy()
            while stopper := obstacles.run(piece, direction, left, enough=math.inf)[1]:
                self._met.add(stopper)
                blockers.append(stopper.number)
                left &= ~obstacles.mask(self._link(stopper.number, rest)[0])
                if len(blockers) > 1:
                    break
            rays = self._rays(piece, direction)
            for shift in self._shifts(piece[0].number, rays, blockers, present) if len(blockers) == 1 else ():
                motion = Move(shift.move, shift.turn.by, shift.turn.about).at()
                moved = {body: motion for body in self._bodies if body.name in shift.parts}
                if not obstacles.run(piece, direction, rest, IDENTITY, math.inf, moved)[1]:
                    return Search(
                        [obstacles.way_clear(piece, direction, rest, IDENTITY, moved)], set(), (shift,)
                    )
        return None

    def _carried(self, piece: Piece, present: Mask) -> Search | None:
        """One turn with others, and a straight move without them. No mate need say that they can turn."""
        obstacles = self._obstacles
        for point, axis in self._axes(piece, present):
            group = self._turned_with(piece, present, point, axis)
            others, rest = [body for body in group if body not in piece], present & ~obstacles.mask(group)
            for direction in islice(self._ways_off(piece, others, axis), _MOST_WINDOWS) if others else ():
                free = self._free_lengths(self._rays(piece, direction), point, axis, self._among(rest))
                for angle in _windows(free == math.inf):
                    if not (turn := self._turn(group, rest, point, axis, angle)):
                        continue
                    motion, out = turn.at(), np.array(turn.at().turn(vector(direction)))
                    moved, left = dict.fromkeys(others, motion), present & ~obstacles.mask(piece)
                    if not obstacles.run(piece, out, rest, motion, math.inf)[1]:
                        clear = obstacles.way_clear(piece, out, left, motion, moved)
                        return Search([turn, clear], set(), carried=tuple(body.name for body in others))
        return None

    def _shifts(
        self, part: int, rays: Rays, blockers: Sequence[int], present: Mask, for_tool: bool = False
    ) -> Iterator[Shift]:
        """Only `for_tool` does the part's own link move, or a gear turn in its mesh."""
        own, tried = self._bodies[part], dict(self._link(number, present) for number in (part, *blockers))
        groups = [group for group, joints in tried.items() if joints and (for_tool or own not in group)]
        for group in groups[:_MOST_LINKS]:
            rest, names = present & ~self._obstacles.mask(group), tuple(body.name for body in group)
            for joint in tried[group]:
                still = rest & ~self._obstacles.mask(self._driven_with(group, joint) * for_tool)
                low, high = joint.slide or (0.0, 0.0)
                for way in (joint.axis, -joint.axis) if joint.slide else ():
                    run = min(self._obstacles.run(group, way, still)[0], high - low)
                    if run > 1e-3:
                        yield Shift(names, vector(_SHORT_OF_STOP * run * way))
                if joint.turns == 1:
                    passed = self._among(rest) if own in group else group
                    free = self._free_lengths(rays, joint.point, joint.axis, passed)
                    angles = [each if own in group else -each for each in _windows(free >= 0.95 * free.max())]
                    for angle in dict.fromkeys(angles + [math.pi / 2, -math.pi / 2, math.pi] * for_tool):
                        if turn := self._turn(group, still, joint.point, joint.axis, angle):
                            yield Shift(names, ZERO, Turn(turn.turn, turn.about))

    @cached_property
    def _links(self) -> Links:
        return Links(self._scene, [body.form.mesh for body in self._bodies])

    def _link(self, part: int, present: Mask) -> tuple[Piece, list[Joint]]:
        parts, joints = self._links.moving_with(part)
        return piece_of(self._bodies[number] for number in parts if present[number]), joints

    def _middle(self, body: Body) -> Floats:
        surface = body.form.surface
        return body.outward(np.average(surface.vertices[surface.faces].mean(axis=1), 0, surface.areas))

    def _among(self, present: Mask) -> list[Body]:
        return [self._bodies[number] for number in np.flatnonzero(present).tolist()]

    def _rays(self, piece: Piece, direction: Floats) -> Rays:
        return Rays(piece[0].outward(surface_points(piece[0].form.surface, _RAYS)[0]), direction)

    def _driven_with(self, group: Piece, joint: Joint) -> list[Body]:
        """Gears, belts, lead screws and a motor's shaft turn too, and look the same."""
        names = {body.name for body in group}
        partners = {name for mate in joint.mates if mate.spindle for name in mate.parts}
        for each in self._links.couplings:
            if not each.arcs and not names.isdisjoint(each.parts):
                partners.update((*each.parts, each.belt))
        return [body for body in self._bodies if body.name in partners]

    def _axes(self, piece: Piece, present: Mask) -> list[Floats]:
        """Of the loose parts beside it, the largest first."""
        ways = self._obstacles.ways
        near = {other for body in piece for other in ways.near[body] if present[other.number]}
        hosts = [other for other in piece_of(near) if not other.part.fixed and other not in piece]
        found: list[Floats] = []
        for line in (line for host in hosts for line in ways.axes((host,))[:2]):
            arms = (np.cross([line[1] * piece[0].size, line[0] - point], axis) for point, axis in found)
            if all(np.linalg.norm(each) > 1e-3 * piece[0].size for each in arms):
                found.append(line)
        return found[:_MOST_AXES]

    def _ways_off(self, piece: Piece, others: list[Body], axis: Floats) -> Iterator[Floats]:
        """In which it leaves the parts that turn with it. A slot runs square to its walls and to the axis."""
        obstacles = self._obstacles
        ways = obstacles.ways.vectors[obstacles.ways.every(piece)[:_MOST_WAYS]]
        square = np.cross(axis, ways[np.abs(ways @ axis) < 0.01])
        free: list[Floats] = []
        for way in (*ways, *unit(square)):
            if all(way @ each < 0.99 for each in free):
                if stopper := obstacles.run(piece, way, obstacles.mask(others), enough=math.inf)[1]:
                    self._met.add(stopper)
                else:
                    free.append(way)
                    yield way

    def _turned_with(self, piece: Piece, present: Mask, point: Floats, axis: Floats) -> Piece:
        """It and all that it would push round, one way or the other; or nothing, if that cannot turn."""
        obstacles = self._obstacles
        for sense in (axis, -axis):
            group = piece
            while len(group) < min(_MOST_TURNED, present.sum()) and not any(b.part.fixed for b in group):
                mover = Mover(obstacles, group, present & ~obstacles.mask(group))
                turns = (Move(ZERO, vector(sense * angle), vector(point)) for angle in _PROBES)
                met = next(filter(None, (mover.crossed(turn.at() @ mover.home) for turn in turns)), None)
                if met is None:
                    return group
                self._met.add(met)
                group = piece_of({*group, *obstacles.fits.block_of((met,), present)})
        return ()

    def _free_lengths(self, rays: Rays, point: Floats, axis: Floats, bodies: Sequence[Body]) -> Floats:
        """At each of the angles by which they are turned, how far all the rays get."""
        turns = Rotation.from_rotvec(np.outer(_ANGLES, axis)).as_matrix()
        origins = (point + (rays.starts - point) @ turns.transpose(0, 2, 1)).reshape(-1, 3)
        ways = np.repeat(turns @ rays.direction, len(rays.starts), axis=0)
        origins, free = origins + 1e-4 * ways, np.full(len(origins), math.inf)
        for body in (body for body in bodies if len(body.form.surface.faces)):
            self._obstacles.fits.budget.spend(_RAY_WORK * len(origins))
            distances = body.cast(origins, ways).distance
            self._met.update([body] * bool(np.isfinite(distances).any()))
            free = np.minimum(free, distances)
        least: Floats = free.reshape(len(_ANGLES), -1).min(axis=1)
        return least

    def _turn(self, group: Piece, rest: Mask, point: Floats, axis: Floats, angle: float) -> Move | None:
        """To that angle, by the shorter way round if that is free."""
        mover = Mover(self._obstacles, group, rest)
        for each in (angle, angle - math.copysign(math.tau, angle)) if angle else ():
            if mover.follows(mover.home, move := Move(ZERO, vector(axis * each), vector(point))):
                return move
        self._met |= mover.touched
        return None


def _windows(free: Mask) -> list[float]:
    """The middles of its stretches, as angles up to half a turn either way. The widest come first."""
    if free.all():
        return []
    first = int(free.argmin())
    edges = np.flatnonzero(np.diff(np.append(np.roll(free, -first), False).astype(int))).reshape(-1, 2)
    middles = (first + (edges.sum(axis=1) + 1) / 2) * _ANGLES[1]
    found = [
        (low - high, math.remainder(at, math.tau)) for (low, high), at in zip(edges, middles, strict=True)
    ]
    return [angle for _, angle in sorted(found, key=lambda each: (each[0], abs(each[1])))[:_MOST_WINDOWS]]
