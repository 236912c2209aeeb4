"""Takes out the moire that an earlier resizing or scan left in a page's tone."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import fft, ndimage

from core.manga.page import BLANK, Page
from core.media.pixels import resized
from core.system.arrays import Bools, Floats

_SMALLEST = 40**2
_FAINTEST, _STRONGEST = 1.5, 16
"""Its deviation, in levels. A pattern that was meant is stronger."""
_STEP = 36
_PERIODIC = 0.3
_SPECK = 8


def without_moire(page: Page) -> Page:
    """An area of tone whose density ripples faintly and regularly keeps only its gradient."""
    density, lines = page.density.copy(), resized(page.lines, page.density.shape[::-1])
    is_even = cv2.morphologyEx(density, cv2.MORPH_GRADIENT, np.ones((3, 3))) < _STEP
    areas = ndimage.label((density > 255 * BLANK) & (lines < 90) & is_even)[0]
    mended = np.zeros(density.shape, bool)
    for number, box in enumerate(ndimage.find_objects(areas), 1):
        if areas[box].size > _SMALLEST and (own := areas[box] == number).sum() > _SMALLEST:
            values = density[box].astype(np.float32)
            if _ripples((values - _smoothed(values, own, 8)) * own, own):
                around = cv2.dilate(own.view(np.uint8), np.ones((5, 5))).view(bool)
                around &= np.abs(values - (smooth := _smoothed(values, own, 28))) < 1.5 * _STEP
                density[box][around], mended[box][around] = smooth[around].round(), True
    if not mended.any():
        return page
    # Dots that ran together were taken for lines.
    _, pieces, facts, _ = cv2.connectedComponentsWithStats((page.lines > 12).view(np.uint8))
    specks = (facts[:, cv2.CC_STAT_AREA] < _SPECK)[pieces] & (resized(mended.view(np.uint8), page.size) > 0)
    return replace(page, density=density, lines=page.lines * ~specks)


def _smoothed(values: Floats, own: Bools, radius: int) -> Floats:
    box = (2 * radius + 1,) * 2
    total, weight = (cv2.blur(cv2.blur(each, box), box) for each in (values * own, own.astype(np.float32)))
    return total / (weight + 1e-6)


def _ripples(residual: Floats, own: Bools) -> bool:
    """Whether it matches itself again some way off, as clouds and shading do not."""
    if not _FAINTEST < residual[own].std() < _STRONGEST:
        return False
    shape = [fft.next_fast_len(side + 48) for side in own.shape]
    likeness, overlap = (fft.irfft2(np.abs(fft.rfft2(each, shape)) ** 2, shape) for each in (residual, own))
    likeness = fft.fftshift(likeness / (overlap + 0.1 * overlap[0, 0]))
    near = likeness[*(slice(side // 2 - 40, side // 2 + 41) for side in shape)]
    if near.shape != (81, 81):
        return False
    peaks = ndimage.label(near > _PERIODIC * near[40, 40])[0]
    return bool(peaks.max() > 4)
