"""Inks that the user asks for, by number or by colour, for any picture."""

import cv2
import numpy as np

from core.media.pixels import lab
from core.system.arrays import Floats, Pixels
from core.vector.inks.palette import Palette, settled
from core.vector.inks.surface import Surface, spread
from core.vector.inks.unmix import NONE, unmix

_SAMPLES, _ROUNDS = 20_000, 12
_BAND = 256


def merged_down(palette: Palette, count: int) -> Floats:
    """Flat art's own inks, less those that cost least to lose. Clear is not counted."""
    inks = palette.inks
    amounts = np.sqrt(np.bincount(palette.mixture.inks[..., 0].ravel(), minlength=len(inks)) + 1.0)
    while (inks[:, 3] > 0).sum() > count:
        points = _perceptual(inks)
        gaps = np.linalg.norm(points[:, None] - points, axis=-1) + np.diag(np.full(len(inks), np.inf))
        gaps[inks[:, 3] == 0] = gaps[:, inks[:, 3] == 0] = np.inf
        lost = int((amounts * gaps.min(1)).argmin())
        amounts[gaps[lost].argmin()] = np.hypot(amounts[gaps[lost].argmin()], amounts[lost])
        inks, amounts = np.delete(inks, lost, 0), np.delete(amounts, lost)
    return inks


def clustered(surface: Surface, count: int) -> Floats:
    """By k-means in CIELAB. Edges count for little, since their colours are blends."""
    stride = max(1, round((surface.pixels[..., 0].size / _SAMPLES) ** 0.5))
    colours = cv2.medianBlur(surface.pixels, 3)[::stride, ::stride].reshape(-1, 4).astype(float)
    steepness = spread(cv2.GaussianBlur(surface.pixels, (3, 3), 0), 3)[::stride, ::stride].ravel().astype(float)
    solid = colours[:, 3] > 127
    colours, weights = (
        colours[solid] * 255 / colours[solid, 3:],
        1 / (1 + (steepness[solid] / (np.median(steepness) + 4)) ** 2),
    )
    if not len(colours):
        return np.empty((0, 4))
    points, labels = _perceptual(colours), np.zeros(len(colours), int)

    def means(values: Floats) -> Floats:
        return np.transpose([np.bincount(labels, weights * each) for each in values.T]) / (
            np.bincount(labels, weights)[:, None] + 1e-12
        )

    # The worst cluster is split in turn, so chance plays no part.
    for number in range(1, count):
        offsets = points - means(points)[labels]
        errors = np.bincount(labels, weights * np.square(offsets).sum(1))
        if errors.max() < 1e-3 * weights.sum():
            break
        own = labels == errors.argmax()
        labels[own & (offsets @ np.linalg.eigh((offsets[own].T * weights[own]) @ offsets[own])[1][:, -1] > 0)] = number
        for _ in range(_ROUNDS if number == count - 1 else 3):
            labels = _nearest(points, means(points))
    return settled(means(colours)[np.unique(labels)], surface.noise)


def palette_of(surface: Surface, inks: Floats) -> Palette:
    """The picture in just those inks, and in clear if it has any."""
    if surface.pixels[..., 3].min() < 128 and inks[:, 3].all():
        inks = np.vstack([inks, np.zeros(4)])
    pixels, points = cv2.GaussianBlur(surface.pixels, (3, 3), 0.5), _perceptual(inks)
    nearest, misses = np.empty(pixels.shape[:2], np.uint8), []
    for top in range(0, len(pixels), _BAND):
        band = pixels[top : top + _BAND].reshape(-1, 4)
        own = _nearest(_perceptual(band), points)
        nearest[top : top + _BAND] = own.reshape(-1, pixels.shape[1])
        misses.append(np.linalg.norm((band[::23] - inks[own[::23]]) @ surface.metric.T, axis=1))
    square, deviation = (
        np.ones((3, 3), np.uint8),
        2 + 1.5 * surface.noise + float(np.quantile(np.concatenate(misses), 0.6)),
    )
    sure = (cv2.erode(nearest, square) == cv2.dilate(nearest, square)) & (spread(pixels, 3) < 6 * deviation)
    seeds: Pixels = np.where(sure, nearest, np.uint8(NONE))
    return Palette(inks, unmix(surface, inks, seeds, round(deviation)))


def _perceptual(colours: Floats | Pixels) -> Floats:
    """CIELAB on white, and alpha."""
    values = colours.astype(np.float32) / 255
    return np.column_stack([lab((values[:, :3] + 1 - values[:, 3:])[None])[0], 100 * values[:, 3]])


def _nearest(points: Floats, centres: Floats) -> Pixels:
    return (np.square(centres).sum(1) - 2 * points @ centres.T).argmin(1)
