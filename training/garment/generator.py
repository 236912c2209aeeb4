"""The cloth generator: StyleGAN's mapping network and modulated convolutions, in a U-Net that sees the cut."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.garment.frame import MATERIALS, TRAITS

_WIDTHS, _DOWN, _UP = (48, 80, 112), (1, 2, 1), (2, 2, 1)
_STYLE, _WAVES, _PATCH = 96, 8, 4
_SPREAD = 0.7
"""Of the shading, in its own unit."""


class _Block(nn.Module):
    def __init__(self, width: int, attends: bool) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(2))
        self.affine = nn.Linear(_STYLE, 2 * width)
        # At the coarsest level, a fold can answer one that is far away.
        self.attention = nn.ModuleList(nn.Conv2d(width, n * width, 1) for n in (3, 1) if attends)
        for last in (self.second, *self.attention[1:]):
            nn.init.zeros_(last.get_parameter("weight"))

    def forward(self, features: Tensor, style: Tensor) -> Tensor:
        scale, shift = self.affine(style)[..., None, None].chunk(2, 1)
        modulated = torch.addcmul(shift, self.first(_demodulated(features)), 1 + scale)
        features = features + self.second(functional.silu(modulated))
        if self.attention:
            parts = self.attention[0](_demodulated(features)).flatten(2).mT.unflatten(-1, (3, 2, -1))
            query, key, value = parts.permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
            features = features + self.attention[1](mixed.mT.unflatten(2, features.shape[2:]))
        return features


def _demodulated(features: Tensor) -> Tensor:
    return functional.layer_norm(features.permute(0, 2, 3, 1), features.shape[1:2]).permute(0, 3, 1, 2)


class Generator(nn.Module):
    """A rectified flow from noise to a garment's shading."""

    def __init__(self) -> None:
        super().__init__()
        given = 2 * _WAVES + len(TRAITS) + len(MATERIALS)
        self.mapping = nn.Sequential(nn.Linear(given, _STYLE), nn.SiLU(), nn.Linear(_STYLE, _STYLE), nn.SiLU())
        # Patches overlap, on the way in and on the way out, so that no grid shows.
        self.shrink = nn.ModuleList(
            [nn.Conv2d(3 * _PATCH**2, _WIDTHS[0], 3, padding=1), *(nn.Conv2d(a, b, 2, 2) for a, b in pairwise(_WIDTHS))]
        )
        self.down, self.up = (
            nn.ModuleList(
                nn.ModuleList(_Block(width, width == _WIDTHS[-1]) for _ in range(depth))
                for width, depth in zip(_WIDTHS, depths, strict=True)
            )
            for depths in (_DOWN, _UP)
        )
        self.grow = nn.ModuleList(nn.Conv2d(b, 4 * a, 1) for a, b in pairwise(_WIDTHS))
        self.head = nn.Conv2d(_WIDTHS[0], _PATCH**2, 3, padding=1)
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)

    def forward(self, noisy: Tensor, cut: Tensor, traits: Tensor, time: Tensor) -> tuple[Tensor]:
        """The shading that `noisy` was made from. `cut` is the silhouette and the lines; `time` is 1 for pure noise."""
        angles = time * torch.logspace(0, 1.3, _WAVES, device=time.device)
        style, skips = self.mapping(torch.cat([angles.sin(), angles.cos(), traits], 1)), []
        mask, time = cut[:, :1], time[..., None, None]
        # The best linear guess at each pixel, from which the network only has to differ (Karras et al., 2022).
        spread = (time**2 + ((1 - time) * _SPREAD) ** 2).sqrt()
        guess, noisy = noisy * (1 - time) * (_SPREAD / spread) ** 2, noisy / spread
        features = functional.pixel_unshuffle(torch.cat([noisy * mask, mask, 2 * cut[:, 1:]], 1), _PATCH)
        features = features.contiguous(memory_format=torch.channels_last)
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
        rest = functional.pixel_shuffle(self.head(features), _PATCH).float()
        return ((guess + rest * time * _SPREAD / spread) * mask,)
