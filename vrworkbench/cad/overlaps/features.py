"""The features of two parts that are meant to overlap: press fits, threads and teeth, each with its zone."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.cad.fasteners.recognition import Fastener, nut_threads, recognise
from vrworkbench.cad.fasteners.thread_sizes import is_clearance, is_trapezoidal, thread_size
from vrworkbench.cad.overlaps.liners import run_outs, shaft_zone
from vrworkbench.cad.overlaps.model import PRESS_DEPTH, Called, Kind, called, most_press
from vrworkbench.cad.overlaps.rounds import Round, rounds_of
from vrworkbench.cad.overlaps.solids import Body, Form
from vrworkbench.cad.overlaps.splines import rephased_zone
from vrworkbench.cad.overlaps.tapers import taper_threads
from vrworkbench.geometry.allowances import Zone
from vrworkbench.geometry.flanges import rack_flanges, within_flanges
from vrworkbench.geometry.gearing import find_gearing
from vrworkbench.geometry.roots import root_cylinder, root_liner
from vrworkbench.geometry.surface import across, extents_about
from vrworkbench.geometry.tooth_play import tooth_play
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_MEASURED = 1.02  # sizes that are fitted to triangles come out a little off
_OFF_CENTRE = 0.01  # of the radius: further out, a screw misses its hole
_WHEEL, _AXLE = 4.5, 2.0  # radii of its bore; and the diameters by which its shaft stands out at each side
_SPINDLE = 4.0  # diameters: a thread this long may have a pilot beyond it, as a vice's has
_OVERSIZE, _PARALLEL = 1.025, 0.999
_EVEN = 0.8  # of a rod's length
_ENGAGED = 0.2  # of its radius: under a turn of any thread
_SMALL, _TAPPING = 12.1e-3, 6.4e-3  # diameters
_SOLID, _UNION = 0.65, 0.85
_STATED = 1e-6  # radii that a file states differ by less only through rounding
_SHANK, _POINT, _LONGEST_HEAD, _LEAST_NUT = 1.08, 0.8, 1.2, 0.35  # in diameters


class Feature(NamedTuple):
    kind: Kind
    zone: Zone


_FASTENERS: WeakKeyDictionary[Form, Fastener | None] = WeakKeyDictionary()


def features_between(first: Body, second: Body, touch: float) -> list[Feature]:
    """Each zone's rings are in the frames of the first part and of the second."""
    swapped = [Feature(kind, zone.swapped()) for kind, zone in _in_holes(first, second, touch)]
    return [*swapped, *_in_holes(second, first, touch)] or _in_gear(first, second)


def _in_gear(first: Body, second: Body) -> list[Feature]:
    """For teeth that could be turned into mesh. A tip that is past the other's root is outside the zone."""
    placed = (first.form.mesh, first.pose), (second.form.mesh, second.pose)
    found = find_gearing(*placed)
    if found is None:
        return []
    if found.kind == "spline":
        return [Feature("gear mesh", zone)] if (zone := rephased_zone(first, second, found)) else []
    play, pose = tooth_play(*placed, found), second.pose.inverse() @ first.pose
    if play and (play.misfit(pose) or play.is_fouled(pose)):
        return []
    features = []
    for bands in found.halves():
        one, other = bands[::-1] if found.swapped else bands
        (one, own), (other, theirs) = (
            within_flanges(body.form.mesh, *(ring.moved(body.pose.inverse()) for ring in rings))
            for body, rings in ((first, (one, other)), (second, (other, one)))
        )
        if play and abs(np.dot(bands[0].axis, bands[1].axis)) < _PARALLEL and found.kind == "gear":
            own += root_liner(first.form.mesh, one, play.module)
            theirs += root_liner(second.form.mesh, other, play.module)
        else:
            if found.kind == "rack" and found.swapped:
                own = rack_flanges(first.form.mesh, one, first.pose.inverse().turn(bands[0].axis))
            elif found.kind == "rack":
                theirs = rack_flanges(second.form.mesh, other, second.pose.inverse().turn(bands[0].axis))
            # The smaller's roots keep both apart.
            side, ring = min(enumerate(found.rings), key=lambda each: (each[1].internal, each[1].teeth))
            body = first if side == found.swapped else second
            roots = root_cylinder(body.form.mesh, found.bands[side].moved(body.pose.inverse()), ring)
            own, theirs = (own + roots, theirs) if body is first else (own, theirs + roots)
        features.append(Feature("gear mesh", Zone((one, other), (own, theirs))))
    return features


