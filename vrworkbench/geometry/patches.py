"""The faces of a mesh, plane or curved, as a designer would count them. An overlap is excused by these."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.cylinders import FLAT, SHARP
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import Surface, dots, groups
from vrworkbench.geometry.tuning import NECK, PROBE_PLAY
from vrworkbench.spatial.pose import Floats

_ALIKE = 4.0  # facets of one curved face differ in area by less, and a fillet's from its neighbour's by more

_PATCHES: WeakKeyDictionary[ContactSurface, Indices] = WeakKeyDictionary()


def patches_of(whole: ContactSurface) -> Indices:
    """A label for each triangle."""
    if whole not in _PATCHES:
        _PATCHES[whole] = _patches(whole.surface)
    return _PATCHES[whole]


def _patches(surface: Surface) -> Indices:
    flat = np.abs(surface.bends) < FLAT
    planes = groups(len(surface.faces), surface.neighbours[flat])
    areas = np.bincount(planes, surface.areas)[planes][surface.neighbours]
    alike = (np.abs(surface.bends) < SHARP) & (areas.max(axis=1) < _ALIKE * areas.min(axis=1))
    return groups(len(surface.faces), surface.neighbours[flat | alike])


def round_holes(surface: Surface, patches: Indices) -> NDArray[np.bool_]:
    """Which triangles are of a hollow face that turns through more than a half circle."""
    first, second = patches[surface.neighbours.T]
    return np.asarray(
        np.bincount(first, surface.bends * (first == second), patches.max() + 1)[patches] < -np.pi
    )


def cylinder_axes(surface: Surface, patch: NDArray[np.bool_]) -> Floats | None:
    """Three columns, the first along it; or None if it is not straight one way and curved another."""
    normals = surface.normals[patch]
    spreads, axes = np.linalg.eigh((normals.T * surface.areas[patch]) @ normals)
    return axes if spreads[0] < 1e-4 * spreads[2] < 0.01 * spreads[1] else None


def in_line(surface: Surface, patch: NDArray[np.bool_], past_gaps: bool = True) -> NDArray[np.bool_]:
    """With any other triangles on its cylinder; and `past_gaps`, those of other lands or bores too."""
    if (axes := cylinder_axes(surface, patch)) is None:
        return patch
    flat, own = surface.vertices @ axes[:, 1:], np.unique(surface.faces[patch])
    flat -= flat[own].mean(axis=0)
    terms = np.column_stack([2 * flat[own], np.ones(len(own))])
    radii = np.linalg.norm(flat - np.linalg.lstsq(terms, dots(flat[own], flat[own]))[0][:2], axis=1)
    on_it = (np.abs(radii - radii[own].mean()) < PROBE_PLAY)[surface.faces].all(axis=1)
    found = patch | (on_it & (np.abs(surface.normals @ axes[:, 0]) < 0.05))
    if not past_gaps:
        heights = surface.vertices[surface.faces[found]] @ axes[:, 0]
        seed = heights[patch[found]]
        low, high = run_of(heights, (seed.min(), seed.max()), NECK * radii[own].mean())
        found[found] = patch[found] | ((heights > low) & (heights < high)).all(axis=1)
    return np.asarray(found)


def run_of(heights: Floats, seed: tuple[float, float], gap: float) -> tuple[float, float]:
    """How far triangles with corners at these heights go on from the seed, with that `gap` at each end."""
    starts, ends, (low, high) = heights.min(axis=1), heights.max(axis=1), seed
    while True:
        near = (ends > low - gap) & (starts < high + gap)
        wider = float(starts[near].min(initial=low)), float(ends[near].max(initial=high))
        if wider == (low, high):
            return low - gap, high + gap
        low, high = wider
