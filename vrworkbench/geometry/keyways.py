"""A plug that is shut in, as a key is in a hub with no keyway, leaves along the face that it is sunk in."""

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.contact_surface import ContactSurface, contact_surface
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.patches import cylinder_axes, in_line, patches_of, round_holes
from vrworkbench.geometry.plugs import Plug
from vrworkbench.geometry.surface import main_normals
from vrworkbench.spatial.pose import Floats

_KEY = 1.02  # a key is longer than it is wide, as a pin is not
_SQUARE, _DIRECTIONS = 0.02, 3


def as_key(plug: Plug, host: Mesh) -> Plug:
    """With its keyway, if it lies along a bore. Its shaft may be a third part."""
    whole, points = contact_surface(host), np.concatenate(plug.pieces)
    if plug.pierces or not round_holes(whole.surface, patches_of(whole))[_mouth(plug, whole)].any():
        return plug
    for axis in ways_along(plug, host):
        if np.ptp(points @ axis) > _KEY * np.ptp(points @ np.cross(axis, plug.way_out)):
            return channelled(plug, host, axis)
    return plug


def ways_along(plug: Plug, host: Mesh) -> list[Floats]:
    """Those in which it might slide on its face, in the host's frame."""
    surface = (whole := contact_surface(host)).surface
    axes, square = (
        cylinder_axes(surface, _mouth(plug, whole)),
        np.abs(surface.normals @ plug.way_out) < _SQUARE,
    )
    if axes is None:
        return main_normals(surface.normals[square], surface.areas[square], _DIRECTIONS)
    return [axes[:, 0]] if abs(axes[:, 0] @ plug.way_out) < _SQUARE else []


def channelled(plug: Plug, host: Mesh, axis: Floats) -> Plug:
    """Drawn out to the ends of its face, and by its own height past them for any chamfer."""
    whole, height = contact_surface(host), np.ptp(np.concatenate(plug.pieces) @ plug.way_out)
    face = in_line(whole.surface, _mouth(plug, whole), past_gaps=False)
    along = whole.surface.vertices[whole.faces[face]] @ axis
    ends = along.min() - height, along.max() + height
    pieces = [
        np.concatenate([each + np.outer(end - each @ axis, axis) for end in ends]) for each in plug.pieces
    ]
    return plug._replace(pieces=pieces)


def _mouth(plug: Plug, host: ContactSurface) -> NDArray[np.bool_]:
    """The triangles of the face that it stands out of."""
    points, patches = np.concatenate(plug.pieces), patches_of(host)
    heights = points @ plug.way_out
    top = points.mean(axis=0) + (heights.max() - heights.mean()) * plug.way_out
    return np.asarray(patches == patches[host.tree.nearest(top[None])[1][0]])
