"""Grabbing the world, flying, and the ray."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.pictures import block, scenery_of

from vrworkbench.protocol.commands import Grab, MoveHand, Release
from vrworkbench.proxies.placement import Stage, to_room, to_world
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.scene.model import Placement
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.inputs import HandInput
from vrworkbench.tools.navigation import Navigation
from vrworkbench.tools.spring_hand import SpringHand

HOME = Placement((0.1, 0.2, 0.3), scale=2.0)


def hand(position, *buttons, name="right", turn=(0, 0, 0), **axes):
    rotation = tuple(Rotation.from_euler("xyz", turn, degrees=True).as_quat())
    return HandInput(name, Pose(position, rotation), frozenset(buttons), axes)


def play(*frames, tilt=False):
    navigation = Navigation(stage := Stage(HOME), tilt)
    for number, hands in enumerate(frames):
        navigation.update(hands, 0.05 * number)
    return stage


def carried(stage, point):
    """Where the bit of the world that was at this place in the room is now."""
    return to_room(stage.placement, to_world(HOME, Pose(point))).position


def test_one_hand_carries_and_turns_the_world_which_stays_level_unless_it_may_tilt():
    frames = [hand((1, 0, 0), "world")], [hand((1, 1, 1), "world", turn=(30, 0, 90))], [hand((5, 5, 5))]
    level, tilted = play(*frames), play(*frames, tilt=True)
    for stage in (level, tilted):
        assert carried(stage, (1, 0, 0)) == pytest.approx((1, 1, 1))
    assert carried(level, (1, 1, 1)) == pytest.approx((0, 1, 2))
    assert carried(tilted, (1, 0, 1)) == pytest.approx((1.5, 1, 1 + 0.75**0.5))
    level.go_home()
    assert (level.placement, level.jumps) == (HOME, 1)


def test_two_hands_each_keep_their_hold_as_they_scale_it():
    def both(left, right):
        return [hand(left, "world", name="left"), hand(right, "world")]

    stage = play(
        [hand((0.2, 0, 1), "world")], both((-0.2, 0, 1), (0.2, 0, 1)), both((0, -0.5, 2), (0, 0.7, 2))
    )
    assert stage.placement.scale == pytest.approx(6)
    assert carried(stage, (-0.2, 0, 1)) == pytest.approx((0, -0.5, 2))
    assert carried(stage, (0.2, 0, 1)) == pytest.approx((0, 0.7, 2))
    assert play(both((0, 0, 0), (0.2, 0, 0)), both((0.1, 0, 0), (0.1, 0, 0))).placement.scale == 2


def test_a_hand_that_is_lost_and_found_elsewhere_does_not_drag_the_world():
    assert (
        play([hand((0, 0, 0), "world")], [HandInput("right", None)], [hand((3, 0, 0), "world")]).placement
        == HOME
    )


def test_the_stick_flies_where_the_wand_points_and_turns_about_it():
    assert carried(play(*[[hand((0, 0, 1), turn=(0, 0, 90), y=1)]] * 21), (0, 0, 0)) == pytest.approx(
        (1, 0, 0)
    )
    # Turning to the right brings what was on the right to the front.
    assert carried(play(*[[hand((1, 0, 1), x=1)]] * 31), (2, 0, 0)) == pytest.approx((1, 1, 0))
    assert play(*[[hand((0, 0, 1), x=0.1, y=-0.1)]] * 9).placement == HOME


def test_a_ray_takes_a_far_part_swings_it_and_reels_it_in():
    parts = (block("far", (0, 1.5, 0), (0.2,) * 3), block("post", (1, 0, 0), (0.2,) * 3, fixed=True))
    tool = SpringHand("right", Proxies(scenery_of(*parts, block("hidden", (2, 0, 0), (0.2,) * 3))))
    clock = iter(np.arange(1, 9, 0.1).tolist())

    def work(*buttons, **more):
        return tool.update(hand((0, 0, 0), *buttons, **more), Placement(scale=2.0), next(clock))

    assert work("grip") == work() == work("ray", "grip", turn=(0, 0, -90)) == []
    assert tool.ray[1] == pytest.approx((0.9, 0, 0), abs=1e-5)
    assert (work("ray"), tool.near) == ([], 0)
    (grab,) = work("ray", "grip")
    assert (type(grab), grab.part, grab.pose.position) == (Grab, "far", pytest.approx((0, 1.4, 0), abs=1e-5))
    (move,) = work("grip", turn=(90, 0, 0))
    assert (type(move), move.pose.position) == (MoveHand, pytest.approx((0, 0, 1.4), abs=1e-5))
    assert work("grip", turn=(90, 0, 0), y=-1)[0].pose.position == pytest.approx((0, 0, 1.35), abs=1e-5)
    assert work()[-1] == Release("right")
    work()
    assert (tool.ray, tool.pose.position) == (None, (0, 0, 0))
