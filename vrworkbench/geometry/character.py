"""A skinned character as plain arrays, and the packed form in which it is stored and sent."""

import io
import math
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

MAGIC = b"vrworkbench character "
FORMAT = 1
MAX_PACKED_BYTES = 48 * 2**20
MAX_TRIANGLES = 500_000
MAX_JOINTS = 1024
MAX_BONES = 4096
MAX_CLIPS = 256
MAX_KEYS = 1_000_000
MAX_CLIP_SECONDS = 3600.0
MAX_TEXTURES = 16
TEXTURE_SIZE = 1024

TRANSLATION, ROTATION, SCALE = range(3)
STEP, LINEAR, CUBIC = range(3)

Singles = NDArray[np.float32]
Integers = NDArray[np.int32]
_Degrees = Annotated[float, msgspec.Meta(ge=-180, le=180)]


class ArmSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    """Degrees. `limits` and `most_turn` are for raising forward, raising sideways, twisting and the elbow."""

    limits: tuple[tuple[_Degrees, _Degrees], ...] = ((-60, 180), (-45, 110), (-80, 90), (0, 150))
    most_turn: tuple[_Degrees, ...] = (30, 30, 20, 30)  # in one iteration
    damping: Annotated[float, msgspec.Meta(gt=0, le=10)] = 0.04  # as a share of the arm's length
    iterations: Annotated[int, msgspec.Meta(ge=1, le=200)] = 16


