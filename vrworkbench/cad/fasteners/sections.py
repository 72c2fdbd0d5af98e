"""Cross-sections of a part about an axis, taken with rays, and the outlines of drives among them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from vrworkbench.geometry.mesh import Indices
from vrworkbench.geometry.rays import Target
from vrworkbench.geometry.surface import Surface, across, dots, unit
from vrworkbench.scene.fasteners import DriveKind
from vrworkbench.spatial.pose import Floats

_RAYS = 120  # round a section: a multiple of four and of six
# Off the round numbers, at which CAD puts its edges.
_ANGLES = (np.arange(_RAYS) + 0.37) * math.tau / _RAYS
_SPOKES = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(_RAYS)))
_ROUND = 0.75  # of its circle, an outline fills at least this, unless it is a square; a pentagon fills 0.76
_SQUARE = 0.62
_DRAFT = math.sin(math.radians(6))
_ALIGNED = math.radians(2)
_FLATS = 0.6  # of a hexagon's outline; the rest may be rounded corners. A twelve-sided rod has 0.5


class Section(NamedTuple):
    """A ray each way round the axis. One that meets nothing has an infinite radius and the face -1."""

    height: float
    radii: Floats
    normals: Floats
    faces: Indices


class Outline(NamedTuple):
    """`size` is across flats, a star's points, a cross's arms or a slot's walls.

    `angle` is that of a flat's normal, a point, an arm or a slot's length.
    """

    kind: DriveKind
    size: float
    angle: float
    faces: Indices


class Spindle:
    """A part in a frame whose z is its axis."""

    def __init__(self, surface: Surface, part_from_axis: Floats) -> None:
        self.part_from_axis = part_from_axis
        self._corners = ((surface.vertices - part_from_axis[:3, 3]) @ part_from_axis[:3, :3])[surface.faces]
        self._normals = np.vstack((surface.normals @ part_from_axis[:3, :3], np.zeros(3)))
        self._target = Target(self._corners)
        self.low, self.high = float(self._corners[..., 2].min()), float(self._corners[..., 2].max())
        self.radius = float(np.hypot(self._corners[..., 0], self._corners[..., 1]).max())

    def outside(self, heights: Floats) -> list[Section]:
        return self._sections(heights, 2 * self.radius, -1.0)

    def inside(self, heights: Floats) -> list[Section]:
        """Seen from the axis. Where that is in the material, the normals point away from it."""
        return self._sections(heights, 0.0, 1.0)

    def _sections(self, heights: Floats, start: float, sign: float) -> list[Section]:
        origins = (start * _SPOKES + np.outer(heights, (0, 0, 1))[:, None]).reshape(-1, 3)
        faces, distances = self._target.cast(origins, np.tile(sign * _SPOKES, (len(heights), 1)))
        radii = np.where(faces < 0, np.inf, np.abs(start + sign * distances)).reshape(-1, _RAYS)
        return [
            Section(height, row, self._normals[met], met)
            for height, row, met in zip(heights.tolist(), radii, faces.reshape(-1, _RAYS), strict=True)
        ]

    def from_below(self, radius: float) -> tuple[float, float]:
        """The height of what is first met going up at a radius, and how squarely it faces down."""
        origins = radius * _SPOKES[::10] + (0, 0, self.low - self.radius)
        faces, distances = self._target.cast(origins, np.tile((0.0, 0.0, 1.0), (len(origins), 1)))
        height = self.low - self.radius + float(np.median(distances))
        return height, -float(np.median(self._normals[faces, 2]))

    def dips(self, radius: float, depth: float) -> int:
        """How often a circle on its top end falls by so much."""
        origins = radius * _SPOKES + (0, 0, self.high + self.radius)
        distances = self._target.cast(origins, np.tile((0.0, 0.0, -1.0), (_RAYS, 1)))[1]
        low = distances > distances.min() + depth
        return int(np.count_nonzero(low & ~np.roll(low, 1)))

    def span(self, faces: Indices) -> tuple[float, float]:
        heights = self._corners[faces, :, 2]
        return float(heights.min()), float(heights.max())


def round_axes(surface: Surface) -> Iterator[Floats]:
    """4×4 frames whose z is an axis along which the part looks round, hexagonal or square."""
    corners = surface.vertices[surface.faces]
    corners = corners - surface.areas @ corners.mean(axis=1) / surface.areas.sum()
    points = np.concatenate((corners, corners.sum(axis=1, keepdims=True)), axis=1)
    moments = np.einsum("i,ijk,ijl->kl", surface.areas, points, points)
    # Flat faces give the axis exactly, where a modelled thread tilts the principal one.
    tried: list[Floats] = []
    for axis in (*_flattest(surface), *np.linalg.eigh(moments)[1].T):
        if all(abs(axis @ other) < math.cos(_ALIGNED) for other in tried):
            tried.append(axis)
            sides = across(axis)
            outline = shapely.convex_hull(shapely.linestrings(surface.vertices @ sides.T))
            circle = math.pi * shapely.minimum_bounding_radius(outline) ** 2
            if outline.area > _ROUND * circle or (outline.area > _SQUARE * circle and _is_square(outline)):
                centre = shapely.get_coordinates(shapely.minimum_bounding_circle(outline).centroid)[0]
                frame = np.eye(4)
                frame[:3] = np.column_stack((*sides, axis, centre @ sides))
                yield frame


def _is_square(outline: shapely.Geometry) -> bool:
    box = shapely.oriented_envelope(outline)
    return bool(box.length**2 < 16.01 * box.area and outline.area > 0.9 * box.area)


def _flattest(surface: Surface) -> Iterator[Floats]:
    """The directions that the most area faces, either way."""
    normals, areas = surface.normals, surface.areas.copy()
    for _ in range(5):
        largest = np.argsort(-areas, kind="stable")[:48]
        alike = np.abs(normals[largest] @ normals.T) > 1 - 2e-6
        best = int((alike @ areas).argmax())
        if not areas[alike[best]].any():
            return
        signs = np.sign(normals[alike[best]] @ normals[largest[best]])
        yield unit((signs * areas[alike[best]]) @ normals[alike[best]])
        areas[alike[best]] = 0


def is_hollow(section: Section) -> bool:
    """Of a section seen from the axis: whether that is in the air."""
    return bool(np.mean(dots(section.normals, _SPOKES) > 0) < 0.25)


def is_round(section: Section) -> bool:
    """Loosely, so that a modelled thread is."""
    return bool(section.radii.max() < 1.4 * section.radii.min())


def hexagon(section: Section, kind: DriveKind) -> Outline | None:
    return _flats(section, 6, _FLATS, kind)


def two_flats(section: Section) -> float | None:
    """The width across them, of a section that is otherwise round."""
    radii = section.radii
    opposite = np.isfinite(radii).all() and np.allclose(radii, np.roll(radii, _RAYS // 2), rtol=0.02)
    cut = opposite and radii.min() < 0.93 * radii.max() and 0.15 < np.mean(radii > 0.98 * radii.max()) < 0.8
    narrow = (
        cut
        and np.count_nonzero(np.diff(radii < 0.96 * radii.max(), append=radii[0] < 0.96 * radii.max())) == 4
    )
    return 2 * float(radii.min()) if narrow else None


def head(section: Section) -> Outline | None:
    """The drive that a section from outside shows."""
    if not np.isfinite(section.radii).all():
        return hexagon(section, "hexagon")
    if np.ptp(section.radii) < 0.05 * section.radii.max():
        return None
    # It is two hexagons, one over the other. A twelve-sided rod has the same flats, but no lobes.
    if _star(section, 12, 1.05, "twelve-point"):
        return _flats(section, 12, _FLATS, "twelve-point")
    return (
        hexagon(section, "hexagon")
        or _flats(section, 4, _FLATS, "square")
        or _star(section, 6, 1.17, "external star")
    )


def recess(section: Section, radius: float) -> Outline | None:
    """The drive that a section from the axis shows, in a part of this radius."""
    radii = np.minimum(section.radii, radius)
    closed = bool(np.isfinite(section.radii).all())
    angle, tips, roots = _lobes(radii, 4)
    if tips.min() > 1.55 * roots.max() and roots.max() < 1.3 * roots.min():
        return Outline("cross", 2 * float(tips.min()), angle, section.faces[section.faces >= 0])
    if closed and (found := _socket(section._replace(radii=radii))):
        return found
    found = _flats(section, 2, 0.7, "slot")
    if found and (not closed or radii.max() > 1.25 * found.size):
        return found._replace(angle=found.angle + math.pi / 2)
    return None


def _socket(section: Section) -> Outline | None:
    return (
        hexagon(section, "hexagon socket")
        or _flats(section, 4, 0.8, "square socket")
        or _star(section, 6, 1.17, "star")
    )


def _flats(section: Section, count: int, share: float, kind: DriveKind) -> Outline | None:
    """Faces along the axis, evenly spaced round it and equally far from it."""
    met = section.faces >= 0
    upright = met & (np.abs(section.normals[:, 2]) < _DRAFT)
    if upright.mean() < share:
        return None
    normals = section.normals[upright] * np.sign(dots(section.normals, _SPOKES))[upright, None]
    angles = np.arctan2(normals[:, 1], normals[:, 0])
    turns = np.exp(1j * count * angles)
    if abs(turns.mean()) < 2 * share - 1:
        return None
    angle = float(np.angle(turns.sum()))
    angle = (angle + float(np.median(np.angle(turns / np.exp(1j * angle))))) / count
    flat = np.abs(np.angle(turns / np.exp(1j * count * angle))) < count * _ALIGNED
    sides = np.round((angles[flat] - angle) * count / math.tau).astype(int) % count
    offsets = (section.radii[upright] * dots(unit(normals * (1, 1, 0)), _SPOKES[upright]))[flat]
    if flat.sum() < share * _RAYS or len(set(sides.tolist())) < count:
        return None
    each = np.array([np.median(offsets[sides == side]) for side in range(count)])
    if np.ptp(each) > (0.06 if count > 2 else 0.3) * each.mean():
        return None
    return Outline(kind, 2 * float(each.mean()), angle, section.faces[upright][flat])


def _star(section: Section, count: int, least: float, kind: DriveKind) -> Outline | None:
    """Like lobes, whose tips are at `least` so many times as far out as their roots."""
    angle, tips, roots = _lobes(section.radii, count)
    above = section.radii > (tips.min() + roots.max()) / 2
    alike = np.ptp(tips) < 0.1 * tips.max() and least * roots.max() < tips.min() < 2 * roots.min()
    if alike and np.count_nonzero(above != np.roll(above, 1)) == 2 * count:
        return Outline(kind, 2 * float(tips.mean()), angle, section.faces)
    return None


def _lobes(radii: Floats, count: int) -> tuple[float, Floats, Floats]:
    """If it has this many lobes: the angle of one, how far each reaches, and the radius between each two."""
    angle = float(np.angle(radii @ np.exp(1j * count * _ANGLES))) / count
    start, each = round((angle - _ANGLES[0]) / math.tau * _RAYS), _RAYS // count
    rows = np.roll(radii, each // 6 - start).reshape(count, each)
    return angle, rows[:, : each // 3 + 1].max(axis=1), rows[:, each // 3 + 1 :].min(axis=1)
