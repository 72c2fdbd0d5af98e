"""Mechanisms driven through their motion, against what their drawings give. In millimetres."""

import numpy as np
import pytest
from msgspec.structs import replace
from support import hard_pairs, workshop
from support import mechanisms as drawn
from support.cad_files import block, mill_engine, rod
from support.fasteners import hexagon
from support.finding import imported, scene_of
from support.findings import Page
from support.in_process import run_json
from support.trials import Trial
from support.workshop import along_x, box, cyl

from vrworkbench.cad.mechanisms.freedoms import Motions
from vrworkbench.cad.mechanisms.summary import summary
from vrworkbench.review.checking.check import check_scene
from vrworkbench.review.clashes import find_clashes
from vrworkbench.review.mechanisms.plots import clearance_plot
from vrworkbench.review.mechanisms.running import check_motion
from vrworkbench.scene.reading import read_scene


def runs_of(solids):
    return {run.part: run for run in check_motion(*scene_of(solids)).runs}


def test_a_crank_that_clears_by_a_little_is_no_fault():
    run = runs_of(drawn.crank_and_boss(0.4))["crank"]
    assert (run.round, run.collisions, set(run.least.parts)) == (True, (), {"crank", "housing"})
    assert run.least.size == pytest.approx(0.0004, abs=6e-5)
    assert min(abs(run.least.at - side) for side in (90, 270)) < 9
    assert "<svg" in clearance_plot(run, 0)


@pytest.mark.parametrize(
    ("gap", "thickness"), [(-3, 8), (-0.15, 0.5)], ids=["square on", "a graze between steps"]
)
def test_a_crank_that_hits_a_boss_is_reported_with_its_angle(gap, thickness):
    run = runs_of(drawn.crank_and_boss(gap, thickness))["crank"]
    (hit,) = run.collisions
    corner = np.hypot(40, 4)
    side = 90 - np.degrees(np.arcsin(thickness / 2 / corner) + np.arctan2(4, 40))
    assert min(abs(hit.at - first) for first in (side, side + 180)) < 1.5
    assert 0.3 * -gap < 1000 * hit.size < 1.1 * -gap and set(hit.poses) == {"crank"}


def test_a_lever_that_meets_its_stop_has_a_range_unless_it_is_said_to_go_round():
    frame = block((-50, -50, -8), (50, 50, 0)) - rod(3, (0, 0, -9), 10) + block((-30, 20, -1), (30, 30, 6))
    scene, meshes = scene_of(
        {"frame": frame, "lever": drawn.link((0, 0), (40, 0), 0, holes=(3, 0)), "pin": rod(3, (0, 0, -8), 12)}
    )
    found = check_motion(scene, meshes)
    assert (found.runs[0].collisions, len(found.runs[0].stops), len(found.assumptions)) == ((), 2, 1)
    mates = tuple(replace(mate, swing=(0, 360)) if "lever" in mate.parts else mate for mate in scene.mates)
    assert len(check_motion(replace(scene, mates=mates), meshes).runs[0].collisions) == 1


@pytest.mark.parametrize(("pocket", "faults"), [(7.3, 0), (30, 1)], ids=["in its pocket", "beside a wall"])
def test_a_nut_that_is_held_both_ways_was_never_to_go_round(pocket, faults):
    walls = block((-40, -40, -1), (40, 40, 5)) - block((-41, -7.3, 0), (41, pocket, 6))
    frame = block((-40, -40, -8), (40, 40, 0)) + walls + rod(2.98, (0, 0, -1), 9)
    knob = block((-12, -6.5, 0.5), (12, 6.5, 5)) - rod(3, (0, 0, -1), 9)
    (run,) = runs_of({"frame": frame, "knob": _stepped(knob) if faults else knob}).values()
    assert len(run.collisions) == faults


