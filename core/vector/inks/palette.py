"""Finds a picture's inks: first those that fill an area, then those that only thin lines show."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from core.system.arrays import Bools, Floats, Ints, Pixels
from core.system.threads import kernel
from core.vector.inks.surface import Surface, spread
from core.vector.inks.unmix import NONE, Mixture, unmix

MOST_FOUND = 32
_EVEN, _EVEN_BY_NOISE = 3, 1.8
"""The spread of a clean, even patch, in levels."""
_SAME_INK, _SAME_INK_BY_NOISE = 2.5, 9.0
"""Two areas differ by the first, and by the second times the noise over the fourth root of their size."""
_LEAST_CORE, _FAINT_EDGE = 3, 6.0
_THIN_BAR, _UNLIKE = 5, 3.0
_THIN_ROUNDS, _LEAST_THIN = 6, 8
_CLEAR = 6


@dataclass(frozen=True)
class Areas:
    """The even insides of a picture's shapes, numbered from 1."""

    labels: Ints
    sizes: Floats
    means: Floats
    deviations: Floats


@dataclass(frozen=True)
class Palette:
    """Premultiplied RGBA in levels, and the picture as mixtures of them."""

    inks: Floats
    mixture: Mixture


def _even_areas(surface: Surface) -> Areas:
    """A pixel is even if those around it are like it."""
    pixels = surface.weighted
    even = spread(pixels, 3) <= cv2.convertScaleAbs(
        surface.deviations, alpha=_EVEN_BY_NOISE, beta=_EVEN - 2 * _EVEN_BY_NOISE
    )
    if surface.noise:
        # A faint edge, blurred, is as even as the noise is. It must still part its two sides.
        bar = _FAINT_EDGE * (1 + surface.noise)
        even &= (
            cv2.dilate(
                cv2.Canny(cv2.GaussianBlur(pixels[..., :3], (5, 5), 1.0), bar / 2, bar), np.ones((2, 2), np.uint8)
            )
            == 0
        )
    return areas_in(surface.pixels, even)


def areas_in(pixels: Pixels, inside: Bools) -> Areas:
    """The connected parts of a mask."""
    count, labels = cv2.connectedComponents(inside.view(np.uint8), connectivity=4)
    sums = _sums(labels, pixels, count)
    sizes = np.maximum(sums[:, :1], 1)
    means = sums[:, 1:5] / sizes
    return Areas(labels, sums[:, 0], means, np.sqrt(np.maximum(sums[:, 5:] / sizes - means**2, 0).max(1)))


def find_palette(surface: Surface, may_suffice: Callable[[Floats], bool]) -> Palette | None:
    """None if there are too many inks for flat art, or if those of its even areas cannot suffice."""
    inks, sizes, of_area = _cluster(areas := _even_areas(surface), surface)
    if not (0 < len(inks) <= MOST_FOUND and may_suffice(inks)):
        return None
    seeds = of_area[areas.labels]
    mixture = unmix(surface, inks, seeds)
    for _ in range(_THIN_ROUNDS):
        if (thin := _thin_ink(surface, inks, mixture)) is None:
            break
        inks, sizes = np.vstack([inks, thin]), np.append(sizes, 0)
        mixture = unmix(surface, inks, seeds)
    needed = _needed(surface, inks, sizes, mixture)
    if not needed.all():
        numbers = np.full(256, NONE, np.uint8)
        numbers[np.flatnonzero(needed)] = np.arange(needed.sum())
        inks = inks[needed]
        mixture = unmix(surface, inks, cv2.LUT(seeds, numbers))
    return Palette(settled(inks, surface.noise), mixture)


def settled(inks: Floats, noise: float) -> Floats:
    """What is nearly opaque or nearly clear is so only because of noise, as is a near white or black in JPEG."""
    inks = inks.copy()
    inks[(inks > 255 - noise).all(1)], inks[(inks[:, :3] < noise).all(1), :3] = 255, 0
    alpha = np.where(inks[:, 3:] > 255 - _CLEAR, 255, np.where(inks[:, 3:] < _CLEAR, 0, inks[:, 3:]))
    return (inks * alpha / np.maximum(inks[:, 3:], 1e-3)).clip(0, 255)


