"""A picture's structure, as in Splice (Tumanyan et al., 2022): which of its parts DINOv2 takes to be alike."""

from functools import cache
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from core.edit.transformer import Affine, Block, Weights, normalised, patches_of, resampled
from core.errors import LimnerError
from core.models import dino
from core.system.threads import parallel_map

SIDE = 196
_LAYERS = 6
"""Of twelve. Deeper tokens place an outline less exactly."""


class StructureTower:
    """DINOv2-small, from the Hub's tensors."""

    def __init__(self, stored: dict[str, Tensor], quantize: bool) -> None:
        self.weights = weights = Weights(quantize)

        def block(name: str) -> Block:
            def pair(layer: str, scale: str = "") -> Affine:
                gain = stored[f"{name}.{scale}.lambda1"] if scale else torch.ones(1)
                return gain[:, None] * stored[f"{name}.{layer}.weight"], gain * stored[f"{name}.{layer}.bias"]

            first, second = ((stored[f"{name}.norm{n}.weight"], stored[f"{name}.norm{n}.bias"]) for n in (1, 2))
            query, key, value = (pair(f"attention.attention.{role}") for role in ("query", "key", "value"))
            return Block(
                weights.linear(torch.cat([query[0], key[0]]), torch.cat([query[1], key[1]]), first),
                weights.linear(*value, first),
                weights.linear(*pair("attention.output.dense", "layer_scale1")),
                weights.linear(*pair("mlp.fc1"), second),
                weights.linear(*pair("mlp.fc2", "layer_scale2")),
                functional.gelu,
            )

        kernel = stored["embeddings.patch_embeddings.projection.weight"] / torch.tensor(dino.DEVIATION)[:, None, None]
        places = resampled(stored["embeddings.position_embeddings"][0], SIDE // dino.PATCH)
        bias = stored["embeddings.patch_embeddings.projection.bias"] - kernel.sum((2, 3)) @ torch.tensor(dino.MEAN)
        self._kernel, self._places = weights.tensor(kernel.flatten(1).T), weights.tensor(places[1:] + bias)
        self._first = weights.tensor(stored["embeddings.cls_token"] + places[:1])
        self._blocks = parallel_map(block, (f"encoder.layer.{index}" for index in range(_LAYERS)))

    def __call__(self, view: Tensor) -> Tensor:
        """(1, 3, SIDE, SIDE) from 0 to 1, to the cosines between all pairs of its patches."""
        tokens = patches_of(view.to(self.weights.dtype), dino.PATCH).flatten(2) @ self._kernel + self._places
        tokens = torch.cat([self._first, tokens], 1)
        for block in self._blocks:
            tokens = block(tokens)
        tokens = normalised(tokens[0, 1:].float())
        units = functional.normalize(tokens - tokens.mean(0), dim=1)
        return units @ units.T


@cache
def load_structure(file: Path) -> StructureTower:
    """The process's one copy."""
    try:
        return StructureTower(safetensors.torch.load_file(file), quantize=not torch.cuda.is_available())
    except safetensors.SafetensorError:
        raise LimnerError(f"{file.resolve()}: the DINOv2 download is damaged; delete it and try again") from None
