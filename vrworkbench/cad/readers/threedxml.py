"""Dassault's 3DXML, with its geometry stored as XML tessellation."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from vrworkbench.cad.readers import limits
from vrworkbench.cad.readers.archive import Archive, Element, parse_xml
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import (
    Colors,
    DamagedError,
    Model,
    Node,
    color_bytes,
    column_matrix,
    fan_faces,
    joined,
    make_mesh,
    strip_faces,
)
from vrworkbench.errors import InputError
from vrworkbench.geometry.mesh import Indices, Mesh


def read(path: Path, data: bytes, folder: Folder) -> Model:
    return Model(_Product(path, Archive(path, data)).root(), 0.001)


def _target(reference: str | None) -> str:
    """The file or id at the end of a reference such as `urn:3DXML:Part.3DRep`."""
    return (reference or "").strip().rsplit(":", 1)[-1].rsplit("#", 1)[-1]


class _Product:
    def __init__(self, path: Path, archive: Archive) -> None:
        self._path, self._archive = path, archive
        self._elements: dict[str, Element] = {}
        self._held: dict[str, list[Element]] = defaultdict(list)
        self._nodes: dict[str, Node] = {}
        self._meshes: dict[str, Mesh] = {}
        self._materials = self._read_materials()

    def root(self) -> Node:
        name = (self._archive.xml("Manifest.xml").findtext("{*}Root") or "").strip()
        structure = self._archive.xml(name).find("{*}ProductStructure")
        if structure is None:
            raise DamagedError(f'"{name}" holds no product structure')
        for element in structure:
            self._elements[element.get("id")] = element
            self._held[_target(element.findtext("{*}IsAggregatedBy"))].append(element)
        return self._reference(structure.get("root"), 0)

    def _element(self, key: str) -> Element:
        if key not in self._elements:
            raise DamagedError(f"it uses reference {key}, which it does not define")
        return self._elements[key]

    def _reference(self, key: str, depth: int) -> Node:
        limits.check_nesting(self._path, depth)
        if key not in self._nodes:
            meshes, children = [], []
            for instance in self._held[key]:
                target = _target(instance.findtext("{*}IsInstanceOf"))
                if instance.tag.endswith("InstanceRep"):
                    meshes.append(self._mesh(_target(self._element(target).get("associatedFile"))))
                else:
                    node = self._reference(target, depth + 1)
                    matrix = column_matrix(instance.findtext("{*}RelativeMatrix"))
                    children.append(
                        Node(node.name or instance.get("name", ""), node.mesh, node.children, matrix)
                    )
            self._nodes[key] = Node(self._element(key).get("name", ""), joined(meshes), children)
        return self._nodes[key]

    def _mesh(self, file: str) -> Mesh:
        if file not in self._meshes:
            data = self._archive.read(file)
            if not data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<"):
                raise InputError(
                    f'{self._path}: "{file}" holds Dassault\'s closed binary geometry. '
                    'Export 3DXML with "XML tessellation", or export STEP.'
                )
            reps = [rep.getparent() for rep in parse_xml(data, file).iter("{*}VertexBuffer")]
            self._meshes[file] = joined([piece for rep in reps for piece in self._pieces(rep)])
            stored = sum(len(mesh.faces) for mesh in self._meshes.values())
            limits.check_count(self._path, stored, limits.MAX_STORED_TRIANGLES, "triangles")
        return self._meshes[file]

    def _pieces(self, rep: Element) -> list[Mesh]:
        text = rep.findtext("{*}VertexBuffer/{*}Positions") or ""
        vertices = np.array(text.replace(",", " ").split(), dtype=float)
        # Coarser levels of detail sit deeper, under PolygonalLOD, and are left out.
        return [
            make_mesh(vertices, _faces(face), self._color(face)) for face in rep.iterfind("{*}Faces/{*}Face")
        ]

    def _color(self, face: Element) -> Colors | None:
        for element in (face, *face.iterancestors()):
            color = element.find("{*}SurfaceAttributes/{*}Color")
            if color is not None:
                return color_bytes([float(color.get(channel, 1)) for channel in ("red", "green", "blue")])
            material = element.find("{*}SurfaceAttributes//{*}MaterialId")
            if material is not None and _target(material.get("id")) in self._materials:
                return self._materials[_target(material.get("id"))]
        return None

    def _read_materials(self) -> dict[str, Colors]:
        if "CATMaterialRef.3dxml" not in self._archive:
            return {}
        library, colors = self._archive.xml("CATMaterialRef.3dxml"), {}
        for domain in library.iter("{*}MaterialDomain"):
            file = _target(domain.get("associatedFile"))
            if file in self._archive and self._archive.read(file).lstrip().startswith(b"<"):
                diffuse = self._archive.xml(file).find(".//{*}Attr[@Name='DiffuseColor']")
                if diffuse is not None:
                    colors[domain.get("id")] = color_bytes(json.loads(diffuse.get("Value"))[:3])
        return {
            _target(use.findtext("{*}IsAggregatedBy")): colors[_target(use.findtext("{*}IsInstanceOf"))]
            for use in library.iter("{*}MaterialDomainInstance")
            if _target(use.findtext("{*}IsInstanceOf")) in colors
        }


def _faces(face: Element) -> Indices:
    def runs(attribute: str) -> list[Indices]:
        return [np.array(run.split(), dtype=np.int64) for run in face.get(attribute, "").split(",")]

    return np.concatenate(
        [
            np.concatenate(runs("triangles")).reshape(-1, 3),
            *map(strip_faces, runs("strips")),
            *map(fan_faces, runs("fans")),
        ]
    )
