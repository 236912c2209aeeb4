"""Runs the network: a sketch to its silhouette, and a seed to its light and folds."""

import cv2
import numpy as np
from scipy import ndimage

from core.flats import flats, means
from core.garment.frame import LATENT, LIGHTS, SIDE, STYLED_LAYERS, shape_of
from core.garment.pieces import Pieces
from core.garment.sketch import FINE, Sketch
from core.media.pixels import resized
from core.models.runtime import predictor
from core.system.arrays import Bools, Floats

_ALIKE = 14
# A second piece, such as a skirt under a top, is kept if it is at least this share of the first.
_SMALLEST_PIECE = 0.25


def silhouette(sketch: Sketch) -> Bools:
    """From the mean style, so that every seed has the same one. Where a line is drawn, the edge is on it."""
    predicted = resized(_cut(sketch, np.zeros(LATENT, np.float32))[0][0, 0], (FINE, FINE)) > 0
    walls = sketch.walls
    areas = flats(walls, FINE / 16)
    share = means(areas, predicted)[areas, 0]
    # Within a closed outline the whole area goes one way. Across a gap, the network knows best.
    edge = cv2.morphologyEx(predicted.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((9, 9))) > 0
    sure = (np.abs(share - 0.5) > 0.25) & edge & (cv2.dilate(walls.view(np.uint8), np.ones((11, 11))) > 0)
    mask = np.where(sure, share > 0.5, predicted) | _enclosed(walls, predicted)
    pieces, count = ndimage.label(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5) > 0.5)
    sizes = np.bincount(pieces.ravel(), minlength=2) * (np.arange(max(count, 1) + 1) > 0)
    return ndimage.binary_fill_holes((sizes > _SMALLEST_PIECE * sizes.max())[pieces])


def drape(sketch: Sketch, pieces: Pieces, rng: np.random.Generator) -> Floats:
    """Log brightness in the network's square, with the soft folds of a garment of like shape."""
    latent = rng.standard_normal(LATENT, np.float32)
    latent[:LIGHTS] = 0.7 * latent[:LIGHTS].clip(-1.5, 1.5) + [0, -0.3, 0.5]
    _, features, styles = _cut(sketch, latent)
    small = resized(pieces.mask.astype(np.float32), (SIDE, SIDE))
    folds, trim = _folds(small > 0, rng), cv2.GaussianBlur(resized(pieces.trim, (SIDE, SIDE)), (0, 0), 1.2)
    # A fold does not run on through a collar or a pocket.
    folds = folds * (1 - trim) + 0.6 * trim * np.roll(folds, SIDE // 8, 0)[:, ::-1]
    guides = np.stack([sketch.ink, small, folds, rng.standard_normal((SIDE, SIDE), np.float32)])
    inputs = {"features": features, "styles": styles, "guides": guides[None]}
    return predictor("garment-lighter").run(None, inputs)[0][0, 0]


def _cut(sketch: Sketch, latent: Floats) -> list[Floats]:
    inputs = {"ink": sketch.ink[None, None], "latents": np.tile(latent, (1, STYLED_LAYERS, 1))}
    return list(predictor("garment-cutter").run(["silhouette", "features", "styles"], inputs))


def _enclosed(walls: Bools, predicted: Bools) -> Bools:
    """What the lines close in fully, unless the network takes it for the gap under an arm."""
    rooms, _ = ndimage.label(ndimage.binary_fill_holes(walls) & ~walls)
    return (means(rooms, predicted)[:, 0] > 0.3)[rooms] & (rooms > 0)


def _folds(mask: Bools, rng: np.random.Generator) -> Floats:
    mirror, rank = rng.choice([1, -1]), rng.integers(_ALIKE, size=1)
    (folds,) = predictor("garment-drapes").run(
        None, {"shape": shape_of(mask)[:, ::mirror].reshape(1, -1), "rank": rank}
    )
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    folds = cv2.resize(folds[0, :, ::mirror], (width, height), interpolation=cv2.INTER_CUBIC)
    return np.pad(folds, [(y, SIDE - y - height), (x, SIDE - x - width)], "reflect")
