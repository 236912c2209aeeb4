"""Lays tone on a page of any size. Screens follow page coordinates, so equal tones always join."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.manga import screens
from core.media.pixels import resized
from core.system.arrays import Ints, Pixels
from core.system.threads import in_shares, kernel


@dataclass(frozen=True)
class Screen:
    """A kind of tone at an angle in degrees and a pitch in pixels."""

    kind: str
    angle: float
    pitch: float


def halftone(size: tuple[int, int], density: Pixels, choice: Pixels, used: Sequence[Screen]) -> Pixels:
    """Paper (255) and tone (0). `choice` numbers the screens in `used`. It and `density` may have any size."""
    tiles = [screens.tile(screen.kind, screen.angle, screen.pitch) for screen in used]
    sides = np.array([len(tile) for tile in tiles])
    starts = np.concatenate([[0], (sides**2).cumsum()])
    page = resized(density, size)
    choice = cv2.resize(choice, size, interpolation=cv2.INTER_NEAREST_EXACT)
    in_shares(_threshold, page, choice, np.concatenate([tile.ravel() for tile in tiles]), starts, sides)
    return page


@kernel
def _threshold(share: int, shares: int, page: Pixels, choice: Pixels, tiles: Pixels, starts: Ints, sides: Ints) -> None:
    height, width = page.shape
    for y in range(share * height // shares, (share + 1) * height // shares):
        current, row, side, column = -1, 0, 1, 0
        for x in range(width):
            if choice[y, x] != current:
                current = choice[y, x]
                side = sides[current]
                row, column = starts[current] + y % side * side, x % side
            page[y, x] = 0 if page[y, x] > tiles[row + column] else 255
            column = column + 1 if column + 1 < side else 0
