import pytest

from vrworkbench.proxies.playout import FixedDelay


def test_the_step_is_finite_before_the_first_snapshot_and_after_a_restart():
    playout = FixedDelay(0.01)
    assert playout.step(50.0) == 0
    playout.observe(2000, 50.0)
    assert playout.step(50.5) == pytest.approx(2490)
    playout.restart()
    assert playout.step(51.0) == 0
