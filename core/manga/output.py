"""A page's files: PNG and TIFF for print, and OpenRaster with its layers apart."""

import io
import zipfile
from collections.abc import Mapping
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from core.media import encode
from core.media.pixels import fitted, resized
from core.system.arrays import Pixels
from core.tool import Result


def grey_result(page: Pixels, summary: str, details: Any, dpi: float | None, note: str = "") -> Result:
    """A page that is only black and white is written with one bit a pixel."""
    encoders = {name: partial(_write, page, name, dpi, note) for name in ("png", "tiff")}
    return Result(encoders, f"{page.shape[1]:,} x {page.shape[0]:,} px · {summary}", partial(view, page), details)


def is_bilevel(page: Pixels) -> bool:
    """Whether it holds no grey."""
    return not cv2.countNonZero(cv2.inRange(page, 1, 254))


def view(page: Pixels) -> Pixels:
    """RGB at the size of a screen. Tone that is too fine for that size turns grey, and not to moire."""
    size = fitted(page.shape[1], page.shape[0], min(max(page.shape[:2]), encode.SCREEN_SIDE))
    if size[0] < page.shape[1]:
        page = resized(cv2.GaussianBlur(resized(page, (2 * size[0], 2 * size[1])), (0, 0), 0.9), size)
    return page if page.ndim == 3 else cv2.cvtColor(page, cv2.COLOR_GRAY2RGB)


def _write(page: Pixels, name: str, dpi: float | None, note: str) -> bytes:
    bilevel, buffer = is_bilevel(page), io.BytesIO()
    image = Image.frombytes("1", page.shape[::-1], np.packbits(page, axis=1)) if bilevel else Image.fromarray(page)
    settings: dict[str, Any] = {"dpi": (dpi, dpi)} if dpi else {}
    if name == "png":
        settings |= {"compress_level": 2, "pnginfo": PngImagePlugin.PngInfo()}
        if note:
            settings["pnginfo"].add_text("Description", note)
    else:
        settings |= {"compression": "group4" if bilevel else "tiff_lzw"} | ({"description": note} if note else {})
    image.save(buffer, name, **settings)
    return buffer.getvalue()


def open_raster(layers: Mapping[str, Pixels], merged: Pixels, dpi: float | None) -> bytes:
    """The layers by name, topmost first."""
    height, width = merged.shape[:2]
    resolution = dict.fromkeys(("xres", "yres"), str(round(dpi))) if dpi else {}
    image = Element("image", resolution, version="0.0.5", w=str(width), h=str(height))
    stack, buffer = SubElement(image, "stack"), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def put(name: str, content: bytes) -> None:
            # A bare ZipInfo has no date, so the same page gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content)

        put("mimetype", b"image/openraster")
        for name, pixels in layers.items():
            SubElement(stack, "layer", name=name, src=f"data/{name.lower()}.png", x="0", y="0")
            put(f"data/{name.lower()}.png", encode.png(pixels))
        put("stack.xml", tostring(image, "utf-8", xml_declaration=True))
        put("mergedimage.png", encode.png(merged))
        put("Thumbnails/thumbnail.png", encode.png(resized(merged, fitted(width, height, 256))))
    return buffer.getvalue()
