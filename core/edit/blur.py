"""Blurs of a tensor (H, W) or (H, W, C), on whichever device holds it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor

from core.system.arrays import Floats


@dataclass(frozen=True)
class Blur:
    """A separable filter, which takes a field and its window's width and height."""

    smooth: Callable[[Floats, tuple[int, int]], Floats]
    side: int

    def __call__(self, field: Tensor) -> Tensor:
        """OpenCV is the faster on the CPU, and matrix products on a GPU."""
        if field.is_cpu:
            return torch.from_numpy(self.smooth(field.numpy(), (self.side, self.side)))
        return self.by_matrices(field)

    def by_matrices(self, field: Tensor) -> Tensor:
        """The same values, from one product down and one across."""
        down, across = (_matrix(self, length, field.device) for length in field.shape[:2])
        return torch.einsum("ij,jk...,lk->il...", down, field, across)


def gaussian(deviation: float) -> Blur:
    """In pixels."""
    return Blur(lambda field, window: cv2.GaussianBlur(field, window, deviation), round(8 * deviation + 1) | 1)


def tent(side: int) -> Blur:
    """A box of that side, twice."""
    return Blur(lambda field, window: cv2.blur(cv2.blur(field, window), window), side)


@lru_cache(20)
def _matrix(blur: Blur, length: int, device: torch.device) -> Tensor:
    return torch.tensor(blur.smooth(np.eye(length, dtype=np.float32), (1, blur.side)), device=device)
