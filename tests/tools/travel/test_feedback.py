"""The expected forces are worked from the thesis's equations, in its own frame: y up, and -z forward."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.forces import force_at, on_the_wire

from vrworkbench.protocol.avatars import AvatarMoved, AvatarStruck, DriveAvatar, FootingChanged
from vrworkbench.proxies.avatars import AvatarProxy
from vrworkbench.scene.avatars import Avatars
from vrworkbench.scene.model import Part
from vrworkbench.site.haptics import ForceSettings, TravelSettings
from vrworkbench.spatial.pose import Pose
from vrworkbench.tools.inputs import HandInput
from vrworkbench.tools.travel.traveller import Technique, Traveller
from vrworkbench.tracking.forces.shaping import Shaper

OURS = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
K = np.array([50, 60, 40])
P0 = np.array([0.1, 0.2, 0.3])
STEEPEST = 40
READING = 0.025 + 1e-9
UP = (0.0, 0.0, 1.0)


def by_the_thesis(p1, k_su=1.0, k_sl=1.0, speed=0.0, rest_length=0.0):
    x = p1 - P0
    level = x * (1, 0, 1)
    level -= level / np.linalg.norm(level) * min(rest_length, np.linalg.norm(level))
    return -k_su * k_sl * K * level + (0, -K[1] * x[1] + (k_sl - 1) * speed, 0)


class Ride:
    """A traveller whose avatar's reports are made up."""

    def __init__(self, heading=0.0, effort=1.0, **settings):
        proxies = SimpleNamespace(scenery=SimpleNamespace(parts=[Part("ground", effort=effort)]))
        self.traveller = Traveller(TravelSettings(**settings), ForceSettings(), Avatars(), proxies)
        self.avatar = AvatarProxy("ann", "", 1.75, FootingChanged("ann", UP, 0))
        self.heading, self.now = heading, 0.0
        self.turned = Rotation.from_euler("z", heading).apply
        self.go(P0)

    def go(self, p1, seconds=READING, at=(0, 0, 0), velocity=(0, 0, 0), events=(), keys=(), **touching):
        self.now += seconds
        self.avatar.moves.append(AvatarMoved("ann", 0, tuple(self.turned(at)), self.heading, tuple(velocity)))
        self.avatar.footing = FootingChanged("ann", **{"ground": UP, "ground_part": 0, **touching})
        stylus = HandInput("right", None if p1 is None else Pose(tuple(OURS @ p1)))
        self.commands = self.traveller.update(self.now, events, self.avatar, stylus, keys)
        return self.traveller.law and self.feel(p1)

    def feel(self, p1):
        return OURS.T @ self.traveller.law(tuple(OURS @ p1))

    def slope(self, degrees):
        """The normal of ground that rises so steeply straight ahead."""
        return tuple(self.turned(Rotation.from_euler("x", degrees, degrees=True).apply(UP)))


@pytest.mark.parametrize("rest_length", [0.0, 0.005])
def test_equations_1_to_5_on_any_ground_at_any_heading_and_in_the_field_that_is_sent(rest_length):
    luck = np.random.default_rng(0)
    for _ in range(25):
        heading, effort, speed = luck.uniform((-3, 0.5, 0), (3, 1.5, 0.8))
        ride, p1 = (
            Ride(heading, effort, dead_zone=rest_length),
            P0 + luck.uniform(0.005, 0.009, 3) * luck.choice((-1, 1), 3),
        )
        # The ground is the plane z = gradient · (x, y), and the slope is how it rises along the way.
        gradient, way = luck.uniform(-0.55, 0.55, 2), ride.turned(OURS @ (p1 - P0))[:2]
        way /= np.linalg.norm(way)
        ground = tuple(np.array([*-gradient, 1]) / math.hypot(*gradient, 1))
        k_sl = 1 + math.degrees(math.atan(gradient @ way)) / STEEPEST
        felt = ride.go(p1, 3 * READING, ground=ground, velocity=(*speed * way, speed * gradient @ way))
        assert felt == pytest.approx(by_the_thesis(p1, effort, k_sl, speed, rest_length), abs=1e-9)
        shaper = Shaper(ForceSettings(ramp=0.1))
        for _ in range(12):
            field = shaper.next(ride.traveller.law, tuple(OURS @ p1), 0.02)
        moved = p1 + luck.uniform(-0.001, 0.001, 3)
        served = OURS.T @ force_at(on_the_wire(field), OURS @ moved)
        assert served == pytest.approx(by_the_thesis(moved, effort, k_sl, speed, rest_length), abs=0.02)


