"""The two translators between the ScreenVAE's map and colour, and the encoder of a reference's style."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.manga.screens import WEAVES
from core.manga.swatches import STYLE_SIZE, SWATCHES
from training.layers import Residual, convolution, doubled

_STYLE_WIDTH = 96


class StyleEncoder(nn.Module):
    """A picture's colours as a Gaussian over style codes."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(convolution(3, 32, 2, 2), convolution(32, 48, 2, 2), convolution(48, 96, 1))
        self.latent = nn.Sequential(nn.Linear(96, 96), nn.ReLU(), nn.Linear(96, 2 * STYLE_SIZE))

    def forward(self, colour: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 3, S, S) scaled CIELAB to means and log variances."""
        code = self.latent(self.features(colour).mean((2, 3))).float()
        return code[:, :STYLE_SIZE], code[:, STYLE_SIZE:] - 2


class _Styled(nn.Module):
    """AdaIN with fixed statistics, so that one part of a page does not change the colours of another."""

    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__()
        self.normalised = convolution(inputs, outputs, size)[:2]
        self.affine = nn.Linear(_STYLE_WIDTH, 2 * outputs)

    def forward(self, features: Tensor, style: Tensor) -> Tensor:
        scale, shift = self.affine(style)[..., None, None].chunk(2, 1)
        return functional.relu(torch.addcmul(shift, self.normalised(features), 1 + scale), inplace=True)


class Colouriser(nn.Module):
    """Map to colour: a U-Net that reads the page and, on the way back up, the style."""

    def __init__(self) -> None:
        super().__init__()
        self.style = nn.Sequential(nn.Linear(STYLE_SIZE, _STYLE_WIDTH), nn.ReLU())
        self.down = nn.ModuleList([
            convolution(4, 32, 4, 2),
            nn.Sequential(convolution(32, 48, 2, 2), convolution(48, 48)),
            nn.Sequential(convolution(48, 80, 2, 2), Residual(80)),
            nn.Sequential(convolution(80, 96, 2, 2), Residual(96), Residual(96, 2)),
        ])  # fmt: skip
        self.narrow = nn.ModuleList([_Styled(96, 80, 1), _Styled(80, 48, 1)])
        self.up = nn.ModuleList([_Styled(80, 80), _Styled(48, 48)])
        self.mix = _Styled(48, 96, 1)
        self.head = nn.Conv2d(96, len(SWATCHES) + 2, 1)

    def forward(self, page: Tensor, style: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Lines, density and weave code (N, 4, H, W) to, at 1/4: swatch logits, lightness, and the logit of paper."""
        style, skips = self.style(style), []
        for stage in self.down:
            skips.append(page := stage(page))
        for narrow, up, skip in zip(self.narrow, self.up, (skips[2], skips[1]), strict=True):
            page = up(doubled(narrow(page, style)) + skip, style)
        answer = self.head(self.mix(page, style)).float()
        return answer[:, 2:], answer[:, :1].sigmoid(), answer[:, 1:2]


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
    """All three."""

    def __init__(self) -> None:
        super().__init__()
        self.style, self.colouriser, self.screener = StyleEncoder(), Colouriser(), Screener()
        self.to(memory_format=torch.channels_last)
