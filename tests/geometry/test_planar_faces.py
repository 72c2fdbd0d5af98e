import numpy as np
import pytest
from manifold3d import Manifold
from pytest import approx
from support.bench import at

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.planar_faces import PlanarFaces, overlap
from vrworkbench.geometry.resting_faces import RestingFaces
from vrworkbench.geometry.wireframe import wireframe
from vrworkbench.spatial.pose import IDENTITY

BOX = Manifold.cube((0.1, 0.06, 0.02), True)


def mesh_of(solid, pose=IDENTITY):
    mesh = solid.to_mesh64()
    return Mesh(pose.apply_all(mesh.vert_properties[:, :3]), mesh.tri_verts.astype(np.int64))


def facing(faces, direction):
    return faces[int((faces.normals @ direction).argmax())]


@pytest.mark.parametrize("rounded", [lambda points: points.astype("f4"), lambda points: points.round(6)])
def test_a_finely_cut_box_has_six_faces_however_a_file_rounds_it(rounded):
    mesh = mesh_of(BOX.refine(18), at(0.3, 0.1, 0.2, (20, 31, 47)))
    soup = rounded(mesh.vertices)[mesh.faces].reshape(-1, 3)
    faces = PlanarFaces(Mesh(soup, np.arange(len(soup)).reshape(-1, 3)))
    assert sorted(faces.areas) == approx(np.repeat([0.0012, 0.002, 0.006], 2), rel=1e-3)
    assert [faces[index].polygon.area for index in range(6)] == approx(faces.areas, rel=1e-3)


def test_a_gently_curved_surface_does_not_merge_into_one():
    faces = PlanarFaces(mesh_of(Manifold.cylinder(0.05, 0.02, 0.02, 1000)))
    assert len(faces) == 1002
    assert facing(faces, (0, 0, 1)).polygon.area == approx(np.pi * 0.02**2, rel=1e-3)


def test_overlap_leaves_out_holes_and_mere_edges():
    top = facing(PlanarFaces(mesh_of(BOX - Manifold.cube((0.02, 0.02, 1), True))), (0, 0, 1))
    bottom = facing(PlanarFaces(mesh_of(BOX)), (0, 0, -1))
    common = overlap(bottom, top, at(0.05, 0, 0.02))
    assert common.area == approx(0.05 * 0.06 - 0.01 * 0.02)
    assert common.centre == approx(((0.003 * -0.025 + 0.0002 * 0.045) / 0.0028, 0, -0.01))
    assert overlap(bottom, top, at(0, 0, 0.02, (0, 0, 90))).area == approx(0.06**2 - 0.02**2)
    assert overlap(bottom, top, at(0.1, 0, 0.02)) is None


def test_tipping_angles_are_those_of_the_box():
    resting = RestingFaces(PlanarFaces(mesh_of(BOX.refine(3))), (0, 0, 0))
    assert sorted(resting.tipping) == approx(np.repeat(np.arctan([1 / 5, 1 / 3, 3]), 2))


def test_a_sheet_rests_on_itself_and_a_mesh_with_no_area_has_no_faces():
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0.0]])
    assert RestingFaces(PlanarFaces(Mesh(points, np.array([[0, 1, 2]]))), (0, 0, 0))[0].area == 0.5
    assert len(PlanarFaces(Mesh(points, np.array([[0, 1, 1]])))) == 0


def test_a_wireframe_has_each_edge_once_and_is_a_box_for_a_ball():
    for solid, total in ((BOX.refine(4), 4 * 0.18), (Manifold.sphere(0.5, 64), 12)):
        lines = wireframe(mesh_of(solid), 100)
        assert len(lines) == 12
        assert np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1).sum() == approx(total)
