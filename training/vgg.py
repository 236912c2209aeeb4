"""The first blocks of VGG-16, trained on ImageNet."""

import timm
import torch
from torch import Tensor, nn

from training.layers import packed

RELU1_1, RELU1_2, RELU2_1, RELU2_2 = 1, 3, 6, 8


def first_layers(last: int) -> nn.Sequential:
    """The layers up to that index, frozen."""
    model = timm.create_model("vgg16.tv_in1k", pretrained=True)
    return nn.Sequential(*model.get_submodule("features").children())[: last + 1].requires_grad_(False)


class Features(nn.Module):
    """What perceptual and style losses compare."""

    def __init__(self, *taps: int) -> None:
        super().__init__()
        self._taps = taps
        self.layers = first_layers(max(taps)).to(memory_format=torch.channels_last)

    def forward(self, rgb: Tensor) -> list[Tensor]:
        """(N, 3, H, W) from 0 to 1, to the features at each tap."""
        features, found = packed((rgb - 0.45) / 0.225), []
        for index, layer in enumerate(self.layers.to(rgb.device)):
            features = layer(features)
            if index in self._taps:
                found.append(features)
        return found
