"""A character made ready to be an avatar: stood upright at its height, with its limbs and clips known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vrworkbench.animation.anatomy import find_anatomy, words
from vrworkbench.animation.clips import Clip
from vrworkbench.animation.skeleton import Posture, Skeleton, skinned
from vrworkbench.geometry.character import Character
from vrworkbench.geometry.figure import LIMBS
from vrworkbench.scene.avatars import GAITS, SIDES
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.rotations import (
    NO_ROTATION,
    Quaternion,
    conjugate,
    from_axes,
    from_rotation_vector,
    multiply,
    slerp,
)
from vrworkbench.spatial.vectors import ZERO, Vector, add, cross, length, scale, subtract, unit, vector

_OTHER_NAMES = {
    "idle": ("idle", "idling", "stand", "standing", "breathe", "breathing", "survey"),
    "walk": ("walk", "walking", "walkcycle"),
    "run": ("run", "running", "runcycle", "jog", "jogging", "sprint"),
}
_USUAL_STRIDES = {"walk": 0.8, "run": 1.4}  # heights, for two steps
_STRIDE_SAMPLES = 32
_PARTS = {"arm": ("upper_arm", "forearm", "hand"), "leg": ("thigh", "shin", "foot")}
_DOWN = (0.0, 0.0, -1.0)


@dataclass(frozen=True)
class Gait:
    """One round of the clip covers `stride` metres, and carries the figure away by `drift` if left to."""

    clip: Clip
    stride: float = 0.0
    drift: Vector = ZERO


class Rig:
    """`roles` has the joint, where one was found, for "hips", "chest", "head", and for each side its
    "left_upper_arm", "left_forearm", "left_hand", "left_thigh", "left_shin" and "left_foot".
    """

    def __init__(self, character: Character, height: float) -> None:
        self.character = character
        self.height = height
        self.skeleton = Skeleton(character)
        self.clips = {each.name: Clip(each) for each in character.clips}
        self._alike: dict[str, Clip | None] = {}
        anatomy = find_anatomy(character, self.skeleton)
        self._avatar_from_model = np.diag((height, height, height, 1.0)) @ anatomy.avatar_from_model
        self.roles: dict[str, int] = {}
        for chain, joints in anatomy.chains.items():
            side, _, kind = chain.partition("_")
            self.roles |= {
                f"{side}_{part}": joint for part, joint in zip(_PARTS.get(kind, ()), joints, strict=False)
            }
        self.is_humanoid = len(self.roles) == 12
        if anatomy.head is not None:
            self.roles["head"] = anatomy.head
        self._add_trunk()
        self.neutral = self._neutral()
        self._from_neutral = {
            role: np.linalg.pinv(self.neutral.matrices[joint, :3, :3]) for role, joint in self.roles.items()
        }
        self._head = self._measure_head()
        self.gaits = {name: gait for name in GAITS if (gait := self._gait(name))}
        if "walk" in self.gaits:
            self.gaits.setdefault("run", self.gaits["walk"])

    def joint(self, name: str) -> int | None:
        """By its role, or else by its name in the file."""
        names = self.skeleton.names
        return self.roles.get(name, names.index(name) if name in names else None)

    def clip(self, wanted: str) -> Clip | None:
        """By the character's settings, by its name, or else the plainest name with that word in it."""
        name = self.character.hints.clips.get(wanted.casefold(), wanted)
        if name in self.clips:
            return self.clips[name]
        if wanted not in self._alike:
            alike = [
                (len(words(each)), rank, len(each), each)
                for rank, word in enumerate(_OTHER_NAMES.get(wanted, (wanted.casefold(),)))
                for each in self.clips
                if word == each.casefold() or word in words(each)
            ]
            self._alike[wanted] = self.clips[min(alike)[-1]] if alike else None
        return self._alike[wanted]

    def posture(self, local: Floats | None = None) -> Posture:
        """For a local pose; by default, at rest."""
        matrices = self.skeleton.matrices(self.skeleton.rest if local is None else local)
        return Posture(self.skeleton, self._avatar_from_model @ matrices)

    def rotation(self, posture: Posture, role: str) -> Quaternion:
        """How far a limb is turned from hanging straight down, or from upright."""
        x, y, z = (posture.matrices[self.roles[role], :3, :3] @ self._from_neutral[role]).T.tolist()
        sizes = [math.hypot(*axis) or 1.0 for axis in (x, y, z)]
        return from_axes(scale(x, 1 / sizes[0]), scale(y, 1 / sizes[1]), scale(z, 1 / sizes[2]))

    def turn_limbs(self, posture: Posture, rotations: Mapping[str, Quaternion], weight: float = 1.0) -> None:
        """Bring limbs this far towards these rotations. List them from the hips outwards."""
        for role, wanted in rotations.items():
            if role in self.roles:
                turn = multiply(wanted, conjugate(self.rotation(posture, role)))
                posture.turn(self.roles[role], turn if weight >= 1 else slerp(NO_ROTATION, turn, weight))

    def hips(self, posture: Posture) -> Vector:
        """Between the tops of its legs."""
        tops = [
            posture.position(self.roles[role]) for side in SIDES if (role := f"{side}_thigh") in self.roles
        ]
        return (
            scale(add(tops[0], tops[-1]), 0.5)
            if tops
            else posture.position(int(self.character.bone_joints.min()))
        )

    def head(self, posture: Posture) -> tuple[Vector, float]:
        """The middle and the radius of a ball round its head."""
        joint, middle, radius = self._head
        return vector(posture.matrices[joint, :3] @ middle), radius

    def _add_trunk(self) -> None:
        """The hips hold all four limbs. The chest is the lowest joint that holds the arms and no leg."""
        if self.is_humanoid:
            skeleton = self.skeleton
            tops = [self.roles[f"{side}_{part}"] for part in ("upper_arm", "thigh") for side in SIDES]
            for joint in skeleton.ancestry(tops[0]):
                held = [skeleton.holds(joint, top) for top in tops]
                if all(held):
                    self.roles["hips"] = joint
                elif held == [True, True, False, False]:
                    self.roles.setdefault("chest", joint)

    def _neutral(self) -> Posture:
        """From a T-pose or any other, each long bone is swung the shortest way to point straight down."""
        posture = self.posture()
        for side in SIDES:
            for parts in _PARTS.values():
                if f"{side}_{parts[0]}" in self.roles:
                    top, middle, end = (self.roles[f"{side}_{part}"] for part in parts)
                    sole = posture.matrices[end, :3, :3].copy()
                    for start, finish in ((top, middle), (middle, end)):
                        along = subtract(posture.position(finish), posture.position(start))
                        posture.turn(start, _swing(along, _DOWN))
                    if parts[2] == "foot":
                        level = sole @ np.linalg.pinv(posture.matrices[end, :3, :3])
                        posture.turn(end, from_axes(*(vector(axis) for axis in level.T)))
        return posture

    def _measure_head(self) -> tuple[int, Floats, float]:
        rest, character = self.posture(), self.character
        joint = self.roles.get("head", int(character.bone_joints.min()))
        middle, radius = np.array((0.0, 0.0, 0.92 * self.height)), 0.1 * self.height
        followed = character.bone_joints[character.bones]
        own = (character.weights * ((joint <= followed) & (followed < self.skeleton.ends[joint]))).sum(axis=1)
        if "head" in self.roles and (own > 0.5).any():
            points = skinned(character, rest.matrices)[own > 0.5]
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            radius = float(np.linalg.norm(points - middle, axis=1).max())
        return joint, np.linalg.pinv(rest.matrices[joint]) @ (*middle, 1.0), radius

    def _gait(self, name: str) -> Gait | None:
        clip = self.clip(name)
        if clip and name not in _USUAL_STRIDES:
            return Gait(clip)
        if clip:
            gait = self._measured(clip)
            return gait if gait.stride else Gait(clip, _USUAL_STRIDES[name] * self.height, gait.drift)
        if name == "walk" and len(self.clips) == 1:
            # A file with one clip seldom names it.
            gait = self._measured(next(iter(self.clips.values())))
            return gait if gait.stride else None
        return None

    def _measured(self, clip: Clip) -> Gait:
        """The stride at which the foot on the ground does not slide; none, unless the feet alternate."""
        times = np.linspace(0, clip.duration, _STRIDE_SAMPLES + 1).tolist()
        postures = [self.posture(clip.sample(time, self.skeleton.rest)) for time in times]
        drift = (*subtract(self.hips(postures[-1]), self.hips(postures[0]))[:2], 0.0)
        if not all(f"{side}_foot" in self.roles for side in SIDES):
            return Gait(clip, max(drift[1], 0.0) * (drift[1] > 0.2 * self.height), drift)
        feet = np.array([[each.position(self.roles[f"{side}_foot"]) for side in SIDES] for each in postures])
        apart = feet[:, 0, 1] - feet[:, 1, 1]
        if min(apart.max(), -apart.min()) < 0.08 * self.height:
            return Gait(clip, 0.0, drift)
        heights = np.maximum(feet[1:, :, 2], feet[:-1, :, 2])
        paces = drift[1] - np.diff(feet[:, :, 1], axis=0) * _STRIDE_SAMPLES
        pushing = paces >= min(paces.max(), 1e-9)
        planted = pushing & (heights <= np.quantile(heights[pushing], 0.5))
        stride = float(np.median(paces[planted]))
        return Gait(clip, max(stride, 0.8 * float(np.ptp(apart))), drift)


def limb_rotations(rig: Rig, posture: Posture) -> dict[str, Quaternion]:
    return {limb.name: rig.rotation(posture, limb.name) for limb in LIMBS if limb.name in rig.roles}


def _swing(start: Vector, end: Vector) -> Quaternion:
    axis = cross(start, end)
    angle = math.atan2(length(axis), sum(a * b for a, b in zip(start, end, strict=True)))
    return from_rotation_vector(scale(unit(axis) if length(axis) > 1e-12 else (0.0, 1.0, 0.0), angle))