def stated_press(first: Body, second: Body) -> tuple[float, Floats] | None:
    """By how much a shaft's radius is over that of a bore that it is in, and a point of the world there."""
    for host, guest in ((first, second), (second, first)):
        for hole, shaft, offset, shared in _coaxial(host.form, guest.form, host.pose.inverse() @ guest.pose):
            oversize = shaft.radii[1] - hole.radii[1]
            if (
                shared > _STATED
                and offset < _STATED < oversize < PRESS_DEPTH / 2
                and not (hole.lead or shaft.lead)
            ):
                return oversize, host.outward(hole.origin + hole.radii[1] * across(hole.axis)[0])
    return None


def have_threads(first: Body, second: Body) -> bool:
    """Modelled ones hold each other even where they do not overlap."""
    return all(
        body.form.may_be_threaded and any(each.lead for each in rounds_of(body.form))
        for body in (first, second)
    )


def is_plain(*bodies: Body) -> bool:
    """Whether none has a thread or a drive drawn, so that only sizes could tell of a thread."""
    return all(_is_plain(body.form) for body in bodies)


def _is_plain(form: Form) -> bool:
    found = _fastener(form)
    return not (found and (found.drives or found.kind != "screw")) and not any(
        each.lead for each in rounds_of(form)
    )


def _is_wheel(host: Form, hole: Round) -> bool:
    """Round, and far wider than a nut."""
    extents = extents_about(host.mesh.vertices - hole.origin, hole.axis)
    return bool(extents.min() > max(0.9 * extents.max(), _WHEEL * hole.radii[1]))


def _fastener(form: Form) -> Fastener | None:
    if form not in _FASTENERS:
        _FASTENERS[form] = recognise(form.surface)
    return _FASTENERS[form]


def _screws(form: Form) -> list[Fastener]:
    found = _fastener(form)
    return [each for each in (found, *found.others) if each.kind == "screw"] if found else []


def _screw_at(form: Form, shaft: Round) -> Fastener | None:
    """A fitting, the way up that has this shaft for its thread."""
    found, middle = _fastener(form), vector(shaft.origin + np.mean(shaft.heights) * shaft.axis)
    ends = _screws(form)
    at = (
        end for end in ends if end.thread[0] < end.part_from_axis.inverse().apply(middle)[2] < end.thread[1]
    )
    return next(at, found)


def _is_thread(hole: Round, shaft: Round, host: Form, guest: Form, named: bool) -> bool:
    """For plain cylinders of a thread's sizes. A head in a counterbore often has those too."""
    diameter, screw, nut = 2 * shaft.radii[1], _screw_at(guest, shaft), _fastener(host)
    heights = (guest.mesh.vertices - shaft.origin) @ shaft.axis
    # A washer or a clearance hole for the next screw down has the sizes of some fine thread.
    thin = hole.heights[1] - hole.heights[0] < _LEAST_NUT * diameter
    doubtful = not (nut and nut.kind == "nut") and (thin or is_clearance(2 * hole.radii[1]))
    if doubtful and not thread_size(diameter, 2 * hole.radii[1], fastener=named and thin):
        return False
    union = any(each.inside and each.radii[1] < _UNION * hole.radii[1] for each in rounds_of(host))
    if (threads := nut_threads(nut)) and diameter > _OVERSIZE * max(threads) and not union:
        return False  # the bore of one size of nut is the tap hole of the next
    if screw and screw.kind == "screw":
        tip = float((screw.part_from_axis.apply((0.0, 0.0, screw.thread[0])) - shaft.origin) @ shaft.axis)
        at_tip = min(abs(tip - end) for end in shaft.heights) < _POINT * diameter
        spindle = np.ptp(shaft.heights) > _SPINDLE * diameter and thread_size(
            diameter, 2 * hole.radii[1], fastener=False
        )
        return diameter < _SHANK * screw.diameter and bool(at_tip or screw.headless or spindle)
    if nut and (nut.kind == "nut" or nut.bore):
        return True
    widest = np.linalg.norm(guest.mesh.vertices - shaft.origin - np.outer(heights, shaft.axis), axis=1).max()
    own = shaft.heights[1] - shaft.heights[0]
    is_head = 2 * widest < _SHANK * diameter and own < min(_LONGEST_HEAD * diameter, 0.6 * np.ptp(heights))
    return not is_head and thread_size(diameter, 2 * hole.radii[1], fastener=named) is not None


def _is_headed_shaft(hole: Round, shaft: Round, host: Form, guest: Form) -> bool:
    """A plain head makes a screw only of a small size in any tap hole, or of a coarse one drawn exactly."""
    diameter, screw = 2 * shaft.radii[1], _screw_at(guest, shaft)
    if not (screw and _is_plain(guest) and _is_plain(host)) or screw.flats:
        return False
    size = thread_size(diameter, 2 * hole.radii[1], fastener=diameter < _SMALL)
    return not (size and (size.coarse or diameter < _TAPPING))


