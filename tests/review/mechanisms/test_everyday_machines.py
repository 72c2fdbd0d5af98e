"""Small machines that are sound, each beside a twin with one mistake. In millimetres."""

import numpy as np
import pytest
from manifold3d import CrossSection, Manifold
from support.assembling import misplacements
from support.designs import Design
from support.designs import imported as designed
from support.finding import imported
from support.hard_pairs import askew
from support.in_process import run_json
from support.workshop import along_x, along_y, at, box, circle, cut, cyl, hexagon, join, tube

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.review.checking.check import check_scene
from vrworkbench.review.mechanisms.running import check_motion
from vrworkbench.scene.reading import read_scene


def faults(folder, solids):
    found = check_scene(read_scene(imported(folder, solids)), effort=0.05)
    assert found.faults or not found.undecided
    return [fault.kind for fault in found.faults]


def pump(reach, disc):
    """Its cutwater stands 31 from the axis. A key drives the impeller, and a pulley hangs under it all."""
    chamber = cyl(36, 0, 15) - box((31, 40), (-2, 2), (-1, 16))
    vanes = (at(box((6, reach), (-1, 1), (2, 13)), turn=45 * n + 22.5) for n in range(8))
    key, bolts = box((3.2, 6.2), (-1.5, 1.5), (2, 10)), circle(42, 4, 45)
    impeller = join(cyl(disc, 0.5, 3), cyl(9, 2, 11), *vanes)
    return {
        "a": cut(
            cyl(48, -8, 14) + cyl(12, -35, -7),
            chamber,
            cyl(5.02, -40, 1),
            *(cyl(2, 2, 15, *b) for b in bolts),
        ),
        "b": cut(tube(10, 48, 14, 19), *(cyl(2, 13, 20, *each) for each in bolts)),
        **{f"dowel {n}": cyl(2, 4, 19, *each) for n, each in enumerate(bolts)},
        "impeller": cut(impeller, cyl(5, 0, 14), box((0, 6.5), (-1.5, 1.5), (0, 14))),
        "shaft": cyl(5, -60, 11) - key,
        "key": key,
        "c": tube(4.99, 25, -50, -35.3),
    }


@pytest.mark.parametrize("disc", [29, 20])
@pytest.mark.parametrize(("reach", "found"), [(30, []), (32, ["motion"])])
def test_a_keyed_impeller_is_run_in_its_round_casing(tmp_path, reach, disc, found):
    assert faults(tmp_path, pump(reach, disc)) == found


@pytest.mark.parametrize(("reach", "found"), [(46, []), (52, ["motion"])])
def test_a_fan_of_five_blades_must_clear_its_foot(tmp_path, reach, found):
    stand = box((-15, 15), (-60, 12), (0, 20)) + box((-30, 30), (-60, -49), (-30, 60)) - cyl(5.02, -1, 21)
    blades = (at(box((6, reach), (-7, 7), (35, 37)), turn=90 + 72 * n) for n in range(5))
    assert (
        faults(tmp_path, {"stand": stand, "fan": join(cyl(5, -10, 40), cyl(10, 20.3, 40), *blades)}) == found
    )


@pytest.mark.parametrize(("bore", "found"), [(6, []), (0, ["motion"])], ids=["pipe", "crank"])
def test_an_elbow_in_a_bulkhead_need_not_go_round(tmp_path, bore, found):
    def bent(radius):
        arc = CrossSection.circle(radius, 32).translate((25, 0)).revolve(48, 90)
        return cyl(radius, -21, 10.01) + arc.rotate((90, 0, 180)).translate((25, 0, 10))

    wall = box((-50, 50), (-50, 50), (-3, 0)) + box((-50, 50), (22, 25), (-1, 60)) - cyl(8.25, -4, 1)
    elbow = bent(8) + cyl(12, 0, 3) + along_x(cyl(8, 24.9, 45), z=35)
    if bore:
        elbow -= bent(bore) + cyl(bore, -30, 0) + along_x(cyl(bore, 24.9, 50), z=35)
    nut = hexagon(24, -11.2, -3.2) - cyl(7, -20, 0)
    assert faults(tmp_path, {"bulkhead": wall, "elbow": elbow, "nut": nut}) == found


