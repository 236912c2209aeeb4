"""A picture at the sizes at which a canvas shows it. Each is filtered, so that tone turns grey and not to moire."""

import cv2
import numpy as np

from core.media import encode
from core.media.canvas import Size
from core.media.picture import Picture
from core.media.pixels import fitted, resized
from core.media.strips import pages_in
from core.system.arrays import Pixels

_LONGEST, _VECTOR_ZOOM = 32_000, 3
_LOW_PASS = 0.9
"""In pixels of twice the wanted size."""


def shrunk(pixels: Pixels, size: Size) -> Pixels:
    """Grey, RGB or straight RGBA, with nothing left that is too fine for that size."""
    if size[0] >= pixels.shape[1]:
        return pixels
    clear = pixels.ndim == 3 and pixels.shape[2] == 4
    double = resized(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA) if clear else pixels, (2 * size[0], 2 * size[1]))
    small = resized(cv2.GaussianBlur(double, (0, 0), _LOW_PASS), size)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_mRGBA2RGBA)) if clear else small


def levels(picture: Picture, detail: bool) -> list[Pixels]:
    """At the size of a screen; or, for `detail`, at each doubling of that up to its own size."""
    side = max(encode.screen_size(picture.size))
    if picture.is_vector:
        return [
            picture.pixels(
                fitted(*picture.size, _VECTOR_ZOOM * side if detail and pages_in(picture.size) == 1 else side)
            )
        ]
    pixels, full = picture.pixels(), min(max(picture.size), _LONGEST)
    sides = (
        [*(side * 2**step for step in range(1, 5) if 1.4 * side * 2**step < full), full]
        if detail
        else [min(side, full)]
    )
    return [shrunk(pixels, fitted(*picture.size, each)) for each in sides]
