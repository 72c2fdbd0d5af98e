"""Fill what the section plane cuts.

A point of the plane is inside a solid if the line of sight goes on from it through an odd number of that
solid's faces. Each solid counts in its own bit of a mask, 32 solids to a pass, so cavities stay empty, and
parts that touch or overlap keep their own colours.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vrworkbench.geometry.bodies import closed_bodies
from vrworkbench.geometry.mesh import Indices, Mesh
from vrworkbench.render import store as columns
from vrworkbench.render.frame import Cut, Singles
from vrworkbench.render.gl import GL, build_program, create
from vrworkbench.render.store import Batch, Store
from vrworkbench.render.surfaces import surface
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import dot, length

_BITS = 32
_MASK_UNIT = 5
_KEPT_MASKS = 8
_NOTHING = (GL.GLfloat * 4)(0, 0, 0, 0)
_HATCH_ANGLES = np.radians([45, 135, 25, 115, 65, 155])
_STRIPES_PER_RADIUS = 12
_LIFT_PER_PASS = 2e-5


def plane_row(cut: Cut) -> tuple[float, ...]:
    """Its product with a point and 1 is negative where parts are cut away."""
    # A hair to the kept side, so that a face which lies in the plane is not speckled by rounding.
    hair = 4e-6 * max(length(cut.point), 0.25)
    return (*(-each for each in cut.normal), dot(cut.normal, cut.point) - hair)


@dataclass(frozen=True, slots=True)
class CapPass:
    solids: Batch
    first_instance: int
    count: int
    opaque: bool


class CapSolids:
    """Chooses and describes the solids that get caps."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[Mesh, tuple[list[int], Floats]] = {}

    def groups(
        self, rows: Singles, ids: Indices, meshes: Sequence[Mesh], surfaces: Indices, spheres: Floats
    ) -> list[tuple[Singles, Indices]]:
        """The instances and surfaces of each pass, for the parts `ids`. The rest is given by part id."""
        ids = ids[np.argsort(-spheres[ids, 3], kind="stable")]
        described = [self._describe(meshes[id], int(surfaces[id])) for id in ids.tolist()]
        counts = [len(bodies) for bodies, _ in described]
        bodies = np.array([body for each, _ in described for body in each], dtype=np.int64)
        own_colors = np.repeat(np.reshape([color for _, color in described], (-1, 3)), counts, axis=0)
        ids = np.repeat(ids, counts)
        caps = rows[ids]
        own = caps[:, columns.FLAGS] % 2 == columns.OWN_COLORS
        caps[own, columns.COLOR] = own_colors[own]
        caps[:, columns.SCALE], caps[:, columns.LIFT] = spheres[ids, :3], spheres[ids, 3]
        hatch = columns.STYLE.start
        caps[:, hatch] = _HATCH_ANGLES[ids % len(_HATCH_ANGLES)]
        caps[:, hatch + 1] = spheres[ids, 3] / _STRIPES_PER_RADIUS
        groups: list[tuple[Singles, Indices]] = []
        opaque = caps[:, columns.OPACITY] >= 1
        for alike in (np.flatnonzero(opaque), np.flatnonzero(~opaque)):
            for start in range(0, len(alike), _BITS):
                chosen = alike[start : start + _BITS]
                group = caps[chosen]
                group[:, columns.THICKNESS] = np.arange(len(group))
                group[:, hatch + 2] = _LIFT_PER_PASS * len(groups)
                groups.append((group, bodies[chosen]))
        return groups

    def _describe(self, mesh: Mesh, drawn: int) -> tuple[list[int], Floats]:
        """The surfaces of its bodies, and the colour of most of it."""
        if mesh not in self._known:
            bodies = closed_bodies(mesh)
            if [3 * len(body) for body in bodies] == [self._store.index_count(drawn)]:
                numbers = [drawn]
            else:
                numbers = [self._add(mesh, body) for body in bodies]
            self._known[mesh] = (numbers, _main_color(mesh))
        return self._known[mesh]

    def _add(self, mesh: Mesh, body: Indices) -> int:
        used, faces = np.unique(mesh.faces[body], return_inverse=True)
        return self._store.add(surface(mesh.vertices[used], np.zeros((len(used), 3)), faces))


def _main_color(mesh: Mesh) -> Floats:
    if mesh.face_colors is None:
        return np.ones(3)
    a, b, c = mesh.vertices[mesh.faces.T]
    colors, which = np.unique(mesh.face_colors.astype(np.int64) @ (1 << 16, 1 << 8, 1), return_inverse=True)
    main = int(colors[np.bincount(which, np.linalg.norm(np.cross(b - a, c - a), axis=1)).argmax()])
    return np.array([byte / 255 for byte in main.to_bytes(3)])


class Caps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._masking = build_program("cap.vert", "cap.frag", MASK=1)
        self._filling: dict[bool, int] = {}
        self._masks: dict[tuple[int, int, int], tuple[int, int]] = {}

    def draw(self, passes: Sequence[CapPass], canvas: int, width: int, height: int, samples: int) -> None:
        """Into the bound view. It leaves another program in use."""
        texture, framebuffer = self._mask(width, height, samples)
        if (samples > 0) not in self._filling:
            self._filling[samples > 0] = build_program("cap.vert", "cap.frag", MULTISAMPLED=int(samples > 0))
        GL.glBindTextureUnit(_MASK_UNIT, texture)
        GL.glDisable(GL.GL_CULL_FACE)
        GL.glLogicOp(GL.GL_XOR)
        for each in passes:
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
            GL.glClearBufferfv(GL.GL_COLOR, 0, _NOTHING)
            GL.glUseProgram(self._masking)
            GL.glEnable(GL.GL_COLOR_LOGIC_OP)
            self._store.draw(each.solids)
            GL.glDisable(GL.GL_COLOR_LOGIC_OP)
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, canvas)
            GL.glUseProgram(self._filling[samples > 0])
            if not each.opaque:
                GL.glEnable(GL.GL_BLEND)
                GL.glDepthMask(False)
            GL.glDrawArraysInstancedBaseInstance(GL.GL_TRIANGLE_STRIP, 0, 4, each.count, each.first_instance)
            GL.glDisable(GL.GL_BLEND)
        GL.glDepthMask(True)
        GL.glEnable(GL.GL_CULL_FACE)

    def _mask(self, width: int, height: int, samples: int) -> tuple[int, int]:
        if (width, height, samples) not in self._masks:
            if len(self._masks) == _KEPT_MASKS:
                texture, framebuffer = self._masks.pop(next(iter(self._masks)))
                GL.glDeleteFramebuffers(1, [framebuffer])
                GL.glDeleteTextures([texture])
            if samples:
                texture = create(GL.glCreateTextures, GL.GL_TEXTURE_2D_MULTISAMPLE)
                GL.glTextureStorage2DMultisample(texture, samples, GL.GL_RGBA8, width, height, True)
            else:
                texture = create(GL.glCreateTextures, GL.GL_TEXTURE_2D)
                GL.glTextureStorage2D(texture, 1, GL.GL_RGBA8, width, height)
            framebuffer = create(GL.glCreateFramebuffers)
            GL.glNamedFramebufferTexture(framebuffer, GL.GL_COLOR_ATTACHMENT0, texture, 0)
            self._masks[width, height, samples] = (texture, framebuffer)
        return self._masks[width, height, samples]
