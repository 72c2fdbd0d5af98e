"""Write the built-in character: `python -m vrworkbench.library.scenes.characters.mannequin`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.files.atomic import write_atomically
from vrworkbench.geometry.figure import LIMB_NAMED
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import Vector

from .glb import Glb, singles
from .motions import CLIPS

HEIGHT = 1.75
# glTF has y up, and a character faces +z.
_GLTF_FROM_AVATAR = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])
_AROUND = 14
_COLORS = {
    "wearer": (0.8, 0.8, 0.8),
    "trousers": (0.07, 0.085, 0.12),
    "skin": (0.72, 0.7, 0.66),
    "dark": (0.012, 0.014, 0.018),
}


class Ring(NamedTuple):
    """An ellipse across a tube, whose points follow one joint, or two equally."""

    middle: Vector
    width: float
    depth: float
    joints: tuple[str, ...]


def _joints() -> dict[str, tuple[str | None, Vector]]:
    """Each one's parent and place, depth first."""
    joints: dict[str, tuple[str | None, Vector]] = {
        "hips": (None, (0, 0, 0.53)),
        "spine": ("hips", LIMB_NAMED["chest"].pivot),
        "chest": ("spine", (0, 0, 0.72)),
        "neck": ("chest", (0, 0, 0.84)),
        "head": ("neck", (0, 0, 0.875)),
    }
    for side, sign in (("left", -1), ("right", 1)):
        joints[f"{side}_shoulder"] = ("chest", (0.03 * sign, 0, 0.82))
        joints[f"{side}_upper_arm"] = (f"{side}_shoulder", LIMB_NAMED[f"{side}_upper_arm"].pivot)
        joints[f"{side}_forearm"] = (f"{side}_upper_arm", LIMB_NAMED[f"{side}_forearm"].pivot)
        joints[f"{side}_hand"] = (f"{side}_forearm", (0.115 * sign, 0, 0.495))
    for side in ("left", "right"):
        for part, parent in (("thigh", "hips"), ("shin", f"{side}_thigh"), ("foot", f"{side}_shin")):
            joints[f"{side}_{part}"] = (parent, LIMB_NAMED[f"{side}_{part}"].pivot)
        joints[f"{side}_toes"] = (f"{side}_foot", (LIMB_NAMED[f"{side}_foot"].end[0], 0.08, 0.01))
    return joints


JOINTS = _joints()


def _upright(x: float, *rows: tuple[float, float, float, str]) -> list[Ring]:
    return [Ring((x, 0, z), width, depth, tuple(joints.split())) for z, width, depth, joints in rows]


def _egg(middle: Vector, radii: Vector, joint: str) -> list[Ring]:
    x, y, z = middle
    return [
        Ring(
            (x, y, z - radii[2] * np.cos(angle)), radii[0] * np.sin(angle), radii[1] * np.sin(angle), (joint,)
        )
        for angle in np.linspace(0, np.pi, 11)
    ]


def _tubes() -> list[tuple[str, list[Ring]]]:
    """Each with its material. Rings run upwards, or forwards for a shoe."""
    tubes = [
        (
            "trousers",
            _upright(
                0,
                (0.47, 0, 0, "hips"),
                (0.485, 0.06, 0.04, "hips"),
                (0.52, 0.098, 0.06, "hips"),
                (0.56, 0.094, 0.059, "hips"),
                (0.59, 0.082, 0.052, "hips spine"),
            ),
        ),
        (
            "wearer",
            _upright(
                0,
                (0.57, 0, 0, "hips spine"),
                (0.572, 0.094, 0.061, "hips spine"),
                (0.62, 0.084, 0.055, "spine"),
                (0.69, 0.09, 0.061, "spine chest"),
                (0.76, 0.099, 0.066, "chest"),
                (0.81, 0.106, 0.056, "chest"),
                (0.838, 0.09, 0.04, "chest"),
                (0.852, 0.034, 0.03, "chest"),
                (0.853, 0, 0, "chest"),
            ),
        ),
        (
            "skin",
            _upright(
                0, (0.84, 0.028, 0.028, "chest"), (0.865, 0.025, 0.026, "neck"), (0.9, 0.027, 0.028, "head")
            ),
        ),
        ("skin", _egg((0, 0.006, 0.933), (0.049, 0.057, 0.067), "head")),
        ("dark", _egg((0, 0.033, 0.94), (0.043, 0.034, 0.017), "head")),
    ]
    for side, sign in (("left", -1), ("right", 1)):
        upper, fore, hand, thigh, shin, foot = (
            f"{side}_{part}" for part in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
        )
        arm, leg = 0.115 * sign, 0.055 * sign
        sleeve = _upright(
            arm,
            (0.508, 0, 0, fore),
            (0.51, 0.019, 0.02, fore),
            (0.6, 0.023, 0.025, fore),
            (0.625, 0.024, 0.025, fore),
            (0.645, 0.025, 0.027, f"{upper} {fore}"),
            (0.665, 0.025, 0.026, upper),
            (0.76, 0.028, 0.031, upper),
            (0.82, 0.03, 0.033, upper),
            (0.84, 0.021, 0.024, upper),
            (0.849, 0, 0, upper),
        )
        trousers = _upright(
            leg,
            (0.048, 0, 0, shin),
            (0.05, 0.025, 0.027, shin),
            (0.2, 0.031, 0.034, shin),
            (0.26, 0.031, 0.033, shin),
            (0.285, 0.033, 0.037, f"{thigh} {shin}"),
            (0.31, 0.034, 0.037, thigh),
            (0.46, 0.046, 0.051, thigh),
            (0.52, 0.044, 0.052, thigh),
            (0.55, 0.028, 0.034, thigh),
            (0.56, 0, 0, thigh),
        )
        outline = (
            (-0.042, 0, 0.02),
            (-0.034, 0.021, 0.023),
            (0, 0.027, 0.032),
            (0.04, 0.028, 0.023),
            (0.08, 0.029, 0.016),
            (0.104, 0.019, 0.012),
            (0.11, 0, 0.01),
        )
        tubes += [
            ("wearer", sleeve),
            ("skin", _egg((arm, 0, 0.468), (0.014, 0.025, 0.05), hand)),
            ("skin", _egg((arm - 0.004 * sign, 0.023, 0.477), (0.008, 0.009, 0.022), hand)),
            ("trousers", trousers),
            ("dark", [Ring((leg, y, high), wide, high * (wide > 0), (foot,)) for y, wide, high in outline]),
        ]
    return tubes


