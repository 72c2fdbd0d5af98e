import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from support.pictures import mesh_of

from vrworkbench.geometry.picking import Picker, Ray

RING = trimesh.creation.annulus(0.03, 0.05, 0.02, sections=16)


@pytest.fixture(scope="module")
def rings():
    random = np.random.default_rng(3)
    poses = np.hstack([random.uniform(-0.15, 0.15, (6, 3)), Rotation.random(6, rng=random).as_quat()])
    placed = [Rotation.from_quat(pose[3:]).apply(np.array(RING.vertices)) + pose[:3] for pose in poses]
    return Picker([mesh_of(RING)] * 6), poses, np.array([points[RING.faces] for points in placed])


def test_rays_agree_with_solving_every_triangle(rings):
    picker, poses, triangles = rings
    random, met = np.random.default_rng(4), 0
    for _ in range(150):
        origin = random.uniform(-0.4, 0.4, 3)
        direction = trimesh.unitize(poses[random.integers(6), :3] + random.normal(0, 0.03, 3) - origin)
        a, b, c = np.moveaxis(triangles, 2, 0)
        matrices = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=-1)
        u, v, t = np.moveaxis(np.linalg.solve(matrices, (origin - a)[..., None])[..., 0], -1, 0)
        distances = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf).min(axis=1)
        found = picker.along(Ray(tuple(origin), tuple(direction)), poses, np.ones(6, bool))
        if np.isinf(distances.min()):
            assert found is None
        else:
            met += 1
            assert (found.id, found.distance) == (
                distances.argmin(),
                pytest.approx(distances.min(), abs=1e-5),
            )
    assert 50 < met < 150


def test_the_nearest_part_agrees_with_measuring_every_triangle(rings):
    picker, poses, triangles = rings
    random, flat = np.random.default_rng(5), triangles.reshape(-1, 3, 3)
    for point in random.uniform(-0.2, 0.2, (100, 3)):
        closest = trimesh.triangles.closest_point(flat, np.tile(point, (len(flat), 1)))
        distances = np.linalg.norm(closest - point, axis=1).reshape(6, -1).min(axis=1)
        found = picker.nearest(tuple(point), 0.06, poses, np.ones(6, bool))
        if distances.min() > 0.06:
            assert found is None
        elif found.distance > 0:
            assert (found.id, found.distance) == (
                distances.argmin(),
                pytest.approx(distances.min(), abs=1e-6),
            )


def test_a_hand_deep_in_a_part_is_at_it_but_not_one_in_its_bore():
    picker, poses = Picker([mesh_of(RING)]), np.array([[0, 0, 0, 0, 0, 0, 1.0]])
    assert picker.nearest((0.04, 0, 0), 0.001, poses, np.array([True])).distance == 0
    assert picker.nearest((0, 0, 0), 0.02, poses, np.array([True])) is None
    assert picker.nearest((0.04, 0, 0), 0.001, poses, np.array([False])) is None
    assert picker.along(Ray((0, 0, 1), (0, 0, -1)), poses, np.array([True])) is None
