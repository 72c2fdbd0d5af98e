"""The font for text in pictures."""

from functools import cache

from PIL import ImageFont


@cache
def sized_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """A system font where there is one, for names in other scripts; Pillow's own has only ASCII."""
    for name in ("DejaVuSans.ttf", "segoeui.ttf"):
        try:
            return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC)
        except OSError:
            continue
    return ImageFont.load_default(size)
