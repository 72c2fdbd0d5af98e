"""The engine's sizes, in millimetres, and where its parts are when it is assembled.

The crankshaft lies along y with its handle towards the viewer, and the cylinder stands upright. Values
of y are measured from the plane in which the rod swings, and heights from the crankshaft's axis.
"""

import math

from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector

MM = 0.001

CRANK_RADIUS = 25.0
ROD_LENGTH = 120.0
ROD_WIDTH = 14.0
CLEARANCE = 0.1  # on the radius of each bearing, and at each shoulder
PISTON_CLEARANCE = 0.2

AXIS_HEIGHT = 88.0  # above the bench
SHAFT_RADIUS = 12.0
BEARING_MOUTH = 34.0
SHAFT_END = 112.0
FLYWHEEL_RADIUS = 58.0
CRANK_PIN_RADIUS = 9.0
HANDLE_END = -42.0

PIN_RADIUS = 7.0
PIN_LENGTH = 44.0
PISTON_RADIUS = 28.0
PISTON_FLATS = 24.0  # where the pin's bore opens, on either side
CROWN = 28.0  # above the pin
SKIRT = 24.0  # below it

DECK = 86.0
STUDS = tuple((x, y) for x in (-43.0, 43.0) for y in (-29.0, 29.0))
STUD_RADIUS = 4.0
STUD_HEIGHT = 16.0
BORE_DEPTH = 92.0

WORLD_FROM_BLOCK = Pose((0.0, 0.07, 0.0))
RESTING_ANGLE = math.pi  # left alone, the piston's weight takes the crank to bottom dead centre


def millimetres(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Pose:
    return Pose((x * MM, y * MM, z * MM))


def assembled_poses(angle: float = 0.0) -> dict[str, Pose]:
    """Each part's world pose, with the crank turned about +y by `angle` radians from top dead centre."""
    axis = WORLD_FROM_BLOCK @ millimetres(z=AXIS_HEIGHT)
    side, rise = CRANK_RADIUS * math.sin(angle), CRANK_RADIUS * math.cos(angle)
    lean = -math.asin(side / ROD_LENGTH)
    pin = axis @ millimetres(z=rise + ROD_LENGTH * math.cos(lean))
    return {
        "block": WORLD_FROM_BLOCK,
        "crankshaft": axis @ _about_y(angle),
        "rod": axis @ millimetres(x=side, z=rise) @ _about_y(lean),
        "piston": pin,
        "pin": pin,
        "cylinder": axis @ millimetres(z=DECK),
    }


def _about_y(angle: float) -> Pose:
    return Pose(rotation=from_rotation_vector((0.0, angle, 0.0)))
