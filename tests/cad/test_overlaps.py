"""The kind of each overlap, on parts that are drawn askew."""

import numpy as np
import pytest
from manifold3d import CrossSection
from support import breps, designs
from support.designs import MM, box, imported, rod

from vrworkbench.cad.importing.importer import import_assembly
from vrworkbench.cad.importing.sources import Options
from vrworkbench.errors import InputError
from vrworkbench.review.clashes import find_clashes
from vrworkbench.scene.reading import read_scene


def kinds(tmp_path, solids):
    """As `clash` gives them, which `import` must agree with."""
    scene, report = imported(tmp_path, solids)
    clashes = find_clashes(scene)
    assert [(each["kind"], pytest.approx(each["depth"], abs=1e-7)) for each in report["overlaps"]] == [
        (each.kind, each.depth) for each in clashes
    ]
    return [(each.kind, round(each.depth / MM, 2)) for each in clashes]


@pytest.mark.parametrize(
    ("shaft", "bore", "found"),
    [
        (20, 20, []),
        (20.09, 20, [("press fit", 0.04)]),
        (20.12, 20, [("interference", 0.06)]),
        (4.048, 4, [("press fit", 0.02)]),
        (4.08, 4, [("interference", 0.04)]),
        (10, 8.5, [("interference", 0.75)]),  # a tap hole, which would take a stud
        (22, 20, [("interference", 1.0)]),  # a fine thread's sizes, on what is no fastener
        (10.4, 8.5, [("interference", 0.95)]),
    ],
)
def test_a_plain_shaft(tmp_path, shaft, bore, found):
    assert kinds(tmp_path, designs.shaft_in_block(shaft, bore)) == found


def screw(shank, hole, depth=20, sunk=0.0, aside=0.0):
    block = box((-20, -20, -25), (20, 20, 0)) - rod(hole, -depth, 1)
    return {
        "block": block,
        "screw": (rod(shank, -15, 0) + rod(1.6 * shank, 0, shank)).translate((aside, 0, -sunk)),
    }


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"shank": 8, "hole": 6.8}, "thread"),
        ({"shank": 8, "hole": 6.647}, "thread"),
        ({"shank": 8, "hole": 7}, "thread"),
        ({"shank": 6.35, "hole": 5.105}, "thread"),
        ({"shank": 4.2, "hole": 3.4}, "thread"),
        ({"shank": 4.2, "hole": 2.8}, "interference"),
        ({"shank": 10, "hole": 9}, "interference"),
        ({"shank": 5, "hole": 4.3}, "interference"),
        ({"shank": 8, "hole": 5}, "interference"),
        ({"shank": 8, "hole": 7.7}, "interference"),
        ({"shank": 8, "hole": 6.8, "aside": 0.3}, "interference"),
    ],
)
def test_a_screw(tmp_path, options, kind):
    assert [each[0] for each in kinds(tmp_path, screw(**options))] == [kind]


@pytest.mark.parametrize("options", [{"sunk": 0.3}, {"depth": 14.7}], ids=["its head", "its tip"])
def test_a_thread_excuses_nothing_else_of_its_screw(tmp_path, options):
    ((kind, depth),) = kinds(tmp_path, screw(8, 6.8, **options))
    assert kind == "interference" and 0.29 <= depth < 0.7


@pytest.mark.parametrize(("shank", "head", "counterbore"), [(8, 13, 12), (10, 16, 14), (6, 10, 9)])
def test_a_head_in_a_narrow_counterbore_is_no_thread(tmp_path, shank, head, counterbore):
    block = box((-20, -20, -25), (20, 20, 12)) - rod(shank + 0.5, -20, 1) - rod(counterbore, 0, 13)
    solids = {"block": block, "screw": rod(shank, -15, 0) + rod(head, 0, shank)}
    assert [each[0] for each in kinds(tmp_path, solids)] == ["interference"]


