"""The cost of building collision shapes: for 2CylinderEngine, and as one mesh grows."""

import os
import re
import sys
import time
from multiprocessing import get_context
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import numpy as np
import trimesh
from manifold3d import Manifold, OpType
from support import fits
from support.fits import MM

from vrworkbench.cad.collision.building import build_shape
from vrworkbench.cad.repair.solids import repair
from vrworkbench.cad.shapes import deviation, hull_faces
from vrworkbench.geometry.mesh import Mesh

ENGINE = "/usr/share/assimp/models/glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb"


def engine():
    drawn = trimesh.load(ENGINE, merge_primitives=True).geometry.values()
    meshes = [repair(Mesh(np.array(each.vertices) * MM, np.array(each.faces)))[0] for each in drawn]
    started = time.process_time()
    shapes = [build_shape(mesh) for mesh in meshes]
    seconds = time.process_time() - started
    deviations = np.array([deviation(*pair) for pair in zip(meshes, shapes, strict=True)]) / MM
    print(
        f"2CylinderEngine: {len(meshes)} meshes, {sum(len(mesh.faces) for mesh in meshes):,} triangles, "
        f"{sum(len(shape.hulls) for shape in shapes):,} hulls, {sum(map(hull_faces, shapes)):,} faces, "
        f"{seconds:.0f} s of CPU; "
        f"deviation median {np.median(deviations):.2f} mm, most {deviations.max():.1f} mm"
    )


def plate(holes):
    drills = [
        fits.drill(8 * MM, 11 * MM).translate((index % 10 * 0.02, index // 10 * 0.02, 0))
        for index in range(holes)
    ]
    rows = holes // 10
    return fits.mesh_of(
        fits.box(200, 20 * rows, 10, (90, 10 * rows - 10, 0)) - Manifold.batch_boolean(drills, OpType.Add)
    )


def growth():
    block = fits.mesh_of(fits.block(20 * MM))
    for name, mesh in (
        ("block, subdivided", fits.subdivided(block, 2)),
        ("block, subdivided", fits.subdivided(block, 4)),
        ("sphere", fits.mesh_of(Manifold.sphere(0.05, 128))),
        ("sphere", fits.mesh_of(Manifold.sphere(0.05, 404))),
        ("plate of 10 holes", plate(10)),
        ("plate of 100 holes", plate(100)),
    ):
        with get_context("spawn").Pool(1) as pool:
            hulls, seconds, megabytes = pool.apply(measure, (mesh,))
        print(
            f"{name:19} {len(mesh.faces):8,} triangles {hulls:5} hulls {seconds:5.1f} s {megabytes:5.0f} MB",
            flush=True,
        )


def measure(mesh):
    """In a fresh process, whose peak memory is this build's and the libraries'."""
    started = time.process_time()
    hulls = len(build_shape(mesh).hulls)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return hulls, time.process_time() - started, int(peak[1]) / 1024


if __name__ == "__main__":
    for part in (growth, engine):
        if part.__name__ in (sys.argv[1:] or ["growth", "engine"]):
            part()