@pytest.mark.parametrize(("vanes", "rib", "faults"), [(12, 48.5, 1), (20, 48.5, 1), (12, 51.5, 0)])
def test_a_rib_between_an_impellers_vanes_is_no_pocket(vanes, rib, faults):
    casing = cyl(65, -10, 30) - cyl(55, 0, 40) - cyl(6.03, -11, 1)
    casing += workshop.at(box((rib, 56), (-2, 2), (-1, 30)), turn=180 / vanes)
    blades = (workshop.at(box((0, 50), (-1, 1), (2, 22)), turn=360 * n / vanes) for n in range(vanes))
    (run,) = runs_of(
        {"casing": casing, "impeller": workshop.join(cyl(15, 0.5, 22), cyl(6, -40, 1), *blades)}
    ).values()
    assert (run.round, len(run.collisions)) == (True, faults)


@pytest.mark.parametrize(("width", "faults"), [(3, 0), (7, 1)], ids=["a slot", "a wide recess"])
def test_a_pin_in_a_curved_slot_is_a_stop_that_was_meant(width, faults):
    base = box((-50, 50), (-50, 50), (-8, 0)) - cyl(5.03, -9, 1) + cyl(2.5, -1, 6, 0, 30)
    slot = (cyl(30 + width, 0, 9) - cyl(30 - width, -1, 10)) ^ box((-50, 50), (0, 50), (0, 9))
    (run,) = runs_of({"base": base, "disc": cyl(42, 0.1, 8) + cyl(5, -8, 1) - slot}).values()
    assert (len(run.collisions), len(run.stops)) == (faults, 2 - 2 * faults)


@pytest.mark.parametrize(("round_", "faults"), [(True, 0), (False, 1)], ids=["throttle", "paddle"])
def test_a_throttle_plate_may_have_a_stop_and_a_paddle_may_not(tmp_path, round_, faults):
    bore, plate = (cyl(25, -30, 30), cyl(24.5, -1, 1))
    if not round_:
        bore, plate = box((-25, 25), (-25, 25), (-30, 30)), box((-24.5, 24.5), (-24.5, 24.5), (-1, 1))
    body = cyl(45, -20, 20) - bore - along_x(cyl(4.03, -50, 50)) + box((-5, 5), (22, 26), (1.2, 5))
    spindle = along_x(cyl(4, -50, 60)) - box((-25, 25), (-5, 5), (-1, 1))
    (run,) = drawn_runs(tmp_path, {"body": body, "spindle": spindle, "plate": plate}).runs
    assert len(run.collisions) == faults


@pytest.mark.parametrize(("floor", "faults"), [(4, 0), (-9, 1), (11, 1)], ids=["socket", "bore", "plain"])
def test_an_eccentric_that_a_key_turns_is_a_clamp(tmp_path, floor, faults):
    base = box((-50, 80), (-50, 50), (-8, 0)) - cyl(5.05, -9, 1) + box((20, 30), (-40, 40), (0, 12))
    cam = cyl(19, 0, 10).translate((0, 5, 0)) + cyl(5, -8, 1) - hexagon(6, floor, 12)
    (run,) = drawn_runs(tmp_path, {"base": base, "cam": cam}).runs
    assert len(run.collisions) == faults


@pytest.mark.parametrize(("straight", "faults"), [(0, 0), (25, 1)], ids=["elbow", "wire crank"])
def test_a_pipe_that_is_bent_in_its_hole_is_no_crank(tmp_path, straight, faults):
    angles = np.radians(np.linspace(0, 115, 40))
    bend = np.column_stack((25 * (1 - np.cos(angles)), 0 * angles, 25 * np.sin(angles) + straight))
    pipe = hard_pairs.wire(np.vstack(([(0, 0, 0)][:straight], bend)) if straight else bend, 5, 32) + cyl(
        9, -3, 0
    )
    wall = box((-60, 60), (-60, 60), (0, 6 if straight else 1.5)) + box((-60, -25), (-60, 60), (0, 70))
    runs = drawn_runs(tmp_path, {"wall": wall - cyl(5.1 if straight else 5.5, -1, 9), "pipe": pipe}).runs
    assert sum(len(run.collisions) for run in runs) == faults


def _stepped(knob):
    """It has room to swing one way."""
    return knob ^ (rod(7, (0, 0, 0), 9) + block((0, -7, 0), (13, 7, 9)))


