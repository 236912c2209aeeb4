"""The translator from colour to the ScreenVAE's map."""

import torch
from torch import Tensor, nn

from core.manga.screens import WEAVES
from training.layers import Residual, convolution


class Screener(nn.Module):
    """Colour to map. Density is the art's own darkness, so what it learns is the weave."""

    def __init__(self) -> None:
        super().__init__()
        self.colour = nn.Sequential(convolution(3, 32, 1), convolution(32, 32, 1), Residual(32, 2))
        self.head = nn.Conv2d(32, len(WEAVES), 1)

    def forward(self, colour: Tensor) -> tuple[Tensor]:
        """(N, 3, H, W) scaled CIELAB to the logits of the weaves."""
        return (self.head(self.colour(colour)).float(),)


class Translators(nn.Module):
    """Checkpoints and weights name the screener as a part of this."""

    def __init__(self) -> None:
        super().__init__()
        self.screener = Screener()
        self.to(memory_format=torch.channels_last)
