"""An opening in a surface is a mouth if a part lies in it, and otherwise a face that was lost."""

import pytest
import trimesh
from support import breps
from support.breps import box, cut, cylinder, together
from support.in_process import run_json

from vrworkbench.cad import mesh_files
from vrworkbench.cad.portable import PortableMeshes
from vrworkbench.scene.reading import read_scene


def clashes(source, tmp_path):
    run_json("import", source, "-o", tmp_path / "scene", "--unit", "mm")
    return [each["kind"] for each in run_json("clash", tmp_path / "scene")["clashes"]]


@pytest.mark.parametrize(("stem", "found"), [(2, []), (5, ["interference"])])
def test_a_stem_comes_out_through_the_small_mouth_of_a_shell(tmp_path, stem, found):
    lid = cut(breps.sheet((0, 0, 30), (40, 0, 30), (40, 40, 30), (0, 40, 30)), cylinder(4, 9, (20, 20, 25)))
    walls = list(breps.faces(box((0, 0, 0), (40, 40, 30))))[:5]
    jar = together(*walls, *breps.faces(lid), shell=True)
    source = breps.write(tmp_path / "a.step", jar=jar, stem=cylinder(stem, 35, (20, 20, 5)))
    assert clashes(source, tmp_path) == found


@pytest.mark.parametrize(
    ("lost", "centre", "found"),
    [("top", 0, []), ("top", 14, []), ("top", -12, ["interference"]), ("facet", 0, ["interference"])],
    ids=["in it", "at its mouth", "through its floor", "buried"],
)
def test_a_ball_lies_in_a_cup_of_a_mesh_file(tmp_path, lost, centre, found):
    cup, source = trimesh.creation.cylinder(20, 30, sections=48), tmp_path / "source"
    top = cup.face_normals[:, 2] > 0.9
    cup.update_faces(~top if lost == "top" else ~top | (top.cumsum() > 1))
    source.mkdir()
    cup.export(source / "cup.stl")
    trimesh.creation.icosphere(2, 8).apply_translation((0, 0, centre)).export(source / "ball.stl")
    assert clashes(source, tmp_path) == found


@pytest.mark.parametrize(("start", "rest"), [(0, -7), (40, -7), (23, 23)], ids=["in", "above", "resting on"])
def test_a_scene_names_a_cups_file_itself(tmp_path, start, rest):
    cup = trimesh.creation.cylinder(20, 30, sections=48)
    cup.update_faces(cup.face_normals[:, 2] < 0.9)
    cup.export(tmp_path / "cup.stl")
    (scene := tmp_path / "scene.toml").write_text(
        'format = 1\n[[part]]\nname = "cup"\nmesh = "cup.stl"\nunit = "mm"\nfixed = true\n'
        f'[[part]]\nname = "ball"\nsphere = 0.008\nposition = [0, 0, {start / 1000}]\n'
    )
    assert run_json("clash", scene)["clashes"] == []
    ball = run_json("simulate", scene, "--duration", 0.6)["parts"]["ball"]
    assert ball["position"][2] == pytest.approx(rest / 1000, abs=3e-4)
    meshes = PortableMeshes()
    shared = meshes.contents[meshes.scene(read_scene(scene)).parts[0].mesh]
    assert mesh_files.decode(shared).sheet == (rest < 0)
