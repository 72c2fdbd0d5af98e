"""What a controller or a bare hand is doing, as plain data."""

from dataclasses import dataclass

from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.vectors import Vector


@dataclass(frozen=True, slots=True)
class Controller:
    """`pose` is room_from_hand, and aims along its +y; None while it is lost, or is not ours.

    `buttons` are among "trigger", "squeeze", "ray", "menu" and "press" (the stick's click).
    A bare hand has `joints`, in the room and in the order of XR_EXT_hand_tracking.
    """

    pose: Pose | None = None
    buttons: frozenset[str] = frozenset()
    stick: tuple[float, float] = (0.0, 0.0)
    hand_from_handle: Pose = IDENTITY
    joints: tuple[Vector, ...] = ()


ABSENT = Controller()
