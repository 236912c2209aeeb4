"""CLIP's ViT-B/32 image tower."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from core.edit.transformer import Affine, Block, Weights, normalised, patches_of, resampled
from core.edit.views import SIDES
from core.system.threads import parallel_map

_PATCH, _WIDTH, _LAYERS = 32, 768, 12
_MEAN, _DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_GELU = 1.702


class VisionTower:
    """From open_clip's tensors, by name."""

    def __init__(self, stored: Callable[[str], Tensor], weights: Weights) -> None:
        self._weights = weights

        def block(name: str) -> Block:
            def pair(layer: str) -> Affine:
                return stored(f"{name}.{layer}weight"), stored(f"{name}.{layer}bias")

            (attend, attend_bias), split = pair("attn.in_proj_"), 2 * _WIDTH
            # QuickGELU(x) is SiLU(1.702 x) / 1.702, and SiLU is one fused operation.
            (expand, expand_bias), (contract, contract_bias) = pair("mlp.c_fc."), pair("mlp.c_proj.")
            return Block(
                weights.linear(attend[:split], attend_bias[:split], pair("ln_1.")),
                weights.linear(attend[split:], attend_bias[split:], pair("ln_1.")),
                weights.linear(*pair("attn.out_proj.")),
                weights.linear(_GELU * expand, _GELU * expand_bias, pair("ln_2.")),
                weights.linear(contract / _GELU, contract_bias),
                functional.silu,
            )

        # The projection also normalises the pixels. A patch's mean colour goes apart, or it would drown the detail.
        kernel = stored("visual.conv1.weight") / torch.tensor(_DEVIATION)[:, None, None]
        self._embed_detail = weights.linear(kernel.flatten(1), -kernel.sum((2, 3)) @ torch.tensor(_MEAN))
        self._embed_colour = weights.tensor(kernel.sum((2, 3)).T)
        self._blocks = parallel_map(block, (f"visual.transformer.resblocks.{index}" for index in range(_LAYERS)))
        places = stored("visual.positional_embedding")
        self._places = {side: weights.tensor(resampled(places, side // _PATCH)) for side in SIDES}
        names = ("class_embedding", "proj", "ln_pre.weight", "ln_pre.bias", "ln_post.weight", "ln_post.bias")
        self._own = {name: weights.tensor(stored(f"visual.{name}")) for name in names}

    def __call__(self, views: Tensor, steady: bool = False) -> Tensor:
        """(N, 3, side, side) from 0 to 1, to unit embeddings (N, 512).

        `steady` changes the gradient and not the value. It does not flow through the attention weights or the first
        norm's gain, and is damped in the MLPs. What is left is less noise that only this one network responds to.
        """
        own, dtype = self._own, self._weights.dtype
        patches = patches_of(views.to(dtype), _PATCH)
        colours = patches.mean(-1)
        tokens = self._embed_detail((patches - colours[..., None]).flatten(2)) + colours @ self._embed_colour
        tokens = torch.cat([own["class_embedding"].expand(len(views), 1, -1), tokens], 1)
        tokens = tokens + self._places[views.shape[-1]]
        tokens = tokens - tokens.mean(-1, keepdim=True)
        gain = (tokens.float().square().mean(-1, keepdim=True) + 1e-5).rsqrt().to(dtype)
        tokens = tokens * (gain.detach() if steady else gain) * own["ln_pre.weight"] + own["ln_pre.bias"]
        for block in self._blocks:
            # Only the class token is read at the end, so the last block computes no other.
            tokens = block(tokens, steady, class_only=block is self._blocks[-1])
        embedding = (normalised(tokens[:, 0]) * own["ln_post.weight"] + own["ln_post.bias"]) @ own["proj"]
        return functional.normalize(embedding.float(), dim=-1)
