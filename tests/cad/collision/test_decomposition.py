"""Hulls are judged against the exact solid that each mesh was made from, with Manifold's booleans."""

import math

import numpy as np
import pytest
import trimesh
from manifold3d import CrossSection, Manifold, OpType
from scipy.spatial import ConvexHull
from support import fits
from support.fits import MM, box, drill, mesh_of, pocket, rectangle, rod, rounded

from vrworkbench.cad.collision.building import build_shape
from vrworkbench.cad.collision.deviation import deviations
from vrworkbench.cad.repair.solids import repair
from vrworkbench.geometry.mesh import Mesh

PLAY = 0.02  # millimetres a side, between a gauge and the true wall


def at(solid, x=0, y=0, z=0):
    return solid.translate((x * MM, y * MM, z * MM))


def union(solids):
    return Manifold.batch_boolean(list(solids), OpType.Add)


def pin(diameter, depth, sides=64):
    """A gauge that stands in a bore of so many sides, and far out of it."""
    across_flats = diameter * math.cos(math.pi / sides) - 2 * PLAY
    return at(rod(across_flats, depth + 20 - PLAY, 90), z=20)


def bar(outline, depth):
    return at(outline.offset(-PLAY).extrude(depth + 20).scale((MM,) * 3), z=PLAY - depth)


def hole(diameter, depth, sides=64):
    return drill(diameter * MM, depth * MM, sides=sides)


def sideways(solid):
    return at(at(solid, z=40).rotate((90, 0, 0)), z=-20)


def pocketed(outline, chamfer):
    return box(60, 50, 30) - pocket(outline, 20, chamfer), bar(outline, 20)


GRID = [(x, y) for x in (-30, 0, 30) for y in (-14, 14)]
BOLT = fits.revolved(np.array([(4, 0), (5, 1), (5, 30), (5.5, 30.5), (9, 30.5), (9, 36)]) * MM, 48)
KEY = rectangle(6, 13).translate((0, 6.5))
DEE = CrossSection.circle(10, 64) - rectangle(30, 10).translate((0, 12))

# A solid, a gauge that must not touch its hulls, and the most hulls that it may take.
CASES = {
    "blind bore": (fits.block(20 * MM), pin(20, 40), 33),
    "through bore": (fits.block(20 * MM, floor=0), pin(20, 60), 32),
    "bore of 33 sides": (fits.block(20 * MM, sides=33), pin(20, 40, 33), 35),
    "bore of 250 sides": (fits.block(20 * MM, sides=250), pin(20, 40, 250), 33),
    "small bore in a big plate": (box(900, 600, 10) - at(hole(4, 11), 200, 90), at(pin(4, 20), 200, 90), 20),
    "six holes": (
        box(100, 60, 10) - union(at(hole(8, 11), *place) for place in GRID),
        union(at(pin(8, 20), *place) for place in GRID),
        130,
    ),
    "counterbore": (box(60, 60, 30) - hole(10, 31) - hole(18, 10), pin(10, 40) + pin(18, 10), 60),
    "cross hole": (
        fits.block(20 * MM) - sideways(rod(6, 80, 32)),
        pin(20, 40) + sideways(pin(6, 80, 32)),
        100,
    ),
    "sharp pocket": (*pocketed(rectangle(20, 10), 0), 5),
    "chamfered pocket": (*pocketed(rectangle(20, 10), 1), 7),
    "hexagonal socket": (*pocketed(CrossSection.circle(9, 6), 0), 7),
    "slot": (*pocketed(rounded(30, 10, 5), 1), 36),
    "rounded pocket": (*pocketed(rounded(26, 16, 3), 0), 30),
    "flat in a bore": (*pocketed(DEE, 0), 30),
    "keyway": (box(60, 60, 20) - pocket(KEY, 21, 0) - hole(20, 21), pin(20, 30) + bar(KEY, 30), 40),
    "gear": (fits.gear(10), at(pin(10, 30), z=16), 80),
    "bolt": (BOLT, at(rod(30, 40) - rod(10 + 2 * PLAY, 40), z=30), 3),
    "notched beam": (box(200, 40, 40) - box(40, 50, 21, (30, 0, 1)), at(bar(rectangle(40, 90), 20), 30), 3),
}