@pytest.mark.parametrize(("hole", "kind"), [(10.2, "thread"), (11.5, "interference")])
def test_a_vices_spindle_has_a_pilot_beyond_its_thread(tmp_path, hole, kind):
    spindle = cyl(4, 0, 14) + cyl(6, 13, 97) + cyl(9, 96, 113) - along_x(cyl(3.1, -20, 20), z=105)
    body = box((-20, 20), (-20, 60), (47, 67)) - cyl(hole / 2, 40, 70)
    clashes = run_json("clash", imported(tmp_path, {"body": body, "spindle": spindle}))["clashes"]
    assert [each["kind"] for each in clashes] == [kind]


@pytest.mark.parametrize(("stop", "found"), [("bolt", ["interference"]), ("rail", [])])
def test_a_rubber_wheel_may_not_rub_but_on_what_it_rolls_on(tmp_path, stop, found):
    fork = box((-10, 50), (-17, -13), (-10, 10)) + along_y(cyl(6, -14, 14))
    solids = {
        "fork": fork,
        "rubber wheel": along_y(tube(6.05, 40, -12, 12)),
        stop: box((38.5, 48), (-13, 6), (-6, 6)),
    }
    assert faults(tmp_path, solids) == found


def test_a_valves_ball_turns_with_its_stem(tmp_path):
    hollow = along_x(cyl(14, -13, 23)) + along_x(cyl(7, -30, 0)) + cyl(4.03, 0, 30) + cyl(6.1, 0, 15.5)
    solids = {
        "body": box((-26, 22), (-20, 20), (-20, 20)) - hollow,
        "ball": Manifold.sphere(12.5, 64) - along_x(cyl(7, -20, 20)) - box((-20, 20), (-2.03, 2.03), (9, 20)),
        "seat": along_x(tube(7, 13.95, -13, -8)) - Manifold.sphere(12.55, 64),
        "stem": box((-3, 3), (-2, 2), (9.3, 13.5)) + cyl(6, 13, 15.5) + cyl(4, 15, 30),
    }
    design = Design(designed(tmp_path, solids)[0]).take("stem", z=25).lead(turn=80).wait(0.3)
    assert design.angle("ball") == pytest.approx(80, abs=2)


def test_a_bayonet_with_a_disc_behind_it_is_twisted(tmp_path):
    socket = tube(12.1, 15, 0, 30) + cyl(22, -4, 0.01)
    for turn in (0, 180):
        race = CrossSection.square((8, 4.3)).translate((9, 15.85)).revolve(48, 68)
        socket -= at(box((0, 20), (-2.15, 2.15), (18, 31)) + at(race, turn=-9), turn=turn)
    plug = cyl(12, 8, 45) + cyl(17, 32, 45) + at(along_x(cyl(2, -15, 15), z=18), turn=45)
    design = Design(designed(tmp_path, {"socket": socket, "plug": plug, "disc": cyl(11.5, 0.01, 8)})[0])
    assert design.take("plug", z=40).lead(turn=-40).wait(0.3).angle("plug") == pytest.approx(-40, abs=2)


def slider_crank(mouth):
    """At top dead centre. The gudgeon pin is at 75, and comes back to 45."""
    frame = box((-35, 110), (-35, 35), (-10, 0)) + box((mouth, 110), (-14, 14), (-1, 26))
    rod = cyl(6, 11, 15, 15) + box((15, 75), (-2, 2), (11, 15)) + cyl(4.5, 11, 15, 75)
    piston = along_x(cyl(10, 68, 90), z=13) - box((60, 81), (-11, 11), (10.8, 15.2))
    return {
        "frame": cut(frame, cyl(5.02, -11, 1), along_x(cyl(10.03, 20, 102), z=13)),
        "crank": cyl(5, -22, 1) + cyl(22, 0.5, 8) + cyl(3, 7, 16, 15),
        "rod": cut(rod, cyl(3.02, 0, 20, 15), cyl(2.02, 0, 20, 75)),
        "piston": piston - cyl(2.01, 0, 30, 75),
        "pin": cyl(2, 4, 22, 75),
    }


