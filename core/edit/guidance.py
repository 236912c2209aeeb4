"""The CLIP loss over views of the picture, and its gradient."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.edit.clip import Clip
from core.edit.views import SQUARE, Goal, View, whole_view
from core.edit.vision import VIEW
from core.system.arrays import Floats
from core.system.threads import budget, parallel_map

_CPU_CHUNK, _CUDA_CHUNK = 4, 72
_LOSS_SCALE = 16
"""Keeps half-precision gradients from underflowing. Every optimiser here ignores the scale."""


class Guidance:
    """Pushes each view's embedding away from its goal's first one, along the direction from source to prompt.

    The published loss is that alone. Ours leans on plain likeness to the prompt, and takes steadier gradients.
    """

    def __init__(self, clip: Clip, goals: Sequence[Goal], source: str, start: Floats, published: bool) -> None:
        """`start` is the unedited RGB picture."""
        self._clip, self._published = clip, published
        self._direction_weight = 1.0 if published else 0.35 if source else 0.15
        origin, *targets = (clip.text(prompt) for prompt in (source or "photo", *(goal.prompt for goal in goals)))
        self._targets = torch.stack(targets)
        self._directions = functional.normalize(self._targets - origin, dim=-1)
        picture = self._tensor(torch.from_numpy(start))
        self._starts = torch.cat([self._embed(picture, [whole_view(goals, goal, 1)]) for goal in range(len(goals))])

    def gradient(self, image: Tensor, views: Sequence[View], side: int) -> Tensor:
        """The gradient at the RGB picture (H, W, 3), on that picture's device. Memory is bounded by a chunk a core."""
        picture, on_cpu = self._tensor(image), self._clip.device.type == "cpu"
        lanes, chunk = (min(budget(), len(views)), _CPU_CHUNK) if on_cpu else (1, _CUDA_CHUNK)

        def run(lane: int) -> Tensor:
            leaf, mine = picture.detach().requires_grad_(), views[lane::lanes]
            for start in range(0, len(mine), chunk):
                torch.autograd.backward(_LOSS_SCALE * self._loss(leaf, mine[start : start + chunk], side))
            assert leaf.grad is not None
            return leaf.grad

        return torch.stack(parallel_map(run, range(lanes))).sum(0)[0].permute(1, 2, 0).to(image.device)

    def _loss(self, picture: Tensor, views: Sequence[View], side: int) -> Tensor:
        goals = [view.goal for view in views]
        embeddings = self._embed(picture, views, side)
        change = embeddings - self._starts[goals]
        # The first whole view has not changed at all, and so has no direction yet.
        cosine = (change * self._directions[goals]).sum(-1) * (change.square().sum(-1) + 1e-3).rsqrt()
        losses = self._direction_weight * (1 - cosine)
        if not self._published:
            losses = losses - (embeddings * self._targets[goals]).sum(-1)
        return losses @ losses.new_tensor([view.weight for view in views])

    def _embed(self, picture: Tensor, views: Sequence[View], side: int = VIEW) -> Tensor:
        corners = [(2 * view.corners / (picture.shape[3], picture.shape[2]) - 1).astype(np.float32) for view in views]
        maps = picture.new_tensor(np.array([cv2.getPerspectiveTransform(SQUARE, quad) for quad in corners]))
        steps = (torch.arange(side, device=picture.device) + 0.5) / side
        across, down, origin = maps[..., None, None].unbind(2)
        projected = (steps * across + origin) + steps[:, None] * down
        grid = (projected[:, :2] / projected[:, 2:]).permute(0, 2, 3, 1).reshape(1, -1, side, 2)
        padding = "zeros" if self._published else "reflection"
        sampled = functional.grid_sample(picture, grid, padding_mode=padding, align_corners=False)
        return self._clip.images(sampled.view(3, -1, side, side).transpose(0, 1), steady=not self._published)

    def _tensor(self, image: Tensor) -> Tensor:
        return image.to(self._clip.device, torch.float32).permute(2, 0, 1).contiguous()[None]
