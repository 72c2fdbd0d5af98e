"""A coupling between two particular parts, and whether their teeth are in mesh."""

import math
from enum import Enum, auto

from vrworkbench.scene.mechanisms import Coupling
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.core.stages import Stage
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Z, cross, dot, length, subtract

_TILT = 0.05  # as a cosine or a sine
_SLACK = 0.03  # of the smaller part's size, where the teeth are not known


class Mesh(Enum):
    APART = auto()
    NEARING = auto()  # one is on its way in, and is turned so that its teeth will enter
    ENGAGED = auto()


class CouplingInstance:
    """Its parts may be twins of those that the coupling names. `drawn` are where the named ones belong."""

    def __init__(
        self, coupling: Coupling, parts: tuple[LivePart, LivePart], drawn: tuple[Pose, Pose]
    ) -> None:
        self.coupling, self.parts, self.homes = coupling, parts, drawn
        self.mesh = Mesh.APART
        self._drawn, self._lie = coupling.coordinates(*drawn), self._lying(*drawn)
        depths = [outer - inner for inner, outer, _, _ in coupling.bands]
        self._slack = min(depths, default=2 * _SLACK * min(part.size for part in parts)) / 2

    @property
    def is_engaged(self) -> bool:
        return self.mesh is Mesh.ENGAGED

    def other(self, part: LivePart) -> LivePart:
        return self.parts[part is self.parts[0]]

    def frames(self) -> tuple[Pose, Pose]:
        first, second = (
            part.body.pose @ frame for part, frame in zip(self.parts, self.coupling.frames, strict=True)
        )
        return first, second

    def phase(self) -> float:
        """How far the second part is past the nearest place at which the teeth fit."""
        coupling = self.coupling
        first, second = coupling.coordinates(self.parts[0].body.pose, self.parts[1].body.pose)
        ahead = second - self._drawn[1] - coupling.rate * (first - self._drawn[0])
        return math.remainder(ahead, coupling.period) if coupling.period else 0.0

    def _lying(self, first: Pose, second: Pose) -> tuple[float, float, float, float]:
        """What turning leaves as it is: the axes' cosine, and their distances across and along each."""
        one, other = first @ self.coupling.frames[0], second @ self.coupling.frames[1]
        axis, other_axis, arm = one.turn(Z), other.turn(Z), subtract(other.position, one.position)
        normal = cross(axis, other_axis)
        across = dot(arm, normal) / length(normal) if length(normal) > 0.1 else length(cross(arm, axis))
        return dot(axis, other_axis), across, dot(arm, axis), dot(arm, other_axis)

    def meshes_at(self, first: Pose, second: Pose) -> bool:
        lying = self._lying(first, second)
        return abs(lying[0] - self._lie[0]) < _TILT and math.dist(lying[1:], self._lie[1:]) < self._slack

    def present_mesh(self) -> Mesh:
        fits = [fit for part in self.parts if not part.immobile for fit in part.fits]
        if not all(part.immobile or part.fits for part in self.parts) or any(
            f.stage is Stage.ALIGNING for f in fits
        ):
            return Mesh.APART
        cosine, across, first, second = self._lying(self.parts[0].body.pose, self.parts[1].body.pose)
        if abs(cosine - self._lie[0]) > _TILT or abs(across - self._lie[1]) > self._slack:
            return Mesh.APART
        if self.coupling.arcs and not self.coupling.has_teeth(*(part.body.pose for part in self.parts)):
            return Mesh.APART
        seated, kind, bands = all(fit.seated for fit in fits), self.coupling.kind, self.coupling.bands
        shifts = abs(first - self._lie[2]), abs(second - self._lie[3])
        if kind != "gear" or abs(cosine) > 1 - _TILT:
            # One runs along the other, for as far as both have teeth.
            if kind == "rack" and abs(cosine) < _TILT and shifts[0] > 2 * self._slack:
                return Mesh.APART
            gap = shifts[1] - 2 * self._slack if kind == "gear" else -1.0
            if bands:
                own = (
                    (0.0, 0.0)
                    if kind == "rack"
                    else sorted(math.copysign(1, cosine) * h for h in bands[0][2:])
                )
                gap = max(own[0] - second - bands[1][3], bands[1][2] + second - own[1])
            if seated:
                return Mesh.ENGAGED if gap < 0 else Mesh.APART
            nearing = kind == "gear" and -self._slack < gap < 3 * self._slack
        elif seated:
            return Mesh.ENGAGED if max(shifts) < self._slack else Mesh.APART
        else:
            nearing = max(shifts) < 4 * self._slack
        return Mesh.NEARING if nearing and self.coupling.period else Mesh.APART
