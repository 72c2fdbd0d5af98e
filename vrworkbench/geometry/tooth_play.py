"""Whether two sets of teeth would clear each other in some phase, and in which.

Teeth are often drawn simplified, so that their flanks cut into each other in every phase. That is no fault
of the real gears. A tip in a root is, and so are a wrong helix and true flanks that overlap.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from vrworkbench.geometry.allowances import Ring
from vrworkbench.geometry.contact_surface import contact_surface
from vrworkbench.geometry.flanks import base_pitch
from vrworkbench.geometry.gearing import Gearing, Placed, find_gearing
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.rows import LEAST_TEETH
from vrworkbench.geometry.surface import across, crosses, dots, unit
from vrworkbench.geometry.teeth import ToothedRing
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import Vector, vector

_BINDING = 0.08  # modules deep: coarse facets, rounded sizes and loose bearings account for less
_EVEN = 1.2  # true flanks overlap at most this much deeper anywhere than at the pitch line
_SKETCHED = 0.25  # modules deep: other flanks may overlap so much there, as square teeth do
_PITCH_LINE = (0.42, 0.68)  # of the way from root to tip
_FACE = 0.95  # of the teeth's width
_NEAR_CENTRES = 0.55  # pitches to each side, which take in a flank that looks each way
_STRAIGHT = 0.02  # the tangent of a helix that is none
_POINTS_A_TOOTH, _MOST_POINTS = 600, 1000
_PHASES, _HALVINGS = 12, 4
_FLANK_POINTS = 3000
_OTHER_PITCH = (0.04, 0.07)  # by which base pitches differ: on parallel axes, and as measured on others
_FEW_TEETH, _UNDERCUT = 25, 0.97  # and the share of their middle radius within which the base circle lies
_PARALLEL, _CONICAL = 0.999, 0.1


class ToothFit(NamedTuple):
    """`phase` is how far the larger gear is turned on, in pitches. `point` is in the second's frame."""

    depth: float
    phase: float
    point: Vector


_CLEAR = ToothFit(-math.inf, 0.0, (0.0, 0.0, 0.0))


