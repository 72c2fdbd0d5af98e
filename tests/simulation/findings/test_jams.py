"""Jams in the real simulation, and forcing a part past one."""

import pytest
from support.bench import FLOOR, WEIGHTLESS, Bench, at, cube
from support.fits import MM, drill, mesh_of, peg, slab

from vrworkbench.cad import mesh_files
from vrworkbench.protocol.commands import Freeze, RemovePart, SendHome
from vrworkbench.protocol.findings import ForcePast, Jammed, ShowClearances
from vrworkbench.scene.model import Part, Placement

SOLID = ((0, 0, -0.02, 0.06, 0.06, 0.04),)


@pytest.fixture
def fit(tmp_path):
    def push(diameter, boxes=(), start=None, end=None):
        """Push a peg at a bore of 20 mm, 30 mm deep."""
        solids = {
            "block": slab(0.06, 0.06, 0.04) - drill(0.02, 0.03, sides=24),
            "peg": peg(diameter * MM, sides=24),
        }
        for name, solid in solids.items():
            (tmp_path / f"{name}.ply").write_bytes(mesh_files.encode(mesh_of(solid)))
        bench = Bench(
            Part("block", mesh=str(tmp_path / "block.ply"), fixed=True, collision_boxes=boxes),
            Part("peg", mesh=str(tmp_path / "peg.ply"), pose=start or at(z=0.005)),
            gravity=WEIGHTLESS,
        )
        bench.grab("peg", (start or at(z=0.005)) @ at(z=0.03))
        return bench.go((end or at(z=-0.015)) @ at(z=0.03), 0.3, then=0.7)

    return push


def jams(bench):
    return [event for event in bench.events if isinstance(event, Jammed)]


@pytest.mark.parametrize("diameter", [20.2, 24])
def test_a_peg_that_is_too_thick_is_stopped_by_the_real_meshes(fit, diameter):
    bench = fit(diameter)
    (obstacle,) = jams(bench)[0].obstacles
    assert (obstacle.moving, obstacle.other) == (1, 0)
    for x, y, z in obstacle.points:
        assert 9.8 * MM < (x * x + y * y) ** 0.5 < 12.1 * MM
        assert -1.1 * MM < z < 0.1 * MM


def test_collision_boxes_stand_for_a_mesh(fit):
    assert fit(19, SOLID).position("peg")[2] == pytest.approx(0, abs=0.1 * MM)


def test_a_peg_that_fits_never_jams_until_it_reaches_the_bottom(fit):
    bench = fit(19.5)
    assert not jams(bench)
    bench.go(at(z=-0.015), 0.3, then=0.7)
    assert all(z == pytest.approx(-0.03, abs=0.1 * MM) for *_, z in jams(bench)[0].obstacles[0].points)


def test_a_peg_twisted_in_its_bore_is_stopped_by_the_real_walls(fit):
    assert jams(fit(19.5, start=at(z=-0.02), end=at(z=-0.02, turn=(25, 0, 0))))[0].obstacles


def pressed(**options):
    size = 0.05 / options.get("placement", Placement()).scale
    wall = cube("wall", size, at(1.2 * size), fixed=True)
    bench = Bench(cube(edge=size), wall, gravity=WEIGHTLESS, **options)
    return bench.grab("cube", at()).go(at(0.6 * size), 0.2, then=0.6)


@pytest.mark.parametrize(
    "ending",
    [
        Bench.release,
        lambda b: b.move(at()),
        lambda b: b.send(RemovePart("wall")),
        lambda b: b.send(ShowClearances(jams=False)),
    ],
)
def test_a_jam_is_told_to_a_newcomer_until_it_ends(ending):
    bench = pressed()
    assert jams(bench)[0] in bench.simulation.catch_up()
    ending(bench).wait(0.3)
    assert jams(bench)[1:] == [Jammed(0)]
    assert not any(isinstance(event, Jammed) for event in bench.simulation.catch_up())


def test_a_huge_scene_has_its_jams_at_full_size():
    bench = pressed(placement=Placement(scale=0.005))
    assert all(x == pytest.approx(-5, abs=0.02) for x, *_ in jams(bench)[0].obstacles[0].points)


def test_weight_friction_and_the_bench_are_no_jams():
    crate = cube("crate", 0.3, at(z=0.15))
    assert not jams(Bench(FLOOR, crate).grab("crate", at(z=0.15)).go(at(z=0.3), 0.2, then=0.6))
    assert not jams(Bench(FLOOR, crate).grab("crate", at(z=0.15)).go(at(0.2, z=0.15), 0.2, then=0.6))
    table = Part("table", box=(1, 1, 0.1), pose=at(z=-0.05), fixed=True, finish="bench")
    assert not jams(Bench(table, cube(pose=at(z=0.025))).grab("cube", at(z=0.025)).go(at(), 0.2, then=0.6))


@pytest.mark.parametrize(("peg_name", "jammed"), [("8mm_tight", False), ("16mm_loose", True)])
def test_other_peoples_pegs_at_a_hole_of_8_mm(samples, peg_name, jammed):
    folder = samples / "data/cad/pegs_and_holes"
    hole = Part("hole", mesh=str(folder / "factory_round_hole_8mm_subdiv_3x.obj"), fixed=True)
    pin = Part("peg", mesh=str(folder / f"factory_round_peg_{peg_name}.obj"), pose=at(z=0.012))
    bench = Bench(hole, pin, gravity=WEIGHTLESS).grab("peg", at(z=0.04)).go(at(z=0.028), 0.3, then=0.7)
    assert bool(jams(bench)) == jammed


def test_a_part_that_is_forced_in_and_left_there_stays_red():
    wall = Part("wall", box=(0.01, 0.2, 0.2), pose=at(0.05), fixed=True)
    bench = Bench(cube(), wall, gravity=WEIGHTLESS).grab("cube", at()).go(at(0.05), 0.2, then=0.6)
    bench.send(ForcePast("cube")).wait(0.2).send(Freeze("cube")).release().wait(0.3)
    assert jams(bench)[-1].obstacles[0].forced
    assert jams(bench.send(SendHome("cube")).wait(0.1))[-1] == Jammed(0)


def test_a_part_is_forced_past_what_stops_it_once_and_that_leaves_a_finding():
    wall = Part("wall", box=(0.01, 0.2, 0.2), pose=at(0.05), fixed=True)
    bench = Bench(cube(), wall, gravity=WEIGHTLESS).grab("cube", at()).send(ForcePast("cube")).wait(0.01)
    assert "Nothing stops" in bench.events[-1].text
    bench.go(at(0.05), 0.2, then=0.6).send(ForcePast("cube", "ada")).wait(0.2)
    assert bench.position("cube")[0] == pytest.approx(0.05, abs=1e-4)
    assert jams(bench)[-1].obstacles[0].forced
    bench.go(at(0.15), 0.2)
    assert jams(bench)[-1] == Jammed(0)
    assert bench.go(at(), 0.3).position("cube")[0] == pytest.approx(0.08, abs=1e-4), "contact is back"
    (finding,) = bench.simulation.state().scene.findings.pinned
    assert (finding.text, finding.author) == ("cube was forced past wall.", "ada")
