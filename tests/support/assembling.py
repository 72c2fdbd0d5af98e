"""The sample assemblies, and what scripted hands make of a plan. The benchmark uses this too."""

import itertools

import numpy as np
import tomlkit
from msgspec.structs import replace

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.scene.hands import HandRow, write_hands
from vrworkbench.scene.reading import read_scene
from vrworkbench.scene.writing import scene_document
from vrworkbench.spatial.pose import Pose

from .in_process import run_json

_ROW = 0.008  # seconds for each row of a path


def import_arguments(samples):
    cad = samples / "data" / "cad"
    return {
        "steam engine": [cad / "beam_steam_engine" / "beam_steam_engine.step", "--up", "y"],
        "box": [cad / "box_sides" / "box_sides.STEP"],
        "beams": [cad / "asap_beams", "--unit", "cm", "--poses", cad / "asap_beams" / "config.json"],
        "gearbox": [cad / "cycloidal_gearbox" / "cycloidal.3DXML"],
        "gears": [cad / "gear_on_shaft"],
        "pegs and holes": [cad / "pegs_and_holes"],
    }


def misplacements(scene_file, parts):
    """For each movable part in the JSON of `simulate`, how far its worst vertex is from its place."""
    scene = read_scene(scene_file)
    found = {}
    for part, mesh in zip(scene.parts, load_meshes(scene.parts, ""), strict=True):
        if not part.fixed:
            pose = Pose.from_row([*parts[part.name]["position"], *parts[part.name]["rotation"]])
            apart = pose.apply_all(mesh.vertices) - (part.goal or part.pose).apply_all(mesh.vertices)
            found[part.name] = float(np.linalg.norm(apart, axis=1).max())
    return found


def _pausing(motions, hand):
    """With a wait at each sharp corner, which springs would cut."""
    strides = np.diff([(motion @ hand).position for motion in motions], axis=0)
    sizes = np.linalg.norm(strides, axis=1)
    sharp = (strides[1:] * strides[:-1]).sum(axis=1) < 0.7 * sizes[1:] * sizes[:-1]
    waits = [False, *sharp, False]
    return [motion for motion, wait in zip(motions, waits, strict=True) for _ in range(50 if wait else 1)]


def out_and_back(scene_file, plan, index, folder):
    """Hands follow the `path` of a step of `plan`'s JSON and return, while what is there then is held fixed.

    Gives how far the worst vertex is from where it should be, at the far end and at home.
    """
    scene, step = read_scene(scene_file), plan["steps"][index]
    level = step["within"]
    there = {part.name for part in scene.parts if not part.is_furniture}
    there = there if level is None else set(plan["steps"][level]["parts"])
    there -= {name for each in plan["steps"][:index] if each["within"] == level for name in each["parts"]}
    parts = [replace(p, fixed=p.name not in step["parts"]) for p in scene.parts if p.name in there]
    document = scene_document(scene.with_only(tuple(parts)), folder)
    (folder / "step.toml").write_text(tomlkit.dumps(document))
    moving = [part for part in parts if not part.fixed]
    points = [p.pose.apply_all(m.vertices) for p, m in zip(moving, load_meshes(moving, ""), strict=True)]
    low, high = np.concatenate(points).min(axis=0), np.concatenate(points).max(axis=0)
    first, hand = Pose.from_row(step["path"][0]).inverse(), Pose(tuple((low + high) / 2))
    motions = [Pose.from_row(row) @ first for row in step["path"]]
    way, rows = [motions[0], *_pausing(motions, hand), *[motions[-1]] * 50], []
    for number, motion in enumerate([*way, *way[::-1], *[motions[0]] * 50]):
        rows += [HandRow(number * _ROW, f"hand {p.name}", motion @ hand, True, p.name) for p in moving]
    forcing = itertools.product(moving, step["springs_past"])
    rows += [HandRow(_ROW, f"hand {p.name}", hand, True, other, action="force") for p, other in forcing]
    rows.sort(key=lambda row: row.time)
    write_hands(rows, folder / "step.csv")
    errors = []
    for motion, more in ((motions[-1], ("--duration", len(way) * _ROW)), (motions[0], ())):
        ended = run_json("simulate", folder / "step.toml", "--hands", folder / "step.csv", *more)["parts"]
        poses = [Pose.from_row([*ended[p.name]["position"], *ended[p.name]["rotation"]]) for p in moving]
        apart = [
            (pose @ part.pose.inverse()).apply_all(own) - motion.apply_all(own)
            for pose, part, own in zip(poses, moving, points, strict=True)
        ]
        errors.append(float(np.linalg.norm(np.concatenate(apart), axis=1).max()))
    return tuple(errors)
