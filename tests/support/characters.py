"""Stick figures as glTF files, rigged in the ways that other programs rig them."""

import io

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from vrworkbench.library.scenes.characters.glb import Glb

from vrworkbench.animation.rig import Rig
from vrworkbench.animation.skeleton import skinned
from vrworkbench.cad.characters.loading import built_in_file, read_character

# Each takes the avatar's frame (x right, y forward, z up) to a file's.
GLTF_AXES = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])
BACK_TO_FRONT = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
Z_UP = np.diag([-1.0, -1, 1])

_MIXAMO = {"collar": "Shoulder", "upper": "Arm", "fore": "ForeArm", "thigh": "UpLeg", "shin": "Leg"}
_RIGIFY = {"collar": "shoulder", "upper": "upper_arm", "fore": "forearm"}
_UNREAL = {"collar": "clavicle", "upper": "upperarm", "fore": "lowerarm", "shin": "calf", "hips": "pelvis"}
SCHEMES = {
    "mixamo": lambda part, side, _: f"mixamorig:{side.title()}{_MIXAMO.get(part, part.title())}",
    "rigify": lambda part, side, _: f"DEF-{_RIGIFY.get(part, part)}" + (side and f".{side[0].upper()}"),
    "unreal": lambda part, side, _: _UNREAL.get(part, part) + (side and f"_{side[0]}"),
    "vrm": lambda part, side, _: f"J_Bip_{(side or 'c')[0].upper()}_{part.title()}",
    "numbered": lambda _, __, number: f"Bone.{number:03}",
}


def mannequin(height=1.75):
    return Rig(read_character(built_in_file()), height)


def rig_of(path, height=1.75):
    return Rig(read_character(path), height)


def skin_of(rig, posture):
    return skinned(rig.character, posture.matrices)


def _bones(droop, twists, fingers):
    """Part, side, the parent's place in the list, and where it is in a figure 1.8 m tall."""
    bones = [("hips", "", -1, (0, 0, 1.0)), ("spine", "", 0, (0, 0, 1.15)), ("chest", "", 1, (0, 0, 1.35))]
    bones += [("neck", "", 2, (0, 0, 1.52)), ("head", "", 3, (0, 0, 1.6)), ("top", "", 4, (0, 0, 1.78))]

    def chain(parent, side, *links):
        for part, place in links:
            if twists or "twist" not in part:
                bones.append((part, side, parent, tuple(place)))
                parent = len(bones) - 1
        return parent

    for side, sign in (("left", -1), ("right", 1)):
        top, along = np.array((0.19 * sign, 0, 1.45)), np.array((sign * np.cos(droop), 0, -np.sin(droop)))
        lengths = {"upper": 0, "twist1": 0.14, "fore": 0.29, "twist2": 0.42, "hand": 0.55}
        links = [(part, top + along * length) for part, length in lengths.items()]
        hand = chain(2, side, ("collar", (0.05 * sign, 0, 1.45)), *links)
        for finger in range(fingers):
            root = top + along * 0.63 + (0, 0.02 * finger - 0.03, 0)
            chain(hand, side, *((f"finger{finger}{n}", root + along * 0.03 * n) for n in range(3)))
        x = 0.1 * sign
        leg = {"thigh": (x, 0, 0.94), "twist3": (x, 0, 0.73), "shin": (x, 0.01, 0.52), "foot": (x, 0, 0.09)}
        chain(0, side, *leg.items(), ("toe", (x, 0.15, 0.02)))
    return bones


