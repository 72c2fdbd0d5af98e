"""Stand the world in a room so that a head there sees what a viewpoint shows."""

import math

import numpy as np

from vrworkbench.proxies.placement import MAX_MAGNIFICATION
from vrworkbench.scene.model import Placement
from vrworkbench.site.model import Site
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector, multiply, rotate
from vrworkbench.spatial.vectors import Vector, X, Y, add_scaled, dot, length, subtract, vector

_HEIGHTS = tuple(number / 100 for number in range(30, 71))  # as shares of a screen's
_NEAREST = 0.45  # metres from a headset to the target, along the floor
_STOREY = 1.5  # the floor stays the floor unless the viewpoint is this far above or below the head


def placement_for(site: Site, home: Placement, head: Pose, eye: Vector, target: Vector) -> Placement:
    """`head` is in the room; `eye` and `target` are in the world."""
    sight = rotate(home.rotation, subtract(target, eye))
    if site.display == "headset" or not site.screens:
        return _standing(home, head, eye, target, sight)
    # The target goes on the main screen, where stereo is easiest, as large as it looked.
    wall = [screen for screen in site.screens if dot(screen.normal, site.screens[0].normal) > 0.999]
    # On an upright one it goes higher or lower, to be seen from about as far above as it was.
    heights = _HEIGHTS if abs(wall[0].normal[2]) < 0.5 and not site.tilt else (0.5,)
    spots = (vector(np.mean([screen.point(0.5, up) for screen in wall], axis=0)) for up in heights)
    spot = min(spots, key=lambda each: abs(_elevation(subtract(each, head.position)) - _elevation(sight)))
    wanted = subtract(spot, head.position)
    rotation = multiply(from_rotation_vector((0, 0, -_heading(sight))), home.rotation)
    if site.tilt:
        rotation = multiply(from_rotation_vector((_elevation(wanted) - _elevation(sight), 0, 0)), rotation)
    rotation = multiply(from_rotation_vector((0, 0, _heading(wanted))), rotation)
    size = min(
        max(length(wanted) / length(sight), home.scale / MAX_MAGNIFICATION), home.scale * MAX_MAGNIFICATION
    )
    return Placement(add_scaled(spot, rotate(rotation, target), -size), rotation, size)


def _standing(home: Placement, head: Pose, eye: Vector, target: Vector, sight: Vector) -> Placement:
    """A wearer is taken to the spot, level and at the usual scale, with the target straight ahead."""
    right, ahead = head.turn(X), head.turn(Y)
    facing = math.atan2(right[1] - ahead[0], right[0] + ahead[1])
    rotation = multiply(from_rotation_vector((0, 0, facing - _heading(sight))), home.rotation)
    distance = max(math.hypot(*sight[:2]) * home.scale, _NEAREST)
    spot = add_scaled(head.position, (-math.sin(facing), math.cos(facing), 0.0), distance)
    x, y, _ = add_scaled(spot, rotate(rotation, target), -home.scale)
    eye_height, target_height = (
        home.position[2] + home.scale * rotate(rotation, each)[2] for each in (eye, target)
    )
    rise = head.position[2] - eye_height
    far = min(abs(rise), abs(head.position[2] - target_height)) > _STOREY
    return Placement((x, y, home.position[2] + rise * far), rotation, home.scale)


def _heading(direction: Vector) -> float:
    """Anticlockwise from +y."""
    return math.atan2(-direction[0], direction[1]) if any(direction[:2]) else 0.0


def _elevation(direction: Vector) -> float:
    return math.atan2(direction[2], math.hypot(*direction[:2]))
