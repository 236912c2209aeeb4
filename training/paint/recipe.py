"""How the stroke predictor is trained: on synthetic strokes first, then mostly on real patches."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.paint.plan import PATCH
from core.system.arrays import Pixels
from training.data import Arrays, remembered, split
from training.paint import patches, render
from training.paint.losses import decision, stroke_losses
from training.paint.network import StrokePredictor
from training.recipe import Graph, Recipe

_BATCH = 64
_SYNTHETIC_UNTIL = 0.1
_CROPS = {"comics": 300, "illustrations": 150, "garments": 100}


class PaintRecipe(Recipe):
    """Self-training as in the paper, then fine-tuning for the error that strokes remove from real pictures."""

    name = "paint"
    datasets = tuple(_CROPS)
    added = ("curve_head.weight",)
    learning_rate = 1.2e-3

    def __init__(self) -> None:
        self.network: StrokePredictor = StrokePredictor()

    def prepare(self, data: Path, cache: Path) -> None:
        """Harvest real patches."""
        arrays = remembered(cache / "patches.npz", lambda: _harvest(data))
        self._train, self._validation = arrays["train"], arrays["validation"][:2048]

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Synthetic batches for the first tenth of training, then one in thirty."""
        if progress < _SYNTHETIC_UNTIL or rng.random() < 0.03:
            weight = 1.0 if progress < _SYNTHETIC_UNTIL else 0.2
            return {name: weight * term for name, term in self._synthetic_losses(rng).items()}
        target, canvas = self._tensors(patches.augmented(self._train, rng, _BATCH))
        strokes, keep = self._predict(target, canvas)
        alpha = render.coverage(strokes, 2.0 - progress)
        gains = render.gains(target, canvas, strokes, alpha)
        # The painter takes only the best few strokes of a patch, and none that doubles for a better one.
        worth = _novelty(alpha.detach(), gains.detach())
        rank = (gains.detach() * worth).argsort(1, descending=True).argsort(1)
        wanted = (gains * worth > 0.4 * gains.amax(1, keepdim=True).clamp(min=0.005)).float()
        return {
            "gain": -6 * (gains * (0.15 + worth * 0.75**rank)).sum(1).mean(),
            "real_keep": 0.5 * functional.binary_cross_entropy_with_logits(keep, wanted),
        }

    def _synthetic_losses(self, rng: np.random.Generator) -> dict[str, Tensor]:
        target, canvas, truth, showing = patches.synthetic(rng, _BATCH, self.device)
        strokes, keep = self._predict(target, canvas)
        painted = render.paint(target, canvas, render.coverage(strokes, 1.5) * decision(keep)[..., None])
        return {"pixel": 10 * functional.l1_loss(painted, target), **stroke_losses(strokes, keep, truth, showing)}

    def validate(self) -> dict[str, float]:
        """The share of a real patch's error that its best stroke removes, and that all kept strokes do."""
        target, canvas = self._tensors(self._validation)
        best, painted = self._paint(target, canvas)
        before, after = ((picture - target).square().sum((1, 2)) + 0.05 for picture in (canvas, painted))
        return {"best_stroke_gain": best.mean().item(), "kept_strokes_gain": (1 - after / before).mean().item()}

    def sheet(self) -> Pixels:
        """Rows of target, canvas, and canvas with the kept strokes."""
        target, canvas = self._tensors(self._validation[:48])
        tiles = torch.stack([target, canvas, self._paint(target, canvas)[1]]).reshape(3, -1, 12, PATCH, PATCH, 3)
        grid = tiles.permute(1, 0, 3, 2, 4, 5).reshape(-1, 12 * PATCH, 3)
        return grid.mul(255).clamp(0, 255).byte().repeat_interleave(3, 0).repeat_interleave(3, 1).cpu().numpy()

    def graphs(self) -> list[Graph]:
        """Real validation patches."""
        target, canvas = torch.from_numpy(self._validation[:8] / np.float32(255)).unbind(1)
        return [Graph({"target": target.contiguous(), "canvas": canvas.contiguous()}, ("strokes", "keep"))]

    def _paint(self, target: Tensor, canvas: Tensor) -> tuple[Tensor, Tensor]:
        strokes, keep = self._predict(target, canvas)
        alpha = render.coverage(strokes)
        best = render.gains(target, canvas, strokes, alpha).amax(1)
        return best, render.paint(target, canvas, alpha * (keep > 0)[..., None])

    def _tensors(self, pairs: Pixels) -> tuple[Tensor, Tensor]:
        flat = torch.from_numpy(pairs).to(self.device).flatten(3).mT.contiguous() / 255
        return flat[:, 0], flat[:, 1]

    def _predict(self, target: Tensor, canvas: Tensor) -> tuple[Tensor, Tensor]:
        pictures = (flat.unflatten(1, (PATCH, PATCH)).permute(0, 3, 1, 2) for flat in (target, canvas))
        with self.fast_arithmetic():
            prediction: tuple[Tensor, Tensor] = self.network(*pictures)
        return prediction


def _harvest(data: Path) -> Arrays:
    rng = np.random.default_rng(0)
    train: list[Path] = []
    held_out: list[Path] = []
    for name, crops in _CROPS.items():
        if name == "garments" and not (data / name).exists():
            continue
        files, kept = split(data / name)
        train += [files[index] for index in rng.integers(len(files), size=min(crops, 4 * len(files)))]
        held_out += kept[:: max(1, len(kept) // 6)]
    return {"train": patches.harvest(train, rng), "validation": rng.permutation(patches.harvest(held_out, rng))}


def _novelty(alpha: Tensor, gains: Tensor) -> Tensor:
    """1 for a stroke that no better one overlaps, down to 0 for one that a better one covers: (N, Q)."""
    overlap = alpha @ alpha.mT / (alpha.square().sum(-1, keepdim=True) + 1e-3)
    return 1 - (overlap * (gains[:, None] > gains[..., None])).amax(-1).clamp(max=1)
