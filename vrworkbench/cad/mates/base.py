"""Which part stays still: one of the frame or the housing, and never a moving link."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from vrworkbench.cad.mates.bodies import Body
from vrworkbench.cad.mates.fits import MateCandidate
from vrworkbench.cad.mates.linkage import Linkage
from vrworkbench.cad.mates.roles import Roles
from vrworkbench.cad.mates.round_fits import profile
from vrworkbench.cad.mates.stands import feet_of
from vrworkbench.cad.mates.tubes import about_axis
from vrworkbench.geometry.surface import across, crosses, extents_about, unit
from vrworkbench.spatial.pose import Floats

# Names only settle what the shapes leave close.
_STILL = re.compile(r"base|frame|block|housing|bed|case|casing|ground|stand|chassis|fixed", re.IGNORECASE)
_MOVING = re.compile(r"wheel|piston|shaft|gear(?!.?box)|crank(?!.?case)|rotor|pulley", re.IGNORECASE)
_CONSIDERED = 12
_RIM_POINTS, _SHUT = 40, 0.7
_ENCLOSED = 1.15  # a door and its frame take up no more than this much of the frame's bulk


def choose_base(bodies: Sequence[Body], linkage: Linkage, roles: Roles) -> Body:
    """Of the rigid group that is large and low, carries many axes and does not look made to turn."""
    groups: dict[int, list[Body]] = {}
    for body in bodies:
        groups.setdefault(linkage.clusters[body.number], []).append(body)
    floor, top = min(body.box[0, 2] for body in bodies), max(body.box[1, 2] for body in bodies)
    # Designers place the fixed part first, but a folder's files come by their names.
    names = [body.name.casefold() for body in bodies]
    first = bodies[0] if names != sorted(names) else None

    gear_axes = {own[0].axis for own in roles.gears.values()}

    def height(body: Body) -> float:
        return float((body.box[0, 2] - floor) / (top - floor + 1e-300))

    def points_of(cluster: int) -> Floats:
        return np.concatenate([body.samples()[0][::20] for body in groups[cluster]])

    def stands(cluster: int) -> bool:
        """Whether its largest part is no gear, and has bearings off its middle, as a bracket has."""
        main = max(groups[cluster], key=lambda body: body.form.volume)
        bores = [fit for fit in linkage.joints_of(cluster) if fit.kind == "round" and fit.first is main]
        return main not in roles.gears and any(
            not profile(main, fit.point, fit.direction).balanced and _is_journal(fit, cluster, linkage, roles)
            for fit in bores
        )

    def is_framed(drum: int, bulk: float) -> bool:
        """Whether a ring gear is a round drum, and something as large stands round its axis."""
        axis, pivot = next(iter(linkage.pivots(drum).items()), (-1, None))
        return (
            pivot is not None
            and _is_wheel(groups[drum], pivot)
            and any(
                axis in linkage.pivots(other) and stands(other) and _bulk(points_of(other)) > 0.4 * bulk
                for other in groups.keys() - {drum}
            )
        )

    def is_carried(cluster: int, joints: list[MateCandidate]) -> bool:
        """Whether it has one pivot, and is a wheel on a stand or a door within its frame, however heavy."""
        working = [fit for fit in joints if _leads_on(fit, cluster, linkage, roles)]
        if len({fit.axis for fit in working}) != 1 or any(
            fit.kind != "round" or fit.strokes or fit.spindle for fit in working
        ):
            return False
        pivot, points = working[0], points_of(cluster)
        others = [other for other in considered if other != cluster and pivot.axis in linkage.pivots(other)]
        if _is_round(points, pivot):
            mains = (max(groups[other], key=lambda body: body.form.area) for other in others)
            return any(_stands_under(main, points, pivot) for main in mains)
        main = max(groups[cluster], key=lambda body: body.form.volume)
        return not profile(main, pivot.point, pivot.direction).balanced and any(
            _bulk(np.concatenate((around, points))) < _ENCLOSED * _bulk(around)
            for around in map(points_of, others)
        )

    def houses(cluster: int) -> bool:
        """Whether a rotor with vanes is shut in it, as in a pump's round casing."""
        pivots = linkage.pivots(cluster)
        return any(
            body not in roles.hardware
            and fit.axis in pivots
            and fit.kind == "round"
            and (shape := profile(body, fit.point, fit.direction)).balanced
            and not shape.revolved
            and _is_shut_in(body, fit, groups[cluster])
            for other in considered
            if other != cluster
            for body in groups[other]
            for fit in roles.rounds.get(body, ())[:1]
        )

    def score(cluster: int) -> float:
        group = groups[cluster]
        points = points_of(cluster)
        joints = linkage.joints_of(cluster)
        worth = (_bulk(points) * sum(body.form.volume + 1e-3 * body.form.area**1.5 for body in group)) ** 0.5
        worth *= (1.15 - 0.3 * min(map(height, group))) * _named(max(group, key=lambda body: body.form.area))
        worth *= (
            1 + len({fit.axis for fit in joints if not fit.drive and _leads_on(fit, cluster, linkage, roles)})
        ) ** 0.5
        worth *= 4 if is_mounted(cluster, linkage, roles) else 1
        rings = [ring for body in group if body in roles.gears for ring in body.form.rings]
        axes, meshes = {fit.axis for fit in joints}, {fit.axis for fit in joints if fit.drive}
        casing = not rings and houses(cluster)
        if len(axes) == 1 and not (rings or casing) and len(groups) > 2 and _is_wheel(group, joints[0]):
            worth *= 0.1
        if len(axes) == 1 and any(fit.spindle and fit.first in roles.couplers for fit in joints):
            worth *= 0.1  # a motor on the end of a shaft
        elif not (rings or casing) and is_carried(cluster, joints):
            worth *= 0.001
        worth *= 2 if first in group else 1
        if any(ring.internal for ring in rings):
            worth *= 0.3 if len(axes - meshes) == 1 and is_framed(cluster, _bulk(points)) else 1.5
        elif rings and not stands(cluster):
            worth *= (
                0.01 if any(len(linkage.pivots(each).keys() & gear_axes) > 1 for each in groups) else 0.15
            )
        return float(worth * min((_turning(points, fit, group) for fit in joints), default=1))

    considered = sorted(groups, key=lambda each: -sum(body.form.area for body in groups[each]))[:_CONSIDERED]
    frame = groups[max(considered, key=score)]
    return max(frame, key=lambda body: body.form.area * (1.5 - height(body)) * _named(body))


