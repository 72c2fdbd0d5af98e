"""An opening in a surface is a mouth if a part lies in it, and otherwise a face that was lost."""

import pytest
import trimesh
from support import breps
from support.breps import box, cut, cylinder, together
from support.in_process import run_json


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
