"""Which overlaps between parts are allowed, and whether a part is in one that is not."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from vrworkbench.cad.overlaps.model import MeasuredOverlap
from vrworkbench.cad.overlaps.survey import Survey
from vrworkbench.geometry.allowances import NO_ALLOWANCE, Zone
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.seats import journal_zones, seat_zones
from vrworkbench.geometry.sliding import Obstacle, Slider
from vrworkbench.physics.body import Body
from vrworkbench.physics.contacts import Contacts
from vrworkbench.scene.model import Mate, Scene
from vrworkbench.simulation.core.mate_instances import MateInstance
from vrworkbench.simulation.core.parts import LivePart, home_of
from vrworkbench.simulation.core.scale_model import ScaleModel
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import turn_between
from vrworkbench.spatial.vectors import Vector, add, dot, length, subtract

TOUCHING = 50e-6
_AS_DRAWN = 40e-6
_SLIGHT = 0.1e-3
_STRIDES = 8


class Overlaps:
    def __init__(self, contacts: Contacts, part_of: dict[Body, LivePart], scene: Scene) -> None:
        self._contacts, self._part_of, self._scene = contacts, part_of, scene
        self.jig = scene.jig
        self.accepted = dict.fromkeys(scene.accepted)
        self._interferences: dict[frozenset[object], MeasuredOverlap] = {}
        self.drawn: dict[tuple[LivePart, LivePart], None] = {}  # the pairs that interfere when assembled
        self._bare: dict[tuple[Mesh, Mesh], Pair] = {}
        self._seats: dict[object, tuple[Zone, ...]] = {}
        contacts.pairs.is_drawn = self._is_kept

    def take(
        self, survey: Survey, parts: Sequence[LivePart], meshes: Sequence[Mesh], model: ScaleModel
    ) -> None:
        """`parts` and their visible `meshes` are in the survey's order."""
        own = {
            mesh: part.body.form.mesh
            for part, mesh in zip(parts, meshes, strict=True)
            if not part.part.collision_boxes
        }
        self._contacts.pairs.allowances = allowances = {
            (own[first], own[second]): allowance.scaled(model.factor)
            for (first, second), allowance in survey.allowances.items()
            if first in own and second in own
        }
        for shapes, allowance in allowances.items():
            Pair(*shapes, allowance)  # which makes its surfaces now, and not in some step
        for first, second, overlap in survey.overlaps():
            if overlap.kind == "interference":
                one, other = parts[first], parts[second]
                self._interferences[_shapes(one, other)], self.drawn[one, other] = overlap, None
                self._contacts.pairs.set_drawn(one.body, other.body, home_of(other).inverse() @ home_of(one))
        by_name = {part.name: part for part in parts}
        named = [
            (by_name[one], by_name[other]) for one, other in self.accepted if {one, other} <= by_name.keys()
        ]
        # A mate that does not slide engages only at its seat, so it could not let its part get there.
        for mate in self._scene.mates:
            if mate.accepts_overlap and mate.kind not in ("cylindrical", "slider"):
                named += [pair for pair in self.drawn if {each.name for each in pair} == {*mate.parts}]
        for one, other in (*named, *((parts[first], parts[second]) for first, second in survey.rough())):
            self._accept_as_drawn(one, other)

    def accept(self, one: LivePart, other: LivePart) -> None:
        """From now on they may overlap as they do when assembled."""
        if (other.name, one.name) not in self.accepted:
            self.accepted[one.name, other.name] = None
        self._accept_as_drawn(one, other)

    def _accept_as_drawn(self, one: LivePart, other: LivePart) -> None:
        self._contacts.accept(one.body, other.body, home_of(other).inverse() @ home_of(one))

    def interference(self, one: LivePart, other: LivePart) -> MeasuredOverlap | None:
        """That parts of these two shapes have when assembled, unless it is accepted."""
        accepted = self._contacts.pairs.is_accepted(one.body, other.body)
        return None if accepted else self._interferences.get(_shapes(one, other))

    def interferes_as_drawn(self, one: LivePart, other: LivePart) -> bool:
        if one is other or self._contacts.pairs.is_accepted(one.body, other.body):
            return False
        return ((one, other) in self.drawn or (other, one) in self.drawn) or bool(
            self._pair(one, other).crossing(home_of(other).inverse() @ home_of(one))
        )

    def truly_cross(self, one: LivePart, other: LivePart) -> bool:
        """Where they are now, whatever is tolerated."""
        if (meshes := (one.body.form.mesh, other.body.form.mesh)) not in self._bare:
            self._bare[meshes] = self._pair(one, other)
        return bool(self._bare[meshes].crossing(other.body.pose.inverse() @ one.body.pose))

    def _pair(self, one: LivePart, other: LivePart) -> Pair:
        meshes = one.body.form.mesh, other.body.form.mesh
        return Pair(*meshes, self._contacts.pairs.allowances.get(meshes, NO_ALLOWANCE))

    def obstacles(self, group: Sequence[LivePart], others: Iterable[LivePart]) -> list[Obstacle] | None:
        """For a frame at the middle of the group's first part. None if an overlap has no walls to go by."""
        back, found = Pose(group[0].body.pose.apply(group[0].box_centre)).inverse(), []
        for other, part in product(dict.fromkeys(others), group):
            pair, relative = self._pair(part, other), other.body.pose.inverse() @ part.body.pose
            # A rod in a wall that was never drilled has no hole to stop it.
            pair.adopt(relative, 0.0, home_of(other).inverse() @ home_of(part))
            if pair.is_deep and not self._contacts.pairs.is_accepted(part.body, other.body):
                return None
            found.append(Obstacle(pair, back @ part.body.pose, other.body.pose))
        return found

    def can_leave(self, group: Sequence[LivePart], others: Iterable[LivePart], move: Vector) -> bool:
        """Whether the surfaces of these others would let the group go most of the way."""
        start = Pose(group[0].body.pose.apply(group[0].box_centre))
        if (obstacles := self.obstacles(group, others)) is None:
            return False
        # Long enough a lever that it slides along a wall, and hardly turns.
        slider = Slider(obstacles, 4 * max(part.size for part in group), length(move) / _STRIDES)
        rows = slider.slide(start, Pose(add(start.position, move)), 2 * _STRIDES)
        if len(rows) in (0, 2 * _STRIDES):  # a close fit shortens the strides, and stops none
            return len(rows) > 0
        return bool((rows[-1, :3] - start.position) @ move > dot(move, move) / 2)

    def is_found(self, mate: Mate) -> bool:
        return not self._scene.accepts_seat(mate)

    def engaged(self, fit: MateInstance) -> None:
        mate, meshes = fit.mate, (fit.first.body.form.mesh, fit.second.body.form.mesh)
        allowance = self._contacts.pairs.allowances.get(meshes, NO_ALLOWANCE)
        accepted, key = (
            self._scene.accepts_seat(mate),
            (fit.first.body.form, fit.second.body.form, fit.frames),
        )
        journal = mate.radius and mate.kind in ("hinge", "cylindrical") and not mate.keyed
        snug = any(allowance.relieved) and not allowance.zones
        fit.tight = _shapes(fit.first, fit.second) in self._interferences
        accepted &= fit.slides or not self._contacts.pairs.is_accepted(fit.first.body, fit.second.body)
        if accepted or (journal and snug and not fit.tight):
            if key not in self._seats:
                self._seats[key] = (
                    seat_zones(Pair(*meshes, allowance), fit.frames)
                    if accepted
                    else journal_zones(meshes, fit.frames, mate.radius)
                )
            self._contacts.set_zones(fit.first.body, fit.second.body, fit, self._seats[key])

    def opened(self, fit: MateInstance) -> None:
        self._contacts.set_zones(fit.first.body, fit.second.body, fit, ())

    def excuse(self, first: LivePart, second: LivePart, excused: bool = True) -> None:
        """They have no contact at all."""
        if first is not second:
            self._contacts.allow(first.body, second.body, not excused)

    def forget(self, part: LivePart) -> None:
        self._seats.clear()
        self._bare.clear()
        self.accepted = {names: None for names in self.accepted if part.name not in names}

    def touches_work(self, part: LivePart) -> bool:
        """Whether it touches any part but the bench."""
        contacts = self._contacts
        return any(
            not self._part_of[body].part.is_furniture and contacts.gaps(part.body, body, TOUCHING)
            for body in contacts.near(part.body, TOUCHING)
        )

    def crossed(self, parts: Iterable[LivePart]) -> Iterator[tuple[LivePart, LivePart]]:
        """Each of these with each other part that it is in, beyond what is allowed or accepted."""
        contacts, own = self._contacts, dict.fromkeys(parts)
        for part in own:
            for body in contacts.near(part.body, 0.0):
                other = self._part_of[body]
                if (
                    body.character
                    or contacts.is_excused(part.body, body)
                    or (other in own and other.id < part.id)
                ):
                    continue
                if contacts.pairs.crossing(part.body, body):
                    yield part, other

    def is_as_drawn(self, one: LivePart, other: LivePart) -> bool:
        """Whether they lie to each other as when assembled, or as the scene starts."""
        now = other.body.pose.inverse() @ one.body.pose
        for drawn in (home_of(other).inverse() @ home_of(one), other.part.pose.inverse() @ one.part.pose):
            shift = length(subtract(now.apply(one.box_centre), drawn.apply(one.box_centre)))
            if (
                shift + length(turn_between(now.rotation, drawn.rotation)) * min(one.size, other.size)
                < _AS_DRAWN
            ):
                return True
        return False

    def is_slight(self, one: LivePart, other: LivePart) -> bool:
        """Whether it is an overlap such as PyBullet leaves between boxes, which contact soon pushes out."""
        boxes = one.body.form.shape.hulls and other.body.form.shape.hulls
        return bool(boxes) and all(
            gap.distance > -_SLIGHT for gap in self._contacts.gaps(one.body, other.body, 0.0)
        )

    def _is_kept(self, first: Body, second: Body) -> bool:
        """Whether an overlap that they are found in stays until a hand takes them apart."""
        one, other = self._part_of[first], self._part_of[second]
        mated = any(fit.other(one) is other for fit in one.fits)
        return mated or (self.jig and (bool(self.interference(one, other)) or self.is_as_drawn(one, other)))


def _shapes(one: LivePart, other: LivePart) -> frozenset[object]:
    return frozenset((one.part.shape_key, other.part.shape_key))
