"""A linkage set in motion inside the engine."""

from collections.abc import Sequence
from dataclasses import dataclass

from vrworkbench.errors import WorkbenchError
from vrworkbench.physics.axes import Axis
from vrworkbench.physics.body import Body, Joint, Linkage, Piece
from vrworkbench.physics.engine import MAX_LINKS, UNITS, Engine, Handle, inward, outward
from vrworkbench.physics.links import Layout, Link, Tree
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.vectors import (
    ZERO,
    Vector,
    add_scaled,
    dot,
    length,
    perpendicular,
    scale,
    subtract,
)

CORRECTION_STEPS = 50
MAX_SPEED = 50.0
_DRAW_SPEED = 0.3
_CLOSURE_ARM = 0.7  # of the smaller piece's radius


@dataclass
class _Correction:
    constraint: int
    start: Vector
    end: Vector
    force: float


class Motion:
    """A moving piece: its bodies follow the first, whose state the engine gives."""

    def __init__(self, piece: Piece, mechanism: "Mechanism") -> None:
        self.mechanism = mechanism
        self.bodies = piece.bodies
        self.lead = piece.bodies[0]
        for body in piece.bodies[1:]:
            body.follow(self.lead)
        middle = self.lead.centre.position
        self.radius = max(
            length(subtract(body.centre.position, middle)) + body.form.radius for body in self.bodies
        )
        self.speed = 0.0  # of its fastest point, at most
        # Joined to it by joints that keep them apart, so not worth watching for a sudden impact.
        self.companions: set[Body] = set()
        self.wedged = False
        self.clear = 0.0  # how far it can go before it may meet anything
        self.push: tuple[Vector, Vector] | None = None  # force and torque on the lead, for the coming step


