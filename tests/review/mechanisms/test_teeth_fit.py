"""Teeth that overlap are forgiven only if they could be turned into mesh. In millimetres."""

import numpy as np
import pytest
from manifold3d import CrossSection
from support import mechanisms as drawn
from support.cad_files import block, rod
from support.finding import imported, scene_of
from support.mechanisms import at, gear, herringbone, involute, plate

from vrworkbench.review.checking.check import check_scene
from vrworkbench.review.checking.phasing import Phasing
from vrworkbench.review.clashes import find_clashes
from vrworkbench.review.mechanisms.running import check_motion
from vrworkbench.review.planning.planner import search_plan
from vrworkbench.scene.reading import read_scene

BORE = rod(3, (0, 0, -1), 12)


def pair(pinion, wheel, apart=60.0):
    return {"plate": plate((0, 0), (apart, 0)), "pinion": pinion, "wheel": at(wheel, apart)}


def thick(teeth, extra):
    return involute(teeth, 2.0, backlash=-extra / 2).extrude(10) - BORE


def square_toothed(teeth):
    """As a sketch has them: straight flanks, half the pitch wide."""
    tooth = CrossSection([[(teeth - 3, -1.75), (teeth + 1.8, -1.3), (teeth + 1.8, 1.3), (teeth - 3, 1.75)]])
    outline = sum((tooth.rotate(360 * n / teeth) for n in range(teeth)), CrossSection.circle(teeth - 2.5, 96))
    return outline.extrude(10) - BORE


@pytest.mark.parametrize(
    ("solids", "kind"),
    [
        (lambda: pair(gear(20, helix=20), gear(40, helix=-20)), "gear mesh"),
        (lambda: pair(gear(20, helix=20), gear(40, helix=20)), "interference"),
        (lambda: pair(gear(20, helix=20), gear(40)), "interference"),
        (lambda: pair(thick(20, 0.0), thick(40, 0.0)), "gear mesh"),
        (lambda: pair(thick(20, 0.3), thick(40, 0.3)), "interference"),
        (lambda: pair(gear(20), gear(40) + rod(37.8, (0, 0, 0), 3) - BORE), "gear mesh"),
        (lambda: pair(gear(20), gear(40) + rod(38.6, (0, 0, 0), 3) - BORE), "interference"),
        (lambda: pair(gear(20), gear(46, module=1.75)), "interference"),
        (lambda: pair(square_toothed(20), square_toothed(40)), "gear mesh"),
    ],
    ids=[
        "helical",
        "one hand",
        "helical and spur",
        "no backlash",
        "thick",
        "hub",
        "wide hub",
        "modules",
        "sketched",
    ],
)
def test_the_kind_of_an_overlap_of_teeth(solids, kind):
    assert [clash.kind for clash in find_clashes(*scene_of(solids()))] == [kind]


def in_ring(teeth, module=2.0):
    ring = rod(58, (0, 0, 0), 10) - drawn.ring_gap(48, width=12).translate((0, 0, -1))
    return {"ring": ring, "pinion": at(gear(teeth, module, phase=0.5), 48 - module * teeth / 2)}


def on_worm(module=2.0, helix=5.7):
    worm = drawn.thread(8 + module, module * np.pi, 12 * np.pi, depth=2.2 * module, sides=32)
    wheel = involute(30, 2.0, backlash=0.3).extrude(8, 4, np.degrees(8 * np.tan(np.radians(helix)) / 30))
    return {"wheel": wheel - BORE, "worm": at(worm.rotate((-90, 0, 0)), 38, -17.3, 4)}


@pytest.mark.parametrize(
    ("solids", "kind"),
    [
        (lambda: in_ring(36), "gear mesh"),
        (lambda: in_ring(45), "interference"),
        (lambda: in_ring(18, 2.25), "interference"),
        (lambda: pair(gear(9), gear(50, phase=0.2), 59), "gear mesh"),
        (lambda: pair(gear(18), gear(33, module=25.4 / 14), 47.9), "interference"),
        (lambda: on_worm(), "gear mesh"),
        (lambda: on_worm(module=2.25), "interference"),
        (lambda: on_worm(helix=-12), "interference"),
    ],
    ids=["ring", "tips foul", "two modules", "no undercut", "inches", "worm", "worm's module", "worm's hand"],
)
def test_true_flanks_may_not_overlap_away_from_the_pitch_line_either(solids, kind):
    assert [clash.kind for clash in find_clashes(*scene_of(solids()))] == [kind]


