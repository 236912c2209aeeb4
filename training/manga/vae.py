"""The ScreenVAE: a page to its lines and its map, and the map to a choice among screens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.manga.screens import WEAVES
from training.layers import Residual, convolution, doubled


class ScreenEncoder(nn.Module):
    """A U-Net whose finest layers are at half the page's resolution."""

    def __init__(self) -> None:
        super().__init__()
        self.half_down = nn.Sequential(convolution(1, 32, 6, 2), convolution(32, 32))
        self.quarter_down = nn.Sequential(convolution(32, 48, 2, 2), convolution(48, 48))
        self.eighth = nn.Sequential(convolution(48, 80, 2, 2), Residual(80), Residual(80, 2), nn.Conv2d(80, 48, 1))
        self.quarter_up = convolution(48, 48)
        self.narrow = nn.Conv2d(48, 32, 1)
        self.half_up = convolution(32, 32)
        # Four pixels of the line gate and a density; and the code's means and log variances.
        self.fine = nn.Conv2d(32, 5, 3, padding=1)
        self.latent = nn.Conv2d(48, 6, 1)

    def forward(self, darkness: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From (N, 1, H, W): the logit of the share of darkness that is line; density at 1/2; the code at 1/4."""
        half = self.half_down(darkness - 0.3)
        quarter = self.quarter_down(half)
        quarter = self.quarter_up(quarter + doubled(self.eighth(quarter)))
        fine = self.fine(self.half_up(half + doubled(self.narrow(quarter)))).float()
        code = self.latent(quarter).float()
        return functional.pixel_shuffle(fine[:, :4], 2), 0.3 + 0.25 * fine[:, 4:], code[:, :3], code[:, 3:] - 4


class ScreenDecoder(nn.Module):
    """Chooses a screen for each code. The screens come from page coordinates, so their phase is always coherent."""

    def __init__(self) -> None:
        super().__init__()
        self.choose = nn.Sequential(
            nn.Linear(3, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, len(WEAVES))
        )

    def forward(self, code: Tensor) -> tuple[Tensor]:
        """(N, 3) to the logits of the weaves."""
        return (self.choose(code),)


class ScreenVae(nn.Module):
    """Both halves."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = ScreenEncoder().to(memory_format=torch.channels_last)
        self.decoder = ScreenDecoder()
