"""The sample assemblies, and what scripted hands make of a plan. The benchmark uses this too."""

import numpy as np

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.scene.reading import read_scene
from vrworkbench.spatial.pose import Pose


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
