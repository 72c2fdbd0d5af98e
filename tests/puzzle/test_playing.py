from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.bench import at
from support.puzzles import SQUARE_TURNS, Game, LiveHands, misaimed, puzzle_text, write_files

from vrworkbench.protocol.commands import Grab, MoveHand, Redo, Undo
from vrworkbench.puzzle.guiding import Guide
from vrworkbench.puzzle.solving import solving_rows
from vrworkbench.puzzle.steering import Steering
from vrworkbench.puzzle.table import EDGE
from vrworkbench.puzzle.wood import wooden
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.scripted import ScriptedHands

PAIR = [("Bar", [(0, 0, 0), (1, 0, 0), (2, 0, 0)]), ("Bar", [(0, 1, 0), (1, 1, 0), (2, 1, 0)])]


@pytest.fixture
def pair(tmp_path):
    with closing(Game(write_files(tmp_path, puzzle_text(PAIR)))) as game:
        yield game


def solve(game):
    script = ScriptedHands(solving_rows(game.puzzle, game.scene))
    return game.wait(script.duration, script)


def bring(game, offset, twist=0):
    """Carry the second bar over, and set it down at an offset, in cube edges, from the first."""
    start, target = game.grab(1), np.add(game.poses()[0].position, np.multiply(offset, EDGE))
    game.go(at(*start.position[:2], 0.1), 0.3, then=0).go(at(*target[:2], 0.1, (0, 0, twist)), 0.5)
    return game.go(at(*target, (0, 0, twist)), 0.3)


def unguided(pose):
    return pose


def relative(game):
    first, second = game.poses()
    return first.inverse() @ second


@pytest.mark.parametrize("name", ["soma", "stairs"])
def test_scripted_hands_solve_it_and_one_hand_lifts_and_tilts_the_whole(name):
    with closing(Game(name)) as game:
        assert game.fault()
        assert solve(game).fault() == ""
        assert game.joints.snaps == len(game.names) - 1
        game.grab(0)
        game.go(at(0, 0, 0.25), 0.5).go(at(0, 0, 0.25, (70, 30, 10)), 0.6)
        assert min(pose.position[2] for pose in game.poses()) > 0.1
        assert game.fault() == ""


def test_a_piece_let_go_nearly_in_place_snaps_exactly(pair):
    bring(pair, (0.15, 1.12, 0), twist=3)
    assert pair.joints.snaps == 0
    pair.release()
    assert pair.joints.snaps == 1
    assert relative(pair).row() == pytest.approx((0, EDGE, 0, 0, 0, 0, 1), abs=1e-4)


@pytest.mark.parametrize(("offset", "twist"), [((0.5, 1.05, 0), 0), ((0, 2, 0), 0), ((0, 1.4, 0), 25)])
def test_a_piece_that_is_not_square_against_another_stays_loose(pair, offset, twist):
    assert bring(pair, offset, twist).release().joints.snaps == 0


def test_collision_cubes_are_smaller_than_they_look(pair):
    bring(pair, (0, 1.3, 0))
    pair.go(Pose(pair.poses()[0].apply((0, 0.5 * EDGE, 0))), 0.6)
    assert relative(pair).position[1] / EDGE == pytest.approx(0.96, abs=0.005)
    assert pair.poses()[0].position[2] / EDGE == pytest.approx(0.5, abs=0.005)


def test_two_hands_pull_a_group_apart(pair):
    solve(pair).grab(0, "b")
    hand = pair.grab(1)
    pair.go(at(*hand.position[:2], 0.25), 0.6).release("b")
    assert pair.joints.group(0) == [0]
    assert [round(pose.position[2], 2) for pose in pair.poses()] == [0.02, 0.25]


def test_a_piece_taken_out_leaves_its_group_behind_and_can_be_put_back(pair):
    hand = solve(pair).grab(1)
    pair.send(*pair.joints.free(1)).wait(0.3).go(at(*hand.position[:2], 0.2), 0.4)
    assert pair.poses()[0].position[2] < 0.021
    assert pair.go(hand, 0.4).release().joints.group(0) == [0, 1]


def test_turn_steps_square_a_piece_and_then_turn_it_45_degrees_at_a_time():
    steps, hand, piece = Steering(45), at(turn=(20, 50, 0)), at(turn=(4, 0, 7))

    def piece_turn(commands):
        return Rotation.from_quat((commands[-1].pose @ hand.inverse() @ piece).rotation)

    assert piece_turn(steps.revise([Grab("a", hand)], piece, True, unguided)).magnitude() < 1e-6
    seen = set()
    for angle in range(0, 130, 3):
        moved = steps.revise([MoveHand("a", at(1, turn=(0, 0, angle)) @ hand)], piece, True, unguided)
        assert moved[0].pose.position == pytest.approx((1, 0, 0))
        seen.add(tuple(piece_turn(moved).as_rotvec(degrees=True).round(4) + 0))
    assert seen == {(0, 0, angle) for angle in (0, 45, 90, 135)}
    for square in SQUARE_TURNS:
        turned = Pose.from_row([0, 0, 0, *square.as_quat()]) @ hand
        assert (
            piece_turn(steps.revise([MoveHand("a", turned)], piece, True, unguided)) * square.inv()
        ).magnitude() < 1e-6
    free = steps.revise([MoveHand("a", at(turn=(9, 0, 0)))], piece, False, unguided)
    assert free[0].pose.row() == pytest.approx(at(turn=(9, 0, 0)).row())


def test_the_wood_is_checkered_and_faces_outward():
    mesh = wooden([((x, 0, 0), (200, 150, 100)) for x in range(3)], 1.0)
    corners = mesh.vertices[mesh.faces]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(3, abs=0.04)
    dark, light, again = mesh.face_colors.reshape(3, -1).mean(axis=1)
    assert light > 1.25 * max(dark, again)


def test_undo_takes_back_a_snap_and_redo_makes_it_again(pair):
    bring(pair, (0.1, 1.1, 0)).release()
    pair.send(Undo()).wait(0.6)
    assert pair.joints.group(0) == [0]
    assert pair.poses()[1].position == pytest.approx(pair.scene.parts[1].pose.position, abs=1e-3)
    pair.send(Redo()).wait(0.6)
    assert (pair.joints.group(0), pair.fault()) == ([0, 1], "")


def test_the_guide_acts_only_near_a_square_neighbour_and_never_jumps(pair):
    guide, poses = Guide(pair.puzzle), [at(1, 2, 3, (10, 20, 30))]

    def aimed(x, y, twist=0):
        seen = poses[0].inverse() @ guide.aim(
            1, poses[0] @ at(x * EDGE, y * EDGE, 0, (twist, 0, 0)), poses, [0]
        )
        return np.array(seen.row()) / (*[EDGE] * 3, 1, 1, 1, 1)

    assert aimed(0.2, 1.2, 8) == pytest.approx((0, 1, 0, 0, 0, 0, 1))
    assert aimed(0.2, 3.2)[:2] == pytest.approx((0.2, 3.2))
    assert aimed(0.2, 1.2, 20)[:2] == pytest.approx((0.2, 1.2))
    assert np.abs(np.diff([aimed(x, 1)[0] for x in np.arange(0, 2, 0.02)])).max() < 0.041


def test_guided_hands_solve_it_though_they_are_a_tenth_of_a_cube_out():
    with closing(Game("stairs")) as game:
        script = LiveHands(game, misaimed(solving_rows(game.puzzle, game.scene), 0.1, 3, seed=0))
        assert game.wait(script.duration, script).fault() == ""
