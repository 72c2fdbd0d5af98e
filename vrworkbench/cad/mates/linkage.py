"""Which joints of a mechanism can move, from the null space of its velocity constraints.

Parts that cannot move against each other form a cluster. Each axis is shifted at random before
it is used, so that a crank at dead centre counts as moving its piston like any other. A mesh, a ball and
a slide each count as a line of their own.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mechanisms.twists import coupling_rows, null_space
from vrworkbench.geometry.surface import across, crosses
from vrworkbench.spatial.pose import Floats

_ZERO = 4e-3  # lets axes be a fraction of a degree out of square
_NEARBY = 24  # clusters looked at round a new restraint
_LARGEST = 100  # clusters solved at once for strokes


class Clusters:
    """Disjoint sets of part numbers."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def __getitem__(self, part: int) -> int:
        while self._parents[part] != part:
            self._parents[part] = self._parents[self._parents[part]]
            part = self._parents[part]
        return part

    def absorb(self, supervisor: int, other: int) -> None:
        self._parents[self[other]] = self[supervisor]

    def groups(self) -> list[list[int]]:
        found = defaultdict(list)
        for part in range(len(self._parents)):
            found[self[part]].append(part)
        return list(found.values())


class Linkage:
    def __init__(self, count: int, joints: Iterable[MateCandidate]) -> None:
        self.clusters = Clusters(count)
        self.joints: dict[int, list[MateCandidate]] = defaultdict(list)  # by line
        self._lines: dict[int, set[int]] = defaultdict(set)  # by cluster; only lines that still join two
        self._members: dict[int, set[int]] = defaultdict(set)  # by line
        self.apart: list[tuple[int, int]] = []  # parts that a bearing lies between
        for joint in joints:
            self.add(joint)
        self.weld_bolted()

    def ends(self, fit: MateCandidate) -> tuple[int, int]:
        return self.clusters[fit.first.number], self.clusters[fit.second.number]

    def add(self, joint: MateCandidate) -> None:
        self.joints[joint.line].append(joint)
        for cluster in self.ends(joint):
            self._lines[cluster].add(joint.line)
            self._members[joint.line].add(cluster)

    def pivots(self, cluster: int) -> dict[int, MateCandidate]:
        """By axis, the widest of the round joints on each line that leads from the cluster to another."""
        lines = (self.joints[line] for line in sorted(self._lines[cluster]))
        return {on[0].axis: max(on, key=lambda fit: fit.radius) for on in lines if on[0].kind == "round"}

    def shared_pivots(self, fit: MateCandidate) -> list[MateCandidate]:
        first, second = map(self.pivots, self.ends(fit))
        return [pivot for axis, pivot in first.items() if axis in second]

    def joints_of(self, cluster: int) -> list[MateCandidate]:
        """Those between it and another cluster."""
        near = (joint for line in sorted(self._lines[cluster]) for joint in self.joints[line])
        return [joint for joint in near if self.ends(joint).count(cluster) == 1]

    def weld(self, first: int, second: int) -> None:
        supervisor, other = sorted(
            (self.clusters[first], self.clusters[second]), key=lambda each: -len(self._lines[each])
        )
        if supervisor == other:
            return
        self.clusters.absorb(supervisor, other)
        for line in self._lines.pop(other, ()):
            self._members[line] = self._members[line] - {other} | {supervisor}
            if len(self._members[line]) > 1:
                self._lines[supervisor].add(line)
            else:
                self._lines[supervisor].discard(line)

    def weld_bolted(self) -> None:
        """Clusters that share two axes cannot turn against each other."""
        while True:
            shared: dict[tuple[int, int], set[int]] = defaultdict(set)
            for line, members in self._members.items():
                if any(joint.kind != "round" or joint.strokes for joint in self.joints[line]):
                    continue
                for pair in combinations(sorted(each for each in members if len(self._lines[each]) > 1), 2):
                    shared[pair].add(self.joints[line][0].axis)
            bolted = [pair for pair, axes in shared.items() if len(axes) > 1]
            if not bolted:
                return
            for pair in bolted:
                self.weld(*pair)

    def jams(self, fit: MateCandidate, *, sliding: bool = False) -> bool:
        """Whether holding the fit's parts together would stop other parts from turning against each other."""
        first, second = self.ends(fit)
        parted = any({self.clusters[a], self.clusters[b]} == {first, second} for a, b in self.apart)
        if first != second and parted and fit.kind != "prismatic":
            return True
        if first == second or not all(
            self._leads_on(*ends)
            for ends in sorted(((first, second), (second, first)), key=lambda ends: len(self._lines[ends[0]]))
        ):
            return False
        joints, clusters = self._around([first, second], _NEARBY)
        pairs = self._turning_pairs(joints, clusters, {first, second})
        # A piston is not known as one yet, so all may slide; but then a loop in space is too free.
        for loose in (True, False) if fit.kind == "prismatic" and not sliding else (True,):
            motions = _Motions(self, joints, clusters, fit, loose)
            rows = [motions.turn(*pair, line)[None] for pair, line in pairs]
            rows += [motions.driving(joint) for joint in joints if joint.drive]
            held = motions.relative(fit)
            after = motions.free @ null_space((held[:5] if sliding else held) @ motions.free, _ZERO)
            if any(
                np.linalg.norm(row @ motions.free) > _ZERO > 4 * np.linalg.norm(row @ after) for row in rows
            ):
                return True
        return False

    def _leads_on(self, cluster: int, partner: int) -> bool:
        """Whether a joint that `partner` has no share in could close a loop through `cluster`."""
        return any(
            partner not in self._members[line]
            and any(other != cluster and len(self._lines[other]) > 1 for other in self._members[line])
            for line in self._lines[cluster]
        )

    def _turning_pairs(
        self, joints: list[MateCandidate], clusters: list[int], but: set[int]
    ) -> list[tuple[tuple[int, int], Floats]]:
        axes = {joint.line: joint.direction for joint in joints if joint.kind == "round"}
        screws = [self.ends(joint) for joint in joints if joint.drive and joint.drive.kind == "screw"]
        geared = {
            end for joint in joints if joint.drive and joint.drive.is_carried for end in self.ends(joint)
        }
        return [
            (pair, direction)
            for line, direction in axes.items()
            for pair in combinations(
                sorted(
                    each for each in self._members[line] if each in clusters and len(self._lines[each]) > 1
                ),
                2,
            )
            # A nut need not turn against the bearings of its screw, nor a gear against the next on its shaft.
            if set(pair) != but
            and all(nut not in pair or screw in pair for screw, nut in screws)
            and not geared.issuperset(pair)
        ]

    def _around(self, starts: list[int], limit: int) -> tuple[list[MateCandidate], list[int]]:
        """The nearest joints that can be part of a loop, and their clusters."""
        links = list(starts)
        lines: set[int] = set()
        for cluster in links:
            for line in sorted(self._lines[cluster] - lines):
                onward = sorted(
                    each for each in self._members[line] if len(self._lines[each]) > 1 or each in starts
                )
                if len(onward) > 1 and len(set(links + onward)) <= limit:
                    lines.add(line)
                    links += [each for each in onward if each not in links]
        joints = [
            joint for line in sorted(lines) for joint in self.joints[line] if len(set(self.ends(joint))) == 2
        ]
        return joints, list(dict.fromkeys(links + [end for joint in joints for end in self.ends(joint)]))

    def strokes(self) -> list[MateCandidate]:
        """The joints that must slide for the mechanism to turn."""
        found, seen = [], set()
        for start in [cluster for cluster, lines in self._lines.items() if len(lines) > 1]:
            if start in seen:
                continue
            joints, clusters = self._around([start], _LARGEST)
            seen.update(clusters)
            if len({joint.line for joint in joints}) < 3:
                continue
            motions = _Motions(self, joints, clusters, joints[0])
            rows = [
                motions.turn(*pair, line)[None] for pair, line in self._turning_pairs(joints, clusters, set())
            ]
            rows += [motions.driving(joint) for joint in joints if joint.drive]
            joints = [joint for joint in joints if joint.kind in ("round", "prismatic")]
            free = motions.free
            rows = [row for row in rows if np.linalg.norm(row @ free) > _ZERO]
            # Where one of several could do the sliding, the roomiest is the piston.
            for joint in sorted(
                joints, key=lambda joint: (joint.strokes, joint.play > -0.02, not joint.stopped, joint.slide)
            ):
                held = free @ null_space(motions.relative(joint)[5:] @ free, _ZERO)
                if joint.strokes or any(4 * np.linalg.norm(row @ held) < _ZERO for row in rows):
                    found.append(joint)
                else:
                    free = held
        return found


