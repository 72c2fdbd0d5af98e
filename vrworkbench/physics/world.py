"""The face of the physics package: still bodies, and mechanisms that set some of them moving."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from vrworkbench.geometry.mesh import Shape
from vrworkbench.physics.body import Body, Form, Linkage
from vrworkbench.physics.body_pairs import in_order
from vrworkbench.physics.bullet_mechanism import BulletLinkage, BulletMechanism
from vrworkbench.physics.bullet_world import BulletWorld, bytes_of
from vrworkbench.physics.contacts import Contacts
from vrworkbench.physics.engine import Engine
from vrworkbench.physics.kernels.movers import CHARACTER, GROUND, JOINTED, LOOSE
from vrworkbench.physics.mechanism import Mechanism
from vrworkbench.physics.solved_mechanism import Axle, SolvedMechanism
from vrworkbench.physics.stepper import Stepper
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Vector, vector

MAX_WASTE = 32 * 2**20
_UNTIDY = 20  # times what the bodies themselves take
_PARTING_STEPS = 10
_SPARE_PAIRS = 5000


class World:
    """Bodies that belong to no mechanism are still: others collide with them, and they cost nothing."""

    def __init__(self, gravity: Vector, step_seconds: float, stiffness: float = 1.0) -> None:
        self.engine = Engine(gravity, step_seconds)
        self.stepper = Stepper(gravity, step_seconds, stiffness)
        self.contacts = Contacts(self.engine, self.stepper)
        self.mechanisms: dict[Mechanism, None] = {}
        # Bodies in PyBullet that must be solved instead: those near a mesh or a solved mechanism, and links
        # near anything, since a motor there drives its link through a wall.
        self.met: dict[Body, None] = {}
        self._bullet = BulletWorld(self.engine, self.contacts)
        self._solved: dict[SolvedMechanism, None] = {}
        self._forms: dict[Shape, Form] = {}
        self._bodies: dict[Body, None] = {}
        self._unplaced: dict[Body, None] = {}
        self._count = self._steps = self._meshes = 0

    def close(self) -> None:
        self.engine.disconnect()

    def add(self, shape: Shape, mass: float, friction: float, pose: Pose) -> Body:
        """A still body, which others meet once `settle` has been called."""
        if shape not in self._forms:
            self._forms[shape] = Form(shape)
        self._count += 1
        self._meshes += not shape.hulls
        body = Body(self._count, self._forms[shape], mass, friction, pose)
        self._bodies[body] = self._unplaced[body] = None
        self.stepper.add(body)
        self.weigh(body, mass)
        return body

    def remove(self, body: Body) -> None:
        self.detach(body)
        self.contacts.forget(body)
        self.stepper.remove(body)
        self.met.pop(body, None)
        self._meshes -= not body.form.shape.hulls
        del self._bodies[body], self._unplaced[body]
        if len(self._forms) > 2 * len(self._bodies) + 100:
            self._forms = {each.form.shape: each.form for each in self._bodies}

    def weigh(self, body: Body, mass: float, least_inertia: float = 0.0) -> None:
        """Have the solver use this mass and at least this inertia. The true ones are never undercut."""
        body.mass = max(mass, body.true_mass, body.least_mass)
        least_inertia = max(least_inertia, body.least_inertia)
        body.inertia = vector(max(moment * body.mass, least_inertia) for moment in body.form.inertia)
        if body in self.contacts.motions:
            self.contacts.motions[body].mechanism.reweigh(body)

    def is_lifted(self, body: Body) -> bool:
        return body in self._unplaced

    def detach(self, body: Body) -> None:
        """Lift a body, and the rest of its mechanism, so that it can be changed."""
        contacts = self.contacts
        if body in self._unplaced:
            return
        lifted: Iterable[Body] = (body,)
        if motion := contacts.motions.get(body):
            mechanism = motion.mechanism
            lifted = mechanism.bodies
            mechanism.remove()
            del self.mechanisms[mechanism]
            if isinstance(mechanism, BulletMechanism):
                self._bullet.drop(mechanism)
            elif isinstance(mechanism, SolvedMechanism):
                del self._solved[mechanism]
        for member in lifted:
            self._bullet.lift(member, was_still=motion is None)
            self.stepper.lift(member)
            contacts.motions.pop(member, None)
            if member in contacts.loose:
                self.stepper.movers.remove(contacts.loose.pop(member))
                member.jumps += 1
            self._unplaced[member] = None

    def move(self, body: Body, centre: Pose) -> None:
        """Lift a body and put it elsewhere, at rest."""
        self.detach(body)
        body.set_state(centre)
        body.jumps += 1

    def add_mechanism(self, linkage: Linkage, solved: bool = False) -> Mechanism:
        """PyBullet takes it unless it must be `solved`, or has a mesh or a mate."""
        bodies = [body for piece in linkage.pieces for body in piece.bodies]
        for body in bodies:
            self.detach(body)
        meshes = not all(body.form.shape.hulls for body in bodies)
        if not (solved or meshes or any(not joint.axes for joint in linkage.joints)):
            return self.adopt(BulletLinkage(self.engine, linkage))
        mechanism = SolvedMechanism(self.stepper, linkage)
        self._solved[mechanism] = None
        self._enter(mechanism)
        return mechanism

    def adopt(self, mechanism: BulletMechanism) -> Mechanism:
        """Take in a mechanism that was made in PyBullet, of lifted bodies."""
        self._enter(mechanism)
        for body in mechanism.bodies:
            kind = CHARACTER if body.character else LOOSE if mechanism.alone else JOINTED
            self.contacts.loose[body] = self.stepper.add_mover(kind, [body], body.form.radius)
        self._bullet.adopt(mechanism)
        return mechanism

    def _enter(self, mechanism: Mechanism) -> None:
        self.mechanisms[mechanism] = None
        for motion in mechanism.motions:
            for body in motion.bodies:
                self.contacts.motions[body] = motion
                del self._unplaced[body]

    def settle(self) -> None:
        """Put every lifted or new body that no mechanism has taken back, as a still one."""
        for body in self._unplaced:
            body.set_state(body.centre)
            self.stepper.mount(body, GROUND, body.centre)
            self._bullet.add_still(body)
        self._unplaced.clear()

    @contextmanager
    def in_view(self) -> Iterator[None]:
        """For a while, queries find the lifted bodies too."""
        for body in self._unplaced:
            self.stepper.mount(body, GROUND, body.centre)
        yield
        for body in self._unplaced:
            self.stepper.lift(body)

    @property
    def wasteful(self) -> bool:
        return self._bullet.waste > MAX_WASTE

    @property
    def untidy(self) -> bool:
        """Whether the waste is large beside the scene itself, so that `rebuild` is worth a quiet moment."""
        waste = self._bullet.waste
        return waste > _UNTIDY * 6000 * len(self._bodies) and waste > _UNTIDY * sum(
            map(bytes_of, self._bodies)
        )

    def rebuild(self) -> None:
        """Give back PyBullet's wasted memory, which lifts every body."""
        for body in self._bodies:
            self.detach(body)
        self._bullet.reset()

    def push(self, body: Body, force: Vector, torque: Vector) -> None:
        """Act on a piece's first body, at its centre of mass, for the coming step."""
        motion = self.contacts.motions[body]
        motion.mechanism.push(motion, force, torque)

    def step(self, now: float = 0.0) -> None:
        """`now` is the time by which the hands of holds move."""
        contacts = self.contacts
        if self._solved or self._bullet.jointed or (self._meshes and contacts.loose):
            contacts.follow_loose()
            if pairs := self.stepper.begin(now):
                axles: dict[object, Axle] = {}
                for first, second in pairs:
                    self._meet(*in_order(first, second), axles)
                self.stepper.resume()
            for mechanism in self._solved:
                mechanism.read()
            if (crossed := self.stepper.crossed()) and contacts.pairs.push_out(*crossed):
                self.stepper.renew(crossed[0])
            self._steps += 1
            if self._steps % _PARTING_STEPS == 0:
                self._tidy_pairs()
        if contacts.loose:
            self._bullet.step()

    def _meet(self, first: Body, second: Body, axles: dict[object, Axle]) -> None:
        contacts, bodies = self.contacts, (first, second)
        solved = [body for body in bodies if body in contacts.motions and body not in contacts.loose]
        touching = contacts.may_touch(first, second)
        if first.character or second.character:
            for body in solved:
                self._bullet.stand_ins.add(body)
        elif touching and len(loose := [body for body in bodies if body in contacts.loose]) > 0:
            mechanisms = {contacts.motions[body].mechanism for body in loose}
            self.met.update(dict.fromkeys(loose if len(mechanisms) == len(loose) else ()))
        if not (touching and solved) or first.character or second.character:
            self.stepper.touch(bodies, None)
            return
        mechanism, motions = contacts.motions[solved[0]].mechanism, tuple(map(contacts.motions.get, bodies))
        assert isinstance(mechanism, SolvedMechanism)
        if motions not in axles:
            axles[motions] = mechanism.axle(*motions)
        for link in contacts.pairs.ready(bodies).links:
            link.guide((first.pose, second.pose), *axles[motions])
            link.record.friction = self._friction(first, second, solved)
            self.stepper.touch(bodies, link)

    def _friction(self, first: Body, second: Body, solved: list[Body]) -> float:
        """None within a mechanism, where a joint and a surface can press on each other for no true cause."""
        one, other = (self.contacts.motions[body].mechanism for body in (solved[0], solved[-1]))
        within = one is other if len(solved) == 2 else isinstance(one, SolvedMechanism) and one.guided
        return 0.0 if within else math.sqrt(first.friction * second.friction)

    def _tidy_pairs(self) -> None:
        pairs = self.contacts.pairs
        for body, _ in pairs.part(self.contacts.motions.__contains__) if pairs.adopted else ():
            self.stepper.renew(body)
        if len(pairs) > _SPARE_PAIRS + 4 * self.stepper.stage.touch_count:
            for body in self._bodies:
                self.stepper.renew(body)
            pairs.forget()
