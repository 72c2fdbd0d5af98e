"""An avatar that nods, whatever else it is doing."""

import math

from vrworkbench.api import Posture, Rig, Situation

_ANGLE = math.radians(20)


class Nod:
    def __init__(self, rig: Rig) -> None:
        self._head = rig.joint("head")

    def pose(self, posture: Posture, situation: Situation) -> None:
        if self._head is not None:
            angle = _ANGLE * math.sin(math.tau * situation.seconds)
            posture.turn(self._head, (math.sin(angle / 2), 0.0, 0.0, math.cos(angle / 2)))
