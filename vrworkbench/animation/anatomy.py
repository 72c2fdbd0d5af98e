"""Find which way a character faces, and its arms, legs and head, whatever its joints are called.

The skeleton's shape decides. Names, in any of the usual schemes, only settle what the shape leaves open.
"""

import re
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from vrworkbench.animation.skeleton import Skeleton, skinned
from vrworkbench.geometry.character import Character
from vrworkbench.spatial.pose import Floats

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SIDES = {"left": -1.0, "right": 1.0}
_HANDS, _FEET = {"hand", "wrist"}, {"foot", "ankle"}
_ARM_WORDS = {*_HANDS, "arm", "forearm", "upperarm", "lowerarm", "elbow", "shoulder"}
_LEG_WORDS = {*_FEET, "leg", "thigh", "shin", "calf", "knee"}
_OFF_MIDDLE = 0.008  # of its height
_MOST_IN_A_LIMB = 24


@dataclass
class Anatomy:
    """`avatar_from_model` makes it one unit tall. An arm or a leg is its top, middle and end joints."""

    avatar_from_model: Floats
    chains: dict[str, tuple[int, ...]] = field(default_factory=dict)
    head: int | None = None


class _Stance(NamedTuple):
    """One way to stand it up, with its joints and skin that way, and the limbs that this shows."""

    up: Floats
    forward: Floats
    frame: Floats
    places: Floats
    points: Floats
    chains: dict[str, tuple[int, ...]]

    @property
    def is_human(self) -> bool:
        """An animal stood on its tail, or sideways, has four limbs too, but not in pairs that point down."""
        if len(self.chains) < 4:
            return False
        bones = {role: np.diff(self.places[[*chain]], axis=0) for role, chain in self.chains.items()}
        lengths = {role: np.linalg.norm(each, axis=1) for role, each in bones.items()}
        paired = all(
            np.allclose(lengths[f"left_{kind}"], lengths[f"right_{kind}"], 0.2) for kind in ("arm", "leg")
        )
        leg = bones["left_leg"].sum(axis=0)
        return paired and bool(-leg[2] > 0.75 * np.linalg.norm(leg))


def words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def find_anatomy(character: Character, skeleton: Skeleton) -> Anatomy:
    """Raises ValueError for one that has no height."""
    matrices, hints = skeleton.matrices(skeleton.rest), character.hints
    joints, skin = matrices[:, :3, 3], skinned(character, matrices)
    named = [words(name) for name in character.names]
    borne = np.bincount(character.bone_joints[character.bones].ravel(), character.weights.ravel(), len(named))
    up = np.array(hints.up) if hints.up else _up(joints, named, borne > 0, hints.forward)
    forward = np.array(hints.forward) if hints.forward else _forward(joints, named, borne > 0, up)
    given = {role: chain for role, chain in hints.joints.items() if role != "head"}

    def stood(up: Floats, forward: Floats) -> _Stance:
        frame = _standing(skin, np.array([np.cross(forward, up), forward, up]))
        places, points = (each @ frame[:3, :3].T + frame[:3, 3] for each in (joints, skin))
        return _Stance(
            up, forward, frame, places, points, _Limbs(skeleton, places, named, borne > 0).find() | given
        )

    stance = stood(up, forward)
    if not (hints.up or hints.forward or stance.is_human) and np.ptp(skin, axis=0).all():
        others = (stood(*np.eye(3)[[*axes]]) for axes in ((1, 0), (2, 1), (2, 0)))
        stance = next((each for each in others if each.is_human), stance)
    if not hints.forward and stance.is_human and _toes_point_back(stance):
        stance = stood(stance.up, -stance.forward)
    _, _, frame, places, points, chains = stance
    if len(chains) == 4:
        frame[:2, 3] -= places[[chains["left_leg"][0], chains["right_leg"][0]], :2].mean(axis=0)
    else:
        # An animal is made no longer than a person is tall.
        frame[:3] /= max(float(np.ptp(points, axis=0).max()), 1.0)
    head = (
        hints.joints["head"][0] if "head" in hints.joints else _head(skeleton, places, named, borne, chains)
    )
    return Anatomy(frame, chains, head)


def _nearest_axis(direction: Floats) -> Floats:
    axis = int(np.abs(direction).argmax())
    return np.where(np.arange(3) == axis, 1.0 if direction[axis] >= 0 else -1.0, 0.0)


def _mean_of(joints: Floats, named: list[set[str]], used: np.ndarray, wanted: set[str]) -> Floats | None:
    chosen = [joint for joint, name in enumerate(named) if used[joint] and name & wanted]
    return joints[chosen].mean(axis=0) if chosen else None


def _up(joints: Floats, named: list[set[str]], used: np.ndarray, forward: tuple[float, ...] | None) -> Floats:
    """glTF's is y, but files converted from other formats often keep their own."""
    top, bottom = (_mean_of(joints, named, used, each) for each in ({"head", "neck"}, _LEG_WORDS))
    up = np.array((0.0, 1.0, 0.0))
    if top is not None and bottom is not None and (top - bottom)[1] < 0.25 * np.linalg.norm(top - bottom):
        up = _nearest_axis(top - bottom)
    return np.roll(up, 1) if forward and abs(up @ forward) > 0.5 else up


def _forward(joints: Floats, named: list[set[str]], used: np.ndarray, up: Floats) -> Floats:
    left, right = (_mean_of(joints, named, used, {side, side[0]}) for side in _SIDES)
    if left is not None and right is not None and np.cross(up, right - left).any():
        return _nearest_axis(np.cross(up, right - left))
    return np.array((0.0, 0.0, 1.0) if abs(up[2]) < 0.5 else (0.0, -1.0, 0.0))


