"""Choose and fit a field's model by cross-validation.

Every model is a ridge regression, so one SVD gives the exact held-out error of all its smoothings.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebfit, chebpts1, chebvander3d
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.distance import cdist

from vrworkbench.calibration.field import Field, Volume
from vrworkbench.calibration.outcome import lengths
from vrworkbench.calibration.validation import Rows
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import vector

MAX_BUMPS = 500
MAX_SAMPLES_TO_CHOOSE = 1500
# A more complex model must be this much better to be worth having.
_WORTHWHILE = 0.995


@dataclass(frozen=True)
class Model:
    """A polynomial of `degree`, in total or in each coordinate; with bumps if `width` is given.

    The expected size of a term falls by `decay` with each degree. `width` is a share of the volume's size.
    In `bernstein` form it is the control points that are alike in size, so the field may bend most at the
    volume's edges, as it does near the walls.
    """

    degree: int
    total: bool = True
    decay: float = 0.3
    width: float = 0.0
    bernstein: bool = False

    def __str__(self) -> str:
        if self.width:
            return f"radial basis functions, {self.width:g} × the volume in width"
        name = "Bernstein polynomial" if self.bernstein else "polynomial"
        return f"{name} of degree {self.degree}{'' if self.total else ' in each coordinate'}"

    @cached_property
    def term_sizes(self) -> Floats:
        degrees = np.indices((self.degree + 1,) * 3).sum(axis=0).ravel()
        sizes: Floats = self.decay**degrees * (degrees <= self.degree if self.total else 1.0)
        return sizes

    @cached_property
    def mixing(self) -> Floats:
        """From the weights that are fitted to the Chebyshev coefficients of the terms in use."""
        if not self.bernstein:
            return np.diag(self.term_sizes[self.term_sizes > 0])
        degree, nodes, power = self.degree, chebpts1(self.degree + 1), np.arange(self.degree + 1)
        share = (nodes[:, None] + 1) / 2
        values = [math.comb(degree, k) for k in power] * share**power * (1 - share) ** (degree - power)
        along = chebfit(nodes, values, degree)
        # The plain terms beside them let a large, simple field pass without counting as roughness.
        plain = Model(degree, decay=self.decay).term_sizes
        simple = np.diag(plain)[:, plain >= self.decay**2]
        return np.hstack([np.kron(np.kron(along, along), along), simple])


def sampled_volume(points: Floats, largest_shift: float) -> Volume:
    hull = ConvexHull(points)
    centre, low, high = points[hull.vertices].mean(axis=0), points.min(axis=0), points.max(axis=0)
    # The box's planes blunt the spikes that a margin would grow at sharp corners.
    box = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), np.concatenate([-high, low])])
    equations = np.vstack([hull.equations, box])
    planes = np.column_stack([equations[:, :3], -equations[:, 3] - equations[:, :3] @ centre])
    size = float((high - low).max())
    margin = min(1.5 * (hull.volume / len(points)) ** (1 / 3), 0.15 * size)
    # A fade at least this long cannot fold space back on itself.
    fade = max(0.15 * size, 3 * largest_shift)
    unique = np.unique(planes.round(12), axis=0)
    return Volume(vector(centre), unique, vector(low), vector(high), margin, fade)


class Smoother:
    """One model over given points, ready to fit any values at them."""

    def __init__(self, model: Model, points: Floats, volume: Volume, groups: list[Rows]) -> None:
        self.model, self.groups = model, groups
        self._terms = np.flatnonzero(model.term_sizes)
        self._volume = volume
        self._width = (model.width or 1.0) * float(np.subtract(volume.high, volume.low).max())
        self._centres, self._whitening = np.zeros((0, 3)), np.zeros((0, 0))
        if model.width:
            self._centres = _spread_out(points, MAX_BUMPS)
            powers, shapes = np.linalg.eigh(self._bumps(self._centres))
            kept = powers > 1e-13 * powers[-1]
            self._whitening = shapes[:, kept] / np.sqrt(powers[kept])
        self._left, self._strengths, self._right = np.linalg.svd(self._features(points), full_matrices=False)
        features = self._features(_places(volume, points))
        along = features @ self._right.T
        # Holding out a sample on the hull asks for extrapolation, which a correction never does.
        self._weights = np.where(volume.outside(points) > -0.125 * volume.margin, 0.1, 1.0)
        self._exposure = np.mean(along**2, axis=0)
        self._blind = float(np.mean(lengths(features - along @ self._right) ** 2))

    def best_ridge(self, values: Floats) -> tuple[float, float]:
        """The least error to expect anywhere in the volume, and the ridge that gives it.

        On a grid, a model can predict each held-out node and still swing wildly between them. So the
        held-out errors are scaled by how much less sure the model is between the samples, and averaged
        with the marginal likelihood's. That takes samples to be independent, which a sweep's are not.
        """
        independent = sum(rows.size for rows in self.groups) < 0.2 * len(values)

        def trial(exponent: float) -> tuple[float, float]:
            ridge = 10.0**exponent
            errors, doubts = self._held_out(values, ridge)
            error = float(np.average(lengths(errors), weights=self._weights))
            optimism = self._optimism(doubts, ridge)
            # The reverse holds too, but only a model with samples to spare can judge its own noise.
            spare = np.mean(self.freedom(ridge)) > 0.5
            error *= optimism if spare else max(1.0, optimism)
            return math.sqrt(error * self._surprise(values, ridge)) if independent else error, exponent

        _, coarse = min(map(trial, np.arange(-16.0, 3.0, 2.0)))
        error, exponent = min(map(trial, coarse + np.arange(-1.5, 2.0, 0.5)))
        return error, 10.0**exponent

    def residuals(self, values: Floats, ridge: float) -> Floats:
        along = self._left.T @ values
        lost: Floats = self._left @ (self._lost(ridge)[:, None] * along)
        return lost if self._interpolates else values - self._left @ along + lost

    def freedom(self, ridge: float) -> Floats:
        """One minus each sample's pull on the fit at its own place."""
        found: Floats = self._unreached + self._squares @ self._lost(ridge)
        return found

    def held_out(self, values: Floats, ridge: float) -> Floats:
        """Each sample's error in a fit without its group."""
        return self._held_out(values, ridge)[0]

    def field(self, values: Floats, ridge: float) -> Field:
        gains = self._strengths / (self._strengths**2 + ridge)
        weights = self._right.T @ (gains[:, None] * (self._left.T @ values))
        count = self.model.mixing.shape[1]
        polynomial = np.zeros((len(self.model.term_sizes), 3))
        polynomial[self._terms] = self.model.mixing @ weights[:count]
        bumps = np.hstack([self._centres, self._whitening @ weights[count:]])
        return Field(self.model.degree, polynomial, bumps, self._width, 1.25 * float(lengths(values).max()))

    def _held_out(self, values: Floats, ridge: float) -> tuple[Floats, Floats]:
        """The errors, and the variance that the model expects of each, as a multiple of the noise's."""
        residuals, doubts = self.residuals(values, ridge), 1 / self.freedom(ridge)
        errors = residuals * doubts[:, None]
        for rows in self.groups:
            left, identity = self._left[rows], np.eye(rows.shape[1])
            freedom = (left * (self._lost(ridge) - (not self._interpolates))) @ left.swapaxes(1, 2)
            floor = 1e-13 * np.abs(freedom).max(axis=(1, 2), keepdims=True) + (not self._interpolates)
            inverse = np.linalg.inv(freedom + identity * floor)
            errors[rows] = inverse @ residuals[rows]
            doubts[rows] = np.abs(np.diagonal(inverse, axis1=1, axis2=2))
        return errors, doubts

    def _surprise(self, values: Floats, ridge: float) -> float:
        """The typical error in predicting each sample from those before it."""
        variance = abs(float(np.sum(values * self.residuals(values, ridge)))) / len(values)
        return math.sqrt(variance * math.exp(-np.log(self._lost(ridge)).sum() / len(values)))

    def _optimism(self, doubts: Floats, ridge: float) -> float:
        between = 1 + np.sum(self._exposure / (self._strengths**2 + ridge)) + self._blind / ridge
        return float(np.sqrt(between) / np.average(np.sqrt(doubts), weights=self._weights))

    def _features(self, points: Floats) -> Floats:
        x, y, z = self._volume.in_box(points).T
        terms = chebvander3d(x, y, z, [self.model.degree] * 3)[:, self._terms] @ self.model.mixing
        return np.hstack([terms, self._bumps(points) @ self._whitening])

    def _bumps(self, points: Floats) -> Floats:
        values: Floats = 1 / np.sqrt(1 + cdist(points, self._centres, "sqeuclidean") / self._width**2)
        return values

    def _lost(self, ridge: float) -> Floats:
        return np.asarray(ridge / (self._strengths**2 + ridge))

    @property
    def _interpolates(self) -> bool:
        return bool(self._left.shape[0] == self._left.shape[1])

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray(self._left**2)

    @cached_property
    def _unreached(self) -> Floats | float:
        return 0.0 if self._interpolates else np.maximum(1 - self._squares.sum(axis=1), 1e-13)


