import math

import msgspec
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vrworkbench.protocol.commands import MoveHand, Release
from vrworkbench.protocol.moves import Moves, packed_moves
from vrworkbench.protocol.session import Commands, StationMessage
from vrworkbench.spatial.pose import Pose


def test_packed_moves_are_small_and_lose_under_a_micrometre():
    random = np.random.default_rng(3)
    rotations = Rotation.random(50, rng=random)
    moves = [
        MoveHand(f"hand {number}", Pose(tuple(random.uniform(-9, 9, 3).tolist()), tuple(rotation)), 1 / 60)
        for number, rotation in enumerate(rotations.as_quat().tolist())
    ]
    content = msgspec.msgpack.encode(packed_moves(1.0, moves))
    assert len(content) < 0.4 * len(msgspec.msgpack.encode(Commands(1.0, moves)))
    back = msgspec.msgpack.decode(content, type=StationMessage).commands()
    assert [move.hand for move in back] == [move.hand for move in moves]
    assert max(math.dist(a.pose.position, b.pose.position) for a, b in zip(back, moves, strict=True)) < 1e-6
    errors = Rotation.from_quat([move.pose.rotation for move in back]) * rotations.inv()
    assert np.degrees(errors.magnitude()).max() < 0.004


@pytest.mark.parametrize(
    "command",
    [
        Release("right"),
        MoveHand("right", Pose((2000.0, 0.0, 0.0)), 0.01),
        MoveHand("right", Pose((math.nan, 0.0, 0.0)), 0.01),
        MoveHand("right", Pose((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 5.0)), 0.01),
        MoveHand("right", Pose((0.0, 0.0, 0.0)), 1e300),
    ],
)
def test_what_packing_would_harm_goes_as_it_is(command):
    assert packed_moves(1.0, [MoveHand("left", Pose((0.0, 0.0, 0.0)), 0.01), command]) is None


def test_moves_of_the_wrong_length_are_malformed():
    with pytest.raises(msgspec.ValidationError):
        msgspec.msgpack.decode(msgspec.msgpack.encode(["Moves", 1.0, ["a"], b"123"]), type=Moves)
