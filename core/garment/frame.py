"""The squares in which the networks see a garment, and all else that training and inference must agree on."""

from enum import IntEnum

import cv2
import numpy as np

from core.system.arrays import Bools, Floats

COARSE, SIDE, FINE = 128, 256, 512
"""The generator's square, which the garment is stretched to fill; a photo's; and the reader's."""
FILL = 0.91
"""The share of a square that the garment's longer side takes."""
TRAITS = ("wrinkles", "contrast", "grain", "flaws", "lightness", "lines", "aspect")
"""Of a photo, each in deviations from the training photos' mean. `lines` is how fully its seams are drawn."""
MATERIALS = ("jersey", "denim", "knit", "poplin", "fleece", "satin", "leather", "puffer", "suiting", "twill")
SHAPE_SIDE = 16
SHADING_SCALE = 0.1
"""The generator's unit of log brightness."""


class Line(IntEnum):
    """What a drawn mark is."""

    NONE = 0
    SEAM = 1
    """Or an edge of cloth."""
    STITCH = 2
    FOLD = 3
    BUTTON = 4
    ZIP = 5
    CORD = 6
    NOTE = 7
    """An arrow, a label or a watermark."""


class Piece(IntEnum):
    """What a place in a drawing is."""

    OUTSIDE = 0
    BODY = 1
    SLEEVE = 2
    BAND = 3
    """A cuff, a waistband, or the rib of a neck or a hem."""
    PATCH = 4
    """A pocket, a flap or a placket."""
    COLLAR = 5
    """Or a lapel, or a hood."""
    INSIDE = 6
    """The back of the cloth, seen through an opening."""


def shape_of(mask: Bools) -> Floats:
    """A silhouette stretched to fill a small square, by which like garments are found."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    cut = mask[y : y + height, x : x + width].astype(np.float32)
    return cv2.resize(cut, (SHAPE_SIDE, SHAPE_SIDE), interpolation=cv2.INTER_AREA)


def stretched(planes: Floats) -> tuple[Floats, tuple[int, ...]]:
    """(height, width, planes), a silhouette first, as the generator sees them; and the box that they were cut to."""
    box = x, y, width, height = tuple(cv2.boundingRect(np.uint8(planes[..., 0] > 0.5)))
    seen = cv2.resize(planes[y : y + height, x : x + width], (COARSE, COARSE), interpolation=cv2.INTER_AREA)
    seen[..., 0] = seen[..., 0] > 0.5
    return np.moveaxis(seen, -1, 0), box


def framing(box: tuple[float, ...], side: int = SIDE) -> Floats:
    """The 2 x 3 matrix that centres the box (x, y, width, height) in a square of `side`."""
    x, y, width, height = box
    scale = FILL * side / max(width, height)
    middle = np.array([x + (width - 1) / 2, y + (height - 1) / 2])
    return np.column_stack([np.eye(2) * scale, (side - 1) / 2 - scale * middle])
