"""A page's files: PNG, TIFF and PDF for print, and layers."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from core.media import encode
from core.media.canvas import Dpi
from core.media.formats import ora
from core.media.formats.layers import Layer
from core.media.pyramid import shrunk
from core.system.arrays import Pixels


def grey_encoders(
    page: Pixels, dpi: Dpi | None, note: str = "", names: Sequence[str] = ("png", "tiff")
) -> dict[str, Callable[[], bytes]]:
    """A page that is only black and white is written with one bit a pixel."""
    return {name: partial(_write, page, name, dpi, note) for name in names}


def layer_encoders(
    layered: Callable[[], tuple[list[Layer], Pixels]], dpi: Dpi | None
) -> dict[str, Callable[[], bytes]]:
    """`layered` gives the layers, topmost first, and their merger as RGB."""

    def as_psd() -> bytes:
        from core.media.formats import psd

        return psd.write(*layered(), dpi)

    return {"ora": lambda: ora.write(*layered(), dpi), "psd": as_psd}


def size_in_words(page: Pixels) -> str:
    """How a summary begins."""
    return f"{page.shape[1]:,} x {page.shape[0]:,} px"


def is_bilevel(page: Pixels) -> bool:
    """Whether it holds no grey."""
    return not cv2.countNonZero(cv2.inRange(page, 1, 254))


def view(page: Pixels) -> Pixels:
    """RGB at the size of a screen. Tone that is too fine for that size turns grey, and not to moire."""
    size = min(own := (page.shape[1], page.shape[0]), encode.screen_size(own))
    page = shrunk(page, size)
    return page if page.ndim == 3 else cv2.cvtColor(page, cv2.COLOR_GRAY2RGB)


def _write(page: Pixels, name: str, dpi: Dpi | None, note: str) -> bytes:
    bilevel, buffer = is_bilevel(page), io.BytesIO()
    image = Image.frombytes("1", page.shape[::-1], np.packbits(page, axis=1)) if bilevel else Image.fromarray(page)
    settings: dict[str, Any] = {"dpi": (round(dpi[0], 4), round(dpi[1], 4))} if dpi else {}
    if name == "png":
        settings |= {"compress_level": 2, "pnginfo": PngImagePlugin.PngInfo()}
        if note:
            settings["pnginfo"].add_text("Description", note)
    elif name == "tiff":
        settings |= {"compression": "group4" if bilevel else "tiff_lzw"} | ({"description": note} if note else {})
    else:
        # Without its dates, the same page gives the same bytes.
        settings |= {"creationDate": None, "modDate": None}
    image.save(buffer, name, **settings)
    return buffer.getvalue()