def _cluster(areas: Areas, surface: Surface) -> tuple[Floats, Floats, Pixels]:
    """From the largest area down, each joins an ink that it is like, or starts one."""
    order = 1 + np.argsort(-areas.sizes[1:], kind="stable")
    tolerances = _SAME_INK + _SAME_INK_BY_NOISE * surface.noise / np.maximum(areas.sizes, 1) ** 0.25 + areas.deviations
    least = _LEAST_CORE + surface.noise
    of_area = _join(order, areas.means @ surface.metric.T.astype(float), areas.sizes, tolerances, least)
    known = of_area != NONE
    # Large areas are purer, so they count for more than their size.
    weights = (areas.sizes**1.5)[known]
    totals = np.array([np.bincount(of_area[known], weights * channel) for channel in areas.means[known].T]).T
    return (
        totals / np.bincount(of_area[known], weights)[:, None],
        np.bincount(of_area[known], areas.sizes[known]).astype(float),
        of_area,
    )


@kernel
def _join(order: Ints, colours: Floats, sizes: Floats, tolerances: Floats, least: float) -> Pixels:
    of_area, founders, count = np.full(len(sizes), NONE, np.uint8), np.empty(MOST_FOUND + 1, np.int64), 0
    for area in order:
        nearest, gap = 0, np.inf
        for ink in range(count):
            distance = 0.0
            for axis in range(4):
                distance += (colours[area, axis] - colours[founders[ink], axis]) ** 2
            if distance < gap:
                nearest, gap = ink, distance
        if gap < tolerances[area] ** 2:
            of_area[area] = nearest
        elif sizes[area] >= least and count <= MOST_FOUND:
            of_area[area], founders[count] = count, area
            count += 1
    return of_area


def _thin_ink(surface: Surface, inks: Floats, mixture: Mixture) -> Floats | None:
    """The colour to which the worst explained pixels lean, if they are peaks and not places where three inks meet."""
    rows, columns = np.nonzero(mixture.error // _THIN_BAR >= surface.deviations)
    if len(rows) < _LEAST_THIN or len(inks) >= MOST_FOUND:
        return None
    stride, metric = 1 + len(rows) // 4000, surface.metric.T
    rows, columns = rows[::stride], columns[::stride]
    colours = surface.pixels[rows, columns].astype(np.float32)
    misses = (
        colours - np.einsum("nk,nkc->nc", mixture.shares[rows, columns] / 255, inks[mixture.inks[rows, columns]])
    ) @ metric
    lengths = np.linalg.norm(misses, axis=1)
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 1, -1)
    height, width = mixture.error.shape
    around = surface.pixels[(rows[:, None] + down).clip(0, height - 1), (columns[:, None] + across).clip(0, width - 1)]
    beyond = np.einsum("nkc,nc->nk", (around - colours[:, None]) @ metric, misses / lengths[:, None]).max(1)
    peaks = np.flatnonzero(beyond < 0.25 * lengths)
    if len(peaks) * stride < _LEAST_THIN + 3 * surface.noise:
        return None
    # The direction that most of the error agrees on, and then the farthest pixels that way.
    directions = misses[peaks] / lengths[peaks, None]
    agree = directions[:: 1 + len(peaks) // 300] @ directions.T > 0.93
    group = peaks[agree[(agree @ lengths[peaks] ** 2).argmax()]]
    if len(group) * stride < _LEAST_THIN + 3 * surface.noise:
        return None
    return np.median(colours[group[lengths[group] >= np.quantile(lengths[group], 0.85)]], axis=0)


def _needed(surface: Surface, inks: Floats, sizes: Floats, mixture: Mixture) -> Bools:
    """An ink that lies between two others, and fills little of what it touches, is only their blurred edge."""
    colours, needed = inks @ surface.metric.T, np.ones(len(inks), bool)
    used = cv2.calcHist([mixture.inks], [0], None, [len(inks)], [0, len(inks)]).ravel()
    for ink in np.argsort(sizes, kind="stable"):
        others = colours[needed & (np.arange(len(inks)) != ink)]
        if len(others) and sizes[ink] < min(0.12 * used[ink], 40 + 20 * surface.noise) + 1:
            chords, offsets = others[:, None] - others, colours[ink] - others
            along = ((chords * offsets).sum(-1) / (np.square(chords).sum(-1) + 1e-9)).clip(0, 1)
            needed[ink] = (
                np.linalg.norm(offsets - along[..., None] * chords, axis=-1).min() > 3 + _UNLIKE * surface.noise
            )
    return needed


@kernel
def _sums(labels: Ints, pixels: Pixels, count: int) -> Floats:
    """For each label: its size, and each channel's sum and sum of squares."""
    sums = np.zeros((count, 9), np.int64)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label = labels[row, column]
            sums[label, 0] += 1
            for channel in range(4):
                value = np.int64(pixels[row, column, channel])
                sums[label, 1 + channel] += value
                sums[label, 5 + channel] += value * value
    return sums.astype(np.float64)
