"""What a joint clamps: the parts that lie face to face, with no play, from under its head or nut."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener, nut_threads
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.geometry.mesh import Indices
from vrworkbench.review.fasteners.joints import Joint, Surroundings, rays_from
from vrworkbench.review.planning.flexible import surface_points
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import Z

_RADII = np.array([0.58, 0.68, 0.8, 1.0, 1.3])  # in diameters. The first two are under any head
_SPOKES, _LAYERS = 12, 12
_PLAY = (60e-6, 0.008)  # in metres, and in diameters
_SAMPLES, _BEARING = 1500, 0.7  # of a surface; and the cosine between a face that bears and the load
_GRIP = 0.52  # diameters: the radius of a hole that a stud may be screwed into


class Stacks:
    """Parts go by their numbers. `partners` has the joints of each."""

    def __init__(
        self,
        bodies: Sequence[Body],
        fasteners: Mapping[int, Fastener],
        around: Surroundings,
        partners: Mapping[int, Sequence[Joint]],
    ) -> None:
        self._bodies, self._fasteners, self._around, self._partners = bodies, fasteners, around, partners
        self._joints = list(dict.fromkeys(joint for own in partners.values() for joint in own))
        self._stack = cache(self._find)

    def parted(self, leaving: list[int], present: Mask) -> Iterator[Joint]:
        """The joints that stay together while a part slides out from under them, as a slotted foot does."""
        goes = np.zeros(len(present), bool)
        goes[leaving] = True
        near = {other.number for number in leaving for other in self._around.near(number, 0.0)}
        for joint in (each for each in self._joints if goes[each.screw] or each.screw in near):
            if present[list(joint)].all() and goes[joint.screw] == goes[joint.anchor]:
                stack = self._stack(joint)
                if present[stack].all() and (goes[stack] != goes[joint.screw]).any():
                    yield joint

    def _find(self, joint: Joint) -> list[int]:
        screw, nut = (self._fasteners.get(number) for number in joint)
        near = [*self._around.near(joint.screw, 0.0), self._bodies[joint.screw]]
        ends = {number for each in self._partners[joint.screw] for number in each}
        if screw and screw.kind == "screw" and not screw.headless:
            face = self._around.axis(joint.screw) @ Pose((0.0, 0.0, screw.thread[1]))
            return sorted(self._under(face, screw.diameter, near, ends))
        if not (nut and nut.bore):
            return []
        middle = rays_from(self._around.axis(joint.anchor), np.array([sum(nut.bore) / 2]), _SPOKES)
        shank = 2 * float(np.median(self._bodies[joint.screw].cast(*middle).distance))
        drawn = shank if nut.diameter < shank < nut.drives[0].size else nut.diameter
        diameter, found = min(nut_threads(nut), default=drawn), set[int]()
        for height, turn in zip(nut.bore, (IDENTITY.rotation, (1.0, 0.0, 0.0, 0.0)), strict=True):
            face = self._around.axis(joint.anchor) @ Pose((0.0, 0.0, height), turn)
            held = _gripping(face, diameter, self._bodies[joint.screw].size, near)
            # Screwing the stud's host onto it would not tighten the nut.
            if clamped := self._under(face, diameter, near, ends | held):
                found |= clamped | (held - set(joint))
        return sorted(found)

    def _under(self, face: Pose, diameter: float, near: Sequence[Body], ends: Collection[int]) -> set[int]:
        """Parts by number, from a `face` whose z points away from them, to any of the `ends`.

        What lies round a sleeve or a shoulder is not in it, since that bears the load.
        """
        layers, closed = _layers(face, diameter, near, ends)
        if closed.any():
            rings = np.arange(len(closed)) // _SPOKES
            found = [
                set(layers[:, closed & (rings == each)].ravel().tolist()) for each in np.unique(rings[closed])
            ]
            return set.intersection(*found) - {-1}
        # A strap or a half clamp has a gap under it, and bears on its work beside the screw.
        strap = set(layers[:, : 2 * _SPOKES].ravel().tolist()) - {-1}
        way, play = -np.array(face.turn(Z)), _play(diameter)
        work = {each for part in strap for each in self._borne(part, way, play)} - {*strap, *ends}
        return strap | work if work - self._fasteners.keys() else set()

    def _borne(self, part: int, way: Floats, play: float) -> Iterator[int]:
        """The parts that it lies on, that way."""
        body = self._bodies[part]
        points, normals = surface_points(body.form.surface, _SAMPLES)
        starts = body.outward(points[normals @ body.rotation.T @ way > _BEARING]) - play * way
        for other in self._around.near(part, play) if len(starts) else ():
            hits = other.cast(starts, way[None])
            if np.count_nonzero((hits.distance < 2 * play) & ~hits.leaving) > 2:
                yield other.number

    def is_unseated(self, number: int, drive: Pose, motion: Pose, moved: Collection[int]) -> bool:
        """Whether moving these parts would part a head or a nut from what it bears on."""
        fastener, way = self._fasteners[number], np.array(drive.turn(Z))
        lift = np.subtract(motion.apply(drive.position), drive.position) @ way
        seats = (
            each for sign in (1, -1) for each in self._borne(number, sign * way, _play(fastener.diameter))
        )
        ends = {each for joint in self._partners.get(number, ()) for each in joint}
        return abs(lift) > _play(fastener.diameter) and any(
            (each in moved) != (number in moved) for each in seats if each not in ends
        )


def _play(diameter: float) -> float:
    return max(_PLAY[0], _PLAY[1] * diameter)


def _layers(face: Pose, diameter: float, near: Sequence[Body], ends: Collection[int]) -> tuple[Indices, Mask]:
    """The parts that lines from the face run through without a gap, or -1; and which lines reach an end."""
    play, way = _play(diameter), -np.array([face.turn(Z)])
    origins, spokes = rays_from(face, np.full(len(_RADII), -play), _SPOKES)
    points = origins + np.repeat(_RADII * diameter, _SPOKES)[:, None] * spokes
    layers, going = np.full((_LAYERS, len(points)), -1), np.arange(len(points))
    closed = np.zeros(len(points), bool)
    for layer in layers:
        for body in near if len(going) else ():
            layer[going[body.contains(points[going]) & (layer[going] < 0)]] = body.number
        closed |= (ended := np.isin(layer, list(ends)))
        layer[ended] = -1
        for body in near:
            if len(rows := np.flatnonzero(layer == body.number)):
                hits = body.cast(points[rows], way)
                points[rows] += (np.where(hits.leaving, hits.distance, 0.0) + play)[:, None] * way
        going = np.flatnonzero(layer >= 0)
    return layers, closed & np.isin(layers[0], layers[0, : 2 * _SPOKES])


def _gripping(face: Pose, diameter: float, length: float, near: Sequence[Body]) -> set[int]:
    """The parts that are tight round a stud, within a length of that face."""
    origins, spokes = rays_from(face, -np.linspace(0, length, 42)[1:-1], 6)
    tight = ((body, body.cast(origins, spokes).distance < _GRIP * diameter) for body in near)
    return {body.number for body, met in tight if met.reshape(-1, 6).all(axis=1).any()}
