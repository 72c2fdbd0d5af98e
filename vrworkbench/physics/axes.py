"""One freedom of a joint, which can be read, driven and pushed while its mechanism is in motion."""

from vrworkbench.physics.engine import UNITS, Engine, Handle
from vrworkbench.spatial.vectors import Vector


class Axis:
    """Places count from where the joint was when this was made, in metres or radians.

    `dual` picks this axis's rate out of the relative spin, where a joint's axes are not at right angles.
    """

    def __init__(
        self, slides: bool, direction: Vector, limits: tuple[float, float] | None, dual: Vector | None = None
    ) -> None:
        self.slides = slides
        self.direction = direction
        self.dual = dual or direction
        self.limits = limits
        self.length = UNITS if slides else 1.0  # of its unit, in the engine
        self._effort = UNITS if slides else UNITS**2
        self._motor = (0.0, 0.0)
        self._engine: Engine | None = None
        self._handle = (-1, -1)

    @property
    def moving(self) -> bool:
        """Not so while its mechanism rests, nor for a hinge that closes a loop."""
        return self._engine is not None

    def bind(self, engine: Engine, handle: Handle) -> None:
        self._engine, self._handle = engine, handle
        self._set_motor(engine)

    def unbind(self) -> None:
        self._engine = None

    def state(self) -> tuple[float, float]:
        """Its place and its rate."""
        if self._engine is None:
            return 0.0, 0.0
        place, rate, _, _ = self._engine.getJointState(*self._handle)
        return place / self.length, rate / self.length

    def drive(self, speed: float, force: float) -> None:
        """Keep to this speed from now on, with at most this force. At no speed, that is dry friction."""
        if (speed, force) != self._motor:
            self._motor = (speed, force)
            if self._engine:
                self._set_motor(self._engine)

    def exert(self, force: float) -> None:
        """For the coming step, beside the motor."""
        if engine := self._engine:
            engine.setJointMotorControl2(*self._handle, engine.TORQUE_CONTROL, force=force * self._effort)

    def _set_motor(self, engine: Engine) -> None:
        speed, force = self._motor
        engine.setJointMotorControl2(
            *self._handle,
            engine.VELOCITY_CONTROL,
            targetVelocity=speed * self.length,
            force=force * self._effort,
        )
