import math

import numpy as np
import pytest
import trimesh
from manifold3d import Manifold
from scipy.spatial import Delaunay
from support import fits, workshop
from support.fits import MM
from support.mechanisms import gear, in_metres, rod

from vrworkbench.geometry.cylinders import find_cylinders
from vrworkbench.geometry.mesh import Mesh


@pytest.mark.parametrize("sides", [8, 12, 33, 64, 360])
@pytest.mark.parametrize("subdivisions", [0, 2])
def test_a_chamfered_bore_is_found_in_any_pose(sides, subdivisions):
    mesh = fits.subdivided(fits.mesh_of(fits.block(20.1 * MM, sides=sides)), subdivisions)
    mesh, matrix, offset = fits.turned(mesh, sides)
    (bore,) = find_cylinders(mesh)
    assert bore.inside
    assert bore.coverage == math.tau
    assert bore.radius == pytest.approx(10.05 * MM, abs=1e-7)
    assert bore.facet_radius == pytest.approx(10.05 * MM * math.cos(math.pi / sides), abs=2e-6)
    assert bore.length == pytest.approx(39 * MM, abs=1e-6)
    assert np.linalg.norm(np.cross(bore.direction, matrix[:, 2])) < 1e-5
    assert bore.centre == pytest.approx(matrix @ [0, 0, -20.5 * MM] + offset, abs=1e-6)


def test_the_ends_of_a_slot_are_two_half_bores():
    end = Manifold.cylinder(30 * MM, 4 * MM, 4 * MM, 32).translate((0, 0, -20 * MM))
    slot = Manifold.batch_hull([end.translate((x * MM, 0, 0)) for x in (-9, 9)])
    found = find_cylinders(fits.mesh_of(fits.slab(50 * MM, 30 * MM, 5 * MM) - slot))
    assert sorted(each.centre[0] for each in found) == pytest.approx([-9 * MM, 9 * MM], abs=1e-7)
    assert [each.coverage for each in found] == pytest.approx([math.pi] * 2)


def test_a_cross_drilled_shaft_is_one_shaft_and_one_bore():
    hole = Manifold.cylinder(40 * MM, 3 * MM, 3 * MM, 24, True).rotate((90, 0, 0))
    shaft, bore = find_cylinders(fits.mesh_of(fits.peg(sides=40) - hole.translate((0, 0, 30 * MM))))
    assert (shaft.inside, bore.inside) == (False, True)
    assert [shaft.radius, bore.radius] == pytest.approx([10 * MM, 3 * MM], abs=2e-6)
    assert np.abs(bore.direction) == pytest.approx([0, 1, 0], abs=1e-4)


def test_irregular_triangles_on_an_open_arc():
    grid = np.stack(np.meshgrid(np.arange(24), np.arange(14)), axis=-1).reshape(-1, 2)
    flat = (grid + np.random.default_rng(1).uniform(-0.3, 0.3, grid.shape)) * 0.15
    faces = Delaunay(flat).simplices
    faces = faces[np.ptp(flat[faces], axis=1).max(axis=1) < 0.3]
    vertices = np.column_stack([np.cos(flat[:, 0]), np.sin(flat[:, 0]), flat[:, 1]]) * 7 * MM
    mesh, matrix, _ = fits.turned(Mesh(vertices, faces), 2)
    (arc,) = find_cylinders(mesh)
    assert arc.radius == pytest.approx(7 * MM, abs=1e-7)
    assert np.linalg.norm(np.cross(arc.direction, matrix[:, 2])) < 1e-5
    assert arc.coverage == pytest.approx(23.5 * 0.15, abs=0.1)


@pytest.mark.parametrize(
    "shape",
    [
        trimesh.creation.box(),
        trimesh.creation.icosphere(3),
        trimesh.creation.uv_sphere(),
        trimesh.creation.torus(3, 1),
        trimesh.creation.cone(1, 3),
        trimesh.creation.cylinder(1, 1, sections=6),
    ],
)
def test_other_surfaces_are_not_cylinders(shape):
    assert find_cylinders(Mesh(np.array(shape.vertices), np.array(shape.faces))) == []


def test_a_small_coarse_hole_is_found_among_the_flanks_of_many_teeth():
    hole = workshop.along_y(Manifold.cylinder(30, 1.65, 1.65, 20), 0, 15)
    hub = gear(40, bore=0) + rod(9, (0, 0, 9), 11) - rod(5, (0, 0, -1), 30) - hole
    assert any(each.inside and abs(each.radius - 1.65e-3) < 1e-6 for each in find_cylinders(in_metres(hub)))
