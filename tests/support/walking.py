"""A simulation with avatars in it, and a station's view of them."""

import math

from msgspec.structs import replace

from vrworkbench.protocol import avatars as ask
from vrworkbench.protocol.events import Notice
from vrworkbench.proxies.avatars import AvatarProxies
from vrworkbench.scene.avatars import Avatars
from vrworkbench.scene.model import Part, Scene
from vrworkbench.simulation.simulation import Simulation
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.rotations import from_rotation_vector

RADIUS = 0.13 * 1.75
FLOOR = Part("floor", box=(40, 40, 0.2), pose=Pose((0, 0, -0.1)), fixed=True)


def block(name, edges, centre, **more):
    return Part(name, box=edges, pose=Pose(centre), **{"fixed": "mass" not in more, **more})


def wall(face_y):
    return block("wall", (8, 0.2, 3), (0, face_y + 0.1, 1.5))


def ramp(degrees, foot_y=1.0, length=6.0):
    """Its top face rises towards +y from the floor at `foot_y`."""
    foot = Pose((0, foot_y, 0), from_rotation_vector((math.radians(degrees), 0, 0)))
    return Part("ramp", box=(4, length, 0.2), pose=foot @ Pose((0, length / 2, -0.1)), fixed=True)


def yard(*parts, **settings):
    return Scene((FLOOR, *parts), avatars=Avatars(**settings))


class Stroll:
    """`seen` is what a station knows from the events alone."""

    def __init__(self, scene, state=None, people=("ada",)):
        self.simulation = Simulation(scene, state)
        self.events = self.simulation.catch_up()
        self.seen = AvatarProxies()
        self.seen.apply(self.events)
        self.run(0.05, *(ask.EnterAvatar(person=person) for person in people))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.simulation.close()

    def run(self, seconds, *commands):
        """Commands that name no person are Ada's."""
        commands = [
            replace(each, person="ada") if getattr(each, "person", None) == "" else each for each in commands
        ]
        events = self.simulation.step(commands)
        for _ in range(round(1000 * seconds) - 1):
            events += self.simulation.step()
        self.events += events
        self.seen.apply(events)
        return events

    def walk(self, seconds, forward=1.4, turn=0.0, sideways=0.0):
        return self.run(seconds, ask.DriveAvatar(forward, turn, sideways, lasts=seconds + 0.02))

    @property
    def ada(self):
        return self.seen["ada"]

    @property
    def feet(self):
        return self.ada.place(self.simulation.steps)[0]

    def hand(self, side="right"):
        """In the world frame."""
        return self.ada.pose(self.simulation.steps).apply(self.ada.hand(side, self.simulation.steps))

    def limbs(self):
        return self.ada.limb_poses(self.simulation.steps)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def notices(self):
        return [notice.text for notice in self.of(Notice)]