@pytest.mark.parametrize(("degrees", "k_sl"), [(0, 1), (40, 2), (55, 2), (-20, 0.5), (-40, 0), (-70, 0)])
def test_the_force_doubles_up_the_steepest_slope_and_vanishes_as_steeply_down(degrees, k_sl):
    ride, p1 = Ride(dead_zone=0), np.add(P0, (0, 0, -0.02))
    felt = ride.go(p1, 1.0, ground=ride.slope(degrees), velocity=(0, 1.2, 0))
    assert felt == pytest.approx((0, (k_sl - 1) * 1.2, k_sl * 0.8))


@pytest.mark.parametrize("window", [1, 3, 8])
@pytest.mark.parametrize("frames_to_a_reading", [1, 4])
def test_equation_6_averages_the_last_readings_whatever_the_frame_rate(window, frames_to_a_reading):
    ride, p1, past = Ride(dead_zone=0, window=window), np.add(P0, (0, 0, -0.02)), [1.0] * window
    for degrees in (-30, -30, -30, 30, 30, 10, 0, 0, 0, 0):
        past.append(1 + degrees / STEEPEST)
        for _ in range(frames_to_a_reading):
            felt = ride.go(p1, READING / frames_to_a_reading, ground=ride.slope(degrees), velocity=(0, 1, 0))
        assert felt == pytest.approx(by_the_thesis(p1, 1, np.mean(past[-window:]), 1))


def test_a_wall_grows_to_the_full_force_stays_when_the_push_ends_and_lets_the_stylus_slide():
    ride, p1 = Ride(heading=2.0, dead_zone=0), np.add(P0, (0.01, 0, -0.02))
    wall, spring = tuple(ride.turned((0, -1, 0))), by_the_thesis(p1)
    extra = [ride.go(p1, 0.05, walls=(wall,)) - spring for _ in range(9)]
    assert extra == pytest.approx(np.outer(np.minimum(np.arange(9) / 6, 1), (0, 0, 3)))
    assert ride.go(P0, 5.0) == pytest.approx((0, 0, 0))
    assert ride.go(p1) - spring == pytest.approx((0, 0, 3))
    for free in (np.add(P0, (0.02, 0, 0)), np.add(P0, (0, 0, 0.02))):
        assert ride.feel(free) == pytest.approx(by_the_thesis(free))
    assert ride.go(p1, at=(0, -0.1, 0)) == pytest.approx(spring)


def test_a_blow_pushes_the_way_that_the_object_went_for_a_moment():
    ride = Ride(heading=-1.0)
    blows = [AvatarStruck("ann", tuple(ride.turned((21, 0, 0)))), AvatarStruck("bob", (0, 99, 0))]
    assert ride.go(P0, events=blows) == pytest.approx((6 * 21 / 70, 0, 0))
    assert ride.go(P0, 0.1) == pytest.approx((1.8, 0, 0))
    assert ride.go(P0, 0.1) == pytest.approx((0, 0, 0))


def test_a_pace_is_repeated_and_a_lost_stylus_stops_both_the_avatar_and_the_force():
    ride, p1 = Ride(), np.add(P0, (0, 0, -0.02))
    sent = [(ride.go(p1, 0.01), ride.commands)[1] for _ in range(50)]
    assert [commands[0].forward for commands in sent if commands] == pytest.approx([1] * 4)
    assert ride.go(None, 0.001) is None
    assert ride.commands == [DriveAvatar(0.0)]
    ride.go(None, keys={"down"})
    assert ride.commands == [DriveAvatar(-1.4)]
    ride.traveller.technique = Technique(keys=False, forces=False)
    assert ride.go(p1, keys={"down"}) is None
    assert ride.commands[0].forward == pytest.approx(1)
