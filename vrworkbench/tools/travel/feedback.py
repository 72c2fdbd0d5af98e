"""What a stylus feels of its avatar's way: Jorissen's equations 15.1 to 15.6, walls and impacts.

The thesis has y up. Here z is up, and the stylus's x, y and z are the avatar's right, forward and up.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from vrworkbench.site.haptics import ForceSettings, TravelSettings
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, Vector, add, add_scaled, dot, scale, subtract, unit

READING_SECONDS = 0.025  # the thesis read the ground 30 to 50 times a second
WALL_SECONDS = 0.3  # in which a wall comes to its full force
IMPACT_SECONDS = 0.15
IMPACT_GAIN = 6.0  # newtons for each m/s that the blow would give the body

_SAME_WALL = math.cos(math.radians(20))
# A wall is felt until the avatar is this far out from where it last touched it, or this far along.
_WALL_GAP, _WALL_STRETCH = 0.05, 0.3


@dataclass(frozen=True, slots=True)
class TravelLaw:
    """The force for any position of the stylus in the room."""

    neutral: Vector
    stiffness: Vector
    dead_zone: float = 0.0
    surface: float = 1.0
    slope: float = 1.0
    movement: float = 0.0  # the avatar's speed over the ground, times the `lift` setting
    walls: tuple[tuple[Vector, float], ...] = ()  # each one's normal, and the share of its force so far
    wall_stiffness: float = 0.0
    wall_force: float = 0.0
    impact: Vector = ZERO

    def __call__(self, position: Vector) -> Vector:
        x, y, z = displacement = subtract(position, self.neutral)  # 15.2
        # The dead zone is the level spring's rest length.
        away = math.hypot(x, y)
        stretched = 1 - self.dead_zone / away if away > self.dead_zone else 0.0
        level = -self.surface * self.slope * stretched  # 15.1 and 15.3
        lift = (self.slope - 1) * self.movement  # 15.4
        sideways, forward, upward = self.stiffness
        force = (level * sideways * x, level * forward * y, -upward * z + lift)  # 15.5
        for normal, share in self.walls:
            pressing = max(-dot(displacement, normal), 0.0)
            force = add_scaled(force, normal, share * min(self.wall_stiffness * pressing, self.wall_force))
        return add(force, self.impact)


def slope_factor(ground: Vector | None, way: Vector, steepest: float) -> float:
    """2 straight up the steepest slope that can be walked, 1 on the level, and 0 as steeply down."""
    level = math.hypot(way[0], way[1])
    if ground is None or level == 0:
        return 1.0
    rising = math.atan2(-(ground[0] * way[0] + ground[1] * way[1]) / level, ground[2])
    return min(max(1 + rising / steepest, 0.0), 2.0)


@dataclass(slots=True)
class _Wall:
    normal: Vector
    touched_from: Vector
    share: float = 0.0

    def is_beside(self, position: Vector) -> bool:
        offset = subtract(position, self.touched_from)
        return abs(dot(offset, self.normal)) < _WALL_GAP and math.hypot(*offset) < _WALL_STRETCH


class Feedback:
    """Keeps what lasts from frame to frame. It is told of the world in the world frame."""

    def __init__(self, settings: TravelSettings, force: ForceSettings) -> None:
        self._settings, self._force = settings, force
        self._slopes = deque([1.0] * settings.window, maxlen=settings.window)
        self._surface = 1.0
        self._unread = 0.0
        self._walls: list[_Wall] = []
        self._impacts: list[tuple[float, Vector]] = []  # each one's seconds to go, and its force

    def advance(self, seconds: float, slope: float, surface: float | None) -> None:
        """`surface` is None in the air, where the last one stays."""
        self._surface = surface or self._surface
        readings, self._unread = divmod(self._unread + seconds, READING_SECONDS)
        self._slopes.extend([slope] * min(int(readings), self._settings.window))
        self._impacts = [(left - seconds, force) for left, force in self._impacts if left > seconds]
        for wall in self._walls:
            wall.share = min(wall.share + seconds / WALL_SECONDS, 1.0)

    def touch(self, position: Vector, normals: Iterable[Vector]) -> None:
        """A wall outlasts its contact, which ends as soon as the avatar stops pushing."""
        self._walls = [wall for wall in self._walls if wall.is_beside(position)]
        for x, y, _ in normals:
            if math.hypot(x, y) > 1e-3:
                normal = unit((x, y, 0.0))
                known = next((wall for wall in self._walls if dot(wall.normal, normal) > _SAME_WALL), None)
                if known:
                    known.normal, known.touched_from = normal, position
                else:
                    self._walls.append(_Wall(normal, position))

    def strike(self, impulse: Vector, mass: float) -> None:
        self._impacts.append((IMPACT_SECONDS, scale(impulse, IMPACT_GAIN / mass)))

    def law(self, neutral: Vector, world_from_avatar: Pose, velocity: Vector) -> TravelLaw:
        settings, avatar_from_world = self._settings, world_from_avatar.inverse()
        impact = ZERO
        for _, force in self._impacts:
            impact = add(impact, force)
        return TravelLaw(
            neutral,
            settings.stiffness,
            settings.dead_zone,
            self._surface,
            sum(self._slopes) / settings.window,  # 15.6
            settings.lift * math.hypot(velocity[0], velocity[1]),
            tuple((avatar_from_world.turn(wall.normal), wall.share) for wall in self._walls),
            self._force.stiffness_limit,
            self._force.limit,
            avatar_from_world.turn(impact),
        )
