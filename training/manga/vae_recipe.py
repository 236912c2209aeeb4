"""How the ScreenVAE is trained, on pages whose truth is known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from core.manga import screens
from core.manga.screens import CODES, WEAVES
from core.media.pixels import to_bytes
from core.system.arrays import Pixels
from training.critic import PatchCritic
from training.data import Arrays, on_paper, remembered, split
from training.layers import doubled, packed
from training.manga import pages
from training.manga.vae import ScreenVae
from training.recipe import Graph, Recipe

_BATCH, _CROP, _DECODED = 12, 128, 48
_PAGES_A_PICTURE = 7


@dataclass(frozen=True)
class _Batch:
    """Darkness and lines at full size, density at a half, and the rest at a quarter."""

    page: Tensor
    lines: Tensor
    density: Tensor
    weave: Tensor
    octave: Tensor
    region: Tensor

    @property
    def legible(self) -> Tensor:
        """Where the kind of tone can be seen at all."""
        density = self.density[:, 0, ::2, ::2]
        bare = functional.avg_pool2d(self.lines, 4)[:, 0] < 0.7
        return (self.weave != pages.UNKNOWN) & (density > 0.04) & (density < 0.93) & bare


class ScreenVaeRecipe(Recipe):
    """The paper's four losses, and the direct ones that synthetic pages allow."""

    name = "screenvae"
    datasets = ("comics", "illustrations", "screentones")
    learning_rate = 4e-3
    muon = True

    def __init__(self) -> None:
        self.network: ScreenVae = ScreenVae()
        self.critic: PatchCritic = PatchCritic(1, 16, 32, 48, 64)
        tiles = (screens.tile(weave.kind, weave.angle, screens.snapped(weave, screens.PITCH)) for weave in WEAVES)
        self._bank = torch.from_numpy(np.stack([tile[:_DECODED, :_DECODED] for tile in tiles]) / np.float32(255))

    def prepare(self, data: Path, cache: Path) -> None:
        """Synthesise the pages."""
        self._pages = remembered(cache / "pages.npz", lambda: _synthesise(data))

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """One batch, on paper and in ink of varied greys."""
        top, left = 4 * rng.integers((pages.SIDE - _CROP) // 4 + 1, size=2)
        batch = self._batch("train", rng.integers(len(self._pages["train"]), size=_BATCH), top, left, _CROP)
        noise = torch.Generator(self.device).manual_seed(int(rng.integers(2**62)))
        paper, fade, grain = torch.rand(3, _BATCH, 1, 1, 1, generator=noise, device=self.device) ** 4
        page = 0.06 * paper + (1 - 0.06 * paper - 0.15 * fade) * batch.page
        page = page + 0.08 * grain * (torch.rand(page.shape, generator=noise, device=self.device) - 0.5)
        with self.fast_arithmetic():
            gate, density, mean, log_variance = self.network.encoder(packed(page.clamp(0, 1)))
        code = mean + (log_variance / 2).exp() * torch.randn(mean.shape, generator=noise, device=self.device)
        (logits,) = self.network.decoder(code.permute(0, 2, 3, 1))
        legible = batch.legible.float()
        legible /= legible.sum() + 100
        weave = batch.weave.clamp(max=len(WEAVES) - 1)
        anchor = torch.cat([torch.from_numpy(CODES).to(self.device)[weave], batch.octave[..., None]], -1)
        share = (batch.lines / (batch.page + 1e-3)).clamp(0, 1)
        visible = 1.1 - functional.avg_pool2d(batch.lines, 2)
        error = density - batch.density
        decoded, truth = self._decoded(density, logits.softmax(-1)), self._rescreened(batch, logits)
        with self.fast_arithmetic():
            fooling, judging = self.critic.contest(truth - 0.5, decoded - 0.5)
        return {
            "lines": 4 * functional.binary_cross_entropy_with_logits(gate, share, batch.page + 0.01),
            "density": 6 * (visible * error.abs()).mean(),
            # What is left of the tone shows as ripple long before it shows as error.
            "ripple": 4 * (error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()),
            "weave": 0.25
            * (legible * functional.cross_entropy(logits.permute(0, 3, 1, 2), weave, reduction="none")).sum(),
            "anchor": 0.15 * (legible * (mean.permute(0, 2, 3, 1) - anchor).abs().sum(-1)).sum(),
            "superpixel": 0.1 * _spread_in_regions(mean, batch.region, legible),
            "kl": 0.001 * (mean.square() + log_variance.exp() - log_variance - 1).mean(),
            "reconstruction": 0.3 * functional.mse_loss(decoded, truth),
            "adversarial": 0.005 * fooling,
            "critic": judging,
        }

    def validate(self) -> dict[str, float]:
        """Mean errors of lines and density, and the share of legible tone whose weave is right."""
        batch = self._batch("validation", np.arange(len(self._pages["validation"]))[:160], 0, 0, pages.SIDE)
        lines, density, code, logits = self._encode(batch)
        bare = functional.avg_pool2d(batch.lines, 2) < 0.5
        return {
            "line_error": (lines - batch.lines).abs().mean().item(),
            "density_error": (density - batch.density).abs()[bare].mean().item(),
            "weave_accuracy": (logits.argmax(-1) == batch.weave)[batch.legible].float().mean().item(),
            "pitch_error_octaves": (code[:, 2] - batch.octave).abs()[batch.legible].mean().item(),
        }

    def sheet(self) -> Pixels:
        """Rows of page, lines, flat tone and code."""
        batch = self._batch("validation", np.arange(len(self._pages["validation"]))[::7][:8], 0, 0, pages.SIDE)
        lines, density, code, _ = self._encode(batch)
        rows = [1 - batch.page, 1 - lines, 1 - doubled(density), 0.5 + doubled(doubled(code)) / 4]
        grid = torch.stack([row.expand(-1, 3, -1, -1) for row in rows]).permute(0, 3, 1, 4, 2)
        return to_bytes(grid.flatten(2, 3).flatten(0, 1).cpu().numpy())

    def graphs(self) -> list[Graph]:
        """The encoder takes any size that is a multiple of 8."""
        page = torch.from_numpy(self._pages["validation"][:3, :1, :, :160] / np.float32(255))
        return [
            Graph({"darkness": page}, ("gate", "density", "code", "log_variance"), (0, 2, 3), "encoder"),
            Graph({"code": torch.linspace(-2, 2, 24).view(8, 3)}, ("logits",), part="decoder"),
        ]

    def _batch(self, part: str, chosen: np.ndarray, top: int, left: int, side: int) -> _Batch:
        full = self._pages[part][chosen, :, top : top + side, left : left + side]
        half = self._pages[f"{part}_facts"][chosen, :, top // 2 : (top + side) // 2, left // 2 : (left + side) // 2]
        page, lines = (torch.from_numpy(full).to(self.device) / 255).split(1, 1)
        facts = torch.from_numpy(half).to(self.device)
        weave, pitch, region = facts[:, 1:, ::2, ::2].long().unbind(1)
        return _Batch(page, lines, facts[:, :1] / 255, weave, (pitch - 128) / pages.PITCH_STEPS, region)

    def _encode(self, batch: _Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        gate, density, code, _ = self.network.encoder(packed(batch.page))
        return batch.page * gate.sigmoid(), density.clamp(0, 1), code, *self.network.decoder(code.permute(0, 2, 3, 1))

    def _decoded(self, density: Tensor, choice: Tensor) -> Tensor:
        """A corner of each page, screened softly so that gradients pass."""
        density = doubled(density[:4, :, : _DECODED // 2, : _DECODED // 2])
        choice = doubled(doubled(choice[:4, : _DECODED // 4, : _DECODED // 4].permute(0, 3, 1, 2)))
        return (choice * (24 * (density - self._bank.to(self.device))).sigmoid()).sum(1, keepdim=True)

    def _rescreened(self, batch: _Batch, logits: Tensor) -> Tensor:
        """The true tone in the bank's phase, which is all that a decoder can be asked for."""
        weave = torch.where(batch.weave == pages.UNKNOWN, logits.argmax(-1), batch.weave)
        return self._decoded(batch.density, functional.one_hot(weave, len(WEAVES)).float())


def _spread_in_regions(code: Tensor, region: Tensor, weight: Tensor) -> Tensor:
    """How far the code strays from its mean in each region."""
    members = functional.one_hot(region.flatten(1), pages.REGIONS).float()
    values, weight = code.flatten(2).mT, weight.flatten(1)[..., None]
    means = members.mT @ (values * weight) / (members.mT @ weight + 1e-9)
    return ((values - members @ means).square() * weight).sum()


def _synthesise(data: Path) -> Arrays:
    rng = np.random.default_rng(0)
    tiles = [
        np.asarray(Image.fromarray(on_paper(file)).convert("L")) for file in sorted(data.glob("screentones/*.png"))
    ]
    comics, illustrations = split(data / "comics"), split(data / "illustrations")
    arrays = {}
    for part, files in (("train", comics[0] * 3 + illustrations[0]), ("validation", comics[1] + illustrations[1])):
        made = [pages.synthesise(rng, art, tiles) for art in map(on_paper, files) for _ in range(_PAGES_A_PICTURE)]
        order = rng.permutation(len(made))
        arrays[part], arrays[f"{part}_facts"] = (np.stack([made[index][side] for index in order]) for side in (0, 1))
    return arrays
