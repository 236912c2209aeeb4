"""Explains each pixel as a mixture of up to three inks, so that anti-aliasing and fringes never become shapes."""

from typing import NamedTuple

import numpy as np

from core.system.arrays import Floats, Ints, Pixels
from core.system.threads import in_shares, inline, kernel
from core.vector.inks.surface import Surface

NONE = 255
MOST_INKS = 64
_REACH, _FAR_REACH = 2, 10
_OUTNUMBERED, _RARE = 4, 3.0
"""JPEG washes the colour out of a thin stroke, so there an ink that is rare further around costs more."""
_STRANGER, _THIRD = 9.0, 4.0
"""What it costs, in variances, to use an ink that is not seen nearby, and to use three."""


class Mixture(NamedTuple):
    """Each is (H, W, 3), but `error`."""

    inks: Pixels
    shares: Pixels
    """Out of 255, the largest first."""
    error: Pixels
    """How far the mixture is from the pixel."""


def unmix(surface: Surface, inks: Floats, seeds: Pixels, least_deviation: int = 0) -> Mixture:
    """`seeds` holds the ink of each pixel that is sure, and NONE elsewhere."""
    deviation = surface.deviations.clip(least_deviation)
    shape, metric = seeds.shape, surface.metric
    mixture = Mixture(np.empty((*shape, 3), np.uint8), np.empty((*shape, 3), np.uint8), np.empty(shape, np.uint8))
    colours = np.ascontiguousarray(inks @ metric.T, np.float32)
    in_shares(_unmix, surface.pixels, metric, colours, seeds, seeds, deviation, 0, mixture)
    # A thin line has no sure pixels, but where it is strongest it speaks for its ink.
    if len(inks) > 2:
        strong = np.where(
            (mixture.shares[..., 0] > 170) & (mixture.error // 3 < deviation), mixture.inks[..., 0], seeds
        )
        in_shares(
            _unmix, surface.pixels, metric, colours, seeds, strong, deviation, _FAR_REACH * bool(surface.noise), mixture
        )
    return mixture


@inline
def _dot(a: Floats, i: int, b: Floats, j: int) -> float:
    return a[i, 0] * b[j, 0] + a[i, 1] * b[j, 1] + a[i, 2] * b[j, 2] + a[i, 3] * b[j, 3]


@inline
def _nearby(seeds: Pixels, row: int, column: int, counts: Ints, found: Ints) -> int:
    """Counts each ink's seeds around a pixel, and lists those that have any."""
    number = 0
    for y in range(max(0, row - _REACH), min(seeds.shape[0], row + _REACH + 1)):
        for x in range(max(0, column - _REACH), min(seeds.shape[1], column + _REACH + 1)):
            ink = seeds[y, x]
            if ink != NONE:
                if counts[ink] == 0:
                    found[number] = ink
                    number += 1
                counts[ink] += 1
    return number


@inline
def _keep(best: Floats, cost: float, error: float, a: int, b: int, c: int, second: float, third: float) -> None:
    if cost < best[0]:
        best[0], best[1], best[2], best[3], best[4] = cost, error, a, b, c
        best[5], best[6], best[7] = 1 - second - third, second, third


@kernel
def _unmix(
    share: int, shares: int, pixels: Pixels, metric: Floats, colours: Floats, sure: Pixels, seeds: Pixels,
    deviations: Pixels, far: int, mixture: Mixture,
) -> None:  # fmt: skip
    count = len(colours)
    gram = np.empty((count, count))
    for a in range(count):
        for b in range(count):
            gram[a, b] = _dot(colours, a, colours, b)
    here, along, best = np.empty((1, 4), np.float32), np.empty(count), np.empty(8)
    counts, found, price = np.zeros(count, np.int64), np.empty(count, np.int64), np.empty(count)
    for row in range(share, len(pixels), shares):
        for column in range(pixels.shape[1]):
            if sure[row, column] != NONE:
                for slot in range(3):
                    mixture.inks[row, column, slot] = sure[row, column]
                    mixture.shares[row, column, slot] = 255 * (slot == 0)
                mixture.error[row, column] = 0
                continue
            for axis in range(4):
                here[0, axis] = 0
                for channel in range(4):
                    here[0, axis] += metric[axis, channel] * pixels[row, column, channel]
            near, own = _nearby(seeds, row, column, counts, found), _dot(here, 0, here, 0)
            variance = float(deviations[row, column]) ** 2
            for ink in range(count):
                along[ink], price[ink] = _dot(here, 0, colours, ink), variance * _STRANGER / (1 + 2 * counts[ink]) ** 2
                counts[ink] = 0
            for y in range(max(row - far, 0), min(row + far + 1, len(seeds) * (far > 0)), 2):
                for x in range(max(column - far, 0), min(column + far + 1, seeds.shape[1]), 2):
                    if seeds[y, x] != NONE:
                        counts[seeds[y, x]] += 1 if sure[y, x] == NONE else _OUTNUMBERED
            most, rival = 0, 0
            for ink in range(count):
                most, rival = max(most, counts[ink]), max(rival, min(most, counts[ink]))
            for ink in range(count):
                if counts[ink] < min(_OUTNUMBERED, rival / 2):
                    price[ink] = _RARE * _STRANGER * variance
                counts[ink] = 0
            best[0] = np.inf
            for a in range(count):
                error = own - 2 * along[a] + gram[a, a]
                _keep(best, error + price[a], error, a, a, a, 0.0, 0.0)
            for first in range(near if near else count):
                a = found[first] if near else first
                off = own - 2 * along[a] + gram[a, a]
                for b in range(count):
                    ab, pb = gram[b, b] - 2 * gram[a, b] + gram[a, a], along[b] - along[a] - gram[a, b] + gram[a, a]
                    if b != a and 0 < pb < ab:
                        error = off - pb * pb / ab
                        _keep(best, error + price[a] + price[b], error, a, b, b, pb / ab, 0.0)
            for first in range(near if best[0] > _THIRD * variance else 0):
                a = found[first]
                off = own - 2 * along[a] + gram[a, a]
                for second in range(first + 1 if near > 1 else 0, near if near > 1 else count):
                    b = found[second] if near > 1 else second
                    ab, pb = gram[b, b] - 2 * gram[a, b] + gram[a, a], along[b] - along[a] - gram[a, b] + gram[a, a]
                    for c in range(count):
                        ac, pc = gram[c, c] - 2 * gram[a, c] + gram[a, a], along[c] - along[a] - gram[a, c] + gram[a, a]
                        bc = gram[b, c] - gram[a, b] - gram[a, c] + gram[a, a]
                        area = ab * ac - bc * bc
                        if area > 1e-3 * ab * ac and c != a and c != b:
                            u, v = (pb * ac - pc * bc) / area, (pc * ab - pb * bc) / area
                            if u > 0 and v > 0 and u + v < 1:
                                error = off - u * pb - v * pc
                                cost = error + price[a] + price[b] + price[c] + _THIRD * variance
                                _keep(best, cost, error, a, b, c, u, v)
            top = 0 if best[5] >= max(best[6], best[7]) else 1 if best[6] >= best[7] else 2
            for slot in range(3):
                mixture.inks[row, column, slot] = int(best[2 + (top + slot) % 3])
                mixture.shares[row, column, slot] = int(255 * best[5 + (top + slot) % 3] + 0.5)
            mixture.error[row, column] = int(min(255.0, np.sqrt(max(best[1], 0.0))))
