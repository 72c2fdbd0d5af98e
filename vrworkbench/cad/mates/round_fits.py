"""Shafts in bores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.mates.bodies import Body, Form
from vrworkbench.cad.mates.contacts import Contact, free_run
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.tubes import about_axis, rough_tubes
from vrworkbench.geometry.surface import across, dots, unit
from vrworkbench.spatial.pose import Floats

# A bore's radius less its shaft's, as shares of the shaft's.
TAPPED = -0.3
SNUG = 0.04
LOOSE = 0.26
RATTLING = 0.6
NO_BORE = -1.0

_ALIGNED = np.cos(np.radians(2))
_CROOKED = np.cos(np.radians(6))
_OFF_CENTRE = 0.05
WHOLE = np.radians(290)
_HALF = np.radians(190)
_OBLIQUE = np.cos(np.radians(18))
_CORNER = 0.13  # how far a hexagon's corner stands out, so that it cannot turn in a pocket
_PIN_HEAD = 2.8  # a pin reaches no farther from its axis than this many radii
_MAX_AXES = 3
_MAX_PROBED = 5
_SPOKES = 12
_LEVELS = 48


class _Match(NamedTuple):
    hub: Body
    shaft: Body
    point: Floats
    direction: Floats
    radius: float
    play: float
    band: tuple[float, float]  # the radii between which the two surfaces lie
    hub_ends: Floats
    shaft_ends: Floats
    area: float
    opening: Floats | None = None  # of half a bore


@dataclass(frozen=True)
class Profile:
    """A part's outline about an axis."""

    low: float
    high: float
    reach: float
    balanced: bool  # about the axis
    centred: bool  # and it reaches out all round, as a wheel does
    symmetric: bool  # the same end for end
    revolved: bool  # turning it changes nothing


def profile(body: Body, point: Floats, direction: Floats) -> Profile:
    own, direction = body.own_axis(point, direction)
    shift = float(own @ direction)
    foot = own - shift * direction
    key = np.rint(np.append(foot / body.size, direction) * 2000).astype(int).tobytes()
    if key not in body.form.profiles:
        body.form.profiles[key] = _profile(body.form, foot, direction)
    found: Profile = body.form.profiles[key]
    return replace(found, low=found.low - shift, high=found.high - shift)


def _profile(form: Form, point: Floats, direction: Floats) -> Profile:
    heights, radii = about_axis(form.mesh.vertices, point, direction)
    low, high, reach = float(heights.min()), float(heights.max()), float(radii.max())
    weights, frame = form.weights, across(direction)
    flat = (form.points - point) @ frame.T
    facing = form.normals @ frame.T
    sideways = np.abs(flat[:, 0] * facing[:, 1] - flat[:, 1] * facing[:, 0]) > 0.25 * np.hypot(*flat.T)
    balanced = bool(np.linalg.norm(weights @ flat) < 0.08 * reach * weights.sum())
    centred = balanced and bool((np.abs([flat.min(axis=0), flat.max(axis=0)]) > 0.8 * reach).all())
    # Compare the widest radius in each slice with that in its mirror image.
    slices = (np.abs(2 * heights - low - high) / (high - low + 1e-300) * 20.3).astype(int)
    outlines = np.zeros((2, 21))
    np.maximum.at(outlines, ((2 * heights > low + high).astype(int), slices), radii)
    return Profile(
        low,
        high,
        reach,
        balanced,
        centred,
        centred and bool(np.abs(outlines[0] - outlines[1])[1:].max() < 0.02 * reach),
        bool(weights @ sideways < 0.02 * weights.sum()),
    )


def is_pin(fit: MateCandidate) -> bool:
    """Whether the second part is little but this shaft: a pin, a bolt, an axle, a piston."""
    if fit.kind != "round" or np.median(np.ptp(fit.second.form.box, axis=0)) > max(
        20 * fit.radius, 2 * sum(fit.apart)
    ):
        return False
    outline = profile(fit.second, fit.point, fit.direction)
    return outline.centred and outline.reach < _PIN_HEAD * fit.radius


