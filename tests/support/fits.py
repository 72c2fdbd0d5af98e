"""Parts that fit together, modelled exactly, in metres, with their axes along z."""

import numpy as np
import trimesh
from manifold3d import CrossSection, Manifold
from scipy.spatial.transform import Rotation

from vrworkbench.geometry.mesh import Mesh

MM = 1e-3


def mesh_of(solid):
    made = solid.to_mesh64()
    return Mesh(np.array(made.vert_properties[:, :3]), np.array(made.tri_verts, dtype=np.int64))


def turned(mesh, seed):
    """The mesh in a random pose, rounded as STL rounds it, and that pose's matrix and offset."""
    random = np.random.default_rng(seed)
    matrix, offset = Rotation.random(random_state=random).as_matrix(), random.uniform(-0.1, 0.1, 3)
    vertices = (mesh.vertices @ matrix.T + offset).astype(np.float32).astype(float)
    return Mesh(vertices, mesh.faces), matrix, offset


def subdivided(mesh, times=1):
    vertices, faces = mesh.vertices, mesh.faces
    for _ in range(times):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    return Mesh(vertices, faces)


def joined(*meshes):
    """One mesh of several, which may run into each other."""
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces))


def revolved(profile, sides):
    """The solid of revolution of a list of (radius, height), from the bottom up."""
    outline = [(0, profile[0][1]), *profile, (0, profile[-1][1])]
    return Manifold.revolve(CrossSection([np.array(outline) / MM]), sides).scale((MM, MM, MM))


def peg(diameter=20 * MM, length=60 * MM, chamfer=1 * MM, sides=64):
    """Its tip is at the origin."""
    radius = diameter / 2
    return revolved([(radius - chamfer, 0), (radius, chamfer), (radius, length)], sides)


def drill(diameter, depth, chamfer=1 * MM, sides=64):
    """What a bore takes out of a block whose top is at z = 0."""
    radius = diameter / 2
    return revolved([(radius, -depth), (radius, -chamfer), (radius + chamfer + MM, MM)], sides)


def slab(x, y, z):
    """Its top face is centred on the origin."""
    return Manifold.cube((x, y, z)).translate((-x / 2, -y / 2, -z))


def block(diameter, depth=40 * MM, floor=10 * MM, chamfer=1 * MM, sides=64):
    """A bored block, whose bore goes through if it has no floor."""
    cut = drill(diameter, depth if floor else depth + MM, chamfer, sides)
    return slab(60 * MM, 60 * MM, depth + floor) - cut
