"""Teeth and threads, against the numbers that they were drawn with. Solids are in millimetres."""

import numpy as np
import pytest
from support.cad_files import block, matrix, rod
from support.mechanisms import bevel, gear, herringbone, in_metres, ring_gap, thread

from vrworkbench.geometry.teeth import find_toothed_rings
from vrworkbench.geometry.threads import find_threads

ASKEW = matrix((7, -3, 11), (25, -40, 65))


def askew(solid):
    return in_metres(solid.transform(ASKEW[:3]))


def circle_of(radius, count):
    return [(radius * np.cos(a), radius * np.sin(a)) for a in np.arange(count) * 2 * np.pi / count]


@pytest.mark.parametrize(
    ("solid", "teeth", "internal"),
    [
        (lambda: gear(8), [8], False),
        (lambda: gear(127, 0.5), [127], False),
        (lambda: gear(23, bore=0), [23], False),
        (lambda: gear(17, helix=30), [17], False),
        (lambda: herringbone(31, 25), [31], False),
        (lambda: bevel(15, 30), [15], False),
        (lambda: bevel(48, 12), [48], False),
        (lambda: gear(40) + gear(12).translate((0, 0, 10)), [12, 40], False),
        (lambda: gear(10, 1, 6, bore=0) + rod(3, (0, 0, -150), 200), [10], False),
        (lambda: gear(60) ^ block((-8, -8, 0), (99, 99, 10)), [60], False),
        (lambda: block((-70, -60, 0), (120, 90, 10)) - ring_gap(47), [47], True),
    ],
    ids=[
        "small",
        "fine",
        "solid",
        "helical",
        "herringbone",
        "bevel",
        "crown",
        "cluster",
        "shaft",
        "sector",
        "housing",
    ],
)
def test_teeth_are_counted(solid, teeth, internal):
    rings = find_toothed_rings(askew(solid()))
    assert sorted(ring.teeth for ring in rings) == teeth
    for ring in rings:
        assert (ring.internal, abs(ring.axis @ ASKEW[:3, 2])) == (internal, pytest.approx(1, abs=1e-6))
        assert np.cross(ring.origin - ASKEW[:3, 3] / 1000, ring.axis) == pytest.approx(0, abs=2e-5)


def test_a_ring_has_its_size_and_its_helix():
    (ring,) = find_toothed_rings(askew(gear(20, helix=-20)))
    assert ring.radii == pytest.approx((0.0175, 0.022), abs=2e-4)
    assert np.ptp(ring.heights) == pytest.approx(0.01, abs=1e-5)
    assert np.degrees(np.arctan(ring.twist * 0.02)) == pytest.approx(-20, abs=0.5)


def test_bolt_circles_spokes_and_hexagons_are_not_teeth():
    holes = spokes = rod(40, (0, 0, 0), 10, sides=64)
    spokes -= rod(35, (0, 0, -1), 12, sides=64) - rod(10, (0, 0, -1), 12)
    for number, (x, y) in enumerate(circle_of(30, 12)):
        holes -= rod(4, (x, y, -1), 12)
        spokes += block((0, -2, 0), (37, 2, 10)).rotate((0, 0, 30 * number))
    for solid in (holes, spokes, rod(10, (0, 0, 0), 8, sides=6) - rod(5, (0, 0, -1), 12)):
        assert find_toothed_rings(askew(solid)) == []


@pytest.mark.parametrize(("pitch", "starts"), [(2, 1), (4, 4), (2.5, -1), (3, -2)])
def test_a_thread_has_its_lead_and_hand(pitch, starts):
    screw = thread(5, pitch, 24, starts, sides=12)
    nut = rod(10, (0, 0, 2), 16) - screw
    for solid, internal in ((screw, False), (screw + rod(3, (0, 0, 20), 20), False), (nut, True)):
        (found,) = find_threads(askew(solid))
        assert (found.teeth, found.internal) == (abs(starts), internal)
        assert 2 * np.pi / found.twist == pytest.approx(pitch * starts / 1000, rel=1e-3)


def test_grooves_are_no_thread():
    solid = rod(4, (0, 0, 0), 30)
    for groove in range(8):
        solid += rod(5, (0, 0, 3 * groove), 0.5).translate((0, 0, 0.75)).hull() + rod(
            4, (0, 0, 3 * groove), 2
        )
    assert find_threads(askew(solid)) == []


def test_a_sector_with_an_uncut_rim_is_counted_about_its_bore():
    solid = gear(30, phase=0.5) + (rod(32, (0, 0, 0), 10, sides=96) ^ block((5, -40, 0), (40, 40, 10)))
    assert [ring.teeth for ring in find_toothed_rings(askew(solid))] == [30]
