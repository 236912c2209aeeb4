"""Decides where the strokes go: coarse to fine, one pass of patches at a time."""

import math
from collections.abc import Callable, Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.paint.fitter import StrokeFitter
from core.system.arrays import Floats

PATCH = 32
"""The side of what the predictor sees, in its own pixels."""
QUERIES = 16
"""Strokes proposed for a patch."""

Proposer = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From target and canvas patches (N, 3, 32, 32) to strokes (N, 16, 7) in patch units and keep logits (N, 16).

Older weights give no bend and no taper.
"""

# Each pass: patch side in final stroke spacings, and the share of the budget laid once it ends.
# Shares above 1 overshoot; the strokes that later ones made needless are then pruned.
_PASSES = (
    (30, 0.01), (16, 0.04), (10, 0.12), (7, 0.25), (5, 0.5), (3.6, 0.8), (2.8, 1.2), (3.6, 1.2), (2.1, 1.2),
    (2.8, 1.12),
)  # fmt: skip
SCALES = (0, 1, 3, 5, 8)
"""The passes at which the patches have about halved: the paper's scales."""
_PATCHES_PER_STROKE = 0.1
_SHORTLIST = 3
"""Proposals that are nudged, for each that is laid."""
_DROP_BELOW = -2.0


def random_proposer(rng: np.random.Generator, count: int = QUERIES) -> Proposer:
    """The stand-in that shows what the network earns: `count` strokes a patch, of the same sizes, placed blindly."""

    def propose(target: Floats, _canvas: Floats) -> tuple[Floats, Floats]:
        strokes = rng.uniform(
            (0, 0, 0.15, 0.12, 0, -0.15, 0.2), (1, 1, 0.7, 0.55, math.tau, 0.15, 0.8), (len(target), count, 7)
        )
        strokes[..., 3] *= strokes[..., 2]
        return strokes, np.zeros(strokes.shape[:2])

    return propose


def plan(
    fitter: StrokeFitter, count: int, propose: Proposer, rng: np.random.Generator, protected: int = 0
) -> Iterator[float]:
    """Bring the fitter's strokes up to at most `count`, yielding the progress after each pass.

    The first `protected` are never pruned. A textured brush keeps its ground so, since bare canvas would show.
    """
    height, width = fitter.weight.shape
    spacing = math.sqrt(height * width / count)
    fitter.repaint()
    for number, (spacings, share) in enumerate(_PASSES, 1):
        side = min(spacings * spacing, 1.2 * max(height, width))
        target, canvas, corners = cut_patches(fitter, side, max(12, round(_PATCHES_PER_STROKE * count)), rng)
        strokes, keep = propose(target, canvas)
        strokes[..., :4] *= side
        strokes[..., :2] += corners[:, None]
        proposals, gains = fitter.nudge(strokes[keep > _DROP_BELOW], rounds=0)
        wanted = math.ceil(share * (count - protected)) + protected - len(fitter.strokes)
        promising = np.argsort(-gains, kind="stable")[: _SHORTLIST * max(wanted, count // 20, 1)]
        fitter.lay_best(*fitter.nudge(proposals[promising], rounds=1), wanted, rounds=6)
        if share >= 1:
            fitter.prune(count, protected)
        yield number / len(_PASSES)


def cut_patches(
    fitter: StrokeFitter, side: float, most: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The `most` worst-painted patches of a randomly shifted grid: target, canvas, and top left corners."""
    height, width = fitter.weight.shape
    zoom = PATCH / side
    size = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    # Strokes are judged on the picture itself, so the half pixel that rounding shifts them by is harmless.
    left, top = (int(shift) for shift in rng.integers(0, PATCH, 2))
    stride = PATCH * 3 // 4

    def windows(picture: Floats, border: int) -> Floats:
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
        padded = cv2.copyMakeBorder(small, top, PATCH, left, PATCH, border)
        return sliding_window_view(padded, (PATCH, PATCH), axis=(0, 1))[::stride, ::stride]

    error = windows(fitter.error(), cv2.BORDER_CONSTANT).sum(axis=(2, 3))
    worst = np.argsort(-error, axis=None, kind="stable")[: min(most, max(1, np.count_nonzero(error)))]
    rows, columns = np.unravel_index(worst, error.shape)
    corners = np.stack([(columns * stride - left) * width / size[0], (rows * stride - top) * height / size[1]], axis=1)
    target, canvas = (
        windows(picture, cv2.BORDER_REPLICATE)[rows, columns] for picture in (fitter.target, fitter.canvas)
    )
    return target, canvas, corners