def test_a_crank_is_turned_until_its_piston_shows_the_pin_and_hands_do_so(tmp_path):
    solids = {name: askew(solid, 3) for name, solid in slider_crank(55).items()}
    scene, out = imported(tmp_path, solids, "--base", "frame"), tmp_path / "out"
    plan = run_json("plan", scene, "-o", out, "--effort", 0.1)
    assert not plan["blocked"] and plan["steps"][0]["parts"] == ["pin"]
    assert read_scene(out).guidance.plan.steps[0].working[0].parts == ("crank",)
    parts = run_json("simulate", out, "--hands", out / "hands.csv")["parts"]
    assert max(misplacements(out, parts).values()) < 1e-3
    run_json("instructions", scene, "-o", tmp_path / "page.html")
    assert "First turn crank by" in (tmp_path / "page.html").read_text()


def test_it_is_not_if_the_cylinder_covers_the_pin_all_the_way(tmp_path):
    scene = imported(tmp_path, slider_crank(40), "--base", "frame")
    assert "pin" in run_json("plan", scene, "--effort", 0.03)["blocked"]


@pytest.mark.parametrize(("fin", "found"), [(10, []), (17, ["motion"])])
def test_a_rotor_is_run_in_its_stator(tmp_path, fin, found):
    bell = tube(7.52, 55, 100, 108) + box((-3, 3), (21, 41), (94, 101))
    solids = {
        "frame": tube(45, 55, 0, 100.01) + box((-50, 50), (-65, -50), (10, 90)) + bell,
        "cover": tube(7.52, 55, -8, 0),
        "stator": tube(25.5, 45, 25, 75),
        "rotor": tube(10, 25, 20, 80) + box((16, 24), (-2, 2), (79, 80 + fin)),
        "shaft": cyl(7.5, -40, 120) + cyl(10, 0.2, 99.8),
    }
    assert faults(tmp_path, solids) == found


@pytest.mark.parametrize(("lug", "found"), [(18, []), (23, ["motion"])])
def test_a_hub_in_a_bush_is_no_lever_for_having_many_studs(tmp_path, lug, found):
    studs = (cyl(5, 20, 34, *xy) for xy in circle(45, 6, 30))
    solids = {
        "knuckle": box((-60, 125), (-60, 60), (-16, 0))
        + cyl(12.5, -1, 64)
        + box((42, 72), (-8, 8), (-1, lug)),
        "bush": tube(12.5, 18, 14, 60),
        "hub": join(tube(18, 30, 14, 60), tube(20, 55, 28, 44), *studs),
    }
    assert faults(tmp_path, solids) == found


def vane_pump(floor):
    """The chamber's wall is 26 to 34 from the rotor's axis."""
    rotor, vanes = cyl(25.9, 0.05, 19.95) + cyl(7, -45, 1), {}
    for turn in (45, 135, 225, 315):
        tip = 4 * np.cos(np.radians(turn)) + np.sqrt(28.4**2 - 8)
        vane = box((tip - 9.7, tip), (-1.5, 1.5), (0.05, 19.95)) + cyl(1.5, 0.05, 19.95, tip)
        vanes[f"vane {turn}"] = at(vane, turn=turn)
        rotor -= at(box((floor, 30), (-1.55, 1.55), (0, 20)), turn=turn)
    housing = box((-45, 45), (-45, 45), (-15, 20)) - cyl(30, 0, 21, 4) - cyl(7.02, -16, 1)
    return {"housing": housing, "cover": box((-45, 45), (-45, 45), (20, 28)), "rotor": rotor, **vanes}


@pytest.mark.parametrize(("floor", "found"), [(9, set()), (15.5, {"motion"})])
def test_vanes_slide_in_their_slots(tmp_path, floor, found):
    assert set(faults(tmp_path, vane_pump(floor))) == found


