"""Threshold screens. A pixel takes ink where the tone's density is above its screen, so tone is crisp at any size."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from core.system.arrays import Floats, Ints, Pixels

_LEVELS = 255
_SAND_TILE, _LARGEST_TILE = 512, 1536
# How many lines or motifs lie across one repeat.
_PER_REPEAT = {"waves": 3, "stars": 3}
# Lines and meshes need more room than dots to be read as such.
_SPACING = {"cross": 4 / 3, "waves": 4 / 3, "sand": 0.85}


@dataclass(frozen=True)
class Weave:
    """A kind of tone at one angle, in degrees anticlockwise. `code` is its place in the map's middle two channels."""

    kind: str
    angle: float
    code: tuple[float, float] = (0.0, 0.0)


WEAVES = (
    Weave("dots", 45, (0.0, 0.0)),
    Weave("dots", 0, (-0.9, 0.1)),
    Weave("lines", 0, (-1.8, 0.5)),
    Weave("lines", 45, (0.4, -1.8)),
    Weave("lines", 90, (-1.5, -1.2)),
    Weave("lines", 135, (1.8, -0.5)),
    Weave("cross", 45, (0.8, -0.7)),
    Weave("cross", 0, (-0.5, -0.9)),
    Weave("sand", 0, (0.2, 1.1)),
    Weave("waves", 0, (-1.1, 1.5)),
    Weave("stars", 0, (1.3, 0.7)),
)
"""The bank that the decoder chooses from. Weaves that look alike have codes near each other."""

CODES = np.array([weave.code for weave in WEAVES], np.float32)
PITCH = 4 * math.sqrt(2)
"""The pitch in pixels at which the map's last channel, an octave a unit, is 0."""


def weave_of(kind: str, angle: float | None) -> Weave:
    """That kind at that angle, or else at the one at which it is usually laid."""
    usual = next(weave for weave in WEAVES if weave.kind == kind)
    return usual if angle is None else replace(usual, angle=angle)


def spot(kind: str, across: Floats, along: Floats) -> Floats:
    """The order in which ink fills one repeat, lowest first. Positions are in repeats."""
    u, v = 2 * np.pi * across, 2 * np.pi * along
    if kind == "dots":
        return -np.cos(u) - np.cos(v)
    if kind == "lines":
        return -np.cos(v)
    if kind == "cross":
        return -np.maximum(np.cos(u), np.cos(v))
    if kind == "waves":
        return -np.cos(_PER_REPEAT[kind] * v + 1.7 * np.sin(u))
    stars = [((across + shift) % 1 - 0.5) + 1j * ((along + shift) % 1 - 0.5) for shift in (0.0, 0.5)]
    return np.minimum(
        *(np.abs(z) * (1 + 2.2 * np.abs((np.angle(1j * z) * 2.5 / np.pi + 0.5) % 1 - 0.5)) for z in stars)
    )


def repeat_length(kind: str, pitch: float) -> float:
    """In pixels."""
    return pitch * _PER_REPEAT.get(kind, 1)


def spaced(kind: str, pitch: float) -> float:
    """The pitch at which this kind sits well beside dots of `pitch`."""
    return pitch * _SPACING.get(kind, 1)


def snapped(weave: Weave, pitch: float) -> float:
    """The nearest pitch whose repeat falls on whole pixels, and so cannot beat against them."""
    step = math.sqrt(2) if weave.angle % 90 == 45 else 1.0
    if weave.kind == "lines" and step > 1:
        step /= 2
    return pitch if weave.kind == "sand" else max(round(pitch / step), math.ceil(3.5 / step)) * step


@lru_cache(maxsize=64)
def tile(kind: str, angle: float, pitch: float) -> Pixels:
    """A seamless square of thresholds from 0 to 254, each as common as the others."""
    if kind == "sand":
        return _ranked(_sand(pitch))
    size, (a, b) = _whole_repeats(repeat_length(kind, pitch), angle)
    y, x = np.indices((size * 2 ** max(0, math.ceil(math.log2(48 / size))),) * 2)
    # A quarter pixel off centre, a dot grows by one pixel at a time and not by four.
    x, y = x + 0.24, y + 0.11
    order = spot(kind, (a * x - b * y) / size % 1, (b * x + a * y) / size % 1).round(5)
    # Like pixels of neighbouring dots take turns, which gives small dots every density.
    rows, columns = y.astype(int), x.astype(int)
    if kind == "lines":
        # Lines break up alike, or some would be bolder, and out of step, or stripes would cross them.
        line = ((b * x + a * y) / size).round().astype(int)
        rows, columns = ((rows if abs(b) > abs(a) else columns) + 25 * line,) * 2
    return _ranked(np.add(order, 1e-6 * _bayer(columns, rows)) + 1e-12 * _bayer(x.astype(int), y.astype(int)))


def _bayer(x: Ints, y: Ints) -> Floats:
    """An order in which any share of the pixels is spread as evenly as it can be."""
    return sum((2 * ((x ^ y) >> bit & 1) + (y >> bit & 1)) / 4 ** (bit + 1) for bit in range(6))  # type: ignore[return-value]


def _whole_repeats(length: float, angle: float) -> tuple[int, tuple[int, int]]:
    """The smallest tile that holds a whole number of repeats to within 1.2%, and those numbers."""
    sizes = np.arange(2, max(_LARGEST_TILE, int(2 * length)))
    wanted = sizes[:, None] * np.array([math.cos(math.radians(angle)), math.sin(math.radians(angle))]) / length
    error = np.linalg.norm(wanted - wanted.round(), axis=1) / np.linalg.norm(wanted, axis=1)
    best = int(np.maximum(error, 0.012).argmin())
    return int(sizes[best]), (round(wanted[best, 0]), round(wanted[best, 1]))


def _sand(pitch: float) -> Floats:
    """Noise of one grain size. With no coarser waves in it, it looks even from afar."""
    frequency = np.hypot(np.fft.fftfreq(_SAND_TILE)[:, None], np.fft.rfftfreq(_SAND_TILE)) * pitch
    noise = np.fft.rfft2(np.random.default_rng(0).standard_normal((_SAND_TILE, _SAND_TILE)))
    return np.fft.irfft2(noise * np.exp(-np.square(np.log(frequency + 1e-6) / 0.4)))


def _ranked(order: Floats) -> Pixels:
    ranks = np.empty(order.size, np.uint8)
    ranks[order.argsort(axis=None)] = np.arange(order.size) * _LEVELS // order.size
    return ranks.reshape(order.shape)
