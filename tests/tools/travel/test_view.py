import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vrworkbench.proxies.avatars import standing_pose
from vrworkbench.proxies.placement import to_room, to_world
from vrworkbench.scene.model import Part, Scene
from vrworkbench.site.reading import built_in_sites, read_site
from vrworkbench.spatial.pose import Pose
from vrworkbench.station.startup import load_proxies
from vrworkbench.tools.travel.view import View

EYES = standing_pose((3.0, 4.0, 1.6), np.pi / 2)  # facing -x
FLOOR = Part("floor", box=(20.0, 20.0, 0.1), fixed=True)


def seen(placement, point):
    return np.array(to_room(placement, Pose(point)).position)


@pytest.mark.parametrize("name", built_in_sites())
def test_the_viewer_has_the_avatars_eyes_or_sees_it_from_behind_on_a_screen(name):
    site, proxies = read_site(name), load_proxies(Scene((FLOOR,)))
    view = View(site, Pose(site.viewers[0].position))
    viewer = np.array(view.head.position if view.head else site.viewers[0].position)

    def is_on_a_screen(point):
        for screen in site.screens:
            reach = np.dot(np.subtract(screen.lower_left, viewer), screen.normal) / np.dot(
                point - viewer, screen.normal
            )
            if reach > 0 and all(
                0 <= share <= 1 for share in screen.shares(tuple(viewer + reach * (point - viewer)))
            ):
                return True
        return False

    first, third = (view.placement(EYES, 1.75, each, proxies, 0.0) for each in (False, True))
    assert seen(first, EYES.position) == pytest.approx(viewer)
    assert is_on_a_screen(seen(first, (-7.0, 4.0, 1.0)))
    assert is_on_a_screen(seen(third, (3.0, 4.0, 1.2)))
    if name in ("cave", "headset", "powerwall"):
        assert Rotation.from_quat(third.rotation).apply((0, 0, 1)) == pytest.approx((0, 0, 1))


def test_a_wall_behind_brings_the_view_forward_at_once_and_it_backs_off_gradually():
    wall = Part("wall", box=(0.2, 9.0, 9.0), pose=Pose((4.1, 4.0, 0.0)), fixed=True)
    proxies, view = load_proxies(Scene((FLOOR, wall))), View(read_site("desktop"), Pose())

    def behind(seconds):
        return to_world(view.placement(EYES, 1.75, True, proxies, seconds), view.seat).position[0] - 3

    assert 0.8 < behind(0.01) < 0.95
    proxies.present[1] = False
    assert 1 < behind(0.1) < 1.3
    assert behind(10) == pytest.approx(1.7 * 1.75)
