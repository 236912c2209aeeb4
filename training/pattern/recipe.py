"""How the motif filter is trained: on fresh ornaments from the sampler, half of them photographed."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from core.arrays import Floats, Pixels
from core.media.picture import Picture
from core.media.pixels import to_bytes
from core.pattern.motif import Motif, affine, library
from core.threads import parallel_map
from training.pattern import sampler
from training.pattern.network import STRIDE, MotifFilter
from training.recipe import Recipe

_SIDE, _BATCH = 96, 32
_VALIDATION_SEED = 2**40
"""Training never draws it, since its seeds are lists."""


class FilterRecipe(Recipe):
    """Multi-label classification, of each cell and of the whole."""

    name = "pattern"
    datasets = ()
    outputs = ("presence", "cells")
    free_axes = (0, 2, 3)
    learning_rate = 4e-3

    def __init__(self) -> None:
        self._numbers = {motif: number for number, motif in enumerate(library())}
        self.network = MotifFilter(len(library())).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def prepare(self, data: Path, cache: Path) -> None:
        """Make the validation set, with resvg, and some look-alikes that must be rejected."""
        rng = np.random.default_rng(_VALIDATION_SEED)
        self._strangers = [_recoloured(motif, rng) for motif in library()]
        ornaments = [sampler.sample(library(), rng, 256) for _ in range(160)]
        pictures = [sampler.drawn_by_resvg(ornament) for ornament in ornaments]
        self._pictures = np.stack([sampler.photographed(p, rng) if n % 2 else p for n, p in enumerate(pictures)])
        self._truth = np.array([[motif in ornament.motifs for motif in library()] for ornament in ornaments])

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Binary cross-entropy. A motif of which only a sliver shows counts neither way for the whole picture."""
        pictures, shares = (
            np.stack(part) for part in zip(*parallel_map(self._example, rng.spawn(_BATCH)), strict=True)
        )
        with self.fast_arithmetic():
            presence, cells = self.network(self._tensor(pictures))
        covered = torch.from_numpy(shares).to(self.device)
        area = covered.sum((2, 3))
        entropy = functional.binary_cross_entropy_with_logits
        return {
            "cells": 30 * entropy(cells, (2 * covered).clamp(max=1)),
            "presence": 10 * entropy(presence, (area > 0).float(), ((area == 0) | (area > 3)).float()),
        }

    def validate(self) -> dict[str, float]:
        """Precision and recall over whole pictures."""
        batches = np.split(self._pictures, 10)
        said = np.concatenate([self.network(self._tensor(batch))[0].cpu().numpy() for batch in batches]) > 0
        right = (said & self._truth).sum()
        return {"precision": float(right / max(1, said.sum())), "recall": float(right / self._truth.sum())}

    def sheet(self) -> Pixels:
        """Pictures over a map of the likeliest motif in each cell."""
        confidence, best = self.network(self._tensor(self._pictures[:6]))[1].sigmoid().cpu().max(1)
        colours = np.random.default_rng(0).random((len(library()), 3))[best] * confidence.numpy()[..., None]
        return np.vstack(
            [np.hstack(self._pictures[:6]), to_bytes(np.hstack(colours.repeat(STRIDE, 1).repeat(STRIDE, 2)))]
        )

    def example(self) -> dict[str, Tensor]:
        """Validation pictures."""
        return {"picture": self._tensor(self._pictures[:4, :192]).contiguous()}

    def _tensor(self, pictures: Pixels) -> Tensor:
        return torch.from_numpy(pictures).to(self.device).permute(0, 3, 1, 2) / 255

    def _example(self, rng: np.random.Generator) -> tuple[Pixels, Floats]:
        """A window on an ornament, and the share of each cell that each motif covers."""
        count = int(rng.choice([1, 4, 9, 16, 25, 36], p=[0.06, 0.24, 0.34, 0.22, 0.1, 0.04]))
        ornament = sampler.sample([*library(), *rng.choice(np.array(self._strangers), 12)], rng, _SIDE, count)
        if rng.random() < 0.3:
            shrink = affine(np.eye(2) * rng.uniform(0.6, 1) * np.exp(rng.uniform(-0.15, 0.15, 2)))
            ornament = replace(ornament, matrices=[matrix @ shrink for matrix in ornament.matrices])
        ground = rng.choice([ornament.background, ornament.background[:1].round().repeat(3)], p=[0.85, 0.15])
        canvas, owners = np.full((_SIDE, _SIDE, 3), ground, np.float32), np.full((_SIDE, _SIDE), -1)
        for motif, matrix in zip(ornament.motifs, ornament.matrices, strict=True):
            size = np.sqrt(abs(np.linalg.det(matrix)))
            texture = motif.texture(1.3 * size)
            (left, top), (right, bottom) = (matrix[:2, 2] + [[-0.8 * size], [0.8 * size]]).clip(0, _SIDE).astype(int)
            to_box = affine(np.eye(2), (-left - 0.5, -top - 0.5)) @ matrix @ motif.from_texels(texture)
            sprite, box = (
                cv2.warpAffine(texture, to_box[:2], (right - left, bottom - top)),
                np.s_[top:bottom, left:right],
            )
            canvas[box] += sprite[..., :3] - canvas[box] * sprite[..., 3:]
            owners[box][sprite[..., 3] > 0.5] = self._numbers.get(motif, -1)
        shares = np.zeros((len(library()), _SIDE // STRIDE, _SIDE // STRIDE), np.float32)
        for number in {self._numbers[motif] for motif in ornament.motifs if motif in self._numbers}:
            shares[number] = cv2.resize(
                (owners == number).astype(np.float32), shares.shape[1:], interpolation=cv2.INTER_AREA
            )
        pixels = to_bytes(canvas)
        return sampler.photographed(pixels, rng, blur=0.9) if rng.random() < 0.55 else pixels, shares


def _recoloured(motif: Motif, rng: np.random.Generator) -> Motif:
    """The same shape in colours that no built-in motif has."""
    pixels = motif.picture.pixels((128, 128)).copy()
    pixels[..., :3] = 255 - pixels[..., rng.permutation(3)]
    return Motif(f"not-{motif.id}", Picture(motif.id, Image.fromarray(pixels)), (0, 0, 128, 128))
