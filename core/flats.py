"""Flats, as colourists call them: the areas that a drawing's lines enclose, even where the lines have gaps."""

import cv2
import numpy as np
from skimage import measure

from core.system.arrays import Bools, Floats, Ints, Pixels
from core.system.threads import inline, kernel

# A passage is a gap in a line, and not a waist of one area, when it is this much narrower than both its sides.
_NARROWING = 0.6


def flats(walls: Bools, widest_gap: float, smallest: float = 1.5) -> Ints:
    """A number from 0 for every pixel, walls included. Pockets of a radius under `smallest` join their neighbours."""
    room = cv2.distanceTransform((~walls).view(np.uint8), cv2.DIST_L2, 3)
    # Unlike a float's, a short integer's sort is linear.
    order = (-4 * np.minimum(room, 8000)).astype(np.int16).ravel().argsort(kind="stable")
    labels = _flood(room.ravel(), order, walls.shape[1], widest_gap / 2, smallest).reshape(walls.shape)
    if not (known := labels >= 0).any():
        return np.zeros_like(labels)
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels[known][nearest - 1]


def pieces(labels: Ints, kinds: Pixels) -> Ints:
    """A number from 0 for each connected part of a flat that is all of one kind."""
    return measure.label(labels * 256 + kinds, background=-1, connectivity=1).astype(np.int32) - 1


def marked_flats(labels: Ints, marked: Bools, clear: Bools) -> tuple[Bools, int]:
    """The marked pixels that count, and the number of marks. A slip over a line does not count, nor what is on one."""
    count, marks = cv2.connectedComponents(marked.view(np.uint8))
    counted = marked & clear
    flat, mark = labels[counted], marks[counted]
    _, pair, shared = np.unique(flat.astype(np.int64) * count + mark, return_inverse=True, return_counts=True)
    of_mark, of_flat = shared[pair] / np.bincount(mark)[mark], shared[pair] / np.bincount(labels.ravel())[flat]
    most = np.zeros(count)
    np.maximum.at(most, mark, of_mark)
    counted[counted] = (of_mark > 0.25 * most[mark]) | (of_flat > 0.04)
    return counted, count - 1


def means(labels: Ints, values: Floats | Bools, weight: Floats | None = None) -> Floats:
    """(H, W, C) values averaged over each flat: (flats, C)."""
    weight = np.ones(labels.shape, np.float32) if weight is None else weight
    return _means(labels.ravel(), np.asarray(values, np.float32).reshape(labels.size, -1), weight.ravel())


@kernel
def _means(labels: Ints, values: Floats, weight: Floats) -> Floats:
    totals = np.zeros((labels.max() + 1, values.shape[1] + 1))
    for pixel in range(len(labels)):
        share = weight[pixel] + 1e-5
        totals[labels[pixel], -1] += share
        for channel in range(values.shape[1]):
            totals[labels[pixel], channel] += share * values[pixel, channel]
    return (totals[:, :-1] / np.maximum(totals[:, -1:], 1e-9)).astype(np.float32)


@inline
def root_of(parent: Ints, pixel: int) -> int:
    """The root of a union-find set."""
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel


@kernel
def _flood(room: Floats, order: Ints, width: int, half_gap: float, smallest: float) -> Ints:
    """Grows areas from their roomiest pixels outwards. An area's root is that pixel."""
    parent = np.full(len(room), -1, np.int32)
    for pixel in order:
        if room[pixel] == 0:
            break
        parent[pixel] = own = pixel
        x = pixel % width
        for other in (pixel - 1 if x else -1, pixel + 1 if x + 1 < width else -1, pixel - width, pixel + width):
            if 0 <= other < len(room) and parent[other] >= 0:
                root = root_of(parent, other)
                lesser, greater = (own, root) if room[own] <= room[root] else (root, own)
                if room[pixel] > min(half_gap, _NARROWING * room[lesser]) or room[lesser] < smallest:
                    parent[lesser] = own = greater
    labels, count = np.full(len(room), -1, np.int32), 0
    for pixel in range(len(room)):
        if parent[pixel] == pixel and room[pixel] >= smallest:
            labels[pixel] = count
            count += 1
    for pixel in range(len(room)):
        if parent[pixel] >= 0:
            labels[pixel] = labels[root_of(parent, pixel)]
    return labels