def test_an_oldham_coupling_whose_tongues_lift_out_of_its_disc_passes_the_turn_on(tmp_path):
    frame = box((-25, 25), (-45, 25), (-50, 62)) - box((-26, 26), (-35, 26), (-30, 42))
    solids = {
        "frame": frame - cyl(6.02, -60, 0) - cyl(6.02, 20, 70, 3),
        "in": cyl(6, -60, -1) + cyl(18, -20, 0) + (box((-20, 20), (-4, 4), (-1, 4)) ^ cyl(18, -1, 4)),
        "out": at(cyl(6, 13, 70) + cyl(18, 12, 32) + (box((-4, 4), (-20, 20), (8, 13)) ^ cyl(18, 8, 13)), 3),
        "disc": cut(
            cyl(18, 0.1, 11.9, 3),
            box((-30, 30), (-4.05, 4.05), (0, 4.2)),
            box((-1.05, 7.05), (-30, 30), (7.8, 12)),
        ),
    }
    design = Design(designed(tmp_path, solids)[0]).take("in", z=-10).lead(turn=150, seconds=1).wait(0.3)
    assert design.angle("out") == pytest.approx(150, abs=2)


@pytest.mark.parametrize(("slot", "found"), [(21, set()), (18, {"motion"})])
def test_a_scotch_yoke_slides_on_rods_that_are_screwed_into_it(tmp_path, slot, found):
    posts = (box((x - 8, x + 8), (-12, 12), (-1, 26)) for x in (-62, 62))
    race = (cyl(4.05, 0, 30, 20, -slot) + cyl(4.05, 0, 30, 20, slot)).hull()
    holes = (along_x(cyl(2.5, *ends), z=16) for ends in ((9, 15), (25, 31)))
    frame = join(box((-125, 125), (-45, 45), (-12, 0)), *posts)
    solids = {
        "frame": cut(frame, cyl(6.02, -13, 1), along_x(cyl(5.02, -80, 80), z=16)),
        "crank": cyl(28, 1, 9) + cyl(6, -35, 2) - cyl(4, 0, 10, 20),
        "pin": cyl(4, 1, 22, 20),
        "yoke": cut(box((10, 30), (-36, 36), (10, 22)), race, *holes),
        "left": along_x(cyl(5, -75, 10) + cyl(3, 9, 14.5), z=16),
        "right": along_x(cyl(5, 30, 115) + cyl(3, 25.5, 31), z=16),
    }
    scene = read_scene(imported(tmp_path, solids))
    motion = check_motion(scene, load_meshes(scene.parts, ""))
    assert {"motion" for run in motion.runs if run.collisions} == found and not motion.doubts


@pytest.mark.parametrize(("wire", "binds"), [(0.6, False), (1.5, True)])
def test_a_rocker_works_a_valve_against_its_spring(tmp_path, wire, binds):
    """The valve goes down by 8, and the spring has four turns in 17."""
    head = (
        box((-120, 45), (-60, 70), (-12, 0)) + box((-102, -78), (-30, -5), (-1, 24)) + cyl(5, -1, 17, -50, 23)
    )
    coil = CrossSection.circle(wire, 10).translate((7, 0)).revolve(64, 359)

    def wound(points):
        turns = np.arctan2(points[:, 1], points[:, 0]) % (2 * np.pi) / np.radians(359) * 4
        radii, angles = np.hypot(points[:, 0], points[:, 1]), 2 * np.pi * turns
        heights = points[:, 2] + wire + turns * (16.9 - 2 * wire) / 4 - 4.95
        return np.column_stack((radii * np.cos(angles), radii * np.sin(angles), heights))

    solids = {
        "head": cut(head, cyl(6.02, -13, 1), along_y(cyl(4.02, -40, 0), -90, 10)),
        "cam": cyl(20, 2, 16, 0, -5) + cyl(6, -20, 3),
        "rocker": box((-96, 18), (15, 31), (2, 16)) + cyl(12, 2, 16, -50, 23) - cyl(5.03, 0, 20, -50, 23),
        "valve": along_y(cyl(4, -44, 13) + cyl(9, 12, 15), -90, 10),
        "coil": along_y(coil.rotate((0, 0, 1e-6)).warp_batch(wound), -90, 10),
    }
    scene = read_scene(imported(tmp_path, solids))
    hits = [
        set(hit.parts)
        for run in check_motion(scene, load_meshes(scene.parts, "")).runs
        for hit in run.collisions
    ]
    assert ({"valve", "coil"} in hits) if binds else not hits


