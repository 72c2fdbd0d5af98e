"""One window that shows all of a site's pictures, with its mouse and keyboard."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import glfw
from msgspec.structs import replace

from vrworkbench.display.base import DeskEvent, Key, NoDisplayError, Pointer, Wheel
from vrworkbench.display.pace import Pace
from vrworkbench.display.tiles import Tile, natural_size, window_tiles
from vrworkbench.errors import WorkbenchError
from vrworkbench.geometry.picking import Ray
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.render.frame import Frame
from vrworkbench.render.gl import GL, GRAPHICS_CURE, VERSION, check_errors
from vrworkbench.render.renderer import Renderer
from vrworkbench.site.model import Site
from vrworkbench.spatial.vectors import length, subtract, unit

_STILL_SECONDS = 0.4
_BUTTONS = {
    glfw.MOUSE_BUTTON_LEFT: "mouse left",
    glfw.MOUSE_BUTTON_MIDDLE: "mouse middle",
    glfw.MOUSE_BUTTON_RIGHT: "mouse right",
}
_NAMED = (
    "space",
    "tab",
    "escape",
    "home",
    "left",
    "right",
    "up",
    "down",
    "minus",
    "equal",
    *("enter", "backspace", "delete", "end", "comma", "period", "slash", "page up", "page down"),
    *(f"f{number}" for number in range(1, 13)),
    *"0123456789",
)
_KEYS = {
    **{getattr(glfw, f"KEY_{name.upper().replace(' ', '_')}"): name for name in _NAMED},
    **{getattr(glfw, f"KEY_KP_{digit}"): digit for digit in "0123456789"},
    **dict.fromkeys((glfw.KEY_LEFT_SHIFT, glfw.KEY_RIGHT_SHIFT), "shift"),
    **dict.fromkeys((glfw.KEY_LEFT_CONTROL, glfw.KEY_RIGHT_CONTROL), "control"),
}


def start_window_system() -> None:
    """Raises `NoDisplayError` where no window could be opened."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise NoDisplayError("There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.")
    glfw.ERROR_REPORTING = "ignore"
    if not glfw.init():
        raise NoDisplayError(f"The display cannot be opened ({_last_error()}).")


