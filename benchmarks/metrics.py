"""LPIPS, FID and KID, each from its library, on the copies of their networks that the Hub has."""

from collections.abc import Sequence
from functools import cache

import cv2
import lpips
import numpy as np
import timm
import torch
from torch import Tensor, nn
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.kid import KernelInceptionDistance

from core.system.arrays import Floats

_INCEPTION_FEATURES = 2048


def _batch(pictures: Sequence[Floats], side: int) -> Tensor:
    """From -1 to 1."""
    small = np.stack([cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA) for picture in pictures])
    return 2 * torch.tensor(small, dtype=torch.float32).permute(0, 3, 1, 2) - 1


@cache
def _lpips() -> nn.Module:
    metric = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    layers = timm.create_model("vgg16.tv_in1k", pretrained=True).get_submodule("features").state_dict()
    metric.net.load_state_dict({name: layers[name.partition(".")[2]] for name in metric.net.state_dict()})
    return metric.eval()


@torch.no_grad()
def perceptual_distance(first: Floats, second: Floats) -> float:
    """LPIPS with VGG-16, at 256 px, of RGB from 0 to 1."""
    return float(_lpips()(*_batch([first, second], 256).split(1)))


@torch.no_grad()
def inception_features(pictures: Sequence[Floats]) -> Tensor:
    """Of RGB from 0 to 1."""
    network = timm.create_model("inception_v3.tv_in1k", pretrained=True, num_classes=0).eval()
    return torch.cat([network(_batch([picture], 299)) for picture in pictures])


class _Given(nn.Identity):
    num_features = _INCEPTION_FEATURES


def realism(real: Tensor, made: Tensor) -> tuple[float, float]:
    """KID and FID between two sets of `inception_features`."""
    kid, fid = KernelInceptionDistance(_Given(), subsets=2, subset_size=len(real)), FrechetInceptionDistance(_Given())
    for metric in (kid, fid):
        metric.update(real, real=True)
        metric.update(made, real=False)
    return float(kid.compute()[0]), float(fid.compute())
