"""Map to colour: what the colouriser predicts for a page, at about the scale at which it was trained."""

import numpy as np
from scipy.special import expit, log_softmax

from core.manga.areas import Areas
from core.manga.swatches import SWATCHES
from core.media.pixels import resized, with_area
from core.models.runtime import predictor
from core.system.arrays import Floats

_PIXELS = 500 * 700
_STRIDE = 16


def predict_colours(areas: Areas, style: Floats) -> tuple[Floats, Floats]:
    """Each area's log odds of each swatch, and a plane of how likely paper is."""
    width, height = with_area(*areas.size, min(_PIXELS, max(areas.lines.size / 4, 256**2)))
    size = max(1, round(width / _STRIDE)) * _STRIDE, max(1, round(height / _STRIDE)) * _STRIDE
    page = resized(np.dstack([areas.lines, areas.density, areas.code]), size).transpose(2, 0, 1)
    inputs = {"page": np.ascontiguousarray(page[None]), "style": style[None].astype(np.float32)}
    (logits,), (paper,) = predictor("screenstyle-colouriser").run(["logits", "paper"], inputs)
    odds = log_softmax(logits, axis=0).reshape(len(SWATCHES), -1).T
    return areas.pooled(odds, paper.shape[1:]), expit(paper[0])
