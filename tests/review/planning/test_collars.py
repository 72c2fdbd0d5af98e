"""A hub between two collars, which are too little over its bore for a search to tell. In millimetres."""

import pytest
from support.solids import ASKEW, assembly, block, rod

from vrworkbench.cad.overlaps.solids import bodies_of
from vrworkbench.review.checking.check import check_scene
from vrworkbench.review.planning.collars import find_collars

HUB = rod(22, 0, 14) - rod(10, -1, 15, 96)


def shaft(end, journal=9.9):
    return rod(14, -30, 0) + rod(journal, -1, 14, 96) + rod(9.5, 13, 31) + rod(end, 30, 42, 96)


@pytest.mark.parametrize(("end", "journal"), [(10.12, 9.9), (10.12, 10.015), (9.95, 10.015)])
def test_the_verdict(end, journal):
    found = check_scene(*assembly({"shaft": shaft(end, journal), "hub": HUB}, ["hub"], ASKEW), effort=0.05)
    assert not found.undecided
    assert [(fault.kind, fault.size) for fault in found.faults] == (
        [("trapped", pytest.approx(0.23e-3, abs=1e-5))] if end > 10 else []
    )


def test_a_tube_is_held_too_in_a_wall_that_is_wider_than_its_bore():
    scene, meshes = assembly({"tube": shaft(10.3) - rod(5, -40, 50), "hub": HUB}, ["hub"], ASKEW)
    found = find_collars(*bodies_of(scene.parts, meshes, [part.pose for part in scene.parts]))
    assert (found.hole, found.collar) == pytest.approx((0.02, 0.0206), abs=2e-5)


@pytest.mark.parametrize(
    ("guest", "hub"),
    [
        (shaft(10.04), HUB),
        (shaft(12) - block((9, 20), (-20, 20), (29, 43)) - block((-20, -9), (-20, 20), (29, 43)), HUB),
        (shaft(11), HUB - block((0, 30), (-0.1, 0.1), (-1, 15))),
        (shaft(11), HUB - block((0, 14), (-3, 3), (-1, 15))),
        (shaft(11) - rod(8, -40, 50), HUB),
        (shaft(11) - block((-20, 20), (-20, 20), (20, 21)), HUB),
    ],
    ids=["press fit", "flats", "slit", "keyway", "tube", "in two"],
)
def test_what_is_no_proof(guest, hub):
    scene, meshes = assembly({"shaft": guest, "hub": hub}, ["hub"], ASKEW)
    assert find_collars(*bodies_of(scene.parts, meshes, [part.pose for part in scene.parts])) is None
