"""The openings in a part's flat walls."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
import trimesh

from vrworkbench.cad.overlaps.solids import Form
from vrworkbench.geometry.surface import across
from vrworkbench.review.planning.directions import lines_of
from vrworkbench.spatial.pose import Floats

_PORE = 0.25  # of an opening's width
_MOST_LEVELS = 8


class Opening(NamedTuple):
    """In the part's frame. `axes` are the outline's two, then the normal.

    The wall round it is at least `wall` wide, for `depth` to each side of its `level`. It may have other
    holes in it, such as those of a cover's screws, that are up to `pore` across.
    """

    axes: Floats
    level: float
    outline: shapely.Polygon
    wall: float
    pore: float
    depth: float = 0.0


def find_openings(form: Form) -> Iterator[Opening]:
    """The holes in its sections, just within the faces that look along its main lines."""
    surface = form.surface
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    for normal in lines_of(form):
        axes, facing = np.vstack((across(normal), normal)), surface.normals @ normal
        faces = np.flatnonzero(np.abs(facing) > 0.9999)
        heights = surface.vertices[surface.faces[faces, 0]] @ normal / form.size - 2e-4 * facing[faces]
        levels, which = np.unique(heights.round(5), return_inverse=True)
        for level in levels[np.argsort(-np.bincount(which, surface.areas[faces]))[:_MOST_LEVELS]] * form.size:
            ends = trimesh.intersections.mesh_plane(mesh, normal, level * normal) @ axes[:2].T
            lines = shapely.linestrings((ends / form.size).round(9) * form.size) if len(ends) else []
            for piece in shapely.get_parts(shapely.polygonize(lines)):
                within = np.array([[*piece.representative_point().coords[0], level]]) @ axes
                for ring in piece.interiors if piece.interiors and form.contains(within)[0] else ():
                    if (outline := shapely.Polygon(ring)).is_valid:
                        yield _deepened(form, Opening(axes, level, outline, *_wall(piece, ring)))


def grown(outline: shapely.Polygon, by: float, corners: str = "round") -> shapely.Polygon:
    """Without the slivers that rounding can leave beside it."""
    return max(shapely.get_parts(outline.buffer(by, join_style=corners)), key=shapely.area, default=outline)


def _wall(piece: shapely.Polygon, ring: shapely.LinearRing) -> tuple[float, float]:
    others = np.array([other for other in piece.interiors if other != ring], object)
    widths = 2 * shapely.minimum_bounding_radius(others)
    small = widths < _PORE * 2 * shapely.minimum_bounding_radius(ring)
    return shapely.distance(ring, [piece.exterior, *others[~small]]).min(), widths[small].max(initial=0.0)


def _deepened(form: Form, opening: Opening) -> Opening:
    """From just within a face to the middle of its wall, and widened for any draft."""
    inset, rings = min(1e-3 * form.size, opening.wall / 4), []
    for offset in np.linspace(inset, opening.wall - inset, 4):
        ring = grown(opening.outline, offset).exterior
        rings.append(shapely.get_coordinates(ring.segmentize(ring.length / 200)))
    points = np.insert(np.concatenate(rings), 2, opening.level, axis=1) @ opening.axes
    ahead, behind = (float(form.cast(points, way * opening.axes[2]).distance.min()) for way in (1, -1))
    if not inset < ahead + behind < math.inf:
        return opening
    level, outline = opening.level + (ahead - behind) / 2, grown(opening.outline, inset)
    return opening._replace(
        level=level, outline=outline, wall=opening.wall - 2 * inset, depth=(ahead + behind) / 2
    )