class Stick:
    """A cube at each joint, and joints whose own axes point anywhere. `names` is by part and side."""

    def __init__(
        self, scheme="mixamo", axes=GLTF_AXES, unit=1.0, droop=0.0, twists=False, fingers=0, root=1.0
    ):
        bones, self.glb = _bones(droop, twists, fingers), Glb()
        self.names = {
            (part, side): SCHEMES[scheme](part, side, n) for n, (part, side, _, _) in enumerate(bones)
        }
        self.axes, self.unit = axes, unit
        self._parents = [parent for _, _, parent, _ in bones]
        places = np.array([place for *_, place in bones]) @ axes.T / unit
        self._turns = Rotation.random(len(bones), rng=np.random.default_rng(3))
        frames = np.tile(np.eye(4), (len(bones), 1, 1))
        frames[:, :3, :3], frames[:, :3, 3] = self._turns.as_matrix(), places
        self.nodes = []
        for name, parent, frame in zip(self.names.values(), self._parents, frames, strict=True):
            local = np.linalg.inv(frames[parent]) @ frame if parent >= 0 else frame
            turn = Rotation.from_matrix(local[:3, :3]).as_quat().tolist()
            self.nodes.append({"name": name, "translation": local[:3, 3].tolist(), "rotation": turn})
            if parent >= 0:
                self.nodes[parent].setdefault("children", []).append(len(self.nodes) - 1)
        count = len(bones)
        self.nodes += [
            {"name": "Armature", "scale": [root] * 3, "children": [0, count + 1]},
            {"mesh": 0, "skin": 0},
        ]
        corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * 0.02 / unit
        quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
        faces = quads[:, [0, 1, 2, 0, 2, 3]].ravel() + 8 * np.arange(count)[:, None]
        self.vertices = (places[:, None] + corners).reshape(-1, 3)
        self.joints = np.repeat(np.arange(count), 8)[:, None] * (1, 0, 0, 0)
        add = self.glb.accessor
        self.primitive = {
            "attributes": {
                "POSITION": add(self.vertices.astype("f4")),
                "JOINTS_0": add(self.joints.astype("u2")),
                "WEIGHTS_0": add(np.tile((1, 0, 0, 0), (8 * count, 1)).astype("f4")),
            },
            "indices": add(faces.ravel().astype("u2")),
        }
        binds = add(np.linalg.inv(frames).transpose(0, 2, 1).astype("f4"))
        self.document = self.glb.document
        self.document |= {
            "nodes": self.nodes,
            "scenes": [{"nodes": [count]}],
            "meshes": [{"primitives": [self.primitive]}],
            "skins": [{"joints": list(range(count)), "inverseBindMatrices": binds}],
        }

    def node(self, part, side=""):
        return list(self.names).index((part, side))

    def animate(self, name, *channels):
        """Each channel is a node, a path, times, values and an interpolation."""
        samplers = [
            {"input": self.glb.accessor(np.array(times, "f4")), "interpolation": interpolation}
            | {
                "output": self.glb.accessor(
                    values if getattr(values, "dtype", 0) == "i2" else np.array(values, "f4")
                )
            }
            for _, _, times, values, interpolation in channels
        ]
        targets = [
            {"sampler": n, "target": {"node": each[0], "path": each[1]}} for n, each in enumerate(channels)
        ]
        self.document.setdefault("animations", []).append(
            {"name": name, "samplers": samplers, "channels": targets}
        )
        return self

    def swing(self, part, side, degrees):
        """The channel that swings a joint forwards by these angles, evenly spread over a second."""
        node = self.node(part, side)
        swings = Rotation.from_rotvec(np.outer(np.radians(degrees), self.axes[:, 0]))
        turns = self._turns[self._parents[node]].inv() * swings * self._turns[node]
        return node, "rotation", np.linspace(0, 1, len(degrees)), turns.as_quat(), "LINEAR"

    def walk(self, name, travel=0.0):
        """With stiff legs. `travel` is how far the clip itself carries the hips."""
        angles = np.array([0, 20, 0, -20, 0])
        start = np.array(self.nodes[0]["translation"])
        hips = (0, "translation", (0, 1), (start, start + self.axes[:, 1] * travel / self.unit), "LINEAR")
        return self.animate(
            name, self.swing("thigh", "left", angles), self.swing("thigh", "right", -angles), hips
        )

    def paint(self, color, size=8, **image):
        content = io.BytesIO()
        Image.new("RGB", (size, size), color).save(content, "PNG")
        self.primitive["attributes"]["TEXCOORD_0"] = self.glb.accessor(
            np.full((len(self.vertices), 2), 0.5, "f4")
        )
        self.primitive["material"] = 0
        self.document |= {
            "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
            "textures": [{"source": 0}],
            "images": [image or {"bufferView": self.glb.view(content.getvalue())}],
        }
        return self

    def write(self, path):
        path.write_bytes(self.glb.content())
        return path
