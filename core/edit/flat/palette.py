"""The colours that a colourway is made of, and how much a prompt calls for each."""

import colorsys

import numpy as np
from scipy.special import softmax

from core.media.pixels import lab
from core.models.runtime import predictor
from core.system.arrays import Floats

_HUES = (357, 14, 27, 41, 52, 82, 135, 172, 196, 218, 262, 300, 335)
_SHADES = ((0.2, 0.98), (0.48, 0.93), (0.86, 0.94), (0.8, 0.68), (0.76, 0.38))
"""Saturation and value."""
_GREYS = (0.08, 0.3, 0.55, 0.8, 0.98)
SWATCHES = np.array(
    [colorsys.hsv_to_rgb(hue / 360, *shade) for hue in _HUES for shade in _SHADES] + [(grey,) * 3 for grey in _GREYS],
    np.float32,
)


def affinities(direction: Floats) -> Floats:
    """For each swatch, in deviations from the mean. `direction` leads from the source's embedding to the prompt's."""
    ((scores,),) = predictor("palette").run(None, {"direction": direction[None].astype(np.float32)})
    return np.asarray((scores - scores.mean()) / (scores.std() + 1e-9))


def mood_of(affinities: Floats) -> tuple[float, float]:
    """The mean lightness and chroma of the swatches that are called for, in hundreds of CIELAB's units."""
    weights, colours = softmax(1.5 * affinities), lab(SWATCHES[None])[0] / 100
    return float(weights @ colours[:, 0]), float(weights @ np.hypot(colours[:, 1], colours[:, 2]))
