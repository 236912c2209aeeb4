"""Building blocks that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """With batch norm, which is a fixed scale at inference, so a tile's result does not depend on the tile."""
    padding = dilation * ((size - stride + 1) // 2)
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    """Two convolutions beside a skip."""

    def __init__(self, channels: int, dilation: int = 1) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(channels, channels, dilation=dilation), *convolution(channels, channels)[:2]
        )

    def forward(self, features: Tensor) -> Tensor:
        """(N, C, H, W) to the same."""
        return functional.relu(features + self.body(features), inplace=True)


def doubled(features: Tensor, mode: str = "nearest") -> Tensor:
    """Twice the height and width."""
    with torch.autocast(features.device.type, enabled=False):
        return functional.interpolate(features, scale_factor=2, mode=mode)


def packed(pictures: Tensor) -> Tensor:
    """The memory layout in which convolutions are fastest."""
    return pictures.contiguous(memory_format=torch.channels_last)
