import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vrworkbench.errors import InputError
from vrworkbench.site.reading import built_in_sites, read_site
from vrworkbench.spatial.pose import Pose

WALL = """format = 1
[[screen]]
name = "front"
lower_left = [-1.5, 1.5, 0]
lower_right = [1.5, 1.5, 0]
upper_left = [-1.5, 1.5, 2.25]
pixels = [1280, 960]
[[viewer]]
name = "a"
eye_separation = 0.06
"""


def site_from(tmp_path, text):
    (tmp_path / "room.toml").write_text(text)
    return read_site(tmp_path / "room.toml")


def test_a_wall(tmp_path):
    site = site_from(tmp_path, WALL)
    (screen,), (viewer,) = site.screens, site.viewers
    assert (screen.name, screen.size, screen.pixels) == ("front", (3, 2.25), (1280, 960))
    assert screen.normal == (0, -1, 0)
    assert (viewer.name, viewer.eye_separation, site.display) == ("a", 0.06, "projection")


def test_eyes_follow_the_roll_of_the_head(tmp_path):
    viewer = site_from(tmp_path, WALL).viewers[0]
    head = Pose((0, 0, 1.6), tuple(Rotation.from_euler("y", 90, degrees=True).as_quat()))
    assert viewer.eye(head, "left") == pytest.approx((0, 0, 1.63))
    assert viewer.eye(head, "right") == pytest.approx((0, 0, 1.57))


@pytest.mark.parametrize("name", built_in_sites())
def test_every_built_in_site_rests_its_viewers_in_front_of_its_screens(name):
    site = read_site(name)
    for screen in site.screens:
        for viewer in site.viewers:
            assert np.dot(np.subtract(viewer.position, screen.lower_left), screen.normal) > 0


def test_a_desktop_needs_no_screen_and_no_viewer(tmp_path):
    site = site_from(tmp_path, 'display = "desktop"')
    assert site.screens == read_site("desktop").screens
    assert [viewer.name for viewer in site.viewers] == ["a"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[1.5, 1.5, 0]", "[-1.5, 1.5, 0]", 'screen "front": lower_right is at lower_left'),
        ("[-1.5, 1.5, 2.25]", "[4, 1.5, 0]", "on one line"),
        ("[-1.5, 1.5, 2.25]", "[1.5, 1.5, 2.25]", "skewed: its edges meet at 36.9°"),
        ("[-1.5, 1.5, 2.25]", "[-1.5, 1.5, 2250]", "Give it in metres"),
        ("[-1.5, 1.5, 2.25]", "[-1.5, nan, 2.25]", "upper_left is"),
        ("[1280, 960]", "[1280, 0]", "whole numbers from 1"),
        ("[1280, 960]", "[1280.5, 960]", "whole numbers from 1"),
        ("[1280, 960]", "[128000, 960]", "to 16,384"),
        ("pixels", "resolution", 'unknown key "resolution"'),
        ('"front"', '"../front"', "file names"),
        ("0.06", "64", 'viewer "a": eye_separation is 64'),
        ("[[viewer]]", '[[viewer]]\nname = "a"\n[[viewer]]', "duplicate name"),
        ("format = 1", "format = 2", "newer"),
        (WALL, "format = 1", "there is no [[screen]]"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, words):
    with pytest.raises(InputError) as caught:
        site_from(tmp_path, WALL.replace(old, new))
    assert words in str(caught.value)
    assert "room.toml" in str(caught.value)


def test_an_unknown_site_lists_the_built_ins():
    with pytest.raises(InputError, match="desktop"):
        read_site("nowhere")


def test_at_a_desktop_tracked_heads_and_hands_rest_within_sight(tmp_path):
    devices = '[[device]]\nname = "d"\naddress = "simulated:"\n[[head]]\n[[hand]]\nname = "h"\nsensor = 1'
    site = site_from(tmp_path, f'display = "desktop"\n{devices}')
    assert site.devices.heads[0].sensor.rest.position == site.viewers[0].position
    assert np.linalg.norm(site.devices.hands[0].sensor.rest.position) < 0.3