def round_fits(small: Body, large: Body, contact: Contact | None) -> list[MateCandidate]:
    """One fit for each axis that the parts share."""
    matches = _coaxial(small, large, LOOSE) + _coaxial(large, small, LOOSE)
    touching = contact is not None and contact.gap < contact.tolerance
    matches = [match for match in matches if touching or match.play > -SNUG]
    if not matches and contact:
        matches = _probed(small, large, _near(small.tubes, large)) or _probed(
            large, small, _near(large.tubes, small)
        )
    if not matches and contact:
        matches = _probed(small, large, rough_tubes(*contact.facing, small.samples()[:2]))
    if not matches and touching:
        # Between parts that touch, even a rattling pin is meant as their joint.
        matches = _coaxial(small, large, RATTLING) + _coaxial(large, small, RATTLING)
    if not matches and touching:
        matches = _coaxial(large, small, LOOSE, crooked=True)
    matches = [match for match in matches if touching or match.play > -SNUG]
    axes: list[list[_Match]] = []
    for match in sorted(matches, key=lambda match: -match.area / (1 + 20 * max(match.play, 0))):
        for axis in axes:
            offset = about_axis(match.point[None], axis[0].point, axis[0].direction)[1][0]
            if abs(match.direction @ axis[0].direction) > _ALIGNED and offset < 0.2 * min(
                match.radius, axis[0].radius
            ):
                axis.append(match)
                break
        else:
            # Shafts that cross could never have been put in, so only parallel ones count.
            if not axes or abs(match.direction @ axes[0][0].direction) > _ALIGNED:
                axes.append([match])

    def off_the_fits(points: Floats) -> np.ndarray:
        counts = np.ones(len(points), bool)
        for match in (match for axis in axes[:32] for match in axis):
            radii = about_axis(points, match.point, match.direction)[1]
            counts &= (radii < 0.97 * match.band[0]) | (radii > 1.03 * match.band[1])
        return counts

    if not axes:
        return []
    main = axes[0][0]
    runs = [
        free_run(small, large, sign * main.direction, off_the_fits, 0.03 * main.radius**2) for sign in (-1, 1)
    ]
    fits = [_fit(axis) for axis in axes[:_MAX_AXES]]
    for fit in fits:
        way = int(np.sign(fit.direction @ main.direction)) * (1 if fit.second is small else -1)
        (back, back_sunk), (out, out_sunk) = runs[::way]
        fit.room = (0.0 if back_sunk else back, 0.0 if out_sunk else out)
        if not any(fit.open):  # the overlap may be the file's mistake
            fit.room = (back, out)
        fit.flats = len(axes) == 1 and contact is not None and _has_flats(fit, contact)
    return fits


def _has_flats(fit: MateCandidate, contact: Contact) -> bool:
    """Whether a flat on the shaft, or the side of a key, bears on the hub."""
    for patch in contact.patches:
        if (
            not patch.curved
            and abs(patch.normal @ fit.direction) < 0.02
            and -SNUG * fit.radius < patch.gap < _CORNER * fit.radius
        ):
            # A stray facet of the round face looks straight at the axis; some of a true flat does not.
            radii = about_axis(patch.points, fit.point, fit.direction)[1]
            if (np.abs((patch.points - fit.point) @ patch.normal) < _OBLIQUE * radii).any():
                return True
    return False


def _fit(matches: list[_Match]) -> MateCandidate:
    main = matches[0]
    apart = np.zeros(2)
    for match in matches:
        hub, shaft = ((ends - main.point) @ main.direction for ends in (match.hub_ends, match.shaft_ends))
        if match.shaft is not main.shaft:
            hub, shaft = shaft, hub
        apart = np.maximum(apart, (shaft.max() - hub.min(), hub.max() - shaft.min()))
    fit = MateCandidate(
        "round", main.hub, main.shaft, main.point, main.direction, sum(match.area for match in matches)
    )
    fit.radius, fit.play, fit.split = (
        main.radius,
        main.play,
        all(match.opening is not None for match in matches),
    )
    fit.opening = main.opening
    alike = [match for match in matches if match.shaft is main.shaft]
    surfaces = [
        np.concatenate([match.hub_ends for match in alike]),
        np.concatenate([m.shaft_ends for m in alike]),
    ]

    if is_pin(fit):  # it is clear only when its tips are, chamfers and all
        outline = profile(main.shaft, main.point, main.direction)
        ends = [match.hub_ends for match in matches if match.shaft is main.shaft]
        hub = (np.concatenate(ends) - main.point) @ main.direction
        apart = np.maximum(apart, (outline.high - hub.min(), hub.max() - outline.low))
        fit.point = main.point + main.direction * (outline.low + outline.high) / 2
    fit.apart = (float(apart[0]), float(apart[1]))
    hub, shaft = ((ends - fit.point) @ fit.direction for ends in surfaces)
    fit.spans = (float(hub.min()), float(hub.max()), float(shaft.min()), float(shaft.max()))
    return fit


