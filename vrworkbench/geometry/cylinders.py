"""Find bores and shafts as the CAD file states them, or from triangles alone.

A guess at a cylinder comes from three parallel creases in a row, which is how CAD programs
tessellate one, or else from a fit to a small smooth patch. Each guess spreads over the triangles
that lie on it, and is fitted again to all of them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.geometry.surface import Surface, across, dots, groups, members, surface_of, unit
from vrworkbench.spatial.pose import Floats

FLAT = math.radians(0.2)
SHARP = math.radians(47)  # eight sides make a cylinder; six make a nut
LEAST_COVERAGE = math.radians(40)
ROUNDNESS = 0.002  # how far a vertex may lie off its cylinder, as a share of the radius
AGREEING = 6
PATCH_SIZE = 40
PATIENCE = 40  # guesses go by area; after so many fail in a row, what is left is fillets and threads


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A cylindrical face, reaching `length / 2` each way from `centre` along the unit `direction`.

    `radius` is that of the circle through the vertices; the flat facets between them come in to
    `facet_radius`. `inside` is true of a bore. `coverage` is the angle of the circle that is
    present, up to 2π, and `faces` are indices into the mesh's faces. If `exact`, the radius and
    the axis are the CAD file's own, and not fitted.
    """

    centre: Floats
    direction: Floats
    radius: float
    facet_radius: float
    length: float
    inside: bool
    coverage: float
    area: float
    faces: Indices
    exact: bool = False

    @property
    def ends(self) -> Floats:
        return self.centre + np.outer([-0.5, 0.5], self.direction) * self.length


_FOUND: WeakKeyDictionary[Mesh, list[Cylinder]] = WeakKeyDictionary()


class _Tube(NamedTuple):
    point: Floats
    direction: Floats
    radius: float
    exact: bool = False


class _Guess(NamedTuple):
    tube: _Tube
    face: int
    step: float  # the angle from one facet to the next


def find_cylinders(mesh: Mesh, surface: Surface | None = None) -> list[Cylinder]:
    """Every bore and shaft, whole or partial, largest in area first."""
    if mesh not in _FOUND:
        _FOUND[mesh] = cylinders_of(surface or surface_of(mesh))
    return list(_FOUND[mesh])


def cylinders_of(surface: Surface, *, shallow: bool = False) -> list[Cylinder]:
    """With `shallow`, one that the file states counts however little of its circle it covers."""
    if not len(surface.neighbours):
        return []
    stated = list(_stated(surface))
    found = list(_described(surface, stated or _Search(surface).run()))
    least = 0 if stated and shallow else LEAST_COVERAGE
    return sorted((each for each in found if each.coverage >= least), key=lambda each: -each.area)


def _stated(surface: Surface) -> Iterator[tuple[_Tube, Indices]]:
    if surface.rounds:
        for faces in members(surface.rounds.of_face):
            if (number := surface.rounds.of_face[faces[0]]) >= 0:
                row = surface.rounds.surfaces[number]
                if not row[7]:
                    # One surface may have faces far apart along its axis, as a clevis has.
                    heights = surface.vertices[surface.faces[faces]] @ row[3:6]
                    order = np.argsort(heights.min(axis=1))
                    lows, reached = (
                        heights.min(axis=1)[order],
                        np.maximum.accumulate(heights.max(axis=1)[order]),
                    )
                    for some in np.split(
                        faces[order], np.flatnonzero(lows[1:] > reached[:-1] + 1e-4 * row[6]) + 1
                    ):
                        yield _Tube(row[:3], row[3:6], float(row[6]), exact=True), some


