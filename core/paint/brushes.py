"""Brushes: what one stroke looks like, stretched over its rectangle."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from core.errors import LimnerError
from core.media.picture import Picture
from core.media.pixels import border_of, fitted, on_white
from core.system.arrays import Floats

ACROSS, ALONG = 512, 256
_VARIANTS = 5
_V, _U = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in (ACROSS, ALONG)), indexing="ij")


@dataclass(frozen=True)
class Print:
    """One mark of a brush. Both arrays are (ACROSS, ALONG)."""

    alpha: Floats
    relief: Floats
    """The share of white (above 0) or black (below) that the paint's surface mixes into its colour."""


@dataclass(frozen=True, eq=False)
class Brush:
    """Strokes take the prints in turn. The flat brush has none, and fills its rectangle."""

    name: str
    prints: tuple[Print, ...] = ()
    opacity: float = 1.0
    spread: float = 1.0
    """How much larger than planned a stroke is drawn, to make up for what its print leaves bare."""


def _noise(rng: np.random.Generator, across: int, along: int) -> Floats:
    """Smooth noise of unit deviation, with about so many bumps each way."""
    grid = rng.standard_normal((across + 1, along + 1), np.float32)
    return np.asarray(cv2.resize(grid, (ALONG, ACROSS), interpolation=cv2.INTER_CUBIC), np.float32) / 0.85


def _body(rng: np.random.Generator, ragged: Floats, roundness: float) -> Floats:
    """Positive inside a stroke that lands round, swells a little, and frays where it lifts."""
    sides = 0.95 - 0.12 * _U.clip(0) ** 2 - 0.03 * _noise(rng, 1, 4) - np.abs(_V)
    landing = _U + 0.99 - roundness * np.abs(_V) ** 3 - 0.012 * np.abs(ragged)
    lifting = 0.97 - 0.7 * roundness * np.abs(_V) ** 2.5 - 0.09 * np.abs(ragged) - _U
    return np.asarray(np.minimum(sides, 1.5 * np.minimum(landing, lifting)))


def _oil(rng: np.random.Generator) -> Print:
    clumps, hairs = _noise(rng, 8, 1), 0.75 * _noise(rng, 22, 2) + 0.55 * _noise(rng, 60, 3) + 0.3 * _noise(rng, 150, 5)
    body = _body(rng, 0.6 * clumps + hairs, 0.24)
    # Paint piles up along the sides, where one catches the light and the other is in shade.
    ridge = np.exp(-np.square((body - 0.07) / 0.08)) * -np.sign(_V)
    surface = 0.65 * clumps + hairs + 0.9 * ridge
    return Print((body * 60).clip(0, 1), np.where(surface > 0, 0.024, 0.034) * surface)


def _watercolour(rng: np.random.Generator) -> Print:
    body = _body(rng, 0.5 * _noise(rng, 4, 2), 0.45) + 0.025 * _noise(rng, 9, 12) + 0.008 * _noise(rng, 40, 50) - 0.03
    # Pigment dries darker at the rim, and settles into the paper's grain.
    rim, bloom = np.exp(-body.clip(0) / 0.07), _noise(rng, 2, 3)
    alpha = (body * 50).clip(0, 1) * (0.8 + 0.25 * rim + 0.1 * bloom - 0.1 * _U).clip(0.3, 1)
    return Print(alpha, -0.13 * rim + 0.012 * _noise(rng, 30, 50) + 0.015 * bloom)


def _pastel(rng: np.random.Generator) -> Print:
    tooth = 0.6 * _noise(rng, 9, 18) + 0.7 * _noise(rng, 24, 44) + 0.4 * _noise(rng, 14, 2)
    pressure = (_body(rng, _noise(rng, 6, 1), 0.3) * 4.5).clip(-1, 1)
    alpha = (2.5 * (tooth + 2.3 * pressure - 1.0)).clip(0, 1) * (pressure * 8).clip(0, 1)
    return Print(alpha, 0.035 * (_noise(rng, 12, 24) + _noise(rng, 36, 60)).clip(-1.2))


_RECIPES: dict[str, tuple[Callable[[np.random.Generator], Print], float, float]] = {
    "oil": (_oil, 1.0, 1.08),
    "watercolour": (_watercolour, 0.72, 1.3),
    "pastel": (_pastel, 1.0, 1.3),
}


def brush_of(given: str | Picture) -> Brush:
    """By name, or from a picture of one stroke."""
    return built_in(given) if isinstance(given, str) else from_picture(given)


@cache
def built_in(name: str) -> Brush:
    """One of `spec.BRUSHES`. They never change, so a painting's JSON is enough to draw it again."""
    if name == "flat":
        return Brush(name)
    make, opacity, spread = _RECIPES[name]
    rng = np.random.default_rng(7)
    return Brush(name, tuple(make(rng) for _ in range(_VARIANTS)), opacity, spread)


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
