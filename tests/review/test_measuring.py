"""Measurements on meshes whose dimensions are known."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from manifold3d import CrossSection, Manifold
from scipy.optimize import lsq_linear
from support.fits import MM, drill, mesh_of, peg, revolved, rounded, slab, subdivided, turned

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.formats import read_model
from vrworkbench.cad.readers.model import flatten, transformed
from vrworkbench.cad.repair.solids import repair
from vrworkbench.review import snapping
from vrworkbench.review.measuring import measure, placed
from vrworkbench.review.snapping import Snapper
from vrworkbench.scene.findings import Feature
from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import X, Y, Z, vector

MICRON = 1e-6


class Pointer:
    """Points at a solid, in its own millimetres, after it has been turned at random and rounded."""

    def __init__(self, solid, divisions=0, seed=1):
        mesh, self.matrix, self.offset = turned(subdivided(mesh_of(solid), divisions), seed)
        self.snapper = Snapper(mesh)

    def place(self, *point):
        return self.matrix @ np.array(point) * MM + self.offset

    def __call__(self, *point, wanted="any"):
        return self.snapper.snap(vector(self.place(*point)), 2 * MM, wanted)


def plate():
    """80 by 50 by 10, with a hole of 12 at x = -20 and a countersunk one of 8 at x = 15."""
    plain = Manifold.cylinder(40 * MM, 6 * MM, quality=24).translate((-20 * MM, 0, -20 * MM))
    return slab(80 * MM, 50 * MM, 10 * MM) - plain - drill(8 * MM, 20 * MM).translate((15 * MM, 0, 0))


@pytest.fixture(scope="module", params=[0, 2], ids=["as modelled", "subdivided"])
def at(request):
    return Pointer(plate(), request.param)


def test_each_kind_of_feature_is_found_where_it_is(at):
    for point, kind, true_place in [
        ((39.3, 24.4, 0.5), "corner", (40, 25, 0)),
        ((7, 24.6, 0.2), "edge", (0, 25, 0)),
        ((0, 12, 3), "face", (0, 12, 0)),
        ((-20, 6.3, 0.3), "circle", (-20, 0, 0)),
        ((-14.5, 0, -5), "cylinder", (-20, 0, -5)),
    ]:
        found = at(*point)
        assert found.kind == kind
        assert math.dist(found.point, at.place(*true_place)) < MICRON


@pytest.mark.parametrize(
    ("first", "second", "millimetres"),
    [
        ((39.5, 24.5, 0), (-39.5, -24.5, -10), math.hypot(80, 50, 10)),
        ((0, 12, 0), (30, -15, -10), 10),
        ((40, 3, -5), (-40, -12, -4), 80),
        ((10, 25, 0), (-30, -25, -10), math.hypot(50, 10)),
        ((-20, 6, 0), (15, 5, 0), 35),
        ((-14, 0, -5), (11, 0, -6), 35),
        ((-14, 0, -5), (-40, 10, -5), 20),
        ((-20, 6, 0), (3, 25, 0), 25),
    ],
)
def test_distances_are_those_of_the_drawing_in_either_order(at, first, second, millimetres):
    for pair in ((first, second), (second, first)):
        reading = measure("distance", [at(*point) for point in pair])
        assert reading.value == pytest.approx(millimetres * MM, abs=MICRON)
        assert not reading.remark


@pytest.mark.parametrize(
    ("point", "millimetres"), [((-14, 0, -5), 12), ((-20, 8, 0), 12), ((11, 0, -5), 8), ((15, 5.5, 0), 10)]
)
def test_a_diameter_is_the_true_circles_and_not_the_facets(at, point, millimetres):
    assert measure("diameter", [at(*point, wanted="round")]).value == pytest.approx(
        millimetres * MM, abs=MICRON
    )


def test_a_flat_face_and_a_nut_have_no_diameter(at):
    assert at(0, 18, 0, wanted="round") is None
    nut = Pointer(Manifold.cylinder(8 * MM, 10 * MM, quality=6))
    assert nut(0, 8.6, 8, wanted="round") is None
    flats = [nut(0, 8.66, 4), nut(0, -8.66, 4)]
    assert measure("distance", flats).value == pytest.approx(10 * MM * math.sqrt(3), abs=MICRON)
    assert measure("angle", [flats[0], nut(7.5, 4.33, 4)]).value == pytest.approx(120, abs=1e-3)


def test_angles_of_a_wedge():
    height = 60 * math.tan(math.radians(25))
    at = Pointer(
        Manifold.extrude(CrossSection([np.array([(0, 0), (60, 0), (60, height)])]), 30).scale((MM,) * 3)
    )
    base, slope, end = at(30, 0, 15), at(30, height / 2, 15), at(60, 10, 15)
    lower, sloping = at(30, 0, 30), at(30, height / 2, 30)
    for pair, degrees in [
        ((base, slope), 25),
        ((end, slope), 65),
        ((lower, sloping), 25),
        ((end, sloping), 65),
    ]:
        assert measure("angle", pair).value == pytest.approx(degrees, abs=1e-3)
    assert measure("distance", (base, slope)).remark == "not parallel"


def test_a_slot_has_straight_sides_and_round_ends():
    ends = [Manifold.cylinder(20, 5, quality=32).translate((x, 0, -15)) for x in (-12, 12)]
    at = Pointer((slab(60, 40, 8) - Manifold.batch_hull(ends)).scale((MM,) * 3))
    side, left, right = at(0, 5, 0), at(-17, 0, 0), at(17, 0, 0)
    assert (side.kind, side.length) == ("edge", pytest.approx(24 * MM, abs=MICRON))
    assert measure("distance", [left, right]).value == pytest.approx(24 * MM, abs=MICRON)


def test_an_ellipse_is_neither_a_circle_nor_edges_with_corners():
    at = Pointer(Manifold.cylinder(10, 10, quality=96).scale((1.6 * MM, MM, MM)))
    for turn in np.linspace(0, 3, 9):
        assert at(16 * math.cos(turn), 10 * math.sin(turn), 10).kind == "point"


def test_a_rounded_corner_has_its_radius():
    at = Pointer(rounded(60, 40, 6, sides=32).extrude(10).scale((MM,) * 3))
    assert at(28.24, 18.24, 10).radius == pytest.approx(6 * MM, abs=MICRON)
    assert at(0, 20, 10).length == pytest.approx(48 * MM, abs=MICRON)


def test_a_ball_has_a_centre_and_a_cone_has_none():
    ball = Snapper(load_meshes([Part("ball", sphere=0.02)], "scene")[0]).snap((0.01, 0.02, 0.005), 0.002)
    assert (ball.kind, ball.radius) == ("sphere", pytest.approx(0.02))
    assert ball.point == pytest.approx((0, 0, 0), abs=1e-9)
    cone = Pointer(revolved([(20 * MM, 0), (8 * MM, 30 * MM)], 48))
    assert cone(14, 0, 15).kind == "point"
    assert measure("diameter", [cone(8, 0, 30, wanted="round")]).value == pytest.approx(16 * MM, abs=MICRON)


def test_a_large_mesh_is_searched_round_the_place(monkeypatch):
    monkeypatch.setattr(snapping, "MOST_SEARCHED", 3000)
    at = Pointer(peg(), divisions=2)
    for height in (10, 50):
        assert measure("diameter", [at(10, 0, height)]).value == pytest.approx(20 * MM, abs=MICRON)


def test_a_measurement_follows_its_parts():
    top, bottom = Feature("a", "face", (0, 0, 0.01), Z), Feature("b", "face", (0, 0, -0.01), (0, 0, -1))
    assert measure("distance", [top, placed(bottom, Pose((0.3, 0, 0.05)))]).value == pytest.approx(0.03)
    tilted = Pose(rotation=(math.sin(0.1), 0, 0, math.cos(0.1)))
    assert measure("angle", [top, placed(bottom, tilted)]).value == pytest.approx(math.degrees(0.2))
    assert (
        measure("angle", [Feature("a", "edge", (0, 0, 0), X, 0, 1), Feature("b", "cylinder", X, Y)]).value
        == 90
    )


@given(st.integers(0, 10**6))
def test_skew_edges_are_as_far_apart_as_bounded_least_squares_finds(seed):
    random = np.random.default_rng(seed)
    points, directions, lengths = (
        random.normal(size=(2, 3)),
        random.normal(size=(2, 3)),
        random.uniform(0.1, 4, 2),
    )
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    edges = [
        Feature("", "edge", vector(p), vector(d), 0, n)
        for p, d, n in zip(points, directions, lengths, strict=True)
    ]
    best = lsq_linear(
        (directions * [[1], [-1]]).T, points[1] - points[0], (-lengths / 2, lengths / 2), "bvls"
    )
    assert measure("distance", edges).value == pytest.approx(np.linalg.norm(best.fun), abs=1e-9)


@pytest.mark.parametrize(
    ("file", "millimetres"),
    [
        ("pegs_and_holes/factory_round_peg_8mm_tight.obj", 7.995),
        ("pegs_and_holes/factory_round_peg_16mm_loose.obj", 15.983),
        ("pegs_and_holes/factory_round_hole_8mm_subdiv_3x.obj", 8.1),
        ("pegs_and_holes/factory_round_hole_16mm_subdiv_3x.obj", 16.5),
    ],
)
def test_published_diameters_of_other_peoples_parts(samples, file, millimetres):
    mesh = load_meshes([Part("sample", mesh=str(samples / "data/cad" / file))], "scene")[0]
    found = Snapper(mesh).snap(vector(np.add(mesh.bounds().mean(axis=0), (0.002, 0.001, 0))), MM, "round")
    assert 2 * found.radius == pytest.approx(millimetres * MM, abs=5 * MICRON)


def test_the_steam_engines_diameters_are_those_that_its_step_file_states(samples, tmp_path):
    source = samples / "data/cad/beam_steam_engine/beam_steam_engine.step"
    stated = re.findall(r"(?:CYLINDRICAL_SURFACE|CIRCLE)\('',#\d+,([\d.]+)\)", source.read_text())
    pieces = flatten(read_model(source, Folder(source.parent), source.read_bytes()).root, source)
    random, found = np.random.default_rng(0), []
    for piece in pieces:
        mesh = repair(transformed(piece.mesh, np.diag([MM, MM, MM, 1]) @ piece.matrix))[0]
        snapper = Snapper(mesh)
        for face in random.choice(mesh.faces, 15):
            feature = snapper.snap(vector(mesh.vertices[face].mean(axis=0)), 0.2 * MM, "round")
            found += [feature.radius] if feature else []
    errors = np.abs(np.subtract.outer(found, np.array(stated, dtype=float) * MM)).min(axis=1)
    assert len(found) > 120
    assert np.mean(errors < MICRON) > 0.95
