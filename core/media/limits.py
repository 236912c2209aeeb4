"""How large an input may be, which is checked before decoding, and how much work an SVG or a PDF may cost."""

from collections.abc import Callable
from typing import TypeVar

from core.errors import LimnerError
from core.system.isolation import ExhaustedError, isolated

T = TypeVar("T")

FILE_BYTES = 100_000_000
PIXELS = 100_000_000
JOB_FILES = 500
JOB_BYTES = 1_250_000_000
"""Of memory, for all of a job's decoded inputs: three pictures at the limit."""
SVG_BYTES = 10_000_000
SVG_ELEMENTS = 100_000
SVG_DEPTH = 5_000
SVG_EXPANDED_BYTES = 12_000_000
"""Of path data, with every copy written out. Past it an SVG is traced, since as plain paths it would swell."""
OWN_SVG_SIZE, OWN_SVG_WORK = 10, 4
"""How many times these limits an SVG that Limner wrote may take, so that each one opens again."""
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


def within_caps(work: Callable[[], T], size: tuple[int, int] = (0, 0), own: bool = False, kind: str = "SVG") -> T:
    """Read or draw vectors on a canvas of that size. What that costs cannot be told beforehand."""
    pixels, times = size[0] * size[1], OWN_SVG_WORK if own else 1
    seconds, memory = times * SVG_SECONDS, times * SVG_MEMORY
    try:
        return isolated(work, seconds + SVG_SECONDS_PER_PIXEL * pixels, memory + SVG_MEMORY_PER_PIXEL * pixels)
    except ExhaustedError:
        raise LimnerError(f"the {kind} takes too much time or memory to draw; simplify it, or save it as PNG") from None