class Mechanism:
    # Bodies that weigh only what they truly do, however heavy the solver takes them to be.
    buoyed: Sequence[Body] = ()
    _axes: Sequence[Axis] = ()

    def __init__(self, engine: Engine, linkage: Linkage, inner_contact: bool) -> None:
        self._engine = engine
        self.inner_contact = inner_contact and len(linkage.pieces) > 1
        self.motions = [Motion(piece, self) for piece in linkage.pieces]
        self.bodies = [body for piece in linkage.pieces for body in piece.bodies]
        self.alone = len(self.bodies) == 1 and not linkage.joints
        self.grounded = any(None in (joint.first, joint.second) for joint in linkage.joints)
        self.handles: dict[Body, Handle] = {}
        self._ids: dict[Tree | None, int] = {}
        self._freedoms: list[Handle] = []
        self._stops: list[tuple[Handle, float, float]] = []
        self._constraints: list[int] = []
        self._corrections: list[_Correction] = []
        self._steps = 0
        if self.alone:
            self._ids[None] = engine.create_alone(self.bodies[0], self.bodies[0].mass)
            self.handles[self.bodies[0]] = (self._ids[None], -1)
            self._start(self._ids[None], self.bodies[0])
        else:
            layout = Layout(linkage)
            if any(len(tree.links) > MAX_LINKS for tree in layout.trees):
                raise WorkbenchError(f"a mechanism has more than the limit of {MAX_LINKS // 3} moving joints")
            for tree in layout.trees:
                self._create(tree)
            for joint in layout.closures:
                self._close(joint, layout)
        for body, handle in self.handles.items():
            engine.set_inertia(body, handle)
        self.read()

    def remove(self) -> None:
        for body in self.bodies:
            body.set_state(body.centre, body.velocity, body.spin)
        for axis in self._axes:
            axis.unbind()
        for constraint in self._constraints:
            self._engine.removeConstraint(constraint)
        for identity in self._ids.values():
            self._engine.removeBody(identity)

    def read(self) -> None:
        """Bring the bodies' states up to date."""
        engine = self._engine
        for motion in self.motions:
            lead = motion.lead
            identity, link = self.handles[lead]
            if link < 0:
                position, rotation = engine.getBasePositionAndOrientation(identity)
                velocity, spin = engine.getBaseVelocity(identity)
            else:
                position, rotation, _, _, _, _, velocity, spin = engine.getLinkState(identity, link, 1, 1)
            lead.set_state(Pose(outward(position), rotation), outward(velocity), spin)
            motion.speed = length(velocity) / UNITS + length(spin) * motion.radius

    def prepare(self) -> None:
        """Work that the engine leaves undone before a step."""
        engine = self._engine
        for body in self.buoyed:
            lift = inward(scale(engine.gravity, body.true_mass - body.mass))
            engine.applyExternalForce(
                *self.handles[body], lift, inward(body.centre.position), engine.WORLD_FRAME
            )
        # The engine's limits act only once passed, so arrive at an end stop exactly.
        for handle, low, high in self._stops:
            place, rate, _, _ = engine.getJointState(*handle)
            step = engine.step_seconds
            allowed = min(max(rate, min(low - place, 0) / step), max(high - place, 0) / step)
            if allowed != rate:
                engine.resetJointState(*handle, place, allowed)
        if self._corrections and self._steps < CORRECTION_STEPS:
            self._steps += 1
            share = self._steps / CORRECTION_STEPS
            eased = share * share * (3 - 2 * share)
            for correction in self._corrections:
                pivot = add_scaled(correction.start, subtract(correction.end, correction.start), eased)
                engine.changeConstraint(
                    correction.constraint, jointChildPivot=pivot, maxForce=correction.force
                )

    def finish(self) -> None:
        """After a step: take back what a push carried past an end stop, and read the new state."""
        for handle, low, high in self._stops:
            place = self._engine.getJointState(*handle)[0]
            if not low - 0.002 < place < high + 0.002:
                self._engine.resetJointState(*handle, min(max(place, low), high), 0)
        self.read()

    def slow(self, factor: float) -> None:
        """Scale every velocity."""
        engine = self._engine
        for identity in self._ids.values():
            velocity, spin = engine.getBaseVelocity(identity)
            engine.resetBaseVelocity(identity, scale(velocity, factor), scale(spin, factor))
        for handle in self._freedoms:
            place, rate, _, _ = engine.getJointState(*handle)
            engine.resetJointState(*handle, place, rate * factor)
        self.read()

    def _start(self, identity: int, base: Body | None) -> None:
        engine = self._engine
        engine.changeDynamics(
            identity, -1, linearDamping=0, angularDamping=0, maxJointVelocity=MAX_SPEED * UNITS
        )
        if base:
            engine.resetBaseVelocity(identity, inward(base.velocity), base.spin)

    def _create(self, tree: Tree) -> None:
        engine, links = self._engine, tree.links
        offsets = [tree.frame(link.parent).inverse() @ link.frame for link in links]
        kinds = {"turn": engine.JOINT_REVOLUTE, "slide": engine.JOINT_PRISMATIC, None: engine.JOINT_FIXED}
        identity = self._ids[tree] = engine.createMultiBody(
            tree.base.mass if tree.base else 0,
            engine.shape(tree.base.form) if tree.base else -1,
            engine.no_picture,
            inward(tree.frame(-1).position),
            tree.frame(-1).rotation,
            linkMasses=[link.body.mass if link.body else link.mass for link in links],
            linkCollisionShapeIndices=[engine.shape(link.body.form) if link.body else -1 for link in links],
            linkVisualShapeIndices=[engine.no_picture] * len(links),
            linkPositions=[inward(offset.position) for offset in offsets],
            linkOrientations=[offset.rotation for offset in offsets],
            linkInertialFramePositions=[ZERO] * len(links),
            linkInertialFrameOrientations=[IDENTITY.rotation] * len(links),
            linkParentIndices=[link.parent + 1 for link in links],
            linkJointTypes=[kinds[link.freedom] for link in links],
            linkJointAxis=[link.axis for link in links],
            flags=engine.URDF_USE_SELF_COLLISION if self.inner_contact else 0,
        )
        self._start(identity, tree.base)
        if tree.base:
            self.handles[tree.base] = (identity, -1)
        for index, link in enumerate(links):
            if link.body:
                self.handles[link.body] = (identity, index)
            elif link.joint:
                self._free((identity, index), link, link.joint)

    def _free(self, handle: Handle, link: Link, joint: Joint) -> None:
        engine = self._engine
        self._freedoms.append(handle)
        first, second = (_velocities(piece, joint.point) for piece in (joint.first, joint.second))
        if axis := link.driven:
            side = 0 if axis.slides else 1
            engine.resetJointState(
                *handle, 0, dot(subtract(second[side], first[side]), axis.dual) * axis.length
            )
            if axis.limits:
                low, high = (limit * axis.length for limit in axis.limits)
                engine.changeDynamics(
                    *handle, jointLowerLimit=low, jointUpperLimit=high, jointLimitForce=1e12
                )
                # Stopping a joint outright takes momentum away, which only the ground may do.
                if len(joint.axes) == 1 and None in (joint.first, joint.second):
                    self._stops.append((handle, low, high))
            axis.bind(engine, handle)
            self._axes = [*self._axes, axis]
            return
        if link.freedom == "turn":
            engine.resetJointState(*handle, 0, dot(subtract(second[1], first[1]), joint.axis))
            engine.setJointMotorControl2(
                *handle, engine.VELOCITY_CONTROL, force=joint.turn_friction * UNITS**2
            )
            return
        engine.resetJointState(*handle, 0, dot(subtract(second[0], first[0]), joint.axis) * UNITS)
        low, high = (limit * UNITS for limit in joint.slide or (0, 0))
        engine.changeDynamics(*handle, jointLowerLimit=low, jointUpperLimit=high, jointLimitForce=1e12)
        self._stops.append((handle, low, high))
        force = joint.slide_force * UNITS
        if joint.slide_target is None:
            engine.setJointMotorControl2(*handle, engine.VELOCITY_CONTROL, force=force)
        else:
            target, speed = joint.slide_target * UNITS, _DRAW_SPEED * UNITS
            engine.setJointMotorControl2(
                *handle, engine.POSITION_CONTROL, target, force=force, maxVelocity=speed
            )

    def _close(self, joint: Joint, layout: Layout) -> None:
        """Two points on the axis make a hinge, and a third beside it stops the turning."""
        engine = self._engine
        first_tree, first_link = layout.carriages.get(joint) or layout.places[joint.first]
        second_tree, second_link = layout.places[joint.second]
        first_from_world = first_tree.frame(first_link).inverse()
        second_from_world = second_tree.frame(second_link).inverse()
        arm = _CLOSURE_ARM * min(
            piece.bodies[0].form.radius for piece in (joint.first, joint.second) if piece
        )
        directions = [
            joint.axis,
            scale(joint.axis, -1.0),
            *([] if joint.turns else [perpendicular(joint.axis)]),
        ]
        for direction in [ZERO] if len(joint.axes) == 3 else directions:
            point = add_scaled(joint.point, direction, arm)
            pivot = inward(second_from_world.apply(point))
            constraint = engine.createConstraint(
                *(self._ids[first_tree], first_link, self._ids[second_tree], second_link),
                *(engine.JOINT_POINT2POINT, ZERO, inward(first_from_world.apply(point)), pivot),
            )
            engine.changeConstraint(constraint, maxForce=joint.strength * UNITS)
            self._constraints.append(constraint)
            if joint.correction:
                end = inward(second_from_world.apply(joint.correction.inverse().apply(point)))
                self._corrections.append(_Correction(constraint, pivot, end, joint.strength * UNITS))


def _velocities(piece: Piece | None, point: Vector) -> tuple[Vector, Vector]:
    return (piece.bodies[0].velocity_at(point), piece.bodies[0].spin) if piece else (ZERO, ZERO)
