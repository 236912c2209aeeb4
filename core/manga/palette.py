"""Colour to map: finds the art's few families of colour, and gives each a weave of its own."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import log_softmax

from core.manga.screens import WEAVES
from core.manga.swatches import LAB_SCALE
from core.media.pixels import resized
from core.media.strips import page_side, with_page_area
from core.models.runtime import predictor
from core.system.arrays import Floats, Pixels

# Stars are too loud to be given out unasked.
_OFFERED = [number for number, weave in enumerate(WEAVES) if weave.kind != "stars"]
_SAMPLES = 160**2
_APART = 2.3
_SMALLEST_SHARE = 0.004


@dataclass(frozen=True)
class Palette:
    """Each family's centre, as `_family_space` measures colour, and its weave."""

    centres: Floats
    weaves: Pixels

    def families(self, colour: Floats) -> Pixels:
        """The family of each pixel of a CIELAB picture. Specks join what is around them."""
        nearest = _nearest(_family_space(cv2.blur(colour, (3, 3))), self.centres)
        reach = (page_side(colour.shape[:2]) // 110 | 1,) * 2
        support = [
            cv2.stackBlur(np.uint8(nearest == family) * np.uint8(255), reach) for family in range(len(self.weaves))
        ]
        return np.argmax(support, axis=0).astype(np.uint8)


def palette_of(colour: Floats) -> Palette:
    """From a CIELAB picture without its lines. No chance is involved, so a smaller copy gives a like palette."""
    small = resized(colour, with_page_area((colour.shape[1], colour.shape[0]), _SAMPLES))
    points, lightness = _family_space(small).reshape(-1, 2), small[..., 0].ravel()
    # White and black take no tone, and the blend along an edge is no colour of the artist's.
    calm = 1 / (1 + np.square(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3)))[..., 1:] / 8).sum(-1))
    weight = (np.minimum(lightness - 8, 98 - lightness) / 8).clip(1e-4, 1) * calm.ravel()
    centres = _modes(points, weight / weight.sum())
    members = (_nearest(points, centres) == np.arange(len(centres))[:, None]) * weight
    liking = members @ _weave_odds(small)[:, _OFFERED] / np.sqrt(members.sum(1, keepdims=True) + 1e-6)
    return Palette(centres, np.array(_OFFERED, np.uint8)[linear_sum_assignment(liking, maximize=True)[1]])


def _weave_odds(colour: Floats) -> Floats:
    """What the translator thinks of each weave for each pixel, as log odds."""
    inputs = {"colour": np.ascontiguousarray((colour / LAB_SCALE).transpose(2, 0, 1)[None])}
    (logits,) = predictor("screenstyle-screener").run(None, inputs)
    return log_softmax(logits.reshape(len(WEAVES), -1).T, axis=1)


def _family_space(colour: Floats) -> Floats:
    """Hue, with chroma compressed, so that a colour's lights and shadows stay in one family."""
    chroma = np.hypot(colour[..., 1:2], colour[..., 2:3])
    return colour[..., 1:] / np.sqrt(chroma + 9)


def _modes(points: Floats, weight: Floats) -> Floats:
    cells, span = 80, 12
    counts = np.histogram2d(points[:, 0], points[:, 1], cells, [(-span, span)] * 2, weights=weight)[0]
    places = (np.indices(counts.shape).reshape(2, -1).T + 0.5) * 2 * span / cells - span
    centres: list[Floats] = []
    while len(centres) < len(_OFFERED):
        centre = places[cv2.GaussianBlur(counts, (0, 0), 1.5).argmax()]
        distance = np.linalg.norm(places - centre, axis=1).reshape(counts.shape)
        if centres and counts[distance < _APART / 2].sum() < _SMALLEST_SHARE:
            break
        centres.append(centre)
        counts[distance < _APART] = 0
    return np.array(centres, np.float32)


def _nearest(points: Floats, centres: Floats) -> Pixels:
    return (np.square(centres).sum(1) - 2 * points @ centres.T).argmin(-1).astype(np.uint8)
