"""Repaired meshes on disk: the PLY files of an imported scene, which any viewer opens, and the cache."""

import re
from pathlib import Path

import numpy as np

from vrworkbench.files.cache import DiskCache
from vrworkbench.geometry.mesh import Mesh, Rounds

CACHE_VERSION = 7  # raise it when reading or repair gives another result
MESHES = DiskCache("meshes", CACHE_VERSION)
FOLDER = "meshes"  # of an imported scene
RECORD_FILE = f"{FOLDER}/imported.json"

_SHEET = "comment sheet"
_ROUND = ("x", "y", "z", "dx", "dy", "dz", "radius", "slope")


def _face(colored: bool, rounds: int) -> np.dtype:
    fields = [("count", "u1"), ("corners", "<i4", (3,))]
    return np.dtype(fields + [("color", "u1", (3,))] * colored + [("round", "<i4")] * bool(rounds))


def _header(colored: bool, sheet: bool, vertices: int, faces: int, rounds: int = 0) -> bytes:
    """Format 2 is format 1 with the exact cylinders and cones, or the mark of a sheet."""
    lines = [
        *("ply", "format binary_little_endian 1.0"),
        f"comment vrworkbench repaired mesh, format {2 if rounds or sheet else 1}",
        *([_SHEET] if sheet else []),
        f"element vertex {vertices}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"element face {faces}", "property list uchar int vertex_indices"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue") if colored),
    ]
    if rounds:
        lines += ["property int round", f"element round {rounds}"]
        lines += [f"property double {name}" for name in _ROUND]
    return "\n".join([*lines, "end_header\n"]).encode()


def encode(mesh: Mesh) -> bytes:
    colored = mesh.face_colors is not None
    surfaces = mesh.rounds.surfaces if mesh.rounds else np.empty((0, len(_ROUND)))
    faces = np.empty(len(mesh.faces), _face(colored, len(surfaces)))
    faces["count"], faces["corners"] = 3, mesh.faces
    if mesh.face_colors is not None:
        faces["color"] = mesh.face_colors
    if mesh.rounds and len(surfaces):
        faces["round"] = mesh.rounds.of_face
    header = _header(colored, mesh.sheet, len(mesh.vertices), len(faces), len(surfaces))
    return header + mesh.vertices.astype("<f8").tobytes() + faces.tobytes() + surfaces.astype("<f8").tobytes()


def decode(data: bytes) -> Mesh | None:
    """The mesh, if `data` is whole and as `encode` wrote it."""
    head = data[:700].partition(b"end_header")[0]
    counts = [int(count) for count in re.findall(rb"element \w+ (\d+)", head)]
    colored, rounds = b"uchar red" in head, sum(counts[2:])
    if len(counts) not in (2, 3) or not all(counts):
        return None
    sheet = _SHEET.encode() in head
    header, kind = _header(colored, sheet, *counts), _face(colored, rounds)
    middle = len(header) + 24 * counts[0]
    end = middle + kind.itemsize * counts[1]
    if not data.startswith(header) or len(data) != end + 8 * len(_ROUND) * rounds:
        return None
    vertices = np.frombuffer(data, "<f8", 3 * counts[0], len(header)).reshape(-1, 3).copy()
    faces = np.frombuffer(data, kind, counts[1], middle)
    corners = faces["corners"].astype(np.int64)
    if corners.min() < 0 or corners.max() >= len(vertices) or not np.isfinite(vertices).all():
        return None
    exact = None
    if rounds:
        surfaces = np.frombuffer(data[end:], "<f8").reshape(rounds, -1).copy()
        exact = Rounds(surfaces, faces["round"].astype(np.int64))
        if not (np.isfinite(surfaces).all() and -1 <= exact.of_face.min() <= exact.of_face.max() < rounds):
            return None
    return Mesh(vertices, corners, faces["color"].copy() if colored else None, exact, sheet)


def imported(folder: Path, file: str) -> Mesh | None:
    """A mesh that an import wrote for the scene in `folder`, if it is still there."""
    path = folder / FOLDER / Path(file).name
    try:
        return decode(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None
