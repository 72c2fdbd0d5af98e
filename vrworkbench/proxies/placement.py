"""Carry poses between the room and a world that stands in it at some scale."""

import numpy as np

from vrworkbench.geometry.picking import Ray
from vrworkbench.scene.model import Placement
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.rotations import conjugate, multiply, rotate
from vrworkbench.spatial.vectors import add, scale, subtract


def to_room(placement: Placement, world_from_thing: Pose) -> Pose:
    offset = rotate(placement.rotation, scale(world_from_thing.position, placement.scale))
    return Pose(add(placement.position, offset), multiply(placement.rotation, world_from_thing.rotation))


def to_world(placement: Placement, room_from_thing: Pose) -> Pose:
    back = conjugate(placement.rotation)
    offset = rotate(back, subtract(room_from_thing.position, placement.position))
    return Pose(scale(offset, 1 / placement.scale), multiply(back, room_from_thing.rotation))


def ray_to_world(placement: Placement, ray: Ray) -> Ray:
    origin = to_world(placement, Pose(ray.origin)).position
    return Ray(origin, rotate(conjugate(placement.rotation), ray.direction))


def room_from_world(placement: Placement) -> Floats:
    matrix = Pose(placement.position, placement.rotation).matrix()
    matrix[:3, :3] *= np.float64(placement.scale)
    return matrix
