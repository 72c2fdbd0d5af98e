"""A band of teeth has a margin past their ends, which must not take in a flange there."""

from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.allowances import Ring, Triangle
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import areas_of, crosses, unit
from vrworkbench.geometry.tuning import GIVE, PROBE_PLAY, SKIN
from vrworkbench.spatial.vectors import vector

_END = 0.3  # of the band's depth, and at most of its length
_LEAST = 0.05  # of the band's section

Flanged = tuple[Ring, tuple[Triangle, ...]]

_KNOWN: WeakKeyDictionary[Mesh, dict[Ring, Flanged]] = WeakKeyDictionary()


def within_flanges(mesh: Mesh, band: Ring) -> Flanged:
    """Cut short at any faces near one of its ends that look along the teeth; and those faces, as a liner."""
    known = _KNOWN.setdefault(mesh, {})
    if band not in known:
        corners, ends, liner = mesh.vertices[mesh.faces], list(band.heights), list[Triangle]()
        corners = corners[band.holds(corners.mean(axis=1))]
        facing = unit(crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) @ band.axis
        heights, areas = (corners.mean(axis=1) - band.origin) @ band.axis, areas_of(corners)
        reach = _END * min(np.ptp(band.radii), np.ptp(ends))
        for end, outward in enumerate((-1, 1)):
            flange = (outward * facing < -0.999) & (np.abs(heights - ends[end]) < reach)
            if areas[flange].sum() > _LEAST * np.pi * (band.radii[1] ** 2 - band.radii[0] ** 2):
                ends[end] = outward * (float((outward * heights[flange]).min()) + PROBE_PLAY)
                inset = corners[flange] + outward * (GIVE + SKIN / 2) * np.array(band.axis)
                liner += [(vector(a), vector(b), vector(c)) for a, b, c in inset]
        known[band] = Ring(band.origin, band.axis, band.radii, (ends[0], ends[1])), tuple(liner)
    return known[band]
