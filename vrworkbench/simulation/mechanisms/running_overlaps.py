"""An interference that the file has between two turning parts does not stop them, unless it would grow.

It is a fault all the same, and once they are clear of each other they do not go back.
"""

import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.mechanisms.links import Joint, Links
from vrworkbench.geometry.allowances import NO_ALLOWANCE, Ring, Zone
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.pairs import Pair
from vrworkbench.geometry.plugs import plugs_in
from vrworkbench.geometry.tuning import LEAST_FUZZ
from vrworkbench.simulation.core.extension import Core
from vrworkbench.simulation.core.parts import LivePart, home_of
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import vector

_MARGIN = 0.1  # of the overlap's own extent
_TURNS, _SOLID = np.arange(24) * np.pi / 12, 0.7


def running_overlaps(core: Core) -> dict[tuple[LivePart, LivePart], Zone]:
    """For each such pair, the band that their overlap sweeps in each part."""
    pairs = [pair for pair in core.overlaps.drawn if all(part.name in core.parts for part in pair)]
    if not pairs:
        return {}
    parts = list(core.parts.values())
    couplings = tuple(map(core.model.coupling, core.scene.couplings))
    scene = replace(
        core.scene,
        parts=tuple(p.part for p in parts),
        mates=tuple(core.mating.mates.values()),
        couplings=couplings,
    )
    links, zones = Links(scene, [part.body.form.mesh for part in parts]), {}
    for one, other in pairs:
        if axes := _axes(links, links.numbers[one.name], links.numbers[other.name]):
            pair = Pair(*(meshes := (one.body.form.mesh, other.body.form.mesh)))
            drawn = home_of(other).inverse() @ home_of(one)
            points = home_of(other).apply_all(pair.overlap_points(drawn))
            geared = any({one.name, other.name} == set(each.parts) for each in couplings)
            allowed = Pair(*meshes, core.world.contacts.pairs.allowances.get(meshes, NO_ALLOWANCE))
            pinned = (_is_pinned(each, drawn, (one, other), axes) for each in (pair, allowed))
            if len(points) and (geared or not any(pinned)):
                first, second = (
                    _band(points, *axis).moved(home_of(part).inverse())
                    for part, axis in zip((one, other), axes, strict=True)
                )
                zones[one, other] = Zone((first, second))
    return zones


def _is_pinned(
    pair: Pair, drawn: Pose, parts: tuple[LivePart, LivePart], axes: tuple[tuple[Floats, Floats], ...]
) -> bool:
    """Whether one stands in the other off their axis, as a key does whose keyway was forgotten."""
    link = pair.links[0]
    for plug in (each for each in plugs_in(link, link.relative(drawn)) if each.gap):
        (origin, axis), host = axes[plug.host], parts[plug.host]
        middle = home_of(host).apply_all(np.concatenate(plug.pieces)).mean(axis=0)
        radius = float(np.linalg.norm(np.cross(middle - origin, axis)))
        # A crank that is drawn across a rib is in a notch too, but soon turns clear of it.
        round_ = Ring(vector(origin), vector(axis), (0, 0), (0, 0)).circle(
            radius, (middle - origin) @ axis, _TURNS
        )
        surface = contact_surface(host.body.form.mesh)
        heights = surface.heights(surface.tree.inward(home_of(host).inverse().apply_all(round_)))[0]
        in_hub = axes[0] is axes[1] and (heights < 0).mean() > _SOLID
        if radius > 2 * plug.depth and (plug.is_walled or in_hub):
            return True
    return False


def _axes(links: Links, one: int, other: int) -> tuple[tuple[Floats, Floats], ...]:
    """About which each turns against the other, or against a link that carries both."""
    ends = int(links.link_of[one]), int(links.link_of[other])
    for part in (one, other):
        if links.is_idle(part) and (ends[0] == ends[1] or _are_hinged(links, ends)):
            return (links.idle_axis(part),) * 2
    if ends[0] == ends[1]:
        return ()
    around: list[dict[int, Joint]] = [
        {sum(joint.ends) - end: joint for joint in links.joints if end in joint.ends and joint.turns == 1}
        for end in ends
    ]
    if joint := around[0].get(ends[1]):
        return ((joint.point, joint.axis),) * 2
    carrier = min(around[0].keys() & around[1].keys(), default=None)
    return () if carrier is None else tuple((each[carrier].point, each[carrier].axis) for each in around)


def _are_hinged(links: Links, ends: tuple[int, int]) -> bool:
    return any(set(joint.ends) == set(ends) and not joint.slide for joint in links.joints)


def _band(points: Floats, origin: Floats, axis: Floats) -> Ring:
    heights = (points - origin) @ axis
    radii = np.linalg.norm(points - origin - np.outer(heights, axis), axis=1)
    margin = 3 * LEAST_FUZZ + _MARGIN * min(np.ptp(heights), np.ptp(radii))
    inner, low = max(float(radii.min() - margin), 0.0), float(heights.min() - margin)
    return Ring(
        vector(origin),
        vector(axis),
        (inner, float(radii.max() + margin)),
        (low, float(heights.max() + margin)),
    )
