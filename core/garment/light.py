"""The soft light on a garment, as log brightness: the fullness and depth of its pieces, and its drawn folds."""

from collections.abc import Sequence

import cv2
import numpy as np

from core.garment.cut import Cut
from core.garment.frame import FINE, Piece
from core.media.pixels import resized
from core.system.arrays import Floats, Pixels

_LAYERS = {Piece.INSIDE: -2.0, Piece.BAND: 0.3, Piece.PATCH: 0.7, Piece.COLLAR: 1.6}
"""How far each piece lies above the body."""


def stroked(paths: Sequence[Floats], zoom: float, side: int, width: float) -> Floats:
    """Paths, times `zoom`, from 0 to 1."""
    ink, points = np.zeros((side, side), np.uint8), [((path * zoom - 0.5) * 16).astype(np.int32) for path in paths]
    cv2.polylines(ink, points, True, 255, max(1, round(width - 0.7)), cv2.LINE_AA, 4)
    return ink * np.float32(min(1, width) / 255)


def form_of(cut: Cut) -> Floats:
    """At `FINE`, lit from above and to the left."""
    pieces = cut.pieces(FINE)
    form = resized(_fullness(pieces[::2, ::2]), (FINE, FINE))
    heights = np.array([_LAYERS.get(piece, 0) for piece in Piece], np.float32)
    height = resized(heights.take(cut.pieces(2 * FINE)), (FINE, FINE))
    inside = (pieces > 0).astype(np.float32)
    # What lies higher nearby, above all on the side of the light, keeps some of that light off.
    for radius, strength in ((1.6, 0.3), (5, 0.16)):
        moved = (
            np.roll(each, (round(0.8 * radius), round(0.3 * radius)), (0, 1)) for each in (height * inside, inside)
        )
        total, weight = (blurred(each, radius) for each in moved)
        form -= strength * (total / (weight + 1e-3) - height).clip(-0.25, 1.6)
    creases = stroked(cut.folds, FINE / len(cut.mask), FINE, 1.5)
    narrow, broad = blurred(creases, 1.1), blurred(creases, 3.5)
    form += 0.75 * np.roll(broad, (3, 3), (0, 1)) - 0.85 * np.roll(broad, (-2, -2), (0, 1)) - 0.25 * narrow
    return form + 0.165 * height.clip(max=0)


def _fullness(pieces: Pixels) -> Floats:
    """The body and each sleeve as if something were in them."""
    light = np.zeros(pieces.shape, np.float32)
    for own, radius in ((pieces == Piece.SLEEVE, 5), ((pieces > 0) & (pieces != Piece.SLEEVE), 13)):
        solid = own.astype(np.float32)
        broad, rim = blurred(solid, radius), blurred(solid, 2)
        down, across = np.gradient(radius * broad + 0.7 * rim)
        shaded = 0.26 * across + 0.12 * down + 0.36 * (broad - 1) + 0.16 * (rim - 1)
        light = np.where(cv2.dilate(solid, None) > (pieces > 0) * ~own, shaded, light)
    return light


def blurred(plane: Floats, radius: float) -> Floats:
    """With nothing beyond the edge."""
    return cv2.GaussianBlur(plane, (0, 0), radius, borderType=cv2.BORDER_CONSTANT)


def combed(folds: Floats) -> Floats:
    """Smoothed along the folds and sharpened across them, which takes out specks and blotches."""
    dx, dy = (cv2.Sobel(folds, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    along = np.arctan2(*(cv2.GaussianBlur(each, (0, 0), 2.5) for each in (2 * dx * dy, dx * dx - dy * dy))) / 2
    (y, x), across, down = np.indices(folds.shape, np.float32), -np.sin(along), np.cos(along)
    steps = [(x + step * across, y + step * down) for step in (-3, -2, -1, 0, 0, 0, 1, 2, 3)]
    folds = np.mean([cv2.remap(folds, *step, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) for step in steps], 0)
    return folds + 0.8 * (folds - cv2.GaussianBlur(folds, (0, 0), 1.5))