@pytest.mark.parametrize("make", [hard_pairs.bayonet, hard_pairs.elbow])
def test_a_bayonet_and_a_bent_pipe_have_stops(make):
    (run,) = runs_of(
        {name: hard_pairs.askew(solid, 1) for name, solid in zip("ab", make(), strict=True)}
    ).values()
    assert (run.round, len(run.stops)) == (False, 2)


def test_a_train_is_turned_until_its_slowest_gear_has_been_round():
    """The stud on the wheel reaches the post only in the pinion's second turn."""
    parts = drawn.gear_pair()
    for side in (1, -1):
        stud, post = rod(2, (60, 30, 9), 9), rod(2, (60 + 30 * side, 0, 12), 6)
        gantry = block((60 + 30 * side - 2, -58, 17), (60 + 30 * side + 2, 2, 21)) + block(
            (60 + 30 * side - 2, -58, -2), (60 + 30 * side + 2, -54, 21)
        )
        scene = parts | {
            "wheel": parts["wheel"] + stud ^ block((0, -60, 0), (120, 60, 16)),
            "plate": parts["plate"] + post + gantry,
        }
        (run,) = runs_of(scene).values()
        assert (run.part, run.values[-1], len(run.collisions)) == ("pinion", pytest.approx(720), 1)
        assert min(abs(run.collisions[0].at - 2 * (angle - 7.6)) for angle in (90, 270)) < 2


@pytest.mark.parametrize("make", [drawn.cam_and_follower, drawn.slotted_lever, drawn.geneva])
def test_what_is_driven_by_contact_gives_way(make):
    runs = runs_of(make())
    assert [run.collisions for run in runs.values()] == [()] * 2


def test_a_follower_that_cannot_rise_enough_is_a_collision():
    parts = drawn.cam_and_follower()
    parts["frame"] += block((-8, 19.5, -2), (8, 31, 12)) - rod(3.02, (0, 17, 5), 17, "y")
    assert [set(hit.parts) for hit in runs_of(parts)["cam"].collisions] == [{"frame", "follower"}]


def test_a_four_bars_crank_goes_round_and_its_rocker_swings_as_geometry_says():
    (freedom,) = Motions(*scene_of(drawn.four_bar())).freedoms
    states = list(freedom.path(1, np.radians(2), 2 * np.pi))
    swings = np.degrees(np.ptp([state.joints[:, 0] for state in states], axis=0))
    crank, coupler, rocker, frame = 15, np.hypot(52, 20), np.hypot(2, 35), 50
    ends = [
        np.arccos((frame**2 + rocker**2 - (coupler + side) ** 2) / (2 * frame * rocker))
        for side in (crank, -crank)
    ]
    assert (freedom.part, len(states)) == ("crank", 180)
    assert np.abs(swings - np.degrees(ends[0] - ends[1])).min() < 0.05


def test_a_parallelogram_stays_one_past_its_flat_pose():
    (freedom,) = Motions(*scene_of(drawn.four_bar(((0, 0), (0, 30), (50, 30), (50, 0))))).freedoms
    states = list(freedom.path(1, np.radians(3), 2 * np.pi))
    turns = np.array([np.abs(state.moves[1:, :3, :3] - np.eye(3)).max(axis=(1, 2)) for state in states])
    assert len(states) == 120 and turns.max(axis=0).min() < 0.01


def test_a_triangle_of_links_is_named_and_left_rigid():
    parts = drawn.four_bar()
    del parts["coupler"]
    parts |= {
        "crank": drawn.link((0, 0), (20, 40), 0),
        "rocker": drawn.link((50, 0), (20, 40), 4) + rod(6, (50, 0, 0), 5) - rod(3, (50, 0, -1), 10),
    }
    found = summary(*scene_of(parts))
    assert found["freedoms"] == [] and all(name in found["rigid"][0] for name in ("crank", "rocker"))


