"""DINOv2-small in torch. With bfloat16 it is quicker than the 8-bit graph that the tools run, and it can use a GPU."""

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from core.models import dino, hub
from training.recipe import has_bfloat16


class Dino:
    """Frozen."""

    def __init__(self, device: torch.device, exact: bool = False) -> None:
        self._file, self._by_graph = hub.download(dino.REPOSITORY, dino.FILE), not (exact or has_bfloat16(device))
        kind = torch.float32 if exact else torch.bfloat16
        self._tensors = {name: value.to(device, kind) for name, value in load_file(self._file).items()}

    @torch.no_grad()
    def __call__(self, pictures: Tensor) -> Tensor:
        """(N, 1 or 3, H, W) from 0 to 1, to (N, H / 14, W / 14, 3 * 384), as `core.models.dino.tokens` gives them."""
        if self._by_graph:
            return torch.stack([torch.tensor(dino.tokens(self._file, p.permute(1, 2, 0).numpy())) for p in pictures])
        tensors, positions = self._tensors, self._tensors["embeddings.position_embeddings"]
        mean, deviation = (torch.from_numpy(each).to(pictures)[:, None, None] for each in (dino.MEAN, dino.DEVIATION))
        projection = self._pair("embeddings.patch_embeddings.projection")
        x = functional.conv2d(((pictures - mean) / deviation).to(positions), *projection, dino.PATCH)
        grid = positions[:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2).float()
        x, shape = x + functional.interpolate(grid, x.shape[2:], mode="bicubic").to(x), x.shape[2:]
        first = (tensors["embeddings.cls_token"] + positions[:, :1]).expand(len(x), -1, -1)
        x, read = torch.cat([first, x.flatten(2).mT], 1), []
        for layer in range(dino.LAYERS[-1] + 1):
            block = f"encoder.layer.{layer}"
            seen = self._norm(x, f"{block}.norm1")
            parts = (self._linear(seen, f"{block}.attention.attention.{part}") for part in ("query", "key", "value"))
            query, key, value = (part.unflatten(2, (dino.HEADS, -1)).transpose(1, 2) for part in parts)
            # On a processor, this is twice as quick as torch's own attention in bfloat16.
            attended = torch.stack([(q / 8 @ k.mT).softmax(-1) @ v for q, k, v in zip(query, key, value, strict=True)])
            attended = attended.transpose(1, 2).flatten(2)
            x = x.addcmul(
                self._linear(attended, f"{block}.attention.output.dense"), tensors[f"{block}.layer_scale1.lambda1"]
            )
            hidden = functional.gelu(self._linear(self._norm(x, f"{block}.norm2"), f"{block}.mlp.fc1"))
            x = x.addcmul(self._linear(hidden, f"{block}.mlp.fc2"), tensors[f"{block}.layer_scale2.lambda1"])
            if layer in dino.LAYERS:
                read.append(self._norm(x, "layernorm"))
        return torch.cat(read, 2)[:, 1:].unflatten(1, shape).float()

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self._pair(name))

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(x, (dino.WIDTH,), *self._pair(name), 1e-6)
