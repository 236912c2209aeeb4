"""A garment's folds, as log brightness: a photo's drape, or the generator's own where the weights hold one."""

import cv2
import numpy as np

from core.garment import frame
from core.garment.cut import Cut
from core.garment.frame import FINE, SHADING_SCALE, SIDE, Piece, shape_of
from core.garment.light import blurred, stroked
from core.media.pixels import resized
from core.models import registry
from core.models.runtime import predictor
from core.system.arrays import Floats

_ALIKE = 14


def folds_of(cut: Cut, material: str, wrinkles: float, rng: np.random.Generator) -> Floats:
    """In a square of `SIDE`, and carried on past the edge. `wrinkles` is in deviations from a usual photo's."""
    mask = (resized(cut.mask.astype(np.float32), (SIDE, SIDE)) > 0.5).astype(np.float32)
    if registry.holds(registry.weights_source(), "folds"):
        return _generated(cut, mask, material, wrinkles, rng)
    return _draped(cut, mask, wrinkles, rng)


def _draped(cut: Cut, mask: Floats, wrinkles: float, rng: np.random.Generator) -> Floats:
    mirror, (x, y, width, height) = rng.choice([1, -1]), cv2.boundingRect(np.uint8(mask))
    inputs = {"shape": shape_of(mask > 0)[:, ::mirror].reshape(1, -1), "rank": rng.integers(_ALIKE, size=1)}
    (drape,) = predictor("garment-drapes").run(None, inputs)
    folds = cv2.resize(drape[0, :, ::mirror], (width, height), interpolation=cv2.INTER_CUBIC)
    folds = np.pad(folds, [(y, SIDE - y - height), (x, SIDE - x - width)], "reflect")
    # Pressing takes out the fine creases first.
    folds = cv2.GaussianBlur(folds, (0, 0), float(np.interp(wrinkles, (-2.5, -0.7, 0.5), (3.5, 1.5, 0.3))))
    # A fold does not run on through a collar or a pocket.
    trim = blurred((cut.pieces(SIDE) > Piece.SLEEVE).astype(np.float32), 0.7)
    return folds * (1 - trim) + 0.5 * trim * np.roll(folds, SIDE // 8, 0)[:, ::-1]


def _generated(cut: Cut, mask: Floats, material: str, wrinkles: float, rng: np.random.Generator) -> Floats:
    lines = resized(stroked([*cut.seams, *cut.folds], FINE / len(cut.mask), FINE, 2.5), (SIDE, SIDE))
    traits = [wrinkles, 0.3 * wrinkles, -1.3 + 0.3 * wrinkles, -1.2, 0.6]
    traits += [name == material for name in frame.MATERIALS]
    noise = rng.standard_normal((1, 1, SIDE, SIDE), np.float32)
    inputs = {"noisy": noise, "cut": [[mask, lines]], "traits": [traits], "time": [[1]], "role": [[0, 1]]}
    (velocity,) = predictor("folds").run(None, {name: np.asarray(each, np.float32) for name, each in inputs.items()})
    folds, sound = SHADING_SCALE * (noise - velocity)[0, 0], cv2.erode(mask, None)
    near, far = (blurred(folds * sound, radius) / (blurred(sound, radius) + 1e-4) for radius in (0.7, 2))
    return np.where(sound > 0, near, far)
