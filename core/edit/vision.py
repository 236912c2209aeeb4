"""CLIP's ViT-B/32 image tower, arranged for one job: fast gradients with respect to the picture."""

from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from core.edit.int8 import Int8Linear
from core.edit.views import SIDES, VIEW
from core.system.threads import parallel_map

_PATCH, _WIDTH, _HEADS, _LAYERS = 32, 768, 12, 12
_MEAN, _DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_GELU = 1.702
_MLP_DAMPING = 0.8

Linear = Callable[[Tensor], Tensor]


class VisionTower:
    """open_clip's frozen weights, in half precision on CUDA and in 8-bit integers on the CPU."""

    def __init__(self, weights: Callable[[str], Tensor], quantize: bool) -> None:
        """It is built on the CPU, so that this can be done before a GPU is leased."""
        self._dtype, self._tensors = torch.float32, list[Tensor]()

        def placed(tensor: Tensor) -> Tensor:
            self._tensors.append(own := tensor.clone())
            return own

        def linear(weight: Tensor, bias: Tensor) -> Linear:
            if quantize:
                return Int8Linear(weight, bias)
            return partial(functional.linear, weight=placed(weight), bias=placed(bias))

        def after_norm(norm: str, weight: Tensor, bias: Tensor) -> Linear:
            """The norm's gain has outliers that 8 bits could not hold; folded into the weights it has none."""
            return linear(weight * weights(f"{norm}.weight"), bias + weight @ weights(f"{norm}.bias"))

        def block(name: str) -> dict[str, Linear]:
            def pair(layer: str) -> tuple[Tensor, Tensor]:
                return weights(f"{name}.{layer}weight"), weights(f"{name}.{layer}bias")

            attend, attend_bias = pair("attn.in_proj_")
            split = 2 * _WIDTH
            scale = torch.tensor([(_WIDTH // _HEADS) ** -0.5, 1]).repeat_interleave(_WIDTH)
            # QuickGELU(x) is SiLU(1.702 x) / 1.702, and SiLU is one fused operation.
            (expand, expand_bias), (contract, contract_bias) = pair("mlp.c_fc."), pair("mlp.c_proj.")
            return {
                "compare": after_norm(f"{name}.ln_1", scale[:, None] * attend[:split], scale * attend_bias[:split]),
                "value": after_norm(f"{name}.ln_1", attend[split:], attend_bias[split:]),
                "merge": linear(*pair("attn.out_proj.")),
                "expand": after_norm(f"{name}.ln_2", _GELU * expand, _GELU * expand_bias),
                "contract": linear(contract / _GELU, contract_bias),
            }

        # The projection also normalises the pixels. A patch's mean colour goes apart, or it would drown the detail.
        kernel = weights("visual.conv1.weight") / torch.tensor(_DEVIATION)[:, None, None]
        self._embed_detail = linear(kernel.flatten(1), -kernel.sum((2, 3)) @ torch.tensor(_MEAN))
        self._embed_colour = placed(kernel.sum((2, 3)).T)
        self._blocks = parallel_map(block, (f"visual.transformer.resblocks.{index}" for index in range(_LAYERS)))
        places = weights("visual.positional_embedding")
        self._places = {side: placed(_resampled(places, side // _PATCH)) for side in SIDES}
        names = ("class_embedding", "proj", "ln_pre.weight", "ln_pre.bias")
        self._own = {name: placed(weights(f"visual.{name}")) for name in (*names, "ln_post.weight", "ln_post.bias")}

    def to_cuda(self) -> None:
        """Move an unquantized tower, in place."""
        self._dtype = torch.float16
        for tensor in self._tensors:
            tensor.data = tensor.to("cuda", self._dtype)

    def __call__(self, views: Tensor, steady: bool = False) -> Tensor:
        """(N, 3, side, side) from 0 to 1, to unit embeddings (N, 512).

        `steady` changes the gradient and not the value. It does not flow through the attention weights or the first
        norm's gain, and is damped in the MLPs. What is left is less noise that only this one network responds to.
        """
        own, places, grid = self._own, self._places[views.shape[-1]], views.shape[-1] // _PATCH
        patches = views.to(self._dtype).reshape(-1, 3, grid, _PATCH, grid, _PATCH).permute(0, 2, 4, 1, 3, 5)
        patches = patches.reshape(len(views), grid * grid, 3, -1)
        colours = patches.mean(-1)
        detail = self._embed_detail((patches - colours[..., None]).flatten(2))
        tokens = detail + colours @ self._embed_colour
        tokens = torch.cat([own["class_embedding"].expand(len(views), 1, -1), tokens], 1) + places
        tokens = tokens - tokens.mean(-1, keepdim=True)
        gain = (tokens.float().square().mean(-1, keepdim=True) + 1e-5).rsqrt().to(self._dtype)
        tokens = tokens * (gain.detach() if steady else gain) * own["ln_pre.weight"] + own["ln_pre.bias"]
        for block in self._blocks:
            # Only the class token is read at the end, so the last block computes no other.
            tokens = _run_block(block, tokens, steady, class_only=block is self._blocks[-1])
        embedding = (_norm(tokens[:, 0]) * own["ln_post.weight"] + own["ln_post.bias"]) @ own["proj"]
        return functional.normalize(embedding.float(), dim=-1)


def _resampled(places: Tensor, grid: int) -> Tensor:
    """The positional embeddings, the class token's first, for another number of patches across."""
    square = places[1:].T.reshape(1, _WIDTH, VIEW // _PATCH, -1)
    return torch.cat([places[:1], functional.interpolate(square, grid, mode="bicubic").flatten(2)[0].T])


def _norm(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:])


def _run_block(block: Mapping[str, Linear], tokens: Tensor, steady: bool, class_only: bool) -> Tensor:
    normed = _norm(tokens)
    pairs = block["compare"](normed.detach() if steady else normed)
    query, key = pairs.unflatten(-1, (2, _HEADS, -1)).permute(2, 0, 3, 1, 4)
    if class_only:
        query, tokens = query[:, :, :1], tokens[:, :1]
    mixed = (query @ key.mT).softmax(-1) @ block["value"](normed).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
    tokens = tokens + block["merge"](mixed.transpose(1, 2).flatten(2))
    normed = _norm(tokens)
    if steady and normed.requires_grad:
        normed.register_hook(lambda gradient: _MLP_DAMPING * gradient)
    return tokens + block["contract"](functional.silu(block["expand"](normed)))
