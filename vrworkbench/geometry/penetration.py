"""The shortest move that parts two convex solids."""

import itertools

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from vrworkbench.spatial.pose import Floats

_START = np.array([way for way in itertools.product((-1, 0.1, 1), repeat=3) if way != (0.1, 0.1, 0.1)])
_ROUNDS = 60
_FACES_A_ROUND = 12


def penetration(first: Floats, second: Floats) -> float:
    """For the convex hulls of two sets of points that overlap.

    It is the distance from the origin to the boundary of their Minkowski difference, of which a
    polytope is grown outwards where it is nearest.
    """
    ways = _START / np.linalg.norm(_START, axis=1, keepdims=True)
    corners = np.empty((0, 3))
    shortest, noise = np.inf, 1e-9 * float(np.ptp(first, axis=0).max())
    for _ in range(_ROUNDS):
        found = first[(ways @ first.T).argmax(axis=1)] - second[(ways @ second.T).argmin(axis=1)]
        shortest = min(shortest, float((found * ways).sum(axis=1).min()))
        corners = np.concatenate((corners, found))
        try:
            planes = np.unique(ConvexHull(corners).equations, axis=0)
        except QhullError:  # both lie in one plane
            return 0.0
        nearest = planes[np.argsort(-planes[:, 3])[:_FACES_A_ROUND]]
        if shortest + nearest[0, 3] < noise:
            break
        ways = nearest[:, :3]
    return max(shortest, 0.0)
