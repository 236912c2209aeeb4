"""A sketch to a feature pyramid, and the pyramid to W+ styles."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training import vgg
from training.layers import Residual, convolution, doubled

STYLE = 64
PYRAMID = (128, 96, 64, 32)
"""Channels at 8, 16, 32 and 64 px."""
LAYERS = (2, 3, 3)
"""How many of the generator's layers take a coarse, a medium and a fine style."""


class SketchEncoder(nn.Module):
    """pSp's encoder, with the paper's content encoder on frozen VGG features at its foot."""

    def __init__(self, content: bool) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(1, 32, 8, 4), convolution(32, 32))
        self.shrink = convolution(32, 64, 2, 2)
        self.content = nn.Sequential(vgg.first_layers(vgg.RELU2_1), convolution(128, 64, 1)) if content else None
        self.down = nn.ModuleList([
            convolution(64, 64),
            nn.Sequential(convolution(64, 96, 2, 2), convolution(96, 96)),
            nn.Sequential(convolution(96, 128, 2, 2), Residual(128), Residual(128, 2)),
        ])  # fmt: skip
        self.top_down = nn.ModuleList([nn.Conv2d(128, 96, 1), nn.Conv2d(96, 64, 1)])
        self.map2style = nn.ModuleList(
            nn.Sequential(
                convolution(width, 64, 2, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, count * STYLE)
            )
            for width, count in zip(PYRAMID, LAYERS, strict=False)
        )

    def forward(self, ink: Tensor) -> tuple[list[Tensor], Tensor]:
        """(N, 1, 256, 256) to the pyramid, coarsest first, and offsets from the mean style (N, layers, STYLE)."""
        levels = [self.stem(ink)]
        features = self.shrink(levels[0])
        if self.content is not None:
            # VGG sees the sketch small, as dark lines on white: it is there for shape, and the stem for detail.
            features = features + self.content(
                (2.4 - 11 * functional.avg_pool2d(ink, 4)).clamp(min=-2).repeat(1, 3, 1, 1)
            )
        for stage in self.down:
            levels.insert(0, features := stage(features))
        for index, lateral in enumerate(self.top_down):
            levels[index + 1] = levels[index + 1] + doubled(lateral(levels[index]))
        offsets = torch.cat([head(level) for head, level in zip(self.map2style, levels, strict=False)], 1)
        return levels, offsets.unflatten(1, (-1, STYLE))
