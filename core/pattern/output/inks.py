"""The few inks that a fused scan was printed in."""

import cv2
import numpy as np
from scipy.spatial.distance import pdist, squareform

from core.media.pixels import from_lab, lab
from core.pattern.repeat.compare import blurred, squared
from core.system.arrays import Floats, Pixels

_MOST = 12
_SAMPLES = 4000
_LEAST_GAIN, _GAIN_BY_VARIANCE = 0.4, 0.0012
"""What an ink must take off the mean squared error, in CIELAB."""
_EVEN, _ALIKE = 2.6, 7.0
_RINGING = 0.1
"""JPEG and a scanner's sharpening put a colour off by this share of the contrast around it."""
_TWO_INKS = 0.004
"""Most prints are one block on paper. Two inks are enough if they leave only this share of the variance."""


def mended(image: Floats) -> Floats:
    """Premultiplied RGBA with the colour that JPEG washed out of its thin lines."""
    colours = cv2.cvtColor(image[..., :3], cv2.COLOR_RGB2YCrCb)
    light, wide = colours[..., :1].copy(), blurred(colours, 3)
    moments = blurred(colours * light, 3) - wide * wide[..., :1]
    soft = cv2.GaussianBlur(colours, (0, 0), 1.2)
    colours = soft + (light - blurred(light, 1.5)[..., None]) * moments / (moments[..., :1] + 0.002)
    colours[..., :1] = light
    return np.dstack([cv2.cvtColor(colours, cv2.COLOR_YCrCb2RGB).clip(0, image[..., 3:]), image[..., 3]])


def sharpened(pixels: Pixels, inks: int) -> Pixels:
    """With the lens's blur undone, so that a thin line reaches its ink. A third ink would show the halo."""
    amount = 1.5 if inks == 2 else 0.4
    return cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (0, 0), 1.4), -amount, 0)


def inks_of(pixels: Pixels) -> Floats:
    """Straight RGBA from 0 to 1. A blend of two inks is an ink of its own only where it fills an area."""
    colours = lab(cv2.GaussianBlur(pixels[..., :3], (0, 0), 0.8))
    slope = np.sqrt(sum(squared(cv2.Sobel(colours, cv2.CV_32F, *axis, scale=1 / 8)) for axis in ((1, 0), (0, 1))))
    # A colour is purest inside an area, and along the middle of a line.
    places = np.flatnonzero((slope <= 0.7 * (around := cv2.blur(slope, (5, 5))) + 0.5) & (pixels[..., 3] > 127))
    if not len(places):
        return np.ones((1, 4))
    places = np.random.default_rng(0).choice(places, _SAMPLES)
    samples, evenness = colours.reshape(-1, 3)[places], 1 / (1 + (around.ravel()[places] / _EVEN) ** 4)

    ringing = _RINGING * cv2.morphologyEx(colours[..., 0], cv2.MORPH_GRADIENT, np.ones((7, 7))).ravel()[places]

    def errors(inks: Floats, leniency: float = 1) -> tuple[Floats, Floats, Floats]:
        """Each sample's nearest ink, its squared distance, and the part of that which counts."""
        misses = np.square(inks).sum(1) - 2 * samples @ inks.T
        nearest = misses.argmin(1)
        own, chords = misses.min(1) + np.square(samples).sum(1), np.square(inks[:, None] - inks).sum(-1)[nearest]
        along = misses.min(1, keepdims=True) + chords - misses
        along = along.clip(0) ** 2 / (4 * chords + 1e-3)
        off = np.sqrt((own - (1 - evenness) * along.max(1)).clip(0))
        return nearest, own.clip(1e-3), (off - leniency * ringing).clip(0) ** 2

    def settled(inks: Floats) -> Floats:
        for _ in range(3):
            nearest, own, counted = errors(inks)
            weights = 0.02 + evenness + counted / own
            sums = np.transpose([np.bincount(nearest, weights * channel, len(inks)) for channel in samples.T])
            inks = (sums + 1e-3 * inks) / (np.bincount(nearest, weights, len(inks))[:, None] + 1e-3)
        return inks.astype(np.float32)

    inks, price = samples.mean(0, keepdims=True), _LEAST_GAIN + _GAIN_BY_VARIANCE * samples.var(0).sum()
    while len(inks) < _MOST + 4:
        nearest, _, counted = errors(inks)
        offsets = samples[nearest == (worst := np.bincount(nearest, counted + 1e-6).argmax())] - inks[worst]
        values, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        step = np.sqrt(abs(values[-1])) * axes[:, -1]
        inks = settled(np.vstack([np.delete(inks, worst, 0), inks[worst] - step, inks[worst] + step]))
        if len(inks) == 2 and errors(inks, 2.5)[2].mean() < _TWO_INKS * samples.var(0).sum():
            break
    while len(inks) > 1:
        gaps = squareform(pdist(inks)) + _ALIKE * np.eye(len(inks))
        spare = np.flatnonzero(gaps.min(1) < _ALIKE) if gaps.min() < _ALIKE else range(len(inks))
        fewer = settled(min((np.delete(inks, n, 0) for n in spare), key=lambda each: errors(each)[2].sum()))
        is_distinct = len(inks) <= _MOST and gaps.min() >= _ALIKE
        if is_distinct and errors(fewer)[2].mean() - errors(inks)[2].mean() > price:
            break
        inks = fewer
    # An ink's true colour shows where it lies thickest.
    nearest = errors(inks)[0]
    thickest = [np.average(samples[nearest == ink], 0, evenness[nearest == ink] + 1e-6) for ink in np.unique(nearest)]
    return np.column_stack([from_lab(np.array([thickest]))[0], np.ones(len(thickest))])