def choose(points: Floats, volume: Volume, *all_values: Floats) -> list[tuple[Model, float]]:
    """For each set of values, the model and ridge that predict unseen samples best."""
    rows = np.random.default_rng(0).permutation(len(points))[:MAX_SAMPLES_TO_CHOOSE]
    groups = neighbour_groups(points[rows], volume)
    best = [(np.inf, Model(0), 1.0)] * len(all_values)
    for model in _models(len(rows)):
        smoother = Smoother(model, points[rows], volume, groups)
        for index, values in enumerate(all_values):
            error, ridge = smoother.best_ridge(values[rows])
            if error < _WORTHWHILE * best[index][0] - 1e-12:
                best[index] = (error, model, ridge)
    return [(model, ridge) for _, model, ridge in best]


def neighbour_groups(points: Floats, volume: Volume) -> list[Rows]:
    """Samples that must be held out together, as one array of rows for each size of group.

    A repeated point, or the next one in a sweep, would otherwise vouch for its neighbour. The yardstick
    is how far the emptier places in the volume are from any sample.
    """
    tree = KDTree(points)
    gap, wide_gap = np.percentile(tree.query(_places(volume, points))[0], (50, 90))
    nearest = tree.query(points, min(13, len(points)))[0]
    # Repeats of one point are no sign of a sweep; a row of ever farther close neighbours is.
    beyond_repeats = np.where(nearest > 0.03 * gap, nearest, np.inf).min(axis=1)
    crowded = np.median(np.minimum(beyond_repeats, nearest[:, -1])) < 0.6 * gap
    free = np.ones(len(points), dtype=bool)
    by_size: dict[int, list[list[int]]] = {}
    for row in range(len(points)):
        if free[row]:
            near = tree.query_ball_point(points[row], 1.2 * wide_gap if crowded else 0.1 * gap)
            group = [other for other in near if free[other]][:500]
            free[group] = False
            by_size.setdefault(len(group), []).append(group)
    return [np.array(groups) for size, groups in by_size.items() if size > 1]


