"""From a garment's photo: its silhouette, its light without its cloth, and its seams and folds."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from skimage.filters import apply_hysteresis_threshold
from skimage.morphology import skeletonize

from core.garment.frame import SIDE, framing
from core.media.picture import read_picture
from core.media.pixels import fitted, lab, paper_rgb
from core.system.arrays import Bools, Floats, Pixels

CONTRAST = 0.085
"""The spread of log shading in a typical garment, once it is evened out."""
_MOST_LINES = 28


@dataclass(frozen=True)
class Garment:
    """All in the network's square. Shading is the log of brightness over the cloth's own."""

    mask: Bools
    shading: Floats
    detail: Floats
    """Without its broad light, and at one contrast."""
    lines: list[Floats]
    """Paths along its seams and deepest folds, the most telling first."""
    flaws: float
    """How much of it is print, weave or noise, and not light. About 1 or less is fit to learn light from."""


def cut_out(file: Path) -> tuple[Pixels, Bools]:
    """A garment on transparency or on white, framed in the network's square."""
    picture = read_picture(file)
    pixels = picture.pixels(fitted(*picture.size, min(max(picture.size), 2 * SIDE)))
    mask = pixels[..., 3] > 127
    if mask.all():
        mask = ndimage.binary_fill_holes(cv2.medianBlur(paper_rgb(pixels).min(-1), 5) < 245)
    labels, _ = ndimage.label(mask)
    mask = labels == np.bincount(labels.ravel(), mask.ravel()).argmax()
    matrix = framing(cv2.boundingRect(mask.view(np.uint8)))
    rgb = cv2.warpAffine(pixels[..., :3], matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return rgb, cv2.GaussianBlur(cv2.warpAffine(mask.astype(np.float32), matrix, (SIDE, SIDE)), (0, 0), 1) > 0.5


def analyse(rgb: Pixels, mask: Bools) -> Garment:
    """Separate cloth from light."""
    colour, depth = lab(rgb), cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
    # The outermost pixels hold some of the background.
    inside = depth > min(2, depth.max() / 2)
    cloth = np.median(colour[inside], axis=0)
    shading = np.log((colour[..., 0] + 14) / (cloth[0] + 14))
    tint = np.linalg.norm(colour[..., 1:] - cloth[1:] * np.exp(shading)[..., None], axis=-1)
    printed = inside & (
        (tint > 11 + 0.15 * np.hypot(*cloth[1:])) | (shading - blurred_within(shading, inside, 16) > 0.4)
    )
    known = inside & ~ndimage.binary_dilation(printed, iterations=2)
    known = known if known.sum() > 100 else inside
    shading = filled(shading, known)
    broad = blurred_within(shading, inside, 22)
    detail = shading - broad
    spread = 1.25 * np.abs(detail[inside]).mean() + 1e-3
    # Faint and harsh photos are brought most of the way to one contrast.
    contrast = (spread / CONTRAST) ** 0.3
    detail = 0.7 * np.tanh(detail * CONTRAST / spread / 0.7)
    y, x = (np.indices(mask.shape, np.float32) - SIDE / 2) / SIDE
    slopes = np.linalg.lstsq(np.column_stack([x[inside], y[inside], np.ones(inside.sum())]), broad[inside])[0][:2]
    slopes = np.tanh(slopes * 2)
    lines = _lines(detail, depth > 4)
    grain = (detail - cv2.GaussianBlur(detail, (0, 0), 1))[inside]
    flaws = np.median(np.abs(grain)) / 0.026 + 6 * printed.sum() / inside.sum() + max(0, spread - 0.12) * 6
    flaws += max(0, 16 - cloth[0]) / 10
    lit = detail * contrast + 0.16 * (slopes[0] * x + slopes[1] * y)
    return Garment(mask, lit.astype(np.float32), detail, lines, float(flaws))


def blurred_within(values: Floats, known: Bools, sigma: float) -> Floats:
    """A blur of the known pixels alone."""
    step = max(1, int(sigma / 3))
    small = cv2.resize(np.dstack([values * known, known]), None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    total, weight = cv2.split(cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / step), known.shape[::-1]))
    return total / (weight + 1e-4)


def filled(values: Floats, known: Bools) -> Floats:
    """Carried on from where they are known."""
    for sigma in (2, 5, 12):
        reached = cv2.dilate(known.view(np.uint8), np.ones((sigma + 1,) * 2, np.uint8)).view(bool)
        values, known = np.where(known, values, blurred_within(values, known, sigma)), reached
    return values


def _lines(detail: Floats, inside: Bools) -> list[Floats]:
    valleys = (cv2.GaussianBlur(detail, (0, 0), 2.6) - cv2.GaussianBlur(detail, (0, 0), 1.0)) * inside
    skeleton = skeletonize(valleys > max(0.018, np.percentile(valleys[inside], 91) if inside.any() else 1))
    paths = [c[:, 0] for c in cv2.findContours(skeleton.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]]
    worth = [valleys[path[:, 1], path[:, 0]].mean() * min(len(path), 120) ** 0.4 for path in paths]
    best = [paths[index].astype(np.float32) for index in np.argsort(worth)[::-1][:_MOST_LINES]]
    return [ndimage.gaussian_filter1d(path, 2.5, axis=0, mode="wrap")[::2] for path in best]


def long_seams(shading: Floats, inside: Bools) -> list[Floats]:
    """Dark ridges, followed through their faint stretches, the most telling first."""
    yy, xy, xx = (ndimage.gaussian_filter(shading, 1.3, order=order) for order in ((2, 0), (1, 1), (0, 2)))
    ridge = ((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)).clip(0) * inside
    skeleton = skeletonize(apply_hysteresis_threshold(ridge, *np.percentile(ridge[inside], (82, 96))))

    def neighbours() -> Pixels:
        return cv2.filter2D(skeleton.view(np.uint8), -1, np.ones((3, 3))) - 1

    for _ in range(4):  # Twigs go.
        skeleton &= neighbours() > 1
    skeleton = skeletonize(skeleton)
    skeleton &= neighbours() < 3
    paths = [c[:, 0] for c in cv2.findContours(skeleton.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]]
    paths = sorted(
        (p for p in paths if len(p) > 16), key=lambda p: -ridge[p[:, 1], p[:, 0]].mean() * min(len(p), 200) ** 0.7
    )
    return [
        ndimage.gaussian_filter1d(path.astype(np.float32), 2, axis=0, mode="wrap")[::2] for path in paths[:_MOST_LINES]
    ]
