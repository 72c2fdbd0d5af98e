"""The skeleton, skin and clips of a glTF 2 file."""

import base64
import io
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from PIL import Image, UnidentifiedImageError

from vrworkbench.cad.readers.folder import Folder
from vrworkbench.cad.readers.gltf import Document, Json, node_matrix, srgb
from vrworkbench.cad.readers.model import DamagedError, fan_faces, strip_faces
from vrworkbench.errors import InputError, warn
from vrworkbench.geometry import character as model
from vrworkbench.geometry.character import Character, Keyframes
from vrworkbench.spatial.pose import Floats, Pose

MAX_NESTING = 128
_MOVES = {"translation": model.TRANSLATION, "rotation": model.ROTATION, "scale": model.SCALE}
_INTERPOLATIONS = {"STEP": model.STEP, "LINEAR": model.LINEAR, "CUBICSPLINE": model.CUBIC}
_FACES = {4: lambda corners: corners, 5: strip_faces, 6: fan_faces}
_MOST_PIXELS = 8192**2

Arrays = dict[str, np.ndarray]


class SkinnedDocument(Document):
    def __init__(self, path: Path, data: bytes, folder: Folder) -> None:
        super().__init__(path, data, folder)
        self._joints: dict[int, int] = {}  # by node
        self._parents: list[int] = []
        self._bone_joints: list[int] = []
        self._inverse_binds: list[Floats] = []
        self._skins: dict[int, tuple[int, int]] = {}  # its first bone, and how many it has
        self._layers: dict[tuple[int, bool], int] = {}
        self._textures: list[bytes] = []
        self._triangles = self._keys_read = self._vertices = 0

    def character(self) -> Character:
        self._check_kind()
        for top in self._tops():
            self._add_joint(top, -1, 0)
        nodes = [self._get("nodes", key) for key in self._joints]
        pieces = [piece for joint, node in enumerate(nodes) for piece in self._pieces(node, joint)]
        if not pieces:
            raise InputError(f"{self._path}: it has no triangles. Export the mesh with its skeleton.")
        for piece, first in zip(
            pieces, np.cumsum([0, *(len(each["vertices"]) for each in pieces)]), strict=False
        ):
            piece["faces"] = piece["faces"] + first
        joined: dict[str, Any] = {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}
        return Character(
            names=tuple(
                str(node.get("name") or f"node {key}") for key, node in zip(self._joints, nodes, strict=True)
            ),
            parents=np.array(self._parents, np.int32),
            rest=np.array([_rest(node) for node in nodes], np.float32),
            bone_joints=np.array(self._bone_joints, np.int32),
            inverse_binds=np.array(self._inverse_binds, np.float32),
            clips=self._clips(),
            textures=tuple(self._textures),
            **joined,
        )

    def _check_kind(self) -> None:
        if not isinstance(self._json.get("nodes", []), list):
            raise InputError(f"{self._path}: this is glTF 1, whose skins are not read. Export it as glTF 2.")
        if not self._json.get("skins"):
            raise InputError(
                f"{self._path}: it has no skin, so it cannot be an avatar. Export it with its skeleton "
                "(in Blender, the armature), or make a scene of it with: vrworkbench import"
            )
        if "KHR_draco_mesh_compression" in self._json.get("extensionsRequired", ()):
            raise InputError(f"{self._path}: Draco-compressed skins are not read. Export it uncompressed.")
        self._limit(len(self._json["nodes"]), model.MAX_JOINTS, "nodes")

    def _limit(self, found: int, limit: int, what: str) -> None:
        if found > limit:
            raise InputError(
                f"{self._path}: it has {found:,} {what} or more, and a character may have {limit:,}. "
                "Export it with fewer."
            )

    def _tops(self) -> list[int]:
        """The roots of the scene shown, and of any skeleton that the scene leaves out."""
        nodes = self._json["nodes"]
        parents = {child: key for key, node in enumerate(nodes) for child in node.get("children", ())}
        wanted = list(range(len(nodes)))
        if self._json.get("scenes"):
            wanted = list(self._get("scenes", self._json.get("scene", 0)).get("nodes", wanted))
        wanted += [joint for skin in self._json["skins"] for joint in skin["joints"]]
        tops = []
        for key in wanted:
            for _ in range(MAX_NESTING):
                key = parents.get(key, key)
            tops.append(key)
        return list(dict.fromkeys(tops))

    def _add_joint(self, key: int, parent: int, depth: int) -> None:
        self._limit(depth, MAX_NESTING, "levels of nodes")
        if key in self._joints:
            raise DamagedError(f"node {key} has two parents, or is its own ancestor")
        joint = self._joints[key] = len(self._joints)
        self._parents.append(parent)
        for child in self._get("nodes", key).get("children", ()):
            self._add_joint(child, joint, depth + 1)

    def _add_bones(self, joints: list[int], inverse_binds: Floats) -> int:
        self._limit(len(self._bone_joints) + len(joints), model.MAX_BONES, "bones")
        self._bone_joints += joints
        self._inverse_binds += list(inverse_binds)
        return len(self._bone_joints) - len(joints)

    def _skin(self, key: int) -> tuple[int, int]:
        if key not in self._skins:
            skin = self._get("skins", key)
            joints = [self._joints[node] for node in skin["joints"]]
            binds = np.tile(np.eye(4), (len(joints), 1, 1))
            if "inverseBindMatrices" in skin:
                given = self._accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                if len(given) < len(joints):
                    raise DamagedError(f"skin {key} has {len(joints)} joints, but {len(given)} bind matrices")
                binds[:, :3] = given[: len(joints), :3]
            self._skins[key] = (self._add_bones(joints, binds), len(joints))
        return self._skins[key]

    def _pieces(self, node: Json, joint: int) -> list[Arrays]:
        """A mesh with no skin, such as a helmet or a robot's shin, follows its own node."""
        pieces = []
        for primitive in self._get("meshes", node["mesh"])["primitives"] if "mesh" in node else ():
            attributes = primitive["attributes"]
            if "POSITION" not in attributes or primitive.get("mode", 4) not in _FACES:
                continue
            piece = self._surface(primitive)
            size = len(piece["vertices"])
            if "skin" in node and "JOINTS_0" in attributes and "WEIGHTS_0" in attributes:
                piece["bones"], piece["weights"] = self._influences(
                    attributes, size, *self._skin(node["skin"])
                )
            else:
                piece["bones"] = np.full((size, 4), self._add_bones([joint], np.eye(4)[None]), np.int32)
                piece["weights"] = np.tile(np.array((1, 0, 0, 0), np.float32), (size, 1))
            pieces.append(piece | self._paint(primitive, size))
        return pieces

    def _surface(self, primitive: Json) -> Arrays:
        attributes, mode = primitive["attributes"], primitive.get("mode", 4)
        corner_count = self._get("accessors", primitive.get("indices", attributes["POSITION"]))["count"]
        self._triangles += corner_count // 3 if mode == 4 else corner_count
        self._vertices += self._get("accessors", attributes["POSITION"])["count"]
        self._limit(self._triangles, model.MAX_TRIANGLES, "triangles")
        self._limit(self._vertices, 3 * model.MAX_TRIANGLES, "vertices")
        vertices = self._accessor(attributes["POSITION"]).astype(np.float32)
        corners = np.arange(len(vertices))
        if "indices" in primitive:
            corners = self._accessor(primitive["indices"]).ravel().astype(np.int64)
        if mode == 4 and len(corners) % 3:
            raise DamagedError(f"{len(corners)} corners do not make whole triangles")
        faces = np.reshape(_FACES[mode](corners), (-1, 3)).astype(np.int32)
        if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
            raise DamagedError("a triangle uses a vertex that does not exist")
        if "NORMAL" in attributes:
            normals = np.nan_to_num(self._column(attributes["NORMAL"], len(vertices)))
        else:
            normals, (a, b, c) = np.zeros_like(vertices), vertices[faces].transpose(1, 0, 2)
            np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
        normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        return {"vertices": vertices, "normals": normals.astype(np.float32), "faces": faces}

    def _column(self, key: int, size: int, fractions: bool = False) -> np.ndarray:
        found = self._get("accessors", key)["count"]
        if found != size:
            raise DamagedError(f"accessor {key} has {found:,} values for {size:,} vertices")
        return self._accessor(key, fractions)

    def _influences(
        self, attributes: Json, size: int, first: int, bones: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The four strongest, which are made to add up to one."""
        sets = [n for n in range(4) if f"JOINTS_{n}" in attributes and f"WEIGHTS_{n}" in attributes]
        joints = np.hstack([self._column(attributes[f"JOINTS_{n}"], size) for n in sets]).astype(np.int32)
        weights = np.hstack([self._column(attributes[f"WEIGHTS_{n}"], size, True) for n in sets])
        weights = np.maximum(np.nan_to_num(weights), 0)
        strongest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
        joints, weights = (np.take_along_axis(each, strongest, 1) for each in (joints, weights))
        joints[weights == 0] = 0
        if size and not 0 <= joints.min() <= joints.max() < bones:
            raise DamagedError(f"a vertex follows joint {joints.max()}, and its skin has only {bones}")
        weights[weights[:, 0] == 0, 0] = 1
        return joints + first, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def _paint(self, primitive: Json, size: int) -> Arrays:
        """A material named "wearer" takes the colour of whoever wears the character."""
        attributes, base = primitive["attributes"], self._base_color(primitive)
        material = self._get("materials", primitive["material"]) if "material" in primitive else {}
        mapping = self._mapping(attributes, material, size)
        plain = base is None and "COLOR_0" not in attributes and not (mapping[:, 2] >= 0).any()
        color = np.ones((size, 3)) * (0.6 if plain else 1.0 if base is None else base)
        if "COLOR_0" in attributes:
            color = color * np.nan_to_num(self._column(attributes["COLOR_0"], size, True)[:, :3])
        worn = np.full((size, 1), 255 * (str(material.get("name", "")).casefold() == "wearer"), np.uint8)
        return {"colors": np.hstack((srgb(color).reshape(-1, 3), worn)), "mapping": mapping}

    def _mapping(self, attributes: Json, material: Json, size: int) -> np.ndarray:
        mapping = np.tile(np.array((0, 0, -1), np.float32), (size, 1))
        glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        use = material.get("pbrMetallicRoughness", {}).get("baseColorTexture") or glossy.get("diffuseTexture")
        if use and (column := attributes.get(f"TEXCOORD_{use.get('texCoord', 0)}")) is not None:
            change = use.get("extensions", {}).get("KHR_texture_transform", {})
            cosine, sine = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
            places = np.nan_to_num(self._column(column, size)) * change.get("scale", 1)
            mapping[:, :2] = places @ np.array([[cosine, -sine], [sine, cosine]]) + change.get("offset", 0)
            mapping[:, 2] = self._layer(use["index"], material.get("alphaMode", "OPAQUE") != "OPAQUE")
        return mapping

    def _layer(self, key: int, see_through: bool) -> int:
        """A fault in a texture costs only that texture."""
        if (key, see_through) not in self._layers:
            self._layers[key, see_through] = -1
            try:
                if len(self._textures) == model.MAX_TEXTURES:
                    raise ValueError(f"a character may have {model.MAX_TEXTURES}")
                self._textures.append(_shrunk(self._image(self._get("textures", key)), see_through))
                self._layers[key, see_through] = len(self._textures) - 1
            except (
                InputError,
                DamagedError,
                OSError,
                ValueError,
                KeyError,
                Image.DecompressionBombError,
            ) as error:
                cause = str(error).removeprefix(f"{self._path}: ").rstrip(".")
                if isinstance(error, UnidentifiedImageError | KeyError):
                    cause = "it is not PNG, JPEG or WebP"
                warn(f"{self._path}: texture {key} is left out: {cause}.")
        return self._layers[key, see_through]

    def _image(self, texture: Json) -> bytes:
        source = texture if "source" in texture else texture["extensions"]["EXT_texture_webp"]
        image = self._get("images", source["source"])
        if "bufferView" in image:
            return bytes(self._view(image["bufferView"]))
        if image["uri"].startswith("data:"):
            return base64.b64decode(image["uri"].partition(",")[2] + "==")
        return self._folder.read(self._folder.find(self._path, unquote(image["uri"])))

    def _clips(self) -> tuple[Keyframes, ...]:
        self._limit(len(self._keys("animations")), model.MAX_CLIPS, "clips")
        clips: dict[str, Keyframes] = {}
        for number, animation in enumerate(self._json.get("animations", ()), 1):
            wanted = str(animation.get("name") or f"clip {number}")[:100]
            name = next(
                each for n in count(1) if (each := wanted if n == 1 else f"{wanted} {n}") not in clips
            )
            try:
                channels = [
                    found for each in animation["channels"] if (found := self._channel(animation, each))
                ]
            except DamagedError as error:
                raise DamagedError(f'clip "{name}": {error}') from None
            if channels:
                rows, times, keys = zip(*channels, strict=True)
                table, joined = np.array(rows, np.int32), np.concatenate(keys)
                tangents = joined[:, ::2] if (table[:, 2] == model.CUBIC).any() else joined[:0, ::2]
                clips[name] = Keyframes(name, table, np.concatenate(times), joined[:, 1], tangents)
        return tuple(clips.values())

    def _channel(
        self, animation: Json, channel: Json
    ) -> tuple[tuple[int, ...], np.ndarray, np.ndarray] | None:
        """Its row, its times, and for each key a tangent, a value and a tangent. Morphs are left out."""
        target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
        if target.get("node") not in self._joints or target["path"] not in _MOVES:
            return None
        interpolation = sampler.get("interpolation", "LINEAR")
        if interpolation not in _INTERPOLATIONS:
            raise DamagedError(
                f'"{interpolation}" is not one of the interpolations {", ".join(_INTERPOLATIONS)}'
            )
        size, cubic = self._get("accessors", sampler["input"])["count"], interpolation == "CUBICSPLINE"
        self._keys_read += size
        self._limit(self._keys_read, model.MAX_KEYS, "keyframes")
        given, width = self._get("accessors", sampler["output"])["count"], 3 + (target["path"] == "rotation")
        if given != size * (3 if cubic else 1):
            raise DamagedError(f"a channel has {size:,} times, but {given:,} values")
        if not size:
            return None
        keys = np.zeros((size, 3, 4), np.float32)
        values = self._accessor(sampler["output"], target["path"] == "rotation").reshape(size, -1, width)
        keys[:, slice(3) if cubic else slice(1, 2), :width] = values
        row = (self._joints[target["node"]], _MOVES[target["path"]], _INTERPOLATIONS[interpolation], size)
        return row, self._accessor(sampler["input"]).ravel().astype(np.float32), keys


def _rest(node: Json) -> Floats:
    if "matrix" not in node:
        moves = (node.get("translation", (0, 0, 0)), node.get("scale", (1, 1, 1)))
        return np.array([(*moves[0], 0), node.get("rotation", (0, 0, 0, 1)), (*moves[1], 0)], float)
    matrix = node_matrix(node)
    scales = np.linalg.norm(matrix[:3, :3], axis=0) * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
    matrix[:3, :3] = matrix[:3, :3] / scales if scales.all() else np.eye(3)
    pose = Pose.from_matrix(matrix)
    return np.array([(*pose.position, 0), pose.rotation, (*scales, 0)])


def _shrunk(content: bytes, see_through: bool) -> bytes:
    image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP"))
    if image.width * image.height > _MOST_PIXELS:
        raise ValueError("it has more than 8,192 × 8,192 pixels")
    picture, result = image.convert("RGBA" if see_through else "RGB"), io.BytesIO()
    picture.thumbnail((model.TEXTURE_SIZE, model.TEXTURE_SIZE))
    picture.save(result, "PNG" if see_through else "JPEG", quality=90)
    return result.getvalue()