@pytest.mark.parametrize(
    ("make", "driver", "ratios"),
    [
        (drawn.planetary, "sun", {"carrier": 18 / (18 + 54)}),
        (drawn.compound_train, "a", {"d": 12 / 36 * 14 / 34}),
        (drawn.worm_drive, "worm", {"wheel": 1 / 30}),
    ],
)
def test_a_trains_ratio_is_the_textbooks(make, driver, ratios):
    (freedom,) = summary(*scene_of(make()))["freedoms"]
    found = {each["part"]: abs(each["ratio"]) for each in freedom["ratios"]}
    assert (freedom["part"], {name: found[name] for name in ratios}) == (
        driver,
        pytest.approx(ratios, rel=1e-4),
    )


def test_an_engine_at_dead_centre_runs():
    (run,) = runs_of(mill_engine(0)).values()
    assert run.round and run.values[-1] == pytest.approx(360)


def test_teeth_out_of_phase_are_a_gear_mesh_and_gears_too_close_are_not():
    close = {
        "plate": drawn.plate((0, 0), (58.5, 0)),
        "a": drawn.gear(20),
        "b": drawn.at(drawn.gear(40, phase=0.5), 58.5),
    }
    kinds = [
        [clash.kind for clash in find_clashes(*scene_of(each))] for each in (drawn.gear_pair(phase=0), close)
    ]
    assert kinds == [["gear mesh"], ["interference"]]