class Hints(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a character's settings file says, in place of what would be worked out."""

    up: tuple[float, float, float] | None = None
    forward: tuple[float, float, float] | None = None
    joints: dict[str, tuple[int, ...]] = {}
    clips: dict[str, str] = {}
    arm: ArmSettings = ArmSettings()


@dataclass(frozen=True, eq=False)
class Keyframes:
    """A clip. A channel's row is its joint, what it moves, how it is interpolated, and its number of keys.

    The channels' keys follow each other in `times` and `values`. Values have four columns. `tangents`
    holds the one into and the one out of each key, and is empty unless a channel is cubic.
    """

    name: str
    channels: Integers
    times: Singles
    values: Singles
    tangents: Singles


@dataclass(frozen=True, eq=False)
class Character:
    """In its file's own frame and unit. Joints are in depth-first order, and a root's parent is -1.

    `rest` has each joint's translation, rotation and scale, in four columns. A bone is a joint with an
    inverse bind matrix; each vertex follows four. `colors` are sRGB, and their fourth column is 255 where
    the wearer's own colour is to show. `mapping` is u, v and the texture, or -1.
    """

    names: tuple[str, ...]
    parents: Integers
    rest: Singles
    bone_joints: Integers
    inverse_binds: Singles
    vertices: Singles
    normals: Singles
    colors: NDArray[np.uint8]
    mapping: Singles
    bones: Integers
    weights: Singles
    faces: Integers
    clips: tuple[Keyframes, ...] = ()
    textures: tuple[bytes, ...] = ()  # PNG or JPEG
    hints: Hints = field(default_factory=Hints)


_CHARACTER_ARRAYS = {
    "parents": ("<i4", ()),
    "rest": ("<f4", (3, 4)),
    "bone_joints": ("<i4", ()),
    "inverse_binds": ("<f4", (4, 4)),
    "vertices": ("<f4", (3,)),
    "normals": ("<f4", (3,)),
    "colors": ("u1", (4,)),
    "mapping": ("<f4", (3,)),
    "bones": ("<i4", (4,)),
    "weights": ("<f4", (4,)),
    "faces": ("<i4", (3,)),
}
_CLIP_ARRAYS = {
    "channels": ("<i4", (4,)),
    "times": ("<f4", ()),
    "values": ("<f4", (4,)),
    "tangents": ("<f4", (2, 4)),
}
_Layout = dict[str, tuple[str, tuple[int, ...]]]


class _Packed(msgspec.Struct):
    names: tuple[str, ...]
    arrays: dict[str, bytes]
    clips: list[tuple[str, dict[str, bytes]]]
    textures: tuple[bytes, ...]
    hints: Hints


def pack(character: Character) -> bytes:
    """The same character always gives the same bytes."""

    def arrays(owner: object, layout: _Layout) -> dict[str, bytes]:
        return {name: np.asarray(getattr(owner, name), kind).tobytes() for name, (kind, _) in layout.items()}

    clips = [(clip.name, arrays(clip, _CLIP_ARRAYS)) for clip in character.clips]
    packed = _Packed(
        character.names, arrays(character, _CHARACTER_ARRAYS), clips, character.textures, character.hints
    )
    return MAGIC + b"%d\n" % FORMAT + msgspec.msgpack.encode(packed)


def unpack(content: bytes) -> Character:
    """Raises ValueError unless it is safe to animate and to draw, since it may come from anybody."""

    def arrays(given: dict[str, bytes], layout: _Layout) -> dict[str, Any]:
        return {
            name: np.frombuffer(given.get(name, b""), kind).reshape(-1, *shape)
            for name, (kind, shape) in layout.items()
        }

    start = MAGIC + b"%d\n" % FORMAT
    _require(content.startswith(start), f"it is not a packed character of format {FORMAT}")
    try:
        packed = msgspec.msgpack.decode(memoryview(content)[len(start) :], type=_Packed)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None
    character = Character(
        packed.names,
        **arrays(packed.arrays, _CHARACTER_ARRAYS),
        clips=tuple(Keyframes(name, **arrays(clip, _CLIP_ARRAYS)) for name, clip in packed.clips),
        textures=packed.textures,
        hints=packed.hints,
    )
    check(character)
    return character


def check(character: Character) -> None:
    """Raises ValueError with what is wrong."""
    joints, bones, vertices = len(character.names), len(character.bone_joints), len(character.vertices)
    _require(0 < joints <= MAX_JOINTS and 0 < bones <= MAX_BONES, "it has no joints, or too many")
    _require(0 < len(character.faces) <= MAX_TRIANGLES, "it has no triangles, or too many")
    _require(len(character.clips) <= MAX_CLIPS and len(character.textures) <= MAX_TEXTURES, "it is too large")
    counts = {"parents": joints, "rest": joints, "bone_joints": bones, "inverse_binds": bones}
    for name in _CHARACTER_ARRAYS:
        values = getattr(character, name)
        _require(name == "faces" or len(values) == counts.get(name, vertices), f"its {name} do not add up")
        _require(_is_sound(values), f"its {name.replace('_', ' ')} are not all finite")
    above: list[int] = [-1]
    for joint, parent in enumerate(character.parents.tolist()):
        _require(parent in above, "its joints do not form a tree")
        above[above.index(parent) + 1 :] = [joint]
    _require(_within(character.faces, vertices), "a triangle uses a vertex that does not exist")
    _require(_within(character.bones, bones), "a vertex follows a joint that its skin does not have")
    _require(_within(character.bone_joints, joints), "a skin uses a joint that does not exist")
    _require(_within(character.mapping[:, 2] + 1, len(character.textures) + 1), "a texture is missing")
    for clip in character.clips:
        _check_clip(clip, joints)
    _check_hints(character.hints, joints)
    for texture in character.textures:
        _require(max(open_texture(texture).size) <= TEXTURE_SIZE, "a texture is too large")


def open_texture(content: bytes) -> Any:
    """A Pillow image, of which only the header has been read."""
    from PIL import Image

    try:
        return Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
    except (OSError, Image.DecompressionBombError):
        raise ValueError("a texture is damaged") from None


def _check_clip(clip: Keyframes, joints: int) -> None:
    place, (joint, moves, interpolation, keys) = f'clip "{clip.name[:60]}"', clip.channels.T
    _require(
        len(keys) > 0 and keys.min() > 0 and keys.sum() == len(clip.times) == len(clip.values) <= MAX_KEYS,
        f"{place}: its keys do not add up",
    )
    _require(
        _within(joint, joints) and _within(moves, 3) and _within(interpolation, 3), f"{place} is damaged"
    )
    cubic = bool((interpolation == CUBIC).any())
    _require(len(clip.tangents) == len(clip.times) * cubic, f"{place}: its tangents do not add up")
    _require(all(map(_is_sound, (clip.times, clip.values, clip.tangents))), f"{place} is not all finite")
    backwards = np.flatnonzero(np.diff(clip.times) < 0) + 1
    _require(bool(np.isin(backwards, keys.cumsum()).all()), f"{place}: its times run backwards")
    _require(np.abs(clip.times).max() <= MAX_CLIP_SECONDS, f"{place} lasts over {MAX_CLIP_SECONDS:g} s")


def _check_hints(hints: Hints, joints: int) -> None:
    directions = [each for each in (hints.up, hints.forward) if each is not None]
    _require(all(0.5 < math.hypot(*each) < 2 for each in directions), "its up or forward is no direction")
    named = [joint for chain in hints.joints.values() for joint in chain]
    whole = all(len(chain) == (1 if role == "head" else 3) for role, chain in hints.joints.items())
    _require(whole and all(0 <= joint < joints for joint in named), "its settings name a missing joint")
    arm = hints.arm
    _require(len(arm.limits) == len(arm.most_turn) == 4, "its arm does not have four limits")


def _is_sound(values: NDArray[Any]) -> bool:
    return bool((np.abs(values) < 1e12).all())


def _within(indices: NDArray[Any], count: int) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
