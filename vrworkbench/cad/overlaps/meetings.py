"""How two parts meet at given poses: their overlap with its kind, and what contact must allow them."""

from collections.abc import Iterator, Sequence

import numpy as np

from vrworkbench.cad.overlaps.depth import Overlap, find_overlap, touching_depth
from vrworkbench.cad.overlaps.features import (
    faceted_fits,
    features_between,
    has_narrow_mouth,
    have_threads,
    holds_captive,
    stated_press,
)
from vrworkbench.cad.overlaps.model import PRESS_DEPTH, Kind, MeasuredOverlap, Meeting
from vrworkbench.cad.overlaps.solids import Body, Mask, neighbours
from vrworkbench.cad.overlaps.splines import is_pressed_spline
from vrworkbench.errors import InputError
from vrworkbench.geometry.allowances import Allowance, Zone
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.tuning import GIVE
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import vector

MAX_PAIRS = 500_000
_MOST_POINTS = 1500


def near_pairs(bodies: Sequence[Body], source: str) -> Iterator[tuple[Body, Body]]:
    count = 0
    for body, others in neighbours([body for body in bodies if len(body.form.surface.faces)], reach=1e-4):
        later = [other for other in others if other.number > body.number]
        if (count := count + len(later)) > MAX_PAIRS:
            raise InputError(
                f"{source}: over {MAX_PAIRS:,} pairs of parts have boxes that overlap, which is the limit. "
                "If the parts lie in one heap, give them their places; or check a sub-assembly at a time."
            )
        yield from ((body, other) for other in later)


def classify(
    first: Body, second: Body, tolerance: float | None = None
) -> tuple[MeasuredOverlap | None, list[Zone]]:
    """An interference if any of the overlap is outside the features that may have one; else the deepest."""
    whole = find_overlap(first, second, tolerance)
    if whole is None:
        return (_light_press(first, second) if tolerance is None else None), []
    round_parts, touch = first.part.mesh and second.part.mesh, touching_depth(first, second, None)
    features = features_between(first, second, touch) if round_parts else []
    zones = [feature.zone for feature in features]

    def within(zone: Zone, points: Floats) -> Mask:
        return zone.rings[0].holds(first.inward(points)) & zone.rings[1].holds(second.inward(points))

    def counted(points: Floats) -> Mask:
        return np.asarray(~np.any([within(zone, points) for zone in zones], axis=0))

    rest: Overlap | None = find_overlap(first, second, tolerance, counted) if zones else whole
    if rest and round_parts and tolerance is None:
        # Where facets lie irregularly, their sag can be underestimated.
        fits = list(faceted_fits(first, second, touch))
        if any(within(zone, rest.point[None])[0] for zone in fits):
            zones += fits
            rest = find_overlap(first, second, tolerance, counted)
    # A key is pressed in as a pin is. What is so slight is tolerated where it was drawn.
    slight = (
        rest
        and round_parts
        and (rest.depth <= 0.51 * PRESS_DEPTH or is_pressed_spline(first, second, rest.point, rest.depth))
    )
    if rest and not (slight and features):
        kind: Kind = "press fit" if slight else "interference"
        return MeasuredOverlap(kind, rest.depth, vector(first.inward(rest.point))), zones
    if not features:
        return None, zones
    deepest = max(features, key=lambda feature: bool(within(feature.zone, whole.point[None])[0]))
    return MeasuredOverlap(deepest.kind, whole.depth, vector(first.inward(whole.point))), zones


def _light_press(first: Body, second: Body) -> MeasuredOverlap | None:
    """One too slight to tell from touching on the meshes, where the CAD file states both radii."""
    found = stated_press(first, second) if first.form.mesh.rounds and second.form.mesh.rounds else None
    return found and MeasuredOverlap("press fit", found[0], vector(first.inward(found[1])))


def meeting(first: Body, second: Body) -> Meeting:
    overlap, zones = classify(first, second)
    if overlap is None and (have_threads(first, second) or holds_captive(first, second)):
        zones += [each.zone for each in features_between(first, second, touching_depth(first, second, None))]
    interferes = overlap is not None and overlap.kind == "interference"
    relieved = [
        _needs_relief(own, other) and not (interferes and overlap and _hides(own, first, overlap))
        for own, other in ((first, second), (second, first))
    ]
    for side, (own, other) in enumerate(((first, second), (second, first))):
        if relieved[side] and overlap is None and has_narrow_mouth(own, other):
            # Only the bore that it is in is opened out.
            fits = list(faceted_fits(first, second, touching_depth(first, second, None)))
            relieved[side], zones = not fits, list(dict.fromkeys((*zones, *fits)))
    allowance = Allowance(tuple(zones), (relieved[0], relieved[1]))
    if interferes:
        return Meeting(overlap, allowance)
    pair = Pair(first.form.mesh, second.form.mesh, allowance)
    return Meeting(overlap, allowance, rough=pair.crossing(second.pose.inverse() @ first.pose) is not None)


def _hides(own: Body, first: Body, overlap: MeasuredOverlap) -> bool:
    """Whether relief could hide an interference, which is on hollow facets and not much over their sag."""
    point = own.inward(first.outward(np.array([overlap.point])))
    slight = overlap.depth < 3 * own.form.sag.max()
    return bool(slight and own.form.from_hollows(point)[0] <= 1.1 * overlap.depth)


def _needs_relief(own: Body, other: Body) -> bool:
    """Whether the other comes within the curve that its hollow facets stand for, or would if it turned."""
    sag = own.form.sag
    if sag.max() < GIVE:
        return False
    surface, hollow = own.form.surface, np.flatnonzero(sag >= GIVE)
    reach = float(sag.max())
    corners = other.form.surface.vertices[_some_near(other.outward(other.form.surface.vertices), own, reach)]
    distances, faces, _ = own.form.tree.nearest(own.inward(other.outward(corners)), reach)
    if ((distances < sag[faces]) & (sag[faces] >= GIVE)).any():
        return True
    middles = own.outward(surface.vertices[surface.faces[hollow]].mean(axis=1))
    rows = _some_near(middles, other, reach)
    return bool((other.form.tree.nearest(other.inward(middles[rows]), reach)[0] < sag[hollow[rows]]).any())


def _some_near(points: Floats, body: Body, reach: float) -> np.ndarray:
    rows = np.flatnonzero(((points > body.box[0] - reach) & (points < body.box[1] + reach)).all(axis=1))
    return rows[:: len(rows) // _MOST_POINTS + 1]
