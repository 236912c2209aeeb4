"""An artist's choices in toning: bare faces, a few sheets of tone, and no tone over tone."""

import cv2
import numpy as np
from scipy import fft
from scipy.cluster.vq import kmeans2

from core.media.pixels import lab, resized, to_bytes
from core.media.strips import shrunk_to_page_area
from core.system.arrays import Pixels

_SKIN_PIXELS = 3_000_000
_PATCH, _MOST_PATCHES = 32, 6000
_LEAST_TONED = 0.012


def light_skin(rgb: Pixels) -> Pixels:
    """255 where the colour is that of light skin, out of shadow. It may be smaller than the art."""
    light, a, b = cv2.split(lab(cv2.medianBlur(resized(rgb, shrunk_to_page_area(rgb.shape[1::-1], _SKIN_PIXELS)), 5)))
    chroma, hue = cv2.cartToPolar(a, b, angleInDegrees=True)
    margins = (light - 72) / 6, (chroma - 6) / 3, (40 - chroma) / 6, (hue - 28) / 8, (84 - hue) / 6
    return to_bytes(np.minimum.reduce(margins))


def in_levels(density: Pixels, count: int) -> Pixels:
    """With only so many densities between white and black: those that suit it best."""
    smooth = cv2.medianBlur(density, 5)
    toned = smooth[::3, ::3][(smooth[::3, ::3] > 0) & (smooth[::3, ::3] < 255)].astype(float)
    if not toned.size:
        return smooth
    starts = np.unique(np.quantile(toned, (np.arange(count) + 0.5) / count, method="nearest"))
    levels = np.array([0, *kmeans2(toned[:: 1 + len(toned) // 20_000], starts, minit="matrix")[0], 255])
    return cv2.LUT(smooth, levels[np.abs(np.arange(256)[:, None] - levels).argmin(1)].round().astype(np.uint8))


def is_toned(rgb: Pixels) -> bool:
    """Whether enough of it is grey dots in rows, at full size or at a half or a quarter."""
    for step in (1, 2, 4):
        side = step * _PATCH
        places = np.argwhere(np.ones((rgb.shape[0] // side, rgb.shape[1] // side))) * side
        places = places[:: 1 + len(places) * step // _MOST_PATCHES]
        if len(places) < 8:
            break
        patches = np.array([resized(rgb[y : y + side, x : x + side], (_PATCH, _PATCH)) for y, x in places], np.float32)
        grey = patches[..., 1] - patches[..., 1].mean((1, 2), keepdims=True)
        power = np.abs(fft.rfft2(grey * np.outer(*[np.hanning(_PATCH).astype(np.float32)] * 2))) ** 2
        down, across = np.abs(fft.fftfreq(_PATCH, 1 / _PATCH))[:, None], np.arange(power.shape[2])
        # Lines and edges spread their power along a ray, and tone holds it in a few peaks.
        peaks = np.sort((power * (np.hypot(down, across) >= 4)).reshape(len(power), -1))[:, -12:].sum(1)
        is_grey = np.ptp(patches[:, ::4, ::4], axis=-1).mean((1, 2)) < 12
        # Hatching and ribbing run one way.
        ways = np.exp(2j * np.arctan2(fft.fftfreq(_PATCH, 1 / _PATCH)[:, None], across)) * np.where(across, 1, 0.5)
        is_lattice = np.abs((power * ways).sum((1, 2))) < 0.6 * (power * np.abs(ways)).sum((1, 2))
        if (is_lattice & is_grey & (grey.std((1, 2)) > 25) & (peaks > 0.62 * power.sum((1, 2)))).mean() > _LEAST_TONED:
            return True
    return False
