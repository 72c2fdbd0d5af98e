"""The measures of a panel of text, in pixels, for drawing it and for finding what the mouse is over."""


def text_size(width: int, height: int) -> int:
    """In a view of this size. A panel stands as far from the view's edges."""
    return max(11, round(min(height / 56, width / 64)))


def margin_and_pitch(size: int) -> tuple[int, int]:
    """The space inside a panel's edge, and from one line to the next."""
    return round(0.7 * size), round(1.4 * size)
