"""Ways out for parts that give: rings that are spread or squeezed, springs, and the hooks of a snap fit."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from vrworkbench.cad.overlaps.solids import Body, Form
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import unit
from vrworkbench.review.names import says_rubber
from vrworkbench.review.planning.assumptions import Assumed
from vrworkbench.review.planning.flexible import Elastic
from vrworkbench.review.planning.paths import Move
from vrworkbench.review.planning.verifying import Lump, Verifier
from vrworkbench.review.planning.yielding import is_linked
from vrworkbench.spatial.pose import Floats

_SHARES = (0.15, 0.3, 0.45, 0.7, 1.0)  # of its give
_STRAIN = 0.04  # what the usual moulded plastics bear once
_RAMP = 0.9  # the cosine past which a face is square to the way, and no lead-in
_RUBBER = 3  # times its give, for the moment of passing
_SQUEEZE = 0.3
_STATIONS = 24
_MOST_HOOKS = 40


def bent_bodies(body: Body, shape: Elastic) -> Iterator[Body]:
    """In its place, and ever more bent."""
    surface = body.form.surface
    arms = surface.vertices - shape.centre
    heights = arms @ shape.axis
    outward = unit(arms - np.outer(heights, shape.axis))
    shorter = np.outer((heights.min() + heights.max() - 2 * heights) / np.ptp(heights), shape.axis) / 2
    radius = float(np.linalg.norm(np.cross(arms, shape.axis), axis=1).min())
    vertices = surface.vertices
    if shape.name == "an O-ring":  # which is drawn at its free size, a little way into its gland's walls
        radii = np.linalg.norm(np.cross(arms, shape.axis), axis=1)
        cord = outward * (radius + radii.max()) / 2 + shape.axis * (heights.min() + heights.max()) / 2
        vertices = vertices + _SQUEEZE * (cord - arms)
    for share in _SHARES:
        for field in (shorter,) if shape.name == "a coil spring" else (outward, -outward):
            if field is shorter or share * shape.give < 0.8 * radius:
                mesh = Mesh(vertices + share * shape.give * field, surface.faces)
                yield Body(body.number, body.part, Form(mesh), body.pose)


def gives_way(
    verifier: Verifier,
    assumed: Assumed,
    body: Body,
    other: Body,
    move: Move,
    is_free: Callable[[Body, Floats], bool],
) -> Body | None:
    """Of two parts that meet in a straight move, one that bends enough: as a whole, or by its hooks.

    `is_free` tells whether a part's hook may be bent to a point.
    """
    for wire, holed in ((body, other), (other, body)):
        if holed in assumed.wires.get(wire, ()):
            return wire
    lumps = verifier.passage(body, other, move).lumps
    if not lumps:  # the overlap that they have grows no further
        return next((each for each in (body, other) if each in assumed.flexible), None)
    if len(lumps) > _MOST_HOOKS:
        return None
    way = unit(np.array(move.shift))

    def has_room(lump: Lump, hooked: Body, point: Floats) -> bool:
        """Also from the part that it passes: a post does not bend aside within its own collar."""
        passed, motion = (other, lump.motion) if hooked is body else (body, lump.motion.inverse())
        return not passed.contains(motion.apply_all(point[None]))[0] and is_free(hooked, point)

    for each, sense in ((body, 1), (other, -1)):
        if each in assumed.flexible:
            stretch = assumed.give(each) * (_RUBBER if says_rubber(each.name) else 1)
            if assumed.flexible[each] is None and max(lump.thickness for lump in lumps) < stretch:
                return None if is_linked(each, other if each is body else body) else each
        elif each not in assumed.rigid and all(
            _is_barb(each, _on(lump, each is body), sense * way, partial(has_room, lump)) for lump in lumps
        ):
            return each
    return None


def _on(lump: Lump, moving: bool) -> Floats:
    return lump.motion.inverse().apply_all(lump.points) if moving else lump.points


def _is_barb(body: Body, points: Floats, way: Floats, is_free: Callable[[Body, Floats], bool]) -> bool:
    """Whether these points of it are on a barb with a lead-in, at the end of a beam that can bend clear.

    `way` is that in which it comes out, so the beam's root lies that way and the lead-in the other.
    """
    middle = points.mean(axis=0)
    tip = body.cast(middle[None], -way)
    if not tip.leaving[0] or -float(body.normals(tip.face)[0] @ way) > _RAMP:
        return False
    normal = body.normals(tip.face)[0]
    back = -unit(normal - way * float(normal @ way))
    undercut, side = float(np.ptp(points @ back)), np.cross(way, back)
    through = body.cast(middle[None], back)
    if not through.leaving[0]:
        return False
    # Just behind the beam's back, there must be room all the way from the barb to the root.
    behind = middle + back * (float(through.distance[0]) + undercut)
    stations = np.arange(1, _STATIONS + 1) / _STATIONS * min(body.size, 40 * float(through.distance[0]))
    origins = behind + np.outer(stations, way)
    backs = body.cast(origins, -back)
    within = origins - back * (np.minimum(backs.distance, 2 * undercut) + 1e-3 * undercut)[:, None]
    thickness = body.cast(within, -back).distance
    on_beam = (
        ~backs.leaving
        & (np.abs(backs.distance - undercut) < undercut)
        & (thickness < 1.5 * through.distance[0])
    )
    on_beam &= stations < body.cast(behind[None], way).distance[0]
    for sense in (side, -side):
        # A slit on each side, or it is the wall of a box or a tube.
        centres = within - back * np.minimum(thickness, body.size)[:, None] / 2
        widths = np.minimum(body.cast(centres, sense).distance, body.size)
        on_beam &= body.cast(origins, sense).distance > widths
        beside = origins + sense * (widths + 0.05 * undercut)[:, None]
        on_beam &= (widths < 0.6 * stations[-1]) & (
            body.cast(beside, -back).distance > 3 * through.distance[0] + undercut
        )
    count = int(np.argmin(np.append(on_beam, False)))
    span = float(stations[count - 1]) if count else 0.0
    bends = count > 0 and 1.5 * float(np.median(thickness[:count])) * undercut < _STRAIN * span**2
    return bends and is_free(body, behind - 0.1 * undercut * back)
