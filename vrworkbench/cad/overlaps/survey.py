"""How a scene's parts meet when assembled. Hands, plans and `import` take their allowances from here."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import msgspec
import numpy as np

from vrworkbench.cad.overlaps.model import MeasuredOverlap, Meeting, called
from vrworkbench.cad.progress import counted
from vrworkbench.files.cache import DiskCache, content_key
from vrworkbench.geometry.allowances import NO_ALLOWANCE, Allowance, Zone
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.pairs import Pair
from vrworkbench.scene.model import Scene
from vrworkbench.spatial.pose import Pose

_SURVEYS = DiskCache("overlaps", 50)
_HEAP = (2000, 25)  # pairs whose boxes meet, in all and for each part
_ALONGSIDE = 0.8  # of a ring's height

# Two parts by number, and the second's pose in the first's frame.
_Placing = tuple[int, int, Pose]


class _Stored(msgspec.Struct, array_like=True):
    """Assemblies repeat themselves, so `pairs` has two parts' numbers and that of their meeting."""

    meetings: list[Meeting] = []
    pairs: list[tuple[int, int, int]] = []
    seats: list[tuple[int, int, int]] = []  # of parts that meet only elsewhere: at a mate, or on their way


class Survey:
    """Parts are given by their numbers in the scene. Only meshes have features to allow for."""

    def __init__(self, scene: Scene, meshes: Sequence[Mesh], skip_heap: bool = False) -> None:
        """With `skip_heap`, parts that lie in one heap are taken to have no overlaps, which saves minutes."""
        self._scene, self._meshes, self._skip_heap = scene, meshes, skip_heap
        self.poses = [part.goal or part.pose for part in scene.parts]
        numbers = {part.name: number for number, part in enumerate(scene.parts)}
        stored = self._stored(numbers)
        self._meetings = {(first, second): stored.meetings[row] for first, second, row in stored.pairs}
        # Like parts can take each other's places, so an allowance holds for all of the same two shapes.
        found: dict[tuple[Mesh, Mesh], dict[Allowance, None]] = {}
        for first, second, row in (*stored.pairs, *stored.seats):
            if (allowance := stored.meetings[row].allowance) != NO_ALLOWANCE:
                found.setdefault((meshes[first], meshes[second]), {})[allowance] = None
                found.setdefault((meshes[second], meshes[first]), {})[allowance.swapped()] = None
        self.allowances = {shapes: _joined(list(each)) for shapes, each in found.items()}
        self._accepted = {
            frozenset(numbers[name] for name in names) for names in scene.accepted_pairs(self.poses)
        }

    def overlaps(self) -> Iterator[tuple[int, int, MeasuredOverlap]]:
        for (first, second), meeting in self._meetings.items():
            if meeting.overlap:
                yield first, second, meeting.overlap

    def overlap(self, one: int, other: int) -> MeasuredOverlap | None:
        """Its point is in the frame of the part that comes first in the scene."""
        return self._meeting(one, other).overlap

    def is_accepted(self, one: int, other: int) -> bool:
        return frozenset((one, other)) in self._accepted

    def is_rough(self, one: int, other: int) -> bool:
        return self._meeting(one, other).rough

    def rough(self) -> list[tuple[int, int]]:
        return [pair for pair, meeting in self._meetings.items() if meeting.rough]

    def allowance(self, first: Mesh, second: Mesh) -> Allowance:
        return self.allowances.get((first, second), NO_ALLOWANCE)

    def pair(self, first: int, second: int) -> Pair:
        """With their allowance, and tolerating an overlap that is accepted."""
        meshes = (self._meshes[first], self._meshes[second])
        pair = Pair(*meshes, self.allowance(*meshes))
        if self.is_accepted(first, second) or self.is_rough(first, second):
            pair.accept(self.poses[second].inverse() @ self.poses[first])
        return pair

    def _meeting(self, one: int, other: int) -> Meeting:
        return self._meetings.get((min(one, other), max(one, other)), _APART)

    def _stored(self, numbers: dict[str, int]) -> _Stored:
        parts = self._scene.parts
        chosen = {number: None for number, part in enumerate(parts) if part.mesh and not part.control}
        if len(chosen) < 2:
            return _Stored()
        seats: list[_Placing] = []
        for mate in self._scene.mates:
            first, second = (numbers[name] for name in mate.parts)
            if (
                first in chosen
                and second in chosen
                and not mate.is_seated(self.poses[first], self.poses[second])
            ):
                seats.append((first, second, mate.frames[0] @ mate.frames[1].inverse()))
        digests = {
            mesh: content_key(mesh.vertices, mesh.faces, bytes([mesh.sheet]))
            for mesh in {self._meshes[n] for n in chosen}
        }
        rows = [(number, number, *self.poses[number].row()) for number in chosen]
        rows += [(first, second, *pose.row()) for first, second, pose in seats]
        shapes = " ".join(digests[self._meshes[number]] for number in chosen)
        flags = bytes([self._scene.jig, *(called(parts[number].name) for number in chosen)])
        key = content_key(shapes.encode(), flags, np.round(rows, 9) + 0.0)
        with suppress(msgspec.DecodeError):
            return msgspec.msgpack.decode(_SURVEYS.get(key), type=_Stored)
        stored = self._measure(list(chosen), seats)
        if stored is None:
            return _Stored()
        _SURVEYS.put(key, msgspec.msgpack.encode(stored))
        return stored

    def _measure(self, chosen: list[int], seats: list[_Placing]) -> _Stored | None:
        # Imported here, since a scene that is in the cache opens sooner without them.
        from vrworkbench.cad.overlaps.meetings import meeting, near_pairs
        from vrworkbench.cad.overlaps.passing import passing
        from vrworkbench.cad.overlaps.solids import Body, bodies_of, placing_key

        bodies = bodies_of(self._scene.parts, self._meshes, self.poses)
        stored, known = _Stored(), dict[object, int]()
        most = max(_HEAP[0], _HEAP[1] * len(chosen)) if self._skip_heap else None
        pairs = list(islice(near_pairs([bodies[number] for number in chosen], self._scene.source), most))
        if len(pairs) == most:
            return None
        seated = [
            (bodies[first], Body(second, bodies[second].part, bodies[second].form, self.poses[first] @ pose))
            for first, second, pose in seats
        ]
        for rows, found in ((stored.pairs, pairs), (stored.seats, seated)):
            for one, other in counted(found, "Looking for overlaps", "pairs") if found else ():
                if (key := placing_key(one, other)) not in known:
                    known[key] = len(stored.meetings)
                    stored.meetings.append(meeting(one, other))
                if stored.meetings[known[key]] != _APART:
                    rows.append((one.number, other.number, known[key]))
        if self._scene.jig:
            tight = {frozenset(row[:2]) for row in stored.pairs if stored.meetings[row[2]].overlap}
            stored.meetings.append(Meeting(allowance=Allowance(relieved=(True, False))))
            stored.seats += [
                (*pair, len(stored.meetings) - 1)
                for pair in passing([bodies[n] for n in chosen])
                if frozenset(pair) not in tight
            ]
        return stored


