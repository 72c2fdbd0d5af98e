import gc
import math
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx
from support.bench import FLOOR, Bench, at, cube

from vrworkbench.physics import world
from vrworkbench.protocol import commands as ask
from vrworkbench.protocol.events import Notice
from vrworkbench.scene.model import Mate, Part, Placement
from vrworkbench.spatial.pose import Pose

HOST = Part("host", box=(0.1, 0.1, 0.04), pose=at(z=0.02))
PIN = Part("pin", box=(0.01, 0.01, 0.06), pose=at(z=0.03))
BORE = Mate("bore", "cylindrical", ("host", "pin"), (at(z=0.01), at()), travel=(0, 0.04))
NAN = Pose((math.nan, 0, 0))


def romp(seed, jig=False, moves=40):
    """Any command at any time, on a scene with stacks, twins and mates."""
    random = np.random.default_rng(seed)
    lid = cube("lid", 0.02, at(0.03, 0.03, 0.05))
    parts = [
        HOST,
        PIN,
        replace(PIN, name="twin", pose=at(0.2, 0, 0.03)),
        lid,
        cube("heavy", 0.1, at(-0.2, 0, 0.05)),
    ]
    seat = Mate("seat", "fixed", ("host", "lid"), (at(0.03, 0.03, 0.03), at()), travel=(0, 0.01))
    bench = Bench(replace(FLOOR, finish="bench"), *parts, mates=(BORE, seat), jig=jig)
    for _ in range(moves):
        part, hand = parts[random.integers(len(parts))], str(random.choice(["a/1", "a/2", "b/1"]))
        near = at(*np.add(part.pose.position, random.normal(0, 0.04, 3)), random.normal(0, 20, 3))
        grab = ask.Grab(hand, near, part.name, int(random.choice([1, 2, 3, 4, 8])))
        move = ask.MoveHand(hand, near, float(random.uniform(0, 0.1)))
        options = [
            *[
                grab,
                grab,
                grab,
                move,
                move,
                move,
                move,
                ask.Release(hand),
                ask.Release(hand),
                ask.Relax(hand),
            ],
            *[ask.Freeze(part.name, bool(random.integers(2))), ask.Undo(hand[0]), ask.Redo(hand[0])],
            *[ask.SendHome(part.name), ask.RemovePart(part.name), ask.AddPart(part), ask.AddPart(part)],
            *[ask.RemoveMate("bore"), ask.AddMate(BORE), ask.AddMate(seat)],
        ]
        bench.send(*(options[index] for index in random.integers(len(options), size=3)))
        bench.wait(random.choice([0.001, 0.02, 0.1]))
        assert np.abs(bench.simulation.snapshot().poses()).max(initial=0) < 3
    return bench.simulation.state_hash()


@pytest.mark.parametrize("jig", [False, True])
@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 60))]
)
def test_any_commands_give_a_sane_state_and_the_same_one_twice(seed, jig):
    assert romp(seed, jig) == romp(seed, jig)


def test_other_commands_give_another_hash():
    assert romp(0, moves=10) != romp(1, moves=10)


@pytest.mark.parametrize(
    ("command", "text"),
    [
        (ask.MoveHand("a", NAN), 'hand "a": its position'),
        (ask.MoveHand("a", Pose(rotation=(0, 0, 0, 0))), 'hand "a": its rotation'),
        (ask.MoveHand("a", at(), math.inf), 'hand "a": its glide'),
        (ask.Grab("b", at(), "cube", springs=5), "Use one of: 1, 2, 3, 4, 8."),
        (ask.Grab("b", at(), "floor"), 'part "floor" is fixed'),
        (ask.Freeze("cubes"), 'unknown part "cubes". Use one of: floor, cube.'),
        (ask.AddPart(cube()), "duplicate name"),
        (ask.AddPart(cube("new", mass=math.nan)), 'part "new": its mass'),
        (ask.AddPart(Part("new")), "count of shapes"),
        (ask.AddPart(Part("new", mesh="/no/such.stl")), "such.stl"),
        (ask.AddMate(BORE), 'unknown part "host"'),
        (ask.AddMate(replace(BORE, parts=("floor", "cube"), travel=(1, 0))), "travel"),
        (ask.RemoveMate("bore"), 'unknown mate "bore"'),
    ],
)
def test_a_bad_command_gives_a_notice_and_changes_nothing(command, text):
    bench = Bench(FLOOR, cube(pose=at(z=0.2))).grab("cube", at()).send(command).wait(0.05)
    (notice,) = [event.text for event in bench.events if isinstance(event, Notice)]
    assert text in notice
    assert bench.position("cube") == approx([0, 0, 0.2], abs=1e-6)


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20


def test_memory_stays_flat_when_a_scene_is_loaded_many_times():
    def load(times):
        for _ in range(times):
            Bench(FLOOR, *(cube(str(n), pose=at(0.1 * n, 0, 0.025)) for n in range(30))).wait(0.002)
        return resident_megabytes()

    settled = load(10)
    assert load(60) - settled < 5


def test_the_engine_is_renewed_without_losing_the_scene(monkeypatch):
    monkeypatch.setattr(world, "MAX_WASTE", 30_000)
    bench = Bench(FLOOR, HOST, PIN, cube(pose=at(0.3, 0, 0.025)), mates=(BORE,))
    for lift in range(6):
        bench.grab("host", at()).go(at(0, 0.01, 0.002), 0.05, then=0.15).release().wait(0.1 * lift)
    assert bench.position("pin") == approx([0, 0.06, 0.03], abs=1e-3)
    assert bench.position("cube") == approx([0.3, 0, 0.025], abs=1e-4)
    assert bench.states("bore") == []


@pytest.mark.long
def test_memory_stays_flat_over_thousands_of_grabs():
    bench = Bench(FLOOR, HOST, PIN, mates=(BORE,))

    def grab(times):
        for _ in range(times):
            bench.grab("pin", at()).wait(0.001).release().wait(0.001).events.clear()
        return resident_megabytes()

    settled = grab(4000)
    assert grab(12000) - settled < 20


def test_a_huge_scene_handles_like_the_model_that_the_room_shows():
    host, pin = (replace(part, box=tuple(np.multiply(part.box, 1000))) for part in (HOST, PIN))
    bore = replace(BORE, frames=(at(z=10), at()), travel=(0, 40))
    parts = replace(host, pose=at(z=20), fixed=True), replace(pin, pose=at(z=30))
    bench = Bench(*parts, mates=(bore,), jig=True, placement=Placement(scale=0.001))
    bench.grab(None, at(z=50)).go(at(z=150), 0.5).go(at(30, 0, 150), 0.2)
    assert bench.position("pin") == approx([30, 0, 130], abs=0.01)
    assert bench.simulation.snapshot().poses()[0, :3] == approx([30, 0, 130], abs=0.01)
    bench.go(at(1, 0, 150), 0.2).go(at(1, 0, 50, (2, 0, 0)), 0.5).release().wait(0.3)
    assert bench.position("pin") == approx([0, 0, 30], abs=1e-4)
    state = bench.simulation.state()
    assert (state.scene.parts, state.scene.mates) == (parts, (bore,))
    assert state.parts[1].pose.position == approx((0, 0, 30), abs=1e-4)
