"""The cloth's own colour, before light: each panel in its colour or its print, along its own grain."""

import cv2
import numpy as np
from scipy import ndimage

from core.flats import marked_flats
from core.garment.cut import Cut
from core.garment.frame import Piece
from core.media.picture import Picture
from core.media.pixels import fitted, resized
from core.system.arrays import Floats, Pixels

_LARGEST_SWATCH = 4096
_THROUGH = 0.45
"""How much of a print shows on the cloth's back."""


def marked_panels(cut: Cut, marks: Pixels) -> dict[int, Floats]:
    """Each panel that is marked, with the RGB that it has most of. `marks` covers the view's square."""
    counted, _ = marked_flats(cut.labels.astype(np.int32), (marks[..., 3] > 0) & cut.mask, ~cut.view.ink)
    pairs, counts = np.unique(np.column_stack([cut.labels[counted], marks[counted, :3]]), axis=0, return_counts=True)
    return {int(panel): np.array(rgb) / 255 for panel, *rgb in pairs[np.argsort(counts, kind="stable")]}


def swatch_of(fabric: Picture, longer_side: float) -> Floats:
    """Premultiplied RGBA that repeats. It is mirrored on an axis only where its two edges would show as a join."""
    tile = fabric.floats(fitted(*fabric.size, np.clip(longer_side, 2, _LARGEST_SWATCH)))
    small = fabric.floats(fitted(*fabric.size, 160))
    for axis in (0, 1):
        steps = np.abs(np.roll(small, 2, axis) - np.roll(small, -2, axis)).mean((1 - axis, 2))
        if len(steps) > 8 and steps[0] > 1.15 * steps[3:-3].max() + 0.004:
            tile = np.concatenate([tile, np.flip(tile, axis)], axis)
    return tile


def places_on_cloth(cut: Cut, labels: Pixels, folds: Floats | None) -> Floats:
    """(side, side, 2) in pixels. With `folds`, the cloth rides up over them, and crowds where it turns away."""
    side = len(labels)
    steps = (np.arange(side, dtype=np.float32) + 0.5) / side
    places = steps + 1j * steps[:, None]
    for number, box in enumerate(ndimage.find_objects(labels + np.uint8(1))):
        if box is not None:
            own = labels[box] == number
            places[box][own] = cut.panels[number].on_cloth(places[box][own])
    shift: Floats = places.view(np.float32).reshape(side, side, 2)
    if folds is not None:
        rise = cv2.GaussianBlur(folds, (0, 0), 1.6)
        turn = cv2.GaussianBlur(np.exp(-resized(cut.depth, folds.shape) * (24 / len(cut.depth))), (0, 0), 3.5)
        down, across = np.gradient(turn)
        shift += resized(cv2.merge([0.07 * across - 0.02 * rise, 0.07 * down - 0.04 * rise]), (side, side))
    return shift * np.float32(side)


def laid(tile: Floats, places: Floats) -> Floats:
    """A tile repeated over those places."""
    size = np.array(tile.shape[1::-1], np.float32)
    wrapped = np.pad(tile, [(0, 1), (0, 1), *[(0, 0)] * (tile.ndim - 2)], "wrap")
    return cv2.remap(wrapped, places - size * np.floor(places / size), None, cv2.INTER_LINEAR)


def dyed(cut: Cut, labels: Pixels, places: Floats, colours: Floats, prints: list[tuple[Floats, list[int]]]) -> Floats:
    """RGB from each panel's colour, and from swatches, each with the panels that it is printed on."""
    cloth = colours.astype(np.float32).take(labels, 0)
    for swatch, panels in prints:
        shown = np.array(
            [
                (number in panels) * (_THROUGH if panel.piece == Piece.INSIDE else 1)
                for number, panel in enumerate(cut.panels)
            ],
            np.float32,
        )
        mean = swatch.mean((0, 1))
        ink = laid(swatch, places)
        share = shown.take(labels)[..., None]
        ink = (mean + share * (ink - mean)) * (share > 0)
        cloth = ink[..., :3] + cloth * (1 - ink[..., 3:])
    return cloth