def _primitive(glb: Glb, tubes: Sequence[list[Ring]]) -> dict[str, Any]:
    points, bones, faces = [], [], []
    for rings in tubes:
        lying = rings[0].middle[1] != rings[-1].middle[1]
        for number, ring in enumerate(rings):
            for corner in range(_AROUND):
                angle = 2 * np.pi * corner / _AROUND
                wide, deep = ring.width * np.cos(angle), ring.depth * np.sin(angle)
                here, beside = len(points), len(points) - corner + (corner + 1) % _AROUND
                points.append(np.add(ring.middle, (wide, 0, -deep) if lying else (wide, deep, 0)))
                bones.append([list(JOINTS).index(name) for name in (ring.joints[0], ring.joints[-1])])
                if number:
                    faces += [(here - _AROUND, beside - _AROUND, beside), (here - _AROUND, beside, here)]
    vertices, triangles = _in_gltf(points), np.array(faces)
    # Points that coincide, at a tube's tip, share one normal.
    _, twins = np.unique(vertices.round(5), axis=0, return_inverse=True)
    sums, (a, b, c) = np.zeros_like(vertices), vertices[triangles].transpose(1, 0, 2)
    np.add.at(sums, twins[triangles], np.cross(b - a, c - a)[:, None])
    joints, weights = np.zeros((len(points), 4), np.uint8), np.zeros((len(points), 4))
    shared = np.diff(bones).ravel() != 0
    joints[:, :2], weights[:, 0], weights[:, 1] = bones, 1 - shared / 2, shared / 2
    joints[weights == 0] = 0
    attributes = {
        "POSITION": glb.accessor(singles(vertices), bounded=True),
        "NORMAL": glb.accessor(singles(sums[twins] / np.linalg.norm(sums[twins], axis=1, keepdims=True))),
        "JOINTS_0": glb.accessor(joints),
        "WEIGHTS_0": glb.accessor(singles(weights)),
    }
    return {"attributes": attributes, "indices": glb.accessor(triangles.ravel().astype(np.uint16))}


def _in_gltf(points: object) -> Floats:
    return np.asarray(points, float) @ _GLTF_FROM_AVATAR.T * HEIGHT


def _animation(glb: Glb, name: str) -> dict[str, Any]:
    motion, seconds, count = CLIPS[name]
    keys = [motion(number % count / count) for number in range(count + 1)]
    times = glb.accessor(singles(np.linspace(0, seconds, count + 1)), bounded=True)
    tracks = {}
    if keys[0][0] is not None:
        tracks["hips", "translation"] = _in_gltf([np.add(offset, JOINTS["hips"][1]) for offset, _ in keys])
    for joint in keys[0][1]:
        turns = Rotation.from_euler("XYZ", [turns[joint] for _, turns in keys], degrees=True).as_quat()
        tracks[joint, "rotation"] = np.hstack((turns[:, :3] @ _GLTF_FROM_AVATAR.T, turns[:, 3:]))
    return {
        "name": name,
        "samplers": [{"input": times, "output": glb.accessor(singles(track))} for track in tracks.values()],
        "channels": [
            {"sampler": number, "target": {"node": list(JOINTS).index(joint), "path": path}}
            for number, (joint, path) in enumerate(tracks)
        ],
    }


def build() -> Glb:
    glb, names, tubes = Glb(), list(JOINTS), _tubes()
    places = dict(zip(names, _in_gltf([place for _, place in JOINTS.values()]), strict=True))
    nodes: list[dict[str, Any]] = []
    for name, (parent, _) in JOINTS.items():
        offset = places[name] - (places[parent] if parent else 0)
        nodes.append({"name": name, "translation": (offset.round(5) + 0.0).tolist()})
        if parent:
            nodes[names.index(parent)].setdefault("children", []).append(len(nodes) - 1)
    inverse_binds = np.tile(np.eye(4), (len(names), 1, 1))
    inverse_binds[:, 3, :3] = -np.array(list(places.values()))  # column by column
    primitives = [
        _primitive(glb, [rings for material, rings in tubes if material == name]) | {"material": number}
        for number, name in enumerate(_COLORS)
    ]
    glb.document |= {
        "scene": 0,
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"name": "mannequin", "mesh": 0, "skin": 0}],
        "skins": [
            {"joints": list(range(len(names))), "inverseBindMatrices": glb.accessor(singles(inverse_binds))}
        ],
        "meshes": [{"primitives": primitives}],
        "materials": [
            {"name": name, "pbrMetallicRoughness": {"baseColorFactor": [*color, 1], "metallicFactor": 0}}
            for name, color in _COLORS.items()
        ],
        "animations": [_animation(glb, name) for name in CLIPS],
    }
    return glb


if __name__ == "__main__":
    write_atomically(Path(__file__).with_name("mannequin.glb"), build().content())
