"""Watercolour paper: its colour, and the grain that shows through the paint."""

from functools import cache

import cv2
import numpy as np
import scipy

from core.system.arrays import Floats

COLOUR = np.array([0.99, 0.98, 0.96], np.float32)
TILE = 256


@cache
def tile() -> Floats:
    """(TILE, TILE), seamless: how much of the paint each peak of the paper has shed."""
    noise = scipy.ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((TILE, TILE)), 1.7, mode="wrap")
    return np.asarray(0.06 * (noise / noise.std() + 0.2).clip(0, 2.2), np.float32)


def texel_size(width: float, height: float) -> float:
    """The grain is a fixed share of the sheet, so every size shows the same paper."""
    return min(width, height) / 1500


def grain(width: int, height: int, top: int, rows: int) -> Floats:
    """Those rows of a painting's paper."""
    size = texel_size(width, height)
    # Grain that is finer than the pixels is averaged, not picked at.
    side = int(np.clip(round(TILE * size), 1, TILE))
    small, step = cv2.resize(tile(), (side, side), interpolation=cv2.INTER_AREA), side / (TILE * size)
    to_tile = np.array([[step, 0, step / 2 - 0.5], [0, step, ((top + 0.5) * step - 0.5) % side]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(small, to_tile, (width, rows), flags=flags, borderMode=cv2.BORDER_WRAP))
