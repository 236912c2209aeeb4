"""The cloth generator: StyleGAN2's modulated convolutions and noise, in a U-Net that sees the garment's cut."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.garment.frame import MATERIALS, TRAITS

_WIDTHS, _DEPTHS = (32, 80, 128, 176, 176), (0, 2, 2, 1, 1)
_STYLE, _WAVES = 160, 16
REAL, FAKE, GENERATE = range(3)
"""Its roles: the flow of the photos, the flow of its own pictures, and the generator that makes those in one step."""


def _demodulated(features: Tensor) -> Tensor:
    return features * (features.float().square().mean(1, keepdim=True) + 1e-4).rsqrt().to(features.dtype)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.affine, self.dropout = nn.Linear(_STYLE, 2 * width), nn.Dropout(0.1 * (width > 100))
        # At the coarse levels, a fold can answer one that is far away.
        self.attention = nn.ModuleList(nn.Conv2d(width, n * width, 1) for n in (3, 1) if width == _WIDTHS[-1])
        for last in (self.second, *self.attention[1:]):
            nn.init.zeros_(last.get_parameter("weight"))

    def forward(self, features: Tensor, style: Tensor) -> Tensor:
        scale, shift = self.affine(style)[..., None, None].chunk(2, 1)
        modulated = _demodulated(self.first(functional.silu(_demodulated(features)))) * (1 + scale) + shift
        features = features + self.second(self.dropout(functional.silu(modulated)))
        if self.attention:
            parts = self.attention[0](_demodulated(features)).flatten(2).mT.unflatten(-1, (3, 2, -1))
            query, key, value = parts.permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            features = features + self.attention[1](mixed.mT.unflatten(2, features.shape[2:]))
        return features


class Generator(nn.Module):
    """One set of weights plays all three roles, so training can go on from the shipped file alone."""

    def __init__(self) -> None:
        super().__init__()
        given = 2 * _WAVES + len(TRAITS) + len(MATERIALS) + 2
        self.mapping = nn.Sequential(nn.Linear(given, _STYLE), nn.SiLU(), nn.Linear(_STYLE, _STYLE), nn.SiLU())
        # The later roles start out as the first.
        nn.init.zeros_(self.mapping[0].get_parameter("weight")[:, -2:])
        self.shrink = nn.ModuleList(
            [nn.Conv2d(3, _WIDTHS[0], 4, 2, 1), *(nn.Conv2d(a, b, 2, 2) for a, b in pairwise(_WIDTHS))]
        )
        self.down, self.up = (
            nn.ModuleList(
                nn.ModuleList(_Block(width) for _ in range(max(depth, least)))
                for width, depth in zip(_WIDTHS, _DEPTHS, strict=True)
            )
            for least in (0, 1)
        )
        self.grow = nn.ModuleList(nn.Conv2d(b, 4 * a, 1) for a, b in pairwise(_WIDTHS))
        self.head = nn.Conv2d(_WIDTHS[0], 4, 3, padding=1)
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)

    def forward(self, noisy: Tensor, cut: Tensor, traits: Tensor, time: Tensor, role: Tensor) -> tuple[Tensor]:
        """The velocity from shading to noise. `cut` is the silhouette and the lines, and `role` two flags."""
        angles = time * torch.logspace(0, 2, _WAVES, device=time.device)
        style, skips = self.mapping(torch.cat([angles.sin(), angles.cos(), traits, 3 * role], 1)), []
        mask = cut[:, :1]
        features = torch.cat([noisy * mask, mask, 2 * cut[:, 1:]], 1).contiguous(memory_format=torch.channels_last)
        for shrink, blocks in zip(self.shrink, self.down, strict=True):
            features = shrink(features)
            for block in blocks.children():
                features = block(features, style)
            skips.append(features)
        for level in reversed(range(len(skips))):
            if level < len(self.grow):
                features = functional.pixel_shuffle(self.grow[level](features), 2) + skips[level]
            for block in self.up[level].children():
                features = block(features, style)
        time = time[..., None, None]
        # With the best linear guess added, the network need not copy its input.
        guess = noisy * (2 * time - 1) / (time**2 + (1 - time) ** 2)
        return ((functional.pixel_shuffle(self.head(functional.silu(features)), 2).float() + guess) * mask,)
