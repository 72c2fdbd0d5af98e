import numpy as np
import pytest
from support.bench import at

from vrworkbench.errors import InputError
from vrworkbench.protocol import limits
from vrworkbench.protocol.commands import Grab, MoveHand, Release
from vrworkbench.server.peers import MAX_HOLD, Peer


def peer(role="guest"):
    made = Peer(None, b"", role, 0.0)
    made.person = "ann"
    return made


def carried_out(made, arrivals):
    """The step at which each (arrival, sent) comes due."""
    steps, waiting = [], list(arrivals)
    for step in range(6000):
        while waiting and waiting[0][0] <= step / 1000:
            made.wait([MoveHand("right", at())], waiting.pop(0)[1], step / 1000)
        steps += [step for _ in made.due(step / 1000)]
    return np.array(steps)


def test_commands_get_back_the_spacing_that_jitter_took_whatever_the_clocks_offset():
    sent = np.arange(0, 5, 0.016)
    arrived = np.maximum.accumulate(sent + np.random.default_rng(0).uniform(0.03, 0.07, len(sent)))
    steps = carried_out(peer(), zip(arrived, sent + 12345.6, strict=True))
    assert np.diff(arrived).std() > 0.01
    assert np.diff(steps)[30:].std() < 1.5
    assert (steps / 1000 - sent).max() < 0.072


def test_one_late_command_does_not_hold_the_rest_for_long_and_the_host_is_never_held():
    sent = np.arange(0, 2, 0.016)
    arrived = np.where(sent < 1, 1.0, sent)
    assert (carried_out(peer(), zip(arrived, sent, strict=True)) / 1000 - arrived).max() <= MAX_HOLD + 0.002
    assert (carried_out(peer("owner"), zip(arrived, sent, strict=True)) / 1000 - arrived).max() <= 0.0011


def test_a_guest_has_so_many_hands_and_all_let_go_gently():
    made = peer()
    for number in range(limits.MAX_GUEST_HANDS):
        made.own(Grab(f"{number:02}", at()))
    with pytest.raises(InputError, match="32 hands"):
        made.own(Grab("one more", at()))
    made.own(Release("00"))
    assert made.let_go() == [Release(f"ann/{number:02}", True) for number in range(1, limits.MAX_GUEST_HANDS)]


def test_the_allowance_refills_and_a_pause_of_the_hosts_is_not_held_against_a_guest():
    made = peer()
    for tenth in range(1, 100):
        made.hear(tenth / 10)
        made.spend(0.099 * limits.ALLOWANCE_RATE)
    made.hear(20.0)
    with pytest.raises(InputError):
        made.spend(2.1 * limits.ALLOWANCE_RATE)
