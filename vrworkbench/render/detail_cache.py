"""Keep levels of detail between runs, by their mesh's content: making them takes far longer than reading."""

import hashlib
import io
import zipfile
from contextlib import suppress
from typing import Any

import numpy as np

from vrworkbench.errors import WorkbenchError
from vrworkbench.files.atomic import write_atomically
from vrworkbench.files.folders import cache_folder
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.render.detail import SIMPLIFIED_FACES, coarser_levels

FORMAT = 1


def cached_levels(mesh: Mesh) -> list[tuple[Mesh, float]]:
    """A damaged file is made again, and a cache that cannot be written is done without."""
    if len(mesh.faces) < SIMPLIFIED_FACES:
        return []
    digest = hashlib.blake2b(digest_size=16)
    for array in (mesh.vertices, mesh.faces, mesh.face_colors):
        digest.update(b"" if array is None else array.tobytes())
    path = cache_folder() / f"detail-{FORMAT}" / f"{digest.hexdigest()}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        return [
            (Mesh(stored[f"vertices {n}"], stored[f"faces {n}"], stored.get(f"colors {n}")), error)
            for n, error in enumerate(stored["errors"].tolist())
        ]
    levels = coarser_levels(mesh)
    arrays: dict[str, Any] = {"errors": np.array([error for _, error in levels])}
    for n, (level, _) in enumerate(levels):
        arrays |= {f"vertices {n}": level.vertices, f"faces {n}": level.faces}
        arrays |= {} if level.face_colors is None else {f"colors {n}": level.face_colors}
    np.savez(packed := io.BytesIO(), **arrays)
    with suppress(WorkbenchError):
        write_atomically(path, packed.getvalue())
    return levels
