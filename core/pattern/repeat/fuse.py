"""One clean picture from all the copies: their mean where they agree, and the likeliest where they do not."""

import cv2
import numpy as np

from core.media.pixels import resized
from core.pattern.motif import affine
from core.pattern.repeat.compare import Comparison, Detail, blurred, centres, mapped, sampled, squared, warped
from core.pattern.repeat.find import Repeat
from core.pattern.repeat.group import corners_of, shared
from core.pattern.repeat.sheet import Window
from core.system.arrays import Floats, Ints
from core.system.threads import parallel_map

_MOST_COPIES, _MOST_PIXELS = 24, 14e6
_AGREE = 0.07
"""Copies that differ by less, in RGB, are averaged."""
_FEATHER = 10
_BINS = 12


def fused(repeat: Repeat, window: Window) -> Floats:
    """Premultiplied RGBA. A copy's weight depends only on its place in the picture, so the result repeats."""
    sheet, small = repeat.sheet, (-(-window.size[0] // 2), -(-window.size[1] // 2))
    from_small = window.matrix @ affine(np.diag(np.divide(window.size, small)))
    moves, (commonness, contrast) = _nearest_moves(repeat, window), _what_is_usual(repeat)

    def read(move: Floats) -> tuple[Floats, Floats]:
        pixels, depth = sheet.read(move @ from_small, small)
        offsets = (cv2.transform(centres(*small), (move @ from_small)[:2]) - repeat.frame.mean(0)).astype(np.float32)
        offsets /= np.ptp(repeat.frame, axis=0) / 2
        margin = np.minimum(
            depth, ((1 - np.abs(offsets)) * np.ptp(repeat.frame, axis=0) / 2).min(-1).astype(np.float32)
        )
        usual = np.exp(blurred(np.log(commonness[_bins(pixels)]), 3))
        soft = cv2.GaussianBlur(pixels, (0, 0), 1)
        busy = blurred(squared(soft - blurred(soft, 3)), 4) / contrast
        busy = blurred(cv2.erode(busy, np.ones((25, 25))), 4).clip(0.06, 1)
        return pixels, usual * busy * np.exp(-2.5 * squared(offsets)) * ((margin - 1) / _FEATHER).clip(0.003, 1) ** 3

    copies, priors = zip(*parallel_map(read, moves), strict=True)
    reference, weights = _consensus(copies, priors)
    flows = [np.zeros((*small[::-1], 2), np.float32)] * len(moves)
    if not repeat.rigid and len(moves) > 1:
        # Each block was cut and printed by hand, so a little is left that no smooth stretch explains.
        goal = Detail.of(reference)
        flows = parallel_map(lambda copy: Comparison.of(goal, Detail.of(copy), fine=True).flow, copies)
        copies = tuple(
            sampled(c, centres(*small) + flow, cv2.INTER_CUBIC) for c, flow in zip(copies, flows, strict=True)
        )
        weights = _consensus(copies, priors)[1]

    def weighted(number: int) -> Floats:
        matrix = moves[number] @ window.matrix
        shift = cv2.transform(resized(flows[number], window.size), (moves[number] @ from_small)[:2, :2])
        pixels = sheet.read(matrix, window.size, shift)[0]
        return pixels * resized(weights[number], window.size)[..., None]

    mean = sum(parallel_map(weighted, range(len(moves))))
    if repeat.rigid:
        # The copy on the picture's own pixels is sharper than any mean.
        own, depth = sheet.read(window.matrix, window.size)
        sound = blurred(squared(cv2.GaussianBlur(own - mean, (0, 0), 1)), 2) < 0.03**2
        mean = np.where(cv2.erode((sound & (depth > 0)).view(np.uint8), np.ones((5, 5)))[..., None], own, mean)
        mean = _straightened(mean)
    return np.asarray(mean).clip(0, 1)


def _straightened(image: Floats) -> Floats:
    """Stripes without the slight steps and the faint seam that a renderer left in them."""
    for axis in (0, 1):
        along = np.median(image, axis, keepdims=True)
        off, edges = np.abs(image - along), cv2.morphologyEx(along, cv2.MORPH_GRADIENT, np.ones((3, 3)))
        if off.max() < 0.4 and (off > 0.02 + 0.4 * edges).any((1 - axis, 2)).mean() < 0.02:
            return np.broadcast_to(along, image.shape)
    return image


def _nearest_moves(repeat: Repeat, window: Window) -> list[Floats]:
    outline = corners_of(window.origin, np.diag(window.size) * window.step)
    moves = [m for m in repeat.group.reaching(outline, repeat.frame) if shared(mapped(m, outline), repeat.frame)[0]]
    moves.sort(key=lambda move: float(np.linalg.norm(mapped(move, outline).mean(0) - repeat.frame.mean(0))))
    return moves[: int(np.clip(_MOST_PIXELS / np.prod(window.size), 9, _MOST_COPIES))]


def _bins(pixels: Floats) -> Ints:
    return cv2.transform(np.floor(pixels.clip(0, 0.999) * _BINS), np.array([[_BINS**2, _BINS, 1, 0]])).astype(np.int32)


def _what_is_usual(repeat: Repeat) -> tuple[Floats, float]:
    """How common each colour is, and the contrast. Of only two copies, they tell which has a stain or a margin."""
    window = Window.around(repeat.frame, 400**2)
    pixels, depth = repeat.sheet.read(window.matrix, window.size)
    soft = cv2.GaussianBlur(pixels, (0, 0), 1)
    # A colour that is never the same in two copies is not the design's.
    confirmed = np.zeros(depth.shape, bool)
    for move in map(window.local, repeat.group.neighbours(repeat.frame.mean(0))):
        is_seen = cv2.inRange(cv2.transform(centres(*window.size), move[:2]), (0, 0), window.size) > 0
        confirmed |= is_seen & (squared(soft - warped(soft, move, window.size)) < (2 * _AGREE) ** 2)
    counts = np.bincount(_bins(pixels)[confirmed & (depth > 0)], minlength=_BINS**3)
    commonness = (counts / (0.004 * counts.sum() + 1)).clip(0.02, 1) ** 2
    return commonness.astype(np.float32), 0.5 * float(squared(soft - blurred(soft, 3)).mean()) + 1e-6


def _consensus(copies: tuple[Floats, ...], priors: tuple[Floats, ...]) -> tuple[Floats, list[Floats]]:
    """Reweighting climbs from the mean to the nearest mode."""
    weights = list(priors)
    for _ in range(4):
        total = sum(weights)
        mean = sum(copy * (weight / total)[..., None] for copy, weight in zip(copies, weights, strict=True))
        misses = (blurred(squared(copy - mean), 1.5) for copy in copies)
        weights = [prior / (1 + miss / _AGREE**2) ** 3 for prior, miss in zip(priors, misses, strict=True)]
    total = sum(weights)
    return np.asarray(mean), [weight / total for weight in weights]
