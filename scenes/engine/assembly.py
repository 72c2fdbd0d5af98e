"""Two people's scripted hands, which assemble the engine in the paper's order and then turn its crank."""

import argparse
import math
import random
from pathlib import Path

from vrworkbench.errors import WorkbenchError
from vrworkbench.scene.hands import HandRow, write_hands
from vrworkbench.scene.reading import read_scene
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector
from vrworkbench.spatial.vectors import Y, Z

from . import dimensions as size
from .choreography import Hand, Hold, misalignment
from .dimensions import millimetres

# Times at which a picture is worth taking.
STAGES = (("crankshaft", 3.6), ("rod", 7.6), ("pin", 13.0), ("cylinder", 18.1), ("running", 22.9))
ASSEMBLED_AT = 21.0
CRANKING_FROM = 21.5
MAX_TURNS = 10_000
TOP_SPEED = 5.0  # turns a second
RUN_UP = 0.6  # seconds to reach full speed, and to stop

HANDLE = millimetres(y=size.HANDLE_END + 8, z=size.CRANK_RADIUS)
_HOMES = {
    "left": ((-0.16, -0.24, 0.14), -20),
    "right": ((0.16, -0.24, 0.14), 20),
    "helper left": ((0.30, 0.0, 0.22), 70),
    "helper right": ((0.26, 0.2, 0.22), 120),
}


def assembly_rows(seed: int = 0, turns: int = 2) -> list[HandRow]:
    """The rows in order of time. After `turns` whole turns, another half lets the piston down to rest."""
    hands = assembling_hands(seed)
    turn_crank(hands["right"], turns)
    return finished_rows(hands)


def assembling_hands(seed: int) -> dict[str, Hand]:
    """The hands up to `CRANKING_FROM`, when the right one has the handle at top dead centre."""
    chance = random.Random(seed)
    hands = {name: Hand(name, _facing(Pose(at), heading), chance) for name, (at, heading) in _HOMES.items()}
    left, right, helper_left, helper_right = hands.values()
    start = {part.name: part.pose for part in read_scene("engine").parts}
    seat = size.assembled_poses()

    def aim(part: str, tip: Pose, upright: bool = False) -> Pose:
        return seat[part] @ misalignment(chance, Z if upright else Y, tip.position)

    rims = {left: _facing(millimetres(-52, 14), -35), right: _facing(millimetres(52, 14), 35)}
    crankshaft = Hold("crankshaft", start["crankshaft"], rims, 0.7)
    target = aim("crankshaft", millimetres(y=size.SHAFT_END))
    crankshaft.move(millimetres(z=50) @ crankshaft.pose, 1.3)
    crankshaft.move(millimetres(y=-145) @ target, 2.6)
    crankshaft.move(target, 4.8)
    crankshaft.let_go(right)
    # A hand that keeps its hold gives way to the bearing. This one keeps the crank at the top.
    crankshaft.move(seat["crankshaft"], 5.4)

    rod = Hold("rod", start["rod"], {right: _facing(millimetres(0, -5, 55), 25)}, 5.5)
    target = aim("rod", millimetres())
    rod.move(millimetres(z=70) @ rod.pose, 6.1)
    rod.move(millimetres(y=-75) @ target, 7.2)
    rod.move(target, 8.6)
    rod.move(seat["rod"], 9.1)
    rod.wait(9.3)
    right.act("freeze", "rod")
    rod.wait(9.4)
    rod.let_go()

    piston = Hold("piston", start["piston"], {helper_right: _facing(millimetres(28), 90)}, 8.3)
    target = aim("piston", millimetres())
    piston.move(millimetres(z=200) @ piston.pose, 9.2)
    piston.move(millimetres(z=60) @ target, 10.3)
    piston.move(target, 11.5)

    pin = Hold("pin", start["pin"], {right: _facing(millimetres(y=-size.PIN_LENGTH / 2), 10)}, 10.3)
    target = aim("pin", millimetres(y=size.PIN_LENGTH / 2))
    pin.move(millimetres(z=140) @ pin.pose, 11.0)
    pin.move(millimetres(y=-75) @ target, 12.3)
    pin.move(target, 14.2)
    pin.wait(14.4)
    pin.let_go()
    piston.wait(14.4)
    piston.move(seat["piston"], 14.9)
    right.wait(14.9)
    right.act("unfreeze", "rod")

    sides = {right: _facing(millimetres(-48, 0, 55), -60), helper_left: _facing(millimetres(48, 0, 55), 60)}
    cylinder = Hold("cylinder", start["cylinder"], sides, 15.6)
    target = aim("cylinder", millimetres(), upright=True)
    cylinder.move(millimetres(z=290) @ cylinder.pose, 16.7)
    cylinder.move(millimetres(z=112) @ target, 17.9)
    cylinder.move(millimetres(z=66) @ target, 19.0)
    piston.wait(19.0)
    piston.let_go()
    cylinder.move(target, 20.4)
    cylinder.wait(20.6)
    cylinder.let_go()

    right.go(seat["crankshaft"] @ HANDLE, CRANKING_FROM)
    # One spring leaves the handle free to turn in the hand.
    right.grip("crankshaft", springs=1)
    crankshaft.wait(CRANKING_FROM)
    crankshaft.let_go()
    for hand in (left, helper_left, helper_right):
        hand.go(hand.home, hand.time + 0.8)
    return hands


def turn_crank(hand: Hand, turns: int) -> None:
    """Take the handle from top dead centre through `turns` and a half, and let go."""
    total = turns + 0.5
    speed = min(TOP_SPEED, max(0.8, total / 4))
    seconds = round(total / speed + RUN_UP, 2)

    def run_up(time: float) -> float:
        return min(time, RUN_UP) ** 2 / (2 * RUN_UP) + max(0.0, time - RUN_UP)

    def at_handle(share: float) -> Pose:
        time, whole = share * seconds, seconds - RUN_UP
        done = run_up(time) / whole if share < 0.5 else 1 - run_up(seconds - time) / whole
        return Pose((size.assembled_poses(math.tau * total * done)["crankshaft"] @ HANDLE).position)

    hand.follow(at_handle, hand.time + seconds)
    hand.wait(hand.time + 0.6)
    hand.let_go()
    hand.go(hand.home, hand.time + 0.6)


def finished_rows(hands: dict[str, Hand]) -> list[HandRow]:
    return sorted((row for hand in hands.values() for row in hand.rows), key=lambda row: row.time)


def _facing(place: Pose, heading: float) -> Pose:
    """A level hand that points `heading` degrees to the left of forward."""
    return Pose(place.position, from_rotation_vector((0.0, 0.0, math.radians(heading))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the hands that assemble the engine as a hands file.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--turns", type=int, default=2, help=f"whole turns of the crank, 0 to {MAX_TURNS}")
    options = parser.parse_args()
    if not 0 <= options.turns <= MAX_TURNS:
        parser.error(f"--turns is {options.turns}. Use 0 to {MAX_TURNS}.")
    try:
        write_hands(assembly_rows(options.seed, options.turns), options.file)
    except WorkbenchError as error:
        parser.error(str(error))
