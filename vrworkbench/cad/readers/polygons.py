"""Triangles from the polygons of OBJ, PLY and OFF files."""

import mapbox_earcut
import numpy as np

from vrworkbench.cad.readers.model import DamagedError, fan_faces
from vrworkbench.geometry.mesh import Indices
from vrworkbench.spatial.pose import Floats


def triangulate(vertices: Floats, corners: Indices, sizes: Indices) -> tuple[Indices, Indices]:
    """Faces, and the polygon that each came from. `corners` lists all the polygons end to end."""
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        wrong = int(np.flatnonzero((corners < 0) | (corners >= len(vertices)))[0])
        face = np.searchsorted(np.cumsum(sizes), wrong, side="right") + 1
        raise DamagedError(f"face {face:,} uses a vertex that is not among the {len(vertices):,} in the file")
    starts = np.cumsum(sizes) - sizes
    counts = np.maximum(sizes - 2, 0)
    owners = np.repeat(np.arange(len(sizes)), counts)
    firsts = np.cumsum(counts) - counts
    steps = np.arange(len(owners)) - firsts[owners]
    anchors = starts[owners]
    faces = corners[np.column_stack((anchors, anchors + steps + 1, anchors + steps + 2))]
    if not (sizes > 3).any() or not np.isfinite(vertices).all():
        return faces, owners
    # A fan serves unless one of its triangles turns against the polygon, which is then concave.
    areas = np.cross(
        vertices[faces[:, 1]] - vertices[faces[:, 0]], vertices[faces[:, 2]] - vertices[faces[:, 0]]
    )
    normals = np.array([np.bincount(owners, column, len(sizes)) for column in areas.T], float).T
    concave = np.unique(owners[np.einsum("ij,ij->i", areas, normals[owners]) < 0])
    kept = ~np.isin(owners, concave)
    all_faces, all_owners = [faces[kept]], [owners[kept]]
    for polygon in concave:
        ring = corners[starts[polygon] : starts[polygon] + sizes[polygon]]
        cut = fill_rings(vertices, [ring], normals[polygon])
        all_faces.append(cut if len(cut) else fan_faces(ring))
        all_owners.append(np.full(len(all_faces[-1]), polygon))
    return np.concatenate(all_faces), np.concatenate(all_owners)


def flat_view(points: Floats, normal: Floats) -> Floats:
    """Two coordinates of each point, such that anticlockwise about `normal` stays anticlockwise."""
    axis = int(np.abs(normal).argmax())
    kept = [(axis + 1) % 3, (axis + 2) % 3]
    return np.ascontiguousarray(points[:, kept if normal[axis] > 0 else kept[::-1]])


def fill_rings(vertices: Floats, rings: list[Indices], normal: Floats) -> Indices:
    """Triangles that face along `normal` and cover the first ring, less the others."""
    corners = np.concatenate(rings)
    flat = flat_view(vertices[corners], normal)
    ends = np.cumsum([len(ring) for ring in rings]).astype(np.uint32)
    cut = np.asarray(mapbox_earcut.triangulate_float64(flat, ends), dtype=np.int64).reshape(-1, 3)
    one, two = flat[cut[:, 1]] - flat[cut[:, 0]], flat[cut[:, 2]] - flat[cut[:, 0]]
    backwards = (one[:, 0] * two[:, 1] - one[:, 1] * two[:, 0]).sum() < 0
    return corners[cut[:, ::-1] if backwards else cut]
