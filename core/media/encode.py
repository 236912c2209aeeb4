"""Output formats, as bytes."""

import io
import struct
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import cast

import cv2
from PIL import Image, PngImagePlugin

from core.errors import LimnerError
from core.media.canvas import Dpi, Size
from core.media.pixels import fitted
from core.media.strips import pages_in
from core.system.arrays import Pixels

SCREEN_SIDE = 1024
"""The longer side of a result as a page shows it."""
_LONGEST_SHOWN = 16_000
"""Browsers and WebP stop a little above this."""
_PNG_HEADER = 33


def screen_size(size: Size) -> Size:
    """The size at which a result is shown. A strip is scrolled, so each of its pages gets a screen."""
    return fitted(*size, min(SCREEN_SIDE * pages_in(size), max(SCREEN_SIDE, min(max(size), _LONGEST_SHOWN))))


def png(pixels: Pixels, dpi: Dpi | None = None) -> bytes:
    """RGB or RGBA. OpenCV's encoder is several times faster than Pillow's on large pictures."""
    order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    return with_dpi(cv2.imencode(".png", cv2.cvtColor(pixels, order))[1].tobytes(), dpi)


def with_dpi(content: bytes, dpi: Dpi | None) -> bytes:
    """Neither OpenCV nor resvg writes a PNG's resolution, so its chunk goes in after the header."""
    if dpi is None:
        return content
    PngImagePlugin.putchunk(buffer := io.BytesIO(), b"pHYs", struct.pack(">IIB", *(round(d / 0.0254) for d in dpi), 1))
    return content[:_PNG_HEADER] + buffer.getvalue() + content[_PNG_HEADER:]


def time_lapse(frames: Sequence[Pixels]) -> bytes:
    """A looping WebP that rests on its last frame."""
    first, *others = (Image.fromarray(frame) for frame in frames)
    durations = [90] * len(others) + [2000]
    buffer = io.BytesIO()
    first.save(buffer, "WEBP", save_all=True, append_images=others, duration=durations, loop=0, quality=80, method=0)
    return buffer.getvalue()


@cache
def writable(name: str) -> bool:
    """Whether this machine can write the format. Only PDF and EPS need a system library."""
    try:
        return name not in ("pdf", "eps") or bool(cairo_svg())
    except LimnerError:
        return False


def jpeg(pixels: Pixels) -> bytes:
    """RGB, or RGBA without its alpha."""
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def pdf(svg: str) -> bytes:
    """Our own SVG as a vector PDF."""
    return bytes(cairo_svg().svg2pdf(bytestring=svg.encode()))


def eps(svg: str) -> bytes:
    """Our own SVG as EPS. That has no transparency, so what is translucent becomes pixels."""
    return bytes(cairo_svg().svg2eps(bytestring=svg.encode()))


def cairo_svg() -> ModuleType:
    """CairoSVG, which cannot be imported without a system library."""
    try:
        import cairosvg
    except OSError:
        raise LimnerError("PDF and EPS need the cairo library; install it (libcairo2, or brew install cairo)") from None
    return cast(ModuleType, cairosvg)
