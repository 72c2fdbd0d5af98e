"""A part as the simulation holds it."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from vrworkbench.physics.body import Body
from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import vector

if TYPE_CHECKING:
    from vrworkbench.simulation.core.couplings import CouplingInstance
    from vrworkbench.simulation.core.mate_instances import MateInstance
    from vrworkbench.simulation.core.springs import SpringTool


class LivePart:
    def __init__(self, number: int, given: Part, part: Part, body: Body) -> None:
        self.id = number
        self.given = given  # as the scene has it; `part` is at the simulation's scale
        self.part = part
        self.name = part.name
        self.body = body
        points = body.form.mesh.vertices
        self.box_centre = vector((points.min(axis=0) + points.max(axis=0)) / 2)
        self.size = float(np.linalg.norm(np.ptp(points, axis=0)))
        self.frozen = False
        self.stays = False  # in a jig: in its assembled place, where only a hand moves it
        self.stays_at_home = False
        self.nudged = False  # in a jig: a part that a hand moves is pressing on it, so its joints are free
        self.fits: list[MateInstance] = []
        self.couplings: list[CouplingInstance] = []  # that hold it now
        self.tools: list[SpringTool] = []

    def __hash__(self) -> int:
        return self.id  # keeps the order of sets the same in every run

    @property
    def immobile(self) -> bool:
        return self.part.fixed or self.frozen

    @property
    def grounded(self) -> bool:
        return self.part.fixed or self.frozen or self.stays


def connected(
    starts: Iterable[LivePart], through: Callable[["MateInstance"], bool] = lambda _: True
) -> list[LivePart]:
    """The starts and the parts that fits join to them, nearest first. Immobile parts are dead ends."""
    found = dict.fromkeys(starts)
    queue = list(found)
    for part in queue:
        for fit in () if part.immobile else part.fits:
            other = fit.other(part)
            if other not in found and through(fit):
                found[other] = None
                queue.append(other)
    return queue


def geared(starts: Iterable[LivePart], seated: bool = False) -> list[LivePart]:
    """As `connected`, and through couplings too; if `seated`, only through what is wholly together."""
    found = dict.fromkeys(starts)
    queue = list(found)
    for part in queue:
        if not part.immobile:
            others = [fit.other(part) for fit in part.fits if fit.seated or not seated]
            others += [each.other(part) for each in part.couplings if each.is_engaged or not seated]
            queue += [other for other in dict.fromkeys(others) if other not in found]
            found.update(dict.fromkeys(others))
    return queue


def carried_with(part: LivePart, without: "MateInstance | None" = None) -> list[LivePart]:
    """A loose part and the loose parts that are seated on it; nothing, for a grounded one."""
    if part.grounded:
        return []
    return connected(
        [part],
        lambda fit: fit.seated and fit is not without and not (fit.first.grounded or fit.second.grounded),
    )


def home_of(part: LivePart) -> Pose:
    return part.part.goal or part.part.pose
