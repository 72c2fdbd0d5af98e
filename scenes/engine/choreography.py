"""Write the rows of unsteady hands from the motions that they mean a part to make."""

import math
import random
from collections.abc import Callable
from dataclasses import replace

from vrworkbench.scene.hands import DEFAULT_SPRINGS, Action, HandRow
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector, rotate
from vrworkbench.spatial.vectors import Vector, add, perpendicular, scale, vector

ROWS_PER_SECOND = 100
TREMOR = 0.0003  # root mean square distance from where the hand means to be
TREMOR_HERTZ = (6.0, 12.0)
OFFSET = 0.001
TILT = math.radians(2.0)

Motion = Callable[[float], Pose]  # from the share of its time that has passed


def eased(start: Pose, end: Pose) -> Motion:
    return lambda share: start.towards(end, share * share * (3 - 2 * share))


def misalignment(chance: random.Random, axis: Vector, tip: Vector) -> Pose:
    """A shift across `axis`, and a tilt of it about `tip`, each in any direction; in the part's frame."""

    def sideways(amount: float) -> Vector:
        spin = from_rotation_vector(scale(axis, chance.uniform(0, math.tau)))
        return scale(rotate(spin, perpendicular(axis)), amount)

    return Pose(add(tip, sideways(OFFSET)), from_rotation_vector(sideways(TILT))) @ Pose(tip).inverse()


class Hand:
    """One hand's rows so far. Each motion starts where and when the last one ended."""

    def __init__(self, name: str, home: Pose, chance: random.Random) -> None:
        self.home = self._meant = home
        self._waves = [
            [(math.tau * chance.uniform(*TREMOR_HERTZ), chance.uniform(0, math.tau)) for _ in range(2)]
            for _ in "xyz"
        ]
        self.rows = [HandRow(0.0, name, self._trembling(home, 0.0), grip=False)]

    @property
    def time(self) -> float:
        return self.rows[-1].time

    def follow(self, motion: Motion, until: float) -> None:
        last = self.rows[-1]
        count = round((until - last.time) * ROWS_PER_SECOND)
        for index in range(1, count + 1):
            time = round(last.time + index / ROWS_PER_SECOND, 6)
            self._meant = motion(index / count)
            self.rows.append(replace(last, time=time, pose=self._trembling(self._meant, time), action=None))

    def wait(self, until: float) -> None:
        self.follow(lambda _: self._meant, until)

    def go(self, pose: Pose, until: float) -> None:
        self.follow(eased(self._meant, pose), until)

    def grip(self, part: str, springs: int = DEFAULT_SPRINGS) -> None:
        self.rows[-1] = replace(self.rows[-1], grip=True, part=part, springs=springs)

    def let_go(self) -> None:
        self.rows[-1] = replace(self.rows[-1], grip=False, part=None, springs=DEFAULT_SPRINGS)

    def act(self, action: Action, part: str) -> None:
        self.rows[-1] = replace(self.rows[-1], action=action, part=part)

    def _trembling(self, pose: Pose, time: float) -> Pose:
        # Six sines, each with a mean square of a half.
        shake = vector(sum(math.sin(rate * time + phase) for rate, phase in axis) for axis in self._waves)
        return Pose(add(pose.position, scale(shake, TREMOR / math.sqrt(3))), pose.rotation)


class Hold:
    """Hands that reach for a part, grip it at `time`, and from then on move together.

    `pose` is where they mean the part to be. Only their springs act on the part itself.
    """

    def __init__(
        self, part: str, pose: Pose, grips: dict[Hand, Pose], time: float, reach: float = 0.7
    ) -> None:
        self.pose = pose
        self._part_from_hand = grips
        for hand, part_from_hand in grips.items():
            hand.wait(time - reach)
            hand.go(pose @ part_from_hand, time)
            hand.grip(part)

    def move(self, pose: Pose, until: float) -> None:
        motion = eased(self.pose, pose)
        for hand, part_from_hand in self._part_from_hand.items():
            hand.follow(_carried(motion, part_from_hand), until)
        self.pose = pose

    def wait(self, until: float) -> None:
        self.move(self.pose, until)

    def let_go(self, *hands: Hand) -> None:
        """These hands, or else all."""
        for hand in hands or tuple(self._part_from_hand):
            hand.let_go()
            del self._part_from_hand[hand]


def _carried(motion: Motion, part_from_hand: Pose) -> Motion:
    return lambda share: motion(share) @ part_from_hand
