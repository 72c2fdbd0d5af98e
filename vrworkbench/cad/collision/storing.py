"""Shapes as bytes, and the cache that keeps them by the content of their meshes."""

import hashlib
import zlib
from pathlib import Path

import msgspec
import numpy as np

from vrworkbench.files.folders import cache_folder
from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.spatial.vectors import Vector

VERSION = 3  # of the format and of the algorithm: raise it when either changes


class _Record(msgspec.Struct):
    version: int
    counts: list[int]
    corners: bytes
    volume: float
    centre: Vector
    inertia: tuple[Vector, Vector, Vector]


def cache_path(mesh: Mesh) -> Path:
    digest = hashlib.sha256(str(len(mesh.vertices)).encode())
    digest.update(np.ascontiguousarray(mesh.vertices, dtype="<f8").data)
    digest.update(np.ascontiguousarray(mesh.faces, dtype="<i8").data)
    return cache_folder() / "shapes" / f"{digest.hexdigest()[:40]}-{VERSION}.shape"


def encode(shape: Shape) -> bytes:
    corners = np.concatenate(shape.hulls).astype("<f8").tobytes()
    counts = [len(hull) for hull in shape.hulls]
    record = _Record(VERSION, counts, corners, float(shape.volume), shape.centre, shape.inertia.tolist())
    return zlib.compress(msgspec.msgpack.encode(record), 1)


def decode(content: bytes) -> Shape | None:
    """None if it is damaged, which zlib's checksum shows, or of another version."""
    try:
        record = msgspec.msgpack.decode(zlib.decompress(content), type=_Record)
        corners = np.frombuffer(record.corners, dtype="<f8").reshape(sum(record.counts), 3).copy()
    except (zlib.error, msgspec.DecodeError, ValueError):
        return None
    if record.version != VERSION:
        return None
    hulls = tuple(np.split(corners, np.cumsum(record.counts)[:-1]))
    return Shape(hulls, record.volume, record.centre, np.array(record.inertia))


def read_cached(path: Path) -> Shape | None:
    try:
        return decode(path.read_bytes())
    except OSError:
        return None
