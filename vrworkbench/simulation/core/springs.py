"""A spring tool: an outer frame on the hand, an inner frame on the part, and damped springs between."""

import math

from vrworkbench.native.records import pointer
from vrworkbench.physics.kernels.holds import Tool
from vrworkbench.protocol.commands import Grab
from vrworkbench.protocol.snapshot import Grip
from vrworkbench.protocol.springs import SPRING_POINTS
from vrworkbench.simulation.core.hands import Hand
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import (
    ZERO,
    Vector,
    X,
    Y,
    add,
    length,
    scale,
    subtract,
)

# A part on a tool's springs is critically damped at this frequency.
FREQUENCY = 2 * math.pi * 10
DAMPING_TIME = 2 / FREQUENCY
# Lighter parts get this mass's stiffness, so that a tiny pin can still push and drag.
LEAST_TOOL_MASS = 0.25
# On a wider frame, a small peg held a little crooked jams in its bore by friction.
LEAST_RADIUS = 0.02
_LEAST_DRAWN_RADIUS = 0.04  # in the room

# The springs' torque depends only on the second moments of their points, here as weighted axes.
MOMENTS: dict[int, tuple[tuple[float, Vector], ...]] = {1: (), 2: ((1.0, X),), 3: ((0.5, X), (0.5, Y))}


def stiffness_for(mass: float) -> float:
    return max(mass, LEAST_TOOL_MASS) * FREQUENCY**2


class SpringTool:
    def __init__(self, grab: Grab, hand: Hand, part: LivePart, room_scale: float, step: int) -> None:
        self._room_scale, self.since = room_scale, step
        self.name = grab.hand
        self.hand = hand
        self.part = part
        self.springs = grab.springs
        self._at_hand = grab.attach == "hand"
        self.radius = LEAST_RADIUS
        self.stiffness = stiffness_for(0)
        self.carried = 0.0
        # Where an aid has the outer frame instead of the hand, with its velocity and spin.
        self.aim: tuple[Pose, Vector, Vector] | None = None
        body = part.body
        centre = body.centre.position if grab.attach == "mass" else body.pose.apply(part.box_centre)
        # Held by a centre, the part turns about that, wherever the hand is.
        self._offset = ZERO if self._at_hand else subtract(centre, grab.pose.position)
        self._centre_from_inner = body.centre.inverse() @ self._outer(grab.pose)

    @property
    def acting_springs(self) -> int:
        """An aid needs a whole frame's hold, since fewer springs could not turn a face flush."""
        return 4 if self.aim else self.springs

    def _outer(self, hand: Pose) -> Pose:
        return hand if self._at_hand else Pose(add(hand.position, self._offset), hand.rotation)

    def inner(self) -> Pose:
        return self.part.body.centre @ self._centre_from_inner

    def outer_state(self, now: float) -> tuple[Pose, Vector, Vector]:
        pose, velocity, spin = self.hand.state(now)
        return self._outer(pose), velocity, spin

    def stretch(self, now: float) -> Vector:
        return subtract(self.outer_state(now)[0].position, self.inner().position)

    def twist(self, now: float) -> float:
        """In radians. With fewer springs than a frame's, the hand turns freely."""
        if self.springs < 4:
            return 0.0
        return length(turn_between(self.inner().rotation, self.outer_state(now)[0].rotation))

    def relax(self, now: float) -> None:
        hand = self.hand.state(now)[0]
        if not self._at_hand:
            self._offset = subtract(self.inner().position, hand.position)
        self._centre_from_inner = self.part.body.centre.inverse() @ self._outer(hand)

    def fill(self, spring: Tool, lead: Pose) -> None:
        """Describe it to the kernel, on a piece whose first body is centred at `lead`."""
        inner = lead.inverse() @ self.inner()
        spring.hand, spring.offset, spring.springs = pointer(self.hand.glide), self._offset, self.springs
        spring.inner, spring.inner_rotation = inner.position, inner.rotation

    def grip(self, now: float, strength: float) -> Grip:
        hand = self.hand.state(now)[0]
        outer, inner = self._outer(hand), self.inner()
        points = [scale(point, self.radius) for point in SPRING_POINTS[self.springs]]
        pulling = self.aim[0] if self.aim else outer
        stretches = [length(subtract(pulling.apply(point), inner.apply(point))) for point in points]
        forces = [
            min(self.stiffness * stretch + self.carried, strength) / len(points) for stretch in stretches
        ]
        part_from_inner = self.part.body.form.part_from_centre @ self._centre_from_inner
        drawn = max(
            self.radius if self.radius > LEAST_RADIUS else 0.0, _LEAST_DRAWN_RADIUS / self._room_scale
        )
        return Grip(
            self.name, self.part.id, hand, hand.inverse() @ outer, part_from_inner,
            self.springs, drawn, tuple(forces),
        )  # fmt: skip
