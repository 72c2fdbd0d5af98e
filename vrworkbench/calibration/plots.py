"""The report's plots, as inline SVG with lengths in millimetres."""

import math
from html import escape

import numpy as np

from vrworkbench.calibration.corrections import Distortion
from vrworkbench.calibration.outcome import Mask, Outcome, lengths
from vrworkbench.spatial.pose import Floats

MAX_MARKS = 1500
_LEFT, _TOP, _BOTTOM, _RIGHT = 58, 12, 44, 14
_VIEWS = (("Along z", 0, 1), ("Along y", 0, 2), ("Along x", 1, 2))


class _Plot:
    def __init__(self, size: tuple[int, int], low: Floats, high: Floats, labels: tuple[str, str]) -> None:
        self._size, self._low = size, low
        inner = np.subtract(size, (_LEFT + _RIGHT, _TOP + _BOTTOM))
        self._scale = inner / np.maximum(high - low, 1e-9)
        self._parts = []
        right, bottom = size[0] - _RIGHT, size[1] - _BOTTOM
        for tick in _ticks(low[0], high[0], inner[0] / 70):
            x, _ = self._at(tick, 0)
            self._parts.append(f'<path class="grid" d="M{x} {_TOP}V{bottom}"/>')
            self._parts.append(f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{tick:g}</text>')
        for tick in _ticks(low[1], high[1], inner[1] / 45):
            _, y = self._at(0, tick)
            self._parts.append(f'<path class="grid" d="M{_LEFT} {y}H{right}"/>')
            self._parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{tick:g}</text>')
        self._parts += (
            f'<text x="{(_LEFT + right) / 2}" y="{size[1] - 8}" text-anchor="middle">{labels[0]}</text>',
            f'<text transform="translate(13 {bottom / 2})rotate(-90)" text-anchor="middle">',
            f"{labels[1]}</text>",
        )

    def dot(self, x: float, y: float, style: str, radius: float) -> None:
        x, y = self._at(x, y)
        self._parts.append(f'<circle class="{style}" cx="{x}" cy="{y}" r="{radius}"/>')

    def line(self, start: Floats, end: Floats, style: str) -> None:
        self._parts.append(
            '<path class="{}" d="M{} {}L{} {}"/>'.format(style, *self._at(*start), *self._at(*end))
        )

    def box(self, low: Floats, high: Floats, fill: str) -> None:
        (left, bottom), (right, top) = self._at(*low), self._at(*high)
        self._parts.append(f'<path fill="{fill}" d="M{left} {bottom}H{right}V{top}H{left}z"/>')

    def figure(self, caption: str) -> str:
        width, height = self._size
        return (
            f'<figure><svg role="img" aria-label="{escape(caption)}" viewBox="0 0 {width} {height}" '
            f'width="{width}">{"".join(self._parts)}</svg><figcaption>{escape(caption)}</figcaption></figure>'
        )

    def _at(self, x: float, y: float) -> tuple[float, float]:
        across, up = (np.array([x, y]) - self._low) * self._scale
        return round(float(_LEFT + across), 1), round(float(self._size[1] - _BOTTOM - up), 1)


def residual_plots(outcome: Outcome) -> str:
    distances = outcome.distances * 1000
    unseen = distances if outcome.held_out is None else outcome.held_out * 1000
    top = 1.08 * max(distances.max(), unseen.max(), 0.01)
    plot = _Plot((630, 270), np.zeros(2), np.array([len(distances) + 1, top]), ("sample", "error, mm"))
    radius = 3.5 if len(distances) < 100 else 1.8
    for row in _shown(outcome.outliers):
        if outcome.held_out is not None:
            plot.dot(row + 1, unseen[row], "unseen", radius + 0.6)
        plot.dot(row + 1, distances[row], "outlier" if outcome.outliers[row] else "fit", radius)
    counts, edges = np.histogram(unseen, 20, (0, top))
    bars = _Plot((320, 270), np.zeros(2), np.array([top, 1.08 * counts.max()]), ("error, mm", "samples"))
    for count, start, end in zip(counts, edges, edges[1:], strict=False):
        bars.box(np.array([start, 0]), np.array([end - top / 200, count]), "#0072b2")
    rings = "" if outcome.held_out is None else ", rings held out"
    return plot.figure(f"Dots are in the fit{rings}; outliers are orange.") + bars.figure(
        "Errors in the fit." if outcome.held_out is None else "Held-out errors."
    )


def residual_maps(outcome: Outcome) -> str:
    rows = _shown(outcome.outliers, 500)
    points, residuals = outcome.points[rows] * 1000, outcome.residuals[rows] * 1000
    gain = _gain(0.07 * np.ptp(points, axis=0).max(), float(np.percentile(lengths(residuals), 90)))
    figures = []
    for title, *axes in _VIEWS:
        plot = _map(points, axes)
        for point, residual, outlier in zip(points, residuals, outcome.outliers[rows], strict=True):
            style = "outlier" if outlier else "fit"
            plot.line(point[axes], (point + gain * residual)[axes], style)
            plot.dot(point[axes[0]], point[axes[1]], style, 2)
        figures.append(plot.figure(f"{title}. Lines are the residuals × {gain:g}."))
    return "".join(figures)


def field_maps(distortion: Distortion) -> str:
    """Three level slices of the shift that is applied, out to where it has faded."""
    volume = distortion.volume
    low, high = np.array(volume.low), np.array(volume.high)
    reach, count = volume.margin + volume.fade, 27
    xs, ys = (np.linspace(low[axis] - reach, high[axis] + reach, count) for axis in (0, 1))
    half = np.array([xs[1] - xs[0], ys[1] - ys[0]]) * 510
    local = Distortion(volume, distortion.shift)
    slices = []
    for height in low[2] + (high[2] - low[2]) * np.array([0.2, 0.5, 0.8]):
        points = np.array([(x, y, height) for x in xs for y in ys])
        slices.append((points * 1000, (local.apply_all(points) - points) * 1000, volume.outside(points) <= 0))
    largest = max(max(float(lengths(shifts).max()) for _, shifts, _ in slices), 1e-6)
    gain = _gain(9 * half.min(), largest)
    figures = []
    for points, shifts, inside in slices:
        plot = _map(points[:, :2], [0, 1])
        for point, size in zip(points[:, :2], lengths(shifts), strict=True):
            if size > 0.005 * largest:
                red, green, blue = np.rint(255 - np.array([205, 115, 55]) * size / largest).astype(int)
                plot.box(point - half, point + half, f"#{red:02x}{green:02x}{blue:02x}")
        for row in np.flatnonzero(inside):
            if row // count % 2 and row % count % 2:
                plot.line(points[row, :2], (points + gain * shifts)[row, :2], "arrow")
                plot.dot(points[row, 0], points[row, 1], "arrow", 1.4)
        caption = (
            f"At z = {points[0, 2]:.0f} mm. Darkest is {largest:.1f} mm; lines are the shift × {gain:g}."
        )
        figures.append(plot.figure(caption))
    return "".join(figures)


def _map(points: Floats, axes: list[int]) -> _Plot:
    """With the same scale across and up."""
    middle = (points.min(axis=0) + points.max(axis=0))[axes] / 2
    half = 0.6 * max(float(np.ptp(points, axis=0).max()), 1.0)
    size = (248 + _LEFT + _RIGHT, 248 + _TOP + _BOTTOM)
    return _Plot(size, middle - half, middle + half, (f"{'xyz'[axes[0]]}, mm", f"{'xyz'[axes[1]]}, mm"))


def _shown(outliers: Mask, most: int = MAX_MARKS) -> list[int]:
    return sorted(
        {*range(0, len(outliers), len(outliers) // most + 1), *np.flatnonzero(outliers)[:most].tolist()}
    )


def _gain(wanted: float, size: float) -> float:
    return _round(min(max(wanted / max(size, 1e-9), 1.0), 1000.0))


def _round(value: float) -> float:
    """The nearest of 1, 2, 5, 10, 20 ..."""
    power = 10.0 ** math.floor(math.log10(value))
    return min((power * step for step in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / value)))


def _ticks(low: float, high: float, count: float) -> list[float]:
    step = _round(max(high - low, 1e-9) / count)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
