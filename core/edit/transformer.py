"""The frozen transformer blocks of CLIP and DINOv2, arranged for one job: fast gradients at the picture."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from core.edit.int8 import Int8Linear

_HEAD_WIDTH = 64
_MLP_DAMPING = 0.8

Linear = Callable[[Tensor], Tensor]
Affine = tuple[Tensor, Tensor]
"""A weight and a bias."""


class Weights:
    """A network's tensors: in half precision on CUDA, and with 8-bit matrices if `quantize`.

    They are built on the CPU, so that this can be done before a GPU is leased.
    """

    def __init__(self, quantize: bool) -> None:
        self.dtype, self._quantize, self._tensors = torch.float32, quantize, list[Tensor]()

    def tensor(self, values: Tensor) -> Tensor:
        """A copy, which `to_cuda` moves."""
        self._tensors.append(own := values.clone())
        return own

    def linear(self, weight: Tensor, bias: Tensor, norm: Affine | None = None) -> Linear:
        """The gain of the `norm` before it has outliers that 8 bits could not hold; folded in, it has none."""
        if norm is not None:
            weight, bias = weight * norm[0], bias + weight @ norm[1]
        if self._quantize:
            return Int8Linear(weight, bias)
        return partial(functional.linear, weight=self.tensor(weight), bias=self.tensor(bias))

    def to_cuda(self) -> None:
        """Move unquantized weights, in place."""
        self.dtype = torch.float16
        for tensor in self._tensors:
            tensor.data = tensor.to("cuda", self.dtype)


@dataclass(frozen=True)
class Block:
    """Attention, then an MLP. `compare` gives the queries and the keys."""

    compare: Linear
    value: Linear
    merge: Linear
    expand: Linear
    contract: Linear
    activation: Callable[[Tensor], Tensor]

    def __call__(self, tokens: Tensor, steady: bool = False, class_only: bool = False) -> Tensor:
        """With `steady`, no gradient flows through the attention weights, and it is damped in the MLP."""
        normed = normalised(tokens)
        pairs = self.compare(normed.detach() if steady else normed)
        query, key = pairs.unflatten(-1, (2, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        if class_only:
            query, tokens = query[:, :, :1], tokens[:, :1]
        value = self.value(normed).unflatten(-1, (-1, _HEAD_WIDTH)).transpose(1, 2)
        mixed = (query * _HEAD_WIDTH**-0.5 @ key.mT).softmax(-1) @ value
        tokens = tokens + self.merge(mixed.transpose(1, 2).flatten(2))
        normed = normalised(tokens)
        if steady and normed.requires_grad:
            normed.register_hook(lambda gradient: _MLP_DAMPING * gradient)
        return tokens + self.contract(self.activation(self.expand(normed)))


def normalised(tokens: Tensor) -> Tensor:
    """Layer norm, without its gain and bias."""
    return functional.layer_norm(tokens, tokens.shape[-1:])


def resampled(places: Tensor, grid: int) -> Tensor:
    """Positional embeddings, the class token's first, for another number of patches across."""
    square = places[1:].T.unflatten(1, (round((len(places) - 1) ** 0.5), -1))[None]
    return torch.cat([places[:1], functional.interpolate(square, grid, mode="bicubic").flatten(2)[0].T])


def patches_of(views: Tensor, patch: int) -> Tensor:
    """(N, 3, side, side) as (N, patches, 3, pixels)."""
    grid = views.shape[-1] // patch
    return views.reshape(-1, 3, grid, patch, grid, patch).permute(0, 2, 4, 1, 3, 5).reshape(len(views), grid**2, 3, -1)
