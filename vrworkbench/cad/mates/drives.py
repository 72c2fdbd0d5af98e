"""What drives what: hubs that are keyed to their shafts, and gears whose shafts are left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.clamps import ADJUSTER, is_adjuster
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.linkage import Linkage
from vrworkbench.cad.mates.roles import PRESSED, Roles
from vrworkbench.cad.mates.round_fits import LOOSE, SNUG, is_pin, profile
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.surface import crosses, unit

NO_SHAFT = "nothing in the file carries this gear"
NO_GUIDE = "nothing in the file guides this rack"
MOTOR = "the shaft is drawn in one piece with what is taken for its motor"
_RUNNING = 0.005  # of its radius: with more play, a hub turns on a fixed pin
_FLATTEST_MOTOR = 3.0  # times its length: how far a motor reaches from its shaft
_GEAR_PLAY = 0.12  # printed gears are drawn loose on their shafts


def only_hardware(linkage: Linkage, roles: Roles, bodies: Sequence[Body]) -> set[int]:
    """The clusters that hold nothing else."""
    found = {linkage.clusters[body.number] for body in roles.hardware}
    return found - {linkage.clusters[body.number] for body in bodies if body not in roles.hardware}


def borne(mesh: MateCandidate, axle: MateCandidate, host: Body) -> MateCandidate:
    """The joint on which a gear of this mesh turns, or its rack slides."""
    assert mesh.drive
    joint = replace(axle, first=host, missing=True, room=(0.0, 0.0), unsure=NO_SHAFT)
    if mesh.drive.kind == "rack" and axle is mesh.drive.axles[1]:
        reach = mesh.drive.bands[1][3]
        pinion = float((mesh.drive.axles[0].point - axle.point) @ axle.direction)
        back, out = max(reach - pinion, 0.0), max(reach + pinion, 0.0)
        joint = replace(joint, kind="prismatic", apart=(back, out), room=(np.inf, np.inf))
        joint.strokes, joint.unsure, joint.line = True, NO_GUIDE, -2 - mesh.line
    return joint


def have_no_frame(linkage: Linkage, roles: Roles, bodies: Sequence[Body]) -> bool:
    """Whether the file has only gears, each with its shaft and what is on that."""
    axes = {linkage.clusters[body.number]: own[0].axis for body, own in roles.gears.items()}
    others = (
        {linkage.clusters[body.number] for body in bodies}
        - axes.keys()
        - only_hardware(linkage, roles, bodies)
    )
    # A pulley or a knob on a gear's shaft is no frame.
    others -= {
        cluster
        for cluster in others
        if len(on := list(linkage.pivots(cluster).values())) == 1
        and all(
            profile(body, on[0].point, on[0].direction).revolved
            for body in bodies
            if linkage.clusters[body.number] == cluster
        )
    }
    carriers = (cluster for cluster, axis in axes.items() if set(linkage.pivots(cluster)) - {axis})
    housings = (
        body
        for body in roles.gears
        if any(ring.internal for ring in body.form.rings) and body in roles.rounds
    )
    return bool(axes) and not others and not any(True for _ in (*carriers, *housings))


def holders(axle: MateCandidate, slides: bool, linkage: Linkage, idle: set[int]) -> set[int]:
    """The clusters in which it turns, or along which it slides, directly or not."""
    found = [linkage.clusters[axle.first.number]]
    for cluster in found:
        for joint in linkage.joints_of(cluster):
            along = joint.kind in ("round", "prismatic") and abs(joint.direction @ axle.direction) > 0.999
            if along if slides else joint.kind == "round" and joint.axis == axle.axis:
                found += [end for end in linkage.ends(joint) if end not in found]
    return set(found[1:]) - idle


def hang_belts(
    fits: Sequence[MateCandidate], linkage: Linkage, idle: set[int], bodies: Sequence[Body], base: Body
) -> list[MateCandidate]:
    """A belt does not move as it is drawn, so it is seated on what carries its pulleys."""
    seats = {}
    for drive in (fit.drive for fit in fits if fit.drive):
        if belt := drive.belt:
            carriers = set.intersection(*(holders(each, False, linkage, idle) for each in drive.axles))
            hosts = (body for body in bodies if linkage.clusters[body.number] in carriers)
            host = max(hosts, key=_area, default=base)
            seats[belt] = MateCandidate("seat", host, belt, belt.centre, drive.axles[0].direction, 0.0)
    return list(seats.values())


def carry_gears(
    meshes: list[MateCandidate], linkage: Linkage, roles: Roles, bodies: Sequence[Body], base: Body
) -> Iterator[MateCandidate]:
    """Teeth stay in mesh only if one body carries both axes. Where the file has none, the joint is added."""
    idle = only_hardware(linkage, roles, bodies)
    frame = linkage.clusters[base.number]

    def held(mesh: MateCandidate) -> list[set[int]]:
        assert mesh.drive
        sliding = (False, mesh.drive.kind == "rack")
        return [
            holders(*each, linkage, idle) - set(linkage.ends(mesh))
            for each in zip(mesh.drive.axles, sliding, strict=True)
        ]

    def orbits(cluster: int, mesh: MateCandidate, sides: list[set[int]]) -> bool:
        """Whether it holds one gear off its middle and is centred on the other, as a carrier is."""
        assert mesh.drive
        main = max((body for body in bodies if linkage.clusters[body.number] == cluster), key=_area)
        centred = [profile(main, axle.point, axle.direction).balanced for axle in mesh.drive.axles]
        return any(cluster in sides[own] and centred[1 - own] and not centred[own] for own in (0, 1))

    waiting = list(meshes)
    waiting.sort(key=lambda mesh: frame not in linkage.ends(mesh))
    while waiting:
        mesh = next((each for each in waiting if any(held(each))), waiting[0])
        waiting.remove(mesh)
        sides = held(mesh)
        choices = (sides[0] | sides[1]) or {frame} - set(linkage.ends(mesh))
        if sides[0] & sides[1] or not choices or not mesh.drive:
            continue
        carrier = max(
            sorted(choices),
            key=lambda each: (orbits(each, mesh, sides), each == frame, len(linkage.pivots(each))),
        )
        hosts = [body for body in bodies if linkage.clusters[body.number] == carrier]
        host = base if carrier == frame else max(hosts, key=_area)
        for axle, side, slides in zip(
            mesh.drive.axles, sides, (False, mesh.drive.kind == "rack"), strict=True
        ):
            if carrier not in side:
                # A sun turns in the housing if its planets' carrier does.
                central = not slides and frame in holders(replace(axle, first=host), False, linkage, idle)
                joint = borne(mesh, axle, base if central else host)
                linkage.add(joint)
                yield joint


def _area(body: Body) -> float:
    return body.form.area


def key_hubs(
    joints: list[MateCandidate],
    linkage: Linkage,
    roles: Roles,
    contacts: Sequence[Contact],
    bodies: Sequence[Body],
    base: Body | None,
) -> None:
    """Stop the turning where hubs grip their shafts, and where a shaft must carry a drive between them."""
    screws = {joint.first for joint in joints if joint.drive}
    rails = {joint.second for joint in joints if joint.stroke and joint.kind == "round"} - screws
    bushes = {joint.first for joint in joints if joint.stroke and joint.second in rails} & roles.hardware
    joints = [joint for joint in joints if joint.kind == "round" and not (joint.missing or joint.strokes)]
    frame = linkage.clusters[base.number] if base else -1
    hubs: dict[tuple[int, Body], set[int]] = defaultdict(set)
    sleeves = {(joint.line, joint.second) for joint in joints}  # a bush is hub and shaft on one line
    for joint in joints:
        if (joint.line, joint.first) not in sleeves:
            hubs[joint.line, joint.second].add(linkage.ends(joint)[0])
    carried = {joint.axis for joint in (linkage.joints_of(frame) if base else joints)}
    nutted = {joint.second for joint in joints if roles.is_nut(joint)}
    rings = {body for joint in joints if joint.bearing for body in joint.bodies} & roles.hardware
    set_screwed = set(_set_screwed(joints, contacts, roles))
    idle = only_hardware(linkage, roles, bodies)

    def grips(joint: MateCandidate) -> bool:
        pressed = roles.is_nut(joint) or (joint.play < PRESSED and joint.second not in nutted)
        return joint.flats or pressed or joint in set_screwed

    anchored = {
        joint.second for joint in joints if frame == linkage.ends(joint)[0] and grips(joint)
    } & roles.pins

    def geared(joint: MateCandidate) -> bool:
        on_axis = any(axle.axis == joint.axis for axle in roles.gears.get(joint.first, ()))
        return (
            on_axis and joint.play < _GEAR_PLAY and (frame not in linkage.ends(joint) or is_held_sun(joint))
        )

    def is_held_sun(joint: MateCandidate) -> bool:
        """It would do nothing if it idled: it has only planets, and fits its fixed shaft closely."""
        own = linkage.ends(joint)[0]
        axles = [axle for each in linkage.joints_of(own) if each.drive for axle in each.drive.axles]
        planets = {axle.axis for axle in axles} - {joint.axis}
        alone = sum(linkage.clusters[body.number] == own for body in bodies) == 1
        return alone and joint.play < 0.005 and len(planets) > 1 and planets.isdisjoint(carried)

    def drives(joint: MateCandidate) -> bool:
        if frame in linkage.ends(joint) or joint.axis not in carried or joint.play > SNUG or joint.split:
            return False
        if (joint.line, joint.first) in sleeves or joint.second in nutted:
            return False
        if joint.second in anchored and joint.play > _RUNNING:  # a wheel on a stud
            return False
        if joint.second in roles.pins and len(hubs[joint.line, joint.second] - {frame}) > 1:
            return True
        if joint.second in roles.pins and _is_driven_shaft(joint, roles):
            return True
        outline = profile(joint.first, joint.point, joint.direction)
        return outline.centred and outline.reach > 2 * joint.radius

    def seats_a_ring(joint: MateCandidate) -> bool:
        """A bolt through it may be drawn at its thread's root."""
        return not rings.isdisjoint(joint.bodies) and (joint.play < SNUG or joint.second in nutted)

    def is_motor(joint: MateCandidate) -> bool:
        """A stub on a body that does not itself turn about it, and is no plate."""
        cluster = linkage.ends(joint)[1]
        if (
            joint.second in roles.pins
            or joint.second in roles.gears
            or joint.first in roles.hardware - roles.couplers
        ):
            return False
        own = [each for each in linkage.joints_of(cluster) if each.axis == joint.axis]
        others = {end for each in own for end in linkage.ends(each)} - set(linkage.ends(joint)) - idle
        held = cluster == frame or any(each.axis != joint.axis for each in roles.rounds[joint.second])
        outline = profile(joint.second, joint.point, joint.direction)
        behind = max(joint.spans[2] - outline.low, outline.high - joint.spans[3])
        return held and not others and 3 * joint.radius < outline.reach < _FLATTEST_MOTOR * behind

    def couples(joint: MateCandidate) -> bool:
        return joint.first in roles.couplers and joint.play < SNUG

    def holds_a_rail(joint: MateCandidate) -> bool:
        return joint.second in rails or (joint.second in bushes and joint.play < SNUG)

    def holds_a_nut(joint: MateCandidate) -> bool:
        return joint.second in nuts and joint.stopped and not roles.outline(joint.second).revolved

    def caps_a_rod(joint: MateCandidate) -> bool:
        """A blind hole that is far too wide to be a bearing was drawn for a thread or an insert."""
        plain = profile(joint.second, joint.point, joint.direction).reach < 1.1 * joint.radius
        return joint.play > LOOSE and joint.stopped and len(roles.rounds[joint.first]) == 1 and plain

    def clamps_an_axle(joint: MateCandidate) -> bool:
        """What is on a bolt with a bearing's inner ring is tightened against that."""
        return joint.second in nutted and any(fit.first in rings for fit in roles.rounds[joint.second])

    def adjusts(joint: MateCandidate) -> bool:
        return is_adjuster(joint, roles)

    nuts = {joint.first for joint in joints if roles.is_nut(joint)}
    reasons = (
        *(holds_a_rail, holds_a_nut, caps_a_rod, seats_a_ring, grips, couples),
        *(geared, drives, clamps_an_axle, adjusts),
    )
    springs = {body for body in roles.hardware if roles.is_spring(body)}
    joints = [joint for joint in joints if joint.first not in springs]
    wanted = [joint for joint in joints if not joint.bearing and any(reason(joint) for reason in reasons)]
    for joint in sorted(
        wanted,
        key=lambda joint: (
            round(joint.play, 3) if seats_a_ring(joint) else np.inf,
            frame in linkage.ends(joint),
            joint.second not in roles.pins and couples(joint),
            not joint.flats,
            not grips(joint),
            not geared(joint),
            np.round(joint.play, 2),
        ),
    ):
        if len(set(linkage.ends(joint))) == 1 or not (is_motor(joint) or linkage.jams(joint)):
            joint.keyed, joint.unsure = True, ADJUSTER if adjusts(joint) else joint.unsure
            linkage.weld(*linkage.ends(joint))
            frame = linkage.clusters[base.number] if base else -1
        elif (grips(joint) or couples(joint)) and joint.second not in roles.pins:
            joint.spindle, joint.unsure = True, MOTOR
    for spindle in (joint for joint in joints if joint.spindle):
        _turn_with_hub(spindle, joints, roles)


