"""How large an input may be, which is checked before decoding, and how much drawing an SVG may cost."""

from core.errors import LimnerError

FILE_BYTES = 100_000_000
PIXELS = 100_000_000
SVG_BYTES = 10_000_000
SVG_ELEMENTS = 100_000
BOOK_FILES = 2_000
BOOK_BYTES = 2_000_000_000
DRAWING_SECONDS, DRAWING_SECONDS_PER_PIXEL = 30, 2e-6
DRAWING_BYTES = 3_000_000_000


def check_pixels(width: float, height: float) -> None:
    """Refuse a picture that is over the limit."""
    if width * height > PIXELS:
        raise LimnerError(
            f"{width:.0f} x {height:.0f} is over the limit of {PIXELS // 10**6} megapixels; scale it down"
        )
