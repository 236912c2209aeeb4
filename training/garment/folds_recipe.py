"""How the cloth generator is trained: as a rectified flow from noise to the shading of photos."""

from pathlib import Path

import joblib
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.garment.folds import sampled
from core.garment.frame import COARSE, MATERIALS, SHADING_SCALE, TRAITS
from core.media.pixels import to_bytes
from core.system.arrays import Floats, Pixels
from core.system.threads import budget
from training.garment.generator import Generator
from training.garment.pairs import LEVELS, materials_of, pairs_of, plainness
from training.recipe import Graph, Recipe

_LEAST_PLAIN, _PAIRS_EACH = 0.3, 6
_USUAL = np.array([-1.66, -2.36, -4.39, 0.1, 0.4, 1.9, 0], np.float32)
_SPREAD = np.array([0.35, 0.17, 0.47, 0.51, 0.22, 0.9, 0.4], np.float32)
"""Of each trait, over the clothing dataset."""


def _all_pairs(plain: dict[Path, float]) -> tuple[Pixels, Floats]:
    made = joblib.Parallel(budget())(joblib.delayed(pairs_of)(*each, _PAIRS_EACH) for each in plain.items())
    return np.stack([pairs for pairs, _ in made]), np.stack([traits for _, traits in made])


class FoldsRecipe(Recipe):
    """Flow matching (Liu et al., 2023)."""

    name = "folds"
    datasets = ("garments",)
    learning_rate = 4e-3
    muon = True

    def __init__(self) -> None:
        self.network: Generator = Generator()

    def prepare(self, data: Path, cache: Path) -> None:
        """Every 32nd plain garment is kept for validation, and is trained on only where there is no other."""
        plain = plainness(data / "garments")
        files = [file for file in sorted((data / "garments/train").iterdir()) if plain.get(file, 1) > _LEAST_PLAIN]
        pairs, traits = joblib.Memory(cache, verbose=0).cache(_all_pairs)({file: plain.get(file, 1) for file in files})
        materials = materials_of(files)
        given = np.dstack([(traits - _USUAL) / _SPREAD, materials[:, None].repeat(_PAIRS_EACH, 1)])
        self._pairs, self._traits = (torch.from_numpy(each).to(self.device) for each in (pairs, given))
        self._held = np.arange(0, len(files), 32)
        # Flawed photos are drawn less often, and rare materials more.
        flaws = np.exp(traits[:, 0, TRAITS.index("flaws")].astype(float))
        odds = (materials.sum(0) @ materials.T + 30) ** -0.15 / (1 + (flaws / 1.3) ** 3)
        odds[self._held] *= 1e-9
        self._odds = odds / odds.sum()

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Most of the effort goes where there is much noise, since that is where folds are placed."""
        chance = torch.Generator(self.device).manual_seed(int(rng.integers(1 << 62)))
        size = 256 if self.device.type == "cuda" else 16
        chosen = rng.choice(len(self._odds), size, p=self._odds), rng.integers(_PAIRS_EACH, size=size)
        pairs, traits = self._pairs[chosen], self._traits[chosen]
        pairs[::2] = pairs[::2].flip(-1)
        # Blurred traits cannot name one photo, and a material is sometimes left unsaid.
        traits[:, : len(TRAITS)] += 0.35 * torch.randn(size, len(TRAITS), generator=chance, device=self.device)
        traits[:, len(TRAITS) :] *= torch.rand(size, 1, generator=chance, device=self.device) > 0.2
        # Each batch spans all levels of noise, which steadies it.
        ranks = torch.tensor((np.arange(size) + rng.uniform(0.01, 0.99, size)) / size, dtype=torch.float32)
        time = (0.8 + 0.9 * torch.special.ndtri(ranks)).sigmoid().mul(1.04).clamp(max=1).to(self.device)[:, None]
        noise = torch.randn(size, 1, COARSE, COARSE, generator=chance, device=self.device)
        with self.fast_arithmetic():
            return {"flow": self._error(pairs, traits, time, noise)}

    def validate(self) -> dict[str, float]:
        """The flow's error; and the generator's contrast, over the photos', in folds and in fine detail."""
        pairs, traits = self._pairs[self._held, 0], self._traits[self._held, 0]
        noise, (cut, real) = self._noise(len(pairs)), _unpacked(pairs)
        errors = [self._error(pairs, traits, torch.full_like(traits[:, :1], time), noise) for time in (0.5, 0.7, 0.85)]
        made = self._sampled(noise, cut, traits)

        def contrast(side: int) -> float:
            ours, theirs = ((each - functional.avg_pool2d(each, side, 1, side // 2)).square() for each in (made, real))
            return (_masked_mean(ours, cut) / _masked_mean(theirs, cut)).sqrt().item()

        flow_error = torch.stack(errors).mean().item()
        return {"flow_error": flow_error, "fold_contrast": contrast(11), "fine_contrast": contrast(3)}

    def sheet(self) -> Pixels:
        """Rows of cuts, photos' shading, and the generator's."""
        held = self._held[::5][:12]
        cut, real = _unpacked(self._pairs[held, 0])
        made = self._sampled(self._noise(len(cut)), cut, self._traits[held, 0])
        rows = [0.8 - cut[:, 1:], *(0.55 * (1.5 * SHADING_SCALE * each).exp() for each in (real, made))]
        grid = torch.where(cut[:, :1] > 0, torch.stack(rows), 1)[:, :, 0]
        return to_bytes(grid.transpose(1, 2).flatten(2).flatten(0, 1).cpu().numpy())

    def graphs(self) -> list[Graph]:
        """One."""
        square, traits = (COARSE, COARSE), len(TRAITS) + len(MATERIALS)
        shapes = {"noisy": (1, *square), "cut": (2, *square), "traits": (traits,), "time": (1,)}
        return [Graph({name: torch.rand(3, *shape) for name, shape in shapes.items()}, ("shading",))]

    def _error(self, pairs: Tensor, traits: Tensor, time: Tensor, noise: Tensor) -> Tensor:
        cut, real = _unpacked(pairs)
        (guess,) = self.network(torch.lerp(real, noise, time[..., None, None]), cut, traits, time)
        return _masked_mean((guess - real).square() / time[..., None, None] ** 3, cut)

    def _noise(self, count: int) -> Tensor:
        return torch.randn(count, 1, COARSE, COARSE, generator=torch.Generator().manual_seed(0)).to(self.device)

    def _sampled(self, noise: Tensor, cut: Tensor, traits: Tensor) -> Tensor:
        def denoised(noisy: Floats, time: float) -> Floats:
            times = torch.full_like(traits[:, :1], time)
            return self.network(torch.tensor(noisy).to(noise), cut, traits, times)[0].cpu().numpy()

        return torch.tensor(sampled(denoised, noise.cpu().numpy())).to(noise)


def _unpacked(pairs: Tensor) -> tuple[Tensor, Tensor]:
    cut = pairs[:, :2] / 255
    return cut, (pairs[:, 2:] - 128.0) / (LEVELS * SHADING_SCALE) * cut[:, :1]


def _masked_mean(values: Tensor, cut: Tensor) -> Tensor:
    return (values * cut[:, :1]).sum() / cut[:, :1].sum()
