"""The colouriser's head. DINOv2 says what things are, and a few convolutions on the page say where they end."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.manga.parts import EMBEDDING, Part
from core.manga.swatches import SWATCHES
from core.models import dino
from training.layers import Residual, convolution, doubled

TOKEN_WIDTH = len(dino.LAYERS) * dino.WIDTH


class Colouriser(nn.Module):
    """All convolutional, so that it reads a page of any size."""

    def __init__(self) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm2d(TOKEN_WIDTH, affine=False, momentum=0.03)
        self.read = nn.Sequential(convolution(TOKEN_WIDTH, 256, 1), convolution(256, 128, 1))
        self.context = nn.Sequential(Residual(128), Residual(128, 2))
        self.fine = nn.Sequential(convolution(1, 16, 4, 2), convolution(16, 32, 2, 2))
        self.middle = nn.Sequential(convolution(32, 64, 4, 2), convolution(64, 96, 1))
        self.narrow = nn.Conv2d(128, 96, 1)
        self.up = Residual(96)
        self.paint = nn.Conv2d(96, len(SWATCHES) + EMBEDDING + 32, 1)
        self.parts = nn.Sequential(convolution(32, 32), nn.Conv2d(32, len(Part), 1))
        self.to(memory_format=torch.channels_last)

    def forward(self, grey: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(N, 1, 16 H, 16 W) and (N, 1152, H, W) to the logits of parts at 1/4; of swatches, and embeddings, at 1/8."""
        fine = self.fine(1 - grey)
        meaning = self.narrow(self.context(self.read(self.standardise(tokens))))
        features = self.paint(self.up(self.middle(fine) + doubled(meaning, "bilinear")))
        swatches, embedding, rest = features.split([len(SWATCHES), EMBEDDING, 32], 1)
        parts = self.parts(fine + doubled(rest.contiguous(memory_format=torch.channels_last), "bilinear"))
        return parts.float(), swatches.float(), functional.normalize(embedding.float(), dim=1)
