"""The adversary that several models train against."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from training.layers import packed


class PatchCritic(nn.Module):
    """Scores patches at each of its scales. Spectral norm steadies it at a fraction of a gradient penalty's cost."""

    def __init__(self, *widths: int) -> None:
        """The input's channels, then those after each halving."""
        super().__init__()
        self.stages = nn.ModuleList(spectral_norm(nn.Conv2d(a, b, 4, 2, 1)) for a, b in pairwise(widths))
        self.verdicts = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in widths[2:])

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """One map of scores for each stage after the first."""
        features, scores = functional.leaky_relu(self.stages[0](packed(pictures)), 0.2), []
        for stage, verdict in zip(self.stages[1:], self.verdicts, strict=True):
            features = functional.leaky_relu(2 * stage(features), 0.2)
            scores.append(verdict(features).float())
        return scores

    def contest(self, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
        """The generator's loss, which trains only what made `fake`, and the critic's, which trains only the critic."""
        self.requires_grad_(False)
        fooling = [functional.softplus(-scores).mean() for scores in self(fake)]
        self.requires_grad_(True)
        judging = [
            functional.softplus(-scores[: len(real)]).mean() + functional.softplus(scores[len(real) :]).mean()
            for scores in self(torch.cat([real, fake.detach()]))
        ]
        return torch.stack(fooling).mean(), torch.stack(judging).mean()
