"""Gears that bind as they turn. A coupling stands in for their teeth, so no flank of those is watched."""

from collections.abc import Iterator

import numpy as np

from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.geometry.tooth_play import ToothPlay
from vrworkbench.geometry.tuning import DEEPEST_REST
from vrworkbench.review.mechanisms.pairs import Hit, Parts, Passing
from vrworkbench.spatial.pose import Floats, Pose

_PLACES_A_TOOTH, _MOST_PLACES = 1.4, 250
_FLAWS = 4  # crossings that are put down to a rough mesh
_PLACE_WORK = 200_000


def tooth_hits(parts: Parts, passings: list[Passing], states: list[State]) -> Iterator[Hit]:
    """Each pair's first, but for those whose fault shows as they are drawn."""
    for passing in passings:
        drawn = parts.survey.overlap(*passing.numbers)
        play = parts.running.teeth(*passing.numbers) and parts.tooth_play(*passing.numbers)
        if not play or (
            drawn and (drawn.kind == "interference" or parts.survey.is_accepted(*passing.numbers))
        ):
            continue
        flaws = _FLAWS * parts.survey.is_rough(*passing.numbers)
        for step in _steps(play, passing.poses):
            parts.budget.spend(_PLACE_WORK)
            pose = passing.poses[step]
            if misfit := play.misfit(Pose.from_matrix(pose)):
                yield Hit(passing, step, states[step], misfit.depth, misfit.point)
                break
            # A tip that grazes a root may be too slight to measure, but hands stop at it.
            if (point := passing.crossing(pose)) and (flaws := flaws - 1) < 0:
                yield Hit(passing, step, states[step], *(passing.collision(pose) or (DEEPEST_REST, point)))
                break


def _steps(play: ToothPlay, poses: Floats) -> list[int]:
    """The first at which each tooth of either is in mesh."""
    steps: set[int] = set()
    for teeth in play.teeth_in_mesh(poses):
        steps.update(np.unique(np.floor(_PLACES_A_TOOTH * teeth), return_index=True)[1].tolist())
    chosen = sorted(steps - {0})
    return chosen[:: len(chosen) // _MOST_PLACES + 1]
