"""The tables that the step's kernels work on: bodies' boxes, moving pieces, joints, holds and touches."""

import struct
import weakref
from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.kernels.links import Contact
from vrworkbench.geometry.surface_links import Link
from vrworkbench.geometry.trees import as_transform, transforms
from vrworkbench.native.records import Table, pointer
from vrworkbench.physics.body import Body
from vrworkbench.physics.kernels import nearness, stepping
from vrworkbench.physics.kernels.holds import Hold
from vrworkbench.physics.kernels.joints import Joint
from vrworkbench.physics.kernels.movers import GROUND, Mover, Shell, Touch
from vrworkbench.physics.kernels.stage import Box, Stage, free_stage
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.vectors import Vector

_STATE = struct.Struct("14d")  # a piece's first fields
_LIFTED = ((1e300,) * 3, (-1e300,) * 3)


class Stepper:
    def __init__(self, gravity: Vector, step_seconds: float, stiffness: float) -> None:
        self.stage = Stage(gravity, step_seconds, stiffness)
        weakref.finalize(self, free_stage, self.stage).atexit = False
        self.movers, self.joints, self.holds = Table(Mover), Table(Joint), Table(Hold)
        self._shells, self._touches = Table(Shell), Table(Touch)
        self._boxes = np.empty((0, 2, 3))
        self._bodies: dict[int, Body] = {}
        self._frames: dict[int, Pose] = {}  # from each shell's body to its piece
        self._mountings: dict[int, dict[ContactSurface, object]] = {}  # of each one's surfaces on that
        self.movers[self.movers.add()].rotation = IDENTITY.rotation
        self.point()

    def point(self) -> None:
        """Call whenever a table has gained a slot."""
        stage = self.stage
        stage.movers, stage.mover_count = pointer(self.movers.items), self.movers.count
        stage.joints, stage.joint_count = pointer(self.joints.items), self.joints.count
        stage.holds, stage.hold_count = pointer(self.holds.items), self.holds.count

    def add(self, body: Body) -> None:
        """It is lifted, until it is mounted."""
        body.slot = slot = self._shells.add()
        self._bodies[slot], stage = body, self.stage
        if slot >= len(self._boxes):
            self._boxes = np.resize(self._boxes, (len(self._shells.items), 2, 3))
            stage.shells, stage.boxes = pointer(self._shells.items), pointer(self._boxes, Box)
        stage.shell_count = self._shells.count
        self._shells[slot].half, self._shells[slot].mesh = body.form.half, not body.form.shape.hulls
        self.lift(body)

    def remove(self, body: Body) -> None:
        """A lifted one. Its slot keeps its version, so that no old touch takes the next body for it."""
        del self._bodies[body.slot]
        self._shells.remove(body.slot, clear=False)

    def lift(self, body: Body) -> None:
        self._shells[body.slot].mover, self._boxes[body.slot] = GROUND, _LIFTED
        self._frames.pop(body.slot, None)
        self._mountings.pop(body.slot, None)
        self.renew(body)

    def renew(self, body: Body) -> None:
        """End its touches, so that they are made anew."""
        self._shells[body.slot].version += 1
        self.stage.changed = True

    def is_lifted(self, body: Body) -> bool:
        return body.slot not in self._frames

    def mount(self, body: Body, mover: int, piece_from_centre: Pose, following: int = -1) -> None:
        shell, self._frames[body.slot] = self._shells[body.slot], piece_from_centre
        shell.mover, shell.next = mover, following
        shell.mounting = as_transform(piece_from_centre @ body.form.centre_from_box)
        nearness.place(self.stage, body.slot)
        self.stage.changed = True

    def add_mover(self, kind: int, bodies: Sequence[Body], radius: float) -> int:
        slot, lead = self.movers.add(), bodies[0]
        mover, following = self.movers[slot], -1
        mover.kind, mover.radius = kind, radius
        self.point()
        self.write(slot, lead)
        back = lead.centre.inverse()
        for body in bodies:
            self.mount(body, slot, IDENTITY if body is lead else back @ body.centre, following)
            following = body.slot
        mover.first_shell = following
        return slot

    def write(self, slot: int, lead: Body) -> None:
        centre, movers = lead.centre, self.movers
        state = (*centre.position, *centre.rotation, *lead.velocity, *lead.spin, 0.0)
        _STATE.pack_into(movers.items, slot * movers.size, *state)

    def read(self, slot: int, lead: Body) -> float:
        """Gives the speed of the piece's fastest point."""
        state = _STATE.unpack_from(self.movers.items, slot * self.movers.size)
        lead.set_state(Pose(state[:3], state[3:7]), state[7:10], state[10:13])
        return float(state[13])

    def near(self, body: Body, margin: float) -> list[Body]:
        found = self._found(nearness.near_shell(self.stage, body.slot, margin))
        return [other for other in found if other is not body]

    def near_piece(self, slot: int, margin: float) -> list[Body]:
        return self._found(nearness.near_piece(self.stage, slot, margin))

    def touched_by_piece(self, slot: int) -> list[tuple[Body, Body]]:
        found = self._found(nearness.touched_by_piece(self.stage, slot))
        return list(zip(found[::2], found[1::2], strict=True))

    def near_point(self, point: Vector, reach: float) -> list[Body]:
        return self._found(nearness.near_point(self.stage, *point, reach))

    def _found(self, count: int) -> list[Body]:
        slots: list[int] = self.stage.found.items[:count] if count else []  # type: ignore[index, assignment]
        return [self._bodies[slot] for slot in slots]

    def begin(self, now: float) -> list[tuple[Body, Body]]:
        """Takes the step, unless it gives pairs that have come near. Then `touch` each, and `resume`."""
        if count := stepping.step(self.stage, now):
            found = self._found(2 * count)
            return list(zip(found[::2], found[1::2], strict=True))
        return []

    def resume(self) -> None:
        stepping.resume(self.stage)

    def crossed(self) -> tuple[Body, Body] | None:
        """Two bodies that the step found in each other, where nothing keeps them from going deeper."""
        if not self.stage.crossed:
            return None
        (first, second), self.stage.crossed = self._touches[self.stage.crossed - 1].shells, 0
        return self._bodies[first], self._bodies[second]

    def touch(self, bodies: tuple[Body, Body], link: Link | None) -> None:
        """The link must live until either body is renewed."""
        stage = self.stage
        if stage.touch_count in (0, len(self._touches.items)):
            self._touches.reserve(stage.touch_count + 1)
            stage.touches = pointer(self._touches.items)
        touch = self._touches[stage.touch_count]
        stage.touch_count += 1
        first, second = bodies[::-1] if link and link.sides[0].part else bodies
        touch.shells, touch.linked = (first.slot, second.slot), link is not None
        shells, touch.wake = (self._shells[first.slot], self._shells[second.slot]), 0.0
        touch.versions = (shells[0].version, shells[1].version)
        touch.movers = (shells[0].mover, shells[1].mover)
        if link:
            touch.link, mountings = pointer(link.record), touch.mountings
            for number, (body, side) in enumerate(zip((first, second), link.sides, strict=True)):
                mountings[number] = self._mounting(body, side.surface)  # type: ignore[index]

    def _mounting(self, body: Body, surface: ContactSurface) -> object:
        known = self._mountings.setdefault(body.slot, {})
        if surface not in known:
            piece_from_tree = self._frames[body.slot] @ body.form.centre_from_part @ surface.mesh_from_tree
            known[surface] = transforms(piece_from_tree).contents
        return known[surface]

    def contacts(self, body: Body) -> Iterator[tuple[Body, float, float, list[Contact]]]:
        """For each body in contact: the sign that turns normals to this one, the skin, the contacts."""
        count = nearness.touching(self.stage, body.slot)
        for index in [self.stage.found.items[row] for row in range(count)]:
            touch = self._touches[index]
            (first, second), link = touch.shells, touch.link[0]
            contacts = [link.contacts[row] for row in range(link.contact_count)]
            other, sign = (second, 1.0) if first == body.slot else (first, -1.0)
            yield self._bodies[other], sign, link.first.skin + link.second.skin, contacts

    def touched(self, body: Body) -> list[Body]:
        count = nearness.touching(self.stage, body.slot)
        shells = (self._touches[self.stage.found.items[row]].shells for row in range(count))
        return [self._bodies[first + second - body.slot] for first, second in shells]
