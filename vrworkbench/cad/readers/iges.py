"""IGES. Open CASCADE tessellates the bodies one at a time; their names, colours and tree are read here."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.readers import gltf, limits
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import (
    Colors,
    DamagedError,
    Model,
    Node,
    color_bytes,
    flatten,
    joined,
    make_mesh,
    transformed,
)
from vrworkbench.cad.readers.native import run_native
from vrworkbench.cad.readers.patches import join_patches, separate_bodies
from vrworkbench.cad.readers.text import decode
from vrworkbench.errors import InputError, warn
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.spatial.pose import Floats

# Entity types, by their numbers in the standard.
_MATRIX, _SOLID_ASSEMBLY, _SOLID, _DEFINITION, _COLOR = 124, 184, 186, 308, 314
_GROUP, _PROPERTY, _INSTANCE, _OTHER_FILE, _SOLID_INSTANCE = 402, 406, 408, 416, 430
_TRIMMED = (143, 144)
_SURFACES = (114, 118, 120, 122, 128, 140, 510, 514)
_GROUP_FORMS = (1, 7, 14, 15)
_PLAIN_FORM, _NAME_FORM, _PLANAR_FORM = 7, 15, 16

_UNITS = {
    1: 0.0254,
    2: 1e-3,
    4: 0.3048,
    5: 1609.344,
    6: 1.0,
    7: 1e3,
    8: 2.54e-5,
    9: 1e-6,
    10: 1e-2,
    11: 2.54e-8,
}
_UNIT_NAMES = {"IN": 1, "INCH": 1, "MM": 2, "FT": 4, "M": 6, "CM": 10}
_COLORS = dict(enumerate(("000000", "ff0000", "00ff00", "0000ff", "ffff00", "ff00ff", "00ffff", "ffffff"), 1))
_RESULT_UNIT = 0.001  # cascadio gives millimetres for IGES, though metres for STEP
_TOLERANCE = 0.02  # millimetres between a curved face and its triangles
_MAX_REREAD_BYTES = 2**30  # Open CASCADE reads the whole file again for each body


class _Entity(NamedTuple):
    kind: int
    form: int
    first_line: int
    lines: int
    matrix: int
    color: int
    alone: bool  # visible, and no other entity's building block
    label: str


def read(path: Path, data: bytes, folder: Folder) -> Model:
    file = _File(path, decode(data))
    tops = file.tops()
    nodes = file.contents(tops, 0, None)
    whole = Node()
    if len(file.jobs) * len(data) > max(_MAX_REREAD_BYTES, len(data)):
        warn(f"{path}: too large to read body by body, so its names and colours are lost. STEP keeps them.")
        file.jobs = [(whole, tops, None)]
    with tempfile.TemporaryDirectory(prefix="vrworkbench-") as name:
        scratch = Path(name)
        (scratch / "jobs.json").write_text(json.dumps(file.selections()))
        arguments = ["iges", "jobs.json", "out", str(_TOLERANCE)]
        run_native(path, arguments, scratch, len(data) * (1 + len(file.jobs) // 20), folder.time_limit)
        for number, (node, _, color) in enumerate(file.jobs):
            if result := (scratch / f"out{number}").read_bytes():
                node.mesh = _mesh(path, gltf.read_tree(path, result, folder), file.metres, color)
    file.finish()
    return Model(Node(children=nodes + separate_bodies(whole)), file.metres)


def _mesh(path: Path, tree: Node, metres: float, color: Colors | None) -> Mesh | None:
    try:
        whole = joined([transformed(piece.mesh, piece.matrix) for piece in flatten(tree, path)])
    except InputError:  # only curves
        return None
    return make_mesh(whole.vertices * _RESULT_UNIT / metres, whole.faces, color)


class _File:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        lines = [line.rstrip() for line in text.split("\n") if line.strip()]
        lines = re.findall(".{80}", lines[0]) if len(lines) == 1 else lines
        if not lines or lines[0][72:73] not in ("S", "G"):
            raise DamagedError("it is not IGES in the usual form of 80 columns")
        if lines[-1][72:73] != "T":
            raise DamagedError(f"it is cut short: line {len(lines):,} is its last, with no terminate section")
        self._sections: dict[str, list[str]] = defaultdict(list)
        for line in lines:
            self._sections[line[72:73]].append(line)
        header = "".join(line[:72] for line in self._sections["G"])
        marks = re.match(r"\s*(?:1H(.))?.(?:1H(.))?", header)
        self._comma, self._end = (marks and marks[1]) or ",", (marks and marks[2]) or ";"
        flag, unit = [*self._fields(header), *[""] * 15][13:15]
        self.metres = _UNITS.get(int(flag or 1)) or _UNITS[_UNIT_NAMES.get(unit.upper(), 2)]
        directory = self._sections["D"]
        self._entities = {
            row + 1: _entity(*directory[row : row + 2]) for row in range(0, len(directory) - 1, 2)
        }
        self._nodes: dict[tuple[int, bytes], Node] = {}
        self._surfaces: list[tuple[list[Node], list[Node], bool]] = []
        self.jobs: list[tuple[Node, list[int], Colors | None]] = []
        if any(entity.kind == _OTHER_FILE for entity in self._entities.values()):
            raise InputError(
                f"{path}: it refers to other IGES files, which are not read. Export it as one file."
            )

    def _fields(self, text: str) -> list[str]:
        fields, start = [], 0
        counted, plain = re.compile(r"\s*(\d+)H"), re.compile(f"[^{re.escape(self._comma + self._end)}]*")
        while start < len(text):
            string = counted.match(text, start)
            after = string.end() + int(string[1]) if string else start
            rest = plain.match(text, after)
            end = rest.end() if rest else len(text)
            fields.append(text[string.end() : after] if string else text[start:end].strip())
            if text[end : end + 1] == self._end:
                break
            start = end + 1
        return fields

    def _parameters(self, key: int) -> list[str]:
        entity = self._entities[key]
        lines = self._sections["P"][entity.first_line - 1 : entity.first_line - 1 + entity.lines]
        return self._fields("".join(line[:64] for line in lines))[1:]

    def _members(self, key: int) -> list[int] | None:
        """What a container holds; None for any other entity."""
        entity = self._entities[key]
        if entity.kind in (_INSTANCE, _SOLID_INSTANCE):
            return [int(self._parameters(key)[0])]
        if entity.kind in (_DEFINITION, _SOLID_ASSEMBLY) or (
            entity.kind == _GROUP and entity.form in _GROUP_FORMS
        ):
            count, *keys = self._parameters(key)[2 * (entity.kind == _DEFINITION) :]
            return [abs(int(member)) for member in keys[: int(count)]]
        return None

    def _candidates(self) -> list[int]:
        return [
            key
            for key, entity in self._entities.items()
            if entity.kind in (_SOLID, *_TRIMMED, *_SURFACES) or self._members(key) is not None
        ]

    def tops(self) -> list[int]:
        candidates = self._candidates()
        held = {member for key in candidates for member in self._members(key) or ()}
        free = [key for key in candidates if key not in held]
        free = [key for key in free if self._entities[key].alone or self._entities[key].kind not in _SURFACES]
        if candidates and not free and held:
            limits.check_nesting(self._path, limits.MAX_NESTING + 1)
        return [key for key in free if self._entities[key].kind != _DEFINITION] or free

    def contents(
        self, keys: Iterable[int], depth: int, color: Colors | None, named: bool = False
    ) -> list[Node]:
        """The nodes for some entities. Their loose faces are added by `finish`, once they have triangles."""
        limits.check_nesting(self._path, depth)
        nodes, faces = [], defaultdict(list)
        for key in keys:
            if self._entities[key].kind in (*_TRIMMED, *_SURFACES):
                own = self._color(key, color)
                faces[b"" if own is None else own.tobytes()].append(key)
            elif self._entities[key].kind == _SOLID or self._members(key) is not None:
                nodes.append(self._node(key, depth, self._color(key, color)))
        patches = [Node() for _ in faces]
        for patch, (shade, members) in zip(patches, faces.items(), strict=True):
            self.jobs.append((patch, members, np.frombuffer(shade, np.uint8) if shade else None))
        self._surfaces.append((nodes, patches, named))
        return nodes

    def finish(self) -> None:
        for nodes, patches, named in self._surfaces:
            meshes = [patch.mesh for patch in patches if patch.mesh]
            if meshes and named:
                nodes.append(Node(mesh=joined(meshes)))
            else:
                nodes += join_patches([body for patch in patches for body in separate_bodies(patch)])

    def _node(self, key: int, depth: int, color: Colors | None) -> Node:
        memo = (key, b"" if color is None else color.tobytes())
        if memo not in self._nodes:
            entity, node = self._entities[key], Node(self._name(key))
            if entity.kind == _SOLID:
                self.jobs.append((node, [key], color))
            else:
                members = self._members(key) or []
                node.children = self.contents(members, depth + 1, color, entity.kind == _DEFINITION)
                node.matrix = self._matrix(entity.matrix, 0)
            if entity.kind == _INSTANCE:
                x, y, z, scale = map(_number, [*self._parameters(key), *[""] * 4][1:5])
                placing = np.diag([scale or 1.0] * 3 + [1.0])
                placing[:3, 3] = x, y, z
                node.matrix = node.matrix @ placing
            elif entity.kind == _SOLID_ASSEMBLY:
                matrices = [
                    self._matrix(int(each), 0)
                    for each in self._parameters(key)[1 + len(members) :][: len(members)]
                ]
                node.children = [
                    Node(children=[child], matrix=matrix)
                    for child, matrix in zip(node.children, matrices, strict=False)
                ]
            self._nodes[memo] = node
        return self._nodes[memo]

    def _name(self, key: int) -> str:
        parameters = self._parameters(key)
        name = parameters[1] if self._entities[key].kind == _DEFINITION else self._entities[key].label
        for field in parameters[-4:]:  # pointers to an entity's properties come last
            entity = self._entities.get(int(field)) if field.isdigit() else None
            if entity and (entity.kind, entity.form) == (_PROPERTY, _NAME_FORM):
                name = self._parameters(int(field))[1]
        return "" if re.fullmatch(r"=>.*|SOLID|COMPOUND|MSBR|0?", name) else name

    def _color(self, key: int, inherited: Colors | None) -> Colors | None:
        code = self._entities[key].color
        if code in _COLORS:
            return np.frombuffer(bytes.fromhex(_COLORS[code]), np.uint8)
        if -code in self._entities and self._entities[-code].kind == _COLOR:
            return color_bytes([_number(percent) / 100 for percent in self._parameters(-code)[:3]])
        return inherited

    def _matrix(self, key: int, depth: int) -> Floats:
        limits.check_nesting(self._path, depth)
        matrix = np.eye(4)
        if key and self._entities[key].kind == _MATRIX:
            matrix[:3] = np.reshape([_number(field) for field in self._parameters(key)[:12]], (3, 4))
            return self._matrix(self._entities[key].matrix, depth + 1) @ matrix
        return matrix

    def selections(self) -> dict[str, object]:
        """The file in pieces, with two groups added for each job.

        Open CASCADE converts each entity that no other holds. It passes over planar associativities, so
        one of those hides everything, and a plain group then offers the job's entities alone.
        """
        sections = self._sections
        key, line = len(sections["D"]) + 1, len(sections["P"]) + 1
        hidden = self._candidates()
        hiding = self._group([1, len(hidden), 0, *hidden], _PLANAR_FORM, key, line)
        tails = []
        for _, members, _ in self.jobs:
            directory, parameters = self._group(
                [len(members), *members], _PLAIN_FORM, key + 2, line + len(hiding[1])
            )
            last = line - 1 + len(hiding[1]) + len(parameters)
            counts = f"S{len(sections['S']):7}G{len(sections['G']):7}D{key + 3:7}P{last:7}"
            tails.append([directory, [*parameters, f"{counts:72}T{1:7}"]])
        head = [*sections["S"], *sections["G"], *sections["D"], *hiding[0]]
        return {"head": head, "middle": [*sections["P"], *hiding[1]], "tails": tails}

    def _group(self, values: list[int], form: int, key: int, line: int) -> tuple[list[str], list[str]]:
        fields = [f"{value}{self._comma}" for value in (_GROUP, *values)]
        fields[-1] = fields[-1][:-1] + self._end
        rows = ["".join(fields[start : start + 7]) for start in range(0, len(fields), 7)]
        directory = [
            f"{_GROUP:8}{line:8}{f'{0:8}' * 6}00000000D{key:7}",
            f"{_GROUP:8}{0:8}{0:8}{len(rows):8}{form:8}{'':24}{0:8}D{key + 1:7}",
        ]
        return directory, [f"{row:64}{key:8}P{line + number:7}" for number, row in enumerate(rows)]


def _entity(first: str, second: str) -> _Entity:
    def field(line: str, number: int) -> int:
        return int(line[8 * number : 8 * number + 8].strip() or 0)

    status = first[64:72].replace(" ", "0")
    alone = status[:2] == "00" and status[2:4] in ("00", "02")
    numbers = (
        field(first, 0),
        field(second, 4),
        field(first, 1),
        field(second, 3),
        field(first, 6),
        field(second, 2),
    )
    return _Entity(*numbers, alone, second[56:64].strip())


def _number(field: str) -> float:
    return float(field.upper().replace("D", "E") or 0)
