"""PLY, text or binary, and its simpler relative OFF."""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vrworkbench.cad.readers import limits
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import Colors, DamagedError, Model, Node, color_bytes, make_mesh
from vrworkbench.cad.readers.polygons import triangulate
from vrworkbench.cad.readers.text import decode

_TYPES = {
    **dict(
        zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True)
    ),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **dict(zip(("int64", "uint64", "float32", "float64"), "qQfd", strict=True)),
}
_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": ""}

Columns = dict[str, np.ndarray]  # a list property has its lengths under its name plus "#"


@dataclass
class _Element:
    name: str
    count: int
    properties: list[tuple[str, str, str]] = field(default_factory=list)  # name, type, a list's length type

    def cut_short(self) -> DamagedError:
        return DamagedError(f'it is cut short among its {self.count:,} "{self.name}" entries')


def read(path: Path, data: bytes, folder: Folder) -> Model:
    if not data.startswith(b"ply") or b"format ascii" in data[:2000]:
        data = decode(data).lstrip().encode()
    end = re.search(rb"end_header[ \t]*\r?\n?", data)
    if data[:3].lower() != b"ply" or not end:
        raise DamagedError("its header is cut short, or it is not PLY")
    order, elements = _header(decode(data[: end.start()]))
    body = data[end.end() :]
    if not order:
        # Text becomes binary with every value a double, so that one routine reads both.
        body, order = np.array(body.split(), dtype="<f8").tobytes(), "<"
        for element in elements:
            element.properties = [(name, "d", length and "d") for name, _, length in element.properties]
    tables, offset = {}, 0
    for element in elements:
        limits.check_count(path, element.count, 3 * limits.MAX_STORED_TRIANGLES, f'"{element.name}" entries')
        tables[element.name], offset = _columns(element, body, offset, order)
        if {"vertex", "face"} <= tables.keys():
            break
    points, polygons = tables.get("vertex", {}), tables.get("face", {})
    key = next((key for key in ("vertex_indices", "vertex_index") if key in polygons), None)
    if key is None or not points:
        return Model(Node())
    vertices = np.column_stack([points[axis] for axis in "xyz"]).astype(float)
    faces, owners = triangulate(
        vertices, polygons[key].astype(np.int64), polygons[f"{key}#"].astype(np.int64)
    )
    limits.check_count(path, len(faces), limits.MAX_STORED_TRIANGLES, "triangles")
    if (colors := _colors(polygons)) is not None:
        colors = colors[owners]
    elif (colors := _colors(points)) is not None:
        colors = colors[faces].mean(axis=1).round().astype(np.uint8)
    return Model(Node(mesh=make_mesh(vertices, faces, colors)))


def _header(text: str) -> tuple[str, list[_Element]]:
    order = ""
    elements: list[_Element] = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            match line.split():
                case ["format", name, *_]:
                    order = _ORDERS[name]
                case ["element", name, count] if int(count) >= 0:
                    elements.append(_Element(name, int(count)))
                case ["property", "list", length, kind, name]:
                    elements[-1].properties.append((name, _TYPES[kind], _TYPES[length]))
                case ["property", kind, name]:
                    elements[-1].properties.append((name, _TYPES[kind], ""))
        except (KeyError, IndexError, ValueError):
            raise DamagedError(f'line {number} of its header, "{line[:60]}", is not valid PLY') from None
    return order, elements


def _columns(element: _Element, body: bytes, offset: int, order: str) -> tuple[Columns, int]:
    if not element.count or not element.properties:
        return {}, offset
    # Nearly always every row is laid out like the first.
    first, _ = _rows(element, body, offset, order, 1)
    layout: list[tuple[str, str, tuple[int, ...]]] = []
    for name, kind, length in element.properties:
        layout += [(f"{name}#", order + length, ())] if length else []
        layout.append((name, order + kind, first[name].shape if length else ()))
    row = np.dtype(layout)
    lists = [f"{name}#" for name, _, length in element.properties if length]
    if offset + row.itemsize * element.count <= len(body):
        table = np.frombuffer(body, row, element.count, offset)
        if all((table[name] == first[name]).all() for name in lists):
            return {name: table[name].ravel() for name, _, _ in layout}, offset + table.nbytes
    if not lists:
        raise element.cut_short()
    return _rows(element, body, offset, order, element.count)


def _rows(element: _Element, body: bytes, offset: int, order: str, count: int) -> tuple[Columns, int]:
    columns: dict[str, list[float]] = {}
    try:
        for _ in range(count):
            for name, kind, length in element.properties:
                size = 1
                if length:
                    size = int(struct.unpack_from(order + length, body, offset)[0])
                    offset += struct.calcsize(order + length)
                    columns.setdefault(f"{name}#", []).append(size)
                columns.setdefault(name, []).extend(struct.unpack_from(f"{order}{size}{kind}", body, offset))
                offset += struct.calcsize(f"{order}{size}{kind}")
    except struct.error:
        raise element.cut_short() from None
    return {name: np.array(values) for name, values in columns.items()}, offset


def _colors(columns: Columns) -> Colors | None:
    for prefix in ("", "diffuse_"):
        names = [prefix + channel for channel in ("red", "green", "blue")]
        if all(name in columns for name in names):
            values = np.column_stack([columns[name] for name in names])
            return color_bytes(values if values.dtype.kind == "f" and values.max() <= 1 else values / 255)
    return None


def read_off(path: Path, data: bytes, folder: Folder) -> Model:
    text = re.sub(r"^\s*[A-Z]*OFF", "", re.sub(r"#.*", "", decode(data)))
    rows = [words for words in map(str.split, text.split("\n")) if words]
    points, polygons = int(rows[0][0]), int(rows[0][1])
    if len(rows) <= points + polygons:
        raise DamagedError(f"it is cut short: it promises {points:,} vertices and {polygons:,} faces")
    vertices = np.array([row[:3] for row in rows[1 : points + 1]], dtype=float).reshape(-1, 3)
    rings = [row[1 : 1 + int(row[0])] for row in rows[points + 1 : points + polygons + 1]]
    corners = np.array([corner for ring in rings for corner in ring], dtype=np.int64)
    faces, _ = triangulate(vertices, corners, np.array([len(ring) for ring in rings], np.int64))
    return Model(Node(mesh=make_mesh(vertices, faces)))
