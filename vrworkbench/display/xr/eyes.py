"""The projection layer: the renderer's picture and depth for each eye."""

import ctypes
import math
from collections.abc import Callable

import numpy as np

from vrworkbench.display.xr.library import xr
from vrworkbench.display.xr.runtime import DEPTH
from vrworkbench.display.xr.session import Session
from vrworkbench.display.xr.swapchains import DEPTH_FORMATS, ColorSwapchain, DepthSwapchain, best_format
from vrworkbench.render.frame import Frame
from vrworkbench.render.renderer import Renderer
from vrworkbench.render.views import NEAR, View, frustum
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import X, Y, Z, dot, scale

# It is given the left eye's framebuffer and its size, while that can still be read.
Onlooker = Callable[[int, tuple[int, int]], None]


class EyeLayer:
    """`resolution` multiplies the width and height that the runtime recommends."""

    def __init__(self, session: Session, resolution: float) -> None:
        self._session = session
        sizes = [
            (
                min(max(round(eye.recommended_image_rect_width * resolution), 16), eye.max_image_rect_width),
                min(
                    max(round(eye.recommended_image_rect_height * resolution), 16), eye.max_image_rect_height
                ),
            )
            for eye in session.runtime.eyes
        ]
        layout = best_format(session, DEPTH_FORMATS) if DEPTH in session.runtime.extensions else None
        self.colors = [ColorSwapchain(session, size) for size in sizes]
        self.depths = [DepthSwapchain(session, size, layout) for size in sizes] if layout else []
        self._views = (xr.CompositionLayerProjectionView * 2)(
            *(xr.CompositionLayerProjectionView(sub_image=color.whole()) for color in self.colors)
        )
        # Depth is reversed, with no far plane: 0 stands for infinity, and 1 for NEAR.
        self._depth_notes = [
            xr.CompositionLayerDepthInfoKHR(depth.whole(), 0.0, 1.0, near_z=math.inf, far_z=NEAR)
            for depth in self.depths
        ]
        for view, note in zip(self._views, self._depth_notes, strict=False):
            view.next = ctypes.addressof(note)
        self.layer = xr.CompositionLayerProjection(space=session.room, views=self._views)

    def draw(self, renderer: Renderer, frame: Frame, onlooker: Onlooker | None = None) -> None:
        """One eye at a time, since the renderer keeps the depth of its last view alone."""
        for number, color in enumerate(self.colors):
            located, submitted = self._session.views[number], self._views[number]
            submitted.pose, submitted.fov = located.pose, located.fov
            fov = located.fov
            edges = map(math.tan, (fov.angle_left, fov.angle_right, fov.angle_down, fov.angle_up))
            framebuffer, _ = color.open()
            eye = eye_from_room(self._session.eyes[number])
            renderer.draw(
                frame, [View(eye, frustum(*edges), framebuffer, (0, 0, *color.size), False)], draft=True
            )
            if onlooker and number == 0:
                onlooker(framebuffer, color.size)
            color.submit()
            if self.depths:
                self.depths[number].submit(renderer.canvas(*color.size, draft=True).framebuffer)

    def close(self) -> None:
        for swapchain in (*self.colors, *self.depths):
            swapchain.close()


def eye_from_room(room_from_eye: Pose) -> Floats:
    """From an eye that looks along its +y with +z up, to OpenGL's, which looks along -z with +y up."""
    axes = (room_from_eye.turn(X), room_from_eye.turn(Z), scale(room_from_eye.turn(Y), -1))
    return np.array([*((*axis, -dot(axis, room_from_eye.position)) for axis in axes), (0, 0, 0, 1)])