def remeshed(mesh):
    """Irregular triangles: one side is subdivided, which leaves cracks along the join."""
    chosen = np.flatnonzero(mesh.vertices[mesh.faces].mean(axis=1)[:, 0] > 0)
    return Mesh(*trimesh.remesh.subdivide(mesh.vertices, mesh.faces, chosen))


def holed(mesh):
    return Mesh(mesh.vertices, mesh.faces[np.random.default_rng(3).random(len(mesh.faces)) > 0.03])


def bottomless(mesh):
    return Mesh(
        mesh.vertices, mesh.faces[mesh.vertices[mesh.faces, 2].max(axis=1) > mesh.bounds()[0, 2] + 1e-9]
    )


def scrambled(mesh):
    flip = np.random.default_rng(4).random((len(mesh.faces), 1)) < 0.3
    return Mesh(mesh.vertices, np.where(flip, mesh.faces[:, ::-1], mesh.faces))


DAMAGES = {
    "subdivided": lambda mesh: fits.subdivided(mesh, 2),
    "cracked": remeshed,
    "holed, then repaired as on loading": lambda mesh: repair(holed(mesh))[0],
    "bottomless": bottomless,
    "inside out": lambda mesh: Mesh(mesh.vertices, mesh.faces[:, ::-1]),
    "scrambled": scrambled,
    "doubled": lambda mesh: fits.joined(mesh, mesh),
}


def shape_in_any_pose(mesh, seed, digits=None):
    """The shape of the turned mesh, and its hulls turned back."""
    turned, matrix, offset = fits.turned(mesh, seed)
    shape = build_shape(Mesh(turned.vertices.round(digits or 15), turned.faces))
    return shape, [(hull - offset) @ matrix for hull in shape.hulls]


def check(solid, gauge, hulls):
    assert sum((Manifold.hull_points(hull) ^ gauge).volume() for hull in hulls) < 1e-4 * MM**3
    # Points just under the true surface, and all through the solid, lie within 0.07 mm of a hull.
    mesh = mesh_of(solid)
    points = np.random.default_rng(0).uniform(*mesh.bounds(), (2000, 3))
    points = points[np.array(solid.winding_number(points)) != 0]
    points = np.vstack([points, mesh.vertices, mesh.vertices[mesh.faces].mean(axis=1)])
    planes = [ConvexHull(hull).equations for hull in hulls]
    gaps = np.min([(points @ each[:, :3].T + each[:, 3]).max(axis=1) for each in planes], axis=0)
    assert gaps.max() < 0.07 * MM


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 6))])
def test_fitting_features_keep_their_size_in_few_hulls(case, seed):
    solid, gauge, most = CASES[case]
    shape, hulls = shape_in_any_pose(mesh_of(solid), seed, digits=6 if seed % 2 else None)
    check(solid, gauge, hulls)
    assert len(hulls) <= most * (1.5 if seed % 2 else 1)
    assert shape.volume == pytest.approx(solid.volume(), rel=1e-3)


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("case", ["blind bore", "slot", pytest.param("gear", marks=pytest.mark.long)])
def test_a_damaged_mesh_gives_the_same_solid(case, damage):
    solid, gauge, most = CASES[case]
    shape, hulls = shape_in_any_pose(DAMAGES[damage](mesh_of(solid)), 7)
    check(solid, gauge, hulls)
    assert len(hulls) <= 1.5 * most
    assert shape.volume == pytest.approx(solid.volume(), rel=0.02)


@pytest.mark.parametrize("opened", [False, True])
def test_overlapping_bodies_count_once(opened):
    bodies = [fits.block(20 * MM), box(40, 30, 20, (35, 0, -10)), at(rod(12, 40), -22, 0, 15)]
    mesh = fits.joined(*map(mesh_of, bodies))
    shape, hulls = shape_in_any_pose(remeshed(mesh) if opened else mesh, 1)
    check(union(bodies), pin(20, 40), hulls)
    assert shape.volume == pytest.approx(union(bodies).volume(), rel=0.02)


