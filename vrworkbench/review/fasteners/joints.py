"""What each screw is screwed into, and what holds a head or a nut from turning."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener
from vrworkbench.cad.fasteners.standards import threads_for
from vrworkbench.cad.fasteners.thread_sizes import is_thread_diameter
from vrworkbench.cad.fasteners.undrawn import is_thumb_screw
from vrworkbench.cad.overlaps.meetings import classify
from vrworkbench.cad.overlaps.model import SCREW_WORDS
from vrworkbench.cad.overlaps.solids import Body, Mask
from vrworkbench.scene.fasteners import HEADS, Drive
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import ZERO, Z, dot

# Holes, in diameters of the shank: a tap drill's is under 0.88, and a loose clearance hole's under 1.5.
_TAP_HOLE, _CLEARANCE, _LOOSE_HOLE = 0.88, 1.04, 1.5
_ALIGNED = math.cos(math.radians(6))
_CORNER = 0.4893  # the radius of chamfered corners, in widths over sharp ones
_SUNK, _NOMINAL = 0.96, 1.006
_CORE = 0.74  # no tap hole is smaller
_SET_WORDS = re.compile(r"set[\W_]?screw|grub|gewindestift|maden|DIN ?91[3-6]|ISO ?402[6-9]", re.IGNORECASE)
_NUT_WORDS = re.compile(r"(?<![a-z])nut(?![a-z])|mutter|DIN ?(557|562)", re.IGNORECASE)
_HELD_WORDS = re.compile(r"carriage|coach|stud|weld|clinch|press|plou?[gw]|schloss|DIN ?603", re.IGNORECASE)
_OVAL = 0.1  # diameters: a square neck stands out further
_SPOKES = 6
_WALLED = 0.9  # of a shank
_FINGER = 0.01
_SPACER = 1.03  # of a shank: a hexagon with a wider bore, short of the joint's end, has no thread
_HUB = 2.2  # bores across its flats: a hexagon so stout that is no standard nut drives a wheel
_NUT = 0.4  # diameters: the height of the thinnest


def is_called_a_screw(name: str) -> bool:
    return bool(SCREW_WORDS.search(name)) or is_called_a_set_screw(name)


def is_called_a_set_screw(name: str) -> bool:
    return bool(_SET_WORDS.search(name))


class Joint(NamedTuple):
    """Parts by number: a screw or a stud, and the nut or the tapped part that it is screwed into."""

    screw: int
    anchor: int


class Surroundings:
    def __init__(self, bodies: Sequence[Body], fasteners: Mapping[int, Fastener]) -> None:
        self._bodies, self._fasteners = bodies, fasteners
        self._boxes = np.array([body.box for body in bodies]).reshape(-1, 2, 3)
        # The screws that `joints` found in clearance holes alone; and whether those leave a nut no place.
        self.loose: dict[int, bool] = {}

    def axis(self, number: int) -> Pose:
        return self._bodies[number].pose @ self._fasteners[number].part_from_axis

    def fittings(self) -> dict[int, Fastener]:
        """For each part that may be several, the one with the thickest thread that is in a hole."""
        return {
            number: max((each, *each.others), key=partial(self._grip, number))
            for number, each in self._fasteners.items()
            if each.others
        }

    def _grip(self, number: int, end: Fastener) -> float:
        if end.kind == "nut" or not is_thread_diameter(end.diameter):
            return 0.0
        axis = self._bodies[number].pose @ end.part_from_axis
        origins, spokes = rays_from(axis, np.linspace(*end.thread, 9)[1:-1], _SPOKES)
        # A nut's collar may be a close fit in a hole, but is not sunk in it.
        widest = _SUNK if self._fasteners[number].kind == "nut" else _CLEARANCE
        for other in self.near(number, 0.0):
            widths = 2 * other.cast(origins, spokes).distance.reshape(-1, _SPOKES) / end.diameter
            if ((widths > _CORE) & (widths < widest)).all(axis=1).any():
                return end.diameter
        return 0.0

    def joints(self) -> list[Joint]:
        found = []
        for number, fastener in self._fasteners.items():
            if fastener.kind == "screw":
                found += [Joint(number, anchor) for anchor in self._anchors(number)]
        taken = {joint.anchor for joint in found}
        found = [joint for joint in found if not self._is_spacer(joint, found)]
        for number, fastener in self._fasteners.items():
            if fastener.kind == "nut" and number not in taken:
                found += [Joint(stud, number) for stud in self._studs(number) if self._is_on(number, stud)]
        studs = dict.fromkeys(joint.screw for joint in found if joint.screw not in self._fasteners)
        return found + [Joint(stud, host) for stud in studs for host in self._tapped_for(stud)]

    def is_screw(self, number: int) -> bool:
        """Of one with no known drive, which may be a pin."""
        return self._fasteners[number].marked or is_called_a_screw(self._bodies[number].name)

    def _is_on(self, number: int, stud: int) -> bool:
        """With no screw in it, a square nut is as likely a block on its shaft."""
        nut = self._bodies[number]
        if self._fasteners[number].drives[0].kind != "square" or _NUT_WORDS.search(nut.name):
            return True
        overlap = classify(nut, self._bodies[stud])[0]
        return bool(overlap and overlap.kind == "thread")

    def _tapped_for(self, stud: int) -> Iterator[int]:
        """Of a plain rod that has a nut: it cannot be pushed home with others, as part of a sub-assembly."""
        body = self._bodies[stud]
        for other in (each for each in self.near(stud, 0.0) if each.number not in self._fasteners):
            if (overlap := classify(body, other)[0]) and overlap.kind == "thread":
                yield other.number

    def _is_spacer(self, joint: Joint, joints: list[Joint]) -> bool:
        nut, screw = self._fasteners.get(joint.anchor), self._fasteners[joint.screw]
        if not nut or nut.kind != "nut" or screw.headless or nut.diameter < _SPACER * screw.diameter:
            return False
        # One whose thread is drawn as wide as those of the nuts beyond it may be a lock nut.
        others = (each.anchor for each in joints if each.screw == joint.screw and each != joint)
        return any(
            other not in self._fasteners or self._fasteners[other].diameter < _NOMINAL * screw.diameter
            for other in others
        )

    def holders(self, number: int, drive: Drive) -> list[int]:
        """The parts against which its corners would stop, as in a nut trap."""
        frame = self._bodies[number].pose @ drive.frame
        origins, spokes = rays_from(frame, -drive.depth * np.linspace(0.1, 0.9, 5), 36)
        origins = origins + 0.47 * drive.size * spokes
        reach = (_CORNER * HEADS[drive.kind] - 0.47) * drive.size
        return [
            other.number
            for other in self.near(number, drive.size / 2)
            if (other.cast(origins, spokes).distance < reach - self._turned_away(other, frame, drive)).any()
        ]

    def _turned_away(self, other: Body, frame: Pose, drive: Drive) -> float:
        """By how much a neighbour makes room: a head beside this one turns a flat to it."""
        if (fastener := self._fasteners.get(other.number)) is None:
            return 0.0
        place = frame.inverse().apply(self.axis(other.number).position)
        head = next((each for each in fastener.drives if each.kind in HEADS), None)
        if math.hypot(*place[:2]) < drive.size / 2:
            return math.inf
        if head is None or abs(dot(self.axis(other.number).turn(Z), frame.turn(Z))) < _ALIGNED:
            return 0.0
        apart = math.hypot(*place[:2]) - head.size / 2 - _CORNER * HEADS[drive.kind] * drive.size
        return math.inf if apart > 0 else 0.0

    def spins(self, number: int) -> bool:
        """Whether a screw would turn with its nut: it is round all along, and no hole grips it."""
        body, screw, axis = self._bodies[number], self._fasteners[number], self.axis(number)
        turn = axis @ Pose(ZERO, (0.0, 0.0, math.sin(0.3), math.cos(0.3))) @ axis.inverse()
        points = body.outward(body.form.surface.vertices)
        points = points[axis.inverse().apply_all(points)[:, 2] > screw.thread[1] - screw.diameter / 2]
        if (
            _HELD_WORDS.search(body.name)
            or body.nearest(turn.apply_all(points))[0].max() > _OVAL * screw.diameter
        ):
            return False
        origins, spokes = rays_from(axis, np.array([screw.thread[1] - screw.diameter / 10]), _SPOKES)
        hits = (other.cast(origins, spokes) for other in self.near(number, screw.diameter / 2))
        tight = any((each.distance < _CLEARANCE * screw.diameter / 2).all() for each in hits)
        return not tight or self.is_screw(number)

    def has_finger_room(self, number: int, present: Mask) -> bool:
        """Whether it has a head that is wide enough for the fingers, and some of its rim is open to them."""
        screw = self._fasteners[number]
        width, top = screw.head
        origins, spokes = rays_from(self.axis(number), np.array([0.75 * top + 0.25 * screw.thread[1]]), 24)
        walls = (each.cast(origins, spokes) for each in self.near(number, _FINGER) if present[each.number])
        shut = np.any([each.distance < width / 2 + _FINGER for each in walls], axis=0)
        return is_thumb_screw(screw) and not shut.all()

    def hole_ahead(self, number: int) -> tuple[int, float] | None:
        """A part with a hole that this screw's thread would grip, just past its tip; and how far past."""
        screw = self._fasteners[number]
        ahead = screw.diameter * np.linspace(0.02, 1.0, 25)
        origins, spokes = rays_from(self.axis(number), screw.thread[0] - ahead, _SPOKES)
        for other in self.near(number, screw.diameter):
            hits = other.cast(origins, spokes)
            widths = (2 * hits.distance / screw.diameter).reshape(-1, _SPOKES)
            grips = ((widths > 0.7) & (widths < _CLEARANCE) & ~hits.leaving.reshape(-1, _SPOKES)).all(axis=1)
            if grips.any() and other.number not in self._fasteners:
                return other.number, float(ahead[grips.argmax()])
        return None

    def face_ahead(self, number: int) -> int | None:
        """A part with no hole, which is so near this screw's tip that no nut has room there."""
        screw, axis = self._fasteners[number], self.axis(number)
        origins, spokes = rays_from(axis, np.array([screw.thread[0] + 0.01 * screw.diameter]), _SPOKES)
        origins, ways = origins + 0.3 * screw.diameter * spokes, -np.tile(axis.turn(Z), (_SPOKES, 1))
        for other in self.near(number, screw.diameter):
            hits = other.cast(origins, ways)
            met = (hits.distance < _NUT * screw.diameter) & ~hits.leaving
            bore = other.cast(origins - 0.3 * screw.diameter * spokes, spokes).distance
            if met.all() and not (bore < _LOOSE_HOLE * screw.diameter / 2).any():
                return other.number
        return None

    def near(self, number: int, reach: float) -> Iterator[Body]:
        low, high = self._boxes[number]
        near = ((self._boxes[:, 0] <= high + reach) & (self._boxes[:, 1] >= low - reach)).all(axis=1)
        for other in np.flatnonzero(near).tolist():
            if other != number and len(self._bodies[other].form.surface.faces):
                yield self._bodies[other]

    def _anchors(self, number: int) -> list[int]:
        """Its nuts and tap holes. With neither, the thread is in its tightest hole or its last."""
        screw, axis = self._fasteners[number], self.axis(number)
        low, high = screw.thread
        count = min(max(round(5 * (high - low) / screw.diameter), 8), 200)
        origins, spokes = rays_from(axis, low + (high - low) * (np.arange(count) + 0.5) / count, _SPOKES)
        nuts, holes, lengths, beside, walled = [], {}, {}, [], np.zeros(count, bool)
        for other in self.near(number, screw.diameter / 2):
            if self._is_nut_on(other.number, screw, axis):
                nuts.append(other.number)
                continue
            hits = other.cast(origins, spokes)
            # Where the hole was never cut, the axis is in the material.
            widths = np.where(hits.leaving, 1.0, 2 * hits.distance / screw.diameter).reshape(count, _SPOKES)
            walls = (widths < _LOOSE_HOLE).sum(axis=1)
            walled |= walls >= _SPOKES - 1
            if (around := np.flatnonzero(walls >= _SPOKES - 1)).size:
                holes[other.number] = (float(np.median(np.median(widths[around], axis=1))), int(around[0]))
                lengths[other.number] = len(around) * (high - low) / count
            elif walls.max() >= 2:
                beside.append((int((walls >= 2).argmax()), other.number))
        tapped = [other for other, (width, _) in holes.items() if width < _TAP_HOLE]
        if not screw.drives and (nuts or not self.is_screw(number)):
            # A clip in a pin's groove has a tap hole's size, but not its length.
            long = (other for other in tapped if lengths[other] > _NUT * screw.diameter)
            return nuts or [other for other in long if holes[other][0] > _CORE]
        # A pin may have a square head too, in a pocket that keeps it from turning.
        if (
            nuts
            or tapped
            or any(each.kind == "square" and self.holders(number, each) for each in screw.drives[:1])
        ):
            return nuts + tapped
        if not holes:
            return [min(beside)[1]] if beside and screw.drives else []
        least = min(width for width, _ in holes.values())
        if least > _CLEARANCE and not screw.drives:
            return []
        if screw.others or screw.fitting or screw.bore:  # an axle or a bush may have a hexagon too
            met = (classify(self._bodies[number], self._bodies[other])[0] for other in holes)
            loose = least > _NOMINAL and (screw.others or screw.fitting)
            if loose or any(each and each.kind == "press fit" for each in met):
                return []
        if least > _CLEARANCE and not beside:
            self.loose[number] = walled.mean() > _WALLED
        tightest = [other for other, (width, _) in holes.items() if width < least + 0.02]
        return sorted({min(among, key=lambda other: holes[other][1]) for among in (tightest, list(holes))})

    def _is_nut_on(self, number: int, screw: Fastener, axis: Pose) -> bool:
        nut = self._fasteners.get(number)
        if not nut or not nut.bore or not 0.65 < nut.diameter / screw.diameter < 1.3:
            return False
        on_screw = axis.inverse() @ self.axis(number)
        ends = [on_screw.apply((0.0, 0.0, height)) for height in nut.bore]
        low, high = sorted(end[2] for end in ends)
        return (
            abs(on_screw.turn(Z)[2]) > _ALIGNED
            and math.hypot(*ends[0][:2]) < 0.3 * screw.diameter
            and min(high, screw.thread[1]) > max(low, screw.thread[0])
        )

    def _studs(self, number: int) -> list[int]:
        """Whatever fills its bore: a stud, a shaft, a bush."""
        nut = self._fasteners[number]
        origins, spokes = rays_from(self.axis(number), np.linspace(*nut.thread, 9)[1:-1], _SPOKES)
        start = (nut.diameter + 3 * nut.drives[0].size) / 8
        flats, found = nut.drives[0].size, []
        stout = flats > _HUB * nut.diameter and not threads_for(flats, nut.diameter)
        for other in self.near(number, 0.0):
            hits = other.cast(origins + start * spokes, -spokes)
            met = (hits.distance < start - (0.52 if stout else 0.35) * nut.diameter) & ~hits.leaving
            if met.reshape(-1, _SPOKES).sum(axis=1).max() >= _SPOKES - 2:
                found.append(other.number)
        return found


def rays_from(frame: Pose, heights: Floats, count: int) -> tuple[Floats, Floats]:
    """From its z outwards, `count` at each height."""
    angles = (np.arange(count) + 0.37) * math.tau / count
    spokes = np.column_stack((np.cos(angles), np.sin(angles), np.zeros(count))) @ frame.matrix()[:3, :3].T
    origins = frame.apply_all(np.outer(heights, Z))
    return np.repeat(origins, count, axis=0), np.tile(spokes, (len(heights), 1))