@pytest.mark.parametrize(("apart", "pin", "faults"), [(59.9, 2.98, 0), (59.6, 2.98, 1), (59.6, 2.75, 0)])
def test_gears_that_are_a_little_too_close_bind_unless_their_bearings_are_loose(apart, pin, faults):
    solids = pair(thick(20, 0.0), thick(40, 0.0), apart) | {"plate": plate((0, 0), (apart, 0), radius=pin)}
    assert len(list(Phasing(*scene_of(solids)).faults())) == faults


def test_sketched_teeth_are_an_assumption_and_true_ones_are_not():
    sketched, true = pair(square_toothed(20), square_toothed(40)), drawn.gear_pair(phase=0)
    (text,) = Phasing(*scene_of(sketched)).assumptions()
    assert "drawn simplified" in text and not list(Phasing(*scene_of(true)).assumptions())


@pytest.mark.parametrize(
    ("solids", "collides"),
    [
        (lambda: pair(gear(20), gear(30, phase=0.5), 49.8), False),
        (lambda: pair(gear(20, phase=0.25), gear(30, phase=0.25), 49.45), True),
        (lambda: pair(gear(20), gear(40, phase=0.5) + block((-4, 30, 0), (4, 41.5, 10))), True),
        (lambda: pair(at(gear(20, bore=0), -0.1) - BORE, gear(40, phase=0.5)), False),
        (lambda: pair(at(gear(20, bore=0), -0.8) - BORE, gear(40, phase=0.5)), True),
    ],
    ids=["close", "too close", "a gap is filled", "nearly true", "eccentric"],
)
def test_teeth_that_bind_as_they_turn_are_a_collision(solids, collides):
    scene, meshes = scene_of(solids())
    (run,) = check_motion(scene, meshes).runs
    faults = [*run.collisions, *(each for each in find_clashes(scene, meshes) if each.kind == "interference")]
    assert [set(each.parts) for each in faults] == [{"pinion", "wheel"}] * collides


def planets(sun, planet, count):
    """On pins of the ring's floor, each turned at random."""
    random, angles = np.random.default_rng(sun), np.arange(count) * 2 * np.pi / count
    places = (sun + planet) * np.column_stack((np.cos(angles), np.sin(angles)))
    ring = sun + 2 * planet
    solids = {
        "plate": plate((0, 0), *places, low=(-80, -80), high=(80, 80)),
        "ring": rod(ring + 10, (0, 0, 0), 10) - drawn.ring_gap(ring, width=12).translate((0, 0, -1)),
        "sun": gear(sun, phase=random.random()),
    }
    return solids | {
        f"planet {n}": at(gear(planet, phase=random.random()), *xy) for n, xy in enumerate(places)
    }


@pytest.mark.parametrize(
    ("sun", "planet", "count"), [(18, 18, 3), (20, 18, 3), (20, 18, 4), (21, 18, 4), (21, 18, 3)]
)
def test_planets_go_into_mesh_only_if_the_teeth_of_sun_and_ring_divide_among_them(sun, planet, count):
    faults = list(Phasing(*scene_of(planets(sun, planet, count))).faults())
    assert bool(faults) == bool((2 * sun + 2 * planet) % count)


def test_check_tells_of_planets_that_cannot_mesh(tmp_path):
    verdict = check_scene(read_scene(imported(tmp_path, planets(20, 18, 3))), time_limit=3)
    assert "cannot be turned into mesh" in verdict.faults[0].text


@pytest.mark.parametrize(
    "make", [gear, lambda teeth, helix: herringbone(teeth, helix)], ids=["spur", "herringbone"]
)
def test_herringbones_that_are_out_of_phase_do_not_slide_through_each_other(make):
    helix = 0 if make is gear else 30
    scene, meshes = scene_of(pair(make(20, helix=helix), make(40, helix=-helix)))
    plan = search_plan(scene, meshes, time_limit=60, effort=0.05)[0]
    gears = [step for step in plan.steps if set(step.parts) & {"pinion", "wheel"}]
    assert (len(gears[0].parts) == 1) == (make is gear)