class Window:
    has_desk = True

    def __init__(self, site: Site, scenery: Scenery, title: str) -> None:
        start_window_system()
        self._site = site
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, VERSION[0])
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, VERSION[1])
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.DEPTH_BITS, 0)
        glfw.window_hint(glfw.STENCIL_BITS, 0)
        monitor = glfw.get_primary_monitor()
        width, height = natural_size(site)
        room = glfw.get_monitor_workarea(monitor)[2:] if monitor else (width, height)
        shrink = min(1, (room[0] or width) / width, (room[1] or height) / height)
        size = (max(1, round(width * shrink)), max(1, round(height * shrink)))
        self._window = glfw.create_window(*size, title, None, None)
        if not self._window:
            reason, wanted = _last_error(), "{}.{}".format(*VERSION)
            glfw.terminate()
            raise WorkbenchError(f"No window with OpenGL {wanted} can be opened ({reason}). {GRAPHICS_CURE}")
        glfw.make_context_current(self._window)
        glfw.swap_interval(1)
        # Somewhat above the refresh rate: this only matters where the driver does not wait for the refresh.
        self._pace = Pace(1.25 * ((glfw.get_video_mode(monitor).refresh_rate if monitor else 0) or 60))
        self._renderer = Renderer(scenery)
        for draft in (True, False):
            self._renderer.warm_up(draft=draft)
        self._size = (0, 0)
        self._tiles: list[Tile] = []
        self._shown: Frame | None = None
        self._damaged = self._drafted = False
        self._events: list[DeskEvent] = []
        self._pointed: Tile | None = None
        self._buttons: set[int] = set()
        glfw.set_window_refresh_callback(self._window, self._on_damage)
        glfw.set_cursor_pos_callback(self._window, self._on_motion)
        glfw.set_mouse_button_callback(self._window, self._on_button)
        glfw.set_scroll_callback(self._window, lambda _window, _across, up: self._events.append(Wheel(up)))
        glfw.set_key_callback(self._window, self._on_key)

    @property
    def open(self) -> bool:
        return not glfw.window_should_close(self._window)

    def begin_frame(self) -> Sequence[DeskEvent]:
        self._pace.wait()
        if self._shown is None and not glfw.get_window_attrib(self._window, glfw.ICONIFIED):
            return ()  # the mouse can point at nothing until there is a picture
        glfw.poll_events()
        events, self._events = self._events, []
        return events

    def show(self, frame: Frame) -> None:
        """A picture that has not changed is left on the screen, which spares the processor."""
        size = glfw.get_framebuffer_size(self._window)
        if min(size) < 1:  # minimised
            return
        if size != self._size:
            self._size, self._tiles, self._pointed = size, window_tiles(self._site, *size), None
            self._damaged = True
        if self._damaged or self._shown is None or replace(frame, time=self._shown.time) != self._shown:
            self._draw(frame, draft=True)
        elif self._drafted and frame.time - self._shown.time > _STILL_SECONDS:
            self._draw(frame, draft=False)

    def close(self) -> None:
        glfw.destroy_window(self._window)
        glfw.terminate()

    def _draw(self, frame: Frame, draft: bool) -> None:
        if len(self._tiles) > 1:
            GL.glClearNamedFramebufferfv(0, GL.GL_COLOR, 0, (GL.GLfloat * 4)(0, 0, 0, 1))
        self._renderer.draw(frame, [tile.view(frame, 0) for tile in self._tiles], draft=draft)
        if self._shown is None:
            check_errors("drawing")
        glfw.swap_buffers(self._window)
        quality = self._renderer.quality
        self._shown, self._damaged = frame, False
        self._drafted = draft and quality.draft_samples < quality.samples

    def _on_damage(self, _window: Any) -> None:
        self._damaged = True

    def _on_motion(self, _window: Any, x: float, y: float) -> None:
        width, height = glfw.get_window_size(self._window)
        if self._shown is None or not self._tiles or min(width, height) < 1:
            return
        pixel = ((x + 0.5) * self._size[0] / width, self._size[1] * (1 - (y + 0.5) / height))
        # A drag stays with the tile in which it began.
        if self._pointed is None or not self._buttons:
            self._pointed = min(
                self._tiles, key=lambda tile: max(abs(at - 0.5) for at in _shares(tile, pixel))
            )
        screen, eye = self._pointed.screen, self._pointed.eye_position(self._shown)
        point = screen.point(*_shares(self._pointed, pixel))
        if length(subtract(point, eye)) > 0:
            if self._events and isinstance(self._events[-1], Pointer):
                self._events.pop()
            self._events.append(Pointer(screen, point, Ray(eye, unit(subtract(point, eye)))))

    def _on_button(self, _window: Any, button: int, action: int, _modifiers: int) -> None:
        if self._pointed is None:
            self._on_motion(self._window, *glfw.get_cursor_pos(self._window))
        (self._buttons.add if action == glfw.PRESS else self._buttons.discard)(button)
        if button in _BUTTONS:
            self._events.append(Key(_BUTTONS[button], action == glfw.PRESS))

    def _on_key(self, _window: Any, key: int, scancode: int, action: int, _modifiers: int) -> None:
        # A letter is the one printed on the key; on a keyboard with no Latin letters, the one in its place.
        printed = (glfw.get_key_name(key, scancode) or "").lower()
        placed = chr(key).lower() if glfw.KEY_A <= key <= glfw.KEY_Z else _KEYS.get(key)
        name = printed if printed.isascii() and printed.isalpha() else placed
        if name:
            self._events.append(Key(name, action != glfw.RELEASE, action == glfw.REPEAT))


def _shares(tile: Tile, pixel: tuple[float, float]) -> tuple[float, float]:
    x, y, width, height = tile.viewport
    return (pixel[0] - x) / width, (pixel[1] - y) / height


def _last_error() -> str:
    return str((glfw.get_error()[1] or b"no reason given").decode(errors="replace"))
