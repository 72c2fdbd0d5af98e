import math
import random
import subprocess
import sys

import numpy as np
import pytest
from vrworkbench.library.scenes.engine.assembly import STAGES, assembly_rows
from vrworkbench.library.scenes.engine.choreography import Hand, misalignment

from vrworkbench.scene.hands import read_hands
from vrworkbench.scene.reading import read_scene
from vrworkbench.spatial.pose import IDENTITY


@pytest.fixture(scope="module")
def rows():
    return assembly_rows()


def held_at(rows, time):
    latest = {row.hand: row for row in rows if row.time <= time}
    return sorted(row.part for row in latest.values() if row.grip)


def test_a_seed_decides_the_rows(rows):
    assert assembly_rows(seed=0) == rows
    assert assembly_rows(seed=1)[10].pose != rows[10].pose


def test_the_rows_make_a_hands_file(rows, tmp_path):
    module = "vrworkbench.library.scenes.engine.assembly"
    subprocess.run([sys.executable, "-m", module, tmp_path / "hands.csv"], check=True)
    read = read_hands(tmp_path / "hands.csv", [part.name for part in read_scene("engine").parts])
    assert [(row.time, row.hand, row.grip, row.action) for row in read] == [
        (row.time, row.hand, row.grip, row.action) for row in rows
    ]
    assert 20 <= read[-1].time <= 30


def test_hands_hold_something_at_every_stage(rows):
    assert {name: held_at(rows, time) for name, time in STAGES} == {
        "crankshaft": ["crankshaft", "crankshaft"],
        "rod": ["crankshaft", "rod"],
        "pin": ["crankshaft", "pin", "piston"],
        "cylinder": ["crankshaft", "cylinder", "cylinder", "piston"],
        "running": ["crankshaft"],
    }
    assert held_at(rows, math.inf) == []


@pytest.mark.parametrize("turns", [0, 2, 100])
def test_no_hand_jumps(turns):
    rows = assembly_rows(turns=turns)
    for hand in {row.hand for row in rows}:
        track = np.array([(row.time, *row.pose.position) for row in rows if row.hand == hand])
        steps = np.diff(track, axis=0)
        assert (np.linalg.norm(steps[:, 1:], axis=1) / steps[:, 0]).max() < 1.2


def test_a_still_hand_trembles_by_three_tenths_of_a_millimetre():
    hand = Hand("left", IDENTITY, random.Random(3))
    hand.wait(30)
    assert math.sqrt(np.mean([math.hypot(*row.pose.position) ** 2 for row in hand.rows])) == pytest.approx(
        0.0003, rel=0.05
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_tip_is_a_millimetre_and_two_degrees_off_the_axis(seed):
    tip = (0.0, 0.1, 0.0)
    error = misalignment(random.Random(seed), (0.0, 1.0, 0.0), tip)
    x, y, z = error.apply(tip)
    assert (math.hypot(x, z), y) == pytest.approx((0.001, 0.1))
    assert math.degrees(math.acos(error.turn((0.0, 1.0, 0.0))[1])) == pytest.approx(2)