class ToothPlay:
    """Poses given to it are the first mesh's in the second's frame."""

    def __init__(self, one: Placed, other: Placed, gearing: Gearing) -> None:
        order = (1, 0) if gearing.swapped else (0, 1)
        self._homes = (one[1], other[1])
        self._surfaces = (contact_surface(one[0]), contact_surface(other[0]))
        # Rings, bands and points stay in the world of these homes.
        self.rings = dict(zip(order, gearing.rings, strict=False))
        self._bands = dict(zip(order, gearing.bands, strict=True))
        for side, ring in self.rings.items():  # what lies past the ends of the teeth is no tooth
            half = (ring.heights[1] - ring.heights[0]) / 2
            self._bands[side] = replace(self._bands[side], heights=(-_FACE * half, _FACE * half))
        self._placed = (one, other)
        self.turned = max(self.rings, key=lambda side: self.rings[side].teeth)
        self._ring = ring = self.rings[self.turned]
        self.module = float(np.median(ring.outline[:, 1:].sum(axis=1))) / ring.teeth
        self.tolerance = _BINDING * self.module
        counts = [max(self.rings.get(side, ring).teeth, 20) * _POINTS_A_TOOTH for side in (0, 1)]
        self._points = [
            tooth_samples(*each, self._bands[n], counts[n])[0] for n, each in enumerate((one, other))
        ]
        self.sense = math.copysign(1, gearing.rate)  # the pitches that one gear turns for one of the other
        # A worm's wheel is often drawn with straight teeth.
        self._worm = min(each.teeth for each in self.rings.values()) < LEAST_TEETH
        self._straight_wheel = self._worm and abs(ring.twist) * ring.radii[1] < _STRAIGHT

    def misfit(self, pose: Pose) -> ToothFit | None:
        """Where they bind, however they are turned into mesh."""
        near = self._near(pose)
        if (root := self._rooted(pose, near)).depth > self.tolerance:
            return root
        if self._pitches_differ and (fit := self.leftover(pose)).depth > self.tolerance / 8:
            return fit
        at_pitch = partial(self._fit, pose, near, True)
        if self._straight_wheel or at_pitch(0.0).depth <= self.tolerance:
            return None
        if (fit := least_fit(at_pitch)).depth <= self.tolerance:
            return None
        true = self.leftover(pose).depth < _EVEN * fit.depth
        return fit if true or fit.depth > _SKETCHED * self.module else None

    def is_fouled(self, pose: Pose) -> bool:
        """Whether true flanks overlap in every phase, as they do in a ring that is too small."""
        if not all(self._base_pitches) or (fit := self.leftover(pose)).depth < self.tolerance / 2:
            return False
        if self._worm:  # its wheel is seldom cut as it would be
            crossed = math.prod(ring.twist for ring in self.rings.values()) < 0
            return not self._straight_wheel and (crossed or fit.depth > _SKETCHED * self.module)
        point = np.array(self._homes[1].apply(fit.point))
        # A bevel gear's teeth are shaped as those of a larger spur gear.
        undercut = any(
            _is_undercut(ring, ring.teeth * math.hypot(1, self._bevel * ring.teeth / other.teeth), point)
            for ring, other in permutations(self.rings.values())
        )
        return fit.depth > (_SKETCHED * self.module if undercut else self.tolerance)

    @cached_property
    def _bevel(self) -> bool:
        one, other = self.rings.values()
        return bool(min(_slope(one), _slope(other)) > _CONICAL and abs(one.axis @ other.axis) < _PARALLEL)

    @cached_property
    def _pitches_differ(self) -> bool:
        one, other = self._base_pitches
        parallel = abs(self._bands[0].axis @ np.array(self._bands[1].axis)) > _PARALLEL
        return bool(one and other and abs(math.log(one / other)) > _OTHER_PITCH[not parallel])

    @cached_property
    def _base_pitches(self) -> list[float | None]:
        if len(self.rings) < 2:
            return [None, None]
        (one, other), pitches = self.rings.values(), []
        ways = np.column_stack((one.axis, -other.axis))
        nearest = np.linalg.lstsq(ways, other.origin - one.origin)[0]
        reach = np.linalg.norm(self._points[self.turned] - one.origin - nearest[0] * one.axis, axis=1).mean()
        for (side, ring), height in zip(self.rings.items(), nearest, strict=True):
            apex = ring.origin + height * ring.axis
            points, normals = tooth_samples(
                *self._placed[side], self._bands[side], _FLANK_POINTS, evenly=True
            )
            scales = reach / np.linalg.norm(points - apex, axis=1) if self._bevel else 1.0
            pitches.append(base_pitch(ring, points, normals, self.module, scales))
        return pitches

    def tightness(self, pose: Pose) -> ToothFit | None:
        """At the pitch line, in the best phase; but only of true flanks."""
        fit = least_fit(partial(self._fit, pose, self._near(pose), True))
        true = not self._straight_wheel and fit.depth > 0 and self.leftover(pose).depth < _EVEN * fit.depth
        return fit if true else None

    def leftover(self, pose: Pose) -> ToothFit:
        """Over the whole of the teeth, in the best phase."""
        return least_fit(partial(self._fit, pose, self._near(pose), False))

    def phases(self, pose: Pose) -> tuple[float, float]:
        """The least and the greatest in which they are in mesh."""
        measure, ends = partial(self._fit, pose, self._near(pose), True), []
        best = least_fit(measure)
        for far in (best.phase - 0.5, best.phase + 0.5):
            near = best.phase
            for _ in range(2 * _HALVINGS):
                middle = (near + far) / 2
                clear = measure(middle).depth <= max(best.depth, 0.0) + self.tolerance
                near, far = (middle, far) if clear else (near, middle)
            ends.append(far)
        return ends[0], ends[1]

    def teeth_in_mesh(self, poses: Floats) -> Iterator[Floats]:
        """For each gear, how many pitches round it the other lies, at each of some 4×4 poses."""
        first = self._homes[1].matrix() @ poses @ self._homes[0].inverse().matrix()
        for side, ring in self.rings.items():
            moves, band = first if side else np.linalg.inv(first), self._bands[1 - side]
            arms = moves[:, :3] @ (*band.origin, 1) - ring.origin
            if len(self.rings) == 1:  # the nearest point of the rack
                ways = moves[:, :3, :3] @ band.axis
                arms -= ways * dots(arms, ways)[:, None]
            yield np.arctan2(*(across(ring.axis) @ arms.T)) * ring.teeth / math.tau

    def _moves(self, pose: Pose, phase: float) -> list[Pose]:
        """For each side, where the other's points are against its own."""
        first, turning = self._homes[1] @ pose @ self._homes[0].inverse(), _turning(self._ring, phase)
        first = turning.inverse() @ first if self.turned else first @ turning
        return [first.inverse(), first]

    def _near(self, pose: Pose) -> list[Floats]:
        """For each side, those of the other's points that come among its teeth in some phase."""
        moves, near = [self._moves(pose, phase) for phase in (-0.5, 0, 0.5)], []
        for side in (0, 1):
            points, band = self._points[1 - side], self._bands[side]
            tried = moves[1:2] if side == self.turned else moves
            near.append(points[np.any([band.holds(each[side].apply_all(points)) for each in tried], axis=0)])
        return near

    def _depths(self, side: int, points: Floats) -> Floats:
        surface = self._surfaces[side]
        return -surface.heights(surface.tree.inward(self._homes[side].inverse().apply_all(points)))[0]

    def _deepest(self, pose: Pose, phase: float, side: int, points: Floats, depths: Floats) -> ToothFit:
        point = self._homes[side].inverse().apply(vector(points[depths.argmax()]))
        return ToothFit(float(depths.max()), phase, point if side else pose.apply(point))

    def _fit(self, pose: Pose, near: list[Floats], at_pitch: bool, phase: float) -> ToothFit:
        found = [_CLEAR._replace(phase=phase)]
        for side, move in enumerate(self._moves(pose, phase)):
            points, ring = move.apply_all(near[side]), self.rings.get(side)
            if at_pitch and len(points):
                points = points[_at_pitch_line(ring, points)] if ring else points[:0]
            if len(points := points[:_MOST_POINTS]):
                found.append(self._deepest(pose, phase, side, points, self._depths(side, points)))
        return max(found)

    def _rooted(self, pose: Pose, near: list[Floats]) -> ToothFit:
        """The point that is deepest in a gear whichever way that is turned."""
        found = [_CLEAR]
        for side, ring in self.rings.items():
            points = self._moves(pose, 0.0)[side].apply_all(near[side][: 4 * _MOST_POINTS])
            depths = np.full(len(points), math.inf)
            for phase in (0, 0.5, 0.25, -0.25, *np.arange(-0.45, 0.5, 0.1)):
                depths = np.minimum(depths, self._depths(side, _turning(ring, phase).apply_all(points)))
                points, depths = points[depths > 0], depths[depths > 0]
                if not len(points):
                    break
            else:
                found.append(self._deepest(pose, 0.0, side, points, depths))
        return max(found)


