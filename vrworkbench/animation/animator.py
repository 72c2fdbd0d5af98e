"""Pose one avatar: its clips first, then each of its controllers."""

from collections.abc import Iterable

import numpy as np

from vrworkbench.animation.controllers import BUILT_IN, PHYSICAL, Controller, Situation, find_controller
from vrworkbench.animation.keyframes import Cue, keyed_posture
from vrworkbench.animation.rig import Rig
from vrworkbench.animation.skeleton import Posture
from vrworkbench.errors import WorkbenchError, warn


class Animator:
    """`lender` has the clips that the rig lacks. Added controllers work before the built-in ones."""

    def __init__(self, rig: Rig, lender: Rig | None = None) -> None:
        self.rig = rig
        self._lender = lender
        self._built_in = [find_controller(name)(rig) for name in BUILT_IN]
        self._added: dict[str, Controller | None] = {}

    def pose(
        self, playing: list[Cue], walked: float, situation: Situation, controllers: Iterable[str] = ()
    ) -> Posture:
        posture = keyed_posture(self.rig, playing, walked, self._lender)
        for name in controllers:
            if name not in PHYSICAL and name not in BUILT_IN:
                self._run_added(name, posture, situation)
        for controller in self._built_in:
            controller.pose(posture, situation)
        return posture

    def _run_added(self, name: str, posture: Posture, situation: Situation) -> None:
        """One that is missing here, or fails, is left out from then on."""
        before = posture.matrices.copy()
        try:
            if name not in self._added:
                self._added[name] = find_controller(name)(self.rig)
            if controller := self._added[name]:
                controller.pose(posture, situation)
                if posture.matrices.shape != before.shape or not np.isfinite(posture.matrices).all():
                    raise ValueError("its posture is not finite")
        except Exception as error:
            cause = str(error) if isinstance(error, WorkbenchError) else f"{type(error).__name__}: {error}"
            warn(f'The animation controller "{name[:100]}" is left out at this station: {cause}')
            self._added[name], posture.matrices = None, before
