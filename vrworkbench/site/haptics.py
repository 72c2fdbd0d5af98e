"""How a hand's device may push back, and how its stylus drives an avatar."""

import math

import msgspec

from vrworkbench.files.settings import Settings
from vrworkbench.spatial.vectors import Vector

# VRPN's PHANToM server gives no more, whatever it is sent.
SERVER_FORCE_LIMIT = 10.0
MAX_STIFFNESS = 1000.0
MAX_SPEED = 5.0


class ForceSettings(msgspec.Struct, frozen=True):
    """In newtons, N/m and seconds."""

    limit: float = 3.0
    stiffness_limit: float = 200.0
    ramp: float = 1.0  # over which forces come on
    spring: float = 100.0  # how stiff a spring tool feels


class TravelSettings(msgspec.Struct, frozen=True):
    """In metres, radians and seconds. A range is where the full speed is reached."""

    dead_zone: float = 0.005
    range: float = 0.035
    speed: float = 2.0
    turn_dead_zone: float = math.radians(8)
    turn_range: float = math.radians(40)
    turn_speed: float = math.radians(90)
    stiffness: Vector = (50.0, 40.0, 60.0)  # sideways, forward and up
    lift: float = 1.0  # newtons upward for each m/s on the steepest slope
    window: int = 3  # readings over which the slope is averaged


def read_force(table: Settings, usual: ForceSettings) -> ForceSettings:
    table.allow(ForceSettings.__struct_fields__)
    return ForceSettings(
        limit=table.number("limit", usual.limit, above=0, at_most=SERVER_FORCE_LIMIT),
        stiffness_limit=table.number(
            "stiffness_limit", usual.stiffness_limit, above=0, at_most=MAX_STIFFNESS
        ),
        ramp=table.number("ramp", usual.ramp, at_least=0.1, at_most=10),
        spring=table.number("spring", usual.spring, at_least=0, at_most=MAX_STIFFNESS),
    )


def read_travel(table: Settings, usual: TravelSettings) -> TravelSettings:
    def angle(key: str, default: float, most: float) -> float:
        return math.radians(table.number(key, math.degrees(default), at_least=0, at_most=most))

    table.allow(TravelSettings.__struct_fields__)
    travel = TravelSettings(
        dead_zone=table.number("dead_zone", usual.dead_zone, at_least=0, at_most=0.5),
        range=table.number("range", usual.range, above=0, at_most=1),
        speed=table.number("speed", usual.speed, at_least=0, at_most=MAX_SPEED),
        turn_dead_zone=angle("turn_dead_zone", usual.turn_dead_zone, 170),
        turn_range=angle("turn_range", usual.turn_range, 180),
        turn_speed=angle("turn_speed", usual.turn_speed, 360),
        stiffness=table.vector("stiffness", usual.stiffness),
        lift=table.number("lift", usual.lift, at_least=0, at_most=SERVER_FORCE_LIMIT),
        window=table.integer("window", usual.window, at_least=1, at_most=100),
    )
    if not all(0 <= stiffness <= MAX_STIFFNESS for stiffness in travel.stiffness):
        raise table.error(f"stiffness is {list(travel.stiffness)}. Use 0 to {MAX_STIFFNESS:g} N/m for each.")
    if travel.range <= travel.dead_zone:
        raise table.error(f"range must be greater than dead_zone, {travel.dead_zone:g} m. Raise it.")
    if travel.turn_range <= travel.turn_dead_zone:
        dead_zone = math.degrees(travel.turn_dead_zone)
        raise table.error(f"turn_range must be greater than turn_dead_zone, {dead_zone:g}°. Raise it.")
    return travel
