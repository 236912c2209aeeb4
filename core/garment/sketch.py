"""Finds the drawing in a picture, whatever its pen, paper and light, and parts it into its views."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from skimage.morphology import reconstruction

from core.errors import IncompleteError, LimnerError
from core.garment.frame import FILL
from core.media.picture import Picture
from core.media.pixels import paper_rgb, resized, to_bytes
from core.media.strips import pages_in, with_page_side
from core.system.arrays import Bools, Floats, Pixels

_SMALLEST, _LARGEST, _PAPER_SIDE = 600, 2048, 256
_FAINTEST = 0.08
_MOST_VIEWS, _SMALLEST_VIEW, _LEAST_ENCLOSED = 12, 0.3, 0.45

Box = tuple[int, ...]


@dataclass(frozen=True)
class View:
    """One garment's drawing, in the middle of a square of the sketch's own pixels."""

    darkness: Floats
    ink: Bools
    corner: tuple[int, int]

    @cached_property
    def pen(self) -> float:
        """The darkness of its firmest lines."""
        return float(np.percentile(self.darkness[self.ink], 90))

    def framed(self, plane: Pixels) -> Pixels:
        """The part of a plane of the sketch's size that lies in the square."""
        return _square(plane, self.corner, len(self.ink))


@dataclass(frozen=True)
class Sketch:
    """`size` is that at which the picture was read."""

    views: list[View]
    size: tuple[int, int]


def read_sketch(picture: Picture) -> Sketch:
    """Refuses a blank picture and a photo."""
    side = max(picture.size) / pages_in(picture.size)
    size = with_page_side(picture.size, np.clip(side, 1280 if picture.is_vector else _SMALLEST, _LARGEST))
    rgb = _dark_on_light(picture.pixels(size))
    paper = _paper(rgb)
    darkness, fills = _darkness(rgb, paper), _fills(paper)
    if _is_photo(rgb, darkness, paper, fills):
        raise LimnerError(f"{picture.name}: this looks like a photo, not a sketch; give a line drawing on plain paper")
    # What is rough all over, such as the table beside the paper, is not drawn.
    rough = cv2.medianBlur(to_bytes(resized(darkness, paper.shape[1::-1])), 21).clip(max=20)
    darkness -= resized(rough, size) * np.float32(3 / 255)
    if fills.mean() > 0.03:
        darkness = np.maximum(darkness, _flat_edges(rgb, fills) * (cv2.dilate(darkness, np.ones((9, 9))) < 0.25))
    ink = _ink(darkness := darkness.clip(0, 1))
    boxes = _views(_drawing(ink)) if ink.any() else []
    if not boxes or min(boxes[0][2:]) < 12 * size[0] / picture.size[0]:
        raise IncompleteError(f"{picture.name}: the sketch is blank, or too faint to read; draw the garment's outline")
    return Sketch([_view(darkness, ink, box, boxes) for box in boxes], size)


def _square(plane: NDArray[Any], corner: tuple[int, int], side: int) -> NDArray[Any]:
    shift = np.array([[1, 0, -corner[0]], [0, 1, -corner[1]]], float)
    return cv2.warpAffine(plane, shift, (side, side), flags=cv2.INTER_NEAREST)


def _view(darkness: Floats, ink: Bools, box: Box, boxes: list[Box]) -> View:
    x, y, width, height = box
    side, own = round(max(width, height) / FILL) + 2, np.ones(ink.shape, np.uint8)
    corner = x + (width - side) // 2, y + (height - side) // 2
    for each in (*boxes, box):
        cv2.rectangle(own, np.add(each, (-3, -3, 6, 6)), int(each is box), -1)
    return View(_square(darkness * own, corner, side), _square(own & ink, corner, side) > 0, corner)


def _views(drawing: Bools) -> list[Box]:
    """From left to right. Strokes are parted only if each part encloses a shape by itself."""
    boxes = cv2.connectedComponentsWithStats(drawing.view(np.uint8))[2][1:, :4]
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    count, groups = connected_components((np.minimum(high, high[:, None]) > np.maximum(low, low[:, None])).all(-1))
    views = [
        (*(first := low[groups == n].min(0)).tolist(), *(high[groups == n].max(0) - first).tolist())
        for n in range(count)
    ]
    large = [view for view in views if max(view[2:]) > _SMALLEST_VIEW * max(max(each[2:]) for each in views)]

    def encloses(x: int, y: int, width: int, height: int) -> bool:
        small = np.pad(resized(drawing[y : y + height, x : x + width] * np.uint8(255), (64, 64)) > 0, 3)
        return bool(
            ndimage.binary_fill_holes(ndimage.binary_dilation(small, iterations=2)).mean() > _LEAST_ENCLOSED
            and min(width, height) > 0.1 * max(width, height)
        )

    apart = 1 < len(large) <= _MOST_VIEWS and all(encloses(*view) for view in large)
    return sorted(large) if apart else [tuple(cv2.boundingRect(drawing.view(np.uint8)))]


