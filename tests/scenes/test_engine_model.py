import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import trimesh
from manifold3d import Manifold, Mesh64
from scipy.spatial import ConvexHull
from vrworkbench.library.scenes.engine.dimensions import assembled_poses
from vrworkbench.library.scenes.engine.model import write_engine

from vrworkbench.scene.reading import read_scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z

SCENE = read_scene("engine")
PARTS = {part.name: part for part in SCENE.parts}
LOOSE = ["crankshaft", "rod", "piston", "pin", "cylinder"]
ANGLES = np.radians(np.arange(0, 360, 15))


def mesh_of(part):
    return trimesh.creation.box(part.box) if part.box else trimesh.load_mesh(part.mesh).apply_scale(0.001)


@pytest.fixture(scope="module")
def meshes():
    return {name: mesh_of(part) for name, part in PARTS.items()}


@pytest.fixture(scope="module")
def overlaps(meshes):
    """The pairs that share any volume at these poses."""
    solids = {
        name: Manifold(Mesh64(np.array(mesh.vertices), np.array(mesh.faces, np.uint64)))
        for name, mesh in meshes.items()
    }
    assert all(solid.volume() > 1e-6 for solid in solids.values())

    def overlaps(poses, involving=None):
        placed = {name: solids[name].transform(pose.matrix()[:3]) for name, pose in poses.items()}
        pairs = [pair for pair in combinations(placed, 2) if involving in (None, *pair)]
        return [(a, b) for a, b in pairs if (placed[a] ^ placed[b]).volume() > 1e-12]

    return overlaps


def test_the_committed_files_are_what_the_script_makes(tmp_path, meshes):
    write_engine(tmp_path)
    committed = Path(SCENE.source)
    assert (tmp_path / "scene.toml").read_text() == committed.read_text()
    assert {path.name for path in tmp_path.glob("*.ply")} == {
        path.name for path in committed.parent.glob("*.ply")
    }
    # Triangulation may differ between builds of manifold3d, so compare the solids and their paint.
    for part in (each for each in read_scene(tmp_path).parts if each.mesh):
        made, kept = mesh_of(part), meshes[part.name]
        assert (made.volume, made.area) == pytest.approx((kept.volume, kept.area), rel=1e-5)
        assert made.bounds == pytest.approx(kept.bounds, abs=1e-7)
        assert made.center_mass == pytest.approx(kept.center_mass, abs=1e-7)
        paint = [mesh.area_faces @ mesh.visual.face_colors for mesh in (made, kept)]
        assert paint[0] == pytest.approx(paint[1], rel=1e-4)


def test_each_part_is_one_closed_solid_and_all_are_small(meshes):
    assert all(mesh.is_volume and mesh.body_count == 1 for mesh in meshes.values())
    assert sum(len(mesh.faces) for mesh in meshes.values()) < 30_000


def test_the_parts_start_apart(overlaps):
    assert overlaps({name: part.pose for name, part in PARTS.items()}) == []


@pytest.mark.parametrize("name", LOOSE)
def test_a_loose_part_stands_stably_on_the_bench(meshes, name):
    pose = PARTS[name].pose
    points = pose.apply_all(meshes[name].vertices)
    assert points[:, 2].min() == pytest.approx(0, abs=1e-6)
    assert (np.abs(points[:, :2]) < (0.35, 0.25)).all()
    support = ConvexHull(points[points[:, 2] < 1e-5, :2])
    x, y, _ = pose.apply(tuple(meshes[name].center_mass))
    assert (support.equations @ (x, y, 1)).max() < -0.002


def test_nothing_overlaps_in_a_turn_of_the_crank(overlaps):
    for angle in ANGLES:
        assert overlaps(assembled_poses(angle)) == [], math.degrees(angle)


def test_the_clearances_are_small(overlaps):
    for name in LOOSE:
        poses = assembled_poses()
        poses[name] = Pose((0.0005, 0, 0)) @ poses[name]
        assert overlaps(poses, name), name


@pytest.mark.parametrize(
    ("name", "direction", "distance"),
    [
        ("crankshaft", (0, -1, 0), 0.16),
        ("rod", (0, -1, 0), 0.07),
        ("piston", (0, 0, 1), 0.05),
        ("pin", (0, -1, 0), 0.06),
        ("pin", (0, 1, 0), 0.06),
        ("cylinder", (0, 0, 1), 0.10),
    ],
)
def test_a_part_goes_in_along_a_straight_path(overlaps, name, direction, distance):
    assembled = assembled_poses()
    poses = {earlier: assembled[earlier] for earlier in ["block", *LOOSE[: LOOSE.index(name)]]}
    for offset in np.linspace(distance, 0, 25):
        moved = Pose(tuple(offset * np.array(direction))) @ assembled[name]
        assert overlaps({**poses, name: moved}, name) == [], offset


def test_every_mate_is_seated_in_the_goal_and_throughout_a_turn():
    goal = {name: part.goal or part.pose for name, part in PARTS.items()}
    for poses in [goal, *map(assembled_poses, ANGLES)]:
        for mate in SCENE.mates:
            first, second = (poses[name] @ frame for name, frame in zip(mate.parts, mate.frames, strict=True))
            position = (first.inverse() @ second).position
            assert second.turn(Z) == pytest.approx(first.turn(Z), abs=1e-9)
            assert position[:2] == pytest.approx((0, 0), abs=1e-9)
            assert mate.stroke[0] - 1e-9 <= position[2] <= mate.stroke[1] + 1e-9
