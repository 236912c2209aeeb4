"""Training patches: synthetic strokes over synthetic canvases, and real pictures caught half painted."""

import math
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from core.paint.fitter import StrokeFitter
from core.paint.geometry import completed
from core.paint.ground import ground
from core.paint.plan import PATCH, plan, random_proposer
from core.paint.search import MIN_ELONGATION, rectangles
from core.system.arrays import Floats, Pixels
from training.data import on_paper
from training.paint import render

TRUE_STROKES = 8
_SIDE = 320
_KEPT_PER_PASS = 20


def synthetic(rng: np.random.Generator, count: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Target and canvas (N, 1024, 3), the strokes between them (N, 8, 7), and which of those show (N, 8)."""

    def tensor(values: Floats) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=device)

    def layer(canvas: Tensor, strokes: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        alpha = render.coverage(strokes) * present[..., None]
        shown = render.visibility(alpha)
        colours = tensor(rng.random((*present.shape, 3)))
        return render.composite(canvas, shown, colours), shown.sum(-1) > 0.4 * alpha.sum(-1)

    ground = tensor(rng.random((count, 1, 3))).expand(-1, PATCH**2, -1)
    canvas, _ = layer(ground, tensor(_strokes(rng, (count, 4), 0.6, 1.6)), tensor(np.ones((count, 4))))
    strokes = tensor(_strokes(rng, (count, TRUE_STROKES), 0.15, 0.9))
    target, showing = layer(canvas, strokes, tensor(1.0 * (rng.random((count, TRUE_STROKES)) < 0.65)))
    return target, canvas, strokes, showing


def _strokes(rng: np.random.Generator, shape: tuple[int, int], shortest: float, longest: float) -> Floats:
    strokes = rng.uniform((0.1, 0.1, shortest, 0, 0), (0.9, 0.9, longest, 1, math.pi), (*shape, 5))
    # From stubby to twelve times as long as wide, for edges, hair and branches.
    strokes[..., 3] = np.maximum(strokes[..., 2] / MIN_ELONGATION * 0.14 ** strokes[..., 3], 1.3 / PATCH)
    return completed(strokes)


def harvest(files: list[Path], rng: np.random.Generator) -> Pixels:
    """Paint a crop of each file and keep some of the patches that each pass asked about: (N, 2, 3, 32, 32)."""
    kept = []
    blind = random_proposer(rng)

    def record(target: Floats, canvas: Floats) -> tuple[Floats, Floats]:
        some = rng.permutation(len(target))[:_KEPT_PER_PASS]
        kept.append(np.rint(255 * np.stack([target[some], canvas[some]], 1).clip(0, 1)).astype(np.uint8))
        return blind(target, canvas)

    for file in files:
        picture = on_paper(file) / np.float32(255)
        side = round(min(picture.shape[:2]) * rng.uniform(0.5, 1))
        top, left = (rng.integers(size - side + 1) for size in picture.shape[:2])
        crop = cv2.resize(picture[top : top + side, left : left + side], (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        # Drawings lack the grain of photographs.
        grain = cv2.GaussianBlur(rng.standard_normal((_SIDE, _SIDE), np.float32), (0, 0), rng.uniform(0.5, 1.5))
        target, limits = (crop + rng.uniform(0, 0.06) * grain[..., None]).clip(0, 1), rectangles(grain.shape)
        fitter = StrokeFitter(target, np.ones(grain.shape), limits._replace(curved=True))
        fitter.strokes = ground(_SIDE, _SIDE, count := int(rng.integers(400, 1200)), rng)
        for _ in plan(fitter, count, record, rng):
            pass
    return np.concatenate(kept)


def augmented(patches: Pixels, rng: np.random.Generator, count: int) -> Pixels:
    """A random batch, under one of the square's eight symmetries and with its channels shuffled."""
    batch = np.rot90(patches[rng.integers(len(patches), size=count)], int(rng.integers(4)), axes=(3, 4))
    return np.ascontiguousarray(batch[:, :, rng.permutation(3), :, :: rng.choice([1, -1])])
