"""Where the cloth is. A closed outline is followed exactly, and the reader is asked only across its gaps."""

import cv2
import numpy as np
from scipy import ndimage

from core.flats import flats, means
from core.garment.frame import Line, Piece
from core.garment.reading import Reading
from core.media.pixels import resized
from core.system.arrays import Bools

_WIDEST_GAP = 1 / 22
_THICKEST_SLIP = 1 / 45
"""Where the reader and an area disagree by less, the area is right."""
_LEAST_BELIEVED = 0.04
"""What lines enclose is cloth, unless the reader is sure that it is a gap, as between an arm and the body."""
_SMALLEST_PIECE, _LEAST_AGREED = 0.04, 0.7


def pen_radius(lines: Bools) -> float:
    """Of the thicker lines."""
    depth = cv2.distanceTransform(lines.view(np.uint8), cv2.DIST_L2, 3)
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
    if _thick(belief & outer, side).any():
        inside |= _bridged(walls, belief) & outer
    # An overshoot, which has cloth on neither side, is left out.
    clear = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    mask = inside | walls & (belief | (clear < 2.3 * pen_radius(reading.marks(Line.SEAM)) + 1.5))
    mask |= ndimage.binary_fill_holes(mask) & ~_thick(~mask & ~walls, side, reach=True)
    _, pieces, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    sizes = facts[:, cv2.CC_STAT_AREA] * (np.arange(len(facts)) > 0)
    return (sizes > _SMALLEST_PIECE * sizes.max())[pieces]


def _thick(mask: Bools, side: int, reach: bool = False) -> Bools:
    """Its parts that are more than a slip: their cores, or with `reach` the whole of them."""
    cores = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3) > _THICKEST_SLIP * side / 2
    if not reach:
        return cores
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    return (np.bincount(parts[cores], minlength=count) > 0)[parts]


def _bridged(walls: Bools, belief: Bools) -> Bools:
    """Each area goes one way as a whole, unless that is far from what the reader sees. Bridges are smoothed."""
    side = len(walls)
    areas = flats(walls, _WIDEST_GAP * side)
    inside = (means(areas, belief)[:, 0] > 0.5)[areas] & ~walls
    if (inside & belief).sum() < _LEAST_AGREED * ((inside | belief) & ~walls).sum():
        inside ^= _thick((inside != belief) & ~walls, side, reach=True)
    box = (2 * round(side / 40) + 1,) * 2
    free = (~walls).astype(np.float32)
    smooth = cv2.blur(cv2.blur(inside * free, box), box) > 0.5 * cv2.blur(cv2.blur(free, box), box)
    # Only an edge that lies on no line may move.
    is_bridge = cv2.dilate(inside.view(np.uint8), None) & cv2.dilate((~inside & ~walls).view(np.uint8), None) & ~walls
    clear = cv2.distanceTransform((~walls).view(np.uint8), cv2.DIST_L2, 3)
    movable = cv2.distanceTransform((is_bridge == 0).view(np.uint8), cv2.DIST_L2, 3) < np.minimum(clear, box[0])
    return np.where(movable, smooth, inside) & ~walls
