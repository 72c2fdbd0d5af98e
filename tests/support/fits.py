"""Parts that fit together, modelled exactly, in metres, with their axes along z."""

import numpy as np
import trimesh
from manifold3d import CrossSection, JoinType, Manifold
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


def box(x, y, z, at=(0, 0, 0)):
    """A slab whose sizes and place are in millimetres."""
    return slab(x * MM, y * MM, z * MM).translate(tuple(np.array(at) * MM))


def rod(diameter, length, sides=48):
    """Its top is at the origin; millimetres."""
    radius = diameter / 2 * MM
    return Manifold.cylinder(length * MM, radius, radius, sides).translate((0, 0, -length * MM))


def prism(outline, length, chamfer=1.0):
    """A chamfered bar of a convex outline, with its tip at the origin; millimetres."""
    tip = outline.offset(-chamfer, JoinType.Miter).extrude(length)
    return Manifold.batch_hull([tip, outline.extrude(length - chamfer).translate((0, 0, chamfer))]).scale(
        (MM,) * 3
    )


def pocket(outline, depth, chamfer=1.0):
    """What a chamfered pocket of a convex outline takes out of a block; millimetres."""
    cut = outline.extrude(depth + 1).translate((0, 0, -depth))
    if chamfer:
        mouth = outline.offset(chamfer + 1, JoinType.Miter).extrude(1).translate((0, 0, 1))
        cut += Manifold.batch_hull([outline.extrude(1).translate((0, 0, -chamfer)), mouth])
    return cut.scale((MM,) * 3)


def rectangle(x, y):
    return CrossSection.square((x, y), True)


def rounded(x, y, radius, sides=48):
    """A rectangle with round corners; a slot where the radius is half its width."""
    circle = CrossSection.circle(radius, sides)
    corners = [(i * (x / 2 - radius), j * (y / 2 - radius)) for i in (-1, 1) for j in (-1, 1)]
    return CrossSection.batch_hull([circle.translate(corner) for corner in corners])


def gear(bore, teeth=24, sides=64):
    """A spur gear with a hub and a bore chamfered below, its underside at the origin; millimetres."""
    angles = (np.arange(teeth)[:, None] + [0, 0.2, 0.45, 0.65]).ravel() * 2 * np.pi / teeth
    radii = np.tile([21.5, 26, 26, 21.5], teeth)
    wheel = CrossSection([np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])]).extrude(8)
    solid = wheel.scale((MM,) * 3) + rod(22, 16).translate((0, 0, 16 * MM))
    return solid - drill(bore * MM, 17 * MM, sides=sides).rotate((180, 0, 0))
