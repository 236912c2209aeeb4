"""Finds the drawing in a picture, whatever its pen, paper and light, and brings its lines to one width."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import reconstruction, skeletonize

from core.errors import IncompleteError, LimnerError
from core.garment.frame import SIDE, framing
from core.media.picture import Picture
from core.media.pixels import paper_rgb, resized, to_bytes
from core.media.strips import pages_in, with_page_side
from core.system.arrays import Bools, Floats, Pixels

FINE = 2 * SIDE
"""The side of the square in which lines and panels are kept."""
_LARGEST, _PAPER_SIDE = 1280, 256
_FAINTEST = 0.08


@dataclass(frozen=True)
class Sketch:
    """A drawing, framed as the network wants it."""

    lines: Bools
    """One pixel wide, in the fine square."""
    matrix: Floats
    """From the picture at `size` to the fine square."""
    size: tuple[int, int]

    @cached_property
    def walls(self) -> Bools:
        """The lines, thick enough that no area leaks through a diagonal."""
        return cv2.dilate(self.lines.view(np.uint8), np.ones((2, 2))) > 0

    @cached_property
    def ink(self) -> Floats:
        """The network's input."""
        pen = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        return resized(cv2.dilate(self.lines.astype(np.float32), pen), (SIDE, SIDE))

    def framed(self, marks: Pixels) -> Pixels:
        """Marks over the picture, at `size`, in the fine square."""
        if (reach := round(1 / self.matrix[0, 0])) > 1:
            marks = np.where(
                marks[..., 3:] > 0, marks, cv2.dilate(marks * (marks[..., 3:] > 0), np.ones((reach + 1,) * 2))
            )
        return cv2.warpAffine(marks, self.matrix, (FINE, FINE), flags=cv2.INTER_NEAREST)


def read_sketch(picture: Picture) -> Sketch:
    """Refuses a blank picture and a photo."""
    side = max(picture.size) / pages_in(picture.size)
    size = with_page_side(picture.size, _LARGEST if picture.is_vector else np.clip(side, _PAPER_SIDE, _LARGEST))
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
    ink, threshold = _ink(darkness)
    box = cv2.boundingRect(_drawing(ink).view(np.uint8))
    if min(box[2:]) < 12:
        raise IncompleteError(f"{picture.name}: the sketch is blank, or too faint to read; draw the garment's outline")
    matrix = framing(box, FINE)
    strength = np.minimum(darkness / threshold, 2) * cv2.dilate(ink.view(np.uint8), None)
    if (reach := int(1 / matrix[0, 0] + 0.8)) > 1:
        strength = cv2.dilate(strength, np.ones((reach, reach)))
    solid = cv2.GaussianBlur(cv2.warpAffine(strength, matrix, (FINE, FINE)), (0, 0), 0.7) > 0.7
    return Sketch(skeletonize(solid), matrix, size)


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
    return cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue) / np.maximum(lightest, np.float32(70)), (0, 0), 0.7)


def _ink(darkness: Floats) -> tuple[Bools, float]:
    """Faint stretches count where they run on from firm ones."""
    firm = darkness[darkness > _FAINTEST]
    pen = float(np.percentile(firm, 85)) if firm.size else 1.0
    threshold = max(0.6 * _FAINTEST, 0.25 * min(pen, 1))
    count, labels = cv2.connectedComponents((darkness > threshold).view(np.uint8))
    return (np.bincount(labels[darkness > 1.6 * threshold], minlength=count) > 0)[labels], threshold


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
