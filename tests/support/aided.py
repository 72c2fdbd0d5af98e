"""Parts and measurements for the placement aids' tests."""

import numpy as np
from scipy.spatial.transform import Rotation

from vrworkbench.protocol.events import Snapped
from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import Pose

FLUSH_DISTANCE = 0.05e-3
FLUSH_DEGREES = 0.05
DOWN, UP = (0, 0, -1), (0, 0, 1)


def slab(name, point, normal, width=0.6, **options):
    """A fixed box, one face of which has its middle at `point` and faces `normal`."""
    normal = np.array(normal) / np.linalg.norm(normal)
    turn = Rotation.align_vectors([normal], [UP])[0]
    pose = Pose.from_row([*(point - 0.025 * normal), *turn.as_quat()])
    return Part(name, box=(width, width, 0.05), pose=pose, fixed=True, **options)


def mesh_part(folder, name, solid, **options):
    """A part from a manifold3d solid, through an OBJ file."""
    mesh = solid.to_mesh64()
    lines = [f"v {x:.9f} {y:.9f} {z:.9f}" for x, y, z in mesh.vert_properties[:, :3]]
    lines += [f"f {a} {b} {c}" for a, b, c in mesh.tri_verts + 1]
    (folder / f"{name}.obj").write_text("\n".join(lines) + "\n")
    return Part(name, mesh=str(folder / f"{name}.obj"), **options)


def misfit(pose, own_point, own_normal, point, normal):
    """The gap in metres and the angle in degrees between a part's face and a plane."""
    turn, normal = Rotation.from_quat(pose.rotation), np.array(normal) / np.linalg.norm(normal)
    facing = turn.apply(np.array(own_normal, dtype=float))
    gap = (turn.apply(np.array(own_point, dtype=float)) + pose.position - point) @ normal
    return gap, np.degrees(np.arctan2(np.linalg.norm(np.cross(facing, normal)), -facing @ normal))


def assert_flush(bench, own_normal=DOWN, point=(0, 0, 0), normal=UP, depth=0.025, part="cube"):
    """The part's face lies `depth` from its origin."""
    own = np.array(own_normal) / np.linalg.norm(own_normal)
    gap, degrees = misfit(bench.simulation.pose(part), depth * own, own, point, normal)
    assert abs(gap) < FLUSH_DISTANCE
    assert degrees < FLUSH_DEGREES


def snap_counts(bench):
    """How many faces were snapped, after each change."""
    return [len(event.faces) for event in bench.events if isinstance(event, Snapped)]