class _Motions:
    """`free` spans the velocities, six for each cluster, that the joints allow. If `loose`, all may slide."""

    def __init__(
        self,
        linkage: Linkage,
        joints: Sequence[MateCandidate],
        clusters: list[int],
        near: MateCandidate,
        loose: bool = True,
    ) -> None:
        self._linkage, self._loose = linkage, loose
        self._columns = {cluster: 6 * place for place, cluster in enumerate(clusters)}
        self._origin = near.point
        self._scale = max(
            [float(np.linalg.norm(joint.point - near.point)) for joint in joints] + [near.second.size]
        )
        rows = [np.eye(6, 6 * len(clusters))]
        self.free = null_space(np.concatenate(rows + [self._held(joint) for joint in joints]), _ZERO)

    def _held(self, joint: MateCandidate) -> Floats:
        if joint.drive:
            kind, axles = joint.drive.kind, joint.drive.axles
            rate = {"gear": joint.drive.rate, "rack": joint.drive.rate / self._scale, "screw": 0.3}[kind]
            points, ways = np.array([[self._point(a) for a in axles], [a.direction for a in axles]])
            (row,) = coupling_rows([kind], points[None], ways[None], np.array([rate]))
            return self._rows(*self._linkage.ends(joint), row[None] / np.linalg.norm(row))
        rows = self.relative(joint)
        if joint.kind == "round" and not (self._loose or joint.strokes):
            return rows[[0, 1, 2, 3, 5]]
        return rows[[2, 3, 5]] if joint.kind == "ball" else rows[: 4 if joint.kind == "round" else 5]

    def driving(self, mesh: MateCandidate) -> Floats:
        """How the two parts of a mesh turn against each other."""
        return self._rows(*self._linkage.ends(mesh), np.eye(3, 6))

    def _point(self, fit: MateCandidate) -> Floats:
        return (fit.point - self._origin) / self._scale + _shift(fit.axis if fit.pencil < 0 else fit.pencil)

    def _rows(self, first: int, second: int, twists: Floats) -> Floats:
        rows = np.zeros((len(twists), 6 * len(self._columns)))
        rows[:, self._columns[first] : self._columns[first] + 6] -= twists
        rows[:, self._columns[second] : self._columns[second] + 6] += twists
        return rows

    def turn(self, first: int, second: int, direction: Floats) -> Floats:
        row: Floats = self._rows(first, second, np.concatenate((direction, np.zeros(3)))[None])[0]
        return row

    def relative(self, fit: MateCandidate) -> Floats:
        """The second part's motion against the first: two tilts, two shifts, the turn, the slide."""
        point = self._point(fit)
        axes = np.vstack((across(fit.direction), fit.direction))
        turns, shifts = np.hstack((axes, np.zeros((3, 3)))), np.hstack((crosses(point, axes), axes))
        return self._rows(*self._linkage.ends(fit), np.vstack((turns[:2], shifts[:2], turns[2], shifts[2])))


@cache
def _shift(axis: int) -> Floats:
    return np.random.default_rng(axis + 1).uniform(-0.4, 0.4, 3)
