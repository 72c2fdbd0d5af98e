"""Text that lies on surfaces. Every line is kept in one texture, so a view draws them all in one call."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from vrworkbench.files.fonts import sized_font
from vrworkbench.render.frame import Plaque
from vrworkbench.render.gl import GL, build_program, create, upload

_ATLAS = 2048
_FONT, _ROW, _MARGIN = 48, 64, 8  # pixels; the last two are multiples of the coarsest level's texel
_LEVELS = 4
_MAX_LINE = 72
_LINES_BINDING = 6
_SHARE_TO_THE_LEFT = {"left": 0.0, "centre": 0.5, "right": 1.0}


class Plaques:
    def __init__(self) -> None:
        self._program = build_program("plaque.vert", "plaque.frag")
        self._buffer = create(GL.glCreateBuffers)
        self._texture = create(GL.glCreateTextures, GL.GL_TEXTURE_2D)
        GL.glTextureStorage2D(self._texture, _LEVELS, GL.GL_R8, _ATLAS, _ATLAS)
        GL.glTextureParameteri(self._texture, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
        self._filled: Sequence[Plaque] = ()
        self._count = 0
        self._empty_atlas()

    def fill(self, plaques: Sequence[Plaque]) -> None:
        if plaques == self._filled:
            return
        self._filled = plaques
        texts = dict.fromkeys(line for plaque in plaques for line in _lines(plaque))
        if not texts.keys() <= self._places.keys():
            if not all(map(self._keep, texts)):
                self._empty_atlas()
                all(map(self._keep, texts))
            GL.glGenerateTextureMipmap(self._texture)
        rows = [row for plaque in plaques for row in self._rows(plaque)]
        self._count = len(rows)
        upload(self._buffer, np.array(rows, dtype=np.float32), GL.GL_STREAM_DRAW)

    def draw(self) -> None:
        """In the bound view, with blending on."""
        GL.glUseProgram(self._program)
        GL.glBindTextureUnit(2, self._texture)
        GL.glBindBufferBase(GL.GL_SHADER_STORAGE_BUFFER, _LINES_BINDING, self._buffer)
        GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, self._count)

    def _rows(self, plaque: Plaque) -> list[tuple[float, ...]]:
        lines, pose = _lines(plaque), plaque.pose
        rows: list[tuple[float, ...]] = []
        places = [self._places.get(line) for line in lines]
        widest = max((place[2] - 2 * _MARGIN for place in places if place), default=0)
        texel = min(plaque.height / _FONT, plaque.width / max(widest, 1) if plaque.width else np.inf)
        for number, place in enumerate(places):
            if place:
                x, y, width = place
                left = -_MARGIN - _SHARE_TO_THE_LEFT[plaque.align] * (width - 2 * _MARGIN)
                corner = pose.apply((left * texel, (len(lines) / 2 - number - 1) * _ROW * texel, 0.0))
                across, up = pose.turn((width * texel, 0.0, 0.0)), pose.turn((0.0, _ROW * texel, 0.0))
                in_atlas = (x / _ATLAS, y / _ATLAS, width / _ATLAS, _ROW / _ATLAS)
                rows.append((*corner, 1, *across, 0, *up, 0, *in_atlas, *plaque.color, 1))
        return rows

    def _empty_atlas(self) -> None:
        GL.glClearTexImage(self._texture, 0, GL.GL_RED, GL.GL_UNSIGNED_BYTE, None)
        self._places: dict[str, tuple[int, int, int]] = {}
        self._ends = [0] * (_ATLAS // _ROW)

    def _keep(self, text: str) -> bool:
        """Whether there was room."""
        if text in self._places:
            return True
        font = sized_font(_FONT)
        width = min(round(font.getlength(text)) + 2 * _MARGIN, _ATLAS)
        padded = -(-width // _MARGIN) * _MARGIN
        row = next((row for row, end in enumerate(self._ends) if end + padded <= _ATLAS), None)
        if row is None:
            return False
        image = Image.new("L", (padded, _ROW))
        ImageDraw.Draw(image).text((_MARGIN, _ROW // 2), text, 255, font, "lm")
        x, y = self._ends[row], row * _ROW
        GL.glTextureSubImage2D(
            self._texture, 0, x, y, *image.size, GL.GL_RED, GL.GL_UNSIGNED_BYTE, np.array(image)
        )
        self._places[text] = (x, y, width)
        self._ends[row] += padded
        return True


def _lines(plaque: Plaque) -> list[str]:
    return [line[:_MAX_LINE] for line in plaque.text.split("\n")]
