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

from vrworkbench.review.checking.check import check_scene
from vrworkbench.scene.reading import read_scene


def faults(folder, solids):
    found = check_scene(read_scene(imported(folder, solids)), effort=0.05)
    assert found.faults or not found.undecided
    return [fault.kind for fault in found.faults]


def pump(reach, disc):
    """Its cutwater stands 31 from the axis. A key drives the impeller, and a pulley hangs under it all."""
    chamber = cyl(36, 0, 15) - box((31, 40), (-2, 2), (-1, 16))
    vanes = (at(box((6, reach), (-1, 1), (2, 13)), turn=45 * n + 22.5) for n in range(8))
    key, bolts = box((3.2, 6.2), (-1.5, 1.5), (2, 10)), circle(42, 4, np.pi / 4)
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
