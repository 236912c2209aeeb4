"""A garment's folds, as log brightness: the generator's, or a photo's drape where a user's weights prefer those."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np

from core.garment import frame
from core.garment.cut import Cut
from core.garment.frame import COARSE, FINE, SHADING_SCALE, SIDE, Piece, shape_of
from core.garment.light import blurred, combed, stroked
from core.media.pixels import resized
from core.models import registry
from core.models.runtime import predictor
from core.system.arrays import Floats

_ALIKE = 14
_TIMES = (1.0, 0.89, 0.77, 0.62, 0.42, 0.25)


def folds_of(cut: Cut, material: str, wrinkles: float, rng: np.random.Generator) -> Floats:
    """In a square of `SIDE`, and carried on past the edge. `wrinkles` is in deviations from a usual photo's."""
    mask = (resized(cut.mask.astype(np.float32), (SIDE, SIDE)) > 0.5).astype(np.float32)
    if registry.last_trained(registry.weights_source(), "folds", "garment") == "folds":
        folds = _generated(cut, mask, material, wrinkles, rng)
    else:
        folds = _draped(mask, wrinkles, rng)
    # Collars, bands and pockets are stiffer than the rest.
    return folds * (1 - 0.6 * blurred((cut.pieces(SIDE) > Piece.SLEEVE).astype(np.float32), 0.7))


def _draped(mask: Floats, wrinkles: float, rng: np.random.Generator) -> Floats:
    mirror, (x, y, width, height) = rng.choice([1, -1]), cv2.boundingRect(np.uint8(mask))
    inputs = {"shape": shape_of(mask > 0)[:, ::mirror].reshape(1, -1), "rank": rng.integers(_ALIKE, size=1)}
    (drape,) = predictor("garment-drapes").run(None, inputs)
    folds = cv2.resize(drape[0, :, ::mirror], (width, height), interpolation=cv2.INTER_CUBIC)
    folds = np.pad(folds, [(y, SIDE - y - height), (x, SIDE - x - width)], "reflect")
    # Pressing takes out the fine creases first.
    return cv2.GaussianBlur(folds, (0, 0), float(np.interp(wrinkles, (-2.5, -0.7, 0.5), (3.5, 1.5, 0.3))))


def _generated(cut: Cut, mask: Floats, material: str, wrinkles: float, rng: np.random.Generator) -> Floats:
    lines = resized(stroked([*cut.seams, *cut.folds], FINE / len(cut.mask), FINE, 2.5), (SIDE, SIDE))
    seen, (x, y, width, height) = frame.stretched(np.dstack([mask, lines]))
    # As in the cleanest photos, and with folds that the lines leave out.
    traits = [wrinkles + 1.8, 1.2 + 0.3 * wrinkles, 0.19 + 0.4 * wrinkles, -1.5, 0.6, -2, np.log(width / height) / 0.4]
    traits += [name == material for name in frame.MATERIALS]
    given = {"cut": seen[None], "traits": np.array([traits], np.float32)}

    def denoised(noisy: Floats, time: float) -> Floats:
        return predictor("folds").run(None, given | {"noisy": noisy, "time": np.full((1, 1), time, np.float32)})[0]

    folds = SHADING_SCALE * sampled(denoised, rng.standard_normal((1, 1, COARSE, COARSE), np.float32))[0, 0]
    # Many of the photos have a hanger's hook there.
    down, across = np.indices(folds.shape, np.float32) / COARSE
    folds *= 1 - np.exp(-np.square(np.square(down / 0.07) + np.square((across - 0.5) / 0.14)))
    sound = cv2.erode(seen[0], None)
    folds = np.where(sound > 0, folds, blurred(folds * sound, 1.2) / (blurred(sound, 1.2) + 1e-4))
    folds = combed(cv2.resize(folds, (width, height), interpolation=cv2.INTER_CUBIC))
    return np.pad(folds, [(y, SIDE - y - height), (x, SIDE - x - width)], "edge")


def sampled(denoised: Callable[[Floats, float], Floats], noise: Floats) -> Floats:
    """Follow the flow from `noise`. The last guess is the result, so no grain is left in it."""
    noisy, before = noise, None
    for time, later in pairwise(_TIMES):
        guess = denoised(noisy, time)
        # Each guess is carried on by half a step. Few plain steps would flatten the folds.
        ahead = guess if before is None else 1.5 * guess - 0.5 * before
        noisy, before = ahead + (noisy - ahead) * later / time, guess
    return denoised(noisy, _TIMES[-1])
