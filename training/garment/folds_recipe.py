"""How the cloth generator is trained: first as a rectified flow, which then teaches it to get there in one step."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import joblib
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.garment.frame import MATERIALS, SHADING_SCALE, SIDE, TRAITS
from core.media.pixels import to_bytes
from core.system.arrays import Pixels
from core.system.threads import budget
from training.critic import PatchCritic
from training.garment.generator import FAKE, GENERATE, REAL, Generator
from training.garment.pairs import LEVELS, materials_of, pairs_of, plainness
from training.recipe import Graph, Recipe

_LEAST_PLAIN = 0.3
_DISTILS_FROM = 0.6
_USUAL, _SPREAD = np.array([[-1.66, -2.36, -4.39, 0.1, 0.4], [0.35, 0.17, 0.47, 0.51, 0.22]], np.float32)
"""Of each trait, over the clothing dataset."""


class FoldsRecipe(Recipe):
    """Flow matching; and later distribution matching (Yin et al., 2024), with an adversary."""

    name = "folds"
    datasets = ("garments",)
    learning_rate = 1.8e-3
    muon = True

    def __init__(self) -> None:
        self.network: Generator = Generator()
        self.critic: PatchCritic = PatchCritic(3, 32, 64, 128, 192)

    @cached_property
    def _compiled(self) -> Callable[..., tuple[Tensor]]:
        return torch.compile(self.network) if self.device.type == "cuda" else self.network

    def prepare(self, data: Path, cache: Path) -> None:
        """Every 32nd plain garment is kept for validation."""
        plain = plainness(data / "garments")
        files = [file for file in sorted((data / "garments/train").iterdir()) if plain.get(file, 1) > _LEAST_PLAIN]
        made = joblib.Parallel(budget())(
            joblib.delayed(pairs_of)(file, plain.get(file, 1), budget() + 4) for file in files
        )
        traits, materials = np.stack([each[1] for each in made]), materials_of(files)
        self._pairs = torch.stack([torch.from_numpy(each[0]).to(self.device) for each in made])
        self._traits = torch.from_numpy(np.hstack([(traits - _USUAL) / _SPREAD, materials])).to(self.device)
        self._held = np.arange(0, len(files), 32)
        # Flawed photos are drawn less often, and rare materials more.
        odds = ((materials.sum(0) @ materials.T) + 30) ** -0.25 / (
            1 + (np.exp(traits[:, TRAITS.index("flaws")]) / 2) ** 3
        )
        odds[self._held] *= 1e-9
        self._odds = odds.astype(float) / odds.astype(float).sum()

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Every pass has one size, so that the network is compiled once."""
        chance = torch.Generator(self.device).manual_seed(int(rng.integers(1 << 62)))
        real, cut, traits = self._batch(rng, chance)

        def noised(shading: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            noise, draws = (
                torch.randn(shape, generator=chance, device=self.device) for shape in (shading.shape, (len(cut), 1))
            )
            time = (0.5 + 1.3 * draws).sigmoid().mul(1.03).clamp(max=1)
            return torch.lerp(shading, noise, time[..., None, None]), time, noise - shading

        def flow(shading: Tensor, role: int) -> Tensor:
            noisy, time, velocity = noised(shading)
            return _masked_mean((self._velocity(noisy, cut, traits, time, role) - velocity).square(), cut)

        if progress < _DISTILS_FROM:
            first = flow(real, REAL)
            real, cut, traits = self._batch(rng, chance)
            return {"flow": (first + flow(real, REAL)) / 2}
        # Dropout would drown the small difference between the two flows.
        for module in self.network.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        made = self._generated(cut, traits, chance)
        noisy, time, _ = noised(made.detach())
        towards_real, towards_fake = (
            (noisy - time[..., None, None] * self._velocity(noisy, cut, traits, time, role)).detach()
            for role in (REAL, FAKE)
        )
        scale = ((made.detach() - towards_real).abs() * cut[:, :1]).sum((1, 2, 3)) / cut[:, 0].sum((1, 2))
        push = (towards_fake - towards_real) / (scale[:, None, None, None] + 0.02)
        with self.fast_arithmetic():
            fooling, judging = self.critic.contest(*(torch.cat([each * cut[:, :1], cut], 1) for each in (real, made)))
        return {
            "flow": flow(real, REAL),
            "own_flow": flow(made.detach(), FAKE),
            "matching": 0.1 * _masked_mean((made - (made - push).detach()).square(), cut),
            "adversarial": 0.004 * fooling,
            "critic": judging,
        }

    def validate(self) -> dict[str, float]:
        """The flow's error; and the generator's contrast, over the photos', in folds and in fine detail."""
        chance = torch.Generator(self.device).manual_seed(0)
        real, cut, traits = self._unpacked(self._pairs[self._held, 0].to(self.device), self._traits[self._held])
        noise, errors = torch.randn(real.shape, generator=chance, device=self.device), []
        for time in (0.3, 0.55, 0.75, 0.9):
            velocity = self._velocity(
                torch.lerp(real, noise, time), cut, traits, torch.full_like(traits[:, :1], time), REAL
            )
            errors.append(_masked_mean((velocity - noise + real).square(), cut).item())
        made = self._generated(cut, traits, chance)

        def contrast(side: int) -> float:
            ours, theirs = ((each - functional.avg_pool2d(each, side, 1, side // 2)).square() for each in (made, real))
            return (_masked_mean(ours, cut) / _masked_mean(theirs, cut)).sqrt().item()

        return {"flow_error": float(np.mean(errors)), "fold_contrast": contrast(21), "fine_contrast": contrast(3)}

    def sheet(self) -> Pixels:
        """Rows of cuts, photos' shading, the flow's in sixteen steps, and the generator's."""
        chance, held = torch.Generator(self.device).manual_seed(0), self._held[:8]
        real, cut, traits = self._unpacked(self._pairs[held, 0].to(self.device), self._traits[held])
        flowed = torch.randn(real.shape, generator=chance, device=self.device)
        for time in np.linspace(1, 0, 17)[:-1]:
            flowed = flowed - self._velocity(flowed, cut, traits, torch.full_like(traits[:, :1], time), REAL) / 16
        rows = [
            0.8 - cut[:, 1:],
            *(0.55 * (SHADING_SCALE * each).exp() for each in (real, flowed, self._generated(cut, traits, chance))),
        ]
        grid = torch.where(cut[:, :1] > 0, torch.stack(rows), 1)[:, :, 0]
        return to_bytes(grid.transpose(1, 2).flatten(2).flatten(0, 1).cpu().numpy())

    def graphs(self) -> list[Graph]:
        """One."""
        shapes = {
            "noisy": (1, SIDE, SIDE),
            "cut": (2, SIDE, SIDE),
            "traits": (len(TRAITS) + len(MATERIALS),),
            "time": (1,),
            "role": (2,),
        }
        return [Graph({name: torch.rand(2, *shape) for name, shape in shapes.items()}, ("velocity",))]

    def _batch(self, rng: np.random.Generator, chance: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        size = 64 if self.device.type == "cuda" else 2
        chosen = rng.choice(len(self._odds), size, p=self._odds)
        traits = self._traits[chosen].clone()
        # Blurred traits cannot name one photo, and a material is sometimes left unsaid.
        traits[:, : len(TRAITS)] += 0.35 * torch.randn(size, len(TRAITS), generator=chance, device=self.device)
        traits[:, len(TRAITS) :] *= torch.rand(size, 1, generator=chance, device=self.device) > 0.2
        return self._unpacked(self._pairs[chosen, rng.integers(self._pairs.shape[1], size=size)], traits)

    def _unpacked(self, pairs: Tensor, traits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cut = pairs[:, 1:] / 255
        return (pairs[:, :1] - 128.0) / (LEVELS * SHADING_SCALE) * cut[:, :1], cut, traits.to(self.device)

    def _velocity(self, noisy: Tensor, cut: Tensor, traits: Tensor, time: Tensor, role: int) -> Tensor:
        noisy = noisy.flatten(1).view(noisy.shape)  # Other strides would compile it again.
        flags = torch.eye(3, device=self.device)[role, 1:].repeat(len(cut), 1)
        with self.fast_arithmetic():
            return (self._compiled if self.network.training else self.network)(noisy, cut, traits, time, flags)[0]

    def _generated(self, cut: Tensor, traits: Tensor, chance: torch.Generator) -> Tensor:
        noise = torch.randn(cut[:, :1].shape, generator=chance, device=self.device)
        return (noise - self._velocity(noise, cut, traits, torch.ones_like(traits[:, :1]), GENERATE)) * cut[:, :1]


def _masked_mean(values: Tensor, cut: Tensor) -> Tensor:
    return (values * cut[:, :1]).sum() / cut[:, :1].sum()
