"""Small scenes, and ways to measure their pictures that owe nothing to the renderer."""

import numpy as np
import trimesh

from vrworkbench.geometry.mesh import Mesh
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.scene.model import Part
from vrworkbench.spatial.pose import Pose

RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"


def mesh_of(solid):
    return Mesh(np.array(solid.vertices), np.array(solid.faces))


def ball(name, centre, radius, color=None, **more):
    return Part(name, sphere=radius, pose=Pose(tuple(map(float, centre))), color=color, **more)


def block(name, centre, size, color=None, **more):
    return Part(name, box=tuple(size), pose=Pose(tuple(map(float, centre))), color=color, **more)


def scenery_of(*parts):
    meshes = {}
    for part in parts:
        if part.shape_key not in meshes:
            solid = trimesh.creation.box(part.box) if part.box else trimesh.creation.icosphere(3, part.sphere)
            meshes[part.shape_key] = mesh_of(solid)
    return Scenery(list(parts), [meshes[part.shape_key] for part in parts])


def pixel_of(screen, eye, point):
    """Where the line from the eye through the point meets the screen: pixels from its upper left corner."""
    corner, eye = np.array(screen.lower_left), np.array(eye)
    edges = (np.array(screen.lower_right) - corner, np.array(screen.upper_left) - corner)
    right, up, _ = np.linalg.solve(np.column_stack([*edges, eye - point]), eye - corner)
    return np.array([right * screen.pixels[0], (1 - up) * screen.pixels[1]])


def coverage(pixels, channel):
    """How much of each pixel a pure red, green or blue part covers, against a grey background."""
    levels = pixels.astype(int)
    return levels[..., channel] - np.delete(levels, channel, axis=2).max(axis=2) > 45


def centre_of(pixels, channel):
    rows, columns = np.nonzero(coverage(pixels, channel))
    return np.array([columns.mean(), rows.mean()]) + 0.5 if len(rows) else None