@pytest.mark.parametrize(("boss", "kind"), [(10, "thread"), (7.6, "interference")])
def test_a_thread_needs_a_wall(tmp_path, boss, kind):
    solids = screw(8, 6.8) | {
        "block": box((-20, -20, -30), (20, 20, -20)) + rod(boss, -21, 0) - rod(6.8, -19, 1)
    }
    assert [each[0] for each in kinds(tmp_path, solids)] == [kind]


@pytest.mark.parametrize(("shank", "kind"), [(9.7, "thread"), (16, "interference")])
def test_a_bolt_whose_plain_shank_is_in_the_nut_is_too_long(tmp_path, shank, kind):
    thread = ringed(1.25, square=False)
    plate = box((-25, -25, -22), (25, 25, -10)) - thread.translate((0, 0, -8.75)).scale((1.01, 1.01, 1))
    bolt = thread.translate((0, 0, -shank)) + rod(8, -shank - 0.01, 0.01) + rod(13, 0, 8)
    assert [each[0] for each in kinds(tmp_path, {"plate": plate, "bolt": bolt})] == [kind]


def ringed(pitch, square):
    """An M8 shank, with its thread drawn as rings."""
    heights = np.arange(-15, -pitch / 2, pitch)
    if square:
        return sum((rod(8, z, z + 0.4 * pitch) for z in heights), rod(6.47, -15, 0))
    outline = [point for z in heights for point in ((3.235, z), (4, z + pitch / 2))]
    return CrossSection([[(0, -15), *outline, (3.235, 0), (0, 0)]]).revolve(48)


@pytest.mark.parametrize("square", [False, True])
@pytest.mark.parametrize(
    ("pitch", "hole", "kind"), [(1.25, 6.8, "thread"), (1.25, 5, "interference"), (2.5, 6.8, "interference")]
)
def test_rings_are_a_thread_only_at_a_threads_pitch_and_in_its_hole(tmp_path, square, pitch, hole, kind):
    plate = box((-25, -25, -10), (25, 25, 0)) - rod(hole, -20, 1)
    found = kinds(tmp_path, {"plate": plate, "screw": ringed(pitch, square) + rod(13, 0, 8)})
    assert [each[0] for each in found] == [kind]


@pytest.mark.parametrize(("key", "kind"), [(6.04, "press fit"), (6.08, "interference")])
def test_a_key(tmp_path, key, kind):
    block = box((-20, -20, -25), (20, 20, 0)) - box((-3, -21, -6), (3, 21, 1))
    solids = {"block": block, "key": box((-key / 2, -10, -6), (key / 2, 10, 3))}
    assert [each[0] for each in kinds(tmp_path, solids)] == [kind]


@pytest.mark.parametrize(("radius", "found"), [(10.01, ["press fit"]), (10, []), (9.99, [])])
def test_a_tenth_of_a_percent_is_told_from_none_by_the_files_own_radii(tmp_path, radius, found):
    block = breps.cut(breps.box((-20, -20, 0), (20, 20, 20)), breps.cylinder(10, 30, (0, 0, -1)))
    source = breps.write(tmp_path / "fit.step", block=block, shaft=breps.cylinder(radius, 40))
    assert [
        each["kind"] for each in import_assembly(source, tmp_path / "out", Options())["overlaps"]
    ] == found


def test_an_open_shell_is_no_solid(tmp_path, samples):
    assert not import_assembly(samples / "data/failing/cad/tray.step", tmp_path, Options())["overlaps"]


def test_interferences_come_first_and_a_scene_file_accepts_one(tmp_path):
    solids = screw(8, 6.8) | {"key": box((10, -5, -0.1), (18, 5, 6))}
    assert [each[0] for each in kinds(tmp_path, solids)] == ["interference", "thread"]
    path = tmp_path / "scene/scene.toml"
    path.write_text(path.read_text() + '\n[[accept]]\nparts = ["key", "block"]\n')
    assert [each.accepted for each in find_clashes(read_scene(path))] == [True, False]
    path.write_text(path.read_text().replace('["key", "block"]\n', '["key", "blok"]\n'))
    with pytest.raises(InputError, match='unknown part "blok"'):
        read_scene(path)
