"""Tenons in pockets, beams in notches, and faces on faces."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from vrworkbench.cad.mates.contacts import Contact, Patch, free_run
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.geometry.surface import across, unit
from vrworkbench.spatial.pose import Floats

_SQUARE = 0.02  # the cosine of what still counts as a right angle
_PLAY = 0.06  # between opposite walls, as a share of the width
_LEAST_SEAT = 0.001  # of the smaller part's surface
_MAX_AXES = 4
_RUNNING = 6  # a running fit may have this many times the gap of a touch


def flat_fit(contact: Contact) -> MateCandidate | None:
    ways = _prismatic(contact)
    if len(ways) == 1:
        return ways[0]
    seat = _seat(contact)
    if seat and ways:
        # A finger joint comes apart in two directions, and a slider would forbid one of them.
        seat.apart, seat.room = (0.0, 0.0), (np.inf, np.inf)
        seat.lead_in = max(float(min(np.compress(way.open, way.apart), default=0.0)) for way in ways)
        seat.points, seat.normals = ways[0].points, ways[0].normals
    return seat or next(iter(ways), None)


def open_guide(contacts: Sequence[Contact], axis: Floats) -> MateCandidate | None:
    """A slide along this axis on the closest flat faces, though they may not hold it all round."""
    walls = {
        contact: [patch for patch in close_faces(contact) if abs(patch.normal @ axis) < _SQUARE]
        for contact in contacts
    }
    main = max(contacts, key=lambda contact: sum(wall.area for wall in walls[contact]), default=None)
    if main is None or not walls[main]:
        return None
    width = np.ptp(_spots(walls[main])[0] @ across(axis).T, axis=0).max()
    return _guided(main, axis, walls[main], float(width))


def close_faces(contact: Contact) -> list[Patch]:
    return [
        each for each in contact.patches if not each.curved and abs(each.gap) < _RUNNING * contact.tolerance
    ]


def channel_axis(normals: Floats, pivots: Sequence[Floats] = ()) -> Floats | None:
    """The one way along faces of which some are opposite. Between two walls, it is square to a pivot."""
    if len(normals) < 2 or (normals @ normals.T).min() > -0.4:
        return None
    for held in (normals, *(np.vstack((normals, pivot)) for pivot in pivots)):
        spreads, ways = np.linalg.eigh(held.T @ held)
        if spreads[1] > 0.05:
            return np.asarray(ways[:, 0]) if spreads[0] < _SQUARE**2 else None
    return None


def _spots(patches: list[Patch]) -> tuple[Floats, Floats]:
    normals = np.repeat([patch.normal for patch in patches], [len(patch.points) for patch in patches], axis=0)
    return np.concatenate([patch.points for patch in patches]), normals


def near_seat(contact: Contact) -> MateCandidate | None:
    """For faces that a bolt would draw together."""
    return _seat(contact, _RUNNING)


def _seat(contact: Contact, touches: float = 1) -> MateCandidate | None:
    patches = [each for each in contact.patches if each.gap < touches * contact.tolerance and not each.curved]
    area = sum(patch.area for patch in patches)
    if area < _LEAST_SEAT * contact.small.form.area or not patches:
        return None
    main = max(patches, key=lambda patch: patch.area)
    fit = MateCandidate("seat", contact.large, contact.small, main.points.mean(axis=0), -main.normal, area)
    fit.points, fit.normals = _spots(patches)
    # The way out leaves all the faces at once, if any does.
    normals = np.array([patch.normal for patch in patches])
    away = -unit(np.linalg.lstsq(normals, np.ones(len(normals)), rcond=0.01)[0])
    if (normals @ away < -_SQUARE).all():
        fit.direction = away
        fit.apart, fit.room = (contact.tolerance, 10 * contact.tolerance), (0.0, np.inf)
    return fit


def _prismatic(contact: Contact) -> list[MateCandidate]:
    """A fit for each axis along which the parts slide apart between walls."""
    patches = sorted(contact.patches, key=lambda patch: -patch.area)
    crossings = [np.cross(one.normal, other.normal) for one, other in combinations(patches[:8], 2)]
    guides: list[tuple[float, Floats, list[Patch], float]] = []
    floors = [patch.normal for patch in patches if patch.gap < contact.tolerance and not patch.curved]
    for axis in floors + [line / np.linalg.norm(line) for line in crossings if np.linalg.norm(line) > 0.3]:
        if any(abs(axis @ guide[1]) > 0.999 for guide in guides):
            continue
        walls, width, enclosed = _walls(patches, axis)
        floored = any(abs(axis @ floor) > 0.999 for floor in floors)
        if walls and (enclosed or floored):
            guides.append((2 * enclosed + floored, axis, walls, width))
    fits = [_guided(contact, *guide[1:]) for guide in sorted(guides, key=lambda guide: -guide[0])[:_MAX_AXES]]
    # What is shut in at both ends still slides, if it has the room.
    ways = [fit for fit in fits if any(fit.open)] or [fit for fit in fits if fit.slide > fit.radius / 2]
    return [fit for fit in ways if fit is ways[0] or abs(fit.direction @ ways[0].direction) < 0.9]


def _walls(patches: list[Patch], axis: Floats) -> tuple[list[Patch], float, bool]:
    """The close walls along an axis, if some are opposite; their width; whether they hold all round."""
    walls = [patch for patch in patches if abs(patch.normal @ axis) < _SQUARE]
    if len(walls) < 2:
        return [], 0.0, False
    points = np.concatenate([wall.points for wall in walls])
    walls = [wall for wall in walls if abs(wall.gap) <= _PLAY * np.ptp(points @ wall.normal)]
    if len(walls) < 2:
        return [], 0.0, False
    flat = np.array([wall.normal for wall in walls]) @ across(axis).T
    angles = np.sort(np.arctan2(flat[:, 1], flat[:, 0]))
    widest = np.diff(angles, append=angles[0] + 2 * np.pi).max()
    if widest > np.pi + _SQUARE:
        return [], 0.0, False
    return walls, min(float(np.ptp(points @ wall.normal)) for wall in walls), bool(widest < np.pi - 0.2)


def _guided(contact: Contact, axis: Floats, walls: list[Patch], width: float) -> MateCandidate:
    small, large = contact.small, contact.large
    margin = contact.tolerance + max(abs(wall.gap) for wall in walls)

    def off_the_walls(points: Floats) -> np.ndarray:
        return np.asarray(
            np.min([np.abs((points - wall.points[0]) @ wall.normal) for wall in walls], axis=0) > margin
        )

    points = np.concatenate([wall.points for wall in walls])
    heights = points @ axis
    middle = points.mean(axis=0)
    fit = MateCandidate("prismatic", large, small, middle, axis, sum(wall.area for wall in walls), width / 2)
    back, out = (free_run(small, large, sign * axis, off_the_walls, 0.01 * width**2) for sign in (-1, 1))
    fit.room = (0.0 if back[1] else back[0], 0.0 if out[1] else out[0])
    # Either part's walls may run on past where they now face each other.
    spans = []
    for body, sign in ((small, 1), (large, -1)):
        spots, normals, _ = body.samples()
        on = np.zeros(len(spots), bool)
        for wall in walls:
            side = np.cross(axis, wall.normal)
            along, held = spots @ side, wall.points @ side
            on |= (
                (sign * normals @ wall.normal > 0.999)
                & (np.abs((spots - wall.points[0]) @ wall.normal) <= margin)
                & (along >= held.min())
                & (along <= held.max())
            )
        spans.append(np.concatenate((heights, spots[on] @ axis)))
    extra = 2 * contact.tolerance  # samples stop short of the edges
    fit.apart = (
        float(spans[0].max() - spans[1].min() + extra),
        float(spans[1].max() - spans[0].min() + extra),
    )
    fit.points, fit.normals = _spots(walls)
    fit.flats = not all(wall.curved for wall in walls)
    own, other = (span - middle @ axis for span in spans)
    fit.spans = (float(other.min()), float(other.max()), float(own.min()), float(own.max()))
    return fit
