"""Repairs, and the meshes of a scene file."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support import cad_files as files
from support.cad_files import block, matrix, rod
from support.command import refusal

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.cad.readers.model import joined, make_mesh
from vrworkbench.cad.repair.solids import repair
from vrworkbench.cad.repair.topology import open_edges, volume_shares
from vrworkbench.errors import InputError
from vrworkbench.scene.model import Part

BRICK = block((0, 0, 0), (10, 20, 30))
PLATE = block((-10, -10, 0), (10, 10, 5)) - rod(3, (0, 0, -1), 7)


def closed_volume(*pieces):
    mesh, repairs = repair(joined([make_mesh(*files.arrays(piece)) for piece in pieces]))
    assert not len(open_edges(mesh.faces)[0])
    return volume_shares(mesh).sum(), repairs


def test_a_sound_solid_is_left_alone():
    assert closed_volume(PLATE) == (pytest.approx(PLATE.volume()), {})


@pytest.mark.parametrize("seed", range(8))
def test_a_soup_of_turned_repeated_shaken_and_missing_triangles_closes(seed):
    random = np.random.default_rng(seed)
    vertices, faces = files.arrays(PLATE)
    corners = vertices[faces] + random.normal(0, 1e-5, (len(faces), 3, 3))
    corners = np.where(random.random((len(faces), 1, 1)) < 0.3, corners[:, ::-1], corners)
    corners = np.delete(corners, random.choice(len(faces), 3), axis=0)
    corners = np.concatenate((corners, corners[:5]))
    volume, repairs = closed_volume((corners, np.arange(3 * len(corners))))
    assert volume == pytest.approx(PLATE.volume(), rel=2e-3)
    assert repairs["turned_faces"] and repairs["filled_holes"]


def test_a_missing_face_is_filled_round_its_bore():
    vertices, faces = files.arrays(PLATE)
    assert closed_volume((vertices, faces[vertices[faces][..., 2].min(axis=1) < 5]))[0] == pytest.approx(
        PLATE.volume()
    )


def test_a_bore_meshed_apart_from_its_faces_is_stitched_and_not_capped():
    vertices, faces = files.arrays(PLATE)
    outside = faces[np.linalg.norm(vertices[faces][..., :2], axis=2).max(axis=1) > 4]
    points, tube = files.arrays(rod(3, (0, 0, 0), 5, sides=27).rotate((0, 0, 4)))
    volume, repairs = closed_volume(
        (vertices, outside), (points, tube[np.ptp(points[tube][..., 2], axis=1) > 0])
    )
    assert volume == pytest.approx(PLATE.volume(), rel=2e-3)
    assert "filled_holes" not in repairs


def test_overlapping_and_touching_solids_become_one():
    assert closed_volume(BRICK, BRICK.translate((5, 5, 5))) == (
        pytest.approx(12000 - 5 * 15 * 25),
        {"united_solids": 2},
    )
    assert closed_volume(BRICK, BRICK.translate((10, 0, 0)))[0] == pytest.approx(12000)


@pytest.mark.parametrize("inside_out", [False, True])
def test_a_cavity_stays_a_cavity(inside_out):
    vertices, faces = files.arrays(BRICK - block((2, 2, 2), (8, 8, 8)))
    assert closed_volume((vertices, faces[:, ::-1] if inside_out else faces))[0] == pytest.approx(6000 - 216)


def test_boxes_and_spheres_are_closed_and_of_their_size():
    box, ball = load_meshes([Part("a", box=(1, 2, 3)), Part("b", sphere=2)], "scene")
    assert (box.bounds()[1].tolist(), ball.bounds()[1].tolist()) == ([0.5, 1, 1.5], [2, 2, 2])
    assert (volume_shares(box).sum(), volume_shares(ball).sum()) == pytest.approx(
        (6, 32 / 3 * np.pi), rel=0.01
    )
    assert not len(open_edges(box.faces)[0]) + len(open_edges(ball.faces)[0])


def test_a_scene_graph_is_flattened_into_its_part_and_the_cache_follows_its_side_files(tmp_path):
    def load(solid):
        nodes = [{"mesh": "a"}, {"mesh": "a", "matrix": matrix((50, 0, 0))}]
        document, buffer = files.gltf_pieces({"a": solid}, nodes)
        document["buffers"][0]["uri"] = "a.bin"
        (tmp_path / "a.bin").write_bytes(buffer)
        (tmp_path / "a.gltf").write_text(json.dumps(document))
        return load_meshes([Part("a", str(tmp_path / "a.gltf"), "mm")], "scene")[0].bounds() * 1000

    assert load(BRICK) == pytest.approx(np.array([[0, -30, 0], [60, 0, 20]]))
    assert load(BRICK.scale((2, 1, 1))) == pytest.approx(np.array([[0, -30, 0], [70, 0, 20]]))


def test_a_step_mesh_has_its_own_unit(tmp_path):
    (tmp_path / "a.step").write_bytes(files.step(BRICK, inch=True))
    assert load_meshes([Part("a", str(tmp_path / "a.step"))], "scene")[0].bounds()[1] == pytest.approx(
        [0.254, 0.508, 0.762]
    )


def test_a_cached_mesh_needs_no_reader_and_a_spoilt_cache_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.setenv("VRWORKBENCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "a.stl").write_bytes(files.stl(PLATE))
    parts = [Part("a", str(tmp_path / "a.stl"), "mm")]
    first = load_meshes(parts, "scene")[0]
    script = (
        "import sys; from vrworkbench.cad.meshes import *; load_meshes([Part('a', sys.argv[1], 'mm')], 's');"
        "sys.exit(any(name in sys.modules for name in ('scipy', 'trimesh', 'vrworkbench.cad.readers.stl')))"
    )
    assert subprocess.run([sys.executable, "-c", script, parts[0].mesh]).returncode == 0
    for entry in (tmp_path / "cache").glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:-40])
    assert np.array_equal(load_meshes(parts, "scene")[0].faces, first.faces)


NAN = files.arrays(BRICK)[0] * np.nan, files.arrays(BRICK)[1]
BAD = {
    "missing.stl": (None, "no such file"),
    "empty.stl": (b"", "empty"),
    "none.stl": (bytes(84), "no triangles"),
    "cut.stl": (files.stl(BRICK)[:-30], "cut short"),
    "cut text.stl": (files.text_stl(a=BRICK)[:-90], "cut short"),
    "cut.obj": (files.obj(a=BRICK)[:-4], "cut short in line 22"),
    "half.obj": (b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3", "cut short in line 5"),
    "cut.ply": (files.ply(BRICK)[:-20], "cut short"),
    "cut.glb": (files.glb({"a": BRICK})[:-20], "cut short"),
    "cut.step": (files.step(BRICK)[:-200], "cut short"),
    "nan.stl": (files.stl(NAN), "triangle 1 .* not a number"),
    "nan.obj": (files.obj(a=NAN), "not a number"),
    "point.stl": (files.stl(BRICK.scale((1e-12,) * 3)), "outside the limits"),
    "line.obj": (b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "no size"),
    "huge.stl": (files.stl(BRICK.scale((1000,) * 3)), 'unit = "mm"'),
    "pointer.glb": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "part.sldprt": (b"\0\1\2", "not a format that is read"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_mesh_names_the_scene_the_part_the_file_and_the_cause(tmp_path, name):
    content, cause = BAD[name]
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f'^my.toml: part "peg": .*{name}: .*{cause}'):
        load_meshes([Part("peg", str(tmp_path / name))], "my.toml")


def test_a_bad_mesh_stops_a_command_with_status_2(tmp_path):
    (tmp_path / "peg.stl").write_bytes(BAD["cut.stl"][0])
    (tmp_path / "scene.toml").write_text('format = 1\n[[part]]\nname = "peg"\nmesh = "peg.stl"\n')
    assert "peg.stl: it is cut short" in refusal("simulate", tmp_path / "scene.toml")