def _named(body: Body) -> float:
    return 0.6 if _MOVING.search(body.name) else 1.6 if _STILL.search(body.name) else 1.0


def _bulk(points: Floats) -> float:
    try:
        return float(ConvexHull(points).volume)
    except QhullError:  # a sheet
        return 1e-3 * float(np.linalg.norm(np.ptp(points, axis=0))) ** 3


def _leads_on(fit: MateCandidate, cluster: int, linkage: Linkage, roles: Roles) -> bool:
    """Whether something that moves is on this line, and not a bolt alone."""
    others = {body for joint in linkage.joints[fit.line] for body in joint.bodies}
    return any(linkage.clusters[body.number] != cluster for body in others - roles.hardware)


def _is_journal(fit: MateCandidate, cluster: int, linkage: Linkage, roles: Roles) -> bool:
    """Whether another group's gear turns about this bore's axis."""
    return not fit.missing and any(
        linkage.clusters[gear.number] != cluster and own[0].axis == fit.axis
        for gear, own in roles.gears.items()
    )


def _is_wheel(group: list[Body], fit: MateCandidate) -> bool:
    shapes = [profile(body, fit.point, fit.direction) for body in group]
    widest = max(shapes, key=lambda shape: shape.reach)
    return fit.kind == "round" and not fit.strokes and widest.centred and widest.reach > 3 * fit.radius


