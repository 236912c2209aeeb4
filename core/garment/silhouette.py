"""Where the cloth is. A closed outline is followed exactly, and the reader is asked only across its gaps."""

import cv2
import numpy as np
from scipy import ndimage

from core.flats import flats, means
from core.garment.frame import Line, Piece
from core.garment.reading import Reading
from core.media.pixels import resized
from core.system.arrays import Bools, Floats

_WIDEST_GAP = 1 / 22
_LONGEST_BOW = 0.3
_THICKEST_SLIP = 1 / 45
"""Where the reader and an area disagree by less, the area is right."""
_LEAST_BELIEVED = 0.04
"""What lines enclose is cloth, unless the reader is sure that it is a gap, as between an arm and the body."""
_SMALLEST_PIECE, _LEAST_AGREED = 0.04, 0.7


def pen_radius(lines: Bools) -> float:
    """Of the thicker lines."""
    depth = depth_of(lines)
    ridge = depth[lines & (depth >= cv2.dilate(depth, None))]
    return float(np.quantile(ridge, 0.9)) if ridge.size else 1.0


def silhouette(ink: Bools, reading: Reading) -> Bools:
    """It includes the outline's own ink."""
    side, cloth = len(ink), cv2.GaussianBlur(1 - reading.pieces[..., Piece.OUTSIDE], (0, 0), 1)
    belief, close = (resized(each, ink.shape) > 0.5 for each in (cloth, cv2.dilate(cloth, np.ones((7, 7)))))
    walls = ink & (close | ~reading.marks(Line.NOTE, Line.CORD))
    rooms = cv2.connectedComponents((~walls).view(np.uint8), connectivity=4)[1]
    outer = rooms == rooms[0, 0]
    inside = (means(rooms, resized(cloth, ink.shape))[:, 0] > _LEAST_BELIEVED)[rooms] & ~walls & ~outer
    if is_open := _thick(belief & outer, side).any():
        inside |= _bridged(walls, belief) & outer
    # An overshoot, which has cloth on neither side, is left out.
    clear = depth_of(~inside)
    width = 2.3 * pen_radius(reading.marks(Line.SEAM)) + 1.5
    mask = inside | walls & (belief | (clear < width))
    mask |= ndimage.binary_fill_holes(mask) & ~_thick(~mask & ~walls, side, reach=True)
    if is_open:
        pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(width) + 1,) * 2)
        mask = _with_smooth_bridges(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, pen).view(bool), walls)
    _, pieces, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    sizes = facts[:, cv2.CC_STAT_AREA] * (np.arange(len(facts)) > 0)
    return (sizes > _SMALLEST_PIECE * sizes.max())[pieces]


def _thick(mask: Bools, side: int, reach: bool = False) -> Bools:
    """Its parts that are more than a slip: their cores, or with `reach` the whole of them."""
    cores = depth_of(mask) > _THICKEST_SLIP * side / 2
    if not reach:
        return cores
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    return (np.bincount(parts[cores], minlength=count) > 0)[parts]


def _bridged(walls: Bools, belief: Bools) -> Bools:
    """Each area goes one way as a whole, unless that is far from what the reader sees."""
    side = len(walls)
    areas = flats(walls, _WIDEST_GAP * side)
    inside = (means(areas, belief)[:, 0] > 0.5)[areas] & ~walls
    if (inside & belief).sum() < _LEAST_AGREED * ((inside | belief) & ~walls).sum():
        inside ^= _thick((inside != belief) & ~walls, side, reach=True)
    # A narrow strip joins the cloth if that leaves less of the edge to be invented.
    rest, reach = ~inside & ~walls, _WIDEST_GAP * side
    wide = depth_of(depth_of(rest) <= reach) <= reach + 1
    count, strips = cv2.connectedComponents((rest & ~wide).view(np.uint8), connectivity=4)
    with_cloth, with_rest = (
        np.bincount(strips[cv2.dilate(each.view(np.uint8), None) > 0], minlength=count) for each in (inside, wide)
    )
    return inside | (with_cloth > 1.5 * with_rest)[strips] & (strips > 0)


def depth_of(mask: Bools) -> Floats:
    """Each pixel's distance from the mask's edge."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)


def _with_smooth_bridges(mask: Bools, walls: Bools) -> Bools:
    """Each stretch of the edge that lies on no line becomes one curve, from line to line."""
    on_line, filled = cv2.dilate(walls.view(np.uint8), None), np.zeros(mask.shape, np.uint8)
    for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        drawn = on_line[contour[:, 0, 1], contour[:, 0, 0]]
        points, drawn = (np.roll(each, -drawn.argmax(), 0) for each in (contour[:, 0].astype(float), drawn))
        for (gap,) in ndimage.find_objects(ndimage.label(drawn == 0)[0]) if drawn.any() else ():
            points[gap] = _bridge(points[gap], len(mask))
        cv2.fillPoly(filled, [np.rint(points).astype(np.int32)], 1)
    return filled.view(bool) & (mask | ~ndimage.binary_fill_holes(mask))


def _bridge(points: Floats, side: int) -> Floats:
    """The chord, bowed towards the points. Only a long one may bend more than once, as for two shoulders and a neck."""
    along, chord = np.linspace(0, 1, len(points)), np.linspace(points[0], points[-1], len(points))
    bends = np.arange(1, 2 + int(abs(complex(*(points[-1] - points[0]))) / (_LONGEST_BOW * side)))
    bows = np.sin(np.pi * along[:, None] * bends)
    return chord + bows @ np.linalg.lstsq(bows, points - chord)[0]