def test_check_and_the_report_tell_of_a_collision_and_not_of_a_near_miss(tmp_path):
    for folder, gap in ((tmp_path / "hits", -3), (tmp_path / "clears", 0.4)):
        folder.mkdir()
        verdict = check_scene(read_scene(imported(folder, drawn.crank_and_boss(gap))))
        assert [fault.kind for fault in verdict.faults] == ["motion"] * (gap < 0)
    run_json("report", folder / "scene", "-o", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "The least clearance is 0.4" in page.text
    assert ("alt", "Clearance against the motion of crank") in page.attributes


def test_a_wheel_whose_budget_runs_out_is_a_doubt_and_a_lever_is_not(monkeypatch):
    for name in ("_WHEELS_WORK", "_WHEEL_WORK", "_LEVER_WORK"):
        monkeypatch.setattr(f"vrworkbench.review.mechanisms.running.{name}", 10_000)
    crank = scene_of(drawn.crank_and_boss(-3))
    (doubt,) = check_motion(*crank).doubts
    assert "budget ran out before crank" in doubt and check_motion(*crank, effort=1e6).runs[0].collisions
    slide = check_motion(*scene_of(drawn.linear_guide()))
    assert not slide.doubts and "range was not measured" in slide.assumptions[0]


def drawn_runs(folder, solids):
    return Trial(folder, workshop.Machine(solids, (), {})).motion()


def _bed():
    return box((-70, 90), (-45, 45), (-12, 0)) - cyl(5.03, -13, 1)


@pytest.mark.parametrize(
    ("stop", "sunk", "depths"), [(84, 0, []), (79, 0, [0.003]), (84, 2.5, []), (79, 2.5, [0.003])]
)
def test_a_round_follower_on_a_camshaft_is_driven_into_its_stop_however_it_is_drawn(
    tmp_path, stop, sunk, depths
):
    guide = box((42, 62), (-12, 12), (-1, 18)) - along_x(cyl(4.03, 0, 100), z=9)
    solids = {"frame": _bed() + guide + box((stop, 90), (-12, 12), (-1, 16))}
    solids["camshaft"] = cyl(5, -40, 30) + (cyl(14, 3, 15) + cyl(6, 3, 15, -20)).hull()
    solids["follower"] = along_x(cyl(4, 15, 70) + cyl(8, 14, 17), z=9).translate((-sunk, 0, 0))
    (run,) = (run for run in drawn_runs(tmp_path, solids).runs if run.round)
    assert [hit.size for hit in run.collisions] == pytest.approx(depths, abs=3e-4)


@pytest.mark.parametrize(("wall", "slot", "faults"), [(82, 19, 0), (77, 19, 1), (82, 15, 1)])
def test_a_yoke_that_could_drive_its_crank_is_still_not_to_jam_it(tmp_path, wall, slot, faults):
    posts = [box((x - 5, x + 5), (-10, 10), (-1, 13)) for x in (-42, 42, wall + 5)]
    ways = box((-50, 50), (-5.03, 5.03), (8, 20))
    solids = {"frame": workshop.join(_bed(), *posts) - ways}
    solids["crank"] = cyl(5, -25, 1) + cyl(20, 0.5, 7) + cyl(3, 6, 14, 0, 15)
    yoke = box((-65, 65), (-5, 5), (8, 13)) + box((-8, 8), (-24, 24), (8, 13))
    solids["yoke"] = yoke - box((-3.03, 3.03), (-slot, 19), (0, 20))
    (run,) = (run for run in drawn_runs(tmp_path, solids).runs if run.round)
    assert len(run.collisions) == faults and all(abs(hit.at) > 30 for hit in run.collisions)


@pytest.mark.parametrize(("coupler", "locks"), [(50, True), (54, False)])
def test_a_crank_whose_links_are_too_short_cannot_go_round(tmp_path, coupler, locks):
    pin, pivot, rocker = (0, 15), (60, 0), 23
    knee = tuple(workshop.meet(np.array(pin), coupler, np.array(pivot), rocker, 1))
    solids = {"frame": _bed() + cyl(3, -1, 7, *pivot)}
    solids["crank"] = cyl(5, -25, 1) + cyl(20, 0.5, 7.5) + cyl(3, 7, 14, *pin)
    solids["coupler"] = workshop.bar(pin, knee, 8, 13, holes=(3.03, 3.03))
    solids["rocker"] = workshop.bar(pivot, knee, 0.5, 7.5, holes=(3.03, 0)) + cyl(3, 7, 14, *knee)
    (run,) = drawn_runs(tmp_path, solids).runs
    assert (run.round, len(run.collisions)) == (not locks, int(locks))
    if locks:
        half = np.degrees(np.arccos((15**2 + 60**2 - (coupler + rocker) ** 2) / (2 * 15 * 60)))
        assert np.ptp(run.values) == pytest.approx(2 * half, abs=6)
        assert "cannot go round" in run.collision_text(run.collisions[0])


@pytest.mark.parametrize(("coupler", "locks"), [(38, False), (32, True)])
def test_a_crank_is_driven_even_when_its_rocker_is_just_then_the_faster(tmp_path, coupler, locks):
    pin, pivot = (22, 0), (42, 0)
    knee = tuple(workshop.meet(np.array(pin), coupler, np.array(pivot), 30, 1))
    solids = {"frame": _bed() + cyl(3, 14, 24, *pivot) + box((39, 99), (-3, 3), (22, 26))}
    solids["frame"] += box((80, 99), (-3, 3), (-1, 23))
    solids["crank"] = cyl(5, -25, 1) + cyl(26, 0.5, 7.5) + cyl(3, 7, 13, *pin)
    solids["coupler"] = workshop.bar(pin, knee, 8, 13, holes=(3.03, 3.03))
    solids["rocker"] = workshop.bar(pivot, knee, 14, 21, holes=(3.03, 0)) + cyl(3, 8, 15, *knee)
    (run,) = drawn_runs(tmp_path, solids).runs
    assert (run.round, len(run.collisions)) == (not locks, int(locks))


@pytest.mark.parametrize(("third", "doubts"), [((21, 21 * 3**0.5), 1), ((84, 0), 0)])
def test_three_gears_that_lock_each_other_do_not_pass(tmp_path, third, doubts):
    places = [(0, 0), (42, 0), third]
    solids = {
        "frame": workshop.join(box((-30, 110), (-30, 65), (-10, 0)), *(cyl(4, -1, 14, *p) for p in places))
    }
    gear = workshop.teeth(21, 2, 1, 9) - cyl(4.03, 0, 20)
    solids |= {f"gear {n}": workshop.at(gear, *place) for n, place in enumerate(places)}
    assert len(drawn_runs(tmp_path, solids).doubts) == doubts