def _is_driven_shaft(joint: MateCandidate, roles: Roles) -> bool:
    """Whether it sticks out to be turned by, and fits this hub at least as closely as any other."""
    own = [fit for fit in roles.rounds[joint.second] if fit.second is joint.second]
    ends = [
        (fit.point + end * fit.direction - joint.point) @ joint.direction
        for fit in own
        for end in fit.spans[:2]
    ]
    beyond = max(joint.spans[3] - max(ends), min(ends) - joint.spans[2])
    return bool(beyond > 2 * joint.radius) and joint.play < min(fit.play for fit in own) + 0.002


def _turn_with_hub(spindle: MateCandidate, joints: list[MateCandidate], roles: Roles) -> None:
    """A screw in the end of a motor's shaft holds the hub on, and turns with that."""
    motor = max(spindle.bodies, key=lambda body: body.form.volume)
    for held in joints:
        if held.keyed and held.first is motor and held.second in roles.pins and held.axis == spindle.axis:
            others = [fit for fit in roles.rounds[held.second] if fit.first is not motor]
            if others:
                held.keyed, others[0].keyed = False, True


def _set_screwed(
    joints: list[MateCandidate], contacts: Sequence[Contact], roles: Roles
) -> Iterator[MateCandidate]:
    """The fits whose shaft a screw in the hub bears on."""
    for contact in contacts:
        screw, shaft = contact.small, contact.large
        if screw in roles.pins:
            own = roles.rounds[screw]
            for joint in roles.rounds.get(shaft, ()):
                normal = crosses(joint.direction, own[0].direction)
                aimed = (
                    normal @ normal > 0.9 and abs(unit(normal) @ (own[0].point - joint.point)) < joint.radius
                )
                in_hub = joint.second is shaft and any(fit.first is joint.first for fit in own)
                if aimed and in_hub and not _is_follower(contact, joint, roles):
                    yield joint


