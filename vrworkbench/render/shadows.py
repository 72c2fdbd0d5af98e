"""The one shadow map that serves every view, fitted each frame to the parts being worked on."""

import math

import numpy as np

from vrworkbench.geometry.picking import rotate_rows
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.render.frame import Singles
from vrworkbench.render.gl import GL, build_program, create
from vrworkbench.render.instances import Instances
from vrworkbench.render.store import Batch, Store
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import X, across, cross, unit

# In the world frame. It is high, so that a part's shadow stays near enough to show how far it is lifted.
TO_LIGHT = unit((-0.42, -0.44, 0.79))

_RIGHT = unit(across(X, TO_LIGHT))
_LIGHT_FROM_WORLD = np.array([_RIGHT, cross(TO_LIGHT, _RIGHT), TO_LIGHT])
# The map's width changes by this factor at a time, and its middle by whole texels, so that edges keep still.
_GROWTH = 1.2
# A part further than this many times the work's first radius has been dropped, and is not followed.
_FOLLOWED = 3.0


class Shadows:
    def __init__(self, scenery: Scenery, instances: Instances, size: int) -> None:
        self._scenery = scenery
        self._instances = instances
        self._size = size
        self._program = build_program("instance.vert", None, DEPTH_ONLY=1)
        self._texture = create(GL.glCreateTextures, GL.GL_TEXTURE_2D)
        GL.glTextureStorage2D(self._texture, 1, GL.GL_DEPTH_COMPONENT32F, size, size)
        self._framebuffer = create(GL.glCreateFramebuffers)
        GL.glNamedFramebufferTexture(self._framebuffer, GL.GL_DEPTH_ATTACHMENT, self._texture, 0)
        GL.glNamedFramebufferDrawBuffer(self._framebuffer, GL.GL_NONE)
        self._samplers = (_sampler(compare=True), _sampler(compare=False))
        self._part_count = -1

    def draw(self, parts: Singles, store: Store, casters: Batch) -> Floats:
        """Draw the map, and give its matrix: x and y from -1 to 1, and depth from 1 at the light to 0."""
        light_from_world = self._fit(parts)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        GL.glViewport(0, 0, self._size, self._size)
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
        GL.glUseProgram(self._program)
        GL.glUniformMatrix4fv(0, 1, True, light_from_world.astype(np.float32))
        GL.glEnable(GL.GL_DEPTH_CLAMP)
        store.draw(casters)
        GL.glDisable(GL.GL_DEPTH_CLAMP)
        return light_from_world

    def bind(self) -> None:
        for texture_unit, sampler in enumerate(self._samplers):
            GL.glBindTextureUnit(texture_unit, self._texture)
            GL.glBindSampler(texture_unit, sampler)

    def _fit(self, parts: Singles) -> Floats:
        if self._part_count != len(parts):
            self._choose_parts()
        centres = self._centres(parts[:, :3], parts[:, 4:8]).take(self._followed, axis=1)
        radii = self._instances.radii[self._followed]
        near = np.abs(centres - self._middle[:, None]).max(axis=0) < self._range
        if not near.any():
            centres, radii = self._middle[:, None], np.array([self._range])
        elif not near.all():
            centres, radii = centres[:, near], radii[near]
        low, high = (centres - radii).min(axis=1), (centres + radii).max(axis=1)
        half = _GROWTH ** math.ceil(math.log(0.56 * float((high - low)[:2].max()), _GROWTH))
        texel = 2 * half / self._size
        middle = np.round((low + high) / (2 * texel)) * texel
        # Depth spans eight times the map's width, as DEPTH_PER_WIDTH in instance.frag expects.
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = _LIGHT_FROM_WORLD / half, -middle / half
        matrix[2] /= 16
        matrix[2, 3] += 0.5
        return matrix

    def _centres(self, positions: Floats | Singles, rotations: Floats | Singles) -> Floats:
        """Of the bounding spheres, as columns in the light's frame."""
        centres: Floats = _LIGHT_FROM_WORLD @ (positions + rotate_rows(rotations, self._instances.centres)).T
        return centres

    def _choose_parts(self) -> None:
        parts, radii = self._scenery.parts, self._instances.radii
        poses = self._scenery.first_poses()
        centres = self._centres(poses[:, :3], poses[:, 3:])
        work = np.array([part.finish != "bench" for part in parts])
        loose = np.array([not part.fixed for part in parts])
        core = next(chosen for chosen in (work & loose, work, ~work) if chosen.any())
        low, high = (centres - radii)[:, core].min(axis=1), (centres + radii)[:, core].max(axis=1)
        self._middle = (low + high) / 2
        self._range = _FOLLOWED * max(float((high - low).max()) / 2, 0.3)
        # A floor or a wall would spread the map too thin.
        self._followed = np.flatnonzero(core | (work & (radii < self._range)))
        self._part_count = len(parts)


def _sampler(compare: bool) -> int:
    sampler = create(GL.glCreateSamplers)
    for parameter, value in (
        (GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR if compare else GL.GL_NEAREST),
        (GL.GL_TEXTURE_MAG_FILTER, GL.GL_LINEAR if compare else GL.GL_NEAREST),
        (GL.GL_TEXTURE_WRAP_S, GL.GL_CLAMP_TO_EDGE),
        (GL.GL_TEXTURE_WRAP_T, GL.GL_CLAMP_TO_EDGE),
        (GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE if compare else GL.GL_NONE),
        (GL.GL_TEXTURE_COMPARE_FUNC, GL.GL_GEQUAL),
    ):
        GL.glSamplerParameteri(sampler, parameter, value)
    return sampler
