import math

import pytest
from support.devices import devices_from

from vrworkbench.errors import InputError
from vrworkbench.site.device_profiles import read_profile
from vrworkbench.site.haptics import ForceSettings, TravelSettings
from vrworkbench.site.reading import read_site

DEVICE = '[[device]]\nname = "a"\naddress = "{}"\nprofile = "{}"\n[[hand]]\nname = "right"\n'
PHANTOM = DEVICE.format("vrpn:Phantom@tcp://host", "phantom")


def test_forces_are_off_unless_a_hand_asks_and_its_keys_outrank_the_profiles(tmp_path):
    (hand,) = devices_from(tmp_path, PHANTOM).hands
    assert (hand.force, hand.travel) == (None, None)
    (hand,) = read_site("phantom").devices.hands
    assert (hand.force, hand.travel) == (ForceSettings(), TravelSettings())
    (tmp_path / "own.toml").write_text("[force]\nlimit = 1.5\nramp = 2\n[travel]\nspeed = 1")
    keys = "force = { ramp = 3 }\ntravel = { turn_speed = 45 }"
    (hand,) = devices_from(tmp_path, DEVICE.format("vrpn:P@host", "own.toml") + keys).hands
    assert hand.force == ForceSettings(limit=1.5, ramp=3)
    assert hand.travel == TravelSettings(speed=1, turn_speed=math.pi / 4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PHANTOM + "force = { limit = 30 }", "limit is 30. Use a number of at most 10"),
        (PHANTOM + "force = { limit = nan }", "limit is nan"),
        (PHANTOM + "force = { ramp = 0 }", "at least 0.1"),
        (PHANTOM + "force = { cap = 2 }", 'unknown key "cap"'),
        (PHANTOM + "force = 3", "true or false"),
        (PHANTOM + "force = true\nsensor = 1", "sensor 0"),
        (PHANTOM + "travel = { dead_zone = 5 }", "dead_zone is 5"),
        (PHANTOM + "travel = { dead_zone = 0.05 }", "range must be greater"),
        (PHANTOM + "travel = { turn_range = 5 }", "turn_range must be greater"),
        (PHANTOM + "travel = { stiffness = [50, -40, 60] }", "0 to 1000 N/m"),
        (PHANTOM + 'force = true\n[[hand]]\nname = "left"\nforce = true', "already has the force"),
        (PHANTOM + 'travel = true\n[[hand]]\nname = "left"\ntravel = true', "already drives"),
        (DEVICE.format("microscribe:COM1", "microscribe") + "force = true", "behind a VRPN server"),
        (DEVICE.format("spacemouse:1", "spacemouse") + "travel = true", "tracked stylus"),
    ],
)
def test_mistakes_are_named(tmp_path, text, words):
    with pytest.raises(InputError, match=f'site.toml: hand ".*{words}'):
        devices_from(tmp_path, text)


def test_an_empty_profile_is_refused_and_one_that_sets_nothing_is_pointed_out(tmp_path, caplog):
    path = tmp_path / "wand.toml"
    for text in ("", "\n# to be filled in\n"):
        path.write_text(text)
        with pytest.raises(InputError, match=r"wand.toml: .*empty"):
            read_profile(path)
    path.write_text("format = 1\n[buttons]")
    assert read_profile(path).buttons == {}
    assert "sets nothing" in caplog.text
