"""Sample keyframe clips, all channels at once, and blend what they give.

A local pose has each joint's translation, rotation and scale, in four columns.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vrworkbench.geometry.character import CUBIC, ROTATION, STEP, Keyframes
from vrworkbench.spatial.pose import Floats


class Clip:
    """Its time counts from its first key."""

    def __init__(self, keyframes: Keyframes) -> None:
        self.name = keyframes.name
        self.joints, self._moves, interpolation, keys = keyframes.channels.astype(np.int64).T
        self._times = keyframes.times.astype(float) - float(keyframes.times.min())
        self.duration = float(self._times.max())
        self._values, self._tangents = keyframes.values, keyframes.tangents
        self._last = keys.cumsum() - 1
        self._first = self._last - keys + 1
        # Laid end to end on one time line, the channels need only one search between them.
        self._offsets = np.arange(len(keys)) * (self.duration + 1)
        self._line = self._times + np.repeat(self._offsets, keys)
        self._stepped = interpolation == STEP
        self._cubic = np.flatnonzero(interpolation == CUBIC)
        self._turning = self._moves == ROTATION
        self._spherical = np.flatnonzero(self._turning & (interpolation != CUBIC))

    def sample(self, seconds: float, under: Floats) -> Floats:
        """`under`, with whatever this clip moves as it is then. Each channel holds its first and last key."""
        found = np.searchsorted(self._line, self._offsets + seconds, side="right") - 1
        before = np.clip(found, self._first, self._last)
        after = np.minimum(before + 1, self._last)
        span = self._times[after] - self._times[before]
        share = np.clip((seconds - self._times[before]) / np.maximum(span, 1e-12), 0, 1) * ~self._stepped
        start, end = self._values[before].astype(float), self._values[after].astype(float)
        values = start + (end - start) * share[:, None]
        rows = self._spherical
        values[rows] = _slerp(start[rows], end[rows], share[rows])
        if len(rows := self._cubic):
            t, seconds_between = share[rows, None], span[rows, None]
            leaving, arriving = self._tangents[before[rows], 1], self._tangents[after[rows], 0]
            values[rows] = start[rows] + (end - start)[rows] * t * t * (3 - 2 * t)
            values[rows] += seconds_between * t * (t - 1) * (leaving * (t - 1) + arriving * t)
        values[self._turning] = unit_rotations(values[self._turning])
        pose = under.copy()
        pose[self.joints, self._moves] = values
        return pose


def blend(poses: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """The weighted mean, with rotations taken the short way round."""
    if len(poses) == 1:
        return poses[0]
    leader = poses[int(np.argmax(weights))][:, ROTATION]
    total = np.zeros_like(poses[0])
    for pose, weight in zip(poses, weights, strict=True):
        share = pose * (weight / sum(weights))
        share[:, ROTATION] *= _signs(pose[:, ROTATION], leader)[:, None]
        total += share
    total[:, ROTATION] = unit_rotations(total[:, ROTATION])
    return total


def unit_rotations(rows: Floats) -> Floats:
    """A row of zeros, which a damaged file may have, becomes no rotation."""
    sizes = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.where(sizes > 1e-9, rows / np.maximum(sizes, 1e-9), (0.0, 0.0, 0.0, 1.0))


def _signs(rotations: Floats, like: Floats) -> NDArray[np.float64]:
    return np.where(np.einsum("ij,ij->i", rotations, like) < 0, -1.0, 1.0)


def _slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """But for their length."""
    cosine = np.einsum("ij,ij->i", start, end)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1.0)), 1e-6)
    first, second = np.sin(angle * (1 - share)), np.copysign(np.sin(angle * share), cosine)
    mixed: Floats = (start * first[:, None] + end * second[:, None]) / angle[:, None]
    return mixed