_APART = Meeting()


def _joined(allowances: list[Allowance]) -> Allowance:
    zones = {
        tuple(np.round([number for ring in zone.rings for number in ring.row()], 7)): zone
        for allowance in allowances
        for zone in allowance.zones
    }
    first, second = (any(allowance.relieved[side] for allowance in allowances) for side in (0, 1))
    return Allowance(tuple(_widest(list(zones.values()))), (first, second))


def _widest(zones: list[Zone]) -> Iterator[Zone]:
    """A shaft that is drawn off centre has a wider liner than its like, whose own would stop it."""
    fits: dict[object, list[Zone]] = {}
    for zone in zones:
        in_hole = min(ring.radii[0] for ring in zone.rings) == 0 and any(zone.liners)
        fits.setdefault(tuple((r.origin, r.axis) for r in zone.rings) if in_hole else zone, []).append(zone)
    for alike in fits.values():
        alike.sort(key=lambda zone: max(ring.radii for ring in zone.rings)[1])
        for number, zone in enumerate(alike):
            covered = any(_is_alongside(zone, wider) for wider in alike[number + 1 :])
            yield Zone(zone.rings) if covered else zone


def _is_alongside(zone: Zone, other: Zone) -> bool:
    for one, two in zip(zone.rings, other.rings, strict=True):
        low, high = one.heights
        if min(high, two.heights[1]) - max(low, two.heights[0]) < _ALONGSIDE * (high - low):
            return False
    return True
