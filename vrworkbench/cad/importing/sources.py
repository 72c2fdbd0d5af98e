"""Read a file or a folder of files into instances, in metres and z up."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.cad.progress import counted
from vrworkbench.cad.readers import limits
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.formats import PLAIN_MESHES, files_in, read_model
from vrworkbench.cad.readers.model import Z_UP_FROM_Y_UP, Node, Placed, Up, flatten, joined, transformed
from vrworkbench.errors import LOG, InputError, unknown
from vrworkbench.files.text import read_text
from vrworkbench.spatial.pose import Floats


@dataclass(frozen=True)
class Options:
    metres: float | None = None  # in one of the file's units, whatever it says
    up: Up | None = None
    poses: Path | None = None
    split: bool = False
    lay_out: bool = False
    base: str | None = None
    time_limit: float | None = None


@dataclass(frozen=True)
class Source:
    instances: list[Placed]
    metres: float  # in one of the (first) file's numbers


def read_source(source: Path, options: Options, output: Path) -> Source:
    if not source.is_dir():
        if options.poses:
            raise InputError(
                f"{source}: --poses places the files of a folder. Name the folder, or leave it out."
            )
        LOG.info("Reading %s", source.name)
        node, metres = _file(source, Folder(source.parent, options.time_limit), options, None, whole=False)
        return Source(flatten(node, source), metres)
    folder = Folder(source, options.time_limit)
    paths = files_in(source, folder, output.resolve())
    limits.check_count(source, sum(path.stat().st_size for path in paths), 4 * limits.MAX_FILE_BYTES, "bytes")
    poses = _poses(options.poses, [path.stem for path in paths]) if options.poses else {}
    read: dict[Path, tuple[Node, float]] = {}
    # An assembly is usually smaller than the parts it refers to, which then need not be read alone.
    for path in counted(sorted(paths, key=lambda path: path.stat().st_size), "Reading", "files"):
        if path.resolve() not in folder.referred:
            read[path] = _file(
                path, folder, options, poses.get(path.stem), whole=path.suffix.lower() in PLAIN_MESHES
            )
    branches = {source: Node()}
    kept = [path for path in paths if path.resolve() not in folder.referred] or list(read)
    for path in kept:
        for place in reversed([place for place in path.parents if place.is_relative_to(source)]):
            if place not in branches:
                branches[place] = Node(place.name)
                branches[place.parent].children.append(branches[place])
        branches[path.parent].children.append(read[path][0])
    instances = flatten(branches[source], source)
    stored = sum(len(mesh.faces) for mesh in {instance.mesh for instance in instances})
    limits.check_count(source, stored, limits.MAX_STORED_TRIANGLES, "triangles")
    return Source(instances, read[kept[0]][1])


def _file(
    path: Path, folder: Folder, options: Options, pose: Floats | None, *, whole: bool
) -> tuple[Node, float]:
    """The file's tree, named after the file where it has one part or none of its own."""
    model = read_model(path, folder)
    metres = options.metres or model.metres or 1.0
    matrix = np.diag([metres, metres, metres, 1.0]) @ (np.eye(4) if pose is None else pose)
    if (options.up or model.up) == "y":
        matrix = Z_UP_FROM_Y_UP @ matrix
    instances = flatten(model.root, path)
    if whole:
        return Node(
            path.stem, joined([transformed(each.mesh, each.matrix) for each in instances]), matrix=matrix
        ), metres
    if len(instances) == 1:
        only = instances[0]
        name = only.name or next((name for _, name in reversed(only.groups) if name), path.stem)
        return Node(name, only.mesh, matrix=matrix @ only.matrix), metres
    return Node(path.stem, children=[model.root], matrix=matrix), metres


def _poses(path: Path, names: list[str]) -> dict[str, Floats]:
    """By file name: a position in the files' unit, then x-y-z Euler angles in radians or a quaternion."""
    try:
        entries = dict(json.loads(read_text(path)))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f'{path}: not valid JSON ({error}). Write {{"part": [x, y, z, qx, qy, qz, qw]}}.'
        ) from None
    poses = {}
    for name, entry in entries.items():
        stem = name if name in names else Path(name).stem
        if stem not in names:
            raise InputError(f"{path}: {unknown('part file', name, names)}")
        try:
            row = np.array(entry["final_state"] if isinstance(entry, dict) else entry, dtype=float)
            turn = Rotation.from_euler("xyz", row[3:]) if len(row) == 6 else Rotation.from_quat(row[3:])
            poses[stem] = np.eye(4)
            poses[stem][:3] = np.asarray_chkfinite(np.column_stack((turn.as_matrix(), row[:3])))
        except (KeyError, ValueError, TypeError):
            raise InputError(
                f'{path}: "{name}" is not a pose. Give x, y, z, then three angles or a quaternion.'
            ) from None
    return poses
