"""Lay a site's pictures out in one window: a tile for each screen, viewer and eye."""

import math
from dataclasses import dataclass, replace

from vrworkbench.render.frame import Frame
from vrworkbench.render.views import Rectangle, View, screen_view
from vrworkbench.site.model import STEREO_EYES, Eye, Screen, Site
from vrworkbench.spatial.vectors import Vector


@dataclass(frozen=True)
class Tile:
    screen: Screen
    viewer: str
    eye: Eye
    viewport: Rectangle

    def eye_position(self, frame: Frame) -> Vector:
        return frame.eyes[self.viewer].position(self.eye)

    def view(self, frame: Frame, framebuffer: int) -> View:
        return screen_view(self.screen, self.eye_position(frame), framebuffer, self.viewport)


def site_tiles(site: Site) -> list[Tile]:
    """Each picture that a site shows, at its full size. A desktop shows one, from between the eyes."""
    if site.display == "desktop":
        return [Tile(site.screens[0], site.viewers[0].name, "mono", (0, 0, *site.screens[0].pixels))]
    return [
        Tile(screen, viewer.name, eye, (0, 0, *screen.pixels))
        for screen in site.screens
        for viewer in site.viewers
        for eye in STEREO_EYES
    ]


def natural_size(site: Site) -> tuple[int, int]:
    """Of a window that shows every tile at its full size."""
    tiles = site_tiles(site)
    columns, rows = _grid(len(tiles))
    width, height = (max(screen.pixels[axis] for screen in site.screens) for axis in (0, 1))
    return columns * width, rows * height


def window_tiles(site: Site, width: int, height: int) -> list[Tile]:
    """A desktop's screen takes the window's shape. Other screens keep theirs, left eye beside right."""
    tiles = site_tiles(site)
    if site.display == "desktop":
        return [
            replace(
                tiles[0], screen=_reshaped(tiles[0].screen, width, height), viewport=(0, 0, width, height)
            )
        ]
    columns, rows = _grid(len(tiles))
    cell_width, cell_height = width // columns, height // rows
    placed = []
    for number, tile in enumerate(tiles):
        shrink = min(cell_width / tile.screen.pixels[0], cell_height / tile.screen.pixels[1])
        across, up = (max(1, round(count * shrink)) for count in tile.screen.pixels)
        x = number % columns * cell_width + (cell_width - across) // 2
        y = (rows - 1 - number // columns) * cell_height + (cell_height - up) // 2
        placed.append(replace(tile, viewport=(x, y, across, up)))
    return placed


def crop(screen: Screen, x: int, y: int, width: int, height: int) -> Screen:
    """The screen that a rectangle of another's pixels covers."""
    left, right = x / screen.pixels[0], (x + width) / screen.pixels[0]
    bottom, top = y / screen.pixels[1], (y + height) / screen.pixels[1]
    corners = (screen.point(left, bottom), screen.point(right, bottom), screen.point(left, top))
    return Screen(screen.name, *corners, (width, height))


def _grid(count: int) -> tuple[int, int]:
    columns = min(count, 2 * math.ceil(math.sqrt(count / 4) - 0.25) or 1)
    return columns, math.ceil(count / columns)


def _reshaped(screen: Screen, width: int, height: int) -> Screen:
    """Widened or heightened about its middle, to the shape of so many square pixels."""
    stretch = (width / height) / (screen.size[0] / screen.size[1])
    side, top = max(stretch, 1) / 2, max(1 / stretch, 1) / 2
    corners = ((0.5 - side, 0.5 - top), (0.5 + side, 0.5 - top), (0.5 - side, 0.5 + top))
    lower_left, lower_right, upper_left = (screen.point(*corner) for corner in corners)
    return Screen(screen.name, lower_left, lower_right, upper_left, (width, height))
