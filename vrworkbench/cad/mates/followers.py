"""What is pushed along its guide by a cam, a crank's pin or a slotted lever."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.contacts import Contact
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.roles import PRESSED, Roles
from vrworkbench.cad.mates.round_fits import SNUG, profile
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.surface import dots
from vrworkbench.spatial.pose import Floats

_CAM_GAP = 0.012  # of the smaller part's size
_LEAST_RISE = 0.07  # of a cam's radius; a wheel of twelve facets has 0.03


class _Touch(NamedTuple):
    cam: Body
    rider: Body
    points: Floats
    normals: Floats
    flat: bool  # face on face


def followers(
    fits: Sequence[MateCandidate], roles: Roles, contacts: Sequence[Contact]
) -> Iterator[tuple[MateCandidate, Body, Body]]:
    """Guides with their sliders, and what may push those along. A yoke that a pin slides is no cam."""
    found = list(_pushed(fits, roles, contacts))
    yokes = {slider for _, slider, cam in found if cam in roles.pins and slider not in roles.pins}
    return (each for each in found if each[2] not in yokes)


def _pushed(
    fits: Sequence[MateCandidate], roles: Roles, contacts: Sequence[Contact]
) -> Iterator[tuple[MateCandidate, Body, Body]]:
    guides = _guides(fits, roles)
    mated = {frozenset(fit.bodies) for fit in fits if fit.kind in ("round", "ball", "mesh")}
    touches = [
        (touch, max(roles.rounds[touch.cam], key=lambda fit: fit.area))
        for touch in (*_touches(contacts, roles), *_tips(guides, roles))
        if frozenset((touch.cam, touch.rider)) not in mated and touch.cam in roles.rounds
    ]
    touches = [(touch, on) for touch, on in touches if np.abs(touch.normals @ on.direction).min() <= 0.3]

    def is_rocker(lever: Body) -> bool:
        hinged = len({fit.axis for fit in roles.rounds[lever]}) == 1 and lever not in roles.hardware
        return hinged and any(touch.rider is lever and _is_cam(touch, on, roles) for touch, on in touches)

    for touch, journal in touches:
        (cam, rider, _, normals, _), axis = touch, journal.direction
        # A roller rides on a pin in its slider.
        near = [
            fit.other(rider)
            for fit in roles.rounds.get(rider, ())
            if fit.play < PRESSED or _is_shoe(fit, roles) or abs(fit.direction @ axis) > 0.999
        ]
        beyond = (fit.other(pin) for pin in near if pin in roles.pins for fit in roles.rounds[pin])
        pushed = [
            (guide, slider, cam)
            for slider in dict.fromkeys((rider, *near, *beyond))
            for guide in guides.get(slider, ())
            if np.abs(normals @ guide.direction).max() > 0.6
            and abs(guide.direction @ axis) < 0.1
            and cam not in guide.bodies
        ]
        if pushed and (_is_cam(touch, journal, roles) or is_rocker(cam)):
            yield from pushed


def _is_shoe(fit: MateCandidate, roles: Roles) -> bool:
    """Whether a part sits on the end of a rod that is guided elsewhere, and on nothing else."""
    if fit.kind != "round" or not (fit.stopped and fit.second in roles.pins) or roles.is_nut(fit):
        return False
    return (
        len(roles.rounds[fit.first]) == 1 < len(roles.rounds[fit.second]) and fit.first.size < fit.second.size
    )


def _is_rod_end(fit: MateCandidate, roles: Roles) -> bool:
    """Whether a rod with no head or nut is screwed in here, and is a close fit elsewhere."""
    own = roles.rounds[fit.second]
    plain = roles.outline(fit.second).reach < 1.1 * max(each.radius for each in own)
    others = [each for each in own if each is not fit]
    return (
        plain
        and fit.play < PRESSED
        and not roles.is_nut(fit)
        and all(0 <= f.play + 1e-3 < SNUG for f in others)
    )


def _guides(fits: Sequence[MateCandidate], roles: Roles) -> dict[Body, list[MateCandidate]]:
    rounds = [fit for fit in fits if fit.kind == "round"]
    ends = [fit for fit in rounds if roles.is_nut(fit) or (fit.stopped and fit.second in roles.pins)]
    screws = {fit.second for fit in ends if not (_is_shoe(fit, roles) or _is_rod_end(fit, roles))}
    guides = defaultdict(list)
    for fit in (fit for fit in fits if not _is_shoe(fit, roles)):
        free = not fit.missing and fit.play > PRESSED and fit.slide > 0 and fit.second not in screws
        if free and (
            fit.kind == "round" or (fit.kind == "prismatic" and roles.hardware.isdisjoint(fit.bodies))
        ):
            for body in fit.bodies if fit.kind == "prismatic" or fit.second in roles.pins else (fit.second,):
                guides[body].append(fit)
    return guides


def _touches(contacts: Sequence[Contact], roles: Roles) -> Iterator[_Touch]:
    for contact in contacts:
        if contact.gap < _CAM_GAP * contact.small.size:
            points, normals = contact.facing
            faces = [patch for patch in contact.patches if not patch.curved]
            # Faces that only pass near each other push nothing.
            passing = [patch.normal for patch in faces if patch.gap > contact.gap + 2 * contact.tolerance]
            kept = (normals @ np.reshape(passing, (-1, 3)).T < 0.9998).all(axis=1)
            near = (patch for patch in faces if patch.gap < contact.gap + contact.tolerance)
            flat = sum(patch.area for patch in near) > 0.3 * contact.area
            if flat and contact.large in roles.rounds:  # one of a cam's facets may lie flat on its follower
                hits = contact.large.cast(points - contact.tolerance * normals, normals)
                facing = hits.facing[hits.distance < _CAM_GAP * contact.small.size]
                flat = bool((facing < -0.9998).sum() >= 0.4 * len(facing))
            if kept.any():
                yield _Touch(contact.small, contact.large, points[kept], normals[kept], flat)
                yield _Touch(contact.large, contact.small, points[kept], normals[kept], flat)


def _tips(guides: dict[Body, list[MateCandidate]], roles: Roles) -> Iterator[_Touch]:
    """A knife edge or a point has no face to be found by."""
    turning = list(roles.rounds)
    boxes = np.array([body.box for body in turning]).reshape(-1, 2, 3)
    for slider, (guide, *_) in guides.items():
        vertices, gap = slider.vertices(), _CAM_GAP * slider.size
        for way in (guide.direction, -guide.direction):
            heights = vertices @ way
            ends = vertices[heights > heights.max() - 0.01 * gap]
            if _is_blunt(ends, guide):
                continue
            tip = ends.mean(axis=0)
            for row in np.flatnonzero(((boxes[:, 0] < tip + gap) & (boxes[:, 1] > tip - gap)).all(axis=1)):
                hits = turning[row].cast((tip - gap * way)[None], way)
                if turning[row] is not slider and hits.distance[0] < 2 * gap and hits.facing[0] < 0:
                    yield _Touch(turning[row], slider, tip[None], way[None], False)


def _is_blunt(points: Floats, guide: MateCandidate) -> bool:
    arms = points - points.mean(axis=0)
    return bool(np.linalg.eigvalsh(arms.T @ arms / len(arms))[1] > (0.2 * guide.radius) ** 2)


def _is_cam(touch: _Touch, journal: MateCandidate, roles: Roles) -> bool:
    """Whether the part would rise or fall at this contact as it turned."""
    body, own, axis = touch.cam, roles.rounds[touch.cam], journal.direction
    if _has_slot_for(body, touch.rider, axis):
        return True
    if len({fit.axis for fit in own}) > 1:
        return False
    if body in roles.pins and body in roles.hardware:  # a crank's pin, if its host turns on something else
        hosts = (fit for each in own for fit in roles.rounds[each.other(body)])
        others = {fit.axis for fit in hosts if abs(fit.direction @ axis) > 0.999} - {journal.axis}
        walled = (touch.normals @ touch.normals[0]).min() < -0.9 and not touch.flat
        if len(others) == 1 and (walled or _has_slot_for(touch.rider, body, axis)):
            return True
    if touch.flat:
        return False
    if not profile(body, journal.point, axis).revolved:
        return True
    # A gentle cam's flanks lean no more than a coarse wheel's facets.
    points, normals, _ = body.samples()
    heights, radii = about_axis(points, journal.point, axis)
    level = np.median((touch.points - journal.point) @ axis)
    rim = (np.abs(heights - level) < 0.02 * body.size) & (dots(points - journal.point, normals) > 0.8 * radii)
    rim &= np.abs(normals @ axis) < 0.1
    return rim.sum() > 20 and bool(
        np.ptp(np.percentile(radii[rim], (3, 97))) > _LEAST_RISE * radii[rim].max()
    )


def _has_slot_for(body: Body, pin: Body, direction: Floats) -> bool:
    ends, pins = (each.tubes[np.abs(each.tubes["direction"] @ direction) > 0.999] for each in (body, pin))
    ends = ends[ends["inside"] & (np.abs(ends["coverage"] - np.pi) < 0.2)]
    shares = ends["radius"][:, None] / pins["radius"][~pins["inside"]]
    return bool(((shares > 0.99) & (shares < 1.6)).any())
