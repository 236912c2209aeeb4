"""A tool's result from SVG that we wrote."""

import io
from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image

from core.arrays import Pixels
from core.media import encode
from core.media.pixels import fitted
from core.media.svg_document import draw_svg
from core.tool import Result


def vector_result(write: Callable[[], str], size: tuple[int, int], summary: str, **more: Callable[[], bytes]) -> Result:
    """SVG, PNG, PDF and `more` formats. The PNG is drawn from the SVG, so the two cannot differ."""
    svg = cache(write)

    def view() -> Pixels:
        png = draw_svg(svg(), size=fitted(*size, encode.SCREEN_SIDE))
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))

    encoders = {"svg": lambda: svg().encode(), "png": lambda: draw_svg(svg()), "pdf": lambda: encode.pdf(svg())}
    return Result(encoders | more, summary, view)
