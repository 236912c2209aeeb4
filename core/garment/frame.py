"""The square in which the network sees a garment, and what training and inference must agree on."""

import cv2
import numpy as np

from core.system.arrays import Bools, Floats

SIDE = 256
FILL = 0.91
"""The share of the square that the garment's longer side takes."""
LATENT = 32
STYLED_LAYERS = 8
LIGHTS = 3
"""The latent's first numbers are the light: its slope across and down, and its contrast."""
DRAPE_SIDE = 128
SHAPE_SIDE = 16


def framing(box: tuple[float, ...], side: int = SIDE) -> Floats:
    """The 2 x 3 matrix that centres the box (x, y, width, height) in a square of `side`."""
    x, y, width, height = box
    scale = FILL * side / max(width, height)
    middle = np.array([x + (width - 1) / 2, y + (height - 1) / 2])
    return np.column_stack([np.eye(2) * scale, (side - 1) / 2 - scale * middle])


def shape_of(mask: Bools) -> Floats:
    """A silhouette stretched to fill a small square, by which like garments are found."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    cut = mask[y : y + height, x : x + width].astype(np.float32)
    return cv2.resize(cut, (SHAPE_SIDE, SHAPE_SIDE), interpolation=cv2.INTER_AREA)
