"""Divide a bore into sectors, each of which becomes one wedge with a flat inner face."""

import math
from dataclasses import dataclass

import numpy as np

from vrworkbench.cad.collision.cylinders import Cylinder
from vrworkbench.cad.collision.hull import plane_through
from vrworkbench.cad.collision.surface import Surface, across, dots
from vrworkbench.geometry.mesh import Indices
from vrworkbench.spatial.pose import Floats

CORNER_GAP = 50e-6  # how far the corner between two wedges may lie behind the true wall
FEWEST_WEDGES, MOST_WEDGES = 16, 64


@dataclass(frozen=True, eq=False)
class Bore:
    """Sector i runs from `angles[i]` to `angles[i + 1]`, measured in the two rows of `frame`.

    `walls[i]` touches the sector's triangles from behind and faces the axis, so the wedges never
    narrow the bore. `bulge` is how far a chord across a sector stands in front of its wall.
    """

    cylinder: Cylinder
    frame: Floats
    angles: Floats
    walls: Floats
    bulge: float

    @property
    def step(self) -> float:
        return float(self.angles[-1] - self.angles[0]) / len(self.walls)

    def flatten(self, points: Floats) -> Floats:
        """The points as seen along the axis."""
        return (points - self.cylinder.centre) @ self.frame.T

    def sectors(self, points: Floats) -> Indices:
        flat = self.flatten(points)
        start = (self.angles[0] + self.angles[-1]) / 2 - math.pi
        angles = (np.arctan2(flat[:, 1], flat[:, 0]) - start) % math.tau + start
        return np.asarray(np.searchsorted(self.angles[1:-1], angles))

    def spoke(self, sector: int) -> Floats:
        """The plane through the axis at which a sector starts."""
        angle = self.angles[sector]
        return plane_through(self.cylinder.centre, np.array([-math.sin(angle), math.cos(angle)]) @ self.frame)


def bore_of(surface: Surface, cylinder: Cylinder, faces: Indices, creases: Indices) -> Bore:
    """`creases` index the surface's edges that lie between two of the bore's `faces`."""
    frame = across(cylinder.direction)
    flat = (surface.vertices[np.unique(surface.faces[faces])] - cylinder.centre) @ frame.T
    wanted = math.pi * math.sqrt(cylinder.radius / (2 * CORNER_GAP))
    wanted = min(max(4 * math.ceil(wanted / 4), FEWEST_WEDGES), MOST_WEDGES)

    bends = np.abs(surface.bends[creases])
    sharp = creases[bends > 0.3 * (bends @ bends) / max(bends.sum(), 1e-12)]
    ends = (surface.vertices[surface.edges[sharp]] - cylinder.centre) @ frame.T
    folds = np.arctan2(ends[..., 1], ends[..., 0]).ravel()
    if cylinder.coverage > math.tau - 0.01 and len(folds):
        start, span = float(folds[0]), math.tau
    else:
        around = np.sort(np.arctan2(flat[:, 1], flat[:, 0]))
        gaps = np.diff(around, append=around[0] + math.tau)
        start, span = float(around[(gaps.argmax() + 1) % len(around)]), math.tau - float(gaps.max())
    folds = np.sort((folds - start) % math.tau)
    folds = folds[(np.diff(folds, prepend=0) > 0.01) & (folds < span - 0.01)]
    count = max(round(wanted * span / math.tau), 2)
    # Facets no finer than the wedges would be are kept exactly.
    exact = 0 < len(folds) < 1.3 * count and np.diff([0, *folds, span]).max() < 0.85
    angles = start + (np.array([0, *folds, span]) if exact else np.linspace(0, span, count + 1))

    middles = (angles[:-1] + angles[1:]) / 2
    outward = np.column_stack([np.cos(middles), np.sin(middles)])
    reaches = np.minimum((flat @ outward.T).max(axis=0), cylinder.radius)
    walls = plane_through(cylinder.centre + reaches[:, None] * (outward @ frame), -outward @ frame)
    sag = 1 - math.cos(float(np.diff(angles).max()) / 2)
    return Bore(
        cylinder, frame, angles, walls, cylinder.radius * sag + cylinder.radius - cylinder.facet_radius
    )


def lead_in(surface: Surface, bore: Bore, nearby: Indices) -> Indices:
    """Those of the `nearby` faces that are chamfers or roundings at the bore's mouths."""
    cylinder = bore.cylinder
    corners = surface.vertices[surface.faces[nearby]]
    flat, normals = bore.flatten(corners), surface.normals[nearby] @ bore.frame.T
    radii, slopes = np.linalg.norm(flat, axis=2), np.linalg.norm(normals, axis=1)
    middles = flat.mean(axis=1)
    along = (corners.mean(axis=1) - cylinder.centre) @ cylinder.direction
    reach = mouth_reach(cylinder)
    chosen: Indices = nearby[
        (slopes > 0.02)
        & (-dots(normals, middles) > 0.95 * slopes * np.linalg.norm(middles, axis=1))
        & (radii.min(axis=1) > 0.99 * cylinder.facet_radius)
        & (radii.max(axis=1) < cylinder.radius + reach)
        & (np.abs(along) > 0.49 * cylinder.length)
        & (np.abs(along) < cylinder.length / 2 + reach)
        & (along * (surface.normals[nearby] @ cylinder.direction) > 0.02 * np.abs(along))
    ]
    return chosen


def mouth_reach(cylinder: Cylinder) -> float:
    """How far a lead-in may run from the end of a bore, outward and along the axis."""
    return min(1.2 * cylinder.radius, 0.004 + 0.2 * cylinder.radius)
