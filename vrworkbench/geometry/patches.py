"""The faces of a mesh, plane or curved, as a designer would count them. An overlap is excused by these."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.contact_surface import ContactSurface
from vrworkbench.geometry.cylinders import FLAT, SHARP
from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.surface import Surface, dots, groups
from vrworkbench.geometry.tuning import PROBE_PLAY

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


def in_line(surface: Surface, patch: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """With any other triangles on its cylinder: each land of a shaft must pass where the last did."""
    normals = surface.normals[patch]
    spreads, axes = np.linalg.eigh((normals.T * surface.areas[patch]) @ normals)
    if not spreads[0] < 1e-4 * spreads[2] < 0.01 * spreads[1]:
        return patch
    flat, own = surface.vertices @ axes[:, 1:], np.unique(surface.faces[patch])
    flat -= flat[own].mean(axis=0)
    terms = np.column_stack([2 * flat[own], np.ones(len(own))])
    radii = np.linalg.norm(flat - np.linalg.lstsq(terms, dots(flat[own], flat[own]))[0][:2], axis=1)
    on_it = (np.abs(radii - radii[own].mean()) < PROBE_PLAY)[surface.faces].all(axis=1)
    return np.asarray(patch | (on_it & (np.abs(surface.normals @ axes[:, 0]) < 0.05)))
