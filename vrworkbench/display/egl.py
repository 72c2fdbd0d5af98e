"""An OpenGL context that needs no window system, through EGL."""

import ctypes
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vrworkbench.errors import WorkbenchError
from vrworkbench.render.gl import GRAPHICS_CURE, VERSION

_PLATFORM_DEVICE, _PLATFORM_SURFACELESS = 0x313F, 0x31DD
_MAX_DEVICES = 16


class EglContext:
    """Current from when it is made until `close`. A graphics card is preferred to software."""

    def __init__(self) -> None:
        try:
            from OpenGL import EGL
        except (ImportError, AttributeError, OSError) as error:
            raise WorkbenchError(f"Drawing with no window needs EGL ({error}). {GRAPHICS_CURE}") from None
        self._egl = EGL
        for display in self._displays():
            with suppress(EGL.EGLError):
                if display and EGL.eglInitialize(display, None, None) and self._open(display):
                    return
        wanted = "{}.{}".format(*VERSION)
        raise WorkbenchError(f"No EGL driver here offers OpenGL {wanted}. {GRAPHICS_CURE}")

    def close(self) -> None:
        egl = self._egl
        egl.eglMakeCurrent(self._display, egl.EGL_NO_SURFACE, egl.EGL_NO_SURFACE, egl.EGL_NO_CONTEXT)
        egl.eglDestroyContext(self._display, self._context)

    def _displays(self) -> Iterator[Any]:
        from OpenGL.EGL.EXT.device_enumeration import eglQueryDevicesEXT
        from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
        from OpenGL.error import NullFunctionError

        egl = self._egl
        with suppress(egl.EGLError, NullFunctionError):
            devices, count = (egl.EGLDeviceEXT * _MAX_DEVICES)(), egl.EGLint()
            eglQueryDevicesEXT(_MAX_DEVICES, devices, ctypes.byref(count))
            for device in devices[: count.value]:
                yield eglGetPlatformDisplayEXT(_PLATFORM_DEVICE, device, None)
        with suppress(egl.EGLError, NullFunctionError):
            yield eglGetPlatformDisplayEXT(_PLATFORM_SURFACELESS, egl.EGL_DEFAULT_DISPLAY, None)

    def _open(self, display: Any) -> bool:
        egl = self._egl
        config, count = egl.EGLConfig(), egl.EGLint()
        wanted = self._list(
            egl.EGL_SURFACE_TYPE, egl.EGL_PBUFFER_BIT, egl.EGL_RENDERABLE_TYPE, egl.EGL_OPENGL_BIT
        )
        egl.eglChooseConfig(display, wanted, ctypes.byref(config), 1, ctypes.byref(count))
        if not count.value or not egl.eglBindAPI(egl.EGL_OPENGL_API):
            return False
        attributes = self._list(
            *(egl.EGL_CONTEXT_MAJOR_VERSION, VERSION[0], egl.EGL_CONTEXT_MINOR_VERSION, VERSION[1]),
            *(egl.EGL_CONTEXT_OPENGL_PROFILE_MASK, egl.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT),
        )
        self._display = display
        self._context = egl.eglCreateContext(display, config, egl.EGL_NO_CONTEXT, attributes)
        nowhere = egl.EGL_NO_SURFACE
        return bool(self._context and egl.eglMakeCurrent(display, nowhere, nowhere, self._context))

    def _list(self, *values: int) -> Any:
        return (self._egl.EGLint * (len(values) + 1))(*values, self._egl.EGL_NONE)
