"""Find toothed rings in a mesh, and count their teeth.

A circle about a gear's axis, drawn through its teeth, enters and leaves the solid at even steps. That
holds for spur, helical, herringbone, bevel and internal gears, and for a sector of one.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.cylinders import Cylinder, find_cylinders
from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.geometry.rows import LEAST_TEETH, Row, even_row
from vrworkbench.geometry.surface import across, crosses, dots, groups, unit
from vrworkbench.spatial.pose import Floats

_SECTOR_SPREAD = 0.01  # straight fins are nearly even on a short arc, so a sector must be more so
_LEAST_DEPTH = 0.2  # of the pitch: a standard tooth has 0.72, and a hexagon's corner 0.13
_LEAST_SQUARE_DEPTH, _SQUARE = 0.07, 0.85  # a straight-sided spline has 0.1, and flanks that look right round
_LEAST_WIDTH = 0.1  # of the pitch, along the axis
_LEAST_CHEVRON = 0.05  # of the pitch
_FLANK = 0.3  # the cosine between a flank's normal and its way round the axis
_GUESSED = 0.8
_MAX_AXES = 8
_SEEDS = 24
_LEVELS, _RADII = 13, 20


@dataclass(frozen=True, eq=False)
class ToothedRing:
    """Teeth about an axis. A thread is such a ring too, with a tooth for each start.

    A row of `outline` is a height along `axis` from `origin`, and the least and greatest radius of the teeth
    there. `teeth` is what a whole ring would have, and `coverage` the angle that has them. `twist` is how
    far they turn about the axis for each metre along it.
    """

    origin: Floats
    axis: Floats
    teeth: int
    internal: bool
    outline: Floats
    twist: float = 0.0
    coverage: float = math.tau
    middle: Floats | None = None  # the way from the axis to the middle of a sector's teeth
    apex: float | None = None  # the height at which a herringbone's helix changes hand

    @property
    def heights(self) -> tuple[float, float]:
        return float(self.outline[0, 0]), float(self.outline[-1, 0])

    @property
    def radii(self) -> tuple[float, float]:
        """The root's and the tip's, the lesser first."""
        return float(self.outline[:, 1].min()), float(self.outline[:, 2].max())

    def holds(self, points: Floats, margin: float = 0.0) -> np.ndarray:
        """Which points are in the space that the teeth sweep."""
        arms = points - self.origin
        heights = arms @ self.axis
        radii = np.linalg.norm(arms - heights[:, None] * self.axis, axis=1)
        levels, inner, outer = self.outline.T
        within: np.ndarray = (heights >= levels[0] - margin) & (heights <= levels[-1] + margin)
        within &= radii >= np.interp(heights, levels, inner) - margin
        within &= radii <= np.interp(heights, levels, outer) + margin
        return within


class Facets:
    """A mesh's triangles, with what tells quickly how each lies to an axis."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.corners = corners = mesh.vertices[mesh.faces]
        normals = crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self.areas, self.normals = np.sqrt(dots(normals, normals)) / 2, unit(normals)
        self.centres = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
        self.middle = self.areas @ self.centres / max(self.areas.sum(), 1e-300)
        self.size = float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))

    def principal_axes(self) -> Floats:
        """Of the surface, as rows. The one whose moment is least like the others comes first."""
        points = np.concatenate((self.corners - self.middle, 3 * (self.centres - self.middle)[:, None]), 1)
        weighted = (points * self.areas[:, None, None]).reshape(-1, 3)
        moments, axes = np.linalg.eigh(weighted.T @ points.reshape(-1, 3))
        ordered: Floats = axes.T[::-1] if moments[2] - moments[1] > moments[1] - moments[0] else axes.T
        return ordered

    def plane_normals(self, count: int) -> Floats:
        """The directions in which the most area looks, either way."""
        keys = np.round(self.normals * 500) @ (1, 1024, 1024**2)
        which = np.unique(np.abs(keys), return_inverse=True)[1]
        largest = np.argsort(-np.bincount(which, self.areas))[:count]
        return self.normals[[np.argmax(self.areas * (which == each)) for each in largest]]

    def seeds(self, faces: Indices, count: int) -> Floats:
        """Points spread over these faces, by area and by number: a small pinion has many small ones."""
        areas = self.areas[faces]
        chances = np.cumsum(0.5 * areas / areas.sum() + 0.5 / len(faces))
        chosen = faces[np.searchsorted(chances, (np.arange(count) + 0.5) / count).clip(0, len(faces) - 1)]
        points: Floats = np.einsum("j,ijk->ik", [0.29, 0.34, 0.37], self.corners[chosen])
        return points

    def axes(self, cylinders: Sequence[Cylinder]) -> list[tuple[Floats, Floats]]:
        """Points and directions about which the part may have been drawn, the likeliest first."""
        found: list[tuple[Floats, Floats]] = []

        def offer(point: Floats, direction: Floats) -> None:
            for known, way in found:
                arm = crosses(point - known, way)
                if abs(way @ direction) > 0.9999 and arm @ arm < (1e-3 * self.size) ** 2:
                    return
            found.append((point, direction))

        for cylinder in cylinders[:60]:
            if len(found) < _MAX_AXES and cylinder.coverage > 1.7:
                offer(cylinder.centre, cylinder.direction)
        offer(self.middle, self.principal_axes()[0])
        return found


