"""The reader: a U-Net that says what each mark of a drawing is, what each place is, and how its grain runs."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.garment.frame import Line, Piece
from training.layers import Residual, convolution, doubled

_WIDTHS = (16, 32, 56, 88, 120)


class Reader(nn.Module):
    """Its coarsest level sees the whole garment."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([
            nn.Sequential(convolution(1, _WIDTHS[0], 6, 2), convolution(_WIDTHS[0], _WIDTHS[0])),
            *(nn.Sequential(convolution(a, b, 2, 2), Residual(b)) for a, b in pairwise(_WIDTHS)),
        ])  # fmt: skip
        self.middle = nn.Sequential(Residual(_WIDTHS[-1], 2), Residual(_WIDTHS[-1], 4))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(_WIDTHS))
        self.up = nn.ModuleList([convolution(16, 24), *map(Residual, _WIDTHS[1:-1])])
        self.head = nn.Conv2d(24, 4 * len(Line) + len(Piece) + 2, 1)
        self.to(memory_format=torch.channels_last)

    def forward(self, darkness: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(N, 1, H, W) to the logits of lines; and at half that size, those of pieces, and twice the grain's angle."""
        skips = []
        for stage in self.down:
            skips.append(darkness := stage(darkness))
        features = self.middle(skips.pop())
        for level in reversed(range(len(skips))):
            features = self.up[level](doubled(self.narrow[level](features)) + skips[level])
        lines, pieces, grain = self.head(features).split([4 * len(Line), len(Piece), 2], 1)
        return functional.pixel_shuffle(lines, 2), pieces, grain
