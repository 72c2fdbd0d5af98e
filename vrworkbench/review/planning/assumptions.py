"""Find which parts are one piece, bought or welded, and which are bent to fit them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import networkx
import numpy as np

from vrworkbench.cad.fasteners.recognition import recognise
from vrworkbench.cad.overlaps.features import is_plain
from vrworkbench.cad.overlaps.solids import Body, Form
from vrworkbench.geometry.surface import dots, groups
from vrworkbench.review import names
from vrworkbench.review.planning.flexible import (
    Elastic,
    elastic_shape,
    has_groove,
    is_bent_wire,
    is_cord_in_groove,
    is_slender_ring,
    seated,
    surface_points,
    thickness_of,
)
from vrworkbench.review.planning.wording import listed
from vrworkbench.review.planning.yielding import is_oversize, takes_up
from vrworkbench.scene.assumptions import AssumptionKind
from vrworkbench.scene.model import Scene

Piece = tuple[Body, ...]


def piece_of(bodies: Iterable[Body]) -> Piece:
    """The largest first, and always in the same order."""
    return tuple(sorted(bodies, key=lambda body: (-round(body.size, 6), body.number)))


_MOST_BOUGHT = 0.5  # of all the parts: with more, and the base among them, it is the design itself
_INSERT = "an insert, taken as one piece with the part that it is set in"
_SPRINGY = 4  # times its give
_SWELLING = 0.25  # of a rivet's thickness
_HELD = 0.04  # of a rivet's size: the gap to a part that it holds
_ACCESSORY = 0.1  # of the volume of a unit's largest part
_SHAFT = 0.7  # of the size of a group's largest part
_WIDEST_RING = 2.5  # of the reach of its bearing's balls
_GIVE = 0.05  # of its size, for a flexible part of no known shape


@dataclass
class Assumed:
    """`lines` say it all in sentences. A flexible part may have no known shape."""

    units: list[Piece] = field(default_factory=list)
    flexible: dict[Body, Elastic | None] = field(default_factory=dict)
    rigid: set[Body] = field(default_factory=set)
    seals: set[Body] = field(default_factory=set)  # of those that are flexible
    wires: dict[Body, list[Body]] = field(default_factory=dict)  # each with the parts that it links
    rivets: dict[Body, list[Body]] = field(default_factory=dict)  # each with the parts that it holds
    lines: list[str] = field(default_factory=list)

    def give(self, body: Body) -> float:
        """How far a point of it can be bent aside."""
        if body not in self.flexible:
            return 0.0
        return shape.give if (shape := self.flexible[body]) else _GIVE * body.size

    def _squeeze(self, body: Body) -> float:
        """How deep it may be drawn into another part."""
        if body not in self.flexible or self.flexible[body]:
            return self.give(body)
        if names.says_spring(body.name):  # one that is no coil may be drawn at its free height all the same
            return _SPRINGY * self.give(body)
        return min(self.give(body), thickness_of(body.form.surface) / 2 if body in self.seals else math.inf)

    def excuses(self, one: Body, other: Body, depth: float, near: Mapping[Body, Sequence[Body]]) -> bool:
        """Whether they may overlap by so much, as one piece or by giving way."""
        if any(one in unit and other in unit for unit in self.units):
            return True
        for rivet, held in ((one, other), (other, one)):
            if held in self.rivets.get(rivet, ()):
                return depth < _SWELLING * thickness_of(rivet.form.surface)
        return depth <= self._squeeze(one) + self._squeeze(other) and any(
            takes_up(body, self.flexible[body], rest, depth, near[body])
            and not (body in self.seals and is_oversize(body, rest, depth))
            for body, rest in ((one, other), (other, one))
            if body in self.flexible
        )


def find_assumptions(
    scene: Scene,
    near: Mapping[Body, Sequence[Body]],
    overlaps: Mapping[frozenset[Body], float],
) -> Assumed:
    """`near` has every part, with its neighbours. `overlaps` has the depth of each pair that has one."""
    members = _members(scene, list(near))
    stated: dict[AssumptionKind, list[list[Body]]] = defaultdict(list)
    for each in scene.assumptions:
        stated[each.kind].append([body for name in each.parts for body in members[name]])
    separate, rigid, flexible = (
        {body for row in stated[kind] for body in row} for kind in ("separate", "rigid", "flexible")
    )

    found = [
        *((row, "bought as one piece, as the scene says") for row in stated["bought"]),
        *((row, "joined into one piece, as the scene says") for row in stated["joined"]),
        *(
            ([body for body in row if body not in separate], why)
            for row, why in (
                *_bearings(scene, members),
                *_named_units(scene, members, near),
                *_set_in(near, overlaps),
                *_threads(near, overlaps),
            )
        ),
    ]
    assumed, joined = Assumed(rigid=rigid), networkx.utils.UnionFind()
    inserts: list[str] = []
    for row, why in found:
        if len({joined[body] for body in row}) > 1:
            joined.union(*row)
            if why == _INSERT:
                inserts.append(row[1].name)
            else:
                assumed.lines.append(f"{listed([body.name for body in row])}: {why}.")
    if inserts:
        assumed.lines.append(f"{listed(inserts)}: {_INSERT}.")
    several = {form: _is_several(form) for form in dict.fromkeys(body.form for body in near)}
    if split := [body.name for body in near if several[body.form]]:
        assumed.lines.append(f"{listed(split)}: drawn as several bodies, which are taken for one piece.")
    units = [piece_of(unit) for unit in joined.to_sets() if len(unit) > 1]
    assumed.units = sorted(units, key=lambda unit: unit[0].number)

    taken, reasons = rigid.union(*assumed.units), defaultdict[str, list[str]](list)
    shapes: dict[Form, Elastic | None] = {}
    for body in (body for body in near if body not in taken):
        if body.form not in shapes:
            shapes[body.form] = elastic_shape(body.form)
        shape = shapes[body.form]
        if shape and shape.name == "an O-ring" and names.says_metal(body.name):
            shape = None
        if names.says_washer(body.name):
            shape = None  # it is pressed flat, where a split ring is spread
        # By name alone, since a pin with two heads that nobody meant to be closed over has the same shape.
        split_pin = names.says_split_pin(body.name)
        closed = split_pin or names.says_rivet(body.name)
        held = _passed_through(body, near[body], _HELD * body.size) if closed else []
        if body in flexible:
            why = "as the scene says"
        elif len(held) > 1 or (held and split_pin):
            assumed.rivets[body] = held
            continue
        elif any(body.name == coupling.belt for coupling in scene.couplings):
            why, shape = "being a belt", None
        elif shape and (there := seated(body, shape, near[body])):
            why, shape = f"having the shape of {shape.name}", there
        elif _is_no_clip(body, shape, near[body]):
            continue
        elif not shape and not names.says_metal(body.name) and is_cord_in_groove(body, near[body]):
            why = "having the shape of an O-ring"
            assumed.seals.add(body)
        elif names.says_flexible(body.name):
            assumed.seals.update([body] * names.says_seal(body.name))
            why = "going by the name"
        else:
            # A wire that links nothing is a puzzle's, and stays as it is.
            gap = 0.5 * thickness_of(body.form.surface)
            if is_bent_wire(body) and len(linked := _passed_through(body, near[body], gap)) > 1:
                assumed.wires[body] = linked
            continue
        assumed.flexible[body] = shape
        reasons[why].append(body.name)
    assumed.lines += [f"{listed(alike)}: flexible, {why}." for why, alike in reasons.items()]
    if rivets := [body.name for body in assumed.rivets]:
        assumed.lines.append(f"{listed(rivets)}: closed once it is through its holes, going by the name.")
    return assumed


def _is_no_clip(body: Body, shape: Elastic | None, others: Sequence[Body]) -> bool:
    """Whatever it is called: a split ring with no groove, or a stout ring with no split."""
    if not shape:
        return names.says_retaining(body.name) and not is_slender_ring(body.form)
    return bool(shape.width) and names.says_circlip(body.name) and not has_groove(body, shape, others)


def assumed_threads(pairs: Sequence[tuple[Body, Body]]) -> Iterator[str]:
    """Of the pairs that overlap as threads do, those that may be a mistake in a hole's size."""
    plain = [" with ".join(body.name for body in piece_of(pair)[::-1]) for pair in pairs if is_plain(*pair)]
    if plain:
        yield f"{listed(plain)}: threaded, going by the sizes alone. A plain pin would not go in."
    hosts = Counter(
        screw.name
        for host, screw in map(piece_of, pairs)
        if is_plain(host) and not is_plain(screw)  # a nut is meant to be
    )
    if twice := [name for name, count in hosts.items() if count > 1]:
        yield f"{listed(twice)}: tapped into more than one part, so that it clamps nothing."


