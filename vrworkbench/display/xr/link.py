"""Everything that lives only as long as one connection to the runtime."""

import time
from contextlib import ExitStack, closing

from vrworkbench.display.xr.controllers import Controllers
from vrworkbench.display.xr.eyes import EyeLayer
from vrworkbench.display.xr.graphics import Graphics
from vrworkbench.display.xr.library import translated
from vrworkbench.display.xr.panels import PanelLayers
from vrworkbench.display.xr.runtime import Runtime
from vrworkbench.display.xr.session import Session

_READY_SECONDS = 3.0


class Link:
    """Takes over `runtime`, and closes it even if it fails to start. `graphics` outlives it."""

    def __init__(self, runtime: Runtime, graphics: Graphics, eye_height: float, resolution: float) -> None:
        with ExitStack() as stack, translated():
            stack.callback(runtime.close)
            self.session = stack.enter_context(closing(Session(runtime, graphics, eye_height)))
            self.controllers = Controllers(self.session)
            self.eyes = stack.enter_context(closing(EyeLayer(self.session, resolution)))
            self.panels = stack.enter_context(closing(PanelLayers(self.session)))
            self._parts = stack.pop_all()

    def settle(self) -> None:
        """Give the runtime a moment to show us. It may not: a headset on a shelf stays idle."""
        deadline = time.monotonic() + _READY_SECONDS
        session = self.session
        while not (session.wants_picture or session.exiting) and time.monotonic() < deadline:
            session.begin_frame()
            session.end_frame()
            time.sleep(0.005)

    def close(self, *, lost: bool = False) -> None:
        with self._parts:
            if not lost:
                self.session.stop()
