"""Surfaces that a sweep lets through each other are caught by a test of their triangles."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.designs import MM, box, rod

from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.geometry.moments import moments_of
from vrworkbench.physics.body import Linkage, Piece
from vrworkbench.physics.world import World
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import ZERO, vector


class Two:
    """A still body and a loose one, drawn in millimetres."""

    def __init__(self, still, loose, pose, velocity=ZERO, spin=ZERO):
        self.world, self._still = World(ZERO, 0.001), still
        for solid, place in ((still, Pose()), (loose, pose)):
            made = solid.to_mesh64()
            mesh = Mesh(np.array(made.vert_properties[:, :3]) * MM, np.array(made.tri_verts, int))
            volume, centre, inertia = moments_of(mesh)
            self.body = self.world.add(Shape(mesh, volume, vector(centre), inertia), 0.2, 0.2, place)
        self.body.set_state(self.body.centre, vector(velocity), vector(spin))
        self.world.add_mechanism(Linkage([Piece([self.body])]))
        self.world.settle()

    def overlap(self, core):
        """Of a core within the loose one, in cubic millimetres."""
        return (core.transform(self.body.pose.matrix()[:3] * (1, 1, 1, 1 / MM)) ^ self._still).volume()


def grazing(seed):
    """A plug that rests on a tube's rim by its own, and is thrown along it at 5 m/s."""
    random = np.random.default_rng(seed)
    tube, plug = rod(100, -50, 0, sides=96) - rod(90, -51, 1, sides=96), rod(34, 0, 25, sides=64)
    tilt = Rotation.from_rotvec(random.normal(size=3) * 0.5)
    lowest = min(tilt.apply(np.array(plug.to_mesh64().vert_properties[:, :3])), key=lambda point: point[2])
    pose = Pose.from_row([*((random.choice([45, 50]), 0, 0.1) - lowest) * MM, *tilt.as_quat()])
    return Two(tube, plug, pose, random.normal(size=3) * (3, 5, 1) - (0, 0, 1), random.normal(size=3) * 30)


@pytest.mark.parametrize(
    "seeds", [(866, 890, 1008, 1223, 1226, 1291, 1447), pytest.param(range(3000), marks=pytest.mark.long)]
)
def test_rims_that_graze_each_other_at_speed_do_not_cross(seeds):
    core = rod(33.9, 0.05, 24.95, sides=64)
    for seed in seeds:
        two = grazing(seed)
        for _ in range(10):
            two.world.step()
            assert two.overlap(core) < 1e-9, seed
        two.world.close()


def test_surfaces_that_have_crossed_all_the_same_go_no_deeper_and_are_pushed_out():
    cube = box((-10, -10, 0), (10, 10, 20))
    two = Two(box((-50, -50, -20), (50, 50, 0)), cube, Pose((0, 0, 0.1 * MM)))
    two.world.step()
    two.body.set_state(Pose((0, 0, -0.2 * MM)) @ two.body.centre, (0, 0, -0.15))
    two.world.stepper.write(two.world.contacts.motions[two.body].slot, two.body)
    heights = []
    for _ in range(300):
        two.world.push(two.body, (0, 0, -5), ZERO)
        two.world.step()
        heights.append(two.body.pose.position[2] / MM)
    assert min(heights) > -0.5 and heights[-1] > -0.05


@pytest.mark.parametrize("way", [(1, 0.6), (1, -1), (0.3, 1)])
def test_an_overlap_is_no_excuse_for_edges_that_only_lie_against_a_face(way):
    """A half shell that fills the room between two cheeks begins a hair into its pin."""
    crank = box((-40, -40, -10), (40, 40, 0)) + box((-40, -40, 20), (40, 40, 30)) + rod(40, -1, 21, sides=24)

    def shell(inset):
        ring = rod(56 - inset, inset, 20 - inset, sides=24) - rod(40.4 + inset, -1, 21, sides=24)
        return ring ^ box((-40, -40, -1), (-inset, 40, 21))

    two = Two(crank, shell(0), Pose((0.23 * MM, 0, 0)))
    for step in range(300):
        two.world.push(two.body, (100 * way[0], 100 * way[1], 0), (0, 0, 0.5 * np.sin(step / 20)))
        two.world.step()
        assert two.overlap(shell(0.3)) < 1e-9
