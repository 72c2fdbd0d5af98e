"""Scenes that can leave this computer: each mesh goes by the digest of its content, and no path is told."""

from pathlib import Path

from msgspec.structs import replace

from vrworkbench.cad import mesh_files
from vrworkbench.cad.meshes import load_meshes
from vrworkbench.scene.mesh_store import digest_of
from vrworkbench.scene.model import Part, Scene


class PortableMeshes:
    """`contents` has, by digest, the repaired mesh in metres of every part that has passed through."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self._digests: dict[object, str] = {}

    def part(self, part: Part, source: str = "scene") -> Part:
        if part.mesh is None:
            return part
        if part.shape_key not in self._digests:
            content = mesh_files.encode(load_meshes([part], source)[0])
            digest = self._digests[part.shape_key] = digest_of(content)
            self.contents[digest] = content
        return replace(part, mesh=self._digests[part.shape_key], unit="m")

    def scene(self, scene: Scene) -> Scene:
        parts = tuple(self.part(part, scene.source) for part in scene.parts)
        return replace(scene, parts=parts, source=scene_title(scene.source))


def scene_title(source: str) -> str:
    path = Path(source).absolute()
    return path.parent.name if path.name == "scene.toml" else path.stem
