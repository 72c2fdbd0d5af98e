"""Text as quad layers. The runtime samples these once, for its lenses, which keeps small letters sharp."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from vrworkbench.display.xr.library import write_pose, xr
from vrworkbench.display.xr.session import MAX_LAYERS, Session
from vrworkbench.display.xr.swapchains import ColorSwapchain
from vrworkbench.render.gl import GL
from vrworkbench.spatial.pose import Pose

_BLENDED = (
    xr.CompositionLayerFlags.BLEND_TEXTURE_SOURCE_ALPHA_BIT
    | xr.CompositionLayerFlags.UNPREMULTIPLIED_ALPHA_BIT
)
# Swapchains come in steps of this size, so that a line more or less needs no new one.
_STEP = 256


@dataclass(frozen=True, slots=True)
class Panel:
    """An RGBA image in the room, `size` metres wide and high about its pose, read looking along its +y."""

    image: Image.Image
    pose: Pose
    size: tuple[float, float]


class _Quad:
    def __init__(self, session: Session, image: Image.Image) -> None:
        width, height = (-(-count // _STEP) * _STEP for count in image.size)
        self.swapchain = ColorSwapchain(session, (width, height))
        self.layer = xr.CompositionLayerQuad(
            _BLENDED, session.room, sub_image=self.swapchain.part((0, 0, *image.size))
        )
        self.image: Image.Image | None = None

    def holds(self, image: Image.Image) -> bool:
        return image.width <= self.swapchain.size[0] and image.height <= self.swapchain.size[1]

    def fill(self, image: Image.Image) -> None:
        _, texture = self.swapchain.open()
        GL.glClearTexImage(texture, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None)
        rows = np.ascontiguousarray(np.asarray(image)[::-1])
        GL.glTextureSubImage2D(texture, 0, 0, 0, *image.size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, rows)
        self.swapchain.submit()
        self.layer.sub_image.image_rect.extent = xr.Extent2Di(*image.size)
        self.image = image


class PanelLayers:
    """An image is sent only when it is another object than before."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._quads: list[_Quad] = []

    def layers(self, panels: Sequence[Panel]) -> list[Any]:
        panels = panels[: MAX_LAYERS - 1]
        spare = [quad for quad in self._quads if all(quad.image is not panel.image for panel in panels)]
        layers = []
        for panel in panels:
            quad = next((quad for quad in self._quads if quad.image is panel.image), None)
            layer = (quad or self._filled(panel.image, spare)).layer
            write_pose(panel.pose, layer.pose)
            layer.size.width, layer.size.height = panel.size
            layers.append(layer)
        return layers

    def close(self) -> None:
        for quad in self._quads:
            quad.swapchain.close()

    def _filled(self, image: Image.Image, spare: list[_Quad]) -> _Quad:
        quad = min(
            (quad for quad in spare if quad.holds(image)), key=lambda quad: quad.swapchain.size, default=None
        )
        if quad:
            spare.remove(quad)
        else:
            if spare and len(self._quads) >= MAX_LAYERS:
                self._quads.remove(unwanted := spare.pop())
                unwanted.swapchain.close()
            self._quads.append(quad := _Quad(self._session, image))
        quad.fill(image)
        return quad
