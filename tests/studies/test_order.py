from collections import Counter
from itertools import pairwise

import pytest
from support.studying import results_of

from vrworkbench.studies.order import balanced_order, order_count, trials_of


@pytest.mark.parametrize("blocks", range(1, 12))
def test_each_block_comes_in_each_place_and_after_each_other_equally_often(blocks):
    orders = [balanced_order(blocks, row) for row in range(order_count(blocks))]
    assert all(sorted(order) == list(range(blocks)) for order in orders)
    places = Counter(pair for order in orders for pair in enumerate(order))
    follows = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), len(follows)) == (blocks**2, blocks * (blocks - 1))
    assert len({*places.values(), *follows.values()}) == 1
    assert balanced_order(blocks, len(orders) + 1) == orders[1 % len(orders)]


def test_a_block_opens_with_practice_and_each_round_holds_every_level(tmp_path):
    study = results_of(tmp_path, levels=[0.004, 0.003, 0.002], practice=2, repetitions=4).study
    trials = trials_of(study, 3)
    assert [trial.number for trial in trials] == list(range(1, 9 * 14 + 1))
    for first in range(0, len(trials), 14):
        block = trials[first : first + 14]
        assert [trial.phase for trial in block] == ["practice"] * 2 + ["trial"] * 12
        assert len({(trial.block, trial.condition["task"], trial.condition["mode"]) for trial in block}) == 1
        rounds = Counter((trial.repetition, trial.condition["level"]) for trial in block[2:])
        assert len(rounds) == 12
    assert (
        len({tuple(trial.condition["level"] for trial in trials[at : at + 3]) for at in range(2, 126, 14)})
        > 1
    )
    assert trials == trials_of(study, 3) != trials_of(study, 4)


def test_the_order_may_be_as_listed_or_random(tmp_path):
    def order(participant, **keys):
        study = results_of(tmp_path, "threshold", **keys).study
        return [trial.condition["threshold"] for trial in trials_of(study, participant)]

    assert order(1, order="listed") == order(2, order="listed") == sorted(order(1), reverse=True)
    shuffled = [order(1, order="random"), order(2, order="random"), order(1, order="random", seed=2)]
    assert len(set(map(tuple, shuffled))) == 3
    assert len({tuple(sorted(each)) for each in shuffled}) == 1