def _dark_on_light(pixels: Pixels) -> Pixels:
    """Strokes on a clear layer are ink whatever their colour, and chalk on a board is ink too."""
    alpha = pixels[..., 3]
    if 0 < np.count_nonzero(alpha > 127) < 0.12 * alpha.size and _is_thin(alpha > 127):
        return cv2.cvtColor(255 - alpha, cv2.COLOR_GRAY2RGB)
    rgb, rare = paper_rgb(pixels), 0.3 / pages_in(alpha.shape)
    darkest, usual, lightest = np.percentile(rgb[::2, ::2, 1], [rare, 50, 100 - rare])
    return 255 - rgb if usual < 90 and lightest - usual > 3 * (usual - darkest) else rgb


def _is_thin(covered: Bools) -> bool:
    depth = cv2.distanceTransform(covered.view(np.uint8), cv2.DIST_L1, 3)
    return bool(depth.max() < 0.06 * max(cv2.boundingRect(covered.view(np.uint8))[2:]))


def _paper(rgb: Pixels) -> Pixels:
    """Small, and with every line wiped off: the paper under its light, and any broad fills."""
    small = cv2.medianBlur(resized(rgb, with_page_side((rgb.shape[1], rgb.shape[0]), _PAPER_SIDE)), 3)
    return cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))


def _darkness(rgb: Pixels, paper: Pixels) -> Floats:
    # Eroded, the paper's own steps, such as its edge on a table, leave no false line.
    ground = resized(cv2.erode(paper, None), rgb.shape[1::-1])
    red, green, blue = cv2.split(cv2.subtract(ground, rgb))
    lightest = cv2.cvtColor(ground, cv2.COLOR_RGB2GRAY)
    return cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue) / np.maximum(lightest, np.float32(70)), (0, 0), 0.5)


def _ink(darkness: Floats) -> Bools:
    """Faint stretches count where they run on from firm ones."""
    firm = darkness[darkness > _FAINTEST]
    pen = float(np.percentile(firm, 85)) if firm.size else 1.0
    threshold = max(0.6 * _FAINTEST, 0.17 * min(pen, 1))
    count, labels = cv2.connectedComponents((darkness > threshold).view(np.uint8))
    return (np.bincount(labels[darkness > 1.6 * threshold], minlength=count) > 0)[labels]


def _drawing(ink: Bools) -> Bools:
    """The ink that frames the garment: without specks, and without small notes that lie apart from it."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    if count == 1:
        return ink
    lengths = np.hypot(boxes[:, 2], boxes[:, 3]) * (np.arange(count) > 0)
    strokes = (lengths > 0.05 * lengths.max())[labels]
    near, _ = ndimage.label(cv2.dilate(strokes.view(np.uint8), np.ones((int(0.2 * lengths.max()) + 1,) * 2)))
    amounts = np.bincount(near[strokes])
    return strokes & np.isin(near, np.flatnonzero(amounts > 0.12 * amounts.max()))


def _fills(paper: Pixels) -> Bools:
    """Broad shapes that are darker than all that surrounds them. A shadow or a table runs off the picture."""
    grey = paper.min(-1)
    level = np.full_like(grey, 255)
    level[[0, -1]], level[:, [0, -1]] = grey[[0, -1]], grey[:, [0, -1]]
    return reconstruction(level, grey, "erosion") - grey > 18


def _is_photo(rgb: Pixels, darkness: Floats, paper: Pixels, fills: Bools) -> bool:
    """A photo is busy all over, or holds a shaded thing that has no line around it."""
    if np.percentile(resized(darkness, paper.shape[1::-1]), 70) > 0.05:
        return True
    if fills.mean() < 0.03:
        return False
    edge = fills & ~ndimage.binary_erosion(fills)
    reach = np.ones((4 * len(rgb) // len(paper) + 1,) * 2)
    darkest = resized(cv2.erode(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), reach), paper.shape[1::-1])
    outlined = (darkest < 0.65 * cv2.erode(cv2.cvtColor(paper, cv2.COLOR_RGB2GRAY), np.ones((5, 5))))[edge]
    uneven = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, np.ones((5, 5))).max(-1) > 1
    inner = ndimage.binary_erosion(fills, iterations=3)
    return bool(outlined.mean() < 0.7 and uneven[inner].sum() > 0.45 * inner.sum())


def _flat_edges(rgb: Pixels, fills: Bools) -> Floats:
    """Where a flat's areas of colour meet, which are its lines if it has no others."""
    near = resized(cv2.dilate(fills.view(np.uint8), np.ones((5, 5))) * np.uint8(255), rgb.shape[1::-1])
    return cv2.dilate(cv2.Canny(rgb, 60, 120) & near, None) / np.float32(255)