def _is_several(form: Form) -> bool:
    """Whether it has separate closed bodies, beside any cavities."""
    surface = form.surface
    if not form.mesh.closed:
        return False
    cones = (
        dots(surface.vertices[surface.faces[:, 0]] - surface.vertices[:1], surface.normals) * surface.areas
    )
    volumes = np.bincount(groups(len(surface.faces), surface.neighbours), cones)
    return int((volumes > 1e-3 * volumes.sum()).sum()) > 1


def _members(scene: Scene, bodies: Sequence[Body]) -> dict[str, list[Body]]:
    """For the name of each part, that part; and for that of each group, all that are in it."""
    parents, members = (
        {group.name: group.parent for group in scene.groups},
        defaultdict[str, list[Body]](list),
    )
    for body in bodies:
        members[body.name].append(body)
        group = body.part.parent
        while group is not None:
            members[group] += [body] * (group != body.name)
            group = parents.get(group)
    return members


def _bearings(scene: Scene, members: Mapping[str, list[Body]]) -> Iterator[tuple[list[Body], str]]:
    """Balls that run in a housing or on a shaft of the design's own must be put in like any other part."""
    for each in scene.bearings:
        bodies = [body for name in each.parts for body in members[name]]
        points = {body.name: body.outward(body.form.surface.vertices) for body in bodies}
        if inside := [points[name] for name in each.parts[2:] if name in points]:
            between = np.concatenate(inside)
            centre = (between.min(axis=0) + between.max(axis=0)) / 2
            reach, most = (
                np.linalg.norm(rows - centre, axis=1).max()
                for rows in (between, np.concatenate([*points.values()]))
            )
            if most > _WIDEST_RING * reach:
                continue
        yield bodies, "a bearing, bought as one piece"


