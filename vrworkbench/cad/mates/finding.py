"""From an assembly's meshes and poses to its mates."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.mates.balls import ball_fit
from vrworkbench.cad.mates.bearings import Unit, empty_races, find_bearings
from vrworkbench.cad.mates.belts import with_belts
from vrworkbench.cad.mates.bodies import Body, Form, Neighbourhood
from vrworkbench.cad.mates.contacts import Contact, find_contact
from vrworkbench.cad.mates.cycloids import with_cycloids
from vrworkbench.cad.mates.eccentrics import without_pockets
from vrworkbench.cad.mates.exits import depth_needed, guide_through_holes
from vrworkbench.cad.mates.fits import Drive, MateCandidate
from vrworkbench.cad.mates.flat_fits import flat_fit
from vrworkbench.cad.mates.gears import gear_fit
from vrworkbench.cad.mates.guides import find_carriages
from vrworkbench.cad.mates.linkage import Clusters
from vrworkbench.cad.mates.mechanism import Mechanism, decide
from vrworkbench.cad.mates.missing_pins import missing_pins
from vrworkbench.cad.mates.round_fits import TAPPED, profile, round_fits
from vrworkbench.cad.mates.seals import with_seals
from vrworkbench.cad.mates.sliders import with_sliders
from vrworkbench.cad.mates.valves import with_balls_on_stems, without_valve_seats
from vrworkbench.cad.progress import counted
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import across, unit
from vrworkbench.scene.mechanisms import Band, Bearing, Coupling
from vrworkbench.scene.model import Mate, MateKind, Part
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import from_axes
from vrworkbench.spatial.vectors import vector

FINDER_VERSION = 157  # of the cache: raise it when the same meshes give other findings
_PAIRS_PER_PART = 60  # on average; more means that the parts lie in a heap
_END_FLOAT = 2.5  # in radii; with less room than this, a shaft that cannot come out is a hinge


class Findings(msgspec.Struct, frozen=True):
    base: str
    mates: list[Mate]
    couplings: list[Coupling]
    bearings: list[Bearing]
    unborne: list[Mate]  # for gears that have no frame at all; the first part is nameless, and is the world
    fastened: list[list[str]]  # groups that move as one
    detached: list[str]  # one part of each group that touches nothing connected to the base
    heaped: bool  # so many parts overlap that no mates were looked for
    drop: float  # how far below the assembly a pin must go, to come out by its only way


def find_mates(parts: Sequence[Part], meshes: Sequence[Mesh], base: str | None = None) -> Findings:
    forms = {mesh: Form(mesh) for mesh in dict.fromkeys(meshes)}
    bodies = [Body(number, part.name, forms[meshes[number]], part.pose) for number, part in enumerate(parts)]
    around = Neighbourhood(bodies)
    pairs = around.pairs(_PAIRS_PER_PART * len(bodies))
    units = find_bearings(bodies, pairs, around) if pairs else []
    contacts, fits = _fits(pairs or [], units)
    fits, contacts = with_belts(with_seals(without_valve_seats(without_pockets(fits), contacts)), contacts)
    if pairs is not None:
        fits += missing_pins(
            [body for body in bodies if all(body not in u.inside for u in units)], fits, around
        )
    fits = with_sliders(with_balls_on_stems(fits), contacts)
    fits = find_carriages(bodies, with_cycloids(fits, around), contacts)
    mechanism = decide(bodies, fits, contacts, next((body for body in bodies if body.name == base), None))
    guide_through_holes(mechanism, around)
    extra, detached = _connect(bodies, mechanism, contacts)
    joints = [fit for fit in mechanism.fits if not fit.drive] + extra
    drives = [fit for fit in mechanism.fits if fit.drive]
    return Findings(
        base=mechanism.base.name,
        mates=[_mate(name, fit, mechanism) for name, fit in _named(joints)],
        couplings=[_coupling(name, fit, fit.drive) for name, fit in _named(drives) if fit.drive],
        bearings=[
            Bearing(u.rings[0].name, tuple(body.name for body in (*u.rings, *u.inside))) for u in units
        ],
        unborne=[_unborne(fit, mechanism) for fit in mechanism.unborne],
        fastened=[[bodies[number].name for number in group] for group in mechanism.fastened],
        detached=[body.name for body in dict.fromkeys((*detached, *mechanism.unmounted()))],
        heaped=pairs is None,
        drop=depth_needed(mechanism, min(body.box[0, 2] for body in bodies)),
    )


def _fits(pairs: list[tuple[Body, Body]], units: list[Unit]) -> tuple[list[Contact], list[MateCandidate]]:
    contacts, fits = [], [fit for each in units for fit in each.fits()]
    inside = {body for each in units for body in each.inside}
    rings = {frozenset(each.rings) for each in units}
    for small, large in counted(pairs, "Finding mates", "pairs"):
        if small in inside or large in inside or frozenset((small, large)) in rings:
            continue
        contact, found = _fits_of(small, large)
        contacts += [contact] if contact else []
        fits += found
    return contacts, fits


def _fits_of(small: Body, large: Body) -> tuple[Contact | None, list[MateCandidate]]:
    contact = find_contact(small, large)
    found = round_fits(small, large, contact)
    found = found or ([] if contact and contact.patches else empty_races(small, large))
    if contact is None:
        return None, found
    if not any(fit.play > TAPPED and not fit.split for fit in found) and not _is_flat(contact):
        # A screw in a hole that is drawn too small could only be a spline, and then has teeth itself.
        sunk = any(not fit.split and fit.second is small for fit in found) and not small.form.rings
        found = [gears] if not sunk and (gears := gear_fit(small, large)) else found
    if all(fit.kind == "round" and fit.spans[1] - fit.spans[0] < 2 * fit.radius for fit in found):
        found = [ball] if (ball := ball_fit(contact)) else found
    return contact, found or list(filter(None, [flat_fit(contact)]))


def _is_flat(contact: Contact) -> bool:
    """Whether the parts face each other only across a few planes, which teeth never do."""
    planes = np.array([patch.normal for patch in contact.patches if not patch.curved][:4]).reshape(-1, 3)
    on = (contact.facing[1] @ planes.T > 0.999).any(axis=1)
    return on.size > 50 and bool(on.all())


def _named(fits: list[MateCandidate]) -> Iterator[tuple[str, MateCandidate]]:
    names: Counter[str] = Counter()
    for fit in fits:
        name = f"{fit.first.name} + {fit.second.name}"
        names[name] += 1
        yield name if names[name] == 1 else f"{name} #{names[name]}", fit


def _connect(
    bodies: list[Body], mechanism: Mechanism, contacts: list[Contact]
) -> tuple[list[MateCandidate], list[Body]]:
    """Hold each loose group by its closest contact. Returns those fits, and the groups that have none."""
    connected = Clusters(len(bodies))
    for fit in (fit for fit in mechanism.fits if mechanism.unborne or not fit.drive):
        connected.absorb(fit.first.number, fit.second.number)
    for stand in mechanism.stands:
        connected.absorb(mechanism.stands[0].number, stand.number)

    def rank(contact: Contact) -> tuple[bool, bool, float]:
        on_pin = bool({contact.small, contact.large} & mechanism.pins)
        return (
            contact.gap > contact.tolerance,
            on_pin,
            contact.gap if contact.gap > contact.tolerance else -contact.area,
        )

    extra = []
    for contact in sorted(contacts, key=rank):
        if connected[contact.small.number] != connected[contact.large.number]:
            connected.absorb(contact.large.number, contact.small.number)
            extra.append(
                MateCandidate("seat", contact.large, contact.small, contact.point, np.eye(3)[2], contact.area)
            )
    loose = [group for group in connected.groups() if mechanism.base.number not in group]
    return extra, [mechanism.base_of(group) for group in loose]


def frame_at(point: Floats, direction: Floats, side: Floats | None = None) -> Pose:
    """Its z is `direction`, and its x is towards `side`."""
    x, y = across(direction)
    if side is not None:
        y = unit(np.cross(direction, side))
        x = np.cross(y, direction)
    return Pose(vector(point), from_axes(vector(x), vector(y), vector(direction)))


def _mate(name: str, fit: MateCandidate, mechanism: Mechanism) -> Mate:
    world_from_mate = frame_at(fit.point, fit.direction, fit.opening if fit.split else None)
    frames = (fit.first.pose.inverse() @ world_from_mate, fit.second.pose.inverse() @ world_from_mate)
    back, out = np.where(fit.open, fit.apart, 0.0).tolist()
    stroke = (0.0, 0.0)
    if fit.strokes:
        # Files often let a piston run a little way into its cylinder head.
        back, out = np.minimum(fit.apart, np.array(fit.room) + 0.25 * fit.radius).tolist()
        low, high = np.minimum(fit.stroke or np.inf, (0.95 * back, 0.95 * out)).tolist()
        stroke = (-low, high)
    elif fit.split:
        back = out = 0.0  # it lifts off
    elif not any(fit.open) and (fit.slide > _END_FLOAT * fit.radius or _is_bayonet(fit)):
        back, out = fit.room  # shut in, like a piston in a closed cylinder, but with room to slide
    kind: MateKind = "fixed"
    if fit.kind == "prismatic":
        kind = "slider" if back or out else "fixed"
    elif fit.kind == "ball":
        kind = "ball"
    elif fit.kind == "round":
        kind = "cylindrical" if back or out else "fixed" if fit.keyed else "hinge"
    if fit.missing and kind == "hinge":
        back = out = fit.radius  # it parts only along its axis, as it would with a pin
    either_way = kind == "cylindrical" and fit.second in mechanism.pins and not fit.flats
    return Mate(
        name=name,
        kind=kind,
        parts=(fit.first.name, fit.second.name),
        frames=frames,
        travel=(-back, out),
        stroke=stroke,
        keyed=fit.keyed and kind == "cylindrical",
        engage_distance=1.3 * fit.lead_in if fit.lead_in > 0.02 * fit.second.size else None,
        reversible=either_way and profile(fit.second, fit.point, fit.direction).symmetric,
        breakable=not fit.bearing,
        radius=0.0 if fit.kind == "seat" else float(f"{fit.radius:.4g}"),
        split=fit.split and kind == "hinge",
        spindle=_spindle(fit) if fit.spindle else None,
        unsure=fit.unsure,
    )


def _is_bayonet(fit: MateCandidate) -> bool:
    """Whether it is a plug with lugs, which has room to be pushed out of their detents."""
    if fit.kind != "round" or fit.keyed or fit.slide < 0.15 * fit.radius or not fit.stopped:
        return False
    shape = profile(fit.second, fit.point, fit.direction)
    return shape.balanced and not shape.revolved and shape.reach < 2 * fit.radius


def _unborne(fit: MateCandidate, mechanism: Mechanism) -> Mate:
    mate = _mate("", fit, mechanism)
    return replace(mate, parts=("", mate.parts[1]), frames=(fit.first.pose @ mate.frames[0], mate.frames[1]))


def _spindle(fit: MateCandidate) -> Band:
    margin = 0.1 * fit.radius
    return 0.0, 1.2 * fit.radius, fit.spans[2] - margin, fit.spans[3] + margin


def _coupling(name: str, fit: MateCandidate, drive: Drive) -> Coupling:
    first, second = (
        each.first.pose.inverse() @ frame_at(each.point, each.direction, arc[0] if arc else None)
        for each, arc in zip(drive.axles, drive.arcs, strict=True)
    )
    arcs = tuple(round(math.degrees(arc[1]), 1) if arc else 360.0 for arc in drive.arcs)
    return Coupling(
        name=name,
        kind=drive.kind,
        parts=(fit.first.name, fit.second.name),
        frames=(first, second),
        ratio=drive.rate if drive.kind == "gear" else 0.0,
        lead=float(f"{drive.rate * math.tau * {'gear': 0, 'rack': 1, 'screw': -1}[drive.kind]:.6g}") + 0.0,
        teeth=drive.teeth,
        bands=tuple(tuple(float(f"{value:.4g}") for value in band) for band in drive.bands),  # type: ignore[misc]
        arcs=arcs if min(arcs) < 360 else (),
        pins=tuple(pin.name for pin in drive.pins),
        belt=drive.belt.name if drive.belt else "",
        unsure=fit.unsure,
    )
