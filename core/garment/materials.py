"""Kinds of cloth: how each folds and shines, and its threads as a tile that repeats."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from core.system.arrays import Floats

TILE = 384


@dataclass(frozen=True)
class Material:
    """`weave` gives log brightness from a generator and from x and y, which each run once round a circle."""

    weave: Callable[[np.random.Generator, Floats, Floats], Floats]
    span: float
    """Of its tile, in shares of the garment's square."""
    wrinkles: float = 0
    contrast: float = 1
    gloss: float = 0
    wear: float = 0
    """How much of its dye the threads' crowns and the seams have lost."""
    thread: tuple[float, float, float] | None = None
    """Without one, stitches are of the cloth's colour."""
    ribbed: bool = False
    """Its bands are."""


def _noise(rng: np.random.Generator, across: float, down: float) -> Floats:
    noise = ndimage.gaussian_filter(rng.standard_normal((TILE, TILE), np.float32), (down, across), mode="wrap")
    return noise / noise.std()


def _plain(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    return 0.03 * np.sin(64 * x) * np.sin(64 * y) + 0.014 * (_noise(rng, 1, 7) + _noise(rng, 7, 1) + _noise(rng, 1, 1))


def _loops(x: Floats, y: Floats, wales: int, courses: int) -> Floats:
    """Stocking stitch: columns of Vs."""
    leg = np.abs(np.sin(wales * x))
    return (leg**0.7 * np.abs(np.sin(courses / 2 * y + 2.6 * np.abs(np.sin(wales / 2 * x)))) ** 0.5 - 0.5).astype(
        np.float32
    )


def _jersey(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    return 0.16 * _loops(x, y, 48, 64) + 0.016 * _noise(rng, 9, 1.4) + 0.014 * _noise(rng, 1.4, 1.4)


def _knit(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    loops = _loops(x + 0.012 * _noise(rng, 9, 9), y + 0.015 * _noise(rng, 9, 9), 16, 22)
    return 0.5 * loops + 0.035 * _noise(rng, 0.8, 2.5) + 0.02 * _noise(rng, 12, 5)


def _denim(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    twill = np.sin(56 * x + 36 * y) * (1 + 0.5 * _noise(rng, 1, 3))
    return 0.075 * twill + 0.05 * _noise(rng, 1, 14) + 0.045 * _noise(rng, 0.9, 1.3) + 0.012 * _noise(rng, 20, 2)


def _satin(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    return 0.008 * _noise(rng, 0.8, 5)


def _leather(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    """Pebbles, lit from above."""
    gaps = KDTree(rng.uniform(0, 2 * np.pi, (1500, 2)), boxsize=2 * np.pi).query(np.dstack([x, y]), 2)[0]
    height = np.tanh(25 * np.diff(gaps)[..., 0]) + 0.25 * _noise(rng, 2, 2)
    return 0.05 * (height - height.mean()) + 0.07 * (np.roll(height, (-1, -1), (0, 1)) - height)


def _rib(rng: np.random.Generator, x: Floats, y: Floats) -> Floats:
    return 0.2 * (np.abs(np.sin(12 * x)) ** 0.6 - 0.72) + 0.6 * _jersey(rng, x, y)


MATERIALS = {
    "poplin": Material(_plain, 0.12),
    "jersey": Material(_jersey, 0.12, wrinkles=-0.3, ribbed=True),
    "denim": Material(_denim, 0.15, wrinkles=0.2, wear=0.5, thread=(0.8, 0.6, 0.3)),
    "knit": Material(_knit, 0.13, wrinkles=-0.6, ribbed=True),
    "satin": Material(_satin, 0.12, wrinkles=-2, contrast=1.5, gloss=0.5),
    "leather": Material(_leather, 0.14, wrinkles=-0.8, contrast=1.15, gloss=0.4),
}
RIB = Material(_rib, 0.14)


@cache
def _tile(material: Material) -> Floats:
    x, y = np.meshgrid(*[np.arange(TILE, dtype=np.float32) * np.float32(2 * np.pi / TILE)] * 2)
    return material.weave(np.random.default_rng(0), x, y).astype(np.float32)


def threads(material: Material, side: int) -> Floats:
    """Its tile for a square of that side. Threads that are finer than its pixels fade, and make no moire."""
    size = max(4, round(material.span * side))
    soft = ndimage.gaussian_filter(_tile(material), max(0, 0.45 * (TILE / size - 1)), mode="wrap")
    return cv2.resize(soft, (size, size), interpolation=cv2.INTER_LINEAR)
