"""Which bodies may touch, and what is near what."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from vrworkbench.physics.body import Body
from vrworkbench.physics.engine import UNITS, Engine, Handle, inward, outward
from vrworkbench.physics.mechanism import Motion
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector

# Collision groups, by whether a body is moving and whether it is nested.
_GROUPS = {(False, False): 1, (False, True): 2, (True, False): 4, (True, True): 8}
_MASKS = {(False, False): 4 | 8, (False, True): 4, (True, False): 1 | 2 | 4 | 8, (True, True): 1 | 4}


class Gap(NamedTuple):
    """Two hulls' nearest approach. `normal` points from the second body to `point` on the first."""

    distance: float
    point: Vector
    normal: Vector


class Contacts:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.handles: dict[Body, Handle] = {}
        self.motions: dict[Body, Motion] = {}
        self._bodies: dict[Handle, Body] = {}
        self._excused: dict[Body, set[Body]] = defaultdict(set)
        # The engine never forgets a rule for a pair of ids, and uses ids again, so rules must be kept true.
        self._rules: dict[Handle, dict[Handle, bool]] = defaultdict(dict)

    def enter(self, handles: dict[Body, Handle]) -> None:
        """Take in bodies that are new to the engine."""
        self.handles.update(handles)
        for body, handle in handles.items():
            self._bodies[handle] = body
            kind = (body in self.motions, body.nested)
            self.set_friction(body, 1.0)
            self._engine.setCollisionFilterGroupMask(*handle, _GROUPS[kind], _MASKS[kind])
        for body, handle in handles.items():
            ruled = [self._bodies[other] for other in self._rules.get(handle, ()) if other in self._bodies]
            motion = self.motions.get(body)
            siblings = motion.bodies if motion and motion.mechanism.inner_contact and not body.nested else ()
            for other in (*ruled, *self._excused.get(body, ()), *siblings):
                self._rule(body, other)

    def set_friction(self, body: Body, share: float) -> None:
        # The engine multiplies the two bodies' values; roots make that their geometric mean.
        self._engine.changeDynamics(*self.handles[body], lateralFriction=share * body.friction**0.5)

    def leave(self, body: Body) -> None:
        self.motions.pop(body, None)
        if body in self.handles:
            del self._bodies[self.handles.pop(body)]

    def forget(self, body: Body) -> None:
        for other in self._excused.pop(body, ()):
            self._excused[other].discard(body)

    def reset(self) -> None:
        for table in (self.handles, self.motions, self._bodies, self._rules):
            table.clear()

    def allow(self, first: Body, second: Body, contact: bool) -> None:
        for body, other in ((first, second), (second, first)):
            (self._excused[body].discard if contact else self._excused[body].add)(other)
            if body in self.motions:
                self.motions[body].clear = 0.0
        self._rule(first, second)

    def may_touch(self, first: Body, second: Body) -> bool:
        if (first.nested and second.nested) or second in self._excused.get(first, ()):
            return False
        one, other = self.motions.get(first), self.motions.get(second)
        if one and other and one.mechanism is other.mechanism:
            return one is not other and one.mechanism.inner_contact
        return bool(one or other)

    def _rule(self, first: Body, second: Body) -> None:
        one, other = self.handles.get(first), self.handles.get(second)
        if one is None or other is None or one == other:
            return
        contact = self.may_touch(first, second)
        known = self._rules[one].get(other)
        if known != contact and (known is not None or first in self.motions or second in self.motions):
            self._rules[one][other] = self._rules[other][one] = contact
            self._engine.setCollisionFilterPair(one[0], other[0], one[1], other[1], contact)

    def near(self, body: Body, margin: float) -> list[Body]:
        """The other bodies whose boxes come within `margin` of this one's."""
        if body not in self.handles:
            return []
        low, high = self._engine.getAABB(*self.handles[body])
        return [other for other in self._within(low, high, margin * UNITS) if other is not body]

    def around(self, point: Vector, reach: float) -> list[tuple[float, Body]]:
        """The bodies within reach of a point, each with its distance, which is 0 from inside."""
        engine, where, found = self._engine, inward(point), []
        for body in self._within(where, where, reach * UNITS):
            identity, link = self.handles[body]
            points = engine.getClosestPoints(
                -1, identity, reach * UNITS, linkIndexB=link,
                collisionShapeA=engine.point, collisionShapePositionA=where,
            )  # fmt: skip
            if points:
                found.append((max(min(nearest[8] for nearest in points) / UNITS, 0.0), body))
        return found

    def near_point(self, point: Vector, reach: float) -> list[Body]:
        """The bodies whose boxes come within reach of a point."""
        return self._within(inward(point), inward(point), reach * UNITS)

    def in_region(
        self, sizes: tuple[float, ...], pose: Pose, radius: float, within: float
    ) -> list[tuple[float, Body]]:
        """The bodies `within` a distance of an `Engine.region` of this `radius`, each with its own."""
        bodies = self.near_point(pose.position, radius + within)
        gaps = ((self.region_gap(sizes, pose, body, within), body) for body in bodies)
        return [(gap, body) for gap, body in gaps if gap is not None]

    def region_gap(self, sizes: tuple[float, ...], pose: Pose, body: Body, within: float) -> float | None:
        """How far a body is from an `Engine.region`, if that is `within` a distance."""
        if body not in self.handles:
            return None
        engine, (identity, link) = self._engine, self.handles[body]
        points = engine.getClosestPoints(
            -1, identity, within * UNITS, linkIndexB=link, collisionShapeA=engine.region(sizes),
            collisionShapePositionA=inward(pose.position), collisionShapeOrientationA=pose.rotation,
        )  # fmt: skip
        return float(min(nearest[8] for nearest in points)) / UNITS if points else None

    def _within(self, low: Vector, high: Vector, margin: float) -> list[Body]:
        low = (low[0] - margin, low[1] - margin, low[2] - margin)
        high = (high[0] + margin, high[1] + margin, high[2] + margin)
        found = []
        for handle in sorted(self._engine.getOverlappingObjects(low, high) or ()):
            if handle in self._bodies:
                # The broad phase's boxes are padded by a body's last motion.
                start, end = self._engine.getAABB(*handle)
                if all(a <= d and c <= b for a, b, c, d in zip(start, end, low, high, strict=True)):
                    found.append(self._bodies[handle])
        return found

    def gaps(self, first: Body, second: Body, within: float) -> list[Gap]:
        one, other = self.handles.get(first), self.handles.get(second)
        if one is None or other is None:
            return []
        points = self._engine.getClosestPoints(one[0], other[0], within * UNITS, one[1], other[1])
        return [Gap(point[8] / UNITS, outward(point[5]), point[7]) for point in points]

    def overlap(self, first: Body, first_pose: Pose, second: Body, second_pose: Pose, within: float) -> bool:
        """Whether two bodies would come `within` a distance of each other at these poses."""
        engine = self._engine
        one, other = first_pose @ first.form.part_from_centre, second_pose @ second.form.part_from_centre
        points = engine.getClosestPoints(
            -1, -1, within * UNITS,
            collisionShapeA=engine.shape(first.form), collisionShapeB=engine.shape(second.form),
            collisionShapePositionA=inward(one.position), collisionShapePositionB=inward(other.position),
            collisionShapeOrientationA=one.rotation, collisionShapeOrientationB=other.rotation,
        )  # fmt: skip
        return bool(points)

    def touching(self, body: Body) -> Iterable[tuple[Body, Vector]]:
        """What the solver holds this body apart from, each with the normal towards this body."""
        if body in self.handles:
            identity, link = self.handles[body]
            for point in self._engine.getContactPoints(identity, linkIndexA=link):
                if (point[2], point[4]) in self._bodies:
                    yield self._bodies[point[2], point[4]], point[7]