def _is_captive(guest: Form, hole: Round, shaft: Round, shared: float) -> bool:
    """Whether a hole that it has been screwed through is now on its waist. A clip in a groove is open."""
    screw = _screw_at(guest, shaft) if hole.whole else None
    return bool(screw and screw.waisted and -shared < np.ptp(screw.thread) - np.ptp(shaft.heights))


def holds_captive(first: Body, second: Body) -> bool:
    pairs = ((first, second), (second, first))
    return any(
        hole.radii[1] < shaft.radii[0] and _is_captive(guest.form, hole, shaft, shared)
        for host, guest in pairs
        for hole, shaft, _, shared in _coaxial(host.form, guest.form, host.pose.inverse() @ guest.pose)
    )


def _is_coil(form: Form, helix: Round) -> bool:
    """A spring has air between its turns at every radius. A thread is nearly solid at its root."""
    (inner, outer), side = helix.radii, across(helix.axis)[0]
    line = helix.origin + np.outer(np.linspace(*helix.heights, 101), helix.axis)
    radii = inner + (outer - inner) * np.linspace(-1.1, 1.1, 12)
    return all(form.contains(line + radius * side).mean() < _SOLID for radius in radii)


def _is_misfit(hole: Round, shaft: Round, host: Form, guest: Form, host_from_guest: Pose) -> bool:
    """Whether its place along the shaft shows a hole of a thread's size to be merely too small."""
    diameter, screw = 2 * shaft.radii[1], _screw_at(guest, shaft)
    heights = np.array(shaft.heights)
    ends = (host_from_guest.apply_all(shaft.origin + np.outer(heights, shaft.axis)) - hole.origin) @ hole.axis
    beyond = np.abs(ends - np.mean(hole.heights)) - np.ptp(hole.heights) / 2
    if _is_plain(guest) and _is_plain(host) and _is_wheel(host, hole) and beyond.min() > _AXLE * diameter:
        return True
    if not (screw and screw.kind == "screw") or screw.headless or hole.lead or _fastener(host):
        return False
    # A screw of the next size up, whose head sits on what it is to clamp.
    tip = (screw.part_from_axis.apply((0.0, 0.0, screw.thread[0])) - shaft.origin) @ shaft.axis
    at_tip, at_head = beyond[np.argsort(np.abs(heights - tip))]
    clamped = abs(at_head) < _LEAST_NUT * diameter and at_tip > diameter / 2
    return clamped and is_clearance(2 * hole.radii[1], under_head=True)


def _is_unthreaded(guest: Body, shaft: Round, shared: float) -> bool:
    """Going by its name."""
    if called(guest.name) is not Called.AXLE:
        return called(guest.name) is Called.PIN
    arms = guest.form.mesh.vertices - shaft.origin
    headless = np.linalg.norm(np.cross(arms, shaft.axis), axis=1).max() < _SHANK * shaft.radii[1]
    if headless:
        return bool(np.ptp(shaft.heights) > _EVEN * np.ptp(arms @ shaft.axis))
    return bool(shared > np.ptp(arms @ shaft.axis) / 2)  # else only its end is in the hole


def _in_holes(host: Body, guest: Body, touch: float) -> Iterator[Feature]:
    """The guest's ring comes first. A tap hole that it only passes counts if it sits in one alike."""
    host_from_guest = host.pose.inverse() @ guest.pose
    found, seated, names = [], set(), (called(host.name), called(guest.name))
    named = names[0] in (Called.THREADED, Called.LEAD_SCREW) or Called.THREADED <= names[1] < Called.SCREW
    for hole, shaft, offset, shared in _coaxial(host.form, guest.form, host_from_guest):
        kind = _kind(hole, shaft, offset, touch, (host.form, guest.form), named)
        if (
            Called.LEAD_SCREW in names
            and offset < touch
            and is_trapezoidal(2 * shaft.radii[1], 2 * hole.radii[1])
        ):
            kind = kind or "thread"
        if (
            kind == "thread"
            and not (named or names[1] is Called.SCREW)
            and _is_headed_shaft(hole, shaft, host.form, guest.form)
        ):
            continue
        if kind == "thread" and _is_misfit(hole, shaft, host.form, guest.form, host_from_guest):
            continue
        if kind and not (kind == "thread" and _is_unthreaded(guest, shaft, shared) and is_plain(guest, host)):
            key = (shaft.radii, round(hole.radii[1] / touch))
            found.append((key, kind, hole, shaft, offset))
            # What only abuts a hole is not in it, whichever way the rounding goes.
            engaged = shared > min(_ENGAGED * shaft.radii[1], np.ptp(hole.heights) / 2)
            seated |= {key} if engaged or _is_captive(guest.form, hole, shaft, shared) else set()
    for tapered in (
        () if seated else taper_threads(host.form, guest.form, _screws(guest.form), host_from_guest)
    ):
        yield Feature("thread", shaft_zone(host.form, guest.form, *tapered, 0.0, close=False))
    for key, kind, hole, shaft, offset in found:
        if key in seated or kind == "press fit":
            zone = shaft_zone(host.form, guest.form, hole, shaft, offset, close=kind == "press fit")
            if hole.lead and shaft.lead:
                zone = Zone(
                    zone.rings,
                    (run_outs(guest.form, zone.rings[0], *shaft.radii, abs(shaft.lead)), zone.liners[1]),
                )
            if zone.liners[1] or kind == "press fit":  # else the thread would cut the whole wall away
                yield Feature(kind, zone)


