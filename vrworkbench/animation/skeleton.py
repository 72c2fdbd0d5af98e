"""A tree of joints, and a posture of it that controllers can change."""

import numpy as np

from vrworkbench.animation.clips import unit_rotations
from vrworkbench.geometry.character import ROTATION, SCALE, TRANSLATION, Character
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.rotations import Quaternion
from vrworkbench.spatial.vectors import Vector, vector


def _rotation_terms() -> Floats:
    """Takes the 16 products of a unit quaternion's components to the 9 entries of its matrix."""
    terms = np.zeros((4, 4, 3, 3))
    for axis in range(3):
        after, last = (axis + 1) % 3, (axis + 2) % 3
        terms[:, :, axis, axis] = np.diag([1 if index in (axis, 3) else -1 for index in range(4)])
        terms[axis, after, axis, after] = terms[axis, after, after, axis] = terms[last, 3, after, axis] = 2
        terms[last, 3, axis, after] = -2
    return terms.reshape(16, 9)


_TERMS = _rotation_terms()


def rotation_matrices(rotations: Floats) -> Floats:
    return ((rotations[:, :, None] * rotations[:, None]).reshape(-1, 16) @ _TERMS).reshape(-1, 3, 3)


class Skeleton:
    """Joints are in depth-first order, so those from `joint` up to `ends[joint]` hang from it."""

    def __init__(self, character: Character) -> None:
        self.names = character.names
        self.parents: list[int] = character.parents.tolist()
        self.rest = character.rest.astype(float)
        self.rest[:, ROTATION] = unit_rotations(self.rest[:, ROTATION])
        self.ends = list(range(1, len(self.parents) + 1))
        for joint, parent in reversed(list(enumerate(self.parents))):
            if parent >= 0:
                self.ends[parent] = max(self.ends[parent], self.ends[joint])
        # Each round joins every joint to twice as many of its ancestors; the last row is the identity.
        above, self._rounds = np.append(character.parents.astype(np.int64), -1), []
        while (above >= 0).any():
            self._rounds.append(above)
            above = above[above]

    def ancestry(self, joint: int) -> list[int]:
        """From its root down to itself."""
        line = [joint]
        while self.parents[line[-1]] >= 0:
            line.append(self.parents[line[-1]])
        return line[::-1]

    def holds(self, joint: int, other: int) -> bool:
        return joint <= other < self.ends[joint]

    def matrices(self, local: Floats) -> Floats:
        """model_from_joint, for a local pose."""
        matrices = np.zeros((len(local) + 1, 4, 4))
        matrices[:-1, :3, :3] = rotation_matrices(local[:, ROTATION]) * local[:, None, SCALE, :3]
        matrices[:-1, :3, 3] = local[:, TRANSLATION, :3]
        matrices[:, 3, 3], matrices[-1] = 1.0, np.eye(4)
        for above in self._rounds:
            matrices = matrices[above] @ matrices
        return matrices[:-1]


class Posture:
    """Where every joint is, in the avatar's frame: metres, x to its right, y forward, z up from its soles."""

    def __init__(self, skeleton: Skeleton, matrices: Floats) -> None:
        self._ends = skeleton.ends
        self.matrices = matrices

    def position(self, joint: int) -> Vector:
        return vector(self.matrices[joint, :3, 3].tolist())

    def turn(self, joint: int, rotation: Quaternion) -> None:
        """Turn a joint, with all that hangs from it, about its own position."""
        self._turn(slice(joint, self._ends[joint]), rotation, self.matrices[joint, :3, 3])

    def turn_whole(self, rotation: Quaternion, about: Vector) -> None:
        self._turn(slice(None), rotation, np.array(about))

    def move(self, offset: Vector) -> None:
        """Move the whole figure."""
        self.matrices[:, :3, 3] += offset

    def _turn(self, joints: slice, rotation: Quaternion, pivot: Floats) -> None:
        motion = np.empty((3, 4))
        motion[:, :3] = (np.outer(rotation, rotation).ravel() @ _TERMS).reshape(3, 3)
        motion[:, 3] = pivot - motion[:, :3] @ pivot
        self.matrices[joints, :3] = motion @ self.matrices[joints]


def bone_matrices(character: Character, matrices: Floats) -> Floats:
    """For each bone, the top three rows of what takes a vertex to its posed place."""
    return matrices[character.bone_joints, :3] @ character.inverse_binds


def skinned(character: Character, matrices: Floats) -> Floats:
    """The posed vertices, as the graphics card works them out."""
    bones, points = bone_matrices(character, matrices), np.zeros(character.vertices.shape)
    for each, weights in zip(character.bones.T, character.weights.T, strict=True):
        moved = np.einsum("nij,nj->ni", bones[each, :, :3], character.vertices) + bones[each, :, 3]
        points += moved * weights[:, None]
    return points