def test_a_body_that_plugs_anothers_bore_is_solid():
    bodies = [fits.block(20 * MM, floor=0), box(40, 40, 10, (0, 0, -35))]
    _, hulls = shape_in_any_pose(fits.joined(*map(mesh_of, bodies)), 2)
    check(union(bodies), pin(20, 35), hulls)


def test_a_cavity_stays_empty():
    solid = box(40, 40, 40) - box(20, 20, 20, (0, 0, -10))
    shape, hulls = shape_in_any_pose(mesh_of(solid), 3)
    check(solid, box(19.9, 19.9, 19.9, (0, 0, -10.05)), hulls)
    assert shape.volume == pytest.approx(56e-6)


@pytest.mark.parametrize(
    "solid", [fits.peg(), fits.peg(sides=360), Manifold.sphere(0.02, 96), box(1, 300, 2)]
)
def test_a_convex_part_is_one_small_hull(solid):
    mesh = fits.subdivided(mesh_of(solid))
    (hull,) = build_shape(mesh).hulls
    assert len(hull) <= 400
    assert ConvexHull(hull).volume == pytest.approx(solid.volume(), rel=0.025)


def test_a_thin_bowl_stays_hollow():
    solid = (Manifold.sphere(50 * MM, 32) - Manifold.sphere(49 * MM, 32)) ^ box(200, 200, 100)
    hulls = build_shape(mesh_of(solid)).hulls
    assert sum((Manifold.hull_points(hull) ^ Manifold.sphere(45 * MM, 32)).volume() for hull in hulls) == 0


def test_a_flat_sheet_gets_a_thickness_and_keeps_its_hole():
    mesh = mesh_of(box(100, 60, 5) - pocket(rectangle(20, 10), 6, 0))
    sheet = Mesh(mesh.vertices, mesh.faces[(mesh.vertices[mesh.faces, 2] > -1e-9).all(axis=1)])
    shape, hulls = shape_in_any_pose(sheet, 5)
    thickness = np.ptp(np.vstack(hulls)[:, 2])
    assert 0.1 * MM < thickness < 0.3 * MM
    assert shape.volume == pytest.approx(5800 * MM**2 * thickness, rel=0.01)
    assert np.linalg.eigvalsh(shape.inertia).min() > 0
    assert sum((Manifold.hull_points(hull) ^ bar(rectangle(20, 10), 5)).volume() for hull in hulls) == 0


def test_a_folded_sheet_is_not_filled_in():
    vertices = np.array([(x, y, z) for x, z in ((-50, 30), (0, 0), (50, 30)) for y in (0, 60)]) * MM
    sheet = Mesh(vertices, np.array([[0, 2, 1], [1, 2, 3], [2, 4, 3], [3, 4, 5]]))
    assert max(deviations(sheet, build_shape(sheet).hulls)) < 0.5 * MM


def test_moments_match_the_formulas_for_a_tube_far_from_the_origin():
    tube = (rod(40, 50, 360) - rod(20, 50, 360)).translate((30, -20, 10))
    shape = build_shape(mesh_of(tube))
    squares = (20**2 + 10**2) * MM**2
    assert shape.volume == pytest.approx(math.pi * 300 * 50 * MM**3, rel=1e-3)
    assert shape.centre == pytest.approx((30, -20, 10 - 25 * MM))
    across = (3 * squares + (50 * MM) ** 2) / 12
    assert shape.inertia == pytest.approx(np.diag([across, across, squares / 2]), abs=1e-7)


def test_deviation_is_measured_both_ways():
    mesh = mesh_of(box(60, 50, 30) - pocket(rectangle(10, 20), 20, 0))
    assert deviations(mesh, [mesh.vertices]) == pytest.approx((5 * MM, 0), abs=0.1 * MM)
    short = mesh_of(box(60, 50, 28)).vertices
    assert deviations(mesh_of(box(60, 50, 30)), [short]) == pytest.approx((0, 2 * MM), abs=0.01 * MM)


def test_the_same_mesh_gives_the_same_hulls():
    first, second = (build_shape(mesh_of(fits.gear(10))) for _ in range(2))
    assert np.array_equal(np.vstack(first.hulls), np.vstack(second.hulls))
