"""How the screener is trained: to give each colour its customary weave, evenly over an area."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.manga.art import without_lines
from core.manga.screens import CODES
from core.manga.swatches import LAB_SCALE
from core.media.pixels import from_lab, resized, to_bytes
from core.system.arrays import Floats, Ints, Pixels
from training.data import Arrays, on_paper, remembered, split
from training.manga.translators import Translators
from training.recipe import Graph, Recipe

_BATCH, _SIDE = 24, 64
# Where each sector of hue ends, and its weave. Skin and grey take plain dots, leaves sand, and sky level lines.
_SECTORS = np.array([12, 42, 80, 102, 122, 165, 215, 285, 322, 361])
_BY_HUE = np.array([7, 6, 0, 1, 4, 8, 9, 2, 5, 7, 0])
_GREY = 9


class TranslatorRecipe(Recipe):
    """From colour to the map's weave."""

    name = "screenstyle"
    datasets = ("comics", "illustrations")
    learning_rate = 3e-3
    muon = True

    def __init__(self) -> None:
        self.network: Translators = Translators()

    def prepare(self, data: Path, cache: Path) -> None:
        """Small copies of the art, without its lines."""
        self._crops = remembered(cache / "crops.npz", lambda: _crops_of(data))

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """One batch."""
        logits, weaves = self._tried(self._crops["train"][rng.integers(len(self._crops["train"]), size=_BATCH)])
        code = torch.einsum("nkhw,kc->nchw", logits.softmax(1), logits.new_tensor(CODES))
        return {
            "custom": functional.cross_entropy(logits, weaves),
            "even": code.diff(dim=2).abs().mean() + code.diff(dim=3).abs().mean(),
        }

    def validate(self) -> dict[str, float]:
        """How often it gives the customary weave."""
        logits, weaves = self._tried(self._crops["validation"])
        return {"weave_accuracy": (logits.argmax(1) == weaves).float().mean().item()}

    def sheet(self) -> Pixels:
        """Art, over its weaves as hues."""
        crops = self._crops["validation"][::9][:12]
        codes = CODES[self._tried(crops)[0].argmax(1).cpu().numpy()]
        shown = np.concatenate([crops[..., :1], 30 * codes + 15], -1)
        return to_bytes(from_lab(np.vstack([np.hstack(list(crops)), np.hstack(list(shown))])))

    def graphs(self) -> list[Graph]:
        """It takes any size."""
        return [Graph({"colour": torch.rand(3, 3, 32, 24)}, ("logits",), (0, 2, 3), "screener")]

    def _tried(self, crops: Floats) -> tuple[Tensor, Tensor]:
        colour = torch.from_numpy(crops / LAB_SCALE).to(self.device).permute(0, 3, 1, 2)
        return self.network.screener(colour)[0], torch.from_numpy(_customary_weave(crops)).to(self.device)


def _customary_weave(colour: Floats) -> Ints:
    hue = np.degrees(np.arctan2(colour[..., 2], colour[..., 1])) % 360
    is_grey = np.hypot(colour[..., 1], colour[..., 2]) < _GREY
    return _BY_HUE[np.where(is_grey, len(_SECTORS), np.searchsorted(_SECTORS, hue))]


def _crops_of(data: Path) -> Arrays:
    parts = zip(("train", "validation"), split(data / "comics"), split(data / "illustrations"), strict=True)
    return {
        name: np.stack(
            [resized(without_lines(resized(on_paper(file), (256, 256))), (_SIDE, _SIDE)) for file in (*comics, *others)]
        )
        for name, comics, others in parts
    }
