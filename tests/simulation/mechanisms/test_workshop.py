"""Sloppy machines go through `import`, two hands and the motion check, each beside a twin that collides."""

import pytest
from support import workshop
from support.trials import Trial, has_twin

_QUICK = (
    workshop.air_engine,
    workshop.lazy_susan,
    workshop.oldham,
    workshop.square_shaft_train,
    workshop.bolted_hub,
    workshop.grinder,
    workshop.mower,
    workshop.inset_lid,
    workshop.toothed_belt,
    workshop.flat_belt,
)


def cases(makers):
    return [pytest.param(make, marks=[] if make in _QUICK else pytest.mark.long) for make in makers]


@pytest.mark.parametrize("make", cases(workshop.MACHINES))
def test_it_runs_at_its_ratios_and_hits_nothing(tmp_path, make):
    trial = Trial(tmp_path, make())
    followed, shares, degrees = trial.driven(2)
    assert followed > 0.85  # a short swing is partly spent in the springs
    assert shares == pytest.approx(dict.fromkeys(shares, 1.0), rel=0.01)
    assert max(degrees.values(), default=0) < 0.1
    found = trial.motion()
    assert found.runs and not found.doubts and not any(run.collisions for run in found.runs)


@pytest.mark.parametrize("make", cases(filter(has_twin, workshop.MACHINES)))
def test_its_twin_collides(tmp_path, make):
    assert Trial(tmp_path, make(fault=True)).collisions()


def test_a_modelled_thread_with_no_shank_drives_its_carriage(tmp_path):
    followed, shares, degrees = Trial(tmp_path, workshop.printer_axis()).driven(2)
    assert (followed, shares["carriage"]) == pytest.approx((1, 1), rel=0.01) and degrees["carriage"] < 0.1


def test_links_with_pins_in_slots_have_a_range_and_no_fault(tmp_path):
    runs = Trial(tmp_path, workshop.scissor_lift()).motion().runs
    assert all(not run.round and run.values[0] < -15 and run.values[-1] > 15 for run in runs)


def test_an_eccentric_that_sets_a_wheel_is_no_freedom_and_a_shielded_bearing_is_one_unit(tmp_path):
    trial = Trial(tmp_path, workshop.guide_wheel())
    assert len(trial.motion().runs) == 1 and not trial.collisions()
    assert [len(bearing.parts) for bearing in trial.scene.bearings] == [4]


def test_a_cage_that_overhangs_its_rings_is_of_the_bearing(tmp_path):
    assert [len(each.parts) for each in Trial(tmp_path, workshop.taper_bearing()).scene.bearings] == [17]


@pytest.mark.parametrize("reach", [13.4, 11.9])
def test_a_small_hub_is_run_although_it_is_round_since_its_set_screw_may_hit_something(tmp_path, reach):
    box, cyl = workshop.box, workshop.cyl
    frame = box((-40, 40), (-30, 30), (-25, 0)) - cyl(5.02, -30, 1) + box((-6, 6), (12.4, 30), (-1, 14))
    grub = workshop.along_x(cyl(2, 5, reach), z=7)
    parts = {
        "frame": frame,
        "shaft": cyl(5, -35, 30),
        "hub": workshop.tube(5, 11.5, 1, 13) - grub,
        "grub": grub,
    }
    trial = Trial(tmp_path, workshop.Machine(parts, (), {}))
    assert len(trial.motion().runs) == 1
    assert trial.collisions() == [{"frame", "grub"}] * (reach > 12.4)


@pytest.mark.parametrize("room", [14, 7])
def test_a_follower_with_a_loose_shoe_is_pushed_through_its_stroke(tmp_path, room):
    box, cyl, along_y = workshop.box, workshop.cyl, workshop.along_y
    frame = box((-40, 40), (-40, 90), (-12, 0)) - cyl(4.02, -13, 1) + box((-12, 12), (62 + room, 90), (0, 14))
    frame += box((-12, 12), (35, 50), (0, 14)) - along_y(cyl(3.03, 30, 51), z=6)
    rod = along_y(cyl(3, 12, 62), z=6)
    parts = {"frame": frame, "cam": cyl(4, -12, 2) + cyl(15, 1, 11, 0, -5), "rod": rod}
    parts["shoe"] = box((-14, 14), (10, 17), (1, 11)) - rod
    assert Trial(tmp_path, workshop.Machine(parts, (), {})).collisions() == [{"frame", "rod"}] * (room < 10)


@pytest.mark.parametrize("fouled", [False, True])
def test_a_ratchet_goes_round_under_its_pawl_but_not_through_a_post(tmp_path, fouled):
    box, cyl = workshop.box, workshop.cyl
    corners = zip(workshop.circle(25, 12), workshop.circle(20, 12), strict=True)
    wheel = workshop.prism([point for pair in corners for point in pair], 1, 7) + cyl(4, -10, 2)
    frame = box((-40, 60), (-50, 50), (-10, 0)) - cyl(4.02, -11, 1) + cyl(2.5, -1, 8, 30, 24)
    frame += cyl(2, -1, 8, -25.5 if fouled else -27.3, -2.6)
    pawl = (cyl(5, 1, 7, 30, 24) + cyl(0.6, 1, 7, 21.3, 0.9)).hull() - cyl(2.53, 0, 9, 30, 24) - wheel
    trial = Trial(tmp_path, workshop.Machine({"frame": frame, "wheel": wheel, "pawl": pawl}, (), {}))
    assert trial.collisions() == [{"frame", "wheel"}] * fouled
