"""Parts with much room and no way out are found trapped within the default budget."""

import pytest
from support.solids import ASKEW, Manifold, assembly
from support.workshop import box, cyl, hexagon

from vrworkbench.review.checking.check import check_scene


def blocks_on_a_shaft(collar):
    blocks = {f"block {z}": box((-25, 50), (-55, 55), (z, z + 30)) - cyl(10.03, -99, 99) for z in (-75, 45)}
    shaft = cyl(10, -100, 100) + cyl(35, 76, 86) + cyl(collar, -86, -76)
    return {"base": box((50, 60), (-70, 70), (-120, 120)), "shaft": shaft, **blocks}


def bolts_under_a_shelf(gap):
    base = box((-60, 60), (-40, 40), (0, 48 + gap)) - box((-61, 50), (-41, 41), (20, 38 + gap))
    solids = {"base": base, "clamp": box((-35, 35), (-20, 20), (20, 30))}
    for x in (-15, 15):
        solids["base"] -= cyl(3.4, 2, 21, x)
        solids["clamp"] -= cyl(4.5, 0, 50, x)
        solids[f"bolt {x}"] = cyl(4, 5, 31, x) + hexagon(13, 30, 35.3, x)
    return solids


@pytest.mark.long
@pytest.mark.parametrize(
    ("make", "trapping", "free"), [(blocks_on_a_shaft, 15, 10), (bolts_under_a_shelf, 9, 90)]
)
def test_one_part_holds_another_whatever_the_rest_do(make, trapping, free):
    verdicts = [check_scene(*assembly(make(size), ["base"], ASKEW)) for size in (trapping, free)]
    assert [{fault.kind for fault in each.faults} for each in verdicts] == [{"trapped"}, set()]
    assert verdicts[1].verdict == "buildable"


@pytest.mark.parametrize(("mouth", "verdict"), [(10.1, "buildable"), (9.5, "faulty")])
def test_a_ball_is_not_searched_in_turns_that_change_nothing(mouth, verdict):
    cage = (
        box((-15, 15), (-15, 15), (-15, 15))
        - Manifold.sphere(12, 32)
        - Manifold.cylinder(16, mouth, mouth, 48)
    )
    solids = {"cage": cage, "ball": Manifold.sphere(10, 48)}
    assert check_scene(*assembly(solids, ["cage"], ASKEW), effort=0.1).verdict == verdict
