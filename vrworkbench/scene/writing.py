"""Write a scene file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from vrworkbench.files.atomic import write_atomically
from vrworkbench.scene.model import Mate, Part, Scene
from vrworkbench.scene.reading import FORMAT
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import NO_ROTATION
from vrworkbench.spatial.vectors import X, Z


def write_scene(scene: Scene, path: Path) -> None:
    write_atomically(path, tomlkit.dumps(scene_document(scene, path.parent)))


def scene_document(scene: Scene, folder: Path) -> dict[str, Any]:
    """The scene as the tables of a file in `folder`, with defaults left out."""
    document = {"format": FORMAT, **_changed(scene, but=("parts", "mates", "groups", "placement", "source"))}
    sections = {
        "room": _changed(scene.placement),
        "group": [_changed(group) for group in scene.groups],
        "part": [_part(part, folder) for part in scene.parts],
        "mate": [_mate(mate) for mate in scene.mates],
    }
    return document | {key: tables for key, tables in sections.items() if tables}


def _rounded(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_rounded(item) for item in value]
    return float(f"{round(value, 14):.12g}") + 0.0 if isinstance(value, float) else value


def _changed(struct: msgspec.Struct, but: Iterable[str] = ()) -> dict[str, Any]:
    return {
        field.name: _rounded(getattr(struct, field.name))
        for field in msgspec.structs.fields(struct)
        if field.name not in but and getattr(struct, field.name) != field.default
    }


def _pose(pose: Pose, prefix: str = "") -> dict[str, Any]:
    keys = {f"{prefix}position": _rounded(pose.position)}
    return keys if pose.rotation == NO_ROTATION else keys | {f"{prefix}rotation": _rounded(pose.rotation)}


def _part(part: Part, folder: Path) -> dict[str, Any]:
    table = _changed(part, but=("pose", "goal")) | _pose(part.pose)
    if part.mesh:
        table["mesh"] = Path(os.path.relpath(part.mesh, folder)).as_posix()
    return table | _pose(part.goal, "goal_") if part.goal else table


def _mate(mate: Mate) -> dict[str, Any]:
    return _changed(mate, but=("frames",)) | {
        "points": _rounded([frame.position for frame in mate.frames]),
        "axes": _rounded([frame.turn(Z) for frame in mate.frames]),
        "references": _rounded([frame.turn(X) for frame in mate.frames]),
    }
