"""Animation controllers: each changes the posture that the clips and the controllers before it left.

Another package adds one with an entry point in the group `vrworkbench.controllers`, which names a class
or function that takes a `Rig` and returns a `Controller`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from vrworkbench import plugins
from vrworkbench.animation.arm import Arm
from vrworkbench.animation.keyframes import eased
from vrworkbench.animation.rig import Rig
from vrworkbench.animation.skeleton import Posture
from vrworkbench.errors import InputError, unknown
from vrworkbench.geometry import figure
from vrworkbench.scene.avatars import SIDES, Side
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.rotations import NO_ROTATION, Quaternion, conjugate, multiply, rotate, slerp
from vrworkbench.spatial.vectors import Vector, length, scale, subtract

# The simulation does their work, and "limbs" shows it.
PHYSICAL = ("ragdoll", "balance")


@dataclass(frozen=True)
class Situation:
    """One avatar in one frame. But for `world_from_avatar`, all is in the avatar's frame."""

    seconds: float  # on the simulation's clock
    world_from_avatar: Pose = IDENTITY
    hands: Mapping[Side, Vector] = field(default_factory=dict)  # of the arms that are reaching
    limbs: Sequence[Pose] = ()  # the middle of each limb of a ragdoll
    gaze: Quaternion | None = None  # of a tracked head


class Controller(Protocol):
    def pose(self, posture: Posture, situation: Situation) -> None:
        """Change the posture in place. Called once a frame for each avatar that has it switched on."""


class _Fade:
    """Follows a switch over some seconds. After a jump in time, it is there already."""

    def __init__(self, rise: float, fall: float) -> None:
        self._rise, self._fall = rise, fall
        self._level = 0.0
        self._seconds: float | None = None

    def weight(self, on: bool, seconds: float) -> float:
        passed = 1e9 if self._seconds is None or seconds < self._seconds - 0.1 else seconds - self._seconds
        change = max(passed, 0.0) * (1 / self._rise if on else -1 / self._fall)
        self._level, self._seconds = min(max(self._level + change, 0.0), 1.0), seconds
        return eased(self._level)


class Reaching:
    """Bends each arm to its hand's goal, over whatever the clips do with the rest of the body."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._arms: dict[Side, Arm] = {}
        self._fades = {side: _Fade(0.12, 0.3) for side in SIDES}
        self._goals: dict[Side, Vector] = {}
        for side in SIDES:
            if f"{side}_hand" in rig.roles:
                top, middle, end = (
                    rig.neutral.position(rig.roles[f"{side}_{part}"])
                    for part in ("upper_arm", "forearm", "hand")
                )
                upper, lower = length(subtract(middle, top)), length(subtract(end, middle))
                palm = figure.PALM * rig.height
                self._arms[side] = Arm(side, max(upper, 1e-6), lower + palm, rig.character.hints.arm)

    def pose(self, posture: Posture, situation: Situation) -> None:
        rig = self._rig
        self._goals |= situation.hands
        for side, arm in self._arms.items():
            if weight := self._fades[side].weight(side in situation.hands, situation.seconds):
                chest = rig.rotation(posture, "chest") if "chest" in rig.roles else NO_ROTATION
                shoulder = posture.position(rig.roles[f"{side}_upper_arm"])
                bend = arm.solve(rotate(conjugate(chest), subtract(self._goals[side], shoulder)))
                upper_arm, forearm = multiply(chest, bend.upper_arm), multiply(chest, bend.forearm)
                turned = {f"{side}_upper_arm": upper_arm, f"{side}_forearm": forearm, f"{side}_hand": forearm}
                rig.turn_limbs(posture, turned, weight)


class Gazing:
    """Turns the head as a tracked one is turned."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def pose(self, posture: Posture, situation: Situation) -> None:
        if situation.gaze:
            self._rig.turn_limbs(posture, {"head": situation.gaze})


class Limbs:
    """Lays the character over a ragdoll's bodies. One that is no humanoid falls in one piece."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._fade = _Fade(0.15, 0.7)
        self._limbs: Sequence[Pose] = ()

    def pose(self, posture: Posture, situation: Situation) -> None:
        rig, whole = self._rig, len(situation.limbs) == len(figure.LIMBS)
        self._limbs = situation.limbs if whole else self._limbs
        if weight := self._fade.weight(whole, situation.seconds):
            pelvis, hips = self._limbs[0], rig.hips(posture)
            rise = (figure.HIP_HEIGHT - figure.limb_box(figure.LIMBS[0])[0][2]) * rig.height
            x, y, z = pelvis.apply((0.0, 0.0, rise))
            # Short legs carry the hips lower, but everyone lies on the same floor.
            z += (rig.hips(rig.neutral)[2] - figure.HIP_HEIGHT * rig.height) * min(
                max(z / (0.5 * rig.height), 0), 1
            ) ** 2
            posture.turn_whole(slerp(NO_ROTATION, pelvis.rotation, weight), hips)
            if rig.is_humanoid:
                turned = {
                    limb.name: pose.rotation for limb, pose in zip(figure.LIMBS, self._limbs, strict=True)
                }
                rig.turn_limbs(posture, turned, weight)
            posture.move(scale(subtract((x, y, z), rig.hips(posture)), weight))


BUILT_IN: dict[str, Callable[[Rig], Controller]] = {"gaze": Gazing, "reach": Reaching, "limbs": Limbs}


def switchable() -> list[str]:
    """The controllers that a person can switch on and off. The built-in ones are always at work."""
    added = (name for name in plugins.find(plugins.CONTROLLERS) if name not in (*BUILT_IN, *PHYSICAL))
    return [*PHYSICAL, *added]


def find_controller(name: str) -> Callable[[Rig], Controller]:
    added = plugins.find(plugins.CONTROLLERS)
    if name not in BUILT_IN and name not in added:
        raise InputError(unknown("animation controller", name, switchable()))
    maker: Callable[[Rig], Controller] = BUILT_IN.get(name) or added[name]()
    return maker