def _places(volume: Volume, points: Floats) -> Floats:
    """Some places spread evenly through the hull; or, in a thin one, midway between samples."""
    random = np.random.default_rng(0)
    places = random.uniform(volume.low, volume.high, (1000, 3))
    inside = places[volume.outside(places) < 0][:400]
    return inside if len(inside) >= 100 else random.choice(points, (400, 2)).mean(axis=1)


def _models(count: int) -> Iterator[Model]:
    """From simple to complex."""
    yield from (Model(degree) for degree in range(4))
    if count >= 20:
        yield from (Model(2, total=False), Model(4), Model(5), Model(3, total=False), Model(6))
    if count >= 60:
        yield from (Model(4, total=False), Model(8), Model(5, total=False), Model(5, total=False, decay=0.7))
        yield Model(5, total=False, bernstein=True)
        yield from (Model(10, decay=0.2), Model(11, decay=0.5))
    if count >= 400:
        yield from (Model(6, total=False, decay=0.7), Model(6, total=False, bernstein=True))
    yield from (Model(1, width=width) for width in (2.0, 1.0, 0.5, 0.25))


def _spread_out(points: Floats, most: int) -> Floats:
    """Up to `most` of the points, each the farthest from those before it."""
    rows, distances = [0], lengths(points - points[0])
    while len(rows) < most and distances.max() > 1e-9:
        rows.append(int(distances.argmax()))
        distances = np.minimum(distances, lengths(points - points[rows[-1]]))
    return points[rows]
