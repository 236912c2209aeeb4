"""How the palette model is trained: it learns what each swatch adds to CLIP's embedding of a picture."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from core.edit.clip import load_clip
from core.edit.flat.palette import SWATCHES
from core.edit.spec import CLIP_FILE
from core.media.pixels import to_bytes
from core.models import hub
from core.system.arrays import Pixels
from core.system.threads import parallel_map
from core.tool import finish
from training.recipe import Graph, Recipe

_SIDE, _EMBEDDING, _BATCH, _HELD = 160, 512, 24, 48
_SHARES = (0.4, 0.3, 0.3)
_PROMPTS = ("autumn", "the deep ocean", "Halloween", "neon lights", "coffee", "a nursery", "Christmas", "a desert")


class _Palette(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(torch.zeros(len(SWATCHES), _EMBEDDING))

    def forward(self, direction: Tensor) -> tuple[Tensor]:
        """How far each swatch moves a picture that way."""
        return (direction @ self.embeddings.T,)


class PaletteRecipe(Recipe):
    """Linear regression, from the shares of three swatches in a picture of blobs to its embedding."""

    name = "palette"
    datasets = ()
    learning_rate = 2.5e-3

    def __init__(self) -> None:
        self.network: _Palette = _Palette()

    def prepare(self, data: Path, cache: Path) -> None:
        """Pictures are drawn as they are needed."""
        self._clip = load_clip(finish(hub.fetch(*CLIP_FILE, "CLIP")))
        self._held = self._batch(np.random.default_rng(1 << 40), _HELD)

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """One fresh batch."""
        return {"embedding": self._error(*self._batch(rng, _BATCH))}

    def validate(self) -> dict[str, float]:
        """The rest of the variance is the blobs' shapes, and what colours mean only together."""
        return {"explained": 1 - (self._error(*self._held) / self._held[1].square().sum(1).mean()).item()}

    def sheet(self) -> Pixels:
        """A row for each of a few prompts: its eight likeliest swatches."""
        directions = torch.stack([self._clip.text(prompt) - self._clip.text("photo") for prompt in _PROMPTS])
        best = self.network(directions.to(self.device))[0].topk(8).indices.cpu()
        return to_bytes(SWATCHES[best].repeat(40, 0).repeat(40, 1))

    def graphs(self) -> list[Graph]:
        """One."""
        return [Graph({"direction": torch.randn(2, _EMBEDDING)}, ("affinities",))]

    def _error(self, shares: Tensor, embeddings: Tensor) -> Tensor:
        return (shares.to(self.device) @ self.network.embeddings - embeddings.to(self.device)).square().sum(1).mean()

    def _batch(self, rng: np.random.Generator, count: int) -> tuple[Tensor, Tensor]:
        """Shares and embeddings, both less their means."""
        chosen = np.resize(rng.permutation(len(SWATCHES)), (count, len(_SHARES)))
        pictures = []
        for swatches in chosen:
            noise = rng.random((rng.integers(4, 10),) * 2)
            field = cv2.resize(noise, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
            pictures.append(SWATCHES[swatches][np.digitize(field, np.quantile(field, np.cumsum(_SHARES[:-1])))])
        views = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).to(self._clip.to_device())
        embeddings = torch.cat(parallel_map(self._clip.images, views.split(6)))
        shares = torch.tensor(np.array([np.bincount(each, _SHARES, len(SWATCHES)) for each in chosen])).float()
        return shares - shares.mean(0), embeddings - embeddings.mean(0)
