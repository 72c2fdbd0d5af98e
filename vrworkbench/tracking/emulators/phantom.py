"""An emulated PHANToM behind its VRPN server, with a hand on the stylus that the forces move."""

from vrworkbench.site.haptics import SERVER_FORCE_LIMIT
from vrworkbench.spatial.pose import IDENTITY, Pose
from vrworkbench.spatial.vectors import ZERO, Vector, add, add_scaled, length, scale, subtract
from vrworkbench.tracking.emulators.network import VrpnEmulator
from vrworkbench.tracking.vrpn.messages import ForceField

SERVO_SECONDS = 0.001

_LONGEST_CATCH_UP = 0.1


class HeldStylus:
    """A mass that a relaxed hand pulls towards where it means to be, in kg, N/m and N·s/m."""

    def __init__(
        self, position: Vector = ZERO, mass: float = 0.2, stiffness: float = 150.0, damping: float = 5.0
    ) -> None:
        self.position = position
        self.force = ZERO  # of the device, in its last turn
        self._velocity = ZERO
        self._mass, self._stiffness, self._damping = mass, stiffness, damping

    def advance(self, aim: Vector, field: ForceField, turns: int) -> None:
        """So many turns of the server's 1 kHz loop."""
        for _ in range(turns):
            force = field.at(self.position)
            self.force = scale(force, SERVER_FORCE_LIMIT / max(length(force), SERVER_FORCE_LIMIT))
            pull = add_scaled(
                scale(subtract(aim, self.position), self._stiffness), self._velocity, -self._damping
            )
            self._velocity = add_scaled(self._velocity, add(pull, self.force), SERVO_SECONDS / self._mass)
            self.position = add_scaled(self.position, self._velocity, SERVO_SECONDS)


class PhantomEmulator(VrpnEmulator):
    """`poses[0]` is where the hand means to be. The stylus is reported where the forces let it be."""

    def __init__(self, rate: float = 120, port: int = 0, name: str = "Phantom") -> None:
        super().__init__(rate, port, name)
        self.poses[0] = IDENTITY
        self.stylus: HeldStylus | None = None
        self._reached = 0.0

    def true_poses(self) -> dict[int, Pose]:
        aim, stylus = super().true_poses().get(0), self.stylus
        return {0: Pose(stylus.position, aim.rotation)} if aim and stylus else {}

    def _frame(self) -> None:
        self._reached = max(self._reached, self.seconds - _LONGEST_CATCH_UP)
        turns = int((self.seconds - self._reached) / SERVO_SECONDS)
        self._reached += turns * SERVO_SECONDS
        if aim := super().true_poses().get(0):
            self.stylus = self.stylus or HeldStylus(aim.position)
            self.stylus.advance(aim.position, self.field, turns)
        super()._frame()
