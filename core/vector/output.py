"""A tool's result from SVG that we wrote."""

from collections.abc import Callable
from functools import cache

from core.media import encode
from core.media.pixels import fitted
from core.media.resvg import svg_pixels, svg_png
from core.tool import Result


def vector_result(write: Callable[[], str], size: tuple[int, int], summary: str, **more: Callable[[], bytes]) -> Result:
    """SVG, PNG, PDF and `more` formats. The PNG is drawn from the SVG, so the two cannot differ."""
    svg = cache(write)
    encoders = {"svg": lambda: svg().encode(), "png": lambda: svg_png(svg(), size), "pdf": lambda: encode.pdf(svg())}
    return Result(encoders | more, summary, lambda: svg_pixels(svg(), fitted(*size, encode.SCREEN_SIDE)))
