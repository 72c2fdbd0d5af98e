import numpy as np
import pytest
from support.sites import TWO_VIEWERS, site_of, wall

from vrworkbench.errors import InputError
from vrworkbench.proxies.placement import home_placement, to_room
from vrworkbench.scene.model import Placement
from vrworkbench.site.reading import built_in_sites, read_site
from vrworkbench.spatial.pose import Pose


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('stereo = "sbs"', "unknown stereo.*side-by-side"),
        ('screen = "floor"', 'unknown screen "floor"'),
        ('stereo = "anaglyph"\nimages = ["a left"]', "a list of 2"),
        ('images = ["c left"]', 'unknown viewer "c"'),
        ('images = ["left"]', "no viewer and eye"),
        ("area = [0, 0, 800, 600]", "shares of the window"),
        ("pin = [[0, 0], [1, 0], [0, 1], [1, 1]]", "folds or mirrors"),
        ("pin = [[0, 0], [800, 0], [800, 600], [0, 600]]", "not pixels"),
        ("blend = { left = 20 }", "at most 1"),
        ('window = "w"\nmonitor = 1\n[[window]]\nname = "w"', "Move it to"),
        ('[[window]]\nname = "w"', "nothing is drawn"),
        ('[[node]]\nname = "n"', "draws nothing"),
        ('node = "n"\n[[node]]\nname = "n"\nhost = "-oProxyCommand=x"', "machine's name"),
        ('node = "n"\n[[node]]\nname = "n"\npython = "/bin/sh"', "whole path"),
        ("observer = { position = [0, 0, 0] }", "1 mm to 10 km"),
        ('warp = "pixels.csv"', "line 3: x is 800"),
        ('warp = "line.csv"', "no part of the picture"),
    ],
)
def test_mistakes_are_named(tmp_path, lines, said):
    (tmp_path / "pixels.csv").write_text("u,v,x,y\n0,0,0,0\n1,0,800,0\n0,1,0,600\n")
    (tmp_path / "line.csv").write_text("u,v,x,y\n0,0,0,0\n0.5,0,1,0\n1,0,0,1\n")
    with pytest.raises(InputError, match=said):
        site_of(f"{wall()}{TWO_VIEWERS}[[output]]\n{lines}", tmp_path)


def test_blends_follow_the_overlaps_and_ignore_a_preview_of_the_whole():
    screens = wall("l", -3, -0.8) + wall("m", -1, 1) + wall("r", 0.5, 3) + wall("all", -3, 3)
    outputs = "".join(f'[[output]]\nscreen = "{name}"\nblend = true\n' for name in ("l", "m", "r", "all"))
    blends = [window.outputs[0].blend for window in site_of(screens + outputs).windows]
    assert np.array(blends) == pytest.approx(
        np.array([(0, 1 / 11, 0, 0), (0.1, 0.25, 0, 0), (0.2, 0, 0, 0), (0,) * 4])
    )


def test_parts_stand_on_a_workbench_however_it_is_tilted():
    flat = built_in_sites()["workbench"].read_text()
    site = site_of(flat.replace("upper_left = [-0.8, 0.5, 0]", "upper_left = [-0.8, 0.44, 0.342]"))
    placement, table = home_placement(site, Placement(position=(0.1, 0, 0), scale=2)), site.screens[0]
    for point in ((0, 0, 0), (0.2, -0.1, 0), (0, 0.1, 0.05)):
        offset = np.subtract(to_room(placement, Pose(point)).position, table.point(0.5, 0.5))
        assert (offset[0], offset @ table.normal) == pytest.approx((0.1 + 2 * point[0], 2 * point[2]))


@pytest.mark.parametrize("name", ["workbench", "workbench-pair", "cave", "cave-cluster", "powerwall"])
def test_built_ins_keep_the_world_frame_as_the_room_frame_and_simulate_their_trackers(name):
    site = read_site(name)
    assert home_placement(site, Placement()) == Placement()
    assert {source.address for source in site.devices.sources} == {"simulated:"}
    images = {image for window in site.windows for output in window.outputs for image in output.images}
    assert sum(image.eye != "mono" for image in images) == len(site.devices.hands) == 2 * len(site.viewers)
