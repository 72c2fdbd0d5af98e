"""Designs that go together only in one order or way, each beside a twin that does not. In millimetres."""

import pytest
from support.assembling import misplacements
from support.finding import imported
from support.in_process import run_json
from support.workshop import along_y, box, cut, cyl, join, prism, screw, tube

from vrworkbench.review.checking.check import check_scene
from vrworkbench.scene.reading import read_scene


def faults(folder, solids, effort=0.05):
    found = check_scene(read_scene(imported(folder, solids)), effort=effort)
    assert found.faults or not found.undecided
    return [fault.kind for fault in found.faults]


@pytest.mark.parametrize(("ledge", "found"), [(50, []), (30, ["tool"])])
def test_a_tee_handle_needs_room_to_turn_all_the_way_up_its_thread(tmp_path, ledge, found):
    table = join(
        box((-70, 70), (-80, 60), (-25, 0)),
        box((-70, 70), (-80, -65), (0, ledge)),
        box((-70, 70), (-80, -18), (ledge, ledge + 8)),
    )
    handle = join(cyl(6, -18, 0), cyl(9, 0, 28), box((-40, 40), (-4, 4), (18, 28)))
    assert faults(tmp_path, {"table": table - cyl(5.1, -22, 1), "handle": handle}) == found


@pytest.mark.parametrize(
    ("places", "gap", "found"), [((0,), 0, []), ((-20, 20), 0, ["tool"]), ((-20, 20), 20, [])]
)
def test_two_blocks_are_not_pushed_together_over_hidden_studs(tmp_path, places, gap, found):
    lower = cut(box((-40, 40), (-20, 20), (-30, 0)), *(cyl(4.25, -18, 1, x) for x in places))
    upper = cut(box((-40, 40), (-20, 20), (gap, gap + 25)), *(cyl(4.25, -1, gap + 18, x) for x in places))
    studs = {f"stud {n}": cyl(5, -15, gap + 15, x) for n, x in enumerate(places)}
    assert faults(tmp_path, {"lower": lower, "upper": upper, **studs}) == found


def triangle(head):
    """Each side has a tenon in the next, square to their joint."""
    side = prism([(20, 0), (60, 0), (-30, 30 * 3**0.5), (-10, 10 * 3**0.5)], 0, 16)

    def tenon(play):
        return box((36 - play, 42 + play), (-8 - play, 1), (5 - play, 11 + play)) + box(
            (36 - play, 42 + play), (-8 - play, -5 + play), (5 - play - head, 11 + play + head)
        )

    side = side + tenon(0) - tenon(0.1).rotate((0, 0, 120))
    return {f"side {n}": side.rotate((0, 0, 120 * n)) for n in range(3)}


def test_the_sides_of_a_tenoned_triangle_close_all_at_once(tmp_path):
    assert faults(tmp_path, triangle(0)) == []
    steps = run_json("plan", tmp_path / "scene", "-o", tmp_path / "plan")["steps"]
    assert len(steps[0]["working"]) == 2
    built = run_json("simulate", tmp_path / "plan", "--hands", tmp_path / "plan/hands.csv")["parts"]
    assert max(misplacements(tmp_path / "plan", built).values()) < 3e-4


def test_but_not_if_the_tenons_have_heads(tmp_path):
    assert run_json("plan", imported(tmp_path, triangle(2)), "--effort", 0.05)["order"] == []


@pytest.mark.parametrize(("key_hole", "found"), [(3.5, []), (0.5, ["tool"])])
def test_a_stop_screw_is_sunk_for_its_carriage_and_backed_out_through_a_hole(tmp_path, key_hole, found):
    rail = cut(box((-40, 40), (-15, 15), (-40, 0)), cyl(5.6, -12, 1), cyl(2.5, -32, 0))
    carriage = cut(
        box((-55, 55), (-41, 41), (-66, 12)),
        box((-56, 56), (-15.2, 15.2), (-40.2, 0.2)),
        cyl(5.6, 0, 4),
        cyl(key_hole, 0, 13),
    )
    assert faults(tmp_path, {"carriage": carriage, "rail": rail, "stop": screw(3, -22.5, -2.5)}) == found


@pytest.mark.parametrize(("wall", "found"), [(70, []), (44, ["motion"])])
def test_a_crank_with_a_long_handle_must_go_round(tmp_path, wall, found):
    frame = box((-30, 30), (-90, 30), (-30, 0)) + box((-30, 30), (-90, -wall), (0, 40))
    web = join(cyl(12, 1, 11), box((0, 50), (-8, 8), (1, 11)), cyl(8, 1, 11, 50))
    solids = {
        "frame": frame - cyl(6.05, -31, 1),
        "crank": join(cyl(6, -42, 14), web, cyl(7, 11, 70, 50)),
        "collar": tube(6, 11, -40, -30.5),
    }
    assert faults(tmp_path, solids) == found


@pytest.mark.parametrize(("gap", "found"), [(6.6, []), (5.4, ["trapped"])])
def test_a_closed_link_leaves_a_hook_only_through_a_gap_that_is_wider_than_its_wire(tmp_path, gap, found):
    link = tube(12, 18, -3, 3)
    hook = along_y(link - box((0, 30), (-gap / 2, gap / 2), (-9, 9))).translate((17, 0, 0))
    assert faults(tmp_path, {"hook": hook, "link": link}, effort=0.3) == found


@pytest.mark.parametrize(("cover", "found"), [((200, 150), []), ((240, 196), ["trapped"])])
def test_a_thin_cover_in_a_large_vessel_must_fit_its_manhole_edgeways(tmp_path, cover, found):
    def oval(radii, low, high):
        return cyl(1, low, high).scale((*radii, 1))

    vessel = cut(cyl(490, -20, 720), cyl(470, 0, 700), oval((175, 126), 690, 730))
    assert faults(tmp_path, {"vessel": vessel, "cover": oval(cover, 680, 700)}, effort=0.3) == found
