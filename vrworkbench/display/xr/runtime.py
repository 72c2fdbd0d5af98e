"""The OpenXR instance and its headset, with one line for each way in which they can be missing."""

import ctypes
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vrworkbench.display.base import NoDisplayError
from vrworkbench.display.xr.library import STEREO, UnavailableError, check, raw, translated, xr
from vrworkbench.errors import WorkbenchError

OPENGL = "XR_KHR_opengl_enable"
EGL = "XR_MNDX_egl_enable"
DEPTH = "XR_KHR_composition_layer_depth"
HAND_TRACKING = "XR_EXT_hand_tracking"
PRESENCE = "XR_EXT_user_presence"

_WANTED = (OPENGL, EGL, DEPTH, HAND_TRACKING, PRESENCE)
_CLOSING_SECONDS = 2.0
# The loader allows a process one instance at a time.
_IN_USE = threading.Lock()


class Runtime:
    def __init__(self) -> None:
        if not _IN_USE.acquire(blocking=False):
            raise NoDisplayError("The headset is already in use here, as a display or an openxr: device.")
        self.instance: Any = None
        try:
            with _hushed(), translated():
                self._connect()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Some runtimes never return from xrDestroyInstance, so it is given only a moment."""
        if self.instance is not None:
            closing = threading.Thread(target=raw.xrDestroyInstance, args=(self.instance,), daemon=True)
            closing.start()
            closing.join(_CLOSING_SECONDS)
            self.instance = None
        _IN_USE.release()

    def path(self, text: str) -> Any:
        return xr.string_to_path(self.instance, text)

    def _connect(self) -> None:
        try:
            offered = {str(extension) for extension in xr.enumerate_instance_extension_properties()}
        except xr.ResultException:
            raise UnavailableError(_no_runtime()) from None
        if OPENGL not in offered:
            raise WorkbenchError(
                "The active OpenXR runtime cannot show OpenGL. Make SteamVR or Monado the active runtime."
            )
        self.extensions = offered.intersection(_WANTED)
        about = xr.ApplicationInfo("vrworkbench", engine_name="vrworkbench", api_version=xr.Version(1, 0, 0))
        try:
            self.instance = xr.create_instance(
                xr.InstanceCreateInfo(application_info=about, enabled_extension_names=sorted(self.extensions))
            )
        except (
            xr.RuntimeUnavailableError,
            xr.RuntimeFailureError,
            xr.InstanceLostError,
            xr.InitializationFailedError,
        ):
            raise UnavailableError(
                "The OpenXR runtime is not running. Start it: SteamVR, Meta Quest Link or monado-service."
            ) from None
        self.name = xr.get_instance_properties(self.instance).runtime_name.decode(errors="replace")
        try:
            self.system = xr.get_system(self.instance, xr.SystemGetInfo(xr.FormFactor.HEAD_MOUNTED_DISPLAY))
            self.eyes = xr.enumerate_view_configuration_views(self.instance, self.system, STEREO)
        except (
            xr.FormFactorUnavailableError,
            xr.FormFactorUnsupportedError,
            xr.ViewConfigurationTypeUnsupportedError,
        ):
            raise UnavailableError(f"{self.name} finds no headset. Plug it in and switch it on.") from None
        hands = xr.SystemHandTrackingPropertiesEXT()
        found = xr.SystemProperties(
            next=ctypes.addressof(hands) if HAND_TRACKING in self.extensions else None
        )
        check(raw.xrGetSystemProperties(self.instance, self.system, found))
        self.headset = found.system_name.decode(errors="replace")
        limits = found.graphics_properties
        self.largest_image: tuple[int, int] = (
            limits.max_swapchain_image_width,
            limits.max_swapchain_image_height,
        )
        self.tracks_hands = bool(hands.supports_hand_tracking)
        modes = list(xr.enumerate_environment_blend_modes(self.instance, self.system, STEREO))
        self.blend_mode = (
            xr.EnvironmentBlendMode.OPAQUE if xr.EnvironmentBlendMode.OPAQUE in modes else modes[0]
        )


def _no_runtime() -> str:
    if named := os.environ.get("XR_RUNTIME_JSON"):
        return (
            f"No OpenXR runtime can be loaded from {named}. Correct XR_RUNTIME_JSON, or install the runtime."
        )
    return "No OpenXR runtime is active. Install and start one: SteamVR, Meta Quest Link or Monado."


@contextmanager
def _hushed() -> Iterator[None]:
    """Hold back what the runtime prints, and drop it after a failure, which has a line of its own."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as original:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)
        held.seek(0)
        original.write(held.read())
