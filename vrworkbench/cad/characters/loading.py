"""Open a character: a glTF file, a settings file that names one, or one packed in the cache."""

import dataclasses
import struct
from itertools import pairwise
from pathlib import Path

import numpy as np

from vrworkbench.cad.characters.gltf_skins import SkinnedDocument
from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.model import DamagedError
from vrworkbench.errors import InputError, unknown
from vrworkbench.files.folders import library_folder
from vrworkbench.files.settings import Settings, read_settings
from vrworkbench.geometry import character as model
from vrworkbench.geometry.character import ArmSettings, Character, Hints
from vrworkbench.scene.avatars import BUILT_IN
from vrworkbench.spatial.vectors import Vector, X, Y, Z, dot, scale

FORMAT = 1
MAX_FILE_BYTES = 512 * 2**20
CHAINS = ("left_arm", "right_arm", "left_leg", "right_leg")

_AXES = {"x": X, "y": Y, "z": Z, "-x": scale(X, -1), "-y": scale(Y, -1), "-z": scale(Z, -1)}
_FAULTS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, struct.error)


def built_in_file() -> Path:
    return library_folder("scenes") / "characters" / f"{BUILT_IN}.glb"


def packed_character(path: Path) -> bytes:
    content = model.pack(read_character(path))
    if len(content) > model.MAX_PACKED_BYTES:
        raise InputError(
            f"{path}: packed, it takes {len(content) / 2**20:.0f} MiB, above the limit of "
            f"{model.MAX_PACKED_BYTES // 2**20}. Export it with fewer triangles, clips or textures."
        )
    return content


def read_character(path: Path) -> Character:
    if path.suffix.casefold() != ".toml":
        return _read_model(path)
    file = read_settings(path)
    file.version(FORMAT)
    file.allow(("format", "model", "up", "forward", "joints", "clips", "arm"))
    character = _read_model(file.path("model"))
    return dataclasses.replace(character, hints=_hints(file, character))


def _read_model(path: Path) -> Character:
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a character may take {MAX_FILE_BYTES // 2**20} MiB. Export a lighter one.")
    folder = Folder(path.absolute().parent)
    data = folder.read(path)
    if data.startswith(b"version https://git-lfs"):
        raise InputError(
            f"{path}: this is a Git LFS pointer, not the file itself. Fetch it with: git lfs pull"
        )
    packed = data.startswith(model.MAGIC)
    if not (
        packed or data.startswith(b"glTF") or b"{" in data[:64] or path.suffix.lower() in (".gltf", ".glb")
    ):
        raise InputError(f"{path}: a character must be glTF 2 (.glb, .gltf or .vrm). Export it as that.")
    try:
        if packed:
            return model.unpack(data)
        with np.errstate(all="ignore"):
            character = SkinnedDocument(path, data, folder).character()
        model.check(character)
    except DamagedError as error:
        raise InputError(f"{path}: {error}. Export or copy the file again.") from None
    except _FAULTS as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path}: this is not a valid character ({cause[:160]}). Export it again."
        ) from error
    return character


def _hints(file: Settings, character: Character) -> Hints:
    up, forward = (_direction(file, key) for key in ("up", "forward"))
    if up and forward and dot(up, forward):
        raise file.error("up and forward lie along one axis. Change one of them.")
    joints, clips = file.table("joints").allow((*CHAINS, "head")), file.table("clips")
    clip_names = [clip.name for clip in character.clips]
    for role in clips.values:
        if clips.text(role) not in clip_names:
            raise clips.error(f"{role}: {unknown('clip', clips.text(role), clip_names)}")
    return Hints(
        up,
        forward,
        {role: _chain(joints, role, character) for role in joints.values},
        {role.casefold(): clips.text(role) for role in clips.values},
        _arm(file.table("arm")),
    )


def _direction(file: Settings, key: str) -> Vector | None:
    return _AXES[file.choice(key, _AXES)] if key in file else None


def _chain(table: Settings, role: str, character: Character) -> tuple[int, ...]:
    names = (table.text(role),) if role == "head" else table.texts(role, 3)
    for name in names:
        if name not in character.names:
            raise table.error(f"{role}: {unknown('joint', name, character.names)}")
    chain = tuple(map(character.names.index, names))
    for upper, lower in pairwise(chain):
        above = int(character.parents[lower])
        while above not in (upper, -1):
            above = int(character.parents[above])
        if above != upper:
            raise table.error(
                f'{role}: "{character.names[lower]}" does not hang from "{character.names[upper]}". '
                "List the joints from the body outwards."
            )
    return chain


def _arm(table: Settings) -> ArmSettings:
    default = ArmSettings()
    table.allow(("limits", "most_turn", "damping", "iterations"))
    limits = (
        [(low, high) for low, high in table.rows("limits", 2, 4)] if "limits" in table else default.limits
    )
    if not all(-180 <= low <= high <= 180 for low, high in limits):
        raise table.error("limits: give each as [lowest, highest], from -180 to 180 degrees.")
    most_turn = table.numbers("most_turn", 4, default.most_turn)
    if not all(0 < each <= 180 for each in most_turn):
        raise table.error("most_turn: give each in degrees, above 0 and at most 180.")
    return ArmSettings(
        tuple(limits),
        most_turn,
        table.number("damping", default.damping, above=0, at_most=10),
        table.integer("iterations", default.iterations, at_least=1, at_most=200),
    )
