"""A group among still parts on rough contact, which is many times quicker than that of hands."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form, Mask
from vrworkbench.geometry.allowances import Ring
from vrworkbench.geometry.trees import as_transform
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.native.records import pointer, records
from vrworkbench.review.planning.clouds import Cloud
from vrworkbench.review.planning.drilling import drilled
from vrworkbench.review.planning.fits import Fits
from vrworkbench.review.planning.kernels import stepping, touching
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.unscrewing import engagement
from vrworkbench.spatial.pose import IDENTITY, Floats, Pose
from vrworkbench.spatial.vectors import Vector

LANES = 2  # on any machine, so that all count the same work

# In radii of the group.
_STRIDE, _LEAST_STRIDE, _GIVE, _LIFT = 0.07, 0.006, 0.001, 0.012
_NUDGE = 0.05
_OF_THICKNESS = 0.35  # a longer stride could pass through a wall
_NARROWINGS, _MOST_STRIDES = 4, 60
_BRIDGES = [(back, ahead) for back in (0, 1, 3, 6) for ahead in (1, 2, 3, 5, 8)]
_IN_STRIDE, _AT_ONCE = 3, 4  # poses
_CLOSE = 6000  # the work of one pose
_BAND = 0.1  # of a stride


class Shapes:
    """What all the searches in one scene share."""

    def __init__(self) -> None:
        self.cloud, self.drilled = lru_cache(None)(Cloud), lru_cache(None)(drilled)
        self.numbers: dict[Form, int] = {}

    @cached_property
    def cells(self) -> list[Any]:
        return [records(touching.Cell, touching.CELLS) for _ in range(LANES)]


class Rough:
    """Poses are the mover's frames, as rows of seven. Each step of `fineness` halves all its lengths."""

    def __init__(self, mover: Mover, shapes: Shapes, fineness: int) -> None:
        self._mover, self._shapes, fits, radius = mover, shapes, mover.obstacles.fits, mover.radius
        self.others = [fits.bodies[number] for number in np.flatnonzero(mover.present).tolist()]
        near = {other for body in mover.group for other in mover.obstacles.ways.near[body]}
        around = near.intersection(self.others)
        self._forms = {
            body: shapes.drilled(
                body.form, _tight_holes(fits, body, others.intersection(mover.obstacles.ways.near[body]))
            )
            for bodies, others in ((mover.group, around), (around, set(mover.group)))
            for body in bodies
        }
        moving = self._members(list(mover.group), mover.home.inverse(), dict.fromkeys(mover.group, fineness))
        self.still = self._members(self.others, IDENTITY, dict.fromkeys(near, fineness))
        own, theirs = (
            min((shapes.cloud(self._forms[body], 0).thickness for body in bodies), default=0.0)
            for bodies in (mover.group, around)
        )
        stride = (
            min(max(_OF_THICKNESS * (own + theirs) / radius, _LEAST_STRIDE), _STRIDE)
            * radius
            / 2 ** max(fineness, 0)
        )
        self.stride = stride
        give = _GIVE * radius / 2 ** max(fineness, 0)
        slacks = np.full((len(self.others), len(mover.group)), 2 * SKIN + give / 4)
        for row, other in enumerate(self.others):
            slacks[row] += [fits.slack(body, other) if other in near else 0.0 for body in mover.group]
        self.lanes = [
            touching.Lane(
                *(pointer(moving), len(moving), pointer(self.still), len(self.still)),
                *(pointer(slacks.ravel(), float), radius, stride, give, max(_BAND * stride, 2 * give)),
                cells=pointer(cells),
                rows=pointer(records(touching.Row, stepping.CORRECTIONS * touching.MOST_ROWS)),
                matrix=pointer(np.zeros(42), float),
                ray=touching.Ray(*(pointer(np.zeros(3), kind) for kind in (Vector, Vector, int, float))),
                position=mover.home.position,
                rotation=mover.home.rotation,
            )
            for cells in shapes.cells
        ]
        # An overlap that a nudge ends is no reason to let the parts sink as far into each other everywhere.
        if not stepping.relieve(self.lanes[0], _NUDGE * radius, 0.0):
            stepping.survey(self.lanes[0])
        self.gaps(np.array([mover.home.row()]))
        before = fits.budget.spent
        self.gaps(np.array([mover.home.row()]))
        self.is_close = fits.budget.spent - before > _CLOSE  # much of it is near something
        self._slacks, self._least_slacks, self.thickness = slacks, slacks.copy(), (own + theirs) / 2

        self.give, self.widening = give, 0.0

    def nudged(self, lift: float) -> Pose | None:
        """A frame close to its place in which it has about this gap all round, if there is one."""
        lane = self.lanes[0]
        self._slacks[:], lane.band, lane.give = 0.0, max(lane.band, 2 * lift), lift / 10
        found = stepping.relieve(lane, _NUDGE * self._mover.radius, lift)
        self.spend()
        return Pose.from_row((*lane.position, *lane.rotation)) if found else None

    def relieved(self, row: Floats) -> Floats | None:
        """A pose close to this one in which it is in nothing, if there is one."""
        lane = self.lanes[0]
        lane.position, lane.rotation = (pose := Pose.from_row(row)).position, pose.rotation
        found = stepping.relieve(lane, 2 * _NUDGE * self._mover.radius, 0.0)
        self.spend()
        return np.array((*lane.position, *lane.rotation)) if found else None

    def widen(self, depth: float) -> None:
        """Let all sink so much further into each other, which widens every passage."""
        self._slacks[:], self.widening = self._least_slacks + depth, depth

    def keep_to(self, present: Mask) -> bool:
        """Go on among fewer parts, and say so; unless one has gone that it has been near."""
        for member, other in zip(self.still, self.others, strict=True):
            member.present = bool(present[other.number])
        return not any(member.near and not member.present for member in self.still)

    def _members(self, bodies: list[Body], frame: Pose, fineness: dict[Body, int]) -> Any:
        members, numbers = records(touching.Member, len(bodies)), self._shapes.numbers
        for member, body in zip(members, bodies, strict=True):
            form = self._forms.get(body, body.form)
            cloud = self._shapes.cloud(form, fineness.get(body, 0))
            member.triangles, member.balls = cloud.tree.record, pointer(cloud.balls, touching.Ball)
            member.shape, member.present = numbers.setdefault(form, len(numbers)), True
            member.mounting = as_transform(frame @ body.pose @ cloud.tree.mesh_from_tree)
        return members

    def spend(self) -> int:
        """Count the work that the lanes have done since the last time, and give it."""
        work = sum(lane.work for lane in self.lanes)
        for lane in self.lanes:
            lane.work = 0
        self._mover.obstacles.fits.budget.spend(work)
        return work

    def join(self, start: Floats, end: Floats, most: int) -> Floats | None:
        """The poses by which it slides from one to the other, in so many strides, with the end."""
        path, ends = np.empty((most, 7)), np.concatenate((start, end))
        count = stepping.join(self.lanes[0], pointer(ends, float), pointer(path.ravel(), float), most)
        self.spend()
        return np.vstack((path[:count], end)) if count >= 0 else None

    def first_sunk(self, rows: Floats, depth: float) -> int | None:
        """Of these poses, the first in which it is deeper than this in anything."""
        for at in range(0, len(rows), _AT_ONCE):
            if (sunk := self.gaps(rows[at : at + _AT_ONCE], self.give) < -depth).any():
                return at + int(sunk.argmax())
        return None

    def contacts(self, frame: Pose, within: float) -> tuple[Floats, Floats, Floats]:
        """The points, normals and gaps of the nearest places."""
        self.gaps(np.array([frame.row()]), within)
        lane = self.lanes[0]
        found = (lane.rows[number] for number in range(lane.count))
        rows = np.array([(*row.point, *row.normal, row.height) for row in found]).reshape(-1, 7)
        return rows[:, :3], rows[:, 3:6], rows[:, 6]

    def is_clear(self, start: Pose, way: Floats) -> bool:
        """Whether it can go straight on, for as far as it is wide."""
        lengths = np.arange(1, 2 * _IN_STRIDE * self._mover.radius / self.stride) * self.stride / _IN_STRIDE
        rows = np.tile(start.row(), (len(lengths), 1))
        rows[:, :3] += np.outer(lengths, way)
        return self.first_sunk(rows, 2 * self.give) is None

    def shortened(self, rows: Floats) -> Floats:
        """From each pose it slides to the furthest of the later ones that it can."""
        kept, here = [rows[:1]], 0
        while ahead := len(rows) - 1 - here:
            found = None
            while ahead > 3 and (found := self.join(rows[here], rows[here + ahead], ahead - 1)) is None:
                ahead = int(0.7 * ahead)
            kept.append(rows[here + 1 : here + ahead + 1] if found is None else found)
            here += ahead
        return np.concatenate(kept)

    def narrowed(self, rows: Floats) -> Floats | None:
        """End the widening, and bring a way that was found with it along; or give None if that is shut."""
        for depth in np.linspace(self.widening, 0, _NARROWINGS + 1)[1:]:
            self.widen(depth)
            rows = self.eased(rows)
            rows = np.vstack((rows[:2], rows[2:][self.gaps(rows[2:]) > -self.give]))
            kept, here = [rows[:2]], 1
            while here < len(rows) - 1:
                # It may have to come at a gap from further back, or aim for a pose that is well within it.
                for back, ahead in _BRIDGES:
                    back, ahead = min(back, len(kept) - 1), min(ahead, len(rows) - 1 - here)
                    if (
                        found := self.join(kept[-1 - back][-1], rows[here + ahead], _MOST_STRIDES)
                    ) is not None:
                        kept[len(kept) - back :], here = [found], here + ahead
                        break
                else:
                    return None
            rows = np.concatenate(kept)
        return rows

    def gaps(self, rows: Floats, within: float = 0.0) -> Floats:
        """The least at each pose; by default as far as `eased` seeks any."""
        found, lift = np.empty(len(rows)), within or _LIFT * self._mover.radius
        stepping.gauge(self.lanes[0], pointer(rows.ravel(), float), len(rows), lift, pointer(found, float))
        self.spend()
        return found

    def eased(self, rows: Floats) -> Floats:
        """Off the walls where there is room, and else midway between them."""
        rows = rows.copy()
        stepping.ease(self.lanes[0], pointer(rows.ravel(), float), len(rows), _LIFT * self._mover.radius)
        self.spend()
        return rows


def _tight_holes(fits: Fits, body: Body, others: Iterable[Body]) -> tuple[Ring, ...]:
    """Its own, in which these may overlap it. A modelled thread is kept, to be followed."""
    return tuple(
        zone.rings[0]
        for other in sorted(others, key=lambda other: other.number)
        for zone in fits.allowance(body, other).zones
        if zone.liners[0] and not engagement(fits, body, other)
    )
