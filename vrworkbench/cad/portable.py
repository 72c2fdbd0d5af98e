"""Scenes that can leave this computer: meshes and characters go by their digests, and no path is told."""

from contextlib import suppress
from functools import cache
from itertools import repeat
from pathlib import Path

from msgspec.structs import replace

from vrworkbench.cad import mesh_files
from vrworkbench.cad.meshes import load_meshes
from vrworkbench.errors import InputError, WorkbenchError, warn
from vrworkbench.files.text import read_bytes
from vrworkbench.geometry.character import MAX_PACKED_BYTES
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.protocol.avatars import CharacterAdded
from vrworkbench.protocol.checks import checked
from vrworkbench.protocol.commands import AddPart, Command
from vrworkbench.protocol.events import Event, PartAdded
from vrworkbench.protocol.objects import DefineKind
from vrworkbench.scene.avatars import CharacterFile
from vrworkbench.scene.mesh_store import (
    digest_of,
    is_stored,
    local_character,
    stored,
    with_files,
    with_meshes,
)
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.objects.meshes import converted_objects
from vrworkbench.scene.objects.state import Kind


class PortableMeshes:
    """`contents` has, by digest, the repaired mesh in metres of every part, and every packed character."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self._digests: dict[object, str] = {}

    def part(self, part: Part, source: str = "scene", mesh: Mesh | None = None) -> Part:
        if part.mesh is None:
            return part
        if part.shape_key not in self._digests:
            content = mesh_files.encode(mesh or load_meshes([part], source)[0])
            digest = self._digests[part.shape_key] = digest_of(content)
            self.contents[digest] = content
        return replace(part, mesh=self._digests[part.shape_key], unit="m")

    def scene(self, scene: Scene) -> Scene:
        # Loaded together, since its neighbours tell a cup from a solid.
        fresh = any(part.mesh and part.shape_key not in self._digests for part in scene.parts)
        meshes = load_meshes(scene.parts, scene.source) if fresh else [None] * len(scene.parts)
        parts = tuple(map(self.part, scene.parts, repeat(scene.source), meshes))
        avatars = replace(scene.avatars, characters=tuple(map(self.character, scene.avatars.characters)))
        objects = converted_objects(scene.objects, lambda part: self.part(part, scene.source))
        return replace(scene, parts=parts, objects=objects, avatars=avatars, source=scene_title(scene.source))

    def character(self, character: CharacterFile) -> CharacterFile:
        if character.file not in self._digests:
            from vrworkbench.cad.characters.loading import packed_character  # brings in Pillow

            content = packed_character(Path(character.file))
            digest = self._digests[character.file] = digest_of(content)
            self.contents[digest] = content
        return CharacterFile(character.name, self._digests[character.file])

    def event(self, event: Event) -> Event:
        """The event as another computer is told it. What it brings into the scene joins `contents`."""
        if isinstance(event, CharacterAdded) and event.digest not in self.contents:
            cached = local_character(event.digest, event.digest, "scene")
            self.contents[event.digest] = read_bytes(Path(cached.file), MAX_PACKED_BYTES)
        return PartAdded(event.id, self.part(event.part)) if isinstance(event, PartAdded) else event


def owned_scene(scene: Scene) -> Scene:
    """With its meshes and characters in the store, where they stay whatever becomes of their files."""
    portable = PortableMeshes()

    @cache
    def file(digest: str) -> str:
        return stored(portable.contents.pop(digest))

    def part(given: Part) -> Part:
        if given.mesh is None or is_stored(given.mesh):
            return given
        return replace(given, mesh=file(portable.part(given, scene.source).mesh), unit="m")

    def character(given: CharacterFile) -> CharacterFile:
        return given if is_stored(given.file) else replace(given, file=file(portable.character(given).file))

    try:
        return with_files(scene, part, character)
    except InputError:
        raise
    except WorkbenchError as error:  # a full disk should not keep anyone from looking
        warn(f"{scene.source}: its meshes were not copied, so leave their files as they are. {error}")
        return scene


def owned_part(part: Part) -> Part:
    return owned_scene(Scene((part,), source="added")).parts[0]


def owned_kind(kind: Kind) -> Kind:
    return with_meshes(kind, owned_part)


def owned_command(command: Command) -> Command:
    """A mesh that cannot be read is left for the simulation to refuse."""
    with suppress(InputError):
        if isinstance(command, AddPart):
            checked(command)
            return AddPart(owned_part(command.part))
        if isinstance(command, DefineKind):
            return DefineKind(owned_kind(command.kind))
    return command


def scene_title(source: str) -> str:
    path = Path(source).absolute()
    return path.parent.name if path.name == "scene.toml" else path.stem
