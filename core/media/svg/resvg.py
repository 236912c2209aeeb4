"""Draws SVG with resvg."""

import io
from functools import partial

import numpy as np
import resvg_py
from PIL import Image

from core.errors import LimnerError
from core.media import limits
from core.media.svg.fonts import font_options
from core.system.arrays import Pixels


def svg_png(markup: str, size: tuple[int, int], has_text: bool = False, own: bool = True) -> bytes:
    """The markup must be ours, or a `SvgDocument`'s: resvg opens the files that it links."""
    fonts = font_options() if has_text else {"skip_system_fonts": True}
    draw = partial(resvg_py.svg_to_bytes, markup, width=size[0], height=size[1], dpi=96, languages=["en"], **fonts)
    try:
        return limits.within_caps(draw, size, own)
    except ValueError as error:
        raise LimnerError(f"the SVG cannot be drawn ({error}); save it again as plain SVG") from None


def svg_pixels(markup: str, size: tuple[int, int], has_text: bool = False, own: bool = True) -> Pixels:
    """`svg_png` as straight RGBA."""
    return np.asarray(Image.open(io.BytesIO(svg_png(markup, size, has_text, own))).convert("RGBA"))
