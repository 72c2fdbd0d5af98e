"""The display that nobody watches: it draws a site's views off screen, and takes pictures."""

import io
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from vrworkbench.display.base import DeskEvent
from vrworkbench.display.egl import EglContext
from vrworkbench.display.pace import Pace
from vrworkbench.display.tiles import crop, site_tiles
from vrworkbench.files.atomic import write_atomically
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.render.frame import Frame
from vrworkbench.render.gl import GL
from vrworkbench.render.renderer import Quality, Renderer
from vrworkbench.render.targets import Pixels, Target, read_pixels
from vrworkbench.render.views import screen_view
from vrworkbench.site.model import Screen, Site
from vrworkbench.spatial.vectors import Vector

FRAME_RATE = 120

# A larger picture is drawn in pieces, so that its size is not limited by the graphics card's memory.
_PIECE = 2048


class Offscreen:
    open = True
    has_desk = False

    def __init__(self, site: Site, scenery: Scenery, quality: Quality | None = None) -> None:
        self._context = EglContext()
        self._renderer = Renderer(scenery, quality)
        self._tiles = site_tiles(site)
        self._targets: dict[tuple[int, int], Target] = {}
        self._pace = Pace(FRAME_RATE)

    def begin_frame(self) -> Sequence[DeskEvent]:
        self._pace.wait()
        return ()

    def show(self, frame: Frame) -> None:
        if not self._targets:
            self._renderer.warm_up(draft=True)
        views = [tile.view(frame, self._target(tile.screen)) for tile in self._tiles]
        self._renderer.draw(frame, views, draft=True)
        GL.glFinish()

    def picture(self, frame: Frame, screen: Screen, eye: Vector) -> Pixels:
        """What an eye sees through a screen, upright."""
        width, height = screen.pixels
        pixels = np.empty((height, width, 3), dtype=np.uint8)
        for x, y in product(range(0, width, _PIECE), range(0, height, _PIECE)):
            across, up = min(_PIECE, width - x), min(_PIECE, height - y)
            piece = crop(screen, x, y, across, up)
            self._renderer.draw(frame, [screen_view(piece, eye, self._target(piece), (0, 0, across, up))])
            pixels[height - y - up : height - y, x : x + across] = read_pixels(
                self._target(piece), across, up
            )
        return pixels

    def close(self) -> None:
        self._context.close()

    def _target(self, screen: Screen) -> int:
        if screen.pixels not in self._targets:
            self._targets[screen.pixels] = Target(*screen.pixels)
        return self._targets[screen.pixels].framebuffer


def write_picture(path: Path, pixels: Pixels) -> None:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG", compress_level=3)
    write_atomically(path, encoded.getvalue())