_FOUND: WeakKeyDictionary[Mesh, list[ToothedRing]] = WeakKeyDictionary()


def find_toothed_rings(mesh: Mesh) -> list[ToothedRing]:
    """In the mesh's frame. Threads and worms are in `threads`."""
    if mesh not in _FOUND:
        _FOUND[mesh] = _rings(mesh)
    return _FOUND[mesh]


def _rings(mesh: Mesh) -> list[ToothedRing]:
    if len(mesh.faces) < 12 * LEAST_TEETH:
        return []
    facets = Facets(mesh)
    axes = facets.axes(find_cylinders(mesh))
    found: list[tuple[ToothedRing, np.ndarray]] = []
    free = facets.areas > 0
    for point, direction in (*axes, *_outline_centres(facets, axes[0][1])):
        for ring in _Flanks(facets, point, direction, free).rings():
            found.append((ring, ring.holds(facets.centres, 0.01 * ring.radii[1])))
            free = free & ~found[-1][1] if ring.coverage == math.tau else free

    def trust(ring: ToothedRing) -> float:
        """The middle of a part with a sector lies a little off its axis, which a bore gives."""
        bored = any(ring.origin is point for point, _ in axes if point is not facets.middle)
        return 1.0 if bored or ring.coverage == math.tau else _GUESSED

    # About another axis, a few teeth of a ring may look like a sector.
    rings: list[ToothedRing] = []
    taken = np.zeros(len(free), bool)
    for ring, faces in sorted(found, key=lambda each: -each[0].coverage * trust(each[0])):
        if taken[faces].sum() < 0.3 * faces.sum():
            rings.append(ring)
            taken |= faces
    return rings


def _outline_centres(facets: Facets, direction: Floats) -> Iterator[tuple[Floats, Floats]]:
    """The centres of wavy outlines, for a ring gear that is cut in a housing with no bore on its axis."""
    sides = np.flatnonzero((np.abs(facets.normals @ direction) < 0.7) & (facets.areas > 0))
    if not len(sides):
        return
    vertices, faces = facets.mesh.vertices, facets.mesh.faces
    heights = vertices @ direction - np.median(facets.seeds(sides, _SEEDS) @ direction)
    ends = np.stack((faces, faces[:, [1, 2, 0]]), axis=2)
    ends = np.sort(ends[(heights[ends[..., 0]] > 0) != (heights[ends[..., 1]] > 0)], axis=1)
    if len(ends) < 16 * LEAST_TEETH:
        return
    low, high = heights[ends].T
    points = vertices[ends[:, 0]] + (low / (low - high))[:, None] * (
        vertices[ends[:, 1]] - vertices[ends[:, 0]]
    )
    edges = np.unique(ends @ [len(vertices), 1], return_inverse=True)[1].reshape(-1, 2)
    loops = groups(int(edges.max()) + 1, edges)[edges[:, 0]]
    lengths, middles = np.linalg.norm(points[::2] - points[1::2], axis=1), (points[::2] + points[1::2]) / 2
    for loop in np.argsort(-np.bincount(loops))[:3]:
        on = loops == loop
        centre = lengths[on] @ middles[on] / max(lengths[on].sum(), 1e-300)
        radii = np.linalg.norm(middles[on] - centre, axis=1)
        if lengths[on].sum() > 1.2 * math.tau * radii.mean() and radii.min() > 0.5 * radii.max():
            yield centre, direction