def _ends(tube: np.ndarray) -> Floats:
    ends: Floats = tube["centre"] + np.outer((-0.5, 0.5), tube["direction"]) * tube["length"]
    return ends


def _near(tubes: np.ndarray, body: Body) -> np.ndarray:
    margins = (tubes["length"] / 2 + tubes["radius"])[:, None]
    close: np.ndarray = tubes[
        ((tubes["centre"] > body.box[0] - margins) & (tubes["centre"] < body.box[1] + margins)).all(axis=1)
    ]
    return close


def _coaxial(hub: Body, shaft: Body, most_play: float, crooked: bool = False) -> list[_Match]:
    """A `crooked` fit is a bolt that the file has put in a hole a few degrees out."""
    bores = _near(hub.tubes[hub.tubes["inside"]], shaft)
    matches = []
    for tube in _near(shaft.tubes[~shaft.tubes["inside"]], hub) if len(bores) else ():
        radius, direction = float(tube["radius"]), tube["direction"]
        plays = bores["radius"] / radius - 1
        heights = (bores["centre"] - tube["centre"]) @ direction
        lows = np.maximum(heights - bores["length"] / 2, -tube["length"] / 2)
        highs = np.minimum(heights + bores["length"] / 2, tube["length"] / 2)
        middles = tube["centre"] + np.outer((lows + highs) / 2, direction)
        arms = middles - bores["centre"]
        offsets = np.linalg.norm(arms - dots(arms, bores["direction"])[:, None] * bores["direction"], axis=1)
        coverages = np.minimum(bores["coverage"], tube["coverage"])
        fitting = np.abs(bores["direction"] @ direction) > (_CROOKED if crooked else _ALIGNED)
        fitting &= (plays > (-SNUG if crooked else TAPPED)) & (plays < most_play)
        fitting &= offsets < radius * ((0.6 if crooked else _OFF_CENTRE) + plays.clip(0))
        if crooked:
            fitting &= (coverages > WHOLE) & (highs - lows > radius) & (tube["length"] > 4 * radius)
        # A short run of heavy interference is two faces that the file has pushed into each other.
        fitting &= highs - lows > radius * np.where(plays < TAPPED / 2, 0.4, 0.02)
        fitting &= (np.abs(plays) < SNUG) | ((bores["coverage"] > WHOLE) & (coverages > np.pi))
        for index in np.flatnonzero(fitting):
            bore, offset = bores[index], offsets[index]
            if plays[index] < -SNUG and _within_a_bore(shaft, tube, bore, middles[index]):
                continue
            opening = _opening(hub, bore) if bore["coverage"] < _HALF else None
            if opening is not None and _ends_a_slot(hub, bore, opening):
                continue
            band = (
                min(bore["facet_radius"], tube["facet_radius"]) - offset,
                max(bore["radius"], radius) + offset,
            )
            area = coverages[index] * radius * (highs - lows)[index]
            matches.append(
                _Match(
                    hub,
                    shaft,
                    middles[index],
                    direction,
                    radius,
                    float(plays[index]),
                    band,
                    _ends(bore),
                    _ends(tube),
                    area,
                    opening,
                )
            )
    return matches


def _within_a_bore(shaft: Body, tube: np.ndarray, bore: np.ndarray, middle: Floats) -> bool:
    """Whether the shaft is a sleeve that the other part's bore lies within, as a piston's does in a liner."""
    hollows = shaft.tubes[shaft.tubes["inside"] & (shaft.tubes["radius"] > 0.99 * bore["radius"])]
    heights, offsets = about_axis(hollows["centre"], middle, tube["direction"])
    return bool(((offsets < 0.2 * tube["radius"]) & (np.abs(heights) < hollows["length"] / 2)).any())


def _opening(hub: Body, bore: np.ndarray) -> Floats:
    radius, angles = float(bore["radius"]), np.arange(2 * _SPOKES) * np.pi / _SPOKES
    spokes = np.column_stack((np.cos(angles), np.sin(angles))) @ across(bore["direction"])
    walled = hub.cast(np.tile(bore["centre"], (len(spokes), 1)), spokes).distance < 1.2 * radius
    return -unit(spokes[walled].sum(axis=0) if walled.any() and not walled.all() else spokes[0])