def faceted_fits(first: Body, second: Body, touch: float) -> Iterator[Zone]:
    """Where a shaft fits the circle through its bore's corners, so that only facets overlap."""
    for host, guest in ((first, second), (second, first)):
        for hole, shaft, offset, shared in _coaxial(host.form, guest.form, host.pose.inverse() @ guest.pose):
            plain = not (hole.lead or shaft.lead)
            if plain and shared > 0 and shaft.radii[1] + offset - hole.radii[1] < touch / 2:
                zone = shaft_zone(host.form, guest.form, hole, shaft, offset, close=True)
                yield zone.swapped() if host is first else zone


def has_narrow_mouth(host: Body, guest: Body) -> bool:
    """Whether a hole ahead of a shaft is too small for it, but by so little that relief would let it pass."""
    sag = float(host.form.sag.max())
    return any(
        shared <= 0 and most_press(2 * hole.radii[1]) / 2 < shaft.radii[1] - hole.radii[1] < 2 * sag
        for hole, shaft, _, shared in _coaxial(host.form, guest.form, host.pose.inverse() @ guest.pose)
        if not (hole.lead or shaft.lead)
    )


def _coaxial(host: Form, guest: Form, host_from_guest: Pose) -> Iterator[tuple[Round, Round, float, float]]:
    """Holes and shafts that reach their walls, with how far off centre each is and the length they share."""
    shafts = [each for each in rounds_of(guest) if not each.inside]
    if not shafts:
        return
    origins = host_from_guest.apply_all(np.array([each.origin for each in shafts]))
    axes = np.array([each.axis for each in shafts]) @ host_from_guest.matrix()[:3, :3].T
    radii = np.array([each.radii[1] for each in shafts])
    for hole in (each for each in rounds_of(host) if each.inside):
        ends = hole.origin + np.outer(hole.heights, hole.axis)
        arms = ends[:, None] - origins
        offsets = np.linalg.norm(np.cross(arms, axes), axis=2).max(axis=0)
        near = (offsets < 0.2 * radii) & (radii > hole.radii[0]) & (radii < 1.6 * hole.radii[1])
        for row in np.flatnonzero(near & (np.abs(axes @ hole.axis) > 0.999)):
            low, high = np.sort(arms[:, row] @ axes[row])
            shared = min(high, shafts[row].heights[1]) - max(low, shafts[row].heights[0])
            yield hole, shafts[row], float(offsets[row]), float(shared)


def _kind(
    hole: Round, shaft: Round, offset: float, touch: float, forms: tuple[Form, Form], named: bool
) -> Kind | None:
    radius = shaft.radii[1]
    if (hole.lead and shaft.shank) or (hole.shank and shaft.lead):
        return None
    if hole.lead or shaft.lead:
        depth = max(each.radii[1] - each.radii[0] for each in (hole, shaft) if each.lead)
        if hole.lead and shaft.lead and abs(hole.lead / shaft.lead - 1) > 0.03:
            return None
        if hole.lead:
            fits = (
                hole.radii[0] + 0.1 * depth < radius < hole.radii[1] + (0.2 if shaft.lead else 0.35) * depth
            )
        else:
            fits = shaft.radii[0] - 0.35 * depth < hole.radii[1] < radius - 0.1 * depth
        coils = (each.lead and _is_coil(form, each) for form, each in zip(forms, (hole, shaft), strict=True))
        return "thread" if fits and offset < 0.35 * depth and not any(coils) else None
    oversize = radius - hole.radii[1]
    if oversize < touch / 2:
        return None
    if 2 * (oversize + offset) <= _MEASURED * most_press(2 * hole.radii[1]):
        return "press fit"
    diameters = (2 * radius, 2 * hole.radii[1])
    if offset > max(touch, _OFF_CENTRE * radius) or not thread_size(*diameters, fastener=True):
        return None
    return "thread" if _is_thread(hole, shaft, *forms, named) else None
