"""What has a thread of its own must go right round."""

import pytest
from support.solids import ASKEW, assembly
from support.workshop import along_x, box, cyl

from vrworkbench.review.checking.check import check_scene

ELBOW = cyl(6, -12, 0) + cyl(8, 0, 30) + along_x(cyl(7, -45, 0), z=22)
BASE = box((-60, 70), (-60, 60), (-20, 0)) - cyl(5.1, -21, 1)


def checked(**solids):
    return check_scene(*assembly(solids, ["base"], ASKEW), effort=0.02)


def wall(gap):
    return box((gap, gap + 10), (-60, 60), (0, 50))


@pytest.mark.parametrize(("gap", "faults"), [(46, []), (44, [("tool", ("elbow", "base"))])])
def test_an_elbow_needs_room_to_swing(gap, faults):
    found = checked(base=BASE + wall(gap), elbow=ELBOW)
    assert [(fault.kind, fault.parts) for fault in found.faults] == faults


def test_it_goes_in_before_a_part_that_would_be_in_its_way():
    found = checked(base=BASE, elbow=ELBOW, wall=wall(20) - box((0, 99), (-99, 99), (25, 99)))
    assert (found.verdict, found.plan.order) == ("buildable", ["wall", "elbow"])


def test_a_part_with_two_threads_cannot_be_screwed_in_but_two_studs_can():
    base = BASE - cyl(5.1, -21, 1, 40)
    legs = [cyl(6, -12, 30, x) for x in (0, 40)]
    assert checked(base=base, a=legs[0], b=legs[1]).verdict == "buildable"
    handle = legs[0] + legs[1] + box((0, 40), (-4, 4), (22, 30))
    assert [fault.kind for fault in checked(base=base, handle=handle).faults] == ["tool"]