@pytest.mark.parametrize(("foot", "found"), [(1, []), (3, ["motion"])])
def test_a_turntable_runs_on_a_post_that_is_bolted_down(tmp_path, foot, found):
    solids = {
        "base": box((-90, 90), (-90, 90), (-12, 0)) + cyl(5, -1, 6, 0, 60) - cyl(4.25, -13, 1),
        "post": cyl(10, 0, 22) - cyl(3.4, -1, 12),
        "bolt": cyl(4, -13, 10) + hexagon(13, -17, -12),
        "washer": tube(10.1, 20, 0, 2),
        "table": cyl(22, 2, 11) + cyl(80, 10, 21.8) + cyl(3, 8 - foot, 11, 60) - cyl(10.02, 0, 30),
    }
    assert faults(tmp_path, solids) == found


@pytest.mark.parametrize(
    ("name", "found"),
    [("ThumbTurn", []), ("rocker_switch", []), ("latch wheel", ["motion"]), ("disc for latch", ["motion"])],
)
def test_only_its_name_tells_a_latch_between_stops_from_a_wheel_that_fouls(tmp_path, name, found):
    stops = (cyl(2, -1, 6, x, 23) for x in (-12, 12))
    base = join(box((-45, 45), (-45, 45), (-8, 0)), cyl(4, -1, 12), *stops)
    turning = cyl(20, 0.2, 6) + box((-2, 2), (0, 26), (0.2, 6)) - cyl(4.05, -1, 7)
    assert faults(tmp_path, {"base": base, name: turning}) == found


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize(("pocket", "found"), [(cyl(33, 0, 21), []), (cyl(26, 0, 21, 6), ["motion"])])
def test_an_eccentric_cannot_turn_in_a_pocket_that_is_drawn_about_its_lobe(tmp_path, pocket, found, keyed):
    casing = cut(box((-70, 70), (-70, 70), (-15, 20)), cyl(6.03, -16, 1), pocket)
    shaft, lobe, key = cyl(6, -25, 30), cyl(25, 1, 18, 6), box((4, 7.5), (-2, 2), (1, 18))
    apart = {"shaft": shaft - key, "key": key, "lobe": cut(lobe, shaft, box((0, 7.6), (-2, 2), (0, 20)))}
    assert faults(tmp_path, {"casing": casing, **(apart if keyed else {"rotor": shaft + lobe})}) == found


@pytest.mark.parametrize(("washer", "found"), [(11, []), (9.5, ["interference"])])
def test_a_washer_that_is_sunk_in_a_bearing_is_no_part_of_it(tmp_path, washer, found):
    groove = CrossSection.circle(3.05, 24).translate((12.5, 0)).revolve(64).translate((0, 0, 5.5))
    balls = (Manifold.sphere(3, 24).translate((*each, 5.5)) for each in circle(12.5, 7))
    solids = {
        "housing": cut(box((-30, 30), (-30, 30), (-5, 11)), cyl(14.5, -6, 12), cyl(17.5, 0, 12)),
        "shaft": cyl(7.5, -25, 30) + cyl(10, -10, 0),
        "outer": tube(14.25, 17.5, 0, 11) - groove,
        "inner": tube(7.5, 10.75, 0, 11) - groove,
        "washer": tube(7.53, 10, washer, washer + 1.5),
        **{f"ball {number}": ball for number, ball in enumerate(balls)},
    }
    assert faults(tmp_path, solids) == found


@pytest.mark.parametrize(("boss", "found"), [(30, ["motion"]), (34, [])])
def test_a_boss_that_fills_a_gap_between_teeth_is_no_lever_stop(tmp_path, boss, found):
    teeth = (at(box((20, 32), (-1.5, 1.5), (0.2, 8)), turn=12 * number + 6) for number in range(30))
    base = join(box((-50, 50), (-50, 50), (-8, 0)), cyl(5, -1, 12), cyl(1.4, -1, 8, boss))
    wheel = join(cyl(27, 0.2, 8), *teeth) - cyl(5.05, -1, 9)
    assert faults(tmp_path, {"base": base, "part": wheel}) == found
