"""Output formats, as bytes."""

import io
import struct
from collections.abc import Sequence
from functools import cache

import cv2
from PIL import Image, PngImagePlugin

from core.errors import LimnerError
from core.system.arrays import Pixels

SCREEN_SIDE = 1024
"""The longer side of a result as a page shows it."""
_PNG_HEADER = 33


def png(pixels: Pixels, dpi: float | None = None) -> bytes:
    """RGB or RGBA. OpenCV's encoder is several times faster than Pillow's on large pictures."""
    order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    content = cv2.imencode(".png", cv2.cvtColor(pixels, order))[1].tobytes()
    if dpi is None:
        return content
    # OpenCV cannot write a resolution, so its chunk goes in after the header.
    buffer, per_metre = io.BytesIO(), round(dpi / 0.0254)
    PngImagePlugin.putchunk(buffer, b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))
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
    """Whether this machine can write the format. Only PDF needs a system library."""
    try:
        return name != "pdf" or bool(pdf('<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'))
    except LimnerError:
        return False


def jpeg(pixels: Pixels) -> bytes:
    """RGB, or RGBA without its alpha."""
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def pdf(svg: str) -> bytes:
    """Our own SVG as a vector PDF."""
    try:
        import cairosvg
    except OSError:
        raise LimnerError("PDF needs the cairo library; install it (libcairo2, or brew install cairo)") from None
    return bytes(cairosvg.svg2pdf(bytestring=svg.encode()))