def tooth_play(one: Placed, other: Placed, gearing: Gearing | None = None) -> ToothPlay | None:
    """None unless they are closed solids that are in gear."""
    gearing = gearing or find_gearing(one, other)
    if not gearing or gearing.kind == "spline" or not all(contact_surface(m).solid for m, _ in (one, other)):
        return None
    return ToothPlay(one, other, gearing)


def _turning(ring: ToothedRing, phase: float) -> Pose:
    turn = from_rotation_vector(vector(ring.axis * phase * math.tau / ring.teeth))
    return Pose(vector(ring.origin), turn) @ Pose(vector(-ring.origin))


def _at_pitch_line(ring: ToothedRing, points: Floats) -> NDArray[np.bool_]:
    """Which of the other's points are about half way down the teeth, where the gears are nearest."""
    heights, ways = (points - ring.origin) @ ring.axis, crosses(ring.axis, points - ring.origin)
    radii, ways = np.linalg.norm(ways, axis=1), unit(ways)
    inner, outer = (np.interp(heights, ring.outline[:, 0], ring.outline[:, n]) for n in (1, 2))
    shares = (outer - radii if ring.internal else radii - inner) / (outer - inner)
    central = ways @ unit(ways.mean(axis=0)) > math.cos(_NEAR_CENTRES * math.tau / ring.teeth)
    within = (shares > _PITCH_LINE[0]) & (shares < _PITCH_LINE[1])
    return np.asarray(central & within & (ring.teeth >= LEAST_TEETH))


def least_fit(measure: Callable[[float], ToothFit], halvings: int = _HALVINGS) -> ToothFit:
    best, step = min(measure(n / _PHASES - 0.5) for n in range(_PHASES)), 0.5 / _PHASES
    for _ in range(halvings):
        best, step = min(best, measure(best.phase - step), measure(best.phase + step)), step / 2
    return best


def _is_undercut(ring: ToothedRing, teeth: float, point: Floats) -> bool:
    """Whether it is where a cutter takes more from a small pinion than is usually drawn."""
    height, radius = (
        (point - ring.origin) @ ring.axis,
        np.linalg.norm(crosses(ring.axis, point - ring.origin)),
    )
    middle = np.interp(height, ring.outline[:, 0], ring.outline[:, 1:].mean(axis=1))
    return bool(not ring.internal and teeth < _FEW_TEETH and radius < _UNDERCUT * middle)


def _slope(ring: ToothedRing) -> float:
    return abs(float(np.polyfit(ring.outline[:, 0], ring.outline[:, 1:].mean(axis=1), 1)[0]))


def tooth_samples(
    mesh: Mesh, pose: Pose, band: Ring, count: int, evenly: bool = False
) -> tuple[Floats, Floats]:
    """Points on the teeth, in no order, and their normals. Unless `evenly`, many are near edges."""
    vertices, random = pose.apply_all(mesh.vertices), np.random.default_rng(0)
    corners = vertices[mesh.faces]
    corners = corners[band.holds(corners.mean(axis=1)) | band.holds(vertices)[mesh.faces].any(axis=1)]
    if not len(corners):
        return np.empty((0, 3)), np.empty((0, 3))
    normals = crosses(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas, (small, spread) = np.linalg.norm(normals, axis=1), (0.0, 1.0) if evenly else (0.2, 0.4)
    rows = random.choice(len(areas), count, p=(1 - small) * areas / areas.sum() + small / len(areas))
    points = np.einsum("ij,ijk->ik", random.dirichlet([spread] * 3, count), corners[rows])
    within = band.holds(points)
    return points[within], unit(normals[rows[within]])