def _is_follower(contact: Contact, journal: MateCandidate, roles: Roles) -> bool:
    """Whether the pin is free in its bore, and rests on a cam."""
    free = not any(fit.play <= 0 or roles.is_nut(fit) for fit in roles.rounds[contact.small])
    proud = about_axis(contact.point[None], journal.point, journal.direction)[1][0] > 1.3 * journal.radius
    lobed = not (journal.flats or profile(contact.large, journal.point, journal.direction).revolved)
    return (free and lobed) or (
        proud and not profile(contact.large, journal.point, journal.direction).centred
    )


def pistons(joints: list[MateCandidate], linkage: Linkage, idle: set[int]) -> Iterator[MateCandidate]:
    """They have their stroke even if the file has no crankshaft."""
    return (joint for joint in joints if joint.kind == "round" and _is_piston(joint, linkage, idle))


def _is_piston(joint: MateCandidate, linkage: Linkage, idle: set[int]) -> bool:
    """It slides in a bore and carries a pivot across it, on which something else swings."""
    bore, piston = linkage.ends(joint)
    if bore == piston or joint.missing or joint.play < PRESSED or joint.slide < joint.radius:
        return False
    spacer = bore in idle and joint.first.size < joint.second.size
    if spacer or not is_pin(joint):
        return False
    for pivot in (fit for fit in linkage.joints_of(piston) if joint.second in fit.bodies):
        across = pivot.kind == "round" and abs(pivot.direction @ joint.direction) < 0.05
        if across and about_axis(pivot.point[None], joint.point, joint.direction)[1][0] < joint.radius:
            ends = {end for each in linkage.joints[pivot.line] for end in linkage.ends(each)}
            if ends - idle - {bore, piston}:
                return True
    return False
