import math

import numpy as np
import pytest
from support.pictures import block, scenery_of

from vrworkbench.protocol.events import PartAdded, PartFrozen, PartRemoved, PartRested, Rejoined
from vrworkbench.protocol.snapshot import Snapshot
from vrworkbench.proxies.playout import JitterBuffer
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.spatial.pose import Pose

CUBE = (0.1, 0.1, 0.1)


def snapshot(step, rows):
    poses = [(*row, 0, 0, 0, 1)[:7] for row in rows.values()]
    return Snapshot(step, np.array(list(rows), "<i4").tobytes(), np.array(poses, "<f8").tobytes())


def two_cubes(**options):
    scenery = scenery_of(block("a", (0, 0, 0), CUBE), block("b", (0, 1, 0), CUBE))
    return Proxies(scenery, lambda part: (scenery_of(part).meshes[0], None), **options)


def test_steady_motion_stays_steady_under_jitter():
    proxies, random = two_cubes(delay=0.04), np.random.default_rng(1)
    arrivals = [(step / 1000 + random.uniform(0, 0.015), step) for step in range(0, 3000, 16)]
    shown = []
    for now in np.arange(0, 3, 1 / 90):
        while arrivals and arrivals[0][0] <= now:
            arrived, step = arrivals.pop(0)
            proxies.receive(snapshot(step, {0: (step / 1000, 0, 0)}), arrived)
        proxies.advance(now)
        shown.append(proxies.poses[0, 0])
    speeds = np.diff(shown)[90:] * 90
    assert speeds.min() > 0.6
    assert speeds.max() < 1.4
    assert proxies.poses[1, :3].tolist() == [0, 1, 0]


def test_turning_takes_the_short_way_whatever_the_quaternions_signs():
    proxies = two_cubes(delay=0.005)
    proxies.receive(snapshot(0, {0: (0, 0, 0)}), 0.0)
    proxies.receive(snapshot(10, {0: (0, 0, 0, 0, 0, -math.sin(0.2), -math.cos(0.2))}), 0.01)
    proxies.advance(0.01)
    assert proxies.poses[0, 3:] == pytest.approx([0, 0, math.sin(0.1), math.cos(0.1)])


def test_a_silent_simulation_leaves_parts_at_their_last_pose():
    proxies = two_cubes()
    proxies.receive(snapshot(0, {0: (0, 0, 0)}), 0.0)
    proxies.receive(snapshot(4, {0: (1, 0, 0)}), 0.004)
    proxies.advance(5.0)
    assert proxies.poses[0, 0] == 1


@pytest.mark.parametrize("event_first", [True, False])
@pytest.mark.parametrize(("snapshot_step", "expected"), [(90, 2), (110, 1)])
def test_the_later_of_a_rest_and_a_snapshot_wins_in_either_order(event_first, snapshot_step, expected):
    proxies = two_cubes()
    arrivals = [
        lambda: proxies.apply([PartRested(0, 100, Pose((2.0, 0.0, 0.0)))]),
        lambda: proxies.receive(snapshot(snapshot_step, {0: (1, 0, 0)}), 0.0),
    ]
    for arrive in arrivals if event_first else reversed(arrivals):
        arrive()
    proxies.receive(snapshot(200, {}), 0.1)
    proxies.advance(1.0)
    assert proxies.poses[0, 0] == expected


def test_parts_come_and_go():
    proxies = two_cubes()
    proxies.receive(snapshot(4, {1: (0, 2, 0), 2: (9, 9, 9)}), 0.0)  # ahead of the event
    proxies.apply([PartAdded(2, block("c", (5, 0, 0), CUBE)), PartRemoved(0), PartFrozen(1, True)])
    proxies.receive(snapshot(8, {2: (5, 0, -1)}), 0.004)
    proxies.catch_up()
    report = proxies.report()
    assert list(report) == ["b", "c"]
    assert report["c"]["bounds"] == pytest.approx(np.array([[4.95, -0.05, -1.05], [5.05, 0.05, -0.95]]))
    assert proxies.frozen.tolist() == [False, True, False]
    assert proxies.picker.nearest((5, 0, -1), 0.01, proxies.poses, proxies.movable).id == 2


def test_a_jitter_buffer_finds_its_own_delay_and_keeps_motion_steady():
    proxies, random = two_cubes(playout=JitterBuffer()), np.random.default_rng(2)
    steps = np.arange(0, 8000, 16)
    arrived = np.maximum.accumulate(777 + steps / 1000 + random.uniform(0.03, 0.07, len(steps)))
    arrivals, shown, frames = list(zip(arrived, steps.tolist(), strict=True)), [], np.arange(0, 7.9, 1 / 90)
    for now in 777 + frames:
        while arrivals[0][0] <= now:
            step = arrivals.pop(0)[1]
            proxies.receive(snapshot(step, {0: (step / 1000, 0, 0)}), now)
        proxies.advance(now)
        shown.append(proxies.poses[0, 0])
    assert np.diff(shown)[90:] * 90 == pytest.approx(1, abs=0.051)
    assert (frames - shown)[90:].max() < 0.1


def test_rejoining_starts_the_state_afresh_even_at_an_earlier_step():
    proxies = two_cubes()
    proxies.apply([PartAdded(3, block("d", (5, 0, 0), CUBE)), PartRemoved(0), PartFrozen(1, True)])
    proxies.receive(snapshot(900, {1: (0, 2, 0)}), 0.9)
    proxies.advance(1.0)
    assert list(proxies.report()) == ["b", "d"]
    proxies.apply([Rejoined(), PartRested(1, 100, Pose((0.0, 3.0, 0.0)))])
    proxies.receive(snapshot(104, {0: (4, 0, 0)}), 2.0)
    proxies.advance(2.1)
    assert {name: part["position"] for name, part in proxies.report().items()} == {
        "a": [4, 0, 0],
        "b": [0, 3, 0],
    }
    assert not proxies.frozen.any()