def _guesses_from_creases(surface: Surface) -> Iterator[_Guess]:
    """A circle through each three parallel creases that bound two facets in a row."""
    facet = groups(len(surface.faces), surface.neighbours[np.abs(surface.bends) < FLAT])
    areas = np.bincount(facet, surface.areas)
    normals = np.zeros((len(areas), 3))
    np.add.at(normals, facet, surface.normals * surface.areas[:, None])
    normals = unit(normals)

    sides = np.sort(facet[surface.neighbours], axis=1)
    creases = np.flatnonzero((np.abs(surface.bends) < SHARP) & (sides[:, 0] != sides[:, 1]))
    creases = creases[np.unique(sides[creases] @ [len(areas), 1], return_index=True)[1]]
    sides, bends = sides[creases], surface.bends[creases]
    directions = unit(np.cross(normals[sides[:, 0]], normals[sides[:, 1]]))
    points = surface.vertices[surface.edges[creases]].mean(axis=1)

    # Slot 2i + j is side j of crease i. Its partner is a parallel crease of the same facet.
    owner = sides.ravel()
    order = np.argsort(owner, kind="stable")
    partner = np.full(len(owner), -1)
    for gap in range(1, 7):
        one, other = order[:-gap], order[gap:]
        skew = np.linalg.norm(np.cross(directions[one // 2], directions[other // 2]), axis=1)
        linked = (owner[one] == owner[other]) & (bends[one // 2] * bends[other // 2] > 0)
        linked &= skew < 0.03 * np.abs(bends[one // 2]) + 1e-3
        partner[one[linked]], partner[other[linked]] = other[linked] // 2, one[linked] // 2
    middle = np.flatnonzero((partner.reshape(-1, 2) >= 0).all(axis=1))
    axes = directions[middle]
    before, after = (points[partner[2 * middle + side]] - points[middle] for side in (0, 1))
    before, after = (arm - axes * dots(arm, axes)[:, None] for arm in (before, after))
    turn = dots(np.cross(before, after), axes)
    turn[np.abs(turn) < 1e-30] = 1e-30
    offsets = np.cross(after * dots(before, before)[:, None] - before * dots(after, after)[:, None], axes)
    offsets /= 2 * turn[:, None]
    radii = np.linalg.norm(offsets, axis=1)
    widths = np.linalg.norm([before, after], axis=2)
    even = (widths.max(axis=0) < 3 * widths.min(axis=0)) & (radii < 2 * surface.size)

    # On a torus or a sphere each ring of facets is such a row too, with more like it on both sides.
    facet_radii, facet_axes = np.zeros(len(areas)), np.zeros((len(areas), 3))
    facet_radii[sides[middle[even]]] = radii[even, None]
    facet_axes[sides[middle[even]]] = axes[even, None]
    own, next_ = owner, sides[:, ::-1].ravel()
    alike = np.abs(facet_radii[own] - facet_radii[next_]) < 0.1 * facet_radii[own]
    alike &= np.abs(dots(np.repeat(directions, 2, axis=0), facet_axes[own])) < 0.95
    ring = np.bincount(own, alike & (areas[own] < 3 * areas[next_]), len(areas)) >= 2

    chosen = np.flatnonzero(even & ~ring[sides[middle]].any(axis=1))
    # The flanks of teeth give many guesses that fail, each its own. A small hole's all agree.
    centres = points[middle[chosen]] + offsets[chosen] - surface.vertices[0]
    centres -= axes[chosen] * dots(centres, axes[chosen])[:, None]
    keys = np.column_stack((np.log(radii[chosen] + 1e-300) / 0.02, centres / (1e-3 * surface.size)))
    _, which, counts = np.unique(keys.round(), axis=0, return_inverse=True, return_counts=True)
    lone = counts[which.ravel()] < AGREEING
    for index in chosen[np.lexsort((-areas[sides[middle[chosen]]].min(axis=1), lone))]:
        crease = middle[index]
        tube = _Tube(points[crease] + offsets[index], axes[index], float(radii[index]))
        yield _Guess(tube, int(surface.neighbours[creases[crease], 0]), abs(float(bends[crease])))


class _Search:
    """Spreads guesses over the surface. Plain lists, because it goes one triangle at a time."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.found: list[tuple[_Tube, Indices]] = []
        self.vertices: list[list[float]] = surface.vertices.tolist()
        self.faces: list[list[int]] = surface.faces.tolist()
        self.normals: list[list[float]] = surface.normals.tolist()
        self.links: list[list[tuple[int, float]]] = [[] for _ in self.faces]
        smooth = np.abs(surface.bends) < SHARP
        for (one, other), bend in zip(
            surface.neighbours[smooth].tolist(), np.abs(surface.bends[smooth]).tolist(), strict=True
        ):
            self.links[one].append((other, bend))
            self.links[other].append((one, bend))
        self.taken = bytearray(len(self.faces))
        self.failures = [0] * len(self.faces)

    def run(self) -> list[tuple[_Tube, Indices]]:
        for guesses in (_guesses_from_creases(self.surface), self._guesses_from_patches()):
            misses = 0
            for guess in guesses:
                if guess is None or not (self.taken[guess.face] or self.failures[guess.face] > 1):
                    misses = 0 if guess and self._follow(guess) else misses + 1
                    if misses > PATIENCE:
                        break
        return self.found

    def _follow(self, guess: _Guess) -> bool:
        """Whether it led to a cylinder."""
        tube, faces = guess.tube, self._spread(guess)
        for _ in range(6):
            fitted = self._fit(tube, faces)
            if fitted is None:
                break
            tube, before = fitted, len(faces)
            faces = self._spread(guess._replace(tube=tube))
            if 0.9 * before <= len(faces) <= before:
                self.found.append((tube, np.array(faces)))
                for face in faces:
                    self.taken[face] = True
                return True
        for face in faces:
            self.failures[face] += 1
        return False

    def _spread(self, guess: _Guess) -> list[int]:
        """The connected triangles whose corners lie on the cylinder, or on one of its chords."""
        (px, py, pz), (dx, dy, dz) = guess.tube.point.tolist(), guess.tube.direction.tolist()
        radius = guess.tube.radius
        outer, inner = (radius * (1 + ROUNDNESS)) ** 2, (radius * (1 - ROUNDNESS)) ** 2
        widest = min(2.2 * guess.step + 0.1, SHARP)
        chord = radius * (math.cos(widest / 2) - ROUNDNESS)
        faces, waiting, seen = [], [guess.face], {guess.face}
        while waiting:
            face = waiting.pop()
            nx, ny, nz = self.normals[face]
            tilt = abs(nx * dx + ny * dy + nz * dz)
            if tilt > 0.3:
                continue
            for vertex in self.faces[face]:
                x, y, z = self.vertices[vertex]
                x, y, z = x - px, y - py, z - pz
                squared = x * x + y * y + z * z - (x * dx + y * dy + z * dz) ** 2
                if squared > outer or (squared < inner and (tilt > 0.03 or squared < chord * chord)):
                    break
            else:
                if tilt > 0.03 or abs(x * nx + y * ny + z * nz) > 0.98 * chord:
                    faces.append(face)
                    for other, _ in self.links[face]:
                        if other not in seen and not self.taken[other]:
                            seen.add(other)
                            waiting.append(other)
        return faces

    def _fit(self, tube: _Tube, faces: list[int]) -> _Tube | None:
        """Fit the vertices on creases: those of a subdivided facet lie inside the true circle."""
        if len(faces) < 6:
            return None
        inside = set(faces)
        creases = [(face, *link) for face in faces for link in self.links[face] if link[0] in inside]
        least = 0.3 * sum(bend**2 for *_, bend in creases) / max(sum(bend for *_, bend in creases), 1e-12)
        corners: set[int] = set()
        for face, other, bend in creases:
            if face < other and bend > least:
                corners.update(set(self.faces[face]).intersection(self.faces[other]))
        if len(corners) < 8:
            return None
        fitted, misfit = _refine(tube, self.surface.vertices[sorted(corners)])
        # A small patch of any curved face is nearly a cylinder, so a short arc must fit better.
        short = np.linalg.norm(self.surface.normals[faces].mean(axis=0)) > 0.8
        fits = misfit < (0.15 if short else 0.5) * ROUNDNESS * fitted.radius
        return fitted if fits and fitted.radius < 2 * self.surface.size else None

    def _guesses_from_patches(self) -> Iterator[_Guess | None]:
        """For irregular triangles: fit small smooth patches whose normals share one plane."""
        surface = self.surface
        tried = bytearray(self.taken)
        bent = surface.neighbours[(np.abs(surface.bends) > FLAT) & (np.abs(surface.bends) < SHARP), 0]
        for start in bent[np.argsort(-surface.areas[bent], kind="stable")].tolist():
            if tried[start] or self.taken[start]:
                continue
            patch, seen, step = [start], {start}, 0.0
            for face in patch:
                for other, bend in self.links[face]:
                    if other not in seen and bend < 0.5 and not self.taken[other]:
                        seen.add(other)
                        patch.append(other)
                        step = max(step, bend)
                if len(patch) >= PATCH_SIZE:
                    break
            for face in patch[: PATCH_SIZE // 2]:
                tried[face] = True
            if len(patch) < 12:
                continue
            normals = surface.normals[patch]
            spreads, axes = np.linalg.eigh((normals * surface.areas[patch, None]).T @ normals)
            if spreads[0] > 0.05 * spreads[1] or spreads[1] < 1e-4 * spreads[2]:
                continue
            points = surface.vertices[np.unique(surface.faces[patch])]
            tube, misfit = _refine(_circle_about(axes[:, 0], points), points)
            fits = misfit < 0.5 * ROUNDNESS * tube.radius < ROUNDNESS * surface.size
            yield _Guess(tube, start, step) if fits else None


def _circle_about(direction: Floats, points: Floats) -> _Tube:
    frame, middle = across(direction), points.mean(axis=0)
    flat = (points - middle) @ frame.T
    solution = np.linalg.lstsq(np.column_stack([2 * flat, np.ones(len(flat))]), dots(flat, flat))[0]
    radius = math.sqrt(max(solution[2] + solution[:2] @ solution[:2], 0))
    return _Tube(middle + solution[:2] @ frame, direction, radius)


def _refine(tube: _Tube, points: Floats) -> tuple[_Tube, float]:
    """Gauss-Newton steps that discount outliers. Also returns the points' RMS distance from the result."""
    point, direction, radius, _ = tube
    point = point + direction * ((points.mean(axis=0) - point) @ direction)
    for _ in range(6):
        frame = across(direction)
        flat, heights = (points - point) @ frame.T, (points - point) @ direction
        distances = np.maximum(np.hypot(flat[:, 0], flat[:, 1]), 1e-30)
        errors, outward = distances - radius, flat / distances[:, None]
        typical = np.partition(np.abs(errors), len(errors) // 2)[len(errors) // 2]
        weights = 1 / (1 + (errors / (3 * typical + 1e-7 * abs(radius) + 1e-30)) ** 2)
        slopes = np.column_stack([outward, outward * heights[:, None], np.ones(len(points))])
        step = np.linalg.lstsq(slopes * weights[:, None], errors * weights, rcond=1e-9)[0]
        point, direction = point + step[:2] @ frame, unit(direction + step[2:4] @ frame)
        radius += float(step[4])
        if np.abs(slopes @ step).max() < 1e-6 * radius:
            break
    return _Tube(point, direction, radius), math.sqrt(errors @ errors / len(errors))


def _described(surface: Surface, found: list[tuple[_Tube, Indices]]) -> Iterator[Cylinder]:
    """Join pieces of one cylinder that lie side by side, parted by a slot or by an open seam."""
    pieces = [_describe(surface, tube, faces) for tube, faces in found]
    if not pieces:
        return
    centres, directions = np.array([p.centre for p in pieces]), np.array([p.direction for p in pieces])
    radii, lengths = np.array([p.radius for p in pieces]), np.array([p.length for p in pieces])
    inside = np.array([piece.inside for piece in pieces])
    exact = np.array([piece.exact for piece in pieces])
    free = np.ones(len(pieces), dtype=bool)
    for index in np.argsort([-piece.area for piece in pieces], kind="stable"):
        if not free[index]:
            continue
        piece = pieces[index]
        slack = 3 * ROUNDNESS * piece.radius
        # A step of a few microns between two stated radii is a fit, and not noise.
        slacks = np.where(exact & piece.exact, 1e-5 * piece.radius, slack)
        same = np.flatnonzero(free & (inside == piece.inside) & (np.abs(radii - piece.radius) < slacks))
        offsets = centres[same] - piece.centre
        heights = offsets @ piece.direction
        same = same[
            (np.abs(directions[same] @ piece.direction) > 0.9999)
            & (dots(offsets, offsets) - heights**2 < slacks[same] ** 2)
            & (np.abs(heights) < (lengths[same] + piece.length) / 2 + slack)
        ]
        free[same] = False
        faces = np.concatenate([found[each][1] for each in same])
        yield _describe(surface, found[index][0], faces) if len(same) > 1 else piece


def _describe(surface: Surface, tube: _Tube, faces: Indices) -> Cylinder:
    direction = tube.direction * np.sign(tube.direction[np.argmax(np.abs(tube.direction))])
    corners = surface.vertices[surface.faces[faces]] - tube.point
    heights, flat = corners @ direction, corners @ across(direction).T
    areas = surface.areas[faces]
    reaches = dots(corners.mean(axis=1) - np.outer(heights.mean(axis=1), direction), surface.normals[faces])
    angles = np.arctan2(flat[..., 1], flat[..., 0])
    turns = (angles - angles[:, :1] + math.pi) % math.tau - math.pi
    starts, spans = (angles[:, 0] + turns.min(axis=1)) % math.tau, np.ptp(turns, axis=1)
    order = np.argsort(starts)
    starts, stops = starts[order], (starts + spans)[order]
    reached = np.maximum.accumulate(np.concatenate([[stops.max() - math.tau], stops[:-1]]))
    missing = float(np.maximum(starts - reached, 0).sum())
    sides = flat[:, [1, 2, 0]] - flat
    feet = np.clip(-dots(flat, sides) / np.maximum(dots(sides, sides), 1e-300), 0, 1)
    nearest = np.linalg.norm(flat + feet[..., None] * sides, axis=2).min()
    return Cylinder(
        centre=tube.point + direction * (heights.min() + heights.max()) / 2,
        direction=direction,
        radius=tube.radius,
        facet_radius=min(float(nearest), tube.radius),
        length=float(np.ptp(heights)),
        inside=bool(reaches @ areas < 0),
        coverage=math.tau - missing if missing > 1e-3 else math.tau,
        area=float(areas.sum()),
        faces=np.sort(surface.source[faces]),
        exact=tube.exact,
    )
