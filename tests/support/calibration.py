"""Synthetic calibration data with known answers, and the field's usual method to compare with."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

LOW, HIGH = np.array([-0.6, -0.4, 0.1]), np.array([0.6, 0.4, 0.8])


def matrices(turns, positions):
    turns, positions = np.asarray(turns, float), np.asarray(positions, float)
    found = np.zeros((*turns.shape[:-1], 4, 4))
    found[..., :3, :3], found[..., :3, 3], found[..., 3, 3] = (
        Rotation.from_rotvec(turns).as_matrix(),
        positions,
        1,
    )
    return found


def rows(poses):
    return np.hstack([poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])


def shaken(poses, random, metres, radians=0.0):
    return poses @ matrices(
        random.normal(0, radians, (len(poses), 3)), random.normal(0, metres, (len(poses), 3))
    )


def angle_between(quaternion, matrix):
    return (Rotation.from_quat(quaternion).inv() * Rotation.from_matrix(matrix[:3, :3])).magnitude()


def rms(vectors):
    return float(np.sqrt(np.square(vectors).sum(axis=-1).mean()))


def pivoting(tip, pivot, turns):
    poses = matrices(turns, np.zeros_like(turns))
    poses[:, :3, 3] = pivot - poses[:, :3, :3] @ tip
    return poses


def save(path, values, header=""):
    np.savetxt(path, values, delimiter=",", header=header, comments="", fmt="%.10g")
    return path


def waves(points, rate=3.0):
    return 0.02 * np.sin(rate * points @ [[1, 0.3, -0.5], [0.4, -1, 0.6], [0.7, 0.5, 1]] + [0.3, 1.1, 2.0])


def bowl(points):
    return 0.05 * points * np.square(points).sum(axis=1, keepdims=True) + 0.02 * np.roll(points, 1, 1) ** 2


def steel(points):
    """The field of a dipole 0.35 m below the volume."""
    away = points - [0.2, 0.1, -0.25]
    distance = np.linalg.norm(away, axis=1, keepdims=True)
    return 0.001 * (3 * away * away[:, 2:] / distance**2 - [0, 0, 1]) / distance**3


def quintic(points):
    """A field that the usual method can match exactly."""
    return bernstein_basis(points, LOW, HIGH) @ np.random.default_rng(5).normal(0, 0.05, (216, 3))


FIELDS = {
    "waves": waves,
    "short waves": lambda p: waves(p, 6.0),
    "bowl": bowl,
    "steel": steel,
    "quintic": quintic,
}


def bernstein_basis(points, low, high):
    share, power = ((points - low) / (high - low))[..., None], np.arange(6)
    basis = [math.comb(5, k) for k in power] * share**power * (1 - share) ** (5 - power)
    return np.einsum("ni,nj,nk->nijk", *basis.swapaxes(0, 1)).reshape(len(points), -1)


def bernstein_correction(measured, true, points):
    low, high = measured.min(axis=0), measured.max(axis=0)
    weights = np.linalg.lstsq(bernstein_basis(measured, low, high), true - measured)[0]
    return points + bernstein_basis(points, low, high) @ weights


def grid(count):
    return np.stack(np.meshgrid(*np.linspace(LOW, HIGH, count).T), axis=-1).reshape(-1, 3)
