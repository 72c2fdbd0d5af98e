"""Framebuffers off screen."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from vrworkbench.errors import WorkbenchError
from vrworkbench.render.gl import GL, check_errors, create, renderer_name

Pixels = NDArray[np.uint8]


class Target:
    """Colour in sRGB bytes; with `depth`, something to draw into rather than only to copy into."""

    def __init__(self, width: int, height: int, *, samples: int = 0, depth: bool = False) -> None:
        self.size = (width, height)
        limit = int(GL.glGetIntegerv(GL.GL_MAX_RENDERBUFFER_SIZE))
        if max(width, height) > limit:
            raise WorkbenchError(
                f"{renderer_name()} draws at most {limit} pixels each way. Use fewer pixels."
            )
        self.framebuffer = create(GL.glCreateFramebuffers)
        attachments = [
            (GL.GL_COLOR_ATTACHMENT0, GL.GL_RGBA8),
            (GL.GL_DEPTH_ATTACHMENT, GL.GL_DEPTH_COMPONENT32F),
        ]
        self._buffers = []
        for attachment, layout in attachments[: 1 + depth]:
            self._buffers.append(buffer := create(GL.glCreateRenderbuffers))
            GL.glNamedRenderbufferStorageMultisample(buffer, samples, layout, width, height)
            GL.glNamedFramebufferRenderbuffer(self.framebuffer, attachment, GL.GL_RENDERBUFFER, buffer)
        check_errors(f"making a picture of {width} × {height} pixels")
        if (
            GL.glCheckNamedFramebufferStatus(self.framebuffer, GL.GL_FRAMEBUFFER)
            != GL.GL_FRAMEBUFFER_COMPLETE
        ):
            raise WorkbenchError(f"{renderer_name()} cannot draw {width} × {height} pixels. Use fewer.")

    def delete(self) -> None:
        GL.glDeleteFramebuffers(1, [self.framebuffer])
        GL.glDeleteRenderbuffers(len(self._buffers), self._buffers)


def read_pixels(framebuffer: int, width: int, height: int) -> Pixels:
    """Rows of red, green and blue, from the top."""
    pixels = np.empty((height, width, 4), dtype=np.uint8)
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, framebuffer)
    GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(pixels.ctypes.data))
    check_errors("drawing")
    return np.ascontiguousarray(pixels[::-1, :, :3])
