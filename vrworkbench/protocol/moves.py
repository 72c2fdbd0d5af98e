"""A guest's hand samples in a third of the bytes. They are most of what it sends."""

import math
import struct
from collections.abc import Sequence
from typing import Annotated

import msgspec

from vrworkbench.protocol.commands import Command, MoveHand
from vrworkbench.spatial.pose import Pose

_MOVE = struct.Struct("<3f4hf")  # position, rotation, glide
_UNIT = 32767
_FARTHEST = 16.0  # metres, up to which single precision is good to a micrometre


class Moves(msgspec.Struct, frozen=True, tag=True, array_like=True):
    """`Commands` that are all `MoveHand`."""

    sent: Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
    hands: list[str]
    packed: bytes

    def __post_init__(self) -> None:
        if len(self.packed) != len(self.hands) * _MOVE.size:
            raise ValueError("each hand needs one move")

    def commands(self) -> list[Command]:
        return [
            MoveHand(hand, Pose((x, y, z), (qx / _UNIT, qy / _UNIT, qz / _UNIT, qw / _UNIT)), glide)
            for hand, (x, y, z, qx, qy, qz, qw, glide) in zip(
                self.hands, _MOVE.iter_unpack(self.packed), strict=True
            )
        ]


def packed_moves(sent: float, commands: Sequence[Command]) -> Moves | None:
    """None if there is another command among them, or a move that packing would harm."""
    hands, packed = [], b""
    for move in commands:
        if not (
            isinstance(move, MoveHand)
            and math.hypot(*move.pose.position) < _FARTHEST
            and abs(math.hypot(*move.pose.rotation) - 1) < 1e-6
            and 0 < move.glide < 10
        ):
            return None
        hands.append(move.hand)
        rotation = (round(value * _UNIT) for value in move.pose.rotation)
        packed += _MOVE.pack(*move.pose.position, *rotation, move.glide)
    return Moves(sent, hands, packed)
