"""A snapped part that is driven into something slanted stays on its faces, and is never left stuck."""

import math

import numpy as np
import pytest
from pytest import approx
from support.aided import assert_flush, slab, snap_counts
from support.bench import FLOOR, WEIGHTLESS, Bench, at, cube

from vrworkbench.scene.model import Part
from vrworkbench.simulation.aids.leash import Leash

START = at(-0.02, 0.1, 0.08)


def on_the_floor(aid, *others):
    bench = Bench(cube(pose=START), FLOOR, *others, gravity=WEIGHTLESS, aid=aid)
    return bench.grab("cube", START).go(at(-0.02, 0.1, 0.024), 0.2, then=0.05)


@pytest.mark.parametrize("lean", [0.6, -0.6])
def test_a_slanted_wall_stops_it_on_both_faces_and_it_slides_freely_afterwards(lean):
    south = slab("south", np.zeros(3), (0, 1, 0))
    slanted = slab("slanted", np.array([0.1, 0, 0]), (-1, lean, 0))
    bench = on_the_floor("faces", south, slanted).go(at(0, 0.024, 0.027), 0.2, then=0.05)
    bench.go(at(0.15, 0.027, 0.027), 0.4, then=0.4)
    assert snap_counts(bench) == [1, 2]
    assert_flush(bench)
    assert_flush(bench, (0, -1, 0), normal=(0, 1, 0))
    assert bench.position("cube")[0] == approx(0.075 + min(lean, 0) * 0.05, abs=1e-4)
    bench.go(at(-0.05, 0.027, 0.027), 0.2)
    assert bench.position("cube")[0] == approx(-0.05, abs=1e-4)


@pytest.mark.parametrize("aid", ["faces", "plane"])
def test_it_does_not_climb_a_low_ball_until_the_hand_lifts_it(aid):
    ball = Part("ball", sphere=0.05, pose=at(0.08, 0.1, -0.04), fixed=True)
    bench = on_the_floor(aid, ball).go(at(0.08, 0.1, 0.027), 0.3, then=0.5)
    assert_flush(bench)
    bench.go(at(0.08, 0.1, 0.08), 0.2)
    assert bench.position("cube") == approx([0.08, 0.1, 0.08], abs=1e-4)


@pytest.mark.parametrize("aid", ["faces", "plane"])
def test_it_still_shoves_a_heavy_loose_part(aid):
    block = Part("block", box=(0.08, 0.08, 0.08), pose=at(0.09, 0.1, 0.04))
    bench = Bench(cube(pose=START), FLOOR, block, gravity=(0, 0, -9.81), aid=aid).grab("cube", START)
    bench.go(at(-0.02, 0.1, 0.024), 0.2, then=0.05).go(at(0.12, 0.1, 0.027), 0.5, then=0.3)
    assert bench.position("block")[0] > 0.14


def test_a_leash_that_does_not_bring_the_faces_together_is_let_out():
    leash, lengths = Leash(), []
    for error in [0] + [1e-4] * 100:
        leash.check(error, lag=0.02, speed=0, shoving=lambda: False)
        lengths.append(leash.length)
    assert min(lengths) < 1e-3
    assert lengths[-30:] == [math.inf] * 30
