"""Tell the slight overlaps that meshes come with from fits that are too tight. Both stay faults."""

import math

from vrworkbench.cad.overlaps.solids import Body
from vrworkbench.geometry.sweeping import sweep
from vrworkbench.geometry.tuning import SKIN
from vrworkbench.review.planning.mover import Mover
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.rough import Rough, Shapes
from vrworkbench.spatial.vectors import vector

_ON_THE_WAY = 1.5  # facets that pass each other overlap by more, at times, than where they were drawn
_LIFTS = (0.5, 0.1)  # of the depth: the gaps to nudge for, of which a close fit has only the less
_WAYS = 12


def release_slight(obstacles: Obstacles, shapes: Shapes) -> None:
    """Two may be parted if a nudge ends their overlap, or if it is not what holds them, as in a thread."""
    fits = obstacles.fits
    for (other, body), depth in fits.slight():
        if any(body in unit and other in unit for unit in fits.assumed.units):
            continue
        mover = Mover(obstacles, (body,), obstacles.mask(obstacles.ways.near[body]) | obstacles.mask([other]))
        frames = filter(None, (Rough(mover, shapes, 0).nudged(share * depth) for share in _LIFTS))
        if any(fits.gap(body, other, mover.motion(frame), depth / 100) == math.inf for frame in frames):
            # So slight an overlap is measured with no allowance for facets, which their way may still need.
            sag = float(body.form.sag.max() + other.form.sag.max()) - fits.slack(body, other)
            brushes = sag > SKIN and not _slides_out(obstacles, body, other, _ON_THE_WAY * depth)
            fits.release(body, other, min(sag, _ON_THE_WAY * depth) if brushes else 0.0)
        elif not _slides_out(obstacles, body, other, _ON_THE_WAY * depth):
            fits.release(body, other, _ON_THE_WAY * depth)


def _slides_out(obstacles: Obstacles, body: Body, other: Body, depth: float) -> bool:
    """Whether it would go straight out, were both a little thinner."""
    pair, back = obstacles.fits.thinner_pair(body, other, depth), other.pose.inverse()
    for way in obstacles.ways.every((body, other))[:_WAYS]:
        stop = sweep(pair, back @ body.pose, back.turn(vector(obstacles.ways.vectors[way])), math.inf)
        obstacles.fits.budget.spend(stop.work)
        if stop.distance == math.inf:
            return True
    return False