def _is_shut_in(rotor: Body, fit: MateCandidate, around: list[Body]) -> bool:
    """Whether they lie over its rim, at both ends and all round."""
    points = rotor.samples()[0]
    radii = about_axis(points, fit.point, fit.direction)[1]
    rim = points[radii > 0.9 * radii.max()]
    rim = rim[:: len(rim) // _RIM_POINTS + 1]
    outward = -unit(crosses(fit.direction, crosses(fit.direction, rim - fit.point)))
    return all(
        np.any([np.isfinite(body.cast(rim, ways).distance) for body in around], axis=0).mean() > _SHUT
        for ways in (fit.direction, -fit.direction, outward)
    )


def _is_round(points: Floats, pivot: MateCandidate) -> bool:
    extents = extents_about(points - pivot.point, pivot.direction)
    return bool(extents.min() > max(0.85 * extents.max(), 3 * pivot.radius))


def _stands_under(body: Body, wheel: Floats, pivot: MateCandidate) -> bool:
    """Whether it has a foot on which both would stand. A crank or an arm is too narrow for one."""
    reach = about_axis(wheel, pivot.point, pivot.direction)[1].max()
    points, normals, _ = body.samples()
    shape = profile(body, pivot.point, pivot.direction)
    for down, level in feet_of(body, np.zeros(3)):
        sole = points[(normals @ down > 0.9999) & (points @ down > level - 0.002 * body.size)]
        flat = (sole - wheel.mean(axis=0)) @ across(down).T
        under = (flat.min(axis=0) < 0.1 * reach).all() and (flat.max(axis=0) > -0.1 * reach).all()
        width = 12**0.5 * np.sqrt(max(np.linalg.eigvalsh(np.cov(flat.T))[0], 0)) if len(sole) > 3 else 0.0
        if abs(down @ pivot.direction) < 0.01:
            stands = width > 0.2 * reach
            # A bracket's foot may be on the edge of a bench, with its wheel upright beside that.
            if stands and down[2] < -0.9 and not shape.balanced:
                return True
        else:  # either could be the table, so the lower one is, and else the one that is not round
            lower, square = down[2] < -0.9, down[2] < 0.9 and not shape.revolved
            stands = shape.balanced and width > reach * (0.4 if lower else 0.8 if square else np.inf)
        if stands and under and (wheel @ down).max() < level:
            return True
    return False


def is_mounted(cluster: int, linkage: Linkage, roles: Roles) -> bool:
    bolts = (pin for pin in roles.pins if linkage.clusters[roles.rounds[pin][0].first.number] == cluster)
    return sum(_mounts(bolt, cluster, linkage, roles) for bolt in bolts) >= 2


def _mounts(bolt: Body, cluster: int, linkage: Linkage, roles: Roles) -> bool:
    """Whether the bolt sticks out of the group, for something that is not in the file."""
    fits = roles.rounds[bolt]
    if any(linkage.clusters[fit.first.number] != cluster or roles.is_nut(fit) for fit in fits):
        return False
    along = fits[0].direction
    ends = np.array(
        [fit.point @ along + np.multiply(fit.spans, np.sign(fit.direction @ along)) for fit in fits]
    )
    beyond = max(ends[:, 2:].max() - ends[:, :2].max(), ends[:, :2].min() - ends[:, 2:].min())
    return any(fit.stopped or min(fit.room) < fit.radius for fit in fits) and bool(
        beyond > max(fits[0].radius, 0.35 * np.ptp(ends[:, 2:]))
    )


def _turning(points: Floats, fit: MateCandidate, group: list[Body]) -> float:
    """Below 1 for a shaft, a piston or a wheel: what is balanced about this joint of its own."""
    if fit.kind == "prismatic" and fit.strokes:
        rides = (fit.spans[3] - fit.spans[2] <= fit.spans[1] - fit.spans[0]) == (fit.second in group)
        return 0.4 if rides else 1.0
    if fit.kind != "round" or fit.missing:
        return 1.0
    flat = (points - fit.point) @ across(fit.direction).T
    heights, radii = about_axis(points, fit.point, fit.direction)
    if fit.first in group:
        return 0.4 if fit.stroke else 1.0
    balanced = np.linalg.norm(flat.mean(axis=0)) < 0.35 * radii.max()
    slender = np.ptp(heights) > 1.5 * radii.max() or radii.max() < 3 * fit.radius
    return 0.1 if balanced and slender and radii.max() < 10 * fit.radius and not fit.spindle else 1.0