def _apex(heights: Floats, pitches: Floats) -> float | None:
    """Where the line of teeth that are so many pitches round turns back, if it does."""
    middle = int(np.abs(pitches - np.interp(heights, heights[[0, -1]], pitches[[0, -1]])).argmax())
    if not 2 <= middle < len(heights) - 2:
        return None
    (rise, start), (fall, end) = (
        np.polyfit(heights[s], pitches[s], 1) for s in (slice(middle), slice(middle + 1, None))
    )
    turned = min(abs(pitches[middle] - pitches[[0, -1]]))
    return float((end - start) / (rise - fall)) if rise * fall < 0 and turned > _LEAST_CHEVRON else None


class _Flanks:
    """The faces that look round an axis, in a frame whose z it is."""

    def __init__(self, facets: Facets, origin: Floats, axis: Floats, free: np.ndarray) -> None:
        self._facets, self._origin, self._axis = facets, origin, axis
        self._frame = np.vstack((across(axis), axis))
        ways = (facets.centres - origin) @ crosses(axis, np.eye(3))
        facing = dots(ways, facets.normals) / np.maximum(np.sqrt(dots(ways, ways)), 1e-300)
        self._steep = np.flatnonzero(free & (np.abs(facing) > _FLANK))
        self._faces = np.flatnonzero(free & (np.abs(facing) > _FLANK / 4))
        self._square = np.abs(facing[self._faces]) > _SQUARE

    def rings(self) -> Iterator[ToothedRing]:
        if len(self._steep) < 4 * LEAST_TEETH:
            return
        self._corners = corners = (self._facets.corners[self._faces] - self._origin) @ self._frame.T
        heights, radii = corners[..., 2].T, np.hypot(corners[..., 0], corners[..., 1]).T
        self._low, self._high = heights.min(axis=0), heights.max(axis=0)
        self._near, self._far = radii.min(axis=0), radii.max(axis=0)
        points = self._facets.seeds(self._steep, _SEEDS)
        seeds = (points - self._origin) @ self._frame.T
        heights, radii = seeds[:, 2], np.hypot(seeds[:, 0], seeds[:, 1])
        done = np.zeros(_SEEDS, bool)
        rows = self._rows(heights, radii)
        # Teeth are met a little further in or out too. The facets of a thread or a fillet are not.
        steps = np.array([0.08 * rows[seed].pitch if seed in rows else 0 for seed in range(_SEEDS)]) * radii
        if rows:
            beside = self._rows(np.tile(heights, 2), np.concatenate((radii - steps, radii + steps)))
            rows = {seed: row for seed, row in rows.items() if seed in beside or seed + _SEEDS in beside}
        for seed in sorted(rows, key=lambda seed: abs(rows[seed].duty - 0.5)):
            if done[seed]:
                continue
            ring, toothed = self._ring(heights[seed], radii[seed], round(math.tau / rows[seed].pitch))
            if ring:
                done |= ring.holds(points, 0.02 * radii[seed])
                if toothed:
                    yield ring

    def _crossings(self, heights: Floats, radii: Floats) -> tuple[Indices, Floats, np.ndarray, Indices]:
        """Where circles cross the faces: which circle, at what angle, whether inwards, and which face."""
        near = (self._far > radii.min()) & (self._high > heights.min()) & (self._low <= heights.max())
        some = np.flatnonzero(near & (0.9 * self._near < radii.max()))
        met = (self._low[some] <= heights[:, None]) & (self._high[some] > heights[:, None])
        met &= (0.9 * self._near[some] < radii[:, None]) & (self._far[some] > radii[:, None])
        circles, faces = np.nonzero(met)
        faces = some[faces]
        starts = self._corners[faces] - np.outer(heights[circles], (0, 0, 1))[:, None]
        ends = starts[:, [1, 2, 0]]
        cuts = []
        for rising in (True, False):  # so that the solid is on the same side of each segment
            cut = ((starts[..., 2] > 0) != rising) & ((ends[..., 2] > 0) == rising)
            start, end = starts[cut], ends[cut]
            cuts.append((start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:])))[:, :2])
        start, way = cuts[0], cuts[1] - cuts[0]
        squared = radii[circles] ** 2
        outward = dots(cuts[1], cuts[1]) > squared
        crossed = (dots(start, start) > squared) != outward
        start, way, outward = start[crossed], way[crossed], outward[crossed]
        a, b, c = dots(way, way), dots(start, way), dots(start, start) - squared[crossed]
        shares = (np.where(outward, 1, -1) * np.sqrt(np.maximum(b * b - a * c, 0)) - b) / a
        points = start + shares[:, None] * way
        return circles[crossed], np.arctan2(points[:, 1], points[:, 0]), ~outward, faces[crossed]

    def _rows(self, heights: Floats, radii: Floats, teeth: int = 0) -> dict[int, Row]:
        """For each circle that runs through teeth: so many to the turn, if that is given."""
        circles, angles, entering, _ = self._crossings(heights, radii)
        bounds = np.searchsorted(circles, np.arange(len(heights) + 1))
        rows = {}
        for circle in np.flatnonzero(np.diff(bounds) >= 2 * LEAST_TEETH).tolist():
            own = slice(bounds[circle], bounds[circle + 1])
            if row := even_row(angles[own], entering[own], math.tau):
                count = math.tau / row.pitch
                if row.teeth < 0.9 * count and row.spread > _SECTOR_SPREAD:
                    continue
                if abs(count - (teeth or round(count))) < 0.2 + 0.01 * count and count > LEAST_TEETH:
                    rows[circle] = row
        return rows

    def _ring(self, height: float, radius: float, teeth: int) -> tuple[ToothedRing | None, bool]:
        """The pattern that this circle runs through, and whether it is teeth rather than spokes or holes."""
        pitch = math.tau * radius / teeth
        flanks = self._crossings(np.array([height]), np.array([radius]))[3]
        low, high = self._extent(flanks)
        square = len(flanks) == 2 * teeth and self._square[flanks].all()
        radii = radius + np.array([-1, 1]) * _LEAST_DEPTH * pitch
        shallow = square and not self._rows(np.full(2, height), radii, teeth)
        levels = low + (high - low) * (np.arange(_LEVELS) + 0.5) / _LEVELS
        outline: list[tuple[float, float, float]] = []
        twists, duties, present, centre = [], [], 0, 0.0
        start = int(np.argmin(np.abs(levels - height)))
        for order in (range(start, -1, -1), range(start + 1, _LEVELS)):
            span = outline[0][1:] if outline else (radius, radius)
            for level in levels[list(order)]:
                reach = max((0.3 if shallow else 1.2) * pitch, span[1] - span[0])
                radii = np.linspace(max(span[0] - reach, 0.1 * radius), span[1] + reach, _RADII)
                rows = self._rows(np.full(_RADII, level), radii, teeth)
                runs = np.split(list(rows), np.flatnonzero(np.diff(list(rows)) > 2) + 1) if rows else []
                if not runs:
                    continue
                run = min(runs, key=lambda run: np.abs(radii[run] - sum(span) / 2).min())
                half = (radii[1] - radii[0]) / 2
                span = self._depth(level, radii[run[0]], radii[run[-1]], 2 * half)
                outline.append((level, *span))
                duties.append((rows[run[0]].duty, rows[run[-1]].duty))
                middle = rows[run[len(run) // 2]]
                twists.append((level, middle.middle))
                if middle.teeth > present:
                    present, centre = middle.teeth, middle.middle + middle.pitch * (middle.teeth - 1) / 2
        if not outline:
            return None, False
        shape = np.array(sorted(outline))
        inner, outer = np.median(duties, axis=0)
        internal = bool(outer > inner)
        step = (high - low) / _LEVELS / 2
        if len(shape) == 1:
            shape = np.vstack((shape, shape))
        shape[0, 0], shape[-1, 0] = shape[0, 0] - step, shape[-1, 0] + step
        places, phases = np.array(sorted(twists)).T
        turns = np.unwrap(phases, period=math.tau / teeth)
        twist = float(np.median(np.diff(turns) / np.diff(places))) if len(places) > 1 else 0.0
        apex = _apex(places, turns * teeth / math.tau)
        coverage = math.tau * min(present / teeth, 1.0)
        way = np.array([math.cos(centre), math.sin(centre), 0]) @ self._frame if present < teeth - 2 else None
        ring = ToothedRing(self._origin, self._axis, teeth, internal, shape, twist, coverage, way, apex)
        deep = (
            np.median(shape[:, 2] - shape[:, 1]) > (_LEAST_SQUARE_DEPTH if square else _LEAST_DEPTH) * pitch
        )
        wide = len(outline) > 2 and shape[-1, 0] - shape[0, 0] > _LEAST_WIDTH * pitch
        return ring, bool(deep) and wide and self._open(ring, np.array(outline))

    def _depth(self, height: float, inner: float, outer: float, step: float) -> tuple[float, float]:
        """How far the flanks that two circles cross reach in and out, if that is within a step of them."""
        circles, _, _, faces = self._crossings(np.full(2, height), np.array([inner, outer]))
        cut = (self._low <= height) & (self._high > height)
        within = cut & (self._near > inner - step) & (self._far < outer + step)
        least = min(self._near[within].min(initial=inner), np.median(self._near[faces[circles == 0]]))
        most = max(self._far[within].max(initial=outer), np.median(self._far[faces[circles == 1]]))
        return max(float(least), inner - step), min(float(most), outer + step)

    def _extent(self, seeds: Indices) -> tuple[float, float]:
        """The heights between which run the flanks that are joined to these."""
        steep = np.flatnonzero(np.isin(self._faces, self._steep))
        corners = self._facets.mesh.faces[self._faces]
        pairs = np.concatenate((corners[steep, :2], corners[steep, 1:]))
        labels = groups(len(self._facets.mesh.vertices), pairs)[corners[:, 0]]
        lows, highs = np.full(labels.max() + 1, np.inf), np.full(labels.max() + 1, -np.inf)
        np.minimum.at(lows, labels, self._low)
        np.maximum.at(highs, labels, self._high)
        return float(np.median(lows[labels[seeds]])), float(np.median(highs[labels[seeds]]))

    def _open(self, ring: ToothedRing, outline: Floats) -> bool:
        """Whether, at most heights, no rim closes the gaps between the tips."""
        facets = self._facets
        height, inner, outer = outline[np.argsort(outline[:, 0])[len(outline) // 2]]
        margin = 0.15 * (outer - inner)
        radius = inner - margin if ring.internal else outer + margin
        # A point just past the tips is in the air if a ray from it crosses the section evenly often.
        corners = (facets.corners - self._origin) @ self._frame.T - (0, 0, height)
        ends = corners[:, [1, 2, 0]]
        cut = (corners[..., 2] > 0) != (ends[..., 2] > 0)
        start, end = corners[cut], ends[cut]
        flat = (start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:])))[:, :2]
        points = (flat @ (1, 1j))[:, None] * np.exp(-1j * (np.arange(16) + 0.3) * math.tau / 16)
        one, other = points[::2], points[1::2]
        met = (one.imag > 0) != (other.imag > 0)
        reached = one.real + (other.real - one.real) * one.imag / np.where(met, one.imag - other.imag, 1)
        solid = (met & (reached > radius)).sum(axis=0) % 2
        return bool(solid.mean() < 1 - 0.7 * ring.coverage / math.tau)
