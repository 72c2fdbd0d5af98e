"""Small products that are sound, each beside a twin with one mistake. In millimetres."""

import pytest
from support.finding import imported
from support.in_process import run_json
from support.workshop import (
    along_x,
    along_y,
    at,
    box,
    circle,
    cut,
    cyl,
    join,
    lathe,
    prism,
    screw,
    torus,
    tube,
)

from vrworkbench.review.checking.check import check_scene
from vrworkbench.scene.reading import read_scene


def faults(folder, solids):
    found = check_scene(read_scene(imported(folder, solids)), effort=0.05)
    assert found.faults or not found.undecided
    return [(fault.kind, fault.parts[0]) for fault in found.faults]


@pytest.mark.parametrize(("top", "found"), [(20, ["bush"]), (31, [])])
def test_a_bush_that_abuts_two_lips_of_a_tap_holes_size_is_not_screwed_past_them(tmp_path, top, found):
    nut = cut(box((-30, 30), (-30, 30), (0, 30)), cyl(10.5, -1, 31), cyl(12, 10, top))
    scene = imported(tmp_path, {"threaded block": nut, "bush": tube(10.6, 12, 10, 20)})
    assert run_json("plan", scene, "--effort", 0.05)["blocked"] == found


def cylinder(rods_end):
    """Its ports stand out between the tie rods."""
    corners = circle(44, 4, 45)
    cap = cut(
        box((-42, 42), (-42, 42), (-25, 0)) + cyl(25, -1, 10), *(cyl(4.25, -20, 1, *c) for c in corners)
    )
    head = cut(
        box((-42, 42), (-42, 42), (90, 110)) + cyl(25, 80, 91), *(cyl(5.3, 89, 111, *c) for c in corners)
    )
    nut = prism(circle(16 / 3**0.5, 6), 110, 118) - cyl(4.25, 109, 119)
    return {
        "cap": cap,
        "head": head,
        "barrel": cyl(30, 0, 90) + along_x(cyl(8, 0, 45), z=30) - cyl(25, -1, 91),
        **{f"rod {n}": cyl(5, -16, rods_end, *each) for n, each in enumerate(corners)},
        **{f"nut {n}": at(nut, *each) for n, each in enumerate(corners)},
    }


def test_tie_rods_are_screwed_in_one_by_one_and_then_hold_the_barrel_still(tmp_path):
    assert faults(tmp_path, cylinder(122)) == []
    steps = run_json("plan", tmp_path / "scene")["steps"]
    assert [each["parts"][0][:3] for each in steps if each["unscrews_from"]][:4] == ["nut"] * 4
    assert all(
        len(each["parts"]) == 1 or "cap" in each["parts"] for each in steps if "rod 0" in each["parts"]
    )


def test_tie_rods_must_reach_their_nuts(tmp_path):
    found = faults(tmp_path, cylinder(107))
    assert sorted(each for each in found if each[0] == "tool") == [("tool", f"nut {n}") for n in range(4)]


@pytest.mark.parametrize(("hole", "found"), [(30, []), (24, [("tool", "screw 1")]), (None, [])])
def test_a_screw_must_not_hang_beside_its_tap_hole(tmp_path, hole, found):
    """With no hole at all, its nut is taken to be left out."""
    bosses = (cyl(3, -1, 12, x) - cyl(1.25, 2, 13, x) for x in (-30, hole) if x)
    board = cut(box((-40, 40), (-20, 20), (12, 13.6)), cyl(1.6, 11, 15, -30), cyl(1.6, 11, 15, 30))
    solids = {"tray": join(box((-45, 45), (-25, 25), (-3, 0)), *bosses), "board": board}
    solids |= {f"screw {n}": screw(1.5, 6, 13.6, x) for n, x in enumerate((-30, 30))}
    assert faults(tmp_path, solids) == found


def test_a_plain_clip_is_sprung_onto_its_pin_and_not_screwed(tmp_path):
    pin = join(cyl(4, -2, 0), cyl(2.5, -1, 10.1), cyl(2, 10, 11), cyl(2.5, 10.9, 13))
    clip = tube(2, 4.5, 10.15, 10.85) - box((0, 9), (-1.7, 1.7), (0, 20))
    solids = {"a": box((-20, 20), (-20, 20), (0, 10)) - cyl(2.55, -1, 11), "b": pin, "c": clip}
    first, second = run_json("plan", imported(tmp_path, solids))["steps"]
    assert (first["parts"], first["springs_past"], second["unscrews_from"]) == (["c"], ["b"], [])


def test_a_pistons_rings_go_with_it(tmp_path):
    piston = cut(cyl(29.9, 20, 70), tube(27.2, 31, 60, 61.6), cyl(25, 19, 55))
    ring = tube(27.5, 30, 60.05, 61.55) - box((0, 40), (-0.2, 0.2), (0, 90))
    block = box((-50, 50), (-50, 50), (0, 120)) - cyl(30, -1, 121)
    mates = read_scene(imported(tmp_path, {"block": block, "piston": piston, "ring": ring})).mates
    assert [(set(each.parts), each.kind) for each in mates if "ring" in each.parts] == [
        ({"piston", "ring"}, "hinge")
    ]


def test_the_cross_of_a_universal_joint_need_only_rock(tmp_path):
    yoke = join(box((-23, 23), (-11, 11), (-45, 0)), along_x(cyl(11, -23, 23)), cyl(15, -70, -40))
    yoke = cut(yoke, box((-14, 14), (-20, 20), (-32, 20)), along_x(cyl(5.03, -30, 30)))
    cross = along_x(cyl(5, -20, 20)) + along_y(cyl(5, -20, 20))
    solids = {"a": yoke, "b": yoke.rotate((180, 0, 90)), "c": cross}
    found = check_scene(read_scene(imported(tmp_path, solids)), effort=0.01)
    assert "motion" not in [fault.kind for fault in found.faults]
    assert any(line.startswith("c is taken for a lever") for line in found.assumptions)


@pytest.mark.parametrize(
    ("name", "ring", "freed"),
    [
        ("ring", torus(14, 1), True),
        ("wire ring", torus(14, 1), False),
        (
            "ring",
            lathe(
                [(13, -0.5), (13.5, -1), (14.5, -1), (15, -0.5), (15, 0.5), (14.5, 1), (13.5, 1), (13, 0.5)]
            ),
            False,
        ),
        ("retaining ring", tube(13, 15, -0.6, 0.6), True),
        ("retaining ring", tube(11, 15, -5, 5), False),
    ],
)
def test_a_closed_ring_is_sprung_into_its_groove_only_if_it_could_be(tmp_path, name, ring, freed):
    high = ring.bounding_box()[5] + 0.05
    housing = cut(box((-25, 25), (-25, 25), (-9, 9)), cyl(14.6, -10, 10), cyl(15.05, -high, high))
    plan = run_json("plan", imported(tmp_path, {"housing": housing, name: ring}), "--effort", 0.02)
    assert plan["order"] == [name] * freed


@pytest.mark.parametrize(("name", "kind"), [("axle", "interference"), ("stud", "thread")])
def test_a_plain_axle_in_a_tap_hole_is_too_thick(tmp_path, name, kind):
    solids = {"block": box((-20, 20), (-20, 20), (0, 20)) - cyl(4.25, -1, 21), name: cyl(5, 5, 50)}
    assert [each["kind"] for each in run_json("clash", imported(tmp_path, solids))["clashes"]] == [kind]
