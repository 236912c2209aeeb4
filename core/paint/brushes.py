"""Brushes: what one stroke looks like, stretched over its rectangle."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from core.errors import LimnerError
from core.media.picture import Picture
from core.media.pixels import border_of, fitted, on_white
from core.paint import prints
from core.paint.prints import ACROSS, ALONG, Print

_VARIANTS = 5
EDITION = 2
"""Of the built-in brushes. A stored painting is drawn again with those that it was made with."""


@dataclass(frozen=True, eq=False)
class Brush:
    """Strokes take the prints in turn. The flat brush has none, and fills its rectangle."""

    name: str
    prints: tuple[Print, ...] = ()
    opacity: float = 1.0
    spread: float = 1.0
    """How much larger than planned a stroke is drawn, to make up for what its print leaves bare."""
    thick: bool = False
    """Its strokes stand out from the canvas, and turn their lit side to the upper left."""
    transparent: bool = False
    """It is laid on bare paper, whose grain shows through it."""
    edition: int = 1


_RECIPES: dict[tuple[str, int], tuple[Callable[[np.random.Generator], Print], dict[str, Any]]] = {
    ("oil", 1): (prints.thin_oil, {"spread": 1.08}),
    ("oil", 2): (prints.impasto, {"spread": 1.2, "thick": True}),
    ("watercolour", 1): (prints.wash, {"opacity": 0.72, "spread": 1.3}),
    ("watercolour", 2): (prints.watercolour, {"opacity": 0.85, "spread": 1.3, "transparent": True}),
    ("pastel", 1): (prints.pastel, {"spread": 1.3}),
}


def brush_of(given: str | Picture) -> Brush:
    """By name, or from a picture of one stroke."""
    return built_in(given) if isinstance(given, str) else from_picture(given)


@cache
def built_in(name: str, edition: int = EDITION) -> Brush:
    """One of `spec.BRUSHES`, as it was in that edition."""
    if name == "flat":
        return Brush(name)
    edition = max(own for each, own in _RECIPES if each == name and own <= edition)
    (make, settings), rng = _RECIPES[name, edition], np.random.default_rng(7)
    return Brush(name, tuple(make(rng) for _ in range(_VARIANTS)), edition=edition, **settings)


def from_picture(picture: Picture) -> Brush:
    """A brush from one stroke on transparent or plain paper, at any angle."""
    image = picture.floats(fitted(*picture.size, 768))
    grey = on_white(image).mean(-1)
    if clear := image[..., 3].min() < 0.5:
        ink = image[..., 3]
    else:
        paper = np.median(border_of(image), axis=0)
        ink = (np.abs(image - paper).max(-1) - 0.04).clip(0)
    if ink.max() < 0.05:
        raise LimnerError(f"{picture.name}: the brush is blank; give a picture of one stroke on plain or clear paper")
    alpha = (ink / np.percentile(ink[ink > 0.2 * ink.max()], 80 if clear else 35)).clip(0, 1)
    corners = cv2.boxPoints(cv2.minAreaRect(np.argwhere(alpha > 0.25)[:, ::-1].astype(np.float32)))
    if np.linalg.norm(corners[1] - corners[0]) < np.linalg.norm(corners[2] - corners[1]):
        corners = np.roll(corners, 1, axis=0)
    upright = cv2.getAffineTransform(
        np.array([[0, 0], [ALONG - 1, 0], [ALONG - 1, ACROSS - 1]], np.float32), corners[:3]
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    alpha, grey = (cv2.warpAffine(field, upright, (ALONG, ACROSS), flags=flags) for field in (alpha, grey))
    relief = 0.5 * (grey - np.average(grey, weights=alpha**4 + 1e-9)) * alpha
    spread = float(np.clip(max(alpha.mean(), 0.01) ** -0.5, 1, 1.6))
    return Brush(picture.name, (Print(alpha, relief.clip(-0.2, 0.15)),), spread=spread)
