"""The pieces that a garment's seams cut it into, and the depth that follows: what is round, on top, or inside."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from core.flats import flats
from core.garment.sketch import FINE, Sketch
from core.system.arrays import Bools, Floats, Ints

# A piece under this share of the garment is a collar, a cuff or a pocket: stiff, and sewn on top.
_TRIM = 0.07


@dataclass(frozen=True)
class Pieces:
    """In the fine square."""

    mask: Bools
    walls: Bools
    """The seams, and all that is outside."""
    labels: Ints
    shares: Floats
    """Of the garment, by piece."""

    @property
    def trim(self) -> Floats:
        """1 on the small pieces."""
        return (self.shares < _TRIM).astype(np.float32)[self.labels]

    @cached_property
    def form(self) -> Floats:
        """Log shading, from a soft light above and to the left."""
        whole, pieces = self.mask.astype(np.float32), (~self.walls).astype(np.float32)
        height = 9 * _blurred(whole, 26) + _blurred(whole, 8) + 0.6 * _blurred(pieces, 3) ** 4
        down, across = np.gradient(_blurred(height, 2))
        form = 0.45 * across + 0.3 * down + 0.25 * _blurred(whole, 14) + 0.16 * _blurred(whole, 1.5)
        form += 0.15 * _blurred(pieces, 5)
        opening = self._neck_opening()
        raised = self.trim * whole * ~opening
        cast = _blurred(np.roll(raised, (2, 1), (0, 1)), 1.5) + 0.7 * _blurred(np.roll(raised, (6, 2), (0, 1)), 7)
        form += 0.03 * raised - 0.14 * cast * (1 - raised)
        return _blurred(form - opening * (0.55 - 0.4 * _blurred(np.roll(opening, 8, 0).astype(np.float32), 8)), 0.6)

    def _neck_opening(self) -> Bools:
        """The largest small piece at the top and in the middle, which shows the inside of the back."""
        x, y, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        has_legs = not self.mask[y + int(0.85 * height), x + width // 2]
        boxes = enumerate(ndimage.find_objects((self.labels + 1) * self.mask))
        found = [
            (self.shares[piece], piece)
            for piece, (rows, columns) in ((piece, box) for piece, box in boxes if box)
            if 0.004 < self.shares[piece] < _TRIM
            and rows.stop - y < 0.32 * height
            and abs((columns.start + columns.stop) / 2 - x - width / 2) < 0.04 * width
            and 0.4 < (columns.stop - columns.start) / (rows.stop - rows.start) < 4
            and self.labels[(rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2] == piece
        ]
        return (self.labels == max(found)[1]) & self.mask if found and not has_legs else np.zeros_like(self.mask)


def pieces_of(sketch: Sketch, mask: Bools) -> Pieces:
    """Seams that nearly meet are taken to meet."""
    walls = sketch.walls | ~mask
    labels = flats(walls, FINE / 28)
    return Pieces(mask, walls, labels, np.bincount(labels.ravel(), mask.ravel()) / mask.sum())


def _blurred(plane: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(plane, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
