"""The CLIP loss over views of the picture, and its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.edit.clip import Clip
from core.edit.views import SQUARE, Goal, View, whole_view
from core.system.arrays import Floats
from core.system.threads import budget, parallel_map

_CPU_CHUNK, _CUDA_CHUNK = 4, 72
_LOSS_SCALE = 16
"""Keeps half-precision gradients from underflowing. Every optimiser here ignores the scale."""


@dataclass(frozen=True)
class Loss:
    """The weights of its two terms, and how views are taken."""

    direction: float
    """A view's embedding should move from its goal's first one as the text's does from source to prompt."""
    likeness: float
    """It should simply be like the prompt's."""
    padding: str
    steady: bool
    """See `VisionTower`."""


class Guidance:
    """Scores views against their goals."""

    def __init__(
        self, clip: Clip, goals: Sequence[Goal], targets: Sequence[Floats], origin: Floats, start: Floats, loss: Loss
    ) -> None:
        """`targets` and `origin` embed the prompts and the source. `start` is the unedited RGB picture."""
        self._clip, self._terms = clip, loss
        self._targets = torch.tensor(np.array(targets), device=clip.device)
        self._directions = functional.normalize(self._targets - self._targets.new_tensor(origin), dim=-1)
        picture = self._tensor(torch.from_numpy(start))
        self._starts = torch.cat([self._embed(picture, [whole_view(goals, goal, 1)]) for goal in range(len(goals))])

    def gradient(self, image: Tensor, views: Sequence[View]) -> Tensor:
        """The gradient at the RGB picture (H, W, 3), on that picture's device. Memory is bounded by a chunk a core."""
        picture, on_cpu = self._tensor(image), self._clip.device.type == "cpu"
        lanes, chunk = (min(budget(), len(views)), _CPU_CHUNK) if on_cpu else (1, _CUDA_CHUNK)

        def run(lane: int) -> Tensor:
            leaf, mine = picture.detach().requires_grad_(), views[lane::lanes]
            for start in range(0, len(mine), chunk):
                torch.autograd.backward(_LOSS_SCALE * self._loss(leaf, mine[start : start + chunk]))
            assert leaf.grad is not None
            return leaf.grad

        return torch.stack(parallel_map(run, range(lanes))).sum(0)[0].permute(1, 2, 0).to(image.device)

    def _loss(self, picture: Tensor, views: Sequence[View]) -> Tensor:
        goals = [view.goal for view in views]
        embeddings = self._embed(picture, views)
        change = embeddings - self._starts[goals]
        # The first whole view has not changed at all, and so has no direction yet.
        cosine = (change * self._directions[goals]).sum(-1) * (change.square().sum(-1) + 1e-3).rsqrt()
        likeness = (embeddings * self._targets[goals]).sum(-1)
        losses = self._terms.direction * (1 - cosine) - self._terms.likeness * likeness
        return losses @ losses.new_tensor([view.weight for view in views])

    def _embed(self, picture: Tensor, views: Sequence[View]) -> Tensor:
        side = views[0].side
        corners = [(2 * view.corners / (picture.shape[3], picture.shape[2]) - 1).astype(np.float32) for view in views]
        maps = picture.new_tensor(np.array([cv2.getPerspectiveTransform(SQUARE, quad) for quad in corners]))
        steps = (torch.arange(side, device=picture.device) + 0.5) / side
        across, down, origin = maps[..., None, None].unbind(2)
        projected = (steps * across + origin) + steps[:, None] * down
        grid = (projected[:, :2] / projected[:, 2:]).permute(0, 2, 3, 1).reshape(1, -1, side, 2)
        sampled = functional.grid_sample(picture, grid, padding_mode=self._terms.padding, align_corners=False)
        return self._clip.images(sampled.view(3, -1, side, side).transpose(0, 1), self._terms.steady)

    def _tensor(self, image: Tensor) -> Tensor:
        return image.to(self._clip.device, torch.float32).permute(2, 0, 1).contiguous()[None]
