"""How the colouriser is trained: on colour art redrawn as manga, whose colours and parts are known."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.manga.parts import SAME_PAINT, SAMENESS_GAIN, TILE, Part
from core.manga.swatches import SWATCHES
from core.media.pixels import from_lab, resized, to_bytes
from core.models import dino
from core.system.arrays import Pixels
from training.data import Arrays, remembered
from training.dino import Dino
from training.layers import packed
from training.manga.artwork import SOURCES, artworks
from training.manga.colouriser import TOKEN_WIDTH, Colouriser
from training.manga.labelling import label_parts
from training.manga.spreads import SIDE, Spreads
from training.recipe import Graph, Recipe

_BATCH, _POINTS = 4, 320
_STEPS_A_PAIR, _FIRST_PAIRS, _HELD_PAIRS = 2, 48, 32
"""DINOv2 costs several times what a step of the head does, so each pair is kept, and used about eight times."""
_PART_WEIGHTS = {Part.SKIN: 2.0, Part.HAIR: 1.5, Part.EYES: 3.0, Part.OTHER: 0.7}
_NEIGHBOURS = 4
"""In cells. Nearer points would lend their colour too easily."""


class ColouriserRecipe(Recipe):
    """Parts, swatches, and an embedding by which each point can borrow its colour from elsewhere."""

    name = "colouriser"
    datasets = SOURCES
    learning_rate = 4e-3
    muon = True

    def __init__(self) -> None:
        self.network: Colouriser = Colouriser()

    @cached_property
    def _dino(self) -> Dino:
        return Dino(self.device)

    def prepare(self, data: Path, cache: Path) -> None:
        """One group in twelve is kept for validation."""
        pictures, self._cache = list(artworks(data)), cache / "pairs"
        self._cache.mkdir(exist_ok=True)
        parts = remembered(cache / "parts.npz", lambda: label_parts(pictures, self._dino))
        held = set(list(dict.fromkeys((art.source, art.group) for art in pictures))[6::12])
        self._spreads = [
            Spreads([(art, parts[art.name]) for art in pictures if ((art.source, art.group) in held) == is_held])
            for is_held in (False, True)
        ]

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """New pairs come in all through the run, and are drawn more often than old ones."""
        first, count = self.steps_taken.start // _STEPS_A_PAIR, _FIRST_PAIRS + len(self.steps_taken) / _STEPS_A_PAIR
        numbers = first + (count * np.sqrt(rng.random(_BATCH))).astype(int)
        batch = self._batch(numbers.tolist(), held=False)
        grey, tokens, colour, parts = (each.flip(-1) for each in batch) if rng.random() < 0.5 else batch
        with self.fast_arithmetic():
            outputs = self.network(packed(grey), packed(tokens))
        return self._losses(rng, outputs, colour, parts)

    def validate(self) -> dict[str, float]:
        """The losses, and the overlap of the parts that matter most."""
        rng, rows, confusion = np.random.default_rng(0), [], torch.zeros(len(Part) ** 2)
        for start in range(0, _HELD_PAIRS, _BATCH):
            grey, tokens, colour, parts = self._batch(list(range(start, start + _BATCH)), held=True)
            rows.append(self._losses(rng, outputs := self.network(grey, tokens.float()), colour, parts))
            confusion += (parts * len(Part) + outputs[0].argmax(1)).flatten().bincount(minlength=len(confusion)).cpu()
        confusion = confusion.view(len(Part), -1)
        overlap = confusion.diag() / (confusion.sum(0) + confusion.sum(1) - confusion.diag()).clamp(min=1)
        return {f"held_{name}": float(np.mean([row[name].item() for row in rows])) for name in rows[0]} | {
            f"{part.name.lower()}_iou": overlap[part].item()
            for part in (Part.SKIN, Part.HAIR, Part.CLOTHES, Part.PAPER)
        }

    def sheet(self) -> Pixels:
        """Rows of pages, their colours, their parts, the parts found, and the embedding."""
        grey, tokens, colour, parts = self._batch([0, 1, 2, 3], held=True)
        logits, _, embedding = self.network(grey, tokens.float())
        key = np.random.default_rng(3).uniform(0.2, 1, (len(Part), 3)).astype(np.float32)
        rows = [
            np.hstack(list(grey[:, 0, ..., None].expand(-1, -1, -1, 3).cpu().numpy())),
            from_lab(np.hstack(list(colour.permute(0, 2, 3, 1).cpu().numpy()))),
            *(key[np.hstack(list(each.cpu().numpy()))] for each in (parts, logits.argmax(1))),
            np.hstack(list(0.5 + 1.5 * embedding[:, :3].permute(0, 2, 3, 1).cpu().numpy())),
        ]
        return to_bytes(np.vstack([resized(row, (4 * SIDE, SIDE // 2)) for row in rows]))

    def graphs(self) -> list[Graph]:
        """It takes any size that is a multiple of 16."""
        example = {"grey": torch.rand(3, 1, 96, 128), "tokens": torch.randn(3, TOKEN_WIDTH, 6, 8)}
        return [Graph(example, ("parts", "swatches", "embedding"), (0, 2, 3))]

    def _batch(self, numbers: list[int], held: bool) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Grey, tokens, CIELAB and parts. The two pages of a pair follow each other."""
        pairs = [remembered(self._cache / f"{int(held)}-{n}.npz", lambda n=n: self._pair(n, held)) for n in numbers]  # type: ignore[misc]
        grey, tokens, steps, colour, parts = (
            torch.from_numpy(np.concatenate([pair[name] for pair in pairs])).to(self.device)
            for name in ("grey", "tokens", "steps", "colour", "parts")
        )
        return grey[:, None] / 255, (tokens * steps).permute(0, 3, 1, 2), colour.permute(0, 3, 1, 2), parts.long()

    def _pair(self, number: int, held: bool) -> Arrays:
        grey, colour, parts = self._spreads[held].pair(np.random.default_rng([held, number]))
        small = np.stack([resized(page, (TILE * dino.PATCH,) * 2) for page in grey])
        tokens = self._dino(torch.from_numpy(small[:, None]).to(self.device) / 255).cpu()
        steps = tokens.abs().amax((1, 2), keepdim=True) / 127
        coded = (tokens / steps).round().to(torch.int8)
        return {"grey": grey, "tokens": coded.numpy(), "steps": steps.numpy(), "colour": colour, "parts": parts}

    def _losses(
        self, rng: np.random.Generator, outputs: Sequence[Tensor], colour: Tensor, parts: Tensor
    ) -> dict[str, Tensor]:
        logits, swatches, embedding = outputs
        weights = logits.new_tensor([_PART_WEIGHTS.get(part, 1) for part in Part])
        picks = torch.from_numpy(rng.choice(colour[0, 0].numel(), _POINTS, replace=False)).to(self.device)
        coarse = functional.one_hot(parts[:, 1::2, 1::2], len(Part)).permute(0, 3, 1, 2).float()
        swatches, embedding, colour, part = (
            each.flatten(2)[..., picks].mT.reshape(-1, 2 * _POINTS, each.shape[1])
            for each in (swatches, embedding, colour, coarse)
        )
        blank, person = part[..., [Part.PAPER, Part.BACKDROP]].sum(-1), part[..., Part.SKIN : Part.CLOTHES + 1].sum(-1)
        weight = (1 - 0.9 * blank + 1.5 * person) * (colour[..., 0] / 25).clamp(0.3, 1)
        wanted = (-torch.cdist(colour[..., 1:], colour.new_tensor(SWATCHES)[None]).square() / 80).softmax(-1)
        # Light and shade leave a paint the same. Hair and skin are one paint however they shine.
        scale = 1 - part[..., Part.SKIN : Part.HAIR + 1].sum(-1, keepdim=True) * colour.new_tensor([0.6, 0.3, 0.3])
        paint = torch.cat([colour * scale * colour.new_tensor([0.3, 1, 1]), 14 * part], -1)
        alike, cosine = -torch.cdist(paint, paint).square() / 130, embedding @ embedding.mT
        place = torch.stack([picks // coarse.shape[3], picks % coarse.shape[3]], 1).float()
        place = torch.cat([place, place + 1000])
        apart = torch.cdist(place, place)

        def borrowed(gap: float) -> Tensor:
            lenders = (14 * cosine).masked_fill(apart < gap, -1e4).softmax(-1)
            return -(((lenders * alike.exp()).sum(-1) + 0.02).log() * weight).sum() / weight.sum()

        # Things of different parts are told apart by their parts, so the embedding is asked about the others.
        asked = weight[:, None] * weight[..., None] * (0.1 + part @ part.mT)
        same = functional.binary_cross_entropy_with_logits(
            SAMENESS_GAIN * (cosine - SAME_PAINT), (1.5 * alike.exp()).clamp(max=1), asked, reduction="sum"
        )
        return {
            "parts": 2 * functional.cross_entropy(logits, parts, weights, label_smoothing=0.01),
            "swatch": 0.4 * (-(wanted * swatches.log_softmax(-1)).sum(-1) * weight).sum() / weight.sum(),
            "borrowed": 0.5 * (borrowed(_NEIGHBOURS) + borrowed(500)),
            "same": 2 * same / asked.sum(),
        }
