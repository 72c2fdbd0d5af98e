"""The onlookers' window: the middle of the left eye's picture, and a few keys."""

from collections.abc import Sequence
from typing import Any

import glfw

from vrworkbench.render.frame import Label
from vrworkbench.render.gl import GL
from vrworkbench.render.labels import Labels

_KEYS = {
    glfw.KEY_ESCAPE: "quit",
    glfw.KEY_H: "menu",
    glfw.KEY_SPACE: "recentre",
    glfw.KEY_UP: "raise",
    glfw.KEY_DOWN: "lower",
}
_HELP = Label("Space\tRecentre\nUp, Down\tBench height\nH\tHelp in the headset\nEsc\tQuit", "lower left")
# Onlookers need fewer pictures than the wearer, whose time each of them costs.
_PERIOD = 1 / 32


class Mirror:
    def __init__(self, window: Any) -> None:
        self._window = window
        self._labels = Labels()
        self._arrays = GL.glGenVertexArrays(1)
        self._requests: list[str] = []
        self._due = 0.0
        self._filled = False
        glfw.set_key_callback(window, self._on_key)

    def requests(self) -> list[str]:
        """What its keys have asked for since the last call."""
        glfw.poll_events()
        requests, self._requests = self._requests, []
        return ["quit"] if glfw.window_should_close(self._window) else requests

    def copy(self, framebuffer: int, size: tuple[int, int]) -> None:
        width, height = glfw.get_framebuffer_size(self._window)
        if glfw.get_time() < self._due or min(width, height) < 1:
            return
        zoom = max(width / size[0], height / size[1])
        x, y = round((size[0] - width / zoom) / 2), round((size[1] - height / zoom) / 2)
        corners = (x, y, size[0] - x, size[1] - y, 0, 0, width, height)
        GL.glBlitNamedFramebuffer(framebuffer, 0, *corners, GL.GL_COLOR_BUFFER_BIT, GL.GL_LINEAR)
        self._filled = True

    def present(self, labels: Sequence[Label], *, blank: bool) -> None:
        """`blank` where the headset was given no picture."""
        if not (self._filled or (blank and glfw.get_time() >= self._due)):
            return
        size = glfw.get_framebuffer_size(self._window)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
        GL.glViewport(0, 0, *size)
        if blank:
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        if min(size) > 0:
            GL.glDisable(GL.GL_DEPTH_TEST)
            GL.glEnable(GL.GL_BLEND)
            GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)
            GL.glBindVertexArray(self._arrays)
            self._labels.draw([*labels, _HELP], *size)
        glfw.swap_buffers(self._window)
        self._due, self._filled = glfw.get_time() + _PERIOD, False

    def _on_key(self, _window: Any, key: int, _scancode: int, action: int, _modifiers: int) -> None:
        if action == glfw.PRESS and key in _KEYS:
            self._requests.append(_KEYS[key])
