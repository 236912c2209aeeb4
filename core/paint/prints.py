"""The marks that the built-in brushes make. Stored paintings are drawn with them, so they never change."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.system.arrays import Floats

ACROSS, ALONG = 512, 256
_V, _U = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in (ACROSS, ALONG)), indexing="ij")


@dataclass(frozen=True)
class Print:
    """One mark of a brush. Its arrays are (ACROSS, ALONG)."""

    alpha: Floats
    relief: Floats
    """The share of white (above 0) or black (below) that the paint's surface mixes into its colour."""
    shadow: Floats | float = 0.0
    """The share of black that it casts beside itself."""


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


def thin_oil(rng: np.random.Generator) -> Print:
    """Bristle marks, with no thickness."""
    clumps, hairs = _noise(rng, 8, 1), 0.75 * _noise(rng, 22, 2) + 0.55 * _noise(rng, 60, 3) + 0.3 * _noise(rng, 150, 5)
    body = _body(rng, 0.6 * clumps + hairs, 0.24)
    # Paint piles up along the sides, where one catches the light and the other is in shade.
    ridge = np.exp(-np.square((body - 0.07) / 0.08)) * -np.sign(_V)
    surface = 0.65 * clumps + hairs + 0.9 * ridge
    return Print((body * 60).clip(0, 1), np.where(surface > 0, 0.024, 0.034) * surface)


def wash(rng: np.random.Generator) -> Print:
    """Nearly even, with a grey rim."""
    body = _body(rng, 0.5 * _noise(rng, 4, 2), 0.45) + 0.025 * _noise(rng, 9, 12) + 0.008 * _noise(rng, 40, 50) - 0.03
    # Pigment dries darker at the rim, and settles into the paper's grain.
    rim, bloom = np.exp(-body.clip(0) / 0.07), _noise(rng, 2, 3)
    alpha = (body * 50).clip(0, 1) * (0.8 + 0.25 * rim + 0.1 * bloom - 0.1 * _U).clip(0.3, 1)
    return Print(alpha, -0.13 * rim + 0.012 * _noise(rng, 30, 50) + 0.015 * bloom)


def pastel(rng: np.random.Generator) -> Print:
    """It catches on the paper's tooth."""
    tooth = 0.6 * _noise(rng, 9, 18) + 0.7 * _noise(rng, 24, 44) + 0.4 * _noise(rng, 14, 2)
    pressure = (_body(rng, _noise(rng, 6, 1), 0.3) * 4.5).clip(-1, 1)
    alpha = (2.5 * (tooth + 2.3 * pressure - 1.0)).clip(0, 1) * (pressure * 8).clip(0, 1)
    return Print(alpha, 0.035 * (_noise(rng, 12, 24) + _noise(rng, 36, 60)).clip(-1.2))


def impasto(rng: np.random.Generator) -> Print:
    """A ridged slab of paint, lit from above."""
    clumps, hairs = _noise(rng, 7, 1), 0.8 * _noise(rng, 17, 2) + 0.4 * _noise(rng, 44, 3)
    body = _body(rng, 0.9 * clumps + 1.3 * hairs, 0.3) - 0.07
    inside = body.clip(0)
    # The brush pushes paint out to its sides, and has less of it as it goes.
    ridges = np.exp(-np.square((inside - 0.11) / 0.08)) * (0.5 + 0.25 * _noise(rng, 1, 3))
    height = (1 - np.exp(-inside / 0.05)) * (0.8 + ridges + 0.2 * clumps + 0.13 * hairs) * (1 - 0.3 * _U)
    down, along = np.gradient(cv2.GaussianBlur(height, (0, 0), 2), 2 / ACROSS, 2 / ALONG)
    facing = np.tanh((down + 0.2 * along) / 7)
    relief = np.where(facing > 0, 0.13 * facing + 0.25 * facing**4, 0.2 * facing)
    alpha = (body * 60).clip(0, 1)
    shadow = 0.2 * cv2.GaussianBlur(np.roll(alpha, ACROSS // 25, 0), (0, 0), 1, sigmaY=7) * (1 - alpha)
    return Print(alpha, relief, shadow)


def watercolour(rng: np.random.Generator) -> Print:
    """A puddle, whose pigment dries at the rim and leaves the paper glowing through its middle."""
    body = _body(rng, 0.5 * _noise(rng, 4, 2), 0.4) + 0.03 * _noise(rng, 6, 9) + 0.01 * _noise(rng, 30, 50) - 0.04
    # Along part of its edge it has run into wet paper.
    bled = (0.9 * _noise(rng, 1, 2) + 0.6 * _U - 0.2).clip(0, 1)
    rim, bloom = np.exp(-body.clip(0) / 0.06) * (1 - bled), _noise(rng, 2, 4) + 0.35 * _noise(rng, 7, 14)
    alpha = (body / (0.015 + 0.45 * bled)).clip(0, 1) * (0.78 + 0.3 * rim + 0.07 * bloom).clip(0.3, 1)
    return Print(alpha, ((0.13 - 0.035 * bloom) * (1 - 1.3 * rim)).clip(0) - 0.05 * rim)
