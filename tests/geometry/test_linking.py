"""Closed loops through each other. In millimetres."""

import pytest
from support.solids import ASKEW, assembly, block, mesh_of, rod
from support.workshop import torus

from vrworkbench.geometry.linking import handles_of, link_between
from vrworkbench.geometry.surface import surface_of
from vrworkbench.review.checking.check import check_scene

RING = torus(20, 3)
UPRIGHT = RING.rotate((90, 0, 0))
PLATE = block((-30, 30), (-30, 30), (-1, 1)) - rod(6, -2, 2).translate((20, 0, 0)) - rod(6, -2, 2)


def handles(solid):
    return handles_of(surface_of(mesh_of(solid)))


@pytest.mark.parametrize("solid", [RING, PLATE, rod(5, 0, 9), RING + RING.translate((0, 0, 20))])
def test_each_handle_has_two_loops(solid):
    assert len(handles(solid)) == 2 * sum(each.genus() for each in solid.decompose())


@pytest.mark.parametrize(
    ("one", "other", "linked"),
    [
        (RING, UPRIGHT.translate((25, 0, 0)), True),
        (PLATE, UPRIGHT.translate((40, 0, 0)), True),
        (PLATE, torus(10, 2).rotate((90, 0, 0)).translate((10, 0, 0)), True),
        (RING, UPRIGHT.translate((47, 0, 0)), False),
        (RING, torus(10, 3).rotate((90, 0, 0)), False),
        (RING, (UPRIGHT - block((0, 30), (-5, 5), (-0.1, 0.1))).translate((25, 0, 0)), False),
        (rod(10, 0, 9, 12) - rod(5, -1, 10, 12), rod(5, -9, 19) - rod(2, -10, 20), False),
    ],
    ids=["chain", "key ring", "two holes", "beside", "within", "slit", "a tube in a faceted bore"],
)
def test_which_are_linked(one, other, linked):
    assert (link_between(handles(one), handles(other), 4e-4) is not None) == linked


def test_a_chain_is_trapped_at_once_and_what_lies_on_it_is_not():
    solids = {"a": RING, "b": UPRIGHT.translate((25, 0, 0)), "c": RING.translate((50, 0, 0))}
    found = check_scene(
        *assembly(solids | {"tag": rod(2, -9, 9).translate((-5, 0, 0))}, ["a"], ASKEW), effort=0.01
    )
    assert {frozenset(fault.parts) for fault in found.faults} == {frozenset("ab"), frozenset("bc")}
    assert found.plan.order == ["tag"] and set(found.plan.trapped) == {"b", "c"}
