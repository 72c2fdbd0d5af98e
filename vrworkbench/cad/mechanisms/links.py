"""An assembled scene as rigid links and the joints between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import across, areas_of, groups
from vrworkbench.scene.mechanisms import Coupling
from vrworkbench.scene.model import Mate, Scene
from vrworkbench.spatial.pose import Floats, Pose

GROUND = 0
_IDLE_REACH = 3.2  # a pin, a nut or a washer reaches no farther than this many radii of its fit
_KEYED = 0.5  # of those radii, off the axis
_PARALLEL = np.cos(np.radians(1.5))


@dataclass(eq=False)
class Joint:
    """What the `mates` leave to link `second`, against link `first`. `frame` is in the world."""

    first: int
    second: int
    frame: Floats
    turns: int  # about none, its z, or all three
    slide: tuple[float, float] | None
    mates: list[Mate]

    @property
    def point(self) -> Floats:
        return self.frame[:3, 3]

    @property
    def axis(self) -> Floats:
        return self.frame[:3, 2]

    @property
    def ends(self) -> tuple[int, int]:
        return self.first, self.second

    def coaxial(self, other: "Joint", slack: float) -> bool:
        aside = np.linalg.norm(across(self.axis) @ (other.point - self.point))
        return bool(abs(self.axis @ other.axis) > _PARALLEL and aside < slack)


@dataclass(frozen=True)
class Outline:
    """Some parts about an axis."""

    reach: float
    offset: float  # of its surface's centre
    narrowest: float  # the least that it reaches in any direction
    heights: tuple[float, float]
    widths: tuple[float, float]  # the least and the greatest, across the axis

    @property
    def balanced(self) -> bool:
        return self.offset < 0.15 * self.reach and self.narrowest > 0.15 * self.reach

    @property
    def is_eccentric(self) -> bool:
        """A disc, however far off its middle the axis is."""
        return self.widths[0] > 0.87 * self.widths[1] and self.narrowest > 0.1 * self.reach

    @property
    def round(self) -> bool:
        return self.offset < 0.1 * self.reach and self.narrowest > 0.75 * self.reach


class Links:
    """Parts are known by their numbers in the scene. Link 0 is all that is fixed."""

    def __init__(self, scene: Scene, meshes: Sequence[Mesh]) -> None:
        self.scene, self.meshes = scene, meshes
        self.poses: list[Pose] = [part.goal or part.pose for part in scene.parts]
        self.numbers = numbers = {part.name: number for number, part in enumerate(scene.parts)}
        self.couplings: list[Coupling] = [
            each for each in scene.couplings if each.rate and numbers.keys() >= set(each.parts)
        ]
        count = len(scene.parts)
        mates = [
            mate
            for mate in scene.mates
            if numbers.keys() >= set(mate.parts)
            and mate.is_seated(*(self.poses[numbers[n]] for n in mate.parts))
        ]
        self._welds = [(count, number) for number, part in enumerate(scene.parts) if part.fixed]
        self._busy = {numbers[name] for each in scene.couplings for name in each.parts if name in numbers}
        for bearing in scene.bearings:
            known = [numbers[name] for name in bearing.parts if name in numbers]
            self._busy.update(known[:2])
            self._welds += [(known[0], part) for part in known[2:]]  # nothing depends on where they are
        self._mates = mates
        self._idle: dict[int, Joint] = {}
        self._gather()
        while self._weld_idlers():
            self._gather()

    def parts_of(self, link: int) -> list[int]:
        return [int(number) for number in np.flatnonzero(self.link_of == link)]

    def is_idle(self, part: int) -> bool:
        """Whether it is a pin or the like, which is only counted with its link."""
        return part in self._idle

    def idle_axis(self, part: int) -> tuple[Floats, Floats]:
        return self._idle[part].point, self._idle[part].axis

    def moving_with(self, part: int) -> tuple[list[int], list[Joint]]:
        """The parts of its link, and that link's joints. For this an idle part is a link of its own."""
        if joint := self._idle.get(part):
            return [other for other, own in self._idle.items() if own is joint], [joint]
        link = int(self.link_of[part])
        return self.parts_of(link), [each for each in self.joints if link != GROUND and link in each.ends]

    def lead(self, link: int) -> int:
        """The part that a person would call the link by: its gear, or else its largest."""
        parts = self.parts_of(link)
        coupled = {name for each in self.scene.couplings for name in each.parts}
        named = [part for part in parts if self.scene.parts[part].name in coupled] if link != GROUND else []
        work = [part for part in parts if not self.scene.parts[part].is_furniture]
        return max(
            named or work or parts, key=lambda part: float(np.ptp(self.meshes[part].vertices, axis=0).prod())
        )

    def outline(self, parts: list[int], joint: Joint) -> Outline:
        frame = np.vstack((across(joint.axis), joint.axis))
        centre, area, extremes = np.zeros(3), 0.0, []
        angles = np.arange(16) * np.pi / 8
        ways = np.column_stack((np.cos(angles), np.sin(angles), np.zeros(16)))
        ways = np.vstack((ways, (0, 0, 1), (0, 0, -1)))
        for part in parts:
            mesh = self.meshes[part]
            points = (self.poses[part].apply_all(mesh.vertices) - joint.point) @ frame.T
            corners = points[mesh.faces]
            areas = areas_of(corners)
            centre, area = centre + areas @ corners.sum(axis=1) / 3, area + float(areas.sum())
            extremes.append((ways @ points.T).max(axis=1))
        reaches = np.max(extremes, axis=0)
        offset = float(np.hypot(*centre[:2])) / max(area, 1e-300)
        heights, widths = (-reaches[17], reaches[16]), reaches[:8] + reaches[8:16]
        return Outline(reaches[:16].max(), offset, reaches[:16].min(), heights, (widths.min(), widths.max()))

    def _gather(self) -> None:
        """Links and joints, from the welds so far. Mates between the same two links narrow each other."""
        count = len(self.scene.parts)
        while True:
            labels = groups(count + 1, np.array(self._welds, int).reshape(-1, 2))
            swapped = np.where(labels == labels[count], 0, np.where(labels == 0, labels[count], labels))
            self.link_of = swapped[:count]
            between: dict[frozenset[int], Joint] = {}
            rigid = []
            for joint in self._single_joints():
                kept = between.setdefault(frozenset(joint.ends), joint)
                if kept is not joint:
                    _narrow(kept, joint, self._slack(joint))
            for joint in between.values():
                if not (joint.turns or joint.slide):
                    rigid.append(self._parts(joint.mates[0]))
            self.joints = list(between.values())
            if not rigid:
                return
            self._welds += rigid

    def _parts(self, mate: Mate) -> tuple[int, int]:
        return self.numbers[mate.parts[0]], self.numbers[mate.parts[1]]

    def _slack(self, joint: Joint) -> float:
        mate = joint.mates[0]
        return 0.15 * mate.radius or 0.005 * min(
            float(np.ptp(self.meshes[part].vertices, axis=0).max()) for part in self._parts(mate)
        )

    def _single_joints(self) -> Iterator[Joint]:
        for mate in self._mates:
            first, second = self._parts(mate)
            if self.link_of[first] != self.link_of[second]:
                turns = (
                    3
                    if mate.kind == "ball"
                    else int(mate.kind in ("cylindrical", "hinge") and not mate.keyed)
                )
                frame = self.poses[first] @ mate.frames[0]
                along = (frame.inverse() @ self.poses[second] @ mate.frames[1]).position[2]
                slide = (mate.stroke[0] - along, mate.stroke[1] - along) if mate.stroke != (0, 0) else None
                ends = int(self.link_of[first]), int(self.link_of[second])
                yield Joint(*ends, frame.matrix(), turns, slide, [mate])

    def _journal_radius(self, link: int, joints: list[Joint]) -> float:
        """Of several parts, the thinnest shaft's: a rotor may be a close fit in its stator too."""
        mates = [mate for joint in joints for mate in joint.mates]
        shafts = [m.radius for m in mates if m.radius and self.link_of[self._parts(m)[1]] == link]
        return min(shafts) if shafts and len(self.parts_of(link)) > 1 else max(m.radius for m in mates)

    def _has_hub(self, link: int, joint: Joint, radius: float) -> bool:
        """Whether it has a key or a screw beside its axis, which goes round with it."""
        parts = self.parts_of(link)
        return len(parts) > 1 and any(
            self.outline([part], joint).offset > _KEYED * radius > 0 for part in parts
        )

    def _weld_idlers(self) -> bool:
        """A pin or a washer could only spin, which changes nothing: a neighbour has it."""
        around: dict[int, list[Joint]] = defaultdict(list)
        for joint in self.joints:
            around[joint.first].append(joint)
            around[joint.second].append(joint)
        busy = {GROUND, *(int(self.link_of[part]) for part in self._busy)}
        idle, bolted = [], False
        for link, joints in around.items():
            spins = all(j.turns == 1 and not j.slide and j.coaxial(joints[0], self._slack(j)) for j in joints)
            if link not in busy and spins and not any(m.spindle for j in joints for m in j.mates):
                shape = self.outline(self.parts_of(link), joints[0])
                radius = self._journal_radius(link, joints)
                small = shape.reach < _IDLE_REACH * (radius or shape.heights[1] - shape.heights[0])
                if shape.round and small and not self._has_hub(link, joints[0], radius):
                    idle.append(link)
        # Two pins through the same two links fasten them, whatever else turns on those pins.
        pinned: dict[tuple[int, int], Joint] = {}
        for link in idle:
            ends = {sum(joint.ends) - link: joint for joint in around[link]}
            for pair in combinations(sorted(ends.keys() - set(idle)), 2):
                if not (known := pinned.setdefault(pair, ends[pair[0]])).coaxial(
                    ends[pair[0]], self._slack(known)
                ):
                    self._welds.append((self.parts_of(pair[0])[0], self.parts_of(pair[1])[0]))
                    bolted = True
        if bolted:
            return True
        taken: set[int] = set()
        for link in idle:
            joint = min(
                around[link],
                key=lambda j: (
                    any(any(m.swing) for m in j.mates),
                    sum(j.ends) - link in idle,
                    sum(j.ends) - link,
                ),
            )
            if link not in taken:
                taken.update(joint.ends)
                self._idle = dict.fromkeys(self.parts_of(link), joint) | self._idle
                self._welds.append(self._parts(joint.mates[0]))
        return bool(idle)


def _narrow(joint: Joint, other: Joint, slack: float) -> None:
    """Keep only what `other`, between the same links, also allows."""
    joint.mates += other.mates
    if other.turns == 3 or joint.turns == 3:
        arm = other.point - joint.point
        apart = float(np.linalg.norm(arm))
        if joint.turns == other.turns:
            if apart > slack:
                joint.turns, joint.frame[:3, :3] = 1, np.vstack((across(arm / apart), arm / apart)).T
            return
        if joint.turns == 3:
            joint.frame, joint.turns = other.frame, other.turns
        joint.turns = int(joint.turns and np.linalg.norm(across(joint.axis) @ arm) < slack)
        joint.slide = None
        return
    joint.turns = int(joint.turns and other.turns and joint.coaxial(other, slack))
    alignment = float(joint.axis @ other.axis) * (1 if joint.first == other.first else -1)
    if joint.slide and other.slide and abs(alignment) > _PARALLEL:
        low, high = sorted(limit * np.sign(alignment) for limit in other.slide)
        joint.slide = (max(joint.slide[0], low), min(joint.slide[1], high))
    else:
        joint.slide = None