def _standing(skin: Floats, axes: Floats) -> Floats:
    turned = skin @ axes.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    if not 1e-4 * float((high - low).max()) < high[2] - low[2] < 1e15:
        raise ValueError("at rest it has no height")
    frame = np.eye(4)
    frame[:3, :3], frame[:3, 3] = axes, (*-(low + high)[:2] / 2, -low[2])
    frame[:3] /= high[2] - low[2]
    return frame


def _toes_point_back(stance: _Stance) -> bool:
    ankles = stance.places[[stance.chains["left_leg"][2], stance.chains["right_leg"][2]], 1]
    soles = stance.points[stance.points[:, 2] < 0.04, 1]
    return bool(ankles.min() - soles.min() > soles.max() - ankles.max() + 0.025)


def _head(
    skeleton: Skeleton,
    places: Floats,
    named: list[set[str]],
    borne: np.ndarray,
    chains: dict[str, tuple[int, ...]],
) -> int | None:
    """The joint so named that bears most of the skin; or else whichever does, above the shoulders."""
    trunk = [joint for chain in chains.values() for joint in skeleton.ancestry(chain[-1])]
    candidates = [joint for joint, name in enumerate(named) if "head" in name and borne[joint] > 0]
    if not candidates and "right_arm" in chains:
        above = places[chains["right_arm"][0], 2]
        candidates = [
            joint
            for joint, (x, _, z) in enumerate(places.tolist())
            if z >= above and abs(x) < 0.05 and borne[joint] > 0 and joint not in trunk
        ]
    return max(candidates, key=lambda joint: borne[joint], default=None)


class _Limbs:
    def __init__(self, skeleton: Skeleton, places: Floats, named: list[set[str]], used: np.ndarray) -> None:
        self._skeleton = skeleton
        # However it is posed, as many joints lie to the left of its spine as to the right.
        self._places = places - (np.median(places[used, 0]), 0, 0)
        self._named = named
        self._used = used

    def find(self) -> dict[str, tuple[int, ...]]:
        chains: dict[str, tuple[int, ...]] = {}
        for side, sign in _SIDES.items():
            runs = self._runs(sign)
            legs = [
                run for run in runs if self._places[run, 2].min() < 0.3 and self._places[run[0], 2] < 0.75
            ]
            # Standing on four legs, it has no arms, and it is left to its own clips.
            if not legs or np.ptp([self._places[run[0], 1] for run in legs]) > 0.3:
                continue
            leg = max(legs, key=lambda run: (self._is_named(run, _LEG_WORDS), -self._places[run, 2].min()))
            hip = self._places[leg[0], 2]
            arms = [run for run in runs if run[0] != leg[0] and self._places[run[0], 2] > hip + 0.08]
            chains[f"{side}_leg"] = self._three(leg, self._ankle(leg))
            if arms:
                arm = max(arms, key=lambda run: (self._is_named(run, _ARM_WORDS), self._length(run)))
                chains[f"{side}_arm"] = self._three(arm, self._wrist(arm))
        return {role: chain for role, chain in chains.items() if chain}

    def _runs(self, sign: float) -> list[list[int]]:
        """The lines of three joints or more that end in a tip, keep to one side, and bear some skin."""
        skeleton, runs = self._skeleton, []
        out = sign * self._places[:, 0]
        across = np.cumsum([0, *((out < -4 * _OFF_MIDDLE) & self._used)])
        aside = (out > _OFF_MIDDLE) & (across[skeleton.ends] == across[:-1])
        for tip in (joint for joint, end in enumerate(skeleton.ends) if end == joint + 1):
            line = skeleton.ancestry(tip)
            run = [joint for index, joint in enumerate(line) if aside[line[index:]].all()][:_MOST_IN_A_LIMB]
            if len(run) >= 3 and self._used[run].sum() >= 2:
                runs.append(run)
        return runs

    def _is_named(self, run: list[int], wanted: set[str]) -> bool:
        return any(self._named[joint] & wanted for joint in run)

    def _length(self, run: list[int]) -> float:
        return float(np.linalg.norm(np.diff(self._places[run], axis=0), axis=1).sum())

    def _ankle(self, run: list[int]) -> int:
        named = (joint for joint in run[2:] if self._named[joint] & _FEET)
        low = (joint for joint in run[2:] if self._places[joint, 2] < 0.12)
        return next(named, next(low, run[-1]))

    def _wrist(self, run: list[int]) -> int:
        """Where the fingers branch, or where the long bones end."""
        named = (joint for joint in run[2:] if self._named[joint] & _HANDS)
        branching = (joint for joint in run[2:] if self._skeleton.parents.count(joint) >= 4)
        lengths = np.linalg.norm(np.diff(self._places[run], axis=0), axis=1)
        last_long = run[max(int(np.flatnonzero(lengths >= 0.6 * lengths.max())[-1]) + 1, 2)]
        return next(named, next(branching, last_long))

    def _three(self, run: list[int], end: int) -> tuple[int, ...]:
        """The two joints before `end` that make the longest and most equal bones, past any that twist."""

        def merit(pair: tuple[int, int]) -> float:
            upper, lower = self._length([*pair]), self._length([pair[1], end])
            return min(upper, lower) - 0.5 * abs(upper - lower)

        top, middle = max(combinations(run[: run.index(end)], 2), key=merit)
        return (
            (top, middle, end) if min(self._length([top, middle]), self._length([middle, end])) > 0.02 else ()
        )
