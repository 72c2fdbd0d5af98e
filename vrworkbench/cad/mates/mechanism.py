"""Choose among the fits, so that what is fastened moves as one and what could turn still does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from vrworkbench.cad.mates.axes import align
from vrworkbench.cad.mates.base import choose_base, is_mounted
from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.clamps import clamped, free_shafts, is_bolted, settled_hardware, tied, under_balls
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.drives import (
    NO_GUIDE,
    borne,
    carry_gears,
    hang_belts,
    have_no_frame,
    key_hubs,
    only_hardware,
    pistons,
)
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.flat_fits import channel_axis, close_faces, open_guide
from vrworkbench.cad.mates.followers import followers
from vrworkbench.cad.mates.hollows import is_hollow_only
from vrworkbench.cad.mates.linkage import Linkage
from vrworkbench.cad.mates.roles import Roles
from vrworkbench.cad.mates.round_fits import LOOSE
from vrworkbench.cad.mates.stands import find_stands
from vrworkbench.geometry.surface import crosses, dots

_LINE_CONTACT = 0.03  # of the smaller part's surface
_SWINGING_OUT = 0.35  # of its speed: the most at which a door closes on the sides of its frame
COMPOUND = "each would drive nothing alone, so they are taken for one compound gear"
RATTLES = "the hole is far wider than a bearing would be"


def decide(
    bodies: Sequence[Body], fits: Sequence[MateCandidate], contacts: Sequence[Contact], base: Body | None
) -> "Mechanism":
    """A follower is left free on trial: it stays so only if its cam then turns."""
    align(fits)
    roles = Roles(fits)
    fits = [fit for fit in fits if not is_hollow_only(fit, roles)]
    channels = dict(_channels(fits, contacts, roles))
    racks = [fit.drive.axles[1] for fit in fits if fit.drive and fit.drive.kind == "rack"]
    for fit, way in list(channels.items()):
        if any(rack.first in fit.bodies and abs(rack.direction @ way.direction) > 0.999 for rack in racks):
            fits[fits.index(fit)] = channels.pop(fit)
    pushed = list(followers([*fits, *channels.values()], roles, contacts))
    while True:
        guides = {each[0] for each in pushed}
        chosen = [channels[fit] if channels.get(fit) in guides else fit for fit in fits]
        copies = {fit: replace(fit, strokes=fit.strokes or fit in guides) for fit in chosen}
        trial = list(copies.values())
        mechanism = Mechanism(bodies, trial, contacts, base, Roles(trial))
        pushed = [
            each for each in pushed if each[0] in copies and mechanism.pushes(copies[each[0]], *each[1:])
        ]
        if guides == {each[0] for each in pushed}:
            return mechanism


def _channels(
    fits: Sequence[MateCandidate], contacts: Sequence[Contact], roles: Roles
) -> Iterator[tuple[MateCandidate, MateCandidate]]:
    """The fits by which parts lift out of open channels, each with the slide that it may be instead."""
    lifting = {frozenset(fit.bodies): fit for fit in fits if fit.kind == "prismatic" and not fit.strokes}
    for contact in contacts if roles.rounds else ():
        if fit := lifting.get(frozenset((contact.small, contact.large))):
            axis = channel_axis(np.array([face.normal for face in close_faces(contact)]))
            if axis is not None and abs(axis @ fit.direction) < 0.1 and (way := open_guide([contact], axis)):
                way.line = way.axis = fit.line
                yield fit, way


class Mechanism:
    """The surest evidence is taken first, and nothing is fastened if that would stop a loop or a gear."""

    def __init__(
        self,
        bodies: Sequence[Body],
        fits: Sequence[MateCandidate],
        contacts: Sequence[Contact],
        base: Body | None,
        roles: Roles,
    ) -> None:
        self._bodies = bodies
        self._roles = roles
        self.pins = roles.pins
        self.fits = [f for f in fits if (f.kind in ("round", "ball", "mesh") and not f.missing) or f.strokes]
        self._linkage = linkage = Linkage(len(bodies), self.fits)
        for fit in fits:
            if fit.bearing and fit.kind == "seat":
                self._weld(fit)
        linkage.apart += [(fit.first.number, fit.second.number) for fit in self.fits if fit.bearing]
        linkage.apart += [(housing.number, shaft.number) for housing, shaft in roles.plain_bearings()]
        flats = [
            fit for fit in fits if fit.kind in ("seat", "prismatic") and not (fit.strokes or fit.bearing)
        ]
        pivots = self._pin([fit for fit in fits if fit.missing and fit.kind == "round"], flats)
        # Whether something slides in a guide is known only once the links round it are whole.
        guides = [fit for fit in flats if fit.kind == "prismatic" and min(fit.room) > 2 * fit.radius]
        touching = list(self._seat([fit for fit in flats if fit not in guides]))
        self.stands = find_stands(bodies, linkage, roles, contacts)
        for stand in self.stands:
            linkage.weld(self.stands[0].number, stand.number)
        self.base = base or choose_base(bodies, linkage, roles)
        meshes = [fit for fit in fits if fit.drive and fit.drive.is_carried]
        frameless = base is None and have_no_frame(linkage, roles, bodies)
        self.fits += [] if frameless else list(carry_gears(meshes, linkage, roles, bodies, self.base))
        key_hubs(self.fits, linkage, roles, contacts, bodies, None if frameless else self.base)
        axles = [(mesh, axle) for mesh in meshes if mesh.drive and frameless for axle in mesh.drive.axles]
        self.unborne = list(
            {linkage.ends(axle)[0]: borne(mesh, axle, axle.first) for mesh, axle in axles}.values()
        )
        touching += under_balls(contacts, fits)
        balls = {fit.second for fit in self.fits if fit.kind == "ball"}
        for fit in clamped(touching, linkage, roles, self._idle(), balls):
            self._weld(fit)
        linkage.weld_bolted()
        for fit in list(tied(contacts, linkage, roles)):
            fit.keyed = True
            linkage.weld(*linkage.ends(fit))
        touching += self._seat(guides)
        self._guide_sliders(contacts)
        self._compound(touching)
        spinning = {body for fit in self.fits if fit.bearing or fit.drive for body in fit.bodies}
        for fit in settled_hardware(touching, linkage, self._idle(), spinning | free_shafts(roles)):
            self._weld(fit)
        self._drop_needless(pivots)
        for fit in (*linkage.strokes(), *pistons(self.fits, linkage, self._idle())):
            fit.strokes = fit.strokes or not (fit.missing or fit.bearing)
        for fit in self.fits:
            fit.strokes &= len(set(linkage.ends(fit))) == 2
            if fit.strokes and fit.spindle:  # its flats only keep it from turning as it slides
                fit.spindle, fit.keyed, fit.unsure = False, fit.flats, ""
            if fit.play > LOOSE and fit.second not in roles.pins and len(set(linkage.ends(fit))) == 2:
                fit.unsure = fit.unsure or RATTLES
        self._use_real_guides()
        for fit in hang_belts(self.fits, linkage, self._idle(), bodies, self.base):
            self._weld(fit)
        self.base = base or choose_base(bodies, linkage, roles)
        self.fastened = [group for group in linkage.clusters.groups() if len(group) > 1]

    def pushes(self, guide: MateCandidate, slider: Body, cam: Body) -> bool:
        linkage = self._linkage
        cluster, still = (
            linkage.clusters[cam.number],
            {linkage.clusters[self.base.number], *linkage.ends(guide)},
        )
        if cluster in self._idle():  # a crank's pin, which nothing keys to it
            hosts = {
                end for joint in linkage.joints_of(cluster) for end in linkage.ends(joint)
            } - self._idle()
            cluster = hosts.pop() if len(hosts) == 1 else cluster
        if not guide.strokes or cluster in still:
            return False
        own = linkage.clusters[slider.number]
        pinned = any(
            not joint.strokes and set(linkage.ends(joint)) == set(linkage.ends(guide))
            for joint in linkage.joints_of(own)
        )
        if pinned or own == linkage.clusters[self.base.number] or cluster in self._idle():
            return False
        idle = self._idle()
        lines = (linkage.joints[pivot.line] for pivot in linkage.pivots(cluster).values())
        return any({end for joint in on for end in linkage.ends(joint)} - idle - {cluster} for on in lines)

    def unmounted(self) -> Iterator[Body]:
        """One part of each group whose mount is left out, so that only moving parts join it to the base.

        That is a motor on the end of a coupler, or a second frame whose bolts stick out as the base's do.
        """
        linkage, roles = self._linkage, self._roles
        frame = linkage.clusters[self.base.number]
        yield from (s for s in self.stands if s is not self.base and linkage.clusters[s.number] == frame)
        groups = {linkage.clusters[group[0]]: group for group in linkage.clusters.groups()}
        mounted = [cluster for cluster in groups if is_mounted(cluster, linkage, roles)]
        for cluster in mounted if frame in mounted else ():
            lines = [linkage.joints[line] for line in {joint.line for joint in linkage.joints_of(cluster)}]
            ends = [
                {end for joint in on for end in linkage.ends(joint)} - self._idle() - {cluster}
                for on in lines
            ]
            drives = any(joint.spindle or joint.missing for on in lines for joint in on)
            if (
                cluster != frame
                and not any(frame in each for each in ends)
                and (drives or sum(map(bool, ends)) > 2)
            ):
                yield self.base_of(groups[cluster])
        for fit in self.fits:
            if fit.kind == "round" and fit.first in self._roles.couplers and not fit.keyed:
                motor = linkage.ends(fit)[1]
                alone = {
                    end for each in linkage.joints_of(motor) for end in linkage.ends(each)
                } - self._idle()
                if alone <= set(linkage.ends(fit)) and motor != linkage.clusters[self.base.number]:
                    yield self.base_of(
                        [b.number for b in self._bodies if linkage.clusters[b.number] == motor]
                    )

    def base_of(self, group: list[int]) -> Body:
        return choose_base([self._bodies[number] for number in group], self._linkage, self._roles)

    def _idle(self) -> set[int]:
        return only_hardware(self._linkage, self._roles, self._bodies)

    def _weld(self, fit: MateCandidate) -> None:
        self._linkage.weld(*self._linkage.ends(fit))
        self.fits.append(fit)

    def _pin(self, missing: list[MateCandidate], flats: list[MateCandidate]) -> list[MateCandidate]:
        """One empty pair of holes is a pivot. Several are a bolt pattern, which the faces then hold."""
        linkage = self._linkage
        between: dict[frozenset[int], list[MateCandidate]] = defaultdict(list)
        for fit in missing:
            between[frozenset(linkage.ends(fit))].append(fit)
        seats = {frozenset(fit.bodies): fit for fit in flats}
        pivots = []
        for ends, holes in between.items():
            if len(ends) == 1:
                continue
            shared = linkage.shared_pivots(holes[0])
            axes = {fit.axis for fit in holes} - {pivot.axis for pivot in shared}
            seat = next((seats[key] for fit in holes if (key := frozenset(fit.bodies)) in seats), None)
            if len(axes) > 1 and (seat or not shared) and not linkage.jams(holes[0]):
                if seat:
                    flats.remove(seat)
                self._weld(
                    seat or MateCandidate("seat", *holes[0].bodies, holes[0].point, holes[0].direction, 0)
                )
            elif len({fit.axis for fit in (*holes, *shared)}) == 1 and not self._joined(holes[0]):
                linkage.add(holes[0])
                pivots.append(holes[0])
        linkage.weld_bolted()
        self.fits += pivots
        return pivots

    def _joined(self, fit: MateCandidate) -> bool:
        """Whether other joints on its axis already lead from one of its parts to the other."""
        linkage = self._linkage
        first, second = linkage.ends(fit)
        reached = [first]
        for cluster in reached:
            for joint in linkage.joints_of(cluster):
                if joint.axis == fit.axis and joint is not fit:
                    reached += [end for end in linkage.ends(joint) if end not in reached]
        return second in reached

    def _drop_needless(self, pivots: list[MateCandidate]) -> None:
        """Between parts that turned out to be fastened, empty holes are those of a missing bolt."""
        for fit in pivots:
            if len(set(self._linkage.ends(fit))) == 1:
                fit.unsure = ""

    def _seat(self, flats: list[MateCandidate]) -> Iterator[MateCandidate]:
        """Fastens the faces that hold parts still. Yields those where the parts only touch."""
        linkage, roles = self._linkage, self._roles
        for fit in _surest_first(flats, self.fits):
            if fit.kind == "seat" and not (fit.flats or self.pins.isdisjoint(fit.bodies)):
                continue
            if len(set(linkage.ends(fit))) == 2 and self._could_turn(fit):
                yield fit
            elif not linkage.jams(fit):
                self._weld(fit)
            elif fit.kind == "prismatic" and self._could_slide(fit):
                linkage.add(fit)
                self.fits.append(fit)
            elif not roles.hardware.isdisjoint(fit.bodies):
                yield fit
        linkage.weld_bolted()

    def _guide_sliders(self, contacts: Sequence[Contact]) -> None:
        """A link of a loop that lies between flat faces slides along them, even if nothing holds it down."""
        linkage = self._linkage
        between: dict[tuple[int, ...], list[Contact]] = defaultdict(list)
        for contact in contacts:
            clusters = {linkage.clusters[body.number] for body in (contact.small, contact.large)}
            between[tuple(sorted(clusters))].append(contact)
        ways = []
        for ends, near in between.items():
            if len(ends) == 1 or any(
                set(linkage.ends(each)) == set(ends) for each in linkage.joints_of(ends[0])
            ):
                continue
            normals = [
                face.normal * (1 if linkage.clusters[contact.small.number] == ends[0] else -1)
                for contact in near
                for face in close_faces(contact)
            ]
            fewer, more = sorted(map(linkage.pivots, ends), key=len)
            pivots = [*fewer.values(), *more.values()] if fewer else []
            axis = channel_axis(np.array(normals), [pivot.direction for pivot in pivots])
            if axis is not None and (way := open_guide(near, axis)):
                ways.append(way)
        for way in ways:
            way.line = way.axis = max(linkage.joints, default=0) + 1
            if (linkage.jams(way) or self._is_shuttle(way, ways)) and self._could_slide(way):
                way.strokes = True
                linkage.add(way)
                self.fits.append(way)

    def _is_shuttle(self, way: MateCandidate, ways: list[MateCandidate]) -> bool:
        """Whether its loop closes only with another slide, as in a trammel or an Oldham coupling."""
        linkage = self._linkage
        if min(way.room) < way.radius:
            return False

        def linked(one: int, other: int) -> bool:
            return any(
                abs(pivot.direction @ way.direction) < 0.02
                and not linkage.pivots(end).keys().isdisjoint(linkage.pivots(other))
                for pivot in linkage.pivots(one).values()
                for joint in linkage.joints[pivot.line]
                for end in set(linkage.ends(joint)) - {one}
            )

        own = set(linkage.ends(way))
        crossing = (
            own ^ set(linkage.ends(each)) for each in ways if abs(each.direction @ way.direction) < 0.9
        )
        return any(len(far) == 2 and linked(*far) for far in crossing)

    def _compound(self, touching: list[MateCandidate]) -> None:
        """Two gears that lead nowhere else are one, if they lie face to face or their shaft is left out."""
        linkage, gears = self._linkage, self._roles.gears
        shafted = {
            body for fit in self.fits if fit.kind == "round" and not fit.missing for body in fit.bodies
        }
        bare = [
            MateCandidate("seat", one.first, other.first, other.point, other.direction, 0)
            for one, other in combinations((own[0] for gear, own in gears.items() if gear not in shafted), 2)
            if one.axis == other.axis
        ]
        for fit in sorted((*touching, *bare), key=lambda fit: -fit.area):
            axles = [axle for body in fit.bodies for axle in gears.get(body, ())]
            if len(axles) != 2 or axles[0].axis != axles[1].axis or not gears.keys() >= set(fit.bodies):
                continue
            work = [body for body in self._bodies if body not in self._roles.hardware]
            alone = sum(linkage.clusters[body.number] in linkage.ends(fit) for body in work) == 2
            unlike = abs(axles[0].radius / axles[1].radius - 1) > 0.05 and len(set(linkage.ends(fit))) == 2
            if alone and unlike and not linkage.jams(fit):
                fit.unsure = COMPOUND
                touching[:] = [each for each in touching if each is not fit]
                self._weld(fit)

    def _use_real_guides(self) -> None:
        """A rack needs no slide of its own where it turns out to have a guide."""
        linkage = self._linkage
        for added in [fit for fit in self.fits if fit.unsure == NO_GUIDE]:
            for fit in self.fits:
                same = set(linkage.ends(fit)) == set(linkage.ends(added)) and not fit.missing
                along = (
                    fit.direction @ added.direction * (1 if linkage.ends(fit) == linkage.ends(added) else -1)
                )
                if same and fit.kind == "prismatic" and abs(along) > 0.999:
                    fit.strokes, fit.stroke = True, added.apart if along > 0 else added.apart[::-1]
                    self.fits = [each for each in self.fits if each is not added]

    def _could_slide(self, fit: MateCandidate) -> bool:
        """Never across a pin that both parts are on, as a block between the ears of a fork is."""
        pins = self._linkage.shared_pivots(fit)
        along = all(abs(pin.direction @ fit.direction) > 0.999 for pin in pins)
        return along and not self._linkage.jams(fit, sliding=True)

    def _could_turn(self, fit: MateCandidate) -> bool:
        linkage, roles = self._linkage, self._roles
        if any(
            joint.kind == "ball" and set(linkage.ends(joint)) == set(linkage.ends(fit))
            for joint in linkage.joints_of(linkage.ends(fit)[0])
        ):
            return fit.kind == "seat"
        axes = linkage.shared_pivots(fit)
        if not axes and fit.kind == "seat" and fit.area < _LINE_CONTACT * fit.second.form.area:
            pivots = [list(linkage.pivots(end).values()) for end in linkage.ends(fit)]
            if all(len(on) == 1 and not is_bolted(linkage.joints[on[0].line], roles) for on in pivots):
                return roles.hardware.isdisjoint(fit.bodies)  # a cam and its lever
        for body in fit.bodies:
            if body in roles.hardware:
                axes.append(roles.rounds[body][0])
            elif body in roles.gears and not any(ring.internal for ring in body.form.rings):
                own, partner = roles.gears[body][0], linkage.clusters[fit.other(body).number]
                carried = own.axis in linkage.pivots(linkage.clusters[body.number])
                glued = not carried and own.axis in linkage.pivots(partner)
                axes += [own] if body.form.rings and not glued else []
        return any(not _blocks(fit, axis) for axis in axes)


def _blocks(fit: MateCandidate, axis: MateCandidate) -> bool:
    """Whether the faces would run into each other whichever way the parts turned about the axis."""
    if fit.points is None or fit.normals is None:
        return False
    ways = crosses(axis.direction, fit.points - axis.point)
    closing = dots(ways, fit.normals)
    # An inset door leaves its frame nearly the way that it would slide out.
    inset = fit.kind == "prismatic" and abs(fit.direction @ axis.direction) < 0.02
    share = _SWINGING_OUT if inset else 0.05
    return bool(min(closing.max(), -closing.min()) > share * np.linalg.norm(ways, axis=1).max())


def _surest_first(flats: list[MateCandidate], joints: list[MateCandidate]) -> list[MateCandidate]:
    """Build the frame before judging faces that look along an axis, which may merely brush each other."""
    axes: dict[Body, set[tuple[float, ...]]] = defaultdict(set)
    for joint in joints:
        for body in joint.bodies if joint.kind == "round" else ():
            axes[body].add(tuple(joint.direction))

    def doubt(fit: MateCandidate) -> tuple[bool, int, float]:
        sides = sum(any(abs(fit.direction @ axis) > 0.99 for axis in axes[body]) for body in fit.bodies)
        sides *= all(axes[body] for body in fit.bodies)  # what has no axis goes with its widest face
        interlocked = fit.kind == "prismatic" or fit.lead_in > 0
        return not interlocked, 0 if interlocked else sides, -fit.area

    return sorted(flats, key=doubt)