def _named_units(
    scene: Scene, members: Mapping[str, list[Body]], near: Mapping[Body, Sequence[Body]]
) -> Iterator[tuple[list[Body], str]]:
    for group in scene.groups:
        welded, own = names.says_welded(group.name), members[group.name]
        if welded:
            why = "welded into one piece"
        elif names.says_bearing(group.name) and _has_shaft(own):
            continue
        elif names.says_bought(group.name) and not _is_the_design(own, len(near)):
            why = "bought as one piece"
        else:
            continue
        # A folder of like parts is no unit.
        together = networkx.Graph({body: [other for other in near[body] if other in own] for body in own})
        if len(own) > 1 and networkx.is_connected(together):
            loose = set() if welded else _screwed_on(together)
            yield (
                [body for body in own if body not in loose],
                f'{why}, going by the name of their group "{group.name}"',
            )


def _has_shaft(members: Sequence[Body]) -> bool:
    """A bearing is bought with a hole in it: its rollers are solid too, but small."""
    largest = max((body.size for body in members), default=0.0)
    for body in (body for body in members if body.size > _SHAFT * largest):
        tree = body.form.tree
        low, high = tree.points.min(axis=0), tree.points.max(axis=0)
        middle = body.outward(tree.outward((low + high)[None] / 2))
        if np.sort(high - low)[1] < 0.6 * (high - low).max() and body.contains(middle).all():
            return True
    return False


def _is_the_design(members: Sequence[Body], count: int) -> bool:
    based = len(members) == count or any(body.part.fixed for body in members)
    return based and len(members) > _MOST_BOUGHT * count


def _screwed_on(unit: networkx.Graph) -> set[Body]:
    """A servo's horn or a motor's pulley, with its screw: whoever fits the unit puts these on."""
    volumes = {body: thickness_of(body.form.surface) * float(body.form.surface.areas.sum()) for body in unit}
    small = {body for body in unit if volumes[body] < _ACCESSORY * max(volumes.values())}
    screws = {body for body in small if (found := recognise(body.form.surface)) and found.kind == "screw"}
    return {
        each
        for screw in screws
        for other in small.intersection(unit[screw]) - screws
        for each in (screw, other)
    }


def _set_in(
    near: Mapping[Body, Sequence[Body]], overlaps: Mapping[frozenset[Body], float]
) -> Iterator[tuple[list[Body], str]]:
    """Inserts, which are melted or cast into the larger part that they overlap most."""
    for body, others in near.items():
        if names.says_insert(body.name):
            depths = {
                other: overlaps.get(frozenset((body, other)), 0.0)
                for other in others
                if other.size > 2 * body.size
            }
            if any(depths.values()):
                yield [max(depths, key=lambda other: depths[other]), body], _INSERT


def _threads(
    near: Mapping[Body, Sequence[Body]], overlaps: Mapping[frozenset[Body], float]
) -> Iterator[tuple[list[Body], str]]:
    """Some libraries draw a thread as a body of its own, sunk into the only other part of its group."""
    grouped = defaultdict[str | None, list[Body]](list)
    for body in near:
        grouped[body.part.parent].append(body)
    for name, pair in grouped.items():
        cores = [body for body in pair if not names.says_thread(body.name)]
        if name and len(pair) == 2 and len(cores) == 1 and frozenset(pair) in overlaps:
            yield pair, "a part and its thread, drawn as two bodies"


def _passed_through(body: Body, others: Sequence[Body], gap: float) -> list[Body]:
    """Those that lie on opposite sides of it. What only rests on its head does not."""
    points, normals = surface_points(body.form.surface, 600)
    normals = normals @ body.rotation.T
    around = body.outward(points) + gap * normals
    close = {other: normals[other.contains(around)] for other in others}
    return [other for other, own in close.items() if (own @ own.T).min(initial=0.0) < -0.9]
