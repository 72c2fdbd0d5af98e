"""The view that rides with an avatar. As ever, it is the world that is placed in the room."""

import math

from vrworkbench.geometry.picking import Ray
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.scene.avatars import Avatars
from vrworkbench.scene.model import Placement
from vrworkbench.site.model import Site
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import conjugate, from_rotation_vector, multiply, rotate
from vrworkbench.spatial.vectors import Vector, Y, add_scaled, length, scale, subtract, unit

# In the avatar's heights.
_BEHIND: Vector = (0.0, -1.7, 0.4)
_CLEARANCE = 0.08
_BACKING_SPEED = 1.5  # a second, once nothing is in the way any more

# Only a monitor's view looks down: in a room, a tilted horizon would be felt as one.
_FIRST_PITCH, _THIRD_PITCH = math.radians(-8), math.radians(-17)
_MONITOR_ANGLE = math.radians(75)  # its own, from an arm's length, is too narrow to find the way in


class View:
    """A camera looks along its +y. `seat` is where it is in the room."""

    def __init__(self, site: Site, head: Pose) -> None:
        """`head` is the first viewer's, in the room, as the ride begins."""
        self.head: Pose | None = None  # to be used instead of that viewer's resting place
        self._pitched = site.display == "desktop"
        self._distance = math.inf
        screen, rest = site.screens[0], site.viewers[0].position
        middle, inward = screen.point(0.5, 0.5), scale(screen.normal, -1)
        if site.display == "headset":
            self.seat = Pose(head.position, _looking(head.turn(Y), level=True).rotation)
        elif site.display == "desktop" and not site.devices.heads:
            distance = screen.size[0] / 2 / math.tan(_MONITOR_ANGLE / 2)
            self.head = self.seat = Pose(add_scaled(middle, inward, -distance), _looking(inward).rotation)
        elif len(site.screens) == 1 and abs(inward[2]) > 0.5:
            # A table is a window on the way ahead.
            self.seat = Pose(rest, _looking(subtract(middle, rest)).rotation)
        else:
            self.seat = Pose(rest, _looking(inward if len(site.screens) == 1 else Y, level=True).rotation)

    def placement(
        self, eyes: Pose, height: float, third_person: bool, proxies: Proxies, seconds: float
    ) -> Placement:
        """`eyes` are the avatar's, in the world. One of any height sees the world as a person would."""
        position = self._behind(eyes, height, proxies, seconds) if third_person else eyes.position
        pitch = (_THIRD_PITCH if third_person else _FIRST_PITCH) * self._pitched
        camera = multiply(eyes.rotation, from_rotation_vector((pitch, 0.0, 0.0)))
        rotation, size = multiply(self.seat.rotation, conjugate(camera)), Avatars().height / height
        return Placement(add_scaled(self.seat.position, rotate(rotation, position), -size), rotation, size)

    def _behind(self, eyes: Pose, height: float, proxies: Proxies, seconds: float) -> Vector:
        """It comes forward at once rather than let a part hide the avatar."""
        ray, free = Ray(eyes.position, eyes.turn(unit(_BEHIND))), length(_BEHIND) * height
        if found := proxies.picker.along(ray, proxies.poses, proxies.present & (proxies.opacity > 0)):
            free = min(free, max(found.distance - _CLEARANCE * height, 0.0))
        self._distance = min(self._distance + _BACKING_SPEED * height * seconds, free)
        return ray.at(self._distance)


def _looking(direction: Vector, level: bool = False) -> Pose:
    x, y, z = direction
    yaw, pitch = math.atan2(-x, y), 0.0 if level else math.atan2(z, math.hypot(x, y))
    return Pose(rotation=multiply(from_rotation_vector((0, 0, yaw)), from_rotation_vector((pitch, 0, 0))))