def _ends_a_slot(hub: Body, bore: np.ndarray, way: Floats) -> bool:
    """Whether a half bore leads on between walls, so that a pin could travel from it."""
    radius, side = float(bore["radius"]), np.cross(bore["direction"], way)
    walls = hub.cast(np.tile(bore["centre"] + 1.5 * radius * way, (2, 1)), np.array([side, -side]))
    return bool(((walls.distance < 1.6 * radius) & (walls.facing < 0)).all())


def _probed(owner: Body, other: Body, tubes: np.ndarray) -> list[_Match]:
    """Fits where only `owner` has a true cylinder: the other's is threaded, knurled, or was never cut."""
    matches = []
    for tube in tubes[tubes["coverage"] > WHOLE][:_MAX_PROBED]:
        radius, direction, length = float(tube["radius"]), tube["direction"], float(tube["length"])
        heights = ((np.arange(_LEVELS) + 0.5) / _LEVELS - 0.5) * length
        angles = (np.arange(_SPOKES) + 0.37) * 2 * np.pi / _SPOKES
        spokes = np.column_stack((np.cos(angles), np.sin(angles))) @ across(direction)
        centres = tube["centre"] + np.outer(heights, direction)
        hits = other.cast(np.repeat(centres, _SPOKES, axis=0), np.tile(spokes, (_LEVELS, 1)))
        reached, facing = hits.distance.reshape(_LEVELS, -1) / radius, hits.facing.reshape(_LEVELS, -1)
        corners = 0.0
        if tube["inside"]:
            solid = np.zeros(_LEVELS, bool)
            levels = ((facing > 0) & (reached > 0.85) & (reached < 1 - TAPPED)).all(axis=1)
            bar = ((facing > 0) & (reached > 0.6) & (reached < 1)).all(axis=1)
            if bar.any() and not levels.any():  # a square or hexagon shaft turns on its corners
                outline = profile(other, tube["centre"], direction)
                if 0.85 < outline.reach / radius < 1.02 and outline.high - outline.low > 6 * radius:
                    levels, corners = bar, outline.reach / radius
        else:
            solid = np.asarray(((facing > 0) & (reached > 0.98)).all(axis=1))
            close = (facing < 0) & (reached < 1 + LOOSE)
            cradled = (close & (np.abs(reached - 1) < SNUG / 2)).sum(axis=1) >= _SPOKES // 2 - 1
            levels = solid | close.all(axis=1) | cradled
        span = length / _LEVELS * levels.sum()
        if span < min(0.2 * radius, 0.5 * length):
            continue
        ends = centres[levels][[0, -1]] + np.outer((-0.5, 0.5), direction) * length / _LEVELS
        area, walls = 2 * np.pi * radius * span, reached[levels & ~solid]
        walls = walls[walls < 1 - TAPPED]
        band = (min(radius * walls.min(initial=1), tube["facet_radius"]), radius * walls.max(initial=1))
        if tube["inside"]:
            play = 1 / (corners or float(np.median(walls))) - 1
            # The shaft may run on past the bore, by as much as the whole part.
            outline = profile(other, tube["centre"], direction)
            if outline.reach < _PIN_HEAD * radius:
                ends = tube["centre"] + np.outer((outline.low, outline.high), direction)
            matches.append(
                _Match(owner, other, tube["centre"], direction, radius, play, band, _ends(tube), ends, area)
            )
        else:
            play = NO_BORE if solid.sum() > 0.1 * levels.sum() else float(np.median(walls)) - 1
            if NO_BORE < play < TAPPED and _is_hollow(owner, centres[levels], spokes * radius * (1 + play)):
                continue
            # A shaft that ends in uncut material has no true stop: its way leads on to the far side.
            for end, sign in ((0, -1), (-1, 1)):
                beyond = other.cast(centres[[end]], sign * direction)
                if solid[end] and beyond.facing[0] > 0:
                    ends[end] = centres[end] + sign * direction * beyond.distance[0]
            band = (0.0, band[1]) if solid.any() else band
            matches.append(
                _Match(
                    other,
                    owner,
                    centres[levels].mean(axis=0),
                    direction,
                    radius,
                    play,
                    band,
                    ends,
                    _ends(tube),
                    area,
                )
            )
    return matches


def _is_hollow(body: Body, centres: Floats, arms: Floats) -> bool:
    """Whether it is a sleeve round all that, and so no shaft in it."""
    starts = centres[len(centres) // 2] + arms
    return bool((body.cast(starts, unit(arms)).facing <= 0).all())
