"""Finds lettering in flat art: rows of three or more outlines that are alike in size and colour, and close."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from core.media.pixels import lab
from core.system.arrays import Bools, Floats
from core.vector.scene import Scene, owners

_SMALLEST, _FEWEST, _NEIGHBOURS = 2.5, 3, 8


@dataclass(frozen=True)
class Word:
    """In the scene's pixels."""

    box: Floats
    """(2, 2): its least and its greatest corner."""
    colours: Floats
    """(2, 3): its ink and its ground, in CIELAB."""

    def holds(self, points: Floats) -> Bools:
        """Which of (..., 2) lie in it, or where its dots and accents do."""
        margin = 0.3 * np.ptp(self.box, axis=0).min()
        return np.asarray(((points > self.box[0] - margin) & (points < self.box[1] + margin)).all(-1))


def lettered(scene: Scene, words: Sequence[Word]) -> Bools:
    """For each curve, whether its outline lies in a word."""
    boxes, inside = _contour_boxes(scene), np.zeros(len(scene.contour_starts) - 1, bool)
    for word in words:
        inside |= word.holds(boxes).all(1)
    return inside[owners(scene.contour_starts)]


def _contour_boxes(scene: Scene) -> Floats:
    """(contours, 2, 2), as `Word.box`."""
    middles = (scene.points[:, 0] + 3 * scene.points[:, 1:].sum(1) + scene.points[scene.following, 0]) / 8
    on_curve, starts = np.stack([scene.points[:, 0], middles]), scene.contour_starts[:-1]
    return np.stack([np.minimum.reduceat(on_curve.min(0), starts), np.maximum.reduceat(on_curve.max(0), starts)], 1)


def words_in(scene: Scene, seen: Floats) -> list[Word]:
    """`seen` is the scene's RGB picture. A row of windows passes for a word too, and gains by the same care."""
    boxes = _contour_boxes(scene)
    inks = scene.colours[scene.stop_starts[owners(scene.path_starts)], :3]
    sizes = np.ptp(boxes, axis=1).max(1)
    fits = (sizes > _SMALLEST) & (boxes[:, 0] > 0).all(1) & (boxes[:, 1] < (scene.width, scene.height)).all(1)
    boxes, inks, sizes = boxes[fits], inks[fits], sizes[fits]
    if len(boxes) < _FEWEST:
        return []
    near = KDTree(boxes.mean(1)).query(boxes.mean(1), min(_NEIGHBOURS, len(boxes)))[1]
    first, second = np.repeat(np.arange(len(boxes)), near.shape[1]), near.ravel()
    small, large = np.sort([sizes[first], sizes[second]], axis=0)
    gaps = (np.maximum(boxes[first, 0], boxes[second, 0]) - np.minimum(boxes[first, 1], boxes[second, 1])).max(1)
    linked = (large < 1.7 * small) & (gaps > -0.25 * small) & (gaps < 0.7 * small)
    linked &= np.abs(inks[first] - inks[second]).max(1) < 0.12
    count, rows = connected_components(coo_array((linked[linked], (first[linked], second[linked])), (len(boxes),) * 2))
    centres = boxes.mean(1) @ np.array([1, 1j])
    headings = np.exp(1j * np.angle(centres[near] - centres[:, None])) * (linked & (first != second)).reshape(
        near.shape
    )
    # A letter's neighbours lie on opposite sides of it, even along a curve.
    in_line = (headings[:, :, None] * headings[:, None].conj()).real.min((1, 2)) < -0.88
    words = []
    for row in np.flatnonzero(np.bincount(rows, minlength=count) >= _FEWEST):
        box = np.stack([boxes[rows == row, 0].min(0), boxes[rows == row, 1].max(0)])
        is_long = np.ptp(box, axis=0).max() > 1.8 * np.median(sizes[rows == row])
        if is_long and in_line[rows == row].sum() >= 0.6 * ((rows == row).sum() - 2):
            words.append(Word(box, _ink_and_ground(seen, box, inks[rows == row][0])))
    return words


def _ink_and_ground(seen: Floats, box: Floats, ink: Floats) -> Floats:
    (left, top), (right, bottom) = np.maximum(box + np.array([[-2], [3]]), 0).astype(int)
    around = lab(cv2.medianBlur(np.ascontiguousarray(seen[top:bottom, left:right], np.float32), 3)).reshape(-1, 3)
    own = lab(ink[None, None])[0, 0]
    distances = np.linalg.norm(around - own, axis=1)
    return np.stack([own, np.median(around[distances >= 0.6 * np.quantile(distances, 0.9)], axis=0)])
