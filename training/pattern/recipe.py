"""How the motif filter is trained: on fresh ornaments from the sampler, half of them photographed."""

import math
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from core.media.picture import Picture
from core.media.pixels import to_bytes
from core.pattern.matching.search import size_of
from core.pattern.matching.shortlist import RAW_THRESHOLD
from core.pattern.motif import Motif, affine, library
from core.system.arrays import Floats, Pixels
from core.system.threads import parallel_map
from training.pattern import sampler
from training.pattern.network import STRIDE, MotifFilter
from training.recipe import Graph, Recipe

_SIDE, _BATCH = 96, 32
_VALIDATION_SEED = 2**40
"""Training never draws it, since its seeds are lists."""


class FilterRecipe(Recipe):
    """Multi-label classification, of each cell and of the whole."""

    name = "pattern"
    datasets = ()
    learning_rate = 2.5e-3

    def __init__(self) -> None:
        self._numbers = {motif: number for number, motif in enumerate(library())}
        self.network = MotifFilter(len(library())).to(memory_format=torch.channels_last)

    def prepare(self, data: Path, cache: Path) -> None:
        """Make the validation set, with resvg, and some look-alikes that must be rejected."""
        rng = np.random.default_rng(_VALIDATION_SEED)
        self._strangers = [_recoloured(motif, rng) for motif in library()]
        ornaments = [sampler.sample(library(), rng, 256) for _ in range(160)]
        pictures = [sampler.drawn_by_resvg(ornament) for ornament in ornaments]
        self._pictures = np.stack([sampler.photographed(p, rng) if n % 2 else p for n, p in enumerate(pictures)])
        self._truth = np.array([[motif in ornament.motifs for motif in library()] for ornament in ornaments])

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Binary cross-entropy. The last third sees what the tool sees, and pays dearly for each false alarm."""
        late = progress > 0.69
        side = _SIDE * (2 if late and rng.random() < 0.5 else 1)
        examples = parallel_map(partial(self._example, side, late), rng.spawn(_BATCH * _SIDE**2 // side**2))
        pictures, *maps = (np.stack(part) for part in zip(*examples, strict=True))
        with self.fast_arithmetic():
            presence, cells = self.network(self._tensor(pictures))
        clear, glimpsed = (torch.from_numpy(shares).to(self.device) for shares in maps)
        present, absent = clear.sum((2, 3)) > 0, (clear + glimpsed).sum((2, 3)) == 0
        entropy = functional.binary_cross_entropy_with_logits
        return {
            "cells": 30 * entropy(cells, (2 * clear).clamp(max=1), (glimpsed == 0).float()),
            "presence": 10 * entropy(presence, present.float(), present + absent * (12.0 if late else 1.0)),
        }

    def validate(self) -> dict[str, float]:
        """Precision and recall over whole pictures, at the threshold that the tool uses."""
        batches = np.split(self._pictures, 10)
        said = np.concatenate([self.network(self._tensor(batch))[0].cpu().numpy() for batch in batches]) > RAW_THRESHOLD
        right = (said & self._truth).sum()
        return {"precision": float(right / max(1, said.sum())), "recall": float(right / self._truth.sum())}

    def sheet(self) -> Pixels:
        """Pictures over a map of the likeliest motif in each cell."""
        confidence, best = self.network(self._tensor(self._pictures[:6]))[1].sigmoid().cpu().max(1)
        colours = np.random.default_rng(0).random((len(library()), 3))[best] * confidence.numpy()[..., None]
        return np.vstack(
            [np.hstack(list(self._pictures[:6])), to_bytes(np.hstack(colours.repeat(STRIDE, 1).repeat(STRIDE, 2)))]
        )

    def graphs(self) -> list[Graph]:
        """Validation pictures."""
        picture = self._tensor(self._pictures[:4, :192]).contiguous()
        return [Graph({"picture": picture}, ("presence", "cells"), (0, 2, 3))]

    def _tensor(self, pictures: Pixels) -> Tensor:
        return torch.from_numpy(pictures).to(self.device).permute(0, 3, 1, 2) / 255

    def _example(self, side: int, any_zoom: bool, rng: np.random.Generator) -> tuple[Pixels, Floats, Floats]:
        """A window on an ornament, and each motif's share of each cell: from copies that show well, and from glimpses.

        Motifs share parts, so a glimpse counts neither for its motif nor against it.
        """
        whole = round(2 ** rng.uniform(math.log2(side), 9.1)) if any_zoom else side
        count = int(rng.choice(sampler.COUNTS if whole > 130 else (4, *sampler.COUNTS[:4])))
        ornament = sampler.sample([*library(), *rng.choice(np.array(self._strangers), 12)], rng, whole, count)
        shrink = rng.uniform(0.6, 1) * np.exp(rng.uniform(-0.15, 0.15, 2)) if rng.random() < 0.3 else np.ones(2)
        to_window = affine(np.eye(2), -rng.uniform(0, whole - side, 2))
        ground = rng.choice([ornament.background, ornament.background[:1].round().repeat(3)], p=[0.85, 0.15])
        canvas, owners = np.full((side, side, 3), ground, np.float32), np.full((side, side), -1)
        areas = {}
        for copy, (motif, placed) in enumerate(zip(ornament.motifs, ornament.matrices, strict=True)):
            matrix = to_window @ placed @ affine(np.diag(shrink))
            size = size_of(matrix)
            (left, top), (right, bottom) = (matrix[:2, 2] + [[-0.8 * size], [0.8 * size]]).clip(0, side).astype(int)
            if left < right and top < bottom:
                texture, box = motif.texture(1.3 * size), np.s_[top:bottom, left:right]
                to_box = affine(np.eye(2), (-left - 0.5, -top - 0.5)) @ matrix @ motif.from_texels(texture)
                sprite = cv2.warpAffine(texture, to_box[:2], (right - left, bottom - top))
                canvas[box] += sprite[..., :3] - canvas[box] * sprite[..., 3:]
                owners[box][sprite[..., 3] > 0.5] = copy
                areas[copy] = motif.texture(32)[..., 3].sum() * (size / 32) ** 2
        shares = np.zeros((2, len(library()), side // STRIDE, side // STRIDE), np.float32)
        for copy, area in areas.items():
            if (number := self._numbers.get(ornament.motifs[copy])) is not None:
                shown = cv2.resize((owners == copy).astype(np.float32), shares.shape[2:], interpolation=cv2.INTER_AREA)
                shares[int(shown.sum() * STRIDE**2 < max(0.45 * area, 130)), number] += shown
        pixels = to_bytes(canvas)
        return sampler.photographed(pixels, rng, blur=1.1) if rng.random() < 0.55 else pixels, shares[0], shares[1]


def _recoloured(motif: Motif, rng: np.random.Generator) -> Motif:
    """The same shape in colours that no built-in motif has."""
    pixels = motif.picture.pixels((128, 128)).copy()
    pixels[..., :3] = 255 - pixels[..., rng.permutation(3)]
    return Motif(f"not-{motif.id}", Picture(motif.id, Image.fromarray(pixels)), (0, 0, 128, 128))
