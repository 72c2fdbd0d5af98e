import pytest
from support.bench import at

from vrworkbench.protocol.commands import MoveHand, Release
from vrworkbench.transport.thinning import Thinner


def test_fast_samples_go_out_at_about_60_hz_and_cover_the_same_time_and_way():
    thinner, sent = Thinner(), []
    for sample in range(1, 1000):
        sent += thinner.pass_on([MoveHand(hand, at(sample), 0.001) for hand in "ab"], sample / 1000)
    sent += thinner.pass_on([], 1.05)
    moves = [move for move in sent if move.hand == "a"]
    assert 60 <= len(moves) == len(sent) / 2 <= 70
    assert (sum(move.glide for move in moves), moves[-1].pose) == (pytest.approx(0.999), at(999))


def test_nothing_overtakes_a_move_that_was_kept_back_and_slow_samples_are_not_kept():
    thinner, first, second = Thinner(), MoveHand("a", at(1), 0.004), MoveHand("a", at(2), 0.004)
    assert (thinner.pass_on([first], 0.0), thinner.pass_on([second], 0.004)) == ([first], [])
    assert thinner.pass_on([Release("a")], 0.005) == [second, Release("a")]
    others = [MoveHand("a", at(3)), MoveHand("a", at(4), 0.02)]
    assert thinner.pass_on(others, 0.006) == others
