import math

import pytest
from support.pictures import block, scenery_of

from vrworkbench.protocol.commands import Release
from vrworkbench.protocol.events import PartRemoved
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.scene.model import Placement
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.inputs import HandInput
from vrworkbench.tools.spring_hand import SpringHand

GRIP = frozenset({"grip"})
# The world is turned a quarter about z and magnified ten times, so its (0.1, 0, 0) is at (0, 1, 1).
PLACEMENT = Placement((0, 0, 1), (0, 0, math.sqrt(0.5), math.sqrt(0.5)), 10)


@pytest.fixture
def proxies():
    return Proxies(scenery_of(block("cube", (0.1, 0, 0), (0.01, 0.01, 0.01))))


def wand(height, buttons=frozenset()):
    return HandInput("wand", Pose((0, 1, height)), buttons)


def test_reach_is_in_the_room_and_commands_are_in_the_world(proxies):
    tool = SpringHand("wand", proxies)
    assert tool.update(wand(1.2, GRIP), PLACEMENT, 0.00) == []
    assert tool.update(wand(1.1, GRIP), PLACEMENT, 0.01) == []  # a closed hand picks nothing up
    assert tool.near == 0
    tool.update(wand(1.1), PLACEMENT, 0.02)
    (grab,) = tool.update(wand(1.1, GRIP), PLACEMENT, 0.03)
    assert (grab.part, grab.pose.position) == ("cube", pytest.approx((0.1, 0, 0.01)))
    (move,) = tool.update(wand(1.3, GRIP), PLACEMENT, 0.05)
    assert (*move.pose.position, move.glide) == pytest.approx((0.1, 0, 0.03, 0.02))


def test_a_lost_hand_lets_go_gently(proxies):
    tool = SpringHand("wand", proxies)
    tool.update(wand(1, GRIP), PLACEMENT, 0)
    assert tool.update(HandInput("wand", None), PLACEMENT, 0) == [Release("wand", gentle=True)]
    assert tool.update(HandInput("wand", None), PLACEMENT, 0) == []


def test_a_removed_part_leaves_the_hand_open(proxies):
    tool = SpringHand("wand", proxies)
    tool.update(wand(1, GRIP), PLACEMENT, 0)
    proxies.apply([PartRemoved(0)])
    tool.update(wand(1, GRIP), PLACEMENT, 0)
    assert tool.held is None


def test_one_button_goes_through_the_numbers_of_springs(proxies):
    tool, counts = SpringHand("wand", proxies), []
    for _ in range(5):
        tool.update(wand(2, frozenset({"springs"})), PLACEMENT, 0)
        tool.update(wand(2), PLACEMENT, 0)
        counts.append(tool.springs)
    assert counts == [8, 1, 2, 3, 4]
