"""How large an input may be, which is checked before decoding, and how much work an SVG may cost."""

from collections.abc import Callable
from typing import TypeVar

from core.errors import LimnerError
from core.system.isolation import ExhaustedError, isolated

T = TypeVar("T")

FILE_BYTES = 100_000_000
PIXELS = 100_000_000
SVG_BYTES = 10_000_000
SVG_ELEMENTS = 100_000
SVG_DEPTH = 5_000
BOOK_FILES = 2_000
BOOK_BYTES = 2_000_000_000
SVG_SECONDS, SVG_SECONDS_PER_PIXEL = 30, 2e-6
SVG_MEMORY, SVG_MEMORY_PER_PIXEL = 1_500_000_000, 20


def check_pixels(width: float, height: float) -> None:
    """Refuse a picture that is over the limit."""
    if width * height > PIXELS:
        raise LimnerError(
            f"{width:.0f} x {height:.0f} is over the limit of {PIXELS // 10**6} megapixels; scale it down"
        )


def within_svg_caps(work: Callable[[], T], size: tuple[int, int]) -> T:
    """Read or draw an SVG on a canvas of that size. What that costs cannot be told beforehand."""
    pixels = size[0] * size[1]
    try:
        return isolated(work, SVG_SECONDS + SVG_SECONDS_PER_PIXEL * pixels, SVG_MEMORY + SVG_MEMORY_PER_PIXEL * pixels)
    except ExhaustedError:
        raise LimnerError("the SVG takes too much time or memory to draw; simplify it, or save it as PNG") from None
