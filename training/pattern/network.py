"""The motif filter: a small SE-ResNet that says which built-in motifs a picture holds."""

from torch import Tensor, nn
from torch.nn import functional

STRIDE = 8


class MotifFilter(nn.Module):
    """It labels every cell of the picture, which teaches it far faster than one label a picture would."""

    def __init__(self, motifs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *_convolution(3, 24, 2), nn.ReLU(), *_convolution(24, 48, 2), nn.ReLU(), _Block(48),
            *_convolution(48, 96, 2), nn.ReLU(), _Block(96), _Block(96),
        )  # fmt: skip
        self.head = nn.Conv2d(96, motifs, 1)
        nn.init.constant_(self.head.get_parameter("bias"), -5)

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 3, H, W) from 0 to 1, to logits for the picture (N, motifs) and its cells (N, motifs, H / 8, W / 8)."""
        cells = self.head(self.body(picture - 0.5)).float()
        return functional.avg_pool2d(cells, 2, stride=1).amax((2, 3)), cells


def _convolution(inputs: int, outputs: int, stride: int = 1) -> tuple[nn.Module, nn.Module]:
    return nn.Conv2d(inputs, outputs, 2 + stride, stride, padding=1, bias=False), nn.BatchNorm2d(outputs)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(*_convolution(width, width), nn.ReLU(), *_convolution(width, width))
        self.excite = nn.Sequential(nn.Linear(width, width // 4), nn.ReLU(), nn.Linear(width // 4, width), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        change = self.residual(features)
        return functional.relu(features + change * self.excite(change.mean((2, 3)))[..., None, None])
