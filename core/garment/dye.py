"""The cloth's own colour, before light: one colour or a print, and the panels that are marked otherwise."""

import cv2
import numpy as np
from scipy import ndimage

from core.flats import flats, marked_flats
from core.garment.pieces import Pieces
from core.garment.sketch import FINE
from core.media.picture import Picture
from core.media.pixels import fitted, premultiplied, resized
from core.system.arrays import Floats, Pixels

COLOURWAYS = (
    "#2f4a73", "#b5483c", "#5f7f5c", "#d9a441", "#3b3b40", "#c98b94", "#6d93b8", "#7a3247", "#d8cdb6", "#2f6f6a",
    "#8a6a4b", "#8d7bb0", "#d9773f", "#9aa0a6", "#59613a", "#a9c7c0", "#c2364f", "#1f2c4a", "#e3c9b0", "#3f78b5",
)  # fmt: skip


def printed(fabric: Picture, colour: Floats, repeat: float, shading: Floats, depth: Floats, side: int) -> Floats:
    """The fabric over the colour, in a square of `side`. `repeat` is its longer side, in pixels of that square."""
    tile = fabric.floats(fitted(*fabric.size, np.clip(repeat, 2, 4096)))
    tile = tile[..., :3] + colour * (1 - tile[..., 3:])
    # A swatch whose opposite edges differ would show a grid, so it is mirrored on that axis.
    for axis in (0, 1):
        step = np.abs(np.diff(tile, axis=axis)).mean((1 - axis, 2))
        if step.size and np.abs(tile.take(0, axis) - tile.take(-1, axis)).mean() > 1.3 * step.max() + 0.004:
            tile = np.concatenate([tile, np.flip(tile, axis)], axis)
    # Where cloth rises into the light the print rides up with it, and it crowds where cloth turns away at the edge.
    rise = cv2.GaussianBlur(resized(shading, (FINE, FINE)), (0, 0), 3.5)
    turn = cv2.GaussianBlur(np.exp(-depth / 22), (0, 0), 7)
    down, across = (110 * slope - gain * rise for slope, gain in zip(np.gradient(turn), (26, 14), strict=True))
    y, x = np.indices((side, side), np.float32) - side / 2
    zoom = min(1, 4096 / repeat)
    columns = ((x + resized(across, (side, side)) * (side / FINE)) * zoom + tile.shape[1] / 2) % tile.shape[1]
    rows = ((y + resized(down, (side, side)) * (side / FINE)) * zoom + tile.shape[0] / 2) % tile.shape[0]
    return cv2.remap(np.pad(tile, [(0, 1), (0, 1), (0, 0)], "wrap").astype(np.float32), columns, rows, cv2.INTER_LINEAR)


def panels(pieces: Pieces, marks: Pixels) -> Floats:
    """Premultiplied RGBA in the fine square: each marked panel, up to its seams, in the colour of its nearest mark."""
    # A sleeve's seam is often drawn well short of the armpit, so wider gaps are closed than between pieces.
    labels = flats(pieces.walls, FINE / 14)
    counted, _ = marked_flats(labels, (marks[..., 3] > 0) & pieces.mask, ~pieces.walls)
    dyed, boxes = np.zeros((FINE, FINE, 4), np.uint8), ndimage.find_objects(labels + 1)
    for panel in np.unique(labels[counted]):
        box = boxes[panel]
        own = labels[box] == panel
        nearest = ndimage.distance_transform_edt(~(counted[box] & own), return_distances=False, return_indices=True)
        dyed[box][own] = marks[box][*nearest][own]
    return cv2.GaussianBlur(premultiplied(dyed), (0, 0), 0.6)
